// Hashes that say whether two runs, or two findings, are the same. Users keep them, so how they are
// made must not change.
#ifndef RETICK_MODEL_IDENTITY_H
#define RETICK_MODEL_IDENTITY_H

#include "model/outcome.h"

// Names a fault in a scenario, whatever the seed, tick, machine, line or values it showed with.
uint64_t finding_stable_id(const char *scenario, const finding *found);

// A run's share of its suite's digest. Shares are added up modulo 2^64, so the sum depends neither
// on the order of the runs nor on how they were split into shards.
uint64_t run_digest_share(const char *scenario, uint64_t seed, const outcome *result);

#endif
