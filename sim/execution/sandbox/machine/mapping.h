// Puts a private copy of an image into a machine's slot, and controls access to its memory.
#ifndef RETICK_SANDBOX_MACHINE_MAPPING_H
#define RETICK_SANDBOX_MACHINE_MAPPING_H

#include "sandbox/machine/machine.h"

// Maps the image's modules at box->base, and relocates them. On failure errno says why.
bool machine_map_image(const sandbox *box);
// Finishes the relocation and runs the game's constructors. Pass it to sandbox_call, with the box.
void machine_initialize(void *argument);
// These three load one module, whose range must be mapped as zeros. Only the first runs none of the
// game's code. On failure errno says why.
bool machine_map_module(const sandbox *box, const module *from);
void machine_finish_module(const sandbox *box, const module *mapped);
void machine_run_constructors(const sandbox *box, const module *of);
void machine_run_destructors(const sandbox *box, const module *of);
// Binds the functions that were undefined, as far as the module's linkage now has them.
void machine_bind_undefined(const sandbox *box, const module *in);
// What a fixup stands for in this machine. For an IFUNC, it runs the game's code.
uintptr_t machine_address_of(const sandbox *box, fixup_kind kind, uint64_t value);
sandbox_any_function machine_function_at(const sandbox *box, size_t offset);
// The system's record of a loaded module, without its place in any list.
struct link_map machine_describe_module(const sandbox *box, const module *described);
// Gives a thread's thread-locals their first values; `shift` is as in switch_tls_shift.
void machine_init_thread_locals(const sandbox *box, uintptr_t shift);
// Makes a hidden machine's memory accessible, or hides it again, unless one of its calls is
// running.
void machine_expose(const sandbox *box, bool exposed);

#endif
