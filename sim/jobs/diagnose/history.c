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

void conclude_side_effect(inquiry *self) {
    self->cause = "side-effect";
    explain(self, "Machines call save, hash and describe at different times, so those must leave "
                  "the match as it is.");
}

static void name_observers(const inquiry *self) {
    for (observer one = OBSERVER_SAVE; one & OBSERVERS_ALL; one <<= 1) {
        if (trial_run(&self->bench, (trial){self->base, .extra_calls = one}, NULL) == TRIAL_SHOWS) {
            explain(self, "%s changes something that affects the match.", observer_name(one));
            testify(self, "the same with only an extra %s: %s", observer_name(one), self->effect);
        }
    }
}

bool blame_extra_calls(inquiry *self) {
    trial setup = {self->base, .extra_calls = OBSERVERS_ALL, .has_full_timeout = true};
    trial_result shown;
    if (trial_run(&self->bench, setup, &shown) != TRIAL_SHOWS) {
        return false;
    }
    testify(self, "identical machines, no rollback, an extra snapshot %s each tick: %s",
            self->bench.snapshots_after_tick ? "after" : "before", self->effect);
    if (!name_side_effects(self, shown.tick)) {
        name_observers(self);
    }
    conclude_side_effect(self);
    return true;
}

// Equal machines whose states differ after a load have shown that the load missed something, but
// not where that lies. A crash or a hang has not: the load itself may have done the damage.
static void explain_unnamed_state(inquiry *self, unsigned history, bool is_adapter) {
    if (self->bench.symptom != FINDING_DESYNC) {
        explain(self, "No variable was found that accounts for the %s.", self->effect);
        return;
    }
    self->cause = "unsaved-state";
    explain(self, "The simulation reads state that %s.",
            history & FACTOR_PAST         ? "is left from before the match"
            : history & FACTOR_OTHER_SIDE ? "the program's server and client share"
                                          : "a load doesn't bring back");
    explain(self, "No variable was found that accounts for it: look for %s.",
            !is_adapter ? "what systems keep outside the world"
            : history & (FACTOR_PAST | FACTOR_OTHER_SIDE)
                ? "what outlasts or is shared by instances"
                : "what `save` or `load` leaves out");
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
    if (blame_float_mode(self, live, &shown) ||
        (shown.is_adapter && !(history & FACTOR_FRAMES) && blame_extra_calls(self))) {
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
               !blame_any_address(self, history, &shown) && !trial_was_cut_short(&self->bench)) {
        explain_unnamed_state(self, history, shown.is_adapter);
    }
}
