// Removes machines, actions and time from plans, and simplifies what is left.
#include "shrink/edits.h"

#include "generate/random.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIXED_ACTIONS = 2,
    CUTS = 5,            // ways to shorten a time
    SIMPLIFICATIONS = 9, // ways to simplify an action, beside its data
    WAYS_PER_PART = 9,   // to its default, or each bit of a lone byte to that of its default
};

#define TIME_GRAIN_US (10 * MILLISECOND_US)

static bool same_text(const char *a, const char *b) {
    return a == b || (a && b && strcmp(a, b) == 0);
}

bool plan_remove_if(plan *steps,
                    bool (*goes)(const void *context, const action *step, size_t index),
                    const void *context) {
    plan gone = {0};
    size_t kept = FIXED_ACTIONS;
    for (size_t i = FIXED_ACTIONS; i < steps->actions.count; i++) {
        action step = steps->actions.items[i];
        if (goes(context, &step, i)) {
            *ARRAY_PUSH(&gone.actions) = step;
        } else {
            steps->actions.items[kept++] = step;
        }
    }
    bool any = gone.actions.count > 0;
    steps->actions.count -= gone.actions.count;
    plan_clear(&gone);
    return any;
}

// ---- Rosters

// The first start of the machine with this number, or NULL.
static const action *nth_machine(const plan *steps, size_t number) {
    const action *items = steps->actions.items;
    for (size_t i = 0; i < steps->actions.count; i++) {
        bool is_new = items[i].kind == ACTION_START;
        for (size_t before = 0; is_new && before < i; before++) {
            is_new = !same_text(items[before].machine, items[i].machine);
        }
        if (is_new && number-- == 0) {
            return &items[i];
        }
    }
    return NULL;
}

static size_t count_machines(const edit_context *from) {
    size_t count = 1; // the server
    while (nth_machine(from->steps, count)) {
        count++;
    }
    return count;
}

typedef struct attendance {
    uint32_t players; // who ever set out to play there
    bool awaited;     // someone is still there at the end
} attendance;

static attendance attendance_at(const plan *steps, const action *host) {
    attendance counted = {0};
    const action *machine;
    for (size_t number = 0; (machine = nth_machine(steps, number)); number++) {
        bool played = false;
        bool is_there = false;
        for (size_t i = 0; i < steps->actions.count; i++) {
            const action *step = &steps->actions.items[i];
            if (step->kind > ACTION_CRASH || !same_text(step->machine, machine->machine)) {
                continue;
            }
            const char *target = step->peer ? step->peer : steps->actions.items[0].machine;
            is_there = step->kind == ACTION_JOIN
                           ? same_text(target, host->machine)
                           : step->kind == ACTION_HOST && machine == host && !host->start.headless;
            played |= is_there && !(step->kind == ACTION_JOIN && step->join.spectator);
        }
        counted.players += played;
        counted.awaited |= is_there;
    }
    return counted;
}

uint32_t plan_count_players(const plan *steps) {
    uint32_t most = 0;
    const action *host;
    for (size_t number = 0; (host = nth_machine(steps, number)); number++) {
        uint32_t players = attendance_at(steps, host).players;
        most = players > most ? players : most;
    }
    return most;
}

bool plan_has_players(const plan *steps, uint32_t least_players) {
    bool any = false;
    const action *host;
    for (size_t number = 0; (host = nth_machine(steps, number)); number++) {
        attendance counted = attendance_at(steps, host);
        if (counted.awaited && counted.players < least_players) {
            return false;
        }
        any |= counted.players >= (least_players ? least_players : 1);
    }
    return any;
}

size_t plan_group_length(const plan *steps, size_t index) {
    const action *first = &steps->actions.items[index];
    size_t length = 1;
    static const action_kind followers[] = {ACTION_LINK, ACTION_JOIN};
    for (size_t i = 0; first->kind == ACTION_START && i < RTK_COUNT_(followers) &&
                       index + length < steps->actions.count;
         i++) {
        const action *next = first + length;
        bool is_plain = next->kind == ACTION_LINK ? next->ways == ACTION_BOTH_WAYS
                                                  : !next->join.rejoin && !first->start.headless;
        length += next->kind == followers[i] && is_plain && next->at_us == first->at_us &&
                  same_text(next->machine, first->machine);
    }
    return length;
}

size_t plan_count_actions(const plan *steps) {
    size_t count = 0;
    for (size_t i = FIXED_ACTIONS; i < steps->actions.count; i += plan_group_length(steps, i)) {
        count++;
    }
    return count;
}

// ---- Machines

static void set_text(const char **text, const char *value) {
    char *copy = must_copy(value);
    free((char *)*text);
    *text = copy;
}

static bool is_of_machine(const void *name, const action *step, size_t index) {
    (void)index;
    return same_text(step->machine, name);
}

// Whoever joined it joins the server.
static bool remove_machine(const edit_context *from, size_t index, plan *copy) {
    const char *name = nth_machine(from->steps, count_machines(from) - 1 - index)->machine;
    for (size_t i = 0; i < copy->actions.count; i++) {
        if (same_text(copy->actions.items[i].peer, name)) {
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
    const char *giver = nth_machine(from->steps, index / count)->machine;
    const action *taker = nth_machine(from->steps, index % count);
    bool any = false;
    for (size_t i = 0; i < copy->actions.count; i++) {
        action *step = &copy->actions.items[i];
        if (step->kind > ACTION_CRASH && step->kind != ACTION_LINK &&
            same_text(step->machine, giver)) {
            set_text(&step->machine, taker->machine);
            any = true;
        }
    }
    return any && index / count > 0 && !taker->start.headless &&
           !same_text(giver, taker->machine) &&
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

// Halves, then quarters and so on down to single actions. Returns how many there are in all.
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

// Without its start and its join, nothing else that a machine does can stay.
static bool is_in_span(const void *context, const action *step, size_t index) {
    const span *range = context;
    return index >= range->first && index < range->end &&
           (step->kind > ACTION_JOIN || range->end - range->first <= 2);
}

static uint64_t time_of(const plan *steps, size_t index) {
    return index < steps->actions.count ? steps->actions.items[index].at_us : steps->end_us;
}

// What comes later moves up, and what lay within comes at its start.
static void cut_time(plan *steps, uint64_t from_us, uint64_t until_us) {
    for (size_t i = 0; i <= steps->actions.count; i++) {
        uint64_t *at_us =
            i < steps->actions.count ? &steps->actions.items[i].at_us : &steps->end_us;
        if (*at_us > from_us) {
            *at_us = *at_us > until_us ? *at_us - (until_us - from_us) : from_us;
        }
    }
}

// First together with the time that they took, and then without.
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

// Nothing, a quarter, a half, most or nearly all of it, as a round number.
static uint64_t shorten(uint64_t duration_us, size_t cut) {
    static const uint64_t sixteenths[CUTS] = {0, 4, 8, 12, 15};
    return duration_us * sixteenths[cut] / 16 / TIME_GRAIN_US * TIME_GRAIN_US;
}

static size_t count_gaps(const edit_context *from) {
    return (from->steps->actions.count - FIXED_ACTIONS + from->has_sequel) * CUTS;
}

static bool close_gap(const edit_context *from, size_t index, plan *copy) {
    size_t after = FIXED_ACTIONS + index / CUTS;
    uint64_t from_us = time_of(from->steps, after - 1);
    uint64_t until_us = time_of(from->steps, after);
    uint64_t kept_us = shorten(until_us - from_us, index % CUTS);
    cut_time(copy, from_us + kept_us, until_us);
    return until_us > from_us &&
           (index % CUTS == 0 || kept_us != shorten(until_us - from_us, index % CUTS - 1));
}

static size_t count_actions(const edit_context *from) {
    return from->steps->actions.count - FIXED_ACTIONS;
}

// An action joins the one before it, and the later ones keep their times.
static bool move_up(const edit_context *from, size_t index, plan *copy) {
    size_t at = FIXED_ACTIONS + index;
    uint64_t before_us = time_of(copy, at - 1);
    for (size_t i = 0; i < plan_group_length(from->steps, at); i++) {
        copy->actions.items[at + i].at_us = before_us;
    }
    return time_of(from->steps, at) > before_us;
}

// ---- Simpler actions

static bool lower(uint64_t *value, uint64_t to) {
    bool changes = to < *value;
    *value = changes ? to : *value;
    return changes;
}

#define CLEAR(value) clear(&(value), sizeof(value))

static bool clear(void *bytes, size_t size) {
    bool changes = false;
    for (uint8_t *at = bytes; size-- > 0; *at++ = 0) {
        changes |= *at != 0;
    }
    return changes;
}

static bool simplify_link(rtk_netsim_link *link, size_t way) {
    switch (way) {
    case 0: {
        rtk_netsim_link plain = {.struct_size = sizeof plain, .delay_us = link->delay_us};
        bool changes = memcmp(link, &plain, sizeof plain) != 0;
        *link = plain;
        return changes;
    }
    case 1: return CLEAR(link->jitter_us);
    case 2: return CLEAR(link->duplicate);
    case 3: return CLEAR(link->corrupt);
    case 4:
        link->loss_model = RTK_NETSIM_MODEL_RANDOM;
        return CLEAR(link->loss) || CLEAR(link->gemodel);
    default: return lower(&link->delay_us, shorten(link->delay_us, way - 4));
    }
}

static bool simplify_roll_back(action *step, size_t way) {
    uint32_t ticks = step->roll_back.ticks;
    if (way == 0) {
        return CLEAR(step->roll_back.player);
    }
    step->roll_back.ticks = way == 1 ? 1 : way == 2 ? (ticks + 1) / 2 : ticks - 1;
    return way <= 3 && ticks > way;
}

// Drops a half, or the character at either end. No cut falls within a character.
static bool simplify_text(char *text, size_t way) {
    size_t size = strlen(text);
    bool keeps_start = way % 2 == 0;
    size_t cut = way < 2 ? size / 2 : keeps_start ? size - 1 : 1;
    if (way > 3 || size < 2) {
        return false;
    }
    while (cut > 0 && ((uint8_t)text[cut] & 0xc0) == 0x80) {
        cut = keeps_start ? cut - 1 : cut + 1;
    }
    if (keeps_start) {
        text[cut] = '\0';
    } else {
        memmove(text, text + cut, size - cut + 1);
    }
    return cut > 0 && cut < size;
}

// Only a spectator can run a sync test.
static bool simplify_join(action *step, size_t way) {
    uint32_t ticks = step->join.sync_test_ticks;
    switch (way) {
    case 0: return !ticks && CLEAR(step->join.spectator);
    case 1: return CLEAR(step->join.rejoin);
    case 2: return CLEAR(step->join.sync_test_ticks);
    default:
        step->join.sync_test_ticks = way == 3 ? 1 : way == 4 ? (ticks + 1) / 2 : ticks - 1;
        return way <= 5 && ticks > way - 2;
    }
}

static size_t count_simplifications(const edit_context *from) {
    return from->steps->actions.count * SIMPLIFICATIONS;
}

static bool simplify_action(const edit_context *from, size_t index, plan *copy) {
    (void)from;
    action *step = &copy->actions.items[index / SIMPLIFICATIONS];
    size_t way = index % SIMPLIFICATIONS;
    switch (step->kind) {
    case ACTION_LINK: return simplify_link(&step->link, way);
    case ACTION_ROLL_BACK: return simplify_roll_back(step, way);
    case ACTION_START: return way == 0 && CLEAR(step->start.has_clock);
    case ACTION_HOST:
        return way == 0   ? CLEAR(step->host.timeout_us)
               : way == 1 ? CLEAR(step->host.first_tick)
                          : way == 2 && CLEAR(step->host.first_command);
    case ACTION_JOIN: return simplify_join(step, way);
    case ACTION_TYPE: return simplify_text((char *)step->text, way);
    case ACTION_STALL:
        return way > 0 && way < CUTS &&
               lower(&step->stall.duration_us, shorten(step->stall.duration_us, way));
    default: return false;
    }
}

// ---- Simpler values

static size_t count_resets(const edit_context *from) {
    return count_actions(from) * (1 + from->part_count * WAYS_PER_PART);
}

static bool reset_part(const value_part *part, size_t way, const action *step) {
    if (!step->data || step->kind == ACTION_HOT_RELOAD || !same_text(part->command, step->text) ||
        part->offset + part->size > step->data_size) {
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

// All parts at once, and then each by itself.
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
    {count_machines, remove_machine},
    {count_kinds, remove_kind},
    {count_spans, remove_span},
    {count_pairs, merge_machines},
    {count_gaps, close_gap},
    {count_actions, move_up},
    {count_simplifications, simplify_action},
    {count_resets, reset_value},
    {NULL, NULL},
};
