// The Ledger check, for what local handlers hear. A predicted handler hears each event of the ticks
// that stand at a frame, once, and no other. One that asks is then told one fate, the true one.
// Verified handlers hear the confirmed ticks' events, and each gap, once and in order.
//
// The components that a handler is given aren't checked. Nor is what a frame hears of confirmed
// ticks when more than MOST_UNHEARD_TICKS with events have waited for it: the runtime may drop
// those.
#include "base/digest.h"
#include "checks/codes.h"
#include "checks/internal.h"
#include "values/value_digest.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_UNHEARD_TICKS = 16384
};

// One event as one handler would hear it. Events that are alike have equal sounds.
typedef struct sound {
    const handler *code;
    uint32_t tick;
    rtk_entity entity;
    uint64_t value; // a digest
} sound;

typedef ARRAY_OF(sound) sound_list;

typedef struct tally {
    sound what;
    uint32_t happened; // in the latest run of the tick, unless that was undone
    uint32_t standing; // of those, how many met the handler's terms
    uint32_t heard, confirmed, retracted;
    bool late;              // the tick had been presented without it
    ARRAY_OF(uint64_t) ids; // of those that were heard and await their fate
} tally;

typedef enum page_state {
    PAGE_PREDICTED,
    PAGE_CONFIRMED,
    PAGE_UNKNOWN, // it fell in a gap, or the match ended
} page_state;

// A tick that had events.
typedef struct page {
    uint32_t tick;
    page_state state;
    bool changed; // since the last frame
    bool stands;  // its latest run hasn't been undone
    void *index;  // a search tree of the tallies
    ARRAY_OF(tally *) tallies;
    sound_list verified;           // of the latest run, like the next
    ARRAY_OF(uint64_t) signatures; // of its events
} page;

// All of one match.
typedef struct book {
    ARRAY_OF(page *) pages; // by tick
    sound_list verified;    // what is yet to be heard, from `next` on
    size_t next;
} book;

typedef struct events {
    book current, ended;
    bool winding_up; // the frame has no match, so what it hears is of the one that ended
    bool presented;
    uint32_t presented_tick;
    // After a hot reload, the ticks that the old code was presented aren't news to the new.
    bool has_heard_ahead;
    uint32_t heard_until;
} events;

#define EVENT_SUBJECT(what)                                                                        \
    (what)->code->code->on->name, entity_subject((what)->entity), (what)->code->code->name
#define FAIL(machine, what, fault, ...)                                                            \
    check_fail(machine, with_code(failure(what), fault, SUBJECT(EVENT_SUBJECT(what))), __VA_ARGS__)

static finding failure(const sound *what) {
    finding found = broken_at("ledger", what->tick);
    found.system = what->code->code->name;
    return found;
}

// Such as: Hit for entity 3 (spawned at tick 7) in on_hit.
#define SOUND_FORMAT "%s for %s in %s"
#define SOUND_WORDS(what)                                                                          \
    (what)->code->code->on->name, entity_name((what)->entity).text, (what)->code->code->name

static int compare_sounds(const void *a, const void *b) {
    const sound *left = a;
    const sound *right = b;
    if (left->value != right->value) {
        return left->value < right->value ? -1 : 1;
    }
    if (left->code != right->code) {
        return left->code < right->code ? -1 : 1;
    }
    return left->tick != right->tick ? rtk_ticks_after(left->tick, right->tick)
                                     : entity_compare(left->entity, right->entity);
}

// ---- Pages

// The index of the first page whose tick is this one or later.
static size_t page_index(const book *match, uint32_t tick) {
    size_t low = 0;
    for (size_t high = match->pages.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (rtk_ticks_after(match->pages.items[middle]->tick, tick) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static page *find_page(const book *match, uint32_t tick) {
    size_t at = page_index(match, tick);
    return at < match->pages.count && match->pages.items[at]->tick == tick ? match->pages.items[at]
                                                                           : NULL;
}

static page *open_page(book *match, uint32_t tick) {
    page *found = find_page(match, tick);
    if (!found) {
        size_t at = page_index(match, tick);
        *ARRAY_PUSH(&match->pages) = NULL;
        memmove(match->pages.items + at + 1, match->pages.items + at,
                (match->pages.count - 1 - at) * sizeof(page *));
        found = match->pages.items[at] = must_allocate(1, sizeof *found);
        found->tick = tick;
    }
    return found;
}

static void free_tally(void *count) {
    free(((tally *)count)->ids.items);
    free(count);
}

static void free_page(page *tick) {
    tdestroy(tick->index, free_tally);
    free(tick->tallies.items);
    free(tick->verified.items);
    free(tick->signatures.items);
    free(tick);
}

static void clear_book(book *match) {
    for (size_t i = 0; i < match->pages.count; i++) {
        free_page(match->pages.items[i]);
    }
    free(match->pages.items);
    free(match->verified.items);
    *match = (book){0};
}

// ---- What the ticks did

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

static void count_sound(checked_machine *machine, page *tick, const sound *what, bool meets) {
    const events *ledger = machine->events;
    tally **found = tfind(what, &tick->index, compare_sounds);
    tally *count = found ? *found : must_allocate(1, sizeof *count);
    if (!found) {
        count->what = *what;
        must_have(tsearch(count, &tick->index, compare_sounds));
        *ARRAY_PUSH(&tick->tallies) = count;
    }
    count->happened++;
    count->standing += meets;
    count->late = ledger->presented && rtk_ticks_after(ledger->presented_tick, tick->tick) >= 0;
    machine->all->reached[REACH_EVENT_REPLAYED] += meets && count->standing <= count->heard;
    tick->changed = true;
}

static void note_event(checked_machine *machine, const rtk_note *note) {
    events *ledger = machine->events;
    uint64_t signature = event_signature(machine, note);
    if (note->restricted || (!signature && machine->builds.count == 1)) {
        return;
    }
    page *tick = open_page(&ledger->current, note->tick);
    tick->stands = true;
    if (signature) {
        *ARRAY_PUSH(&tick->signatures) = signature;
    }
    bool is_news = !ledger->has_heard_ahead || rtk_ticks_after(note->tick, ledger->heard_until) > 0;
    sound what = {NULL, note->tick, note->entity, digest_value(0, note->type, note->data)};
    for (size_t i = 0; !machine->headless && i < machine->handlers.count; i++) {
        what.code = &machine->handlers.items[i];
        if (what.code->sort != HANDLER_EVENT || !same_type(what.code->code->on, note->type)) {
            continue;
        }
        bool meets = meets_terms(what.code, note);
        if (!what.code->verified && is_news) {
            count_sound(machine, tick, &what, meets);
        } else if (what.code->verified && meets) {
            *ARRAY_PUSH(&tick->verified) = what;
        }
    }
}

static void undo_from(book *match, uint32_t first_tick) {
    for (size_t at = page_index(match, first_tick); at < match->pages.count; at++) {
        page *tick = match->pages.items[at];
        for (size_t i = 0; tick->stands && i < tick->tallies.count; i++) {
            tick->tallies.items[i]->happened = tick->tallies.items[i]->standing = 0;
        }
        tick->verified.count = tick->signatures.count = 0;
        tick->stands = false;
    }
}

static void note_confirmed(checked_machine *machine, uint32_t number) {
    book *match = &machine->events->current;
    page *tick = find_page(match, number);
    machine->events->has_heard_ahead &= rtk_ticks_after(machine->events->heard_until, number) > 0;
    server_events_compare(machine, number, tick ? tick->signatures.items : NULL,
                          tick ? tick->signatures.count : 0);
    if (!tick) {
        return;
    }
    tick->state = PAGE_CONFIRMED;
    tick->changed = true;
    for (size_t i = 0; i < tick->verified.count; i++) {
        *ARRAY_PUSH(&match->verified) = tick->verified.items[i];
    }
    if (machine->headless) {
        match->pages.count--; // no frame will come to close it, and it is the first
        memmove(match->pages.items, match->pages.items + 1, match->pages.count * sizeof(page *));
        free_page(tick);
    }
}

static void give_up_on(book *match, size_t page_count) {
    for (size_t i = 0; i < page_count; i++) {
        if (match->pages.items[i]->state == PAGE_PREDICTED) {
            match->pages.items[i]->state = PAGE_UNKNOWN;
            match->pages.items[i]->changed = true;
        }
    }
}

static void note_world(checked_machine *machine, uint32_t tick) {
    book *match = &machine->events->current;
    undo_from(match, tick + 1);
    give_up_on(match, page_index(match, tick + 1));
    if (machine->headless) {
        clear_book(match);
    } else if (machine->joined && rtk_ticks_after(tick, machine->confirmed_tick) > 0) {
        rtk_gap gap = {machine->confirmed_tick + 1, tick};
        for (size_t i = 0; i < machine->handlers.count; i++) {
            const handler *code = &machine->handlers.items[i];
            if (code->sort == HANDLER_GAP) {
                *ARRAY_PUSH(&match->verified) = (sound){
                    .code = code, .tick = tick, .value = digest_value(0, RTK_TYPE(rtk_gap), &gap)};
            }
        }
    }
}

static void set_book_aside(events *ledger) {
    clear_book(&ledger->ended);
    ledger->ended = ledger->current;
    ledger->current = (book){0};
    give_up_on(&ledger->ended, ledger->ended.pages.count);
}

void events_left_match(checked_machine *machine) {
    if (machine->joined) {
        set_book_aside(machine->events);
    }
    machine->events->presented = machine->events->has_heard_ahead = false;
}

// The old code's wind-up has been audited. The ticks that are still guesses are run again.
void events_reloaded(checked_machine *machine) {
    events *ledger = machine->events;
    if (!machine->headless) {
        clear_book(&ledger->current);
        clear_book(&ledger->ended);
        ledger->has_heard_ahead = ledger->presented;
        ledger->heard_until = ledger->presented_tick;
    }
}

// ---- What the handlers heard

static void hear_verified(checked_machine *machine, book *match, sound *what) {
    const sound *due =
        match->next < match->verified.count ? &match->verified.items[match->next] : NULL;
    if (due && what->code->sort == HANDLER_GAP) {
        what->tick = due->tick; // its value says which ticks it is about
    }
    if (due && compare_sounds(due, what) == 0) {
        match->next++;
    } else if (due) {
        check_fail(machine,
                   with_code(failure(what), "event-out-of-order",
                             SUBJECT(EVENT_SUBJECT(what), EVENT_SUBJECT(due))),
                   "heard " SOUND_FORMAT ", when the next to come was " SOUND_FORMAT " of tick %u",
                   SOUND_WORDS(what), SOUND_WORDS(due), due->tick);
    } else {
        FAIL(machine, what, "event-repeated",
             "heard " SOUND_FORMAT " again, or without the server having had it",
             SOUND_WORDS(what));
    }
}

static bool take_id(tally *count, uint64_t id) {
    for (size_t i = 0; i < count->ids.count; i++) {
        if (count->ids.items[i] == id) {
            count->ids.items[i] = count->ids.items[--count->ids.count];
            return true;
        }
    }
    return false;
}

static bool is_true_fate(const page *tick, tally *count, uint32_t fate) {
    if (tick->state != PAGE_CONFIRMED) {
        return tick->state == PAGE_UNKNOWN && fate == RTK_UNKNOWN;
    }
    if (fate == RTK_CONFIRMED) {
        return ++count->confirmed <= count->happened;
    }
    return fate == RTK_RETRACTED && ++count->retracted + count->happened <= count->heard;
}

static void hear_predicted(checked_machine *machine, book *match, const sound *what,
                           const rtk_note *note) {
    static const char *const fates[] = {"heard", "confirmed", "retracted", "unknown"};
    static const char *const wrong_fate_codes[] = {"fate-wrong-handled", "fate-wrong-confirmed",
                                                   "fate-wrong-retracted", "fate-wrong-unknown"};
    page *tick = find_page(match, what->tick);
    tally **found = tick ? tfind(what, &tick->index, compare_sounds) : NULL;
    tally *count = found ? *found : NULL;
    if (note->fate != RTK_HEARD) {
        if (!count || !take_id(count, note->number)) {
            FAIL(machine, what, "fate-unexpected",
                 "was told a fate of " SOUND_FORMAT " that it wasn't waiting for",
                 SOUND_WORDS(what));
        } else if (!is_true_fate(tick, count, note->fate)) {
            FAIL(machine, what, wrong_fate_codes[note->fate % 4],
                 "was wrongly told that " SOUND_FORMAT " is %s", SOUND_WORDS(what),
                 fates[note->fate % 4]);
        }
    } else if (!count || count->heard >= count->standing) {
        FAIL(machine, what, "event-too-often", "heard " SOUND_FORMAT " more often than it happened",
             SOUND_WORDS(what));
    } else {
        count->heard++;
        machine->all->reached[REACH_EVENT_HEARD_LATE] += count->late;
        if (what->code->with_fate) {
            *ARRAY_PUSH(&count->ids) = note->number;
        }
    }
}

static bool overflowed(const book *match) {
    return match->pages.count > MOST_UNHEARD_TICKS;
}

static void note_call(checked_machine *machine, const rtk_note *note) {
    const handler *code = &machine->handlers.items[note->code->index];
    if (code->sort != HANDLER_GAP &&
        (code->sort != HANDLER_EVENT || handler_sort_of_call(note) != HANDLER_EVENT)) {
        return;
    }
    events *ledger = machine->events;
    book *match = ledger->winding_up ? &ledger->ended : &ledger->current;
    const page *tick = find_page(match, note->tick);
    if (overflowed(match) &&
        (code->sort == HANDLER_GAP || !tick || tick->state != PAGE_PREDICTED)) {
        return;
    }
    sound what = {code, note->tick, note->entity, digest_value(0, code->code->on, note->data)};
    if (code->verified || code->sort == HANDLER_GAP) {
        hear_verified(machine, match, &what);
    } else {
        hear_predicted(machine, match, &what, note);
    }
}

static void audit_page(checked_machine *machine, page *tick) {
    uint64_t *reached = machine->all->reached;
    for (size_t i = 0; tick->changed && i < tick->tallies.count; i++) {
        const tally *count = tick->tallies.items[i];
        if (tick->state != PAGE_UNKNOWN && count->heard < count->standing) {
            FAIL(machine, &count->what, "event-missed", "should have heard " SOUND_FORMAT,
                 SOUND_WORDS(&count->what));
        }
        if (tick->state != PAGE_PREDICTED && count->ids.count) {
            FAIL(machine, &count->what, "fate-missed",
                 "should have been told the fate of " SOUND_FORMAT, SOUND_WORDS(&count->what));
        }
        reached[REACH_EVENT_RETRACTED] +=
            tick->state == PAGE_CONFIRMED && count->heard > count->happened;
        reached[REACH_EVENT_UNKNOWN] += tick->state == PAGE_UNKNOWN && count->heard;
    }
    tick->changed = false;
}

static void audit(checked_machine *machine, book *match) {
    bool excused = overflowed(match);
    size_t kept = 0;
    for (size_t i = 0; i < match->pages.count; i++) {
        page *tick = match->pages.items[i];
        if (!excused || tick->state == PAGE_PREDICTED) {
            audit_page(machine, tick);
        }
        if (tick->state == PAGE_PREDICTED) {
            match->pages.items[kept++] = tick;
        } else {
            free_page(tick);
        }
    }
    match->pages.count = kept;
    if (!excused && match->next < match->verified.count) {
        const sound *due = &match->verified.items[match->next];
        FAIL(machine, due, "event-missed", "should have heard " SOUND_FORMAT, SOUND_WORDS(due));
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
        ledger->winding_up = !note->world;
        if (machine->next_build && machine->joined) {
            set_book_aside(ledger);
        }
        if (note->world) {
            ledger->presented = true;
            ledger->presented_tick = rtk_world_tick(note->world);
        }
        break;
    case RTK_NOTE_FRAME_END:
        audit(machine, &ledger->ended);
        if (!ledger->winding_up) {
            audit(machine, &ledger->current);
        }
        break;
    default: break;
    }
}

events *events_create(void) {
    return must_allocate(1, sizeof(events));
}

void events_free(checked_machine *machine) {
    clear_book(&machine->events->current);
    clear_book(&machine->events->ended);
    free(machine->events);
}
