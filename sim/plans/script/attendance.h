// Fails a scenario in which a client never got into its match, or lost it, and the script took no
// notice. The other checks have nothing to compare on such a client, so they would all pass.
#ifndef RETICK_SCRIPT_ATTENDANCE_H
#define RETICK_SCRIPT_ATTENDANCE_H

#include "cluster/cluster.h"

typedef struct attendee attendee;

// All zero is the start of a run.
typedef struct attendance {
    ARRAY_OF(attendee) machines; // by node
    bool anyone_played, winding_down;
} attendance;

// After each step of the cluster, and after each action.
void attendance_update(attendance *all, const cluster *sim);
// The script has read whether this machine is in a match, or what the machine shows.
void attendance_note_state_read(attendance *all, size_t node);
void attendance_note_output_read(attendance *all, size_t node);
// The script has read which players are in the match.
void attendance_note_roster_read(attendance *all, const cluster *sim);
// The script has said that this machine may be disconnected.
void attendance_allow(attendance *all, size_t node);

// Before and after the run winds down. Each adds at most one finding.
void attendance_end_script(attendance *all, const cluster *sim, outcome *result);
void attendance_end_run(const attendance *all, const cluster *sim, outcome *result);
// If the run failed because nobody played, says in that finding who was missing.
void attendance_explain(const attendance *all, const cluster *sim, finding *found);

void attendance_clear(attendance *all);

#endif
