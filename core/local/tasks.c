// Local tasks: functions that wait a number of frames, and then continue.
#include "local/call.h"

#include <string.h>

typedef struct task {
    rtk_task_fn *run;
    uint64_t due_frame;
    void *state;
    size_t state_size;
    uint64_t resume_point;
} task;

rtk_status rtk_start_task(rtk_frame *frame, uint32_t wait_frames, rtk_task_fn *run,
                          const void *state, size_t state_size) {
    rt_local *local = rt_local_of(frame);
    if (!run || (state_size && !state)) {
        return rt_fail(rt_local_errors(local), RTK_MISUSE, "a task needs a function and its state");
    }
    if (RT_COUNT(local->tasks, task) >= RTK_MAX_TASKS) {
        return rt_fail(rt_local_errors(local), RTK_LIMIT, "%d tasks are waiting already",
                       RTK_MAX_TASKS);
    }
    void *copy = rt_alloc_raw(rt_local_memory(local), state_size);
    task *added = copy ? RT_PUSH(local->tasks, task) : NULL;
    if (!added) {
        rt_free(rt_local_memory(local), copy, state_size);
        return RTK_NO_MEMORY;
    }
    *added = (task){run, frame->number + wait_frames,
                    state_size ? memcpy(copy, state, state_size) : copy, state_size, 0};
    return RTK_OK;
}

rtk_resume_ *rtk_frame_resume_(rtk_frame *frame) {
    rt_local_call *call = (rt_local_call *)frame;
    if (!call->is_task) {
        rt_fail(rt_local_errors(call->local), RTK_MISUSE,
                "only a task can wait (rule local-tasks). Start it with rtk_start_task");
    }
    return &call->resume;
}

static uint32_t resume(rt_local *local, task *next) {
    rt_local_call call = rt_local_call_of(local, NULL, RT_NO_MATCH);
    call.is_task = true;
    call.resume.point = next->resume_point;
    rt_heap_open(rt_local_heap(local));
    uint32_t wait_frames = next->run(&call.frame, next->state);
    rt_settle_lent(rt_local_heap(local));
    rt_heap_close(rt_local_heap(local));
    next->resume_point = call.resume.point;
    if (call.resume.was_lost) {
        rt_fail(rt_local_errors(local), RTK_MISUSE,
                "a task can't continue after its wait (rule local-tasks). Move the RTK_WAIT out of "
                "the `switch` that it is in");
    }
    return wait_frames;
}

void rt_run_tasks(rt_local *local) {
    // Tasks that these start are added behind them, and wait for the next frame at least.
    uint32_t count = RT_COUNT(local->tasks, task);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        task next = RT_ITEMS(local->tasks, task)[i];
        if (next.due_frame <= local->frame.number && !rt_local_memory(local)->exhausted) {
            uint32_t wait_frames = resume(local, &next);
            if (wait_frames == 0) {
                rt_free(rt_local_memory(local), next.state, next.state_size);
                continue;
            }
            next.due_frame = local->frame.number + wait_frames;
        }
        RT_ITEMS(local->tasks, task)[kept++] = next;
    }
    rt_buffer_cut(&local->tasks, kept * sizeof(task), (count - kept) * sizeof(task));
}

void rt_tasks_free(rt_local *local) {
    for (uint32_t i = 0; i < RT_COUNT(local->tasks, task); i++) {
        const task *left = &RT_ITEMS(local->tasks, task)[i];
        rt_free(rt_local_memory(local), left->state, left->state_size);
    }
    rt_buffer_free(&local->tasks);
}

uint32_t rtk_frame_task_ticks_left(rtk_frame *frame, rtk_entity match_task) {
    const rtk_world *world = rt_local_of(frame)->shown.presented;
    return world && ((rt_local_call *)frame)->source != RT_NO_MATCH
               ? rt_task_ticks_left(world->match->game, rt_store_of(world), match_task, true)
               : 0;
}
