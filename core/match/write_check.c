// Checksums what game code was given, and reports the first illegal write.
#include "match/write_check.h"

#include "world/hash.h"

#include <retick/containers.h>

#include <string.h>

enum {
    MAX_READ_ONLY = 4096,     // ranges kept for one call
    MIN_WATCHED = 64,         // pages, so that a kept pointer's page isn't reused at once
    MAX_IDLE_BYTES = 1 << 18, // of those
    BUDGET_BYTES = 1 << 20,   // for one match
    LARGE_BYTES = 1 << 14,    // more is too slow to checksum in every call
    SMALL_ROW_BYTES = 256,
    PAGE_OVERHEAD_BYTES = 64,
    TEXT_BYTES = 512,
};

typedef struct read_only_range {
    const rt_type *type; // NULL for the items of a dynamic container
    const void *values;
    size_t size;
    uint64_t checksum;
} read_only_range;

typedef struct page_address {
    uint32_t column, index;
    rt_page *replaced; // the watched page that it is a copy of, or NULL
} page_address;

typedef struct watched_page {
    rt_page *page;
    uint32_t column;
} watched_page;

static void check_items(void *context, const void *items, size_t size);

void rt_write_check_init(rt_write_check *check, rtk_match *match, rt_store *live) {
    if (rt_wants(&match->notifier, RTK_NOTE_CHECK_WRITES)) {
        *check = (rt_write_check){match, live, live->storage, .random = rtk_random_seeded(1),
                                  .budget_bytes = BUDGET_BYTES};
        check->read_only = check->writable = check->large_writable = check->watched =
            rt_growing(&match->memory);
        live->storage->write_check = check;
        live->storage->heap.check_items = check_items;
        live->storage->heap.check_context = check;
    }
}

void rt_write_check_free(rt_write_check *check) {
    for (uint32_t i = 0; i < RT_COUNT(check->watched, watched_page); i++) {
        watched_page item = RT_ITEMS(check->watched, watched_page)[i];
        rt_page_release(check->storage, item.page, item.column);
    }
    rt_buffer_free(&check->read_only);
    rt_buffer_free(&check->writable);
    rt_buffer_free(&check->large_writable);
    rt_buffer_free(&check->watched);
}

// Picks at random, so that on average no more than the allowance is checksummed.
static bool is_sampled(rt_write_check *check, size_t size, size_t allowance) {
    return size <= allowance || rtk_random_bits(&check->random) % size < allowance;
}

// ---- Reports

// No rollback undoes such a write, so it counts even in a predicted tick. Once memory has run out,
// game code is given shared rows to write.
static void report(rt_write_check *check, const rt_type *type, const rtk_declaration *code,
                   const char *text) {
    if (!check->has_reported && !check->match->memory.exhausted) {
        check->has_reported = true;
        rt_notifier notifier = check->match->notifier;
        notifier.predicted = false;
        RT_NOTE(&notifier, RTK_NOTE_ERROR, .text = text, .code = code,
                .type = type ? type->info.type : NULL);
    }
}

static void report_read_only(rt_write_check *check, const rt_type *type,
                             const rtk_declaration *code) {
    bool is_state = type->role == RTK_ROLE_COMPONENT || type->role == RTK_ROLE_SINGLETON;
    const char *advice =
        !is_state ? "Change a copy of it"
        : check->storage->space == RT_LOCAL
            ? "Local code can't change the match: write local fields, or send a command"
            : "Declare it with RTK_WRITE, and get the pointer from rtk_write or rtk_edit";
    char text[TEXT_BYTES];
    rtk_text_set(text, "%s: it wrote to %s through a read-only pointer (rule pointer-access). %s",
                 code->name, type->name, advice);
    report(check, type, code, text);
}

static void report_items(rt_write_check *check, const rtk_declaration *code) {
    char text[TEXT_BYTES];
    rtk_text_set(text,
                 "%s: it wrote to an item of a dynamic container through a read-only pointer (rule "
                 "pointer-access). Get the pointer from rtk_dyn_list_edit or the like",
                 code->name);
    report(check, NULL, code, text);
}

// Lists the match code that declares a write to the type. Returns it, if there is just one.
static const rtk_declaration *list_writers(const rtk_game *game, const rt_type *type, char *names,
                                           size_t size) {
    const rtk_declaration *code, *writer = NULL;
    uint32_t count = 0;
    for (uint32_t i = 0; (code = rtk_game_declaration(game, i)); i++) {
        if (!code->local && rt_may_write((const rt_code *)code, type)) {
            size_t used = strlen(names);
            rtk_text_format(
                names + used, size - used, "%s%s",
                count++ ? ", " : ". The code that declares a write to it: ", code->name);
            writer = code;
        }
    }
    return count == 1 ? writer : NULL;
}

// `writer` is NULL unless the change is known to have come in its call.
static void report_kept(rt_write_check *check, watched_page item, const rtk_declaration *writer) {
    const rt_type *type = check->storage->columns->types[item.column];
    const char *name = item.column == RT_COLUMN_MATCH ? "the match's random generator" : type->name;
    const char *how = type->size > SMALL_ROW_BYTES && item.page->checked_bytes > LARGE_BYTES
                          ? "a read-only pointer, or a stale one kept from an earlier call (rule "
                            "pointer-access). Get it from rtk_write or rtk_edit in each call"
                          : "a stale pointer, kept from an earlier call (rule pointer-access). Get "
                            "the pointer again in each call";
    char text[TEXT_BYTES], writers[TEXT_BYTES / 2] = "";
    if (writer) {
        rtk_text_set(text, "%s: it wrote to %s through %s", writer->name, name, how);
    } else {
        writer = list_writers(check->match->game, type, writers, sizeof writers);
        rtk_text_set(text, "%s was written through %s%s", name, how, writers);
    }
    report(check, type, writer, text);
}

// ---- Watched pages

static void verify(rt_write_check *check, watched_page item, const rtk_declaration *writer) {
    item.page->checked_round = check->round;
    if (rt_hash(item.page->rows, item.page->checked_bytes) != item.page->checksum) {
        report_kept(check, item, writer);
    }
}

static void verify_if_sampled(rt_write_check *check, watched_page item,
                              const rtk_declaration *writer) {
    item.page->checked_round = check->round;
    if (is_sampled(check, item.page->checked_bytes, RT_PAGE_ROWS * SMALL_ROW_BYTES)) {
        verify(check, item, writer);
    }
}

static uint32_t used_bytes(const rt_write_check *check, const rt_page *page, uint32_t column) {
    return rt_mask_end(&page->present) * check->storage->columns->types[column]->size;
}

static void watch(rt_write_check *check, rt_page *page, uint32_t column) {
    watched_page *item =
        page && page->shared.watch != RT_WATCHED ? RT_PUSH(check->watched, watched_page) : NULL;
    if (item) {
        *item = (watched_page){page, column};
        page->shared.watch = RT_WATCHED;
        page->shared.references++;
        page->checked_bytes = used_bytes(check, page, column);
        page->checksum = rt_hash(page->rows, page->checked_bytes);
        page->checked_round = check->round;
        check->watched_bytes += page->checked_bytes;
        check->newly_watched++;
    }
}

// Empties the list.
static void watch_written(rt_write_check *check, rt_buffer *list) {
    for (uint32_t i = 0; i < RT_COUNT(*list, page_address); i++) {
        page_address at = RT_ITEMS(*list, page_address)[i];
        watch(check, (rt_page *)rt_page_at(check->live, at.column, at.index), at.column);
    }
    list->size = 0;
}

void rt_watch_row(const rt_store *world, uint32_t column, uint32_t slot) {
    rt_write_check *check = world->storage->write_check;
    if (check) {
        watch(check, (rt_page *)rt_page_at(world, column, slot / RT_PAGE_ROWS), column);
    }
}

// Returns what it cost.
static size_t verify_all(rt_write_check *check, const rtk_declaration *writer) {
    size_t cost_bytes = 0;
    for (uint32_t i = 0; i < RT_COUNT(check->watched, watched_page); i++) {
        watched_page item = RT_ITEMS(check->watched, watched_page)[i];
        verify(check, item, writer);
        cost_bytes += item.page->checked_bytes + PAGE_OVERHEAD_BYTES;
    }
    return cost_bytes;
}

void rt_check_watched_pages(rt_write_check *check) {
    verify_all(check, NULL);
}

// Only this identifies the call that wrote, but it is too slow to do for a whole match.
static void verify_all_within_budget(rt_write_check *check, const rtk_declaration *writer) {
    if (check->budget_bytes > 0) {
        size_t cost_bytes = verify_all(check, writer);
        check->budget_bytes -= cost_bytes < check->budget_bytes ? cost_bytes : check->budget_bytes;
    }
}

static watched_page *next_watched(rt_write_check *check) {
    if (check->next_watched >= RT_COUNT(check->watched, watched_page)) {
        check->next_watched = 0;
    }
    return &RT_ITEMS(check->watched, watched_page)[check->next_watched++];
}

// Looking at two pages for each new one keeps those that no world has to about half of all.
static void release_unused_pages(rt_write_check *check) {
    for (uint32_t left = 2 * check->newly_watched;
         left > 0 && RT_COUNT(check->watched, watched_page) >
                         (check->watched_bytes > MAX_IDLE_BYTES ? 0 : MIN_WATCHED);
         left--) {
        watched_page *item = next_watched(check);
        if (item->page->shared.references == 1) {
            verify(check, *item, NULL);
            check->watched_bytes -= item->page->checked_bytes;
            rt_page_release(check->storage, item->page, item->column);
            check->watched.size -= sizeof *item;
            *item = RT_ITEMS(check->watched, watched_page)[RT_COUNT(check->watched, watched_page)];
        }
    }
    check->newly_watched = 0;
}

// ---- Calls

// Checks and forgets the ranges from `first` on.
static void verify_read_only(rt_write_check *check, uint32_t first, const rtk_declaration *code) {
    for (uint32_t i = first; i < RT_COUNT(check->read_only, read_only_range); i++) {
        const read_only_range *range = &RT_ITEMS(check->read_only, read_only_range)[i];
        if (rt_hash(range->values, range->size) == range->checksum) {
            continue;
        }
        if (range->type) {
            report_read_only(check, range->type, code);
        } else {
            report_items(check, code);
        }
    }
    check->read_only.size = first * sizeof(read_only_range);
}

static void add_read_only(rt_write_check *check, read_only_range range) {
    if (RT_COUNT(check->read_only, read_only_range) == MAX_READ_ONLY) {
        verify_read_only(check, MAX_READ_ONLY / 2, check->match->running);
    }
    read_only_range *added = RT_PUSH(check->read_only, read_only_range);
    if (added) {
        *added = range;
    }
}

void rt_check_read_only(rt_write_check *check, const rt_type *type, const void *values,
                        uint32_t count) {
    size_t size = values ? (size_t)count * type->size : 0;
    if (size > 0 && is_sampled(check, size, LARGE_BYTES + (size_t)count * SMALL_ROW_BYTES)) {
        add_read_only(check, (read_only_range){type, values, size, rt_hash(values, size)});
    }
}

static void check_items(void *context, const void *items, size_t size) {
    rt_write_check *check = context;
    if (check->match->running && is_sampled(check, size, LARGE_BYTES)) {
        add_read_only(check, (read_only_range){NULL, items, size, rt_hash(items, size)});
    }
}

static void check_read_only_rows(rt_write_check *check, watched_page item, uint32_t row,
                                 uint32_t count) {
    const rt_type *type = check->storage->columns->types[item.column];
    rt_page *page = item.page;
    if (page->shared.watch == RT_UNWATCHED) {
        watch(check, page, item.column);
    }
    if (page->shared.watch == RT_WATCHED && count * type->size == page->checked_bytes &&
        page->checked_bytes <= LARGE_BYTES) {
        add_read_only(check,
                      (read_only_range){type, page->rows, page->checked_bytes, page->checksum});
    } else {
        rt_check_read_only(check, type, page->rows + (size_t)row * type->size, count);
    }
}

static void note_writable(rt_write_check *check, uint32_t column, uint32_t slot) {
    page_address at = {column, slot / RT_PAGE_ROWS, NULL};
    rt_page *before = (rt_page *)rt_page_at(check->live, column, at.index);
    at.replaced = before->shared.watch == RT_WATCHED ? before : NULL;
    rt_edit_row(check->live, column, slot);
    rt_page *own = (rt_page *)rt_page_at(check->live, column, at.index);
    if (own->shared.watch != RT_UNWATCHED) {
        return;
    }
    // Watching costs the next call that writes a copy, so a large page waits for the tick's end.
    rt_buffer *list =
        used_bytes(check, own, column) > LARGE_BYTES ? &check->large_writable : &check->writable;
    page_address *added = RT_PUSH(*list, page_address);
    if (added) {
        *added = at;
        own->shared.watch = RT_BEING_WRITTEN;
    }
}

void rt_check_rows(rt_write_check *check, uint32_t column, uint32_t slot, uint32_t count,
                   bool writable) {
    watched_page item = {(rt_page *)rt_page_at(check->live, column, slot / RT_PAGE_ROWS), column};
    if (!item.page || !rt_mask_has(&item.page->present, slot % RT_PAGE_ROWS)) {
        return;
    }
    // Before a changed value can cause a desync, which would be reported instead.
    if (item.page->shared.watch == RT_WATCHED && item.page->checked_round != check->round) {
        verify_if_sampled(check, item, check->budget_bytes ? check->match->running : NULL);
    }
    if (writable) {
        note_writable(check, column, slot);
    } else {
        check_read_only_rows(check, item, slot % RT_PAGE_ROWS, count);
    }
}

void rt_check_before_tick(rt_write_check *check) {
    check->round++;
    verify_all_within_budget(check, NULL);
    // Over time this covers the pages that stay in use, and that no match code asks for.
    uint32_t count = RT_COUNT(check->watched, watched_page);
    if (count > 0) {
        verify_if_sampled(check, RT_ITEMS(check->watched, watched_page)[check->round % count],
                          NULL);
    }
}

void rt_check_after_call(rt_write_check *check, const rtk_declaration *code) {
    verify_read_only(check, 0, code);
    verify_all_within_budget(check, code);
    watch_written(check, &check->writable);
}

void rt_check_after_tick(rt_write_check *check) {
    // A pointer that was kept for one tick points into these.
    for (uint32_t i = 0; i < RT_COUNT(check->large_writable, page_address); i++) {
        page_address at = RT_ITEMS(check->large_writable, page_address)[i];
        if (at.replaced) {
            verify(check, (watched_page){at.replaced, at.column}, NULL);
        }
    }
    watch_written(check, &check->large_writable);
    release_unused_pages(check);
}
