// Reports that two worlds differ, with the first fields that do.
#include "checks/internal.h"
#include "game/ignored.h"
#include "game/mismatch.h"

#include <inttypes.h>
#include <stdlib.h>

bool mismatch_report(const checked_machine *machine, const mismatch *worlds) {
    const run_options *options = machine->copy->source->options;
    if (options->ignored_count && worlds->expected &&
        ignored_hash(options, worlds->expected) == ignored_hash(options, worlds->actual)) {
        return false;
    }
    mismatch_text *words = mismatch_text_begin(worlds->expected_name, machine->name);
    if (worlds->expected) {
        ignored_diff(options, worlds->expected, worlds->actual, mismatch_text_add, words);
    }
    char *field;
    char *detail = mismatch_text_end(words, &field);
    if (!detail) {
        detail =
            must_format("the hashes are %016" PRIx64 " and %016" PRIx64 ", but %s",
                        rtk_world_hash(worlds->actual), worlds->expected_hash,
                        worlds->expected ? "no field differs"
                                         : "the server's world of that tick is no longer kept");
    }
    finding found = broken_at(worlds->check, rtk_world_tick(worlds->actual));
    found.kind = FINDING_DESYNC;
    found.code = mismatch_code(worlds->expected_name, machine->name);
    found.subject = worlds->expected_name;
    found.field = field;
    found.cause = "unknown";
    found.detail = detail;
    char *differs = mismatch_words(options, worlds->expected_name, machine->name);
    check_fail(machine, found, "%s", differs);
    free(differs);
    const checks_desc *desc = &machine->all->desc;
    if (desc->parted) {
        desc->parted(desc->context, (const char *[]){machine->name, worlds->expected_name},
                     (const rtk_world *[]){worlds->actual, worlds->expected});
    }
    free(field);
    free(detail);
    return true;
}
