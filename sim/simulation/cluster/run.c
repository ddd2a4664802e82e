// Moves a cluster through virtual time: single steps, waits, the wind-down, and whole plans.
#include "base/heartbeat.h"
#include "cluster/internal.h"
#include "savediff/save_recorder.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    CALM_FRAME_RATE = 30,
    CALM_DRIFT_PPM = 10000,
};

// All that is due at one time runs in one step, so that no action can come in between, and a time
// is all that a plan needs to place an action.
bool cluster_step(cluster *sim, uint64_t until_us) {
    if (cluster_failed(sim)) {
        return false;
    }
    uint64_t next_us = until_us < PLAN_MAX_TIME_US ? until_us : PLAN_MAX_TIME_US;
    for (size_t i = 0; i < sim->members.count; i++) {
        const member *machine = sim->members.items[i];
        if (machine->shown.runtime && machine->next_loop_us < next_us) {
            next_us = machine->next_loop_us;
        }
    }
    if (next_us <= sim->now_us) {
        return true;
    }
    heartbeat();
    sim->now_us = next_us;
    sim->recorded.end_us = sim->finished ? sim->recorded.end_us : next_us;
    rtk_trace_set_time(recording_writer(sim->record), next_us);
    checks_set_time(sim->checks, next_us);
    rtk_netsim_advance(sim->net, next_us);
    for (size_t i = 0; i < sim->members.count && !cluster_failed(sim); i++) {
        member *machine = sim->members.items[i];
        if (machine->shown.runtime && machine->next_loop_us == next_us) {
            member_loop(machine);
        }
    }
    observers_notify_step(sim);
    return !cluster_failed(sim);
}

static bool has_time(const cluster *sim, uint64_t until_us) {
    return sim->now_us < until_us && sim->now_us < PLAN_MAX_TIME_US;
}

bool cluster_run_until(cluster *sim, uint64_t until_us) {
    while (has_time(sim, until_us) && cluster_step(sim, until_us)) {
    }
    return !cluster_failed(sim);
}

static bool wait_while(cluster *sim, const char *(*lagging)(checks *all), uint64_t limit_us) {
    uint64_t until_us = limit_us < PLAN_MAX_TIME_US ? sim->now_us + limit_us : PLAN_MAX_TIME_US;
    do {
        sim->waiting_for = lagging(sim->checks);
    } while (sim->waiting_for && has_time(sim, until_us) && cluster_step(sim, until_us));
    return !sim->waiting_for && !cluster_failed(sim);
}

bool cluster_wait_until_playing(cluster *sim, uint64_t limit_us) {
    return wait_while(sim, checks_not_playing, limit_us);
}

bool cluster_settle(cluster *sim, uint64_t limit_us) {
    checks_begin_settling(sim->checks);
    return wait_while(sim, checks_unsettled, limit_us);
}

const char *cluster_waiting_for(const cluster *sim) {
    return sim->waiting_for ? sim->waiting_for : "";
}

static void calm(member *machine) {
    corruption_end(machine);
    member_stall(machine, 0, true);
    member_stall(machine, 0, false);
    if (machine->shown.frame_rate < CALM_FRAME_RATE) {
        member_set_pace(machine, (action_pace){CALM_FRAME_RATE, machine->steady});
    }
    if (abs(machine->shown.drift_ppm) > CALM_DRIFT_PPM) {
        member_set_drift(machine, 0);
    }
}

static void converge(cluster *sim) {
    network_calm(sim);
    for (size_t i = 0; i < sim->members.count; i++) {
        if (sim->members.items[i]->shown.runtime) {
            calm(sim->members.items[i]);
        }
    }
    checks_begin_converging(sim->checks);
    while (!checks_converged(sim->checks) && has_time(sim, UINT64_MAX) &&
           cluster_step(sim, sim->now_us + SECOND_US)) {
    }
}

static void require_what_was_promised(cluster *sim) {
    for (size_t i = 0; i < sim->recorded.required_states.count; i++) {
        checks_require(sim->checks, sim->recorded.required_states.items[i]);
    }
    for (size_t i = 0; i < sim->came.count && !cluster_failed(sim); i++) {
        const expected_finding *expected = &sim->recorded.expected.items[i];
        if (sim->came.items[i]) {
            continue;
        }
        char *message =
            must_format("the expected %s%s%s%s%s%s never came", finding_kind_name(expected->kind),
                        expected->check ? " from the check " : "",
                        expected->check ? expected->check : "", expected->machine ? " on \"" : "",
                        expected->machine ? expected->machine : "", expected->machine ? "\"" : "");
        static const char *const codes[2][2] = {
            {"expected-finding-missing", "expected-finding-missing-on"},
            {"expected-check-missing", "expected-check-missing-on"}};
        char *subject =
            must_format("%s%s%s%s%s", finding_kind_name(expected->kind),
                        expected->check ? "\n" : "", expected->check ? expected->check : "",
                        expected->machine ? "\n" : "", expected->machine ? expected->machine : "");
        outcome_add_finding(
            sim->result,
            &(finding){.kind = FINDING_EXPECTATION,
                       .code = codes[expected->check != NULL][expected->machine != NULL],
                       .subject = subject,
                       .message = message});
        free(subject);
        free(message);
    }
}

bool cluster_finish(cluster *sim) {
    if (sim->finished || cluster_failed(sim)) {
        return !cluster_failed(sim);
    }
    sim->finished = true;
    converge(sim);
    for (size_t i = sim->members.count; i-- > 0 && !cluster_failed(sim);) {
        if (sim->members.items[i]->shown.runtime) {
            member_stop(sim->members.items[i], true);
        }
    }
    if (!cluster_failed(sim)) {
        checks_close(sim->checks);
        require_what_was_promised(sim);
    }
    return !cluster_failed(sim);
}

void cluster_play(cluster *sim, const plan *steps, bool *applied) {
    for (size_t i = 0; i < steps->required_states.count; i++) {
        cluster_require(sim, steps->required_states.items[i]);
    }
    for (size_t i = 0; i < steps->expected.count; i++) {
        cluster_expect(sim, &steps->expected.items[i]);
    }
    for (size_t i = 0; i < steps->actions.count; i++) {
        const action *step = &steps->actions.items[i];
        char *problem = NULL;
        bool done = cluster_run_until(sim, step->at_us) && cluster_apply(sim, step, &problem);
        if (problem) {
            outcome_warn(sim->result, "the plan's action %zu was skipped: %s", i + 1, problem);
            free(problem);
        }
        if (applied) {
            applied[i] = done;
        }
    }
    cluster_run_until(sim, steps->end_us);
    cluster_finish(sim);
}

typedef struct planned_run {
    sandbox_image *image;
    const plan *steps;
} planned_run;

static bool attempt_plan(void *context, const run_options *options, outcome *result, char **error) {
    const planned_run *run = context;
    cluster *sim = cluster_create(run->image, options, result, error);
    if (!sim) {
        return false;
    }
    cluster_play(sim, run->steps, NULL);
    cluster_destroy(sim);
    return true;
}

bool cluster_run_plan(sandbox_image *image, const run_options *options, const plan *steps,
                      outcome *result, char **error) {
    run_options seeded = *options;
    seeded.seed = steps->seed;
    return savediff_run(attempt_plan, &(planned_run){image, steps}, &seeded, result, error);
}
