// Single-steps a few steps of a run, to fill the uninitialized stack memory that they read, or to
// find and cancel their accesses out of the bounds of a global or local variable.
#include "base/digest.h"
#include "base/word_map.h"
#include "diagnose/memory_runner.h"
#include "sandbox/stepper.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_ORIGINS = 4096,
    SIDE_STEP_INSTRUCTIONS = 10 * 1000, // for each step that only leads up to the failing one
};

// The variable in which an origin lies.
typedef struct origin_record {
    sandbox_span span; // empty if there is none that can be indexed
    size_t first_item_bytes;
    bool is_probed;  // it is the variable of the probe's stray
    bool was_inside; // an access from this origin
    size_t stray;    // counted from 1
} origin_record;

static struct {
    origin_record origins[MAX_ORIGINS];
    size_t origin_count;
    word_map by_origin;
    uint64_t reads;
    bool is_stepping;
    stray_access *latest_stray;
    sandbox_span latest_outside;
    uint32_t checked_call; // whose place was last compared with the stray's
    bool is_strays_call;
} steps;

static uintptr_t image_start(const runner *run) {
    return sandbox_global_address(run->box, 0);
}

// The same on all machines.
static uint64_t portable_address(const runner *run, uintptr_t instruction) {
    return sandbox_is_machine_address(instruction) ? instruction - image_start(run) : instruction;
}

// ---- Uninitialized memory

static void fill_read(void *context, const sandbox_stepped_access *stepped) {
    const runner *run = context;
    const memory_probe *probe = &run->setup->memory;
    memory_findings *found = &run->result->memory;
    sandbox_span read = {stepped->access.address, stepped->access.size};
    if (!stepped->reads_unset) {
        return;
    }
    uint64_t number = run->control ? found->count = ++steps.reads : PROBE_ALL;
    sandbox_fill_unset(read, number < probe->count ? probe->fill : 0);
    if (run->control && number == probe->count) {
        found->bytes = read.size;
        read.size = probe->bytes < read.size ? probe->bytes : read.size;
        sandbox_fill_unset(read, probe->fill);
        place_of_access(run, found->read_at);
        sandbox_name_variable(read.start + read.size - 1, &found->local);
    }
}

// ---- Bounds

static bool is_same_variable(const sandbox_named *a, const sandbox_named *b) {
    return strcmp(a->name, b->name) == 0 && strcmp(a->declared_at, b->declared_at) == 0;
}

static origin_record *record_of(const runner *run, const sandbox_origin *origin) {
    uint64_t key = digest_number(origin->instruction, origin->address);
    size_t number = word_map_get(&steps.by_origin, key);
    if (number || !origin->address || steps.origin_count == MAX_ORIGINS) {
        return number ? &steps.origins[number - 1] : NULL;
    }
    origin_record *added = &steps.origins[steps.origin_count++];
    word_map_set(&steps.by_origin, key, steps.origin_count);
    sandbox_named variable;
    const stray_access *probed = run->setup->memory.stray;
    *added = (origin_record){0};
    if (sandbox_name_variable(origin->address, &variable) && !variable.is_scalar) {
        added->span = variable.span;
        added->first_item_bytes = variable.item_bytes ? variable.item_bytes : 1;
        added->is_probed = probed && is_same_variable(&variable, &probed->variable);
    }
    return added;
}

// The part of an access before or after a variable. It is empty if there is none.
static sandbox_span part_outside(const sandbox_access *access, sandbox_span variable) {
    uintptr_t start = access->address, end = start + access->size;
    uintptr_t variable_end = variable.start + variable.size;
    if (start < variable.start) {
        return (sandbox_span){start, (end < variable.start ? end : variable.start) - start};
    }
    start = start > variable_end ? start : variable_end;
    return (sandbox_span){start, end > start && variable.size ? end - start : 0};
}

static stray_access *add_stray(const runner *run, const sandbox_stepped_access *stepped,
                               origin_record *from, uintptr_t address) {
    memory_findings *found = &run->result->memory;
    stray_access added = {.writes = stepped->access.writes,
                          .is_local =
                              sandbox_owner_of(from->span.start).region == SANDBOX_REGION_STACK,
                          .offset = (int64_t)(address - from->span.start),
                          .instruction = portable_address(run, stepped->origin.instruction),
                          .lowest = UINT64_MAX};
    sandbox_name_variable(stepped->origin.address, &added.variable);
    bool has_neighbour = sandbox_name_variable(address, &added.neighbour);
    place_of_access(run, added.place);
    // An optimizer folds constants into the address of an array, and so may reach one array from
    // an address in another. It never reaches anything else in that way.
    bool is_at_start = stepped->origin.address - from->span.start < from->first_item_bytes;
    bool may_be_array =
        has_neighbour ? added.neighbour.may_be_in_array : !added.variable.item_bytes;
    added.is_certain = is_at_start && (stepped->origin.is_exact || !may_be_array);
    size_t index = 0;
    while (index < found->stray_count &&
           !(is_same_variable(&found->strays[index].variable, &added.variable) &&
             found->strays[index].writes == added.writes)) {
        index++;
    }
    if (index == MAX_STRAYS) {
        return NULL;
    }
    if (index == found->stray_count || added.is_certain > found->strays[index].is_certain) {
        found->stray_count += index == found->stray_count;
        found->strays[index] = added;
    }
    from->stray = index + 1;
    return &found->strays[index];
}

static void note_stray(const runner *run, const sandbox_stepped_access *stepped,
                       origin_record *from, sandbox_span outside) {
    stray_access *stray = from->stray ? &run->result->memory.strays[from->stray - 1] : NULL;
    if (!stray || stray->writes != stepped->access.writes) {
        stray = add_stray(run, stepped, from, outside.start);
    }
    if (!stray) {
        return;
    }
    steps.latest_stray = stray;
    steps.latest_outside = outside;
    if (!stray->is_local && sandbox_is_variable_memory(run->box, outside)) {
        uint64_t start = outside.start - image_start(run), end = start + outside.size;
        stray->lowest = start < stray->lowest ? start : stray->lowest;
        stray->end = end > stray->end ? end : stray->end;
    }
}

static void check_bounds(void *context, const sandbox_stepped_access *stepped) {
    const runner *run = context;
    const memory_probe *probe = &run->setup->memory;
    memory_findings *found = &run->result->memory;
    origin_record *from = record_of(run, &stepped->origin);
    found->count += stepped->reads_unset;
    if (!from || !from->span.size) {
        return;
    }
    sandbox_span outside = part_outside(&stepped->access, from->span);
    from->was_inside |= outside.size < stepped->access.size;
    if (probe->kind == PROBE_FIND_STRAYS) {
        if (outside.size) {
            note_stray(run, stepped, from, outside);
        }
        if (from->stray && from->was_inside) {
            found->strays[from->stray - 1].is_certain = true;
        }
    } else if (probe->kind == PROBE_CANCEL_STRAY) {
        if (from->is_probed && outside.size && stepped->access.writes == probe->stray->writes) {
            sandbox_cancel_access(outside);
        }
    } else if (from->is_probed && !outside.size &&
               portable_address(run, stepped->origin.instruction) == probe->stray->instruction) {
        found->stray_count = 1;
    }
}

static void cancel_write(void *context, const sandbox_access *access) {
    const runner *run = context;
    const stray_access *stray = run->setup->memory.stray;
    if (sandbox_access_backtrace()->offsets[0] != steps.checked_call) {
        char place[SANDBOX_NAME_BYTES];
        place_of_access(run, place);
        steps.checked_call = sandbox_access_backtrace()->offsets[0];
        steps.is_strays_call = strcmp(place, stray->place) == 0;
    }
    uintptr_t low = image_start(run) + stray->lowest, high = image_start(run) + stray->end;
    uintptr_t start = access->address > low ? access->address : low;
    uintptr_t end = access->address + access->size;
    if (steps.is_strays_call) {
        sandbox_cancel_access((sandbox_span){start, (end < high ? end : high) - start});
    }
}

// ---- Steps

void step_probe_open(void) {
    steps.origin_count = 0;
    free(steps.by_origin.entries);
    steps.by_origin = (word_map){0};
}

// 0 for a step outside the window. The control runs no earlier tick of it, so in a desync the
// suspect's are left alone too.
static uint64_t instructions_for(const runner *run) {
    const step_window *window = &run->setup->memory.window;
    rtk_step_kind kind = run->step->kind;
    bool is_tick = run->is_own && (kind == RTK_STEP_TICK || kind == RTK_STEP_START);
    uint64_t step = run->step_number;
    if (!run->control) {
        bool is_failing = is_tick && run->step->tick == window->tick;
        return window->includes_control && is_failing ? window->max_instructions : 0;
    }
    if (step == window->last || step == window->changed) {
        return window->max_instructions;
    }
    bool is_left_alone = is_tick && run->common->failure_kind == FINDING_DESYNC;
    return step >= window->first && step < window->last && !is_left_alone ? SIDE_STEP_INSTRUCTIONS
                                                                          : 0;
}

// Returns how many instructions the last step left unused.
static uint64_t stop_stepping(const runner *run) {
    uint64_t unused = sandbox_stop_stepping();
    run->result->memory.is_incomplete |= steps.is_stepping && !unused;
    steps.is_stepping = false;
    return unused;
}

// One allowance of instructions covers the suspect's steps from its start.
static void confirm_in_step(runner *run, uint64_t unused) {
    uint64_t left = run->step_number == 1 ? run->setup->memory.window.max_instructions : unused;
    if (run->control && left && !run->result->memory.stray_count) {
        sandbox_start_stepping(run->box, &(sandbox_step_desc){left, true, check_bounds, run});
    }
}

void step_probe_before_step(runner *run) {
    const memory_probe *probe = &run->setup->memory;
    uint64_t unused = stop_stepping(run), instructions = instructions_for(run);
    if (probe->kind == PROBE_STACK_FILL) {
        sandbox_set_stack_fill(run->box,
                               run->control && run->step_number <= probe->count ? probe->fill : 0);
        run->result->memory.count = run->step_number;
    } else if (probe->kind == PROBE_CONFIRM_STRAY) {
        confirm_in_step(run, unused);
    } else if (probe->kind == PROBE_CANCEL_WRITES) {
        sandbox_span written = {image_start(run) + probe->stray->lowest,
                                probe->stray->end - probe->stray->lowest};
        if (run->step_number == 1) {
            sandbox_watch(run->box, &(sandbox_watch_desc){&written, 1, true, true, MAX_WATCH_FAULTS,
                                                          cancel_write, run});
        }
    } else if (instructions) {
        steps.is_stepping = true;
        bool fills = probe->kind == PROBE_STACK_READS;
        sandbox_start_stepping(
            run->box,
            &(sandbox_step_desc){instructions, !fills, fills ? fill_read : check_bounds, run});
    }
}

void step_probe_close(const runner *run) {
    stop_stepping(run);
    sandbox_unwatch();
    const sandbox_fault *fault = sandbox_last_fault(run->box);
    if (fault && fault->kind == SANDBOX_FAULT_SIGNAL && steps.latest_stray) {
        steps.latest_stray->is_fatal =
            fault->address - steps.latest_outside.start < steps.latest_outside.size;
    }
}
