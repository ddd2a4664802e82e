// Views and queries that read the confirmed world, while the client receives nothing from the
// server.
#include "rig/kinds.h"
#include "rig/network.h"

TestSuite(verified, .fini = close_rig);

static rtk_entity first, second;

static void spawn_two(rtk_tick *tick) {
    Bag bag;
    fill_bag(&bag, 0);
    first = rtk_spawn(tick, MARK(1), HEALTH(10), RTK_COPY(Bag, &bag));
    second = rtk_spawn(tick, MARK(2), HEALTH(20), RTK_DEFAULT(Red));
}

static void declare_cast(rtk_game *game) {
    declare_blank_game(game);
    rtk_add_type(game, RTK_TYPE(Bag));
    RTK_ON(game, rtk_started, spawn_two);
}

static void predict_unconfirmed(declare_fn *declare, tick_fn *function) {
    play_together(declare);
    client->holding = true;
    predict(function);
    run_ticks(2);
}

static void confirm(void) {
    client->holding = false;
    settle();
}

static void change_values(rtk_tick *tick) {
    rtk_edit(tick, first, Health)->points = 5;
    rtk_write(tick, Score)->points = 1;
    rtk_add(tick, first, RTK_DEFAULT(Bag));
    rtk_add(tick, first, RTK_DEFAULT(Red));
    rtk_remove(tick, second, Red);
}

static void both_ways(rtk_frame *frame) {
    say("health%d/%d", rtk_read(frame, Health)->points, rtk_verified(frame, Health)->points);
    say("bag%d", is_filled_bag(rtk_read(frame, Bag)));
    say("score%d", rtk_read(frame, Score)->points);
}

RTK_QUERY(once_red, RTK_READ(Mark), RTK_WITH(Red, RTK_VERIFIED));
RTK_QUERY(healths, RTK_READ(Health), RTK_READ(Health, RTK_VERIFIED), RTK_WITH(Bag));

static void run_queries(rtk_frame *frame) {
    for (rtk_rows rows = rtk_each(frame, &once_red); rtk_next(&rows);) {
        for (uint32_t i = 0; i < rows.count; i++) {
            say("red%d", rtk_read(&rows, Mark)[i].id);
        }
    }
    for (rtk_rows rows = rtk_each(frame, &healths); rtk_next(&rows);) {
        say("row%d/%d", rtk_read(&rows, Health)->points, rtk_verified(&rows, Health)->points);
    }
}

static void declare_reads(rtk_game *game) {
    declare_cast(game);
    RTK_VIEW(game, both_ways, RTK_READ(Health), RTK_READ(Health, RTK_VERIFIED),
             RTK_READ(Bag, RTK_VERIFIED), RTK_READ(Score, RTK_VERIFIED));
    RTK_VIEW(game, run_queries, RTK_USES(once_red), RTK_USES(healths));
}

Test(verified, verified_read_of_components_singletons_filters_and_queries) {
    predict_unconfirmed(declare_reads, change_values);
    expect_frame_says(client, "health5/10 bag1 score0 red2 row5/10");
    confirm();
    expect_frame_says(client, "health5/5 bag0 score1 red1 row5/5");
}

static void mark_glow(rtk_frame *frame) {
    rtk_write(frame, Glow)->level = rtk_read(frame, Health)->points;
}

static void show_glow(rtk_frame *frame) {
    say("glow%d", rtk_read(frame, Glow)->level);
}

static void declare_glow(rtk_game *game) {
    declare_cast(game);
    RTK_VIEW(game, mark_glow, RTK_READ(Health, RTK_VERIFIED), RTK_WRITE(Glow, RTK_VERIFIED));
    RTK_VIEW(game, show_glow, RTK_READ(Glow));
}

Test(verified, verified_read_with_write_access_reaches_the_entitys_own_local_fields) {
    predict_unconfirmed(declare_glow, change_values);
    expect_frame_says(client, "glow10 glow20");
    confirm();
    expect_frame_says(client, "glow5 glow20");
}

#define LISTER(name)                                                                               \
    static void name(rtk_frame *frame) {                                                           \
        say(#name "%d", rtk_read(frame, Mark)->id);                                                \
    }
LISTER(mixed)
LISTER(unless)
LISTER(sure)

RTK_QUERY(mixed_rows, RTK_READ(Mark), RTK_READ(Health, RTK_VERIFIED));

static void list_rows(rtk_frame *frame) {
    for (rtk_rows rows = rtk_each(frame, &mixed_rows); rtk_next(&rows);) {
        for (uint32_t i = 0; i < rows.count; i++) {
            say("row%d", rtk_read(&rows, Mark)[i].id);
        }
    }
}

static void declare_lists(rtk_game *game) {
    declare_cast(game);
    RTK_VIEW(game, mixed, RTK_READ(Mark), RTK_READ(Health, RTK_VERIFIED));
    RTK_VIEW(game, list_rows, RTK_USES(mixed_rows));
    RTK_VIEW(game, unless, RTK_READ(Mark), RTK_WITHOUT(Blue, RTK_VERIFIED));
    RTK_VIEW(game, sure, RTK_READ(Mark, RTK_VERIFIED));
}

static void spawn_third(rtk_tick *tick) {
    rtk_spawn(tick, MARK(3), HEALTH(30), RTK_DEFAULT(Red));
}

static void destroy_second(rtk_tick *tick) {
    rtk_destroy(tick, second);
}

Test(verified, verified_needs_both_worlds_to_hold_the_entity) {
    predict_unconfirmed(declare_lists, spawn_third);
    predict(destroy_second);
    expect_frame_says(client, "mixed1 row1 unless1 sure1 sure2");
    confirm();
    expect_frame_says(client, "mixed1 mixed3 row1 row3 unless1 unless3 sure1 sure3");
}

Test(verified, verified_needs_both_by_identity_and_not_by_slot) {
    predict_unconfirmed(declare_lists, destroy_second);
    predict(spawn_third);
    cr_assert_eq(marked(world_on(client, RTK_WORLD_PRESENTED), 3).slot, second.slot);
    expect_frame_says(client, "mixed1 row1 unless1 sure1 sure2");
}
