// The error for a game whose imports can't all be resolved.
#ifndef RETICK_SANDBOX_LOADER_MISSING_H
#define RETICK_SANDBOX_LOADER_MISSING_H

#include <stdbool.h>
#include <stddef.h>

typedef struct missing_symbol {
    const char *name;
    const char *version; // such as "GLIBC_2.38"; or NULL
    bool is_only_called; // this use is a slot of the PLT, which lazy binding would leave for later
} missing_symbol;

// Sorts the symbols, which may repeat. The caller frees the text.
char *missing_explain(const char *game_path, missing_symbol *symbols, size_t count);

#endif
