// How the details of each injected fault are sampled. When they happen is
// decided by schedule.h or, for the fuzzer, by the caller of match_driver.h.
//
// The order in which these functions consume random numbers must not change: it decides the run
// that a seed or a stored fuzz input gives.
#ifndef RETICK_GENERATE_FAULTS_H
#define RETICK_GENERATE_FAULTS_H

#include "generate/fault_set.h"
#include "generate/random.h"
#include "model/plan.h"

#include <retick/admission.h>
#include <retick/inspect.h>

enum {
    SHORT_TIMEOUT_MS = 1000, // for a server that should drop a silent client within the run
};

// Samples a link with each fault at its own severity, and from its own stream for this machine.
rtk_netsim_link sample_link_by_severity(const uint8_t severity[FAULT_COUNT], uint64_t seed,
                                        const char *machine);
// Samples a link with any mix of the allowed faults, at any severity.
rtk_netsim_link sample_any_link(rtk_random *random, fault_set allowed);

// How long a partition or a stall lasts. Even severity 0 gives a short one.
uint32_t sample_outage_ms(rtk_random *random, uint32_t severity);
action_ways sample_directions(rtk_random *random);
// Whether a partition holds packets back, or drops them.
action_kind sample_partition_kind(rtk_random *random);
// The action that ends a partition.
action partition_end(const action *partition);

// A partition of the machines into groups, for long enough that each group may elect a host.
typedef struct network_split {
    uint32_t duration_ms;
    action_ways ways;                    // from the earlier machine of each pair
    uint8_t groups[RTK_MAX_PLAYERS + 2]; // by machine, from the server to the spectator
} network_split;

network_split sample_split(rtk_random *random, uint32_t severity);
// Calls `cut` with a partition or a repair for each pair of these machines that the split
// separates.
void split_each_link(const network_split *split, const char *const *machines, size_t count,
                     action_kind kind, void (*cut)(void *context, const action *step),
                     void *context);

// The actions that these return name no machine.
action sample_stall(rtk_random *random, uint32_t severity);
action sample_pace_change(rtk_random *random);
// The join of a machine that comes back after an absence.
action sample_return(rtk_random *random, bool is_spectator);

// The test payload, or "" if the approver has none. NULL for a game with no approver.
const char *valid_payload_of(const rtk_game_info *game);
// A kick or a ban of this client.
action sample_kick(rtk_random *random, const char *client);
// The join of a stranger. With an approver, whose test payload `valid` is, it sometimes has another
// payload, which it keeps in `storage`.
action sample_newcomer(rtk_random *random, const char *valid,
                       char storage[RTK_MAX_PAYLOAD_BYTES + 1]);

// Whether a program crashes or quits.
action_kind sample_stop_kind(rtk_random *random);
// How the host is lost: it crashes, quits, leaves or, if that is allowed, is only partitioned.
action_kind sample_host_loss_kind(rtk_random *random, bool may_partition);
// The depth of a forced rollback: up to 30 ticks, or up to 120 if it may be deep.
uint32_t sample_rollback_ticks(rtk_random *random, bool may_be_deep);
// Returns the bit of one role.
uint32_t sample_role(rtk_random *random);

#endif
