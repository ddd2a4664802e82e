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
} invocation_record;

// Only stable_id, kind and message are required.
typedef struct finding_record {
    const char *stable_id, *kind, *check, *machine, *field, *system, *cause;
    const char *message, *detail, *trace, *file, *output;
    int line; // 0 for none
    bool has_tick;
    uint64_t tick;
} finding_record;

typedef struct named_count {
    const char *name;
    uint64_t count;
} named_count;

typedef struct run_record {
    const char *file;
    const char *scenario;
    uint64_t seed;
    const char *game;  // or NULL
    const char *error; // the bad input that stopped the run, or NULL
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

#endif
