// Keys, tokens and seeds that are derived from a secret without revealing it, as a plain hash
// would.
#ifndef RETICK_WORLD_SECRETS_H
#define RETICK_WORLD_SECRETS_H

#include <retick/match.h>

// SipHash-2-4.
uint64_t rt_keyed_hash(uint64_t key_low, uint64_t key_high, rtk_bytes message);

// Returns a different number for each purpose and each `number`, and never zero.
uint64_t rt_derive(uint64_t secret, const char *purpose, uint64_t number);

#endif
