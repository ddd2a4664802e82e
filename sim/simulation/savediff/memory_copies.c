// Distinguishes a copy of uninitialized memory or of an address from a value computed from one.
// Replicas get different fills and addresses, and a copy must follow those bit for bit.
#include "game/save_tracker.h"
#include "game/slots.h"
#include "savediff/experiments.h"

#include <stdlib.h>

enum {
    REPLICAS = MEMORY_TRIAL_COUNT,
    ADDRESS_BYTES = 6,
    CARRY_BYTE = 3,   // of an address: replicas' regions are too close together to change it
    LEAST_SPREAD = 3, // by which a byte of an address must vary, so that a flag can't pass for it
};

// Each bit is set in some fill and clear in another.
static const uint8_t heap_fills[REPLICAS] = {0, 0xc5, 0x4a, 0x3b};
static const uint8_t stack_fills[REPLICAS] = {0, 0x4a, 0x3b, 0xc5};
static const uint32_t slots[REPLICAS] = SLOTS_OF_REPLICAS;

typedef struct observations {
    sample *samples[REPLICAS];
    sandbox_regions regions[REPLICAS];
} observations;

static uint8_t sampled(const observations *seen, size_t number, size_t index, size_t back) {
    return seen->samples[number][index].bytes[SAMPLE_MIDDLE - back];
}

static bool follows_fill(const observations *seen, size_t index, const uint8_t *fills,
                         uint8_t flip) {
    uint8_t changes[REPLICAS], unset_bits = 0;
    for (size_t i = 0; i < REPLICAS; i++) {
        changes[i] = sampled(seen, i, index, 0) ^ sampled(seen, 0, index, 0);
        unset_bits |= changes[i];
    }
    bool follows = !(flip & ~unset_bits);
    for (size_t i = 0; i < REPLICAS; i++) {
        follows &= changes[i] == (fills[i] & unset_bits);
    }
    return follows;
}

static uint8_t address_byte(const observations *seen, size_t number, size_t region, size_t byte) {
    return (uint8_t)(seen->regions[number].starts[region] >> 8 * byte);
}

// Adding a constant offset to an address may carry into this byte on some machines only.
static bool is_near(uint8_t left, uint8_t right, int carry) {
    return abs((int8_t)(left - right)) <= carry;
}

static bool follows_address(const observations *seen, size_t index, size_t back, size_t region,
                            size_t byte) {
    bool follows = true, varies = false;
    for (size_t i = 1; i < REPLICAS; i++) {
        uint8_t moved = address_byte(seen, i, region, byte) - address_byte(seen, 0, region, byte);
        uint8_t changed = sampled(seen, i, index, back) - sampled(seen, 0, index, back);
        follows &= is_near(changed, moved, byte > 0);
        varies |= !is_near(moved, 0, LEAST_SPREAD - 1);
    }
    return follows && varies;
}

// Padding may hold any piece of an address that an earlier function left on the stack.
static bool is_part_of_address(const observations *seen, size_t index) {
    for (size_t region = 0; region < SANDBOX_REGION_STARTS; region++) {
        for (size_t byte = 0; byte < ADDRESS_BYTES; byte++) {
            if (follows_address(seen, index, 0, region, byte)) {
                return true;
            }
        }
        if (is_near(sampled(seen, 0, index, 0), address_byte(seen, 0, region, CARRY_BYTE), 1) &&
            follows_address(seen, index, 1, region, CARRY_BYTE - 1)) {
            return true;
        }
    }
    return false;
}

bool number_is_memory_copy(const uint64_t numbers[MEMORY_TRIAL_COUNT],
                           const sandbox_regions regions[MEMORY_TRIAL_COUNT], uint64_t differing) {
    sample samples[REPLICAS] = {0};
    observations seen;
    for (size_t at = 0; at < sizeof differing; at++) {
        for (size_t i = 0; i < REPLICAS; i++) {
            uint8_t *bytes = samples[i].bytes;
            bytes[SAMPLE_MIDDLE - 1] = bytes[SAMPLE_MIDDLE];
            bytes[SAMPLE_MIDDLE] = (uint8_t)(numbers[i] >> 8 * at);
            seen.samples[i] = &samples[i];
            seen.regions[i] = regions[i];
        }
        uint8_t flip = (uint8_t)(differing >> 8 * at);
        if (flip && !follows_fill(&seen, 0, heap_fills, flip) &&
            !follows_fill(&seen, 0, stack_fills, flip) && !is_part_of_address(&seen, 0)) {
            return false;
        }
    }
    return true;
}

// The seeds are fixed, as they must put the regions far enough apart.
sandbox_environment environment_of_memory_trial(sandbox_environment usual, size_t trial) {
    usual.slot = slots[trial];
    usual.address_seed = trial + 1;
    usual.heap_order = SANDBOX_HEAP_ASCENDING;
    usual.heap_fill = heap_fills[trial];
    usual.stack_fill = stack_fills[trial];
    return usual;
}

static bool is_changed_by_save(const experiment *setup, size_t index) {
    return byte_at(setup->recording->changers, setup->match->suspects.items[index].offset) &
           CHANGED_BY_SAVE;
}

// Such a byte, like a count of saves, is the same on a machine that saves but runs no ticks.
static void clear_what_save_writes(const experiment *setup, const sample *usual) {
    bool has_any = false;
    for (size_t i = 0; i < setup->suspect_count; i++) {
        has_any |= is_changed_by_save(setup, i);
    }
    if (!has_any) {
        return;
    }
    sandbox_environment environment = environment_of_memory_trial(setup->match->environment, 0);
    replica idle = replica_open(setup, &environment, (replica_clock){0});
    idle.skips_ticks = true;
    size_t reached_age;
    sample *samples = replica_sample(&idle, setup, &reached_age);
    for (size_t i = 0; i < setup->suspect_count && reached_age == SIZE_MAX; i++) {
        setup->match->suspects.items[i].is_cleared |=
            is_changed_by_save(setup, i) &&
            samples[i].bytes[SAMPLE_MIDDLE] == usual[i].bytes[SAMPLE_MIDDLE];
    }
    free(samples);
}

static void note_use(void *context, sandbox_source source, const sandbox_usage *use) {
    (void)use;
    *(bool *)context |= source == SANDBOX_SOURCE_CLOCK;
}

// A game that fails only with other fills or addresses depends on them, so that is an answer too.
size_t clear_memory_copies(const experiment *setup, bool *reads_clock) {
    observations seen = {0};
    size_t reached_ages[REPLICAS];
    for (size_t i = 0; i < REPLICAS; i++) {
        sandbox_environment environment = environment_of_memory_trial(setup->match->environment, i);
        replica machine = replica_open(setup, &environment, (replica_clock){0});
        if (machine.box) {
            seen.regions[i] = sandbox_get_regions(machine.box);
            *reads_clock |= sandbox_get_usage(machine.box, SANDBOX_SOURCE_CLOCK).count > 0;
            sandbox_watch_usage(machine.box, note_use, reads_clock);
        }
        seen.samples[i] = replica_sample(&machine, setup, &reached_ages[i]);
    }
    for (size_t i = 0; i < setup->suspect_count; i++) {
        suspect *each = &setup->match->suspects.items[i];
        each->is_cleared = each->is_cleared || follows_fill(&seen, i, heap_fills, each->flip) ||
                           follows_fill(&seen, i, stack_fills, each->flip) ||
                           is_part_of_address(&seen, i);
    }
    clear_what_save_writes(setup, seen.samples[0]);
    for (size_t i = 0; i < REPLICAS; i++) {
        free(seen.samples[i]);
    }
    return reached_ages[0];
}
