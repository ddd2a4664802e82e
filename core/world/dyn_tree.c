// What all trees have in common, and the changes to a list's.
#include "world/dyn_tree.h"

#include "world/keys.h"

enum {
    FIRST_LEAF_ITEMS = 4,
    CHILDREN_BYTES = RT_FANOUT * sizeof(rt_block *),
};

static uint32_t smaller(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

// ---- Reading

static const rt_block *child_holding(const rt_block *branch, uint32_t *index) {
    for (rt_block **child = rt_children(branch);; child++) {
        uint32_t count = *child ? (*child)->count : 0;
        if (*index < count) {
            return *child;
        }
        *index -= count;
    }
}

const rt_block *rt_leaf_at(const rt_head *head, uint32_t *index) {
    const rt_block *block = head->root;
    if (!rt_is_keyed(rt_form_of(head->layout))) {
        block = rt_list_leaf(block, *index);
        *index %= RT_LEAF_ITEMS;
    }
    while (!block->capacity) {
        block = child_holding(block, index);
    }
    return block;
}

// The largest block that starts at this entry and has no more than `most`, or NULL.
static const rt_block *block_from(const rt_block *block, uint32_t index, uint32_t most) {
    while (block && (index > 0 || block->count > most)) {
        block = block->capacity ? NULL : child_holding(block, &index);
    }
    return block;
}

uint32_t rt_shared_entries(const rt_head *left, uint32_t left_index, const rt_head *right,
                           uint32_t right_index) {
    if (left->draft || right->draft) {
        return 0;
    }
    const rt_block *a = block_from(left->root, left_index, UINT32_MAX);
    const rt_block *b = block_from(right->root, right_index, UINT32_MAX);
    while (a && b) {
        if (a->count == b->count && (a == b || (a->hashed && b->hashed && a->hash == b->hash))) {
            return a->count;
        }
        uint32_t most = smaller(a->count, b->count) - (a->count == b->count);
        a = block_from(a, 0, most);
        b = block_from(b, 0, most);
    }
    return 0;
}

// ---- A draft's blocks

void *rt_abandon(rt_head *draft) {
    draft->root = draft->draft->tail = NULL;
    draft->count = draft->draft->logged = draft->draft->edits_in_a_row = 0;
    return NULL;
}

// Zeroed, so that even a read past the last item gives the same on all machines.
rt_block *rt_new_block(rt_head *draft, uint32_t capacity) {
    size_t size = sizeof(rt_block) + (capacity ? (size_t)capacity * draft->stride : CHILDREN_BYTES);
    rt_block *block = rt_arena_alloc(draft->draft->arena, size);
    if (!block) {
        return rt_abandon(draft);
    }
    memset(block, 0, size);
    block->capacity = (uint8_t)capacity;
    return block;
}

static bool is_own(const rt_block *block) {
    return !block->source && !block->sealed;
}

// A map's leaf holds one more entry just before it is split.
static uint32_t capacity_for(uint32_t count) {
    uint32_t capacity = FIRST_LEAF_ITEMS;
    while (capacity < count) {
        capacity *= 2;
    }
    return smaller(capacity, RT_LEAF_ITEMS + 1);
}

static rt_block *copy_block(rt_head *draft, const rt_block *old, uint32_t capacity) {
    capacity = old->capacity ? capacity_for(capacity > old->count ? capacity : old->count) : 0;
    rt_block *block = rt_new_block(draft, capacity);
    if (block) {
        block->count = old->count;
        block->digit = old->digit;
        memcpy(block->entries, old->entries,
               capacity ? (size_t)old->count * draft->stride : CHILDREN_BYTES);
    }
    return block;
}

rt_block *rt_own_block(rt_head *draft, rt_block **link, uint32_t capacity) {
    rt_block *block = *link;
    if (is_own(block) && (!block->capacity || block->capacity >= capacity)) {
        return block;
    }
    draft->draft->tail = NULL;
    block = copy_block(draft, block, capacity);
    return block ? (*link = block) : NULL;
}

static bool copy_own_blocks(rt_head *draft, rt_block **link) {
    if (!*link || !is_own(*link)) {
        return true;
    }
    rt_block *block = copy_block(draft, *link, 0);
    for (uint32_t i = 0; block && !block->capacity && i < RT_FANOUT; i++) {
        block = copy_own_blocks(draft, &rt_children(block)[i]) ? block : NULL;
    }
    *link = block;
    return block != NULL;
}

bool rt_tree_copy(rt_head *draft, const rt_head *from) {
    draft->root = from->root;
    draft->count = from->count;
    return copy_own_blocks(draft, &draft->root);
}

void rt_tree_seal(rt_block *block) {
    if (block && is_own(block)) {
        block->sealed = true;
        for (uint32_t i = 0; !block->capacity && i < RT_FANOUT; i++) {
            rt_tree_seal(rt_children(block)[i]);
        }
    }
}

// ---- Lists

static uint32_t digit_of(uint32_t index, uint32_t shift) {
    return index >> shift & (RT_FANOUT - 1);
}

static rt_block *own_leaf(rt_head *draft, uint32_t index, uint32_t capacity) {
    rt_block *block = rt_own_block(draft, &draft->root, capacity);
    while (block && !block->capacity) {
        block = rt_own_block(draft, &rt_children(block)[digit_of(index, block->digit)], capacity);
    }
    return block;
}

uint8_t *rt_list_edit(rt_head *draft, uint32_t index) {
    rt_block *leaf = own_leaf(draft, index, 0);
    return leaf ? leaf->entries + (size_t)(index % RT_LEAF_ITEMS) * draft->stride : NULL;
}

// The new leaf's index first differs from all the others in its lowest digit that isn't zero.
static rt_block *add_leaf(rt_head *draft) {
    uint32_t index = draft->count;
    uint32_t shift = rt_lowest_bit(index >> RT_LEAF_BITS) / RT_DIGIT_BITS * RT_DIGIT_BITS;
    shift += RT_LEAF_BITS;
    rt_block **link = &draft->root;
    while (!(*link)->capacity && (*link)->digit > shift) {
        if (!rt_own_block(draft, link, 0)) {
            return NULL;
        }
        link = &rt_children(*link)[digit_of(index, (*link)->digit)];
    }
    bool has_branch = !(*link)->capacity && (*link)->digit == shift;
    rt_block *branch = has_branch ? rt_own_block(draft, link, 0) : rt_new_block(draft, 0);
    if (branch && !has_branch) {
        branch->digit = (uint16_t)shift;
        rt_children(branch)[0] = *link;
        *link = branch;
    }
    return branch
               ? (rt_children(branch)[digit_of(index, shift)] = rt_new_block(draft, RT_LEAF_ITEMS))
               : NULL;
}

static rt_block *tail_with_room(rt_head *draft, uint32_t more) {
    uint32_t used = draft->count % RT_LEAF_ITEMS;
    uint32_t wanted = smaller(used + more, RT_LEAF_ITEMS);
    if (draft->count == 0) {
        return draft->root = rt_new_block(draft, capacity_for(wanted));
    }
    return used ? own_leaf(draft, draft->count - 1, wanted) : add_leaf(draft);
}

uint8_t *rt_list_grow(rt_head *draft, uint32_t *count) {
    rt_block *tail = draft->draft->tail;
    if (!tail || tail->count == tail->capacity) {
        tail = draft->draft->tail = tail_with_room(draft, *count);
        if (!tail) {
            return NULL;
        }
    }
    *count = smaller(*count, tail->capacity - tail->count);
    uint8_t *added = tail->entries + (size_t)tail->count * draft->stride;
    tail->count += *count;
    draft->count += *count;
    return added;
}

bool rt_list_append(rt_head *draft, const void *items, uint32_t count) {
    for (uint32_t done = 0, added; done < count; done += added) {
        added = count - done;
        uint8_t *to = rt_list_grow(draft, &added);
        size_t size = (size_t)added * draft->stride;
        if (!to) {
            return false;
        }
        if (items) {
            memmove(to, (const uint8_t *)items + (size_t)done * draft->stride, size);
        } else {
            memset(to, 0, size);
        }
    }
    return true;
}

static const uint8_t *item_at(const rt_head *head, uint32_t index) {
    return rt_list_leaf(head->root, index)->entries +
           (size_t)(index % RT_LEAF_ITEMS) * head->stride;
}

uint8_t *rt_list_insert(rt_head *draft, uint32_t index) {
    if (!rt_list_grow(draft, &(uint32_t){1})) {
        return NULL;
    }
    for (uint32_t gap = draft->count - 1;;) {
        uint32_t first = gap - smaller(gap % RT_LEAF_ITEMS, gap - index);
        uint8_t *items = rt_list_edit(draft, first);
        if (items) {
            memmove(items + draft->stride, items, (size_t)(gap - first) * draft->stride);
        }
        if (!items || first == index) {
            return items;
        }
        gap = first - 1;
        memcpy(items, item_at(draft, gap), draft->stride);
    }
}

bool rt_list_remove(rt_head *draft, uint32_t index) {
    for (uint32_t gap = index, end = draft->count - 1; gap < end;) {
        uint32_t last = smaller(gap | (RT_LEAF_ITEMS - 1), end);
        size_t size = (size_t)(last - gap) * draft->stride;
        uint8_t *items = rt_list_edit(draft, gap);
        if (!items) {
            return false;
        }
        memmove(items, items + draft->stride, size);
        gap = last + 1;
        if (last < end) {
            memcpy(items + size, item_at(draft, gap), draft->stride);
        }
    }
    return rt_tree_cut(draft, draft->count - 1);
}

static bool cut_list(rt_head *draft, uint32_t count) {
    uint32_t last = count - 1;
    for (rt_block **link = &draft->root;;) {
        uint32_t digit = digit_of(last, (*link)->digit);
        if (!(*link)->capacity && digit == 0) {
            *link = rt_children(*link)[0];
            continue;
        }
        rt_block *block = rt_own_block(draft, link, 0);
        if (!block) {
            return false;
        }
        if (block->capacity) {
            block->count = last % RT_LEAF_ITEMS + 1;
            draft->count = count;
            return true;
        }
        link = &rt_children(block)[digit];
        memset(link + 1, 0, (RT_FANOUT - 1 - digit) * sizeof *link);
    }
}

bool rt_tree_cut(rt_head *draft, uint32_t count) {
    if (count >= draft->count) {
        return true;
    }
    draft->draft->tail = NULL;
    if (count == 0) {
        draft->root = NULL;
        draft->count = 0;
        return true;
    }
    if (!rt_is_keyed(rt_form_of(draft->layout))) {
        return cut_list(draft, count);
    }
    rtk_items keys = rt_keys_of(draft->layout);
    bool is_whole = true;
    while (is_whole && draft->count > count) {
        uint32_t index = draft->count - 1;
        const uint8_t *entries = rt_leaf_at(draft, &index)->entries;
        is_whole = rt_map_remove(
            draft, rt_load_key(keys.kind, keys.size, entries + (size_t)index * draft->stride));
    }
    return is_whole;
}
