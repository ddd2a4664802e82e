// Puts a private copy of an image into a machine's slot, and controls access to its memory.
#ifndef RETICK_SANDBOX_MACHINE_MAPPING_H
#define RETICK_SANDBOX_MACHINE_MAPPING_H

#include "sandbox/machine/machine.h"

// Maps the image's modules at box->base, and relocates them. On failure errno says why.
bool machine_map_image(const sandbox *box);
// Finishes the relocation and runs the game's constructors. Pass it to sandbox_call, with the box.
void machine_initialize(void *argument);
// Gives a thread's thread-locals their first values; `shift` is as in switch_tls_shift.
void machine_init_thread_locals(const sandbox *box, uintptr_t shift);
// Makes a hidden machine's memory accessible, or hides it again, unless one of its calls is
// running.
void machine_expose(const sandbox *box, bool exposed);

#endif
