// Which entities a system gets, and the order in which systems run.
#include "rig/blank_game.h"

#include <stdio.h>
#include <string.h>

TestSuite(systems, .fini = close_rig);

static rtk_entity bystander;

static void spawn_cast(rtk_tick *tick) {
    rtk_spawn(tick, MARK(1), HEALTH(10), RTK_DEFAULT(Red));
    rtk_spawn(tick, MARK(2), HEALTH(20), RTK_DEFAULT(Red), RTK_DEFAULT(Blue));
    bystander = rtk_spawn(tick, MARK(3), HEALTH(30));
    rtk_spawn(tick, MARK(4), RTK_DEFAULT(Red));
    rtk_spawn(tick, HEALTH(50), RTK_DEFAULT(Red));
}

static void heal_the_red(rtk_tick *tick) {
    const Mark *mark = rtk_read(tick, Mark);
    Health *health = rtk_write(tick, Health);
    for (uint32_t i = 0; i < tick->count; i++) {
        cr_expect_eq(rtk_get(tick, tick->entities[i], Mark)->id, mark[i].id);
        health[i].points += rtk_get(tick, bystander, Mark)->id;
        say("healed%d", mark[i].id);
    }
}

static void declare_filters(rtk_game *game) {
    declare_blank_match(game);
    RTK_SYSTEM(game, heal_the_red, RTK_READ(Mark), RTK_WRITE(Health), RTK_WITH(Red),
               RTK_WITHOUT(Blue));
}

Test(systems, query_filters_bind_components_and_select_with_and_without) {
    rtk_match *match = start_match(declare_filters);
    in_tick(match, spawn_cast);
    const rtk_world *before = world_of(match);
    step(match);
    expect_said("healed1");
    const rtk_world *after = world_of(match);
    cr_expect_eq(get(after, marked(after, 1), Health)->points, 13);
    cr_expect_eq(get(after, marked(after, 2), Health)->points, 20);
    cr_expect_eq(get(before, marked(before, 1), Health)->points, 10);
}

RTK_QUERY(colourless, RTK_WRITE(Health), RTK_WITHOUT(Red));
RTK_QUERY(healthless, RTK_READ(Mark), RTK_WITHOUT(Health));

static void nest_queries(rtk_tick *tick) {
    for (rtk_rows outer = rtk_each(tick, &colourless); rtk_next(&outer);) {
        for (rtk_rows inner = rtk_each(tick, &healthless); rtk_next(&inner);) {
            cr_expect(outer.count == 1 && inner.count == 1);
            rtk_write(&outer, Health)->points += rtk_read(&inner, Mark)->id;
            say("%d:%d", rtk_read(tick, Mark)->id,
                rtk_get(tick, outer.entities[0], Health)->points);
            cr_expect_null(rtk_get(tick, inner.entities[0], Health));
            cr_expect(rtk_has(tick, inner.entities[0], Red));
        }
    }
}

static void declare_queries(rtk_game *game) {
    declare_blank_match(game);
    RTK_SYSTEM(game, nest_queries, RTK_READ(Mark), RTK_WITH(Blue), RTK_USES(colourless),
               RTK_USES(healthless));
}

Test(systems, query_filters_allow_further_queries_and_reads_by_handle) {
    rtk_match *match = start_match(declare_queries);
    in_tick(match, spawn_cast);
    step(match);
    expect_said("2:34");
}

static void edit_then_read(rtk_tick *tick) {
    const Health *health = rtk_read(tick, Health);
    for (uint32_t i = 0; i < tick->count; i++) {
        rtk_edit(tick, tick->entities[i], Health)->points = 1;
        cr_expect_eq(rtk_get(tick, tick->entities[i], Health)->points, 1);
        say("%d", health[i].points);
    }
}

static void declare_edit(rtk_game *game) {
    declare_blank_match(game);
    RTK_SYSTEM(game, edit_then_read, RTK_WRITE(Health), RTK_WITH(Blue));
}

// Were it otherwise, what a system reads would depend on whether a snapshot shares the page.
Test(systems, a_pointer_from_a_read_sees_later_edits_whether_or_not_a_snapshot_is_held) {
    for (int held = 0; held < 2; held++) {
        rtk_match *match = start_match(declare_edit);
        in_tick(match, spawn_cast);
        if (held) {
            world_of(match);
        }
        step(match);
        expect_said("1");
    }
}

#define SPEAKER(name)                                                                              \
    static void name(rtk_tick *tick) {                                                             \
        (void)tick;                                                                                \
        say(#name);                                                                                \
    }
SPEAKER(zulu)
SPEAKER(alpha)
SPEAKER(mike)
SPEAKER(bravo)

static void declare_plain_order(rtk_game *game) {
    declare_blank_match(game);
    RTK_SYSTEM(game, zulu);
    RTK_SYSTEM(game, alpha);
    RTK_SYSTEM(game, mike);
}

static void declare_before(rtk_game *game) {
    declare_plain_order(game);
    RTK_SYSTEM(game, bravo, RTK_AFTER(zulu), RTK_BEFORE(alpha));
}

static void declare_after(rtk_game *game) {
    RTK_SYSTEM(game, bravo, RTK_AFTER(mike));
    declare_plain_order(game);
}

Test(systems, system_order_is_as_declared_adjusted_by_before_and_after) {
    step(start_match(declare_plain_order));
    expect_said("zulu alpha mike");
    step(start_match(declare_before));
    expect_said("zulu bravo alpha mike");
    step(start_match(declare_after));
    expect_said("zulu alpha mike bravo");
}

static void declare_handlers(rtk_game *game) {
    declare_blank_match(game);
    RTK_ON(game, rtk_started, zulu);
    RTK_ON(game, rtk_started, alpha, RTK_BEFORE(zulu));
}

Test(systems, system_order_holds_among_handlers_of_one_event) {
    start_match(declare_handlers);
    expect_said("alpha zulu");
}

static void declare_cycle(rtk_game *game) {
    declare_blank_match(game);
    RTK_SYSTEM(game, zulu, RTK_BEFORE(alpha));
    RTK_SYSTEM(game, alpha);
    RTK_SYSTEM(game, mike, RTK_AFTER(alpha), RTK_BEFORE(zulu));
}

static void declare_misspelt(rtk_game *game) {
    declare_plain_order(game);
    RTK_SYSTEM(game, bravo, RTK_AFTER(alfa));
}

Test(systems, system_order_refuses_a_cycle_and_an_unknown_name) {
    expect_refused(declare_cycle, "zulu", "alpha", "mike", "system-order", "RTK_BEFORE");
    expect_refused(declare_misspelt, "bravo", "alfa", "system-order");
}

static void look(rtk_frame *frame) {
    (void)frame;
}

static const char *script;

// Each word of the script declares code with a one-letter name, which is then ordered before (<) or
// after (>) others. It is a system, unless it starts with V for a view, H for a handler of Hit, or
// S for a server system.
static void declare_script(rtk_game *game) {
    static char names[128][2];
    static rtk_term terms[8][12];
    char word[32];
    int length, count = 0;
    memset(terms, 0, sizeof terms);
    for (const char *at = script; sscanf(at, "%31s%n", word, &length) == 1; at += length) {
        const char *letters = word + (*word < 'a');
        rtk_term *own = terms[count++], *term = own;
        for (const char *letter = letters; letter < word + strlen(word); letter += 2) {
            names[(uint8_t)*letter][0] = *letter;
            if (letter > letters) {
                *term++ = (rtk_term){letter[-1] == '<' ? RTK_OP_BEFORE : RTK_OP_AFTER,
                                     .name = names[(uint8_t)*letter]};
            }
        }
        term->op = *word == 'S' ? RTK_OP_ON_SERVER : RTK_OP_END;
        const char *name = names[(uint8_t)*letters];
        if (*word == 'V') {
            rtk_add_view(game, &(rtk_view_desc){sizeof(rtk_view_desc), name, look, .terms = own});
        } else {
            rtk_add_system(game,
                           &(rtk_system_desc){sizeof(rtk_system_desc), name, zulu,
                                              *word == 'H' ? RTK_TYPE(Hit) : NULL, own, NULL});
        }
    }
}

Test(systems, system_order_moves_only_the_code_that_asks_and_only_among_its_own_kind) {
    const char *const cases[][2] = {
        {"a b c<a", "c a b"},           {"a>b b c", "b a c"},
        {"a<c b c", "a b c"},           {"a b>a c", "a b c"},
        {"a>c>b b c d", "b c a d"},     {"a>b b>c c d", "c b a d"},
        {"a b<a c<b d<a", "c b d a"},   {"a>c b c d<a", "b c d a"},
        {"a>b b c Vb Hb", "b a c b b"}, {"Va Hb c Vd<a He<b f", "c f e b d a"},
        {"a b Va Vc<a d", "a b d c a"}, {"a>b b Hc Hb Ha<c", "b a a c b"},
        {"Sa>b>c Sb c", "b c a"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        script = cases[i][0];
        const rtk_game *game = build_game(declare_script);
        const rtk_declaration *code;
        for (uint32_t index = 0; (code = rtk_game_declaration(game, index)); index++) {
            cr_expect_eq(code->index, index);
            if (strlen(code->name) == 1) {
                say("%s", code->name);
            }
        }
        expect_said(cases[i][1]);
    }
}

Test(systems, system_order_names_the_code_that_is_in_the_cycle_or_out_of_reach) {
    const char *const cases[][2] = {
        {"a>a", "a: refused by rule system-order: the order has a cycle, a after a."},
        {"a>b b>a", "b: refused by rule system-order: the order has a cycle, b after a after b."},
        {"a b<a<d c<b d<c",
         "b: refused by rule system-order: the order has a cycle, b after c after d after b."},
        {"a b<c", "b: refused by rule system-order: it is ordered against c,"},
        {"a>b Vb", "a: refused by rule system-order: it is ordered against b,"},
        {"Ha<b b", "a: refused by rule system-order: it is ordered against b,"},
        {"a Sb<a", "a: refused by rule system-sides: it is shared, and b runs later"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        script = cases[i][0];
        rtk_game *game;
        rtk_build_desc desc = {sizeof desc, .declare = declare_script};
        cr_expect_eq(rtk_game_build(&desc, &game), RTK_REFUSED);
        const char *error = rtk_game_error(game);
        cr_expect(strncmp(error, cases[i][1], strlen(cases[i][1])) == 0, "%s: %s", script, error);
        rtk_game_destroy(game);
    }
}

static void say_joined(rtk_tick *tick) {
    say("joined%u", rtk_read(tick, rtk_joined)->player.number);
}

static void say_left(rtk_tick *tick) {
    say("left%u", rtk_read(tick, rtk_left)->player.number);
}

static void say_time(rtk_tick *tick) {
    say("%u/%d/%g/%d", tick->number, (int)tick->elapsed, tick->dt, (int)tick->players);
}

static void declare_roster(rtk_game *game) {
    declare_blank_match(game);
    RTK_SYSTEM(game, say_time);
    RTK_ON(game, rtk_joined, say_joined);
    RTK_ON(game, rtk_left, say_left);
}

Test(systems, a_tick_starts_with_joins_and_leaves_and_its_number_wraps) {
    rtk_match *match = create_match(
        (rtk_match_desc){.game = build_game(declare_roster), .first_tick = UINT32_MAX - 1});
    rtk_record record = next_record(match);
    record.players = 5;
    step_with(match, &record);
    step(match);
    expect_said("joined1 joined3 4294967295/1/0.02/5 left3 0/2/0.02/1");
}

static void say_moves(rtk_tick *tick) {
    for (uint32_t number = 1; number <= 2; number++) {
        say("%d", rtk_input(tick, (rtk_player){number}, Controls)->move);
    }
}

Test(systems, an_absent_player_has_the_default_input_whatever_the_record_holds) {
    rtk_match *match = start_match(declare_blank_match);
    const rtk_game *game = rtk_world_game(world_of(match));
    uint8_t inputs[4 * RTK_MAX_INPUT_BYTES] = {0};
    char problem[RTK_PROBLEM_BYTES];
    for (size_t place = 0; place < 2; place++) {
        uint8_t *encoded = inputs + place * rtk_game_get_info(game)->input_size;
        cr_assert_eq(rtk_encode_input(game, &(Controls){.move = 3}, encoded, problem), RTK_OK);
    }
    rtk_record record = next_record(match);
    record.inputs = inputs;
    hook_at(record.tick, say_moves);
    step_with(match, &record);
    expect_said("3 0");
}
