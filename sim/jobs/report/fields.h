// The field values that a timeline shows.
#ifndef RETICK_REPORT_FIELDS_H
#define RETICK_REPORT_FIELDS_H

#include "report/timeline.h"

// Returns the fields that differ between the worlds stored in the trace, with both values.
json_t *fields_differing(timeline *self);
// Returns the values of a few fields on each machine, tick by tick, or NULL if there are none. They
// are the first of `differing` or, if the game draws nothing, those that change most often.
json_t *fields_over_time(timeline *self, sandbox_image *image, const json_t *differing);

#endif
