// A fresh machine that plays a recorded match again, with no network, for one experiment.
#ifndef RETICK_SAVEDIFF_REPLICA_H
#define RETICK_SAVEDIFF_REPLICA_H

#include "savediff/recording.h"

// The suspects that are being judged: those of a match's first so many suspect ticks.
typedef struct experiment {
    sandbox_image *image;
    run_options options;
    const save_recording *recording;
    recorded_match *match;
    const suspect_tick **by_age;
    size_t tick_count, suspect_count;
} experiment;

// All zero is the server's own times.
typedef struct replica_clock {
    uint64_t start_us, tick_us;
} replica_clock;

typedef struct replica {
    const recorded_match *match;
    replica_clock clock;
    sandbox *box;
    adapter_copy *copy;
    size_t age;
    bool skips_ticks;
    byte_buffer saved, compared; // its latest save, as it was written and as it is compared
} replica;

// It starts at age 0. Only one can be open at a time.
replica replica_open(const experiment *setup, const sandbox_environment *environment,
                     replica_clock clock);
void replica_close(replica *self);

// All of these return false once the game has faulted or refused a save.
bool replica_run_to(replica *self, size_t age);
bool replica_save(replica *self);
// Loads a save of its own from that age, with these bits flipped in its compared form. Only flips
// below `end_offset` count.
bool replica_load(replica *self, size_t age, byte_buffer save, byte_buffer flips,
                  size_t end_offset);

enum {
    SAMPLE_BYTES = 16,
    SAMPLE_MIDDLE = 7, // where the suspect's own byte is
};

// The bytes around a suspect, as a replica has them at the suspect's tick.
typedef struct sample {
    uint8_t bytes[SAMPLE_BYTES];
} sample;

// Plays the replica through, and closes it. Returns a sample for each suspect, for the caller to
// free. *reached_age is the first age that it didn't get to, or SIZE_MAX.
sample *replica_sample(replica *self, const experiment *setup, size_t *reached_age);

#endif
