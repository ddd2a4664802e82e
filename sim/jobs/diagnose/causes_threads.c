// Explains a failure that depends on the order in which the game's threads run.
//
// It starts from the plain schedule, and finds the fewest of a seed's decisions that change the
// result. The two runs are then alike up to the first of those decisions, and differ little after
// it, so comparing their accesses from there on shows the race.
#include "diagnose/diagnosis.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

enum {
    OTHER_SEEDS = 20,
    OTHER_SEEDS_FOR_A_HANG = 6, // each of which may take a timeout
    MOST_REDUCTIONS = 40,
};

typedef struct search {
    diagnosis *diagnosis;
    unsigned factors;
    experiment_verdict changed; // the verdict that the plain schedule doesn't give
    schedule_setup setup;       // the smallest so far that gives it
    experiment_result result;   // of that
    uint32_t tick;
    bool ignores_processors;
} search;

static decision_filter every_decision(void) {
    decision_filter filter = {.before_first_round = true, .round_count = UINT32_MAX};
    memset(&filter.groups, 0xff, sizeof filter.groups);
    return filter;
}

static experiment_verdict run_with(const search *self, const schedule_setup *setup,
                                   experiment_result *result) {
    experiment wanted = {self->factors, .tick = self->tick, .schedule = setup};
    return experiment_run(&self->diagnosis->common, wanted, result);
}

// Keeps the setup if it changes the result.
static bool try_setup(search *self, schedule_setup setup) {
    experiment_result result;
    if (run_with(self, &setup, &result) != self->changed) {
        return false;
    }
    self->setup = setup;
    self->result = result;
    self->tick = self->changed == EXPERIMENT_REPRODUCES ? result.tick : self->tick;
    return true;
}

static bool try_filter(search *self, decision_filter filter) {
    return try_setup(self, (schedule_setup){self->setup.seed, .filter = filter});
}

// ---- The fewest decisions

static void narrow_ticks(search *self) {
    decision_filter filter = self->setup.filter;
    filter.round_count = 0;
    if (try_filter(self, filter)) {
        return;
    }
    filter.before_first_round = false;
    for (filter.round_count = 1; filter.round_count <= 256; filter.round_count *= 4) {
        filter.first_round = self->tick - filter.round_count + 1;
        if (try_filter(self, filter)) {
            return;
        }
    }
}

static unsigned count_groups(const decision_groups *set) {
    unsigned count = 0;
    for (unsigned group = 0; group < DECISION_GROUPS; group++) {
        count += decision_groups_has(set, group);
    }
    return count;
}

// The groups of the decisions that were taken, less `count` of them from the one at `first`.
static decision_filter filter_without(const search *self, unsigned first, unsigned count) {
    decision_filter filter = self->setup.filter;
    filter.groups = (decision_groups){0};
    for (unsigned group = 0, position = 0; group < DECISION_GROUPS; group++) {
        if (decision_groups_has(&self->result.schedule.seen.decisions.groups, group) &&
            position++ - first >= count) {
            decision_groups_add(&filter.groups, group);
        }
    }
    return filter;
}

static void reduce_decisions(search *self) {
    const decision_groups *taken = &self->result.schedule.seen.decisions.groups;
    unsigned tries = 0;
    for (unsigned chunk = DECISION_GROUPS / 2; chunk > 0; chunk /= 2) {
        unsigned first = 0;
        while (chunk < count_groups(taken) && first < count_groups(taken) &&
               tries++ < MOST_REDUCTIONS) {
            first += try_filter(self, filter_without(self, first, chunk)) ? 0 : chunk;
        }
    }
}

// ---- The two accesses

static void describe_access(char *text, size_t size, const located_access *access) {
    const char *verb = !access->writes ? "reads" : access->reads ? "updates" : "writes";
    char thread[32];
    FORMAT_INTO(thread, access->thread == 1 ? "the main thread" : "thread %u", access->thread);
    format_into(text, size, "%s%s%s%s %s it at %s", thread, *access->function ? " (" : "",
                access->function, *access->function ? ")" : "", verb, access->place);
}

static void explain_conflict(const search *self, const conflict *found, bool is_on_stack,
                             const schedule_result *located) {
    diagnosis *out = self->diagnosis;
    const char *name = *located->variable ? located->variable
                       : is_on_stack      ? "a local variable of the main thread"
                                          : "memory on the heap";
    bool is_declared = *located->declared_at;
    explain(out, "Two threads race on %s%s%s%s:", name, is_declared ? " (" : "",
            located->declared_at, is_declared ? ")" : "");
    for (size_t i = 0; i < 2; i++) {
        char text[3 * SCHEDULE_TEXT_BYTES];
        describe_access(text, sizeof text, &located->accesses[i]);
        explain(out, "  %s", text);
    }
    explain(out, found->is_lost_update
                     ? "The second had read it before the first wrote, so that write is lost."
                     : "Either can come first, even if both take a lock.");
    add_evidence(out, "accesses logged in both of those runs: their order there differs");
    name_culprit(out, located->variable, located->accesses[0].place, located->accesses[1].place);
}

// The first setup has the plain schedule, and the second the decisions.
static conflict log_conflict(const search *self, const schedule_setup setups[2]) {
    experiment_verdict plain = run_with(self, &setups[0], NULL);
    if (plain == EXPERIMENT_INCONCLUSIVE || plain == self->changed ||
        run_with(self, &setups[1], NULL) != self->changed) {
        return (conflict){0};
    }
    return conflict_find((const access_log *const[]){setups[0].log, setups[1].log});
}

static bool name_conflict(const search *self, access_log logs[2]) {
    conflict best = {0};
    schedule_setup chosen;
    for (int on_stack = 0; on_stack < 2 && best.weight != CONFLICT_CHANGES_RESULT; on_stack++) {
        schedule_setup setups[2];
        for (size_t run = 0; run < 2; run++) {
            setups[run] = (schedule_setup){self->setup.seed, .log = &logs[run],
                                           .first_point = self->result.schedule.seen.plain_points,
                                           .logs_main_stack = on_stack};
        }
        setups[1].filter = self->setup.filter;
        conflict found = log_conflict(self, setups);
        if (found.weight > best.weight) {
            best = found;
            chosen = setups[found.run];
        }
    }
    if (best.weight == CONFLICT_NONE) {
        return false;
    }
    experiment_result located;
    chosen.located = &best;
    run_with(self, &chosen, &located);
    if (!*located.schedule.accesses[1].place) {
        return false;
    }
    explain_conflict(self, &best, chosen.logs_main_stack, &located.schedule);
    return true;
}

// ---- Conclusions

static void explain_order(search *self) {
    diagnosis *out = self->diagnosis;
    narrow_ticks(self);
    reduce_decisions(self);
    uint64_t count = self->result.schedule.seen.decisions.count;
    bool fails = self->changed == EXPERIMENT_REPRODUCES;
    add_evidence(out, "each thread runs until it waits: %s%s", fails ? "no " : "",
                 out->failure_name);
    add_evidence(out, "the same with %" PRIu64 " other choice%s of thread: %s%s", count,
                 count == 1 ? "" : "s", fails ? "" : "no ", out->failure_name);
    access_log *logs =
        mmap(NULL, 2 * sizeof *logs, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    // A deadlock has its places already, and a hang would take its timeout in each log.
    if (logs == MAP_FAILED || out->common.failure_kind == FINDING_HANG ||
        !name_conflict(self, logs)) {
        explain(out, "The %s depends on the order in which the game's threads run.",
                out->failure_name);
    }
    if (logs != MAP_FAILED) {
        munmap(logs, 2 * sizeof *logs);
    }
}

static void explain_processors(const search *self) {
    diagnosis *out = self->diagnosis;
    const char *place = self->result.schedule.processors_place;
    explain(out, "The %s depends on the number of processors%s%s.", out->failure_name,
            *place ? ", which is asked for in " : "", place);
    add_evidence(out, "%u processors in place of %u, each thread runs until it waits: %s%s",
                 scheduler_processor_count(self->setup.seed), scheduler_processor_count(0),
                 self->changed == EXPERIMENT_REPRODUCES ? "" : "no ", out->failure_name);
    name_culprit(out, "the number of processors", NULL, place);
}

static bool blame_seed(search *self, uint64_t seed) {
    if (!self->ignores_processors &&
        try_setup(self, (schedule_setup){seed, .control_has_no_seed = true})) {
        explain_processors(self);
    } else if (try_setup(self, (schedule_setup){seed, .filter = every_decision()})) {
        explain_order(self);
    } else {
        return false;
    }
    self->diagnosis->cause = "threads";
    return true;
}

void explain_schedule(diagnosis *self, unsigned factors) {
    search found = {self, factors & ~(unsigned)FACTOR_SCHEDULE, .changed = EXPERIMENT_REPRODUCES};
    self->cause = "threads";
    if (!blame_seed(&found, self->common.suspect_environment.schedule_seed) &&
        !blame_seed(&found, self->common.control_environment.schedule_seed)) {
        explain(self, "The %s depends on the order in which the game's threads run.",
                self->failure_name);
    }
}

bool blame_any_schedule(diagnosis *self, const experiment_result *reference) {
    const sandbox_schedule *seen = &reference->schedule.seen;
    search found = {self, self->base, EXPERIMENT_PASSES, .tick = reference->tick,
                    .ignores_processors = !seen->processors_asked_at};
    uint32_t count =
        self->common.failure_kind == FINDING_HANG ? OTHER_SEEDS_FOR_A_HANG : OTHER_SEEDS;
    for (uint32_t i = 0; i < count && (seen->has_threads || seen->processors_asked_at); i++) {
        uint64_t seed = self->common.run->metadata.seed + 1;
        if (blame_seed(&found, sandbox_environment_from_seed(seed, i).schedule_seed)) {
            return true;
        }
    }
    return false;
}
