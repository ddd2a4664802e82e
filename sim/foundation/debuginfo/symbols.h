// Finds the symbols and source lines at an address, which is counted as in the module's file.
#ifndef RETICK_DEBUGINFO_SYMBOLS_H
#define RETICK_DEBUGINFO_SYMBOLS_H

#include "debuginfo/debug_module.h"
#include "debuginfo/demangle.h"
#include "debuginfo/source_frame.h"

// Writes one frame for each inlined call at the address and one for the function around them.
// Returns how many, which is at least 1 and at most `capacity`.
size_t symbols_frames_at(debug_module *module, uint64_t address, source_frame *frames,
                         size_t capacity);
// Writes "ships+16", or the module's name and the address if no symbol covers it.
void symbols_format_address(debug_module *module, uint64_t address, char *text, size_t capacity);
// Visits each function that the symbol table defines, with its name as it is there.
void symbols_each_function(debug_module *module,
                           void (*visit)(void *context, const char *name, uint64_t address),
                           void *context);

// Whether the code belongs to operator new, or to the standard library of C++ or Rust.
bool frame_is_standard_library(const source_frame *frame);
// Writes "step (game.c:12)" or, without debug information, "step (game.so+0x1a2b)".
void frame_format(const source_frame *frame, char *text, size_t capacity);

#endif
