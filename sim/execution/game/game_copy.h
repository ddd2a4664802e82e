// Builds a game in a sandbox of its own. Each machine and each reference run has such a copy.
#ifndef RETICK_GAME_GAME_COPY_H
#define RETICK_GAME_GAME_COPY_H

#include "game/adapter.h"
#include "model/options.h"
#include "model/outcome.h"
#include "sandbox/sandbox.h"

#include <retick/inspect.h>

// What all copies in a run are made from.
typedef struct game_source {
    sandbox_image *image;
    const run_options *options;
    uint64_t seed;
} game_source;

typedef struct game_copy {
    const game_source *source;
    sandbox *box;
    adapter_copy *adapter;   // NULL for a game on the ECS
    rtk_game *game;          // NULL if the game faulted while it was declared
    rtk_allocator allocator; // for a machine or a match, on the sandbox's heap
    size_t held_bytes;       // what that allocator has handed out and not got back
    string_list asked;       // the options that the game asked for
} game_copy;

// The source must outlive the copy. NULL, with *error set for the caller to free, if the game has
// no entry point or is refused. If the game faults, the copy is still returned, and
// sandbox_last_fault has the fault.
game_copy *game_copy_open(const game_source *source, uint32_t slot, char **error);
// The same with this environment, instead of the one that the seed gives a slot.
game_copy *game_copy_open_as(const game_source *source, const sandbox_environment *environment,
                             char **error);
// Also frees everything that was allocated in the sandbox. NULL is allowed.
void game_copy_close(game_copy *copy);

bool game_copy_asked_for(const game_copy *copy, const char *key);
// False, with *error set, if the run has a setting that the game didn't ask for. An adapter's game
// is started for this, in SLOT_START_CHECK, and it is false too if it can't start.
bool game_copy_check_settings(const game_copy *copy, char **error);

// Passes the copy's fault to `report` as a crash or a hang. `found` has what else is known of it.
void game_copy_report_fault(const game_copy *copy, finding found,
                            void (*report)(void *context, const finding *found), void *context);

#endif
