// Keeps a set of addresses as a sorted list of ranges.
#include "sandbox/machine/free_ranges.h"

#include <string.h>

static uintptr_t end_of(sandbox_span range) {
    return range.start + range.size;
}

uintptr_t free_ranges_find(const free_ranges *self, size_t size) {
    for (size_t i = 0; i < self->count; i++) {
        if (self->items[i].size >= size) {
            return self->items[i].start;
        }
    }
    return 0;
}

// The index of the first range that ends at or after the address.
static size_t first_reaching(const free_ranges *self, uintptr_t address) {
    size_t low = 0, high = self->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (end_of(self->items[middle]) < address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool free_ranges_hold(const free_ranges *self, sandbox_span range) {
    size_t at = first_reaching(self, range.start);
    return at < self->count && self->items[at].start <= range.start &&
           range.size <= end_of(self->items[at]) - range.start;
}

// Takes out the ranges that overlap or touch this one, and returns what they all cover together.
static sandbox_span take_touching(free_ranges *self, size_t at, sandbox_span range) {
    uintptr_t start = range.start, end = end_of(range);
    size_t last = at;
    for (; last < self->count && self->items[last].start <= end_of(range); last++) {
        start = self->items[last].start < start ? self->items[last].start : start;
        end = end_of(self->items[last]) > end ? end_of(self->items[last]) : end;
    }
    if (last > at) {
        memmove(self->items + at, self->items + last, (self->count - last) * sizeof range);
        self->count -= last - at;
    }
    return (sandbox_span){start, end - start};
}

static void insert(free_ranges *self, size_t at, sandbox_span range) {
    if (range.size > 0) {
        (void)ARRAY_PUSH(self);
        memmove(self->items + at + 1, self->items + at, (self->count - 1 - at) * sizeof range);
        self->items[at] = range;
    }
}

void free_ranges_remove(free_ranges *self, sandbox_span range) {
    size_t at = first_reaching(self, range.start);
    sandbox_span all = take_touching(self, at, range);
    insert(self, at, (sandbox_span){end_of(range), end_of(all) - end_of(range)});
    insert(self, at, (sandbox_span){all.start, range.start - all.start});
}

void free_ranges_add(free_ranges *self, sandbox_span range) {
    size_t at = first_reaching(self, range.start);
    insert(self, at, take_touching(self, at, range));
}
