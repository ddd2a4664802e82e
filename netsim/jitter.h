// Turns a uniform random number into a delay of the link's distribution.
#ifndef NETSIM_JITTER_H
#define NETSIM_JITTER_H

#include <retick/netsim_link.h>

enum {
    QUANTILE_BITS = 24
};

// The delay that a share of quantile / 2^QUANTILE_BITS of all packets stay below.
uint64_t rtk_netsim_delay_at_quantile_us(const rtk_netsim_link *link, uint32_t quantile);

#endif
