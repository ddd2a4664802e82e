// Reads a type's layout from a program that was built for any platform.
#ifndef RETICK_DEBUGINFO_DEBUG_FILE_H
#define RETICK_DEBUGINFO_DEBUG_FILE_H

#include "debuginfo/layout.h"

// Like layout_find_in, for one ELF, PE or WebAssembly file that has DWARF.
const layout *debug_file_layout(const char *program, const char *type_name, char **error);

#endif
