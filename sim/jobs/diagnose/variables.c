// Finds the variables in which a trial's runs differ, carries some across, and sees who changes
// one.
#include "diagnose/runner.h"

#include <stdlib.h>
#include <string.h>

enum {
    NAMED_CHANGERS = 3,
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

static void read_value(const runner *run, const global *from, char *value) {
    const char *part = from->is_in_instance ? address_of(run, from) : NULL;
    if (part) {
        memcpy(value, part, from->size);
    } else if (!from->is_in_instance) {
        sandbox_variable variable = {.offset = from->offset, .size = from->size};
        sandbox_read_variable(run->box, &variable, value);
    }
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

char *variables_read(const runner *run, const global *set, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += set[i].size;
    }
    char *values = must_allocate(size + 1, 1), *next = values;
    for (size_t i = 0; i < count; i++) {
        read_value(run, &set[i], next);
        next += set[i].size;
    }
    return values;
}

void variables_write(const runner *run, const global *set, size_t count, const char *values) {
    for (size_t i = 0; values && i < count; i++) {
        write_value(run, &set[i], values);
        values += set[i].size;
    }
}

// ---- Carrying

static char *read_carried(const runner *run) {
    return variables_read(run, run->setup->carried, run->setup->carried_count);
}

static void write_carried(const runner *run, const char *values) {
    variables_write(run, run->setup->carried, run->setup->carried_count, values);
}

static const char *carried_at(const runner *run, uint32_t tick) {
    const tick_facts *facts = facts_at(run, tick);
    return facts ? facts->carried : NULL;
}

// A rollback gets the run's own values back. The control's would also mend what had gone wrong
// before, in variables that are saved perfectly well.
void variables_after_step(runner *run) {
    rtk_step_kind kind = run->step->kind;
    uint32_t tick = run->step->tick;
    if (!run->setup->carried_count) {
        return;
    }
    if (kind == RTK_STEP_RESTORE || kind == RTK_STEP_WORLD) {
        write_carried(run, carried_at(kind == RTK_STEP_WORLD ? run->control : run, tick));
    }
    tick_facts *facts = facts_at(run, tick);
    if (kind != RTK_STEP_RESTORE && facts && (run->control || facts->world.data)) {
        free(facts->carried);
        facts->carried = read_carried(run);
    }
}

// No rollback goes past a settled tick, and a variable may be as large as the whole game.
void variables_settle(runner *run, uint32_t tick) {
    for (tick_facts *old; (old = facts_at(run, --tick)) && old->carried;) {
        free(old->carried);
        old->carried = NULL;
    }
}

static void carry_before_tick(runner *run) {
    if (run->step->kind == RTK_STEP_START && !run->control) {
        run->carried_at_start = read_carried(run);
    } else if (run->step->kind == RTK_STEP_START) {
        write_carried(run, run->control->carried_at_start);
    } else if (run->setup->carry_each_tick) {
        write_carried(run, carried_at(run, run->step->tick - 1));
    }
}

// ---- Who changes one

void variables_look(runner *run) {
    if (!run->setup->watched) {
        return;
    }
    size_t size = run->setup->watched->size;
    char *value = must_allocate(size, 1);
    read_value(run, run->setup->watched, value);
    bool has_changed = run->watched_value && memcmp(value, run->watched_value, size) != 0;
    free(run->watched_value);
    run->watched_value = value;
    for (size_t i = 0; has_changed && i < run->changers.count; i++) {
        has_changed = strcmp(run->changers.items[i], running_code(run)) != 0;
    }
    if (has_changed) {
        *ARRAY_PUSH(&run->changers) = must_copy(running_code(run));
    }
}

// Setting a variable up or loading it says little, if other code changes it too.
static bool is_routine(const char *code) {
    return strcmp(code, "create") == 0 || strcmp(code, "load") == 0 || strcmp(code, "destroy") == 0;
}

static bool is_telling(const char *code) {
    return !is_routine(code);
}

// Writes such as "Steer and frame", and returns how many it names.
static size_t list_changers(const runner *suspect, bool (*is_wanted)(const char *), char *text) {
    const char *names[NAMED_CHANGERS];
    size_t count = 0;
    for (int i = 0; i < 2; i++) {
        const runner *run = i ? suspect : suspect->control;
        for (size_t j = 0; j < run->changers.count && count < NAMED_CHANGERS; j++) {
            bool is_new = is_wanted(run->changers.items[j]);
            for (size_t k = 0; k < count; k++) {
                is_new = is_new && strcmp(names[k], run->changers.items[j]) != 0;
            }
            names[count] = run->changers.items[j];
            count += is_new;
        }
    }
    for (size_t i = 0; i < count; i++) {
        size_t used = strlen(text);
        const char *joint = i == 0 ? "" : i + 1 < count ? ", " : " and ";
        format_into(text + used, TRIAL_NAME_BYTES - used, "%s%s", joint, names[i]);
    }
    return count;
}

static void name_changers(const runner *suspect) {
    trial_result *result = suspect->result;
    size_t count = list_changers(suspect, is_telling, result->changers);
    result->changer_count = count ? count : list_changers(suspect, is_routine, result->changers);
    if (result->is_adapter) {
        result->observer_count = list_changers(suspect, callbacks_is_observer, result->observers);
    }
}

// Two snapshots that differ in one byte get that byte named.
static void name_member(const runner *suspect) {
    size_t size = sandbox_globals_size(suspect->box);
    char *snapshots = must_allocate(2, size);
    snapshots[suspect->setup->watched->offset] = 1;
    sandbox_variable found = {0};
    sandbox_diff_globals(suspect->box, snapshots, snapshots + size, &found, 1);
    FORMAT_INTO(suspect->result->member, "%s", found.member);
    free(snapshots);
}

static void name_part(const runner *suspect) {
    size_t size;
    sandbox_variable found;
    if (instance_of(suspect, &size) &&
        sandbox_name_member(suspect->box, size, suspect->setup->watched->offset, &found) &&
        *found.member) {
        FORMAT_INTO(suspect->result->member, "%s%s", found.name, found.member + !*found.name);
        FORMAT_INTO(suspect->result->struct_place, "%s:%d", file_name_of(found.file), found.line);
    }
}

// ---- Which differ

// One variable may hand its value on to another, so earlier ticks are looked at too, ever fewer.
static bool is_sampled(const runner *run, uint32_t tick) {
    uint32_t ago = run->setup->tick - tick;
    return (ago & (ago - 1)) == 0 || tick == run->first_tick + 1;
}

static void keep_instance(const runner *run, tick_facts *facts) {
    size_t size;
    const char *instance = instance_of(run, &size);
    size_t *known = &run->result->instance_bytes;
    *known = *known ? *known : size;
    free(facts->instance);
    facts->instance =
        instance && size == *known ? memcpy(must_allocate(size, 1), instance, size) : NULL;
}

void variables_survey(const runner *run) {
    uint32_t tick = run->step->tick;
    tick_facts *facts = facts_at(run, tick);
    if (run->setup->find_globals && facts && is_sampled(run, tick)) {
        facts->globals =
            facts->globals ? facts->globals : must_allocate(sandbox_globals_size(run->box) + 1, 1);
        sandbox_save_globals(run->box, facts->globals);
        keep_instance(run, facts);
    }
}

void variables_before_tick(runner *run) {
    variables_look(run);
    carry_before_tick(run);
    variables_survey(run);
}

static void keep_global(global *kept, size_t *count, const sandbox_variable *found) {
    for (size_t i = 0; i < *count; i++) {
        if (kept[i].offset == found->offset) {
            return;
        }
    }
    if (*count == TRIAL_VARIABLES) {
        return;
    }
    kept += (*count)++;
    *kept = (global){found->offset, found->size, found->first_difference,
                     .is_thread_local = found->is_thread_local};
    FORMAT_INTO(kept->name, "%s", found->name);
    if (found->file) {
        FORMAT_INTO(kept->place, "%s:%d", file_name_of(found->file), found->line);
    } else {
        FORMAT_INTO(kept->place, "in %s", found->module);
    }
}

static sandbox_variable differing[TRIAL_VARIABLES];

// Fills `differing`, and returns how many it holds. Either snapshot may be NULL.
static size_t diff_globals(const runner *run, const void *left, const void *right) {
    size_t count =
        left && right ? sandbox_diff_globals(run->box, left, right, differing, TRIAL_VARIABLES) : 0;
    return count < TRIAL_VARIABLES ? count : TRIAL_VARIABLES;
}

static void find_globals(const runner *suspect) {
    trial_result *result = suspect->result;
    for (uint32_t i = suspect->tick_count; i-- > 0;) {
        size_t count =
            diff_globals(suspect, suspect->control->ticks[i].globals, suspect->ticks[i].globals);
        for (size_t j = 0; j < count; j++) {
            keep_global(result->globals, &result->global_count, &differing[j]);
        }
    }
}

static bool holds_number(const char *snapshot, const sandbox_variable *variable, uint64_t number) {
    return variable->size <= sizeof number &&
           memcmp(snapshot + variable->offset, &number, variable->size) == 0;
}

static void find_raised_flags(const runner *suspect) {
    const tick_facts *first = facts_at(suspect->control, suspect->first_tick + 1);
    const tick_facts *last = facts_at(suspect, suspect->setup->tick);
    size_t count = first && last ? diff_globals(suspect, first->globals, last->globals) : 0;
    for (const sandbox_variable *each = differing; each < differing + count; each++) {
        if (holds_number(first->globals, each, 0) && holds_number(last->globals, each, 1)) {
            keep_global(suspect->result->flags, &suspect->result->flag_count, each);
        }
    }
}

static bool word_differs(const runner *suspect, size_t offset, size_t size) {
    for (uint32_t ago = 0; ago < suspect->tick_count; ago = ago ? 2 * ago : 1) {
        const tick_facts *ours = facts_at(suspect, suspect->setup->tick - ago);
        const tick_facts *theirs = facts_at(suspect->control, suspect->setup->tick - ago);
        if (ours && ours->instance && theirs->instance &&
            memcmp((char *)ours->instance + offset, (char *)theirs->instance + offset, size) != 0) {
            return true;
        }
    }
    return false;
}

// Each part is a run of words that differ.
static void find_parts(const runner *suspect) {
    trial_result *result = suspect->result;
    global *last = NULL;
    for (size_t at = 0; at < result->instance_bytes; at += WORD_BYTES) {
        size_t left = result->instance_bytes - at, size = left < WORD_BYTES ? left : WORD_BYTES;
        if (!word_differs(suspect, at, size)) {
            continue;
        }
        if (!last || (last->offset + last->size < at && result->part_count < TRIAL_VARIABLES)) {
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
        name_changers(suspect);
        (suspect->setup->watched->is_in_instance ? name_part : name_member)(suspect);
    }
}
