// Runs jobs of one kind in the worker pool, and brings their pieces back in order.
#ifndef RETICK_COMMANDS_MATRIX_STAGE_H
#define RETICK_COMMANDS_MATRIX_STAGE_H

#include "base/pool.h"
#include "matrix/jobs.h"

typedef struct stage {
    const arguments *given;
    uint64_t job_count;
    void *context;
    void (*work)(void *context, uint64_t job, piece *made); // in a worker
    // The piece is cleared afterwards, so move out what is to last.
    void (*take)(void *context, uint64_t job, piece *made, uint64_t wall_time_us);
} stage;

pool_end stage_run(const stage *desc);
void piece_clear(piece *made);

#endif
