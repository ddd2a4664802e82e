// The private state of a trace writer.
#ifndef RETICK_TRACE_WRITER_H
#define RETICK_TRACE_WRITER_H

#include "trace/steps.h"

typedef struct rt_recorded_machine {
    char *name;
    uint64_t frame_number;
    bool has_desynced;
} rt_recorded_machine;

struct rtk_trace_writer {
    rtk_trace_desc desc;
    rt_memory memory;
    rtk_status status;
    uint64_t time_us;
    uint64_t latest_world; // a hash of its machine, tick and hash
    rt_step_codec *codec;
    uint32_t waiting_steps;
    rt_buffer coded, body, chunk;
    rt_arena names;
    rt_recorded_machine machines[RTK_TRACE_MAX_MACHINES];
};

// NULL if the recording has ended. Having no such machine ends it.
rt_recorded_machine *rt_recorded(rtk_trace_writer *self, uint32_t machine);

#endif
