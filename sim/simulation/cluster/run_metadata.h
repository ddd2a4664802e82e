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

// Collects what is known before a run, from the reference run's copy. The text is borrowed.
run_metadata run_metadata_collect(const game_copy *reference);
// Frees its lists, but not the plan.
void run_metadata_clear(run_metadata *metadata);

void run_metadata_write(rtk_trace_writer *writer, const run_metadata *metadata);
// Adds the trace's chunks to *metadata. All text but the plan's points into the trace's bytes.
// Returns NULL, or the kind of a chunk that is malformed.
const char *run_metadata_read(const rtk_trace *trace, run_metadata *metadata);

// Identifies a build of a game by a hash of its files. The caller frees the result.
char *build_id_of(const sandbox_image *image);

#endif
