// Finds causes in a machine's environment: uninitialized memory, addresses, the clock and random
// numbers.
#include "diagnose/diagnosis.h"

#include <string.h>

enum {
    NAMED_SITES = 3,
    OTHER_MACHINES = 3, // enough to cover each allocation order
};

// The experiment in which the two machines keep their original environments, except that this one
// factor is identical.
static experiment without(const diagnosis *self, unsigned varied) {
    unsigned equal = varied & FACTORS_MEMORY_LAYOUT ? FACTORS_MEMORY_LAYOUT : varied;
    // The same initial seed isn't enough, because the generators would diverge at the first
    // rollback.
    return (experiment){.factors = self->present & ~equal,
                        .reseed = varied == FACTOR_RANDOM ? RESEED_IDENTICALLY : RESEED_NEVER};
}

// ---- Call sites

static void explain_site(diagnosis *self, const call_site *site, const char *consequence) {
    explain(self, "%s calls %s%s%s%s%s", site->code, site->function, *site->location ? " (" : "",
            site->location, *site->location ? ")" : "", consequence);
    if (!*self->system) {
        memcpy(self->system, site->code, sizeof self->system);
    }
}

void explain_sites(diagnosis *self, sandbox_source source, unsigned factors,
                   const char *consequence) {
    experiment_result survey;
    experiment_run(&self->common, (experiment){.factors = factors, .find_sites = true}, &survey);
    const call_site *sites[MAX_CALL_SITES];
    size_t count = 0, named = 0;
    for (size_t i = 0; i < survey.site_count; i++) {
        sites[count] = &survey.sites[i];
        count += survey.sites[i].source == source;
    }
    bool can_vary =
        source != SANDBOX_SOURCE_IDENTITY && self->common.failure_kind == FINDING_DESYNC;
    bool is_only_one = count == 1 && survey.site_count < MAX_CALL_SITES;
    for (size_t i = 0; i < count && named < NAMED_SITES; i++) {
        if (is_only_one ||
            (can_vary && experiment_run(&self->common, (experiment){.varied = sites[i]}, NULL) ==
                             EXPERIMENT_REPRODUCES)) {
            explain_site(self, sites[i], consequence);
            named++;
        }
    }
    if (named && !is_only_one) {
        add_evidence(self, "only the result of %s changed: the match ends differently",
                     named == 1 ? "that call" : "any one of those calls");
    }
    for (size_t i = 0; !named && i < count; i++) {
        if (i == 0) {
            explain(self, "The match depends on one or more of these calls:");
        }
        explain(self, "  %s (%s), from %s", sites[i]->function, sites[i]->location, sites[i]->code);
    }
}

// ---- One factor

static bool loads_pointers(const diagnosis *self, unsigned factors) {
    experiment_result seen;
    experiment_run(&self->common, (experiment){.factors = factors}, &seen);
    return seen.loaded_pointers;
}

static void explain_factor(diagnosis *self, unsigned varied, unsigned factors) {
    switch (varied) {
    case FACTOR_HEAP_FILL:
        self->cause = "uninitialized";
        explain(self,
                "The game reads heap memory that it never initialized, or that it has freed.");
        break;
    case FACTOR_STACK_FILL:
        self->cause = "uninitialized";
        explain(self, "The game reads an uninitialized variable on the stack.");
        break;
    case FACTOR_CLOCK:
        self->cause = "clock";
        explain_sites(self, SANDBOX_SOURCE_CLOCK, factors, ", and no two machines' clocks agree.");
        break;
    case FACTOR_IDENTITY:
    case FACTOR_RANDOM:
        self->cause = "random";
        explain_sites(self,
                      varied == FACTOR_RANDOM ? SANDBOX_SOURCE_RANDOM : SANDBOX_SOURCE_IDENTITY,
                      factors, ", which returns a different value on each machine.");
        break;
    case FACTOR_LISTING: explain_surroundings(self, SANDBOX_SOURCE_LISTING, factors); break;
    case FACTOR_SETTINGS: explain_surroundings(self, SANDBOX_SOURCE_SETTINGS, factors); break;
    case FACTOR_SCHEDULE: explain_schedule(self, factors); break;
    case FACTOR_HEAP_ORDER:
        self->cause = "address";
        explain(self, "The game depends on the order of its heap blocks, as when it sorts, "
                      "compares or hashes pointers, or reads past the end of a block.");
        break;
    default:
        self->cause = "address";
        explain(self, factors & FACTORS_HISTORY && loads_pointers(self, factors)
                          ? "A save holds a pointer, which isn't valid on another machine."
                          : "The game depends on the value of a pointer, as when it hashes one.");
    }
}

// The environment of a third machine, whose uninitialized memory isn't zero.
static sandbox_environment other_machine(const diagnosis *self, uint32_t number) {
    sandbox_environment environment =
        sandbox_environment_from_seed(self->common.run->metadata.seed + 1, number);
    environment.slot = self->common.suspect_environment.slot;
    return environment;
}

static void add_environment_evidence(const diagnosis *self, unsigned varied, unsigned with,
                                     experiment_verdict when_equal) {
    unsigned partner = with & -with;
    add_evidence(self, "identical environments except for %s%s%s: %s", factor_name(varied),
                 with ? ", together with " : "", with ? factor_name(partner) : "",
                 self->failure_name);
    if (when_equal == EXPERIMENT_PASSES) {
        add_evidence(self, "original environments, %s made identical%s: no %s", factor_name(varied),
                     varied == FACTOR_RANDOM ? " at each tick" : "", self->failure_name);
    } else if (when_equal == EXPERIMENT_REPRODUCES) {
        add_evidence(
            self, "original environments, %s made identical: still a %s, so look for a second bug",
            factor_name(varied), self->failure_name);
    }
}

// If several factors reproduce the failure, the cause is the one whose removal also removes it.
bool blame_environment(diagnosis *self, unsigned candidates, unsigned with) {
    unsigned chosen = 0;
    experiment_verdict when_equal = EXPERIMENT_INCONCLUSIVE;
    for (unsigned varied = 1; varied & FACTORS_ENVIRONMENT && when_equal != EXPERIMENT_PASSES;
         varied <<= 1) {
        if (!(varied & candidates & self->present) || !reproduces_with(self, with | varied)) {
            continue;
        }
        experiment_verdict verdict = experiment_run(&self->common, without(self, varied), NULL);
        if (!chosen || verdict == EXPERIMENT_PASSES) {
            when_equal = verdict;
            chosen = varied;
        }
    }
    if (!chosen) {
        return false;
    }
    self->needed_factors = with | chosen;
    add_environment_evidence(self, chosen, with, when_equal);
    // A VM's seed depends on several factors, so that one of them isn't enough shows no second bug.
    if (blame_script(self, 0)) {
        return true;
    }
    if (when_equal == EXPERIMENT_REPRODUCES) {
        add_evidence(
            self, "original environments, %s made identical: still a %s, so look for a second bug",
            factor_name(chosen), self->failure_name);
    }
    explain_factor(self, chosen, self->base | self->needed_factors);
    return true;
}

// ---- Environments that neither machine had

bool blame_any_fill(diagnosis *self, const experiment_result *reference) {
    sandbox_environment filled = other_machine(self, 1);
    for (unsigned fill = FACTOR_HEAP_FILL; fill <= FACTOR_STACK_FILL; fill <<= 1) {
        experiment_result other;
        experiment_run(&self->common,
                       (experiment){.factors = self->base | fill, .environment = &filled}, &other);
        // A hang's message holds only the timeout, which differs between these experiments.
        bool is_other_fault = other.verdict == EXPERIMENT_REPRODUCES &&
                              self->common.failure_kind != FINDING_HANG &&
                              strcmp(other.fault, reference->fault) != 0;
        if (other.verdict == EXPERIMENT_PASSES || is_other_fault) {
            explain_factor(self, fill, 0);
            const char *memory = fill == FACTOR_HEAP_FILL ? "heap" : "stack";
            add_evidence(self, "uninitialized %s memory holds zeros: %s", memory, reference->fault);
            add_evidence(self, "uninitialized %s memory holds other bytes: %s", memory,
                         other.verdict == EXPERIMENT_PASSES ? "no failure" : other.fault);
            return true;
        }
    }
    return false;
}

// Two machines may have had their heap blocks in the same order by chance, until a load reordered
// them.
bool blame_any_address(diagnosis *self, unsigned history, const experiment_result *failing) {
    for (uint32_t i = 0; self->common.failure_kind == FINDING_DESYNC && i < OTHER_MACHINES; i++) {
        sandbox_environment moved = other_machine(self, i);
        if (experiment_run(&self->common,
                           (experiment){FACTORS_MEMORY_LAYOUT, .environment = &moved},
                           NULL) == EXPERIMENT_REPRODUCES) {
            explain_factor(self, FACTOR_HEAP_ORDER, 0);
            add_evidence(
                self, "identical environments except for addresses, no load or rollback: desync");
            return true;
        }
    }
    if (!failing->loaded_pointers) {
        return false;
    }
    // Pointers into a heap can be stale even where both machines have the same addresses.
    experiment_result moved;
    experiment_run(&self->common, (experiment){.factors = self->base | history | FACTOR_ADDRESSES},
                   &moved);
    if (!moved.used_foreign_pointer) {
        return false;
    }
    explain_factor(self, FACTOR_ADDRESSES, history);
    add_evidence(self, "the save loaded at different addresses: the game %s", moved.fault);
    return true;
}
