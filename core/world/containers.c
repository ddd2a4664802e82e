// Changes text, lists, sets, maps and grids in place, leaving zero whatever falls out of use.
#include "world/keys.h"
#include "world/utf8.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

// Games can write to a count, so one past the capacity is taken to mean full.
static uint32_t in_use(uint32_t count, uint32_t capacity) {
    return count < capacity ? count : capacity;
}

static uint8_t *item(void *items, size_t size, size_t index) {
    return (uint8_t *)items + index * size;
}

// Items can be of any size, so they move in slices.
static void move_back(void *items, size_t size, uint32_t from, uint32_t to) {
    uint8_t slice[256];
    for (size_t offset = 0; offset < size && to < from; offset += sizeof slice) {
        size_t slice_size = smaller(sizeof slice, size - offset);
        memcpy(slice, item(items, size, from) + offset, slice_size);
        if (slice_size == size) {
            memmove(item(items, size, to + 1), item(items, size, to), (from - to) * size);
        } else {
            for (uint32_t i = from; i > to; i--) {
                memcpy(item(items, size, i) + offset, item(items, size, i - 1) + offset,
                       slice_size);
            }
        }
        memcpy(item(items, size, to) + offset, slice, slice_size);
    }
}

static void close_gap(void *items, size_t size, uint32_t count, uint32_t index) {
    memmove(item(items, size, index), item(items, size, index + 1), (count - index - 1) * size);
    memset(item(items, size, count - 1), 0, size);
}

bool rtk_text_format(char *text, size_t size, const char *format, ...) {
    if (size == 0) {
        return false;
    }
    // Formatting into a temporary buffer lets text of any usual size be its own argument, as when
    // appending to it.
    char aside[4096];
    char *out = size <= sizeof aside ? aside : text;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(out, size, format, arguments);
    va_end(arguments);

    bool whole = length >= 0 && (size_t)length < size;
    size_t kept = whole ? (size_t)length : length < 0 ? 0 : rt_utf8_prefix(out, size - 1);
    memmove(text, out, kept);
    memset(text + kept, 0, size - kept);
    return whole;
}

bool rtk_list_insert_(uint32_t *count, void *items, uint32_t capacity, size_t size, uint32_t index,
                      bool placed_at_end) {
    if (!placed_at_end || *count >= capacity) {
        return false;
    }
    if (index > *count) {
        memset(item(items, size, *count), 0, size);
        return false;
    }
    move_back(items, size, *count, index);
    *count += 1;
    return true;
}

bool rtk_list_remove_(uint32_t *count, void *items, uint32_t capacity, size_t size,
                      uint32_t index) {
    uint32_t used = in_use(*count, capacity);
    if (index >= used) {
        return false;
    }
    close_gap(items, size, used, index);
    *count = used - 1;
    return true;
}

static bool search(uint32_t count, const uint8_t *keys, size_t size, rtk_kind kind, rtk_key_ key,
                   uint32_t *index) {
    return rt_search_keys(keys, count, size, (rtk_items){kind, 0, (uint32_t)size}, key, index);
}

int32_t rtk_keys_find_(uint32_t count, const void *keys, uint32_t capacity, size_t size,
                       rtk_kind kind, rtk_key_ key) {
    uint32_t index;
    bool found = rt_key_fits(key, kind, size) &&
                 search(in_use(count, capacity), keys, size, kind, key, &index);
    return found ? (int32_t)index : -1;
}

int32_t rtk_keys_add_(uint32_t *count, void *keys, uint32_t capacity, size_t size, rtk_kind kind,
                      void *values, size_t value_size, rtk_key_ key) {
    if (!rt_key_fits(key, kind, size)) {
        return -1;
    }
    uint32_t used = in_use(*count, capacity);
    uint32_t index;
    if (search(used, keys, size, kind, key, &index)) {
        return (int32_t)index;
    }
    if (used == capacity) {
        return -1;
    }
    // The key is stored before anything moves, as its text may lie in this same container.
    rt_store_key(key, kind, size, item(keys, size, used));
    move_back(keys, size, used, index);
    if (values) {
        memset(item(values, value_size, used), 0, value_size);
        move_back(values, value_size, used, index);
    }
    *count = used + 1;
    return (int32_t)index;
}

bool rtk_keys_remove_(uint32_t *count, void *keys, uint32_t capacity, size_t size, rtk_kind kind,
                      void *values, size_t value_size, rtk_key_ key) {
    int32_t index = rtk_keys_find_(*count, keys, capacity, size, kind, key);
    if (index < 0) {
        return false;
    }
    if (values) {
        close_gap(values, value_size, in_use(*count, capacity), (uint32_t)index);
    }
    return rtk_list_remove_(count, keys, capacity, size, (uint32_t)index);
}

bool rtk_grid_resize_(uint32_t *width, uint32_t *height, void *cells, uint32_t capacity,
                      size_t size, uint32_t new_width, uint32_t new_height) {
    if ((uint64_t)new_width * new_height > capacity) {
        return false;
    }
    size_t columns = smaller(*width, new_width);
    size_t rows = columns == 0 ? 0 : smaller(smaller(*height, new_height), capacity / *width);
    for (size_t i = 0; i < rows; i++) {
        // Rows that spread out move last first, so that none lands on one that is still to move.
        size_t y = new_width > *width ? rows - 1 - i : i;
        uint8_t *row = item(cells, size, y * new_width);
        memmove(row, item(cells, size, y * *width), columns * size);
        memset(row + columns * size, 0, (new_width - columns) * size);
    }
    memset(item(cells, size, rows * new_width), 0, (capacity - rows * new_width) * size);
    *width = new_width;
    *height = new_height;
    return true;
}
