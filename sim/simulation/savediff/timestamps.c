// Distinguishes a stored time from a value that depends on one. On a replica whose clock is set
// ahead, a timestamp is ahead by just that much. On one that seems half as fast, a duration
// doubles.
#include "savediff/experiments.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SECOND_US UINT64_C(1000000)
// Further than any two machines' clocks are apart, so that it changes every byte that they do.
#define AHEAD_US (UINT64_C(34567891) * SECOND_US + 654321)
#define TICK_US (1000 * SECOND_US)
#define LONGER_TICK_US (1013 * SECOND_US) // by which the ticks of the clock that is ahead differ

enum {
    READING_NS = 100003001, // long enough to show in milliseconds
    OLDEST_STAMP_TICKS = 64,
    ROUNDING = 2,
    LEAST_DURATION = 64,
    UNITS = 4,
    MOST_SHIFTS = UNITS * (OLDEST_STAMP_TICKS + 4 + UNITS),
    LEAST_STAMP_DIGITS = 8,
};

// Seconds, milliseconds, microseconds and nanoseconds, in a microsecond.
static const long double units[UNITS] = {1e-6L, 1e-3L, 1, 1e3L};

// By how much a stored time can be ahead at one tick.
typedef struct shifts {
    long double amounts[MOST_SHIFTS];
    size_t count;
} shifts;

static void list_shifts(size_t age, shifts *list) {
    long double now_us = (long double)(AHEAD_US + age * LONGER_TICK_US);
    list->count = 0;
    for (size_t unit = 0; unit < UNITS; unit++) {
        long double tick = LONGER_TICK_US * units[unit];
        for (size_t ago = 0; ago < OLDEST_STAMP_TICKS && ago < age; ago++) {
            list->amounts[list->count++] = now_us * units[unit] - tick * ago;
        }
        list->amounts[list->count++] = AHEAD_US * units[unit];
        // The times since the last tick, the first tick and `create`.
        list->amounts[list->count++] = tick;
        list->amounts[list->count++] = tick * (age > 1 ? age - 1 : 1);
        list->amounts[list->count++] = tick * (age ? age : 1);
        // The sum of two clocks, such as `time` and `clock`.
        for (size_t other = 0; other < unit; other++) {
            list->amounts[list->count++] = now_us * (units[unit] + units[other]);
        }
    }
}

// One way to read a number that holds the suspect's byte.
typedef struct number_form {
    size_t size, position; // of the suspect's byte, from the lowest
    bool is_big_endian;
} number_form;

static uint64_t read_bits(const sample *bytes, number_form form) {
    uint64_t bits = 0;
    for (size_t i = 0; i < form.size; i++) {
        size_t at = form.is_big_endian ? SAMPLE_MIDDLE + form.position - i
                                       : SAMPLE_MIDDLE - form.position + i;
        bits |= (uint64_t)bytes->bytes[at] << 8 * i;
    }
    return bits;
}

static double as_real(uint64_t bits, size_t size) {
    float narrow;
    double wide;
    memcpy(&narrow, &bits, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return size == sizeof narrow ? narrow : wide;
}

static bool is_within(uint64_t left, uint64_t right, size_t size, uint64_t tolerance) {
    uint64_t all = size == sizeof(uint64_t) ? UINT64_MAX : UINT32_MAX;
    return ((left - right + tolerance) & all) <= 2 * tolerance;
}

// A narrow number's neighbour must not pass for its upper half.
static bool reaches(uint64_t value, number_form form) {
    return value >> 8 * form.position != 0;
}

static bool is_fraction_ahead(uint64_t usual, uint64_t ahead, uint64_t second) {
    uint64_t fraction = AHEAD_US % SECOND_US * (second / SECOND_US);
    return usual < second && ahead < second && (usual + fraction) % second == ahead;
}

static bool is_ahead(uint64_t usual, uint64_t ahead, number_form form, const shifts *list) {
    if (form.size == sizeof(uint32_t) && (is_fraction_ahead(usual, ahead, SECOND_US) ||
                                          is_fraction_ahead(usual, ahead, 1000 * SECOND_US))) {
        return true;
    }
    double left = as_real(usual, form.size), right = as_real(ahead, form.size);
    double error = ROUNDING + 4 * fmax(fabs(left), fabs(right)) *
                                  (form.size == sizeof(float) ? FLT_EPSILON : DBL_EPSILON);
    for (size_t i = 0; i < list->count; i++) {
        long double amount = list->amounts[i];
        uint64_t whole = amount < 0x1p64L ? (uint64_t)amount : (uint64_t)fmodl(amount, 0x1p64L);
        if ((is_within(ahead - usual, whole, form.size, ROUNDING) &&
             reaches(whole | (usual ^ ahead), form)) ||
            (error < amount / 2 && fabsl(right - left - amount) <= error)) {
            return true;
        }
    }
    return false;
}

// A profiler's sum, mean or maximum of durations doubles as well.
static bool is_doubled(uint64_t usual, uint64_t slow, number_form form, bool is_aligned) {
    double left = as_real(usual, form.size), right = as_real(slow, form.size);
    bool is_real = left >= FLT_MIN && left <= FLT_MAX && fabs(right - 2 * left) <= left / 100;
    bool starts_here =
        is_aligned ? (uint32_t)usual != (uint32_t)slow : (uint8_t)usual != (uint8_t)slow;
    return is_real || (usual >= LEAST_DURATION && starts_here && reaches(usual | slow, form) &&
                       is_within(slow, 2 * usual, form.size, ROUNDING + usual / 100));
}

static bool is_in_time_text(const sample *text, size_t at) {
    return isdigit(text->bytes[at]) || text->bytes[at] == ':' || text->bytes[at] == '-';
}

// Such as 2031-07-15, 12:30:05 or 1941885005, in text that changes with the clock.
static bool is_time_text(const sample *usual, const sample *ahead) {
    size_t start = SAMPLE_MIDDLE, end = SAMPLE_MIDDLE;
    while (start > 0 && is_in_time_text(usual, start - 1)) {
        start--;
    }
    while (end < SAMPLE_BYTES && is_in_time_text(usual, end)) {
        end++;
    }
    return isdigit(usual->bytes[SAMPLE_MIDDLE]) && isdigit(ahead->bytes[SAMPLE_MIDDLE]) &&
           end - start >= LEAST_STAMP_DIGITS && (start == 0 || usual->bytes[start - 1] != '.') &&
           memcmp(usual->bytes + start, ahead->bytes + start, end - start) != 0;
}

static bool follows_clock(const uint64_t numbers[CLOCK_TRIAL_COUNT], number_form form,
                          bool is_aligned, const shifts *list) {
    uint64_t usual = numbers[CLOCK_USUAL], ahead = numbers[CLOCK_AHEAD], slow = numbers[CLOCK_SLOW];
    return (ahead != usual && is_ahead(usual, ahead, form, list)) ||
           (slow != usual && is_doubled(usual, slow, form, is_aligned));
}

bool number_is_stored_time(const uint64_t numbers[CLOCK_TRIAL_COUNT], size_t size, size_t age) {
    shifts list;
    list_shifts(age, &list);
    return follows_clock(numbers, (number_form){.size = size}, true, &list);
}

replica_clock clock_of_trial(clock_trial trial, sandbox_environment *environment) {
    environment->clock_offset_us = 0;
    environment->clock_step_ns = trial == CLOCK_SLOW ? 2 * READING_NS : READING_NS;
    return trial == CLOCK_AHEAD ? (replica_clock){AHEAD_US, TICK_US + LONGER_TICK_US}
                                : (replica_clock){0, TICK_US};
}

static bool is_stored_time(sample *const samples[CLOCK_TRIAL_COUNT], size_t index, size_t offset,
                           const shifts *list) {
    for (size_t size = sizeof(uint32_t); size <= sizeof(uint64_t); size *= 2) {
        for (size_t way = 0; way < 2 * size; way++) {
            number_form form = {size, way / 2, way % 2};
            uint64_t numbers[CLOCK_TRIAL_COUNT];
            for (size_t trial = 0; trial < CLOCK_TRIAL_COUNT; trial++) {
                numbers[trial] = read_bits(&samples[trial][index], form);
            }
            bool is_aligned = !form.is_big_endian && (offset - form.position) % 4 == 0;
            if (follows_clock(numbers, form, is_aligned, list)) {
                return true;
            }
        }
    }
    return is_time_text(&samples[CLOCK_USUAL][index], &samples[CLOCK_AHEAD][index]);
}

size_t clear_timestamps(const experiment *setup) {
    sample *samples[CLOCK_TRIAL_COUNT];
    size_t reached_age = SIZE_MAX;
    for (size_t i = 0; i < CLOCK_TRIAL_COUNT; i++) {
        sandbox_environment environment = setup->match->environment;
        replica_clock clock = clock_of_trial((clock_trial)i, &environment);
        replica machine = replica_open(setup, &environment, clock);
        size_t age;
        samples[i] = replica_sample(&machine, setup, &age);
        reached_age = age < reached_age ? age : reached_age;
    }
    shifts list;
    for (size_t i = 0; i < setup->tick_count && setup->by_age[i]->age < reached_age; i++) {
        const suspect_tick *tick = setup->by_age[i];
        list_shifts(tick->age, &list);
        for (size_t j = tick->first; j < tick->end; j++) {
            suspect *each = &setup->match->suspects.items[j];
            each->is_cleared = each->is_cleared || is_stored_time(samples, j, each->offset, &list);
        }
    }
    for (size_t i = 0; i < CLOCK_TRIAL_COUNT; i++) {
        free(samples[i]);
    }
    return reached_age;
}
