// Local tasks: functions that wait a number of frames, and then continue.
#include "local/call.h"

#include <string.h>

typedef struct task {
    rtk_task_fn *run;
    uint64_t due_frame;
    void *state;
    size_t state_size;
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
                    state_size ? memcpy(copy, state, state_size) : copy, state_size};
    return RTK_OK;
}

void rt_run_tasks(rt_local *local) {
    // Tasks that these start are added behind them, and wait for the next frame at least.
    uint32_t count = RT_COUNT(local->tasks, task);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        task next = RT_ITEMS(local->tasks, task)[i];
        if (next.due_frame <= local->frame.number && !rt_local_memory(local)->exhausted) {
            rt_local_call call = rt_local_call_of(local, NULL, RT_NO_MATCH);
            rt_heap_open(rt_local_heap(local));
            uint32_t wait_frames = next.run(&call.frame, next.state);
            rt_settle_lent(rt_local_heap(local));
            rt_heap_close(rt_local_heap(local));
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
