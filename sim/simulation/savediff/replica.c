// Plays a recorded match on a machine of its own, and loads altered saves into it.
#include "savediff/replica.h"

#include "base/heartbeat.h"

#include <stdlib.h>

static bool is_healthy(const replica *self) {
    return self->copy && adapter_instance(self->copy) && !sandbox_last_fault(self->box);
}

static void set_time(const replica *self) {
    replica_clock clock = self->clock;
    sandbox_set_time(self->box, clock.tick_us ? clock.start_us + self->age * clock.tick_us
                                              : self->match->ticks.items[self->age].now_us);
}

replica replica_open(const experiment *setup, const sandbox_environment *environment,
                     replica_clock clock) {
    char *error = NULL;
    const recorded_match *match = setup->match;
    replica self = {match, clock, .box = sandbox_create(setup->image, environment, &error)};
    self.copy = self.box ? adapter_open(setup->image, self.box, &setup->options, &error) : NULL;
    free(error);
    if (self.copy) {
        set_time(&self);
        if (adapter_create_standalone(self.copy, match->seed) && match->first_save.size) {
            adapter_load(self.copy, bytes_of(match->first_save));
        }
    }
    return self;
}

void replica_close(replica *self) {
    adapter_close(self->copy);
    sandbox_destroy(self->box);
    free(self->saved.data);
    free(self->compared.data);
}

bool replica_run_to(replica *self, size_t age) {
    const recorded_match *match = self->match;
    while (self->age < age && is_healthy(self)) {
        heartbeat();
        self->age++;
        set_time(self);
        if (!self->skips_ticks) {
            adapter_set_players(self->copy, match->ticks.items[self->age].identities);
            adapter_advance(self->copy, match->inputs.data + self->age * match->input_bytes,
                            match->ticks.items[self->age].players);
        }
    }
    return is_healthy(self);
}

static uint32_t tick_of(const replica *self) {
    return self->match->first_tick + (uint32_t)self->age;
}

bool replica_save(replica *self) {
    if (is_healthy(self)) {
        adapter_save(self->copy, &self->saved);
        save_canonical(self->copy, tick_of(self), bytes_of(self->saved), &self->compared);
    }
    return is_healthy(self);
}

bool replica_load(replica *self, size_t age, byte_buffer save, byte_buffer flips,
                  size_t end_offset) {
    if (!is_healthy(self)) {
        return false;
    }
    heartbeat();
    self->age = age;
    byte_buffer altered = {0};
    byte_buffer_set(&altered, bytes_of(save));
    if (flips.size) {
        save_flip_bits(self->copy, tick_of(self), &altered, flips, end_offset);
    }
    adapter_load(self->copy, bytes_of(altered));
    free(altered.data);
    return is_healthy(self);
}

sample *replica_sample(replica *self, const experiment *setup, size_t *reached_age) {
    sample *samples = must_allocate(setup->suspect_count + 1, sizeof *samples);
    *reached_age = SIZE_MAX;
    for (size_t i = 0; i < setup->tick_count; i++) {
        const suspect_tick *tick = setup->by_age[i];
        bool is_saved = i > 0 && tick->age == self->age;
        if (!is_saved && !(replica_run_to(self, tick->age) && replica_save(self))) {
            *reached_age = tick->age;
            break;
        }
        for (size_t j = tick->first; j < tick->end; j++) {
            size_t first = (size_t)setup->match->suspects.items[j].offset - SAMPLE_MIDDLE;
            for (size_t k = 0; k < SAMPLE_BYTES; k++) {
                samples[j].bytes[k] = byte_at(self->compared, first + k);
            }
        }
    }
    replica_close(self);
    return samples;
}
