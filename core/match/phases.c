// One tick. The shared phase handles leaves, joins and commands, runs the shared systems and
// applies their changes. The server phase follows. A replica applies its patch instead, or predicts
// it.
#include "match/ecs.h"
#include "world/bytes.h"

static bool runs_server_code(const rt_ecs *ecs) {
    return !ecs->match.replica || ecs->match.notifier.predicted;
}

// Keeps an event of the shared phase for its handlers on the server's side, if it has any.
static void postpone(rt_ecs *ecs, rt_delivery delivery) {
    const rtk_game *game = ecs->match.game;
    rt_code_list handlers = rt_code_for(game, RT_MATCH, delivery.event);
    bool wanted = false;
    for (uint32_t i = 0; i < handlers.count; i++) {
        const rt_code *handler = handlers.items[i];
        wanted |= handler->on_server && (handler->predicted || !ecs->match.replica);
    }
    delivery.data =
        wanted ? rt_arena_copy(&ecs->postponed_data, delivery.data, delivery.event->size) : NULL;
    rt_delivery *kept = delivery.data ? RT_PUSH(ecs->postponed, rt_delivery) : NULL;
    if (kept) {
        *kept = delivery;
        rt_hold_value(&ecs->postponed_held, delivery.event, delivery.data);
        kept->to_shared = false;
        kept->to_server = true;
        if (delivery.event == game->builtins.destroyed) {
            kept->as_it_was = rt_store_share(&ecs->live.store);
        }
    }
}

// Whether an event that reaches clients is sent to each separately. That mustn't depend on the
// handles that it holds, or the way that it came would tell of them.
static bool is_private(const rt_ecs *ecs, const rt_type *event, rtk_entity target) {
    const rt_columns *columns = ecs->storage.columns;
    return ecs->changes.recipients || rt_is_hidden(columns, target) ||
           (columns->hidden_scenes && event->has_entity);
}

static void deliver(void *context, const rt_type *event, rtk_entity target, const void *data) {
    rt_ecs *ecs = context;
    bool shared_phase = ecs->phase == RT_SHARED_PHASE;
    rt_delivery delivery = {event,
                            target,
                            data,
                            .to_shared = !rt_is_hidden(ecs->storage.columns, target),
                            .to_server = !shared_phase,
                            .command = ecs->changes.cause};
    rt_run_handlers(ecs, &delivery);
    if (shared_phase && ecs->match.game->info.has_server_phase && runs_server_code(ecs)) {
        postpone(ecs, delivery);
    }
    const rtk_recipients *recipients = ecs->changes.recipients;
    bool travels = recipients ? !ecs->match.replica || rt_is_own_event(ecs, target)
                              : event->built_in || event->info.published;
    bool is_sent = ecs->phase == RT_SERVER_PHASE && travels;
    bool separately = is_sent && is_private(ecs, event, target);
    if (is_sent) {
        (separately ? rt_keep_private_event : rt_publish)(ecs, event, target, data);
    }
    RT_NOTE(&ecs->match.notifier, RTK_NOTE_EVENT, .type = event->info.type, .data = data,
            .entity = target, .world = &ecs->live.world,
            .restricted = ecs->phase >= RT_SERVER_PHASE && !travels, .is_private = separately,
            .recipients = separately ? recipients : NULL);
}

static void begin_phase(rt_ecs *ecs, rt_phase phase) {
    const rt_match_row *row = rt_row(&ecs->live.store, RT_COLUMN_MATCH, 0);
    ecs->phase = phase;
    ecs->live.world.tick = (uint32_t)row->tick;
    ecs->live.world.players = row->players;
    ecs->changes.is_shared_phase = phase == RT_SHARED_PHASE;
    ecs->changes.deliver = deliver;
    ecs->changes.context = ecs;
    ecs->changes.tick = (uint32_t)row->tick;
    ecs->changes.seed = row->seed;
    ecs->changes.secret_seed = phase == RT_SHARED_PHASE ? 0 : rt_secret_seed_of(ecs);
}

static void run_systems(rt_ecs *ecs, bool on_server) {
    rt_code_list systems = rt_code_for(ecs->match.game, RT_MATCH, NULL);
    for (uint32_t i = 0; i < systems.count; i++) {
        const rt_code *system = systems.items[i];
        if (system->on_server == on_server &&
            (!system->pipeline || ecs->pipelines >> (system->pipeline - 1) & 1)) {
            (system->task ? rt_run_match_tasks : rt_run_system)(ecs, system);
            if (system->flush) {
                rt_apply_changes(&ecs->changes);
            }
        }
    }
    rt_apply_changes(&ecs->changes);
}

void rt_ecs_set_up(rt_ecs *ecs) {
    ecs->was_set_up = true;
    begin_phase(ecs, RT_SETTING_UP);
    const rt_type *started = ecs->match.game->builtins.started;
    deliver(ecs, started, (rtk_entity){0}, started->info.defaults);
    rt_apply_changes(&ecs->changes);
    // The queue has just held a whole world, and no tick is likely to need that much memory again.
    rt_changes_free(&ecs->changes);
    rt_update_summaries(ecs, rt_store_of(NULL));
    rt_clear_public_handles(ecs, rt_store_of(NULL));
}

static void take_inputs(rt_ecs *ecs, const rtk_record *record) {
    const rtk_game *game = ecs->match.game;
    size_t size = game->info.input_size;
    for (uint32_t player_slot = 0; size && player_slot < game->info.max_players; player_slot++) {
        const uint8_t *raw = record->inputs && record->players >> player_slot & 1
                                 ? record->inputs + player_slot * size
                                 : game->default_input;
        if (memcmp(raw, ecs->raw_inputs + player_slot * size, size) == 0) {
            continue;
        }
        char problem[RTK_PROBLEM_BYTES];
        const void *input = rt_decode_input(ecs, raw, problem);
        if (!input) {
            rt_fail(&ecs->match.errors, RTK_BAD_DATA, "player %u's input was left out: %s",
                    (unsigned)player_slot + 1, problem);
        }
        memcpy(ecs->raw_inputs + player_slot * size, input ? raw : game->default_input, size);
        memcpy(ecs->inputs + player_slot * game->input->size,
               input ? input : game->input->info.defaults, game->input->size);
    }
}

static void announce_players(rt_ecs *ecs, const rt_type *event, uint64_t player_slots) {
    for (; player_slots; player_slots &= player_slots - 1) {
        deliver(ecs, event, (rtk_entity){0}, &(rtk_joined){{rt_lowest_bit(player_slots) + 1}});
    }
}

static void run_caused_handlers(rt_ecs *ecs, const rt_delivery *delivery) {
    ecs->changes.cause = delivery->command;
    rt_run_handlers(ecs, delivery);
    ecs->changes.cause = 0;
}

static void run_commands(rt_ecs *ecs, const rtk_record *record, bool on_server) {
    for (uint32_t i = 0; i < record->command_count; i++) {
        rtk_command command = record->commands[i];
        if (rt_is_server_handled(&ecs->match, command.encoded) != on_server) {
            continue;
        }
        uint32_t player_slot = command.player.number - 1;
        char problem[RTK_PROBLEM_BYTES] = "its sender is not in the match";
        rt_delivery delivery = {.sender = command.player, .to_shared = true, .to_server = true};
        if (!command.player.number ||
            (player_slot < RTK_MAX_PLAYERS && record->players >> player_slot & 1)) {
            delivery.data = rt_decode_command(ecs, command, &delivery.event, problem);
        }
        if (!delivery.data) {
            rt_fail(&ecs->match.errors, RTK_BAD_DATA, "player %u's command was left out: %s",
                    (unsigned)command.player.number, problem);
            continue;
        }
        delivery.command = ecs->decoded_id;
        if (delivery.command) {
            rt_log_command(ecs->match.spawns, delivery.command, on_server);
        }
        run_caused_handlers(ecs, &delivery);
        RT_NOTE(&ecs->match.notifier, RTK_NOTE_COMMAND_RUN, .type = delivery.event->info.type,
                .data = delivery.data, .player = command.player, .restricted = on_server,
                .command_id = delivery.command);
    }
}

static void run_server_code(rt_ecs *ecs, const rtk_record *record) {
    for (uint32_t i = 0; i < RT_COUNT(ecs->postponed, rt_delivery); i++) {
        rt_delivery *delivery = &RT_ITEMS(ecs->postponed, rt_delivery)[i];
        if (!delivery->target.generation || delivery->as_it_was.root ||
            rt_alive(&ecs->live.store, delivery->target)) {
            run_caused_handlers(ecs, delivery);
        }
        rt_store_release(&delivery->as_it_was);
    }
    ecs->postponed.size = 0;
    rt_arena_reset(&ecs->postponed_data);
    rt_release_held(&ecs->storage.heap, &ecs->postponed_held);
    run_commands(ecs, record, true);
    run_systems(ecs, true);
}

static void run_server_phase(rt_ecs *ecs, const rtk_record *record, const rt_store *tick_start) {
    rt_store before = rt_store_share(&ecs->live.store);
    ecs->phase_start = &before;
    begin_phase(ecs, RT_SERVER_PHASE);
    rt_private_events_clear(ecs);
    ecs->changes.hidden_spawns = 0;
    rt_destroy_orphans(&ecs->changes);
    rt_update_seats(ecs, true);
    run_server_code(ecs, record);
    rt_update_seats(ecs, false);
    rt_update_summaries(ecs, tick_start);
    rt_clear_public_handles(ecs, &before);
    rt_write_patch(ecs, &before);
    ecs->phase_start = NULL;
    rt_store_release(&before);
}

static void run_shared_phase(rt_ecs *ecs, const rtk_record *record) {
    const rt_builtins *builtins = &ecs->match.game->builtins;
    rt_match_row *row = rt_edit_row(&ecs->live.store, RT_COLUMN_MATCH, 0);
    uint64_t before = row->players;
    row->elapsed++;
    row->tick = record->tick;
    row->players = record->players;
    ecs->pipelines = 0;

    begin_phase(ecs, RT_SHARED_PHASE);
    take_inputs(ecs, record);
    announce_players(ecs, builtins->left, before & ~record->players);
    announce_players(ecs, builtins->joined, record->players & ~before);
    run_commands(ecs, record, false);
    run_systems(ecs, false);
}

void rt_ecs_run_tick(rt_ecs *ecs, const rtk_record *record) {
    bool has_server_phase = ecs->match.game->info.has_server_phase;
    if (has_server_phase && !ecs->match.replica) {
        rt_store tick_start = rt_store_share(&ecs->live.store);
        run_shared_phase(ecs, record);
        run_server_phase(ecs, record, &tick_start);
        rt_store_release(&tick_start);
        return;
    }
    run_shared_phase(ecs, record);
    if (has_server_phase && runs_server_code(ecs)) {
        begin_phase(ecs, RT_PREDICTED_SERVER_PHASE);
        run_server_code(ecs, record);
    } else if (ecs->match.replica && (record->patch.size || record->restricted.size) &&
               !rt_apply_patch(ecs, record->patch, record->restricted)) {
        rt_fail(&ecs->match.errors, RTK_BAD_DATA, "the record's patch is damaged");
    }
}
