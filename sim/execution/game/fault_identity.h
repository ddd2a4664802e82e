// Identifies a crash or a hang, in terms that survive unrelated edits of the game.
#ifndef RETICK_GAME_FAULT_IDENTITY_H
#define RETICK_GAME_FAULT_IDENTITY_H

#include "sandbox/sandbox.h"

// For the fields of a finding that have these names. The caller frees the subject and the location.
typedef struct fault_identity {
    const char *code;
    char *subject, *location;
} fault_identity;

// `system` is the one that was running, or NULL.
fault_identity fault_identify(const sandbox_fault *fault, const char *system);

#endif
