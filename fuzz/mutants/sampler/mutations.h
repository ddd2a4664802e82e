// Lists the mechanical changes that can be made inside a file's functions.
#ifndef RETICK_SAMPLER_MUTATIONS_H
#define RETICK_SAMPLER_MUTATIONS_H

#include "base/memory.h"

typedef struct mutation {
    const char *path, *text; // of the file
    size_t line;             // of the token that gave rise to it
    const char *kind;
    const char *start, *end; // what is replaced
    const char *replacement;
} mutation;

typedef ARRAY_OF(mutation) mutation_list;

// Appends them in the order of their lines. They borrow the path and the text.
void list_mutations(const char *path, const char *text, mutation_list *list);

#endif
