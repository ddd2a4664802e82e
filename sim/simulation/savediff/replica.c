// Plays a recorded match on a machine of its own, and loads altered saves into it.
#include "savediff/replica.h"

#include "base/heartbeat.h"

#include <stdlib.h>
#include <string.h>

static bool is_well(const replica *self) {
    return self->copy && self->copy->is_alive && !sandbox_last_fault(self->box);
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
        if (adapter_create_alone(self.copy, match->seed) && match->first_save.size) {
            self.copy->wrapper.load(self.copy, match->first_save.data, match->first_save.size);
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
    while (self->age < age && is_well(self)) {
        heartbeat();
        self->age++;
        set_time(self);
        if (!self->skips_ticks) {
            self->copy->wrapper.advance(self->copy,
                                        match->inputs.data + self->age * match->input_bytes,
                                        match->ticks.items[self->age].players);
        }
    }
    return is_well(self);
}

static uint32_t tick_of(const replica *self) {
    return self->match->first_tick + (uint32_t)self->age;
}

bool replica_save(replica *self) {
    if (is_well(self)) {
        wrapper_save(self->copy, &self->saved);
        save_canonical(self->copy, tick_of(self), bytes_of(self->saved), &self->compared);
    }
    return is_well(self);
}

// The start of the token that this byte is part of, or SIZE_MAX.
static size_t token_around(byte_buffer save, size_t at) {
    for (size_t back = 0; back < sizeof(uint64_t) && back <= at; back++) {
        size_t start = at - back;
        if (start + sizeof(uint64_t) <= save.size && is_pointer_token(word_at(save.data + start))) {
            return start;
        }
    }
    return SIZE_MAX;
}

// A pointer changes as a whole, into one to the same place here. One into the heap can't.
static void apply_flips(replica *self, byte_buffer *save, byte_buffer flips, size_t end_offset) {
    byte_buffer usual = {0}, flipped = {0};
    save_canonical(self->copy, tick_of(self), bytes_of(*save), &usual);
    byte_buffer_set(&flipped, bytes_of(usual));
    for (size_t at = next_nonzero(flips, 0); at < usual.size; at = next_nonzero(flips, at + 1)) {
        flipped.data[at] ^= flips.data[at];
    }
    for (size_t at = next_difference(usual, flipped, 0); at < end_offset;
         at = next_difference(usual, flipped, at + 1)) {
        size_t start = token_around(flipped, at);
        start = start == SIZE_MAX ? token_around(usual, at) : start;
        if (start == SIZE_MAX) {
            save->data[at] ^= flips.data[at];
            continue;
        }
        uint64_t word = word_at(flipped.data + start);
        uint64_t own = is_pointer_token(word) ? pointer_of_token(self->copy, word) : word;
        if (own || !word) {
            memcpy(save->data + start, &own, sizeof own);
        }
    }
    free(usual.data);
    free(flipped.data);
}

bool replica_load(replica *self, size_t age, byte_buffer save, byte_buffer flips,
                  size_t end_offset) {
    if (!is_well(self)) {
        return false;
    }
    heartbeat();
    self->age = age;
    byte_buffer altered = {0};
    byte_buffer_set(&altered, bytes_of(save));
    if (flips.size) {
        apply_flips(self, &altered, flips, end_offset);
    }
    self->copy->wrapper.load(self->copy, altered.data, altered.size);
    free(altered.data);
    return is_well(self);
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
