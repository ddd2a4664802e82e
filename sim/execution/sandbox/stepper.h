// Runs a game one instruction at a time, to find its reads of uninitialized stack memory, and the
// variable from which each address was computed.
#ifndef RETICK_SANDBOX_STEPPER_H
#define RETICK_SANDBOX_STEPPER_H

#include "sandbox/watch.h"

// The address in the globals or on the stack from which another was computed. It usually lies in
// the array that the source names, but an optimizer may have added a constant to it.
typedef struct sandbox_origin {
    uintptr_t address;     // 0 if there is none
    uintptr_t instruction; // the first that used it
    bool is_exact;         // it is a symbol's address, from the global offset table
    bool varies;           // an index has been added since, or a loop has moved it
} sandbox_origin;

typedef struct sandbox_stepped_access {
    sandbox_access access;
    sandbox_origin origin;
    bool reads_unset; // some stack memory that nothing has written since its function was called
} sandbox_stepped_access;

// As for sandbox_access_watcher. It gets each access that reads unset memory, or whose origin is
// exact or varies.
typedef void sandbox_step_watcher(void *context, const sandbox_stepped_access *stepped);

typedef struct sandbox_step_desc {
    uint64_t max_instructions; // each costs a signal, of some 7 microseconds
    // Lets Retick's own functions run at full speed, unless their first argument points to one of
    // the game's variables. What they write then still counts as unset.
    bool skips_hooks;
    sandbox_step_watcher *watcher;
    void *context;
} sandbox_step_desc;

// Steps through the game's code and all that it calls. Call both outside the machine's calls, and
// stop before it is destroyed. It does nothing for a machine that has threads.
void sandbox_start_stepping(sandbox *box, const sandbox_step_desc *desc);
// Returns how many instructions were left, which is 0 if it had to stop sooner.
uint64_t sandbox_stop_stepping(void);
// For the watcher: gives the unset bytes among these a value. They still count as unset.
void sandbox_fill_unset(sandbox_span bytes, uint8_t value);

// Changes the machine's stack_fill, from its next call on.
void sandbox_set_stack_fill(sandbox *box, uint8_t fill);

#endif
