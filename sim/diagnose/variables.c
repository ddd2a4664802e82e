// Finds the globals in which a trial's runs differ, carries some across, and sees who changes one.
#include "diagnose/runner.h"

#include <stdlib.h>
#include <string.h>

enum {
    NAMED_CHANGERS = 3
};

static sandbox_variable place_of(const global *variable) {
    return (sandbox_variable){.offset = variable->offset, .size = variable->size};
}

// ---- Carrying

static char *read_carried(const runner *run) {
    size_t size = 0;
    for (size_t i = 0; i < run->setup->carried_count; i++) {
        size += run->setup->carried[i].size;
    }
    char *values = must_allocate(size + 1, 1), *next = values;
    for (size_t i = 0; i < run->setup->carried_count; i++) {
        sandbox_variable variable = place_of(&run->setup->carried[i]);
        sandbox_read_variable(run->box, &variable, next);
        next += variable.size;
    }
    // Large variables seldom change in every tick.
    const tick_facts *before = facts_at(run, run->step->tick - 1);
    if (before && before->carried && memcmp(before->carried, values, size) == 0) {
        free(values);
        return before->carried;
    }
    return values;
}

static void write_carried(const runner *run, uint32_t tick) {
    const tick_facts *source = facts_at(run->control, tick);
    const char *next = source ? source->carried : NULL;
    for (size_t i = 0; next && i < run->setup->carried_count; i++) {
        sandbox_variable variable = place_of(&run->setup->carried[i]);
        sandbox_write_variable(run->box, &variable, next);
        next += variable.size;
    }
}

void variables_at_world(runner *run, uint32_t tick) {
    if (run->setup->carried_count && run->control) {
        write_carried(run, tick);
    } else if (run->setup->carried_count) {
        facts_at(run, tick)->carried = read_carried(run);
    }
}

// ---- Who changes one

void variables_look(runner *run) {
    if (!run->setup->watched) {
        return;
    }
    sandbox_variable variable = place_of(run->setup->watched);
    char *value = must_allocate(variable.size, 1);
    sandbox_read_variable(run->box, &variable, value);
    bool has_changed = run->watched_value && memcmp(value, run->watched_value, variable.size) != 0;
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

static size_t gather_changers(const runner *suspect, bool routine, const char **names) {
    size_t count = 0;
    for (int i = 0; i < 2; i++) {
        const runner *run = i ? suspect : suspect->control;
        for (size_t j = 0; j < run->changers.count && count < NAMED_CHANGERS; j++) {
            bool is_new = is_routine(run->changers.items[j]) == routine;
            for (size_t k = 0; k < count; k++) {
                is_new = is_new && strcmp(names[k], run->changers.items[j]) != 0;
            }
            names[count] = run->changers.items[j];
            count += is_new;
        }
    }
    return count;
}

static void name_changers(const runner *suspect) {
    const char *names[NAMED_CHANGERS];
    size_t count = gather_changers(suspect, false, names);
    count = count ? count : gather_changers(suspect, true, names);
    trial_result *result = suspect->result;
    for (size_t i = 0; i < count; i++) {
        size_t used = strlen(result->changers);
        const char *joint = i == 0 ? "" : i + 1 < count ? ", " : " and ";
        format_into(result->changers + used, sizeof result->changers - used, "%s%s", joint,
                    names[i]);
    }
    result->changer_count = count;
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

// ---- Which differ

// One variable may hand its value on to another, so earlier ticks are looked at too, ever fewer.
static bool is_sampled(const runner *run, uint32_t tick) {
    uint32_t ago = run->setup->tick - tick;
    return (ago & (ago - 1)) == 0;
}

void variables_before_tick(runner *run) {
    uint32_t tick = run->step->tick;
    tick_facts *facts = facts_at(run, tick);
    variables_look(run);
    if (run->control && run->setup->carry_each_tick) {
        write_carried(run, tick - 1);
    }
    if (run->setup->find_globals && facts && is_sampled(run, tick)) {
        facts->globals =
            facts->globals ? facts->globals : must_allocate(sandbox_globals_size(run->box) + 1, 1);
        sandbox_save_globals(run->box, facts->globals);
    }
}

static void keep_global(trial_result *result, const sandbox_variable *found) {
    for (size_t i = 0; i < result->global_count; i++) {
        if (result->globals[i].offset == found->offset) {
            return;
        }
    }
    if (result->global_count == TRIAL_VARIABLES) {
        return;
    }
    global *kept = &result->globals[result->global_count++];
    *kept = (global){found->offset, found->size, .is_thread_local = found->is_thread_local};
    FORMAT_INTO(kept->name, "%s", found->name);
    if (found->file) {
        FORMAT_INTO(kept->place, "%s:%d", file_name_of(found->file), found->line);
    } else {
        FORMAT_INTO(kept->place, "in %s", found->module);
    }
}

static void find_globals(const runner *suspect) {
    static sandbox_variable found[TRIAL_VARIABLES];
    for (uint32_t i = suspect->tick_count; i-- > 0;) {
        const void *ours = suspect->ticks[i].globals, *theirs = suspect->control->ticks[i].globals;
        size_t count = ours && theirs ? sandbox_diff_globals(suspect->box, theirs, ours, found,
                                                             TRIAL_VARIABLES)
                                      : 0;
        for (size_t j = 0; j < count && j < TRIAL_VARIABLES; j++) {
            keep_global(suspect->result, &found[j]);
        }
    }
}

void variables_conclude(const runner *suspect) {
    if (suspect->box && suspect->setup->find_globals) {
        find_globals(suspect);
    }
    if (suspect->box && suspect->setup->watched) {
        name_changers(suspect);
        name_member(suspect);
    }
}
