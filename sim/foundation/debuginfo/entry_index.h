// Lists the named types and the static variables of one file's debug information, in one pass.
#ifndef RETICK_DEBUGINFO_ENTRY_INDEX_H
#define RETICK_DEBUGINFO_ENTRY_INDEX_H

#include "base/memory.h"
#include "base/word_map.h"

#include <elfutils/libdw.h>

// A name that a type has, with its namespaces and classes.
typedef struct named_type {
    char *text;
    Dwarf_Die definition, alias; // the first of each; `addr` is NULL if there is none
} named_type;

typedef struct entry_index {
    ARRAY_OF(named_type) names;
    ARRAY_OF(Dwarf_Die) variables; // those that may have a fixed address
    ARRAY_OF(char *) scopes;       // such as "game::" or "step()::"
    word_map name_by_key, name_by_entry, scope_by_key, scope_by_entry; // to positions, from 1
} entry_index;

// `debug` may be NULL, which gives an empty index.
entry_index *entry_index_build(Dwarf *debug);
// NULL is allowed.
void entry_index_free(entry_index *self);

// Spaces in the name don't count. NULL if no type has it.
const named_type *entry_index_find(const entry_index *self, const char *name);
// The name of a type's entry, or that of its typedef if it has none. NULL if neither exists.
const char *entry_index_name_of(const entry_index *self, const Dwarf_Die *entry);
// What precedes the name of a variable in its full name.
const char *entry_index_scope_of(const entry_index *self, Dwarf_Die variable);

#endif
