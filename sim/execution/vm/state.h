// A copy of a VM's variables and tables, in any language, and how two such copies differ.
// It exists only in an experiment's subprocess, so nothing here is freed.
#ifndef RETICK_VM_STATE_H
#define RETICK_VM_STATE_H

#include "base/memory.h"

#include <stdint.h>

enum {
    VM_PATH_KEYS = 16,
    VM_KEY_BYTES = 96,
};

typedef uint32_t vm_object_id; // 0 is the root, whose slots are the language's own

typedef enum vm_type {
    VM_NIL,
    VM_BOOLEAN,
    VM_INTEGER,
    VM_REAL,
    VM_TEXT,
    VM_POINTER,  // into the game's own memory, so any two count as equal values
    VM_OBJECT,   // `bits` is its id
    VM_VARIABLE, // only a key: `text` is its name, if it has one, and `bits` is the language's own
} vm_type;

typedef struct vm_value {
    vm_type type;
    uint64_t bits; // for a text, its size
    const char *text;
} vm_value;

typedef struct vm_slot {
    vm_value key, value;
    vm_object_id owner;
} vm_slot;

// A table, a function with the variables that it has captured, or something opaque.
typedef struct vm_object {
    size_t first_slot, slot_count; // in an order that is the same on all machines
    bool is_table;
    bool is_item;          // of an array
    const char *variable;  // the name of the first that holds it, or NULL
    const vm_slot *parent; // the last slot of its shortest path
} vm_object;

typedef struct vm_state {
    ARRAY_OF(vm_object) objects;
    ARRAY_OF(vm_slot) slots;
    vm_object_id subject; // the table of the call that is being reported, or 0
} vm_state;

// For a language, once it has added all objects and slots. Sets the last three members of each
// object.
void vm_state_finish(vm_state *state);
uint64_t vm_value_digest(const vm_value *value);

// The keys from the root to a value. It has no pointers, so a subprocess can return it.
typedef struct vm_path {
    struct {
        vm_type type;
        uint64_t bits;
        char text[VM_KEY_BYTES];
    } keys[VM_PATH_KEYS];
    size_t count;
    bool is_cut; // it ends at the table whose key is an object, or is too long to hold
} vm_path;

// These three take a key of an object, which need not have it.
vm_path vm_path_of(const vm_state *state, vm_object_id owner, const vm_value *key);
uint64_t vm_path_digest(const vm_state *state, vm_object_id owner, const vm_value *key);
// Writes such as `world.units[2].name`, from the last variable on the path.
void vm_format_path(const vm_state *state, vm_object_id owner, const vm_value *key, char *text,
                    size_t capacity);

// ---- Comparing

typedef struct vm_difference {
    const vm_slot *slots[2]; // NULL on the side that lacks the key
    vm_object_id owners[2];
} vm_difference;

typedef struct vm_comparison {
    const vm_state *states[2];
    vm_object_id *counterparts[2]; // for each object of a side; 0 if it has none
    ARRAY_OF(vm_difference) differences;
} vm_comparison;

// Matches objects by the keys that lead to them.
vm_comparison vm_compare(const vm_state *left, const vm_state *right);

#endif
