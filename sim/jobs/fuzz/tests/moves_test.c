// How bytes are decoded into moves, and what those do when they are played.
#include "fuzz/entity_pool.h"
#include "fuzz/mutate.h"
#include "fuzz/run_moves.h"

#include <criterion/criterion.h>
#include <string.h>

#define TRAPS(version) PROGRAM_FOLDER "/sim/jobs/fuzz/traps-" #version ".so"
#define TEST_GAME(name) PROGRAM_FOLDER "/sim/plans/generate/" name ".so"

static const run_options options = {.timeout_us = 10000000};
static sandbox_image *image;
static input_grammar game;
static move_list list;
static outcome result;
static plan recorded;

static void close_game(void) {
    grammar_clear(&game);
    sandbox_image_free(image);
    outcome_clear(&result);
    plan_clear(&recorded);
    image = NULL;
}

static void open_game(const char *path, run_limits limits) {
    close_game();
    char *error = NULL;
    image = sandbox_image_load(path, &error);
    error = image ? grammar_build(&(game_source){image, &options, 1}, &limits, &game) : error;
    cr_assert_null(error, "%s", error);
}

static void keep_plan(cluster *sim) {
    plan_clear(&recorded);
    recorded = plan_copy(cluster_plan(sim));
}

static void play(void) {
    char *error = NULL;
    outcome_clear(&result);
    const move_run_desc run_desc = {image, &game, &list, .on_tick = keep_plan};
    cr_assert(run_moves(&run_desc, &options, &result, &error), "%s", error);
    cr_assert_eq(result.findings.count, 0, "%s", result.findings.items[0].message);
}

static const type_layout *layout_named(const char *name) {
    const type_layout *layout = game.commands.items;
    while (strcmp(layout->name, name) != 0) {
        layout++;
    }
    return layout;
}

// Adds a command with values for its first fields.
static void add_command(const char *name, uint8_t count, const uint64_t *values) {
    const type_layout *layout = layout_named(name);
    move *step = &list.moves[list.count++];
    *step = (move){MOVE_COMMAND, .wait_ticks = 8, .value_count = count, .subject = layout->key};
    for (size_t i = 0; i < count; i++) {
        step->values[i] = (field_value){layout->fields.items[i].key, values[i]};
    }
}

static void sample_list(rtk_random *random) {
    uint8_t bytes[2048];
    size_t size = rtk_random_below(random, sizeof bytes);
    for (size_t i = 0; i < size; i++) {
        // Small numbers give short waits and few field values, and therefore many moves.
        bytes[i] = (uint8_t)rtk_random_below(random, one_in(random, 8) ? 256 : MOVE_KIND_COUNT);
    }
    move_list_read(&list, bytes, size);
}

TestSuite(moves, .fini = close_game);

Test(moves, any_bytes_are_a_run_that_a_healthy_game_passes) {
    static const char *const paths[] = {TEST_GAME("orders"), TEST_GAME("duel"), TEST_GAME("menu"),
                                        TEST_GAME("fixed"),  VAULT_GAME,        TRAPS(2)};
    rtk_random random = rtk_random_seeded(1);
    for (size_t i = 0; i < RTK_COUNT_(paths); i++) {
        open_game(paths[i], (run_limits){.ticks = 60});
        for (int run = 0; run < 5; run++) {
            sample_list(&random);
            play();
            cr_assert_gt(outcome_reach_count(&result, "tick-played"), 0);
        }
    }
}

Test(moves, the_runtime_accepts_every_command_that_field_values_make) {
    open_game(TEST_GAME("orders"), (run_limits){0});
    rtk_random random = rtk_random_seeded(2);
    const type_layout *layout = layout_named("Parcel");
    for (list.count = 0; list.count < 100; list.count++) {
        move *step = &list.moves[list.count];
        *step = (move){MOVE_COMMAND, .wait_ticks = list.count % 2, MOST_FIELD_VALUES, layout->key};
        for (size_t i = 0; i < MOST_FIELD_VALUES; i++) {
            step->values[i].key = (uint16_t)rtk_random_bits(&random);
            step->values[i].value = one_in(&random, 8) ? UINT64_MAX : rtk_random_bits(&random);
        }
    }
    play();
    cr_assert_eq(outcome_reach_count(&result, "command-run"), 100);
}

Test(moves, the_layout_of_bytes_stays_as_corpora_have_it) {
    const uint8_t bytes[] = {1, 2, 0, 0, 3, 4, 5, 6, 32 + 3, 7, 8, 1, 9, 0, 0, 1, 10, 1, 11, 2};
    move_list_read(&list, bytes, sizeof bytes);
    const move *step = list.moves;
    cr_assert(list.seed == 0x201 && list.players == 3 && list.latecomers == 4 && list.delay == 5);
    cr_assert(list.flags == 6 && list.count == 1 && step->kind == MOVE_COMMAND);
    cr_assert(step->machine == 7 && step->wait_ticks == 8 && step->subject == 0x1000009);
    cr_assert(step->values[0].key == 0x10a && step->values[0].value == 0x20b);
    cr_assert_eq(MOVE_SET_ROLES, 17);
}

Test(moves, mutated_lists_are_written_and_read_back_whole) {
    static uint8_t first[MOST_MOVE_LIST_BYTES], second[MOST_MOVE_LIST_BYTES];
    static move_list donor;
    open_game(TEST_GAME("orders"), (run_limits){0});
    rtk_random random = rtk_random_seeded(3);
    size_t most_moves = 0;
    for (int i = 0; i < 500; i++) {
        mutate_moves(&game, &list, &donor, &random);
        size_t size = move_list_write(&list, first, sizeof first);
        move_list_read(&donor, first, size);
        cr_assert_eq(move_list_write(&donor, second, sizeof second), size);
        cr_assert_arr_eq(first, second, size);
        most_moves = list.count > most_moves ? list.count : most_moves;
    }
    cr_assert_eq(most_moves, MOST_MOVES);
}

Test(moves, mean_the_same_after_commands_and_fields_are_added_and_moved) {
    open_game(TRAPS(1), (run_limits){0});
    uint64_t force;
    memcpy(&force, &(double){2.5}, sizeof force);
    add_command("Open", 2, (uint64_t[]){6, force});
    open_game(TRAPS(2), (run_limits){0});
    play();
    cr_assert_eq(outcome_reach_count(&result, "forced"), 1);
}

Test(moves, name_entities_that_are_only_predicted) {
    open_game(TEST_GAME("orders"), (run_limits){0});
    add_command("Make", 0, NULL);
    list.moves[0].wait_ticks = 2;
    add_command("Take", 1, (uint64_t[]){TARGET_PREDICTED});
    add_command("Make", 0, NULL);
    list.moves[2].wait_ticks = 60;
    add_command("Take", 1, (uint64_t[]){TARGET_PREDICTED}); // all is confirmed by now
    play();
    cr_assert_eq(outcome_reach_count(&result, "live-target"), 1);
    cr_assert_eq(outcome_reach_count(&result, "stale-target"), 0);
}

Test(moves, name_entities_that_are_live_gone_or_replaced) {
    open_game(TEST_GAME("orders"), (run_limits){0});
    add_command("Make", 0, NULL);
    add_command("Take", 1, (uint64_t[]){TARGET_GONE}); // nothing is gone yet
    add_command("Take", 1, (uint64_t[]){TARGET_LIVE});
    add_command("Take", 1, (uint64_t[]){TARGET_REPLACED}); // nothing is replaced yet
    add_command("Take", 1, (uint64_t[]){TARGET_GONE});
    add_command("Make", 0, NULL);
    add_command("Take", 1, (uint64_t[]){TARGET_REPLACED});
    add_command("Take", 1, (uint64_t[]){TARGET_NAMED});
    add_command("Take", 1, (uint64_t[]){TARGET_HANDLE_REUSED}); // nothing was mispredicted
    play();
    cr_assert_eq(outcome_reach_count(&result, "live-target"), 1);
    cr_assert_eq(outcome_reach_count(&result, "stale-target"), 3);
}

static bool has_action(action_kind kind) {
    for (size_t i = 0; i < recorded.actions.count; i++) {
        if (recorded.actions.items[i].kind == kind) {
            return true;
        }
    }
    return false;
}

Test(moves, inject_their_faults_unless_those_are_disabled) {
    static const struct {
        move_kind move;
        action_kind action;
    } pairs[] = {{MOVE_STALL, ACTION_STALL},
                 {MOVE_FETCH_WORLD, ACTION_FETCH_WORLD},
                 {MOVE_GIVE_CONTROL, ACTION_GIVE_CONTROL},
                 {MOVE_SET_ROLES, ACTION_SET_ROLES},
                 {MOVE_LEAVE, ACTION_LEAVE}};
    for (size_t i = 0; i < RTK_COUNT_(pairs); i++) {
        list.moves[list.count++] = (move){(uint8_t)pairs[i].move, .machine = 1, .wait_ticks = 20};
    }
    for (int disabled = 0; disabled < 2; disabled++) {
        open_game(VAULT_GAME, (run_limits){.disabled_faults = disabled ? UINT32_MAX : 0});
        play();
        for (size_t i = 0; i < RTK_COUNT_(pairs); i++) {
            cr_expect_eq(has_action(pairs[i].action), !disabled, "move %d", pairs[i].move);
        }
    }
}

Test(moves, split_the_network_for_long_enough_to_fork_a_match) {
    open_game(PROGRAM_FOLDER "/games/arena.so", (run_limits){0});
    list.flags = OPENING_SHORT_TIMEOUT | OPENING_SERVER_PLAYS;
    list.moves[list.count++] = (move){MOVE_WAIT, .wait_ticks = 20};
    list.moves[list.count++] = (move){MOVE_SPLIT, .wait_ticks = 120, .subject = 1};
    play();
    cr_assert_eq(outcome_reach_count(&result, "fork-merged"), 1);
}

Test(moves, let_players_come_and_go_and_hosts_be_lost) {
    static const move_kind kinds[] = {MOVE_JOIN, MOVE_CRASH, MOVE_JOIN, MOVE_SPECTATE,
                                      MOVE_HOST_LOSS};
    open_game(PROGRAM_FOLDER "/games/arena.so", (run_limits){0});
    list.latecomers = 1;
    list.flags = OPENING_SHORT_TIMEOUT;
    for (size_t i = 0; i < RTK_COUNT_(kinds); i++) {
        list.moves[list.count++] = (move){(uint8_t)kinds[i], .machine = 1, .wait_ticks = 30};
    }
    play();
    cr_assert_eq(outcome_reach_count(&result, "late-join"), 3);
    cr_assert_gt(outcome_reach_count(&result, "host-migrated"), 0);
}
