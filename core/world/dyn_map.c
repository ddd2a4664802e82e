// Finds and changes the entries of a dynamic set's or map's tree.
#include "world/dyn_tree.h"

#include "world/keys.h"

enum {
    WORD_DIGITS = 64 / RT_DIGIT_BITS
};

// A key as digits, the most significant first. Text goes on with zeroes.
typedef struct digits {
    rtk_key_ key;
    size_t length; // of text
} digits;

static digits digits_of(rtk_key_ key) {
    return (digits){key, key.text ? strlen(key.text) : 0};
}

static uint32_t digit_at(const digits *of, uint32_t place) {
    if (of->key.text) {
        uint32_t byte = place / 2 < of->length ? (uint8_t)of->key.text[place / 2] : 0;
        return place % 2 ? byte % RT_FANOUT : byte / RT_FANOUT;
    }
    uint64_t word = place < WORD_DIGITS ? of->key.high : of->key.low;
    return word >> (WORD_DIGITS - 1 - place % WORD_DIGITS) * RT_DIGIT_BITS & (RT_FANOUT - 1);
}

// The keys must differ.
static uint32_t first_difference(const digits *a, const digits *b) {
    uint32_t place = 0;
    while (digit_at(a, place) == digit_at(b, place)) {
        place++;
    }
    return place;
}

static uint8_t *entry_in(const rt_head *head, const rt_block *leaf, uint32_t index) {
    return (uint8_t *)leaf->entries + (size_t)index * head->stride;
}

static digits key_in(const rt_head *head, const rt_block *leaf, uint32_t index) {
    rtk_items keys = rt_keys_of(head->layout);
    return digits_of(rt_load_key(keys.kind, keys.size, entry_in(head, leaf, index)));
}

static rt_block **link_for(const rt_block *branch, const digits *key) {
    return &rt_children(branch)[digit_at(key, branch->digit)];
}

static bool search(const rt_head *head, const rt_block *leaf, rtk_key_ key, uint32_t *index) {
    return rt_search_keys(leaf->entries, leaf->count, head->stride, rt_keys_of(head->layout), key,
                          index);
}

const uint8_t *rt_map_find(const rt_head *head, rtk_key_ key) {
    digits wanted = digits_of(key);
    const rt_block *block = head->root;
    while (block && !block->capacity) {
        block = *link_for(block, &wanted);
    }
    uint32_t index;
    return block && search(head, block, key, &index) ? entry_in(head, block, index) : NULL;
}

uint8_t *rt_map_edit(rt_head *draft, rtk_key_ key) {
    digits wanted = digits_of(key);
    rt_block *block = rt_own_block(draft, &draft->root, 0);
    while (block && !block->capacity) {
        block = rt_own_block(draft, link_for(block, &wanted), 0);
    }
    uint32_t index;
    return block && search(draft, block, key, &index) ? entry_in(draft, block, index) : NULL;
}

// ---- Inserting

static rt_block *first_child(const rt_block *branch) {
    rt_block **child = rt_children(branch);
    while (!*child) {
        child++;
    }
    return *child;
}

// A key that shares as many of the branches' digits with this one as any does.
static digits nearest_key(const rt_head *head, const digits *key) {
    const rt_block *block = head->root;
    while (!block->capacity) {
        block = *link_for(block, key) ? *link_for(block, key) : first_child(block);
    }
    return key_in(head, block, 0);
}

// Replaces a leaf that has one entry too many.
static bool split(rt_head *draft, rt_block **link) {
    const rt_block *leaf = *link;
    rt_block *branch = rt_new_block(draft, 0);
    if (!branch) {
        return false;
    }
    digits lowest = key_in(draft, leaf, 0), highest = key_in(draft, leaf, leaf->count - 1);
    branch->digit = (uint16_t)first_difference(&lowest, &highest);
    branch->count = leaf->count;
    *link = branch;
    for (uint32_t i = 0; i < leaf->count; i++) {
        digits key = key_in(draft, leaf, i);
        link = link_for(branch, &key);
        rt_block *child = *link ? rt_own_block(draft, link, (*link)->count + 1)
                                : (*link = rt_new_block(draft, 1));
        if (!child) {
            return false;
        }
        memcpy(entry_in(draft, child, child->count++), entry_in(draft, leaf, i), draft->stride);
    }
    return true;
}

// The link to the leaf that a new key belongs in, which may be NULL so far.
static rt_block **make_way(rt_head *draft, const digits *key) {
    rt_block **link = &draft->root;
    if (!*link || (*link)->capacity) {
        return link;
    }
    digits nearest = nearest_key(draft, key);
    uint32_t place = first_difference(key, &nearest);
    while (*link && !(*link)->capacity) {
        bool goes_above = (*link)->digit > place;
        rt_block *branch = goes_above ? rt_new_block(draft, 0) : rt_own_block(draft, link, 0);
        if (!branch) {
            return NULL;
        }
        if (goes_above) {
            branch->digit = (uint16_t)place;
            branch->count = (*link)->count;
            *link_for(branch, &nearest) = *link;
            *link = branch;
        }
        branch->count++;
        link = link_for(branch, key);
    }
    return link;
}

// A text key may lie in the container itself, whose entries are about to move.
static rtk_key_ set_aside(rtk_key_ key, char text[RTK_MAX_DYN_KEY_BYTES]) {
    if (key.text) {
        key.text = memcpy(text, key.text, strlen(key.text) + 1);
    }
    return key;
}

uint8_t *rt_map_insert(rt_head *draft, rtk_key_ key) {
    char text[RTK_MAX_DYN_KEY_BYTES];
    digits added = digits_of(set_aside(key, text));
    rt_block **link = make_way(draft, &added);
    rt_block *leaf = !link   ? NULL
                     : *link ? rt_own_block(draft, link, (*link)->count + 1)
                             : (*link = rt_new_block(draft, 1));
    if (!leaf) {
        return NULL;
    }
    uint32_t index;
    search(draft, leaf, added.key, &index);
    uint8_t *entry = entry_in(draft, leaf, index);
    memmove(entry + draft->stride, entry, (size_t)(leaf->count++ - index) * draft->stride);
    rtk_items keys = rt_keys_of(draft->layout);
    rt_store_key(added.key, keys.kind, keys.size, memset(entry, 0, draft->stride));
    draft->count++;
    if (leaf->count <= RT_LEAF_ITEMS) {
        return entry;
    }
    return split(draft, link) ? (uint8_t *)rt_map_find(draft, added.key) : NULL;
}

// ---- Removing

// Replaces a branch that is about to fit in a leaf. Its children can only be leaves.
static bool merge(rt_head *draft, rt_block **link) {
    rt_block *leaf = rt_new_block(draft, RT_LEAF_ITEMS + 1);
    for (uint32_t i = 0; leaf && i < RT_FANOUT; i++) {
        const rt_block *child = rt_children(*link)[i];
        if (child) {
            memcpy(entry_in(draft, leaf, leaf->count), child->entries,
                   (size_t)child->count * draft->stride);
            leaf->count += child->count;
        }
    }
    return leaf && (*link = leaf);
}

bool rt_map_remove(rt_head *draft, rtk_key_ key) {
    digits removed = digits_of(key);
    rt_block **link = &draft->root, **parent = NULL;
    rt_block *block;
    for (;;) {
        bool merges = !(*link)->capacity && (*link)->count == RT_LEAF_ITEMS + 1;
        if ((merges && !merge(draft, link)) || !(block = rt_own_block(draft, link, 0))) {
            return false;
        }
        if (block->capacity) {
            break;
        }
        block->count--;
        parent = link;
        link = link_for(block, &removed);
    }
    uint32_t index;
    search(draft, block, key, &index);
    uint8_t *entry = entry_in(draft, block, index);
    memmove(entry, entry + draft->stride, (size_t)(--block->count - index) * draft->stride);
    draft->count--;
    if (block->count == 0) {
        *link = NULL;
        if (parent && first_child(*parent)->count == (*parent)->count) {
            *parent = first_child(*parent);
        }
    }
    return true;
}
