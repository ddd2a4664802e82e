// Reads a type's layout from a program for any of the targets.
#ifndef RETICK_DEBUGINFO_DEBUG_FILE_H
#define RETICK_DEBUGINFO_DEBUG_FILE_H

#include "debuginfo/layout.h"

// As layout_find_in, for one file of ELF, PE or WebAssembly that has DWARF.
const layout *debug_file_layout(const char *program, const char *type_name, char **error);

#endif
