// Which ticks a client samples and presents now, given its clock, its input delay and any pause.
#include "net/client.h"

static int64_t presented_position(const rt_client *client) {
    const rt_delay *delay = &client->pacing.delay;
    return client->clock.position - delay->late - delay->backlog;
}

uint32_t rt_prediction_limit(const rt_client *client) {
    int32_t cap = client->pacing.delay.desc.max_prediction_ticks;
    uint32_t window = client->desc.window_ticks;
    return cap < 0 || client->endpoint.game->info.lockstep ? 0
           : cap > 0 && (uint32_t)cap < window             ? (uint32_t)cap
                                                           : window;
}

static bool follows_clock(const rt_client *client) {
    return client->clock.running && client->welcomed && !client->prediction.sync_test_ticks;
}

// By default a lockstep game runs each tick as soon as its record arrives.
static bool presents_behind_clock(const rt_client *client) {
    const rt_delay *delay = &client->pacing.delay;
    return delay->late + delay->backlog > 0 && follows_clock(client) &&
           (rt_delay_is_set(delay) || !client->endpoint.game->info.lockstep);
}

bool rt_holds_next_record(const rt_client *client) {
    // What is held is lost with the connection, and a new host may need it.
    bool may_disconnect =
        client->server_ending || client->silence_us >= client->server_timeout_us / 2;
    return presents_behind_clock(client) && !client->awaiting_world && !may_disconnect &&
           presented_position(client) - client->confirmed_position < RT_TICK_PARTS;
}

float rt_client_blend(const rt_client *client) {
    const rt_prediction *prediction = &client->prediction;
    int64_t position =
        presents_behind_clock(client) ? presented_position(client) : client->clock.position;
    if (!prediction->confirmed || !client->clock.running || rt_is_paused(&client->pacing.pause) ||
        position < client->pacing.moves_from) {
        return 1;
    }
    int64_t ahead = prediction->predicted_tick - prediction->confirmed->tick;
    int64_t parts = position - client->confirmed_position - ahead * RT_TICK_PARTS;
    // Waiting, whether for the server or for the clock, shows the newest tick.
    return parts >= 0 && parts < RT_TICK_PARTS ? (float)parts / (float)RT_TICK_PARTS : 1;
}

// ---- The clock and the delay

static int64_t newest_record_position(const rt_client *client) {
    int64_t position = client->confirmed_position;
    rt_inbound rest = client->link.in;
    rt_message message;
    for (uint32_t i = 0; i < RTK_MAX_WINDOW_TICKS && rt_inbound_peek(&rest, &message); i++) {
        position += message.kind == RT_RECORD ? RT_TICK_PARTS : 0;
        rt_inbound_take(&rest, &message);
    }
    return position;
}

void rt_advance_clock(rt_client *client, uint64_t passed_us) {
    rt_delay *delay = &client->pacing.delay;
    int64_t tick_rate = client->endpoint.game->info.tick_rate;
    int64_t passed = (int64_t)passed_us * tick_rate;
    bool was_running = client->clock.running;
    rt_age_pause(&client->pacing.pause, passed_us);
    client->endpoint.info->clock_jumps +=
        rt_clock_advance(&client->clock, passed, client->confirmed_position);
    if (!rt_delay_is_set(delay) && !client->endpoint.game->info.lockstep) {
        delay->has_estimate = false;
    } else if (client->clock.running && !(client->awaiting_world && delay->has_estimate)) {
        rt_delay_measure(delay, &client->clock, newest_record_position(client),
                         (int64_t)client->link.round_trip_us * tick_rate);
    }
    // A clock that has only now started has no pace to keep, so the delay applies at once.
    if (client->clock.running) {
        rt_delay_advance(delay, rt_prediction_limit(client), was_running ? passed : INT64_MAX);
    }
}

// ---- Sampling and predicting

static int64_t ticks_due_at(const rt_client *client, int64_t position) {
    return follows_clock(client) && !rt_is_paused(&client->pacing.pause)
               ? (position - client->confirmed_position) / RT_TICK_PARTS
               : 0;
}

// Inputs go on being sampled for as long as they are delayed, after prediction has stopped.
static int64_t sampling_limit(const rt_client *client) {
    const rt_delay *delay = &client->pacing.delay;
    int64_t delayed = delay->early + delay->late + delay->backlog;
    int64_t limit = client->desc.window_ticks;
    limit += presents_behind_clock(client) ? (delayed + RT_TICK_PARTS - 1) / RT_TICK_PARTS : 0;
    return limit < RTK_MAX_WINDOW_TICKS ? limit : RTK_MAX_WINDOW_TICKS;
}

// Returns whether it stopped short of the clock.
static bool sample_inputs(rt_client *client) {
    rt_prediction *prediction = &client->prediction;
    uint32_t confirmed = prediction->confirmed->tick;
    int64_t due = ticks_due_at(client, client->clock.position + client->pacing.delay.early);
    int64_t ahead = due < sampling_limit(client) ? due : sampling_limit(client);
    if (rtk_ticks_after(prediction->sampled_tick, confirmed) < 0) {
        prediction->sampled_tick = confirmed;
    }
    while (rtk_ticks_after(prediction->sampled_tick, confirmed) < ahead) {
        uint8_t *input = rt_own_input(prediction, ++prediction->sampled_tick);
        if (!client->desc.spectator) {
            client->input.sample(client->input.context, rt_client_player(client), input);
            RT_NOTE_AT(&prediction->notifier, prediction->sampled_tick, RTK_NOTE_INPUT,
                       .data = input);
        }
    }
    return ahead < due;
}

// The same. A tick that was once due stays due, so a rollback never takes the presentation back.
static bool predict(rt_client *client) {
    rt_prediction *prediction = &client->prediction;
    uint32_t confirmed = prediction->confirmed->tick;
    int64_t due = ticks_due_at(client, presented_position(client));
    int64_t ahead = due < rt_prediction_limit(client) ? due : rt_prediction_limit(client);
    if (rtk_ticks_after(prediction->due_tick, confirmed) < ahead) {
        prediction->due_tick = confirmed + (uint32_t)ahead;
    }
    // A tick that desynced stays predicted, and may lie beyond all that is due.
    while (rtk_ticks_after(prediction->due_tick, prediction->predicted_tick) > 0 &&
           !rt_client_is_exhausted(client)) {
        rt_predict_tick(prediction);
    }
    return ahead < due;
}

void rt_run_due_ticks(rt_client *client) {
    bool waits = sample_inputs(client);
    if (!client->endpoint.game->info.lockstep) {
        waits |= predict(client);
    }
    client->endpoint.info->window_waits += waits;
}

// ---- Pauses

static void note_pause(const rt_client *client) {
    RT_NOTE(&client->prediction.notifier, RTK_NOTE_PAUSE, .data = &client->pacing.pause.state);
}

// Inputs that were sampled beyond the pause are kept, and so are pending commands. They run on
// their ticks once the match resumes.
static void stop(rt_client *client) {
    rt_prediction *prediction = &client->prediction;
    if (prediction->confirmed && !client->endpoint.game->info.lockstep) {
        rt_withdraw_predictions(prediction);
    }
    client->pacing.delay.backlog = 0;
}

// The clock is a round trip past the tick that is presented. The presentation starts from that
// tick, and catches up gradually. Only after an outage or a stall is it too far behind for that.
static void resume(rt_client *client) {
    const rt_prediction *prediction = &client->prediction;
    if (!follows_clock(client) || client->awaiting_world) {
        return;
    }
    int64_t sampled = rtk_ticks_after(prediction->sampled_tick, prediction->confirmed->tick);
    int64_t most = (sampled > 0 ? sampled * RT_TICK_PARTS : 0) + client->clock.second / 4;
    int64_t behind = presented_position(client) - client->confirmed_position;
    client->pacing.delay.backlog = behind < 0 ? 0 : behind < most ? behind : most;
    client->pacing.moves_from = client->confirmed_position + RT_TICK_PARTS;
}

bool rt_take_pause(rt_client *client, rt_reader in) {
    rt_pause *pause = &client->pacing.pause;
    rt_pause before = *pause;
    if (!rt_read_pause(in, client->endpoint.game->info.max_players, pause)) {
        return false;
    }
    client->pacing.is_pause_outdated = false;
    // A pause is announced before its idle ticks, so only one that is replaced brings any.
    client->confirmed_position += (int64_t)(pause->idle_ticks - before.idle_ticks) * RT_TICK_PARTS;
    if (rt_is_paused(pause)) {
        stop(client);
    } else if (rt_is_paused(&before)) {
        resume(client);
    }
    note_pause(client);
    return true;
}

void rt_restart_pacing(rt_client *client) {
    rt_pacing *pacing = &client->pacing;
    pacing->delay = (rt_delay){.desc = pacing->delay.desc};
    pacing->moves_from = INT64_MIN;
    pacing->request_ends_at = pacing->pause.idle_ticks = 0;
    pacing->is_pause_outdated = rt_is_paused(&pacing->pause);
}

void rt_drop_outdated_pause(rt_client *client) {
    if (client->pacing.is_pause_outdated) {
        client->pacing.is_pause_outdated = false;
        client->pacing.pause = (rt_pause){0};
        note_pause(client);
    }
}

bool rt_joins_after_pause(const rt_client *client) {
    const rt_prediction *prediction = &client->prediction;
    if (!client->welcomed || client->desc.spectator || client->pacing.is_pause_outdated) {
        return false;
    }
    return client->pacing.pause.withholds_world ||
           (!client->awaiting_world &&
            !rt_roster_has(&prediction->settled, prediction->player_slot));
}

void rt_client_request_pause(rt_client *client, bool resumes) {
    uint8_t storage[RT_MAX_PAUSE_BYTES];
    rt_buffer body = rt_fixed(storage, sizeof storage);
    rt_write_pause_request((rt_pause_request){resumes, client->pacing.pause.serial}, &body);
    client->pacing.request_ends_at =
        rt_outbound_write(&client->link.out, RT_PAUSE_REQUEST, rt_bytes_of(&body));
}
