// Samples input delays and pauses, and ends pauses as a match's players or its host would.
#include "generate/pacing.h"

#include "generate/machines.h"
#include "generate/random.h"

action sample_input_delay(rtk_random *random) {
    static const uint32_t ticks[] = {0, 0, 0, 1, 2, 3, 6, 20};
    static const uint32_t max_ticks[] = {0, 0, 4, 30};
    static const int32_t caps[] = {0, 0, 0, RTK_NO_PREDICTION, 1, 6};
    action step = {.kind = ACTION_INPUT_DELAY};
    step.delay.ticks = PICK(random, ticks);
    step.delay.max_ticks = PICK(random, max_ticks);
    step.delay.max_prediction_ticks = PICK(random, caps);
    return step;
}

action sample_pause(rtk_random *random) {
    action step = {.kind = ACTION_PAUSE};
    step.pause.timeout_us = one_in(random, 4) ? 200 * MILLISECOND_US : 0;
    step.pause.until_join = one_in(random, 4);
    step.pause.players_may_resume = one_in(random, 2);
    return step;
}

// A saved match that waits for its players ends that pause by itself.
static const cluster_machine *host_to_resume(const cluster *sim) {
    const cluster_machine *host = cluster_host(sim);
    if (!host || !host->runtime || cluster_failed(sim)) {
        return NULL;
    }
    const rtk_pause_state *pause = &rtk_machine_get_info(host->runtime)->pause;
    bool has_way_out = pause->cause != RTK_PAUSED_BY_MATCH || pause->timeout_us ||
                       pause->until_join || pause->players_may_resume;
    return pause->cause && pause->cause != RTK_PAUSED_FOR_PLAYERS && has_way_out ? host : NULL;
}

void end_pause_now(cluster *sim) {
    const cluster_machine *host = host_to_resume(sim);
    if (host) {
        try_action(sim, &(action){.kind = ACTION_RESUME, .machine = host->name});
    }
}

// Any machine that may, of which the host is one.
static const cluster_machine *sample_resumer(const cluster *sim, rtk_random *random) {
    const cluster_machine *chosen = NULL;
    const cluster_machine *machine;
    for (uint32_t node = 0, seen = 0; (machine = cluster_machine_at(sim, node)); node++) {
        const rtk_machine_info *info =
            machine->runtime ? rtk_machine_get_info(machine->runtime) : NULL;
        if (info && info->pause.may_resume && one_in(random, ++seen)) {
            chosen = machine;
        }
    }
    return chosen;
}

uint64_t pause_ender_act(pause_ender *self, cluster *sim) {
    // The longest is more than a short timeout.
    static const uint32_t lengths_ms[] = {10, 50, 100, 300, 300, 600, 1500};
    uint64_t now_us = cluster_now_us(sim);
    if (!host_to_resume(sim)) {
        self->due_us = 0;
        return UINT64_MAX;
    }
    if (self->due_us && now_us >= self->due_us) {
        const char *resumer = sample_resumer(sim, &self->random)->name;
        try_action(sim, &(action){.kind = ACTION_RESUME, .machine = resumer});
    }
    if (now_us >= self->due_us) {
        self->due_us = (now_us / MILLISECOND_US + PICK(&self->random, lengths_ms)) * MILLISECOND_US;
    }
    return self->due_us;
}
