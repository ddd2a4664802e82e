// Finds the groups that differ, samples them on both copies, and turns the reasons into rules.
#include "savediff/live_verdict.h"

#include "savediff/live_reasons.h"

#include <stdlib.h>

enum {
    // A small state is looked at again after every tick, and a larger one after fewer.
    MOST_VISITED_VALUES = 1 << 19,
    MOST_SAMPLED_VALUES = 1 << 20,
};

static live_replay replay_of(live_verdict *self, const call_log *log,
                             const logged_instance *instance) {
    return (live_replay){log, &self->groups, instance, .environment = instance->copy->environment};
}

static instance_name name_of(const logged_instance *instance) {
    return (instance_name){instance->copy->environment.slot, instance->number};
}

static bool is_same_name(instance_name a, instance_name b) {
    return a.slot == b.slot && a.number == b.number;
}

static void remember_onset(live_verdict *self, logged_difference difference) {
    const instance_name sides[] = {name_of(difference.sides[0]), name_of(difference.sides[1])};
    size_t i = 0;
    while (i < self->pairs.count && !(is_same_name(self->pairs.items[i].sides[0], sides[0]) &&
                                      is_same_name(self->pairs.items[i].sides[1], sides[1]))) {
        i++;
    }
    if (i == self->pairs.count) {
        *ARRAY_PUSH(&self->pairs) = (judged_pair){{sides[0], sides[1]}, {0}};
    }
    *ARRAY_PUSH(&self->pairs.items[i].onsets) = difference.age;
}

// Chooses as many buckets as there is room for, and first those that differed last.
static void choose_buckets(value_groups *groups) {
    size_t count = 1;
    for (size_t i = 0; i < groups->all.count; i++) {
        count += groups->all.items[i].is_sampled ? groups->all.items[i].counts[0] : 0;
    }
    size_t left = 1 + (size_t)VALUE_BUCKETS * MOST_SAMPLED_VALUES / count;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < VALUE_BUCKETS; i++) {
            if ((groups->bucket_digests[0][i] == groups->bucket_digests[1][i]) == pass) {
                groups->is_bucket_skipped[i] = left == 0;
                left -= left > 0;
            }
        }
    }
}

static bool mark_differing_groups(live_verdict *self, const live_replay replays[2], size_t age) {
    for (int side = 0; side < 2; side++) {
        size_t count = live_digest_groups(&replays[side], age, side);
        self->value_count = count > self->value_count ? count : self->value_count;
        if (count == 0) {
            return false;
        }
    }
    bool has_any = false;
    for (size_t i = 0; i < self->groups.all.count; i++) {
        value_group *group = &self->groups.all.items[i];
        group->is_sampled = group->digests[0] != group->digests[1];
        has_any |= group->is_sampled;
    }
    choose_buckets(&self->groups);
    return has_any;
}

static bool leads_to_others(const value_group *group) {
    return group->kind == STATE_POINTER || group->kind == STATE_LENGTH;
}

// What lies behind a pointer or in a container may differ only because that does, so it waits for
// the next attempt.
static bool adopt_rules(live_verdict *self, const group_reason *reasons) {
    bool has_any = false;
    for (int pass = 0; pass < 2 && !has_any; pass++) {
        for (size_t i = 0; i < self->groups.all.count; i++) {
            value_group *group = &self->groups.all.items[i];
            if (!group->is_desync && !reasons[i].is_desync && reasons[i].rule > group->rule &&
                (pass || leads_to_others(group))) {
                group->rule = reasons[i].rule;
                has_any = true;
            }
        }
    }
    return has_any;
}

bool live_verdict_excuse(live_verdict *self, const call_log *log, logged_difference difference) {
    live_replay replays[] = {replay_of(self, log, difference.sides[0]),
                             replay_of(self, log, difference.sides[1])};
    replays[1].has_other_descriptors = true;
    self->checksum_agrees = false;
    self->focus = 0;
    if (!mark_differing_groups(self, replays, difference.age)) {
        // A pointer to freed memory can change its meaning with no write to its page.
        bool is_new = !self->reads_all_pages && self->value_count > LIVE_STATE_LEAST_TRACKED;
        self->reads_all_pages |= is_new;
        return is_new;
    }
    const age_list ages = {&difference.age, 1, 1};
    group_reason *reasons = live_reasons_find(self, replays, &ages, true);
    bool has_any = adopt_rules(self, reasons);
    if (has_any) {
        remember_onset(self, difference);
    }
    free(reasons);
    return has_any;
}

// ---- Confirming

// A replay plays a machine more than once, and some of those passes are cut short.
static const logged_instance *find_instance(const call_log *log, instance_name name) {
    const logged_instance *longest = NULL;
    for (size_t i = 0; i < log->instances.count; i++) {
        const logged_instance *each = log->instances.items[i];
        if (is_same_name(name_of(each), name) && (!longest || each->last_age > longest->last_age)) {
            longest = each;
        }
    }
    return longest;
}

static age_list choose_ages(const live_verdict *self, const judged_pair *pair, size_t last_age) {
    size_t stride = 1 + last_age * self->value_count / MOST_VISITED_VALUES;
    age_list ages = {0};
    for (size_t age = 0; age <= last_age; age++) {
        bool is_chosen = (last_age - age) % stride == 0;
        for (size_t i = 0; i < pair->onsets.count; i++) {
            is_chosen |= pair->onsets.items[i] == age;
        }
        if (is_chosen) {
            *ARRAY_PUSH(&ages) = age;
        }
    }
    return ages;
}

static bool confirm_pair(live_verdict *self, const call_log *log, const judged_pair *pair) {
    const logged_instance *left = find_instance(log, pair->sides[0]);
    const logged_instance *right = find_instance(log, pair->sides[1]);
    if (!left || !right || left->seed != right->seed) {
        return true;
    }
    live_replay replays[] = {replay_of(self, log, left), replay_of(self, log, right)};
    replays[1].has_other_descriptors = true;
    age_list ages = choose_ages(self, pair, call_log_last_shared_age(left, right));
    bool trusted_checksum = self->rests_on_checksum;
    group_reason *reasons = live_reasons_find(self, replays, &ages, false);
    bool holds = !(trusted_checksum && self->is_checksum_constant);
    for (size_t i = 0; i < self->groups.all.count; i++) {
        self->groups.all.items[i].is_desync |= reasons[i].is_desync;
        holds &= !reasons[i].is_desync;
    }
    free(reasons);
    free(ages.items);
    return holds;
}

static void forget_pairs(live_verdict *self) {
    for (size_t i = 0; i < self->pairs.count; i++) {
        free(self->pairs.items[i].onsets.items);
    }
    self->pairs.count = 0;
}

// The hash still covers the groups that have a rule but aren't ignored.
bool live_verdict_confirm(live_verdict *self, const call_log *log) {
    bool needs_look = self->rests_on_checksum, holds = true;
    for (size_t i = 0; i < self->groups.all.count; i++) {
        value_group *group = &self->groups.all.items[i];
        group->is_sampled = group->rule == RULE_IGNORED;
        needs_look |= group->is_sampled;
    }
    choose_buckets(&self->groups);
    for (size_t i = 0; needs_look && holds && i < self->pairs.count; i++) {
        holds = confirm_pair(self, log, &self->pairs.items[i]);
    }
    if (!holds) {
        for (size_t i = 0; i < self->groups.all.count; i++) {
            self->groups.all.items[i].rule = RULE_EXACT;
        }
        self->rests_on_checksum = false;
        forget_pairs(self);
    }
    return holds;
}

void live_verdict_clear(live_verdict *self) {
    for (size_t i = 0; i < self->groups.all.count; i++) {
        free(self->groups.all.items[i].name);
    }
    forget_pairs(self);
    free(self->pairs.items);
    free(self->groups.all.items);
    free(self->groups.by_id.entries);
}
