// Observes and controls what a game reads from its machine: clocks, random numbers and the
// floating-point mode.
#include "base/digest.h"
#include "diagnose/runner.h"
#include "sandbox/outer_caller.h"

// Far enough from other readings to change seconds, milliseconds and microseconds alike.
#define VARIED_TIME_US UINT64_C(98765432101)

// A VM reads the clock in one place for all its scripts, so a call in a library that has no lines
// is told apart by the game's own call into that library.
typedef struct caller_pair {
    const void *direct, *outer;
} caller_pair;

static caller_pair callers_of(const sandbox_usage *use) {
    return (caller_pair){use->caller, sandbox_current() ? sandbox_outer_caller(use->caller) : NULL};
}

static uint64_t offset_of(caller_pair callers) {
    return sandbox_owner_of((uintptr_t)callers.outer).offset << 32 |
           sandbox_owner_of((uintptr_t)callers.direct).offset;
}

static void keep_site(const runner *run, sandbox_source source, const sandbox_usage *use,
                      uint64_t offset) {
    experiment_result *result = run->result;
    for (size_t i = 0; i < result->site_count; i++) {
        if (result->sites[i].offset == offset && result->sites[i].source == source) {
            return;
        }
    }
    if (result->site_count == MAX_CALL_SITES) {
        return;
    }
    call_site *site = &result->sites[result->site_count++];
    *site = (call_site){.source = source, .offset = offset};
    FORMAT_INTO(site->function, "%s", use->function);
    FORMAT_INTO(site->code, "%s", running_code(run));
}

// Reading debug information needs more stack and time than a call into the game has, so it is done
// between calls.
static void locate_sites(const runner *run, const caller_pair *callers, size_t from) {
    for (size_t i = from; i < run->result->site_count; i++) {
        source_frame frame, outer;
        if (!sandbox_locate(callers[i].direct, &frame)) {
            continue;
        }
        if (*frame.file) {
            FORMAT_INTO(run->result->sites[i].location, "%s:%d", file_name_of(frame.file),
                        frame.line);
        } else if (sandbox_locate(callers[i].outer, &outer) && *outer.file) {
            FORMAT_INTO(run->result->sites[i].location, "in %s, called from %s:%d",
                        *frame.function ? frame.function : frame.module, file_name_of(outer.file),
                        outer.line);
        } else {
            FORMAT_INTO(run->result->sites[i].location, "in %s",
                        *frame.function ? frame.function : frame.module);
        }
    }
}

// Each value depends only on the tick and on the number of earlier readings. At the varied call it
// also depends on which run this is.
static void vary(runner *run, sandbox_source source, const sandbox_usage *use) {
    uint64_t offset = offset_of(callers_of(use));
    bool is_varied = run->control && offset == run->setup->varied->offset;
    uint64_t tick = run->step->tick;
    run->uses++;
    if (source == SANDBOX_SOURCE_CLOCK) {
        uint64_t shift_us = VARIED_TIME_US + tick * 23457 + run->uses * 1009;
        sandbox_set_time(run->box, 0);
        sandbox_set_time(run->box, run->uses + (is_varied ? shift_us : 0));
    } else {
        sandbox_reseed(run->box, digest_number(digest_number(tick, run->uses), is_varied));
    }
}

static caller_pair callers[MAX_CALL_SITES];
static size_t located_count;

static void note_site(const runner *run, sandbox_source source, const sandbox_usage *use) {
    size_t before = run->result->site_count;
    caller_pair pair = callers_of(use);
    keep_site(run, source, use, offset_of(pair));
    if (run->result->site_count > before) {
        callers[before] = pair;
    }
}

static void on_use(void *context, sandbox_source source, const sandbox_usage *use) {
    runner *run = context;
    if (run->setup->find_sites) {
        note_site(run, source, use);
    }
    if (run->setup->varied && run->setup->varied->source == source) {
        vary(run, source, use);
    }
}

void sources_open(runner *run) {
    for (int source = 0; run->setup->find_sites && source < SANDBOX_SOURCE_COUNT; source++) {
        sandbox_usage use = sandbox_get_usage(run->box, (sandbox_source)source);
        if (use.count) {
            note_site(run, (sandbox_source)source, &use);
        }
    }
    if (run->setup->find_sites || run->setup->varied) {
        sandbox_watch_usage(run->box, on_use, run);
    }
    run->mode = sandbox_get_environment(run->box)->float_mode;
    sources_observe(run);
}

void sources_observe(runner *run) {
    sandbox_float_mode mode = sandbox_get_float_mode(run->box);
    if (mode.mxcsr != run->mode.mxcsr || mode.x87 != run->mode.x87) {
        float_change *change = &run->result->float_changes[run->control != NULL];
        const char *description = sandbox_float_mode_change(run->box);
        run->mode = mode;
        if (description) {
            FORMAT_INTO(change->description, "%s", description);
            FORMAT_INTO(change->code, "%s", running_code(run));
        }
    }
    if (!sandbox_current()) {
        locate_sites(run, callers, located_count);
        located_count = run->result->site_count;
    }
}

static bool is_ticking(const runner *run) {
    return run->is_own && run->step->kind == RTK_STEP_TICK;
}

void sources_apply(runner *run) {
    if (run->control && run->setup->float_mode && is_ticking(run)) {
        run->mode = *run->setup->float_mode;
        sandbox_set_float_mode(run->box, run->mode);
    }
}

void sources_before_step(runner *run) {
    const experiment *setup = run->setup;
    run->uses = 0;
    if (setup->reseed && run->step->kind == RTK_STEP_TICK) {
        bool is_different = setup->reseed == RESEED_DIFFERENTLY && run->control;
        sandbox_reseed(run->box, digest_number(run->step->tick, is_different));
    }
    tick_state *state = is_ticking(run) ? tick_state_at(run, run->step->tick) : NULL;
    if (!state) {
        return;
    }
    if (run->control && setup->copy_float_mode &&
        tick_state_at(run->control, run->step->tick)->mode.mxcsr) {
        run->mode = tick_state_at(run->control, run->step->tick)->mode;
        sandbox_set_float_mode(run->box, run->mode);
    }
    state->mode = run->mode;
}
