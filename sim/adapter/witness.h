// Tells bytes that merely differ from a desync, for a game that is compared by its saves.
//
// A run that finds such a desync is made again with a witness: all saves then count as equal, and
// each machine's are recorded. Experiments on that record show which differences affect play. A
// third run leaves out those that don't, and is the one that counts.
#ifndef RETICK_ADAPTER_WITNESS_H
#define RETICK_ADAPTER_WITNESS_H

#include "adapter/adapter.h"

typedef struct witness witness;

// One whole run, which must go the same way each time. It starts from an empty outcome.
typedef bool run_attempt(void *context, const run_options *options, outcome *result, char **error);

// Makes as many attempts as that takes, which is one for most runs. *result must be empty. No
// sandbox may be alive. Bytes that an earlier run found harmless are judged afresh.
bool witness_run(run_attempt *attempt, void *context, const run_options *options, outcome *result,
                 char **error);

// A world that a server has settled, or that another machine or a reference run holds to be so.
typedef struct sighting {
    const void *match, *machine; // any addresses that tell matches, and their machines, apart
    const adapter_copy *copy;
    const rtk_world *world;
    const rtk_note *settled; // the server's note, on the server alone
    uint64_t now_us;
} sighting;

// These do nothing without a witness.
void witness_see(witness *self, const sighting *seen);
// Makes the experiments, once the run's sandboxes are gone.
void witness_judge(witness *self, sandbox_image *image, const run_options *options);

#endif
