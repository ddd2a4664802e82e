// The Liveness check: a client's confirmed tick never goes back, no datagram is over 1,200 bytes,
// and within CHECKS_LIVENESS_BOUND_S of the faults' end all have converged. That means that each
// machine plays, its input and commands have reached the server, and it has confirmed and presented
// a tick that the server settled after that. Scripts wait for the same when they settle. At the
// end of a run, the forks of a match must also have merged.
//
// In a paused match, each machine must instead know of the pause, and have presented its tick.
//
// It requires nothing of a machine whose server is gone with no successor, nor of one that gives up
// and leaves its match.
#include "base/digest.h"
#include "checks/report.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    KEPT_PREDICTIONS = 256 // more than any prediction window
};

typedef struct prediction {
    uint32_t tick;
    uint64_t input; // a digest of the machine's own; 0 if there is no prediction
} prediction;

typedef struct liveness {
    prediction predictions[KEPT_PREDICTIONS];
    const checked_match *shown_match;
    uint32_t shown_tick; // the confirmed one, in the latest frame

    // While the machine settles, these three become true in order. The baseline marks the inputs
    // and commands that must reach the server.
    bool has_looped, has_baseline, input_arrived;
    const checked_match *baseline_match;
    uint32_t baseline_tick; // the last that it had an input for when the baseline was taken
    uint64_t baseline_commands;
} liveness;

liveness *liveness_create(void) {
    return must_allocate(1, sizeof(liveness));
}

void liveness_datagram(checked_machine *machine, size_t size_bytes) {
    if (size_bytes > RTK_MAX_DATAGRAM_BYTES) {
        check_fail(
            machine,
            (finding){.kind = FINDING_INVARIANT, .check = "liveness", .code = "datagram-too-large"},
            "sent a datagram of %zu bytes, which is over the limit of %d", size_bytes,
            RTK_MAX_DATAGRAM_BYTES);
    }
}

static uint64_t own_input(const checked_machine *machine, const rtk_note *note) {
    size_t size = rtk_game_get_info(machine->copy->game)->input_size;
    if (note->kind == RTK_NOTE_INPUT) {
        return digest_bytes(0, note->data, size) | 1;
    }
    uint32_t player = machine->info.player.number;
    return player && note->record->inputs
               ? digest_bytes(0, note->record->inputs + (player - 1) * size, size) | 1
               : 1;
}

// Its input has arrived once the server has run a new tick with the input that it chose for it.
static void follow_input(checked_machine *machine, const rtk_note *note) {
    liveness *state = machine->liveness;
    if (!state->has_baseline || state->input_arrived ||
        rtk_ticks_after(note->tick, state->baseline_tick) <= 0) {
        return;
    }
    prediction *predicted_input = &state->predictions[note->tick % KEPT_PREDICTIONS];
    bool known = predicted_input->input && predicted_input->tick == note->tick;
    if (note->kind == RTK_NOTE_CONFIRMED || note->kind == RTK_NOTE_DESYNC) {
        state->input_arrived = known ? predicted_input->input == own_input(machine, note)
                                     : machine->joined == machine->hosted;
    } else if ((note->predicted || note->kind == RTK_NOTE_INPUT) && !known) {
        *predicted_input = (prediction){note->tick, own_input(machine, note)};
    }
}

void liveness_note(checked_machine *machine, const rtk_note *note) {
    liveness *state = machine->liveness;
    if (note->kind == RTK_NOTE_FRAME_BEGIN) {
        state->shown_match = note->confirmed ? machine->joined : NULL;
        state->shown_tick = note->confirmed ? rtk_world_tick(note->confirmed) : 0;
    }
    if (note->kind == RTK_NOTE_TICK_BEGIN || note->kind == RTK_NOTE_INPUT ||
        note->kind == RTK_NOTE_CONFIRMED || note->kind == RTK_NOTE_DESYNC) {
        follow_input(machine, note);
    }
    if (machine->joined && (note->kind == RTK_NOTE_CONFIRMED || note->kind == RTK_NOTE_WORLD)) {
        int32_t step = rtk_ticks_after(note->tick, machine->confirmed_tick);
        if (note->kind == RTK_NOTE_CONFIRMED ? step != 1 : step < 0) {
            check_fail(machine,
                       violation("liveness", note->tick,
                                 step > 0 ? "confirmed-tick-skipped" : "confirmed-tick-went-back",
                                 NULL),
                       "%s: its confirmed tick went from %u to %u",
                       step > 0 ? "skipped ticks" : "confirmed a tick again",
                       machine->confirmed_tick, note->tick);
        }
    }
}

// The baseline is taken after a frame, since local code may turn a key into a command or a join.
void liveness_returned(checked_machine *machine, bool looped) {
    liveness *state = machine->liveness;
    state->has_looped |= looped;
    if (state->has_looped && machine->info.state == RTK_PLAYING &&
        (!state->has_baseline || state->baseline_match != machine->joined)) {
        *state = (liveness){
            .shown_match = state->shown_match,
            .shown_tick = state->shown_tick,
            .has_looped = true,
            .has_baseline = true,
            .input_arrived = !machine->info.player.number,
            .baseline_match = machine->joined,
            .baseline_tick = machine->info.predicted_tick + machine->info.queued_inputs,
            .baseline_commands = commands_sent(machine),
        };
    }
}

// ---- Finding a machine that lags

typedef struct lag {
    const checked_machine *machine; // NULL if no machine lags
    const char *check, *code, *subject;
    char text[160];
} lag;

__attribute__((format(printf, 3, 4))) static lag lags(const checked_machine *machine,
                                                      const char *code, const char *format, ...) {
    lag found = {.machine = machine, .check = "liveness", .code = code};
    va_list arguments;
    va_start(arguments, format);
    char *text = must_vformat(format, arguments);
    va_end(arguments);
    snprintf(found.text, sizeof found.text, "%s", text);
    free(text);
    return found;
}

static lag not_playing(const checked_machine *machine) {
    const char *state = rtk_state_name(machine->info.state);
    lag found = lags(machine, "not-playing", "is still %s", state);
    found.subject = state;
    return found;
}

static const char *describe_lag(checks *all, lag found) {
    if (!found.machine) {
        return NULL;
    }
    snprintf(all->lagging, sizeof all->lagging, "\"%s\" %s", found.machine->name, found.text);
    return all->lagging;
}

static bool migrates(const checked_machine *machine) {
    return rtk_game_get_info(machine->game)->host_migration;
}

// With `strict`, a machine is also awaited until it notices that its server is gone.
static bool is_awaited(const checked_machine *machine, bool strict) {
    if (!machine->running) {
        return false;
    }
    if (machine->joined) {
        const checked_match *match = machine->joined;
        return !match->over || epochs_latest(match) ||
               (strict && (!match->host->crashed || migrates(machine)));
    }
    const checked_machine *server = machine->info.hosting ? machine : machine->last_recipient;
    return strict || machine->info.state == RTK_IDLE ||
           machine->info.ending == RTK_ENDED_SUPERSEDED || !server ||
           (server->hosted && !server->hosted->over);
}

// The match that the machine is in or is joining, if that is paused.
static const checked_match *paused_match_of(const checked_machine *machine) {
    const checked_machine *server = machine->info.hosting ? machine : machine->last_recipient;
    const checked_match *match = machine->joined ? machine->joined : server ? server->hosted : NULL;
    return match && !match->over && match->pause.state.cause ? match : NULL;
}

// A player who isn't in the match yet can't play before it resumes, but may be what resumes it.
static bool waits_for_resume(const rtk_machine_info *info) {
    return info->pause.delays_join && !info->pause.until_join;
}

static bool has_all_players(const checked_match *match) {
    const checks *all = match->host->all;
    uint64_t absent = match->players;
    for (size_t i = 0; i < all->machines.count; i++) {
        const checked_machine *each = all->machines.items[i];
        if (each->running && each->joined == match && each->info.player.number) {
            absent &= ~(UINT64_C(1) << (each->info.player.number - 1));
        }
    }
    return !absent;
}

static lag pause_lag(const checked_machine *machine, const checked_match *match) {
    const rtk_machine_info *info = &machine->info;
    if (info->player.number || machine->joined ? machine->pacing.cause != match->pause.state.cause
                                               : !info->pause.cause) {
        return lags(machine, "pause-missed", "hasn't noticed that its match is paused");
    }
    if (match->pause.state.cause == RTK_PAUSED_FOR_PLAYERS && has_all_players(match)) {
        return lags(match->host, "return-missed",
                    "is still waiting for the saved match's players, who are all back");
    }
    return info->state == RTK_PLAYING || waits_for_resume(info) ? (lag){0} : not_playing(machine);
}

static lag delivery_lag(const checked_machine *machine) {
    const liveness *state = machine->liveness;
    if (!state->has_looped) {
        return lags(machine, "no-frame-run", "hasn't run a frame");
    }
    if (machine->info.state == RTK_IDLE) {
        return (lag){0};
    }
    if (machine->info.pause.is_requested) {
        return lags(machine, "pause-request-unanswered",
                    "has had no answer to its request to pause or resume");
    }
    if (paused_match_of(machine)) {
        return pause_lag(machine, paused_match_of(machine));
    }
    if (machine->info.state != RTK_PLAYING) {
        return not_playing(machine);
    }
    if (machine->joined && machine->joined->over) {
        return lags(machine, "match-end-missed", "hasn't noticed that its match is over");
    }
    if (!state->input_arrived) {
        return lags(machine, "input-not-confirmed", "hasn't had its input confirmed by the server");
    }
    const rtk_type *command = commands_waiting(machine, state->baseline_commands);
    if (command) {
        lag found = lags(machine, "command-not-run", "sent a command %s that the server hasn't run",
                         command->name);
        found.check = "ledger";
        found.subject = command->name;
        return found;
    }
    return (lag){0};
}

// A player that crashed keeps its player slot until the server's timeout, and isn't waited for.
static lag departure_lag(const checked_match *match) {
    const checks *all = match->host->all;
    uint64_t absent = match->over || match->pause.state.cause ? 0 : match->players;
    for (size_t i = 0; i < all->machines.count; i++) {
        const checked_machine *machine = all->machines.items[i];
        if (machine->joined == match && machine->info.player.number) {
            absent &= ~(UINT64_C(1) << (machine->info.player.number - 1));
        }
    }
    return absent ? lags(match->host, "departure-missed", "hasn't noticed that player %d left",
                         __builtin_ctzll(absent) + 1)
                  : (lag){0};
}

static lag presentation_lag(const checked_machine *machine) {
    checked_match *match = machine->joined ? machine->joined : machine->hosted;
    if (!match || match->over) {
        return (lag){0};
    }
    bool is_paused = match->pause.state.cause;
    if (!match->has_settle_tick || is_paused) {
        match->has_settle_tick = !is_paused;
        match->settle_tick = match->tick + !is_paused;
    }
    uint32_t tick = machine->joined ? machine->confirmed_tick : match->tick;
    if (rtk_ticks_after(tick, match->settle_tick) < 0) {
        return lags(machine, "confirmation-behind",
                    "is behind the server: it has confirmed tick %u, but not tick %u", tick,
                    match->settle_tick);
    }
    const liveness *state = machine->liveness;
    if (machine->joined && !machine->headless &&
        (state->shown_match != match ||
         rtk_ticks_after(state->shown_tick, match->settle_tick) < 0)) {
        return lags(machine, "presentation-behind",
                    "hasn't shown a frame since it confirmed tick %u", match->settle_tick);
    }
    if (!is_paused && audiences_lag(machine)) {
        lag found =
            lags(machine, "owner-state-behind",
                 "has outdated values in the fields that only the controlling player receives");
        found.check = "audience";
        return found;
    }
    return (lag){0};
}

static lag first_lag(const checks *all, bool strict) {
    lag found = {0};
    for (size_t i = 0; !found.machine && i < all->machines.count; i++) {
        if (is_awaited(all->machines.items[i], strict)) {
            found = delivery_lag(all->machines.items[i]);
        }
    }
    for (size_t i = 0; strict && !found.machine && i < all->matches.count; i++) {
        found = departure_lag(all->matches.items[i]);
    }
    for (size_t i = 0; found.machine && i < all->matches.count; i++) {
        all->matches.items[i]->has_settle_tick = false;
    }
    for (size_t i = 0; !found.machine && i < all->machines.count; i++) {
        if (is_awaited(all->machines.items[i], strict)) {
            found = presentation_lag(all->machines.items[i]);
        }
    }
    return found;
}

static lag joining_lag(const checked_machine *machine) {
    rtk_state state = machine->info.state;
    if (!machine->running || state == RTK_IDLE) {
        return (lag){0};
    }
    if (state != RTK_PLAYING && !waits_for_resume(&machine->info)) {
        return not_playing(machine);
    }
    if (machine->joined && !machine->headless &&
        machine->liveness->shown_match != machine->joined) {
        return lags(machine, "no-frame-shown", "hasn't shown a frame of its match");
    }
    return (lag){0};
}

const char *checks_not_playing(checks *all) {
    lag found = {0};
    for (size_t i = 0; !found.machine && i < all->machines.count; i++) {
        found = joining_lag(all->machines.items[i]);
    }
    return describe_lag(all, found);
}

void checks_begin_settling(checks *all) {
    for (size_t i = 0; i < all->machines.count; i++) {
        liveness *state = all->machines.items[i]->liveness;
        state->has_looped = state->has_baseline = false;
    }
}

const char *checks_unsettled(checks *all) {
    return describe_lag(all, first_lag(all, true));
}

void checks_begin_converging(checks *all) {
    checks_begin_settling(all);
    all->converging_since_us = all->now_us;
}

static bool election_is_pending(const checks *all) {
    for (size_t i = 0; i < all->machines.count; i++) {
        const checked_machine *machine = all->machines.items[i];
        if (machine->running && machine->joined && machine->joined->over && migrates(machine)) {
            return true;
        }
    }
    return false;
}

static lag fork_lag(const checks *all) {
    for (size_t i = 0; i < all->machines.count; i++) {
        const checked_machine *machine = all->machines.items[i];
        const checked_match *other = forks_find_unmerged(machine);
        if (other) {
            return lags(machine, "match-forked",
                        "is still in one copy of the match while \"%s\" hosts another",
                        other->host->name);
        }
    }
    return (lag){0};
}

bool checks_converged(checks *all) {
    lag found = first_lag(all, false);
    found = found.machine ? found : fork_lag(all);
    uint64_t waited_s = (all->now_us - all->converging_since_us) / 1000000;
    if (!found.machine) {
        return waited_s >= CHECKS_LIVENESS_BOUND_S || !election_is_pending(all);
    }
    // Players who can find neither a host nor a majority wait until their timeout.
    unsigned bound_s = CHECKS_LIVENESS_BOUND_S + (migrates(found.machine) ? CHECKS_ELECTION_S : 0);
    if (waited_s < bound_s) {
        return false;
    }
    check_fail(found.machine,
               (finding){.kind = FINDING_INVARIANT,
                         .check = found.check,
                         .code = found.code,
                         .subject = found.subject},
               "%s, %u seconds after the injected faults stopped", found.text, bound_s);
    return true;
}
