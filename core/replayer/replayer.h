// The state of the replayer, a program that `retick matrix` builds with a game for each target.
#ifndef RETICK_REPLAYER_H
#define RETICK_REPLAYER_H

#include "world/bytes.h"

#include <retick/adapter.h>
#include <retick/replayer_format.h>
#include <stdio.h>

typedef struct replayer {
    rtk_replayer_config config;
    rtk_adapter adapter; // all zero for a game on the ECS
    rtk_game *game;
    rtk_match *match;
    rtk_trace_writer *writer;
    uint64_t written_bytes;
    rtk_replayer_method method;

    rt_memory memory;
    rt_buffer pending;     // this tick's checkpoints, until it is known whether they are needed
    rt_buffer checkpoints; // the chunk so far
    rt_buffer save;        // of the last checkpoint in that chunk
    rt_buffer delta;       // scratch
    uint32_t queued;       // deferred changes that were waiting when the running code began
    uint64_t changes_hash; // a hash of those that this tick's code has made
} replayer;

// entry_ecs.c or entry_adapter.c, whichever is linked: sets `declare` or `adapter`.
void replayer_find_game(rtk_build_desc *desc);

static inline rtk_bytes replayer_bytes_of(const rt_buffer *buffer) {
    return (rtk_bytes){buffer->data, buffer->size};
}

static inline bool replayer_writes_worlds(rtk_replayer_method method) {
    return method == RTK_REPLAYER_BY_FIELDS || method == RTK_REPLAYER_BY_FIELDS_AND_SAVES;
}

// replayer.c
rtk_replayer_sink replayer_sink(rt_buffer *buffer);
// Prints the message and exits.
RTK_PRINTF(2, 3) _Noreturn void replayer_fail(int status, const char *format, ...);

// checkpoints.c
rtk_observer replayer_observer(replayer *self);
// Keeps the state at the end of the tick, and returns its hash.
uint64_t replayer_end_tick(replayer *self);
// Adds the tick's checkpoints to the chunk. Given a machine's name, it also adds their worlds to
// the trace.
void replayer_write_checkpoints(replayer *self, const rtk_step *step, const char *machine);
void replayer_drop_checkpoints(replayer *self);

#endif
