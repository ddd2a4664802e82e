// Serializes the results of tasks, to send them from a worker to its parent.
#include "matrix/task.h"

#include "base/reply.h"
#include "model/outcome_reply.h"

#include <stdlib.h>

void task_result_clear(task_result *task) {
    outcome_clear(&task->result);
    free(task->error);
    free(task->skipped);
    free(task->name);
    *task = (task_result){0};
}

static void work(void *context, uint64_t job, FILE *reply) {
    const task_batch *desc = context;
    task_result task = {0};
    desc->work(desc->context, job, &task);
    reply_write_text(reply, task.skipped);
    reply_write_text(reply, task.name);
    reply_write_number(reply, task.seed);
    reply_write_number(reply, task.is_adapter);
    reply_write_outcome(reply, &task.result, task.error);
    task_result_clear(&task);
}

static void take(void *context, const job_result *job) {
    const task_batch *desc = context;
    reply_reader reader = {.at = job->reply, .left = job->reply_size};
    task_result task = {.skipped = must_copy(reply_read_text(&reader))};
    task.name = must_copy(reply_read_text(&reader));
    task.seed = reply_read_number(&reader);
    task.is_adapter = reply_read_number(&reader) != 0;
    job_result rest = *job;
    rest.reply = (char *)reader.at;
    rest.reply_size = reader.left;
    task.error = must_copy(reply_read_outcome(&rest, &task.result));
    desc->take(desc->context, job->job, &task, job->wall_time_us);
    task_result_clear(&task);
    if (desc->progress) {
        desc->progress(job->job + 1, desc->job_count);
    }
}

pool_end task_batch_run(const task_batch *desc) {
    if (desc->progress) {
        desc->progress(0, desc->job_count);
    }
    return pool_run(&(pool_desc){.job_count = desc->job_count,
                                 .workers = desc->workers,
                                 .silence_limit_us = desc->silence_limit_us,
                                 .context = (void *)desc,
                                 .work = work,
                                 .in_order = take});
}
