// Finds the fewest variables that remove a symptom, when they travel with the state or when an
// observer's changes to them are undone, and names them.
#include "diagnose/inquiry.h"

#include <stdlib.h>
#include <string.h>

enum {
    NAMED_GLOBALS = 3,
    TRIED_ALONE = 24,
};

typedef struct search {
    inquiry *inquiry;
    unsigned history; // or 0, if the symptom comes of extra calls to the observers
    global set[TRIAL_VARIABLES];
    size_t count;
    size_t flag_count; // the last of the set, which only say that the rest is initialized
} search;

// Frames and a second match change a variable between ticks, where no load would put it right.
static bool is_between_ticks(const search *self) {
    return self->history & (FACTOR_FRAMES | FACTOR_OTHER_SIDE);
}

static trial showing_trial(const search *self) {
    return (trial){.live = self->inquiry->base | self->history,
                   .extra_calls = self->history ? 0 : OBSERVERS_ALL};
}

static bool mends_alone(const search *self, const global *set, size_t count) {
    trial setup = showing_trial(self);
    if (self->history) {
        setup.carried = set;
        setup.carried_count = count;
        setup.carry_each_tick = is_between_ticks(self);
    } else {
        setup.undone = set;
        setup.undone_count = count;
    }
    return count && trial_run(&self->inquiry->bench, setup, NULL) == TRIAL_CLEAN;
}

// Drops ever smaller runs of the set, for as long as the rest still mends.
static void narrow_set(search *self) {
    for (size_t run = (self->count + 1) / 2; self->count > 1; run = (run + 1) / 2) {
        for (size_t at = 0; at < self->count;) {
            global rest[TRIAL_VARIABLES];
            size_t end = at + run < self->count ? at + run : self->count;
            size_t count = self->count - (end - at);
            memcpy(rest, self->set, at * sizeof *rest);
            memcpy(rest + at, self->set + end, (self->count - end) * sizeof *rest);
            if (mends_alone(self, rest, count)) {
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

// One that points into the heap may crash the game when it is carried, and so hide the others.
static bool find_set(search *self) {
    if (mends_alone(self, self->set, self->count)) {
        narrow_set(self);
        return true;
    }
    for (size_t i = 0; self->count > 1 && i < self->count && i < TRIED_ALONE; i++) {
        if (mends_alone(self, &self->set[i], 1)) {
            self->set[0] = self->set[i];
            self->count = 1;
            return true;
        }
    }
    return false;
}

// A struct may hold all of a game's state. Its first byte that must be carried gives the member.
// That is mostly the first that differs, which two trials then confirm.
static global first_needed_byte(const search *self, size_t index) {
    global set[TRIAL_VARIABLES];
    memcpy(set, self->set, self->count * sizeof *set);
    const global *whole = &self->set[index];
    size_t spare = 0, too_many = whole->size, likely = whole->first_difference;
    while (spare + 1 < too_many) {
        size_t next = spare < likely && likely < too_many ? likely
                      : spare == likely                   ? likely + 1
                                                          : (spare + too_many) / 2;
        set[index].offset = whole->offset + next;
        set[index].size = whole->size - next;
        *(mends_alone(self, set, self->count) ? &spare : &too_many) = next;
    }
    global part = *whole;
    part.offset += spare;
    part.size = 1; // the next byte may be another member's
    return part;
}

static const char *consequence(unsigned history) {
    return history & FACTOR_FRAMES       ? "which the simulation reads"
           : history & FACTOR_OTHER_SIDE ? "which the program's server and client share"
           : history & FACTOR_PAST       ? "which keeps its value from before the match"
                                         : "which a rollback or load doesn't restore";
}

static char *name_of(const global *part, const trial_result *seen, bool with_index) {
    if (part->is_in_instance) {
        return *seen->member ? must_format("%s (%s)", seen->member, seen->struct_place)
                             : must_format("byte %zu of what create returned", part->offset);
    }
    return must_format("the %s %s%s (%s)", part->is_thread_local ? "thread-local" : "global",
                       part->name, with_index || strchr(seen->member, '.') ? seen->member : "",
                       part->place);
}

static void explain_side_effect(const inquiry *asking, const global *part,
                                const trial_result *seen) {
    char *what = name_of(part, seen, true);
    explain(asking, "%s %s %s, which affects the match.", seen->observers,
            seen->observer_count == 1 ? "changes" : "change", what);
    testify(asking, "the change made by %s undone: no %s", seen->observers, asking->effect);
    free(what);
}

// A change that does no more when it is repeated, such as clearing a flag, is found this way.
static bool is_side_effect(const search *self, size_t index) {
    global others[TRIAL_VARIABLES];
    memcpy(others, self->set, self->count * sizeof *others);
    others[index] = others[self->count - 1];
    trial setup = {.live = self->inquiry->base | self->history,
                   .undone = &self->set[index],
                   .undone_count = 1,
                   .carried = others,
                   .carried_count = self->count - 1,
                   .carry_each_tick = is_between_ticks(self)};
    return trial_run(&self->inquiry->bench, setup, NULL) == TRIAL_CLEAN;
}

// Returns whether it is the side effect of a callback that should have none.
static bool explain_global(const search *self, size_t index, char name[TRIAL_NAME_BYTES]) {
    inquiry *asking = self->inquiry;
    global part = first_needed_byte(self, index);
    trial_result seen;
    trial_run(&asking->bench, (trial){.live = asking->present, .watched = &part}, &seen);
    if (seen.observer_count && is_side_effect(self, index)) {
        explain_side_effect(asking, &part, &seen);
        return true;
    }
    if (trial_was_cut_short(&asking->bench)) {
        return false;
    }
    // An index alone says little here, as one item of an array is like the next.
    char *what = name_of(&part, &seen, false);
    bool has_member = part.is_in_instance || strchr(seen.member, '.');
    format_into(name, TRIAL_NAME_BYTES, "%s%s", part.name, has_member ? seen.member : "");
    const char *verb = !seen.changer_count ? "has" : seen.changer_count == 1 ? "changes" : "change";
    explain(asking, "%s %s %s, %s.", seen.changer_count ? seen.changers : "The game", verb, what,
            consequence(self->history));
    free(what);
    if (seen.changer_count == 1 && !*asking->system) {
        memcpy(asking->system, seen.changers, sizeof asking->system);
    }
    return false;
}

static bool find_among(search *self, const global *candidates, size_t count) {
    memcpy(self->set, candidates, count * sizeof *candidates);
    self->count = count;
    return find_set(self);
}

// A variable that is initialized on first use must travel with the flag that says so.
static bool find_with_flags(search *self, const trial_result *survey) {
    size_t flag_count = survey->flag_count - (survey->flag_count == TRIAL_VARIABLES);
    memcpy(self->set + 1, survey->flags, flag_count * sizeof(global));
    for (size_t i = 0; flag_count && i < survey->global_count && i < TRIED_ALONE; i++) {
        self->set[0] = survey->globals[i];
        if (mends_alone(self, self->set, 1 + flag_count)) {
            self->count = 1 + flag_count;
            narrow_set(self);
            self->flag_count = self->count - 1;
            return true;
        }
    }
    return false;
}

static bool find_variables(search *self, uint32_t tick) {
    trial setup = showing_trial(self);
    setup.tick = tick;
    setup.find_globals = true;
    trial_result survey;
    trial_run(&self->inquiry->bench, setup, &survey);
    global instance = {.size = survey.instance_bytes, .is_in_instance = true};
    return find_among(self, survey.globals, survey.global_count) ||
           find_among(self, survey.parts, survey.part_count) ||
           find_among(self, &instance, survey.part_count > 0) || find_with_flags(self, &survey);
}

bool name_side_effects(inquiry *self, uint32_t tick) {
    search found = {self, .history = 0};
    if (!find_variables(&found, tick)) {
        return false;
    }
    bool is_named = false;
    for (size_t i = 0; i < found.count && i < NAMED_GLOBALS; i++) {
        global part = first_needed_byte(&found, i);
        trial setup = showing_trial(&found);
        setup.watched = &part;
        trial_result seen;
        trial_run(&self->bench, setup, &seen);
        if (seen.observer_count) {
            explain_side_effect(self, &part, &seen);
            is_named = true;
        }
    }
    return is_named;
}

bool blame_globals(inquiry *self, unsigned history, uint32_t tick) {
    search found = {self, .history = history};
    if (!find_variables(&found, tick)) {
        return false;
    }
    self->cause = history & FACTOR_FRAMES ? "presentation" : "unsaved-state";
    // What was cut short may hold variables that have nothing to do with it.
    if (trial_was_cut_short(&self->bench)) {
        return true;
    }
    size_t side_effects = 0, count = found.count - found.flag_count;
    char name[TRIAL_NAME_BYTES] = "";
    for (size_t i = 0; i < count && i < NAMED_GLOBALS; i++) {
        side_effects += explain_global(&found, i, name);
    }
    if (count > NAMED_GLOBALS) {
        explain(self, "The same applies to %zu more variables.", count - NAMED_GLOBALS);
    }
    if (side_effects) {
        conclude_side_effect(self);
    }
    if (side_effects < count && !trial_was_cut_short(&self->bench)) {
        testify(self, "%s %s: no %s",
                count > 1 ? "these variables"
                : *name   ? name
                          : "that memory",
                is_between_ticks(&found) ? "restored before each tick" : "included in the snapshot",
                self->effect);
    }
    return true;
}
