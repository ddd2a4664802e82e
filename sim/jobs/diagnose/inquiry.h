// A diagnosis in progress: its experiments so far, and what it has concluded.
#ifndef RETICK_DIAGNOSE_INQUIRY_H
#define RETICK_DIAGNOSE_INQUIRY_H

#include "diagnose/trial.h"
#include "replay/compare.h"

#include <stdio.h>

typedef struct inquiry {
    trial_bench bench;
    replay_divergence *at;
    unsigned present;   // the factors that the suspect has at all
    unsigned base;      // those without which its last step isn't taken
    const char *effect; // "difference", "crash" and so on
    bool names_refusal; // the finding says already that the heap refused a request

    const char *cause;             // NULL until one is shown
    unsigned culprits;             // the fewest factors that were seen to give the symptom
    char system[TRIAL_NAME_BYTES]; // the one that the cause points to, or ""
    FILE *explanation, *evidence;
    char *texts[2]; // those streams' buffers
    size_t text_sizes[2];
} inquiry;

// Each adds a line: to what went wrong, or to the experiments that show it.
__attribute__((format(printf, 2, 3))) void explain(const inquiry *self, const char *format, ...);
__attribute__((format(printf, 2, 3))) void testify(const inquiry *self, const char *format, ...);

// Whether the symptom shows with only these factors, beside the base.
bool shows_with(const inquiry *self, unsigned factors);
// Such as "the heap's fill".
const char *factor_name(factor one);

// Runs the experiments, given the trial that repeated the symptom with all as it was.
void find_cause(inquiry *self, const trial_result *real);

// The rest return whether they have found the cause.

// One trait that gives the symptom, alone or `with` these other factors.
bool blame_trait(inquiry *self, unsigned candidates, unsigned with);
// For a fault that comes on every machine: whether it changes with the fills.
bool blame_any_fill(inquiry *self, const trial_result *plain);
// Whether other addresses than those of these two machines change the match.
bool blame_any_address(inquiry *self, unsigned history, const trial_result *shown);
// Names the calls that read this source, and as far as it can only those that matter.
void explain_sites(inquiry *self, sandbox_source source, unsigned live, const char *consequence);

// Says what these steps of the suspect's history leave behind.
void blame_history(inquiry *self, unsigned history);
// Gives that cause and its advice, once the callback has been named.
void conclude_side_effect(inquiry *self);
// Whether one more call of an adapter's `save`, `hash` and `describe` gives the symptom.
bool blame_extra_calls(inquiry *self);
// The variables through which those calls do, given the tick at which it shows.
bool name_side_effects(inquiry *self, uint32_t tick);
// The globals whose carrying over removes the symptom.
bool blame_globals(inquiry *self, unsigned history, uint32_t tick);

#endif
