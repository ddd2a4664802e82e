// The Audience check, for the events that a server sends to each client separately: a client gets
// those that are meant for it, once and in order, and no others.
//
// Whether it sees the target depends on where the target was at the time. If the client's sight
// covered that place only before the tick, it may get the event or not.
#include "checks/audience.h"
#include "values/value_digest.h"

#include <retick/builtins.h>
#include <stdlib.h>
#include <string.h>

enum {
    KEPT_TICKS = 1024
};

typedef struct sent_event {
    const rtk_type *type;
    uint64_t signature;
    rtk_entity target, seen_with;
    rtk_player owner;
    bool has_recipients;
    rtk_recipients to;
    exposure viewed;                 // the row that to.viewers_of names; no `info` if there is none
    size_t first_hiding, end_hiding; // in the tick's `hiding`
} sent_event;

typedef struct sent_tick {
    ARRAY_OF(sent_event) events;
    ARRAY_OF(exposure) hiding;
} sent_tick;

typedef struct private_events {
    sent_tick ticks[KEPT_TICKS]; // a ring
} private_events;

typedef struct signing {
    const rtk_game *game;
    heard_events *heard; // on a client
    uint32_t tick;
} signing;

static rtk_entity clear_if_hidden(const void *context, rtk_entity entity) {
    const signing *self = context;
    if (!rtk_game_hides(self->game, entity)) {
        return entity;
    }
    if (self->heard) {
        *ARRAY_PUSH(self->heard) = (heard_event){.tick = self->tick, .target = entity};
    }
    return (rtk_entity){0};
}

static uint64_t signature_of(signing how, const rtk_note *note) {
    return digest_mapped_value(digest_text(0, note->type->name), note->type, note->data,
                               &(entity_map){clear_if_hidden, &how});
}

// ---- The server

static void keep_event(sent_tick *tick, const rtk_note *note) {
    const rtk_game *game = rtk_world_game(note->world);
    const rtk_owner *owner = rtk_world_get(note->world, note->entity, RTK_TYPE(rtk_owner));
    sent_event event = {.type = note->type,
                        .signature = signature_of((signing){.game = game}, note),
                        .target = note->entity,
                        .seen_with = seen_with(note->world, note->entity),
                        .owner = owner ? owner->player : (rtk_player){0},
                        .has_recipients = note->recipients != NULL,
                        .to = note->recipients ? *note->recipients : rtk_to_roles(0),
                        .first_hiding = tick->hiding.count};
    if (event.to.viewers_of && rtk_world_get(note->world, note->entity, event.to.viewers_of)) {
        event.viewed = exposure_of(note->world, rtk_game_find_type(game, event.to.viewers_of->name),
                                   note->entity);
    }
    const rtk_type_info *info;
    for (uint32_t i = 0; is_entity(event.seen_with) && (info = rtk_game_type(game, i)); i++) {
        if (hides_its_entity(info) && rtk_world_get(note->world, event.seen_with, info->type)) {
            *ARRAY_PUSH(&tick->hiding) = exposure_of(note->world, info, event.seen_with);
        }
    }
    event.end_hiding = tick->hiding.count;
    *ARRAY_PUSH(&tick->events) = event;
}

void private_events_note(checked_machine *host, const rtk_note *note) {
    checked_match *match = host->hosted;
    if (note->kind == RTK_NOTE_EVENT && note->is_private) {
        if (!match->private_events) {
            match->private_events = must_allocate(1, sizeof *match->private_events);
        }
        keep_event(&match->private_events->ticks[note->tick % KEPT_TICKS], note);
    } else if (note->kind == RTK_NOTE_TICK_BEGIN && match->private_events) {
        sent_tick *tick = &match->private_events->ticks[note->tick % KEPT_TICKS];
        tick->events.count = tick->hiding.count = 0;
    }
}

void private_events_free(checked_match *match) {
    for (size_t i = 0; match->private_events && i < KEPT_TICKS; i++) {
        free(match->private_events->ticks[i].events.items);
        free(match->private_events->ticks[i].hiding.items);
    }
    free(match->private_events);
}

// ---- A client

void private_events_hear(heard_events *heard, const checked_machine *client, const rtk_note *note) {
    if (note->kind == RTK_NOTE_EVENT && note->is_private) {
        uint64_t signature = signature_of((signing){client->game, heard, note->tick}, note);
        *ARRAY_PUSH(heard) = (heard_event){note->tick, note->type, signature, note->entity};
    } else if (note->kind == RTK_NOTE_WORLD) {
        heard->count = 0;
    }
    while (note->kind == RTK_NOTE_TICK_BEGIN && heard->count &&
           rtk_ticks_after(heard->items[heard->count - 1].tick, note->tick) >= 0) {
        heard->count--;
    }
}

heard_events private_events_take(heard_events *heard, uint32_t tick) {
    heard_events taken = {0};
    while (taken.count < heard->count && heard->items[taken.count].tick == tick) {
        heard_event next = heard->items[taken.count];
        *ARRAY_PUSH(&taken) = next;
    }
    heard->count -= taken.count;
    if (taken.count) {
        memmove(heard->items, heard->items + taken.count, heard->count * sizeof *heard->items);
    }
    return taken;
}

// ---- Comparing them

typedef struct verdict {
    bool must, may;
} verdict;

static bool sees_place(sight *view, const sent_tick *tick, const sent_event *event) {
    bool sees =
        seat_controls(view->seat, event->target) || seat_controls(view->seat, event->seen_with);
    for (size_t i = event->first_hiding; !sees && i < event->end_hiding; i++) {
        sees = sight_includes(view, &tick->hiding.items[i]);
    }
    return sees;
}

static verdict sees_target(world_check *self, const sent_tick *tick, const sent_event *event) {
    if (!rtk_game_hides(self->machine->game, event->target)) {
        return (verdict){true, true};
    }
    if (!sight_has_hidden_entity(&self->now, event->target) &&
        !sight_has_hidden_entity(&self->earlier, event->target)) {
        return (verdict){false, false};
    }
    bool must = sees_place(&self->now, tick, event);
    return (verdict){must, must || sees_place(&self->earlier, tick, event)};
}

static verdict receives(world_check *self, const sent_event *event, verdict target) {
    rtk_self seat = self->now.seat;
    if (!event->has_recipients) {
        return target;
    }
    if (seat.roles & event->to.roles ||
        (seat.player.number && (rtk_same_player(event->to.player, seat.player) ||
                                (event->to.owner && rtk_same_player(event->owner, seat.player))))) {
        return (verdict){true, true};
    }
    bool now = event->viewed.info && sight_includes(&self->now, &event->viewed);
    bool earlier = event->viewed.info && sight_includes(&self->earlier, &event->viewed);
    return (verdict){target.must && now, target.may && (now || earlier)};
}

static bool is_delivery_of(const heard_event *heard, const sent_event *event, verdict target) {
    return heard->signature == event->signature &&
           (is_entity(heard->target) ? target.may && rtk_same_entity(heard->target, event->target)
                                     : !target.must || !is_entity(event->target));
}

// The events with the server's handles for their targets.
static heard_events resolve(const world_check *self, const heard_events *heard) {
    heard_events events = {0};
    for (size_t i = 0; i < heard->count; i++) {
        heard_event event = heard->items[i];
        bool is_hidden = rtk_game_hides(self->machine->game, event.target);
        if (is_hidden) {
            event.target = client_logs_entity(self->match, self->machine, event.target);
        }
        if (is_hidden && !is_entity(event.target)) {
            check_fail(
                self->machine, violation("audience", self->tick, "handle-unknown", "event"),
                "received an event with a handle for a hidden entity that it was never given");
        }
        if (event.type) {
            *ARRAY_PUSH(&events) = event;
        }
    }
    return events;
}

// Since some events are optional, the client's can be lined up with the server's in several ways.
// `matched` says, for each count from `least` to `most`, whether one of those ways uses so many.
typedef struct alignment {
    bool *matched;
    size_t least, most;
} alignment;

static bool align_next(alignment *ways, const heard_events *got, const sent_event *event,
                       verdict target, bool must) {
    for (size_t count = ways->most + 1; count-- > ways->least;) {
        if (ways->matched[count] && count < got->count &&
            is_delivery_of(&got->items[count], event, target)) {
            ways->matched[count + 1] = true;
            ways->most = count + 1 > ways->most ? count + 1 : ways->most;
        }
        ways->matched[count] &= !must;
    }
    while (ways->least <= ways->most && !ways->matched[ways->least]) {
        ways->least++;
    }
    return ways->least <= ways->most;
}

void private_events_check(world_check *self, const heard_events *heard) {
    static const sent_tick none;
    const private_events *sent = self->match->private_events;
    const sent_tick *tick = sent ? &sent->ticks[self->tick % KEPT_TICKS] : &none;
    if (self->is_whole || !self->earlier.world || (!heard->count && !tick->events.count)) {
        return;
    }
    heard_events got = resolve(self, heard);
    alignment ways = {must_allocate(got.count + 1, sizeof(bool)), 0, 0};
    ways.matched[0] = true;
    const sent_event *missed = NULL;
    for (size_t i = 0; !missed && i < tick->events.count; i++) {
        const sent_event *event = &tick->events.items[i];
        verdict target = sees_target(self, tick, event);
        verdict gets = receives(self, event, target);
        missed = gets.may && !align_next(&ways, &got, event, target, gets.must) ? event : NULL;
    }
    if (missed) {
        check_fail(self->machine,
                   violation("audience", self->tick, "event-withheld", missed->type->name),
                   "didn't receive the event %s for %s as the server emitted it, although it is a "
                   "recipient",
                   missed->type->name, entity_name(missed->target).text);
    } else if (!ways.matched[got.count]) {
        const char *name = got.items[ways.most < got.count ? ways.most : got.count - 1].type->name;
        check_fail(self->machine, violation("audience", self->tick, "event-leaked", name),
                   "received the event %s, of which it isn't a recipient", name);
    }
    self->machine->all->reached[REACH_PRIVATE_EVENT] += got.count;
    free(ways.matched);
    free(got.items);
}
