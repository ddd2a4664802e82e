// Finds and names the fewest variables that remove a failure when they are included in snapshots,
// or when the changes that `save`, `hash` and `describe` make to them are undone.
#include "diagnose/diagnosis.h"

#include <stdlib.h>
#include <string.h>

enum {
    NAMED_GLOBALS = 3,
    TRIED_ALONE = 24,
};

typedef struct search {
    diagnosis *diagnosis;
    unsigned history; // or 0, if extra calls of those callbacks cause the failure
    global set[MAX_VARIABLES];
    size_t count;
    size_t flag_count; // the last items of the set, which only mark the others as initialized
} search;

// Frames and a second match change variables between ticks, where no load would restore them.
static bool is_between_ticks(const search *self) {
    return self->history & (FACTOR_FRAMES | FACTOR_OTHER_SIDE);
}

static experiment failing_experiment(const search *self) {
    return (experiment){.factors = self->diagnosis->base | self->history,
                        .extra_calls = self->history ? 0 : CALLBACKS_ALL};
}

static bool removes_failure(const search *self, const global *set, size_t count) {
    experiment setup = failing_experiment(self);
    if (self->history) {
        setup.snapshotted = set;
        setup.snapshotted_count = count;
        setup.restore_each_tick = is_between_ticks(self);
    } else {
        setup.undone = set;
        setup.undone_count = count;
    }
    return count && experiment_run(&self->diagnosis->common, setup, NULL) == EXPERIMENT_PASSES;
}

// Removes ever smaller groups from the set, as long as the remainder still removes the failure.
static void narrow_set(search *self) {
    for (size_t run = (self->count + 1) / 2; self->count > 1; run = (run + 1) / 2) {
        for (size_t at = 0; at < self->count;) {
            global rest[MAX_VARIABLES];
            size_t end = at + run < self->count ? at + run : self->count;
            size_t count = self->count - (end - at);
            memcpy(rest, self->set, at * sizeof *rest);
            memcpy(rest + at, self->set + end, (self->count - end) * sizeof *rest);
            if (removes_failure(self, rest, count)) {
                memcpy(self->set, rest, count * sizeof *rest);
                self->count = count;
            } else {
                at = end;
            }
        }
        if (run == 1) {
            break;
        }
    }
}

// Restoring a variable that points into the heap may crash the game and hide the others, so each is
// also tried alone.
static bool find_set(search *self) {
    if (removes_failure(self, self->set, self->count)) {
        narrow_set(self);
        return true;
    }
    for (size_t i = 0; self->count > 1 && i < self->count && i < TRIED_ALONE; i++) {
        if (removes_failure(self, &self->set[i], 1)) {
            self->set[0] = self->set[i];
            self->count = 1;
            return true;
        }
    }
    return false;
}

// One struct may hold all of a game's state, so the member is identified by the first byte that
// must be restored. That is usually the first byte that differs, which two experiments confirm.
static global first_needed_byte(const search *self, size_t index) {
    global set[MAX_VARIABLES];
    memcpy(set, self->set, self->count * sizeof *set);
    const global *whole = &self->set[index];
    size_t spare = 0, too_many = whole->size, likely = whole->first_difference;
    while (spare + 1 < too_many) {
        size_t next = spare < likely && likely < too_many ? likely
                      : spare == likely                   ? likely + 1
                                                          : (spare + too_many) / 2;
        set[index].offset = whole->offset + next;
        set[index].size = whole->size - next;
        *(removes_failure(self, set, self->count) ? &spare : &too_many) = next;
    }
    global part = *whole;
    part.offset += spare;
    part.size = 1; // the next byte may be another member's
    return part;
}

const char *history_consequence(unsigned history) {
    return history & FACTOR_FRAMES         ? "which the simulation reads"
           : history & FACTOR_OTHER_SIDE   ? "which the program's server and client share"
           : history & FACTOR_BEFORE_MATCH ? "which keeps its value from before the match"
                                           : "which a rollback or load doesn't restore";
}

static char *name_of(const global *part, const experiment_result *seen, bool with_index) {
    if (part->is_in_instance) {
        return *seen->member ? must_format("%s (%s)", seen->member, seen->struct_location)
                             : must_format("byte %zu of what create returned", part->offset);
    }
    return must_format("the %s %s%s (%s)", part->is_thread_local ? "thread-local" : "global",
                       part->name, with_index || strchr(seen->member, '.') ? seen->member : "",
                       part->location);
}

void conclude_side_effect(diagnosis *self) {
    self->cause = "side-effect";
    explain(self, "Machines call save, hash and describe at different times, so those functions "
                  "must not change the match.");
}

static void explain_side_effect(const diagnosis *asking, const global *part,
                                const experiment_result *seen) {
    char *what = name_of(part, seen, true);
    explain(asking, "%s %s %s, which affects the match.", seen->callback_writers,
            seen->callback_writer_count == 1 ? "changes" : "change", what);
    add_evidence(asking, "the change made by %s undone: no %s", seen->callback_writers,
                 asking->failure_name);
    free(what);
}

// This also finds changes that have no further effect when repeated, such as clearing a flag.
static bool is_side_effect(const search *self, size_t index) {
    global others[MAX_VARIABLES];
    memcpy(others, self->set, self->count * sizeof *others);
    others[index] = others[self->count - 1];
    experiment setup = {.factors = self->diagnosis->base | self->history,
                        .undone = &self->set[index],
                        .undone_count = 1,
                        .snapshotted = others,
                        .snapshotted_count = self->count - 1,
                        .restore_each_tick = is_between_ticks(self)};
    return experiment_run(&self->diagnosis->common, setup, NULL) == EXPERIMENT_PASSES;
}

static void explain_lines(const diagnosis *asking, const memory_findings *lines) {
    if (*lines->written_at && *lines->read_at) {
        explain(asking, "It was last written at %s, and read at %s.", lines->written_at,
                lines->read_at);
    } else if (*lines->written_at || *lines->read_at) {
        explain(asking, "It was %s at %s%s.", *lines->read_at ? "read" : "last written",
                lines->written_at, lines->read_at);
    }
}

// Returns whether the variable is changed by a callback that should change nothing.
static bool explain_global(const search *self, size_t index, char name[NAME_TEXT_BYTES]) {
    diagnosis *asking = self->diagnosis;
    global part = first_needed_byte(self, index);
    experiment_result seen;
    experiment_run(&asking->common, (experiment){.factors = asking->present, .watched = &part},
                   &seen);
    if (seen.callback_writer_count && is_side_effect(self, index)) {
        explain_side_effect(asking, &part, &seen);
        return true;
    }
    if (experiment_was_cut_short(&asking->common)) {
        return false;
    }
    memory_findings lines = find_lines(asking, failing_experiment(self), &part);
    // Without symbols, a variable has only the name of its section.
    if (*part.name == '.' && *lines.path) {
        FORMAT_INTO(part.location, "in %s", part.name);
        FORMAT_INTO(part.name, "%s", lines.path);
    }
    // An array index is left out, as it says little about the cause.
    char *what = name_of(&part, &seen, false);
    bool has_member = part.is_in_instance || strchr(seen.member, '.');
    format_into(name, NAME_TEXT_BYTES, "%s%s", part.name, has_member ? seen.member : "");
    name_culprit(asking, name, lines.written_at, lines.read_at);
    const char *verb = !seen.writer_count ? "has" : seen.writer_count == 1 ? "changes" : "change";
    explain(asking, "%s %s %s, %s.", seen.writer_count ? seen.writers : "The game", verb, what,
            history_consequence(self->history));
    explain_lines(asking, &lines);
    free(what);
    if (seen.writer_count == 1 && !*asking->system) {
        memcpy(asking->system, seen.writers, sizeof asking->system);
    }
    return false;
}

static bool find_among(search *self, const global *candidates, size_t count) {
    memcpy(self->set, candidates, count * sizeof *candidates);
    self->count = count;
    return find_set(self);
}

// A variable that is initialized on first use must be restored together with its guard flag.
static bool find_with_flags(search *self, const experiment_result *survey) {
    size_t flag_count = survey->flag_count - (survey->flag_count == MAX_VARIABLES);
    memcpy(self->set + 1, survey->flags, flag_count * sizeof(global));
    for (size_t i = 0; flag_count && i < survey->global_count && i < TRIED_ALONE; i++) {
        self->set[0] = survey->globals[i];
        if (removes_failure(self, self->set, 1 + flag_count)) {
            self->count = 1 + flag_count;
            narrow_set(self);
            self->flag_count = self->count - 1;
            return true;
        }
    }
    return false;
}

static bool find_variables(search *self, uint32_t tick) {
    experiment setup = failing_experiment(self);
    setup.tick = tick;
    setup.find_globals = true;
    experiment_result survey;
    experiment_run(&self->diagnosis->common, setup, &survey);
    global instance = {.size = survey.instance_bytes, .is_in_instance = true};
    return find_among(self, survey.globals, survey.global_count) ||
           find_among(self, survey.parts, survey.part_count) ||
           find_among(self, &instance, survey.part_count > 0) || find_with_flags(self, &survey);
}

bool name_side_effects(diagnosis *self, uint32_t tick) {
    search found = {self, .history = 0};
    if (!find_variables(&found, tick)) {
        return false;
    }
    bool is_named = false;
    for (size_t i = 0; i < found.count && i < NAMED_GLOBALS; i++) {
        global part = first_needed_byte(&found, i);
        experiment setup = failing_experiment(&found);
        setup.watched = &part;
        experiment_result seen;
        experiment_run(&self->common, setup, &seen);
        if (seen.callback_writer_count) {
            explain_side_effect(self, &part, &seen);
            is_named = true;
        }
    }
    return is_named;
}

bool blame_globals(diagnosis *self, unsigned history, uint32_t tick) {
    search found = {self, .history = history};
    if (!find_variables(&found, tick)) {
        return false;
    }
    self->cause = history & FACTOR_FRAMES ? "presentation" : "unsaved-state";
    // If the search was cut short, the set may still hold irrelevant variables.
    if (experiment_was_cut_short(&self->common)) {
        return true;
    }
    size_t side_effects = 0, count = found.count - found.flag_count;
    char name[NAME_TEXT_BYTES] = "";
    for (size_t i = 0; i < count && i < NAMED_GLOBALS; i++) {
        side_effects += explain_global(&found, i, name);
    }
    if (count > NAMED_GLOBALS) {
        explain(self, "The same applies to %zu more variables.", count - NAMED_GLOBALS);
    }
    if (side_effects) {
        conclude_side_effect(self);
    }
    if (side_effects < count && !experiment_was_cut_short(&self->common)) {
        add_evidence(self, "%s %s: no %s",
                     count > 1 ? "these variables"
                     : *name   ? name
                               : "that memory",
                     is_between_ticks(&found) ? "restored before each tick"
                                              : "included in the snapshot",
                     self->failure_name);
    }
    return true;
}
