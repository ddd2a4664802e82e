// Samples the random effects of a link on each packet of one direction.
#ifndef NETSIM_SAMPLING_H
#define NETSIM_SAMPLING_H

#include <retick/netsim_link.h>

// The choices whose outcome can be correlated with the one before.
typedef enum choice {
    CHOICE_DELAY,
    CHOICE_LOSS,
    CHOICE_DUPLICATE,
    CHOICE_CORRUPT,
    CHOICE_REORDER,
    CHOICE_COUNT
} choice;

typedef struct random_stream {
    uint64_t key;
    uint32_t last_samples[CHOICE_COUNT];
    uint32_t loss_state; // of the link's loss model; all start in 0
    uint32_t since_reorder;
} random_stream;

typedef struct packet_effects {
    bool lost, duplicated, corrupted, reordered;
    uint32_t corrupted_bit; // any number: take it modulo the bits there are
    uint64_t delay_us;
} packet_effects;

random_stream rtk_netsim_random_stream(uint64_t seed, uint32_t from, uint32_t to);
packet_effects rtk_netsim_sample_effects(random_stream *stream, const rtk_netsim_link *link,
                                         uint64_t number, bool duplicate);

#endif
