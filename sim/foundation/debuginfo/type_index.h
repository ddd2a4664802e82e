// Finds types by name in the debug information of a game and its libraries.
#ifndef RETICK_DEBUGINFO_TYPE_INDEX_H
#define RETICK_DEBUGINFO_TYPE_INDEX_H

#include "debuginfo/debug_module.h"

// All zero is empty. A module's debug information is read only when a search gets to it.
typedef struct type_index {
    ARRAY_OF(debug_module *) modules; // the game's comes first
} type_index;

// Keeps the module open until the index is freed. Adding it again does nothing.
void type_index_add(type_index *types, debug_module *module);
void type_index_free(type_index *types);

// Takes a name as a programmer would write it: "struct Game", "Game", "ns::Game". False, with
// *error set for the caller to free, if no type or several have that name.
bool type_index_find(const type_index *types, const char *name, Dwarf_Die *found, char **error);
// Finds the struct, class or union that has this full name.
bool type_index_find_definition(const type_index *types, const char *name, Dwarf_Die *found);
// The full name of a type's entry, or NULL. It belongs to the entry's module.
const char *type_index_name_of(const type_index *types, Dwarf_Die *entry);

#endif
