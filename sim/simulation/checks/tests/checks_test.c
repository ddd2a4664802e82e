// Each check fails when it should: on a faulty game, or on a healthy run whose notes are altered
// to look as they would from a faulty runtime.
#include "checks/tests/intercept.h"
#include "cluster/sandboxed_machine.h"
#include "cluster/tests/rig.h"

TestSuite(checks, .fini = rig_clear);

typedef enum tamper_kind {
    OMIT,
    REPEAT,
    ALTER,
} tamper_kind;

// What to do to one note: the first that fits, once both players are playing.
typedef struct tampering {
    tamper_kind how;
    const char *machine; // "slow"
    rtk_note_kind kind;
    const char *about; // the name of its code, or else of its type
    uint32_t fate;
    bool all; // not just the first
    void (*alter)(checked_machine *checked, rtk_note note);
    bool done;
} tampering;

static void intercept(void *context, checked_machine *checked, const rtk_note *note) {
    tampering *change = context;
    bool is_call = note->kind == RTK_NOTE_CALL_BEGIN;
    const char *about = is_call ? note->code->name : note->type ? note->type->name : "";
    if (change->done || note->kind != change->kind || note->fate != change->fate ||
        strcmp(checked->name, change->machine ? change->machine : "slow") != 0 ||
        (change->about && strcmp(about, change->about) != 0)) {
        forward_note(checked, note);
        return;
    }
    change->done = !change->all;
    if (change->how == ALTER) {
        change->alter(checked, *note);
    }
    for (int i = 0; change->how == REPEAT && i < 2; i++) {
        forward_note(checked, note);
    }
}

static void play(const char *fault, tampering *change) {
    intercept_notes(NULL, NULL);
    rig_open(2, fault ? "fault" : NULL, fault);
    rig_start_match();
    intercept_notes(change ? intercept : NULL, change);
    rig_play_all_moves();
    ACT(STALL, "slow", .stall.duration_us = 11 * SECOND_US);
    rig_wait(12 * SECOND_US);
    cluster_finish(sim);
}

#define EXPECT_CAUGHT(check, words, ...)                                                           \
    do {                                                                                           \
        play(NULL, &(tampering){__VA_ARGS__});                                                     \
        rig_expect_failure(FINDING_INVARIANT, check, words);                                       \
    } while (0)
#define CALL_OF(handler) .kind = RTK_NOTE_CALL_BEGIN, .about = (handler)

Test(checks, pass_the_run_that_the_other_tests_tamper_with) {
    play(NULL, NULL);
    ASSERT_PASSED();
}

// ---- Hashes and Reference

Test(checks, hashes_names_the_field_that_a_static_counter_feeds) {
    play("static", NULL);
    cr_expect_str_eq(rig_expect_failure(FINDING_DESYNC, "hashes", "differs from \"server\"")->field,
                     "Table.count");
}

Test(checks, hashes_gives_the_entity_and_both_values_with_their_bits) {
    rig_open(1, NULL, NULL);
    rig_start_match();
    ACT(CORRUPT, "slow", .text = "Body");
    uint32_t predicted = rig_info("slow")->predicted_tick;
    rig_wait(SECOND_US);
    const finding *found = rig_expect_failure(FINDING_DESYNC, "hashes", "\"slow\" differs from");
    cr_expect_leq(found->tick, predicted + 2);
    cr_expect_str_eq(strchr(found->detail, '('), "(spawned at tick 0)  Body.position.x\n"
                                                 "  server  10         0x41200000\n"
                                                 "  slow    10.000001  0x41200001   1 ulp");
}

static void call_it_confirmed(checked_machine *checked, rtk_note note) {
    note.kind = RTK_NOTE_CONFIRMED;
    forward_note(checked, &note);
}

Test(checks, hashes_doesnt_rely_on_a_client_to_notice) {
    rig_open(1, NULL, NULL);
    rig_start_match();
    ACT(CORRUPT, "slow");
    intercept_notes(intercept,
                    &(tampering){ALTER, .kind = RTK_NOTE_DESYNC, .alter = call_it_confirmed});
    rig_wait(SECOND_US);
    rig_expect_failure(FINDING_DESYNC, "hashes", "\"slow\" differs from");
}

Test(checks, hashes_fails_a_tick_that_the_server_hasnt_settled) {
    EXPECT_CAUGHT("hashes", "no server has finalized", OMIT, "server", .kind = RTK_NOTE_CONFIRMED,
                  .all = true);
}

Test(checks, reference_fails_a_server_whose_world_was_changed_behind_its_back) {
    rig_open(1, NULL, NULL);
    rig_start_match();
    ACT(CORRUPT, "server", .text = "Body");
    rig_wait(SECOND_US);
    const finding *found =
        rig_expect_failure(FINDING_DESYNC, "reference", "\"server\" differs from \"reference\"");
    cr_expect_str_eq(found->field, "Body.position.x");
}

Test(checks, reference_finds_a_game_that_calls_rand_even_when_played_alone) {
    rig_open(1, "fault", "rand");
    ACT(START, "alone");
    ACT(HOST, "alone");
    rig_wait(SECOND_US);
    rig_expect_failure(FINDING_DESYNC, "reference", "Table.count");
}

// ---- Lifecycle

Test(checks, lifecycle_wants_each_shown_and_hidden_once) {
    static const char *const handlers[] = {"dress",       "unmarked_shown",     "mark_verified",
                                           "body_hidden", "mark_verified_gone", "match_hidden"};
    for (size_t i = 0; i < RTK_COUNT_(handlers); i++) {
        EXPECT_CAUGHT("lifecycle", "never received", OMIT, CALL_OF(handlers[i]));
        EXPECT_CAUGHT("lifecycle", "twice in one frame", REPEAT, CALL_OF(handlers[i]));
    }
}

static void name_another_origin(checked_machine *checked, rtk_note note) {
    note.entity.digest++;
    forward_note(checked, &note);
}

Test(checks, lifecycle_tells_apart_two_holders_of_a_handle) {
    EXPECT_CAUGHT("lifecycle", "nothing changed", ALTER, CALL_OF("dress"),
                  .alter = name_another_origin);
    EXPECT_CAUGHT("lifecycle", "aren't the defaults", ALTER, .kind = RTK_NOTE_FIELDS_READ,
                  .about = "Look", .alter = name_another_origin);
}

static void change_the_data(checked_machine *checked, rtk_note note) {
    uint8_t data[16] = {0};
    memcpy(data, note.data, note.type->size);
    data[0] ^= 0x40;
    note.data = data;
    forward_note(checked, &note);
}

Test(checks, lifecycle_holds_local_fields_to_what_was_written) {
    EXPECT_CAUGHT("lifecycle", "Look.sprite is ", ALTER, .kind = RTK_NOTE_FIELDS_READ,
                  .about = "Look", .alter = change_the_data);
    EXPECT_CAUGHT("lifecycle", "since they were last written", ALTER,
                  .kind = RTK_NOTE_FIELDS_RELEASED, .alter = change_the_data);
}

Test(checks, lifecycle_wants_forgotten_once_for_fields_that_were_written) {
    EXPECT_CAUGHT("lifecycle", "0 times instead of once", OMIT, CALL_OF("undress"));
    EXPECT_CAUGHT("lifecycle", "2 times instead of once", REPEAT, CALL_OF("notes_forgotten"));
    EXPECT_CAUGHT("lifecycle", "never released the local fields Tint", OMIT,
                  .kind = RTK_NOTE_FIELDS_RELEASED, .about = "Tint");
    EXPECT_CAUGHT("lifecycle", "never written", REPEAT, .kind = RTK_NOTE_FIELDS_RELEASED);
}

static const rtk_declaration *declaration_of(const char *name) {
    const rtk_declaration *code;
    for (uint32_t i = 0; (code = rtk_game_declaration(rig_machine("slow")->game, i)); i++) {
        if (strcmp(code->name, name) == 0) {
            break;
        }
    }
    return code;
}

static void forget_at_once(checked_machine *checked, rtk_note note) {
    forward_note(checked, &note);
    const rtk_world *confirmed =
        rtk_machine_world(rig_machine("slow")->runtime, RTK_WORLD_CONFIRMED);
    note.code = declaration_of("undress");
    if (confirmed && rtk_world_get(confirmed, note.entity, handler_fields(note.code)->host)) {
        forward_note(checked, &note);
    }
}

Test(checks, lifecycle_fails_forgotten_on_a_predicted_destroy) {
    EXPECT_CAUGHT("lifecycle", "still in the confirmed world", ALTER, CALL_OF("body_hidden"),
                  .alter = forget_at_once, .all = true);
}

static void then_show(checked_machine *checked, rtk_note note) {
    forward_note(checked, &note);
    note.code = declaration_of("dress");
    forward_note(checked, &note);
}

Test(checks, lifecycle_fails_forgotten_before_shown) {
    EXPECT_CAUGHT("lifecycle", "ran dress (Shown) after undress (Forgotten)", ALTER,
                  CALL_OF("undress"), .alter = then_show);
}

// ---- Ledger

Test(checks, ledger_wants_each_command_run_once_unchanged_and_in_order) {
    EXPECT_CAUGHT("ledger", "the next command that \"slow\"", OMIT, "server",
                  .kind = RTK_NOTE_COMMAND_RUN);
    EXPECT_CAUGHT("ledger", "ran command Order", REPEAT, "server", .kind = RTK_NOTE_COMMAND_RUN);
    EXPECT_CAUGHT("ledger", "with changed values", ALTER, "server", .kind = RTK_NOTE_COMMAND_RUN,
                  .alter = change_the_data);
    EXPECT_CAUGHT("ledger", "never sent", OMIT, .kind = RTK_NOTE_COMMAND_SENT, .all = true);
    EXPECT_CAUGHT("ledger", "Order that the server hasn't run", OMIT, "server",
                  .kind = RTK_NOTE_COMMAND_RUN, .all = true);
}

Test(checks, ledger_wants_each_event_received_once) {
    EXPECT_CAUGHT("ledger", "never received event Ping", OMIT, CALL_OF("any_ping"));
    EXPECT_CAUGHT("ledger", "more times than it was emitted", REPEAT, CALL_OF("any_ping"));
    EXPECT_CAUGHT("ledger", "more times", ALTER, CALL_OF("any_ping"), .alter = change_the_data);
}

Test(checks, ledger_wants_the_servers_events_and_each_gap_for_verified_handlers) {
    EXPECT_CAUGHT("ledger", "verified_ping", OMIT, CALL_OF("verified_ping"));
    EXPECT_CAUGHT("ledger", "verified_death", REPEAT, CALL_OF("verified_death"));
    EXPECT_CAUGHT("ledger", "Gap", OMIT, CALL_OF("gap"));
    EXPECT_CAUGHT("ledger", "Gap", REPEAT, CALL_OF("gap"));
    EXPECT_CAUGHT("ledger", "Gap", ALTER, CALL_OF("gap"), .alter = change_the_data);
}

static void swap_the_fate(checked_machine *checked, rtk_note note) {
    note.fate = note.fate == RTK_CONFIRMED ? RTK_RETRACTED : RTK_CONFIRMED;
    forward_note(checked, &note);
}

Test(checks, ledger_wants_one_true_fate_for_each_event) {
    for (uint32_t fate = RTK_CONFIRMED; fate <= RTK_RETRACTED; fate++) {
        EXPECT_CAUGHT("ledger", "never received a confirmation", OMIT, CALL_OF("spawn_fate"),
                      .fate = fate);
        EXPECT_CAUGHT("ledger", "twice, or before the event", REPEAT, CALL_OF("spawn_fate"),
                      .fate = fate);
        EXPECT_CAUGHT("ledger", "the wrong outcome", ALTER, CALL_OF("spawn_fate"), .fate = fate,
                      .alter = swap_the_fate);
    }
}

Test(checks, ledger_finds_events_that_differ_though_the_worlds_agree) {
    play("static-event", NULL);
    rig_expect_failure(FINDING_DESYNC, "ledger", "different events");
}

Test(checks, ledger_wants_what_was_acquired_released_once) {
    play("leak", NULL);
    rig_expect_failure(FINDING_INVARIANT, "ledger", "acquired sprite 1 and never released it");
    play("double-release", NULL);
    rig_expect_failure(FINDING_INVARIANT, "ledger", "twice, or without having acquired it");
}

Test(checks, ledger_finds_memory_that_outlives_its_machine) {
    rig_open(1, NULL, NULL);
    rig_start_match();
    rtk_world_retain(rtk_machine_world(rig_machine("slow")->runtime, RTK_WORLD_CONFIRMED));
    cluster_finish(sim);
    rig_expect_failure(FINDING_INVARIANT, "ledger", "\"slow\" shut down, but");
}

// ---- Liveness

Test(checks, liveness_wants_each_tick_confirmed_once_and_in_order) {
    EXPECT_CAUGHT("liveness", "confirmed a tick again", REPEAT, .kind = RTK_NOTE_CONFIRMED);
    EXPECT_CAUGHT("liveness", "skipped ticks", OMIT, .kind = RTK_NOTE_CONFIRMED);
}

Test(checks, liveness_fails_a_machine_that_never_catches_up) {
    rig_open(1, "local_code", "0");
    rig_start_match();
    intercept_notes(intercept, &(tampering){OMIT, .kind = RTK_NOTE_CONFIRMED, .all = true});
    cluster_finish(sim);
    rig_expect_failure(FINDING_INVARIANT, "liveness",
                       "20 seconds after the injected faults stopped");
}

Test(checks, liveness_fails_a_datagram_over_1200_bytes) {
    rig_open(1, NULL, NULL);
    rig_start_match();
    const sandboxed_machine *slow = (sandboxed_machine *)nodes_find(sim, "slow", NULL)->machine;
    checks_datagram_sent(slow->checked, NULL, RTK_MAX_DATAGRAM_BYTES);
    ASSERT_PASSED();
    checks_datagram_sent(slow->checked, NULL, RTK_MAX_DATAGRAM_BYTES + 1);
    rig_expect_failure(FINDING_INVARIANT, "liveness", "1201 bytes");
}

// ---- Reach

Test(checks, reach_fails_a_run_in_which_nobody_played) {
    rig_open(1, NULL, NULL);
    rig_serve();
    ACT(START, "in the menu");
    rig_wait(SECOND_US);
    cluster_finish(sim);
    rig_expect_failure(FINDING_EXPECTATION, "reach", "no player played a tick");
}

Test(checks, reach_fails_a_run_that_misses_a_required_state) {
    rig_open(1, NULL, NULL);
    rig_start_match();
    cluster_require(sim, "handle_reused");
    cluster_finish(sim);
    rig_expect_failure(FINDING_EXPECTATION, "reach", "closest known state is \"handle-reused\"");
}

// Both act at the same moment. The slow one predicts its own, and learns of the other's.
static void race(chaos_move slow, chaos_move fast) {
    rig_open(1, NULL, NULL);
    rig_start_match();
    ACT(FRAME_RATE, "slow", .pace = {120, .steady = true});
    rig_wait(2 * SECOND_US);
    rig_order("fast", fast, 0, 1);
    rig_input("slow", slow, 0, 2);
    rig_wait(50 * MS);
    rig_input("slow", CHAOS_REST, 0, 0);
    cr_assert(cluster_settle(sim, 2 * SECOND_US), "%s", rig_finding_text());
}

static bool reached(const char *state) {
    return cluster_reached(sim, state) > 0;
}

Test(checks, reach_tells_apart_what_a_rollback_did) {
    race(CHAOS_SPAWN, CHAOS_SPAWN);
    cr_expect(reached("handle-reused") && reached("spawn-undone") && reached("event-retracted"));
    cr_expect_not(reached("destroy-undone"));
    race(CHAOS_SPAWN, CHAOS_ANNOUNCE);
    cr_expect(reached("same-spawn-replayed") && reached("event-replayed"));
    cr_expect(reached("event-heard-late"));
    cr_expect_not(reached("handle-reused") || reached("spawn-undone") ||
                  reached("event-retracted"));
    cr_expect_eq(cluster_reached(sim, "ordered"), 1, "clients' runs of a tick don't count");
    cr_expect_not(reached("repair") || reached("gap") || reached("window-full"));
}

// The check is told of an action that the runtime never gets.
static void expect_lost_action_found(action step, const char *words) {
    rig_open(1, NULL, NULL);
    rig_start_match();
    const cluster_machine *slow = rig_machine("slow");
    checks_device_used(sim->checks->machines.items[slow->node], slow->runtime, &step);
    rig_wait(100 * MS);
    rig_expect_failure(FINDING_INVARIANT, "widgets", words);
}

Test(checks, widgets_finds_a_lost_press_and_a_wrong_screen_size) {
    expect_lost_action_found((action){.kind = ACTION_KEY, .key = {RTK_KEY_POINTER, true}},
                             "didn't give the game a press");
    expect_lost_action_found((action){.kind = ACTION_RESIZE, .screen_size = {8, 6}}, "is 8 by 6");
}
