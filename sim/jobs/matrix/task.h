// Runs the tasks of a matrix in worker processes, and returns their results in order.
#ifndef RETICK_MATRIX_TASK_H
#define RETICK_MATRIX_TASK_H

#include "base/pool.h"
#include "model/outcome.h"

// It owns its text. All zero is a success.
typedef struct task_result {
    outcome result;
    char *error;
    char *skipped; // the reason
    char *name;    // of the game, of a toolchain or of a device
    uint64_t seed;
    bool is_adapter;
} task_result;

typedef struct task_batch {
    uint64_t job_count;
    void *context;
    void (*work)(void *context, uint64_t job, task_result *task); // called in a worker
    // The result is cleared after this call, so move out whatever should last.
    void (*take)(void *context, uint64_t job, task_result *task, uint64_t wall_time_us);
    void (*progress)(uint64_t done, uint64_t total); // optional
    size_t workers;
    uint64_t silence_limit_us;
} task_batch;

pool_end task_batch_run(const task_batch *desc);
void task_result_clear(task_result *task);

#endif
