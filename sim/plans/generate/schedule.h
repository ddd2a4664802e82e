// All of a hunt's run that can be drawn ahead: its machines, their links, and the faults' times.
#ifndef RETICK_GENERATE_SCHEDULE_H
#define RETICK_GENERATE_SCHEDULE_H

#include "generate/run_profile.h"
#include "model/plan.h"

#define SERVER_NAME "server"
#define ANY_HOST_NAME "whoever hosts" // stands for a machine that only the run can tell
#define MILLISECOND_US UINT64_C(1000)

// Three plans, to be played one after the other. Each counts its times from when the machines are
// playing, and the first starts the server and them.
typedef struct schedule {
    plan earlier_match; // on another server, or just the main server's start
    plan opening;
    plan faults;
} schedule;

// Some actions may make no sense when their time comes, such as a stall for a crashed machine.
schedule schedule_sample(uint64_t seed, const run_profile *setting);
void schedule_clear(schedule *drawn);

// Writes the name of a player's machine: "red" for index 0.
void schedule_name_player(uint32_t index, char *name, size_t capacity);

#endif
