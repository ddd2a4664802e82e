// Packs an outcome into a worker's reply, and unpacks it whatever became of the worker.
#include "model/outcome_reply.h"

#include <stdlib.h>

void reply_write_outcome(FILE *reply, const outcome *result, const char *error) {
    reply_write_text(reply, error);
    reply_write_number(reply, result->digest);
    reply_write_text(reply, result->trace);
    reply_write_text(reply, result->output);
#define X(name) reply_write_number(reply, result->figures.name);
    RUN_FIGURES(X)
#undef X
    reply_write_number(reply, result->findings.count);
    for (size_t i = 0; i < result->findings.count; i++) {
        const finding *found = &result->findings.items[i];
        reply_write_number(reply, found->kind);
        reply_write_number(reply, found->has_tick);
        reply_write_number(reply, found->tick);
        reply_write_number(reply, (uint64_t)found->line);
#define X(name) reply_write_text(reply, found->name);
        FINDING_TEXTS(X)
#undef X
    }
    for (size_t i = 0; i < result->warnings.count; i++) {
        reply_write_text(reply, result->warnings.items[i]);
    }
    reply_write_text(reply, NULL);
    for (size_t i = 0; i < result->reached.count; i++) {
        reply_write_text(reply, result->reached.items[i].name);
        reply_write_number(reply, result->reached.items[i].count);
    }
    reply_write_text(reply, NULL);
}

static void read_finding(reply_reader *reader, const char *output, outcome *result) {
    uint64_t kind = reply_read_number(reader);
    finding found = {.kind = (finding_kind)kind};
    found.has_tick = reply_read_number(reader) != 0;
    found.tick = reply_read_number(reader);
    found.line = (int)reply_read_number(reader);
#define X(name) found.name = reply_read_text(reader);
    FINDING_TEXTS(X)
#undef X
    reader->damaged |= kind >= FINDING_KIND_COUNT || !found.message;
    if (!found.output || !*found.output) {
        found.output = output;
    }
    outcome_add_finding(result, &found);
}

static const char *read_outcome(reply_reader *reader, const char *output, outcome *result) {
    const char *error = reply_read_text(reader);
    result->digest = reply_read_number(reader);
    result->trace = must_copy(reply_read_text(reader));
    result->output = must_copy(reply_read_text(reader));
#define X(name) result->figures.name = reply_read_number(reader);
    RUN_FIGURES(X)
#undef X
    for (uint64_t left = reply_read_number(reader); left > 0 && !reader->damaged; left--) {
        read_finding(reader, output, result);
    }
    const char *text;
    while ((text = reply_read_text(reader))) {
        outcome_warn(result, "%s", text);
    }
    while ((text = reply_read_text(reader))) {
        outcome_reach(result, text, reply_read_number(reader));
    }
    return error;
}

const char *reply_read_outcome(const job_result *job, outcome *result) {
    if (job->end == JOB_LOST) {
        return job->error;
    }
    const char *output = *job->output ? job->output : NULL;
    reply_reader reader = {.at = job->reply, .left = job->reply_size};
    const char *error = read_outcome(&reader, output, result);
    if (job->end == JOB_RETURNED && !reader.damaged && reader.left == 0) {
        return error;
    }
    outcome_clear(result);
    char *message = must_format("the worker process %s",
                                job->reason ? job->reason : "sent back a damaged result");
    const finding found = {.kind = job->end == JOB_STALLED ? FINDING_HANG : FINDING_CRASH,
                           .check = "worker",
                           .message = message,
                           .output = output};
    outcome_add_finding(result, &found);
    free(message);
    return NULL;
}
