// Finds where a variable or a struct is declared, and the types that a function works with.
#ifndef RETICK_DEBUGINFO_DECLARATIONS_H
#define RETICK_DEBUGINFO_DECLARATIONS_H

#include "debuginfo/debug_module.h"
#include "debuginfo/type_reader.h"

// The strings last as long as the module, and the type as long as the reader.
typedef struct declaration {
    const char *name;      // as the source has it; NULL for memory that has no symbol
    const char *full_name; // with its namespaces, classes and function
    const char *file;      // may be NULL
    int line;
    const data_type *type; // NULL if it is unknown, or the optimizer has changed it
} declaration;

// Without debug information, it has only the names. A piece is named with its member.
declaration declaration_of_variable(debug_module *module, static_variable variable,
                                    type_reader *reader);
// Looks for structs of this size, apart from those of the system and of Retick. Returns 0, 1, or 2
// for several, and sets *type only if there is one.
size_t declaration_of_struct(debug_module *module, size_t size, type_reader *reader,
                             const data_type **type);

// Finds the entry of the function whose code lies at the address.
bool declaration_find_function(debug_module *module, uint64_t address, Dwarf_Die *found);
// The class whose member function lies at the address, or NULL.
const data_type *declaration_of_class_at(debug_module *module, uint64_t address,
                                         type_reader *reader);

typedef ARRAY_OF(const data_type *) type_list;

// Adds the types of the local variables that are in scope at an address, and those that the
// functions there return, inlined ones included.
void declaration_list_local_types(debug_module *module, uint64_t address, type_reader *reader,
                                  type_list *types);

#endif
