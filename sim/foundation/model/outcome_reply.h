// Sends an outcome from a worker to its parent.
#ifndef RETICK_MODEL_OUTCOME_REPLY_H
#define RETICK_MODEL_OUTCOME_REPLY_H

#include "base/reply.h"
#include "model/outcome.h"

// `error` is the bad input that stopped the run, or NULL.
void reply_write_outcome(FILE *reply, const outcome *result, const char *error);
// Fills the empty *result from a job that ends with reply_write_outcome. A worker that died,
// stalled or sent a damaged reply becomes a finding, and its output goes to findings that have
// none. One that was lost becomes an error. Returns the run's error, which the job owns, or NULL.
const char *reply_read_outcome(const job_result *job, outcome *result);

#endif
