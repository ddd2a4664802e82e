// How a lockstep game's memory is compared. The rules come from the same entries as a mask:
//
//     camera                       a field that the user leaves out, with all that is within it
//     harmless field units[].seen  the same, but added automatically, and valid for one run only
//     harmless unset names[]       bytes that hold a machine's fill count as zero
//     harmless order slots[].key   the order of the items doesn't count
//     globals as state             the game's globals are compared too
//     harmless reads all pages     written pages aren't tracked
//     harmless focus 5e1f          the value with this key is listed, however large the state
#ifndef RETICK_GAME_STATE_RULES_H
#define RETICK_GAME_STATE_RULES_H

#include "game/mask.h"

// From the strictest to the most lenient.
typedef enum state_rule {
    RULE_EXACT,
    RULE_UNSET,
    RULE_ORDER,
    RULE_IGNORED,
    RULE_COUNT,
} state_rule;

// All zero compares everything that the instance reaches.
typedef struct state_rules {
    mask given;                 // the user's
    mask automatic[RULE_COUNT]; // by rule
    bool has_globals, reads_all_pages;
    uint64_t focus;
} state_rules;

#define RULES_ALL_PAGES MASK_HARMLESS " reads all pages"
#define RULES_FOCUS MASK_HARMLESS " focus "

// Returns what is wrong with the entry, for the caller to free, or NULL.
char *state_rules_add(state_rules *self, const char *entry);
void state_rules_clear(state_rules *self);
state_rule state_rule_of(const state_rules *self, const char *group);
// The entry that gives a group this rule. The caller frees it.
char *state_rule_entry(state_rule rule, const char *group);

#endif
