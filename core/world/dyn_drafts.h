// Versions of a dynamic container during one call. Game code copies handles unseen, so a draft is
// changed in place, and logs how to undo each change. The first use of a handle with an earlier
// version then restores that version as a head of its own. Pushing needs no new version, as an
// earlier handle has a lower count.
#ifndef RETICK_WORLD_DYN_DRAFTS_H
#define RETICK_WORLD_DYN_DRAFTS_H

#include "world/dyn_tree.h"

// A handle's items are the first `count` of a head's. With none, the head may be NULL.
typedef struct rt_contents {
    rt_head *head;
    uint32_t count;
} rt_contents;

// NULL, with an error for the running call, if that version is gone.
rt_head *rt_earlier_version(rt_head *head, uint32_t version);

// As with the fixed forms, a count that is too high means all the items, but for a grid none.
static inline uint32_t rt_count_in(const rt_head *head, rtk_handle_ handle) {
    if (rt_form_of(head->layout) == RTK_FORM_GRID) {
        uint64_t cells = (uint64_t)handle.count * handle.height;
        return cells <= head->count ? (uint32_t)cells : 0;
    }
    return handle.count < head->count ? handle.count : head->count;
}

static inline rt_contents rt_contents_of(const void *container) {
    rtk_handle_ handle = rt_load_handle(container);
    rt_head *head = rt_head_of(handle.contents);
    if (head && head->version != handle.contents.version) {
        head = rt_earlier_version(head, handle.contents.version);
    }
    return (rt_contents){head, head ? rt_count_in(head, handle) : 0};
}

// The same, but empty, with an error, unless it is a container of this heap with this layout.
rt_contents rt_usable_contents(rtk_heap *heap, const void *container, uint64_t layout);

// A new draft with those contents. NULL past a limit, or if memory ran out.
rt_head *rt_draft_from(rtk_heap *heap, rt_contents contents, uint64_t layout);
rt_head *rt_find_draft(rtk_heap *heap, const void *container, uint64_t layout);

// The container's head, if it is a draft that has just the container's items. Otherwise NULL.
static inline rt_head *rt_ready_draft(const void *container, uint64_t layout) {
    rtk_handle_ handle = rt_load_handle(container);
    rt_head *head = rt_head_of(handle.contents);
    bool is_ready = head && head->draft && head->version == handle.contents.version &&
                    head->layout == layout && rt_count_in(head, handle) == head->count;
    return is_ready ? head : NULL;
}

// The same, making one if need be. The caller logs each change but a push, and then stores the head
// in the container.
static inline rt_head *rt_draft_for(rtk_heap *self, const void *container, uint64_t layout) {
    rt_head *head = rt_ready_draft(container, layout);
    return head ? head : rt_find_draft(self, container, layout);
}

typedef enum rt_change_kind {
    RT_EDITED,   // the entry as it was
    RT_INSERTED, // the new entry, for its key
    RT_REMOVED,
} rt_change_kind;

// Starts a new version. Sets and maps need no index. False if memory ran out.
bool rt_log_change(rt_head *head, rt_change_kind kind, uint32_t index, const void *entry);
// The log's copy of the latest change's entry.
const uint8_t *rt_last_logged(const rt_head *head);

// The items of a list or a grid as one array. NULL if there are none, or memory ran out.
const uint8_t *rt_flat_items(rt_contents contents);
// Never NULL.
const char *rt_flat_text(rt_contents contents);

#endif
