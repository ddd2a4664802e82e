// Finds the data that some functions of a game can reach, by reading their machine code.
//
// It follows calls, the addresses of functions, and the pointers that global variables hold now. It
// doesn't follow the heap, or enter the system's libraries. In a stripped library it doesn't know
// how long a table is, and sees only its first entries.
#ifndef RETICK_SANDBOX_REFERENCES_H
#define RETICK_SANDBOX_REFERENCES_H

#include "sandbox/sandbox.h"

typedef struct sandbox_reference {
    const void *address;
    const void *from; // the end of the instruction that led to it, for sandbox_locate; or NULL
    // The function whose first argument it is, if the code plainly does nothing else with it.
    uintptr_t passed_to;
} sandbox_reference;

typedef struct sandbox_reference_search {
    bool follows_data, follows_function_pointers;
    // Whether an object that is sought starts here, where sought_bytes can be read. The search
    // doesn't look into such an object.
    size_t sought_bytes;
    bool (*is_sought)(void *context, const void *address);
    void (*found)(void *context, const sandbox_reference *reference);
    void *context;
} sandbox_reference_search;

typedef struct sandbox_references sandbox_references;

// The machine must not be hidden, nor run while the result exists.
sandbox_references *sandbox_references_open(const sandbox *box,
                                            const sandbox_reference_search *search);
// Searches from a function or a variable, and skips what an earlier call has searched. Any other
// address is ignored.
void sandbox_references_follow(sandbox_references *self, uintptr_t root);
void sandbox_references_close(sandbox_references *self);

#endif
