// Finds the variables in which an experiment's runs differ, includes some in snapshots, and finds
// the code that writes one.
#include "diagnose/runner.h"
#include "graph/graph.h"
#include "sandbox/watch.h"

#include <stdlib.h>
#include <string.h>

enum {
    NAMED_WRITERS = 3,
    WORD_BYTES = 4,
};

// NULL, with a size of 0, unless it is a live block of the heap.
static char *instance_of(const runner *run, size_t *size) {
    const adapter_copy *adapter = replay_copy(run->play)->adapter;
    char *instance = adapter ? adapter_instance(adapter) : NULL;
    *size = instance ? sandbox_block_bytes(run->box, instance) : 0;
    return *size ? instance : NULL;
}

// NULL while there is no instance that has this part.
static char *address_of(const runner *run, const global *part) {
    size_t size;
    char *instance = instance_of(run, &size);
    return instance && part->offset + part->size <= size ? instance + part->offset : NULL;
}

// False if the variable is in a plugin that isn't open.
static bool read_value(const runner *run, const global *from, char *value) {
    const char *part = from->is_in_instance ? address_of(run, from) : NULL;
    if (part) {
        memcpy(value, part, from->size);
    } else if (!from->is_in_instance) {
        sandbox_variable variable = {.offset = from->offset, .size = from->size};
        return sandbox_read_variable(run->box, &variable, value);
    }
    return true;
}

static void write_value(const runner *run, const global *to, const char *value) {
    char *part = to->is_in_instance ? address_of(run, to) : NULL;
    if (part) {
        memcpy(part, value, to->size);
    } else if (!to->is_in_instance) {
        sandbox_variable variable = {.offset = to->offset, .size = to->size};
        sandbox_write_variable(run->box, &variable, value);
    }
}

const char *variables_address(const runner *run, const global *part) {
    if (part->is_in_instance) {
        return address_of(run, part);
    }
    uintptr_t address = sandbox_global_address(run->box, part->offset);
    bool is_loaded = sandbox_is_variable_memory(run->box, (sandbox_span){address, part->size});
    return is_loaded ? (const char *)address : NULL; // NOLINT(performance-no-int-to-ptr)
}

// A byte before each value says whether it could be read.
char *variables_read(const runner *run, const global *set, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += 1 + set[i].size;
    }
    char *values = must_allocate(size + 1, 1), *next = values;
    for (size_t i = 0; i < count; i++) {
        *next = (char)read_value(run, &set[i], next + 1);
        next += 1 + set[i].size;
    }
    return values;
}

void variables_write(const runner *run, const global *set, size_t count, const char *values) {
    for (size_t i = 0; values && i < count; i++) {
        if (*values) {
            write_value(run, &set[i], values + 1);
        } else {
            sandbox_reset_variable(
                run->box, &(sandbox_variable){.offset = set[i].offset, .size = set[i].size});
        }
        values += 1 + set[i].size;
    }
}

// ---- Including variables in snapshots

static char *read_snapshotted(const runner *run) {
    return variables_read(run, run->setup->snapshotted, run->setup->snapshotted_count);
}

static void write_snapshotted(const runner *run, const char *values) {
    variables_write(run, run->setup->snapshotted, run->setup->snapshotted_count, values);
}

static const char *snapshot_at(const runner *run, uint32_t tick) {
    const tick_state *state = tick_state_at(run, tick);
    return state ? state->snapshotted : NULL;
}

// A rollback restores the run's own earlier values. Using the control's values would also hide
// earlier divergence in variables that are saved correctly.
void variables_after_step(runner *run) {
    rtk_step_kind kind = run->step->kind;
    uint32_t tick = run->step->tick;
    if (!run->setup->snapshotted_count) {
        return;
    }
    if (kind == RTK_STEP_RESTORE || kind == RTK_STEP_WORLD) {
        write_snapshotted(run, snapshot_at(kind == RTK_STEP_WORLD ? run->control : run, tick));
    }
    tick_state *state = tick_state_at(run, tick);
    if (kind != RTK_STEP_RESTORE && state && (run->control || state->world.data)) {
        free(state->snapshotted);
        state->snapshotted = read_snapshotted(run);
    }
}

// No rollback goes past a settled tick, and a variable may be as large as the whole game.
void variables_settle(runner *run, uint32_t tick) {
    for (tick_state *old; (old = tick_state_at(run, --tick)) && old->snapshotted;) {
        free(old->snapshotted);
        old->snapshotted = NULL;
    }
}

static void restore_before_tick(runner *run) {
    if (run->step->kind == RTK_STEP_START && !run->control) {
        run->snapshot_at_start = read_snapshotted(run);
    } else if (run->step->kind == RTK_STEP_START) {
        write_snapshotted(run, run->control->snapshot_at_start);
    } else if (run->setup->restore_each_tick) {
        write_snapshotted(run, snapshot_at(run, run->step->tick - 1));
    }
}

// ---- Which code writes a variable

void variables_observe(runner *run) {
    if (!run->setup->watched) {
        return;
    }
    size_t size = run->setup->watched->size;
    char *value = must_allocate(size, 1);
    read_value(run, run->setup->watched, value);
    bool has_changed = run->watched_value && memcmp(value, run->watched_value, size) != 0;
    free(run->watched_value);
    run->watched_value = value;
    for (size_t i = 0; has_changed && i < run->writers.count; i++) {
        has_changed = strcmp(run->writers.items[i], running_code(run)) != 0;
    }
    if (has_changed) {
        *ARRAY_PUSH(&run->writers) = must_copy(running_code(run));
    }
}

// Initializing or loading a variable says little about the cause if other code changes it too.
static bool is_routine(const char *code) {
    return strcmp(code, "create") == 0 || strcmp(code, "load") == 0 || strcmp(code, "destroy") == 0;
}

static bool is_informative(const char *code) {
    return !is_routine(code);
}

// Writes such as "Steer and frame", and returns how many it names.
static size_t list_writers(const runner *suspect, bool (*is_wanted)(const char *), char *text) {
    const char *names[NAMED_WRITERS];
    size_t count = 0;
    for (int i = 0; i < 2; i++) {
        const runner *run = i ? suspect : suspect->control;
        for (size_t j = 0; j < run->writers.count && count < NAMED_WRITERS; j++) {
            bool is_new = is_wanted(run->writers.items[j]);
            for (size_t k = 0; k < count; k++) {
                is_new = is_new && strcmp(names[k], run->writers.items[j]) != 0;
            }
            names[count] = run->writers.items[j];
            count += is_new;
        }
    }
    for (size_t i = 0; i < count; i++) {
        size_t used = strlen(text);
        const char *joint = i == 0 ? "" : i + 1 < count ? ", " : " and ";
        format_into(text + used, NAME_TEXT_BYTES - used, "%s%s", joint, names[i]);
    }
    return count;
}

static void name_writers(const runner *suspect) {
    experiment_result *result = suspect->result;
    size_t count = list_writers(suspect, is_informative, result->writers);
    result->writer_count = count ? count : list_writers(suspect, is_routine, result->writers);
    if (result->is_adapter) {
        result->callback_writer_count =
            list_writers(suspect, is_read_callback, result->callback_writers);
    }
}

static void name_member(const runner *suspect) {
    sandbox_variable found;
    if (sandbox_variable_at(suspect->box, suspect->setup->watched->offset, &found)) {
        FORMAT_INTO(suspect->result->member, "%s", found.member);
    }
}

// Where the instance's size doesn't tell its type, a vtable, a global or its allocation site may.
static void name_part(const runner *suspect) {
    experiment_result *result = suspect->result;
    size_t size, offset = suspect->setup->watched->offset;
    const char *instance = instance_of(suspect, &size);
    sandbox_variable found;
    if (instance && sandbox_name_member(suspect->box, size, offset, &found) && *found.member &&
        *found.file) {
        FORMAT_INTO(result->member, "%s%s", found.name, found.member + !*found.name);
        FORMAT_INTO(result->struct_location, "%s:%d", file_name_of(found.file), found.line);
    } else if (instance) {
        graph_roots roots = {instance, .is_instance_only = true};
        graph_name name = graph_name_in(suspect->box, &roots, (uintptr_t)instance + offset);
        FORMAT_INTO(result->member, "%s", *name.type ? name.path : "");
        FORMAT_INTO(result->struct_location, "%s",
                    *name.declared_at ? name.declared_at : name.type);
    }
}

// ---- Which variables differ

// One variable may pass its value on to another, so earlier ticks are sampled too, at growing
// intervals.
static bool is_sampled(const runner *run, uint32_t tick) {
    uint32_t ago = run->setup->tick - tick;
    return (ago & (ago - 1)) == 0 || tick == run->first_tick + 1;
}

static void keep_instance(const runner *run, tick_state *state) {
    size_t size;
    const char *instance = instance_of(run, &size);
    size_t *known = &run->result->instance_bytes;
    *known = *known ? *known : size;
    free(state->instance);
    state->instance =
        instance && size == *known ? memcpy(must_allocate(size, 1), instance, size) : NULL;
}

void variables_survey(const runner *run) {
    uint32_t tick = run->step->tick;
    tick_state *state = tick_state_at(run, tick);
    if (run->setup->find_globals && state && is_sampled(run, tick)) {
        free(state->globals);
        state->globals = sandbox_save_globals(run->box);
        keep_instance(run, state);
    }
}

void variables_before_tick(runner *run) {
    variables_observe(run);
    restore_before_tick(run);
    variables_survey(run);
}

static void keep_global(global *kept, size_t *count, const sandbox_variable *found) {
    for (size_t i = 0; i < *count; i++) {
        if (kept[i].offset == found->offset) {
            return;
        }
    }
    if (*count == MAX_VARIABLES) {
        return;
    }
    kept += (*count)++;
    *kept = (global){found->offset, found->size, found->first_difference,
                     .is_thread_local = found->is_thread_local};
    FORMAT_INTO(kept->name, "%s", found->name);
    if (found->file) {
        FORMAT_INTO(kept->location, "%s:%d", file_name_of(found->file), found->line);
    } else {
        FORMAT_INTO(kept->location, "in %s", found->module);
    }
}

static sandbox_variable differing[MAX_VARIABLES];

// Fills `differing`, and returns how many it holds. Either snapshot may be NULL.
static size_t diff_globals(const runner *run, const void *left, const void *right) {
    size_t count =
        left && right ? sandbox_diff_globals(run->box, left, right, differing, MAX_VARIABLES) : 0;
    return count < MAX_VARIABLES ? count : MAX_VARIABLES;
}

static void find_globals(const runner *suspect) {
    experiment_result *result = suspect->result;
    for (uint32_t i = suspect->tick_count; i-- > 0;) {
        size_t count =
            diff_globals(suspect, suspect->control->ticks[i].globals, suspect->ticks[i].globals);
        for (size_t j = 0; j < count; j++) {
            keep_global(result->globals, &result->global_count, &differing[j]);
        }
    }
}

static bool holds_number(const sandbox_snapshot *snapshot, const sandbox_variable *variable,
                         uint64_t number) {
    const void *value = sandbox_snapshot_value(snapshot, variable);
    return value && variable->size <= sizeof number && memcmp(value, &number, variable->size) == 0;
}

static void find_raised_flags(const runner *suspect) {
    const tick_state *first = tick_state_at(suspect->control, suspect->first_tick + 1);
    const tick_state *last = tick_state_at(suspect, suspect->setup->tick);
    size_t count = first && last ? diff_globals(suspect, first->globals, last->globals) : 0;
    for (const sandbox_variable *each = differing; each < differing + count; each++) {
        if (holds_number(first->globals, each, 0) && holds_number(last->globals, each, 1)) {
            keep_global(suspect->result->flags, &suspect->result->flag_count, each);
        }
    }
}

static bool word_differs(const runner *suspect, size_t offset, size_t size) {
    for (uint32_t ago = 0; ago < suspect->tick_count; ago = ago ? 2 * ago : 1) {
        const tick_state *ours = tick_state_at(suspect, suspect->setup->tick - ago);
        const tick_state *theirs = tick_state_at(suspect->control, suspect->setup->tick - ago);
        if (ours && ours->instance && theirs->instance &&
            memcmp((char *)ours->instance + offset, (char *)theirs->instance + offset, size) != 0) {
            return true;
        }
    }
    return false;
}

// Each part is a run of words that differ.
static void find_parts(const runner *suspect) {
    experiment_result *result = suspect->result;
    global *last = NULL;
    for (size_t at = 0; at < result->instance_bytes; at += WORD_BYTES) {
        size_t left = result->instance_bytes - at, size = left < WORD_BYTES ? left : WORD_BYTES;
        if (!word_differs(suspect, at, size)) {
            continue;
        }
        if (!last || (last->offset + last->size < at && result->part_count < MAX_VARIABLES)) {
            last = &result->parts[result->part_count++];
            *last = (global){at, .is_in_instance = true};
        }
        last->size = at + size - last->offset;
    }
}

void variables_conclude(const runner *suspect) {
    if (suspect->box && suspect->setup->find_globals) {
        find_globals(suspect);
        find_raised_flags(suspect);
        find_parts(suspect);
    }
    if (suspect->box && suspect->setup->watched) {
        name_writers(suspect);
        (suspect->setup->watched->is_in_instance ? name_part : name_member)(suspect);
    }
}
