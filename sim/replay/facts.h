// The harness's own chunks of a trace: "run ", "plan" and "find". docs/traces.md has their form.
#ifndef RETICK_REPLAY_FACTS_H
#define RETICK_REPLAY_FACTS_H

#include "replay/saved_run.h"

void facts_write(rtk_trace_writer *writer, const run_facts *facts);
// Adds what the trace has to *facts, whose text then lies in the trace's bytes, but for the plan's.
// Returns NULL, or the kind of a chunk that is malformed.
const char *facts_read(const rtk_trace *trace, run_facts *facts);

// Tells one build of a game from another: a hash of its files. The caller frees it.
char *facts_name_build(const sandbox_image *image);

#endif
