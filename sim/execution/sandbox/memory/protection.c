// Stores a byte of flags for each page of a slot, in a table that costs nothing until it is used.
#include "sandbox/memory/protection.h"

#include "base/memory.h"
#include "sandbox/memory/address_space.h"

#include <string.h>
#include <sys/mman.h>

#define SLOT_PAGES (SLOT_BYTES / PAGE_BYTES)

enum {
    READ_WRITE = PROT_READ | PROT_WRITE,
    // Each run of written pages takes two of the 65,530 mappings that the kernel allows a process.
    // After every so many runs, pages are marked in groups that are 16 times larger.
    RUNS_FOR_EACH_GROUP_SIZE = 2048,
};

typedef struct page_table {
    uint8_t *flags; // NULL until the first use
    size_t written_runs;
} page_table;

typedef struct page_range {
    page_table *table; // NULL outside the slots
    uintptr_t slot_start;
    size_t first, end;
} page_range;

static page_table tables[SANDBOX_SLOTS];
static size_t written_runs; // of all slots

static page_range pages_of(sandbox_span span) {
    if (!sandbox_is_machine_address(span.start) || span.size == 0) {
        return (page_range){0};
    }
    size_t offset = span.start % SLOT_BYTES;
    size_t end = span.size < SLOT_BYTES - offset ? offset + span.size : SLOT_BYTES;
    return (page_range){&tables[(span.start - FIRST_SLOT) / SLOT_BYTES], span.start - offset,
                        offset / PAGE_BYTES, align_up(end, PAGE_BYTES) / PAGE_BYTES};
}

static sandbox_span span_of(page_range pages, size_t first, size_t end) {
    return (sandbox_span){pages.slot_start + first * PAGE_BYTES, (end - first) * PAGE_BYTES};
}

static uint8_t *flags_of(page_table *table) {
    if (table && !table->flags) {
        void *mapped =
            mmap(NULL, SLOT_PAGES, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        table->flags = must_have(mapped == MAP_FAILED ? NULL : mapped);
    }
    return table ? table->flags : NULL;
}

unsigned protection_flags(uintptr_t address) {
    page_range page = pages_of((sandbox_span){address, 1});
    return page.table && page.table->flags ? page.table->flags[page.first] : 0;
}

static int access_for(unsigned flags) {
    unsigned watched = flags & PAGE_OPEN ? 0 : flags & PAGE_WATCHED;
    return flags & PAGE_LEFT_ALONE         ? -1
           : watched & PAGE_READS_WATCHED  ? PROT_NONE
           : watched || flags & PAGE_CLEAN ? PROT_READ
                                           : READ_WRITE;
}

// The kernel refuses if the process has too many mappings. Opening the whole run of protected
// pages around these needs no new one.
static void give_up_around(page_range pages, size_t first, size_t end) {
    uint8_t *flags = pages.table->flags;
    while (first > 0 && flags[first - 1] && !(flags[first - 1] & PAGE_LEFT_ALONE)) {
        first--;
    }
    while (end < SLOT_PAGES && flags[end] && !(flags[end] & PAGE_LEFT_ALONE)) {
        end++;
    }
    memset(flags + first, 0, end - first);
    sandbox_span span = span_of(pages, first, end);
    mprotect(as_pointer(span.start), span.size, READ_WRITE);
}

void protection_change(sandbox_span span, unsigned set, unsigned cleared) {
    page_range pages = pages_of(span);
    uint8_t *flags = flags_of(pages.table);
    for (size_t first = pages.first, end = first; first < pages.end; first = end) {
        int access = access_for((flags[first] & ~cleared) | set);
        bool changes = false;
        for (; end < pages.end && access_for((flags[end] & ~cleared) | set) == access; end++) {
            changes |= access_for(flags[end]) != access;
            flags[end] = (uint8_t)((flags[end] & ~cleared) | set);
        }
        sandbox_span run = span_of(pages, first, end);
        if (changes && access >= 0 && mprotect(as_pointer(run.start), run.size, access) != 0) {
            give_up_around(pages, first, end);
        }
    }
}

// ---- Pages that were written

void protection_mark_written(uintptr_t address) {
    size_t level = written_runs / RUNS_FOR_EACH_GROUP_SIZE;
    size_t size = PAGE_BYTES << 4 * (level < 5 ? level : 5);
    sandbox_span group = {align_down(address, size), size};
    page_table *table = pages_of(group).table;
    if (table &&
        protection_flags(group.start - 1) & protection_flags(group.start + size) & PAGE_CLEAN) {
        table->written_runs++;
        written_runs++;
    }
    protection_change(group, 0, PAGE_CLEAN);
}

static bool is_clean(uint8_t flags) {
    return (flags & (PAGE_CLEAN | PAGE_UNTRACKED)) == PAGE_CLEAN;
}

static size_t skip_clean(const uint8_t *flags, size_t at, size_t end) {
    for (uint64_t eight; at + sizeof eight <= end; at += sizeof eight) {
        memcpy(&eight, flags + at, sizeof eight);
        if (eight != PAGE_CLEAN * 0x0101010101010101u) {
            break;
        }
    }
    while (at < end && is_clean(flags[at])) {
        at++;
    }
    return at;
}

void protection_take_written(sandbox_span span, void (*visit)(void *context, sandbox_span pages),
                             void *context) {
    page_range pages = pages_of(span);
    const uint8_t *flags = flags_of(pages.table);
    if (!flags) {
        return;
    }
    written_runs -= pages.table->written_runs;
    pages.table->written_runs = 0;
    size_t end = pages.first;
    for (size_t first; (first = skip_clean(flags, end, pages.end)) < pages.end;) {
        for (end = first; end < pages.end && !is_clean(flags[end]);) {
            end++;
        }
        protection_change(span_of(pages, first, end), PAGE_CLEAN, 0);
        visit(context, span_of(pages, first, end));
    }
}

// ---- The game's own mappings

void protection_note_mapping(sandbox_span span, int access) {
    page_range pages = pages_of(span);
    if (!pages.table || (!pages.table->flags && access == READ_WRITE)) {
        return;
    }
    // The pages are writable now, as open ones are, so those that are watched get closed again.
    uint8_t *flags = flags_of(pages.table);
    unsigned kind = access == READ_WRITE ? 0 : access & PROT_WRITE ? PAGE_UNTRACKED : PAGE_CONSTANT;
    for (size_t i = pages.first; i < pages.end; i++) {
        flags[i] = (uint8_t)((flags[i] & PAGE_WATCHED) | PAGE_OPEN | kind);
    }
    protection_change(span, 0, PAGE_OPEN);
}

void protection_forget(uintptr_t slot_start) {
    page_table *table = &tables[(slot_start - FIRST_SLOT) / SLOT_BYTES];
    if (table->flags) {
        munmap(table->flags, SLOT_PAGES);
    }
    written_runs -= table->written_runs;
    *table = (page_table){0};
}
