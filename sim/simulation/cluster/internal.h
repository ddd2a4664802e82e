// The state of a cluster, and the functions that its files share.
#ifndef RETICK_CLUSTER_INTERNAL_H
#define RETICK_CLUSTER_INTERNAL_H

#include "base/byte_buffer.h"
#include "checks/checks.h"
#include "cluster/observer.h"
#include "cluster/recording.h"
#include "model/machine.h"

#include <stdio.h>

#define SECOND_US UINT64_C(1000000)

// A named position on the network. It lasts through its machine's restarts.
typedef struct cluster_node {
    cluster_machine view; // what users of the cluster see
    cluster *sim;
    simulated_machine *machine;
    journal *log;
    bool has_packets; // some are waiting for it in the network
} cluster_node;

// Packets to drop, by their sequence numbers in one direction.
typedef struct drop_range {
    uint32_t from, to;
    uint64_t first, last;
} drop_range;

typedef struct saved_match {
    char *name;
    byte_buffer bytes;
    uint64_t digest; // see checks_digest_saved_world
} saved_match;

struct cluster {
    game_source source;
    game_copy *spare;             // no machine runs it; the first reference run does
    ARRAY_OF(game_copy *) copies; // one for each start and reload, as journals point into them
    ARRAY_OF(struct reload_build *) builds;
    ARRAY_OF(cluster_node *) nodes;
    ARRAY_OF(saved_match) saves;
    checks *checks;
    ARRAY_OF(cluster_observer) observers;

    rtk_netsim *net;
    ARRAY_OF(drop_range) drops;
    FILE *capture; // or NULL

    uint64_t now_us;
    bool finished;
    const char *waiting_for;

    plan recorded;
    recording *record; // or NULL
    bool has_recorded_desync;
    uint64_t wire_digest; // of packets and confirmed hashes, which local code can't change
    run_figures figures;
    outcome *result;
    outcome expected;               // the first finding for each expectation
    ARRAY_OF(bool) expectation_met; // for each expectation
};

// ---- findings.c

// Adds a finding to the outcome, unless it was expected or the run has failed already. The context
// is the cluster.
void cluster_report(void *context, const finding *found);
// Fails the run if a required state wasn't reached or an expected finding didn't occur.
void cluster_check_expectations(cluster *sim);

// ---- nodes.c

// Adds a node, which takes over a machine that isn't running yet.
cluster_node *nodes_add(cluster *sim, const char *name, simulated_machine *machine);
void nodes_remove_last(cluster *sim);
// As cluster_find.
cluster_node *nodes_find(const cluster *sim, const char *name, char **error);

// ---- observer.c

void observers_notify_step(const cluster *sim);
void observers_notify_packet(const cluster *sim, const rtk_netsim_event *event);
void observers_notify_note(const cluster *sim, const cluster_machine *machine,
                           const rtk_note *note);

// ---- network.c

bool network_open(cluster *sim, char **error);
void network_close(cluster *sim);
// Implements machine_services.send. The context is the sender's node.
void network_send(void *context, uint32_t to_node, rtk_bytes packet);
// Gives the node's waiting packets to its machine, or discards them if that isn't running.
void network_deliver(cluster_node *node);
// Applies a network fault. Returns what is wrong with the action, for the caller to free, or NULL.
char *network_apply(cluster *sim, uint32_t node, uint32_t peer, const action *step);
// Gives every link a short, constant delay, and ends all partitions, holds and drops.
void network_end_faults(cluster *sim);

// ---- saves.c

// Takes over the bytes, and replaces any save of that name.
void saves_add(cluster *sim, const char *name, byte_buffer bytes, uint64_t digest);
// NULL if there is none; *error, which the caller frees, then names the nearest.
const saved_match *saves_find(const cluster *sim, const char *name, char **error);
void saves_free(cluster *sim);

// ---- reload_builds.c

// Loads the build that a hot reload names, and opens a copy of it. The cluster owns both. Returns
// what is wrong, for the caller to free, or NULL.
char *reload_build_open(cluster *sim, const action *step, game_copy **copy);
// Undoes the latest reload_build_open.
void reload_build_close_latest(cluster *sim);
void reload_build_free(struct reload_build *build);

#endif
