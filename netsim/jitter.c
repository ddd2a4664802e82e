// The inverse distribution functions of netem's four kinds of jitter, in fixed point.
#include "jitter.h"

enum {
    ONE = 8192,         // deviations are in these parts of the jitter
    FURTHEST = 4 * ONE, // netem's tables end here too
    QUANTILES = 1 << QUANTILE_BITS,
    STEPS_PER_OCTAVE = 8,
    MIN_TAIL = QUANTILES >> 16
};

// Entry i is the deviation beyond which a share of (8 + i % 8) * 2^(i / 8) / 2^19 of a normal
// distribution lies. Steps that shrink with the share keep interpolation accurate in the tail.
static const uint16_t normal_tail[] = {
    34157, 33937, 33738, 33558, 33392, 33239, 33097, 32965, 32840, 32611, 32406, 32218, 32047,
    31888, 31741, 31603, 31473, 31236, 31022, 30827, 30648, 30483, 30330, 30186, 30051, 29803,
    29580, 29377, 29191, 29018, 28858, 28707, 28566, 28307, 28074, 27861, 27666, 27485, 27316,
    27159, 27011, 26738, 26493, 26269, 26063, 25873, 25695, 25529, 25373, 25085, 24826, 24589,
    24371, 24170, 23981, 23805, 23639, 23334, 23058, 22806, 22573, 22358, 22157, 21969, 21791,
    21464, 21168, 20898, 20648, 20416, 20200, 19996, 19805, 19451, 19130, 18836, 18565, 18312,
    18076, 17854, 17645, 17257, 16904, 16581, 16281, 16002, 15740, 15493, 15259, 14827, 14432,
    14068, 13729, 13413, 13115, 12834, 12568, 12071, 11615, 11192, 10797, 10426, 10075, 9742,
    9424,  8827,  8274,  7756,  7268,  6804,  6360,  5935,  5525,  4744,  4004,  3295,  2610,
    1943,  1289,  642,   0};

static int32_t normal_deviation(uint32_t quantile) {
    bool below_mean = quantile < QUANTILES / 2;
    uint32_t tail = below_mean ? quantile : QUANTILES - 1 - quantile;
    tail = tail < MIN_TAIL ? MIN_TAIL : tail;
    uint32_t step = MIN_TAIL / STEPS_PER_OCTAVE;
    uint32_t index = 0;
    while (tail >= 2 * STEPS_PER_OCTAVE * step) {
        step *= 2;
        index += STEPS_PER_OCTAVE;
    }
    index += tail / step - STEPS_PER_OCTAVE;
    uint32_t fall = (uint32_t)(normal_tail[index] - normal_tail[index + 1]);
    int32_t deviation = (int32_t)(normal_tail[index] - fall * (tail % step) / step);
    return below_mean ? -deviation : deviation;
}

// A Pareto distribution of shape 3, which is (1 - quantile)^(-1/3), less its mean of 3/2 and then
// stretched by 4/3, as netem's is.
static int32_t pareto_deviation(uint32_t quantile) {
    uint64_t cube = (uint64_t)ONE * ONE * ONE * QUANTILES / (QUANTILES - quantile);
    uint64_t root = 0;
    for (uint64_t bit = 1u << 15; bit > 0; bit /= 2) {
        uint64_t trial = root + bit;
        root = trial * trial * trial <= cube ? trial : root;
    }
    int32_t deviation = ((int32_t)root - ONE * 3 / 2) * 4 / 3;
    return deviation < FURTHEST ? deviation : FURTHEST;
}

static int32_t shaped_deviation(uint32_t distribution, uint32_t quantile) {
    int32_t deviation;
    switch (distribution) {
    case RTK_NETSIM_NORMAL: deviation = normal_deviation(quantile); break;
    case RTK_NETSIM_PARETO: deviation = pareto_deviation(quantile); break;
    default: deviation = (normal_deviation(quantile) + 3 * pareto_deviation(quantile)) / 4; break;
    }
    if (deviation < -FURTHEST) {
        return -FURTHEST;
    }
    return deviation < FURTHEST ? deviation : FURTHEST;
}

uint64_t rtk_netsim_delay_at_quantile_us(const rtk_netsim_link *link, uint32_t quantile) {
    int64_t jitter_us = (int64_t)link->jitter_us;
    int64_t offset_us;
    if (link->distribution == RTK_NETSIM_UNIFORM) {
        offset_us = (2 * jitter_us + 1) * quantile / QUANTILES - jitter_us;
    } else {
        int64_t scaled = jitter_us * shaped_deviation(link->distribution, quantile);
        offset_us = (scaled + (scaled < 0 ? -ONE : ONE) / 2) / ONE;
    }
    int64_t delay_us = (int64_t)link->delay_us + offset_us;
    return delay_us > 0 ? (uint64_t)delay_us : 0;
}
