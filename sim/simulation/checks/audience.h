// What the parts of the Audience check share while they check one world of a client's.
#ifndef RETICK_CHECKS_AUDIENCE_H
#define RETICK_CHECKS_AUDIENCE_H

#include "checks/entitlement.h"
#include "checks/report.h"

// A private event on a client or, with no type, a hidden entity that the next such event names.
typedef struct heard_event {
    uint32_t tick;
    const rtk_type *type;
    uint64_t signature;
    rtk_entity target;
} heard_event;

typedef ARRAY_OF(heard_event) heard_events;

typedef struct world_check {
    checked_machine *machine;
    const checked_match *match;
    uint32_t tick;
    const rtk_world *client;
    const rtk_world *before; // the client's previous one, or NULL
    bool is_whole;
    sight now, earlier; // in the server's worlds. The second has none if that isn't kept
} world_check;

// ---- audience_events.c

// Keeps the private events of the ticks that the client has run and not undone.
void private_events_hear(heard_events *heard, const checked_machine *client, const rtk_note *note);
// Moves those of a tick to a list of their own.
heard_events private_events_take(heard_events *heard, uint32_t tick);
void private_events_check(world_check *self, const heard_events *heard);

// ---- audience_timing.c

typedef struct row_age {
    const rtk_type_info *info;
    uint32_t slot, tick; // when the client's row last changed
} row_age;

typedef struct row_timing {
    ARRAY_OF(row_age) before, now;
    uint64_t least_sent, most_waiting; // priority times ticks waited, in this tick
    const rtk_type_info *waiting;
} row_timing;

typedef struct held_row {
    const rtk_type_info *info;
    rtk_entity entity, handle; // the server's, and the client's
    bool is_new, has_changed;  // on the client
} held_row;

// False if the row can never wait, so that the next two needn't be called.
bool timing_applies(const world_check *self, const rtk_type_info *info);
// For a row that has the server's value.
void timing_note_current(row_timing *timing, const world_check *self, const held_row *row);
// For one that has kept another value. False if a change to it may not wait.
bool timing_note_waiting(row_timing *timing, const world_check *self, const held_row *row);
// Call this after each world, with NULL for one that wasn't checked.
void timing_end_world(row_timing *timing, const world_check *self);

#endif
