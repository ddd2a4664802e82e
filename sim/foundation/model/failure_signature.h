// Decides whether two findings are the same failure.
//
// A signature is a hash of those parts of a finding that stay the same when the failure comes again
// with another seed, at another tick or on another machine. Each level hashes different parts.
#ifndef RETICK_MODEL_FAILURE_SIGNATURE_H
#define RETICK_MODEL_FAILURE_SIGNATURE_H

#include "model/outcome.h"

typedef enum failure_level {
    // The kind, and for an invariant or an expectation also the check. This survives any edit of
    // the game, so a replay uses it to say whether a recorded failure is still there.
    SAME_KIND,
    // The kind and the field without its indices, or else the code, subject and system. Numbers,
    // quoted text and machines' names are left out, since the shrinker changes them.
    SAME_ERROR,
    // The same error in the same functions, or for a crash the same source lines. The fuzzer uses
    // it to skip failures that it has already seen, before paying for a diagnosis.
    SAME_LOCATION,
    // As SAME_LOCATION, except that diagnosed desyncs are grouped by their cause and the source
    // line that it names, in whatever field they showed. The fuzzer reports one finding for each.
    SAME_ROOT_CAUSE,
} failure_level;

// Signatures may change between releases, so don't store them.
uint64_t failure_signature(const finding *found, failure_level level);
bool same_failure(const finding *a, const finding *b, failure_level level);

// The outcome's first finding that is the SAME_ERROR as `original`, or NULL.
const finding *find_same_error(const outcome *result, const finding *original);
// Whether there is such a finding and, if the original's cause is known, it has that cause too.
bool reproduces_failure(const outcome *result, const finding *original);

// The id by which users list a failure of a scenario as known. It must never change.
uint64_t finding_stable_id(const char *scenario, const finding *found);

#endif
