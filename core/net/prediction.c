// Runs a client's ticks. Every prediction repeats the confirmed roster with this player's own input
// and commands. So when a tick's record arrives, the inputs that were predicted for it can be
// rebuilt, and needn't be stored.
#include "net/prediction.h"

#include "match/spawn_log.h"

static size_t own_input_bytes(const rt_prediction *self) {
    return (size_t)RT_PREDICTION_RING * self->endpoint->game->info.input_size;
}

bool rt_prediction_init(rt_prediction *self, const rt_endpoint *endpoint) {
    rt_memory *memory = endpoint->memory;
    *self = (rt_prediction){.endpoint = endpoint,
                            .notifier = rt_notifier_for(endpoint->observer, RTK_SIDE_CLIENT),
                            .options.written = rt_growing(memory),
                            .pending = rt_growing(memory),
                            .commands = rt_growing(memory),
                            .restricted = rt_growing(memory)};
    self->own_inputs = rt_alloc(memory, own_input_bytes(self));
    return self->own_inputs && rt_roster_init(&self->settled, memory, endpoint->game) &&
           rt_roster_init(&self->scratch, memory, endpoint->game) &&
           rt_endpoint_match(endpoint, (rtk_match_desc){.replica = true}, &self->match) == RTK_OK;
}

static void drop_predictions(rt_prediction *self) {
    for (; self->confirmed && self->predicted_tick != self->confirmed->tick;
         self->predicted_tick--) {
        rtk_world_release(self->predictions[self->predicted_tick % RT_PREDICTION_RING].world);
    }
    self->pending_predicted = 0;
}

void rt_prediction_free(rt_prediction *self) {
    rt_memory *memory = self->endpoint->memory;
    drop_predictions(self);
    rt_drop_pending(self, RT_COUNT(self->pending, rt_pending));
    rtk_world_release(self->confirmed);
    rtk_world_release(self->before_confirmed);
    rtk_match_destroy(self->match);
    rt_roster_free(&self->settled, memory);
    rt_roster_free(&self->scratch, memory);
    rt_free(memory, self->own_inputs, own_input_bytes(self));
    rt_buffer_free(&self->pending);
    rt_buffer_free(&self->options.written);
    rt_buffer_free(&self->commands);
    rt_buffer_free(&self->restricted);
}

const rtk_world *rt_world_at_tick(const rt_prediction *self, uint32_t tick) {
    if (!self->confirmed) {
        return NULL;
    }
    int32_t ahead = rtk_ticks_after(tick, self->confirmed->tick);
    return ahead > 0    ? self->predictions[tick % RT_PREDICTION_RING].world
           : ahead == 0 ? self->confirmed
                        : self->before_confirmed;
}

// Runs the tick after the predicted one. False if memory ran out.
static bool run_tick(rt_prediction *self, const rtk_record *record, bool is_predicted) {
    self->match->notifier.predicted = is_predicted;
    rtk_match_step(self->match, record);
    self->endpoint->info->ticks_run++;
    const rtk_world *world = rtk_match_snapshot(self->match);
    if (world) {
        self->predicted_tick = record->tick;
        self->predictions[record->tick % RT_PREDICTION_RING] = (rt_predicted_tick){
            world, is_predicted ? record->command_count : 0, self->match->speculated};
    }
    return world != NULL;
}

void rt_predict_tick(rt_prediction *self) {
    uint32_t tick = self->predicted_tick + 1;
    rtk_command commands[RTK_MAX_COMMANDS_PER_TICK];
    rtk_record predicted = {sizeof predicted,     tick,     self->settled.players,
                            self->scratch.inputs, commands, .version = self->settled.version};
    rt_roster_copy(&self->scratch, &self->settled);
    if (rt_roster_has(&self->settled, self->player_slot)) {
        memcpy(rt_roster_input(&self->scratch, self->player_slot), rt_own_input(self, tick),
               self->endpoint->game->info.input_size);
        const rt_pending *pending = RT_ITEMS(self->pending, rt_pending);
        bool past_shared = false;
        while (predicted.command_count < RTK_MAX_COMMANDS_PER_TICK &&
               self->pending_predicted < RT_COUNT(self->pending, rt_pending) &&
               rtk_ticks_after(pending[self->pending_predicted].tick, tick) <= 0) {
            const rt_pending *next = &pending[self->pending_predicted];
            if (!rt_keeps_order(self->match, (rtk_bytes){next->bytes, next->size}, &past_shared) ||
                !rt_prepare_pending(self, next, predicted.command_count > 0)) {
                break;
            }
            self->pending_predicted++;
            commands[predicted.command_count++] =
                (rtk_command){{self->player_slot + 1}, rt_pending_as_predicted(next)};
        }
    }
    run_tick(self, &predicted, true);
}

static bool was_predicted_correctly(const rt_prediction *self, const rtk_record *record) {
    const rt_predicted_tick *predicted = &self->predictions[record->tick % RT_PREDICTION_RING];
    if (record->players != self->settled.players || record->version != self->settled.version ||
        record->patch.size || record->restricted.size || predicted->speculated ||
        record->command_count != predicted->command_count ||
        record->command_count > RT_COUNT(self->pending, rt_pending)) {
        return false;
    }
    for (uint32_t i = 0; i < record->command_count; i++) {
        rtk_bytes own = rt_pending_as_predicted(&RT_ITEMS(self->pending, rt_pending)[i]);
        rtk_command settled = record->commands[i];
        if (settled.player.number != self->player_slot + 1 || settled.encoded.size != own.size ||
            memcmp(settled.encoded.data, own.data, own.size) != 0) {
            return false;
        }
    }
    size_t size = self->endpoint->game->info.input_size;
    for (uint32_t player_slot = 0; player_slot < self->endpoint->game->info.max_players;
         player_slot++) {
        const uint8_t *input =
            player_slot == self->player_slot && rt_roster_has(&self->settled, player_slot)
                ? rt_own_input(self, record->tick)
                : rt_roster_input(&self->settled, player_slot);
        if (memcmp(input, record->inputs + player_slot * size, size) != 0) {
            return false;
        }
    }
    return true;
}

static void roll_back(rt_prediction *self) {
    rtk_machine_info *info = self->endpoint->info;
    uint32_t undone = self->predicted_tick - self->confirmed->tick;
    info->rollbacks++;
    info->ticks_undone += undone;
    info->deepest_rollback = undone > info->deepest_rollback ? undone : info->deepest_rollback;
    drop_predictions(self);
    RT_NOTE(&self->notifier, RTK_NOTE_RESTORING, .world = self->confirmed);
    rtk_match_restore(self->match, self->confirmed);
    RT_NOTE(&self->notifier, RTK_NOTE_ROLLBACK, .world = self->confirmed, .number = undone);
}

void rt_withdraw_predictions(rt_prediction *self) {
    self->due_tick = self->confirmed->tick;
    if (self->predicted_tick != self->confirmed->tick) {
        roll_back(self);
    }
}

bool rt_mispredict(rt_prediction *self, uint32_t ticks, uint64_t player_slots,
                   const uint8_t *input) {
    const rtk_game_info *game = &self->endpoint->game->info;
    uint32_t ahead = self->predicted_tick - self->confirmed->tick;
    rt_roster_copy(&self->scratch, &self->settled);
    for (uint32_t player_slot = 0; player_slot < game->max_players; player_slot++) {
        if (rt_roster_has(&self->settled, player_slot) && player_slots >> player_slot & 1) {
            memcpy(rt_roster_input(&self->scratch, player_slot), input, game->input_size);
        }
    }
    rtk_record wrong = {.struct_size = sizeof wrong,
                        .players = self->settled.players,
                        .inputs = self->scratch.inputs,
                        .version = self->settled.version};
    for (uint32_t i = 0; i < ticks && ahead + i < RTK_MAX_WINDOW_TICKS; i++) {
        wrong.tick = self->predicted_tick + 1;
        if (!run_tick(self, &wrong, true)) {
            return false;
        }
    }
    roll_back(self);
    for (uint32_t i = 0; i < ahead; i++) {
        rt_predict_tick(self);
    }
    return !self->match->memory.exhausted;
}

// The first tick ahead has the settled inputs and commands, so that each tick is really run twice.
static bool run_ahead(rt_prediction *self, const rtk_record *settled) {
    rtk_record ahead = *settled;
    ahead.patch = ahead.restricted = (rtk_bytes){0};
    for (uint32_t i = 0; i < self->sync_test_ticks; i++, ahead.tick++) {
        if (!run_tick(self, &ahead, true)) {
            return false;
        }
        ahead.command_count = 0;
    }
    return true;
}

static bool decode_restricted(rt_prediction *self, rtk_record *record) {
    rtk_bytes wire = record->restricted;
    rt_split_report(self->match, &wire);
    self->restricted.size = 0;
    rt_put_bytes(&self->restricted, record->restricted.data, record->restricted.size - wire.size);
    bool is_valid = !wire.size || (self->match->game->info.has_server_phase &&
                                   self->match->simulation->decode_update(self->match, record->tick,
                                                                          wire, &self->restricted));
    record->restricted = rt_bytes_of(&self->restricted);
    return is_valid;
}

rt_verdict rt_confirm_tick(rt_prediction *self, rt_reader message) {
    rtk_record record;
    rt_roster_copy(&self->scratch, &self->settled);
    if (!self->confirmed || !rt_read_record(message, &self->scratch, &self->commands, &record)) {
        return RT_MALFORMED;
    }
    if (!rt_game_of_version(self->match, record.version)) {
        return RT_UNKNOWN_VERSION;
    }
    if (self->scratch.options.size &&
        !rt_keep_server_options(&self->options, self->scratch.options)) {
        return RT_MALFORMED;
    }
    record.tick = self->confirmed->tick + 1;
    if (!decode_restricted(self, &record) ||
        (self->predicted_tick == self->confirmed->tick && !run_ahead(self, &record))) {
        return RT_MALFORMED;
    }
    if (self->predicted_tick != self->confirmed->tick &&
        (self->sync_test_ticks || !was_predicted_correctly(self, &record))) {
        roll_back(self);
    }
    if (self->predicted_tick == self->confirmed->tick && !run_tick(self, &record, false)) {
        return RT_MALFORMED;
    }
    // An adapter may have first asked for an option in this very tick.
    if (!rt_options_agree(&self->options, self->match)) {
        return RT_OTHER_OPTIONS;
    }
    rt_roster_copy(&self->settled, &self->scratch);
    const rtk_world *world = self->predictions[record.tick % RT_PREDICTION_RING].world;
    if ((uint32_t)rtk_world_hash(world) != record.check) {
        // The tick stays predicted, and the player keeps predicting until the server's world comes.
        self->endpoint->info->desyncs++;
        self->match->has_desynced = true;
        RT_NOTE_AT(&self->notifier, record.tick, RTK_NOTE_DESYNC, .record = &record,
                   .world = world);
        return RT_DESYNC;
    }
    rtk_world_release(self->before_confirmed);
    self->before_confirmed = self->confirmed;
    self->confirmed = world;
    self->notifier.tick = record.tick;
    RT_NOTE(&self->notifier, RTK_NOTE_CONFIRMED, .record = &record, .world = world);
    return RT_VERIFIED;
}

rt_verdict rt_adopt_world(rt_prediction *self, rt_reader message, uint32_t epoch) {
    rt_roster_copy(&self->scratch, &self->settled);
    rt_read_roster(&message, &self->scratch);
    if (!message.failed && !rt_game_of_version(self->match, self->scratch.version)) {
        return RT_UNKNOWN_VERSION;
    }
    uint32_t max_players = self->endpoint->game->info.max_players;
    const rtk_world *world = NULL;
    if (!message.failed) {
        rtk_match_load(self->match, (rtk_bytes){message.at, message.left}, &world);
    }
    if (!world || (max_players < 64 && world->players >> max_players) ||
        (self->confirmed && rtk_ticks_after(world->tick, self->confirmed->tick) < 0)) {
        rtk_world_release(world);
        return RT_MALFORMED;
    }
    if (!self->confirmed) {
        self->sampled_tick = self->due_tick = world->tick;
    }
    drop_predictions(self);
    rtk_world_release(self->confirmed);
    rtk_world_release(self->before_confirmed);
    self->confirmed = world;
    self->before_confirmed = NULL;
    if (self->match->game->info.has_server_phase) {
        self->match->simulation->expect_updates(world);
    }
    self->predicted_tick = self->notifier.tick = world->tick;
    rt_roster_copy(&self->settled, &self->scratch);
    self->settled.players = world->players;
    RT_NOTE(&self->notifier, RTK_NOTE_RESTORING, .world = world, .data = message.at,
            .number = message.left);
    bool restored = rtk_match_restore(self->match, world) == RTK_OK;
    self->endpoint->info->worlds_received++;
    RT_NOTE(&self->notifier, RTK_NOTE_WORLD, .world = world, .epoch = epoch);
    return !rt_options_agree(&self->options, self->match) ? RT_OTHER_OPTIONS
           : restored                                     ? RT_VERIFIED
                                                          : RT_MALFORMED;
}
