// Sets up a diagnosis from a trace, and collects the text of its conclusions.
#include "diagnose/diagnosis.h"

#include <stdlib.h>
#include <string.h>

void replace_text(const char **text, const char *next) {
    char *copy = must_copy(next);
    free((char *)*text);
    *text = copy;
}

static unsigned factors_of(const step_list *suspect) {
    unsigned present = FACTORS_ENVIRONMENT;
    for (size_t i = 0; i < suspect->steps.count; i++) {
        const listed_step *each = &suspect->steps.items[i];
        present |= each->needs;
        present |= each->step.kind == RTK_STEP_WORLD && !each->needs ? FACTOR_LOADS : 0;
    }
    return present;
}

// Reproducing a crash in a frame or a load always needs that frame or load.
static unsigned base_of(const step_list *suspect, unsigned present) {
    const listed_step *last = &suspect->steps.items[suspect->steps.count - 1];
    rtk_step_kind kind = last->step.kind;
    return last->needs              ? last->needs
           : kind == RTK_STEP_WORLD ? FACTOR_LOADS
           : kind == RTK_STEP_START || kind == RTK_STEP_TICK
               ? 0
               : (present & FACTORS_HISTORY) | FACTOR_BEFORE_MATCH;
}

void diagnosis_set_up(diagnosis *self) {
    static const char *const effects[FINDING_KIND_COUNT] = {[FINDING_DESYNC] = "desync",
                                                            [FINDING_CRASH] = "crash",
                                                            [FINDING_HANG] = "hang",
                                                            [FINDING_INVARIANT] = "failure"};
    const replay_divergence *at = self->at;
    experiment_context *common = &self->common;
    const run_metadata *metadata = &common->run->metadata;
    bool is_desync = common->failure_kind == FINDING_DESYNC;
    common->suspect = step_list_of_machine(common->run, at->machine, at->side, at->step);
    common->suspect.settled_tick = is_desync ? at->tick : common->suspect.settled_tick;
    common->control = step_list_of_reference(common->run, &common->suspect);
    common->control_environment = metadata->environment.items[common->control.machine];
    common->suspect_environment = metadata->environment.items[at->machine];
    common->control_name = rtk_trace_machine_name(common->run->trace, common->control.machine);
    common->suspect_name = rtk_trace_machine_name(common->run->trace, at->machine);
    self->failure_name = effects[common->failure_kind];
    self->present = factors_of(&common->suspect);
    if (at->other_is_reference && is_desync) {
        common->control_environment = metadata->reference_environment;
        common->control_name = "reference";
    } else if (at->other_is_reference) {
        common->suspect_environment = metadata->reference_environment;
        common->suspect_name = "reference";
        self->present = FACTORS_ENVIRONMENT;
    }
    if (!is_desync && common->suspect.steps.count) {
        self->base = base_of(&common->suspect, self->present);
        self->present |= self->base;
    }
}

// ---- The text

void diagnosis_open_texts(diagnosis *self) {
    self->explanation = must_have(open_memstream(&self->texts[0], &self->text_sizes[0]));
    self->evidence = must_have(open_memstream(&self->texts[1], &self->text_sizes[1]));
}

void diagnosis_write(diagnosis *self, const char *opening, finding *found) {
    fclose(self->explanation);
    fclose(self->evidence);
    const size_t *sizes = self->text_sizes;
    char *detail =
        must_format("%s%.*s%s%.*s", opening ? opening : "", (int)sizes[0], self->texts[0],
                    sizes[1] ? "\nshown by experiment:" : "", (int)sizes[1], self->texts[1]);
    replace_text(&found->detail, *detail ? detail + (*detail == '\n') : NULL);
    replace_text(&found->cause, self->cause ? self->cause : found->cause);
    replace_text(&found->culprit_name, self->culprit_name);
    replace_text(&found->culprit_written_at, self->written_at);
    replace_text(&found->culprit_read_at, self->read_at);
    free(self->culprit_name);
    free(self->written_at);
    free(self->read_at);
    free(detail);
    free(self->texts[0]);
    free(self->texts[1]);
}

__attribute__((format(printf, 3, 0))) static void
write_line(FILE *out, const char *indent, const char *format, va_list arguments) {
    char *line = must_vformat(format, arguments);
    fprintf(out, "\n%s%s", indent, line);
    free(line);
}

void explain(const diagnosis *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(self->explanation, "", format, arguments);
    va_end(arguments);
}

void add_evidence(const diagnosis *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(self->evidence, "  ", format, arguments);
    va_end(arguments);
}

static char *copy_unless_empty(const char *text) {
    return text && *text ? must_copy(text) : NULL;
}

void name_culprit(diagnosis *self, const char *name, const char *written_at, const char *read_at) {
    if (!self->culprit_name && !self->written_at && !self->read_at) {
        self->culprit_name = copy_unless_empty(name);
        self->written_at = copy_unless_empty(written_at);
        self->read_at = copy_unless_empty(read_at);
    }
}

bool reproduces_with(const diagnosis *self, unsigned factors) {
    return experiment_run(&self->common, (experiment){.factors = self->base | factors}, NULL) ==
           EXPERIMENT_REPRODUCES;
}

const char *factor_name(factor one) {
    switch (one) {
    case FACTOR_HEAP_FILL: return "the contents of uninitialized heap memory";
    case FACTOR_STACK_FILL: return "the contents of uninitialized stack memory";
    case FACTOR_CLOCK: return "the clock";
    case FACTOR_IDENTITY: return "the process id and host name";
    case FACTOR_RANDOM: return "the system's random numbers";
    case FACTOR_HEAP_ORDER: return "the order of heap blocks";
    case FACTOR_ADDRESSES: return "the addresses of code and data";
    case FACTOR_SCHEDULE: return "the order in which threads run";
    case FACTOR_LISTING: return "the order in which folders list their files";
    case FACTOR_SETTINGS: return "the user's folders, variables, locale and time zone";
    case FACTOR_LOADS: return "loading the server's save";
    case FACTOR_ROLLBACKS: return "rollback";
    case FACTOR_OTHER_SIDE: return "running a server and a client in one program";
    case FACTOR_FRAMES: return "running frames";
    default: return "what the program did before the match";
    }
}

const char *history_consequence(unsigned history) {
    return history & FACTOR_FRAMES         ? "which the simulation reads"
           : history & FACTOR_OTHER_SIDE   ? "which the program's server and client share"
           : history & FACTOR_BEFORE_MATCH ? "which keeps its value from before the match"
                                           : "which a rollback or load doesn't restore";
}
