// The causes that lie in what a machine did: loads, rollbacks, frames and earlier matches.
#include "diagnose/inquiry.h"

static bool goes(const inquiry *self, trial setup) {
    return trial_run(&self->bench, setup, NULL) == TRIAL_CLEAN;
}

static bool blame_float_mode(inquiry *self, unsigned live, const trial_result *shown) {
    if (!shown->float_modes_differ || !goes(self, (trial){live, .copy_float_mode = true})) {
        return false;
    }
    bool is_suspects = *shown->float_changes[1].words;
    const float_change *change = &shown->float_changes[is_suspects];
    self->cause = "float-environment";
    explain(self, "After %s on \"%s\", %s, and later ticks compute in that mode.", change->code,
            is_suspects ? self->bench.suspect_name : self->bench.control_name, change->words);
    testify(self, "with only the floating-point mode made equal before each tick, the %s goes",
            self->effect);
    if (trial_run(&self->bench, (trial){.float_mode = &shown->suspect_mode}, NULL) == TRIAL_SHOWS) {
        testify(self, "with all else equal, that mode alone gives it");
    }
    return true;
}

// A game that seeds rand gets the same numbers everywhere, until a load leaves its state behind.
static bool blame_seeded_random(inquiry *self, unsigned live) {
    if (!goes(self, (trial){live, .reseed = RESEED_ALIKE})) {
        return false;
    }
    self->cause = "random";
    explain_sites(self, SANDBOX_SOURCE_RANDOM, 0,
                  ", whose state lies in the C library, where no save has it.");
    testify(self, "with the generator seeded alike before each tick, the %s goes", self->effect);
    if (trial_run(&self->bench, (trial){.reseed = RESEED_APART}, NULL) == TRIAL_SHOWS) {
        testify(self, "with all else equal, other seeds there give it");
    }
    return true;
}

static bool blame_is_replay(inquiry *self, unsigned live) {
    if (!goes(self, (trial){live, .hide_replays = true})) {
        return false;
    }
    self->cause = "presentation";
    explain(self, "The simulation depends on rtk_host_is_replay, which differs between machines.");
    testify(self, "with that always false, the %s goes", self->effect);
    return true;
}

static bool changes_outcome(const inquiry *self, trial setup, const trial_result *shown) {
    trial_result changed;
    return trial_run(&self->bench, setup, &changed) != TRIAL_BROKEN &&
           (changed.verdict != shown->verdict || changed.suspect_hash != shown->suspect_hash);
}

static bool explain_frames(const inquiry *self, unsigned live, const trial_result *shown) {
    const struct {
        trial setup;
        const char *what;
    } ways[] = {
        {{live, .frames = FRAMES_SHORTER}, "the frame length"},
        {{live, .frames = FRAMES_OTHER_PLAYER}, "the local player"},
        {{.live = live | FACTOR_CLOCK}, "the clock"},
        {{.live = live | FACTOR_RANDOM}, "the system's random numbers"},
    };
    bool is_explained = false;
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        if (changes_outcome(self, ways[i].setup, shown)) {
            explain(self, "Frames feed %s into the simulation.", ways[i].what);
            testify(self, "changing only %s changes the match", ways[i].what);
            is_explained = true;
        }
    }
    return is_explained;
}

static void explain_unnamed_state(const inquiry *self, unsigned history, bool is_adapter) {
    explain(self, "The simulation reads state that %s.",
            history & FACTOR_PAST         ? "is left from before the match"
            : history & FACTOR_OTHER_SIDE ? "the program's server and client share"
                                          : "a load doesn't bring back");
    explain(self, "No variable accounts for it, so it lies on the heap or in a library%s.",
            is_adapter ? ": look for what `save` or `load` leaves out"
                       : ": look for a global pointer or container, such as a std::map");
}

static void testify_to_history(const inquiry *self, unsigned history) {
    unsigned last = history;
    while (last & (last - 1)) {
        last &= last - 1;
    }
    testify(self, "with the machines made equal, %s%s gives the %s", last == history ? "just " : "",
            factor_name(last), self->effect);
    // All other history brings loads with it, and a load does what a rollback does.
    unsigned dropped = last == FACTOR_LOADS ? FACTORS_HISTORY : last;
    if (goes(self, (trial){.live = self->present & ~dropped})) {
        testify(self, "with the machines as they were but %s, it goes",
                last == FACTOR_LOADS ? "no load or rollback" : "without that");
    }
}

void blame_history(inquiry *self, unsigned history) {
    unsigned live = self->base | history;
    trial_result shown;
    if (trial_run(&self->bench, (trial){.live = live}, &shown) != TRIAL_SHOWS) {
        return;
    }
    self->culprits = history;
    testify_to_history(self, history);
    if (blame_float_mode(self, live, &shown)) {
        return;
    }
    bool is_named = blame_globals(self, history, shown.tick);
    if (!is_named && blame_seeded_random(self, live)) {
        return;
    }
    if (history & FACTOR_FRAMES) {
        self->cause = "presentation";
        if (!explain_frames(self, live, &shown) && !is_named) {
            explain(self, "Frames write to something that the simulation reads.");
        }
    } else if (!is_named && !(shown.is_adapter && blame_is_replay(self, live)) &&
               !blame_any_address(self, history, &shown) && !trial_time_is_up(&self->bench)) {
        self->cause = "unsaved-state";
        explain_unnamed_state(self, history, shown.is_adapter);
    }
}
