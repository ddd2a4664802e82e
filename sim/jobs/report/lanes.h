// The part of a timeline that the trace alone provides.
#ifndef RETICK_REPORT_LANES_H
#define RETICK_REPORT_LANES_H

#include "report/timeline.h"

// Sets the time span and the lanes, with their ticks and faults.
void lanes_read(timeline *self);

#endif
