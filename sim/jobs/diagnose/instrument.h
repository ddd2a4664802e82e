// An instrument controls or observes an experiment's two runs, and keeps its own settings and
// findings.
#ifndef RETICK_DIAGNOSE_INSTRUMENT_H
#define RETICK_DIAGNOSE_INSTRUMENT_H

#include <stddef.h>

struct runner;

// The functions are called in the experiment's subprocess, for the control and then the suspect.
typedef struct instrument {
    void (*open)(const struct runner *run); // before its machine is created
    void (*before_step)(const struct runner *run);
    void (*after_step)(const struct runner *run); // only if the step succeeded
    void (*close)(const struct runner *run);      // the machine is NULL if it couldn't start
} instrument;

// Zeroed memory that experiments share with the diagnosis. It takes pages only as they are used.
void *shared_allocate(size_t size);
void shared_free(void *memory, size_t size);

#endif
