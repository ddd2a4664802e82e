// Calls into a sandboxed machine, and handles the notes and faults that come out of it.
#include "base/digest.h"
#include "cluster/sandboxed_machine.h"
#include "sandbox/schedule.h"

void sandboxed_mark_stopped(sandboxed_machine *machine, bool cleanly) {
    machine->base.running = false;
    machine->node->view.runtime = NULL;
    if (machine->checked) {
        checks_machine_stopped(machine->checked, cleanly);
    }
}

void sandboxed_report_fault(sandboxed_machine *machine) {
    const machine_services *services = &machine->base.services;
    finding found = {.machine = machine->node->view.name,
                     .system = machine->running_code,
                     .has_tick = machine->running_code && machine->in_tick,
                     .tick = machine->running_tick};
    game_copy_report_fault(machine->copy, found, services->report, services->context);
    machine->corrupt = (corruption){0};
    sandboxed_mark_stopped(machine, false);
}

bool sandboxed_call(sandboxed_machine *machine, void (*function)(void *), void *argument,
                    bool is_full_loop) {
    sandbox_set_time(machine->copy->box, *machine->base.services.now_us);
    if (sandbox_call(machine->copy->box, function, argument)) {
        sandboxed_report_fault(machine);
        return false;
    }
    if (machine->node->view.runtime) {
        const rtk_machine_info *info = rtk_machine_get_info(machine->node->view.runtime);
        machine->token = info->token ? info->token : machine->token;
        machine->node->view.identity =
            info->identity ? info->identity : machine->node->view.identity;
        checks_call_returned(machine->checked, info, is_full_loop);
    }
    return true;
}

static void count_rollback(run_figures *figures, uint64_t depth) {
    figures->rollbacks++;
    figures->rollback_depth_total += depth;
    if (depth > figures->rollback_depth_max) {
        figures->rollback_depth_max = depth;
    }
}

static void count_confirmed_tick(cluster *sim, uint32_t node, const rtk_note *note) {
    uint64_t numbers[] = {node, note->side, note->tick, rtk_world_hash(note->world)};
    sim->wire_digest = digest_bytes(sim->wire_digest, numbers, sizeof numbers);
    sim->figures.ticks += note->side == RTK_SIDE_SERVER;
}

void sandboxed_handle_note(void *context, const rtk_note *note) {
    sandboxed_machine *machine = context;
    const cluster_machine *view = &machine->node->view;
    cluster *sim = machine->node->sim;
    rtk_trace_note(recording_writer(sim->record), machine->trace_index, note);
    switch (note->kind) {
    case RTK_NOTE_CALL_BEGIN:
    case RTK_NOTE_VIEW_BEGIN:
        machine->running_code = note->code->name;
        machine->in_tick = note->side != RTK_SIDE_LOCAL;
        machine->running_tick = note->tick;
        break;
    case RTK_NOTE_CALL_END:
    case RTK_NOTE_VIEW_END: machine->running_code = NULL; break;
    case RTK_NOTE_ROLLBACK: count_rollback(&sim->figures, note->number); break;
    case RTK_NOTE_CONFIRMED: count_confirmed_tick(sim, view->node, note); break;
    case RTK_NOTE_WARNING:
        // The server's warning about a write to another player's entity is left out, because only
        // bots and scripts can send such a write.
        if (!note->type || note->side == RTK_SIDE_LOCAL) {
            outcome_warn(sim->result, "\"%s\": %s", view->name, note->text);
        }
        break;
    case RTK_NOTE_ERROR:
        if (machine->applying_action && !machine->running_code) {
            return;
        }
        break;
    default: break;
    }
    if (machine->corrupt.armed) {
        corruption_note(&machine->corrupt, view, note);
    }
    journal_note(machine->node->log, sim->now_us, view->frames, note);
    checks_note(machine->checked, note);
    observers_notify_note(sim, view, note);
    if (note->kind == RTK_NOTE_TICK_BEGIN) {
        sandbox_begin_tick(machine->copy->box, note->tick);
    }
    // The game's uninitialized variables must not hold what the checks left on the stack.
    if (note->kind == RTK_NOTE_CALL_BEGIN || note->kind == RTK_NOTE_VIEW_BEGIN) {
        sandbox_refill_stack();
    }
}
