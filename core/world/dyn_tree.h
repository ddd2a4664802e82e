// The tree of a dynamic container: a radix tree whose digits have 4 bits. A part with up to 64
// entries is a leaf. A larger one branches on the first digit in which its keys differ, and a
// list's keys are its indexes. So the shape follows from the content alone, and with it the hash
// and even the effect of a pointer that a game keeps for too long.
//
// A branch's `digit` is a shift of the index in a list, and a place in the key in a set or a map.
// The functions that change a tree take a draft. If memory runs out, they leave it empty.
#ifndef RETICK_WORLD_DYN_TREE_H
#define RETICK_WORLD_DYN_TREE_H

#include "world/dyn_heap.h"

// The leaf with a list's item. Its place in the leaf is the index modulo RT_LEAF_ITEMS.
static inline const rt_block *rt_list_leaf(const rt_block *block, uint32_t index) {
    while (!block->capacity) {
        block = rt_children(block)[index >> block->digit & (RT_FANOUT - 1)];
    }
    return block;
}

// The leaf with an entry of any container. *index becomes its place in the leaf.
const rt_block *rt_leaf_at(const rt_head *head, uint32_t *index);
// How many entries from these places on are known to be equal without a look at them. Often 0.
uint32_t rt_shared_entries(const rt_head *left, uint32_t left_index, const rt_head *right,
                           uint32_t right_index);

// Gives an empty draft another head's contents. Blocks that could still change are copied.
bool rt_tree_copy(rt_head *draft, const rt_head *from);
void rt_tree_seal(rt_block *block);
// Keeps the first `count` entries.
bool rt_tree_cut(rt_head *draft, uint32_t count);

// Adds up to *count unset items that lie together, and sets *count to how many.
uint8_t *rt_list_grow(rt_head *draft, uint32_t *count);
// With NULL it adds zeroes.
bool rt_list_append(rt_head *draft, const void *items, uint32_t count);
uint8_t *rt_list_edit(rt_head *draft, uint32_t index);
// Returns the new item, unset.
uint8_t *rt_list_insert(rt_head *draft, uint32_t index);
bool rt_list_remove(rt_head *draft, uint32_t index);

// These take keys that fit, and return entries. Only an absent key can be inserted, which zeroes
// its value, and only a present one edited or removed.
const uint8_t *rt_map_find(const rt_head *head, rtk_key_ key);
uint8_t *rt_map_edit(rt_head *draft, rtk_key_ key);
uint8_t *rt_map_insert(rt_head *draft, rtk_key_ key);
bool rt_map_remove(rt_head *draft, rtk_key_ key);

// For dyn_tree.c and dyn_map.c. The first two return NULL if memory ran out.
rt_block *rt_new_block(rt_head *draft, uint32_t capacity);
// Makes *link the draft's own, and if it is a leaf, gives it room for so many entries.
rt_block *rt_own_block(rt_head *draft, rt_block **link, uint32_t capacity);
// Empties the draft, and returns NULL.
void *rt_abandon(rt_head *draft);

#endif
