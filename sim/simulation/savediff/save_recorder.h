// Decides whether an adapter's saves agree, whatever the game's own `hash` or `describe` says.
//
// A run in which saves differ is made again, with all saves counting as equal and their differences
// recorded. Experiments on that record show whether any affects play. A last run leaves out those
// that don't, and is the one that counts. docs/built-in-checks.md has the rules.
#ifndef RETICK_SAVEDIFF_SAVE_RECORDER_H
#define RETICK_SAVEDIFF_SAVE_RECORDER_H

#include "game/adapter.h"

typedef struct save_recorder save_recorder;

// One whole run, which must go the same way each time. It starts from an empty outcome.
typedef bool run_attempt(void *context, const run_options *options, outcome *result, char **error);

// Makes as many attempts as that takes, which is one for most runs. *result must be empty. No
// sandbox may be alive. Bytes that an earlier run found harmless are judged afresh. It fails as an
// attempt does, and also if the experiments can't decide.
bool savediff_run(run_attempt *attempt, void *context, const run_options *options, outcome *result,
                  char **error);

// The code of a finding that makes savediff_run fail: the runtime had no room for the saves that it
// keeps, which is no fault of the game.
#define SAVES_OUT_OF_MEMORY "saves-out-of-memory"

// Empties the outcome of an attempt that doesn't count, and removes its trace.
void savediff_discard(outcome *result);

// ---- What an attempt tells its options' witness. These do nothing without one, or on the ECS.

typedef struct settled_world {
    uintptr_t match; // any number that tells matches apart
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
// Makes the experiments, once the run's sandboxes are gone.
void save_recorder_judge(save_recorder *self, sandbox_image *image, const run_options *options);

// Whether this is the attempt in which all saves count as equal.
bool save_recorder_is_recording(const save_recorder *self);

#endif
