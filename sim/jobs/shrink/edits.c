// Removes machines, actions and time from plans, and simplifies what is left.
#include "shrink/edits.h"

#include "shrink/plan_shape.h"
#include "shrink/simplify.h"

#include <stdlib.h>
#include <string.h>

enum {
    WAYS_PER_PART = 9, // reset it whole, or reset one bit if it is a single byte
};

// ---- Machines

static size_t count_machines(const edit_context *from) {
    size_t count = 1; // the server
    while (plan_nth_machine(from->steps, count)) {
        count++;
    }
    return count;
}

static void set_text(const char **text, const char *value) {
    char *copy = must_copy(value);
    free((char *)*text);
    *text = copy;
}

static bool is_of_machine(const void *name, const action *step, size_t index) {
    (void)index;
    return same_text(step->machine, name) || same_text(step->peer, name);
}

// Machines that joined the removed one join the server instead.
static bool remove_machine(const edit_context *from, size_t index, plan *copy) {
    const char *name = plan_nth_machine(from->steps, count_machines(from) - 1 - index)->machine;
    for (size_t i = 0; i < copy->actions.count; i++) {
        if (copy->actions.items[i].kind < ACTION_LINK &&
            same_text(copy->actions.items[i].peer, name)) {
            set_text(&copy->actions.items[i].peer, NULL);
        }
    }
    return plan_remove_if(copy, is_of_machine, name);
}

static size_t count_pairs(const edit_context *from) {
    return count_machines(from) * count_machines(from);
}

// One machine takes over what another did in the match.
static bool merge_machines(const edit_context *from, size_t index, plan *copy) {
    size_t count = count_machines(from);
    const char *source = plan_nth_machine(from->steps, index / count)->machine;
    const action *target = plan_nth_machine(from->steps, index % count);
    bool any = false;
    for (size_t i = 0; i < copy->actions.count; i++) {
        action *step = &copy->actions.items[i];
        if (step->kind > ACTION_CRASH && step->kind != ACTION_LINK &&
            same_text(step->machine, source)) {
            set_text(&step->machine, target->machine);
            any = true;
        }
    }
    return any && index / count > 0 && !target->start.headless &&
           !same_text(source, target->machine) &&
           remove_machine(from, count - 1 - index / count, copy);
}

// ---- Actions

static size_t count_kinds(const edit_context *from) {
    (void)from;
    return ACTION_KIND_COUNT;
}

static bool is_of_kind(const void *kind, const action *step, size_t index) {
    (void)index;
    return step->kind == *(const size_t *)kind;
}

static bool remove_kind(const edit_context *from, size_t index, plan *copy) {
    (void)from;
    return index > ACTION_JOIN && plan_remove_if(copy, is_of_kind, &index);
}

typedef struct span {
    size_t first, end;
} span;

// Spans are halves, then quarters, and so on down to single actions, as in delta debugging. Returns
// how many there are in all.
static size_t find_span(const plan *steps, size_t index, span *found) {
    size_t count = steps->actions.count - FIXED_ACTIONS;
    size_t total = 0;
    for (size_t length = count; length > 0; length = length > 1 ? (length + 1) / 2 : 0) {
        size_t spans = (count + length - 1) / length;
        if (index >= total && index < total + spans) {
            size_t first = (index - total) * length;
            size_t end = first + length < count ? first + length : count;
            *found = (span){FIXED_ACTIONS + first, FIXED_ACTIONS + end};
        }
        total += spans;
    }
    return total;
}

static size_t count_spans(const edit_context *from) {
    return 2 * find_span(from->steps, 0, &(span){0});
}

// Large spans keep their starts and joins, as a machine's other actions are useless without them.
static bool is_in_span(const void *context, const action *step, size_t index) {
    const span *range = context;
    return index >= range->first && index < range->end &&
           (step->kind > ACTION_JOIN || range->end - range->first <= 2);
}

static uint64_t time_of(const plan *steps, size_t index) {
    return index < steps->actions.count ? steps->actions.items[index].at_us : steps->end_us;
}

// Later actions move up, and those within the cut move to its start.
static void cut_time(plan *steps, uint64_t from_us, uint64_t until_us) {
    for (size_t i = 0; i <= steps->actions.count; i++) {
        uint64_t *at_us =
            i < steps->actions.count ? &steps->actions.items[i].at_us : &steps->end_us;
        if (*at_us > from_us) {
            *at_us = *at_us > until_us ? *at_us - (until_us - from_us) : from_us;
        }
    }
}

// Each span is tried twice: first with the time that it took, and then without.
static bool remove_span(const edit_context *from, size_t index, plan *copy) {
    span range = {0};
    find_span(from->steps, index / 2, &range);
    if (index % 2 == 0) {
        uint64_t from_us = time_of(copy, range.first);
        if (range.end == copy->actions.count || time_of(copy, range.end) == from_us) {
            return false;
        }
        cut_time(copy, from_us, time_of(copy, range.end));
    }
    return plan_remove_if(copy, is_in_span, &range);
}

// ---- Time

static size_t count_gaps(const edit_context *from) {
    return (from->steps->actions.count - FIXED_ACTIONS + from->runs_past_failure) * SHORTENINGS;
}

static bool close_gap(const edit_context *from, size_t index, plan *copy) {
    size_t after = FIXED_ACTIONS + index / SHORTENINGS;
    uint64_t from_us = time_of(from->steps, after - 1);
    uint64_t until_us = time_of(from->steps, after);
    uint64_t kept_us = shorten_duration(until_us - from_us, index % SHORTENINGS);
    cut_time(copy, from_us + kept_us, until_us);
    return until_us > from_us &&
           (index % SHORTENINGS == 0 ||
            kept_us != shorten_duration(until_us - from_us, index % SHORTENINGS - 1));
}

static size_t count_actions(const edit_context *from) {
    return from->steps->actions.count - FIXED_ACTIONS;
}

// Moves an action to the time of the one before it. Later actions keep their times.
static bool move_up(const edit_context *from, size_t index, plan *copy) {
    size_t at = FIXED_ACTIONS + index;
    uint64_t before_us = time_of(copy, at - 1);
    for (size_t i = 0; i < plan_group_length(from->steps, at); i++) {
        copy->actions.items[at + i].at_us = before_us;
    }
    return time_of(from->steps, at) > before_us;
}

// ---- Simpler actions

static size_t count_simplifications(const edit_context *from) {
    return from->steps->actions.count * SIMPLIFICATIONS;
}

static bool simplify_one(const edit_context *from, size_t index, plan *copy) {
    (void)from;
    return simplify_action(&copy->actions.items[index / SIMPLIFICATIONS], index % SIMPLIFICATIONS);
}

// ---- Simpler values

static size_t count_resets(const edit_context *from) {
    return count_actions(from) * (1 + from->part_count * WAYS_PER_PART);
}

static bool reset_part(const value_part *part, size_t way, const action *step) {
    if (!step->data || step->kind == ACTION_JOIN || step->kind == ACTION_HOT_RELOAD ||
        !same_text(part->command, step->text) || part->offset + part->size > step->data_size) {
        return false;
    }
    uint8_t *at = (uint8_t *)step->data + part->offset;
    if (way == 0) {
        bool changes = memcmp(at, part->defaults, part->size) != 0;
        memcpy(at, part->defaults, part->size);
        return changes;
    }
    unsigned wrong = part->size == 1 ? *at ^ *part->defaults : 0;
    unsigned bit = 0x100U >> way;
    *at ^= (uint8_t)(wrong & bit);
    return wrong & bit && wrong != bit;
}

// Resets all parts at once, and then each by itself.
static bool reset_value(const edit_context *from, size_t index, plan *copy) {
    size_t per_action = 1 + from->part_count * WAYS_PER_PART;
    const action *step = &copy->actions.items[FIXED_ACTIONS + index / per_action];
    size_t way = index % per_action;
    if (way > 0) {
        return reset_part(&from->parts[(way - 1) / WAYS_PER_PART], (way - 1) % WAYS_PER_PART, step);
    }
    bool any = false;
    for (size_t i = 0; i < from->part_count; i++) {
        any |= reset_part(&from->parts[i], 0, step);
    }
    return any;
}

const edit_pass edit_passes[] = {
    {count_machines, remove_machine},      {count_kinds, remove_kind},  {count_spans, remove_span},
    {count_pairs, merge_machines},         {count_gaps, close_gap},     {count_actions, move_up},
    {count_simplifications, simplify_one}, {count_resets, reset_value}, {NULL, NULL},
};
