// Finds the lines that wrote and read a variable. Watching it is slow, so one experiment first
// finds the few steps that matter, and a second watches only those.
#include "diagnose/memory_runner.h"
#include "sandbox/modules.h"

typedef struct tick_steps {
    uint64_t last_run;
    uint64_t changed[2]; // the latest step before that which changed the variable, in each run
} tick_steps;

static struct {
    tick_steps *ticks;
    uint64_t changed[2];
    char value;

    bool counts_reads; // this step simulates, and hasn't yet used the variable
    sandbox_backtrace latest_write, write, read;
} lines;

static bool is_own_tick(const runner *run) {
    return run->is_own && (run->step->kind == RTK_STEP_TICK || run->step->kind == RTK_STEP_START);
}

void line_probe_open(const runner *run) {
    if (!run->control) {
        lines.ticks = must_allocate(run->tick_count + 1, sizeof *lines.ticks);
    }
}

// ---- The steps

static void note_step(const runner *run) {
    size_t side = run->control != NULL;
    if (run->setup->memory.variable) {
        const char *byte = variables_address(run, run->setup->memory.variable);
        char value = 0;
        sandbox_copy_memory(&value, byte, byte != NULL);
        lines.changed[side] = value != lines.value ? run->step_number - 1 : lines.changed[side];
        lines.value = value;
    }
    if (is_own_tick(run) && tick_state_at(run, run->step->tick)) {
        tick_steps *tick = &lines.ticks[run->step->tick - run->first_tick];
        tick->last_run = run->step_number;
        tick->changed[side] = lines.changed[side];
    }
}

// If there is no desync, it gives the step of the experiment's own tick.
void line_probe_conclude(const runner *suspect) {
    experiment_result *result = suspect->result;
    uint32_t tick = result->verdict == EXPERIMENT_PASSES ? suspect->setup->tick : result->tick;
    tick_steps failing = {suspect->step_number, {lines.changed[0], lines.changed[1]}};
    if (suspect->common->failure_kind == FINDING_DESYNC && tick_state_at(suspect, tick)) {
        failing = lines.ticks[tick - suspect->first_tick];
    }
    result->memory.window = (step_window){
        failing.last_run, failing.last_run, {failing.changed[0], failing.changed[1]}, .tick = tick};
}

// ---- The lines

// The read that matters is one of a value from before its step.
static void note_access(void *context, const sandbox_access *access) {
    (void)context;
    if (access->reads && lines.counts_reads) {
        lines.read = *sandbox_access_backtrace();
        lines.write = lines.latest_write;
    }
    if (access->writes) {
        lines.latest_write = *sandbox_access_backtrace();
    }
    lines.counts_reads = false;
}

static void watch_step(runner *run) {
    const step_window *window = &run->setup->memory.window;
    uint64_t step = run->step_number;
    bool is_in_window = run->control && step >= window->first && step <= window->last;
    sandbox_span byte = {(uintptr_t)variables_address(run, run->setup->memory.variable), 1};
    sandbox_unwatch();
    lines.counts_reads = is_in_window && (is_own_tick(run) || step == window->last);
    if (byte.start && (is_in_window || step == window->changed[run->control != NULL])) {
        sandbox_watch(run->box,
                      &(sandbox_watch_desc){&byte, 1, .only_writes = !lines.counts_reads,
                                            .includes_hooks = true, MAX_WATCH_FAULTS, note_access});
    }
}

void line_probe_before_step(runner *run) {
    if (run->setup->memory.kind == PROBE_STEPS) {
        note_step(run);
    } else {
        watch_step(run);
    }
}

void line_probe_close(const runner *run) {
    memory_findings *found = &run->result->memory;
    const global *variable = run->setup->memory.variable;
    found->is_incomplete = !sandbox_unwatch();
    if (!run->control || run->setup->memory.kind != PROBE_LINES) {
        return;
    }
    sandbox_format_place(run->box, &lines.read, found->read_at, sizeof found->read_at);
    sandbox_format_place(run->box, lines.write.count ? &lines.write : &lines.latest_write,
                         found->written_at, sizeof found->written_at);
    if (!variable->is_in_instance && !variable->is_thread_local) {
        sandbox_backtrace data = {1, {(uint32_t)variable->offset}};
        source_frame in_file;
        if (sandbox_backtrace_frames(run->box, &data, &in_file, 1)) {
            FORMAT_INTO(found->path, "%s+0x%llx", in_file.module,
                        (unsigned long long)in_file.offset);
        }
    }
}
