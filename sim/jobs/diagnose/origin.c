// Finds the tick, the field and the system at which a desync began.
#include "diagnose/diagnose.h"
#include "diagnose/diagnosis.h"

#include <string.h>

// A game's own hash may leave out fields that diverged earlier. Other such fields may always differ
// and be harmless, so only fields that the cause alone makes differ are counted.
static bool find_behind_hash(const diagnosis *self, experiment_result *found) {
    experiment_result alone;
    experiment setup = {.factors = self->needed_factors, .find_earlier = true};
    if (!self->needed_factors ||
        experiment_run(&self->common, setup, &alone) != EXPERIMENT_REPRODUCES) {
        return false;
    }
    setup = (experiment){.factors = self->needed_factors, .tick = alone.tick, .find_writer = true};
    experiment_run(&self->common, setup, &alone);
    setup.factors = self->present;
    setup.only = &alone.fields;
    experiment_run(&self->common, setup, found);
    found->tick = setup.tick;
    return *found->field;
}

// Fields may be left out of comparisons up to some tick, and differ long before it.
static bool find_behind_mask(const diagnosis *self, const experiment_result *origin,
                             experiment_result *found) {
    experiment setup = {self->present, .find_earlier = true, .only = &origin->fields};
    if (experiment_run(&self->common, setup, found) != EXPERIMENT_REPRODUCES ||
        found->tick == origin->tick) {
        return false;
    }
    setup.tick = found->tick;
    setup.find_writer = true;
    experiment_run(&self->common, setup, found);
    return *found->field;
}

bool diagnose_is_step(const char *system) {
    static const char *const steps[] = {"create", "destroy", "frame",    "load",
                                        "save",   "hash",    "describe", "local code"};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        if (strcmp(system, steps[i]) == 0) {
            return true;
        }
    }
    return false;
}

// Moves to the final run of that tick or, for a load or a frame, to the last one before it.
static void move_back(diagnosis *self, uint32_t tick, const char *system) {
    const step_list *suspect = &self->common.suspect;
    bool wants_load = strcmp(system, "load") == 0, wants_frame = strcmp(system, "frame") == 0;
    bool is_past = false;
    for (size_t i = suspect->steps.count; i-- > 0;) {
        const rtk_step *step = &suspect->steps.items[i].step;
        is_past |= !suspect->steps.items[i].needs && step->tick == tick &&
                   (step->kind == RTK_STEP_TICK || step->kind == RTK_STEP_START);
        if (is_past && (wants_frame ? step->kind == RTK_STEP_FRAME
                                    : !wants_load || step->kind == RTK_STEP_RESTORE ||
                                          step->kind == RTK_STEP_WORLD)) {
            self->at->step = step->index;
            self->at->tick = tick;
            return;
        }
    }
}

static void write_writer(FILE *out, diagnosis *self, const experiment_result *origin,
                         finding *found) {
    const char *system =
        *origin->system || diagnose_is_step(self->system) ? origin->system : self->system;
    if (strcmp(origin->system, "load") == 0) {
        fputs("\nalready different after `load`, before the tick ran", out);
    } else if (strcmp(origin->system, "frame") == 0 && origin->is_lockstep) {
        fputs("\nalready different after `frame`, before the tick ran", out);
    } else if (strcmp(origin->system, "frame") == 0) {
        fputs("\nalready different after `load` or `frame`, before the tick ran", out);
        bool by_frames = self->needed_factors & FACTOR_FRAMES;
        system = by_frames || !self->cause ? system : "load";
    } else if (*origin->system) {
        fprintf(out, "\nfirst written differently by %s", system);
    } else if (origin->is_adapter) {
        fputs("\nalready different before the tick ran", out);
    } else {
        fputs("\nfirst different after the tick's deferred spawns, destroys, adds and removes",
              out);
    }
    if (origin->tick != found->tick) {
        fprintf(out, ", at tick %u, before any comparison could show it", origin->tick);
    }
    replace_text(&found->system, *system ? system : NULL);
    move_back(self, origin->tick, system);
}

void write_origin(FILE *out, diagnosis *self, const experiment_result *original,
                  experiment_result *origin, finding *found) {
    experiment_result earlier;
    bool has_mask = original->is_adapter && self->common.run->options.ignored_count;
    if ((original->has_own_hash && find_behind_hash(self, &earlier)) ||
        (has_mask && origin->differed_before && find_behind_mask(self, origin, &earlier))) {
        origin = &earlier;
    }
    if (*origin->field) {
        fputs(origin->values, out);
        replace_text(&found->field, origin->field);
        write_writer(out, self, origin, found);
    } else {
        fputs(found->detail ? found->detail : "", out);
    }
}
