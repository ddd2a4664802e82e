// The causes that lie in what a machine did: loads, rollbacks, frames and earlier matches.
#include "diagnose/inquiry.h"

#include <string.h>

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
    testify(self, "floating-point mode made identical before each tick: no %s", self->effect);
    if (trial_run(&self->bench, (trial){.float_mode = &shown->suspect_mode}, NULL) == TRIAL_SHOWS) {
        testify(self, "identical environments except for that mode: %s", self->effect);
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
                  ", whose state is in the C library, so no save includes it.");
    testify(self, "the same random seed before each tick: no %s", self->effect);
    if (trial_run(&self->bench, (trial){.reseed = RESEED_APART}, NULL) == TRIAL_SHOWS) {
        testify(self, "identical environments except for that seed: %s", self->effect);
    }
    return true;
}

static bool blame_is_replay(inquiry *self, unsigned live) {
    if (!goes(self, (trial){live, .hide_replays = true})) {
        return false;
    }
    self->cause = "presentation";
    explain(self, "The simulation depends on rtk_host_is_replay, which differs between machines.");
    testify(self, "rtk_host_is_replay always false: no %s", self->effect);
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
            explain(self, "Code that runs every frame passes %s into the simulation.",
                    ways[i].what);
            testify(self, "only %s changed: the match ends differently", ways[i].what);
            is_explained = true;
        }
    }
    return is_explained;
}

void conclude_side_effect(inquiry *self) {
    self->cause = "side-effect";
    explain(self, "Machines call save, hash and describe at different times, so those functions "
                  "must not change the match.");
}

static void name_observers(const inquiry *self) {
    for (observer one = OBSERVER_SAVE; one & OBSERVERS_ALL; one <<= 1) {
        if (trial_run(&self->bench, (trial){self->base, .extra_calls = one}, NULL) == TRIAL_SHOWS) {
            explain(self, "%s changes something that affects the match.", observer_name(one));
            testify(self, "identical environments, no rollback, only an extra call of %s: %s",
                    observer_name(one), self->effect);
        }
    }
}

bool blame_extra_calls(inquiry *self) {
    trial setup = {self->base, .extra_calls = OBSERVERS_ALL, .has_full_timeout = true};
    trial_result shown;
    if (trial_run(&self->bench, setup, &shown) != TRIAL_SHOWS) {
        return false;
    }
    testify(self, "identical environments, no rollback, an extra snapshot %s each tick: %s",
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
        explain(self, "No variable was found that explains the %s.", self->effect);
        return;
    }
    self->cause = "unsaved-state";
    explain(self, "The simulation reads state that %s.",
            history & FACTOR_PAST         ? "is left over from before the match"
            : history & FACTOR_OTHER_SIDE ? "the program's server and client share"
                                          : "loading a save doesn't restore");
    explain(self, "No variable was found that holds it. Look for %s.",
            !is_adapter ? "data that systems keep outside components and singletons"
            : history & (FACTOR_PAST | FACTOR_OTHER_SIDE)
                ? "data that outlives an instance of the game, or that instances share"
                : "data that `save` or `load` leaves out");
}

// How an experiment that includes or excludes one kind of history is described.
static const char *history_condition(unsigned one, bool is_included) {
    switch (one) {
    case FACTOR_LOADS: return is_included ? "the server's save loaded" : "no load or rollback";
    case FACTOR_ROLLBACKS: return is_included ? "rollback enabled" : "rollback disabled";
    case FACTOR_FRAMES: return is_included ? "frames enabled" : "frames disabled";
    case FACTOR_OTHER_SIDE:
        return is_included ? "server and client in one program"
                           : "server and client in separate programs";
    default:
        return is_included ? "the program's activity before the match included"
                           : "a freshly started program";
    }
}

static void testify_to_history(const inquiry *self, unsigned history) {
    char conditions[TRIAL_TEXT_BYTES] = "";
    unsigned last = 0;
    for (unsigned one = FACTOR_LOADS; one <= history; one <<= 1) {
        size_t used = strlen(conditions);
        if (history & one) {
            format_into(conditions + used, sizeof conditions - used, ", %s",
                        history_condition(one, true));
            last = one;
        }
    }
    testify(self, "identical environments%s: %s", conditions, self->effect);
    // All other history includes loads, and a load has the same effect as a rollback.
    unsigned dropped = last == FACTOR_LOADS ? FACTORS_HISTORY : last;
    if (goes(self, (trial){.live = self->present & ~dropped})) {
        testify(self, "original environments, %s: no %s", history_condition(last, false),
                self->effect);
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
            explain(self,
                    "Code that runs every frame writes to something that the simulation reads.");
        }
    } else if (!is_named && !(shown.is_adapter && blame_is_replay(self, live)) &&
               !blame_any_address(self, history, &shown) && !trial_was_cut_short(&self->bench)) {
        explain_unnamed_state(self, history, shown.is_adapter);
    }
}
