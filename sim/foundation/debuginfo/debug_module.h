// An ELF file whose symbols and debug information are read on first use.
#ifndef RETICK_DEBUGINFO_DEBUG_MODULE_H
#define RETICK_DEBUGINFO_DEBUG_MODULE_H

#include <elfutils/libdwfl.h>

typedef struct debug_module debug_module;

// Borrows the path, and `file`, which is an open copy of it or -1. A separate debug file is found
// where libdw finds it, but never on the network.
debug_module *debug_module_open(const char *path, int file);
// Frees the names and entries that were found in it too. NULL is allowed.
void debug_module_close(debug_module *self);
// The file's name, without its folder.
const char *debug_module_name(const debug_module *self);
// libdw's view of the file, at address 0. It is NULL if the file can't be read.
Dwfl_Module *debug_module_load(debug_module *self);
// Adds the file to the caller's own libdw session, as if it were loaded at `base`.
Dwfl_Module *debug_module_report(const debug_module *self, Dwfl *session, uintptr_t base);

// If the file's debug information is compressed in a way that this system's libelf can't read, a
// sentence without a subject that says so and gives the fix. Otherwise NULL. It is static text.
const char *debug_info_problem(const char *path);

#endif
