// The time loop: single steps through virtual time, waits, and the end of a run.
#include "base/heartbeat.h"
#include "cluster/internal.h"

static uint64_t earlier(uint64_t a_us, uint64_t b_us) {
    return a_us < b_us ? a_us : b_us;
}

// The next time at which a running machine may have work. A packet that was sent without delay, to
// a machine that had already had its turn, wakes that machine a microsecond later.
static uint64_t next_wake_us(const cluster_node *node) {
    const cluster *sim = node->sim;
    if (!node->machine->wakes_on_packet) {
        return node->machine->wake_us;
    }
    return earlier(node->machine->wake_us,
                   node->has_packets ? sim->now_us + 1 : rtk_netsim_next_delivery_us(sim->net));
}

static void run_if_due(cluster_node *node, uint64_t now_us) {
    simulated_machine *machine = node->machine;
    bool is_due = machine->wake_us <= now_us || (machine->wakes_on_packet && node->has_packets);
    if (machine->running && is_due) {
        network_deliver(node);
        if (machine->running) {
            machine->ops->run_until(machine, now_us);
        }
    }
}

// Everything that is due at one time runs in one step. No action can come in between, so a time is
// all that a plan needs to order an action against the machines' work.
bool cluster_step(cluster *sim, uint64_t until_us) {
    if (cluster_failed(sim)) {
        return false;
    }
    uint64_t next_us = earlier(until_us, PLAN_MAX_TIME_US);
    for (size_t i = 0; i < sim->nodes.count; i++) {
        if (sim->nodes.items[i]->machine->running) {
            next_us = earlier(next_us, next_wake_us(sim->nodes.items[i]));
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
    for (size_t i = 0; i < sim->nodes.count && !cluster_failed(sim); i++) {
        run_if_due(sim->nodes.items[i], next_us);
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

static void converge(cluster *sim) {
    checks_fail_if_stuck_paused(sim->checks);
    network_end_faults(sim);
    for (size_t i = 0; i < sim->nodes.count; i++) {
        simulated_machine *machine = sim->nodes.items[i]->machine;
        if (machine->running && machine->ops->end_faults) {
            machine->ops->end_faults(machine);
        }
    }
    checks_begin_converging(sim->checks);
    while (!checks_converged(sim->checks) && has_time(sim, UINT64_MAX) &&
           cluster_step(sim, sim->now_us + SECOND_US)) {
    }
}

bool cluster_finish(cluster *sim) {
    if (sim->finished || cluster_failed(sim)) {
        return !cluster_failed(sim);
    }
    sim->finished = true;
    converge(sim);
    for (size_t i = sim->nodes.count; i-- > 0 && !cluster_failed(sim);) {
        simulated_machine *machine = sim->nodes.items[i]->machine;
        if (machine->running) {
            machine->ops->stop(machine, true);
        }
    }
    if (!cluster_failed(sim)) {
        checks_finish(sim->checks);
        cluster_check_expectations(sim);
    }
    return !cluster_failed(sim);
}
