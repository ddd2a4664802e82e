// Turns the fault of a copy of the game into a finding.
#include "game/fault_identity.h"
#include "game/game_copy.h"

#include <stdlib.h>

void game_copy_report_fault(const game_copy *copy, finding found,
                            void (*report)(void *context, const finding *found), void *context) {
    const sandbox_fault *fault = sandbox_last_fault(copy->box);
    char *message = must_format("\"%s\"%s%s: %s", found.machine, found.system ? " in " : "",
                                found.system ? found.system : "", fault->message);
    char *backtrace = sandbox_format_backtrace(fault);
    const char *output = sandbox_output(copy->box, NULL);
    found.kind = fault->kind == SANDBOX_FAULT_HANG ? FINDING_HANG : FINDING_CRASH;
    fault_identity identity = fault_identify(fault, found.system);
    found.code = identity.code;
    found.subject = identity.subject;
    found.location = identity.location;
    found.message = message;
    found.detail = *backtrace ? backtrace : NULL;
    found.output = *output ? output : NULL;
    if (copy->adapter) {
        adapter_explain_fault(copy->adapter, &found);
    }
    report(context, &found);
    free(identity.subject);
    free(identity.location);
    free(message);
    free(backtrace);
}
