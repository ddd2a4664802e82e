// A machine's memory can be watched, without any effect on the game.
#include "support.h"

#include "sandbox/memory/sanitizer.h"
#include "sandbox/watch.h"

#include <stdio.h>

SUITE(watch);

static struct {
    size_t count;
    sandbox_access last;
    char place[128];
} seen;

static void note_access(void *box, const sandbox_access *access) {
    seen.count++;
    seen.last = *access;
    sandbox_format_place(box, sandbox_access_backtrace(), seen.place, sizeof seen.place);
}

static void watch_range(sandbox *box, const void *start, size_t size) {
    sandbox_span range = {(uintptr_t)start, size};
    cr_assert(sandbox_watch(box, &(sandbox_watch_desc){&range, 1, .watcher = note_access, box}));
    seen.count = 0;
}

static void assert_place(long line) {
    char expected[32];
    snprintf(expected, sizeof expected, "watched.cpp:%ld", line);
    cr_assert_str_eq(seen.place, expected);
}

Test(watch, only_the_games_accesses_to_the_range_are_reported) {
    sandbox *box = start(load(FIXTURE("watched")), 1);
    volatile int *cells = sandbox_symbol(box, "cells");
    watch_range(box, (const int *)&cells[2], sizeof *cells);
    run(box, "store", 1);
    run(box, "store", 3);
    cells[2] = 1;
    cr_assert_eq(seen.count, 0);
    assert_place(run(box, "store", 2));
    cr_assert(seen.last.writes && !seen.last.reads && seen.last.size == 4);
    assert_place(run(box, "add", 2));
    cr_assert(seen.last.writes && seen.last.reads && seen.last.is_atomic);
    assert_place(run(box, "load_wide", 0));
    cr_assert(!seen.last.writes && seen.last.address == (uintptr_t)cells && seen.last.size == 16);
    cr_assert(seen.count == 3 && cells[2] == 8);
}

Test(watch, an_access_in_a_library_has_the_games_line) {
    sandbox *box = start(load(FIXTURE("watched")), 1);
    const char *text = sandbox_symbol(box, "text");
    watch_range(box, text + 40, 1);
    // The address sanitizer's memset lies in this program, so its accesses count as Retick's own.
    for (long size = 100; !HAS_ASAN && size <= 10000; size *= 100) {
        *seen.place = '\0';
        assert_place(run(box, "clear_text", size));
        cr_assert(!seen.last.is_in_game && text[size - 1] == 'x' && text[size] == 0);
    }
    watch_range(box, run_for_pointer(box, "numbers_address", 0), sizeof(int));
    assert_place(run(box, "assign_numbers", 5));
}

Test(watch, the_stack_and_thread_locals_can_be_watched) {
    sandbox *box = start(load(FIXTURE("watched")), 1);
    const char *entries[] = {"use_local", "store_thread_local"};
    for (size_t i = 0; i < 2; i++) {
        long address = run(box, entries[i], 5);
        watch_range(box, as_pointer((uintptr_t)address), sizeof address);
        cr_assert_eq(run(box, entries[i], 6), address);
        cr_assert(seen.count >= 2 && seen.last.is_in_game);
    }
}

Test(watch, a_stripped_library_gives_the_offset_and_the_function) {
    sandbox *box = start(load(FIXTURE("descriptors")), 1);
    sandbox_watch(box, &(sandbox_watch_desc){.only_writes = true, .watcher = note_access, box});
    run(box, "bump_static", 1);
    assert_contains(seen.place, "descriptors.so+0x");
    assert_contains(seen.place, " in bump_static");
}

Test(watch, system_calls_can_use_watched_memory) {
    sandbox *box = start(load(FIXTURE("watched")), 1);
    const char *text = sandbox_symbol(box, "text");
    run(box, "store", 0);
    sandbox_watch(box, &(sandbox_watch_desc){.includes_hooks = true, .watcher = note_access, box});
    cr_assert_eq(run(box, "pass_through_kernel", 0), 32);
    cr_assert(seen.last.writes && seen.last.size == 32 && text[10000] == 7);
}

Test(watch, a_watch_ends_after_its_limit_of_faults) {
    sandbox *box = start(load(FIXTURE("watched")), 1);
    long block = run(box, "allocate", 8);
    sandbox_span range = {(uintptr_t)block, 1};
    sandbox_watch(box, &(sandbox_watch_desc){&range, 1, .max_faults = 3, note_access, box});
    for (long i = 1; i <= 10; i++) {
        cr_assert_eq((uint8_t)run(box, "touch", block), (uint8_t)(environment_of(1).heap_fill + i));
    }
    cr_assert_eq(seen.count, 3);
    cr_assert_not(sandbox_unwatch());
}

typedef struct written {
    uintptr_t wanted;
    bool has_wanted;
    size_t pages;
} written;

static void note_pages(void *context, sandbox_span pages) {
    written *self = context;
    self->has_wanted |= self->wanted - pages.start < pages.size;
    self->pages += pages.size / PAGE_BYTES;
}

static written take(sandbox *box, long wanted) {
    written self = {.wanted = (uintptr_t)wanted};
    sandbox_take_written_pages(box, note_pages, &self);
    return self;
}

Test(watch, each_way_to_change_a_page_marks_it_as_written) {
    sandbox *box = start(load(FIXTURE("watched")), 1);
    long block = run(box, "allocate", 8 * MIB), mapping = run(box, "map", MIB);
    long text = (long)sandbox_symbol(box, "text");
    cr_assert(take(box, block).has_wanted);
    cr_assert_eq(take(box, 0).pages, 0);
    const long targets[] = {block + 50000, mapping + 50000, text};
    for (size_t i = 0; i < 3; i++) {
        run(box, "touch", targets[i]);
        written found = take(box, targets[i]);
        cr_assert(found.has_wanted && found.pages == 1);
    }
    cr_assert_eq(run(box, "pass_through_kernel", 0), 32);
    cr_assert(take(box, text + 10000).has_wanted);
    run(box, "release", block);
    cr_assert(take(box, block + (long)MIB).has_wanted);
    run(box, "forbid", mapping);
    take(box, 0);
    run_to_fault(box, "touch", mapping);
}

Test(watch, scattered_writes_take_a_bounded_number_of_mappings) {
    sandbox *box = start(load(FIXTURE("watched")), 0);
    long block = run(box, "allocate", 64 * MIB);
    take(box, 0);
    run(box, "touch_every_other_page", block);
    FILE *maps = fopen("/proc/self/maps", "r");
    size_t count = 0;
    for (int next; (next = fgetc(maps)) != EOF;) {
        count += next == '\n';
    }
    fclose(maps);
    cr_assert_lt(count, 8192);
    cr_assert(take(box, block + 64 * (long)MIB - 8192).has_wanted);
}
