// Names and source lines for the addresses of a module, as its own symbols count them.
#ifndef RETICK_SANDBOX_SYMBOLS_H
#define RETICK_SANDBOX_SYMBOLS_H

#include "image.h"

Dwfl_Module *symbols_report(Dwfl *session, const module *from, uintptr_t base);
// Writes one frame for each inlined call at the address and one for the function around them.
// Returns how many: at least 1, at most `capacity`.
size_t symbols_locate(module *in, uint64_t address, source_frame *frames, size_t capacity);
// Sets the name and size of the variable that holds the address, and returns its start.
// If none does, leaves the name alone and gives the stretch up to the next variable.
uint64_t symbols_find_variable(module *in, uint64_t address, bool is_thread_local,
                               sandbox_variable *variable);
// Sets the file, line and member, and the name as the source has it, if there is debug information.
void symbols_find_declaration(module *in, uint64_t start, sandbox_variable *variable);
// Writes a C++ name as the source spells it, and any other unchanged.
void demangle(const char *name, char *text, size_t capacity);

#endif
