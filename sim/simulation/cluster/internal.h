// The insides of a cluster, shared by its files.
#ifndef RETICK_CLUSTER_INTERNAL_H
#define RETICK_CLUSTER_INTERNAL_H

#include "checks/checks.h"
#include "cluster/observer.h"
#include "cluster/recording.h"

#include <stdio.h>

#define SECOND_US UINT64_C(1000000)

typedef struct corruption {
    bool armed, done_this_tick;
    const rtk_type *type;    // NULL means any
    const rtk_world *before; // the world that the running tick started from
} corruption;

// A machine. What belongs to one start of its program is set anew at the next.
typedef struct member {
    cluster_machine shown;
    cluster *sim;
    journal *log;
    game_copy *copy;
    checked_machine *checked;
    uint32_t traced;   // its number in the trace
    rtk_random chance; // its own, so that no machine's draws depend on another's
    uint64_t token;    // the latest that it had

    bool steady;
    uint64_t next_loop_us, stalled_until_us, no_frames_until_us;
    uint64_t clock_us, clock_set_us; // its clock read the first at the true time of the second

    const char *running_code; // for the report of a fault
    bool in_tick;
    uint32_t running_tick;
    bool asking; // an error that the runtime notes now is the action's, and not the game's
    corruption corrupt;
} member;

// What a hot reload swaps in.
typedef struct build build;

// Packets to lose, by their numbers in one direction.
typedef struct chosen_drop {
    uint32_t from, to;
    uint64_t first, last;
} chosen_drop;

// For tests of the checks: stands between the machines and checks_note.
typedef void note_filter(void *context, const cluster_machine *machine, checked_machine *checked,
                         const rtk_note *note);

struct cluster {
    game_source source;
    outcome *result;
    plan recorded;
    recording *record; // or NULL
    bool has_kept_worlds;
    game_copy *spare;
    ARRAY_OF(game_copy *) copies; // one for each start, and kept, as journals point into them
    ARRAY_OF(build *) builds;
    ARRAY_OF(member *) members;
    checks *checks;
    rtk_netsim *net;
    ARRAY_OF(chosen_drop) drops;
    FILE *capture;
    uint64_t now_us, wire_digest;
    run_figures figures;
    bool finished;
    const char *waiting_for;
    outcome expected;    // the first finding for each expectation
    ARRAY_OF(bool) came; // for each expectation
    ARRAY_OF(cluster_observer) observers;
    note_filter *filter;
    void *filter_context;
};

// Adds a finding to the outcome, unless it was expected or the run has failed already.
void cluster_report(void *context, const finding *found);
member *cluster_member(const cluster *sim, const char *name, char **error);

void observers_notify_step(const cluster *sim);
void observers_notify_packet(const cluster *sim, const rtk_netsim_event *event);
void observers_notify_note(const cluster *sim, const cluster_machine *machine,
                           const rtk_note *note);

// These return what is wrong with the action, for the caller to free, or else NULL.
char *member_start(cluster *sim, const action *step, uint32_t default_server);
char *network_apply(cluster *sim, const member *machine, const member *peer, const action *step);

// Runs function(argument) in the machine's sandbox. False if it faulted, which ends the machine.
bool member_call(member *machine, void (*function)(void *), void *argument);
// One turn of its loop, which is due now.
void member_loop(member *machine);
void member_stop(member *machine, bool in_order);
void member_set_pace(member *machine, action_pace pace);
void member_set_drift(member *machine, int32_t drift_ppm);
void member_stall(member *machine, uint64_t duration_us, bool frames_only);

// Adds the action's build, and a copy of it, to the cluster's. Returns what is wrong, or NULL.
char *build_open(cluster *sim, const action *step, game_copy **copy);
// Takes that back.
void build_close_latest(cluster *sim);
void build_free(build *made);

bool network_open(cluster *sim, char **error);
void network_close(cluster *sim);
// Ends all faults: every link gets a short, plain delay.
void network_calm(cluster *sim);
rtk_address network_address(uint32_t node);
// For rtk_machine_desc, with the member as context.
void network_send(void *context, const rtk_address *to, rtk_bytes datagram);

void corruption_note(member *machine, const rtk_note *note);
void corruption_end(member *machine);

#endif
