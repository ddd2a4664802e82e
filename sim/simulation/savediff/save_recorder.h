// Collects the worlds of a run for savediff/savediff.h. A run finds its recorder in its options.
// These functions do nothing if that is NULL, or for an ECS game.
#ifndef RETICK_SAVEDIFF_SAVE_RECORDER_H
#define RETICK_SAVEDIFF_SAVE_RECORDER_H

#include "game/adapter.h"

typedef struct save_recorder save_recorder;

typedef struct settled_world {
    uintptr_t match; // any number that is unique to the match
    const adapter_copy *copy;
    const rtk_world *world;
    const rtk_record *record; // NULL for the match's first world
    bool was_loaded;          // that first world came from a save, and not from `create`
    uint64_t now_us;
} settled_world;

// A world that a client has confirmed, or that a reference run has made.
typedef struct confirmed_world {
    uintptr_t match;
    const adapter_copy *copy, *server_copy;
    const rtk_world *world;
    const rtk_world *server_world; // of the same tick; NULL if it is no longer kept
} confirmed_world;

// Each of the server's worlds, in order.
void save_recorder_settle(save_recorder *self, const settled_world *settled);
void save_recorder_confirm(save_recorder *self, const confirmed_world *confirmed);
// The run had a desync that its scenario expected.
void save_recorder_note_expected_desync(save_recorder *self);
// Runs the experiments. Call it once the run's sandboxes are gone.
void save_recorder_judge(save_recorder *self, sandbox_image *image, const run_options *options);

// Whether this is the attempt in which all saves count as equal.
bool save_recorder_is_recording(const save_recorder *self);

#endif
