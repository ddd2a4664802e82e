// Visiting each scalar of one value, or of two side by side, with the path that leads to it.
#ifndef RETICK_WORLD_WALK_H
#define RETICK_WORLD_WALK_H

#include "world/type.h"

typedef struct rt_leaf {
    const rtk_field *field;
    rtk_kind kind;
    uint32_t size;
    bool bookkeeping; // a container's count or key, to which the field's options don't apply
    const uint8_t *left, *right;
} rt_leaf;

// Which items of dynamic containers a walk visits. They are never writable.
typedef enum rt_dynamic_items {
    RT_NO_ITEMS,
    RT_ALL_ITEMS,
    RT_UNSHARED_ITEMS, // at least those that differ
    RT_SUSPECT_ITEMS,  // at least those with a NaN, which the callback must count in `nans`
} rt_dynamic_items;

// Callbacks return false to end the walk.
typedef struct rt_walk {
    bool (*leaf)(struct rt_walk *walk, const rt_leaf *leaf);
    bool (*container)(struct rt_walk *walk, const rtk_field *field, const uint8_t *left); // or NULL
    void *context;
    rt_dynamic_items dynamic;
    uint32_t nans;

    uint32_t depth;
    struct {
        const char *name;
        int64_t index; // or -1
    } path[2 * RTK_MAX_NESTING + 6];
} rt_walk;

// Of containers that differ in size it visits the items that both have. False if it was ended.
bool rt_walk_values(rt_walk *walk, const rt_type *type, const void *left, const void *right);

enum {
    RT_PATH_BYTES = 256
};
// Such as "Bag.items[2].weight".
void rt_walk_path(const rt_walk *walk, char path[RT_PATH_BYTES]);

rtk_scalar rt_leaf_scalar(const rt_leaf *leaf, const uint8_t *side);

// Whether a value is one that an input or a command may hold. If not, `problem` says why.
bool rt_check_value(const rt_type *type, const void *value, uint32_t max_players,
                    char problem[RTK_PROBLEM_BYTES]);

// Seeds the value's generators that are still zero, each differently, but not those in dynamic
// containers.
void rt_seed_generators(const rt_type *type, void *value, uint64_t seed);

#endif
