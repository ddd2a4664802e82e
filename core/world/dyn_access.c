// The functions behind the macros of <retick/dynamic.h>.
#include "world/dyn_drafts.h"

#include "world/keys.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    USUAL_TEXT_BYTES = 256
};

// When memory has run out the match is over anyway, but game code still needs an item to finish on.
static void *spare_item(rtk_heap *heap, size_t size) {
    return heap && heap->memory->exhausted && size <= heap->spare_item.size
               ? memset(heap->spare_item.data, 0, size)
               : NULL;
}

// ---- Reading

static rt_contents readable(const void *container, size_t size) {
    rt_contents contents = rt_contents_of(container);
    return contents.count && rt_item_size_of(contents.head->layout) == size ? contents
                                                                            : (rt_contents){0};
}

// What is left to read of a container whose items were lost for want of memory.
static const void *missing_item(const void *container, size_t size, bool is_in_range) {
    const rt_head *head = rt_head_of(rt_load_handle(container).contents);
    return head && is_in_range ? spare_item(head->source->user, size) : NULL;
}

static inline void check_items(const rt_head *head, const void *items, size_t size) {
    rtk_heap *heap = head->source->user;
    if (heap && heap->check_items && heap->last_checked != items) {
        heap->last_checked = items;
        heap->check_items(heap->check_context, items, size);
    }
}

static inline const uint8_t *entry_at(const rt_head *head, uint32_t index, uint32_t *run) {
    const rt_block *leaf;
    if (rt_is_keyed(rt_form_of(head->layout))) {
        leaf = rt_leaf_at(head, &index);
    } else {
        leaf = rt_list_leaf(head->root, index);
        index %= RT_LEAF_ITEMS;
    }
    if (leaf->source) {
        check_items(head, leaf->entries, (size_t)leaf->count * head->stride);
    }
    *run = leaf->count - index;
    return leaf->entries + (size_t)index * head->stride;
}

rtk_handle_ rtk_dyn_handle_(const void *container) {
    return rt_load_handle(container);
}

rtk_dyn_run_ rtk_dyn_run_at_(rtk_handle_ handle, size_t size, uint32_t index) {
    rt_contents contents = readable(&handle, size);
    if (index >= contents.count) {
        return (rtk_dyn_run_){.end = index};
    }
    const rt_head *head = contents.head;
    uint32_t run;
    const char *entry = (const char *)entry_at(head, index, &run);
    uint32_t end = index + run < contents.count ? index + run : contents.count;
    return (rtk_dyn_run_){entry, &head->version, head->version,
                          end,   head->stride,   head->item_offset};
}

const void *rtk_dyn_at_(const void *container, size_t size, uint32_t index) {
    rt_contents contents = readable(container, size);
    return index < contents.count
               ? entry_at(contents.head, index, &(uint32_t){0}) + contents.head->item_offset
               : missing_item(container, size, index < rt_load_handle(container).count);
}

const void *rtk_dyn_key_at_(const void *map, size_t size, uint32_t index) {
    rt_contents contents = readable(map, size);
    return index < contents.count
               ? entry_at(contents.head, index, &(uint32_t){0})
               : missing_item(map, RTK_MAX_DYN_KEY_BYTES, index < rt_load_handle(map).count);
}

// Past any count, outside the grid.
static uint32_t cell_index(const void *grid, uint32_t x, uint32_t y) {
    rtk_handle_ size = rt_load_handle(grid);
    uint64_t index = (uint64_t)y * size.count + x;
    return x < size.count && y < size.height && index < UINT32_MAX ? (uint32_t)index : UINT32_MAX;
}

const void *rtk_dyn_cell_(const void *grid, size_t size, uint32_t x, uint32_t y) {
    rt_contents contents = readable(grid, size);
    uint32_t index = cell_index(grid, x, y);
    return index < contents.count ? entry_at(contents.head, index, &(uint32_t){0})
                                  : missing_item(grid, size, index != UINT32_MAX);
}

const void *rtk_dyn_items_(const void *container, size_t size) {
    rt_contents contents = readable(container, size);
    const void *items = rt_flat_items(contents);
    if (items && contents.head && !contents.head->draft) {
        check_items(contents.head, items, contents.count * size);
    }
    return items;
}

const char *rtk_dyn_text_get(const rtk_dyn_text *text) {
    rt_contents contents = readable(text, 1);
    const char *bytes = rt_flat_text(contents);
    if (*bytes && contents.head && !contents.head->draft) {
        check_items(contents.head, bytes, contents.count);
    }
    return bytes;
}

static bool fits(rtk_key_ key, uint64_t layout) {
    return rt_key_fits(key, rt_keys_of(layout).kind, rt_keys_of(layout).size);
}

// A lowered count hides the highest keys.
static const uint8_t *find(rt_contents contents, rtk_key_ key) {
    const rt_head *head = contents.head;
    const uint8_t *entry =
        contents.count && fits(key, head->layout) ? rt_map_find(head, key) : NULL;
    if (entry && contents.count < head->count) {
        rtk_items keys = rt_keys_of(head->layout);
        const uint8_t *hidden = entry_at(head, contents.count, &(uint32_t){0});
        return rt_compare_keys(keys.kind, keys.size, entry, hidden) < 0 ? entry : NULL;
    }
    return entry;
}

const void *rtk_dyn_get_(const void *map, size_t size, rtk_key_ key) {
    rt_contents contents = readable(map, size);
    const uint8_t *entry = find(contents, key);
    if (entry && !contents.head->draft) {
        check_items(contents.head, entry, contents.head->stride);
    }
    return entry ? entry + contents.head->item_offset : NULL;
}

uint32_t rtk_dyn_revision_(rtk_heap *heap, const void *container) {
    rt_contents contents = rt_contents_of(container);
    rt_head *head = contents.head;
    if (contents.count == 0) {
        return 0;
    }
    bool is_lasting = !head->draft && contents.count == head->count;
    if (is_lasting && head->revision) {
        return head->revision;
    }
    heap->last_revision = heap->last_revision % UINT32_MAX + 1;
    head->revision = is_lasting ? heap->last_revision : head->revision;
    return heap->last_revision;
}

// ---- Any container

void rtk_dyn_clear_(void *container) {
    rt_store_head(container, NULL);
}

void rtk_dyn_assign_(void *to, const void *from) {
    memmove(to, from, sizeof(rtk_handle_));
}

static bool has_room(rtk_heap *heap, uint64_t count) {
    return count <= RTK_MAX_DYN_ITEMS ||
           !rt_fail(heap->errors, RTK_LIMIT, "a dynamic container has room for %d items",
                    RTK_MAX_DYN_ITEMS);
}

static uint32_t count_of(rtk_heap *heap, const void *container, uint64_t layout) {
    return rt_usable_contents(heap, container, layout).count;
}

// ---- Lists

// The log takes the item's old value, so the item is then free to change.
static inline uint8_t *edit(rtk_heap *heap, void *list, uint64_t layout, uint32_t index) {
    rt_head *draft = index < rt_contents_of(list).count ? rt_draft_for(heap, list, layout) : NULL;
    uint8_t *item = draft && index < draft->count ? rt_list_edit(draft, index) : NULL;
    if (!item || !rt_log_change(draft, RT_EDITED, index, item)) {
        return NULL;
    }
    rt_store_head(list, draft);
    return item;
}

static void *lend_item(rtk_heap *heap, void *list, uint64_t layout, uint32_t index,
                       bool is_in_range) {
    void *item = edit(heap, list, layout, index);
    if (item) {
        rt_load_handle(list).contents.head->draft->gave_pointer = true;
    }
    return item || !is_in_range ? item : spare_item(heap, rt_item_size_of(layout));
}

void *rtk_dyn_edit_(rtk_heap *heap, void *list, uint64_t layout, uint32_t index) {
    return lend_item(heap, list, layout, index, index < rt_load_handle(list).count);
}

bool rtk_dyn_set_(rtk_heap *heap, void *list, uint64_t layout, uint32_t index, const void *item) {
    uint8_t *place = edit(heap, list, layout, index);
    return place && memmove(place, item, rt_item_size_of(layout));
}

// With NULL items it adds zeroes.
bool rtk_dyn_append_(rtk_heap *heap, void *list, uint64_t layout, const void *items,
                     uint32_t count) {
    rt_head *draft = count ? rt_draft_for(heap, list, layout) : NULL;
    if (!draft) {
        return count == 0;
    }
    bool is_added =
        has_room(heap, (uint64_t)draft->count + count) && rt_list_append(draft, items, count);
    if (draft->count || !heap->memory->exhausted) {
        rt_store_head(list, draft);
    }
    return is_added;
}

bool rtk_dyn_push_(rtk_heap *heap, void *list, uint64_t layout, const void *item) {
    rt_head *draft = rt_ready_draft(list, layout);
    rt_block *tail = draft ? draft->draft->tail : NULL;
    if (!tail || tail->count == tail->capacity) {
        return rtk_dyn_append_(heap, list, layout, item, 1);
    }
    uint8_t *place = tail->entries + (size_t)tail->count++ * draft->stride;
    memcpy(list, &(uint32_t){++draft->count}, sizeof draft->count);
    return draft->stride == sizeof(uint32_t) ? memmove(place, item, sizeof(uint32_t))
                                             : memmove(place, item, draft->stride);
}

bool rtk_dyn_insert_(rtk_heap *heap, void *list, uint64_t layout, uint32_t index,
                     const void *item) {
    uint32_t count = count_of(heap, list, layout);
    if (index >= count) {
        return index == count && rtk_dyn_append_(heap, list, layout, item, 1);
    }
    rt_head *draft = has_room(heap, count + 1) ? rt_draft_for(heap, list, layout) : NULL;
    if (!draft || !rt_log_change(draft, RT_INSERTED, index, item)) {
        return false;
    }
    // The item may lie in this same list, so it is taken from the log.
    const uint8_t *logged = rt_last_logged(draft);
    uint8_t *place = rt_list_insert(draft, index);
    rt_store_head(list, draft);
    return place && memcpy(place, logged, draft->stride);
}

bool rtk_dyn_remove_(rtk_heap *heap, void *list, uint64_t layout, uint32_t index) {
    rt_head *draft = index < count_of(heap, list, layout) ? rt_draft_for(heap, list, layout) : NULL;
    if (!draft) {
        return false;
    }
    const uint8_t *entry = entry_at(draft, index, &(uint32_t){0});
    bool is_removed =
        rt_log_change(draft, RT_REMOVED, index, entry) && rt_list_remove(draft, index);
    rt_store_head(list, draft);
    return is_removed;
}

bool rtk_dyn_resize_(rtk_heap *heap, void *list, uint64_t layout, uint32_t count) {
    uint32_t before = count_of(heap, list, layout);
    if (count > before) {
        return rtk_dyn_append_(heap, list, layout, NULL, count - before);
    }
    memcpy(list, &count, sizeof count);
    return true;
}

static void copy_range(const rt_head *head, uint32_t first, uint32_t count, uint8_t *to) {
    for (uint32_t run; count > 0; first += run, count -= run, to += (size_t)run * head->stride) {
        const uint8_t *items = entry_at(head, first, &run);
        run = run < count ? run : count;
        memcpy(to, items, (size_t)run * head->stride);
    }
}

// Room for `copies` times the items, the first of which it is filled with.
static uint8_t *scratch_items(rtk_heap *heap, rt_contents contents, uint32_t copies) {
    uint8_t *items = rt_arena_array(&heap->arena, copies * contents.count, contents.head->stride);
    if (items) {
        copy_range(contents.head, 0, contents.count, items);
    }
    return items;
}

static bool replace_items(rtk_heap *heap, void *list, uint64_t layout, const void *items,
                          uint32_t count) {
    rtk_handle_ fresh = {0};
    if (!items || !rtk_dyn_append_(heap, &fresh, layout, items, count)) {
        return false;
    }
    rtk_dyn_assign_(list, &fresh);
    return true;
}

bool rtk_dyn_shuffle_(rtk_heap *heap, void *list, uint64_t layout, rtk_random *random) {
    rt_contents contents = rt_usable_contents(heap, list, layout);
    uint8_t *items = contents.count ? scratch_items(heap, contents, 1) : NULL;
    if (items) {
        rtk_list_shuffle_(contents.count, items, contents.count, contents.head->stride, random);
    }
    return contents.count == 0 || replace_items(heap, list, layout, items, contents.count);
}

// Merges each pair of sorted runs of `run` bytes.
static void merge_runs(const uint8_t *from, uint8_t *to, size_t bytes, size_t run, size_t size,
                       int (*compare)(const void *, const void *)) {
    for (size_t out = 0; out < bytes;) {
        size_t middle = run < bytes - out ? out + run : bytes;
        size_t end = run < bytes - middle ? middle + run : bytes;
        for (size_t left = out, right = middle; out < end; out += size) {
            bool takes_left =
                right == end || (left < middle && compare(from + left, from + right) <= 0);
            size_t *taken = takes_left ? &left : &right;
            memcpy(to + out, from + *taken, size);
            *taken += size;
        }
    }
}

bool rtk_dyn_sort_(rtk_heap *heap, void *list, uint64_t layout,
                   int (*compare)(const void *, const void *)) {
    rt_contents contents = rt_usable_contents(heap, list, layout);
    uint8_t *items = contents.count ? scratch_items(heap, contents, 2) : NULL;
    size_t size = rt_item_size_of(layout), bytes = contents.count * size, sorted = 0;
    for (size_t run = size; items && run < bytes; run *= 2, sorted = bytes - sorted) {
        merge_runs(items + sorted, items + (bytes - sorted), bytes, run, size, compare);
    }
    return contents.count == 0 ||
           (items && replace_items(heap, list, layout, items + sorted, contents.count));
}

// ---- Sets and maps

void *rtk_dyn_add_(rtk_heap *heap, void *map, uint64_t layout, rtk_key_ key) {
    if (!fits(key, layout)) {
        return NULL;
    }
    rt_contents contents = rt_usable_contents(heap, map, layout);
    const uint8_t *found = find(contents, key);
    if ((found && rt_form_of(layout) == RTK_FORM_SET) ||
        (!found && !has_room(heap, contents.count + 1))) {
        return (void *)found;
    }
    rt_head *draft = rt_draft_for(heap, map, layout);
    uint8_t *entry = !draft ? NULL : found ? rt_map_edit(draft, key) : rt_map_insert(draft, key);
    if (!entry || !rt_log_change(draft, found ? RT_EDITED : RT_INSERTED, 0, entry)) {
        return rt_form_of(layout) == RTK_FORM_MAP ? spare_item(heap, rt_item_size_of(layout))
                                                  : NULL;
    }
    draft->draft->gave_pointer |= rt_form_of(layout) == RTK_FORM_MAP;
    rt_store_head(map, draft);
    return entry + draft->item_offset;
}

bool rtk_dyn_erase_(rtk_heap *heap, void *map, uint64_t layout, rtk_key_ key) {
    const uint8_t *entry = find(rt_usable_contents(heap, map, layout), key);
    rt_head *draft = entry ? rt_draft_for(heap, map, layout) : NULL;
    if (!draft) {
        return false;
    }
    bool is_removed = rt_log_change(draft, RT_REMOVED, 0, entry) && rt_map_remove(draft, key);
    rt_store_head(map, draft);
    return is_removed;
}

// ---- Grids

void *rtk_dyn_edit_cell_(rtk_heap *heap, void *grid, uint64_t layout, uint32_t x, uint32_t y) {
    uint32_t index = cell_index(grid, x, y);
    return lend_item(heap, grid, layout, index, index != UINT32_MAX);
}

static bool append_range(rt_head *draft, const rt_head *from, uint32_t first, uint32_t count) {
    bool is_whole = true;
    for (uint32_t run; is_whole && count > 0; first += run, count -= run) {
        const uint8_t *items = entry_at(from, first, &run);
        run = run < count ? run : count;
        is_whole = rt_list_append(draft, items, run);
    }
    return is_whole;
}

bool rtk_dyn_grid_resize_(rtk_heap *heap, void *grid, uint64_t layout, uint32_t width,
                          uint32_t height) {
    if (!has_room(heap, (uint64_t)width * height)) {
        return false;
    }
    rtk_handle_ old = rt_load_handle(grid), resized = {0};
    rt_contents contents = rt_usable_contents(heap, grid, layout);
    uint32_t cells = width * height;
    uint32_t columns = old.count < width ? old.count : width;
    uint32_t rows = contents.count == 0 ? 0 : old.height < height ? old.height : height;
    if (cells > 0 && cells == contents.count && width == old.count) {
        return true;
    }
    if (cells > 0) {
        // With the same width, the rows that stay are shared.
        contents.count = width == old.count ? rows * width : 0;
        rt_head *draft = rt_draft_from(heap, contents, layout);
        bool is_whole = draft != NULL;
        for (uint32_t y = 0; is_whole && width != old.count && y < rows; y++) {
            is_whole = append_range(draft, contents.head, y * old.count, columns) &&
                       rt_list_append(draft, NULL, width - columns);
        }
        if (!is_whole || !rt_list_append(draft, NULL, cells - draft->count)) {
            return false;
        }
        rt_store_head(&resized, draft);
    }
    rtk_dyn_assign_(grid, &(rtk_handle_){width, height, resized.contents});
    return true;
}

// ---- Text

bool rtk_dyn_format_(rtk_heap *heap, rtk_dyn_text *text, bool appends, const char *format, ...) {
    char usual[USUAL_TEXT_BYTES], *bytes = usual;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(usual, sizeof usual, format, arguments);
    va_end(arguments);
    if (length >= USUAL_TEXT_BYTES && (bytes = rt_arena_alloc(&heap->arena, (size_t)length + 1))) {
        va_start(arguments, format);
        vsnprintf(bytes, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    if (length < 0 || !bytes) {
        return false;
    }
    uint32_t count = (uint32_t)strlen(bytes);
    return appends ? rtk_dyn_append_(heap, text, RT_TEXT_LAYOUT, bytes, count)
                   : replace_items(heap, text, RT_TEXT_LAYOUT, bytes, count);
}
