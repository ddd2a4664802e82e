// Builds the checks' findings and passes them to the cluster.
#include "checks/report.h"

#include "game/ignored.h"
#include "game/mismatch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

void check_fail(const checked_machine *machine, finding found, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *rest = must_vformat(format, arguments);
    va_end(arguments);
    char *message = must_format("\"%s\"%s%s", machine->name, *rest == ':' ? "" : " ", rest);
    found.machine = machine->name;
    found.message = message;
    machine->all->desc.report(machine->all->desc.context, &found);
    free(message);
    free(rest);
}

finding violation(const char *check, uint32_t tick, const char *code, const char *subject) {
    return (finding){.kind = FINDING_INVARIANT,
                     .check = check,
                     .has_tick = true,
                     .tick = tick,
                     .code = code,
                     .subject = subject};
}

subject_text join_subject(const char *const *lines) {
    subject_text joined = {""};
    for (size_t i = 0, size = 0; lines[i] && size < sizeof joined.text; i++) {
        size += (size_t)snprintf(joined.text + size, sizeof joined.text - size, "%s%s",
                                 i ? "\n" : "", lines[i]);
    }
    return joined;
}

bool report_desync(const checked_machine *machine, const mismatch *worlds) {
    const run_options *options = machine->copy->source->options;
    if (options->ignored_count && worlds->expected &&
        ignored_hash(options, worlds->expected) == ignored_hash(options, worlds->actual)) {
        return false;
    }
    mismatch_text *text = mismatch_text_begin(worlds->expected_name, machine->name);
    if (worlds->expected) {
        ignored_diff(options, worlds->expected, worlds->actual, mismatch_text_add, text);
    }
    char *field;
    char *detail = mismatch_text_end(text, &field);
    if (!detail) {
        detail = must_format(
            "the hashes are %016" PRIx64 " and %016" PRIx64 ", but %s",
            rtk_world_hash(worlds->actual), worlds->expected_hash,
            worlds->expected
                ? "no field differs"
                : "the server's state of that tick is too old to compare field by field");
    }
    finding found =
        violation(worlds->check, rtk_world_tick(worlds->actual),
                  mismatch_code(worlds->expected_name, machine->name), worlds->expected_name);
    found.kind = FINDING_DESYNC;
    found.field = field;
    found.cause = "unknown";
    found.detail = detail;
    char *differs = mismatch_message(options, worlds->expected_name, machine->name);
    check_fail(machine, found, "%s", differs);
    free(differs);
    const checks_desc *desc = &machine->all->desc;
    desc->on_desync(desc->context, (const char *[]){machine->name, worlds->expected_name},
                    (const rtk_world *[]){worlds->actual, worlds->expected});
    free(field);
    free(detail);
    return true;
}
