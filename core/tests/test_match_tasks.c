// Tasks that wait in match code, the macros that they share with local tasks, and RTK_MAKE.
#include "rig/network.h"

#include "match/ecs.h"

#include <string.h>

TestSuite(match_tasks, .fini = close_rig);

typedef struct {
    int32_t id, times;
    uint32_t interval;
    RTK_DYN_LIST(int32_t) history;
} Burning;
RTK_COMPONENT(Burning, RTK_FIELD(id), RTK_FIELD(times, .initial = 2),
              RTK_FIELD(interval, .initial = 3), RTK_DYN_LIST_FIELD(history));

typedef struct {
    int32_t id;
    uint32_t ticks;
} Alarm;
RTK_COMPONENT(Alarm, RTK_FIELD(id), RTK_FIELD(ticks));

static rtk_entity victim, task, other;
static bool is_secret;

static uint32_t burn(rtk_tick *tick, void *state) {
    Burning *self = state;
    Health *health = rtk_write(tick, Health);
    RTK_TASK_BEGIN(tick);
    for (; self->times > 0; self->times--) {
        RTK_WAIT(between_burns, self->interval);
        rtk_dyn_list_push(tick, &self->history, --health->points);
    }
    RTK_WAIT_UNTIL(scored, rtk_read(tick, Score)->points > 0);
    say("burnt:%d", *rtk_dyn_list_at(&rtk_read(tick, Burning)->history, 0));
    RTK_TASK_END;
}

// Written without the macros.
static uint32_t ring(rtk_tick *tick, void *state) {
    const Alarm *self = state;
    say("ring:%d", self->id);
    if (self->id == 7) {
        rtk_cancel_task(tick, other);
    }
    return self->ticks;
}

static void declare(rtk_game *game) {
    declare_blank_game(game);
    RTK_TASK(game, Burning, burn, RTK_WRITE(Health), RTK_READ(Score), RTK_WRITE(Burning));
    if (is_secret) {
        RTK_TASK(game, Alarm, ring, RTK_ON_SERVER);
        rtk_set_audience(game, RTK_TYPE(Alarm), RTK_AUDIENCE_SERVER);
    } else {
        RTK_TASK(game, Alarm, ring, RTK_BEFORE(burn));
    }
}

static void start_burning(rtk_tick *tick) {
    victim = rtk_spawn(tick, HEALTH(10));
    task = rtk_spawn_task_in(tick, &victim, 0, RTK_MAKE(Burning, .id = 1));
}

static void score(rtk_tick *tick) {
    rtk_write(tick, Score)->points = 1;
}

static int32_t health_after(rtk_match *match, uint32_t ticks) {
    while (ticks--) {
        step(match);
    }
    return get(world_of(match), victim, Health)->points;
}

Test(match_tasks, match_tasks_wait_for_ticks_and_conditions_and_then_end) {
    rtk_match *match = start_match(declare);
    in_tick(match, start_burning);
    cr_expect_eq(health_after(match, 3), 10);
    cr_expect_eq(health_after(match, 1), 9);
    cr_expect_eq(health_after(match, 3), 8);
    cr_expect_eq(health_after(match, 9), 8);
    expect_said("");
    in_tick(match, score);
    expect_said("burnt:9");
    cr_expect_not(has(world_of(match), task, Burning));
}

Test(match_tasks, match_tasks_continue_from_a_restored_or_a_loaded_world) {
    rtk_match *match = start_match(declare);
    in_tick(match, start_burning);
    health_after(match, 5);
    const rtk_world *waiting = world_of(match);
    rtk_match *loaded = start_match(declare);
    load_into(loaded, save(waiting));
    cr_expect(health_after(match, 2) == 8 && health_after(loaded, 2) == 8);
    uint64_t hash = hash_of(match);
    rtk_match_restore(match, waiting);
    cr_expect_eq(health_after(match, 1), 9);
    cr_expect_eq(health_after(match, 1), 8);
    cr_expect(hash_of(match) == hash && hash_of(loaded) == hash);
}

static void destroy_victim(rtk_tick *tick) {
    rtk_destroy(tick, victim);
}

static void take_health(rtk_tick *tick) {
    rtk_remove(tick, victim, Health);
}

static void give_health(rtk_tick *tick) {
    rtk_add(tick, victim, HEALTH(5));
}

Test(match_tasks, match_tasks_wait_for_their_entitys_components_and_end_with_it) {
    rtk_match *match = start_match(declare);
    in_tick(match, start_burning);
    in_tick(match, take_health);
    for (int i = 0; i < 8; i++) {
        step(match);
    }
    in_tick(match, give_health);
    cr_expect_eq(health_after(match, 1), 4);
    in_tick(match, destroy_victim);
    cr_expect_not(has(world_of(match), task, Burning));
}

static void start_alarms(rtk_tick *tick) {
    start_burning(tick);
    rtk_spawn_task(tick, 2, RTK_MAKE(Alarm, .id = 1));
    rtk_spawn_task(tick, 1, RTK_MAKE(Alarm, .id = 2, .ticks = 1));
    rtk_spawn_task(tick, 2, RTK_MAKE(Alarm, .id = 7));
    other = rtk_spawn_task(tick, 2, RTK_MAKE(Alarm, .id = 8));
}

Test(match_tasks, match_task_order_is_that_of_slots_and_a_cancelled_task_is_not_called) {
    rtk_match *match = start_match(declare);
    in_tick(match, start_alarms);
    step(match);
    expect_said("ring:2");
    step(match);
    expect_said("ring:1 ring:2 ring:7");
    cr_expect_eq(count_with(world_of(match), RTK_TYPE(Alarm)), 1);
}

static void start_sleeper(rtk_tick *tick) {
    task = rtk_spawn_task(tick, RTK_UNTIL_WOKEN, RTK_MAKE(Alarm, .id = 3, .ticks = 5));
    cr_expect(rtk_task_running(tick, task) && !rtk_alive(tick, task));
}

static void ask(rtk_tick *tick) {
    say("%d:%d", rtk_task_running(tick, task), (int32_t)rtk_task_ticks_left(tick, task));
}

static void wake(rtk_tick *tick) {
    cr_expect_eq(rtk_wake_task(tick, task), RTK_OK);
}

static void cancel_wake_and_ask(rtk_tick *tick) {
    rtk_cancel_task(tick, task);
    wake(tick);
    ask(tick);
}

Test(match_tasks, match_task_handles_ask_wake_and_cancel) {
    rtk_match *match = start_match(declare);
    in_tick(match, start_sleeper);
    in_tick(match, ask);
    in_tick(match, wake);
    in_tick(match, ask);
    in_tick(match, cancel_wake_and_ask);
    in_tick(match, ask);
    expect_said("1:-1 ring:3 1:4 0:0 0:0");
}

static void start_secret_alarm(rtk_tick *tick) {
    task = rtk_spawn_task(tick, 200, RTK_MAKE(Alarm, .id = 4));
}

static void ask_in_frame(rtk_frame *frame) {
    say("%d", rtk_task_ticks_left(frame, task) > 0);
}

Test(match_tasks, match_task_secrets_include_when_it_continues) {
    is_secret = true;
    play_together(declare);
    run_on_server_only(start_secret_alarm);
    settle();
    const rtk_type *timer =
        rtk_game_find_type(rtk_world_game(world_on(host, RTK_WORLD_SERVER)), "TaskOfAlarm")->type;
    cr_expect_not_null(rtk_world_get(world_on(host, RTK_WORLD_SERVER), task, timer));
    cr_expect_null(rtk_world_get(world_on(client, RTK_WORLD_CONFIRMED), task, timer));
    in_frame(client, ask_in_frame);
    expect_said("0");
    predict(ask);
    settle();
    cr_expect_null(strpbrk(take_said(), "23456789"), "shared code saw the timer");
    run_ticks(200);
    expect_said("ring:4");
}

static void start_many(rtk_tick *tick) {
    for (uint32_t i = 0; i < 4 * RT_PAGE_ROWS; i++) {
        rtk_spawn_task(tick, i == 600 ? 2 : 1000, RTK_MAKE(Alarm, .id = (int32_t)i));
    }
}

Test(match_tasks, match_tasks_that_sleep_are_skipped_by_the_page) {
    rtk_match *match = start_match(declare);
    in_tick(match, start_many);
    rt_ecs *ecs = (rt_ecs *)match;
    uint32_t column = rt_schema_find_name(&match->game->schema, "TaskOfAlarm")->column[RT_MATCH];
    uint32_t page = 0;
    cr_expect_not(rt_next_due_page(&ecs->tasks, &ecs->live.store, column, 2, &page));
    page = 0;
    cr_expect(rt_next_due_page(&ecs->tasks, &ecs->live.store, column, 3, &page) && page == 2);
    step(match);
    step(match);
    expect_said("ring:600");
}

// The first wait is new, and `between_burns` is gone.
static uint32_t burn_differently(rtk_tick *tick, void *state) {
    (void)state;
    RTK_TASK_BEGIN(tick);
    RTK_WAIT(warming_up, 1);
    say("warm");
    RTK_WAIT_UNTIL(scored, rtk_read(tick, Score)->points > 0);
    say("reloaded");
    RTK_TASK_END;
}

static void declare_second_version(rtk_game *game) {
    declare_blank_game(game);
    RTK_GAME(game, .input = RTK_TYPE(Controls), .version = 2);
    RTK_TASK(game, Burning, burn_differently, RTK_READ(Score));
    RTK_TASK(game, Alarm, ring);
}

Test(match_tasks, match_task_reload_continues_at_the_wait_of_the_same_name_or_ends) {
    const rtk_game *rebuilt = build_game(declare_second_version);
    rtk_match *match = start_match(declare);
    in_tick(match, start_burning);
    health_after(match, 8);
    in_tick(match, start_burning);
    step(match);
    // The first task now waits at `scored`, and the second at `between_burns`.
    rtk_entity lost = task;
    cr_assert_eq(rtk_match_add_version(match, rebuilt), RTK_OK);
    hook_at(next_record(match).tick, score);
    for (int i = 0; i < 4; i++) {
        rtk_record record = next_record(match);
        record.version = 2;
        step_with(match, &record);
    }
    expect_said("reloaded");
    cr_expect_not(has(world_of(match), lost, Burning));
}

static uint32_t wait_in_switch(rtk_tick *tick, void *state) {
    RTK_TASK_BEGIN(tick);
    switch (((Alarm *)state)->id) {
    default: RTK_WAIT(inside, 1);
    }
    RTK_TASK_END;
}

static void declare_wait_in_switch(rtk_game *game) {
    declare_blank_match(game);
    RTK_TASK(game, Alarm, wait_in_switch);
}

static void declare_shared_state(rtk_game *game) {
    declare(game);
    RTK_TASK(game, Alarm, burn);
}

static void declare_singleton_state(rtk_game *game) {
    RTK_TASK(game, Score, ring);
}

static void declare_secret_state_in_shared_task(rtk_game *game) {
    RTK_TASK(game, Alarm, ring);
    rtk_set_audience(game, RTK_TYPE(Alarm), RTK_AUDIENCE_SERVER);
}

static void spawn_state_alone(rtk_tick *tick) {
    rtk_spawn(tick, RTK_DEFAULT(Alarm));
}

static void spawn_without_state(rtk_tick *tick) {
    rtk_spawn_task(tick, 0, HEALTH(1));
}

static void spawn_without_entity(rtk_tick *tick) {
    rtk_spawn_task(tick, 0, RTK_DEFAULT(Burning));
}

static void start_alarm(rtk_tick *tick) {
    rtk_spawn_task(tick, 0, RTK_DEFAULT(Alarm));
}

Test(match_tasks, match_tasks_misuse_says_what_to_write) {
    expect_refused(declare_shared_state, "match-tasks", "state of ring already");
    expect_refused(declare_singleton_state, "match-tasks", "RTK_COMPONENT");
    expect_refused(declare_secret_state_in_shared_task, "ring", "RTK_ON_SERVER");
    rtk_match *match = start_match(declare);
    tick_fn *const misuses[] = {spawn_state_alone, spawn_without_state, spawn_without_entity};
    const char *const advice[] = {"rtk_spawn_task,", "RTK_TASK(game, Health", "rtk_spawn_task_in"};
    for (size_t i = 0; i < COUNT(misuses); i++) {
        cr_expect_eq(try_in_tick(match, misuses[i]), RTK_MISUSE);
        expect_words(rtk_match_error(match), WORDS(advice[i]));
    }
    match = start_match(declare_wait_in_switch);
    in_tick(match, start_alarm);
    step(match);
    cr_expect_eq(try_step(match), RTK_MISUSE);
    expect_words(rtk_match_error(match), WORDS("wait_in_switch", "`switch`"));
}

static uint32_t count_frames(rtk_frame *frame, void *state) {
    (void)state;
    RTK_TASK_BEGIN(frame);
    say("first");
    RTK_WAIT(not_at_all, 0);
    RTK_WAIT(a_while, 2);
    say("second");
    RTK_TASK_END;
}

static void start_local_task(rtk_frame *frame) {
    rtk_start_task(frame, 1, count_frames, NULL, 0);
}

Test(match_tasks, local_tasks_wait_with_the_same_macros) {
    Node *node = launch(declare);
    in_frame(node, start_local_task);
    expect_frame_says(node, "first");
    expect_frame_says(node, "");
    expect_frame_says(node, "second");
    expect_frame_says(node, "");
}

// ---- RTK_MAKE

typedef struct {
    int32_t speed, armour;
} Stats;
RTK_STRUCT(Stats, RTK_FIELD(speed, .initial = 4), RTK_FIELD(armour, .initial = 5));

typedef struct {
    int32_t hit, hits;
    Stats stats;
    rtk_vec2 scale;
    rtk_quat turn;
    int8_t slots[2];
    char name[10];
} Knight;
RTK_COMPONENT(Knight, RTK_FIELD(hits, .initial = 2), RTK_FIELD(hit, .initial = 1),
              RTK_FIELD(stats, .type = RTK_TYPE(Stats)), RTK_FIELD(scale, .initial = 6),
              RTK_FIELD(turn), RTK_ARRAY_FIELD(slots, .initial = 7),
              RTK_FIELD(name, .initial_value = "sir"));

static void expect_knight(rtk_value value, const char *expected) {
    const Knight *k = value.data;
    say("%d %d %d,%d %g,%g %g %d,%d %s", k->hit, k->hits, k->stats.speed, k->stats.armour,
        (double)k->scale.x, (double)k->scale.y, (double)k->turn.w, k->slots[0], k->slots[1],
        k->name);
    expect_said(expected);
}

static int32_t first_of(int32_t a, const char *b) {
    return b ? a : 0;
}

#define NO_HITS .hits = 0

Test(match_tasks, value_defaults_fill_what_is_left_out_and_a_written_zero_stays) {
    expect_knight(RTK_MAKE(Knight, .hit = 0), "0 2 4,5 6,6 1 7,7 sir");
    expect_knight(RTK_MAKE(Knight, NO_HITS, .name = "", ), "1 0 4,5 6,6 1 7,7 ");
    expect_knight(RTK_MAKE(Knight, .stats = {.armour = 0}), "1 2 4,0 6,6 1 7,7 sir");
    expect_knight(RTK_MAKE(Knight, .stats.speed = 0, .hit = 9), "9 2 0,5 6,6 1 7,7 sir");
    expect_knight(RTK_MAKE(Knight, .stats = {0}), "1 2 0,0 6,6 1 7,7 sir");
    expect_knight(RTK_MAKE(Knight, .stats = (Stats){.speed = 1}), "1 2 1,0 6,6 1 7,7 sir");
    expect_knight(RTK_MAKE(Knight, .scale = {.5f, 0}, .slots[1] = 3), "1 2 4,5 0.5,0 1 0,3 sir");
    expect_knight(RTK_MAKE(Knight, .hit = first_of(',', "\"}, .hits = (")),
                  "44 2 4,5 6,6 1 7,7 sir");
    expect_knight(RTK_MAKE(Knight, 0), "0 2 4,5 6,6 1 7,7 sir");
    const Stats *stats = RTK_MAKE(Stats, 0, 0).data;
    cr_expect(stats->speed == 0 && stats->armour == 0);
    int32_t calls = 0;
    expect_knight(RTK_MAKE(Knight, .hit = ++calls), "1 2 4,5 6,6 1 7,7 sir");
    expect_knight(RTK_VALUE(Knight, .hit = calls), "1 0 0,0 0,0 0 0,0 ");
}
