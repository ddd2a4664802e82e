// Fails a scenario in which a client never joined or was disconnected, unless the script noticed.
//
// The other checks have nothing to compare on such a client, so they would all pass.
#ifndef RETICK_SCRIPT_MEMBERSHIP_H
#define RETICK_SCRIPT_MEMBERSHIP_H

#include "cluster/cluster.h"

typedef struct tracked_machine tracked_machine;

// It starts as all zero.
typedef struct membership {
    ARRAY_OF(tracked_machine) machines; // by node
    bool anyone_played, is_finishing;
} membership;

// Call this after each step of the cluster, and after each action.
void membership_update(membership *members, const cluster *sim);
// The script has read whether this machine is in a match, or what the machine shows.
void membership_note_state_read(membership *members, size_t node);
void membership_note_output_read(membership *members, size_t node);
// The script has read which players are in the match.
void membership_note_roster_read(membership *members, const cluster *sim);
// The script has said that this machine may be disconnected.
void membership_allow(membership *members, size_t node);

// Call these before and after cluster_finish. Each adds at most one finding.
void membership_end_script(membership *members, const cluster *sim, outcome *result);
void membership_end_run(const membership *members, const cluster *sim, outcome *result);
// If the run failed because nobody played, this adds to the finding which client couldn't join.
void membership_explain(const membership *members, const cluster *sim, finding *found);

void membership_clear(membership *members);

#endif
