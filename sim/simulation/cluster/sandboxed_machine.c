// Starts, runs and stops a sandboxed machine, and carries its packets to and from the runtime.
#include "cluster/sandboxed_machine.h"

#include "base/digest.h"
#include "savediff/savediff.h"

#include <stdlib.h>
#include <string.h>

static const machine_ops sandboxed_ops;

// ---- Stopping

static void destroy_runtime(void *argument) {
    sandboxed_machine *machine = argument;
    rtk_trace_quit(recording_writer(machine->node->sim->record), machine->trace_index);
    rtk_machine_destroy(machine->node->view.runtime);
    machine->node->view.runtime = NULL;
}

static void stop(simulated_machine *self, bool cleanly) {
    sandboxed_machine *machine = (sandboxed_machine *)self;
    corruption_end(&machine->corrupt);
    if (!cleanly || sandboxed_call(machine, destroy_runtime, machine, false)) {
        sandboxed_mark_stopped(machine, cleanly);
    }
}

static void report_no_memory(sandboxed_machine *machine) {
    const char *name = machine->node->view.name;
    char *message = must_format("\"%s\" ran out of memory", name);
    finding found = {.kind = FINDING_CRASH,
                     .code = machine->copy->adapter ? SAVES_OUT_OF_MEMORY : "runtime-out-of-memory",
                     .machine = name,
                     .message = message};
    machine->base.services.report(machine->base.services.context, &found);
    free(message);
    stop(&machine->base, false);
}

// ---- Packets

static uint32_t node_at_address(const rtk_address *address) {
    uint32_t node = address->bytes[3] - 1U;
    rtk_address known = address_of_node(node);
    return memcmp(address, &known, sizeof known) == 0 ? node : MACHINE_NO_NODE;
}

// NULL unless the node has a sandboxed machine.
static checked_machine *checked_machine_at(const cluster *sim, uint32_t node) {
    simulated_machine *other = node < sim->nodes.count ? sim->nodes.items[node]->machine : NULL;
    return other && other->ops == &sandboxed_ops ? ((sandboxed_machine *)other)->checked : NULL;
}

static void send_packet(void *context, const rtk_address *to, rtk_bytes packet) {
    sandboxed_machine *machine = context;
    uint32_t node = node_at_address(to);
    checks_datagram_sent(machine->checked, checked_machine_at(machine->node->sim, node),
                         packet.size);
    machine->base.services.send(machine->base.services.context, node, packet);
}

// Packets are queued so that a whole turn of the loop takes only one call into the sandbox.
static void deliver(simulated_machine *self, uint32_t from_node, rtk_bytes packet) {
    sandboxed_machine *machine = (sandboxed_machine *)self;
    size_t offset = machine->inbox_bytes.size;
    *ARRAY_PUSH(&machine->inbox) = (queued_packet){from_node, offset, packet.size};
    byte_buffer_resize(&machine->inbox_bytes, offset + packet.size);
    memcpy(machine->inbox_bytes.data + offset, packet.data, packet.size);
}

// ---- The loop

typedef struct loop_call {
    sandboxed_machine *machine;
    bool with_frame, out_of_memory;
} loop_call;

static void run_loop(void *argument) {
    loop_call *loop = argument;
    sandboxed_machine *machine = loop->machine;
    rtk_machine *runtime = machine->node->view.runtime;
    uint64_t clock_us = sandboxed_clock_us(machine);
    sandboxed_answer_joins(machine);
    for (size_t i = 0; i < machine->inbox.count; i++) {
        const queued_packet *packet = &machine->inbox.items[i];
        rtk_address from = address_of_node(packet->from_node);
        rtk_machine_receive(runtime, clock_us, &from,
                            (rtk_bytes){machine->inbox_bytes.data + packet->offset, packet->size});
    }
    loop->out_of_memory = rtk_machine_update(runtime, clock_us) == RTK_NO_MEMORY;
    if (loop->with_frame && !loop->out_of_memory) {
        machine->node->view.frames++;
        machine->node->sim->figures.frames++;
        loop->out_of_memory = rtk_machine_frame(runtime, clock_us) == RTK_NO_MEMORY;
    }
}

static void run_until(simulated_machine *self, uint64_t time_us) {
    sandboxed_machine *machine = (sandboxed_machine *)self;
    bool headless = machine->node->view.headless;
    loop_call loop = {machine, .with_frame = !headless && time_us >= machine->no_frames_until_us};
    sandboxed_schedule_next_loop(machine);
    checks_set_clock(machine->checked, sandboxed_clock_us(machine));
    bool survived = sandboxed_call(machine, run_loop, &loop, headless || loop.with_frame);
    machine->inbox.count = machine->inbox_bytes.size = 0;
    if (survived && loop.out_of_memory) {
        report_no_memory(machine);
    } else if (survived && loop.with_frame) {
        checks_frame_drawn(machine->checked, machine->node->view.runtime);
    }
}

// ---- Starting

typedef struct create_call {
    rtk_machine_desc desc;
    rtk_machine **runtime;
} create_call;

static void create_runtime(void *argument) {
    create_call *create = argument;
    rtk_machine_create(&create->desc, create->runtime);
}

static void launch(sandboxed_machine *machine, uint32_t default_server) {
    cluster *sim = machine->node->sim;
    cluster_machine *view = &machine->node->view;
    machine->checked = checks_add_machine(sim->checks, view->name, machine->copy, view->headless);
    checks_set_clock(machine->checked, sandboxed_clock_us(machine));
    create_call create = {
        .desc = {.struct_size = sizeof create.desc,
                 .game = machine->copy->game,
                 .allocator = machine->copy->allocator,
                 .observer = {sandboxed_handle_note, machine, UINT64_MAX},
                 .entropy = rtk_random_bits(&machine->random),
                 .now_us = sandboxed_clock_us(machine),
                 .send = send_packet,
                 .context = machine,
                 .default_server = address_of_node(default_server),
                 .headless = view->headless},
        .runtime = &view->runtime,
    };
    machine->trace_index =
        recording_add_machine(sim->record, view->name, machine->copy, &create.desc);
    machine->base.running = true;
    if (sandboxed_call(machine, create_runtime, &create, false) && !view->runtime) {
        report_no_memory(machine);
    }
}

// A game that never asks keeps the default size, which is what it most likely draws for.
static void choose_screen_size(sandboxed_machine *machine) {
    const game_source *source = &machine->node->sim->source;
    cluster_machine *view = &machine->node->view;
    view->reads_screen = sandbox_image_imports(source->image, "rtk_frame_screen") ||
                         sandbox_image_imports(source->image, "rtk_sample_screen");
    if (view->reads_screen) {
        rtk_random random = rtk_random_seeded(digest_text(~source->seed, view->name));
        uint32_t height = 720 + rtk_random_below(&random, 1080 - 720 + 1);
        uint32_t width = height * 4 / 3 + rtk_random_below(&random, height * 2 / 3);
        machine->screen_size = rtk_v2((float)width, (float)height);
    }
}

static void seed_random(sandboxed_machine *machine) {
    const cluster_node *node = machine->node;
    machine->random = rtk_random_seeded(digest_text(node->sim->source.seed, node->view.name));
}

static char *start(simulated_machine *self, const action *step, uint32_t peer) {
    sandboxed_machine *machine = (sandboxed_machine *)self;
    cluster *sim = machine->node->sim;
    if (sim->copies.count == CLUSTER_MAX_STARTS) {
        return must_format("a run can start machines at most %d times", CLUSTER_MAX_STARTS);
    }
    char *error = NULL;
    game_copy *copy = game_copy_open(&sim->source, (uint32_t)sim->copies.count, &error);
    if (!copy) {
        return error;
    }
    *ARRAY_PUSH(&sim->copies) = copy;
    machine->copy = copy;
    machine->checked = NULL;
    machine->running_code = NULL;
    machine->holds_joins = false;
    machine->node->view.game = copy->game;
    machine->node->view.headless = step->start.headless;
    if (step->start.same_draws) {
        seed_random(machine);
    }
    sandboxed_start_timing(machine, step);
    if (copy->game) {
        launch(machine, peer == MACHINE_NO_NODE ? 0 : peer);
    } else {
        sandboxed_report_fault(machine);
    }
    if (machine->node->view.runtime && !step->start.headless && machine->screen_size.x > 0) {
        free(sandboxed_apply(
            self, &(action){.kind = ACTION_RESIZE, .screen_size = machine->screen_size}, peer));
    }
    return NULL;
}

// ---- The other operations

// The cluster closes the copies of the game, because the checks and journals point into them.
static void destroy(simulated_machine *self) {
    sandboxed_machine *machine = (sandboxed_machine *)self;
    free(machine->inbox.items);
    free(machine->inbox_bytes.data);
    free(machine);
}

static void end_faults(simulated_machine *self) {
    sandboxed_machine *machine = (sandboxed_machine *)self;
    corruption_end(&machine->corrupt);
    sandboxed_end_timing_faults(machine);
    // A saved match that waits for its players resumes by itself once they are back.
    const rtk_machine_info *info = rtk_machine_get_info(machine->node->view.runtime);
    if (info->hosting && info->pause.cause && info->pause.cause != RTK_PAUSED_FOR_PLAYERS) {
        free(sandboxed_apply(self, &(action){.kind = ACTION_RESUME}, MACHINE_NO_NODE));
    }
}

static const char *output(const simulated_machine *self) {
    return sandbox_output(((const sandboxed_machine *)self)->copy->box, NULL);
}

static const machine_ops sandboxed_ops = {
    .start = start,
    .deliver = deliver,
    .run_until = run_until,
    .stop = stop,
    .destroy = destroy,
    .apply = sandboxed_apply,
    .end_faults = end_faults,
    .output = output,
};

cluster_node *sandboxed_add_node(cluster *sim, const char *name) {
    sandboxed_machine *machine = must_allocate(1, sizeof *machine);
    machine->base.ops = &sandboxed_ops;
    machine->node = nodes_add(sim, name, &machine->base);
    seed_random(machine);
    choose_screen_size(machine);
    return machine->node;
}
