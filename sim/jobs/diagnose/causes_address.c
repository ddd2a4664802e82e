// Names the blocks whose addresses a match depends on, the container that they order, and the lines
// that use them.
#include "diagnose/address_probe.h"
#include "diagnose/diagnosis.h"

#include <stdlib.h>
#include <string.h>

enum {
    LAYOUTS = 8, // with any one of them, a hash may happen to give the same results
    OTHER_MACHINES = 3,
    MAX_TRACED_STEPS = 3,
};

typedef struct search {
    diagnosis *diagnosis;
    address_probe *probe;
    experiment setup; // its tick is the first that differs
    sandbox_environment elsewhere;
    bool has_site;
    traced_step *steps; // from the failing one backwards
    ARRAY_OF(const traced_point *) chain;
} search;

// ---- Which addresses

static bool moving_matters(search *self, uint32_t first_site, uint32_t last_site) {
    experiment_result result;
    self->probe->first_site = first_site;
    self->probe->last_site = last_site;
    self->setup.instrument = &site_instrument;
    if (experiment_run(&self->diagnosis->common, self->setup, &result) != EXPERIMENT_REPRODUCES) {
        return false;
    }
    self->setup.tick = result.tick;
    return true;
}

static bool find_heap_layout(search *self) {
    for (self->probe->seed = 0; self->probe->seed < LAYOUTS; self->probe->seed++) {
        if (moving_matters(self, 1, UINT32_MAX)) {
            return true;
        }
    }
    return false;
}

// Two blocks change their order when the later one moves, so one site is nearly always enough.
static bool find_site(search *self) {
    uint32_t too_few = 0, enough = self->probe->site_count;
    while (too_few + 1 < enough) {
        uint32_t middle = too_few + (enough - too_few) / 2;
        *(moving_matters(self, 1, middle) ? &enough : &too_few) = middle;
    }
    self->has_site = moving_matters(self, enough, enough);
    return self->has_site || moving_matters(self, 1, enough);
}

// For the addresses of globals, functions, locals and components, and for a hash that seldom
// changes the result, this starts from the machines' own layouts.
static bool find_other_layout(search *self) {
    const experiment_context *common = &self->diagnosis->common;
    self->probe->keeps_layouts = true;
    self->setup.factors = FACTORS_MEMORY_LAYOUT;
    for (uint32_t i = 0; !moving_matters(self, 1, 0); i++) {
        if (i == OTHER_MACHINES) {
            return false;
        }
        self->elsewhere = sandbox_environment_from_seed(common->run->metadata.seed + 1, i);
        self->elsewhere.slot = common->suspect_environment.slot;
        self->setup.environment = &self->elsewhere;
    }
    return true;
}

// ---- Where they are used

// A container is often filled long before its order shows, so the chain may span several steps.
static void trace(search *self) {
    size_t count = 0;
    for (bool goes_on = true; goes_on && count < MAX_TRACED_STEPS; count++) {
        traced_step *step = self->probe->step = &self->steps[count];
        if (count > 0) {
            step->number = step[-1].earlier_step;
            step->target = step[-1].earlier.position;
        }
        self->setup.instrument = &chain_instrument;
        bool has_chain =
            experiment_run(&self->diagnosis->common, self->setup, NULL) == EXPERIMENT_REPRODUCES &&
            step->count;
        self->setup.instrument = &naming_instrument;
        if (!has_chain ||
            experiment_run(&self->diagnosis->common, self->setup, NULL) != EXPERIMENT_REPRODUCES) {
            break;
        }
        goes_on = step->earlier_step;
    }
    while (count-- > 0) {
        for (size_t i = 0; i < self->steps[count].count; i++) {
            *ARRAY_PUSH(&self->chain) = &self->steps[count].points[i];
        }
    }
}

static int rank_of(const traced_point *point) {
    return *point->container ? 3 - point->is_holder : point->kind == FLOW_EARLIER && *point->path;
}

// The first container of the chain, or else the first variable that carries the difference.
static const traced_point *find_carrier(const search *self) {
    const traced_point *best = self->chain.items[0];
    for (size_t i = 1; i < self->chain.count; i++) {
        best = rank_of(self->chain.items[i]) > rank_of(best) ? self->chain.items[i] : best;
    }
    return rank_of(best) ? best : NULL;
}

// The reads before the last belong to the code that fills or sorts it.
static const char *find_last_read(const search *self, const traced_point *carrier) {
    const char *place = carrier->place;
    for (size_t i = 0; *carrier->container && i < self->chain.count; i++) {
        const traced_point *each = self->chain.items[i];
        bool is_item = carrier->is_holder ? each->serial && each->holds_address
                                          : strcmp(each->container, carrier->container) == 0;
        place = is_item && !each->is_holder ? each->place : place;
    }
    return place;
}

// ---- The explanation

static void explain_chain(const search *self) {
    diagnosis *out = self->diagnosis;
    const traced_point *origin = self->chain.items[0], *carrier = find_carrier(self);
    const char *used_at = origin->kind == FLOW_EARLIER ? "" : origin->place;
    if (*used_at) {
        explain(out,
                origin->kind == FLOW_COMPARISON ? "Two addresses are compared at %s."
                                                : "An address is turned into a number at %s.",
                used_at);
    }
    if (carrier) {
        const char *name = *carrier->container ? carrier->container : carrier->path;
        const char *read_at = find_last_read(self, carrier);
        bool is_declared = *carrier->declared_at;
        explain(out, "That decides the %s %s%s%s%s, which is read at %s.",
                *carrier->container ? "order of the items in" : "value of", name,
                is_declared ? " (" : "", carrier->declared_at, is_declared ? ")" : "", read_at);
        name_culprit(out, name, used_at, read_at);
    } else if (*used_at) {
        name_culprit(out, NULL, NULL, used_at);
    } else {
        const char *read_at = self->steps->points->place;
        explain(out, "That decides what is read at %s.", read_at);
        name_culprit(out, NULL, NULL, read_at);
    }
    add_evidence(out, "those two runs compared at each instruction: the difference passes from "
                      "there into the state");
}

static void explain_long_step(const search *self) {
    const traced_step *step = self->steps;
    explain(self->diagnosis,
            "No line is named, because the tick is too long to trace, or uses threads.");
    for (size_t i = 0; i < MAX_REORDERED && *step->reordered[i]; i++) {
        if (i == 0) {
            explain(self->diagnosis, "Look for a loop over one of the containers that they order:");
        }
        explain(self->diagnosis, "  %s", step->reordered[i]);
    }
}

static void explain_search(const search *self) {
    diagnosis *out = self->diagnosis;
    if (self->has_site) {
        rewind(out->explanation);
        explain(out, "The match depends on the addresses of the blocks allocated in %s.",
                self->probe->site);
        add_evidence(out, "identical environments, only %s blocks moved: desync",
                     self->probe->seed < 2 ? "those" : "some of those");
    } else if (self->chain.count) {
        rewind(out->explanation);
        explain(out, "The match depends on addresses, which differ between machines.");
        add_evidence(out, "identical environments, only addresses changed: desync");
    }
    if (self->chain.count) {
        explain_chain(self);
    } else if (self->has_site && self->steps->is_too_long) {
        explain_long_step(self);
    }
}

void explain_addresses(diagnosis *self) {
    if (!self->cause || strcmp(self->cause, "address") != 0 || self->culprit_name ||
        self->read_at || self->common.failure_kind != FINDING_DESYNC) {
        return;
    }
    search found = {self, shared_allocate(sizeof(address_probe)),
                    .steps = shared_allocate(MAX_TRACED_STEPS * sizeof(traced_step))};
    found.setup = (experiment){.probe = found.probe, .find_earlier = true};
    // With nothing moved, the runs must agree for any of the rest to be evidence.
    if (!moving_matters(&found, 1, 0) &&
        (find_heap_layout(&found) ? find_site(&found) : find_other_layout(&found))) {
        trace(&found);
        explain_search(&found);
    }
    free(found.chain.items);
    shared_free(found.probe, sizeof(address_probe));
    shared_free(found.steps, MAX_TRACED_STEPS * sizeof(traced_step));
}
