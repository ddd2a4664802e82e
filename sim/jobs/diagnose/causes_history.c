// Finds causes in a machine's history: loads, rollbacks, frames and earlier matches.
#include "diagnose/diagnosis.h"

#include <string.h>

static bool passes(const diagnosis *self, experiment setup) {
    return experiment_run(&self->common, setup, NULL) == EXPERIMENT_PASSES;
}

static bool blame_float_mode(diagnosis *self, unsigned factors, const experiment_result *failing) {
    if (!failing->float_modes_differ ||
        !passes(self, (experiment){factors, .copy_float_mode = true})) {
        return false;
    }
    bool is_suspects = *failing->float_changes[1].description;
    const float_change *change = &failing->float_changes[is_suspects];
    self->cause = "float-environment";
    explain(self, "After %s on \"%s\", %s, and later ticks compute in that mode.", change->code,
            is_suspects ? self->common.suspect_name : self->common.control_name,
            change->description);
    add_evidence(self, "floating-point mode made identical before each tick: no %s",
                 self->failure_name);
    if (experiment_run(&self->common, (experiment){.float_mode = &failing->suspect_mode}, NULL) ==
        EXPERIMENT_REPRODUCES) {
        add_evidence(self, "identical environments except for that mode: %s", self->failure_name);
    }
    return true;
}

// A game that seeds rand gets the same numbers on every machine, but a load doesn't restore the
// generator's state.
static bool blame_seeded_random(diagnosis *self, unsigned factors) {
    if (!passes(self, (experiment){factors, .reseed = RESEED_IDENTICALLY})) {
        return false;
    }
    self->cause = "random";
    explain_sites(self, SANDBOX_SOURCE_RANDOM, 0,
                  ", whose state is in the C library, so no save includes it.");
    add_evidence(self, "the same random seed before each tick: no %s", self->failure_name);
    if (experiment_run(&self->common, (experiment){.reseed = RESEED_DIFFERENTLY}, NULL) ==
        EXPERIMENT_REPRODUCES) {
        add_evidence(self, "identical environments except for that seed: %s", self->failure_name);
    }
    return true;
}

static bool blame_is_replay(diagnosis *self, unsigned factors) {
    if (!passes(self, (experiment){factors, .hide_replays = true})) {
        return false;
    }
    self->cause = "presentation";
    explain(self, "The simulation depends on rtk_host_is_replay, which differs between machines.");
    add_evidence(self, "rtk_host_is_replay always false: no %s", self->failure_name);
    return true;
}

static bool changes_outcome(const diagnosis *self, experiment setup,
                            const experiment_result *failing) {
    experiment_result changed;
    return experiment_run(&self->common, setup, &changed) != EXPERIMENT_INCONCLUSIVE &&
           (changed.verdict != failing->verdict || changed.suspect_hash != failing->suspect_hash);
}

static bool explain_frames(const diagnosis *self, unsigned factors,
                           const experiment_result *failing) {
    const struct {
        experiment setup;
        const char *what;
    } ways[] = {
        {{factors, .frames = FRAMES_SHORTER}, "the frame length"},
        {{factors, .frames = FRAMES_OTHER_PLAYER}, "the local player"},
        {{.factors = factors | FACTOR_CLOCK}, "the clock"},
        {{.factors = factors | FACTOR_RANDOM}, "the system's random numbers"},
    };
    bool is_explained = false;
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        if (changes_outcome(self, ways[i].setup, failing)) {
            explain(self, "Code that runs every frame passes %s into the simulation.",
                    ways[i].what);
            add_evidence(self, "only %s changed: the match ends differently", ways[i].what);
            is_explained = true;
        }
    }
    return is_explained;
}

static void name_callbacks(const diagnosis *self) {
    for (read_callback one = CALLBACK_SAVE; one & CALLBACKS_ALL; one <<= 1) {
        if (experiment_run(&self->common, (experiment){self->base, .extra_calls = one}, NULL) ==
            EXPERIMENT_REPRODUCES) {
            explain(self, "%s changes something that affects the match.", read_callback_name(one));
            add_evidence(self, "identical environments, no rollback, only an extra call of %s: %s",
                         read_callback_name(one), self->failure_name);
        }
    }
}

bool blame_extra_calls(diagnosis *self) {
    experiment setup = {self->base, .extra_calls = CALLBACKS_ALL, .has_full_timeout = true};
    experiment_result failing;
    if (experiment_run(&self->common, setup, &failing) != EXPERIMENT_REPRODUCES) {
        return false;
    }
    add_evidence(self, "identical environments, no rollback, an extra snapshot %s each tick: %s",
                 self->common.snapshots_after_tick ? "after" : "before", self->failure_name);
    if (!name_side_effects(self, failing.tick)) {
        name_callbacks(self);
    }
    conclude_side_effect(self);
    return true;
}

// If identical machines differ after a load, the load missed some state, even if its variable is
// unknown. A crash or a hang doesn't prove that, as the load itself may have damaged something.
static void explain_unnamed_state(diagnosis *self, unsigned history, bool is_adapter) {
    if (self->common.failure_kind != FINDING_DESYNC) {
        explain(self, "No variable was found that explains the %s.", self->failure_name);
        return;
    }
    self->cause = "unsaved-state";
    explain(self, "The simulation reads state that %s.",
            history & FACTOR_BEFORE_MATCH ? "is left over from before the match"
            : history & FACTOR_OTHER_SIDE ? "the program's server and client share"
                                          : "loading a save doesn't restore");
    explain(self, "No variable was found that holds it. Look for %s.",
            !is_adapter ? "data that systems keep outside components and singletons"
            : history & (FACTOR_BEFORE_MATCH | FACTOR_OTHER_SIDE)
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

static void add_history_evidence(const diagnosis *self, unsigned history) {
    char conditions[LONG_TEXT_BYTES] = "";
    unsigned last = 0;
    for (unsigned one = FACTOR_LOADS; one <= history; one <<= 1) {
        size_t used = strlen(conditions);
        if (history & one) {
            format_into(conditions + used, sizeof conditions - used, ", %s",
                        history_condition(one, true));
            last = one;
        }
    }
    add_evidence(self, "identical environments%s: %s", conditions, self->failure_name);
    // All other history includes loads, and a load has the same effect as a rollback.
    unsigned dropped = last == FACTOR_LOADS ? FACTORS_HISTORY : last;
    if (passes(self, (experiment){.factors = self->present & ~dropped})) {
        add_evidence(self, "original environments, %s: no %s", history_condition(last, false),
                     self->failure_name);
    }
}

void blame_history(diagnosis *self, unsigned history) {
    unsigned factors = self->base | history;
    experiment_result failing;
    if (experiment_run(&self->common, (experiment){.factors = factors}, &failing) !=
        EXPERIMENT_REPRODUCES) {
        return;
    }
    self->needed_factors = history;
    // A lockstep game loads nothing. It is only told that it is catching up.
    if (failing.is_lockstep && history == FACTOR_LOADS && blame_is_replay(self, factors)) {
        return;
    }
    add_history_evidence(self, history);
    if (blame_float_mode(self, factors, &failing) || blame_files(self, factors, &failing) ||
        (failing.is_adapter && !(history & FACTOR_FRAMES) && blame_extra_calls(self))) {
        return;
    }
    if (blame_script(self, failing.tick)) {
        return;
    }
    bool is_named = blame_carriers(self, history, &failing);
    if (!is_named && blame_seeded_random(self, factors)) {
        return;
    }
    if (history & FACTOR_FRAMES) {
        self->cause = "presentation";
        if (!explain_frames(self, factors, &failing) && !is_named) {
            explain(self,
                    "Code that runs every frame writes to something that the simulation reads.");
        }
    } else if (!is_named && !(failing.is_adapter && blame_is_replay(self, factors)) &&
               !blame_any_address(self, history, &failing) &&
               !experiment_was_cut_short(&self->common)) {
        explain_unnamed_state(self, history, failing.is_adapter);
    }
}
