// The Ledger check, for the events that local handlers receive. A predicted handler receives each
// event of the ticks that are current at a frame exactly once. If it asks, it then receives the
// event's correct fate once. Verified handlers receive the events of confirmed ticks, and each gap,
// once and in order.
//
// The components that a handler is given aren't checked. Nor are the events of confirmed ticks once
// more than MAX_UNHANDLED_TICKS with events have waited for a frame, as the runtime may drop those.
#include "base/digest.h"
#include "checks/report.h"
#include "values/value_digest.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_UNHANDLED_TICKS = 16384
};

// Identifies an event for one handler. Identical events in a tick have equal keys.
typedef struct event_key {
    const handler *code;
    uint32_t tick;
    rtk_entity entity;
    uint64_t value; // a digest
} event_key;

typedef ARRAY_OF(event_key) key_list;

// How often the event with one key was emitted and received.
typedef struct event_count {
    event_key key;
    uint32_t emitted;  // in the latest run of the tick, unless that was undone
    uint32_t matching; // of those, how many met the handler's terms
    uint32_t received, confirmed, retracted;
    bool late;              // the tick had been presented without it
    ARRAY_OF(uint64_t) ids; // of those that were received and await their fate
} event_count;

typedef enum tick_state {
    TICK_PREDICTED,
    TICK_CONFIRMED,
    TICK_UNKNOWN, // it fell in a gap, or the match ended
} tick_state;

// A tick that had events.
typedef struct tick_events {
    uint32_t tick;
    tick_state state;
    bool changed;    // since the last frame
    bool is_current; // its latest run hasn't been undone
    void *index;     // a search tree of the counts
    ARRAY_OF(event_count *) counts;
    key_list verified;             // of the latest run, like the next
    ARRAY_OF(uint64_t) signatures; // of its events
} tick_events;

// The events of one match.
typedef struct match_events {
    ARRAY_OF(tick_events *) ticks; // by tick
    key_list verified;             // from `next` on, they are yet to be received
    size_t next;
} match_events;

typedef struct events {
    match_events current, ended;
    bool shutting_down; // the frame has no match, so its events are from the one that ended
    bool presented;
    uint32_t presented_tick;
    // After a hot reload, the new code doesn't receive the events of ticks presented to the old.
    bool skips_old_ticks;
    uint32_t last_old_tick;
} events;

#define EVENT_SUBJECT(key)                                                                         \
    (key)->code->code->on->name, entity_subject((key)->entity), (key)->code->code->name
#define FAIL(machine, key, fault, ...)                                                             \
    check_fail(machine, failure(key, fault, SUBJECT(EVENT_SUBJECT(key))), __VA_ARGS__)

static finding failure(const event_key *key, const char *code, const char *subject) {
    finding found = violation("ledger", key->tick, code, subject);
    found.system = key->code->code->name;
    return found;
}

// For example: event Hit for entity 3 (spawned at tick 7) in handler on_hit.
#define EVENT_FORMAT "event %s for %s in handler %s"
#define EVENT_ARGUMENTS(key)                                                                       \
    (key)->code->code->on->name, entity_name((key)->entity).text, (key)->code->code->name

static int compare_keys(const void *a, const void *b) {
    const event_key *left = a;
    const event_key *right = b;
    if (left->value != right->value) {
        return left->value < right->value ? -1 : 1;
    }
    if (left->code != right->code) {
        return left->code < right->code ? -1 : 1;
    }
    return left->tick != right->tick ? rtk_ticks_after(left->tick, right->tick)
                                     : entity_compare(left->entity, right->entity);
}

// ---- Ticks with events

// The index of the first entry for this tick or a later one.
static size_t tick_index(const match_events *match, uint32_t tick) {
    size_t low = 0;
    for (size_t high = match->ticks.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (rtk_ticks_after(match->ticks.items[middle]->tick, tick) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static tick_events *find_tick(const match_events *match, uint32_t tick) {
    size_t at = tick_index(match, tick);
    return at < match->ticks.count && match->ticks.items[at]->tick == tick ? match->ticks.items[at]
                                                                           : NULL;
}

static tick_events *find_or_add_tick(match_events *match, uint32_t tick) {
    tick_events *found = find_tick(match, tick);
    if (!found) {
        size_t at = tick_index(match, tick);
        *ARRAY_PUSH(&match->ticks) = NULL;
        memmove(match->ticks.items + at + 1, match->ticks.items + at,
                (match->ticks.count - 1 - at) * sizeof(tick_events *));
        found = match->ticks.items[at] = must_allocate(1, sizeof *found);
        found->tick = tick;
    }
    return found;
}

static void free_count(void *count) {
    free(((event_count *)count)->ids.items);
    free(count);
}

static void free_tick(tick_events *tick) {
    tdestroy(tick->index, free_count);
    free(tick->counts.items);
    free(tick->verified.items);
    free(tick->signatures.items);
    free(tick);
}

static void clear_match(match_events *match) {
    for (size_t i = 0; i < match->ticks.count; i++) {
        free_tick(match->ticks.items[i]);
    }
    free(match->ticks.items);
    free(match->verified.items);
    *match = (match_events){0};
}

// ---- Emitted events

static bool meets_terms(const handler *code, const rtk_note *note) {
    for (size_t i = 0; i < code->needs.count; i++) {
        const handler_need *need = &code->needs.items[i];
        if (!is_entity(note->entity) ||
            (rtk_world_get(note->world, note->entity, need->component) != NULL) == need->absent) {
            return false;
        }
    }
    for (size_t i = 0; i < code->singletons.count; i++) {
        if (!rtk_world_get(note->world, (rtk_entity){0}, code->singletons.items[i])) {
            return false;
        }
    }
    return true;
}

static void count_emitted(checked_machine *machine, tick_events *tick, const event_key *key,
                          bool meets) {
    const events *ledger = machine->events;
    event_count **found = tfind(key, &tick->index, compare_keys);
    event_count *count = found ? *found : must_allocate(1, sizeof *count);
    if (!found) {
        count->key = *key;
        must_have(tsearch(count, &tick->index, compare_keys));
        *ARRAY_PUSH(&tick->counts) = count;
    }
    count->emitted++;
    count->matching += meets;
    count->late = ledger->presented && rtk_ticks_after(ledger->presented_tick, tick->tick) >= 0;
    machine->all->reached[REACH_EVENT_REPLAYED] += meets && count->matching <= count->received;
    tick->changed = true;
}

static void note_event(checked_machine *machine, const rtk_note *note) {
    events *ledger = machine->events;
    uint64_t signature = event_signature(machine, note);
    if (note->restricted || (!signature && !note->is_private && machine->builds.count == 1)) {
        return;
    }
    tick_events *tick = find_or_add_tick(&ledger->current, note->tick);
    tick->is_current = true;
    if (signature) {
        *ARRAY_PUSH(&tick->signatures) = signature;
    }
    bool is_new =
        !ledger->skips_old_ticks || rtk_ticks_after(note->tick, ledger->last_old_tick) > 0;
    event_key key = {NULL, note->tick, note->entity, digest_value(0, note->type, note->data)};
    for (size_t i = 0; !machine->headless && i < machine->handlers.count; i++) {
        key.code = &machine->handlers.items[i];
        if (key.code->kind != HANDLER_EVENT || !same_type(key.code->code->on, note->type)) {
            continue;
        }
        bool meets = meets_terms(key.code, note);
        if (!key.code->verified && is_new) {
            count_emitted(machine, tick, &key, meets);
        } else if (key.code->verified && meets) {
            *ARRAY_PUSH(&tick->verified) = key;
        }
    }
}

static void undo_from(match_events *match, uint32_t first_tick) {
    for (size_t at = tick_index(match, first_tick); at < match->ticks.count; at++) {
        tick_events *tick = match->ticks.items[at];
        for (size_t i = 0; tick->is_current && i < tick->counts.count; i++) {
            tick->counts.items[i]->emitted = tick->counts.items[i]->matching = 0;
        }
        tick->verified.count = tick->signatures.count = 0;
        tick->is_current = false;
    }
}

static void note_confirmed(checked_machine *machine, uint32_t number) {
    match_events *match = &machine->events->current;
    tick_events *tick = find_tick(match, number);
    machine->events->skips_old_ticks &= rtk_ticks_after(machine->events->last_old_tick, number) > 0;
    server_events_compare(machine, number, tick ? tick->signatures.items : NULL,
                          tick ? tick->signatures.count : 0);
    if (!tick) {
        return;
    }
    tick->state = TICK_CONFIRMED;
    tick->changed = true;
    for (size_t i = 0; i < tick->verified.count; i++) {
        *ARRAY_PUSH(&match->verified) = tick->verified.items[i];
    }
    if (machine->headless) {
        match->ticks.count--; // it is the first, and no frame will come to remove it
        memmove(match->ticks.items, match->ticks.items + 1,
                match->ticks.count * sizeof(tick_events *));
        free_tick(tick);
    }
}

static void mark_unknown(match_events *match, size_t tick_count) {
    for (size_t i = 0; i < tick_count; i++) {
        if (match->ticks.items[i]->state == TICK_PREDICTED) {
            match->ticks.items[i]->state = TICK_UNKNOWN;
            match->ticks.items[i]->changed = true;
        }
    }
}

static void note_world(checked_machine *machine, uint32_t tick) {
    match_events *match = &machine->events->current;
    undo_from(match, tick + 1);
    mark_unknown(match, tick_index(match, tick + 1));
    if (machine->headless) {
        clear_match(match);
    } else if (machine->joined && rtk_ticks_after(tick, machine->confirmed_tick) > 0) {
        rtk_gap gap = {machine->confirmed_tick + 1, tick};
        for (size_t i = 0; i < machine->handlers.count; i++) {
            const handler *code = &machine->handlers.items[i];
            if (code->kind == HANDLER_GAP) {
                *ARRAY_PUSH(&match->verified) = (event_key){
                    .code = code, .tick = tick, .value = digest_value(0, RTK_TYPE(rtk_gap), &gap)};
            }
        }
    }
}

static void end_current_match(events *ledger) {
    clear_match(&ledger->ended);
    ledger->ended = ledger->current;
    ledger->current = (match_events){0};
    mark_unknown(&ledger->ended, ledger->ended.ticks.count);
}

void events_left_match(checked_machine *machine) {
    if (machine->joined) {
        end_current_match(machine->events);
    }
    machine->events->presented = machine->events->skips_old_ticks = false;
}

// The old code's shutdown has already been checked, and the predicted ticks will run again.
void events_reloaded(checked_machine *machine) {
    events *ledger = machine->events;
    if (!machine->headless) {
        clear_match(&ledger->current);
        clear_match(&ledger->ended);
        ledger->skips_old_ticks = ledger->presented;
        ledger->last_old_tick = ledger->presented_tick;
    }
}

// ---- Received events

static void check_verified_call(checked_machine *machine, match_events *match, event_key *key) {
    const event_key *expected =
        match->next < match->verified.count ? &match->verified.items[match->next] : NULL;
    if (expected && key->code->kind == HANDLER_GAP) {
        key->tick = expected->tick; // its value says which ticks it is about
    }
    if (expected && compare_keys(expected, key) == 0) {
        match->next++;
    } else if (expected) {
        check_fail(machine,
                   failure(key, "event-out-of-order",
                           SUBJECT(EVENT_SUBJECT(key), EVENT_SUBJECT(expected))),
                   "received " EVENT_FORMAT " out of order: expected " EVENT_FORMAT " from tick %u",
                   EVENT_ARGUMENTS(key), EVENT_ARGUMENTS(expected), expected->tick);
    } else {
        FAIL(machine, key, "event-repeated",
             "received " EVENT_FORMAT " twice, or the server never emitted it",
             EVENT_ARGUMENTS(key));
    }
}

static bool take_id(event_count *count, uint64_t id) {
    for (size_t i = 0; i < count->ids.count; i++) {
        if (count->ids.items[i] == id) {
            count->ids.items[i] = count->ids.items[--count->ids.count];
            return true;
        }
    }
    return false;
}

static bool is_correct_fate(const tick_events *tick, event_count *count, uint32_t fate) {
    if (tick->state != TICK_CONFIRMED) {
        return tick->state == TICK_UNKNOWN && fate == RTK_UNKNOWN;
    }
    if (fate == RTK_CONFIRMED) {
        return ++count->confirmed <= count->emitted;
    }
    return fate == RTK_RETRACTED && ++count->retracted + count->emitted <= count->received;
}

static void check_predicted_call(checked_machine *machine, match_events *match,
                                 const event_key *key, const rtk_note *note) {
    static const char *const fates[] = {"new", "confirmed", "retracted", "unknown"};
    static const char *const wrong_fate_codes[] = {"fate-wrong-handled", "fate-wrong-confirmed",
                                                   "fate-wrong-retracted", "fate-wrong-unknown"};
    tick_events *tick = find_tick(match, key->tick);
    event_count **found = tick ? tfind(key, &tick->index, compare_keys) : NULL;
    event_count *count = found ? *found : NULL;
    if (note->fate != RTK_HEARD) {
        if (!count || !take_id(count, note->number)) {
            FAIL(machine, key, "fate-unexpected",
                 "received a confirmation or retraction of " EVENT_FORMAT
                 " twice, or before the event itself",
                 EVENT_ARGUMENTS(key));
        } else if (!is_correct_fate(tick, count, note->fate)) {
            FAIL(machine, key, wrong_fate_codes[note->fate % 4],
                 "received the wrong outcome for the predicted " EVENT_FORMAT
                 ": it was reported as %s",
                 EVENT_ARGUMENTS(key), fates[note->fate % 4]);
        }
    } else if (!count || count->received >= count->matching) {
        FAIL(machine, key, "event-too-often",
             "received " EVENT_FORMAT " more times than it was emitted", EVENT_ARGUMENTS(key));
    } else {
        count->received++;
        machine->all->reached[REACH_EVENT_HEARD_LATE] += count->late;
        if (key->code->with_fate) {
            *ARRAY_PUSH(&count->ids) = note->number;
        }
    }
}

static bool overflowed(const match_events *match) {
    return match->ticks.count > MAX_UNHANDLED_TICKS;
}

static void note_call(checked_machine *machine, const rtk_note *note) {
    const handler *code = &machine->handlers.items[note->code->index];
    if (code->kind != HANDLER_GAP &&
        (code->kind != HANDLER_EVENT || handler_kind_of_call(note) != HANDLER_EVENT)) {
        return;
    }
    events *ledger = machine->events;
    match_events *match = ledger->shutting_down ? &ledger->ended : &ledger->current;
    const tick_events *tick = find_tick(match, note->tick);
    if (overflowed(match) &&
        (code->kind == HANDLER_GAP || !tick || tick->state != TICK_PREDICTED)) {
        return;
    }
    event_key key = {code, note->tick, note->entity, digest_value(0, code->code->on, note->data)};
    if (code->verified || code->kind == HANDLER_GAP) {
        check_verified_call(machine, match, &key);
    } else {
        check_predicted_call(machine, match, &key, note);
    }
}

static void check_tick_received(checked_machine *machine, tick_events *tick) {
    uint64_t *reached = machine->all->reached;
    for (size_t i = 0; tick->changed && i < tick->counts.count; i++) {
        const event_count *count = tick->counts.items[i];
        if (tick->state != TICK_UNKNOWN && count->received < count->matching) {
            FAIL(machine, &count->key, "event-missed", "never received " EVENT_FORMAT,
                 EVENT_ARGUMENTS(&count->key));
        }
        if (tick->state != TICK_PREDICTED && count->ids.count) {
            FAIL(machine, &count->key, "fate-missed",
                 "never received a confirmation or retraction of the predicted " EVENT_FORMAT,
                 EVENT_ARGUMENTS(&count->key));
        }
        reached[REACH_EVENT_RETRACTED] +=
            tick->state == TICK_CONFIRMED && count->received > count->emitted;
        reached[REACH_EVENT_UNKNOWN] += tick->state == TICK_UNKNOWN && count->received;
    }
    tick->changed = false;
}

static void check_all_received(checked_machine *machine, match_events *match) {
    bool may_drop = overflowed(match);
    size_t kept = 0;
    for (size_t i = 0; i < match->ticks.count; i++) {
        tick_events *tick = match->ticks.items[i];
        if (!may_drop || tick->state == TICK_PREDICTED) {
            check_tick_received(machine, tick);
        }
        if (tick->state == TICK_PREDICTED) {
            match->ticks.items[kept++] = tick;
        } else {
            free_tick(tick);
        }
    }
    match->ticks.count = kept;
    if (!may_drop && match->next < match->verified.count) {
        const event_key *expected = &match->verified.items[match->next];
        FAIL(machine, expected, "event-missed", "never received " EVENT_FORMAT,
             EVENT_ARGUMENTS(expected));
    }
    match->next = match->verified.count = 0;
}

void events_note(checked_machine *machine, const rtk_note *note) {
    events *ledger = machine->events;
    switch (note->kind) {
    case RTK_NOTE_EVENT: note_event(machine, note); break;
    case RTK_NOTE_TICK_BEGIN: undo_from(&ledger->current, note->tick); break;
    case RTK_NOTE_ROLLBACK: undo_from(&ledger->current, note->tick + 1); break;
    case RTK_NOTE_CONFIRMED: note_confirmed(machine, note->tick); break;
    case RTK_NOTE_WORLD: note_world(machine, note->tick); break;
    case RTK_NOTE_CALL_BEGIN: note_call(machine, note); break;
    case RTK_NOTE_FRAME_BEGIN:
        ledger->shutting_down = !note->world;
        if (machine->next_build && machine->joined) {
            end_current_match(ledger);
        }
        if (note->world) {
            ledger->presented = true;
            ledger->presented_tick = rtk_world_tick(note->world);
        }
        break;
    case RTK_NOTE_FRAME_END:
        check_all_received(machine, &ledger->ended);
        if (!ledger->shutting_down) {
            check_all_received(machine, &ledger->current);
        }
        break;
    default: break;
    }
}

events *events_create(void) {
    return must_allocate(1, sizeof(events));
}

void events_free(checked_machine *machine) {
    clear_match(&machine->events->current);
    clear_match(&machine->events->ended);
    free(machine->events);
}
