// Measures how long another process has gone without progress, in a way that load can't change:
// time spent waiting for a processor or a disk doesn't count.
#ifndef RETICK_BASE_SILENCE_H
#define RETICK_BASE_SILENCE_H

#include "base/heartbeat.h"

#include <stdint.h>
#include <sys/types.h>

// All zero is a process that has just made progress. Its threads and children count as part of it.
typedef struct silence {
    uint64_t computed_us;
    uint64_t blocked_us;
    uint64_t suspended_us; // by a signal or a debugger, since it last ran
    uint64_t sampled_wall_us, sampled_cpu_us;
} silence;

typedef enum stall {
    STALL_NONE,
    STALL_IN_GAME,
    STALL_IN_HARNESS,
    STALL_SUSPENDED,
} stall;

// Adds what the process has done since the last sample. Call it at least ten times a second.
void silence_sample(silence *self, pid_t process);
// The same for a process with a heartbeat, which starts the count again. A limit of 0 is none.
stall silence_watch(silence *self, pid_t process, heartbeat_flags *flags, uint64_t limit_us);

#endif
