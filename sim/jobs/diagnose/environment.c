// The causes that lie in a machine's traits: its fills, addresses, clock and random numbers.
#include "diagnose/inquiry.h"

#include <string.h>

enum {
    NAMED_SITES = 3,
    OTHER_MACHINES = 3, // enough to have each order of the heap
};

// The trial in which the two machines are as they were, but equal in this one trait.
static trial without(const inquiry *self, unsigned trait) {
    unsigned equal = trait & FACTORS_ADDRESS ? FACTORS_ADDRESS : trait;
    // Equal seeds alone would drift apart at the first rollback.
    return (trial){.live = self->present & ~equal,
                   .reseed = trait == FACTOR_RANDOM ? RESEED_ALIKE : RESEED_NEVER};
}

// ---- Call sites

static void explain_site(inquiry *self, const call_site *site, const char *consequence) {
    explain(self, "%s calls %s%s%s%s%s", site->code, site->function, *site->place ? " (" : "",
            site->place, *site->place ? ")" : "", consequence);
    if (!*self->system) {
        memcpy(self->system, site->code, sizeof self->system);
    }
}

void explain_sites(inquiry *self, sandbox_source source, unsigned live, const char *consequence) {
    trial_result survey;
    trial_run(&self->bench, (trial){.live = live, .find_sites = true}, &survey);
    const call_site *sites[TRIAL_SITES];
    size_t count = 0, named = 0;
    for (size_t i = 0; i < survey.site_count; i++) {
        sites[count] = &survey.sites[i];
        count += survey.sites[i].source == source;
    }
    bool can_vary = source != SANDBOX_SOURCE_IDENTITY && self->bench.symptom == FINDING_DESYNC;
    bool is_only_one = count == 1 && survey.site_count < TRIAL_SITES;
    for (size_t i = 0; i < count && named < NAMED_SITES; i++) {
        if (is_only_one || (can_vary && trial_run(&self->bench, (trial){.varied = sites[i]},
                                                  NULL) == TRIAL_SHOWS)) {
            explain_site(self, sites[i], consequence);
            named++;
        }
    }
    if (named && !is_only_one) {
        testify(self, "only the result of %s changed: the match ends differently",
                named == 1 ? "that call" : "any one of those calls");
    }
    for (size_t i = 0; !named && i < count; i++) {
        if (i == 0) {
            explain(self, "The match depends on one or more of these calls:");
        }
        explain(self, "  %s (%s), from %s", sites[i]->function, sites[i]->place, sites[i]->code);
    }
}

// ---- One trait

static bool loads_pointers(const inquiry *self, unsigned live) {
    trial_result seen;
    trial_run(&self->bench, (trial){.live = live}, &seen);
    return seen.loaded_pointers;
}

static void explain_trait(inquiry *self, unsigned trait, unsigned live) {
    switch (trait) {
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
        explain_sites(self, SANDBOX_SOURCE_CLOCK, live, ", and no two machines' clocks agree.");
        break;
    case FACTOR_IDENTITY:
    case FACTOR_RANDOM:
        self->cause = "random";
        explain_sites(self,
                      trait == FACTOR_RANDOM ? SANDBOX_SOURCE_RANDOM : SANDBOX_SOURCE_IDENTITY,
                      live, ", which returns a different value on each machine.");
        break;
    case FACTOR_HEAP_ORDER:
        self->cause = "address";
        explain(self, "The game depends on the order of its heap blocks, as when it sorts, "
                      "compares or hashes pointers, or reads past the end of a block.");
        break;
    default:
        self->cause = "address";
        explain(self, live & FACTORS_HISTORY && loads_pointers(self, live)
                          ? "A save holds a pointer, which isn't valid on another machine."
                          : "The game depends on the value of a pointer, as when it hashes one.");
    }
}

// Another machine's fills and addresses, with the bits that a zero fill lacks.
static sandbox_environment other_machine(const inquiry *self, uint32_t number) {
    sandbox_environment environment =
        sandbox_environment_from_seed(self->bench.run->facts.seed + 1, number);
    environment.slot = self->bench.suspect_environment.slot;
    return environment;
}

// An unset variable may hold an address that an earlier call left there.
static bool blame_leftovers(inquiry *self, unsigned trait, uint32_t tick) {
    sandbox_environment filled = other_machine(self, 1);
    trial by_fill = {
        .live = FACTOR_STACK_FILL, .environment = &filled, .tick = tick, .wipe_stack = true};
    trial by_trait = {.live = trait, .tick = tick, .wipe_stack = true, .find_earlier = true};
    trial_result wiped;
    if (self->bench.symptom != FINDING_DESYNC ||
        trial_run(&self->bench, by_fill, NULL) != TRIAL_SHOWS ||
        trial_run(&self->bench, by_trait, &wiped) == TRIAL_BROKEN ||
        (wiped.verdict == TRIAL_SHOWS && rtk_ticks_after(wiped.tick, tick) <= 0)) {
        return false;
    }
    explain_trait(self, FACTOR_STACK_FILL, 0);
    explain(self, "It holds an address that an earlier call left there.");
    testify(self,
            "unused stack overwritten after each return, differently on each machine: desync");
    testify(self,
            "unused stack overwritten after each return, identically on both machines: no desync");
    return true;
}

static void testify_to_trait(const inquiry *self, unsigned trait, unsigned with,
                             trial_verdict when_equal) {
    unsigned partner = with & -with;
    testify(self, "identical environments except for %s%s%s: %s", factor_name(trait),
            with ? ", together with " : "", with ? factor_name(partner) : "", self->effect);
    if (when_equal == TRIAL_CLEAN) {
        testify(self, "original environments, %s made identical%s: no %s", factor_name(trait),
                trait == FACTOR_RANDOM ? " at each tick" : "", self->effect);
    } else if (when_equal == TRIAL_SHOWS) {
        testify(self,
                "original environments, %s made identical: still a %s, so look for a second bug",
                factor_name(trait), self->effect);
    }
}

// Of several that give the symptom, the one that also takes it away is this finding's cause.
bool blame_trait(inquiry *self, unsigned candidates, unsigned with) {
    unsigned chosen = 0;
    uint32_t tick = 0;
    trial_verdict when_equal = TRIAL_BROKEN;
    for (unsigned trait = 1; trait & FACTORS_ENVIRONMENT && when_equal != TRIAL_CLEAN;
         trait <<= 1) {
        trial alone = {.live = self->base | with | trait, .find_earlier = trait & FACTORS_ADDRESS};
        trial_result shown;
        if (!(trait & candidates & self->present) ||
            trial_run(&self->bench, alone, &shown) != TRIAL_SHOWS) {
            continue;
        }
        trial_verdict verdict = trial_run(&self->bench, without(self, trait), NULL);
        if (!chosen || verdict == TRIAL_CLEAN) {
            when_equal = verdict;
            chosen = trait;
            tick = shown.tick;
        }
    }
    if (!chosen) {
        return false;
    }
    self->culprits = with | chosen;
    if (!(chosen & FACTORS_ADDRESS) || with || !blame_leftovers(self, chosen, tick)) {
        testify_to_trait(self, chosen, with, when_equal);
        explain_trait(self, chosen, self->base | self->culprits);
    }
    return true;
}

// ---- Traits that neither machine had

bool blame_any_fill(inquiry *self, const trial_result *plain) {
    sandbox_environment filled = other_machine(self, 1);
    for (unsigned fill = FACTOR_HEAP_FILL; fill <= FACTOR_STACK_FILL; fill <<= 1) {
        trial_result other;
        trial_run(&self->bench, (trial){.live = self->base | fill, .environment = &filled}, &other);
        // A hang's message has nothing but the timeout, which differs between these trials.
        bool is_other_fault = other.verdict == TRIAL_SHOWS && self->bench.symptom != FINDING_HANG &&
                              strcmp(other.fault, plain->fault) != 0;
        if (other.verdict == TRIAL_CLEAN || is_other_fault) {
            explain_trait(self, fill, 0);
            const char *memory = fill == FACTOR_HEAP_FILL ? "heap" : "stack";
            testify(self, "uninitialized %s memory holds zeros: %s", memory, plain->fault);
            testify(self, "uninitialized %s memory holds other bytes: %s", memory,
                    other.verdict == TRIAL_CLEAN ? "no failure" : other.fault);
            return true;
        }
    }
    return false;
}

// A load may reorder a game's blocks where two machines happened to have had them in one order.
bool blame_any_address(inquiry *self, unsigned history, const trial_result *shown) {
    for (uint32_t i = 0; self->bench.symptom == FINDING_DESYNC && i < OTHER_MACHINES; i++) {
        sandbox_environment moved = other_machine(self, i);
        if (trial_run(&self->bench, (trial){FACTORS_ADDRESS, .environment = &moved}, NULL) ==
            TRIAL_SHOWS) {
            explain_trait(self, FACTOR_HEAP_ORDER, 0);
            testify(self,
                    "identical environments except for addresses, no load or rollback: desync");
            return true;
        }
    }
    if (!shown->loaded_pointers) {
        return false;
    }
    // Pointers into a heap can be stale even where both machines have the same addresses.
    trial_result moved;
    trial_run(&self->bench, (trial){.live = self->base | history | FACTOR_PLACE}, &moved);
    if (!moved.used_foreign_pointer) {
        return false;
    }
    explain_trait(self, FACTOR_PLACE, history);
    testify(self, "the save loaded at different addresses: the game %s", moved.fault);
    return true;
}
