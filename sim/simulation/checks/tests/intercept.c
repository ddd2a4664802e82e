// The linker's --wrap=checks_note sends the cluster's calls here, so the product needs no hook.
#include "checks/tests/intercept.h"

void real_checks_note(checked_machine *checked, const rtk_note *note) __asm__("__real_checks_note");
void wrap_checks_note(checked_machine *checked, const rtk_note *note) __asm__("__wrap_checks_note");

static note_interceptor *current;
static void *current_context;

void intercept_notes(note_interceptor *interceptor, void *context) {
    current = interceptor;
    current_context = context;
}

void forward_note(checked_machine *checked, const rtk_note *note) {
    real_checks_note(checked, note);
}

void wrap_checks_note(checked_machine *checked, const rtk_note *note) {
    if (current) {
        current(current_context, checked, note);
    } else {
        forward_note(checked, note);
    }
}
