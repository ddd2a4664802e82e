// Runs the experiments on a recording's suspects. The first that none of them clears is a desync.
#include "savediff/verdict.h"

#include "game/game_layout.h"
#include "game/save_tracker.h"
#include "savediff/experiments.h"

#include <stdlib.h>

enum {
    FIRST_TRIED_TICKS = 16, // most desyncs are among these, and cost no experiment on the rest
    MOST_CHECKSUM_BYTES = 32,
    MOST_CHECKSUM_TRIALS = 16,
};

// Where a difference that affects play shows, or where it began.
typedef struct culprit {
    const recorded_match *match; // NULL: there is none
    const suspect_tick *tick;    // NULL if it began before a tick wrote it
    size_t age, order;
    size_t offset; // SIZE_MAX if it is the size that differs
} culprit;

typedef struct culprit_search {
    experiment setup;
    byte_buffer checksums; // 1 for each byte of the save that is part of a checksum
    size_t checksum_trials;
    bool has_failed; // a replica couldn't play as far as the culprit
} culprit_search;

static bool has_uncleared_suspects(const experiment *setup) {
    for (size_t i = 0; i < setup->suspect_count; i++) {
        if (!setup->match->suspects.items[i].is_cleared) {
            return true;
        }
    }
    return false;
}

// A byte that frames change is local state if no tick wrote it, or if the game's checksum omits it.
static void clear_frame_state(const experiment *setup) {
    for (size_t i = 0; i < setup->suspect_count; i++) {
        suspect *each = &setup->match->suspects.items[i];
        each->is_cleared |= byte_at(setup->recording->changers, each->offset) & CHANGED_BY_FRAME &&
                            (each->reason != SUSPECT_WRITTEN || setup->match->has_checksum);
    }
}

// Only a game's own checksum can say that the order of its save means nothing.
static void clear_reordered(const experiment *setup) {
    for (size_t i = 0; setup->match->has_checksum && i < setup->tick_count; i++) {
        const suspect_tick *tick = setup->by_age[i];
        suspect *suspects = setup->match->suspects.items;
        ptrdiff_t unmatched = tick->unmatched;
        for (size_t j = tick->first; j < tick->end; j++) {
            unmatched -= suspects[j].is_cleared ? 2 : 0; // its old values went, and its new came
        }
        for (size_t j = tick->first; j < tick->end && unmatched <= 0; j++) {
            suspects[j].is_cleared |= suspects[j].may_be_reordered;
        }
    }
}

// Returns the first age for which some experiment has no answer, or SIZE_MAX.
static size_t clear_suspects(const experiment *setup) {
    size_t reached_age = SIZE_MAX;
    bool reads_clock = false;
    clear_frame_state(setup);
    if (has_uncleared_suspects(setup)) {
        reached_age = clear_memory_copies(setup, &reads_clock);
    }
    if (reads_clock && has_uncleared_suspects(setup)) {
        size_t age = clear_timestamps(setup);
        reached_age = age < reached_age ? age : reached_age;
    }
    clear_reordered(setup);
    clear_moved_bytes(setup);
    clear_unused_bytes(setup);
    return reached_age;
}

// ---- The culprit

static bool is_uncleared(const culprit_search *self, const suspect *each) {
    return !each->is_cleared && !byte_at(self->checksums, each->offset);
}

// The range from the tick's first uncleared suspect to its last. Empty if there is none.
static byte_range uncleared_extent(const culprit_search *self, const suspect_tick *tick) {
    byte_range bytes = {0};
    for (size_t i = tick->first; i < tick->end; i++) {
        const suspect *each = &self->setup.match->suspects.items[i];
        if (is_uncleared(self, each)) {
            bytes = (byte_range){bytes.end ? bytes.start : each->offset, each->offset + 1};
        }
    }
    return bytes;
}

// A checksum in the save differs whenever a harmless byte that it covers does.
static bool clear_checksum(culprit_search *self, const suspect_tick *tick, byte_range bytes) {
    if (bytes.end - bytes.start > MOST_CHECKSUM_BYTES ||
        self->checksum_trials++ >= MOST_CHECKSUM_TRIALS) {
        return false;
    }
    delta_cursor cursor = {.log = &self->setup.match->followers.items[tick->follower].differences};
    byte_buffer differing = delta_cursor_seek(&cursor, tick->age);
    size_t other = next_nonzero(differing, 0);
    while (other != SIZE_MAX &&
           ((other >= bytes.start && other < bytes.end) || byte_at(self->checksums, other))) {
        other = next_nonzero(differing, other + 1);
    }
    free(cursor.now.data);
    bool is_cleared = other != SIZE_MAX && is_checksum(&self->setup, tick, bytes, other);
    for (size_t at = bytes.start; is_cleared && at < bytes.end; at++) {
        byte_buffer_mark(&self->checksums, at, 1);
    }
    return is_cleared;
}

// The last time before the culprit that this byte began to differ, or got a new value that did.
static culprit find_origin(culprit shown, size_t offset) {
    const delta_log *log = &shown.match->followers.items[shown.tick->follower].differences;
    delta_cursor cursor = {.log = log};
    culprit origin = shown;
    bool differed = false;
    for (size_t i = 0; i < log->entries.count && log->entries.items[i].age < shown.age; i++) {
        delta_entry entry = log->entries.items[i];
        uint8_t state = byte_at(delta_cursor_seek(&cursor, entry.age), offset);
        if (state && (!differed || state & BYTE_REWRITTEN)) {
            origin = (culprit){shown.match, NULL, entry.age, entry.order, offset};
        }
        differed = state;
    }
    free(cursor.now.data);
    return origin;
}

static int by_age(const void *a, const void *b) {
    const suspect_tick *left = *(const suspect_tick *const *)a;
    const suspect_tick *right = *(const suspect_tick *const *)b;
    return left->age != right->age ? (left->age > right->age) - (left->age < right->age)
                                   : (left > right) - (left < right);
}

static culprit find_culprit_among(culprit_search *self, size_t tick_count) {
    experiment *setup = &self->setup;
    const suspect_tick *ticks = setup->match->suspect_ticks.items;
    for (size_t i = 0; i < tick_count; i++) {
        setup->by_age[i] = &ticks[i];
    }
    qsort((void *)setup->by_age, tick_count, sizeof(const suspect_tick *), by_age);
    setup->tick_count = tick_count;
    setup->suspect_count = ticks[tick_count - 1].end;
    size_t reached_age = clear_suspects(setup);
    for (const suspect_tick *tick = ticks; tick < ticks + tick_count; tick++) {
        culprit found = {setup->match, tick, tick->age, tick->order, SIZE_MAX};
        byte_range left = uncleared_extent(self, tick);
        if (left.end && !clear_checksum(self, tick, left)) {
            self->has_failed |= tick->age >= reached_age;
            found.offset = left.start;
            size_t read = find_read_byte(setup, tick, found.offset);
            return read == SIZE_MAX ? found : find_origin(found, read);
        }
        if (tick->changed_size) {
            return found;
        }
    }
    return (culprit){0};
}

static culprit find_culprit(culprit_search *self, recorded_match *match) {
    size_t count = match->suspect_ticks.count;
    self->setup.match = match;
    self->setup.by_age = must_allocate(count + 1, sizeof(const suspect_tick *));
    culprit found = {0};
    if (count > FIRST_TRIED_TICKS) {
        found = find_culprit_among(self, FIRST_TRIED_TICKS);
    }
    if (count && !found.match) {
        found = find_culprit_among(self, count);
    }
    free((void *)self->setup.by_age);
    return found;
}

// ---- Marking bytes

static void mark_desync(const culprit_search *self, culprit first, save_verdict *verdict) {
    char name[FIELD_PATH_BYTES];
    verdict->tick = first.match->first_tick + (uint32_t)first.age;
    verdict->has_earlier_ticks = first.age > 0;
    if (first.offset == SIZE_MAX) {
        return;
    }
    verdict->field = save_field_at(verdict->layout, first.offset, name);
    for (size_t at = verdict->field.start; at < verdict->field.end; at++) {
        byte_buffer_mark(&verdict->marks, at, MARK_DESYNC);
    }
    for (size_t i = first.tick ? first.tick->first : 0; first.tick && i < first.tick->end; i++) {
        const suspect *each = &first.match->suspects.items[i];
        if (is_uncleared(self, each)) {
            byte_buffer_mark(&verdict->marks, each->offset, MARK_DESYNC);
        }
    }
}

static void mark_harmless(const delta_log *log, size_t last_order, save_verdict *verdict) {
    delta_cursor cursor = {.log = log};
    for (size_t i = 0; i < log->entries.count && log->entries.items[i].order <= last_order; i++) {
        bool is_before = log->entries.items[i].order < last_order;
        byte_buffer differing = delta_cursor_seek(&cursor, log->entries.items[i].age);
        EACH_NONZERO(at, differing) {
            if (is_before || !(byte_at(verdict->marks, at) & MARK_DESYNC)) {
                verdict->needs_mask |= is_before || at < verdict->field.start;
                byte_buffer_mark(&verdict->marks, at, MARK_HARMLESS);
            }
        }
    }
    free(cursor.now.data);
}

save_verdict verdict_decide(save_recording *recording, sandbox_image *image,
                            const run_options *options) {
    culprit_search self = {.setup = {image, *options, .recording = recording}};
    self.setup.options.recorder = NULL;
    self.setup.options.save_changers = NULL;
    save_verdict verdict = {.layout = recording->layout,
                            .is_unaligned = recording->is_unaligned,
                            .needs_mask = recording->is_unaligned};
    culprit first = {.order = SIZE_MAX};
    for (size_t i = 0; i < recording->matches.count; i++) {
        culprit found = find_culprit(&self, &recording->matches.items[i]);
        first = found.match && found.order < first.order ? found : first;
    }
    if (first.match) {
        mark_desync(&self, first, &verdict);
    }
    for (size_t i = 0; i < recording->matches.count; i++) {
        const recorded_match *match = &recording->matches.items[i];
        for (size_t j = 0; j < match->followers.count; j++) {
            mark_harmless(&match->followers.items[j].differences, first.order, &verdict);
        }
    }
    if (self.has_failed) {
        verdict.undecided_reason =
            "the game failed when Retick replayed the match with a different clock "
            "to test those bytes";
    } else if (recording->is_cut_short && !first.match) {
        verdict.undecided_reason = "too many bytes differ in each tick for Retick to record them";
    } else {
        verdict.kind = first.match ? SAVES_DESYNC : SAVES_HARMLESS;
    }
    free(self.checksums.data);
    return verdict;
}
