// Finds the game's own call behind one that a library makes.
#ifndef RETICK_SANDBOX_OUTER_CALLER_H
#define RETICK_SANDBOX_OUTER_CALLER_H

// Call it within a hook, with the hook's return address. If that lies in a library that has no
// debug information, returns the nearest return address in code that has some. Otherwise NULL.
const void *sandbox_outer_caller(const void *return_address);

#endif
