// What the replayer's files share.
#ifndef RETICK_REPLAYER_H
#define RETICK_REPLAYER_H

#include "format.h"

#include <retick/adapter.h>
#include <stdio.h>

typedef struct replayer {
    replayer_terms terms;
    rtk_adapter adapter; // all zero for a game on the ECS
    rtk_game *game;
    rtk_match *match;
    rtk_trace_writer *writer;
    uint64_t written_bytes;
    replayer_way way;

    rt_memory memory;
    rt_buffer kept;  // the present tick's moments, until it is known whether they are wanted
    rt_buffer seen;  // the chunk so far
    rt_buffer save;  // of the last moment in it
    rt_buffer delta; // scratch
    uint32_t queued; // deferred changes that were waiting when the running code began
    uint64_t asked;  // a hash of those that this tick's code has made
} replayer;

// entry_ecs.c or entry_adapter.c, whichever is linked: sets `declare` or `adapter`.
void replayer_find_game(rtk_build_desc *desc);

// main.c: prints the message and exits.
RTK_PRINTF(2, 3) _Noreturn void replayer_fail(int status, const char *format, ...);

// moments.c
rtk_observer replayer_observer(replayer *self);
// Keeps the state at the end of the tick, and returns its hash.
uint64_t replayer_end_tick(replayer *self);
// Adds the tick's moments to `seen`. With a machine's name, it adds their worlds to the trace.
void replayer_write_moments(replayer *self, const rtk_step *step, const char *machine);
void replayer_drop_moments(replayer *self);

#endif
