// Finds the symbols and source lines at an address, which is counted as in the module's file.
#ifndef RETICK_DEBUGINFO_SYMBOLS_H
#define RETICK_DEBUGINFO_SYMBOLS_H

#include "debuginfo/debug_module.h"
#include "debuginfo/source_frame.h"

#include <stdbool.h>

typedef struct variable_symbol {
    const char *name; // belongs to the module
    uint64_t start, size;
    bool is_thread_local;
} variable_symbol;

// Writes one frame for each inlined call at the address and one for the function around them.
// Returns how many, which is at least 1 and at most `capacity`.
size_t symbols_frames_at(debug_module *module, uint64_t address, source_frame *frames,
                         size_t capacity);
// The variable that holds the address. If none does, the name is NULL and the range reaches from
// the address to the next variable.
variable_symbol symbols_variable_at(debug_module *module, uint64_t address, bool is_thread_local);
// Writes "ships+16", or the module's name and the address if no symbol covers it.
void symbols_format_address(debug_module *module, uint64_t address, char *text, size_t capacity);
// Writes a C++ name as the source spells it, and any other name unchanged.
void demangle(const char *name, char *text, size_t capacity);

#endif
