// The Ledger check, for resources: local code releases each as often as it acquired it, never
// before acquiring it, and before its program ends.
//
// It knows only what the game reports with rtk_acquired and rtk_released. Nothing is required of a
// machine that crashes.
#include "checks/report.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef struct resource {
    const char *name;
    uint64_t id, held;
    uint32_t tick; // when it was first acquired
} resource;

static int compare(const void *a, const void *b) {
    const resource *left = a;
    const resource *right = b;
    return left->id != right->id ? (left->id > right->id) - (left->id < right->id)
                                 : strcmp(left->name, right->name);
}

static void free_resource(void *held) {
    free((char *)((resource *)held)->name);
    free(held);
}

void resources_note(checked_machine *machine, const rtk_note *note) {
    resource key = {.name = note->text, .id = note->number};
    resource **found = tfind(&key, &machine->resources, compare);
    resource *held = found ? *found : NULL;
    if (note->kind == RTK_NOTE_ACQUIRED) {
        if (!held) {
            held = must_allocate(1, sizeof *held);
            *held = (resource){.name = must_copy(key.name), .id = key.id, .tick = note->tick};
            must_have(tsearch(held, &machine->resources, compare));
        }
        held->held++;
    } else if (!held) {
        check_fail(machine, violation("ledger", note->tick, "resource-not-held", key.name),
                   "released the resource %s %" PRIu64 " twice, or without having acquired it",
                   key.name, key.id);
    } else if (--held->held == 0) {
        tdelete(held, &machine->resources, compare);
        free_resource(held);
    }
}

typedef struct leaks {
    const resource *first;
    uint64_t count;
} leaks;

static void count_leak(const void *node, VISIT visit, void *context) {
    leaks *left = context;
    const resource *held = *(resource *const *)node;
    if (visit == postorder || visit == leaf) {
        left->first = left->first ? left->first : held;
        left->count += held->held;
    }
}

void resources_ended(checked_machine *machine) {
    leaks left = {0};
    twalk_r(machine->resources, count_leak, &left);
    if (left.first) {
        check_fail(machine,
                   violation("ledger", left.first->tick, "resource-leaked", left.first->name),
                   "acquired %s %" PRIu64 " and never released it (%" PRIu64 " leaked in total)",
                   left.first->name, left.first->id, left.count);
    }
}

void resources_free(checked_machine *machine) {
    tdestroy(machine->resources, free_resource);
}
