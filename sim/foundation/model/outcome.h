// The result of one run: what was found, what was measured and which states were reached.
#ifndef RETICK_MODEL_OUTCOME_H
#define RETICK_MODEL_OUTCOME_H

#include "base/string_list.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum finding_kind {
    FINDING_DESYNC,
    FINDING_CRASH,
    FINDING_HANG,
    FINDING_INVARIANT,
    FINDING_EXPECTATION,
    FINDING_KIND_COUNT
} finding_kind;

// One thing that went wrong. Leave zero whatever doesn't apply. It is printed as
//     KIND at tick TICK: MESSAGE
//       DETAIL
//     at FILE:LINE
// so the message repeats neither the kind nor the tick, and does name the machine.
//
// Users list findings as known by their ids (model/failure_signature.h), so an id must stay the
// same for one bug and differ between two. It is made of the kind, field, code, subject and
// location, and never of the message, which is free to change. Wherever a finding is raised:
//   - set `code` to a literal that no other type of failure has, and never rename it;
//   - set `subject` and `location` if two bugs in one game could otherwise share the code;
//   - keep out of both whatever varies with the seed or with unrelated edits: machines' names,
//     ticks, values, addresses, line numbers and paths.
// A finding that has a `field` is identified by the field, in place of those three.
typedef struct finding {
    finding_kind kind;
    bool has_tick;
    uint64_t tick;
    const char *check;   // which check raised it, in lower case: "hashes", "ledger"
    const char *machine; // "slow"
    const char *field;   // "Body.position.x"
    const char *system;  // "Steer"
    const char *cause;   // of a desync: "unsaved-state", "clock", "unknown"
    const char *message; // one line, always present
    const char *detail;  // more lines for people, not indented
    const char *trace;   // the path of the run's trace
    const char *file;    // the script, and the line in it
    int line;
    const char *output;   // what the game printed
    const char *code;     // the type of failure: "resource-leaked"
    const char *subject;  // the game's own names or words for what it concerns, one to a line
    const char *location; // where in the game or the script it happened: a function's name
    // The variable or memory that carries the failure, and the lines that last wrote and read it.
    const char *culprit_name;       // "world->paths.cache"
    const char *culprit_written_at; // "paths.c:41"
    const char *culprit_read_at;
} finding;

// These names are part of the database and JSON formats. All are sums over the machines of a
// run, except ticks (settled by the server), duration_us (virtual time) and the greatest depth.
#define RUN_FIGURES(X)                                                                             \
    X(ticks)                                                                                       \
    X(duration_us)                                                                                 \
    X(machines)                                                                                    \
    X(frames)                                                                                      \
    X(rollbacks)                                                                                   \
    X(rollback_depth_total)                                                                        \
    X(rollback_depth_max)                                                                          \
    X(packets_sent)                                                                                \
    X(packets_delivered)                                                                           \
    X(packets_lost)                                                                                \
    X(bytes_sent)                                                                                  \
    X(bytes_delivered)

typedef struct run_figures {
#define X(name) uint64_t name;
    RUN_FIGURES(X)
#undef X
} run_figures;

typedef struct reach_count {
    char *name;
    uint64_t count;
} reach_count;

// All zero is an empty outcome. It owns all its text. A run passes if it has no finding.
typedef struct outcome {
    ARRAY_OF(finding) findings;
    string_list warnings;
    ARRAY_OF(reach_count) reached; // in order of first mention
    // Sums up all that happened. It must not depend on paths, addresses or the compiler.
    uint64_t digest;
    run_figures figures;
    char *output; // what was printed, in a run with no finding; or NULL
    char *trace;  // the path of the run's trace, if one was saved
    // A desync may then be a difference in harmless bytes: see savediff/savediff.h.
    bool compares_saves;
} outcome;

// "desync", "crash" and so on.
const char *finding_kind_name(finding_kind kind);

// Copies the finding and its text.
void outcome_add_finding(outcome *result, const finding *found);
// Adds a warning, unless the same one is already there.
__attribute__((format(printf, 2, 3))) void outcome_warn(outcome *result, const char *format, ...);
// Adds to the count of a named state. A count of 0 records a state that could have been reached.
void outcome_reach(outcome *result, const char *name, uint64_t count);
uint64_t outcome_reach_count(const outcome *result, const char *name);
// A run's share of its suite's digest, which users keep. Shares are added up modulo 2^64, so the
// sum depends neither on the order of the runs nor on how they were split into shards.
uint64_t run_digest_share(const char *scenario, uint64_t seed, const outcome *result);
// Frees what the outcome holds and leaves it empty.
void outcome_clear(outcome *result);

// The text fields of a finding, for code that treats them all alike: those that reports show, those
// that only go into its id, and both.
#define FINDING_REPORTED_TEXTS(X)                                                                  \
    X(check)                                                                                       \
    X(machine)                                                                                     \
    X(field)                                                                                       \
    X(system)                                                                                      \
    X(cause)                                                                                       \
    X(message)                                                                                     \
    X(detail) X(trace) X(file) X(output) X(culprit_name) X(culprit_written_at) X(culprit_read_at)
#define FINDING_IDENTITY_TEXTS(X) X(code) X(subject) X(location)
#define FINDING_TEXTS(X) FINDING_REPORTED_TEXTS(X) FINDING_IDENTITY_TEXTS(X)

#endif
