// One machine of a cluster: its program's start and end, its clock, and its loop.
#include "base/digest.h"
#include "cluster/internal.h"
#include "savediff/save_recorder.h"

#include <stdlib.h>

enum {
    DRAWN_DRIFT_PPM = 500,
    DRAWN_CLOCK_BITS = 48,
};

static uint64_t clock_of(const member *machine) {
    uint64_t passed_us = machine->sim->now_us - machine->clock_set_us;
    uint64_t rate = (uint64_t)((int64_t)SECOND_US + machine->shown.drift_ppm);
    return machine->clock_us + passed_us / SECOND_US * rate +
           passed_us % SECOND_US * rate / SECOND_US;
}

void member_set_drift(member *machine, int32_t drift_ppm) {
    machine->clock_us = clock_of(machine);
    machine->clock_set_us = machine->sim->now_us;
    machine->shown.drift_ppm = drift_ppm;
}

static uint64_t draw_frame_us(member *machine) {
    uint32_t mean_us = (uint32_t)(SECOND_US / machine->shown.frame_rate);
    return machine->steady
               ? mean_us
               : mean_us - mean_us / 4 + rtk_random_below(&machine->chance, mean_us / 2);
}

// No loop is ever due at the present time: an action comes after all that happens at its time.
static void loop_soon(member *machine) {
    uint32_t mean_us = (uint32_t)(SECOND_US / machine->shown.frame_rate);
    uint64_t soon_us = machine->sim->now_us + 1 + rtk_random_below(&machine->chance, mean_us);
    machine->next_loop_us =
        soon_us > machine->stalled_until_us ? soon_us : machine->stalled_until_us;
}

void member_set_pace(member *machine, action_pace pace) {
    static const uint32_t screens[] = {30, 50, 60, 60, 60, 75, 120, 144};
    static const uint32_t servers[] = {100, 120, 125, 144};
    machine->shown.frame_rate =
        pace.frame_rate ? pace.frame_rate
        : machine->shown.headless
            ? servers[rtk_random_below(&machine->chance, RTK_COUNT_(servers))]
            : screens[rtk_random_below(&machine->chance, RTK_COUNT_(screens))];
    machine->steady = pace.steady;
    loop_soon(machine);
}

void member_stall(member *machine, uint64_t duration_us, bool frames_only) {
    uint64_t until_us = machine->sim->now_us + duration_us;
    if (frames_only) {
        machine->no_frames_until_us = until_us;
    } else if (duration_us || machine->stalled_until_us > until_us) {
        machine->stalled_until_us = until_us;
        loop_soon(machine);
    }
}

// ---- Notes

static void count_note(member *machine, const rtk_note *note) {
    cluster *sim = machine->sim;
    if (note->kind == RTK_NOTE_ROLLBACK) {
        sim->figures.rollbacks++;
        sim->figures.rollback_depth_total += note->number;
        if (note->number > sim->figures.rollback_depth_max) {
            sim->figures.rollback_depth_max = note->number;
        }
    } else {
        uint64_t facts[] = {machine->shown.node, note->side, note->tick,
                            rtk_world_hash(note->world)};
        sim->wire_digest = digest_bytes(sim->wire_digest, facts, sizeof facts);
        sim->figures.ticks += note->side == RTK_SIDE_SERVER;
    }
}

static void take_note(void *context, const rtk_note *note) {
    member *machine = context;
    cluster *sim = machine->sim;
    rtk_trace_note(recording_writer(sim->record), machine->traced, note);
    switch (note->kind) {
    case RTK_NOTE_CALL_BEGIN:
    case RTK_NOTE_VIEW_BEGIN:
        machine->running_code = note->code->name;
        machine->in_tick = note->side != RTK_SIDE_LOCAL;
        machine->running_tick = note->tick;
        break;
    case RTK_NOTE_CALL_END:
    case RTK_NOTE_VIEW_END: machine->running_code = NULL; break;
    case RTK_NOTE_ROLLBACK:
    case RTK_NOTE_CONFIRMED: count_note(machine, note); break;
    case RTK_NOTE_WARNING:
        // Only bots and scripts get a write to another's entity as far as the server.
        if (!note->type || note->side == RTK_SIDE_LOCAL) {
            outcome_warn(sim->result, "\"%s\": %s", machine->shown.name, note->text);
        }
        break;
    case RTK_NOTE_ERROR:
        if (machine->asking && !machine->running_code) {
            return;
        }
        break;
    default: break;
    }
    if (machine->corrupt.armed) {
        corruption_note(machine, note);
    }
    journal_note(machine->log, sim->now_us, machine->shown.frames, note);
    if (sim->filter) {
        sim->filter(sim->filter_context, &machine->shown, machine->checked, note);
    } else {
        checks_note(machine->checked, note);
    }
    observers_notify_note(sim, &machine->shown, note);
    // The game's unset variables must not hold what the checks left on the stack.
    if (note->kind == RTK_NOTE_CALL_BEGIN || note->kind == RTK_NOTE_VIEW_BEGIN) {
        sandbox_refill_stack();
    }
}

// ---- Calls

static void end(member *machine, bool in_order) {
    machine->shown.runtime = NULL;
    if (machine->checked) {
        checks_ended(machine->checked, in_order);
    }
}

static void report_fault(member *machine) {
    finding found = {.machine = machine->shown.name,
                     .system = machine->running_code,
                     .has_tick = machine->running_code && machine->in_tick,
                     .tick = machine->running_tick};
    game_copy_report_fault(machine->copy, found, cluster_report, machine->sim);
    machine->corrupt = (corruption){0};
    end(machine, false);
}

static bool call(member *machine, void (*function)(void *), void *argument, bool is_loop) {
    sandbox_set_time(machine->copy->box, machine->sim->now_us);
    if (sandbox_call(machine->copy->box, function, argument)) {
        report_fault(machine);
        return false;
    }
    if (machine->shown.runtime) {
        const rtk_machine_info *info = rtk_machine_get_info(machine->shown.runtime);
        machine->token = info->token ? info->token : machine->token;
        checks_returned(machine->checked, info, is_loop);
    }
    return true;
}

bool member_call(member *machine, void (*function)(void *), void *argument) {
    return call(machine, function, argument, false);
}

static void report_no_memory(member *machine) {
    bool is_adapter = machine->copy->adapter != NULL;
    char *message = must_format("\"%s\" ran out of memory", machine->shown.name);
    cluster_report(machine->sim,
                   &(finding){.kind = FINDING_CRASH,
                              .code = is_adapter ? SAVES_OUT_OF_MEMORY : "runtime-out-of-memory",
                              .machine = machine->shown.name,
                              .message = message});
    free(message);
    member_stop(machine, false);
}

typedef struct loop_call {
    member *machine;
    bool with_frame, out_of_memory;
} loop_call;

static void run_loop(void *argument) {
    loop_call *loop = argument;
    member *machine = loop->machine;
    rtk_machine *runtime = machine->shown.runtime;
    uint64_t clock_us = clock_of(machine);
    const rtk_netsim_packet *packet;
    while ((packet = rtk_netsim_receive(machine->sim->net, machine->shown.node))) {
        rtk_address from = network_address(packet->from);
        rtk_machine_receive(runtime, clock_us, &from,
                            (rtk_bytes){packet->data, packet->size_bytes});
    }
    loop->out_of_memory = rtk_machine_update(runtime, clock_us) == RTK_NO_MEMORY;
    if (loop->with_frame && !loop->out_of_memory) {
        machine->shown.frames++;
        machine->sim->figures.frames++;
        loop->out_of_memory = rtk_machine_frame(runtime, clock_us) == RTK_NO_MEMORY;
    }
}

void member_loop(member *machine) {
    uint64_t now_us = machine->sim->now_us;
    bool headless = machine->shown.headless;
    loop_call loop = {machine, .with_frame = !headless && now_us >= machine->no_frames_until_us};
    machine->next_loop_us = now_us + draw_frame_us(machine);
    checks_clock(machine->checked, clock_of(machine));
    if (call(machine, run_loop, &loop, headless || loop.with_frame) && loop.out_of_memory) {
        report_no_memory(machine);
    }
}

// ---- Start and end

static void destroy_runtime(void *argument) {
    member *machine = argument;
    rtk_trace_quit(recording_writer(machine->sim->record), machine->traced);
    rtk_machine_destroy(machine->shown.runtime);
    machine->shown.runtime = NULL;
}

void member_stop(member *machine, bool in_order) {
    corruption_end(machine);
    if (!in_order || member_call(machine, destroy_runtime, machine)) {
        end(machine, in_order);
    }
}

typedef struct create_call {
    rtk_machine_desc desc;
    rtk_machine **runtime;
} create_call;

static void create_runtime(void *argument) {
    create_call *create = argument;
    rtk_machine_create(&create->desc, create->runtime);
}

static rtk_random first_chance(const cluster *sim, const char *name) {
    return rtk_random_seeded(digest_text(sim->source.seed, name));
}

static member *add_member(cluster *sim, const char *name) {
    member *machine = must_allocate(1, sizeof *machine);
    machine->sim = sim;
    machine->log = journal_create();
    machine->chance = first_chance(sim, name);
    machine->shown = (cluster_machine){
        .name = must_copy(name), .node = (uint32_t)sim->members.count, .log = machine->log};
    *ARRAY_PUSH(&sim->members) = machine;
    sim->figures.machines++;
    return machine;
}

// All is drawn whether or not it is given, so that giving one trait leaves the others as they were.
static void set_environment(member *machine, const action *step) {
    int32_t drift_ppm =
        (int32_t)rtk_random_below(&machine->chance, 2 * DRAWN_DRIFT_PPM + 1) - DRAWN_DRIFT_PPM;
    uint64_t clock_us = rtk_random_bits(&machine->chance) >> (64 - DRAWN_CLOCK_BITS);
    machine->shown.headless = step->start.headless;
    machine->shown.drift_ppm = step->start.has_drift ? step->start.drift_ppm : drift_ppm;
    machine->clock_us = step->start.has_clock ? step->start.clock_us : clock_us;
    machine->clock_set_us = machine->sim->now_us;
    machine->stalled_until_us = machine->no_frames_until_us = 0;
    member_set_pace(machine, step->start.pace);
}

static void launch(member *machine, uint32_t default_server) {
    cluster *sim = machine->sim;
    machine->checked = checks_add_machine(sim->checks, machine->shown.name, machine->copy,
                                          machine->shown.headless);
    checks_clock(machine->checked, clock_of(machine));
    create_call create = {
        .desc = {.struct_size = sizeof create.desc,
                 .game = machine->copy->game,
                 .allocator = machine->copy->allocator,
                 .observer = {take_note, machine, UINT64_MAX},
                 .entropy = rtk_random_bits(&machine->chance),
                 .now_us = clock_of(machine),
                 .send = network_send,
                 .context = machine,
                 .default_server = network_address(default_server),
                 .headless = machine->shown.headless},
        .runtime = &machine->shown.runtime,
    };
    machine->traced =
        recording_add_machine(sim->record, machine->shown.name, machine->copy, &create.desc);
    if (member_call(machine, create_runtime, &create) && !machine->shown.runtime) {
        report_no_memory(machine);
    }
}

char *member_start(cluster *sim, const action *step, uint32_t default_server) {
    if (sim->copies.count == CLUSTER_MAX_STARTS) {
        return must_format("a run can start machines at most %d times", CLUSTER_MAX_STARTS);
    }
    char *error = NULL;
    game_copy *copy = game_copy_open(&sim->source, (uint32_t)sim->copies.count, &error);
    if (!copy) {
        return error;
    }
    *ARRAY_PUSH(&sim->copies) = copy;
    member *machine = cluster_member(sim, step->machine, NULL);
    machine = machine ? machine : add_member(sim, step->machine);
    machine->copy = copy;
    machine->shown.game = copy->game;
    machine->checked = NULL;
    machine->running_code = NULL;
    machine->shown.sent_digest = machine->shown.incoming_digest = 0;
    machine->chance = step->start.same_draws ? first_chance(sim, step->machine) : machine->chance;
    set_environment(machine, step);
    while (rtk_netsim_receive(sim->net, machine->shown.node)) {
        // No program was there to take these.
    }
    if (copy->game) {
        launch(machine, default_server);
    } else {
        report_fault(machine);
    }
    return NULL;
}
