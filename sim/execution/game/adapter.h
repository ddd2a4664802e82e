// Wraps one copy of an adapter game for the runtime. The wrapper makes the game's callbacks
// repeatable, checks that they keep their contract, and decides how two saves are compared.
// docs/built-in-checks.md has the rules.
#ifndef RETICK_GAME_ADAPTER_H
#define RETICK_GAME_ADAPTER_H

#include "base/byte_buffer.h"
#include "model/options.h"
#include "model/outcome.h"
#include "sandbox/sandbox.h"

#include <retick/adapter.h>
#include <retick/identity.h>
#include <retick/inspect.h>

typedef struct adapter_copy adapter_copy;

// Whether the game exports retick_adapter.
bool adapter_is_in(const sandbox *box);

// Borrows the image, the sandbox and the options. If the adapter, its state_type or an ignored
// field is invalid, returns NULL and sets *error, which the caller frees. If the game faults,
// returns NULL with no error.
adapter_copy *adapter_open(sandbox_image *image, sandbox *box, const run_options *options,
                           char **error);
// Call this before its sandbox is destroyed. NULL is allowed.
void adapter_close(adapter_copy *copy);

// Makes `desc` build this copy's game. The game's rtk_game_info.adapter is then the wrapper: it has
// the game's name, flags, min_players and max_players, and a `frame` and a `bot` if the game does.
// Its `create` must be called within a sandbox_call; the rest may be called from anywhere.
void adapter_prepare_build(adapter_copy *copy, rtk_build_desc *desc);

// Creates an instance, after which the copy is of no other use. False, with *error set, if the game
// can't start or doesn't use one of the settings. A fault is left for a real run to find.
bool adapter_try_start(adapter_copy *copy, char **error);

// Lets the game's `bot` fill `input`, of input_size bytes, for a player from 0 on. False if the
// game has no bot, this copy has no instance now, or it has faulted. No trace records the call, so
// use a copy that isn't one of the run's machines.
bool adapter_bot(adapter_copy *copy, int player, uint64_t random, void *input);

typedef struct adapter_info {
    const sandbox_environment *environment;
    const struct layout *layout; // of the state_type, or NULL
    uint64_t match_seed;         // that `create` was given
    bool uses_hash, uses_describe;
    const char *describe_only_field; // an ignored field that can't be located in a save, or NULL
} adapter_info;

adapter_info adapter_get_info(const adapter_copy *copy);

// The instance that the game's own `create` returned, or NULL.
void *adapter_instance(const adapter_copy *copy);

// Turns the finding for a SANDBOX_FAULT_FOREIGN_POINTER into a desync whose cause is `address`, and
// names the pointer if it came in a save. Leaves others alone. The text belongs to the copy.
void adapter_explain_fault(adapter_copy *copy, finding *found);

// How many of the game's largest saves fit in `size_bytes`: at least 1, and at most `most`. For an
// ECS game, whose `copy` is NULL, it is `most`.
uint32_t adapter_saves_in(const adapter_copy *copy, size_t size_bytes, uint32_t most);

// Whether states are compared by their saved bytes, with or without a state_type, as opposed to the
// game's own `hash` or `describe`. A lockstep game's memory counts as its save.
bool adapter_compares_saves(const adapter_copy *copy);

// Whether a load has failed to give back what was saved, by the game's `hash` or `describe`. Report
// it only if the run finds nothing else, as a desync that follows from it can be diagnosed. The
// finding's text belongs to the copy.
bool adapter_lossy_load(adapter_copy *copy, const char *machine, finding *found);

// Like rtk_world_each_field, but includes the ignored fields of a save.
void adapter_each_field(const rtk_world *world,
                        bool (*each)(void *context, const rtk_difference *field), void *context);

// Adds warnings about likely mistakes in the adapter or the ignored fields that the run revealed.
void adapter_warn(const adapter_copy *copy, outcome *result);

// ---- Driving the game directly, without the runtime. Faults show in sandbox_last_fault.

// What rtk_host_identity and rtk_host_profile give on one tick.
typedef struct adapter_player {
    uint64_t identity;
    size_t profile_size;
    char profile[RTK_MAX_PROFILE_BYTES];
} adapter_player;

typedef struct adapter_players {
    adapter_player slots[RTK_MAX_PLAYERS];
} adapter_players;

// What the runtime tells this copy's game now. The caller frees it.
adapter_players *adapter_get_players(const adapter_copy *copy);
// Borrows what a standalone instance is told from now on. NULL means nobody.
void adapter_set_players(adapter_copy *copy, const adapter_players *players);

// False if the game faults or its `create` returns NULL.
bool adapter_create_standalone(adapter_copy *copy, uint64_t seed);
void adapter_advance(adapter_copy *copy, const void *inputs, uint64_t present);
// The save is empty if the game faults.
void adapter_save(adapter_copy *copy, byte_buffer *out);
void adapter_load(adapter_copy *copy, rtk_bytes save);

#endif
