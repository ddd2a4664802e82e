// Opens drafts, logs their changes, and restores their earlier versions.
#include "world/dyn_drafts.h"

#include "world/hash.h"
#include "world/keys.h"

enum {
    FIRST_LOG_ENTRIES = 4,
    SMALL_ITEM_BYTES = 128,
    PIECE_BYTES = 16,
    SHORT_UNDO = 16,  // changes, with no version kept between them
    LATEST_EDITS = 8, // whose pointers an array of the items keeps up with
};

// Followed by an entry or, if the items are large, by a large_entry.
typedef struct logged_change {
    rt_change_kind kind;
    uint32_t index;
    uint32_t count; // of a list, before the change
} logged_change;

typedef struct piece {
    uint32_t offset;
    uint8_t bytes[PIECE_BYTES];
} piece;

// A whole entry, until the same item is edited again. From then on it is the key, and the pieces
// that differ from what that edit logged. So filling a large item bit by bit costs little memory.
typedef struct large_entry {
    uint8_t *bytes;
    uint32_t piece_count;
    bool is_whole;
} large_entry;

static void report_stale(rtk_heap *heap) {
    heap->has_lost_references = true;
    rt_fail(heap->errors, RTK_MISUSE,
            "a dynamic container was kept outside a field after the call that had it returned "
            "(rule dynamic-values). Keep it in a component, a singleton or local fields, and get "
            "it from there in each call");
}

// ---- The log

static bool has_large_items(const rt_head *head) {
    return rt_item_size_of(head->layout) > SMALL_ITEM_BYTES;
}

static size_t logged_bytes(const rt_head *head) {
    return sizeof(logged_change) + (has_large_items(head) ? sizeof(large_entry) : head->stride);
}

// The latest change has the age 0.
static uint8_t *logged_at(const rt_head *head, uint32_t age) {
    uint32_t place = (head->draft->next_in_log - 1 - age) % RTK_MAX_DYN_COPY_AGE;
    return head->draft->log + place * logged_bytes(head);
}

static logged_change change_in(const uint8_t *logged) {
    logged_change change;
    memcpy(&change, logged, sizeof change);
    return change;
}

static large_entry entry_in(const rt_head *head, uint8_t *logged) {
    large_entry entry = {logged + sizeof(logged_change), 0, true};
    if (has_large_items(head)) {
        memcpy(&entry, logged + sizeof(logged_change), sizeof entry);
    }
    return entry;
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

static rtk_entity key_for(const rt_draft *draft, uint64_t number) {
    uint64_t address = (uintptr_t)draft;
    return (rtk_entity){(uint32_t)number, (uint32_t)(number >> 32), (uint32_t)address,
                        (uint32_t)(address >> 32)};
}

// Notes the coming change, and returns the same item's last one if both are edits. Otherwise NULL.
static uint8_t *last_edit_of(rt_head *head, logged_change change, const uint8_t *entry) {
    const rt_draft *draft = head->draft;
    bool is_map = rt_form_of(head->layout) == RTK_FORM_MAP;
    size_t key_size = rt_keys_of(head->layout).size;
    rt_last_change *last =
        rt_idmap_add(&head->source->user->last_changes,
                     key_for(draft, is_map ? rt_hash(entry, key_size) : change.index));
    if (!last) {
        return NULL;
    }
    uint32_t age = last->version ? head->version - last->version : UINT32_MAX;
    last->version = head->version + 1;
    if (change.kind != RT_EDITED || age >= draft->logged ||
        (!is_map && age >= draft->edits_in_a_row)) {
        return NULL;
    }
    uint8_t *logged = logged_at(head, age);
    bool is_same_item = !is_map || memcmp(entry_in(head, logged).bytes, entry, key_size) == 0;
    return is_same_item && change_in(logged).kind == RT_EDITED ? logged : NULL;
}

// Returns how many pieces of `was` differ from `is`. Without `out` it only counts them.
static uint32_t put_pieces(const rt_head *head, const uint8_t *was, const uint8_t *is,
                           uint8_t *out) {
    uint32_t count = 0, last = head->stride - PIECE_BYTES;
    for (uint32_t at = 0; at < head->stride; at += PIECE_BYTES) {
        piece next = {.offset = at < last ? at : last};
        if (memcmp(was + next.offset, is + next.offset, PIECE_BYTES) == 0) {
            continue;
        }
        if (out) {
            memcpy(next.bytes, was + next.offset, PIECE_BYTES);
            memcpy(out + count * sizeof next, &next, sizeof next);
        }
        count++;
    }
    return count;
}

// Returns the room that the logged entry had, or NULL if it stays whole.
static uint8_t *reduce_to_pieces(rt_head *head, uint8_t *logged, const uint8_t *is) {
    uint8_t *was = entry_in(head, logged).bytes;
    large_entry reduced = {.piece_count = put_pieces(head, was, is, NULL)};
    size_t size = head->item_offset + reduced.piece_count * sizeof(piece);
    reduced.bytes = size < head->stride / 2 ? rt_arena_alloc(head->draft->arena, size + 1) : NULL;
    if (!reduced.bytes) {
        return NULL;
    }
    memcpy(reduced.bytes, was, head->item_offset);
    put_pieces(head, was, is, reduced.bytes + head->item_offset);
    memcpy(logged + sizeof(logged_change), &reduced, sizeof reduced);
    return was;
}

// Room for the whole entry of the coming change. NULL if memory ran out.
static uint8_t *room_for_large(rt_head *head, logged_change change, const uint8_t *entry) {
    uint8_t *last_edit = last_edit_of(head, change, entry);
    uint8_t *room = last_edit ? reduce_to_pieces(head, last_edit, entry) : NULL;
    if (!room && head->draft->logged == RTK_MAX_DYN_COPY_AGE) {
        large_entry oldest = entry_in(head, logged_at(head, RTK_MAX_DYN_COPY_AGE - 1));
        room = oldest.is_whole ? oldest.bytes : NULL;
    }
    return room ? room : rt_arena_alloc(head->draft->arena, head->stride);
}

bool rt_log_change(rt_head *head, rt_change_kind kind, uint32_t index, const void *entry) {
    rt_draft *draft = head->draft;
    logged_change change = {kind, index, head->count};
    draft->next_in_log %= RTK_MAX_DYN_COPY_AGE;
    if (draft->next_in_log == draft->log_capacity && !grow_log(head)) {
        return false;
    }
    uint8_t *at = draft->log + draft->next_in_log * logged_bytes(head), *room = at + sizeof change;
    if (has_large_items(head)) {
        if (!(room = room_for_large(head, change, entry))) {
            return rt_abandon(head);
        }
        memcpy(at + sizeof change, &(large_entry){room, 0, true}, sizeof(large_entry));
    }
    memcpy(at, &change, sizeof change);
    memcpy(room, entry, head->stride);
    draft->next_in_log++;
    draft->logged += draft->logged < RTK_MAX_DYN_COPY_AGE;
    draft->edits_in_a_row = kind == RT_EDITED ? draft->edits_in_a_row + 1 : 0;
    head->version++;
    return true;
}

const uint8_t *rt_last_logged(const rt_head *head) {
    return entry_in(head, logged_at(head, 0)).bytes;
}

// ---- Earlier versions

static bool undo(rt_head *draft, logged_change change, large_entry entry) {
    uint8_t *place;
    if (rt_is_keyed(rt_form_of(draft->layout))) {
        rtk_items keys = rt_keys_of(draft->layout);
        rtk_key_ key = rt_load_key(keys.kind, keys.size, entry.bytes);
        if (change.kind == RT_INSERTED) {
            return rt_map_remove(draft, key);
        }
        place = change.kind == RT_EDITED ? rt_map_edit(draft, key) : rt_map_insert(draft, key);
    } else if (!rt_tree_cut(draft, change.count + (change.kind == RT_INSERTED) -
                                       (change.kind == RT_REMOVED))) {
        return false; // in dropping the items that were pushed since
    } else if (change.kind == RT_INSERTED) {
        return rt_list_remove(draft, change.index);
    } else {
        place = change.kind == RT_EDITED ? rt_list_edit(draft, change.index)
                                         : rt_list_insert(draft, change.index);
    }
    if (place && entry.is_whole) {
        memcpy(place, entry.bytes, draft->stride);
    }
    for (uint32_t i = 0; place && i < entry.piece_count; i++) {
        piece next;
        memcpy(&next, entry.bytes + draft->item_offset + i * sizeof next, sizeof next);
        memcpy(place + next.offset, next.bytes, PIECE_BYTES);
    }
    return place != NULL;
}

static rt_head *restored_at(const rtk_heap *heap, const rt_draft *draft, uint32_t version) {
    const rt_restored *known =
        draft->has_restored ? rt_idmap_find(&heap->restored, key_for(draft, version)) : NULL;
    return known ? known->head : NULL;
}

// Restores the version `to` of a draft from `later`, which is its version `from`.
static rt_head *go_back(rtk_heap *heap, const rt_head *head, rt_head *later, uint32_t from,
                        uint32_t to) {
    rt_head *copy = rt_draft_from(heap, (rt_contents){later, later->count}, head->layout);
    for (uint32_t age = head->version - from; copy && age < head->version - to; age++) {
        uint8_t *logged = logged_at(head, age);
        copy = undo(copy, change_in(logged), entry_in(head, logged)) ? copy : NULL;
    }
    rt_restored *known = copy ? rt_idmap_add(&heap->restored, key_for(head->draft, to)) : NULL;
    if (!known) {
        return NULL;
    }
    rt_tree_seal(copy->root);
    copy->draft->is_restored = true;
    return known->head = copy;
}

// It starts from the nearest later version. Once there is more than one copy it also keeps the
// versions at half the way, so that many copies take little time, in whatever order they are used.
static rt_head *restore(rtk_heap *heap, rt_head *head, uint32_t version) {
    uint32_t at = version + 1;
    while (at != head->version && !restored_at(heap, head->draft, at)) {
        at++;
    }
    rt_head *copy = at == head->version ? head : restored_at(heap, head->draft, at);
    while (copy && at != version) {
        uint32_t left = at - version;
        uint32_t next = version + (head->draft->has_restored && left > SHORT_UNDO ? left / 2 : 0);
        copy = go_back(heap, head, copy, at, next);
        at = next;
    }
    head->draft->has_restored = true;
    return copy;
}

rt_head *rt_earlier_version(rt_head *head, uint32_t version) {
    rtk_heap *heap = head->source->user;
    const rt_draft *draft = head->draft && !head->draft->is_restored ? head->draft : NULL;
    rt_head *known = heap && draft ? restored_at(heap, draft, version) : NULL;
    if (known || !heap || heap->memory->exhausted) {
        return known;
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

// Game code may have written through the pointers of these since the array was made.
static void copy_latest_edits(const rt_head *head) {
    const rt_draft *draft = head->draft;
    for (uint32_t age = 0; age < LATEST_EDITS && age < draft->edits_in_a_row; age++) {
        size_t index = change_in(logged_at(head, age)).index;
        const rt_block *leaf = rt_list_leaf(head->root, (uint32_t)index);
        memcpy(draft->flat + index * head->stride,
               leaf->entries + index % RT_LEAF_ITEMS * head->stride, head->stride);
    }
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
    copy_latest_edits(head);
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
