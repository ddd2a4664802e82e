// Decides what chance does to each packet of one direction.
#ifndef NETSIM_FATE_H
#define NETSIM_FATE_H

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

typedef struct fate_stream {
    uint64_t key;
    uint32_t last_draws[CHOICE_COUNT];
    uint32_t loss_state; // of the link's loss model; all start in 0
    uint32_t since_reorder;
} fate_stream;

typedef struct packet_fate {
    bool lost, duplicated, corrupted, reordered;
    uint32_t corrupted_bit; // any number: take it modulo the bits there are
    uint64_t delay_us;
} packet_fate;

fate_stream rtk_netsim_fate_stream(uint64_t seed, uint32_t from, uint32_t to);
packet_fate rtk_netsim_draw_fate(fate_stream *stream, const rtk_netsim_link *link, uint64_t number,
                                 bool duplicate);

#endif
