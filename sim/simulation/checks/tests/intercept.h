// Lets a test change the notes on their way from a healthy runtime to the checks.
#ifndef RETICK_CHECKS_TESTS_INTERCEPT_H
#define RETICK_CHECKS_TESTS_INTERCEPT_H

#include "checks/internal.h"

typedef void note_interceptor(void *context, checked_machine *checked, const rtk_note *note);

// From now on, notes go to the interceptor instead of the checks. NULL ends that.
void intercept_notes(note_interceptor *interceptor, void *context);
// Gives a note to the checks.
void forward_note(checked_machine *checked, const rtk_note *note);

#endif
