// Results as they are stored and reported. Records borrow all they point to.
#ifndef RETICK_REPORTS_RECORDS_H
#define RETICK_REPORTS_RECORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Why a call failed, as one sentence for the user.
typedef struct report_error {
    char message[4608];
} report_error;

typedef struct invocation_record {
    const char *command; // "run"
    const char *command_line;
    const char *version;
    const char *build;
    const char *git_commit; // or NULL
    bool git_dirty;
    uint64_t shard_index, shard_count; // 1 and 1 for a whole suite
    const char *variant;               // the options that change what a run does; or NULL
    uint64_t batch;                    // equal among the shards of one job
    uint64_t runs_planned;             // by this shard; 0 if it can't tell
    bool is_refused;                   // it couldn't begin, and so belongs to no batch
} invocation_record;

// Only stable_id, kind and message are required.
typedef struct finding_record {
    const char *stable_id, *kind, *check, *machine, *field, *system, *cause;
    const char *message, *detail, *trace, *file, *output;
    const char *culprit_name, *culprit_written_at, *culprit_read_at; // stored only in `detail`
    int line;                                                        // 0 for none
    bool has_tick;
    uint64_t tick;
    bool known;             // the file of known findings lists it
    const char *known_note; // what that says of it, or NULL
} finding_record;

typedef struct named_count {
    const char *name;
    uint64_t count;
} named_count;

typedef struct run_record {
    const char *file;
    const char *scenario;
    uint64_t seed;
    const char *game;               // or NULL
    const char *error;              // why the run has no verdict, such as bad input; or NULL
    const char *target, *toolchain; // in a platform matrix: "s390x", and its compiler; or NULL
    bool skipped;                   // it couldn't be made here, and the note says why
    const char *note;               // or NULL
    const char *trace;              // or NULL
    uint64_t digest;
    uint64_t wall_time_us;
    const char *reproduce; // a shell command
    const finding_record *findings;
    size_t finding_count;
    const char *const *warnings;
    size_t warning_count;
    const named_count *figures;
    size_t figure_count;
    const named_count *reached;
    size_t reached_count;
} run_record;

typedef enum run_outcome {
    RUN_PASSED,
    RUN_FAILED,
    RUN_KNOWN, // it has findings, and all are known
    RUN_SKIPPED,
    RUN_ERROR,
} run_outcome;

run_outcome run_outcome_of(const run_record *run);
// The first finding that isn't known, or else the first, or else NULL.
const finding_record *run_main_finding(const run_record *run);

// A failing run that has been shrunk and written as a scenario.
typedef struct shrunk_record {
    const char *stable_id; // of the finding in the original run
    const char *trace;     // of the original run, or NULL
    const char *path, *text;
    uint64_t actions, original_actions, ticks;
} shrunk_record;

#endif
