// Finds types by name in the debug information of a game and its libraries.
#ifndef RETICK_DEBUGINFO_TYPE_INDEX_H
#define RETICK_DEBUGINFO_TYPE_INDEX_H

#include <elfutils/libdw.h>
#include <stdbool.h>

typedef struct type_index type_index;

// Looks in these ELF files, of any processor. It borrows the list, which ends with NULL.
type_index *type_index_open(const char *const *files);
// The entries that were found are no longer valid afterwards.
void type_index_close(type_index *types);

// Takes a name as a programmer would write it: "struct Game", "Game", "ns::Game". False, with
// *error set for the caller to free, if no type or several have that name.
bool type_index_find(type_index *types, const char *name, Dwarf_Die *found, char **error);
// Replaces a type that its own unit only declares by its definition. False if there is none.
bool type_index_define(type_index *types, Dwarf_Die *declared);

#endif
