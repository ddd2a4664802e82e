// Splits C source into tokens, and works out enough of its structure to mutate it.
#ifndef RETICK_SAMPLER_TOKENS_H
#define RETICK_SAMPLER_TOKENS_H

#include "base/memory.h"

#include <stdbool.h>

typedef struct token {
    const char *start, *end;
    size_t line;
    size_t partner; // the index of a bracket's other half
    bool in_function;
    bool opens_block; // a brace around statements, as opposed to an initializer
    bool starts_statement;
} token;

typedef ARRAY_OF(token) token_list;

// Leaves out comments and preprocessor lines. The tokens point into the text, and the caller frees
// the list's items.
token_list tokenize(const char *text);
// Whether the token is one of the words, which have spaces between them.
bool token_is(const token *each, const char *words);
bool token_is_word(const token *each);

#endif
