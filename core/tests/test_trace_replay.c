// Records real machines and plays each back, which must give the notes that the machine gave.
#include "rig/full_game.h"
#include "rig/network.h"
#include "rig/traces.h"
#include "world/hash.h"

TestSuite(trace_replay, .fini = close_rig);

enum {
    MACHINES = 3,
    MOST_NOTES = 1 << 16
};

typedef struct Summary {
    rtk_note_kind kind;
    uint32_t tick;
    uint64_t details;
} Summary;

typedef struct Recorded {
    Node *node;
    Summary notes[MOST_NOTES];
    size_t count, played;
} Recorded;

static Recorded recorded[MACHINES];
static size_t machine_count;
static rtk_trace_writer *writer;
static rtk_game *builds[2];

// A playback has no netcode to give these.
static const uint64_t compared_kinds =
    ~(RTK_NOTE_BIT(RTK_NOTE_STATE) | RTK_NOTE_BIT(RTK_NOTE_WARNING) | RTK_NOTE_BIT(RTK_NOTE_SELF) |
      RTK_NOTE_BIT(RTK_NOTE_COMMAND_SENT) | RTK_NOTE_BIT(RTK_NOTE_COMMAND_LOST) |
      RTK_NOTE_BIT(RTK_NOTE_INPUT) | RTK_NOTE_BIT(RTK_NOTE_PAUSE) |
      RTK_NOTE_BIT(RTK_NOTE_ADMISSION) | RTK_NOTE_BIT(RTK_NOTE_HANDLE) |
      RTK_NOTE_BIT(RTK_NOTE_OVER_BUDGET) | RTK_NOTE_BIT(RTK_NOTE_SPECTATOR_ROLES));

static uint64_t digest_of(const rtk_world *world) {
    return world ? rt_hash_fold(rtk_world_hash(world), rtk_world_tick(world)) : 0;
}

static Summary summarize(const rtk_note *note) {
    bool has_world = note->kind != RTK_NOTE_STARTING && note->kind != RTK_NOTE_CALL_BEGIN &&
                     note->kind != RTK_NOTE_CALL_END && note->kind != RTK_NOTE_EVENT;
    const rtk_frame *frame = note->frame;
    const uint64_t details[] = {
        note->side,
        note->kind == RTK_NOTE_TICK_BEGIN && note->predicted,
        note->number,
        note->secret_seed,
        note->side == RTK_SIDE_SERVER ? note->epoch : 0,
        note->fate,
        note->entity.digest,
        note->player.number,
        (uint64_t)(note->blend * 1e7),
        note->code ? note->code->index : 0,
        note->kind == RTK_NOTE_CONFIRMED ? note->record->check : 0,
        has_world ? digest_of(note->world) : 0,
        digest_of(note->confirmed),
        frame ? (uint64_t)frame->state << 16 | frame->ending << 8 | frame->devices->down['w'] : 0};
    return (Summary){note->kind, note->tick, rt_hash(details, sizeof details)};
}

static void record_note(Node *node, const rtk_note *note) {
    uint32_t machine = 0;
    while (recorded[machine].node != node) {
        machine++;
    }
    rtk_trace_note(writer, machine, note);
    Recorded *self = &recorded[machine];
    if (compared_kinds & RTK_NOTE_BIT(note->kind) && self->count < MOST_NOTES) {
        self->notes[self->count++] = summarize(note);
    }
}

static void compare_note(void *context, const rtk_note *note) {
    Recorded *self = context;
    if (self->played == 0 && note->kind == RTK_NOTE_EVENT && note->local) {
        return; // Launched, which comes before a node can be watched
    }
    const Summary got = summarize(note), *expected = &self->notes[self->played++];
    if (got.kind != expected->kind || got.tick != expected->tick ||
        got.details != expected->details) {
        cr_assert_fail("note %zu of machine %d has kind %d and tick %u, and had %d and %u",
                       self->played, (int)(self - recorded), (int)got.kind, got.tick,
                       (int)expected->kind, expected->tick);
    }
}

static void destroy_game(void *game) {
    rtk_game_destroy(game);
}

static void begin(Flavour flavour) {
    for (uint32_t i = 0; i < COUNT(builds); i++) {
        cr_assert_eq(build_full_game(flavour, i + 1, counted_allocator(), &builds[i]), RTK_OK);
        on_close(destroy_game, builds[i]);
    }
    writer = begin_trace(builds[0]);
}

static Node *add_recorded_node(void) {
    rtk_trace_add_machine(writer, "", &(rtk_machine_desc){.game = builds[0], .now_us = now_us});
    Node *node = recorded[machine_count++].node = add_node(builds[0]);
    node->watch = record_note;
    return node;
}

static void play_for(Flavour flavour, uint32_t ticks) {
    static uint32_t number;
    while (machine_count > 0 && ticks-- > 0) {
        rtk_machine *machine = recorded[++number % machine_count].node->machine;
        rtk_machine_set_input(machine, full_game_input(flavour, number / 2));
        rtk_machine_set_key(machine, 'w', number % 2);
        if (is_on_the_ecs(flavour) && number % 4 == 0) {
            rtk_machine_send(machine, full_game_command(number / 4));
        }
        rtk_trace_set_time(writer, now_us);
        run_ticks(1);
        for (size_t i = 0; i < machine_count; i++) {
            run_frame(recorded[i].node);
        }
    }
}

static const rtk_game *give_build(void *unused, const rtk_step *reload) {
    (void)unused;
    return builds[reload->version - 1];
}

static const rtk_trace *finish(void) {
    for (uint32_t i = 0; i < machine_count; i++) {
        rtk_trace_quit(writer, i);
    }
    reset_network();
    return finish_trace(writer);
}

static void expect_the_same_notes(void) {
    const rtk_trace *trace = finish();
    for (uint32_t i = 0; i < machine_count; i++) {
        cr_assert_lt(recorded[i].count, MOST_NOTES);
        rtk_playback_desc desc = {sizeof desc,
                                  builds[0],
                                  counted_allocator(),
                                  {compare_note, &recorded[i], compared_kinds},
                                  .rebuilt = give_build};
        rtk_playback *playback;
        cr_assert_eq(rtk_playback_create(&desc, &playback), RTK_OK);
        rtk_trace_cursor *cursor = rtk_trace_cursor_create(trace);
        for (const rtk_step *step; (step = rtk_trace_next(cursor));) {
            if (step->machine == i && rtk_playback_step(playback, step) != RTK_OK) {
                cr_assert_fail("%s", rtk_playback_error(playback));
            }
        }
        cr_expect_eq(recorded[i].played, recorded[i].count);
        rtk_trace_cursor_destroy(cursor);
        rtk_playback_destroy(playback);
    }
}

Test(trace_replay, follows_secrets_pipelines_a_hot_reload_and_a_second_match) {
    begin(WITH_SECRETS);
    host = add_recorded_node();
    client = add_recorded_node();
    rtk_machine_host(host->machine, &(rtk_hosting_desc){sizeof(rtk_hosting_desc), .seed = 5,
                                                        .first_tick = UINT32_MAX - 30});
    rtk_machine_join(client->machine, NULL);
    play_for(WITH_SECRETS, 45);
    cr_expect_eq(rtk_machine_run_pipeline(host->machine, "map"), RTK_OK);
    cr_expect_eq(rtk_machine_fetch_world(client->machine), RTK_OK);
    cr_expect_eq(rtk_machine_hot_reload(host->machine, builds[1]), RTK_OK);
    cr_expect_eq(rtk_machine_hot_reload(client->machine, builds[1]), RTK_OK);
    play_for(WITH_SECRETS, 25);
    cr_expect(info(client)->version == 2 && info(client)->rollbacks > 0);
    rtk_machine_leave(host->machine);
    play_for(WITH_SECRETS, 1);
    rtk_machine_host(client->machine, NULL);
    play_for(WITH_SECRETS, 10);
    expect_the_same_notes();
}

Test(trace_replay, follows_a_client_that_takes_the_match_over) {
    begin(WITH_MIGRATION);
    host = add_recorded_node();
    rtk_machine_host(host->machine, NULL);
    client = add_recorded_node();
    rtk_machine_join(client->machine, NULL);
    rtk_machine_join(add_recorded_node()->machine, NULL);
    play_for(WITH_MIGRATION, 45);
    rtk_machine_leave(host->machine);
    play_for(WITH_MIGRATION, 50);
    cr_expect_eq(info(client)->epoch, 1);
    expect_the_same_notes();
}

Test(trace_replay, follows_an_adapter) {
    begin(ADAPTED);
    host = add_recorded_node();
    client = add_recorded_node();
    rtk_machine_host(host->machine,
                     &(rtk_hosting_desc){sizeof(rtk_hosting_desc), .dedicated = true});
    rtk_machine_join(client->machine, NULL);
    play_for(ADAPTED, 50);
    cr_expect_eq(info(client)->state, RTK_PLAYING);
    expect_the_same_notes();
    cr_expect_eq(full_game_instances, 0);
}
