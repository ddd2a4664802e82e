// Checksums what game code was given, and reports the first change that it had no right to make.
#include "match/write_check.h"

#include "world/hash.h"

#include <retick/containers.h>

#include <string.h>

enum {
    MOST_READ_ONLY = 4096,  // ranges kept for one call
    LEAST_WATCHED = 64,     // pages, so that a kept pointer's page isn't reused at once
    BUDGET_BYTES = 1 << 20, // for one match
    PAGE_OVERHEAD_BYTES = 64,
    TEXT_BYTES = 512,
};

typedef struct read_only_range {
    const rt_type *type;
    const void *values;
    size_t size;
    uint64_t checksum;
} read_only_range;

typedef struct watched_page {
    rt_page *page;
    uint32_t column;
} watched_page;

void rt_write_check_init(rt_write_check *check, rtk_match *match, rt_storage *storage) {
    if (rt_wants(&match->notifier, RTK_NOTE_CHECK_WRITES)) {
        *check = (rt_write_check){match, storage, .budget_bytes = BUDGET_BYTES};
        check->read_only = check->writable = check->watched = rt_growing(&match->memory);
        storage->write_check = check;
    }
}

void rt_write_check_free(rt_write_check *check) {
    for (uint32_t i = 0; i < RT_COUNT(check->watched, watched_page); i++) {
        watched_page item = RT_ITEMS(check->watched, watched_page)[i];
        rt_page_release(check->storage, item.page, item.column);
    }
    rt_buffer_free(&check->read_only);
    rt_buffer_free(&check->writable);
    rt_buffer_free(&check->watched);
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
        RT_NOTE(&notifier, RTK_NOTE_ERROR, .text = text, .code = code, .type = type->info.type);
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
static void report_kept(rt_write_check *check, uint32_t column, const rtk_declaration *writer) {
    const rt_type *type = check->storage->columns->types[column];
    const char *name = column == RT_COLUMN_MATCH ? "the match's random generator" : type->name;
    char text[TEXT_BYTES], writers[TEXT_BYTES / 2] = "";
    if (writer) {
        rtk_text_set(text,
                     "%s: it wrote to %s through a stale pointer, kept from an earlier call (rule "
                     "pointer-access). Get the pointer again in each call",
                     writer->name, name);
    } else {
        writer = list_writers(check->match->game, type, writers, sizeof writers);
        rtk_text_set(text,
                     "%s was written through a stale pointer, kept from an earlier call (rule "
                     "pointer-access). Get the pointer again in each call%s",
                     name, writers);
    }
    report(check, type, writer, text);
}

// ---- Watched pages

static size_t used_bytes(const rt_write_check *check, watched_page item) {
    return (size_t)rt_mask_end(&item.page->present) *
           check->storage->columns->types[item.column]->size;
}

static void verify(rt_write_check *check, watched_page item, const rtk_declaration *writer) {
    item.page->checked_round = check->round;
    if (rt_hash(item.page->rows, used_bytes(check, item)) != item.page->checksum) {
        report_kept(check, item.column, writer);
    }
}

static bool add_page(rt_buffer *list, rt_page *page, uint32_t column, rt_watch state) {
    watched_page *item = RT_PUSH(*list, watched_page);
    if (item) {
        *item = (watched_page){page, column};
        page->shared.watch = (uint8_t)state;
    }
    return item != NULL;
}

static void watch(rt_write_check *check, rt_page *page, uint32_t column) {
    if (page && page->shared.watch != RT_WATCHED &&
        add_page(&check->watched, page, column, RT_WATCHED)) {
        page->shared.references++;
        page->checksum = rt_hash(page->rows, used_bytes(check, (watched_page){page, column}));
        page->checked_round = check->round;
        check->newly_watched++;
    }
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
        cost_bytes += used_bytes(check, item) + PAGE_OVERHEAD_BYTES;
    }
    return cost_bytes;
}

void rt_check_watched_pages(rt_write_check *check) {
    verify_all(check, NULL);
}

// Only this tells which call wrote, and it is too slow to keep up for a whole match.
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
         left > 0 && RT_COUNT(check->watched, watched_page) > LEAST_WATCHED; left--) {
        watched_page *item = next_watched(check);
        if (item->page->shared.references == 1) {
            verify(check, *item, NULL);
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
        if (rt_hash(range->values, range->size) != range->checksum) {
            report_read_only(check, range->type, code);
        }
    }
    check->read_only.size = first * sizeof(read_only_range);
}

void rt_check_read_only(rt_write_check *check, const rt_type *type, const void *values,
                        uint32_t count) {
    if (RT_COUNT(check->read_only, read_only_range) == MOST_READ_ONLY) {
        verify_read_only(check, MOST_READ_ONLY / 2, check->match->running);
    }
    size_t size = values ? (size_t)count * type->size : 0;
    read_only_range *range = size ? RT_PUSH(check->read_only, read_only_range) : NULL;
    if (range) {
        *range = (read_only_range){type, values, size, rt_hash(values, size)};
    }
}

void rt_check_rows(rt_write_check *check, rt_store *live, uint32_t column, uint32_t slot,
                   uint32_t count, bool writable) {
    uint32_t index = slot / RT_PAGE_ROWS;
    rt_page *page = (rt_page *)rt_page_at(live, column, index);
    if (!page || !rt_mask_has(&page->present, slot % RT_PAGE_ROWS)) {
        return;
    }
    // Before a changed value can cause a desync, which would be reported in its place.
    if (page->shared.watch == RT_WATCHED && page->checked_round != check->round) {
        verify(check, (watched_page){page, column},
               check->budget_bytes ? check->match->running : NULL);
    }
    if (!writable) {
        const rt_type *type = check->storage->columns->types[column];
        rt_check_read_only(check, type, page->rows + (size_t)(slot % RT_PAGE_ROWS) * type->size,
                           count);
        watch(check, page, column);
        return;
    }
    rt_page *own =
        rt_edit_row(live, column, slot) ? (rt_page *)rt_page_at(live, column, index) : NULL;
    if (own && own->shared.watch == RT_UNWATCHED) {
        add_page(&check->writable, own, column, RT_BEING_WRITTEN);
    }
}

void rt_check_before_tick(rt_write_check *check) {
    check->round++;
    verify_all_within_budget(check, NULL);
    // In time this gets to the pages that stay in use, and that no match code asks for.
    uint32_t count = RT_COUNT(check->watched, watched_page);
    if (count > 0) {
        verify(check, RT_ITEMS(check->watched, watched_page)[check->round % count], NULL);
    }
    release_unused_pages(check);
}

void rt_check_after_call(rt_write_check *check, const rtk_declaration *code) {
    verify_read_only(check, 0, code);
    verify_all_within_budget(check, code);
    for (uint32_t i = 0; i < RT_COUNT(check->writable, watched_page); i++) {
        watched_page item = RT_ITEMS(check->writable, watched_page)[i];
        watch(check, item.page, item.column);
    }
    check->writable.size = 0;
    release_unused_pages(check);
}
