// Hashes and lists a lockstep game's state where it lies: in the memory that its instance reaches.
//
// Values fall into groups, each named by a path without indices, such as "units[].health". A rule
// says how the values of a group are compared.
#ifndef RETICK_GAME_LIVE_STATE_H
#define RETICK_GAME_LIVE_STATE_H

#include "base/byte_buffer.h"
#include "game/state_rules.h"
#include "sandbox/sandbox.h"

#include <retick/inspect.h>

typedef struct live_state live_state;

enum {
    // Written pages are tracked from this many values on. Each costs a fault, which takes as long
    // as reading about a thousand values.
    LIVE_STATE_LEAST_TRACKED = 1 << 13
};

typedef struct live_state_desc {
    sandbox *box;
    const state_rules *rules;
    const void *instance;
    const char *type_name; // of what the instance points to; NULL to infer it
} live_state_desc;

// Returns why the game has no such type, for the caller to free, or NULL.
char *live_state_check_type(sandbox *box, const char *type_name);

// Borrows what the descriptor points to. Destroy it before the instance, or the sandbox.
live_state *live_state_create(const live_state_desc *desc);
// NULL is allowed.
void live_state_destroy(live_state *self);

// Takes in what has changed since the last update, at a cost that follows the pages written, and
// returns the hash. Objects are told apart by when and where they were first reached, so two hashes
// are comparable only if both machines have updated after `create` and after each tick.
uint64_t live_state_update(live_state *self);

// ---- Values, as the hash sees them

typedef enum state_value_kind {
    STATE_INTEGER,
    STATE_FLOAT,
    STATE_BIT_FIELD,
    STATE_POINTER,
    STATE_LENGTH, // of a container
    STATE_TEXT,   // a digest of a string
    STATE_OPAQUE, // memory whose structure only a library knows
} state_value_kind;

typedef struct state_value {
    const char *group; // lasts as long as the state
    uint64_t group_id; // a digest of that name
    uint64_t key;      // equal on all machines for the same field of the same object
    uint64_t bits;     // for a pointer, they stand for its target
    // For a pointer, a digest of its target's numbers. For a bit-field, its first byte and, above
    // that, which bits it has there. For a text that has a time in it, a digest of the rest. For
    // a length, a digest of the first items.
    uint64_t content;
    state_value_kind kind;
    uint8_t size;
    bool is_ignored, is_dangling;
} state_value;

typedef struct value_visitor {
    void (*each)(void *context, const state_value *value);
    // Optional. Arrays of a group that isn't wanted may then be left out, which saves time.
    bool (*wants_group)(void *context, uint64_t group_id);
    void *context;
} value_visitor;

// Visits the values of the objects that the last update knew, as they are now.
void live_state_each_value(live_state *self, value_visitor visitor);

// Updates, and writes all the values one after another, or only the hash if there are many.
void live_state_flatten(live_state *self, byte_buffer *out);

// ---- Fields, as people read them

enum {
    LIVE_STATE_MOST_FIELDS = 1 << 17
};

typedef bool field_visitor(void *context, const rtk_difference *field);

// Visits each field by its path, until `each` returns false. It needs no update. Without the
// ignored fields, it ends after the most, except for the value that the rules focus on.
void live_state_each_field(live_state *state, bool with_ignored, field_visitor *each,
                           void *context);

#endif
