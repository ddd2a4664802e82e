// Keeps a reference run at the same tick as a replayed machine, so that their saves can be compared
// without storing them.
#include "replay/paired_saves.h"

#include "savediff/save_recorder.h"

#include <stdlib.h>

typedef struct pairing {
    replay_desc desc;
    save_recorder *recorder;
    uintptr_t match; // a number for each reference run
    replay *reference;
    uint64_t start_step;
    const rtk_world *world; // the reference run's latest
} pairing;

static replay *open_machine(const pairing *self, uint32_t machine, bool is_reference) {
    replay_desc desc = self->desc;
    desc.machine = machine;
    desc.is_reference = is_reference;
    char *error = NULL;
    replay *play = replay_open(&desc, &error); // replay_compare has reported any error
    free(error);
    return play;
}

static bool begins_match(const rtk_step *step) {
    return step->kind == RTK_STEP_START || step->kind == RTK_STEP_WORLD;
}

static void follow_match(pairing *self, uint32_t machine, uint64_t start_step) {
    if (!self->reference || self->start_step != start_step) {
        replay_close(self->reference);
        self->reference = open_machine(self, machine, true);
        self->start_step = start_step;
        self->world = NULL;
        self->match++;
    }
}

// False if the reference run's match ends before that tick.
static bool run_reference_to(pairing *self, uint32_t tick) {
    while (!self->world || rtk_ticks_after(tick, rtk_world_tick(self->world)) > 0) {
        const rtk_step *next = self->reference ? replay_peek(self->reference) : NULL;
        if (!next || (next->index > self->start_step &&
                      (begins_match(next) || next->kind == RTK_STEP_LEAVE))) {
            return false;
        }
        rtk_step step = *next;
        if (!replay_step(self->reference)) {
            replay_close(self->reference);
            self->reference = NULL;
            self->world = NULL;
        } else if (step.index >= self->start_step &&
                   (begins_match(&step) || step.kind == RTK_STEP_TICK)) {
            self->world = replay_latest_world(self->reference);
            save_recorder_settle(
                self->recorder,
                &(settled_world){self->match, replay_copy(self->reference)->adapter, self->world,
                                 step.record, begins_match(&step) && step.world.size,
                                 step.time_us});
        }
    }
    return rtk_world_tick(self->world) == tick;
}

// Whether the step leaves a world that must equal the reference run's.
static bool follow_step(pairing *self, uint32_t machine, replay *play, const rtk_step *step) {
    const settled_match *followed = replay_followed(play);
    if (followed) {
        follow_match(self, followed->machine, followed->start_step);
        return step->kind == RTK_STEP_SETTLE;
    }
    if (begins_match(step)) {
        follow_match(self, machine, step->index);
    }
    return step->kind == RTK_STEP_START ||
           (step->kind == RTK_STEP_TICK && !replay_is_undone(play, step));
}

static void compare_machine(pairing *self, uint32_t machine) {
    replay *play = open_machine(self, machine, false);
    for (const rtk_step *next; play && (next = replay_peek(play));) {
        rtk_step step = *next;
        if (replay_step(play) && follow_step(self, machine, play, &step) &&
            replay_latest_world(play) && run_reference_to(self, step.tick)) {
            save_recorder_confirm(self->recorder,
                                  &(confirmed_world){self->match, replay_copy(play)->adapter,
                                                     replay_copy(self->reference)->adapter,
                                                     replay_latest_world(play), self->world});
        }
    }
    replay_close(self->reference);
    self->reference = NULL;
    replay_close(play);
}

void paired_saves_compare(const saved_run *run, sandbox_image *image,
                          const replay_history *history) {
    pairing self = {{run, image, .history = history}, .recorder = run->options.recorder};
    for (uint32_t i = 0; i < rtk_trace_get_info(run->trace)->machine_count; i++) {
        compare_machine(&self, i);
    }
    save_recorder_judge(self.recorder, image, &run->options);
}
