// Gives an experiment's runs their schedules, and logs what the suspect's threads access.
#include "base/digest.h"
#include "debuginfo/symbols.h"
#include "diagnose/runner.h"
#include "graph/graph.h"
#include "sandbox/access_names.h"
#include "sandbox/modules.h"
#include "sandbox/watch.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_FAULTS = 100000,
    MAIN_STACK_BYTES = 1 << 20,
    MOST_FRAMES = 128,
};

// Only one run exists at a time.
static struct {
    bool is_on;
    uint64_t lost_updates;
    logged_access *unfinished; // a write whose result hasn't been read yet
    ARRAY_OF(sandbox_span) unlogged_code;
    sandbox_backtrace backtraces[2];
} logger;

static uint64_t digest_at(const logged_access *access) {
    uint8_t bytes[64];
    size_t size = access->size < sizeof bytes ? access->size : sizeof bytes;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the game has used this address
    sandbox_copy_memory(bytes, (const void *)access->address, size);
    return digest_bytes(0, bytes, size);
}

static void finish_write(void) {
    if (logger.unfinished) {
        logger.unfinished->after = digest_at(logger.unfinished);
        logger.unfinished = NULL;
    }
}

static bool is_logged(const sandbox_access *access) {
    for (size_t i = 0; i < logger.unlogged_code.count; i++) {
        sandbox_span code = logger.unlogged_code.items[i];
        if (access->instruction - code.start < code.size) {
            return false;
        }
    }
    return true;
}

static void name_local(uintptr_t address, schedule_result *result) {
    sandbox_named found;
    if (sandbox_name_variable(address, &found)) {
        FORMAT_INTO(result->variable, "%s", found.path);
        FORMAT_INTO(result->declared_at, "%s", found.declared_at);
    }
}

static void log_access(void *context, const sandbox_access *access) {
    const runner *run = context;
    const schedule_setup *setup = run->setup->schedule;
    finish_write();
    if (!is_logged(access) || setup->log->count == MAX_LOGGED_ACCESSES) {
        return;
    }
    size_t at = setup->log->count++;
    logged_access *added = &setup->log->items[at];
    *added = (logged_access){access->address,
                             .thread = (uint16_t)sandbox_running_thread(run->box),
                             .size = (uint16_t)(access->size < 64 ? access->size : 64),
                             .reads = access->reads,
                             .writes = access->writes,
                             .is_on_heap =
                                 sandbox_owner_of(access->address).region == SANDBOX_REGION_HEAP};
    uint64_t lost_updates = sandbox_get_schedule(run->box).lost_updates;
    added->is_split = lost_updates != logger.lost_updates;
    logger.lost_updates = lost_updates;
    added->before = added->after = digest_at(added);
    logger.unfinished = access->writes ? added : NULL;
    if (setup->located && (at == setup->located->write || at == setup->located->later)) {
        logger.backtraces[at == setup->located->later] = *sandbox_access_backtrace();
        if (setup->logs_main_stack) {
            name_local(access->address, &run->result->schedule);
        }
    }
}

// The queues and barriers of these libraries change with any schedule.
static void leave_out_runtimes(const runner *run) {
    sandbox_map map = sandbox_get_map(run->box);
    for (size_t i = 0; i < map.modules.count; i++) {
        const sandbox_module *each = &map.modules.items[i];
        const char *path = sandbox_image_file(run->common->image, i);
        const char *name = path ? file_name_of(path) : "";
        if (each->is_runtime || strncmp(name, "libgomp.", 8) == 0 ||
            strncmp(name, "libomp.", 7) == 0 || strncmp(name, "libtbb", 6) == 0) {
            *ARRAY_PUSH(&logger.unlogged_code) =
                (sandbox_span){map.image_start + each->offset, each->size};
        }
    }
    sandbox_map_free(&map);
}

static void start_logging(void *context) {
    runner *run = context;
    uintptr_t top = sandbox_call_stack_top(run->box);
    sandbox_span stack = {top - MAIN_STACK_BYTES, MAIN_STACK_BYTES};
    logger.is_on = sandbox_watch(run->box, &(sandbox_watch_desc){
                                               .ranges = &stack,
                                               .range_count = run->setup->schedule->logs_main_stack,
                                               .max_faults = MAX_FAULTS,
                                               .watcher = log_access,
                                               .context = run,
                                           });
}

void schedules_open(runner *run) {
    const schedule_setup *setup = run->setup->schedule;
    if (!setup) {
        return;
    }
    sandbox_filter_schedule(run->box, run->control ? &setup->filter : &(decision_filter){0});
    if (run->control && setup->log) {
        setup->log->count = 0;
        leave_out_runtimes(run);
        sandbox_trace_allocations(true);
        sandbox_call_at_point(run->box, setup->first_point, start_logging, run);
    }
}

// ---- Naming what was found

static void name_variable(const runner *run, uintptr_t address, schedule_result *result) {
    const adapter_copy *adapter = replay_copy(run->play)->adapter;
    graph_roots roots = {.instance = adapter ? adapter_instance(adapter) : NULL};
    graph_name name = graph_name_in(run->box, &roots, address);
    FORMAT_INTO(result->variable, "%s", name.path);
    FORMAT_INTO(result->declared_at, "%s", name.declared_at);
}

static void locate(const runner *run, const logged_access *access,
                   const sandbox_backtrace *backtrace, located_access *located) {
    *located = (located_access){access->thread, access->reads, .writes = access->writes};
    sandbox_format_place(run->box, backtrace, located->place, sizeof located->place);
    source_frame *frames = must_allocate(MOST_FRAMES, sizeof *frames);
    size_t count = sandbox_backtrace_frames(run->box, backtrace, frames, MOST_FRAMES);
    for (size_t i = 0; i < count; i++) {
        bool is_own = *frames[i].file || !*located->function;
        if (is_own && *frames[i].function && !frame_is_standard_library(&frames[i])) {
            FORMAT_INTO(located->function, "%s", frames[i].function);
        }
    }
    free(frames);
}

static void stop_logging(const runner *run) {
    const schedule_setup *setup = run->setup->schedule;
    schedule_result *result = &run->result->schedule;
    logger.is_on = false;
    sandbox_unwatch();
    finish_write();
    if (setup->located && setup->located->later < setup->log->count) {
        const logged_access *write = &setup->log->items[setup->located->write];
        const logged_access *later = &setup->log->items[setup->located->later];
        locate(run, write, &logger.backtraces[0], &result->accesses[0]);
        locate(run, later, &logger.backtraces[1], &result->accesses[1]);
        if (!setup->logs_main_stack) {
            name_variable(run, write->address, result);
        }
    }
}

void schedules_after_step(const runner *run) {
    // After a rollback, the tick may run again.
    if (logger.is_on && run->is_own && !(run->setup->factors & FACTOR_ROLLBACKS) &&
        rtk_ticks_after(run->step->tick, run->setup->tick) >= 0) {
        stop_logging(run);
    }
}

void schedules_conclude(const runner *run) {
    if (!run->control || !run->box) {
        return;
    }
    if (logger.is_on) {
        stop_logging(run);
    }
    schedule_result *result = &run->result->schedule;
    source_frame frame;
    result->seen = sandbox_get_schedule(run->box);
    if (run->setup->schedule && run->setup->schedule->control_has_no_seed &&
        sandbox_locate(result->seen.processors_asked_at, &frame)) {
        frame_format(&frame, result->processors_place, sizeof result->processors_place);
    }
}
