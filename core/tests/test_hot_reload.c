// Swapping a rebuilt game in during play.
#include "rig/network.h"

TestSuite(hot_reload, .fini = close_rig);

static uint32_t linger(rtk_frame *frame, void *state) {
    (void)state;
    rtk_write(frame, Settings)->volume++;
    return 1;
}

static void show(rtk_frame *frame) {
    say("%s-shown%d", (const char *)frame->user, rtk_write(frame, Glow)->level++);
    if (*(const char *)frame->user == 'o') {
        rtk_start_task(frame, 1, linger, NULL, 0);
    }
}

static void forget(rtk_frame *frame) {
    say("%s-forgotten%d", (const char *)frame->user, rtk_read(frame, Glow)->level);
}

static void spawn_lamp(rtk_tick *tick) {
    rtk_spawn(tick, HEALTH(1));
}

static void count_up(rtk_tick *tick) {
    rtk_write(tick, Score)->points++;
}

static void count_down(rtk_tick *tick) {
    rtk_write(tick, Score)->points--;
}

static void declare_build(rtk_game *game, uint32_t version, char *name) {
    static const rtk_term glow[] = {RTK_WRITE(Glow), RTK_END_};
    static const rtk_term score[] = {RTK_WRITE(Score), RTK_END_};
    declare_blank_game(game);
    RTK_GAME(game, .input = RTK_TYPE(Controls), .version = version);
    RTK_ON(game, rtk_started, spawn_lamp);
    rtk_add_system(game,
                   &(rtk_system_desc){sizeof(rtk_system_desc), "count",
                                      version == 1 ? count_up : count_down, NULL, score, NULL});
    rtk_add_view(game, &(rtk_view_desc){sizeof(rtk_view_desc), "show", show, RTK_TYPE(rtk_shown),
                                        glow, name});
    rtk_add_view(game, &(rtk_view_desc){sizeof(rtk_view_desc), "forget", forget,
                                        RTK_TYPE(rtk_forgotten), glow, name});
}

static void old_build(rtk_game *game) {
    declare_build(game, 1, "old");
}

static void new_look(rtk_game *game) {
    declare_build(game, 1, "new");
}

static void new_rules(rtk_game *game) {
    declare_build(game, 2, "new");
}

static rtk_game *rebuilt;

// The rebuilt game is made first, so that it outlives the machines.
static void start(declare_fn *rebuild) {
    rebuilt = build_game(rebuild);
    serve(old_build, (rtk_hosting_desc){.timeout_us = 2000000});
    client = add_player(old_build);
}

static int32_t change_in_score(Node *node) {
    int32_t before = get(world_on(node, RTK_WORLD_CONFIRMED), NO_ENTITY, Score)->points;
    run_ticks(10);
    return get(world_on(node, RTK_WORLD_CONFIRMED), NO_ENTITY, Score)->points - before;
}

Test(hot_reload, hot_reload_of_local_code_forgets_ends_tasks_and_shows_again) {
    start(new_look);
    int32_t volume = get(world_on(client, RTK_WORLD_LOCAL), NO_ENTITY, Settings)->volume;
    cr_expect_gt(volume, 5);
    cr_expect_eq(rtk_machine_hot_reload(client->machine, rebuilt), RTK_OK);
    cr_expect_eq(change_in_score(client), 10);
    expect_said("old-forgotten8 new-shown7");
    cr_expect_eq(get(world_on(client, RTK_WORLD_LOCAL), NO_ENTITY, Settings)->volume, volume);
}

Test(hot_reload, new_match_code_starts_everywhere_on_one_tick_once_all_have_it) {
    start(new_rules);
    rtk_machine_hot_reload(host->machine, rebuilt);
    settle();
    cr_expect_eq(change_in_score(client), 10);
    rtk_machine_hot_reload(client->machine, rebuilt);
    settle();
    cr_expect_eq(change_in_score(client), -10);
    cr_expect(info(client)->version == 2 && info(client)->desyncs == 0);
    cr_expect_eq(change_in_score(add_player(new_rules)), -10);
}

Test(hot_reload, a_client_without_the_new_match_code_is_told_so) {
    start(new_rules);
    rtk_machine_hot_reload(host->machine, rebuilt);
    run_ticks(3 * TICK_RATE);
    cr_expect_eq(info(client)->ending, RTK_ENDED_OTHER_VERSION);
    rtk_machine_join(client->machine, NULL);
    run_ticks(TICK_RATE);
    cr_expect_eq(info(client)->ending, RTK_ENDED_OTHER_VERSION);
}

RTK_TAG(Green);

static void new_schema(rtk_game *game) {
    new_look(game);
    rtk_add_type(game, RTK_TYPE(Green));
}

Test(hot_reload, another_schema_is_refused) {
    start(new_schema);
    cr_expect_eq(rtk_machine_hot_reload(client->machine, rebuilt), RTK_REFUSED);
    expect_words(rtk_machine_error(client->machine), WORDS("hot-reload", "schema"));
    cr_expect_eq(change_in_score(client), 10);
    expect_said("");
}
