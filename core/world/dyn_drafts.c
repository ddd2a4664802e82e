// Opens drafts, logs their changes, and restores their earlier versions.
#include "world/dyn_drafts.h"

#include "world/keys.h"

enum {
    FIRST_LOG_ENTRIES = 4
};

// Followed by an entry.
typedef struct logged_change {
    rt_change_kind kind;
    uint32_t index;
} logged_change;

static void report_stale(rtk_heap *heap) {
    heap->has_lost_references = true;
    rt_fail(heap->errors, RTK_MISUSE,
            "a dynamic container was kept outside a field after the call that had it returned "
            "(rule dynamic-values). Keep it in a component, a singleton or local fields, and get "
            "it from there in each call");
}

// ---- The log

static size_t logged_bytes(const rt_head *head) {
    return sizeof(logged_change) + head->stride;
}

static bool grow_log(rt_head *head) {
    rt_draft *draft = head->draft;
    uint32_t capacity = draft->log ? 2 * draft->log_capacity : FIRST_LOG_ENTRIES;
    uint8_t *log = rt_arena_array(draft->arena, capacity, logged_bytes(head));
    if (!log) {
        return rt_abandon(head);
    }
    if (draft->log) {
        memcpy(log, draft->log, draft->log_capacity * logged_bytes(head));
    }
    draft->log = log;
    draft->log_capacity = capacity;
    return true;
}

bool rt_log_change(rt_head *head, rt_change_kind kind, uint32_t index, const void *entry) {
    rt_draft *draft = head->draft;
    draft->next_in_log %= RTK_MAX_DYN_COPY_AGE;
    if (draft->next_in_log == draft->log_capacity && !grow_log(head)) {
        return false;
    }
    uint8_t *at = draft->log + draft->next_in_log++ * logged_bytes(head);
    memcpy(at, &(logged_change){kind, index}, sizeof(logged_change));
    memcpy(at + sizeof(logged_change), entry, head->stride);
    draft->logged += draft->logged < RTK_MAX_DYN_COPY_AGE;
    head->version++;
    return true;
}

const uint8_t *rt_last_logged(const rt_head *head) {
    return head->draft->log + head->draft->next_in_log * logged_bytes(head) - head->stride;
}

// Items that were pushed in between stay at the end, beyond any earlier handle's count.
static bool undo(rt_head *draft, const uint8_t *logged) {
    logged_change change;
    memcpy(&change, logged, sizeof change);
    const uint8_t *entry = logged + sizeof change;
    uint8_t *place;
    if (rt_is_keyed(rt_form_of(draft->layout))) {
        rtk_items keys = rt_keys_of(draft->layout);
        rtk_key_ key = rt_load_key(keys.kind, keys.size, entry);
        if (change.kind == RT_INSERTED) {
            return rt_map_remove(draft, key);
        }
        place = change.kind == RT_EDITED ? rt_map_edit(draft, key) : rt_map_insert(draft, key);
    } else if (change.kind == RT_INSERTED) {
        return rt_list_remove(draft, change.index);
    } else {
        place = change.kind == RT_EDITED ? rt_list_edit(draft, change.index)
                                         : rt_list_insert(draft, change.index);
    }
    return place && memcpy(place, entry, draft->stride);
}

static rt_head *restore(rtk_heap *heap, rt_head *head, uint32_t version) {
    rt_draft *draft = head->draft;
    rt_head *copy = rt_draft_from(heap, (rt_contents){head, head->count}, head->layout);
    for (uint32_t age = 1; copy && age <= head->version - version; age++) {
        uint32_t place = (draft->next_in_log - age) % RTK_MAX_DYN_COPY_AGE;
        copy = undo(copy, draft->log + place * logged_bytes(head)) ? copy : NULL;
    }
    if (copy) {
        rt_tree_seal(copy->root);
        copy->draft->is_restored = true;
        copy->draft->restores = version;
        copy->draft->restored = draft->restored;
        draft->restored = copy;
    }
    return copy;
}

rt_head *rt_earlier_version(rt_head *head, uint32_t version) {
    rtk_heap *heap = head->source->user;
    const rt_draft *draft = head->draft && !head->draft->is_restored ? head->draft : NULL;
    for (rt_head *known = draft ? draft->restored : NULL; known; known = known->draft->restored) {
        if (known->draft->restores == version) {
            return known;
        }
    }
    if (!heap || heap->memory->exhausted) {
        return NULL;
    }
    if (draft && head->version - version <= draft->logged) {
        return restore(heap, head, version);
    }
    if (draft && draft->logged == RTK_MAX_DYN_COPY_AGE) {
        rt_fail(heap->errors, RTK_LIMIT,
                "a copy of a dynamic container was first used after more than %d further changes "
                "to the original in one call (rule dynamic-values). Make the copy before the "
                "first change, or use it sooner",
                RTK_MAX_DYN_COPY_AGE);
    } else {
        report_stale(heap);
    }
    return NULL;
}

// ---- Opening

rt_contents rt_usable_contents(rtk_heap *heap, const void *container, uint64_t layout) {
    rtk_contents_ given = rt_load_handle(container).contents;
    if (!given.head) {
        return (rt_contents){0};
    }
    if (rt_head_of(given) && given.head->source->user != heap) {
        report_stale(heap);
        return (rt_contents){0};
    }
    rt_contents contents = rt_contents_of(container);
    if (!rt_head_of(given) || (contents.head && contents.head->layout != layout)) {
        rt_fail(heap->errors, RTK_MISUSE,
                "a dynamic container was never initialized, or was overwritten with something "
                "else (rule dynamic-values). Start it as zero, as `= {0}` does for a struct");
        return (rt_contents){0};
    }
    return contents;
}

rt_head *rt_draft_from(rtk_heap *heap, rt_contents contents, uint64_t layout) {
    rtk_items keys = rt_keys_of(layout);
    if (rt_item_size_of(layout) > RTK_MAX_DYN_ITEM_BYTES || keys.size > RTK_MAX_DYN_KEY_BYTES) {
        rt_fail(heap->errors, RTK_LIMIT,
                "a dynamic container's items can have up to %d bytes, and its keys %d",
                RTK_MAX_DYN_ITEM_BYTES, RTK_MAX_DYN_KEY_BYTES);
        return NULL;
    }
    if (contents.count == 0) {
        return rt_new_draft(heap, layout, 0);
    }
    rt_head *draft = rt_new_draft(heap, layout, contents.head->format);
    return draft && rt_tree_copy(draft, contents.head) && rt_tree_cut(draft, contents.count) ? draft
                                                                                             : NULL;
}

rt_head *rt_find_draft(rtk_heap *heap, const void *container, uint64_t layout) {
    rt_contents contents = rt_usable_contents(heap, container, layout);
    rt_head *head = contents.head;
    // Logging the removal of most of the items would cost more than a copy of the rest.
    if (!head || !head->draft || head->draft->is_restored || contents.count < head->count / 2) {
        return rt_draft_from(heap, contents, layout);
    }
    while (head->count > contents.count) {
        uint32_t last = head->count - 1, place = last;
        const uint8_t *entries = rt_leaf_at(head, &place)->entries;
        if (!rt_log_change(head, RT_REMOVED, last, entries + (size_t)place * head->stride) ||
            !rt_tree_cut(head, last)) {
            return NULL;
        }
    }
    return head;
}

// ---- Items as one array

static void copy_items(const rt_head *head, uint32_t first, uint8_t *flat) {
    for (uint32_t index = first - first % RT_LEAF_ITEMS; index < head->count;
         index += RT_LEAF_ITEMS) {
        const rt_block *leaf = rt_list_leaf(head->root, index);
        memcpy(flat + (size_t)index * head->stride, leaf->entries,
               (size_t)leaf->count * head->stride);
    }
    flat[(size_t)head->count * head->stride] = 0;
}

// The array is reused and extended, so that pushing and reading in turn takes linear time.
static const uint8_t *flat_draft(rt_head *head) {
    rt_draft *draft = head->draft;
    if (head->count >= draft->flat_capacity) {
        uint32_t capacity = head->count + (draft->flat ? head->count : 1);
        uint8_t *flat = rt_arena_array(draft->arena, capacity, head->stride);
        if (!flat) {
            return NULL;
        }
        draft->flat = flat;
        draft->flat_capacity = capacity;
        draft->flat_count = 0;
    }
    if (draft->flat_version != head->version || draft->flat_count != head->count) {
        copy_items(head, draft->flat_version == head->version ? draft->flat_count : 0, draft->flat);
        draft->flat_version = head->version;
        draft->flat_count = head->count;
    }
    return draft->flat;
}

const uint8_t *rt_flat_items(rt_contents contents) {
    rt_head *head = contents.head;
    if (contents.count == 0 || head->draft) {
        return contents.count ? flat_draft(head) : NULL;
    }
    if (head->root->capacity) {
        return head->root->entries;
    }
    if (!head->flat) {
        head->flat =
            rt_alloc_raw(head->source->pool.memory, (size_t)head->count * head->stride + 1);
        if (head->flat) {
            copy_items(head, 0, head->flat);
        }
    }
    return head->flat;
}

const char *rt_flat_text(rt_contents contents) {
    const uint8_t *bytes = rt_flat_items(contents);
    if (!bytes || contents.count == contents.head->count) {
        return bytes ? (const char *)bytes : "";
    }
    rtk_heap *heap = contents.head->source->user;
    char *shorter = heap ? rt_arena_copy(&heap->arena, bytes, contents.count + 1) : NULL;
    if (shorter) {
        shorter[contents.count] = '\0';
    }
    return shorter ? shorter : "";
}
