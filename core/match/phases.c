// One tick. The shared phase takes leaves, joins and commands, runs the shared systems and settles
// their changes. The server phase then runs the server's systems; a replica applies their patch.
#include "match/ecs.h"
#include "world/delta.h"

#include <string.h>

static rt_call begin_call(rt_ecs *ecs, const rt_code *code) {
    rtk_match *match = &ecs->match;
    const rt_match_row *row = rt_row(&ecs->live.store, RT_COLUMN_MATCH, 0);
    match->running = &code->declaration;
    match->errors.subject = code->declaration.name;
    RT_NOTE(&match->notifier, RTK_NOTE_CALL_BEGIN, .code = match->running,
            .type = code->declaration.on, .world = &ecs->live.world);
    return (rt_call){.tick = {.dt = 1.0F / (float)match->game->info.tick_rate,
                              .number = ecs->live.world.tick,
                              .elapsed = row->elapsed,
                              .players = row->players,
                              .user = code->user},
                     .ecs = ecs,
                     .code = code};
}

static void end_call(rt_ecs *ecs) {
    rtk_match *match = &ecs->match;
    RT_NOTE(&match->notifier, RTK_NOTE_CALL_END, .code = match->running, .type = match->running->on,
            .world = &ecs->live.world);
    match->running = NULL;
    match->errors.subject = NULL;
}

static void run_system(rt_ecs *ecs, const rt_code *system) {
    const rt_store *store = &ecs->live.store;
    rt_call call = begin_call(ecs, system);
    if (!rt_selects_entities(&system->access)) {
        system->run_tick(&call.tick);
    }
    rt_mask rows;
    for (uint32_t page = 0; rt_select_from_page(store, &system->access.match, &page, &rows);
         page++) {
        for (uint32_t first; rt_mask_take_run(&rows, &first, &call.tick.count);) {
            call.first_slot = page * RT_PAGE_ROWS + first;
            call.tick.entities = rt_entities_in(store, page) + first;
            system->run_tick(&call.tick);
        }
    }
    end_call(ecs);
}

static void run_handlers(rt_ecs *ecs, const rt_type *event, rtk_entity target, const void *data,
                         rtk_player sender) {
    rt_code_list handlers = rt_code_for(ecs->match.game, RT_MATCH, event);
    for (uint32_t i = 0; i < handlers.count && !ecs->match.memory.exhausted; i++) {
        const rt_code *handler = handlers.items[i];
        if (rt_selects_entities(&handler->access) &&
            !rt_selects(&ecs->live.store, &handler->access.match, target)) {
            continue;
        }
        rt_call call = begin_call(ecs, handler);
        call.tick.count = target.generation != 0;
        call.tick.entities = &target;
        call.tick.sender = sender;
        call.first_slot = target.slot;
        call.event = data;
        handler->run_tick(&call.tick);
        end_call(ecs);
    }
}

static void deliver(void *context, const rt_type *event, rtk_entity target, const void *data) {
    rt_ecs *ecs = context;
    run_handlers(ecs, event, target, data, (rtk_player){0});
    RT_NOTE(&ecs->match.notifier, RTK_NOTE_EVENT, .type = event->info.type, .data = data,
            .entity = target, .world = &ecs->live.world);
}

static void begin_phase(rt_ecs *ecs, bool on_server) {
    const rt_match_row *row = rt_row(&ecs->live.store, RT_COLUMN_MATCH, 0);
    ecs->live.world.tick = (uint32_t)row->tick;
    ecs->live.world.players = row->players;
    ecs->changes.deliver = deliver;
    ecs->changes.context = ecs;
    ecs->changes.tick = (uint32_t)row->tick;
    ecs->changes.seed = row->seed;
    ecs->changes.sees_restricted = on_server;
}

static void run_systems(rt_ecs *ecs, bool on_server) {
    rt_code_list systems = rt_code_for(ecs->match.game, RT_MATCH, NULL);
    for (uint32_t i = 0; i < systems.count && !ecs->match.memory.exhausted; i++) {
        if (systems.items[i]->on_server == on_server) {
            run_system(ecs, systems.items[i]);
            if (systems.items[i]->flush) {
                rt_settle(&ecs->changes);
            }
        }
    }
    rt_settle(&ecs->changes);
}

void rt_ecs_set_up(rt_ecs *ecs) {
    // Only the server sets a match up, so Started can give entities restricted rows.
    begin_phase(ecs, true);
    const rt_type *started = ecs->match.game->builtins.started;
    deliver(ecs, started, (rtk_entity){0}, started->info.defaults);
    rt_settle(&ecs->changes);
}

static void take_inputs(rt_ecs *ecs, const rtk_record *record) {
    const rtk_game *game = ecs->match.game;
    size_t size = game->info.input_size;
    for (uint32_t place = 0; size && place < game->info.max_players; place++) {
        const uint8_t *raw = record->inputs && record->players >> place & 1
                                 ? record->inputs + place * size
                                 : game->default_input;
        if (memcmp(raw, ecs->raw_inputs + place * size, size) == 0) {
            continue;
        }
        char problem[RTK_PROBLEM_BYTES];
        const void *input = rt_decode_input(ecs, raw, problem);
        if (!input) {
            rt_fail(&ecs->match.errors, RTK_BAD_DATA, "player %u's input was left out: %s",
                    (unsigned)place + 1, problem);
        }
        memcpy(ecs->raw_inputs + place * size, input ? raw : game->default_input, size);
        memcpy(ecs->inputs + place * game->input->size, input ? input : game->input->info.defaults,
               game->input->size);
    }
}

static void announce_players(rt_ecs *ecs, const rt_type *event, uint64_t places) {
    for (; places; places &= places - 1) {
        deliver(ecs, event, (rtk_entity){0}, &(rtk_joined){{rt_lowest_bit(places) + 1}});
    }
}

static void run_commands(rt_ecs *ecs, const rtk_record *record) {
    for (uint32_t i = 0; i < record->command_count; i++) {
        rtk_player sender = record->commands[i].player;
        uint32_t place = sender.number - 1;
        char problem[RTK_PROBLEM_BYTES] = "its sender is not in the match";
        const rt_type *type = NULL;
        const void *command = NULL;
        if (place < RTK_MAX_PLAYERS && record->players >> place & 1) {
            command = rt_decode_command(ecs, record->commands[i].encoded, &type, problem);
        }
        if (!command) {
            rt_fail(&ecs->match.errors, RTK_BAD_DATA, "player %u's command was left out: %s",
                    (unsigned)sender.number, problem);
            continue;
        }
        run_handlers(ecs, type, (rtk_entity){0}, command, sender);
        RT_NOTE(&ecs->match.notifier, RTK_NOTE_COMMAND_RUN, .type = type->info.type,
                .data = command, .player = sender);
    }
}

static void run_server_phase(rt_ecs *ecs) {
    rt_store before = rt_store_share(&ecs->live.store);
    begin_phase(ecs, true);
    run_systems(ecs, true);
    rt_write_delta(&before, &ecs->live.store, &ecs->match.patch);
    rt_store_release(&before);
}

static void apply_patch(rt_ecs *ecs, rtk_bytes patch) {
    ecs->changes.hints = (rt_slot_hints){0};
    if (!rt_apply_delta(&ecs->live.store, rt_reading(patch.data, patch.size))) {
        rt_fail(&ecs->match.errors, RTK_BAD_DATA, "the record's patch is damaged");
    }
}

void rt_ecs_run_tick(rt_ecs *ecs, const rtk_record *record) {
    const rtk_game *game = ecs->match.game;
    rt_match_row *row = rt_edit_row(&ecs->live.store, RT_COLUMN_MATCH, 0);
    uint64_t before = row->players;
    row->elapsed++;
    row->tick = record->tick;
    row->players = record->players;

    begin_phase(ecs, false);
    take_inputs(ecs, record);
    announce_players(ecs, game->builtins.left, before & ~record->players);
    announce_players(ecs, game->builtins.joined, record->players & ~before);
    run_commands(ecs, record);
    run_systems(ecs, false);

    if (ecs->match.replica && record->patch.size) {
        apply_patch(ecs, record->patch);
    } else if (!ecs->match.replica && game->has_server_phase) {
        run_server_phase(ecs);
    }
}
