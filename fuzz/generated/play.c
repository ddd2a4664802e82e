// Makes a randomized run of a generated game, and requires that a replay of its trace gives each
// machine the same calls, worlds and frames.
#include "play.h"

#include "base/heartbeat.h"
#include "cluster/observer.h"
#include "game/game_copy.h"
#include "generate/random_run.h"
#include "replay/saved_run.h"
#include "values/value_digest.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CALL_TIMEOUT_US UINT64_C(10000000)

// By sandbox slot, which is also a machine's number in the trace.
static uint64_t live_digests[RTK_TRACE_MAX_MACHINES];

// The game announces a checksum of all that its local code has read, as a local event.
static void digest_note(void *context, const rtk_note *note) {
    uint64_t *digest = context;
    if (note->kind == RTK_NOTE_EVENT) {
        *digest = digest_value(digest_entity(*digest, note->entity), note->type, note->data);
    } else if (note->kind == RTK_NOTE_CALL_BEGIN) {
        uint64_t call[] = {note->code->index, note->side, note->tick, note->predicted, note->fate};
        *digest = digest_bytes(*digest, call, sizeof call);
    } else if (note->kind == RTK_NOTE_FRAME_BEGIN) {
        *digest = digest_bytes(*digest, (float[]){note->blend, note->frame->dt}, 2 * sizeof(float));
        *digest = digest_number(*digest, note->frame->state);
        *digest = digest_number(*digest, note->confirmed ? rtk_world_hash(note->confirmed) : 0);
        *digest = digest_number(*digest, note->world ? rtk_world_hash(note->world) : 0);
    }
}

static void digest_live_note(void *context, const cluster_machine *machine, const rtk_note *note) {
    (void)context;
    const sandbox *box = sandbox_owner_of((uintptr_t)machine->game).box;
    digest_note(&live_digests[sandbox_get_environment(box)->slot], note);
}

static void observe(cluster *sim) {
    memset(live_digests, 0, sizeof live_digests);
    cluster_add_observer(sim, (cluster_observer){.note = digest_live_note});
}

typedef struct replayed_machine {
    game_copy *copy;
    rtk_playback *playback; // it lives in the copy's memory
    const rtk_step *step;
    rtk_status status;
    uint64_t digest;
} replayed_machine;

static void take_step(void *argument) {
    replayed_machine *machine = argument;
    machine->status = rtk_playback_step(machine->playback, machine->step);
}

// Returns NULL, or what went wrong.
static char *replay_step(const game_source *source, const saved_run *run, const rtk_step *step,
                         replayed_machine *machine) {
    char *error = NULL;
    if (!machine->copy) {
        machine->copy =
            game_copy_open_as(source, &run->metadata.environment.items[step->machine], &error);
        if (!machine->copy) {
            return error;
        }
        rtk_playback_create(
            &(rtk_playback_desc){sizeof(rtk_playback_desc), machine->copy->game,
                                 .allocator = machine->copy->allocator,
                                 .observer = {digest_note, &machine->digest, UINT64_MAX}},
            &machine->playback);
    }
    heartbeat();
    machine->step = step;
    const sandbox_fault *fault = sandbox_call(machine->copy->box, take_step, machine);
    return fault || machine->status != RTK_OK
               ? must_format("the replay failed: %s",
                             fault ? fault->message : rtk_playback_error(machine->playback))
               : NULL;
}

// Decoding the trace costs as much as playing it, so all machines are replayed in one pass.
static char *replay_trace(sandbox_image *image, const char *path) {
    char *error = NULL;
    saved_run *run = saved_run_open(path, &error);
    if (!run) {
        return error;
    }
    replayed_machine machines[RTK_TRACE_MAX_MACHINES] = {0};
    const game_source source = {image, &run->options, run->metadata.seed};
    rtk_trace_cursor *cursor = must_have(rtk_trace_cursor_create(run->trace));
    for (const rtk_step *step; !error && (step = rtk_trace_next(cursor));) {
        error = replay_step(&source, run, step, &machines[step->machine]);
    }
    rtk_trace_cursor_destroy(cursor);
    for (uint32_t i = 0; i < RTK_TRACE_MAX_MACHINES; i++) {
        if (!error && machines[i].digest != live_digests[i]) {
            error =
                must_format("the replay of machine %u has other calls or frames than the run", i);
        }
        game_copy_close(machines[i].copy);
    }
    saved_run_close(run);
    return error;
}

void play_generated_game(const generated_game *game, const char *out_dir, outcome *result) {
    char *seed = must_format("%" PRIu64, game->seed);
    const game_setting settings[] = {{"game", seed},
                                     {"variations", game->variations ? game->variations : ""},
                                     {"only", game->only}};
    const run_options options = {.seed = game->run_seed,
                                 .settings = settings,
                                 .setting_count = game->only ? 3 : 2,
                                 .timeout_us = CALL_TIMEOUT_US,
                                 .out_dir = out_dir,
                                 .name = "generated",
                                 .record = true};
    char *error = NULL;
    sandbox_image *image = sandbox_image_load(game->path, &error);
    const random_run_desc desc = {image, &options, {.ticks = game->ticks}, .on_start = observe};
    if (image && random_run(&desc, result, &error) && result->findings.count == 0) {
        error = result->trace ? replay_trace(image, result->trace)
                              : must_format("no trace could be written to %s", out_dir);
    }
    if (error) {
        outcome_add_finding(result, &(finding){FINDING_INVARIANT, .message = error});
    } else if (result->findings.count == 0 && result->trace) {
        unlink(result->trace);
    }
    free(error);
    free(seed);
    sandbox_image_free(image);
}
