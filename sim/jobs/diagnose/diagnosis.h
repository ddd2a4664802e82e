// The state of a diagnosis in progress, and the functions that its files share.
#ifndef RETICK_DIAGNOSE_DIAGNOSIS_H
#define RETICK_DIAGNOSE_DIAGNOSIS_H

#include "diagnose/experiment.h"
#include "replay/compare.h"

#include <stdio.h>

typedef struct diagnosis {
    experiment_context common;
    replay_divergence *at;
    unsigned present;         // the factors that the suspect has
    unsigned base;            // the factors without which its last step wouldn't run
    const char *failure_name; // "desync", "crash" and so on
    bool names_refusal;       // the finding already says that an allocation was refused

    const char *cause;                         // NULL until one is shown
    unsigned needed_factors;                   // the fewest factors that reproduced the failure
    char system[NAME_TEXT_BYTES];              // the one that the cause points to, or ""
    char *culprit_name, *written_at, *read_at; // see name_culprit
    const field_keys *early_fields; // that differed before any comparison showed it; or NULL
    uint64_t changed_step;          // of the suspect, which last changed the culprit; or 0
    FILE *explanation, *evidence;
    char *texts[2]; // those streams' buffers
    size_t text_sizes[2];
} diagnosis;

// Takes the two runs' steps and environments from the trace. `common` and `at` must be set.
void diagnosis_set_up(diagnosis *self);
void diagnosis_open_texts(diagnosis *self);
// Closes the texts, and puts them into the finding after its opening lines, which may be NULL.
void diagnosis_write(diagnosis *self, const char *opening, finding *found);
// Replaces text that a finding owns by a copy of `next`.
void replace_text(const char **text, const char *next);

// These add a line to the explanation, or to the list of experiments that support it.
__attribute__((format(printf, 2, 3))) void explain(const diagnosis *self, const char *format, ...);
__attribute__((format(printf, 2, 3))) void add_evidence(const diagnosis *self, const char *format,
                                                        ...);

// Records what carries the failure, and the lines that wrote and read it, such as "paths.c:41".
// Each may be NULL or empty. Only the first culprit is kept. The explanation must name it too.
void name_culprit(diagnosis *self, const char *name, const char *written_at, const char *read_at);

// Whether the failure is reproduced with only these factors and the base ones.
bool reproduces_with(const diagnosis *self, unsigned factors);
// Returns text such as "the order of heap blocks".
const char *factor_name(factor one);

// Does the whole diagnosis, once it is set up.
void investigate(diagnosis *self, finding *found);
// Writes the differing values and the system that wrote them. `original` reproduced the desync, and
// `origin` examined its tick system by system.
void write_origin(FILE *out, diagnosis *self, const experiment_result *original,
                  experiment_result *origin, finding *found);

// Searches for the cause. `original` is the experiment that reproduced the failure unchanged.
void find_cause(diagnosis *self, const experiment_result *original);

// Of the functions below, those that return a bool say whether they found the cause.

// Looks for one factor of the environment that reproduces the failure, `with` these others.
bool blame_environment(diagnosis *self, unsigned candidates, unsigned with);
// For a failure on every machine, tests whether it depends on uninitialized memory.
bool blame_any_fill(diagnosis *self, const experiment_result *reference);
// Tests whether addresses that neither machine had would change the match.
bool blame_any_address(diagnosis *self, unsigned history, const experiment_result *failing);
// For a failure under the plain schedule, tests whether another schedule avoids it.
bool blame_any_schedule(diagnosis *self, const experiment_result *reference);
// Names the race behind a failure that these factors reproduce, among them the schedule.
void explain_schedule(diagnosis *self, unsigned factors);
// Names the calls that read this source, limited to those that matter where that can be shown.
void explain_sites(diagnosis *self, sandbox_source source, unsigned factors,
                   const char *consequence);

// Names the call through which listings or settings matter. `factors` reproduce the failure.
void explain_surroundings(diagnosis *self, sandbox_source source, unsigned factors);
// Names the files that the game wrote, if making them identical removes the failure.
bool blame_files(diagnosis *self, unsigned factors, const experiment_result *failing);

// If the cause is `address` and nothing is named yet, names the blocks, the container and the
// lines.
void explain_addresses(diagnosis *self);
// Names a variable or a call in the game's scripts. The needed factors must be set, and `tick` is
// the first that differs with them.
bool blame_script(diagnosis *self, uint32_t tick);

// Explains which state these parts of the suspect's history leave behind.
void blame_history(diagnosis *self, unsigned history);
// Returns text such as "which a rollback or load doesn't restore".
const char *history_consequence(unsigned history);
// Sets the cause "side-effect" and adds its advice, once the callback has been named.
void conclude_side_effect(diagnosis *self);
// Tests whether an extra call of `save`, `hash` and `describe` reproduces the failure.
bool blame_extra_calls(diagnosis *self);
// The same, for a desync that a replay of the trace doesn't reproduce.
bool blame_unrecorded_snapshots(diagnosis *self);
// Names the variables that those calls change, given the tick at which the failure appears.
bool name_side_effects(diagnosis *self, uint32_t tick);
// Names the memory that carries the failure, which the history causes in the `failing` experiment.
bool blame_carriers(diagnosis *self, unsigned history, const experiment_result *failing);

// Replaces the cause, if uninitialized, freed or out-of-bounds memory lies behind it.
void blame_memory(diagnosis *self);
// For a desync that doesn't happen again: tests whether its tick depends on unset stack memory.
bool blame_unrepeated_stack(diagnosis *self, uint32_t tick);

#endif
