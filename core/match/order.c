// Putting code in the order it runs in: as declared, but RTK_BEFORE moves the code that says it
// ahead, and RTK_AFTER moves it back. Other code keeps its order wherever that is possible.
#include "match/game.h"

#include <stdio.h>
#include <string.h>

typedef enum progress {
    WAITING,
    VISITING,
    PLACED
} progress;

typedef struct sorter {
    rtk_game *game;
    rt_code **declared;
    uint32_t count;
    uint8_t *progress;
    uint32_t *trail; // the declarations being visited, each waiting for the next
} sorter;

static bool run_together(const rt_code *a, const rt_code *b) {
    return a->declaration.local == b->declaration.local && a->on == b->on;
}

static bool names(const rt_code *code, rtk_op op, const rt_code *other) {
    for (const rtk_term *term = code->declaration.terms; term->op; term++) {
        if (term->op == op && strcmp(term->name, other->declaration.name) == 0) {
            return true;
        }
    }
    return false;
}

static bool must_precede(const rt_code *first, const rt_code *second) {
    return run_together(first, second) &&
           (names(first, RTK_OP_BEFORE, second) || names(second, RTK_OP_AFTER, first));
}

static rt_code_list *list_of(rtk_game *game, const rt_code *code) {
    rt_code_list *lists = game->lists[code->declaration.local ? RT_LOCAL : RT_MATCH];
    return &lists[code->on ? code->on->index + 1 : 0];
}

static rtk_status check_names(const sorter *self, const rt_code *code) {
    for (const rtk_term *term = code->declaration.terms; term->op; term++) {
        bool known = term->op != RTK_OP_BEFORE && term->op != RTK_OP_AFTER;
        for (uint32_t i = 0; !known && i < self->count; i++) {
            known = run_together(code, self->declared[i]) &&
                    strcmp(term->name, self->declared[i]->declaration.name) == 0;
        }
        if (!known) {
            return rt_fail(&self->game->errors, RTK_REFUSED,
                           "%s: refused by rule system-order: it is ordered against %s, and no "
                           "code of its own kind has that name. Name another system, view, or "
                           "handler of the same event",
                           code->declaration.name, term->name);
        }
    }
    return RTK_OK;
}

static rtk_status refuse_cycle(const sorter *self, uint32_t index, uint32_t depth) {
    char cycle[300];
    size_t used = 0;
    uint32_t start = 0;
    while (self->trail[start] != index) {
        start++;
    }
    for (uint32_t i = start; i < depth; i++) {
        snprintf(cycle + used, sizeof cycle - used, "%s after ",
                 self->declared[self->trail[i]]->declaration.name);
        used += strlen(cycle + used);
    }
    const char *name = self->declared[index]->declaration.name;
    return rt_fail(&self->game->errors, RTK_REFUSED,
                   "%s: refused by rule system-order: the order has a cycle, %s%s. Remove one "
                   "RTK_BEFORE or RTK_AFTER",
                   name, cycle, name);
}

static rtk_status place(sorter *self, uint32_t index, uint32_t depth) {
    if (self->progress[index] != WAITING) {
        return self->progress[index] == PLACED ? RTK_OK : refuse_cycle(self, index, depth);
    }
    rt_code *code = self->declared[index];
    self->progress[index] = VISITING;
    self->trail[depth] = index;
    rtk_status status = check_names(self, code);
    for (uint32_t i = 0; i < self->count && status == RTK_OK; i++) {
        const rt_code *earlier = self->declared[i];
        if (!must_precede(earlier, code)) {
            continue;
        }
        if (earlier->on_server && !code->on_server) {
            return rt_fail(&self->game->errors, RTK_REFUSED,
                           "%s: refused by rule system-sides: it is shared, and %s runs later, in "
                           "the server phase. Mark both RTK_ON_SERVER, or drop the order",
                           code->declaration.name, earlier->declaration.name);
        }
        status = place(self, i, depth + 1);
    }
    self->progress[index] = PLACED;
    rt_code_list *list = list_of(self->game, code);
    list->items[list->count++] = code;
    return status;
}

static bool is_held_back(const sorter *self, const rt_code *code) {
    for (const rtk_term *term = code->declaration.terms; term->op; term++) {
        for (uint32_t i = 0; term->op == RTK_OP_AFTER && i < self->count; i++) {
            if (self->progress[i] == WAITING && run_together(code, self->declared[i]) &&
                strcmp(term->name, self->declared[i]->declaration.name) == 0) {
                return true;
            }
        }
    }
    return false;
}

// The count, once all are placed. If all that wait are held back, placing one finds their cycle.
static uint32_t next_to_place(const sorter *self) {
    uint32_t held_back = self->count;
    for (uint32_t i = 0; i < self->count; i++) {
        if (self->progress[i] == WAITING) {
            if (!is_held_back(self, self->declared[i])) {
                return i;
            }
            held_back = i;
        }
    }
    return held_back;
}

// Gives each list its part of game->codes.
static void share_out(sorter *self, uint32_t lists_in_space) {
    for (uint32_t i = 0; i < self->count; i++) {
        list_of(self->game, self->declared[i])->count++;
    }
    uint32_t next = 0;
    for (uint32_t i = 0; i < RT_SPACE_COUNT * lists_in_space; i++) {
        rt_code_list *list = &self->game->lists[0][i];
        list->items = self->count ? RT_ITEMS(self->game->codes, rt_code *) + next : NULL;
        next += list->count;
        list->count = 0;
    }
}

rtk_status rt_order_code(rtk_game *game) {
    rt_arena *arena = &game->schema.arena;
    uint32_t lists_in_space = rt_schema_count(&game->schema) + 1;
    size_t list_bytes = RT_SPACE_COUNT * lists_in_space * sizeof(rt_code_list);
    sorter self = {.game = game, .count = RT_COUNT(game->codes, rt_code *)};
    self.declared = rt_arena_copy(arena, game->codes.data, game->codes.size);
    self.progress = rt_arena_alloc(arena, self.count);
    self.trail = rt_arena_alloc(arena, self.count * sizeof *self.trail);
    rt_code_list *lists = rt_arena_alloc(arena, list_bytes);
    if (!self.declared || !self.progress || !self.trail || !lists) {
        return RTK_NO_MEMORY;
    }
    memset(self.progress, WAITING, self.count);
    game->lists[RT_MATCH] = memset(lists, 0, list_bytes);
    game->lists[RT_LOCAL] = lists + lists_in_space;
    share_out(&self, lists_in_space);
    rtk_status status = RTK_OK;
    for (uint32_t next; status == RTK_OK && (next = next_to_place(&self)) < self.count;) {
        status = place(&self, next, 0);
    }
    for (uint32_t i = 0; i < self.count && status == RTK_OK; i++) {
        RT_ITEMS(game->codes, rt_code *)[i]->declaration.index = i;
    }
    return status;
}
