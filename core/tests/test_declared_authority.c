// Declarations of audiences, summaries, groups and pipelines: which are taken, and what they mean.
#include "rig/blank_game.h"

#include "match/authority.h"

#include <string.h>

TestSuite(declared_authority, .fini = close_rig);

typedef struct {
    rtk_vec2 trail[2], velocity, at;
    uint32_t clearance;
} Spot, Eye;
RTK_COMPONENT(Spot, RTK_ARRAY_FIELD(trail, .flags = RTK_POSITION), RTK_FIELD(velocity),
              RTK_FIELD(at, .flags = RTK_POSITION), RTK_FIELD(clearance, .flags = RTK_ROLES));
RTK_COMPONENT(Eye, RTK_ARRAY_FIELD(trail), RTK_FIELD(velocity, .flags = RTK_POSITION),
              RTK_FIELD(at), RTK_FIELD(clearance));

static void idle(rtk_tick *tick) {
    (void)tick;
}

static void look(rtk_frame *frame) {
    (void)frame;
}

// The status that the declaring call itself has to return.
static rtk_status wanted;

static rtk_audience_desc audience;

static void declare_audience(rtk_game *game) {
    audience.struct_size = sizeof audience + 8; // as from a later release
    struct {
        rtk_audience_desc desc;
        uint64_t more;
    } later = {audience, 0};
    cr_expect_eq(rtk_describe_audience(game, &later.desc), wanted);
}

static void say_locator(rt_locator locator) {
    if (locator.field) {
        say("%s.%s", locator.type->name, locator.field->name);
    }
}

#define NEAR(T, ...)                                                                               \
    { 0, RTK_TYPE(T), RTK_AUDIENCE_NEAR, .cell_size = __VA_ARGS__ }

Test(declared_authority, an_audience_finds_the_fields_that_decide_who_is_in_it) {
    const struct {
        rtk_audience_desc desc;
        const char *fields;
    } cases[] = {
        {{0, RTK_TYPE(Mark), .audience = RTK_AUDIENCE_CONTROLLER}, ""},
        {{0, RTK_TYPE(Spot), .audience = RTK_AUDIENCE_OWNER}, ""},
        {{0, RTK_TYPE(Score), .audience = RTK_AUDIENCE_SERVER}, ""},
        {{0, RTK_TYPE(Score), RTK_AUDIENCE_ROLE, .roles = 2}, ""},
        {{0, RTK_TYPE(Spot), RTK_AUDIENCE_ROLE, .roles = 2}, ""},
        {{0, RTK_TYPE(Spot), .audience = RTK_AUDIENCE_ROLE}, "Spot.clearance"},
        {NEAR(Spot, 0.5F), "Spot.at Spot.at"},
        {NEAR(Mark, 1, .position = RTK_TYPE(Eye)), "Eye.velocity Eye.velocity"},
        {NEAR(Spot, 1, .viewer = RTK_TYPE(Eye)), "Spot.at Eye.velocity"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        audience = cases[i].desc;
        const rtk_game *game = build_game(declare_audience);
        const rt_type *type = rt_schema_find(&game->schema, audience.type);
        say_locator(type->restriction->roles);
        say_locator(type->restriction->position);
        say_locator(type->restriction->viewer);
        expect_said(cases[i].fields);
        const rtk_audience_desc *kept = type->info.restriction;
        cr_expect(game->info.has_server_phase && type->info.audience == audience.audience);
        cr_expect(kept->struct_size == sizeof *kept && kept->roles == audience.roles);
    }
}

Test(declared_authority, an_audience_that_could_not_be_worked_out_is_refused) {
    const char *singleton = "Score is refused by rule audiences: a singleton has no owner";
    const struct {
        rtk_audience_desc desc;
        const char *why;
    } cases[] = {
        {{0, RTK_TYPE(Mark), .audience = RTK_AUDIENCE_CONTROLLER + 1}, "no such audience"},
        {{0, RTK_TYPE(Score), .audience = RTK_AUDIENCE_OWNER}, singleton},
        {{0, RTK_TYPE(Score), .audience = RTK_AUDIENCE_CONTROLLER}, singleton},
        {{0, RTK_TYPE(Eye), .audience = RTK_AUDIENCE_ROLE}, "it names no role"},
        {{.type = RTK_TYPE(Hit)}, "Hit is an event of the match. Give it a component of your own"},
        {{.type = RTK_TYPE(rtk_owner)}, "Owner is a component of the runtime's"},
        {{.type = RTK_TYPE(rtk_self)}, "Self is a singleton of the match of the runtime's"},
        {{.type = RTK_TYPE(rtk_control)}, "Control is a local event of the runtime's"},
        {NEAR(Mark, 1, .viewer = RTK_TYPE(Eye)), "needs a position"},
        {NEAR(Spot, 1, .viewer = RTK_TYPE(Mark)), "needs a position"},
        {NEAR(Spot, 1, .position = RTK_TYPE(Score)), "a spatial audience's position is refused"},
        {NEAR(Spot, 0), "needs a grid"},
        {NEAR(Spot, -1), "needs a grid"},
    };
    wanted = RTK_REFUSED;
    for (size_t i = 0; i < COUNT(cases); i++) {
        audience = cases[i].desc;
        expect_refused(declare_audience, cases[i].why);
    }
}

static void declare_public_again(rtk_game *game) {
    RTK_GAME(game, .host_migration = true);
    rtk_set_audience(game, RTK_TYPE(Score), RTK_AUDIENCE_SERVER);
    rtk_set_audience(game, RTK_TYPE(Score), RTK_AUDIENCE_ALL);
}

Test(declared_authority, an_audience_of_all_lifts_an_earlier_restriction) {
    const rtk_game *game = build_game(declare_public_again);
    const rtk_type_info *score = rtk_game_find_type(game, "Score");
    cr_expect(score->audience == RTK_AUDIENCE_ALL && !score->restriction);
    cr_expect_not(rtk_game_get_info(game)->has_server_phase);
}

// ---- Summaries

typedef struct {
    double fine;
    rtk_vec2 pair;
    int32_t whole, many[2];
    bool flag;
} Exact, Rough;
#define NUMBERS                                                                                    \
    RTK_FIELD(fine), RTK_FIELD(pair), RTK_FIELD(whole), RTK_ARRAY_FIELD(many), RTK_FIELD(flag)
RTK_COMPONENT(Exact, NUMBERS);
RTK_COMPONENT(Rough, NUMBERS);

static rtk_summary_desc summary;

static void declare_summary(rtk_game *game) {
    rtk_set_audience(game, RTK_TYPE(Exact), RTK_AUDIENCE_OWNER);
    rtk_set_static(game, RTK_TYPE(Mark));
    RTK_SUMMARY(game, RTK_TYPE(Exact), "whole", NULL, RTK_TYPE(Health), "points");
    summary.struct_size = sizeof summary;
    cr_expect_eq(rtk_add_summary(game, &summary), wanted);
}

Test(declared_authority, public_summary_takes_single_integers_and_reals) {
    const char *names[] = {"whole", "fine", "flag", "pair", "many", "missing", NULL};
    const char **roles[] = {&summary.value, &summary.maximum, &summary.field};
    for (size_t role = 0; role < COUNT(roles); role++) {
        for (size_t i = 0; i < COUNT(names); i++) {
            summary =
                (rtk_summary_desc){0, RTK_TYPE(Exact), "fine", "fine", RTK_TYPE(Rough), "fine"};
            *roles[role] = names[i];
            wanted = i < 2 || !summary.maximum ? RTK_OK : RTK_REFUSED;
            if (wanted == RTK_OK) {
                cr_expect_eq(RT_COUNT(build_game(declare_summary)->summaries, rt_summary), 2);
            } else {
                expect_refused(declare_summary, "the summary of Exact in Rough", "isn't a number");
            }
        }
    }
}

Test(declared_authority, public_summary_goes_from_a_restricted_component_to_another_that_changes) {
    const rtk_summary_desc senseless[] = {
        {0, RTK_TYPE(Rough), "fine", NULL, RTK_TYPE(Health), "points"},
        {0, RTK_TYPE(Exact), "fine", NULL, RTK_TYPE(Mark), "id"},
        {0, RTK_TYPE(Exact), "fine", NULL, RTK_TYPE(Exact), "whole"}};
    for (size_t i = 0; i < COUNT(senseless); i++) {
        summary = senseless[i];
        expect_refused(declare_summary, "public-summary", "a restricted component as its source");
    }
    wanted = RTK_REFUSED;
    summary = (rtk_summary_desc){0, RTK_TYPE(Score), "points", NULL, RTK_TYPE(Rough), "fine"};
    expect_refused(declare_summary, "a summary is refused", "Score is a singleton");
    summary = (rtk_summary_desc){0, RTK_TYPE(Exact), "fine", NULL, RTK_TYPE(Score), "points"};
    expect_refused(declare_summary, "a summary is refused", "Score is a singleton");
}

// ---- Groups

typedef struct {
    int32_t first, second, third;
} Ammo, Stamina;
RTK_COMPONENT(Ammo, RTK_FIELD(first), RTK_FIELD(second, .group = "gear"), RTK_FIELD(third));
RTK_COMPONENT(Stamina, RTK_FIELD(first, .group = "body"), RTK_FIELD(second, .group = "body"),
              RTK_FIELD(third, .group = "gear"));

static void declare_groups(rtk_game *game) {
    rtk_set_audience(game, RTK_TYPE(Stamina), RTK_AUDIENCE_CONTROLLER);
    rtk_set_audience(game, RTK_TYPE(Red), RTK_AUDIENCE_CONTROLLER);
    rtk_set_audience(game, RTK_TYPE(Mark), RTK_AUDIENCE_OWNER);
    rtk_set_audience(game, RTK_TYPE(Ammo), RTK_AUDIENCE_CONTROLLER);
}

Test(declared_authority, groups_are_numbered_by_their_types_names_and_default_to_those_names) {
    const rtk_game *game = build_game(declare_groups);
    for (uint32_t i = 0; i < game->group_count; i++) {
        say("%s", game->groups[i]);
    }
    expect_said("Ammo gear Red body");
    const char *names[] = {"Ammo", "Red", "Stamina"};
    for (size_t i = 0; i < COUNT(names); i++) {
        const rt_type *type = rt_schema_find_name(&game->schema, names[i]);
        say("%#x:", (unsigned)type->restriction->all_groups);
        for (uint32_t field = 0; field == 0 || field < type->info.field_count; field++) {
            say("%d", type->restriction->groups[field]);
        }
    }
    expect_said("0x3: 0 1 0 0x4: 2 0xa: 3 3 1");
}

// ---- What the runtime adds to a game

RTK_EMPTY_COMMAND(Bid);
RTK_EMPTY_COMMAND(Wave);

static const char *parts;

static void declare_parts(rtk_game *game) {
    RTK_ON(game, Wave, idle);
    rtk_add_type(game, RTK_TYPE(Hit));
    if (strchr(parts, 'v')) {
        RTK_VIEW(game, look, RTK_IN_PIPELINE("draw"));
    }
    if (strchr(parts, 'p')) {
        RTK_SYSTEM(game, idle, RTK_IN_PIPELINE("think"));
        RTK_SYSTEM(game, idle, RTK_IN_PIPELINE("draw"));
    }
    if (strchr(parts, 's')) {
        RTK_ON(game, Hit, idle, RTK_ON_SERVER);
        RTK_ON(game, Bid, idle, RTK_ON_SERVER);
        rtk_publish_event(game, RTK_TYPE(Hit));
    }
    if (strchr(parts, 'o')) {
        cr_expect_eq(rtk_allow_owner_writes(game, RTK_TYPE(Mark)), RTK_OK);
        cr_expect_eq(rtk_allow_owner_writes(game, RTK_TYPE(Mark)), RTK_OK);
    }
    if (strchr(parts, 'x')) {
        RTK_ON(game, Bid, idle);
    }
    if (strchr(parts, 't')) {
        cr_expect_eq(rtk_allow_owner_writes(game, RTK_TYPE(Red)), RTK_REFUSED);
    }
}

Test(declared_authority, the_runtimes_commands_are_added_only_to_games_that_need_them) {
    const char *const cases[][2] = {
        {"", "Wave"},
        {"v", "Wave"},
        {"p", "Wave rtk_run_pipeline"},
        {"s", "Wave Hit:published Bid:server rtk_give_control:server rtk_set_roles:server"},
        {"o", "Wave WriteMark:server rtk_give_control:server rtk_set_roles:server"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        parts = cases[i][0];
        const rtk_game *game = build_game(declare_parts);
        const rtk_declaration *code;
        for (uint32_t index = 0; (code = rtk_game_declaration(game, index)); index++) {
            if (code->on) {
                const rtk_type_info *on = rtk_game_find_type(game, code->on->name);
                say("%s%s%s", code->on->name, on->server_handled ? ":server" : "",
                    on->published ? ":published" : "");
            }
        }
        expect_said(cases[i][1]);
    }
    parts = "xs";
    expect_refused(declare_parts, "idle: refused by rule no-leak: the server phase handles Bid");
    parts = "t";
    expect_refused(declare_parts, "Red is refused by rule owned-writes");
}

Test(declared_authority, a_pipeline_has_one_number_however_much_code_is_in_it) {
    parts = "vp";
    const rtk_game *game = build_game(declare_parts);
    const char *names[] = {"draw", "think", "sleep", NULL};
    for (size_t i = 0; i < COUNT(names); i++) {
        say("%u", rt_find_pipeline(game, names[i]));
    }
    expect_said("1 2 0 0");
    cr_expect_eq(game->pipeline_count, 2);
}

Test(declared_authority, seats_are_the_runtimes_own_and_self_is_the_games_to_read) {
    parts = "";
    const rtk_game *game = build_game(declare_parts);
    const char *names[] = {"rtk_seat", "rtk_seats", "Self", "Control"};
    for (size_t i = 0; i < COUNT(names); i++) {
        const rtk_type_info *type = rtk_game_find_type(game, names[i]);
        say("%s/%s", type->internal ? "internal" : "open",
            type->audience == RTK_AUDIENCE_SERVER ? "server" : "all");
    }
    expect_said("internal/all internal/server open/server open/all");
}
