// The input grammar of one game: its number of players, the faults that it allows, and the fields
// that moves can set.
#ifndef RETICK_FUZZ_GRAMMAR_H
#define RETICK_FUZZ_GRAMMAR_H

#include "fuzz/moves.h"
#include "game/game_copy.h"
#include "generate/random.h"
#include "generate/run_profile.h"

typedef enum field_kind {
    FIELD_INTEGER, // also a bool, a player or a list's length. Values wrap around within the range
    FIELD_REAL,    // the value is a double's bits
    FIELD_ENTITY,  // the value is a selector; see entity_pool.h
    FIELD_TEXT,    // each value appends up to eight bytes
    FIELD_SAMPLED, // the value seeds a whole set, map, grid or quaternion
} field_kind;

// A field that a move can set.
typedef struct field_desc {
    uint16_t key;
    field_kind kind;
    uint32_t offset, size;
    uint64_t least, span; // of an integer: the lowest value, and how many follow it
    double low, high;     // of a real
    bool has_range;
} field_desc;

// The fields of the game's input, or of one command.
typedef struct type_layout {
    char *name;
    uint32_t key, size;
    uint8_t *defaults;
    ARRAY_OF(field_desc) fields;
} type_layout;

// It holds no pointers into the game, so it can outlive any copy of it.
typedef struct input_grammar {
    run_limits limits;
    uint32_t least_players, most_players; // both 0 if the game faults as it is declared
    fault_set allowed_faults;
    bool is_adapter, has_bot, fixed_roster, lockstep;
    bool has_entity_fields, sees_devices, has_sampler;
    type_layout input; // its size is 0 if the game has none
    ARRAY_OF(type_layout) commands;
} input_grammar;

// Runs the game's declarations. Returns NULL, or what is wrong with the game or the limits, for the
// caller to free. Clear the grammar in either case.
char *grammar_build(const game_source *source, const run_limits *limits, input_grammar *built);
void grammar_clear(input_grammar *grammar);

// Whether the game and the limits allow it.
bool grammar_has_move(const input_grammar *grammar, move_kind kind);

// These return the type that a move's values set and the field that a key names, or NULL if there
// is none at all. An unknown key is mapped to some command or field, so that no bytes are wasted.
const type_layout *grammar_move_layout(const input_grammar *grammar, const move *step);
const field_desc *layout_field(const type_layout *layout, uint16_t key);

#endif
