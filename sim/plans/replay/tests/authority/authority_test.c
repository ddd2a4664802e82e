// Traces of matches with secrets, reconnects, a change of host and a hot reload.
#include "cli/tests/terminal.h"
#include "replay/saved_run.h"
#include "shipped.h"
#include "vault.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#define SECRET_SEED UINT64_C(0x5ec4e75eed)
#define REPLAY "retick replay --json --game " GAME_FOLDER "/"
#define CLEAN_AS_RECORDED " | grep -Ec '\"verdict\": ?\"clean\"|\"as_recorded\": ?true'"
#define FIELD_AND_CAUSE " | grep -oP '\"(field|system|cause)\": ?\"\\K[^\"]+'"

TestSuite(authority, .init = terminal_open, .fini = terminal_close);

// What a trace holds, and what came of playing it.
typedef struct contents {
    machine_digests digests;
    rtk_status status;
    char error[RTK_PROBLEM_BYTES];
    uint64_t secret_seed;
    uint32_t starts, epoch, worlds, inherited_bytes, restricted_bytes, first_tick_of_version_2;
    uint32_t server_commands, bids_run, most_hands, others_hands, plots;
} contents;

static void take_note(void *context, const rtk_note *note) {
    contents *held = context;
    digest_note(&held->digests, note);
    held->bids_run += note->kind == RTK_NOTE_COMMAND_RUN && note->side == RTK_SIDE_SERVER &&
                      strcmp(note->type->name, "Bid") == 0;
}

static void count_secrets(contents *held, const rtk_world *world, uint32_t player) {
    uint32_t hands = 0;
    for (rtk_entity at = {0}; rtk_world_next(world, RTK_TYPE(Hand), &at); hands++) {
        const rtk_owner *owner = rtk_world_get(world, at, RTK_TYPE(rtk_owner));
        held->others_hands += owner->player.number != player;
    }
    held->most_hands = hands > held->most_hands ? hands : held->most_hands;
    held->plots += rtk_world_get(world, (rtk_entity){0}, RTK_TYPE(Plot)) != NULL;
}

static void count_step(contents *held, const rtk_step *step) {
    if (step->kind == RTK_STEP_START) {
        held->starts++;
        held->epoch = step->epoch;
        held->inherited_bytes = (uint32_t)step->world.size;
    }
    held->secret_seed |= step->secret_seed;
    held->worlds += step->kind == RTK_STEP_WORLD;
    const rtk_record *record = step->record;
    for (uint32_t i = 0; record && i < record->command_count; i++) {
        held->server_commands += record->commands[i].player.number == 0;
    }
    held->restricted_bytes += record ? (uint32_t)record->restricted.size : 0;
    if (record && record->version == 2 && !held->first_tick_of_version_2) {
        held->first_tick_of_version_2 = step->tick;
    }
}

static const rtk_game *give_build(void *context, const rtk_step *reload) {
    (void)context;
    return vault(reload->version, 2);
}

static contents play(uint32_t machine, const rtk_game *game, bool has_rebuild) {
    char path[] = "a.rtk";
    path[0] = (char)('a' + machine);
    char *error = NULL;
    saved_run *run = saved_run_open(path, &error);
    cr_assert(run && rtk_trace_get_info(run->trace)->has_server_phase, "%s", error);
    contents held = {0};
    rtk_playback_desc desc = {sizeof desc, game, .observer = {take_note, &held, UINT64_MAX},
                              .rebuilt = has_rebuild ? give_build : NULL};
    rtk_playback *playback;
    cr_assert_eq(rtk_playback_create(&desc, &playback), RTK_OK);
    rtk_trace_cursor *cursor = rtk_trace_cursor_create(run->trace);
    for (const rtk_step *step; held.status == RTK_OK && (step = rtk_trace_next(cursor));) {
        count_step(&held, step);
        held.status = rtk_playback_step(playback, step);
        if (step->has_check) {
            const rtk_world *world = rtk_playback_world(playback, step->side, step->tick);
            cr_assert_eq((uint32_t)rtk_world_hash(world), step->check, "tick %u", step->tick);
            count_secrets(&held, world, machine + 1);
        }
    }
    snprintf(held.error, sizeof held.error, "%s", rtk_playback_error(playback));
    rtk_playback_destroy(playback);
    rtk_trace_cursor_destroy(cursor);
    saved_run_close(run);
    return held;
}

static contents expect_faithful(uint32_t machine) {
    contents held = play(machine, vault(1, 1), true);
    cr_expect_eq(held.status, RTK_OK, "%s", held.error);
    cr_expect_eq(held.digests.worlds, machines[machine].digests.worlds, "machine %u", machine);
    cr_expect_eq(held.digests.views, machines[machine].digests.views, "machine %u", machine);
    return held;
}

static void expect_clean_replays(const char *options) {
    char *script = must_format(REPLAY "vault.so %s a.rtk b.rtk c.rtk all.rtk | tr , '\\n' %s",
                               options, CLEAN_AS_RECORDED);
    expect_output(script, 0, "8\n");
    free(script);
    expect_mention("retick diff all.rtk", 0, "no difference");
}

static const rtk_machine_info *info_of(uint32_t machine) {
    return rtk_machine_get_info(machines[machine].machine);
}

static void record_a_match(void) {
    shipped_start(SECRET_SEED);
    shipped_run(100);
    shipped_finish();
}

Test(authority, a_servers_trace_holds_its_seed_its_own_commands_and_those_never_relayed) {
    record_a_match();
    contents held = expect_faithful(0);
    cr_expect_eq(held.secret_seed, SECRET_SEED);
    cr_expect(held.server_commands > 0 && held.bids_run > 0 && held.plots > 0);
    cr_expect_eq(held.most_hands, 3);
}

Test(authority, a_clients_trace_holds_its_own_restricted_rows_and_no_other_secret) {
    record_a_match();
    for (uint32_t machine = 1; machine < SHIPPED_MACHINES; machine++) {
        contents held = expect_faithful(machine);
        cr_expect(held.restricted_bytes > 0 && held.most_hands == 1);
        cr_expect(held.secret_seed == 0 && held.others_hands == 0 && held.plots == 0);
    }
    expect_clean_replays("");
    expect_mention("retick diff a.rtk b.rtk", 0, "no difference");
}

Test(authority, a_changed_game_replays_with_no_false_alarm) {
    record_a_match();
    expect_mention(REPLAY "vault-changed.so all.rtk", 0, "differ from those recorded in all.rtk");
}

Test(authority, a_client_that_reconnects_gets_its_restricted_rows_again) {
    shipped_start(SECRET_SEED);
    machines[2].is_cut_off = true;
    shipped_run(150);
    machines[2].is_cut_off = false;
    shipped_run(150);
    cr_assert(info_of(2)->reconnects > 0 && info_of(2)->state == RTK_PLAYING);
    shipped_finish();
    cr_expect_geq(expect_faithful(2).worlds, 2);
    expect_clean_replays("");
}

Test(authority, a_server_that_took_over_starts_from_the_world_that_it_inherited) {
    vault_option = "migrates";
    shipped_start(SECRET_SEED);
    machines[0].is_cut_off = true;
    shipped_run(400);
    uint32_t successor = info_of(1)->hosting ? 1 : 2;
    cr_assert(info_of(successor)->hosting && info_of(3 - successor)->epoch == 1);
    shipped_finish();
    contents held = expect_faithful(successor);
    cr_expect(held.starts == 1 && held.epoch == 1 && held.inherited_bytes > 0);
    cr_expect(held.secret_seed != 0 && held.secret_seed != SECRET_SEED && held.bids_run > 0);
    cr_expect_eq(expect_faithful(3 - successor).secret_seed, 0);
    expect_clean_replays("--set migrates=1");
    expect_mention(REPLAY "vault-changed.so --set migrates=1 all.rtk", 0,
                   "differ from those recorded");
}

static void record_a_hot_reload(void) {
    shipped_start(SECRET_SEED);
    for (uint32_t machine = 0; machine < SHIPPED_MACHINES; machine++) {
        cr_assert_eq(rtk_machine_hot_reload(machines[machine].machine, vault(2, 2)), RTK_OK);
        shipped_run(10);
    }
    shipped_run(40);
    cr_assert_eq(info_of(2)->version, 2);
    shipped_finish();
}

Test(authority, a_hot_reload_replays_with_the_builds) {
    record_a_hot_reload();
    for (uint32_t machine = 0; machine < SHIPPED_MACHINES; machine++) {
        cr_expect_gt(expect_faithful(machine).first_tick_of_version_2, 0);
    }
    expect_clean_replays("--rebuilt " GAME_FOLDER "/vault-2.so");
}

Test(authority, without_them_it_plays_up_to_the_first_tick_of_the_new_version) {
    record_a_hot_reload();
    contents held = play(0, vault(1, 1), false);
    uint32_t tick = held.first_tick_of_version_2;
    cr_expect_eq(held.status, RTK_NOT_FOUND);
    cr_expect(tick > 70 && held.digests.confirmed_tick == tick - 1);
    char *said =
        must_format("was replayed only up to tick %u: tick %u runs version 2", tick - 1, tick);
    expect_mention(REPLAY "vault.so a.rtk", 2, said);
    free(said);
}

Test(authority, a_fix_may_give_the_game_another_version) {
    record_a_match();
    cr_expect_eq(play(0, vault(3, 1), false).digests.worlds, machines[0].digests.worlds);
}

Test(authority, a_desync_is_diagnosed_although_the_client_lacks_some_commands) {
    vault_option = "leak";
    record_a_match();
    for (int alone = 0; alone < 2; alone++) {
        expect_output(alone ? REPLAY "vault.so --set leak=1 b.rtk" FIELD_AND_CAUSE
                            : REPLAY "vault.so --set leak=1 all.rtk" FIELD_AND_CAUSE,
                      1, "Table.shared\nleak\nunsaved-state\n");
    }
}
