// Stops a passing and a failing run at the moment of the damage, and searches their differences.
#include "diagnose/carriers.h"

#include "base/heartbeat.h"
#include "diagnose/carrier_lines.h"
#include "diagnose/carrier_names.h"
#include "diagnose/part_search.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_TRIALS = 512,
    LATER_TRIALS = 256,
    // A copy that leaves a cycle in a list hangs the game, so trials get a shorter timeout.
    TRIAL_TIMEOUT_US = 100 * 1000,
    SLOW_STEP_MARGIN = 10,
};

typedef struct search {
    run_pair pair;
    graph_types *types;
    graph_memory *memories[2];
    const void *instances[2];
    graph *graphs[2];
    graph_transplant *plan;
    const bool *chosen; // for the trial that is running; NULL copies nothing
    bool plays_later_ticks;
} search;

// ---- The two graphs

static void note_instance(search *self) {
    const adapter_copy *adapter = replay_copy(self->pair.run.play)->adapter;
    self->instances[self->pair.kind] = adapter ? adapter_instance(adapter) : NULL;
}

static void take_snapshot(void *context) {
    search *self = context;
    note_instance(self);
    self->memories[self->pair.kind] = graph_memory_snapshot(self->types, self->pair.run.box);
}

static bool go_to(run_pair *pair, run_kind kind, size_t moment) {
    if (!run_pair_start(pair, kind) || !run_pair_play_to(pair, run_pair_position(pair, moment))) {
        return false;
    }
    run_pair_share_plugins(pair);
    return true;
}

// Leaves the failing run before the moment's step. A moment within that step needs a snapshot.
static bool read_memories(search *self, size_t moment) {
    run_pair *pair = &self->pair;
    tick_hook snapshot = {take_snapshot, self};
    if (!go_to(pair, RUN_PASSING, moment) ||
        run_pair_play_on(pair, snapshot, pair->ends[RUN_PASSING]).verdict != EXPERIMENT_PASSES) {
        return false;
    }
    run_pair_play_later_ticks(pair);
    if (run_pair_has_extra_calls(pair) && go_to(pair, RUN_FAILING, moment)) {
        run_pair_play_on(pair, snapshot, moment + 1);
    }
    if (!go_to(pair, RUN_FAILING, moment)) {
        return false;
    }
    if (!run_pair_has_extra_calls(pair)) {
        note_instance(self);
        self->memories[RUN_FAILING] = graph_memory_open(self->types, pair->run.box);
    }
    return self->memories[RUN_PASSING] && self->memories[RUN_FAILING];
}

static void make_plan(search *self) {
    for (run_kind kind = RUN_PASSING; kind <= RUN_FAILING; kind++) {
        self->graphs[kind] =
            graph_walk(self->memories[kind], &(graph_roots){.instance = self->instances[kind]});
        heartbeat();
    }
    self->plan = graph_transplant_plan(self->graphs[RUN_PASSING], self->graphs[RUN_FAILING]);
}

static void drop_plan(search *self) {
    graph_transplant_free(self->plan);
    self->plan = NULL;
    for (run_kind kind = RUN_PASSING; kind <= RUN_FAILING; kind++) {
        graph_free(self->graphs[kind]);
        graph_memory_close(self->memories[kind]);
        self->graphs[kind] = NULL;
        self->memories[kind] = NULL;
    }
}

// ---- Trials

static void copy_chosen(void *context) {
    const search *self = context;
    sandbox *box = self->pair.run.box;
    if (self->chosen && !graph_transplant_apply(self->plan, self->chosen, box)) {
        sandbox_fail(box, "heap-full", "the heap has no room for the copied blocks");
    }
}

static void play_trial(const void *context, void *result) {
    search *self = (search *)context;
    run_pair *pair = &self->pair;
    pair_verdict *seen = result;
    if (self->chosen && pair->desc->common->failure_kind != FINDING_HANG) {
        sandbox_set_timeout(pair->run.box,
                            TRIAL_TIMEOUT_US + SLOW_STEP_MARGIN * pair->slowest_step_us);
    }
    *seen = run_pair_play_on(pair, (tick_hook){copy_chosen, self}, pair->ends[RUN_FAILING]);
    if (seen->verdict == EXPERIMENT_PASSES && self->plays_later_ticks) {
        seen->verdict = run_pair_play_later_ticks(pair);
    }
}

static pair_verdict run_trial(search *self, const bool *chosen) {
    pair_verdict seen = {.verdict = EXPERIMENT_INCONCLUSIVE};
    self->chosen = chosen;
    run_pair_fork(&self->pair, play_trial, self, &seen, sizeof seen);
    return seen;
}

static experiment_verdict try_parts(void *context, const bool *chosen) {
    return run_trial(context, chosen).verdict;
}

// ---- The search

// Returns a flag for each part that says whether a needed part has its family.
static bool *list_families(const part_search *parts) {
    size_t count = graph_transplant_count(parts->plan);
    word_map families = {0};
    bool *is_related = must_allocate(count + 1, sizeof *is_related);
    for (size_t i = 0; i < count; i++) {
        if (parts->needed[i]) {
            word_map_set(&families, graph_transplant_part(parts->plan, i)->family, 1);
        }
    }
    for (size_t i = 0; i < count; i++) {
        is_related[i] = word_map_get(&families, graph_transplant_part(parts->plan, i)->family);
    }
    free(families.entries);
    return is_related;
}

// Each family is listed once, and raw bytes come after the variables that have a type.
static void list_needed(const search *self, const part_search *parts, word_map *listed,
                        carriers *found) {
    for (int takes_raw = 0; takes_raw < 2; takes_raw++) {
        for (size_t i = 0; i < graph_transplant_count(self->plan); i++) {
            const graph_part *part = graph_transplant_part(self->plan, i);
            if (parts->needed[i] && (takes_raw || part->place.shape) &&
                !word_map_get(listed, part->family)) {
                word_map_set(listed, part->family, 1);
                carriers_add(found, self->graphs, self->instances[RUN_PASSING], part,
                             self->plays_later_ticks);
            }
        }
    }
}

// A fix would cover every element of a carrier, so those are copied too if that works.
static void choose_families(search *self, part_search *parts, carriers *found) {
    size_t count = graph_transplant_count(self->plan);
    bool *wider = list_families(parts), is_wider = false;
    for (size_t i = 0; i < count; i++) {
        found->has_more |= parts->chosen[i] && !wider[i];
        is_wider |= wider[i] && !parts->chosen[i];
        wider[i] |= parts->chosen[i];
    }
    if (is_wider && try_parts(self, wider) == EXPERIMENT_PASSES) {
        memcpy(parts->chosen, wider, count * sizeof *wider);
    }
    free(wider);
}

static void search_parts(search *self, carriers *found) {
    size_t count = graph_transplant_count(self->plan);
    part_search parts = {self->plan,
                         try_parts,
                         self,
                         FIRST_TRIALS,
                         must_allocate(count + 1, sizeof(bool)),
                         must_allocate(count + 1, sizeof(bool))};
    word_map listed = {0};
    self->plays_later_ticks = false;
    found->was_found = part_search_run(&parts);
    if (found->was_found) {
        list_needed(self, &parts, &listed, found);
        choose_families(self, &parts, found);
        self->plays_later_ticks = true;
        parts.trials_left = LATER_TRIALS;
        if (self->pair.later_count && try_parts(self, parts.chosen) == EXPERIMENT_REPRODUCES &&
            part_search_run(&parts)) {
            list_needed(self, &parts, &listed, found);
        }
    }
    self->plays_later_ticks = false;
    free(listed.entries);
    free(parts.chosen);
    free(parts.needed);
}

static void search_at(search *self, size_t moment, carriers *found) {
    run_pair *pair = &self->pair;
    const rtk_step *step = &pair->lists[RUN_FAILING]->steps.items[moment].step;
    *found =
        (carriers){.tick = step->tick,
                   .is_before_match = step->kind == RTK_STEP_START || step->kind == RTK_STEP_WORLD};
    pair_verdict unchanged = {.verdict = EXPERIMENT_INCONCLUSIVE};
    if (read_memories(self, moment)) {
        unchanged = run_trial(self, NULL);
    }
    if (unchanged.verdict == EXPERIMENT_REPRODUCES) {
        make_plan(self);
        search_parts(self, found);
    }
    drop_plan(self);
    carriers_find_reads(found, pair, unchanged.position);
}

// A fresh program hasn't initialized its tables yet, so copying a flag may remove the failure only
// by making the game initialize them again. The first tick then shows what is wrong with them.
static bool has_only_flags(const carriers *found) {
    size_t flags = 0;
    while (flags < found->count && (found->items[flags].is_flag || found->items[flags].is_later)) {
        flags++;
    }
    return found->is_before_match && flags == found->count;
}

static void search_in_subprocess(const void *context, void *result) {
    const carriers_desc *desc = context;
    static search self;
    static carriers second;
    diagnosis_budget budget = *desc->common->budget;
    carriers *found = result;
    sandbox_trace_allocations(true);
    self.types = graph_types_open();
    if (run_pair_open(&self.pair, desc, &budget)) {
        const size_t *moments = self.pair.moments.items;
        size_t index = run_pair_find_moment(&self.pair);
        search_at(&self, moments[index], found);
        if (has_only_flags(found) && index + 1 < self.pair.moments.count) {
            search_at(&self, moments[index + 1], &second);
        }
        if (second.count && (!found->count || !second.items->is_from_instance)) {
            *found = second;
            index++;
        }
        carriers_find_writes(found, &self.pair, moments[index]);
    }
    found->budget = budget;
}

void carriers_find(const carriers_desc *desc, carriers *found) {
    diagnosis_budget *budget = desc->common->budget;
    *found = (carriers){0};
    if (budget_allows_another(budget)) {
        run_in_subprocess(search_in_subprocess, desc, found, sizeof *found, budget);
        budget->is_exhausted |= found->budget.is_exhausted;
        budget->was_killed |= found->budget.was_killed;
    }
}
