// Carries pieces from workers to their parent.
#include "commands/matrix/stage.h"

#include "base/reply.h"
#include "cli/console.h"
#include "model/outcome_reply.h"

#include <stdlib.h>

void piece_clear(piece *made) {
    outcome_clear(&made->result);
    free(made->error);
    free(made->skipped);
    free(made->name);
    *made = (piece){0};
}

static void work(void *context, uint64_t job, FILE *reply) {
    const stage *desc = context;
    piece made = {0};
    desc->work(desc->context, job, &made);
    reply_write_text(reply, made.skipped);
    reply_write_text(reply, made.name);
    reply_write_number(reply, made.seed);
    reply_write_number(reply, made.is_adapter);
    reply_write_outcome(reply, &made.result, made.error);
    piece_clear(&made);
}

static void take(void *context, const job_result *job) {
    const stage *desc = context;
    reply_reader reader = {.at = job->reply, .left = job->reply_size};
    piece made = {.skipped = must_copy(reply_read_text(&reader))};
    made.name = must_copy(reply_read_text(&reader));
    made.seed = reply_read_number(&reader);
    made.is_adapter = reply_read_number(&reader) != 0;
    job_result rest = *job;
    rest.reply = (char *)reader.at;
    rest.reply_size = reader.left;
    made.error = must_copy(reply_read_outcome(&rest, &made.result));
    desc->take(desc->context, job->job, &made, job->wall_time_us);
    piece_clear(&made);
    if (!desc->given->json) {
        fflush(stdout);
        console_show_progress(job->job + 1, desc->job_count, 0);
    }
}

pool_end stage_run(const stage *desc) {
    if (!desc->given->json) {
        console_show_progress(0, desc->job_count, 0);
    }
    return pool_run(&(pool_desc){.job_count = desc->job_count,
                                 .workers = desc->given->jobs,
                                 .silence_limit_us = arguments_silence_limit_us(desc->given),
                                 .context = (void *)desc,
                                 .work = work,
                                 .in_order = take});
}
