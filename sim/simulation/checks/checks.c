// Tracks which machine is in which match, and passes each note to the checks that use it.
#include "checks/error_note.h"
#include "checks/report.h"

#include <stdlib.h>

checks *checks_create(const checks_desc *desc) {
    checks *all = must_allocate(1, sizeof *all);
    all->desc = *desc;
    if (desc->spare->game) {
        all->first_handlers = handlers_read(desc->spare->game);
    }
    return all;
}

checked_machine *checks_add_machine(checks *all, const char *name, game_copy *copy, bool headless) {
    checked_machine *machine = must_allocate(1, sizeof *machine);
    *machine = (checked_machine){
        .all = all,
        .name = name,
        .copy = copy,
        .game = copy->game,
        .handlers = handlers_read(copy->game),
        .audiences = audiences_create(copy->game),
        .headless = headless,
        .running = true,
        .commands = commands_create(),
        .orders = orders_create(),
        .events = events_create(),
        .liveness = liveness_create(),
        .widgets = widgets_create(),
        .reach_history = reach_create(),
    };
    *ARRAY_PUSH(&machine->builds) = copy;
    machine->lifecycle = lifecycle_create(machine);
    *ARRAY_PUSH(&all->machines) = machine;
    return machine;
}

void checks_keep_only_hashes(checks *all) {
    all->only_hashes = true;
}

void checks_set_time(checks *all, uint64_t now_us) {
    all->now_us = now_us;
}

static void end_hosted_match(checked_machine *machine) {
    if (machine->hosted && !machine->hosted->over) {
        machine->hosted->over = true;
        machine->hosted->ended_us = machine->all->now_us;
        reference_free(machine->hosted);
        nans_end(machine);
    }
}

static void leave_joined_match(checked_machine *machine) {
    commands_abandon(machine);
    events_left_match(machine);
    audiences_left_match(machine);
    machine->pacing = (checked_pacing){0};
    machine->joined = NULL;
}

static void note_on_server(checked_machine *machine, const rtk_note *note) {
    if (note->kind == RTK_NOTE_WORLD) {
        end_hosted_match(machine);
        machine->hosted = must_allocate(1, sizeof *machine->hosted);
        *machine->hosted = (checked_match){
            .host = machine, .first_tick = note->tick, .began_us = machine->all->now_us};
        *ARRAY_PUSH(&machine->all->matches) = machine->hosted;
    }
    checked_match *match = machine->hosted;
    if (!match || match->over) {
        return;
    }
    bool all_checks = !machine->all->only_hashes;
    epochs_note(machine, note);
    if (note->kind == RTK_NOTE_WORLD && match->before) {
        forks_note_successor(match);
    }
    if (all_checks) {
        identities_note_on_server(machine, note);
    }
    if (all_checks && note->kind == RTK_NOTE_CONFIRMED) {
        reach_settled(match, note);
    }
    if (note->kind == RTK_NOTE_WORLD || note->kind == RTK_NOTE_CONFIRMED) {
        match->tick = note->tick;
        match->players = rtk_world_players(note->world);
        match->age_ticks += note->kind == RTK_NOTE_CONFIRMED;
    }
    hashes_note(machine, note);
    if (all_checks) {
        reference_note(machine, note);
        server_events_note(machine, note);
        private_events_note(machine, note);
        client_logs_note(machine, note);
        nans_note(machine, note);
    }
}

static void note_on_client(checked_machine *machine, const rtk_note *note) {
    bool all_checks = !machine->all->only_hashes;
    hashes_note(machine, note);
    if (all_checks) {
        events_note(machine, note);
    }
    if (note->kind == RTK_NOTE_WORLD) {
        epochs_assign_client(machine, note->world, note->epoch);
        hashes_check_world(machine, machine->joined, note->world);
    }
    if (all_checks) {
        audiences_note(machine, note);
        identities_note_on_client(machine, note);
    }
    if (note->kind == RTK_NOTE_WORLD || note->kind == RTK_NOTE_CONFIRMED) {
        machine->confirmed_tick = note->tick;
    }
}

// Predicted ticks are skipped, because a misprediction may break a rule that the real tick keeps.
// If the real tick breaks it too, the server reports that.
static void report_error_note(const checked_machine *machine, const rtk_note *note) {
    if (!note->predicted || note->side == RTK_SIDE_LOCAL) {
        const checks_desc *desc = &machine->all->desc;
        error_note_report(note, machine->name, machine->joined, desc->report, desc->context);
    }
}

// ---- Hot reloads

void checks_begin_reload(checked_machine *machine, game_copy *rebuilt) {
    machine->next_build = rebuilt;
}

// By now the old local code must have shut down, as if its program had ended.
static void change_build(checked_machine *machine) {
    lifecycle_ended(machine);
    lifecycle_free(machine);
    events_reloaded(machine);
    handlers_free(&machine->handlers);
    *ARRAY_PUSH(&machine->builds) = machine->next_build;
    machine->game = machine->next_build->game;
    machine->next_build = NULL;
    machine->handlers = handlers_read(machine->game);
    machine->lifecycle = lifecycle_create(machine);
    machine->all->reached[REACH_HOT_RELOAD]++;
}

// A headless machine has no local code, and so no note of its change.
void checks_end_reload(checked_machine *machine, bool accepted) {
    if (accepted && machine->running && machine->next_build) {
        change_build(machine);
    }
    machine->next_build = NULL;
}

// ---- Input from the cluster

static void note_for_hashes(checked_machine *machine, const rtk_note *note) {
    bool has_hash = note->kind == RTK_NOTE_WORLD || note->kind == RTK_NOTE_CONFIRMED ||
                    note->kind == RTK_NOTE_DESYNC;
    if (has_hash) {
        (note->side == RTK_SIDE_SERVER ? note_on_server : note_on_client)(machine, note);
    }
}

void checks_note(checked_machine *machine, const rtk_note *note) {
    if (machine->all->only_hashes) {
        note_for_hashes(machine, note);
        return;
    }
    if (note->kind == RTK_NOTE_ADMISSION) {
        forks_note_admission(machine->all, note->data);
    }
    orders_note(machine, note);
    switch (note->kind) {
    case RTK_NOTE_SPAWN: break;
    case RTK_NOTE_CALL_BEGIN:
    case RTK_NOTE_CALL_END:
        if (note->side == RTK_SIDE_LOCAL) {
            lifecycle_note(machine, note);
            events_note(machine, note);
        } else if (note->side == RTK_SIDE_SERVER) {
            identities_call(machine, note);
            nans_call(machine, note);
        }
        break;
    case RTK_NOTE_FRAME_BEGIN:
    case RTK_NOTE_FRAME_END:
        widgets_note(machine, note);
        liveness_note(machine, note);
        lifecycle_note(machine, note);
        events_note(machine, note);
        break;
    case RTK_NOTE_VIEW_BEGIN:
    case RTK_NOTE_VIEW_END:
    case RTK_NOTE_FIELDS_READ:
    case RTK_NOTE_FIELDS_WRITTEN:
    case RTK_NOTE_FIELDS_RELEASED: lifecycle_note(machine, note); break;
    case RTK_NOTE_COMMAND_SENT:
    case RTK_NOTE_COMMAND_RUN:
    case RTK_NOTE_COMMAND_LOST: commands_note(machine, note); break;
    case RTK_NOTE_ACQUIRED:
    case RTK_NOTE_RELEASED: resources_note(machine, note); break;
    case RTK_NOTE_ERROR:
    case RTK_NOTE_INVARIANT: report_error_note(machine, note); break;
    case RTK_NOTE_RELOAD: change_build(machine); break;
    case RTK_NOTE_STATE:
        if (note->number == RTK_IDLE) {
            end_hosted_match(machine);
            leave_joined_match(machine);
        }
        break;
    default:
        // Retaining an adapter's live world would call `save`, which would change the run.
        if (note->kind != RTK_NOTE_TICK_END || !machine->copy->adapter) {
            reach_note(machine, note);
        }
        pacing_note(machine, note);
        if (note->side == RTK_SIDE_SERVER) {
            note_on_server(machine, note);
        } else if (note->side == RTK_SIDE_CLIENT) {
            liveness_note(machine, note);
            note_on_client(machine, note);
        }
    }
}

void checks_datagram_sent(checked_machine *machine, checked_machine *to, size_t size_bytes) {
    machine->last_recipient = to;
    liveness_datagram(machine, size_bytes);
}

void checks_network_event(checks *all, const rtk_netsim_event *event) {
    reach_network_event(all, event);
    drops_network_event(all, event);
}

void checks_call_returned(checked_machine *machine, const rtk_machine_info *info, bool looped) {
    forks_returned(machine, info);
    if (machine->all->only_hashes) {
        machine->info = *info;
        return;
    }
    drops_returned(machine, info, looped);
    reach_returned(machine, info);
    pacing_returned(machine, info);
    machine->info = *info;
    audiences_returned(machine);
    identities_returned(machine);
    commands_returned(machine);
    liveness_returned(machine, looped && !widgets_have_waiting_clicks(machine));
}

void checks_machine_stopped(checked_machine *machine, bool cleanly) {
    machine->running = false;
    machine->crashed = !cleanly;
    end_hosted_match(machine);
    commands_abandon(machine);
    if (cleanly) {
        leave_joined_match(machine);
        lifecycle_ended(machine);
        resources_ended(machine);
    }
    audiences_free(machine);
    lifecycle_free(machine);
    reach_free(machine);
}

void checks_finish(checks *all) {
    reach_finish(all);
    for (size_t i = 0; i < all->matches.count; i++) {
        hashes_free(all->matches.items[i]);
    }
    for (size_t i = 0; i < all->machines.count; i++) {
        const checked_machine *machine = all->machines.items[i];
        finding lossy;
        if (machine->copy->adapter &&
            adapter_lossy_load(machine->copy->adapter, machine->name, &lossy)) {
            all->desc.report(all->desc.context, &lossy);
        }
        if (!machine->crashed && machine->copy->held_bytes) {
            check_fail(machine,
                       (finding){.kind = FINDING_INVARIANT,
                                 .check = "ledger",
                                 .code = "runtime-memory-leaked"},
                       "shut down, but the runtime never freed %zu bytes of its memory",
                       machine->copy->held_bytes);
        }
    }
}

void checks_destroy(checks *all) {
    if (!all) {
        return;
    }
    for (size_t i = 0; i < all->matches.count; i++) {
        checked_match *match = all->matches.items[i];
        reference_free(match);
        hashes_free(match);
        server_events_free(match);
        private_events_free(match);
        client_logs_free(match);
        identities_free(match);
    }
    for (size_t i = 0; i < all->machines.count; i++) {
        checked_machine *machine = all->machines.items[i];
        audiences_free(machine);
        lifecycle_free(machine);
        reach_free(machine);
        nans_end(machine);
        commands_free(machine);
        orders_free(machine);
        events_free(machine);
        resources_free(machine);
        handlers_free(&machine->handlers);
        free(machine->builds.items);
        free(machine->played_in.items);
        free(machine->liveness);
        free(machine->widgets);
    }
    // These go last, because a machine may hold worlds that belong to another.
    for (size_t i = 0; i < all->matches.count; i++) {
        free(all->matches.items[i]);
    }
    for (size_t i = 0; i < all->machines.count; i++) {
        free(all->machines.items[i]);
    }
    for (size_t i = 0; i < all->game_states.count; i++) {
        free(all->game_states.items[i].name);
    }
    handlers_free(&all->first_handlers);
    free(all->game_states.items);
    free(all->matches.items);
    free(all->machines.items);
    free(all);
}
