// Keeps the sums of a search where they outlive any worker.
#include "fuzz/board.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static size_t bounded(size_t count, size_t most) {
    return count < most ? count : most;
}

board *board_create(size_t desk_count) {
    void *shared = mmap(NULL, sizeof(board) + desk_count * sizeof(desk), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return must_have(shared == MAP_FAILED ? NULL : shared);
}

void board_destroy(board *shared, size_t desk_count) {
    munmap(shared, sizeof(board) + desk_count * sizeof(desk));
}

bool mark_set_has(const mark_set *set, uint64_t mark) {
    for (size_t i = bounded(set->count, MOST_MARKS); i-- > 0;) {
        if (set->marks[i] == mark) {
            return true;
        }
    }
    return false;
}

void mark_set_add(mark_set *set, uint64_t mark) {
    set->marks[set->count % MOST_MARKS] = mark;
    set->count++;
}

// Most runs name the same states in the same order, so the search starts at `likely`.
static void add_state(desk *own, const reach_count *state, size_t likely) {
    size_t count = bounded(own->state_count, DESK_STATES);
    for (size_t i = 0; i < count; i++) {
        size_t at = (likely + i) % count;
        if (strncmp(own->states[at].name, state->name, DESK_NAME_BYTES - 1) == 0) {
            own->states[at].count += state->count;
            return;
        }
    }
    if (count < DESK_STATES) {
        snprintf(own->states[count].name, DESK_NAME_BYTES, "%s", state->name);
        own->states[count].count = state->count;
        own->state_count++;
    }
}

static void add_warning(desk *own, const char *warning) {
    size_t count = bounded(own->warning_count, DESK_WARNINGS);
    for (size_t i = 0; i < count; i++) {
        if (strncmp(own->warnings[i], warning, DESK_TEXT_BYTES - 1) == 0) {
            return;
        }
    }
    if (count < DESK_WARNINGS) {
        snprintf(own->warnings[count], DESK_TEXT_BYTES, "%s", warning);
        own->warning_count++;
    }
}

static void add_figures(run_figures *sum, const run_figures *more) {
    uint64_t deepest = sum->rollback_depth_max > more->rollback_depth_max
                           ? sum->rollback_depth_max
                           : more->rollback_depth_max;
#define X(name) sum->name += more->name;
    RUN_FIGURES(X)
#undef X
    sum->rollback_depth_max = deepest;
}

void desk_add_run(desk *own, const outcome *result) {
    own->digest += result->digest;
    add_figures(&own->figures, &result->figures);
    for (size_t i = 0; i < result->reached.count; i++) {
        add_state(own, &result->reached.items[i], i);
    }
    for (size_t i = 0; i < result->warnings.count; i++) {
        add_warning(own, result->warnings.items[i]);
    }
}

void board_sum_up(const board *shared, size_t desk_count, outcome *total) {
    for (const desk *each = shared->desks; each < shared->desks + desk_count; each++) {
        total->digest += each->digest;
        add_figures(&total->figures, &each->figures);
        for (size_t i = 0; i < bounded(each->state_count, DESK_STATES); i++) {
            char *name = must_have(strndup(each->states[i].name, DESK_NAME_BYTES));
            outcome_reach(total, name, each->states[i].count);
            free(name);
        }
        for (size_t i = 0; i < bounded(each->warning_count, DESK_WARNINGS); i++) {
            outcome_warn(total, "%.*s", DESK_TEXT_BYTES, each->warnings[i]);
        }
    }
}

size_t board_count_edges(const board *shared, size_t *all) {
    size_t taken = 0;
    *all = bounded(shared->edge_count, MOST_EDGES);
    for (size_t i = 0; i < *all; i++) {
        taken += shared->edges[i] != 0;
    }
    return taken;
}
