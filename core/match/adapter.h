// The simulation of a game that has its own advance and, unless it is lockstep, save and load.
#ifndef RETICK_MATCH_ADAPTER_H
#define RETICK_MATCH_ADAPTER_H

#include "match/game.h"
#include "match/simulation.h"
#include "world/bytes.h"

#include <retick/adapter.h>

extern const rt_simulation rt_adapter_simulation;

// adapter_game.c: replaces a game's declarations.
void rt_declare_adapter(rtk_game *game, const rtk_adapter *theirs, uint32_t players);

// description.c: what `describe` says, kept so that worlds can be compared without their instance.
void rt_record_description(const rtk_adapter *adapter, void *instance, rt_buffer *out);
// These take a description or, if it is empty, the saved bytes.
typedef struct rt_described {
    rtk_bytes description, saved;
} rt_described;
void rt_each_described_field(rt_described world, rt_difference_fn *each, void *context);
bool rt_diff_described(rt_described left, rt_described right, rt_difference_fn *each,
                       void *context);

// history.c: all the inputs of a match, for a game that has no saves for another instance.
typedef struct rt_history {
    rt_buffer runs;
    size_t input_bytes; // of one tick
} rt_history;

// Records the tick that follows `elapsed` earlier ones, in place of any from there on.
void rt_history_add(rt_history *history, uint64_t elapsed, uint64_t players, const uint8_t *inputs);
// Whether what was written begins with all `elapsed` ticks of this history.
bool rt_history_is_start_of(const rt_history *history, uint64_t elapsed, rt_reader written);
void rt_history_write(const rt_history *history, uint64_t elapsed, rt_buffer *out);
// Calls back, unless that is NULL, for each tick of what was written. False if the bytes aren't the
// history of that many ticks.
bool rt_history_read(rt_reader in, size_t input_bytes, uint64_t elapsed,
                     void (*each)(void *context, uint64_t players, const uint8_t *inputs),
                     void *context);

#endif
