// A mask lists what comparisons leave out. Each entry is text, so that a trace can store it:
//
//     camera                        a field, with all that is within it
//     ships[].trail                 the same in each item; [*] does as well
//     bytes[8..11,40]               bytes of the save, both ends included
//     bytes[8..11] until tick 83    only up to and including that tick
//     harmless bytes[8..11]         the same, but added automatically, and valid for one run only
//     saves instead of hash         also automatic: the game's checksum misses a desync
#ifndef RETICK_GAME_MASK_H
#define RETICK_GAME_MASK_H

#include "debuginfo/layout.h"

typedef struct masked_range {
    byte_range bytes;
    uint8_t bits;
    bool ends;
    uint32_t last_tick;
} masked_range;

typedef struct masked_path {
    char *pattern;
    bool has_covered;
} masked_path;

// All zero is empty.
typedef struct mask {
    ARRAY_OF(masked_range) ranges;
    ARRAY_OF(masked_path) paths; // for `describe`, whose fields aren't known beforehand
} mask;

#define MASK_HARMLESS "harmless"
#define MASK_SAVES_FOR_HASH "saves instead of hash"
#define MASK_SAVES_FOR_DESCRIBE "saves instead of describe"
#define MASK_DESCRIBE_FOR_HASH "describe instead of hash"
#define MASK_GLOBALS "globals as state" // see game/state_rules.h

// Whether savediff added the entry, as opposed to a user.
bool mask_entry_is_automatic(const char *entry);

// "hash" or "describe", if one of the entries bypasses that callback; or NULL.
const char *mask_bypassed_callback(const char *const *entries, size_t count);

// Adds an entry for a game that is compared by its saves. `type` may be NULL. Returns what is
// wrong with the entry, for the caller to free, or NULL.
char *mask_add(mask *self, const char *entry, const layout *type);
// The same for a game that is compared by `describe`.
char *mask_add_described(mask *self, const char *entry);
void mask_clear(mask *self);

// Returns the size that is left: a range that runs to the limit of a save cuts the rest off.
size_t mask_apply(const mask *self, uint32_t tick, uint8_t *save, size_t size);
bool mask_covers(const mask *self, const char *path);

#endif
