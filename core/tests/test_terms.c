// Which terms each kind of code may declare, and what they let it select and access.
#include "rig/blank_game.h"

#include "match/ecs.h"

#include <string.h>

TestSuite(terms, .fini = close_rig);

RTK_EMPTY_COMMAND(Order);
RTK_TAG(Fixed);
RTK_TAG(Secret);

typedef struct {
    int32_t value;
} Vault, VaultGlow, ScoreGlow;
RTK_SINGLETON(Vault, RTK_FIELD(value));
RTK_LOCAL_FIELDS(VaultGlow, Vault, RTK_FIELD(value));
RTK_LOCAL_FIELDS(ScoreGlow, Score, RTK_FIELD(value));

RTK_QUERY(marks, RTK_READ(Mark));
RTK_QUERY(healing, RTK_READ(Mark), RTK_WRITE(Health));

#define TERMS(...) ((const rtk_term[]){__VA_ARGS__, {0}})

static void idle(rtk_tick *tick) {
    (void)tick;
}

static void look(rtk_frame *frame) {
    (void)frame;
}

static rtk_declaration subject;

static void declare_subject(rtk_game *game) {
    rtk_set_static(game, RTK_TYPE(Fixed));
    rtk_set_audience(game, RTK_TYPE(Secret), RTK_AUDIENCE_OWNER);
    rtk_set_audience(game, RTK_TYPE(Vault), RTK_AUDIENCE_SERVER);
    if (subject.local) {
        rtk_add_view(game, &(rtk_view_desc){sizeof(rtk_view_desc), "subject", look, subject.on,
                                            subject.terms, NULL});
    } else {
        rtk_add_system(game, &(rtk_system_desc){sizeof(rtk_system_desc), "subject", idle,
                                                subject.on, subject.terms, NULL});
    }
}

// ---- What is refused

static const struct {
    char letter;
    const char *words;
} refusals[] = {
    {'a', "rule audiences: shared code runs on machines that don't have"},
    {'b', "rule query-filters: RTK_BY_HANDLE selects nothing"},
    {'c', "rule query-filters: a command has no target"},
    {'d', "rule audiences: the entity may be gone"},
    {'e', "rule local-deferred: a handler of a local event"},
    {'f', "rule forgotten-once: Forgotten has its local fields"},
    {'g', "rule forgotten-once: Forgotten is about one set"},
    {'h', "rule verified-is-local: a read by handle"},
    {'i', "rule verified-events: a handler gets"},
    {'j', "rule verified-read: the server never confirms"},
    {'k', "rule local-world: RTK_LOCAL only applies to components"},
    {'l', "rule match-cannot-see-local"},
    {'m', "rule view-runs-when-present: no entity has both"},
    {'n', "rule view-queries: no entity has both"},
    {'o', "rule ownership-filter"},
    {'p', "rule predicted-server-system"},
    {'q', "rule view-queries: its rows are read-only"},
    {'r', "rule system-order: put RTK_BEFORE and RTK_AFTER"},
    {'s', "rule query-filters: the singleton"},
    {'t', "rule view-runs-when-present: this event's target"},
    {'u', "rule query-filters: RTK_USES takes a query"},
    {'v', "rule verified-is-local: the match has no confirmed"},
    {'w', "rule local-cannot-change-match: local code can't write"},
    {'x', "rule owner-field-refusals: Fixed is static"},
    {'y', "rule view-queries: only systems, match handlers and views"},
    {'z', "rule local-fields-lazy"},
    {'F', "rule flush-between-systems"},
    {'O', "rule verified-is-local: RTK_ONCE_VERIFIED is for"},
    {'P', "rule system-sides: a pipeline has systems and views"},
    {'R', "rule effect-retracted: an event that the server has confirmed"},
    {'S', "rule system-sides: local code runs on a client"},
    {'T', "and terms take components, singletons and local fields"},
    {'V', "rule verified-events: RTK_ONCE_VERIFIED is for"},
    {'W', "rule effect-retracted: only an event of the match has a fate"},
};

// A column of the table below: the code that the terms go in, after one term of its own.
static const struct {
    bool local, in_query;
    const rtk_type *on;
    rtk_term first;
} places[] = {
    {.on = NULL},
    {.first = RTK_ON_SERVER},
    {.on = RTK_TYPE(Hit), .first = RTK_ON_SERVER},
    {.on = RTK_TYPE(Order)},
    {.on = RTK_TYPE(rtk_destroyed)},
    {.on = RTK_TYPE(rtk_destroyed), .first = RTK_ON_SERVER},

    {.local = true},
    {.local = true, .on = RTK_TYPE(Hit)},
    {.local = true, .on = RTK_TYPE(rtk_shown)},
    {.local = true, .on = RTK_TYPE(rtk_hidden)},
    {.local = true, .on = RTK_TYPE(rtk_forgotten), .first = RTK_READ(Glow)},
    {.local = true, .on = RTK_TYPE(Ping)},
    {.local = true, .on = RTK_TYPE(rtk_spawned)},
    {.local = true, .on = RTK_TYPE(rtk_destroyed)},

    {.in_query = true, .first = RTK_ON_SERVER},
    {.in_query = true, .on = RTK_TYPE(Order)},
    {.in_query = true, .on = RTK_TYPE(rtk_destroyed), .first = RTK_ON_SERVER},
    {.in_query = true, .local = true},
};

// The refusal's letter, or a dot if the game is accepted.
static char verdict(size_t place, const rtk_term *terms) {
    rtk_query query = {"inner", terms};
    rtk_term all[6] = {places[place].first};
    rtk_term *next = all + (all[0].op != RTK_OP_END);
    for (terms = places[place].in_query ? TERMS(RTK_USES(query)) : terms; terms->op; terms++) {
        *next++ = *terms;
    }
    subject = (rtk_declaration){.local = places[place].local, .on = places[place].on, .terms = all};
    rtk_game *game;
    rtk_build_desc desc = {sizeof desc, .declare = declare_subject};
    rtk_status status = rtk_game_build(&desc, &game);
    char letter = status == RTK_OK ? '.' : '?';
    const char *error = rtk_game_error(game);
    for (size_t i = 0; status == RTK_REFUSED && i < COUNT(refusals); i++) {
        if (strncmp(error, "subject: ", 9) == 0 && strstr(error, refusals[i].words)) {
            letter = refusals[i].letter;
        }
    }
    rtk_game_destroy(game);
    subject.terms = NULL;
    return letter;
}

static const rtk_query nameless = {NULL, rtk_terms_marks}, termless = {"termless", NULL};

// The columns are match code: a system, a server system, and handlers of an event on the server, of
// a command, of Destroyed, and of Destroyed on the server. Then local code: a view, and handlers of
// a match event, Shown, Hidden, Forgotten, a local event, Spawned and Destroyed. Then queries: of a
// server system, of a command's handler, of a server's Destroyed handler, and of a view.
static const struct {
    const char *verdicts;
    rtk_term terms[4];
} table[] = {
    {"...c.. ....fe.. ....", {RTK_READ(Mark)}},
    {"...c.d wwwwwwww ...q", {RTK_WRITE(Mark)}},
    {"...c.. ....fe.. ....", {RTK_WITHOUT(Mark)}},
    {"...... ....fe.. bbbb", {RTK_READ(Mark, RTK_BY_HANDLE)}},
    {"...... wwwwwwww bbbq", {RTK_WRITE(Mark, RTK_BY_HANDLE)}},
    {"bbbbbb bbbbfebb bbbb", {RTK_WITH(Mark, RTK_BY_HANDLE)}},
    {"llllll .tttf... lllq", {RTK_WRITE(Mark, RTK_LOCAL)}},
    {"llllll .tttf... llls", {RTK_READ(Settings), RTK_READ(Mark, RTK_LOCAL)}},
    {"llllll .tttf... lll.", {RTK_WITH(Mark, RTK_LOCAL)}},
    {"vvvvvv .iiiiiii vvv.", {RTK_READ(Mark, RTK_VERIFIED)}},
    {"vvvvvv hhhhhhhh vvvh", {RTK_READ(Mark, RTK_VERIFIED | RTK_BY_HANDLE)}},
    {"llllll jjjjjjjj lllj", {RTK_READ(Mark, RTK_VERIFIED | RTK_LOCAL)}},
    {"lllcll mtttfeee llln", {RTK_READ(Mark), RTK_READ(Health, RTK_LOCAL)}},
    {"llllll .tttfeee bbbb", {RTK_READ(Mark, RTK_BY_HANDLE), RTK_READ(Health, RTK_LOCAL)}},
    {"lllcll .tttfeee lllb", {RTK_READ(Mark), RTK_READ(Health, RTK_LOCAL | RTK_BY_HANDLE)}},
    {"...... ....fe.. ssss", {RTK_READ(Score)}},
    {"...... wwwwwwww sssq", {RTK_WRITE(Score)}},
    {"ssssss ssssfess ssss", {RTK_WITH(Score)}},
    {"llllll ktttfkkk llls", {RTK_READ(Score, RTK_LOCAL)}},
    {"llllll .tttfeee ssss", {RTK_READ(Score), RTK_READ(Mark, RTK_LOCAL)}},
    {"llllll ........ lllq", {RTK_WRITE(Settings)}},
    {"llllll .tttt... llls", {RTK_READ(Settings, RTK_LOCAL)}},
    {"llllll ssssssss llls", {RTK_WITHOUT(Settings)}},
    {"llllll jjjjjjjj lllj", {RTK_READ(Settings, RTK_VERIFIED)}},
    {"llllll ....ge.. lllq", {RTK_WRITE(Glow)}},
    {"llllll zzzzzzzz lllq", {RTK_WITH(Glow)}},
    {"llllll zzzzzzzz lllq", {RTK_READ(Glow, RTK_BY_HANDLE)}},
    {"llllll kttttkkk lllq", {RTK_READ(Glow, RTK_LOCAL)}},
    {"llllll mtttfeee lllq", {RTK_READ(Glow), RTK_READ(Mark, RTK_LOCAL)}},
    {"llllll .tttfeee lllq", {RTK_READ(ScoreGlow), RTK_READ(Mark, RTK_LOCAL)}},
    {"TTTTTT TTTTTTTT TTTT", {RTK_READ(Hit)}},
    {"a..ca. ....fe.. .a..", {RTK_WITH(Secret)}},
    {"llllll ....fe.. ssss", {RTK_READ(rtk_self)}},
    {"...c.. ....fe.. ....", {RTK_READ(Fixed)}},
    {"xxxcxd wwwwwwww xxxq", {RTK_WRITE(Fixed)}},
    {"llllll .tttf... lllq", {RTK_WRITE(Fixed, RTK_LOCAL)}},
    {"oooooo .ooooooo ooo.", {RTK_WITH_OWNERSHIP}},
    {"oooooo mooooooo ooon", {RTK_WITHOUT_OWNERSHIP, RTK_READ(Mark, RTK_LOCAL)}},
    {"...... .yyyyyyy uuuu", {RTK_USES(marks)}},
    {"uuuuuu uuuuuuuu uuuu", {RTK_USES(nameless)}},
    {"uuuuuu uuuuuuuu uuuu", {RTK_USES(termless)}},
    {"rrrrrr rrrrrrrr rrrr", {{.op = RTK_OP_BEFORE}}},
    {"WWWWWW WRWWWWRR rrrr", {RTK_AFTER(subject), RTK_WITH_FATE, RTK_ONCE_VERIFIED}},
    {"..FFFF FFFFFFFF FFFF", {RTK_FLUSH}},
    {"...... SSSSSSSS SSSS", {RTK_ON_SERVER}},
    {"p..pp. pppppppp pppp", {RTK_PREDICTED}},
    {"...... SSSSSSSS pppp", {RTK_PREDICTED, RTK_ON_SERVER}},
    {"..PPPP .PPPPPPP PPPP", {RTK_IN_PIPELINE("a name of just thirty-one bytes")}},
    {"PPPPPP PPPPPPPP PPPP", {RTK_IN_PIPELINE("a name that has thirty-two bytes")}},
    {"PPPPPP PPPPPPPP PPPP", {RTK_IN_PIPELINE(NULL)}},
    {"OOOOOO V...VV.. OOOV", {RTK_ONCE_VERIFIED}},
    {"WWWWWW W.WWWW.. WWWW", {RTK_WITH_FATE}},
    {"OOOOOO VRWWVVRR OOOV", {RTK_ONCE_VERIFIED, RTK_WITH_FATE}},
    {"WWWWWW WtWWWWWW WWWW", {RTK_WITH_FATE, RTK_READ(Mark, RTK_LOCAL)}},
};

Test(terms, each_is_accepted_or_refused_by_the_kind_of_code_that_declares_it) {
    for (size_t row = 0; row < COUNT(table); row++) {
        char verdicts[32] = "";
        for (size_t at = 0, place = 0; place < COUNT(places); at++) {
            verdicts[at] = table[row].verdicts[at];
            if (verdicts[at] != ' ') {
                verdicts[at] = verdict(place++, table[row].terms);
            }
        }
        cr_expect_str_eq(verdicts, table[row].verdicts, "row %zu is \"%s\", and not \"%s\"", row,
                         verdicts, table[row].verdicts);
    }
}

// ---- What they come to

static const rtk_game *built;

static const rt_code *compile(bool local, const rtk_term *terms) {
    subject = (rtk_declaration){.local = local, .terms = terms};
    built = build_game(declare_subject);
    return rt_code_for(built, local ? RT_LOCAL : RT_MATCH, NULL).items[0];
}

static void say_selection(const char *world, const rt_selection *selection, rt_space space) {
    if (selection->count) {
        say("%s:", world);
    }
    for (uint16_t i = 0; i < selection->count; i++) {
        if (selection->columns[i] != RT_COLUMN_ENTITIES) {
            say("%s%s", i < selection->required ? "" : "no ",
                built->schema.columns[space].types[selection->columns[i]]->name);
        }
    }
}

Test(terms, select_in_the_world_that_they_name_and_local_fields_follow_their_component) {
    const struct {
        rtk_term terms[3];
        const char *selection;
    } cases[] = {
        {{RTK_READ(Settings)}, "anywhere"},
        {{RTK_READ(Score), RTK_READ(Settings)}, ""},
        {{RTK_READ(Mark, RTK_BY_HANDLE), RTK_READ(ScoreGlow)}, ""},
        {{RTK_READ(Mark), RTK_WITHOUT(Red)}, "match: Mark no Red"},
        {{RTK_WITH(Mark, RTK_LOCAL), RTK_READ(Settings)}, "local: Mark anywhere"},
        {{RTK_READ(Mark), RTK_WITHOUT(Red, RTK_VERIFIED)}, "match: Mark verified: no Red"},
        {{RTK_READ(Glow)}, "match: Health"},
        {{RTK_READ(Glow), RTK_READ(Health, RTK_VERIFIED)}, "verified: Health"},
        {{RTK_READ(Glow), RTK_WITH(Health, RTK_VERIFIED)}, "verified: Health"},
        {{RTK_READ(Glow), RTK_WITH(Mark, RTK_VERIFIED)}, "match: Health verified: Mark"},
        {{RTK_READ(Glow), RTK_WITHOUT(Health, RTK_VERIFIED)}, "match: Health verified: no Health"},
        {{RTK_READ(Glow), RTK_READ(Health, RTK_BY_HANDLE)}, "match: Health"},
        {{RTK_WITH_OWNERSHIP}, "match: own"},
        {{RTK_WITHOUT_OWNERSHIP, RTK_READ(Mark, RTK_VERIFIED)}, "verified: Mark others'"},
        {{RTK_IN_PIPELINE("late")}, "anywhere"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const rt_code *view = compile(true, cases[i].terms);
        say_selection("match", &view->access.match, RT_MATCH);
        say_selection("verified", &view->access.verified, RT_MATCH);
        say_selection("local", &view->access.local, RT_LOCAL);
        if (view->access.ownership != RT_ANY_OWNER) {
            say(view->access.ownership == RT_OWN ? "own" : "others'");
        }
        if (!view->needs_match) {
            say("anywhere");
        }
        expect_said(cases[i].selection);
        cr_expect_eq(view->marked_local, view->access.local.count != 0);
    }
}

Test(terms, a_write_in_any_of_a_systems_queries_makes_the_type_writable_in_all) {
    const rt_code *system = compile(false, TERMS(RTK_READ(Health), RTK_WRITE(Score), RTK_WITH(Red),
                                                 RTK_USES(marks), RTK_USES(healing)));
    const char *names[] = {"Score", "Health", "Mark", "Red"};
    for (size_t i = 0; i < COUNT(names); i++) {
        say("%d", rt_may_write(system, rt_schema_find_name(&built->schema, names[i])));
    }
    expect_said("1 1 0 0");
    cr_expect(rt_find_binding(built, &system->access, RTK_TYPE(Health), false)->writable_here);
    cr_expect_null(rt_find_binding(built, &system->access, RTK_TYPE(Red), false));

    system = compile(false, TERMS(RTK_USES(marks), RTK_USES(healing), RTK_WRITE(Mark)));
    cr_expect(rt_may_write(system, rt_schema_find_name(&built->schema, "Health")));
    cr_expect(rt_find_binding(built, &system->queries[1], RTK_TYPE(Mark), false)->writable_here);
}

// Each source file has its own copy of a header's descriptors, and has to find the same term.
Test(terms, a_read_prefers_a_term_that_selects_and_then_one_of_the_world_that_it_asks_for) {
    const rtk_term plain = RTK_READ(Mark), verified = RTK_READ(Mark, RTK_VERIFIED),
                   by_handle = RTK_READ(Mark, RTK_BY_HANDLE), other = RTK_READ(Health);
    const struct {
        rtk_term terms[3];
        int for_predicted, for_verified;
    } cases[] = {
        {{other, plain}, 1, 1},     {{verified, other}, 0, 0},     {{by_handle, other}, 0, 0},
        {{plain, verified}, 0, 1},  {{verified, plain}, 1, 0},     {{by_handle, plain}, 1, 1},
        {{plain, by_handle}, 0, 0}, {{by_handle, verified}, 1, 1}, {{verified, by_handle}, 0, 0},
    };
    const rtk_type copy = *RTK_TYPE(Mark), *descs[] = {RTK_TYPE(Mark), &copy};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const rt_access *access = &compile(true, cases[i].terms)->access;
        for (size_t d = 0; d < COUNT(descs); d++) {
            cr_expect(rt_find_binding(built, access, descs[d], false) ==
                              access->bindings + cases[i].for_predicted &&
                          rt_find_binding(built, access, descs[d], true) ==
                              access->bindings + cases[i].for_verified,
                      "case %zu, descriptor %zu", i, d);
        }
    }
}

Test(terms, a_query_is_found_by_its_address_or_else_by_its_name) {
    const rtk_query namesake = {"healing", marks.terms}, copy = healing;
    const rt_code *system =
        compile(false, TERMS(RTK_USES(marks), RTK_USES(healing), RTK_USES(namesake)));
    rt_errors errors = {0};
    cr_expect_eq(rt_find_query(system, &namesake, &errors), &system->queries[2]);
    cr_expect_eq(rt_find_query(system, &copy, &errors), &system->queries[1]);
    cr_expect_eq(errors.status, RTK_OK);
    const struct {
        const rt_code *code;
        const rtk_query *query;
        const char *advice;
    } missing[] = {{system, &termless, "RTK_USES(termless)"},
                   {system, NULL, "RTK_USES(query)"},
                   {NULL, &marks, "RTK_USES(marks)"}};
    for (size_t i = 0; i < COUNT(missing); i++) {
        rt_errors_clear(&errors);
        cr_expect_null(rt_find_query(missing[i].code, missing[i].query, &errors));
        cr_expect(errors.status == RTK_MISUSE && strstr(errors.message, missing[i].advice));
    }
}

Test(terms, code_needs_a_match_with_its_singletons_and_those_that_host_its_local_fields) {
    const struct {
        rtk_term terms[3];
        const char *server_client_none;
    } cases[] = {{{RTK_READ(Mark), RTK_READ(Settings)}, "1 1 0"},
                 {{RTK_READ(Score), RTK_READ(ScoreGlow)}, "1 1 0"},
                 {{RTK_READ(Score), RTK_READ(Vault)}, "1 0 0"},
                 {{RTK_READ(VaultGlow)}, "1 0 0"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const rt_code *view = compile(true, cases[i].terms);
        rtk_match *server = create_match((rtk_match_desc){.game = built});
        const rtk_world *worlds[] = {world_of(server), world_of(create_replica(server)), NULL};
        for (size_t w = 0; w < COUNT(worlds); w++) {
            say("%d", rt_has_singletons_for(view, rt_store_of(worlds[w])));
        }
        expect_said(cases[i].server_client_none);
    }
}
