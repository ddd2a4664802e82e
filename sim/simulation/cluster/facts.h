// The harness's own chunks of a trace: "run ", "plan" and "find". See docs/trace-format.md.
#ifndef RETICK_CLUSTER_FACTS_H
#define RETICK_CLUSTER_FACTS_H

#include "game/game_copy.h"
#include "model/options.h"
#include "model/plan.h"

#include <retick/trace.h>

// What the harness adds to a trace. One from a shipped game has none of it, and gets defaults.
typedef struct run_facts {
    uint64_t seed, timeout_us;
    const char *game;                     // the path that it had; or NULL
    const char *scenario, *scenario_file; // or NULL
    ARRAY_OF(game_setting) settings;
    ARRAY_OF(const char *) ignored;
    ARRAY_OF(sandbox_environment) environment; // for each of the trace's machines
    sandbox_environment reference_environment;
    bool has_plan, has_finding;
    plan steps;
    finding found;
} run_facts;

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
