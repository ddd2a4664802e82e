// Watches input delay and pauses, for the Ledger and Liveness checks. Each tick's input is sampled
// once, no tick is presented earlier than the delay and the cap on prediction allow, and no tick
// runs in a pause. A run that the game itself kept paused for most of its time has tested little,
// and so it fails.
//
// It takes the delay and the cap from the machine's info, and doesn't judge an automatic delay.
#include "checks/report.h"

enum {
    MOST_TICKS_BETWEEN_PAUSES = 2, // for them to count as one
    LEAST_STUCK_US = 1000000,
};

static void note_server_pause(checked_match *match, const rtk_note *note) {
    checked_pause *pause = &match->pause;
    const rtk_pause_state *state = note->data;
    if (state->cause && !pause->state.cause) {
        match->host->all->reached[REACH_PAUSED]++;
        if (!pause->has_begun || note->tick - pause->tick > MOST_TICKS_BETWEEN_PAUSES) {
            pause->since_us = match->host->all->now_us;
        }
        pause->has_begun = true;
        pause->tick = note->tick;
    } else if (!state->cause) {
        match->host->all->reached[REACH_RESUMED]++;
        match->host->all->plan_has_paused = false;
    }
    pause->state = *state;
}

// Ticks are skipped only when the server has settled them before the client's clock got there.
static void note_input(checked_machine *machine, const rtk_note *note) {
    checked_pacing *pacing = &machine->pacing;
    int32_t step = rtk_ticks_after(note->tick, pacing->sampled_tick);
    if (pacing->has_sampled &&
        (step < 1 || (step > 1 && note->tick != machine->confirmed_tick + 1))) {
        check_fail(machine,
                   violation("ledger", note->tick,
                             step < 1 ? "input-sampled-twice" : "input-skipped", NULL),
                   "sampled its input for tick %u straight after the one for tick %u", note->tick,
                   pacing->sampled_tick);
    }
    pacing->has_sampled = true;
    pacing->sampled_tick = note->tick;
}

void pacing_note(checked_machine *machine, const rtk_note *note) {
    checked_match *hosted = machine->hosted && !machine->hosted->over ? machine->hosted : NULL;
    bool is_server = note->side == RTK_SIDE_SERVER;
    if (note->kind == RTK_NOTE_PAUSE && is_server && hosted) {
        note_server_pause(hosted, note);
    } else if (note->kind == RTK_NOTE_PAUSE && !is_server) {
        machine->pacing.cause = ((const rtk_pause_state *)note->data)->cause;
    } else if (note->kind == RTK_NOTE_INPUT) {
        note_input(machine, note);
    } else if (note->kind == RTK_NOTE_CONFIRMED &&
               (is_server ? hosted && hosted->pause.state.cause : machine->pacing.cause)) {
        check_fail(machine, violation("liveness", note->tick, "tick-in-pause", NULL),
                   "%s a tick while the match was paused", is_server ? "ran" : "confirmed");
    }
}

static void check_new_prediction(checked_machine *machine, const rtk_machine_info *info) {
    uint32_t ahead = info->predicted_tick - info->confirmed_tick;
    // The frame after that update may have lowered the limit.
    if (ahead > info->prediction_limit_ticks && ahead > machine->info.prediction_limit_ticks) {
        check_fail(machine, violation("liveness", info->predicted_tick, "predicted-too-far", NULL),
                   "predicted %u ticks beyond the confirmed one, but its limit is %u", ahead,
                   info->prediction_limit_ticks);
    } else if (info->queued_inputs + 1 < info->input_delay_ticks &&
               ahead + info->queued_inputs < RTK_MAX_WINDOW_TICKS) {
        check_fail(
            machine, violation("ledger", info->predicted_tick, "input-not-delayed", NULL),
            "presented a tick %u ticks after it sampled its input, but its input delay is %u",
            info->queued_inputs, info->input_delay_ticks);
    }
}

// A tick that desynced counts as predicted until the server's world comes.
void pacing_returned(checked_machine *machine, const rtk_machine_info *info) {
    const rtk_machine_info *before = &machine->info;
    checked_pacing *pacing = &machine->pacing;
    pacing->has_desynced =
        info->desyncs != before->desyncs ||
        (pacing->has_desynced && info->worlds_received == before->worlds_received);
    machine->all->reached[REACH_INPUT_DELAY_CHANGED] +=
        before->state == RTK_PLAYING && info->state == RTK_PLAYING &&
        info->input_delay_ticks != before->input_delay_ticks;
    if (!machine->joined || pacing->has_desynced || info->predicted_tick == info->confirmed_tick) {
        return;
    }
    if (pacing->cause) {
        check_fail(machine, violation("liveness", info->predicted_tick, "predicted-in-pause", NULL),
                   "kept predicting after it learned that the match paused at tick %u",
                   info->confirmed_tick);
    } else if (info->window_ticks && info->predicted_tick != before->predicted_tick) {
        check_new_prediction(machine, info);
    }
}

void checks_plan_paused(checks *all) {
    all->plan_has_paused = true;
}

static const char *advice_for(const rtk_pause_state *state) {
    if (state->cause != RTK_PAUSED_BY_MATCH) {
        return "its local code paused the match\n"
               "if a scenario means to, it must resume the match before it ends";
    }
    return state->timeout_us || state->until_join || state->players_may_resume
               ? "its match code paused the match, and did so again after any resume\n"
                 "if it waits for more players, add them, for example with --players\n"
                 "if a scenario means to, it must resume the match before it ends"
               : "its match code paused the match, and only the host program can end that pause\n"
                 "give the pause a timeout or players_may_resume, or give the game an option that "
                 "skips it\n"
                 "a scenario can end it with sim.server:resume()";
}

void checks_fail_if_stuck_paused(checks *all) {
    for (size_t i = 0; i < all->matches.count && !all->plan_has_paused; i++) {
        const checked_match *match = all->matches.items[i];
        const checked_pause *pause = &match->pause;
        uint64_t stuck_us = all->now_us - pause->since_us;
        if (!match->over && pause->state.cause && pause->state.cause != RTK_PAUSED_FOR_PLAYERS &&
            stuck_us >= LEAST_STUCK_US && stuck_us > all->now_us / 2) {
            check_fail(match->host,
                       (finding){.kind = FINDING_EXPECTATION,
                                 .check = "liveness",
                                 .code = CHECKS_STUCK_PAUSED_CODE,
                                 .detail = advice_for(&pause->state)},
                       "was paused by the game for the last %.1f of the run's %.1f seconds, so "
                       "the game wasn't tested",
                       (double)stuck_us / 1e6, (double)all->now_us / 1e6);
        }
    }
}
