// Reads and writes the entries of a lockstep game's rules, and finds the rule for a group.
#include "game/state_rules.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *const prefixes[RULE_COUNT] = {
    [RULE_UNSET] = MASK_HARMLESS " unset ",
    [RULE_ORDER] = MASK_HARMLESS " order ",
    [RULE_IGNORED] = MASK_HARMLESS " field ",
};

static bool has_index(const char *path) {
    const char *bracket = strchr(path, '[');
    while (bracket && !isdigit((unsigned char)bracket[1])) {
        bracket = strchr(bracket + 1, '[');
    }
    return bracket != NULL;
}

// A user may write either "." or "->" after a pointer.
static char *with_dots(const char *path) {
    char *text = must_copy(path);
    for (char *arrow = text; (arrow = strstr(arrow, "->"));) {
        memmove(arrow, arrow + 1, strlen(arrow));
        *arrow = '.';
    }
    return text;
}

char *state_rules_add(state_rules *self, const char *entry) {
    self->has_globals |= strcmp(entry, MASK_GLOBALS) == 0;
    self->reads_all_pages |= strcmp(entry, RULES_ALL_PAGES) == 0;
    if (strncmp(entry, RULES_FOCUS, strlen(RULES_FOCUS)) == 0) {
        self->focus = strtoull(entry + strlen(RULES_FOCUS), NULL, 16);
    }
    for (state_rule rule = RULE_UNSET; rule < RULE_COUNT; rule++) {
        if (strncmp(entry, prefixes[rule], strlen(prefixes[rule])) == 0) {
            ARRAY_PUSH(&self->automatic[rule].paths)->pattern =
                must_copy(entry + strlen(prefixes[rule]));
            return NULL;
        }
    }
    if (mask_entry_is_automatic(entry)) {
        return NULL;
    }
    if (has_index(entry)) {
        return must_copy("in a lockstep game a field is ignored in all items or in none, so write "
                         "[] in place of the index");
    }
    char *pattern = with_dots(entry);
    char *problem = mask_add_described(&self->given, pattern);
    free(pattern);
    return problem;
}

void state_rules_clear(state_rules *self) {
    mask_clear(&self->given);
    for (state_rule rule = 0; rule < RULE_COUNT; rule++) {
        mask_clear(&self->automatic[rule]);
    }
}

static bool names_group(const mask *entries, const char *group) {
    for (size_t i = 0; i < entries->paths.count; i++) {
        if (strcmp(entries->paths.items[i].pattern, group) == 0) {
            return true;
        }
    }
    return false;
}

// An ignored pointer or container isn't followed, so an automatic entry names only its own group.
state_rule state_rule_of(const state_rules *self, const char *group) {
    state_rule rule = RULE_IGNORED;
    char *path = with_dots(group);
    bool is_given = mask_covers(&self->given, path);
    free(path);
    while (!is_given && rule > RULE_EXACT && !names_group(&self->automatic[rule], group)) {
        rule--;
    }
    return rule;
}

char *state_rule_entry(state_rule rule, const char *group) {
    return must_format("%s%s", prefixes[rule], group);
}
