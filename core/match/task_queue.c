// Finds the pages that have a task that is due. It holds a reference to each page that it has read,
// so a page that is still the same object hasn't changed, whatever was rolled back or loaded since.
#include "match/tasks.h"

typedef struct read_page {
    rt_page *page;
    uint64_t earliest;
} read_page;

static uint64_t earliest_in(const rt_page *page) {
    const rt_task_timer *timers = (const rt_task_timer *)(const void *)page->rows;
    uint64_t earliest = RT_TASK_ENDED;
    rt_mask rows = page->present;
    for (uint32_t first, count; rt_mask_take_run(&rows, &first, &count);) {
        for (uint32_t row = first; row < first + count; row++) {
            earliest = timers[row].due < earliest ? timers[row].due : earliest;
        }
    }
    return earliest;
}

static void read_again(read_page *known, rt_page *page, rt_storage *storage, uint32_t column) {
    if (known->page) {
        rt_page_release(storage, known->page, column);
    }
    *known = (read_page){page, page ? earliest_in(page) : RT_TASK_ENDED};
    if (page) {
        page->shared.references++;
    }
}

// NULL if memory ran out.
static read_page *pages_of(rt_task_queue *queue, rt_memory *memory, uint32_t column,
                           uint32_t count) {
    queue->columns.memory = memory;
    if (!rt_buffer_reach(&queue->columns, (column + 1) * sizeof(rt_buffer))) {
        return NULL;
    }
    rt_buffer *pages = &RT_ITEMS(queue->columns, rt_buffer)[column];
    pages->memory = memory;
    return rt_buffer_reach(pages, count * sizeof(read_page)) ? RT_ITEMS(*pages, read_page) : NULL;
}

bool rt_next_due_page(rt_task_queue *queue, const rt_store *store, uint32_t column, uint64_t now,
                      uint32_t *page) {
    uint32_t limit = rt_page_limit(store, column);
    read_page *known =
        *page < limit ? pages_of(queue, store->storage->pool.memory, column, limit) : NULL;
    while (known && *page < limit) {
        const rt_node *branch = rt_branch_of(store, column, *page);
        uint32_t end = (*page / RT_BRANCH_PAGES + 1) * RT_BRANCH_PAGES;
        for (; branch && *page < end && *page < limit; ++*page) {
            rt_page *timers = rt_child(branch, *page % RT_BRANCH_PAGES);
            if (timers != known[*page].page) {
                read_again(&known[*page], timers, store->storage, column);
            }
            if (timers && known[*page].earliest <= now) {
                return true;
            }
        }
        *page = end;
    }
    return false;
}

void rt_task_queue_free(rt_task_queue *queue, rt_storage *storage) {
    for (uint32_t column = 0; column < RT_COUNT(queue->columns, rt_buffer); column++) {
        rt_buffer *pages = &RT_ITEMS(queue->columns, rt_buffer)[column];
        for (uint32_t page = 0; page < RT_COUNT(*pages, read_page); page++) {
            read_again(&RT_ITEMS(*pages, read_page)[page], NULL, storage, column);
        }
        rt_buffer_free(pages);
    }
    rt_buffer_free(&queue->columns);
}
