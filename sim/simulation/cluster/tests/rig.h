// A cluster that plays the chaos game, with short helpers for tests. There is one at a time.
#ifndef RETICK_CLUSTER_TESTS_RIG_H
#define RETICK_CLUSTER_TESTS_RIG_H

#include "cluster/internal.h"
#include "cluster/tests/chaos.h"

#include <criterion/criterion.h>

#define MS UINT64_C(1000)

extern cluster *sim;
extern outcome result;
extern run_options options;

sandbox_image *chaos_image(void);
// Sets `options`. The key is one of the game's, or NULL.
void rig_configure(uint64_t seed, const char *key, const char *value);
// Makes `sim`, with no machines. What the run before left is cleared.
void rig_open(uint64_t seed, const char *key, const char *value);
// Destroys `sim`, and leaves `result` to be read.
void rig_close(void);
// Frees all; for a suite's .fini.
void rig_clear(void);

// Applies an action, which must be valid.
#define ACT(kind_, machine_, ...)                                                                  \
    rig_act(&(action){.kind = ACTION_##kind_, .machine = machine_, __VA_ARGS__})
void rig_act(const action *step);

rtk_netsim_link rig_link(const char *text);
// Starts the dedicated server, "server".
void rig_serve(void);
void rig_join(const char *name, const char *link);
void rig_input(const char *name, chaos_move move, int target, int value);
void rig_order(const char *name, chaos_move move, int target, int value);
void rig_wait(uint64_t duration_us);
// A server with the players "slow" and "fast", who are playing.
void rig_start_match(void);
// Both players make every move in turn, so that each mispredicts the other.
void rig_play_all_moves(void);

const cluster_machine *rig_machine(const char *name);
const rtk_machine_info *rig_info(const char *name);

// The run's finding in full, or "no finding". Valid until the next call.
const char *rig_finding_text(void);
#define ASSERT_PASSED() cr_assert_eq(result.findings.count, 0, "%s", rig_finding_text())
// The run must have failed in this way, with these words in its finding.
const finding *rig_expect_failure(finding_kind kind, const char *check, const char *words);

#endif
