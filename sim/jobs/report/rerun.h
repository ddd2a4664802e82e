// The part of a timeline that only running the plan again provides.
#ifndef RETICK_REPORT_RERUN_H
#define RETICK_REPORT_RERUN_H

#include "report/timeline.h"

// Adds packets, lifecycle events and drawings. If it can't, it adds a note and returns false.
bool rerun_watch(timeline *line, sandbox_image *image);

#endif
