// Declares the experiments on suspects, which are differing bytes that may be a desync. To clear a
// suspect is to show that it is harmless.
#ifndef RETICK_SAVEDIFF_EXPERIMENTS_H
#define RETICK_SAVEDIFF_EXPERIMENTS_H

#include "savediff/replica.h"

// The first two return the first age that a replica failed to reach, or SIZE_MAX.

// memory_copies.c: clears copies of unset memory and of addresses, and what only `save` writes.
size_t clear_memory_copies(const experiment *setup, bool *reads_clock);

enum {
    MEMORY_TRIAL_COUNT = 4 // replicas, each with other fills and addresses
};

sandbox_environment environment_of_memory_trial(sandbox_environment usual, size_t trial);
// Takes what they have in one number. Whether its `differing` bits are unset, or part of an
// address.
bool number_is_memory_copy(const uint64_t numbers[MEMORY_TRIAL_COUNT],
                           const sandbox_regions regions[MEMORY_TRIAL_COUNT], uint64_t differing);

// timestamps.c: clears readings of a clock, and measurements of how long code took.
size_t clear_timestamps(const experiment *setup);

// The clocks of the three replicas that show a value to be a stored time.
typedef enum clock_trial {
    CLOCK_USUAL,
    CLOCK_AHEAD,
    CLOCK_SLOW,
    CLOCK_TRIAL_COUNT
} clock_trial;

// Also sets the clock of the replica's environment.
replica_clock clock_of_trial(clock_trial trial, sandbox_environment *environment);
// Takes what the three have in one number of 4 or 8 bytes, after `age` ticks.
bool number_is_stored_time(const uint64_t numbers[CLOCK_TRIAL_COUNT], size_t size, size_t age);

// altered_saves.c
// Clears bytes that a tick only moved, such as the unset part of an array's item.
void clear_moved_bytes(const experiment *setup);
// Clears bytes that no tick writes, or that a load restores whenever a tick has just written them.
void clear_unused_bytes(const experiment *setup);
// Whether `save` computes these suspects from `other_offset`, or `load` checks them against it.
bool is_checksum(const experiment *setup, const suspect_tick *tick, byte_range bytes,
                 size_t other_offset);
// A byte that differed before the tick, and from which the tick computed this one; or SIZE_MAX.
size_t find_read_byte(const experiment *setup, const suspect_tick *tick, size_t offset);

#endif
