// Decides which of the values that differ between two copies of a lockstep game are harmless.
#ifndef RETICK_SAVEDIFF_LIVE_VERDICT_H
#define RETICK_SAVEDIFF_LIVE_VERDICT_H

#include "savediff/live_samples.h"

// Names an instance in the log of any attempt at the same run.
typedef struct instance_name {
    uint32_t slot;
    size_t number;
} instance_name;

typedef struct judged_pair {
    instance_name sides[2];
    age_list onsets; // at which a difference between them was found harmless
} judged_pair;

// All zero is a new one. It lasts for all the attempts at a run.
typedef struct live_verdict {
    value_groups groups;
    ARRAY_OF(judged_pair) pairs;
    size_t value_count; // of the largest state so far
    bool has_globals, reads_all_pages;
    uint64_t focus; // the key of a value of the latest difference that isn't harmless, or 0
    bool is_checksum_constant; // so it shows nothing by agreeing
    bool rests_on_checksum;
    bool checksum_agrees; // the game has one, and it is equal at the latest difference
} live_verdict;

// The log is that of an attempt whose sandboxes are all gone.

// Gives a rule to each group whose difference is harmless. False if there is none.
bool live_verdict_excuse(live_verdict *self, const call_log *log, logged_difference difference);
// Looks at the ignored groups again, over the whole of the log. If one isn't harmless after all,
// marks it as a desync, takes all rules back, and returns false.
bool live_verdict_confirm(live_verdict *self, const call_log *log);
void live_verdict_clear(live_verdict *self);

#endif
