// Finds the cause of a desync in a game's scripts: a variable, or a call of a built-in function.
#include "diagnose/diagnosis.h"
#include "diagnose/script_probe.h"

#include <string.h>

enum {
    OTHER_MACHINES = 6,
    FACTORS_OF_HASHES = FACTORS_MEMORY_LAYOUT | FACTOR_CLOCK | FACTOR_RANDOM,
};

typedef struct search {
    diagnosis *diagnosis;
    script_probe *probe;
    experiment setup;
    bool is_alone;             // the suspect that was found needs no others to be equalized with it
    sandbox_environment other; // a third machine's, if the setup uses one
} search;

static experiment_verdict run_task(const search *self, script_task task, size_t first, size_t end,
                                   experiment_result *result) {
    self->probe->task = task;
    self->probe->first = first;
    self->probe->end = end;
    return experiment_run(&self->diagnosis->common, self->setup, result);
}

static bool list_suspects(const search *self) {
    self->probe->count = 0;
    return run_task(self, SCRIPT_LIST, 0, 0, NULL) == EXPERIMENT_REPRODUCES;
}

// Variables are copied before one tick only, so they may differ again later.
static bool is_fixed_by(const search *self, size_t first, size_t end) {
    experiment_result result;
    experiment_verdict verdict = run_task(self, SCRIPT_EQUALIZE, first, end, &result);
    return verdict == EXPERIMENT_PASSES || (verdict == EXPERIMENT_REPRODUCES && self->setup.tick &&
                                            rtk_ticks_after(result.tick, self->setup.tick) > 0);
}

// Finds the first suspect that removes the desync together with those before it, or NULL.
static script_suspect *find_suspect(search *self) {
    size_t too_few = 0, enough = self->probe->count;
    if (!enough || !is_fixed_by(self, 0, enough)) {
        return NULL;
    }
    while (too_few + 1 < enough) {
        size_t middle = too_few + (enough - too_few) / 2;
        *(is_fixed_by(self, 0, middle) ? &enough : &too_few) = middle;
    }
    self->is_alone = too_few == 0 || is_fixed_by(self, too_few, enough);
    script_suspect *found = &self->probe->suspects[too_few];
    if (experiment_was_cut_short(&self->diagnosis->common)) {
        return NULL;
    }
    if (found->call.kind == VM_CALL_ORDER || !*found->call.function) {
        run_task(self, SCRIPT_DESCRIBE, too_few, enough, NULL);
    }
    return found;
}

// ---- Variables

static bool blame_variable(search *self, unsigned history, uint32_t tick) {
    diagnosis *out = self->diagnosis;
    self->setup.instrument = &script_variable_instrument;
    self->setup.tick = tick;
    const script_suspect *found = list_suspects(self) ? find_suspect(self) : NULL;
    if (!found) {
        return false;
    }
    const char *written_at = self->probe->written_at;
    out->cause = history & FACTOR_FRAMES ? "presentation" : "unsaved-state";
    explain(out, "%s %s the script's variable %s, %s.", *written_at ? written_at : "The game",
            *written_at ? "changes" : "has", found->name, history_consequence(history));
    add_evidence(out,
                 "%s%s given the reference run's value before the tick: no desync at that tick",
                 found->name, self->is_alone ? "" : " and other variables");
    name_culprit(out, found->name, written_at, NULL);
    return true;
}

// ---- Calls

static void explain_order(const search *self, const script_suspect *found, unsigned history) {
    diagnosis *out = self->diagnosis;
    const vm_call *call = &found->call;
    bool is_by_history = history && !call->has_object_keys;
    out->cause = !is_by_history            ? "address"
                 : history & FACTOR_FRAMES ? "presentation"
                                           : "unsaved-state";
    explain(out, "%s goes through %s%s with %s, and the result depends on the order of its keys.",
            call->place, *found->name ? "the table " : "a table", found->name, call->function);
    explain(out, "That order follows from %s. Use an array, or sort the keys.",
            call->has_object_keys ? "their addresses"
            : is_by_history       ? "the keys that the table had before, which no load restores"
                                  : "a hash that the VM seeds differently on each machine");
    add_evidence(out, "the keys sorted at that line%s: no desync",
                 self->is_alone ? "" : ", and other calls made identical");
    name_culprit(out, *found->name ? found->name : call->function, NULL, call->place);
}

static void explain_value(const search *self, const vm_call *call, unsigned history) {
    diagnosis *out = self->diagnosis;
    bool is_clock = call->kind == VM_CALL_CLOCK;
    out->cause = is_clock ? "clock" : history & FACTOR_FRAMES ? "presentation" : "random";
    explain(out, "%s calls %s, %s.", call->place, call->function,
            is_clock                  ? "and no two machines' clocks agree"
            : history & FACTOR_FRAMES ? "whose generator is also used by code that runs every frame"
            : history                 ? "whose state is in the VM, so no save includes it"
                                      : "which returns a different value on each machine");
    add_evidence(out, "the results of that call%s made identical: no desync",
                 self->is_alone ? "" : " and of others");
    name_culprit(out, call->function, NULL, call->place);
}

// Watching the calls moves the VM's objects, so the two machines may happen to agree. Others are
// then tried.
static bool blame_call(search *self, unsigned history) {
    const experiment_context *common = &self->diagnosis->common;
    self->setup.instrument = &script_call_instrument;
    self->setup.tick = 0;
    for (uint32_t i = 1; !list_suspects(self); i++) {
        if (i > OTHER_MACHINES || !self->probe->has_vm) {
            return false;
        }
        self->other = sandbox_environment_from_seed(common->run->metadata.seed + 1, i);
        self->other.slot = common->suspect_environment.slot;
        self->setup.environment = &self->other;
        self->setup.factors |= FACTORS_OF_HASHES;
        history = 0;
    }
    const script_suspect *found = find_suspect(self);
    if (found && found->call.kind == VM_CALL_ORDER) {
        explain_order(self, found, history);
    } else if (found) {
        explain_value(self, &found->call, history);
    }
    return found;
}

bool blame_script(diagnosis *self, uint32_t tick) {
    unsigned needed = self->needed_factors, history = needed & FACTORS_HISTORY;
    if (self->common.failure_kind != FINDING_DESYNC || !(history || needed & FACTORS_OF_HASHES) ||
        !vm_may_be_in(self->common.image)) {
        return false;
    }
    search found = {self, shared_allocate(sizeof(script_probe)), .setup.factors = needed};
    found.setup.probe = found.probe;
    bool tries_variables = needed == history;
    bool is_found = (tries_variables && blame_variable(&found, history, tick)) ||
                    ((!tries_variables || found.probe->has_vm) &&
                     blame_call(&found, tries_variables ? history : 0));
    shared_free(found.probe, sizeof(script_probe));
    return is_found;
}
