// The part of a randomized run that can be generated in advance: its machines, their links, and the
// times of its faults.
#ifndef RETICK_GENERATE_SCHEDULE_H
#define RETICK_GENERATE_SCHEDULE_H

#include "generate/run_profile.h"
#include "model/plan.h"

#define CURRENT_HOST_NAME "current host" // a placeholder, replaced when its action is applied

// Three plans, to be played one after the other. Each counts its times from the moment when the
// machines are playing.
typedef struct schedule {
    plan earlier_match; // starts the server, and for a rematch plays on another server first
    plan opening;
    plan faults;
} schedule;

// Some actions may be impossible when their time comes, such as a stall of a crashed machine.
schedule schedule_sample(uint64_t seed, const run_profile *profile);
void schedule_clear(schedule *sampled);

#endif
