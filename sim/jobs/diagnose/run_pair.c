// Takes the steps of a passing or a failing run, judges them, and finds the moment of the damage.
#include "diagnose/run_pair.h"

#include "game/ignored.h"

#include <time.h>

static bool is_desync(const run_pair *self) {
    return self->desc->common->failure_kind == FINDING_DESYNC;
}

static bool is_final(const listed_step *each, rtk_step_kind kind) {
    return !each->needs && each->step.kind == kind;
}

// The last step that ran the tick or started the match with it, or else the count of steps.
static size_t position_of_tick(const step_list *list, uint32_t tick) {
    for (size_t i = list->steps.count; i-- > 0;) {
        const listed_step *each = &list->steps.items[i];
        if (each->step.tick == tick && step_makes_world(&each->step) && !each->needs) {
            return i;
        }
    }
    return list->steps.count;
}

// They begin where the machine last got a whole world. A run with no load lacks that step.
static void list_moments(run_pair *self) {
    const listed_step *steps = self->lists[RUN_FAILING]->steps.items;
    size_t end = self->ends[RUN_FAILING];
    bool is_shared = self->lists[RUN_PASSING] == self->lists[RUN_FAILING];
    for (size_t i = 0; i < end; i++) {
        bool begins = is_final(&steps[i], RTK_STEP_START) || is_final(&steps[i], RTK_STEP_WORLD);
        self->moments.count = begins ? 0 : self->moments.count;
        if (is_final(&steps[i], RTK_STEP_TICK) ||
            (is_shared && self->desc->history && (begins || i + 1 == end))) {
            *ARRAY_PUSH(&self->moments) = i;
        }
    }
    // Nothing else sets a joiner apart, so all later moments give the same result.
    self->moments.count = is_shared ? self->moments.count : self->moments.count > 0;
}

bool run_pair_open(run_pair *self, const carriers_desc *desc, diagnosis_budget *budget) {
    const experiment_context *common = desc->common;
    unsigned failing = desc->passing_factors | desc->history;
    *self = (run_pair){desc, budget,
                       .setups = {{.factors = desc->passing_factors},
                                  {failing, .extra_calls = desc->history ? 0 : CALLBACKS_ALL}}};
    self->lists[RUN_FAILING] = failing & FACTORS_HISTORY ? &common->suspect : &common->control;
    self->lists[RUN_PASSING] =
        desc->history && failing == FACTOR_LOADS ? &common->control : self->lists[RUN_FAILING];
    for (run_kind kind = RUN_PASSING; kind <= RUN_FAILING; kind++) {
        size_t count = self->lists[kind]->steps.count;
        self->ends[kind] =
            is_desync(self) ? position_of_tick(self->lists[kind], desc->tick) + 1 : count;
        if (self->ends[kind] > count) {
            return false;
        }
    }
    list_moments(self);
    self->control = (runner){common, &self->setups[RUN_PASSING], .result = &self->unused};
    return self->moments.count && (playback_run_control(&self->control) || !is_desync(self));
}

bool run_pair_start(run_pair *self, run_kind kind) {
    replay_close(self->run.play);
    self->kind = kind;
    self->next = 0;
    self->run = runner_for_suspect(&self->control);
    self->run.setup = &self->setups[kind];
    self->run.wraps_callbacks = true;
    return playback_open(&self->run, self->lists[kind]);
}

bool run_pair_take(run_pair *self) {
    const step_list *list = self->lists[self->kind];
    clock_t began = self->kind == RUN_PASSING ? clock() : 0;
    bool succeeded = playback_take(&self->run, list, &list->steps.items[self->next++]);
    if (self->kind == RUN_PASSING) {
        uint64_t took_us = (uint64_t)(clock() - began) * 1000000 / CLOCKS_PER_SEC;
        self->slowest_step_us = took_us > self->slowest_step_us ? took_us : self->slowest_step_us;
    }
    return succeeded;
}

bool run_pair_play_to(run_pair *self, size_t position) {
    bool succeeded = true;
    while (succeeded && self->next < position) {
        succeeded = run_pair_take(self);
    }
    return succeeded;
}

size_t run_pair_position(const run_pair *self, size_t moment) {
    const step_list *list = self->lists[self->kind], *failing = self->lists[RUN_FAILING];
    return list == failing ? moment
                           : position_of_tick(list, failing->steps.items[moment].step.tick);
}

bool run_pair_has_extra_calls(const run_pair *self) {
    return self->setups[RUN_FAILING].extra_calls;
}

void run_pair_share_plugins(run_pair *self) {
    for (size_t i = 0; sandbox_plugin_file(self->run.box, i); i++) {
        string_list_add_once(&self->plugins, sandbox_plugin_file(self->run.box, i));
    }
    for (size_t i = 0; i < self->plugins.count; i++) {
        sandbox_open_plugin(self->run.box, self->plugins.items[i]);
    }
}

// ---- Going on from a moment

typedef struct arrival {
    run_pair *pair;
    tick_hook hook;
} arrival;

static void arrive(void *context) {
    const arrival *self = context;
    self->pair->run.after_extra_calls = (tick_hook){0};
    self->pair->run.setup = &self->pair->setups[RUN_PASSING];
    if (self->hook.call) {
        self->hook.call(self->hook.context);
    }
}

static experiment_verdict judge(const run_pair *self, const listed_step *taken, bool succeeded) {
    if (!is_desync(self) || !succeeded) {
        return playback_verdict(&self->run, succeeded);
    }
    const tick_state *ours = tick_state_at(&self->run, taken->step.tick);
    const tick_state *theirs = tick_state_at(&self->control, taken->step.tick);
    bool is_compared = is_final(taken, RTK_STEP_TICK) || is_final(taken, RTK_STEP_START);
    return is_compared && ours && ours->is_known && theirs->is_known && ours->hash != theirs->hash
               ? EXPERIMENT_REPRODUCES
               : EXPERIMENT_PASSES;
}

pair_verdict run_pair_play_on(run_pair *self, tick_hook hook, size_t end) {
    arrival at = {self, hook};
    if (run_pair_has_extra_calls(self)) {
        self->run.after_extra_calls = (tick_hook){arrive, &at};
    } else {
        arrive(&at);
    }
    pair_verdict result = {.verdict = EXPERIMENT_PASSES};
    while (result.verdict == EXPERIMENT_PASSES && self->next < end) {
        result.position = self->next;
        bool succeeded = run_pair_take(self);
        result.verdict =
            judge(self, &self->lists[self->kind]->steps.items[result.position], succeeded);
    }
    self->run.after_extra_calls = (tick_hook){0};
    return result;
}

experiment_verdict run_pair_play_later_ticks(run_pair *self) {
    const step_list *list = self->lists[self->kind];
    listed_step next = list->steps.items[self->ends[self->kind] - 1];
    if (!is_desync(self) || next.step.kind != RTK_STEP_TICK) {
        return EXPERIMENT_PASSES;
    }
    const rtk_record *last = next.step.record;
    rtk_record record = {sizeof record, last->tick, last->players, last->inputs,
                         .version = last->version};
    next.step.record = &record;
    bool records = self->kind == RUN_PASSING;
    self->later_count = records ? 0 : self->later_count;
    for (size_t i = 0; i < (records ? LATER_TICKS : self->later_count); i++) {
        next.step.tick = ++record.tick;
        if (!playback_take(&self->run, list, &next)) {
            return EXPERIMENT_INCONCLUSIVE;
        }
        uint64_t hash = ignored_hash(&self->desc->common->run->options,
                                     replay_world(self->run.play, self->run.side, record.tick));
        if (records) {
            self->later_hashes[self->later_count++] = hash;
        } else if (hash != self->later_hashes[i]) {
            return EXPERIMENT_REPRODUCES;
        }
    }
    return EXPERIMENT_PASSES;
}

// ---- Forks

// Forks cost time, but don't count as experiments.
bool run_pair_fork(run_pair *self, void (*work)(const void *context, void *result),
                   const void *context, void *result, size_t result_size) {
    unsigned count = self->budget->count;
    bool has_result = budget_allows_another(self->budget) &&
                      run_in_subprocess(work, context, result, result_size, self->budget);
    self->budget->count = count;
    return has_result;
}

typedef struct moment_trial {
    run_pair *pair;
    size_t moment;
} moment_trial;

static void try_moment(const void *context, void *result) {
    const moment_trial *trial = context;
    run_pair *pair = trial->pair;
    *(bool *)result = run_pair_play_to(pair, trial->moment) &&
                      run_pair_play_on(pair, (tick_hook){0}, pair->ends[RUN_FAILING]).verdict ==
                          EXPERIMENT_REPRODUCES;
}

// The run itself follows the lower bound, so the whole bisection costs about three replays.
size_t run_pair_find_moment(run_pair *self) {
    size_t low = 0, high = self->moments.count - 1;
    bool is_running = run_pair_start(self, RUN_FAILING);
    while (is_running && low < high) {
        size_t middle = (low + high) / 2;
        bool fails = false;
        run_pair_fork(self, try_moment, &(moment_trial){self, self->moments.items[middle]}, &fails,
                      sizeof fails);
        high = fails ? middle : high;
        low = fails ? low : middle + 1;
        is_running = run_pair_play_to(self, self->moments.items[low]);
    }
    if (is_running && run_pair_play_to(self, self->moments.items[high])) {
        run_pair_share_plugins(self);
    }
    return high;
}
