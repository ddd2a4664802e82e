// Finds a game's functions by name, and observes calls to them, for an experiment.
#ifndef RETICK_SANDBOX_DETOURS_H
#define RETICK_SANDBOX_DETOURS_H

#include "sandbox/sandbox.h"

// Visits the functions in the symbol tables of the game, its libraries and its open plugins,
// exported or not. A C++ name is given as it is mangled.
void sandbox_each_function(const sandbox *box,
                           void (*visit)(void *context, const char *name,
                                         sandbox_any_function function),
                           void *context);

// It runs on the game's stack, just before the function, and may call the game's code.
typedef void sandbox_call_observer(void *first_argument);

// Changes the machine's copy of a function, which must be longer than 12 bytes, and take at most
// six integers or pointers. A call that is made while the same function is running isn't observed.
// False if four are observed already, or the code can't be changed.
bool sandbox_observe_calls(sandbox_any_function function, sandbox_call_observer *observer);
// Call this between the machine's calls, in case one of those functions was left by longjmp.
void sandbox_resume_observing(void);
// Call this before the machine is destroyed or its plugin is closed.
void sandbox_stop_observing(void);

#endif
