// Records a run in memory, outside every sandbox, and saves it as a trace if it is needed.
#ifndef RETICK_CLUSTER_RECORDING_H
#define RETICK_CLUSTER_RECORDING_H

#include "game/game_copy.h"
#include "model/plan.h"

#include <retick/trace.h>
#include <stdio.h>

typedef struct recording recording;

// Returns NULL if the run's options don't ask for traces, and the other functions accept that.
// `reference` is the copy for the reference run, whose source is borrowed.
recording *recording_begin(const game_copy *reference);
rtk_trace_writer *recording_writer(const recording *record);
// As rtk_trace_add_machine.
uint32_t recording_add_machine(recording *record, const char *name, const game_copy *copy,
                               const rtk_machine_desc *desc);
// Saves the trace of a run that failed, or that is to be recorded, names it in the findings, and
// frees the recording. If it can't be saved, the outcome gets a warning. `steps` may be NULL.
void recording_end(recording *record, const plan *steps, outcome *result);

// A writer for this copy's game, which the caller closes before the stream.
rtk_trace_writer *recording_make_writer(const game_copy *copy, FILE *stream);

#endif
