// Makes each group when it is first met, with its name and its rule.
#include "game/state_groups.h"

#include "base/digest.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_DEPTH = 8 // of pointers and containers in a name; past it, the type stands for the path
};

typedef enum step_kind {
    STEP_ROOT,
    STEP_PART,
    STEP_OFFSET,
    STEP_ITEM,
    STEP_TARGET,
    STEP_LIBRARY,
} step_kind;

static uint64_t step_key(step_kind kind, const state_group *from, uint64_t detail) {
    return state_mix((uintptr_t)from + kind, detail);
}

static const state_group *recall(const state_groups *self, uint64_t step) {
    uint64_t number = word_map_get(&self->by_step, step);
    return number ? self->all.items[number - 1] : NULL;
}

// Locks, threads, streams and saved registers say nothing about the match.
static bool belongs_to_system(const data_type *type) {
    static const char *const prefixes[] = {"pthread_",
                                           "sem_t",
                                           "mtx_t",
                                           "cnd_t",
                                           "ucontext",
                                           "__jmp_buf",
                                           "_IO_FILE",
                                           "std::mutex",
                                           "std::recursive_",
                                           "std::timed_mutex",
                                           "std::shared_mutex",
                                           "std::shared_timed_mutex",
                                           "std::condition_variable",
                                           "std::thread",
                                           "std::jthread",
                                           "std::stop_",
                                           "std::future<",
                                           "std::shared_future<",
                                           "std::promise<",
                                           "std::barrier<",
                                           "std::counting_semaphore<",
                                           "std::latch",
                                           "std::random_device",
                                           "std::basic_ofstream<",
                                           "std::basic_ifstream<",
                                           "std::basic_fstream<",
                                           "std::basic_ostream<",
                                           "std::locale"};
    const char *name = type && type->name ? type->name : "";
    // Some standard libraries put their types in a further namespace.
    const char *inner = strncmp(name, "std::__", strlen("std::__")) == 0
                            ? strstr(name + strlen("std::"), "::")
                            : NULL;
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        const char *wanted =
            prefixes[i] + (inner && strstr(prefixes[i], "std::") ? strlen("std") : 0);
        if (strncmp(inner ? inner : name, wanted, strlen(wanted)) == 0) {
            return true;
        }
    }
    return false;
}

// Takes the name over.
static const state_group *add(state_groups *self, uint64_t step, state_group made) {
    state_group *group = must_allocate(1, sizeof *group);
    *group = made;
    group->id = digest_text(0, made.name);
    group->rule = state_rule_of(self->rules, made.name);
    group->joint = made.joint ? made.joint : *made.name ? "." : "";
    group->depth = (made.outer ? made.outer->depth : 0) + (made.shape != NULL);
    group->is_system |= made.shape && belongs_to_system(made.shape->type);
    *ARRAY_PUSH(&self->all) = group;
    word_map_set(&self->by_step, step, self->all.count);
    return group;
}

void state_groups_clear(state_groups *self) {
    for (size_t i = 0; i < self->all.count; i++) {
        free(self->all.items[i]->name);
        free(self->all.items[i]);
    }
    free((void *)self->all.items);
    free(self->by_step.entries);
}

const state_group *group_of_root(state_groups *self, const char *name) {
    uint64_t step = step_key(STEP_ROOT, NULL, digest_text(0, name));
    const state_group *known = recall(self, step);
    return known ? known : add(self, step, (state_group){.name = must_copy(name)});
}

const state_group *group_of_part(state_groups *self, const state_group *record,
                                 const shape_part *part) {
    uint64_t step = step_key(STEP_PART, record, (uintptr_t)part);
    if (!part->name) {
        return record;
    }
    const state_group *known = recall(self, step);
    return known ? known
                 : add(self, step,
                       (state_group){must_format("%s%s%s", record->name, record->joint, part->name),
                                     .is_system = belongs_to_system(part->shape->type),
                                     .outer = record});
}

const state_group *group_of_offset(state_groups *self, const state_group *block, size_t offset) {
    uint64_t step = step_key(STEP_OFFSET, block, offset);
    const state_group *known = recall(self, step);
    return known
               ? known
               : add(self, step,
                     (state_group){must_format("%s%sbytes+%zu", block->name, block->joint, offset),
                                   .outer = block});
}

static const state_group *enclosing_of_same_shape(const state_group *made) {
    if (made->shape->kind == SHAPE_NUMBER || made->shape->kind == SHAPE_POINTER) {
        return NULL;
    }
    const state_group *same = made->outer;
    do {
        if (same->shape && shape_is_same(same->shape, made->shape) &&
            same->untyped_size == made->untyped_size) {
            return same;
        }
    } while ((same = same->outer));
    return NULL;
}

// `made` lacks its name, which is the outer group's with this suffix.
static const state_group *enter(state_groups *self, uint64_t step, state_group made,
                                const char *suffix) {
    const state_group *same = enclosing_of_same_shape(&made);
    if (same) {
        size_t number = 1;
        while (self->all.items[number - 1] != same) {
            number++;
        }
        word_map_set(&self->by_step, step, number);
        return same;
    }
    if (made.outer->depth < MOST_DEPTH) {
        made.name = must_format("%s%s", made.outer->name, suffix);
        return add(self, step, made);
    }
    const data_type *type = made.shape->type;
    uint64_t by_type = step_key(STEP_TARGET, NULL, (uintptr_t)made.shape);
    const state_group *known = recall(self, by_type);
    made.name = known ? NULL : must_format("(%s)", type && type->name ? type->name : "unnamed");
    return known ? known : add(self, by_type, made);
}

const state_group *group_of_item(state_groups *self, const state_group *array,
                                 const graph_shape *item) {
    uint64_t step = step_key(STEP_ITEM, array, (uintptr_t)item);
    const state_group *known = recall(self, step);
    return known ? known : enter(self, step, (state_group){.outer = array, .shape = item}, "[]");
}

const state_group *group_of_target(state_groups *self, const state_group *pointer,
                                   const graph_shape *shape, size_t untyped_size) {
    uint64_t step = step_key(STEP_TARGET, pointer, (uintptr_t)shape + untyped_size);
    const state_group *known = recall(self, step);
    state_group made = {
        .joint = "->", .outer = pointer, .shape = shape, .untyped_size = untyped_size};
    return known ? known : enter(self, step, made, "");
}

const state_group *group_of_library(state_groups *self, const state_group *pointer) {
    uint64_t step = step_key(STEP_LIBRARY, pointer, 0);
    const state_group *known = pointer->is_opaque ? pointer : recall(self, step);
    return known ? known
                 : add(self, step,
                       (state_group){must_format("*%s", pointer->name), .is_opaque = true,
                                     .outer = pointer});
}
