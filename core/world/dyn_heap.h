// The memory of dynamic containers.
//
// A container's field is a handle: its count, a pointer to a head, and that head's version. A head
// leads to a tree of blocks. Between calls of game code all of these are frozen: they never change,
// count their references and cache their hashes. During a call, handles own nothing and nothing is
// freed. A change then goes to a draft, whose new blocks lie in an arena, and which dyn_values.h
// freezes if a field still refers to it as the call ends.
#ifndef RETICK_WORLD_DYN_HEAP_H
#define RETICK_WORLD_DYN_HEAP_H

#include "world/errors.h"
#include "world/idmap.h"
#include "world/pool.h"

#include <retick/dynamic.h>

#include <string.h>

enum {
    RT_LEAF_BITS = 6,
    RT_LEAF_ITEMS = 1 << RT_LEAF_BITS,
    RT_DIGIT_BITS = 4,
    RT_FANOUT = 1 << RT_DIGIT_BITS,
};

// Text is a list of bytes.
#define RT_TEXT_LAYOUT RTK_DYN_LAYOUT_(RTK_FORM_LIST, 0, 0, 1)

// A leaf holds entries, each an item after its key, if it has one. A frozen leaf goes on with a
// zero byte, and ends with pointers to the heads that its items own. A branch holds its children.
typedef struct rt_block {
    struct rt_blocks *source; // NULL in a draft
    uint64_t hash;
    uint32_t references, bytes;
    uint32_t count; // of the entries at and below it. A list's branches get it as they are frozen
    uint32_t owned_heads;
    uint16_t digit;   // by which a branch picks a child: see dyn_tree.h
    uint8_t capacity; // of a leaf; 0 in a branch
    bool sealed;      // a draft's block that may no longer change
    bool hashed, lacks_nan, lacks_hidden;
    _Alignas(16) uint8_t entries[];
} rt_block;

typedef struct rtk_head_ {
    uint32_t version; // goes on rising when the head is reused, so that an old handle shows
    uint32_t references, count;
    uint32_t stride, item_offset;
    uint32_t revision; // 0 until it is asked for
    uint64_t layout;
    uint64_t format; // of the field that its frozen blocks were rounded and hashed for, or 0
    rt_block *root;
    void *flat; // a frozen head's items as one array, once that is asked for
    struct rt_draft *draft;
    struct rt_blocks *source;
    struct rtk_head_ *next; // among the spare heads, the drafts or the unreferenced heads
    bool is_listed;         // as unreferenced
} rt_head;

typedef struct rt_draft {
    rt_arena *arena;
    rt_block *tail; // a list's last leaf if it may be changed, or NULL

    // A ring of the latest changes, by which an earlier version can be restored.
    uint8_t *log;
    uint32_t log_capacity, logged, next_in_log;
    uint32_t edits_in_a_row; // how many of the latest changes moved no items
    bool has_restored;       // an earlier version
    bool is_restored;        // so it never changes

    bool gave_pointer; // so it may change while its version stays the same
    rt_head *frozen;   // a copy of it, as of frozen_version
    uint32_t frozen_version;

    uint8_t *flat;
    uint32_t flat_capacity, flat_count, flat_version;
} rt_draft;

// Heads and frozen blocks. Local state can share the match's, so they may outlive their heap.
typedef struct rt_blocks {
    rt_pool pool;
    rt_memory orphan_memory;
    struct rt_head_slab *slabs;
    rt_head *spare, *unreferenced;
    size_t live_heads;
    rtk_heap *user; // whose call is running, or NULL
    uint32_t heaps; // that own or have adopted it
    bool is_orphan, is_collecting, has_lost_references;
} rt_blocks;

// Values of one type that the running call may write: see rt_lend.
typedef struct rt_lent {
    rtk_entity key;
    const struct rt_type *type;
    uint8_t *values;
    rt_mask rows;
} rt_lent;

typedef struct rt_last_change {
    rtk_entity key;
    uint32_t version; // that it started
} rt_last_change;

typedef struct rt_restored {
    rtk_entity key;
    rt_head *head;
} rt_restored;

// The containers of one match, or of one machine's local state.
struct rtk_heap {
    rt_memory *memory;
    rt_errors *errors;
    rt_blocks *own;    // NULL until it is needed
    rt_buffer adopted; // rt_blocks *
    uint32_t depth;    // of rt_heap_open
    rt_arena arena;
    rt_head *drafts;
    rt_idmap lent;
    rt_idmap restored;     // the earlier versions of drafts
    rt_idmap last_changes; // of each large item that the running call has changed
    rt_buffer owned;       // rt_head *, of the leaves that are being frozen
    rt_buffer spare_item;  // for game code to finish on when memory has run out
    uint32_t last_revision;
    bool has_lost_references;
    // The write check, or NULL. It gets the frozen items that the running call may only read.
    void (*check_items)(void *context, const void *items, size_t size);
    void *check_context;
    const void *last_checked;
};

void rt_heap_init(rtk_heap *heap, rt_memory *memory);
void rt_heap_free(rtk_heap *heap);
// False if memory ran out.
bool rt_heap_prepare(rtk_heap *heap);

// Lets this heap's values share the containers of another, even after that one is freed.
void rt_heap_adopt(rtk_heap *heap, const rtk_heap *other);
// Takes over from a heap that is about to be freed.
void rt_heap_inherit(rtk_heap *heap, const rtk_heap *old);
// Frees what it adopted and nothing uses any more. With `keeps_heads`, a stale handle still shows.
void rt_heap_trim(rtk_heap *heap, bool keeps_heads);

// Drafts exist, and nothing is freed, between these two.
void rt_heap_set_user(rtk_heap *heap, rtk_heap *user);
void rt_heap_end_drafts(rtk_heap *heap);

static inline void rt_heap_open(rtk_heap *self) {
    if (self->depth++ == 0 && self->own) {
        rt_heap_set_user(self, self);
    }
}

static inline void rt_heap_close(rtk_heap *self) {
    if (--self->depth == 0 && self->own) {
        rt_heap_end_drafts(self);
    }
}

// Both give NULL if memory ran out. A head starts empty, with no references.
rt_head *rt_new_head(rtk_heap *heap, uint64_t layout, uint64_t format);
rt_head *rt_new_draft(rtk_heap *heap, uint64_t layout, uint64_t format);
void rt_head_release(rt_head *head);

static inline rtk_form rt_form_of(uint64_t layout) {
    return (rtk_form)(layout >> 61);
}

static inline rtk_items rt_keys_of(uint64_t layout) {
    return (rtk_items){(rtk_kind)(layout >> 56 & 31), 0, (uint32_t)(layout >> 32 & 0xffffff)};
}

static inline uint32_t rt_item_size_of(uint64_t layout) {
    return (uint32_t)layout;
}

static inline bool rt_is_keyed(rtk_form form) {
    return form == RTK_FORM_SET || form == RTK_FORM_MAP;
}

static inline rt_block **rt_children(const rt_block *branch) {
    return (rt_block **)(void *)branch->entries;
}

static inline rt_head **rt_owned_heads(rt_block *leaf) {
    return (rt_head **)(void *)((uint8_t *)leaf + leaf->bytes) - leaf->owned_heads;
}

// Member by member, as one wide load would wait for the narrow stores of the change before.
static inline rtk_handle_ rt_load_handle(const void *container) {
    const uint8_t *at = container;
    rtk_handle_ handle;
    memcpy(&handle.count, at, sizeof handle.count);
    memcpy(&handle.height, at + offsetof(rtk_handle_, height), sizeof handle.height);
    memcpy(&handle.contents.head, at + offsetof(rtk_handle_, contents.head), sizeof(rt_head *));
    memcpy(&handle.contents.version, at + offsetof(rtk_handle_, contents.version),
           sizeof(uint32_t));
    memcpy(&handle.contents.check, at + offsetof(rtk_handle_, contents.check), sizeof(uint32_t));
    return handle;
}

// Tells a handle from bytes that were never set, before its pointer is followed.
static inline uint32_t rt_check_word(const rt_head *head, uint32_t version) {
    return (uint32_t)(uintptr_t)head ^ version ^ UINT32_C(0x6b43a9b5);
}

// NULL for an empty container, and for bytes that are no handle.
static inline rt_head *rt_head_of(rtk_contents_ contents) {
    return contents.check == rt_check_word(contents.head, contents.version) ? contents.head : NULL;
}

// Points a container at a head, or at none. A grid's size is left to the caller.
static inline void rt_store_head(void *container, rt_head *head) {
    rtk_contents_ contents = {0};
    if (head) {
        contents = (rtk_contents_){head, head->version, rt_check_word(head, head->version)};
    }
    memcpy((uint8_t *)container + offsetof(rtk_handle_, contents), &contents, sizeof contents);
    if (!head || rt_form_of(head->layout) != RTK_FORM_GRID) {
        memcpy(container, (uint32_t[2]){head ? head->count : 0, 0}, 2 * sizeof(uint32_t));
    }
}

#endif
