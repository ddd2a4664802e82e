// Finding types by name in the debug information of a game and its libraries.
#ifndef RETICK_DEBUGINFO_DEBUG_TYPES_H
#define RETICK_DEBUGINFO_DEBUG_TYPES_H

#include <elfutils/libdw.h>
#include <stdbool.h>

typedef struct debug_types debug_types;

// Looks in these ELF files, of any processor. It borrows the list, which ends with NULL.
debug_types *debug_types_open(const char *const *files);
// Entries that were found go with it.
void debug_types_close(debug_types *types);

// Takes a name as a programmer would write it: "struct Game", "Game", "ns::Game". False, with
// *error set for the caller to free, if no type or several have that name.
bool debug_types_find(debug_types *types, const char *name, Dwarf_Die *found, char **error);
// Replaces a type that its own unit only declares by its definition. False if there is none.
bool debug_types_define(debug_types *types, Dwarf_Die *declared);

#endif
