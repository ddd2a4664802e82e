// Builds the finding for a note that reports an error.
#include "checks/error_note.h"

#include <retick/inspect.h>

#include <stdlib.h>

void error_note_report(const rtk_note *note, const char *machine, bool is_in_match,
                       void (*report)(void *context, const finding *found), void *context) {
    bool is_misuse = note->kind == RTK_NOTE_ERROR;
    const char *system = note->code ? note->code->name : NULL;
    char *message = !is_misuse && system
                        ? must_format("\"%s\" in %s: %s", machine, system, note->text)
                        : must_format("\"%s\": %s", machine, note->text);
    report(context, &(finding){.kind = FINDING_INVARIANT,
                               .check = is_misuse ? "runtime" : "game",
                               .has_tick = note->side != RTK_SIDE_LOCAL || is_in_match,
                               .tick = note->tick,
                               .machine = machine,
                               .system = system,
                               .message = message,
                               .code = is_misuse ? "runtime-error" : "game-invariant",
                               .subject = note->text,
                               .location = system});
    free(message);
}
