// Pairs up the values of two copies, and tests each pair that differs. As with saves, whatever a
// tick decided differently is a desync even if nothing reads it, unless it is shown to be a copy of
// something that belongs to the machine. A harmless value that does affect play makes others
// differ.
#include "savediff/live_reasons.h"

#include "base/digest.h"
#include "savediff/experiments.h"
#include "scheduler/scheduler.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_SEEDS = 4,       // in one group; more are a level that was generated
    LEAST_SEED_BITS = 17, // a smaller random number is a decision

    // The further replicas: those with other clocks, one that is quiet, one with other processors,
    // and those with other memory.
    QUIET = CLOCK_TRIAL_COUNT,
    OTHER_PROCESSORS,
    FIRST_MEMORY_TRIAL,
    TRIAL_COUNT = FIRST_MEMORY_TRIAL + MEMORY_TRIAL_COUNT,
};

// What is known of a group, over all the sampled ages.
typedef struct group_facts {
    uint64_t unordered[2]; // a digest of each side's values that ignores their places
    size_t at_start;       // how many values it has after `create`
    bool differs, is_counted_differently;
} group_facts;

typedef struct inquiry {
    live_verdict *verdict;
    const live_replay *replays;
    const age_list *ages;
    bool is_onset, has_checksum, has_seed;
    live_samples sides[2];
    live_samples trials[TRIAL_COUNT]; // each is played when it is first needed
    bool has_trial[TRIAL_COUNT];
    value_group *groups;
    group_facts *facts;
    group_reason *reasons;
} inquiry;

typedef void difference_visitor(inquiry *self, const sampled_value *a, const sampled_value *b);

// A value that only one side has is skipped, as the length or the pointer that leads to it differs.
static void each_difference(inquiry *self, difference_visitor *visit) {
    const sampled_values *left = &self->sides[0].values, *right = &self->sides[1].values;
    for (size_t i = 0, j = 0; i < left->count && j < right->count;) {
        int order = sampled_value_order(&left->items[i], &right->items[j]);
        if (order == 0 && left->items[i].bits != right->items[j].bits) {
            visit(self, &left->items[i], &right->items[j]);
        }
        i += order <= 0;
        j += order >= 0;
    }
}

// ---- Further replicas

// The quiet replica is the first copy, with the second's random numbers, identity, threads and
// files. It has the first's addresses, times and frames.
static void make_quiet(live_replay *replay, const sandbox_environment *other) {
    replay->environment.random_seed = other->random_seed;
    replay->environment.identity = other->identity;
    replay->environment.schedule_seed = other->schedule_seed;
    replay->environment.listing_seed = other->listing_seed;
    replay->environment.settings_seed = other->settings_seed;
}

// The same value on another replica, or NULL.
static const sampled_value *in_trial(inquiry *self, size_t trial, const sampled_value *value) {
    if (!self->has_trial[trial]) {
        live_replay replay = self->replays[0];
        if (trial == QUIET) {
            make_quiet(&replay, &self->replays[1].environment);
        } else if (trial == OTHER_PROCESSORS) {
            replay.environment.schedule_seed =
                scheduler_seed_with_same_processors(self->replays[1].environment.schedule_seed);
        } else if (trial >= FIRST_MEMORY_TRIAL) {
            replay.environment =
                environment_of_memory_trial(replay.environment, trial - FIRST_MEMORY_TRIAL);
        } else {
            replay.clock = clock_of_trial((clock_trial)trial, &replay.environment);
        }
        self->trials[trial] = live_sample(&replay, self->ages);
        self->has_trial[trial] = true;
    }
    const sampled_values *values = &self->trials[trial].values;
    return values->count
               ? bsearch(value, values->items, values->count, sizeof *value, sampled_value_order)
               : NULL;
}

// A library may hold a pointer into the system's heap, such as a FILE, which no environment fixes.
static bool is_library_layout(inquiry *self, const sampled_value *value) {
    const sampled_value *quiet = in_trial(self, QUIET, value);
    return quiet &&
           (quiet->bits == value->bits || (quiet->bits | value->bits) % MALLOC_ALIGNMENT == 0);
}

static bool is_equal_when_quiet(inquiry *self, const sampled_value *value) {
    const sampled_value *quiet = in_trial(self, QUIET, value);
    return quiet && quiet->bits == value->bits;
}

// A pool of threads keeps its size, and what `create` worked out from that. Of what a tick writes,
// only a copy of the number counts.
static bool follows_processors(inquiry *self, const sampled_value *a, const sampled_value *b) {
    uint64_t ours = scheduler_processor_count(self->replays[0].environment.schedule_seed);
    uint64_t theirs = scheduler_processor_count(self->replays[1].environment.schedule_seed);
    bool is_from_tick = a->age > 0 && (a->is_written || b->is_written);
    if (ours == theirs || (is_from_tick && b->bits - a->bits != theirs - ours)) {
        return false;
    }
    const sampled_value *other = in_trial(self, OTHER_PROCESSORS, a);
    return other && other->bits == b->bits;
}

static bool is_stored_time(inquiry *self, const sampled_value *value) {
    uint64_t numbers[CLOCK_TRIAL_COUNT];
    for (size_t trial = 0; trial < CLOCK_TRIAL_COUNT; trial++) {
        const sampled_value *found =
            self->sides[0].reads_clock ? in_trial(self, trial, value) : NULL;
        if (!found) {
            return false;
        }
        numbers[trial] = found->bits;
    }
    if (self->groups[value->group].kind == STATE_TEXT) {
        return value->content && numbers[CLOCK_USUAL] != numbers[CLOCK_AHEAD] &&
               in_trial(self, CLOCK_AHEAD, value)->content == value->content;
    }
    return value->size >= sizeof(uint32_t) &&
           number_is_stored_time(numbers, value->size, value->age);
}

// A member that was never set may hold any piece of an address that was on the stack before.
static bool is_memory_copy(inquiry *self, const sampled_value *a, const sampled_value *b) {
    uint64_t numbers[MEMORY_TRIAL_COUNT];
    sandbox_regions regions[MEMORY_TRIAL_COUNT];
    for (size_t i = 0; i < MEMORY_TRIAL_COUNT; i++) {
        const sampled_value *found = in_trial(self, FIRST_MEMORY_TRIAL + i, a);
        // Equal values on the first two are enough to show that it follows neither.
        if (!found || (i == 1 && found->bits == numbers[0])) {
            return false;
        }
        numbers[i] = found->bits;
        regions[i] = self->trials[FIRST_MEMORY_TRIAL + i].regions;
    }
    return number_is_memory_copy(numbers, regions, a->bits ^ b->bits);
}

// ---- Facts about groups

static bool is_large_number(const inquiry *self, const sampled_value *a, const sampled_value *b) {
    return self->groups[a->group].kind == STATE_INTEGER && a->size >= sizeof(uint32_t) &&
           a->bits >> LEAST_SEED_BITS && b->bits >> LEAST_SEED_BITS &&
           (uint32_t)-a->bits >> LEAST_SEED_BITS && (uint32_t)-b->bits >> LEAST_SEED_BITS;
}

static void note_difference(inquiry *self, const sampled_value *a, const sampled_value *b) {
    value_group *group = &self->groups[a->group];
    group_facts *facts = &self->facts[a->group];
    facts->differs = true;
    facts->is_counted_differently |= a->is_written || b->is_written;
    group->is_seed |= a->age == 0 && facts->at_start <= MOST_SEEDS && is_large_number(self, a, b);
}

static void gather_facts(inquiry *self) {
    for (int side = 0; side < 2; side++) {
        const sampled_values *values = &self->sides[side].values;
        for (const sampled_value *each = values->items;
             each && each < values->items + values->count; each++) {
            bool is_pointer = self->groups[each->group].kind == STATE_POINTER;
            self->facts[each->group].unordered[side] +=
                digest_number(each->age, is_pointer ? each->content : each->bits);
            self->facts[each->group].at_start += side == 0 && each->age == 0;
        }
    }
    each_difference(self, note_difference);
    for (size_t i = 0; i < self->verdict->groups.all.count; i++) {
        value_group *group = &self->groups[i];
        group->is_seed &= !group->is_written_by_ticks && !group->is_desync;
        self->has_seed |= group->is_seed;
    }
}

static void compare_checksums(inquiry *self) {
    uint64_t first = 0;
    bool varies = false, agrees = true;
    for (size_t i = 0; i < self->ages->count; i++) {
        uint64_t left = word_map_get(&self->sides[0].checksums, self->ages->items[i]);
        uint64_t right = word_map_get(&self->sides[1].checksums, self->ages->items[i]);
        first = first ? first : left;
        varies |= left && left != first;
        agrees &= !left || !right || left == right;
    }
    live_verdict *verdict = self->verdict;
    verdict->is_checksum_constant |= !self->is_onset && first && !varies;
    verdict->checksum_agrees = self->is_onset ? first && agrees : verdict->checksum_agrees;
    self->has_checksum = first && (agrees || !self->is_onset) && !verdict->is_checksum_constant;
}

static bool trust_checksum(const inquiry *self) {
    self->verdict->rests_on_checksum |= self->has_checksum;
    return self->has_checksum;
}

// The length of the path of the innermost array that holds a group, or 0.
static size_t array_length(const char *name) {
    const char *bracket = strrchr(name, '[');
    return bracket ? (size_t)(bracket - name) : 0;
}

static bool is_reordered(const inquiry *self, size_t group) {
    const group_facts *facts = &self->facts[group];
    return facts->differs && facts->unordered[0] == facts->unordered[1] &&
           array_length(self->groups[group].name);
}

// Whether the same array's items have a field that is reordered, and is a pointer if that is asked.
static bool has_reordered_field(const inquiry *self, size_t group, bool needs_pointer) {
    const char *name = self->groups[group].name;
    size_t length = array_length(name);
    for (size_t i = 0; length && i < self->verdict->groups.all.count; i++) {
        const value_group *other = &self->groups[i];
        if ((other->rule == RULE_ORDER || is_reordered(self, i)) &&
            (!needs_pointer || other->kind == STATE_POINTER) &&
            array_length(other->name) == length && strncmp(other->name, name, length) == 0) {
            return true;
        }
    }
    return false;
}

// The length of the path of the struct that has a field, given the length of the field's path.
static size_t parent_length(const char *name, size_t length) {
    while (length > 0 && name[length - 1] != '.' && name[length - 1] != '>') {
        length--;
    }
    return length;
}

// Ticks add to a queue in a plain array, and frames drain it by zeroing a count beside the array.
static bool is_beside_drained_count(const inquiry *self, size_t group) {
    const char *name = self->groups[group].name;
    for (const char *array = strchr(name, '['); array; array = strchr(array + 1, '[')) {
        size_t length = parent_length(name, (size_t)(array - name));
        for (size_t i = 0; i < self->verdict->groups.all.count; i++) {
            const value_group *count = &self->groups[i];
            if (count->kind == STATE_INTEGER && count->is_drained_count &&
                parent_length(count->name, strlen(count->name)) == length &&
                strncmp(count->name, name, length) == 0) {
                return true;
            }
        }
    }
    return false;
}

// ---- Reasons

static bool holds_fills(const inquiry *self, const sampled_value *a, const sampled_value *b) {
    const sandbox_environment *left = &self->replays[0].environment;
    const sandbox_environment *right = &self->replays[1].environment;
    for (size_t i = 0; i < a->size; i++) {
        uint8_t ours = (uint8_t)(a->bits >> 8 * i), theirs = (uint8_t)(b->bits >> 8 * i);
        if (ours != theirs && !(ours == left->heap_fill && theirs == right->heap_fill) &&
            !(ours == left->stack_fill && theirs == right->stack_fill)) {
            return false;
        }
    }
    return true;
}

static bool holds_fill_bits(const inquiry *self, const sampled_value *value, int side) {
    const sandbox_environment *own = &self->replays[side].environment;
    uint8_t byte = (uint8_t)value->content, bits = (uint8_t)(value->content >> 8);
    return !((byte ^ own->heap_fill) & bits) || !((byte ^ own->stack_fill) & bits);
}

// A frame that adds an item to a container of the match doesn't make all of it the frames' own.
static bool belongs_to_frames(const inquiry *self, const value_group *group, bool is_written) {
    return group->is_changed_by_frames && (!(is_written || group->holds_state) ||
                                           !group->is_more_than_drained || trust_checksum(self));
}

// A hash table's order follows its seed, or the addresses that it holds. Any other order may be a
// result, unless the game's own checksum says that it isn't.
static bool has_harmless_order(const inquiry *self, size_t group) {
    if (self->groups[group].kind == STATE_POINTER && self->has_seed) {
        return true;
    }
    return is_reordered(self, group) &&
           (self->has_seed || has_reordered_field(self, group, true) || trust_checksum(self));
}

static bool is_stored_hash(const inquiry *self, const sampled_value *a, const sampled_value *b) {
    return self->has_seed && (is_large_number(self, a, b) || !a->bits || !b->bits) &&
           self->groups[a->group].kind == STATE_INTEGER &&
           has_reordered_field(self, a->group, false);
}

static bool may_be_ignored(inquiry *self, const sampled_value *a, const sampled_value *b) {
    const value_group *group = &self->groups[a->group];
    bool is_written = a->is_written || b->is_written;
    switch (group->kind) {
    case STATE_OPAQUE: return belongs_to_frames(self, group, false) || is_library_layout(self, a);
    case STATE_POINTER:
        if (a->is_local || b->is_local) {
            return true;
        }
        break;
    case STATE_BIT_FIELD:
        if (holds_fill_bits(self, a, 0) && holds_fill_bits(self, b, 1)) {
            return true;
        }
        break;
    default: break;
    }
    bool is_outside_ticks = self->verdict->has_globals && (!is_written || a->age == 0);
    return is_outside_ticks || group->is_seed || (a->is_local && b->is_local) ||
           belongs_to_frames(self, group, is_written) || is_stored_time(self, a) ||
           (is_beside_drained_count(self, a->group) && is_equal_when_quiet(self, a)) ||
           follows_processors(self, a, b);
}

// RULE_EXACT if there is no reason.
static state_rule rule_for(inquiry *self, const sampled_value *a, const sampled_value *b) {
    state_value_kind kind = self->groups[a->group].kind;
    bool is_number = kind == STATE_INTEGER || kind == STATE_FLOAT;
    if (is_number && holds_fills(self, a, b)) {
        return RULE_UNSET;
    }
    if (may_be_ignored(self, a, b)) {
        return RULE_IGNORED;
    }
    if (has_harmless_order(self, a->group)) {
        return RULE_ORDER;
    }
    return is_stored_hash(self, a, b) || (is_number && is_memory_copy(self, a, b)) ? RULE_IGNORED
                                                                                   : RULE_EXACT;
}

// After the onset, a difference that no tick has just written is one that was judged before.
static void judge_difference(inquiry *self, const sampled_value *a, const sampled_value *b) {
    group_reason *reason = &self->reasons[a->group];
    if (!reason->is_desync && (self->is_onset || a->is_written || b->is_written)) {
        state_rule rule = rule_for(self, a, b);
        reason->is_desync = rule == RULE_EXACT;
        reason->rule = rule > reason->rule ? rule : reason->rule;
        if (self->is_onset && !self->verdict->focus &&
            (reason->is_desync || self->groups[a->group].is_desync)) {
            self->verdict->focus = a->key;
        }
    }
}

static void judge_groups(inquiry *self) {
    size_t count = self->verdict->groups.all.count;
    self->groups = self->verdict->groups.all.items;
    self->facts = must_allocate(count + 1, sizeof *self->facts);
    self->reasons = must_allocate(count + 1, sizeof *self->reasons);
    compare_checksums(self);
    gather_facts(self);
    for (size_t i = 0; i < count; i++) {
        value_group *group = &self->groups[i];
        group->is_drained_count |= group->is_changed_by_frames && !group->is_more_than_drained &&
                                   self->facts[i].is_counted_differently;
    }
    each_difference(self, judge_difference);
}

static void clear_samples(const live_samples *samples) {
    free(samples->values.items);
    free(samples->checksums.entries);
}

group_reason *live_reasons_find(live_verdict *verdict, const live_replay replays[2],
                                const age_list *ages, bool is_onset) {
    inquiry self = {verdict, replays, ages, .is_onset = is_onset};
    self.sides[0] = live_sample(&replays[0], ages);
    self.sides[1] = live_sample(&replays[1], ages);
    judge_groups(&self);
    clear_samples(&self.sides[0]);
    clear_samples(&self.sides[1]);
    for (size_t i = 0; i < TRIAL_COUNT; i++) {
        clear_samples(&self.trials[i]);
    }
    free(self.facts);
    return self.reasons;
}
