// The harness's own chunks of a trace: "run ", "plan" and "find". docs/traces.md has their form.
#ifndef RETICK_REPLAY_FACTS_H
#define RETICK_REPLAY_FACTS_H

#include "checks/game_copy.h"
#include "replay/saved_run.h"

// What is known before a run, from the copy that its reference will use. It borrows their text.
run_facts facts_of(const game_copy *reference);
// Frees their lists, but not the plan.
void facts_clear(run_facts *facts);

void facts_write(rtk_trace_writer *writer, const run_facts *facts);
// Adds what the trace has to *facts, whose text then lies in the trace's bytes, but for the plan's.
// Returns NULL, or the kind of a chunk that is malformed.
const char *facts_read(const rtk_trace *trace, run_facts *facts);

// Tells one build of a game from another: a hash of its files. The caller frees it.
char *facts_name_build(const sandbox_image *image);

#endif
