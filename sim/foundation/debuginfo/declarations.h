// Finds where a variable or a struct is declared, and reads its type.
#ifndef RETICK_DEBUGINFO_DECLARATIONS_H
#define RETICK_DEBUGINFO_DECLARATIONS_H

#include "debuginfo/symbols.h"
#include "debuginfo/type_reader.h"

// The strings belong to the module, and the type to the reader.
typedef struct declaration {
    const char *name; // as the source has it; empty for an anonymous struct
    const char *file; // may be NULL
    int line;
    const data_type *type; // NULL for a variable that the optimizer has split into pieces
} declaration;

// Returns false if the debug information doesn't cover the variable.
bool declaration_of_variable(debug_module *module, variable_symbol symbol, type_reader *reader,
                             declaration *found);
// Looks for structs of this size, apart from those of the system and of Retick. Returns 0, 1, or 2
// for several, and sets *found only if there is one.
size_t declaration_of_struct(debug_module *module, size_t size, type_reader *reader,
                             declaration *found);

#endif
