// Validates an action, passes it to the network or to a machine, and records it in the plan.
#include "cluster/internal.h"
#include "cluster/sandboxed_machine.h"

#include <string.h>

static char *check_ranges(const action *step) {
    bool starts = step->kind == ACTION_START;
    uint32_t frame_rate = starts                            ? step->start.pace.frame_rate
                          : step->kind == ACTION_FRAME_RATE ? step->pace.frame_rate
                                                            : 0;
    int32_t drift_ppm = starts && step->start.has_drift ? step->start.drift_ppm
                        : step->kind == ACTION_DRIFT    ? step->drift_ppm
                                                        : 0;
    if ((unsigned)step->kind >= ACTION_KIND_COUNT || (unsigned)step->ways > ACTION_INCOMING) {
        return must_copy("there is no such action");
    }
    if (!step->machine || !*step->machine || strlen(step->machine) > PLAN_MAX_NAME_BYTES) {
        return must_format("a machine's name must be 1 to %d bytes long", PLAN_MAX_NAME_BYTES);
    }
    if (frame_rate > PLAN_MAX_FRAME_RATE) {
        return must_format("the frame rate must be at most %d, but is %u", PLAN_MAX_FRAME_RATE,
                           frame_rate);
    }
    if (drift_ppm < -PLAN_MAX_DRIFT_PPM || drift_ppm > PLAN_MAX_DRIFT_PPM) {
        return must_format("clock drift must be at most %d%%", PLAN_MAX_DRIFT_PPM / 10000);
    }
    if (step->kind == ACTION_JOIN && step->join.sync_test_ticks &&
        (!step->join.spectator || step->join.sync_test_ticks > PLAN_MAX_SYNC_TEST_TICKS)) {
        return must_format("a sync test must join as a spectator, and run 1 to %d ticks ahead",
                           PLAN_MAX_SYNC_TEST_TICKS);
    }
    if (step->kind == ACTION_JOIN && step->data && !step->data_size) {
        return must_copy("a join's payload must end with a zero");
    }
    if ((step->kind == ACTION_SAVE || (step->kind == ACTION_HOST && step->data)) && !step->text) {
        return must_copy("the saved match has no name");
    }
    if (step->kind == ACTION_STALL && step->stall.duration_us > PLAN_MAX_TIME_US) {
        return must_copy("a stall can last at most a year");
    }
    if (step->kind >= ACTION_HOVER && step->kind <= ACTION_DRAG && !step->text) {
        return must_copy("the widget has no name");
    }
    return step->kind == ACTION_TYPE && !step->text ? must_copy("there is no text to type") : NULL;
}

// `node` is NULL if the name is new. This is the one place that chooses a machine's kind.
static char *start_machine(cluster *sim, cluster_node *node, const action *step, uint32_t peer) {
    if (node && node->machine->running) {
        return must_format("\"%s\" is already running", step->machine);
    }
    bool is_new = !node;
    node = is_new ? sandboxed_add_node(sim, step->machine) : node;
    network_deliver(node); // discards what arrived while no program was running
    cluster_machine before = node->view;
    node->view.sent_digest = node->view.incoming_digest = 0;
    char *problem = node->machine->ops->start(node->machine, step, peer);
    if (problem && is_new) {
        nodes_remove_last(sim);
    } else if (problem) {
        node->view = before;
    }
    return problem;
}

static char *apply_to_machine(simulated_machine *machine, const action *step, uint32_t peer) {
    if (!machine->running) {
        return must_format("\"%s\" isn't running: it crashed or quit", step->machine);
    }
    if (step->kind == ACTION_QUIT || step->kind == ACTION_CRASH) {
        machine->ops->stop(machine, step->kind == ACTION_QUIT);
        return NULL;
    }
    if (!machine->ops->apply) {
        return must_format("\"%s\" doesn't support the action \"%s\"", step->machine,
                           action_kind_name(step->kind));
    }
    return machine->ops->apply(machine, step, peer);
}

// Returns what is wrong with the action, for the caller to free, or NULL.
static char *apply(cluster *sim, const action *step) {
    char *problem = sim->finished ? must_copy("the run has finished") : check_ranges(step);
    const cluster_node *peer_node =
        !problem && step->peer ? nodes_find(sim, step->peer, &problem) : NULL;
    if (problem) {
        return problem;
    }
    uint32_t peer = peer_node ? peer_node->view.node : MACHINE_NO_NODE;
    if (step->kind == ACTION_START) {
        return start_machine(sim, nodes_find(sim, step->machine, NULL), step, peer);
    }
    cluster_node *node = nodes_find(sim, step->machine, &problem);
    if (!node) {
        return problem;
    }
    if (step->kind >= ACTION_LINK && step->kind <= ACTION_DROP) {
        return network_apply(sim, node->view.node, peer, step);
    }
    return apply_to_machine(node->machine, step, peer);
}

bool cluster_apply(cluster *sim, const action *step, char **error) {
    if (cluster_failed(sim)) {
        return true;
    }
    char *problem = apply(sim, step);
    if (problem) {
        *error = problem;
        return false;
    }
    action timed = *step;
    timed.at_us = sim->now_us;
    plan_add(&sim->recorded, &timed);
    return true;
}
