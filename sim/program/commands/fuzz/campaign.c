// Stores and prints the runs and warnings of a fuzzing campaign.
#include "commands/fuzz/campaign.h"

#include "cli/console.h"
#include "cli/repeat.h"

#include <inttypes.h>
#include <stdlib.h>

char *campaign_command_line(const campaign *self, const char *file) {
    const arguments *given = self->given;
    const char *game = given->paths.items[0];
    shell_command words = {0};
    shell_add(&words, "%s", given->argv[0]);
    shell_add(&words, "fuzz");
    shell_add_path(&words, game);
    shell_add_option(&words, file ? "--moves" : "--seed",
                     file ? must_copy(file) : must_format("%" PRIu64, given->seed));
    repeat_add_limits(given, &words);
    repeat_add_run_options(given, &words);
    return shell_finish(&words);
}

bool campaign_add_run(campaign *self, const outcome *result, const char *reproduce,
                      uint64_t wall_time_us) {
    run_record run = {.file = self->given->paths.items[0],
                      .scenario = self->name,
                      .seed = self->given->seed,
                      .game = self->given->paths.items[0],
                      .reproduce = reproduce,
                      .wall_time_us = wall_time_us};
    record_outcome(&run, result);
    tally_add_error(&self->counted, results_add(&self->stored, &run));
    tally_add_run(&self->counted, &run);
    tally_end_scenario(&self->counted, self->name);
    bool fails = run_outcome_of(&run) == RUN_FAILED;
    record_release(&run);
    fflush(stdout);
    return fails;
}

void campaign_warn(campaign *self, char *message) {
    size_t before = self->counted.warnings.warnings.count;
    outcome_warn(&self->counted.warnings, "%s", message);
    if (self->counted.warnings.warnings.count > before && !self->given->json) {
        console_verdict(stdout, VERDICT_WARNING, "%s: %s", self->name, message);
    }
    free(message);
}
