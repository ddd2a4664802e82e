// The Ledger check, for the events of confirmed ticks: a client emits the same events as the
// server, in the same order. Hashes can't show that, because an event may not change the world.
//
// It covers the types of event that some local handler receives, while the client is less than
// KEPT_TICKS behind. Restricted events don't count, as they reach no client, and private ones are
// left to the Audience check.
#include "base/digest.h"
#include "checks/report.h"
#include "values/value_digest.h"

#include <stdlib.h>

enum {
    KEPT_TICKS = 1024
};

typedef ARRAY_OF(uint64_t) signature_list;

typedef struct server_events {
    signature_list ticks[KEPT_TICKS]; // a ring
} server_events;

uint64_t event_signature(const checked_machine *machine, const rtk_note *note) {
    const handler_list *handlers = &machine->all->first_handlers;
    for (size_t i = 0; !note->restricted && !note->is_private && i < handlers->count; i++) {
        const handler *code = &handlers->items[i];
        if (code->kind == HANDLER_EVENT && same_type(code->code->on, note->type)) {
            uint64_t digest = digest_entity(digest_text(0, note->type->name), note->entity);
            return digest_value(digest, note->type, note->data) | 1;
        }
    }
    return 0;
}

void server_events_note(checked_machine *machine, const rtk_note *note) {
    checked_match *match = machine->hosted;
    if (note->kind == RTK_NOTE_WORLD) {
        match->events = must_allocate(1, sizeof *match->events);
    }
    signature_list *list = &match->events->ticks[note->tick % KEPT_TICKS];
    if (note->kind == RTK_NOTE_TICK_BEGIN) {
        list->count = 0;
    } else if (note->kind == RTK_NOTE_EVENT) {
        uint64_t signature = event_signature(machine, note);
        if (signature) {
            *ARRAY_PUSH(list) = signature;
        }
    }
}

void server_events_compare(checked_machine *machine, uint32_t tick, const uint64_t *signatures,
                           size_t count) {
    const checked_match *match = machine->joined;
    if (!match || match->tick - tick >= KEPT_TICKS - 1) {
        return;
    }
    const signature_list *list = &match->events->ticks[tick % KEPT_TICKS];
    size_t matched = 0;
    for (size_t i = 0; i < list->count && matched < count; i++) {
        matched += list->items[i] == signatures[matched];
    }
    if (matched < count || list->count != count) {
        finding found = violation("ledger", tick, "events-differ", match->host->name);
        found.kind = FINDING_DESYNC;
        found.cause = "unknown";
        check_fail(machine, found,
                   "has the same state as \"%s\", but emitted different events (%zu here, %zu on "
                   "the server)",
                   match->host->name, count, list->count);
    }
}

void server_events_free(checked_match *match) {
    for (size_t i = 0; match->events && i < KEPT_TICKS; i++) {
        free(match->events->ticks[i].items);
    }
    free(match->events);
}
