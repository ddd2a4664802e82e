// Stands between the runtime and one copy of a game that has its own save, load and advance. It
// makes the game's callbacks repeatable, holds them to their contract, and decides how two saves
// compare. docs/built-in-checks.md has the rules.
#ifndef RETICK_GAME_ADAPTER_H
#define RETICK_GAME_ADAPTER_H

#include "model/options.h"
#include "model/outcome.h"
#include "sandbox/sandbox.h"

#include <retick/adapter.h>
#include <retick/inspect.h>

typedef struct adapter_copy adapter_copy;

// Whether the game exports retick_adapter.
bool adapter_is_in(const sandbox *box);

// Borrows the image, the sandbox and the options, of which it takes the seed, the settings,
// `players`, `ignored` and `witness`. NULL, with *error set for the caller to free, if the adapter,
// its state_type or an ignored field makes no sense; NULL with no error if the game faulted.
adapter_copy *adapter_open(sandbox_image *image, sandbox *box, const run_options *options,
                           char **error);
// Before its sandbox is destroyed. NULL is allowed.
void adapter_close(adapter_copy *copy);

// Makes `desc` build this copy's game. The game's rtk_game_info.adapter is then the wrapper: it has
// the game's name, flags, min_players and max_players, and a `frame` and a `bot` if the game does.
// Its `create` must be called within a sandbox_call; the rest may be called from anywhere.
void adapter_prepare_build(adapter_copy *copy, rtk_build_desc *desc);

// Creates an instance in a copy that is for nothing else. False, with *error set, if the game can't
// start or has no use for one of the settings. A fault is left for a real run to find.
bool adapter_try_start(adapter_copy *copy, char **error);

// Lets the game's `bot` fill `input`, of input_size bytes, for a player from 0 on. False if the
// game has no bot, this copy has no instance now, or it has faulted. No trace records the call, so
// ask a copy that is no machine of the run.
bool adapter_bot(adapter_copy *copy, int player, uint64_t random, void *input);

// The instance that the game's own `create` returned, or NULL.
void *adapter_instance(const adapter_copy *copy);

// Turns the finding for a SANDBOX_FAULT_FOREIGN_POINTER into a desync whose cause is `address`, and
// names the pointer if it came in a save. Leaves others alone. The text belongs to the copy.
void adapter_explain_fault(adapter_copy *copy, finding *found);

// How many saves as large as its largest fit in so many bytes: at least 1, and up to `most`. NULL,
// for a game on the ECS, gives `most`.
uint32_t adapter_saves_in(const adapter_copy *copy, size_t size_bytes, uint32_t most);

// Whether states are compared by their saved bytes, with or without a state_type, as opposed to the
// game's own `hash` or `describe`.
bool adapter_compares_saves(const adapter_copy *copy);

// Whether a load has failed to give back what was saved, by the game's `hash` or `describe`. Report
// it only if the run finds nothing else, as a desync that follows from it can be diagnosed. The
// finding's text belongs to the copy.
bool adapter_lossy_load(adapter_copy *copy, const char *machine, finding *found);

// Like rtk_world_each_field, which leaves out the masked fields of a save, but with them.
void adapter_each_field(const rtk_world *world,
                        bool (*each)(void *context, const rtk_difference *field), void *context);

// Warns of anything doubtful that the copy has met in its run.
void adapter_warn(const adapter_copy *copy, outcome *result);

#endif
