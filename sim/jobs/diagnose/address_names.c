// Plays a logged step again, to find the line of each point of its chain and the variable that it
// reads, and finds the earlier step at which the chain continues.
#include "diagnose/address_probe.h"
#include "sandbox/watch.h"

#include <string.h>

enum {
    MAX_INSTRUCTIONS = 1000 * 1000,
    SMALLEST_CONTAINER_BYTES = 16,
};

// An experiment has its process to itself, and plays one run at a time.
static struct {
    graph_types *types;
    ARRAY_OF(uint64_t) control_bytes; // after each step
    bool differed;
} self;

static traced_step *step_of(const runner *run) {
    return ((address_probe *)run->setup->probe)->step;
}

static uint64_t serial_at(const runner *run, uintptr_t address) {
    sandbox_blocks blocks = sandbox_get_blocks(run->box);
    const sandbox_block *block = sandbox_block_at(&blocks, address);
    return block && block->is_live ? block->serial : 0;
}

// Gives "world->queue" for "world->queue[2].unit", and nothing for "world->units[2]->target".
static void name_array(traced_point *point, const char *path) {
    size_t length = 0;
    for (size_t i = 0, depth = 0; path[i]; i++) {
        length = depth == 0 && path[i] == '[' ? i : depth == 0 && path[i] == '>' ? 0 : length;
        depth += (size_t)((path[i] == '[') - (path[i] == ']'));
    }
    FORMAT_INTO(point->container, "%.*s", (int)length, path);
}

// ---- Memory that globals and the instance lead to

// A block may be allocated or freed during the step, so this is done both before and after it.
static void name_by_graph(const runner *run, bool is_after) {
    traced_step *step = step_of(run);
    graph_roots roots = roots_of_run(run);
    self.types = self.types ? self.types : graph_types_open();
    graph_memory *memory = graph_memory_open(self.types, run->box);
    graph *state = graph_walk(memory, &roots);
    for (traced_point *each = step->points; each < step->points + step->count; each++) {
        uint64_t serial = serial_at(run, each->address);
        if (!each->address || *each->path || (is_after && serial != each->serial)) {
            continue;
        }
        graph_name name = graph_name_of(state, each->address);
        each->serial = serial;
        if (*name.type) {
            FORMAT_INTO(each->path, "%s", name.path);
            FORMAT_INTO(each->declared_at, "%s", name.declared_at);
            FORMAT_INTO(each->container, "%s", name.is_internal ? name.path : "");
        }
        if (*name.type && !name.is_internal && each->holds_address) {
            name_array(each, name.path);
        }
    }
    graph_free(state);
    graph_memory_close(memory);
}

// ---- Lines and local variables

// The standard libraries reserve names that begin with an underscore.
static void name_local(const runner *run, traced_point *point) {
    sandbox_named found;
    sandbox_blocks blocks = sandbox_get_blocks(run->box);
    const sandbox_block *block = sandbox_block_at(&blocks, point->address);
    if (block &&
        sandbox_name_pointer((sandbox_span){block->start, block->size}, point->address, &found)) {
        name_array(point, found.path);
    } else if (!block && sandbox_name_variable(point->address, &found) && *found.name != '_' &&
               (found.item_bytes || found.may_be_in_array) &&
               found.span.size >= SMALLEST_CONTAINER_BYTES) {
        name_array(point, found.path);
        if (!*point->container) {
            FORMAT_INTO(point->container, "%s", found.path);
        }
    } else {
        return;
    }
    FORMAT_INTO(point->declared_at, "%s", found.declared_at);
}

static void describe_points(void *context, uint32_t number) {
    const runner *run = context;
    traced_step *step = step_of(run);
    for (traced_point *each = step->points; each < step->points + step->count; each++) {
        if (each->number != number) {
            continue;
        }
        sandbox_format_place(run->box, sandbox_access_backtrace(), each->place, sizeof each->place);
        uint64_t serial = serial_at(run, each->address);
        if (serial != each->serial) {
            *each->path = *each->container = '\0';
            each->serial = serial;
        }
        if (!*each->path && each->holds_address) {
            name_local(run, each);
        }
    }
}

// ---- The step that made some memory differ

static void compare_earlier(const runner *run, traced_step *step) {
    uint64_t word;
    uintptr_t address = step->earlier.addresses[run->control != NULL];
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the game reads this address
    sandbox_copy_memory(&word, (const void *)(address & ~(uintptr_t)7), sizeof word);
    word = sandbox_position_of(run->box, word) >> address % 8 * 8 & UINT8_MAX;
    if (!run->control) {
        *ARRAY_PUSH(&self.control_bytes) = word;
    } else if (run->step_number <= self.control_bytes.count) {
        bool differs = word != self.control_bytes.items[run->step_number - 1];
        step->earlier_step = !differs ? 0 : self.differed ? step->earlier_step : run->step_number;
        self.differed = differs;
    }
}

// ---- The instrument

static void before_step(const runner *run) {
    if (run->step_number != step_of(run)->number) {
        return;
    }
    sandbox_trace_allocations(false);
    if (run->control) {
        name_by_graph(run, false);
        sandbox_start_log(run->box, MAX_INSTRUCTIONS, describe_points, (void *)run);
    }
}

static void after_step(const runner *run) {
    traced_step *step = step_of(run);
    if (run->step_number < step->number && step->earlier.kind == FLOW_EARLIER &&
        kind_of_position(step->earlier.position) != POSITION_MAPPING) {
        compare_earlier(run, step);
    }
    if (run->step_number == step->number) {
        sandbox_stop_log();
        sandbox_trace_allocations(true);
    }
    if (run->step_number == step->number && run->control) {
        name_by_graph(run, true);
    }
}

static void stop_log(const runner *run) {
    (void)run;
    sandbox_stop_log();
}

const instrument naming_instrument = {moved_blocks_repeat, before_step, after_step, stop_log};
