// Converts an input log to a trace.
#ifndef RETICK_REPLAY_IMPORT_H
#define RETICK_REPLAY_IMPORT_H

#include "model/options.h"
#include "replay/input_log.h"

// Writes a trace in which one machine plays the log, with occasional rollbacks. The game, seed,
// settings and timeout come from `options`. Returns NULL, or an error that the caller frees.
char *input_log_import(const input_log *log, const run_options *options, const char *trace_path);

#endif
