// A sandboxed machine's clock, and the times at which its loop runs.
#include "cluster/sandboxed_machine.h"

#include <stdlib.h>

enum {
    SAMPLED_DRIFT_PPM = 500,
    SAMPLED_CLOCK_BITS = 48,
    HEALTHY_FRAME_RATE = 30,
    HEALTHY_DRIFT_PPM = 10000,
};

static uint64_t now_us(const sandboxed_machine *machine) {
    return *machine->base.services.now_us;
}

static uint32_t mean_frame_us(const sandboxed_machine *machine) {
    return (uint32_t)(SECOND_US / machine->node->view.frame_rate);
}

uint64_t sandboxed_clock_us(const sandboxed_machine *machine) {
    uint64_t passed_us = now_us(machine) - machine->clock_set_us;
    uint64_t rate = (uint64_t)((int64_t)SECOND_US + machine->node->view.drift_ppm);
    return machine->clock_us + passed_us / SECOND_US * rate +
           passed_us % SECOND_US * rate / SECOND_US;
}

void sandboxed_set_drift(sandboxed_machine *machine, int32_t drift_ppm) {
    machine->clock_us = sandboxed_clock_us(machine);
    machine->clock_set_us = now_us(machine);
    machine->node->view.drift_ppm = drift_ppm;
}

void sandboxed_schedule_next_loop(sandboxed_machine *machine) {
    uint32_t frame_us = mean_frame_us(machine);
    if (!machine->steady) {
        frame_us = frame_us - frame_us / 4 + rtk_random_below(&machine->random, frame_us / 2);
    }
    machine->base.wake_us = now_us(machine) + frame_us;
}

// The loop is never due at the present time, because an action follows all else at its time.
static void reschedule(sandboxed_machine *machine) {
    uint64_t soon_us =
        now_us(machine) + 1 + rtk_random_below(&machine->random, mean_frame_us(machine));
    machine->base.wake_us =
        soon_us > machine->stalled_until_us ? soon_us : machine->stalled_until_us;
}

static uint32_t sample_frame_rate(sandboxed_machine *machine) {
    static const uint32_t screens[] = {30, 50, 60, 60, 60, 75, 120, 144};
    static const uint32_t servers[] = {100, 120, 125, 144};
    return machine->node->view.headless
               ? servers[rtk_random_below(&machine->random, RTK_COUNT_(servers))]
               : screens[rtk_random_below(&machine->random, RTK_COUNT_(screens))];
}

void sandboxed_set_pace(sandboxed_machine *machine, action_pace pace) {
    machine->node->view.frame_rate = pace.frame_rate ? pace.frame_rate : sample_frame_rate(machine);
    machine->steady = pace.steady;
    reschedule(machine);
}

void sandboxed_stall(sandboxed_machine *machine, uint64_t duration_us, bool frames_only) {
    uint64_t until_us = now_us(machine) + duration_us;
    if (frames_only) {
        machine->no_frames_until_us = until_us;
    } else if (duration_us || machine->stalled_until_us > until_us) {
        machine->stalled_until_us = until_us;
        reschedule(machine);
    }
}

// The drift and the clock are sampled even if they are given, so that giving one of them doesn't
// change the later samples.
void sandboxed_start_timing(sandboxed_machine *machine, const action *step) {
    int32_t drift_ppm =
        (int32_t)rtk_random_below(&machine->random, 2 * SAMPLED_DRIFT_PPM + 1) - SAMPLED_DRIFT_PPM;
    uint64_t clock_us = rtk_random_bits(&machine->random) >> (64 - SAMPLED_CLOCK_BITS);
    machine->node->view.drift_ppm = step->start.has_drift ? step->start.drift_ppm : drift_ppm;
    machine->clock_us = step->start.has_clock ? step->start.clock_us : clock_us;
    machine->clock_set_us = now_us(machine);
    machine->stalled_until_us = machine->no_frames_until_us = 0;
    sandboxed_set_pace(machine, step->start.pace);
}

void sandboxed_end_timing_faults(sandboxed_machine *machine) {
    sandboxed_stall(machine, 0, true);
    sandboxed_stall(machine, 0, false);
    if (machine->node->view.frame_rate < HEALTHY_FRAME_RATE) {
        sandboxed_set_pace(machine, (action_pace){HEALTHY_FRAME_RATE, machine->steady});
    }
    if (abs(machine->node->view.drift_ppm) > HEALTHY_DRIFT_PPM) {
        sandboxed_set_drift(machine, 0);
    }
}
