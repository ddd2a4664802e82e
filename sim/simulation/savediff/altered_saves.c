// Runs the experiments that load a save with some bytes altered, and observe the game's response.
#include "savediff/experiments.h"

#include <stdlib.h>

static const byte_buffer no_flips;

static replica open_like_server(const experiment *setup) {
    return replica_open(setup, &setup->match->environment, (replica_clock){0});
}

static suspect *suspect_at(const experiment *setup, size_t index) {
    return &setup->match->suspects.items[index];
}

// ---- Running one tick both ways

typedef struct tick_trial {
    replica machine;
    size_t age;                     // that the tick leads to
    byte_buffer start, result;      // as they were saved
    byte_buffer usual_start, usual; // the same, as they are compared
} tick_trial;

static bool save_into(replica *machine, byte_buffer *saved, byte_buffer *compared) {
    bool is_saved = replica_save(machine);
    byte_buffer_set(saved, bytes_of(machine->saved));
    byte_buffer_set(compared, bytes_of(machine->compared));
    return is_saved;
}

static bool run_as_usual(tick_trial *trial, size_t age) {
    replica *machine = &trial->machine;
    trial->age = age;
    return replica_run_to(machine, age - 1) &&
           save_into(machine, &trial->start, &trial->usual_start) && replica_run_to(machine, age) &&
           save_into(machine, &trial->result, &trial->usual);
}

static bool load_start(tick_trial *trial, byte_buffer flips, size_t end_offset) {
    return replica_load(&trial->machine, trial->age - 1, trial->start, flips, end_offset);
}

static bool finish_tick(tick_trial *trial) {
    return replica_run_to(&trial->machine, trial->age) && replica_save(&trial->machine);
}

static uint8_t flip_in_result(const tick_trial *trial, size_t offset) {
    return byte_at(trial->usual, offset) ^ byte_at(trial->machine.compared, offset);
}

static void end_trial(tick_trial *trial) {
    replica_close(&trial->machine);
    free(trial->start.data);
    free(trial->result.data);
    free(trial->usual_start.data);
    free(trial->usual.data);
}

// ---- Moved bytes

static bool may_be_moved(const suspect *each) {
    return each->may_be_moved && !each->is_cleared;
}

// The same two values may differ elsewhere by chance, so the tick is run with the follower's start.
// Where that can't be done, because `load` refuses or skips those bytes, equal values are taken as
// proof.
static void try_moves(tick_trial *trial, const experiment *setup, const suspect_tick *tick,
                      byte_buffer flips) {
    bool was_skipped[UINT8_MAX + 1] = {0};
    bool is_run = tick->has_start && (trial->age == tick->age || run_as_usual(trial, tick->age)) &&
                  load_start(trial, flips, SIZE_MAX) && replica_save(&trial->machine);
    if (is_run) {
        EACH_NONZERO(at, flips) {
            was_skipped[flips.data[at]] |=
                byte_at(trial->usual_start, at) == byte_at(trial->machine.compared, at);
        }
        is_run = finish_tick(trial);
    }
    for (size_t i = tick->first; i < tick->end; i++) {
        suspect *each = suspect_at(setup, i);
        each->is_cleared |=
            each->may_be_moved && (!is_run || was_skipped[each->flip] ||
                                   flip_in_result(trial, each->offset) == each->flip);
    }
    if (is_run) {
        replica_load(&trial->machine, trial->age, trial->result, no_flips, 0);
    }
}

void clear_moved_bytes(const experiment *setup) {
    const recorded_match *match = setup->match;
    delta_cursor *starts = must_allocate(match->followers.count, sizeof *starts);
    tick_trial trial = {0};
    for (size_t i = 0; i < setup->tick_count; i++) {
        const suspect_tick *tick = setup->by_age[i];
        bool has_any = false;
        for (size_t j = tick->first; j < tick->end; j++) {
            has_any |= may_be_moved(suspect_at(setup, j));
        }
        if (has_any) {
            trial.machine = trial.machine.match ? trial.machine : open_like_server(setup);
            starts[tick->follower].log = &match->followers.items[tick->follower].starts;
            try_moves(&trial, setup, tick, delta_cursor_seek(&starts[tick->follower], tick->age));
        }
    }
    end_trial(&trial);
    for (size_t i = 0; i < match->followers.count; i++) {
        free(starts[i].now.data);
    }
    free(starts);
}

// ---- The byte that a tick read

static bool changes_result(tick_trial *trial, byte_buffer flips, size_t end_offset, size_t offset) {
    return load_start(trial, flips, end_offset) && finish_tick(trial) &&
           flip_in_result(trial, offset);
}

// The shortest prefix of the differences that changes the result ends with a byte that is read.
size_t find_read_byte(const experiment *setup, const suspect_tick *tick, size_t offset) {
    if (!tick->has_start) {
        return SIZE_MAX;
    }
    delta_cursor starts = {.log = &setup->match->followers.items[tick->follower].starts};
    byte_buffer flips = delta_cursor_seek(&starts, tick->age);
    tick_trial trial = {.machine = open_like_server(setup)};
    size_t too_few = 0, enough = flips.size;
    bool is_read = next_nonzero(flips, 0) != SIZE_MAX && run_as_usual(&trial, tick->age) &&
                   !changes_result(&trial, flips, 0, offset) &&
                   changes_result(&trial, flips, enough, offset);
    while (is_read && enough - too_few > 1) {
        size_t middle = too_few + (enough - too_few) / 2;
        *(changes_result(&trial, flips, middle, offset) ? &enough : &too_few) = middle;
    }
    // With state that isn't saved, running the tick again may change its result by itself.
    is_read = is_read && byte_at(flips, too_few) && load_start(&trial, flips, 0) &&
              finish_tick(&trial) && !flip_in_result(&trial, offset);
    end_trial(&trial);
    free(starts.now.data);
    return is_read ? too_few : SIZE_MAX;
}

// ---- Bytes that a load leaves alone

enum {
    WATCHED = 1 << 0,
    WRITTEN = 1 << 1,  // by a tick
    RESTORED = 1 << 2, // by a load
};

// Loads the latest save with the watched bytes as they were a tick before.
static bool try_loading(replica *machine, byte_buffer before, byte_buffer watched) {
    byte_buffer flips = {0}, saved = {0};
    EACH_NONZERO(at, watched) {
        uint8_t flip = byte_at(before, at) ^ byte_at(machine->compared, at);
        if (flip && !(watched.data[at] & RESTORED)) {
            watched.data[at] |= WRITTEN;
            byte_buffer_mark(&flips, at, flip);
        }
    }
    bool is_healthy = true;
    if (flips.size) {
        byte_buffer_set(&saved, bytes_of(machine->saved));
        is_healthy =
            replica_load(machine, machine->age, saved, flips, SIZE_MAX) && replica_save(machine);
        EACH_NONZERO(at, flips) {
            watched.data[at] |=
                byte_at(machine->compared, at) == byte_at(before, at) ? RESTORED : 0;
        }
        is_healthy = is_healthy && replica_load(machine, machine->age, saved, no_flips, 0) &&
                     replica_save(machine);
    }
    free(flips.data);
    free(saved.data);
    return is_healthy;
}

void clear_unused_bytes(const experiment *setup) {
    byte_buffer watched = {0}, before = {0};
    for (size_t i = 0; i < setup->suspect_count; i++) {
        const suspect *each = suspect_at(setup, i);
        if (each->reason != SUSPECT_WRITTEN && !each->is_cleared) {
            byte_buffer_mark(&watched, each->offset, WATCHED);
        }
    }
    if (!watched.size) {
        return;
    }
    replica machine = open_like_server(setup);
    bool is_healthy = replica_save(&machine);
    for (size_t age = 1; is_healthy && age < setup->match->ticks.count; age++) {
        byte_buffer_set(&before, bytes_of(machine.compared));
        is_healthy = replica_run_to(&machine, age) && replica_save(&machine) &&
                     try_loading(&machine, before, watched);
    }
    replica_close(&machine);
    for (size_t i = 0; i < setup->suspect_count; i++) {
        suspect *each = suspect_at(setup, i);
        uint8_t seen = each->reason == SUSPECT_WRITTEN ? 0 : byte_at(watched, each->offset);
        bool is_restored = each->reason == SUSPECT_NOT_LOADED && (seen & RESTORED || !is_healthy);
        each->is_cleared |= seen && (!(seen & WRITTEN) || is_restored);
    }
    free(watched.data);
    free(before.data);
}

// ---- Checksums

static bool differs_within(byte_buffer left, byte_buffer right, byte_range bytes) {
    return next_difference(left, right, bytes.start) < bytes.end;
}

bool is_checksum(const experiment *setup, const suspect_tick *tick, byte_range bytes,
                 size_t other_offset) {
    byte_buffer flips = {0}, other_flip = {0}, saved = {0}, usual = {0};
    for (size_t i = tick->first; i < tick->end; i++) {
        const suspect *each = suspect_at(setup, i);
        if (each->offset >= bytes.start && each->offset < bytes.end) {
            byte_buffer_mark(&flips, each->offset, each->flip);
        }
    }
    byte_buffer_mark(&other_flip, other_offset, 1);
    replica machine = open_like_server(setup);
    bool is_checksum = false;
    if (replica_run_to(&machine, tick->age) && save_into(&machine, &saved, &usual) &&
        replica_load(&machine, tick->age, saved, no_flips, 0)) {
        bool is_refused = !replica_load(&machine, tick->age, saved, flips, SIZE_MAX);
        is_checksum = is_refused ||
                      (replica_save(&machine) && !differs_within(usual, machine.compared, bytes) &&
                       replica_load(&machine, tick->age, saved, other_flip, SIZE_MAX) &&
                       replica_save(&machine) && differs_within(usual, machine.compared, bytes));
    }
    replica_close(&machine);
    free(flips.data);
    free(other_flip.data);
    free(saved.data);
    free(usual.data);
    return is_checksum;
}
