// Lists a file's globals, function statics and thread-locals, from its symbols and its DWARF.
#ifndef RETICK_DEBUGINFO_VARIABLES_H
#define RETICK_DEBUGINFO_VARIABLES_H

#include "debuginfo/entry_index.h"

#include <elfutils/libdwfl.h>

typedef struct static_variable {
    const char *symbol; // mangled; NULL if only the debug information has the variable
    uint64_t start, size;
    bool is_thread_local; // then `start` counts from the file's first thread-local
    bool is_piece;        // the optimizer has split the variable, and this is one part of it
    bool is_encoded;      // the optimizer stores something else, from which the value follows
    uint64_t piece_offset;
    Dwarf_Die entry; // its `addr` is NULL without debug information
} static_variable;

// They don't overlap. They are sorted by address, with the thread-locals last.
typedef ARRAY_OF(static_variable) variable_list;

// free(list.items) releases it.
variable_list variables_list(Dwfl_Module *file, const entry_index *index);
// The variable that holds the address. If none does, it has no symbol and no entry, and reaches
// from the previous variable to the next.
static_variable variables_find_whole(const variable_list *list, uint64_t address,
                                     bool is_thread_local);
// The same, but what lies between variables begins at the address.
static_variable variables_find(const variable_list *list, uint64_t address, bool is_thread_local);

#endif
