// What a witness has recorded of a match, and the experiments that are made on it.
#ifndef RETICK_ADAPTER_EVIDENCE_H
#define RETICK_ADAPTER_EVIDENCE_H

#include "adapter/film.h"

typedef struct settled_tick {
    uint64_t players, now_us;
} settled_tick;

// A client, or the reference run.
typedef struct follower {
    const void *machine;
    film saves;
    film starts; // what `advance` made the save of that age from, if it made it
} follower;

typedef struct evidence {
    const void *match;
    uint64_t seed;
    uint32_t first_tick;
    sandbox_traits traits; // the server's
    film server;
    ARRAY_OF(settled_tick) ticks; // by age, like the next
    byte_buffer inputs;
    size_t input_bytes; // of one tick
    ARRAY_OF(follower) followers;

    // From experiments.
    film noise;    // 1 for each byte that follows fills, addresses or the clock
    film baseline; // the saves of a machine that loads its own before each tick
} evidence;

typedef struct laboratory {
    sandbox_image *image;
    run_options options;
    evidence *match;
} laboratory;

// Fills in the noise and the baseline. False if they end before the match does.
bool laboratory_prepare(const laboratory *lab);

// Runs the match as for the baseline, but before each tick gives the machine the follower's bytes
// wherever they differ from the server's, below `end_offset`. Returns the age at which the game has
// first computed something else from them, or faulted; SIZE_MAX if it doesn't up to `last_age`.
size_t laboratory_transplant(const laboratory *lab, const film *donor, size_t end_offset,
                             size_t last_age, bool *hung);

// The pairs of values in which two saves differ. One that turns up elsewhere a tick later was
// moved there, with the slot that it lies in, and not computed.
typedef struct value_pairs {
    uint8_t bits[256 * 256 / 8];
} value_pairs;

void value_pairs_gather(value_pairs *pairs, byte_buffer left, byte_buffer right);
bool value_pairs_has(const value_pairs *pairs, uint8_t left, uint8_t right);

// Where a difference that affects play began.
typedef struct culprit {
    const evidence *match; // NULL: there is none
    const film *saves;
    film_frame frame;
    size_t offset;
} culprit;

culprit judge_follower(const laboratory *lab, const follower *machine);

#endif
