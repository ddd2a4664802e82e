// Plays one copy of a lockstep game again from the log of its calls, and samples its state.
#ifndef RETICK_SAVEDIFF_LIVE_SAMPLES_H
#define RETICK_SAVEDIFF_LIVE_SAMPLES_H

#include "base/word_map.h"
#include "game/call_log.h"
#include "game/live_state.h"
#include "savediff/replica.h"

enum {
    MALLOC_ALIGNMENT = 16,
    VALUE_BUCKETS = 4096, // by key; in a large state, only some are sampled
};

// What is known of one group of values. It lasts for all the attempts at a run.
typedef struct value_group {
    char *name;
    state_value_kind kind;
    state_rule rule; // that later attempts use
    bool is_desync;  // it seemed harmless at first, and a later tick showed that it isn't
    bool is_sampled;
    bool is_seed; // a large number that `create` chose differently on each machine

    // Frames include `hash` and `describe` here. To drain is to set to zero, or to shorten.
    bool is_changed_by_frames, is_more_than_drained;
    bool is_written_by_ticks;
    bool holds_state;      // ticks change its items on a machine that has run no frame
    bool is_drained_count; // frames only drain it, and ticks go on from whatever they find
    // From live_digest_groups: of its values on each side.
    uint64_t digests[2];
    size_t counts[2];
} value_group;

// All zero is empty.
typedef struct value_groups {
    ARRAY_OF(value_group) all;
    word_map by_id; // to the index, from 1
    uint64_t bucket_digests[2][VALUE_BUCKETS];
    bool is_bucket_skipped[VALUE_BUCKETS];
} value_groups;

typedef struct sampled_value {
    uint64_t key, bits, content;
    uint32_t age, group;
    uint8_t size;
    bool is_length;
    bool is_written; // by the tick that led to this age, or by `create`
    // It has a meaning only on this machine: a pointer to freed memory, an address of the host,
    // or an open file's descriptor.
    bool is_local;
} sampled_value;

typedef ARRAY_OF(sampled_value) sampled_values;
typedef ARRAY_OF(size_t) age_list;

typedef struct live_replay {
    const call_log *log;
    value_groups *groups;
    const logged_instance *instance; // its copy's earlier instances are played too
    sandbox_environment environment;
    replica_clock clock;
    bool has_other_descriptors; // as a machine has that shares its process with others
} live_replay;

// The caller frees `values.items` and `checksums.entries`.
typedef struct live_samples {
    sampled_values values; // sorted by group, age and key
    word_map checksums;    // by age, of what the game's `hash` and `describe` gave
    sandbox_regions regions;
    bool reads_clock;
} live_samples;

// Sets one side of the digests of all groups that are compared at an age, and adds any new groups.
// Returns how many values the state has, or 0 if the game didn't get that far.
size_t live_digest_groups(const live_replay *replay, size_t age, int side);
// Samples the groups that are marked for it at these ages, which ascend, and notes what changes
// them.
live_samples live_sample(const live_replay *replay, const age_list *ages);

// Orders by group, age and key.
int sampled_value_order(const void *left, const void *right);

#endif
