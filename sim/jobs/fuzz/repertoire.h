// All that moves can do with one game: its roster, its faults, and the fields that dials can set.
#ifndef RETICK_FUZZ_REPERTOIRE_H
#define RETICK_FUZZ_REPERTOIRE_H

#include "fuzz/moves.h"
#include "game/game_copy.h"
#include "generate/run_profile.h"

typedef enum knob_kind {
    KNOB_INTEGER, // also a bool, a player or a list's length. Values wrap around within the range
    KNOB_REAL,    // the value is a double's bits
    KNOB_ENTITY,  // see census.h
    KNOB_TEXT,    // each dial adds up to eight bytes
    KNOB_DRAWN,   // the value seeds all of a set, a map, a grid or a quaternion
} knob_kind;

// What a dial sets.
typedef struct knob {
    uint16_t key;
    knob_kind kind;
    uint32_t offset, size;
    uint64_t least, span; // of an integer: the lowest value, and how many follow it
    double low, high;     // of a real
    bool has_range;
} knob;

// The input or a command.
typedef struct panel {
    char *name;
    uint32_t key, size;
    uint8_t *defaults;
    ARRAY_OF(knob) knobs;
} panel;

// It keeps nothing of the game's, and so outlasts any copy of that.
typedef struct repertoire {
    run_limits limits;
    uint32_t least_players, most_players; // both 0 if the game faults as it is declared
    uint32_t tick_rate;
    bool is_adapter, has_bot, fixed_roster, has_server_phase, host_migration;
    bool names_entities, sees_devices, has_sampler;
    panel input; // its size is 0 if the game has none
    ARRAY_OF(panel) commands;
} repertoire;

// Runs the game's declarations. Returns NULL, or what is wrong with the game or the limits for the
// caller to free. Clear the repertoire in either case.
char *repertoire_learn(const game_source *source, const run_limits *limits, repertoire *learnt);
void repertoire_clear(repertoire *all);

// Whether the game and the limits allow it.
bool repertoire_has_fault(const repertoire *all, injected_fault fault);
bool repertoire_has_move(const repertoire *all, move_kind kind);

// What a move's dials set, or NULL. A key that nothing has stands for some command or knob all the
// same, so that no bytes are wasted.
const panel *repertoire_panel(const repertoire *all, const move *step);
const knob *panel_knob(const panel *board, uint16_t key);

#endif
