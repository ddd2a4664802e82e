// The four kinds of mutation: flip a comparison, shift a bound, drop a condition, drop a statement.
#include "mutations.h"

#include "tokens.h"

#include <stdlib.h>

#define BELOW_LOGICAL "( [ { ) ] } , ; ? : return || = += -= *= /= %= &= |= ^= <<= >>="

typedef struct site {
    const token *tokens, *at;
    mutation base;
    mutation_list *list;
} site;

static void add(const site *here, const char *kind, const token *first, const token *last,
                const char *replacement) {
    *ARRAY_PUSH(here->list) = (mutation){here->base.path, here->base.text, here->at->line, kind,
                                         first->start,    last->end,       replacement};
}

static void mutate_comparison(const site *here) {
    static const struct {
        const char *written, *flipped, *shifted;
    } comparisons[] = {{"<", ">=", "<="}, {"<=", ">", "<"},   {">", "<=", ">="},
                       {">=", "<", ">"},  {"==", "!=", NULL}, {"!=", "==", NULL}};
    const token *at = here->at;
    for (size_t i = 0; i < sizeof comparisons / sizeof *comparisons; i++) {
        if (token_is(at, comparisons[i].written)) {
            add(here, "flip a comparison", at, at, comparisons[i].flipped);
            if (comparisons[i].shifted) {
                add(here, "shift a bound", at, at, comparisons[i].shifted);
            }
        }
    }
    bool is_binary = token_is(at - 1, ") ]") || token_is_word(at - 1);
    if (token_is(at, "+ -") && token_is(at + 1, "1") && is_binary && !token_is(at - 1, "return")) {
        add(here, "shift a bound", at + 1, at + 1, "0");
    }
}

// The far end of the operand of && or || that lies in this direction, 1 or -1.
static const token *operand_end(const site *here, int direction) {
    const token *end = here->at;
    for (;;) {
        const token *next = end + direction;
        if (token_is(next, direction > 0 ? "( [ {" : ") ] }")) {
            end = &here->tokens[next->partner];
        } else if (token_is(next, BELOW_LOGICAL) ||
                   (token_is(next, "&&") && token_is(here->at, "&&"))) {
            return end;
        } else {
            end = next;
        }
    }
}

static void mutate_condition(const site *here) {
    const token *at = here->at;
    if (token_is(at, "&& ||")) {
        const char *neutral = token_is(at, "&&") ? "1" : "0";
        add(here, "drop a condition", operand_end(here, -1), at - 1, neutral);
        add(here, "drop a condition", at + 1, operand_end(here, 1), neutral);
    } else if (token_is(at, "if")) {
        add(here, "drop a condition", at + 2, &here->tokens[at[1].partner - 1], "1");
    }
}

static bool is_declaration(const token *first) {
    const token *next = first + 1;
    if (token_is(first, "ARRAY_OF")) {
        return true;
    }
    return token_is_word(first) && (token_is_word(next) || token_is(next, "*"));
}

// A return that has a value stays, since the program would be undefined without it.
static void mutate_statement(const site *here) {
    const token *first = here->at, *last = first;
    if (!first->starts_statement || is_declaration(first) ||
        token_is(first, "{ } ; if else for while do switch case default") ||
        (token_is(first, "return") && !token_is(first + 1, ";")) ||
        (token_is(first, "(") && token_is(first + 1, "void"))) {
        return;
    }
    while (!token_is(last, ";")) {
        last = token_is(last, "( [ {") ? &here->tokens[last->partner + 1] : last + 1;
    }
    add(here, "drop a statement", first, last, ";");
}

void list_mutations(const char *path, const char *text, mutation_list *list) {
    token_list tokens = tokenize(text);
    for (size_t i = 0; i < tokens.count; i++) {
        const site here = {tokens.items, &tokens.items[i], {.path = path, .text = text}, list};
        if (here.at->in_function) {
            mutate_comparison(&here);
            mutate_condition(&here);
            mutate_statement(&here);
        }
    }
    free(tokens.items);
}
