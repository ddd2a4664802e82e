// Turns a runtime error or a failed rtk_require into a finding, for both runs and replays.
#ifndef RETICK_CHECKS_ERROR_NOTE_H
#define RETICK_CHECKS_ERROR_NOTE_H

#include "model/outcome.h"

#include <retick/observe.h>

// The note's kind is RTK_NOTE_ERROR or RTK_NOTE_INVARIANT. Outside a match, local code has no tick.
// The finding is valid only during the call of `report`.
void error_note_report(const rtk_note *note, const char *machine, bool is_in_match,
                       void (*report)(void *context, const finding *found), void *context);

#endif
