// A cluster: named machines that each run their own copy of a game, on a simulated network, in
// virtual time and under the checks. It starts empty. A usual run goes:
//
//     START "server" (headless), HOST "server"
//     START "slow", LINK "slow", JOIN "slow"
//     cluster_wait_until_playing, further actions and steps, cluster_finish
//
// The first unexpected finding stops the run. Time then no longer advances, but everything can
// still be read. A process can have only one cluster at a time.
#ifndef RETICK_CLUSTER_CLUSTER_H
#define RETICK_CLUSTER_CLUSTER_H

#include "cluster/journal.h"
#include "game/slots.h"
#include "model/options.h"
#include "model/outcome.h"
#include "model/plan.h"
#include "sandbox/sandbox.h"

#include <retick/inspect.h>
#include <retick/machine.h>
#include <retick/netsim.h>

typedef struct cluster cluster;

enum {
    CLUSTER_MAX_STARTS = SLOT_FIRST_REFERENCE // machines, counting each again when it restarts
};

// A function that takes `char **error` fails only on bad input. It then sets *error to the cause,
// without a file or line, for the caller to free.

// Takes the seed, settings, timeout and pcap path from `options`. It borrows all three arguments
// until it is destroyed, and adds to *result as it goes. NULL: the game has no retick_game, is
// refused, or never asks for one of the settings; or the capture can't be written. A game that
// crashes while it is declared gives a cluster that has failed, and whose cluster_game is NULL.
cluster *cluster_create(sandbox_image *image, const run_options *options, outcome *result,
                        char **error);
// Writes the digest, figures and reached states to the outcome, and frees the cluster. Machines
// that are still running are discarded without being stopped. NULL is allowed.
void cluster_destroy(cluster *sim);

// Applies an action now, whatever its at_us, and records it. Returns false if it is invalid, such
// as an unknown machine, a value out of range or a command outside a match: then nothing has
// changed. Once the run has failed, it does nothing and returns true.
bool cluster_apply(cluster *sim, const action *step, char **error);
// From now on such findings don't stop the run, and cluster_finish fails it if none occurred.
void cluster_expect(cluster *sim, const expected_finding *expected);
// cluster_finish fails the run if this state wasn't reached.
void cluster_require(cluster *sim, const char *state);

// For measuring what the other checks cost. Call it first, and then neither wait nor finish.
void cluster_check_only_hashes(cluster *sim);

// ---- Time

uint64_t cluster_now_us(const cluster *sim);
// Whether the outcome has a finding, which may also be one that the caller added.
bool cluster_failed(const cluster *sim);

// Moves on to the next time at which any machine runs, but no further than until_us, and runs
// those that are due. False if the run has failed.
bool cluster_step(cluster *sim, uint64_t until_us);
bool cluster_run_until(cluster *sim, uint64_t until_us);

// These step until their condition holds, for at most limit_us. False: the run has failed, or
// else time ran out and cluster_waiting_for says what for, such as: "slow" is still connecting.

// Waits until each machine that is in a match, or joining one, plays and has shown a frame of it.
bool cluster_wait_until_playing(cluster *sim, uint64_t limit_us);
// Waits until every input, key, command, join and leave so far has been settled by the server,
// and confirmed and presented by all its clients.
bool cluster_settle(cluster *sim, uint64_t limit_us);
const char *cluster_waiting_for(const cluster *sim);

// Ends the run. The faults stop, the machines must converge, they quit, and the final checks run.
// Only journals, counts and digests can be read afterwards. Returns false if the run has failed.
bool cluster_finish(cluster *sim);

// Runs a whole plan, with its own seed, and finishes. An action that is invalid at its time is
// skipped with a warning, so that any subset of a plan can run. Fails as cluster_create does.
bool cluster_run_plan(sandbox_image *image, const run_options *options, const plan *steps,
                      outcome *result, char **error);
// The same on a fresh cluster that has the plan's seed. `applied` is NULL, or gets a flag for each
// action.
void cluster_play(cluster *sim, const plan *steps, bool *applied);

// ---- Queries. To follow a run as it goes, see observer.h.

// What can be read of a machine. The cluster owns it, and it stays at one address.
typedef struct cluster_machine {
    const char *name;
    uint32_t node; // its index in the cluster, and its node on the network
    bool headless;
    // NULL unless Retick's runtime is running on it. It is only for reading, with
    // rtk_machine_world, rtk_machine_get_info, rtk_machine_local_fields, and the functions that
    // give what its latest frame drew.
    rtk_machine *runtime;
    const rtk_game *game; // its own copy
    bool reads_screen;    // the game asks for the screen's size, so that differs between machines
    uint64_t frames;
    uint32_t frame_rate;
    int32_t drift_ppm;
    uint64_t sent_digest, incoming_digest; // of all datagrams from it, and to it, since its start
    const journal *log;                    // continues through restarts
    rtk_identity identity; // the latest that a server gave it, kept through restarts
} cluster_machine;

// NULL past the last.
const cluster_machine *cluster_machine_at(const cluster *sim, size_t node);
// NULL if there is none; *error, unless error is NULL, then names the nearest.
const cluster_machine *cluster_find(const cluster *sim, const char *name, char **error);
// The machine that hosts the first machine's match: that one or, after a migration, its latest
// successor. NULL if there is none now.
const cluster_machine *cluster_host(const cluster *sim);
// A copy of the game that no machine runs, for its types and declarations.
const rtk_game *cluster_game(const cluster *sim);
const rtk_netsim *cluster_network(const cluster *sim);
// What the runtimes of all its machines have allocated and not freed.
size_t cluster_held_bytes(const cluster *sim);
// What was applied so far. cluster_run_plan repeats the run from it.
const plan *cluster_plan(const cluster *sim);

// One world of one machine. It is valid until the cluster next changes.
typedef struct machine_world {
    const cluster_machine *machine;
    rtk_which_world which;
    const rtk_world *world;
} machine_world;

// Returns a world that has this entity now, preferring the server's. All zero if there is none.
machine_world cluster_find_entity(const cluster *sim, rtk_entity entity);

// How often a state was reached so far: one of the game's own, or one of docs/built-in-checks.md.
uint64_t cluster_reached(const cluster *sim, const char *state);
// The name of each built-in state and of each that the game has reached, then NULL.
const char *cluster_state_name(const cluster *sim, size_t index);
// The first finding that met each expectation, in order of occurrence, then NULL.
const finding *cluster_expected_finding(const cluster *sim, size_t index);

// A hash of everything that has happened so far: confirmed hashes, packets' bytes and fates, and
// journals.
uint64_t cluster_digest(const cluster *sim);

#endif
