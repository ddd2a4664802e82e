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
    off_t file_size;
} silence;

typedef enum stall {
    STALL_NONE,
    STALL_IN_GAME,
    STALL_IN_HARNESS,
    STALL_SUSPENDED,
} stall;

// Both of these add what the process has done since the last call, or start again from zero if it
// has made progress. Call one at least ten times a second. A limit of 0 means none.
stall silence_watch_heartbeat(silence *self, pid_t process, heartbeat_flags *flags,
                              uint64_t limit_us);
// For another program, whose only sign of progress is that this file grows.
stall silence_watch_file(silence *self, pid_t process, const char *path, uint64_t limit_us);

#endif
