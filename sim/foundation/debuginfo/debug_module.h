// An ELF file whose symbols and debug information are read on first use.
#ifndef RETICK_DEBUGINFO_DEBUG_MODULE_H
#define RETICK_DEBUGINFO_DEBUG_MODULE_H

#include "debuginfo/frame_rule.h"
#include "debuginfo/variables.h"

typedef struct debug_module debug_module;

// Borrows `file`, which is an open copy of the path or -1. A separate debug file is found by its
// link or build id, beside the file or under /usr/lib/debug, but never on the network.
debug_module *debug_module_open(const char *path, int file);
// Returns the module, which then takes one more debug_module_close, and can outlive its `file`.
debug_module *debug_module_share(debug_module *self);
// The last one frees the names and entries that were found in it too. NULL is allowed.
void debug_module_close(debug_module *self);
// The file's name, without its folder.
const char *debug_module_name(const debug_module *self);
// libdw's view of the file, at address 0. It is NULL if the file can't be read.
Dwfl_Module *debug_module_load(debug_module *self);
// NULL without debug information.
Dwarf *debug_module_dwarf(debug_module *self);
// The file that holds the debug information, which may be a separate one.
const char *debug_module_debug_path(debug_module *self);
const entry_index *debug_module_entries(debug_module *self);
const variable_list *debug_module_variables(debug_module *self);
// Each address is read once, so this is quick enough for every allocation of a game.
frame_rule debug_module_frame_rule(debug_module *self, uint64_t address);
// Returns a copy that lasts as long as the module.
const char *debug_module_keep_text(debug_module *self, const char *text);
// Adds the file to the caller's own libdw session, as if it were loaded at `base`.
Dwfl_Module *debug_module_report(const debug_module *self, Dwfl *session, uintptr_t base);

// If the file's debug information is compressed in a way that this system's libelf can't read, a
// sentence without a subject that says so and gives the fix. Otherwise NULL. It is static text.
const char *debug_info_problem(const char *path);

#endif
