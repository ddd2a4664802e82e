// Runs a recorded match again on fresh machines, with no network, one machine at a time.
#include "adapter/evidence.h"
#include "run/heartbeat.h"

#include <stdlib.h>
#include <string.h>

enum {
    WORD_BYTES = 4,
    OTHER_MACHINES = 2,
    REFILLED = 1 + OTHER_MACHINES, // the machine that differs in its fills alone
    HEAP_FILL_FLIP = 0xc2,
    STACK_FILL_FLIP = 0xc4,
};

typedef struct subject {
    const evidence *match;
    sandbox *box;
    adapter_copy *copy;
    byte_buffer saved, compared;
} subject;

static bool is_well(const subject *self) {
    return self->copy && self->copy->is_alive && !sandbox_last_fault(self->box);
}

static subject subject_open(const laboratory *lab, const sandbox_traits *traits) {
    char *error = NULL;
    subject self = {.match = lab->match, .box = sandbox_create(lab->image, traits, &error)};
    self.copy = self.box ? adapter_open(lab->image, self.box, &lab->options, &error) : NULL;
    if (self.copy) {
        sandbox_set_time(self.box, lab->match->ticks.items[0].now_us);
        adapter_create_alone(self.copy, lab->match->seed);
    }
    free(error);
    return self;
}

static void subject_close(subject *self) {
    adapter_close(self->copy);
    sandbox_destroy(self->box);
    free(self->saved.data);
    free(self->compared.data);
}

static void canonicalize(subject *self, size_t age) {
    save_canonical(self->copy, self->match->first_tick + (uint32_t)age, bytes_of(self->saved),
                   &self->compared);
}

static void save(subject *self, size_t age) {
    wrapper_save(self->copy, &self->saved);
    canonicalize(self, age);
}

// Runs the tick that leads to this age, if there is one, and saves. False if the game has faulted.
static bool reach(subject *self, size_t age, bool loads_first) {
    if (!is_well(self)) {
        return false;
    }
    heartbeat();
    const evidence *match = self->match;
    sandbox_set_time(self->box, match->ticks.items[age].now_us);
    if (age && loads_first) {
        self->copy->wrapper.load(self->copy, self->saved.data, self->saved.size);
    }
    if (age) {
        self->copy->wrapper.advance(self->copy, match->inputs.data + age * match->input_bytes,
                                    match->ticks.items[age].players);
    }
    save(self, age);
    return is_well(self);
}

static void shoot(const laboratory *lab, const sandbox_traits *traits, bool loads, bool saves_twice,
                  film *out) {
    subject self = subject_open(lab, traits);
    for (size_t age = 0; age < lab->match->ticks.count && reach(&self, age, loads); age++) {
        film_add(out, age, 0, bytes_of(self.compared));
        if (saves_twice) {
            save(&self, age);
        }
    }
    subject_close(&self);
}

// Random numbers and the order of the heap stay, as what follows those is no leftover.
static sandbox_traits with_other_leftovers(const evidence *match, uint32_t which) {
    sandbox_traits traits = match->traits;
    sandbox_traits other =
        sandbox_traits_from_seed(match->seed, (traits.slot + 1 + 36 * which) % SANDBOX_SLOTS);
    traits.slot = other.slot;
    traits.address_seed = other.address_seed;
    traits.clock_offset_us = other.clock_offset_us;
    traits.clock_step_ns += 777777 * (which + 1);
    traits.heap_fill ^= which ? 0x4d : HEAP_FILL_FLIP;
    traits.stack_fill ^= which ? 0x4b : STACK_FILL_FLIP;
    return traits;
}

static sandbox_traits with_other_fills(const evidence *match) {
    sandbox_traits traits = match->traits;
    traits.heap_fill ^= HEAP_FILL_FLIP;
    traits.stack_fill ^= STACK_FILL_FLIP;
    return traits;
}

// Whole words count, since one byte of an address or a time may be equal by chance.
static void mark_word(byte_buffer *marks, size_t at, uint8_t mark) {
    size_t start = at / WORD_BYTES * WORD_BYTES;
    memset(marks->data + start, mark,
           marks->size - start < WORD_BYTES ? marks->size - start : WORD_BYTES);
}

static void mark_noise(byte_buffer *marks, byte_buffer plain, byte_buffer other) {
    EACH_DIFFERENCE(at, plain, other) {
        mark_word(marks, at, 1);
    }
}

// Unset memory that is left or copied differs only in bits that the fill does. Other bits show that
// the game has computed with it.
static void unmark_results(byte_buffer *marks, byte_buffer plain, byte_buffer refilled) {
    EACH_DIFFERENCE(at, plain, refilled) {
        int flipped = plain.data[at] ^ refilled.data[at];
        if (flipped & ~HEAP_FILL_FLIP && flipped & ~STACK_FILL_FLIP) {
            mark_word(marks, at, 0);
        }
    }
}

static void find_noise(const laboratory *lab) {
    evidence *match = lab->match;
    film films[1 + REFILLED] = {0};
    projector shown[1 + REFILLED];
    for (uint32_t i = 0; i <= REFILLED; i++) {
        sandbox_traits traits = i == REFILLED ? with_other_fills(match)
                                : i           ? with_other_leftovers(match, i - 1)
                                              : match->traits;
        shoot(lab, &traits, false, i == OTHER_MACHINES, &films[i]);
        shown[i] = (projector){.source = &films[i]};
    }
    byte_buffer marks = {0};
    for (size_t age = 0; projector_seek(&shown[0], age); age++) {
        marks.size = 0;
        byte_buffer_resize(&marks, shown[0].now.size);
        for (size_t i = 1; i <= REFILLED; i++) {
            if (projector_seek(&shown[i], age)) {
                (i == REFILLED ? unmark_results : mark_noise)(&marks, shown[0].now, shown[i].now);
            }
        }
        film_add(&match->noise, age, 0, bytes_of(marks));
    }
    free(marks.data);
    for (size_t i = 0; i <= REFILLED; i++) {
        projector_close(&shown[i]);
        film_clear(&films[i]);
    }
}

bool laboratory_prepare(const laboratory *lab) {
    evidence *match = lab->match;
    find_noise(lab);
    shoot(lab, &match->traits, true, false, &match->baseline);
    return match->baseline.frames.count == match->ticks.count;
}

// ---- Transplants

void value_pairs_gather(value_pairs *pairs, byte_buffer left, byte_buffer right) {
    *pairs = (value_pairs){0};
    EACH_DIFFERENCE(at, left, right) {
        pairs->bits[left.data[at] * 32 + right.data[at] / 8] |= (uint8_t)(1u << right.data[at] % 8);
    }
}

bool value_pairs_has(const value_pairs *pairs, uint8_t left, uint8_t right) {
    return pairs->bits[left * 32 + right / 8] >> right % 8 & 1;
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

// A pointer goes over whole, as one to the same place here; one into the heap can't.
static void graft(subject *self, byte_buffer server, byte_buffer donor, size_t end_offset) {
    end_offset = end_offset < self->saved.size ? end_offset : self->saved.size;
    for (size_t at = next_difference(server, donor, 0); at < end_offset;
         at = next_difference(server, donor, at + 1)) {
        size_t start = token_around(donor, at);
        start = start == SIZE_MAX ? token_around(server, at) : start;
        if (start == SIZE_MAX) {
            uint8_t bits = server.data[at] ^ donor.data[at];
            self->saved.data[at] ^= (self->saved.data[at] ^ donor.data[at]) & bits;
        } else if (start + sizeof(uint64_t) <= self->saved.size && server.size == donor.size) {
            uint64_t word = word_at(donor.data + start);
            uint64_t own = is_pointer_token(word) ? pointer_of_token(self->copy, word) : word;
            if (own || !word) {
                memcpy(self->saved.data + start, &own, sizeof own);
            }
        }
    }
}

// Whether the tick wrote bits that differ, other than by moving bytes that differed already.
static bool has_computed(const projector *baseline, byte_buffer before, byte_buffer now) {
    value_pairs moved;
    value_pairs_gather(&moved, baseline->before, before);
    EACH_DIFFERENCE(at, baseline->now, now) {
        uint8_t usual = baseline->now.data[at];
        int written =
            (usual ^ byte_at(baseline->before, at)) | (now.data[at] ^ byte_at(before, at));
        if (written & (usual ^ now.data[at]) && !value_pairs_has(&moved, usual, now.data[at])) {
            return true;
        }
    }
    return now.size != baseline->now.size;
}

size_t laboratory_transplant(const laboratory *lab, const film *donor, size_t end_offset,
                             size_t last_age, bool *hung) {
    const evidence *match = lab->match;
    subject self = subject_open(lab, &match->traits);
    projector server = {.source = &match->server}, given = {.source = donor};
    projector baseline = {.source = &match->baseline};
    byte_buffer before = {0};
    size_t effect_age = SIZE_MAX;
    for (size_t age = 0; age <= last_age && projector_seek(&baseline, age); age++) {
        if (!reach(&self, age, true) || (age && has_computed(&baseline, before, self.compared))) {
            effect_age = age;
            break;
        }
        if (projector_seek(&given, age) && projector_seek(&server, age)) {
            graft(&self, server.now, given.now, end_offset);
            canonicalize(&self, age);
        }
        byte_buffer_set(&before, bytes_of(self.compared));
    }
    const sandbox_fault *fault = self.box ? sandbox_last_fault(self.box) : NULL;
    *hung = fault && fault->kind == SANDBOX_FAULT_HANG;
    free(before.data);
    projector_close(&server);
    projector_close(&given);
    projector_close(&baseline);
    subject_close(&self);
    return effect_age;
}
