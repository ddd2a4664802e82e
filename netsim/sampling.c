// Samples each packet's loss, duplication, corruption, reordering and delay.
//
// A sample is a hash of the direction, the packet's number and the purpose, not the next value of a
// generator. So turning one fault on or off does not reshuffle the others, which keeps a failure
// reproducible while it is being shrunk.
#include "sampling.h"

#include "jitter.h"

enum {
    PURPOSE_REPEAT = CHOICE_COUNT, // one for each choice
    PURPOSE_LOSS_STATE = 2 * CHOICE_COUNT,
    PURPOSE_CORRUPTED_BIT
};

// netem numbers these from 1. The Gilbert-Elliott model has only GOOD and BURST_LOST.
enum {
    GOOD,
    BURST_RECEIVED,
    BURST_LOST,
    LONE_LOST
};

// Output number index of the SplitMix64 generator that starts at key.
static uint64_t derive(uint64_t key, uint64_t index) {
    uint64_t bits = key + (index + 1) * UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
    return bits ^ (bits >> 31);
}

static uint32_t sample(uint64_t packet_key, uint32_t purpose) {
    return (uint32_t)(derive(packet_key, purpose) >> 32);
}

static bool falls_within(uint32_t value, uint32_t chance_ppb) {
    return ((uint64_t)value * RTK_NETSIM_CERTAIN_PPB >> 32) < chance_ppb;
}

// Repeating the last sample gives exactly the correlation asked for and leaves the distribution as
// it is. The kernel averages two samples instead, which makes small chances far smaller than set.
static uint32_t sample_correlated(random_stream *stream, uint64_t packet_key, choice which,
                                  uint32_t correlation_ppb) {
    if (correlation_ppb == 0 ||
        !falls_within(sample(packet_key, PURPOSE_REPEAT + (uint32_t)which), correlation_ppb)) {
        stream->last_samples[which] = sample(packet_key, which);
    }
    return stream->last_samples[which];
}

static bool happens(random_stream *stream, uint64_t packet_key, choice which,
                    rtk_netsim_chance chance) {
    return chance.chance_ppb > 0 &&
           falls_within(sample_correlated(stream, packet_key, which, chance.correlation_ppb),
                        chance.chance_ppb);
}

// As in netem, the state that a packet finds decides its loss.
static bool gemodel_loses(random_stream *stream, uint64_t packet_key,
                          const rtk_netsim_gemodel *model) {
    bool good = stream->loss_state == GOOD;
    if (falls_within(sample(packet_key, PURPOSE_LOSS_STATE),
                     good ? model->to_bad_ppb : model->to_good_ppb)) {
        stream->loss_state = good ? BURST_LOST : GOOD;
    }
    return falls_within(sample(packet_key, CHOICE_LOSS),
                        good ? model->good_loss_ppb : model->bad_loss_ppb);
}

static uint32_t next_state(uint32_t state, uint32_t value, const rtk_netsim_state_model *model) {
    switch (state) {
    case GOOD:
        if (falls_within(value, model->p14_ppb)) {
            return LONE_LOST;
        }
        return falls_within(value, model->p14_ppb + model->p13_ppb) ? BURST_LOST : GOOD;
    case BURST_RECEIVED: return falls_within(value, model->p23_ppb) ? BURST_LOST : BURST_RECEIVED;
    case BURST_LOST:
        if (falls_within(value, model->p32_ppb)) {
            return BURST_RECEIVED;
        }
        return falls_within(value, model->p32_ppb + model->p31_ppb) ? GOOD : BURST_LOST;
    default: return GOOD;
    }
}

static bool loses(random_stream *stream, uint64_t packet_key, const rtk_netsim_link *link) {
    switch (link->loss_model) {
    case RTK_NETSIM_MODEL_GEMODEL: return gemodel_loses(stream, packet_key, &link->gemodel);
    case RTK_NETSIM_MODEL_STATE:
        stream->loss_state =
            next_state(stream->loss_state, sample(packet_key, PURPOSE_LOSS_STATE), &link->state);
        return stream->loss_state == BURST_LOST || stream->loss_state == LONE_LOST;
    default: return happens(stream, packet_key, CHOICE_LOSS, link->loss);
    }
}

static bool reorders(random_stream *stream, uint64_t packet_key, const rtk_netsim_link *link) {
    if (stream->since_reorder + 1 < link->gap) {
        stream->since_reorder++;
        return false;
    }
    if (!happens(stream, packet_key, CHOICE_REORDER, link->reorder)) {
        return false;
    }
    stream->since_reorder = 0;
    return true;
}

random_stream rtk_netsim_random_stream(uint64_t seed, uint32_t from, uint32_t to) {
    random_stream stream = {.key = derive(derive(derive(seed, 0), from), to)};
    // Packets are numbered from 1, which leaves the key of number 0 free.
    for (uint32_t which = 0; which < CHOICE_COUNT; which++) {
        stream.last_samples[which] = sample(derive(stream.key, 0), which);
    }
    return stream;
}

packet_effects rtk_netsim_sample_effects(random_stream *stream, const rtk_netsim_link *link,
                                         uint64_t number, bool duplicate) {
    uint64_t packet_key = derive(stream->key, 2 * number + duplicate);
    packet_effects effects = {.delay_us = link->delay_us};
    effects.lost = loses(stream, packet_key, link);
    effects.duplicated =
        !duplicate && happens(stream, packet_key, CHOICE_DUPLICATE, link->duplicate);
    effects.corrupted = happens(stream, packet_key, CHOICE_CORRUPT, link->corrupt);
    effects.corrupted_bit = sample(packet_key, PURPOSE_CORRUPTED_BIT);
    // The gap counts only packets that get through.
    effects.reordered = !effects.lost && reorders(stream, packet_key, link);
    if (link->jitter_us > 0) {
        uint32_t value =
            sample_correlated(stream, packet_key, CHOICE_DELAY, link->delay_correlation_ppb);
        effects.delay_us = rtk_netsim_delay_at_quantile_us(link, value >> (32 - QUANTILE_BITS));
    }
    return effects;
}
