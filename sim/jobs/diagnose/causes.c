// The order of the experiments.
//
// Traits come before history. A game that reads a clock or rand usually fails under rollback as
// well, but saving more state would not mend it, so that is not what its author needs to hear.
#include "diagnose/inquiry.h"

#include <stdlib.h>

enum {
    SLOW_STEP_MARGIN = 8 // how many times longer than in a plain run a step may take, and not hang
};

__attribute__((format(printf, 3, 0))) static void
write_line(FILE *out, const char *indent, const char *format, va_list arguments) {
    char *line = must_vformat(format, arguments);
    fprintf(out, "\n%s%s", indent, line);
    free(line);
}

void explain(const inquiry *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(self->explanation, "", format, arguments);
    va_end(arguments);
}

void testify(const inquiry *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(self->evidence, "  ", format, arguments);
    va_end(arguments);
}

bool shows_with(const inquiry *self, unsigned factors) {
    return trial_run(&self->bench, (trial){.live = self->base | factors}, NULL) == TRIAL_SHOWS;
}

const char *factor_name(factor one) {
    switch (one) {
    case FACTOR_HEAP_FILL: return "the contents of uninitialized heap memory";
    case FACTOR_STACK_FILL: return "the contents of uninitialized stack memory";
    case FACTOR_CLOCK: return "the clock";
    case FACTOR_IDENTITY: return "the process id, host name and user";
    case FACTOR_RANDOM: return "the system's random numbers";
    case FACTOR_HEAP_ORDER: return "the order of heap blocks";
    case FACTOR_PLACE: return "the addresses of code and data";
    case FACTOR_LOADS: return "loading the server's save";
    case FACTOR_ROLLBACKS: return "rollback";
    case FACTOR_OTHER_SIDE: return "running a server and a client in one program";
    case FACTOR_FRAMES: return "running frames";
    default: return "what the program did before the match";
    }
}

// The use of another machine's memory needs no experiment, but where the pointer came from does.
static void blame_foreign_pointer(inquiry *self) {
    self->cause = "address";
    if (trial_run(&self->bench, (trial){.live = FACTORS_ENVIRONMENT}, NULL) == TRIAL_CLEAN) {
        explain(self, "A loaded save holds a pointer into another machine's memory.");
        testify(self, "original environments, no save loaded: no %s", self->effect);
    }
}

// Drops each factor that the symptom can do without, the least telling first.
static unsigned find_needed(const inquiry *self) {
    unsigned needed = self->present & ~self->base;
    for (unsigned one = FACTOR_PAST; one; one >>= 1) {
        if (needed & one && shows_with(self, needed & ~one)) {
            needed &= ~one;
        }
    }
    return needed;
}

static unsigned find_single_history(const inquiry *self) {
    for (unsigned one = FACTOR_LOADS; one <= FACTOR_PAST; one <<= 1) {
        if (one & self->present & ~self->base && shows_with(self, one)) {
            return one;
        }
    }
    return 0;
}

static void explain_unrepeatable(const inquiry *self) {
    explain(self, "Two runs differ even with identical inputs, memory contents, addresses, clocks "
                  "and random numbers.");
    const sandbox_image *image = self->bench.image;
    for (size_t i = 0; sandbox_image_hazard(image, i); i++) {
        explain(self, "Possible cause: %s.", sandbox_image_hazard(image, i));
    }
    static const char *const openers[] = {"fopen", "fopen64", "open", "open64", "openat"};
    for (size_t i = 0; i < sizeof openers / sizeof *openers; i++) {
        if (sandbox_image_imports(image, openers[i])) {
            explain(self, "Possible cause: the game can open files, which all machines share.");
            break;
        }
    }
}

// In a game that varies by itself, any experiment might seem to show anything.
static bool is_repeatable(const inquiry *self, const trial_result *real) {
    trial_result again;
    trial_run(&self->bench, (trial){.live = self->present}, &again);
    return trial_was_cut_short(&self->bench) ||
           (again.verdict == real->verdict && again.suspect_hash == real->suspect_hash);
}

static void explain_constant(inquiry *self, const trial_result *plain) {
    if (self->bench.symptom == FINDING_DESYNC) {
        explain_unrepeatable(self);
    } else if (!blame_any_fill(self, plain) && !(self->base & FACTORS_HISTORY)) {
        explain(self, "The same inputs cause this %s on any machine, even without rollback.",
                self->effect);
    }
}

// A refusal alone proves nothing, as a game may try for a large block and do without.
static bool blame_heap_limit(inquiry *self, const trial_result *real) {
    trial setup = {.live = self->present, .has_larger_heap = true};
    if (!*real->refusal || trial_run(&self->bench, setup, NULL) != TRIAL_CLEAN) {
        return false;
    }
    self->cause = "out-of-memory";
    if (!self->names_refusal) {
        explain(self, "%s", real->refusal);
    }
    testify(self, "original environments, larger heap: no %s", self->effect);
    return true;
}

// A plain run gets the full timeout, and shows how long the step that hung may rightly take.
static trial_verdict run_plain(inquiry *self, trial_result *plain) {
    trial_bench *bench = &self->bench;
    trial_run(bench, (trial){.live = self->base, .has_full_timeout = true}, plain);
    uint64_t slow_us = SLOW_STEP_MARGIN * plain->last_step_us;
    if (plain->verdict == TRIAL_CLEAN && bench->hang_timeout_us &&
        bench->hang_timeout_us < slow_us) {
        bench->hang_timeout_us = slow_us < trial_timeout_us(bench->run) ? slow_us : 0;
    }
    return plain->verdict;
}

void find_cause(inquiry *self, const trial_result *real) {
    if (real->used_foreign_pointer) {
        blame_foreign_pointer(self);
        return;
    }
    if (!is_repeatable(self, real)) {
        explain_unrepeatable(self);
        return;
    }
    if (blame_heap_limit(self, real)) {
        return;
    }
    trial_result plain;
    if (run_plain(self, &plain) == TRIAL_SHOWS) {
        explain_constant(self, &plain);
        return;
    }
    if (blame_trait(self, FACTORS_ENVIRONMENT, 0)) {
        return;
    }
    unsigned needed = plain.verdict == TRIAL_CLEAN ? find_single_history(self) : 0;
    needed = needed ? needed : find_needed(self);
    if (trial_was_cut_short(&self->bench)) {
        return;
    }
    if (needed & FACTORS_ENVIRONMENT) {
        unsigned first = needed & -needed;
        blame_trait(self, first, needed & ~first);
    } else if (needed && plain.verdict == TRIAL_CLEAN) {
        blame_history(self, needed);
    }
}
