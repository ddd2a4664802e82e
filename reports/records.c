// Derives a run's outcome and main finding from its record.
#include "reports/records.h"

const finding_record *run_main_finding(const run_record *run) {
    for (size_t i = 0; i < run->finding_count; i++) {
        if (!run->findings[i].known) {
            return &run->findings[i];
        }
    }
    return run->finding_count ? run->findings : NULL;
}

run_outcome run_outcome_of(const run_record *run) {
    const finding_record *found = run_main_finding(run);
    if (run->error) {
        return RUN_ERROR;
    }
    if (found) {
        return found->known ? RUN_KNOWN : RUN_FAILED;
    }
    return run->skipped ? RUN_SKIPPED : RUN_PASSED;
}
