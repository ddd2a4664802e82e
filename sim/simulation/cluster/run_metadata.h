// The harness's own chunks of a trace: "run ", "plan" and "find". See docs/trace-format.md.
#ifndef RETICK_CLUSTER_RUN_METADATA_H
#define RETICK_CLUSTER_RUN_METADATA_H

#include "game/game_copy.h"
#include "model/options.h"
#include "model/plan.h"

#include <retick/trace.h>

// What the harness adds to a trace. One from a shipped game has none of it, and gets defaults.
typedef struct run_metadata {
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
} run_metadata;

// What is known before a run, from the copy that its reference will use. It borrows their text.
run_metadata run_metadata_collect(const game_copy *reference);
// Frees their lists, but not the plan.
void run_metadata_clear(run_metadata *facts);

void run_metadata_write(rtk_trace_writer *writer, const run_metadata *facts);
// Adds what the trace has to *facts, whose text then lies in the trace's bytes, but for the plan's.
// Returns NULL, or the kind of a chunk that is malformed.
const char *run_metadata_read(const rtk_trace *trace, run_metadata *facts);

// Tells one build of a game from another: a hash of its files. The caller frees it.
char *build_id_of(const sandbox_image *image);

#endif
