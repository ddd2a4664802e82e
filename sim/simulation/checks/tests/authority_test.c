// The checks of secrets, epochs and hot reloads fail when they should. The runtime is healthy, so
// each test tampers with what the checks are shown.
#include "checks/tests/intercept.h"
#include "cluster/sandboxed_machine.h"
#include "cluster/tests/rig.h"

static sandbox_image *vault;

static void clear(void) {
    rig_clear();
    sandbox_image_free(vault);
}

TestSuite(authority, .fini = clear);

typedef struct tampering {
    const char *machine; // NULL means any
    rtk_note_kind kind;
    rtk_side side;
    // Returns whether the note is passed on.
    bool (*change)(checked_machine *checked, const rtk_note *note);
} tampering;

static void intercept(void *context, checked_machine *checked, const rtk_note *note) {
    const tampering *how = context;
    bool fits = note->kind == how->kind && note->side == how->side &&
                (!how->machine || strcmp(checked->name, how->machine) == 0);
    if (!fits || how->change(checked, note)) {
        forward_note(checked, note);
    }
}

static void tamper(tampering how) {
    static tampering kept;
    kept = how;
    intercept_notes(intercept, &kept);
}

static bool omit(checked_machine *checked, const rtk_note *note) {
    (void)checked, (void)note;
    return false;
}

static bool repeat(checked_machine *checked, const rtk_note *note) {
    forward_note(checked, note);
    return true;
}

// "ann" is player 1, and "bob" player 2.
static void open_vault(const char *key, const char *value) {
    char *error = NULL;
    intercept_notes(NULL, NULL);
    rig_configure(1, key, value);
    vault = vault ? vault : sandbox_image_load(VAULT_GAME, &error);
    sim = vault ? cluster_create(vault, &options, &result, &error) : NULL;
    cr_assert(sim, "%s", error);
    ACT(START, "server", .start.headless = true);
    ACT(HOST, "server", .host.timeout_us = SECOND_US);
    rig_join("ann", "delay 20ms");
    rig_wait(500 * MS);
    rig_join("bob", "delay 40ms");
    rig_wait(SECOND_US);
    ASSERT_PASSED();
}

static void expect_failure(const char *check, const char *words) {
    rig_wait(3 * SECOND_US);
    cluster_finish(sim);
    rig_expect_failure(FINDING_INVARIANT, check, words);
}

// ---- Audience

// The first pawn is ann's.
static void *first_row(const rtk_world *world, const char *name) {
    const rtk_type *type = rtk_game_find_type(rtk_world_game(world), name)->type;
    rtk_entity entity = {0};
    cr_assert(type->role == RTK_ROLE_SINGLETON || rtk_world_next(world, type, &entity));
    return (void *)rtk_world_get(world, entity, type);
}

static const char *corrupted_type;
static uint8_t corrupted_byte;

static bool corrupt_own_row(checked_machine *checked, const rtk_note *note) {
    (void)checked;
    *(uint8_t *)first_row(note->world, corrupted_type) ^= corrupted_byte;
    return true;
}

static bool set_servers_row(checked_machine *checked, const rtk_note *note) {
    *(uint8_t *)first_row(hashes_world_at(checked->joined, note->tick), corrupted_type) =
        corrupted_byte;
    return true;
}

static void corrupt(bool (*change)(checked_machine *, const rtk_note *), const char *type,
                    uint8_t byte) {
    corrupted_type = type;
    corrupted_byte = byte;
    tamper((tampering){"ann", RTK_NOTE_CONFIRMED, RTK_SIDE_CLIENT, change});
}

Test(authority, audience_fails_a_row_that_a_client_may_not_see) {
    open_vault(NULL, NULL);
    ACT(SET_ROLES, "server", .seat = {.player = {1}, .roles = 6});
    rig_wait(SECOND_US);
    corrupt(set_servers_row, "Badge", 8);
    expect_failure("audience", "\"ann\" received the restricted Badge of entity");
    cr_expect_str_eq(result.findings.items[0].code, "audience-exceeded");
}

Test(authority, audience_fails_a_row_that_a_client_lacks) {
    open_vault(NULL, NULL);
    ACT(SET_ROLES, "server", .seat = {.player = {1}, .roles = 8});
    rig_wait(SECOND_US);
    corrupt(set_servers_row, "Badge", 8);
    expect_failure("audience", "\"ann\" is missing the restricted Badge of entity");
    cr_expect_str_eq(result.findings.items[0].code, "audience-missed");
}

Test(authority, audience_names_the_field_whose_value_is_wrong) {
    static const char *const fields[][2] = {{"Purse", "Purse.value"},
                                            {"Scent", "Scent.value"},
                                            {"Vitals", "Vitals.pulse"},
                                            {"Self", "Self.entity"}};
    for (size_t i = 0; i < RTK_COUNT_(fields); i++) {
        open_vault(NULL, NULL);
        corrupt(corrupt_own_row, fields[i][0], 1);
        expect_failure("audience", "has different values than \"server\"");
        cr_expect_str_eq(result.findings.items[0].field, fields[i][1]);
    }
}

Test(authority, audience_lets_owner_state_lag_but_not_for_ever) {
    open_vault("stirs", "0");
    corrupt(set_servers_row, "Vitals", 9);
    rig_wait(SECOND_US);
    ASSERT_PASSED();
    cr_expect_gt(cluster_reached(sim, "self-trailed"), 0);
    expect_failure("audience", "\"ann\" has outdated values");
}

static void open_with_bats(uint32_t roles) {
    open_vault("bats", "1");
    ACT(SET_ROLES, "server", .seat = {.player = {1}, .roles = roles});
}

Test(authority, audience_fails_a_hidden_entity_that_a_client_may_not_see_or_lacks) {
    static const char *const failures[] = {"\"ann\" knows of the hidden",
                                           "\"ann\" is missing the hidden"};
    for (int i = 0; i < 2; i++) {
        open_with_bats(i ? 8 : 2);
        rig_wait(200 * MS);
        corrupt(set_servers_row, "Bat", 8);
        expect_failure("audience", failures[i]);
    }
}

static bool age_handle(checked_machine *checked, const rtk_note *note) {
    rtk_entity handle = *(const rtk_entity *)note->data;
    handle.born = note->entity.born;
    rtk_note changed = *note;
    changed.data = &handle;
    forward_note(checked, &changed);
    return false;
}

static bool omit_if_private(checked_machine *checked, const rtk_note *note) {
    (void)checked;
    return !note->is_private;
}

static bool repeat_if_private(checked_machine *checked, const rtk_note *note) {
    return !note->is_private || repeat(checked, note);
}

Test(authority, audience_fails_wrong_handles_late_changes_and_misdelivered_events) {
    static const struct {
        rtk_note_kind kind;
        bool (*change)(checked_machine *, const rtk_note *);
        const char *words;
    } cases[] = {
        {RTK_NOTE_HANDLE, omit, "never given a handle"},
        {RTK_NOTE_HANDLE, age_handle, "says something about the past"},
        {RTK_NOTE_OVER_BUDGET, omit, "although it was due"},
        {RTK_NOTE_EVENT, omit_if_private, "Whisper, of which it isn't a recipient"},
        {RTK_NOTE_EVENT, repeat_if_private, "didn't receive the event Whisper"},
    };
    for (size_t i = 0; i < RTK_COUNT_(cases); i++) {
        open_with_bats(2);
        tamper((tampering){"server", cases[i].kind, RTK_SIDE_SERVER, cases[i].change});
        expect_failure("audience", cases[i].words);
    }
}

Test(authority, audience_fails_a_spectator_with_roles_that_it_wasnt_given) {
    open_vault(NULL, NULL);
    ACT(START, "eve", .start.headless = true);
    ACT(JOIN, "eve", .join.spectator = true);
    rig_wait(500 * MS);
    tamper((tampering){"server", RTK_NOTE_SPECTATOR_ROLES, RTK_SIDE_SERVER, omit});
    ACT(SET_SPECTATOR_ROLES, "server", .peer = "eve", .seat.roles = 1);
    expect_failure("audience", "\"eve\" has different values");
}

Test(authority, audience_is_off_in_a_game_with_no_secrets) {
    open_vault("secrets", "0");
    const sandboxed_machine *ann = (sandboxed_machine *)nodes_find(sim, "ann", NULL)->machine;
    cr_expect_null(ann->checked->audiences);
}

// ---- The other checks, with a server phase

static bool omit_control(checked_machine *checked, const rtk_note *note) {
    (void)checked;
    return !same_type(note->code->on, RTK_TYPE(rtk_control));
}

Test(authority, lifecycle_fails_a_change_of_control_that_isnt_received) {
    open_vault(NULL, NULL);
    tamper((tampering){"ann", RTK_NOTE_CALL_BEGIN, RTK_SIDE_LOCAL, omit_control});
    ACT(GIVE_CONTROL, "server", .seat.player = {1});
    expect_failure("lifecycle", "never received Control");
}

Test(authority, ledger_holds_the_servers_own_commands_to_running_once) {
    open_vault(NULL, NULL);
    tamper((tampering){"server", RTK_NOTE_COMMAND_RUN, RTK_SIDE_SERVER, repeat});
    ACT(SERVER_COMMAND, "server", .text = "Add", .data = &(uint32_t){1}, .data_size = 4);
    expect_failure("ledger", "ran the server command Add twice");

    open_vault(NULL, NULL);
    tamper((tampering){"server", RTK_NOTE_COMMAND_RUN, RTK_SIDE_SERVER, omit});
    ACT(SERVER_COMMAND, "server", .text = "Add", .data = &(uint32_t){1}, .data_size = 4);
    expect_failure("ledger", "sent a command Add that the server hasn't run");
}

Test(authority, ledger_fails_a_published_event_that_a_client_misses) {
    open_vault(NULL, NULL);
    tamper((tampering){"server", RTK_NOTE_EVENT, RTK_SIDE_SERVER, repeat});
    rig_wait(SECOND_US);
    rig_expect_failure(FINDING_DESYNC, "ledger", "emitted different events");
}

// ---- Identity

static rtk_client_info claimed;

static void claim(checked_machine *checked, const rtk_note *note) {
    rtk_note made = {
        .kind = RTK_NOTE_ADMISSION, .side = RTK_SIDE_SERVER, .tick = note->tick, .data = &claimed};
    forward_note(checked, &made);
}

static bool claim_a_newcomer(checked_machine *checked, const rtk_note *note) {
    claimed = (rtk_client_info){5, .player = {1}};
    claim(checked, note);
    checked->hosted->players &= ~UINT64_C(1);
    return true;
}

Test(authority, identity_fails_a_newcomer_who_owns_a_leavers_entity) {
    open_vault(NULL, NULL);
    tamper((tampering){"server", RTK_NOTE_TICK_BEGIN, RTK_SIDE_SERVER, claim_a_newcomer});
    expect_failure("identity", "let a newcomer, player 1, own entity");
}

static bool claim_a_kick(checked_machine *checked, const rtk_note *note) {
    const rtk_world *world = hashes_world_at(checked->hosted, checked->hosted->tick);
    claimed.identity = rtk_world_known_player(world, 0)->identity;
    claim(checked, note);
    if (claimed.ending == RTK_ENDED_BANNED) {
        claimed.ending = RTK_NOT_ENDED;
        claim(checked, note);
    }
    return true;
}

Test(authority, identity_fails_a_kick_or_a_ban_that_doesnt_hold) {
    for (int bans = 0; bans < 2; bans++) {
        claimed = (rtk_client_info){.ending = bans ? RTK_ENDED_BANNED : RTK_ENDED_KICKED};
        open_vault(NULL, NULL);
        tamper((tampering){"server", RTK_NOTE_TICK_BEGIN, RTK_SIDE_SERVER, claim_a_kick});
        expect_failure("identity", bans ? "let a banned client in" : "kept a kicked player");
    }
}

static bool change_a_profile(checked_machine *checked, const rtk_note *note) {
    (void)checked;
    ((rtk_player_info *)rtk_world_known_player(note->world, 0))->profile[0] = 'x';
    return true;
}

Test(authority, identity_fails_a_client_that_knows_the_players_differently) {
    open_vault(NULL, NULL);
    tamper((tampering){"ann", RTK_NOTE_WORLD, RTK_SIDE_CLIENT, change_a_profile});
    ACT(FETCH_WORLD, "ann");
    expect_failure("identity", "about who the players are");
}

// ---- Epochs

// The server runs a command of bob's in a tick that nobody gets, and crashes.
static void lose_the_host(void) {
    open_vault("secrets", "0");
    ACT(PARTITION, "server", .ways = ACTION_OUTGOING);
    ACT(COMMAND, "bob", .text = "Add", .data = &(uint32_t){1}, .data_size = 4);
    rig_wait(300 * MS);
    cr_assert_eq(cluster_reached(sim, "command-run"), 1);
    ACT(CRASH, "server");
}

Test(authority, the_checks_wait_for_a_successor_and_follow_it) {
    lose_the_host();
    cluster_finish(sim);
    ASSERT_PASSED();
    cr_expect_eq(cluster_reached(sim, "host-migrated"), 1);
    cr_expect_eq(cluster_reached(sim, "command-carried-over"), 1);
    cr_expect_eq(cluster_reached(sim, "command-run"), 2);
    cr_expect_eq(cluster_reached(sim, "reconnect"), 0);
}

Test(authority, an_epoch_has_one_successor) {
    lose_the_host();
    tamper((tampering){NULL, RTK_NOTE_WORLD, RTK_SIDE_SERVER, repeat});
    expect_failure("liveness", "the match has two hosts");
}

Test(authority, those_whom_the_host_has_dropped_may_have_a_successor_of_their_own) {
    open_vault("secrets", "0");
    ACT(LEAVE, "bob");
    rig_wait(SECOND_US);
    ACT(PARTITION, "ann");
    rig_wait(2 * SECOND_US);
    ACT(JOIN, "bob");
    rig_wait(SECOND_US);
    ACT(CRASH, "server");
    rig_wait(2 * SECOND_US);
    cluster_finish(sim);
    ASSERT_PASSED();
    cr_expect_eq(cluster_reached(sim, "host-migrated"), 2);
}

Test(authority, a_command_whose_tick_was_lost_runs_once_more) {
    lose_the_host();
    tamper((tampering){NULL, RTK_NOTE_COMMAND_RUN, RTK_SIDE_SERVER, omit});
    expect_failure("ledger", "\"bob\" sent a command Add that the server hasn't run");

    lose_the_host();
    tamper((tampering){NULL, RTK_NOTE_COMMAND_RUN, RTK_SIDE_SERVER, repeat});
    expect_failure("ledger", "twice, or the player never sent it");
}

static bool claim_a_later_tick(checked_machine *checked, const rtk_note *note) {
    (void)note;
    checked->confirmed_tick = epochs_latest(checked->joined)->first_tick + 1;
    return true;
}

Test(authority, one_who_is_ahead_of_the_successor_may_not_follow_it) {
    lose_the_host();
    tamper((tampering){"bob", RTK_NOTE_WORLD, RTK_SIDE_CLIENT, claim_a_later_tick});
    expect_failure("liveness", "lost confirmed ticks");
}

// ---- Hot reloads

static bool omit_shown(checked_machine *checked, const rtk_note *note) {
    (void)checked;
    return !same_type(note->code->on, RTK_TYPE(rtk_shown));
}

Test(authority, new_local_code_must_be_shown_all_again) {
    open_vault(NULL, NULL);
    tamper((tampering){"ann", RTK_NOTE_CALL_BEGIN, RTK_SIDE_LOCAL, omit_shown});
    ACT(HOT_RELOAD, "ann");
    expect_failure("lifecycle", "never received Shown");
}

Test(authority, old_local_code_must_shut_down) {
    open_vault(NULL, NULL);
    tamper((tampering){"ann", RTK_NOTE_FIELDS_RELEASED, RTK_SIDE_LOCAL, omit});
    ACT(HOT_RELOAD, "ann");
    expect_failure("lifecycle", "never released the local fields Voice");
}
