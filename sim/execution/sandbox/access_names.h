// Names memory by the variables that a game has at the moment of an access. Only a watcher may call
// these, as they look at the frames of the access that is being reported.
#ifndef RETICK_SANDBOX_ACCESS_NAMES_H
#define RETICK_SANDBOX_ACCESS_NAMES_H

#include "sandbox/sandbox.h"

enum {
    SANDBOX_NAME_BYTES = 160
};

// Each text is empty if it is unknown.
typedef struct sandbox_named {
    char name[SANDBOX_NAME_BYTES];        // of the variable or the pointer, such as "ships"
    char path[SANDBOX_NAME_BYTES];        // of the address, such as "ships[2].x"
    char declared_at[SANDBOX_NAME_BYTES]; // such as "fleet.c:12"
    char function[SANDBOX_NAME_BYTES];    // in whose frame it lies
    sandbox_span span;                    // of the variable
    size_t item_bytes;                    // if the variable is an array
    bool is_scalar, is_padding;
    bool may_be_in_array;
} sandbox_named;

// Finds the global or local variable that holds the address. If there is none it returns false, and
// may still give the function.
bool sandbox_name_variable(uintptr_t address, sandbox_named *found);
// Finds a local pointer into the block, and the path from it to the address, such as "ship->x".
bool sandbox_name_pointer(sandbox_span block, uintptr_t address, sandbox_named *found);

#endif
