// Finds the fewest variables that remove a symptom when they travel with the state, and names them.
#include "diagnose/inquiry.h"

#include <stdlib.h>
#include <string.h>

enum {
    NAMED_GLOBALS = 3,
    TRIED_ALONE = 24,
    SCALAR_BYTES = 8,
};

typedef struct search {
    inquiry *inquiry;
    unsigned history;
    global set[TRIAL_VARIABLES];
    size_t count;
} search;

// Frames and a second match change a variable between ticks, where no load would put it right.
static bool is_between_ticks(const search *self) {
    return self->history & (FACTOR_FRAMES | FACTOR_OTHER_SIDE);
}

static bool mends(const search *self, unsigned live, const global *set, size_t count) {
    trial setup = {.live = live,
                   .carried = set,
                   .carried_count = count,
                   .carry_each_tick = is_between_ticks(self)};
    return count && trial_run(&self->inquiry->bench, setup, NULL) == TRIAL_CLEAN;
}

static bool mends_alone(const search *self, const global *set, size_t count) {
    return mends(self, self->inquiry->base | self->history, set, count);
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
static global first_needed_part(const search *self, size_t index) {
    global set[TRIAL_VARIABLES];
    memcpy(set, self->set, self->count * sizeof *set);
    const global *whole = &self->set[index];
    bool is_compound = whole->is_in_instance || whole->size > SCALAR_BYTES;
    size_t spare = 0, too_many = is_compound ? whole->size : 1;
    while (spare + 1 < too_many) {
        size_t middle = (spare + too_many) / 2;
        set[index].offset = whole->offset + middle;
        set[index].size = whole->size - middle;
        *(mends_alone(self, set, self->count) ? &spare : &too_many) = middle;
    }
    global part = *whole;
    part.offset += spare;
    // To the end of its word, which a next member seldom shares.
    part.size = is_compound ? 4 - spare % 4 : whole->size;
    part.size = part.size < whole->size - spare ? part.size : whole->size - spare;
    return part;
}

static const char *consequence(unsigned history) {
    return history & FACTOR_FRAMES       ? "which the simulation reads"
           : history & FACTOR_OTHER_SIDE ? "which the program's server and client share"
           : history & FACTOR_PAST       ? "which keeps its value from before the match"
                                         : "which a rollback or load doesn't restore";
}

static char *name_of(const global *part, const trial_result *seen) {
    if (part->is_in_instance) {
        return *seen->member ? must_format("%s (%s)", seen->member, seen->struct_place)
                             : must_format("byte %zu of what create returned", part->offset);
    }
    // An index alone says little, as one item of an array is like the next.
    return must_format("the %s %s%s (%s)", part->is_thread_local ? "thread-local" : "global",
                       part->name, strchr(seen->member, '.') ? seen->member : "", part->place);
}

static void explain_global(const search *self, size_t index) {
    inquiry *asking = self->inquiry;
    global part = first_needed_part(self, index);
    trial_result seen;
    trial_run(&asking->bench, (trial){.live = asking->present, .watched = &part}, &seen);
    char *what = name_of(&part, &seen);
    const char *verb = !seen.changer_count ? "has" : seen.changer_count == 1 ? "changes" : "change";
    explain(asking, "%s %s %s, %s.", seen.changer_count ? seen.changers : "The game", verb, what,
            consequence(self->history));
    free(what);
    if (seen.changer_count == 1 && !*asking->system) {
        memcpy(asking->system, seen.changers, sizeof asking->system);
    }
}

static bool find_among(search *self, const global *candidates, size_t count) {
    memcpy(self->set, candidates, count * sizeof *candidates);
    self->count = count;
    return find_set(self);
}

bool blame_globals(inquiry *self, unsigned history, uint32_t tick) {
    trial_result survey;
    trial_run(&self->bench, (trial){self->base | history, .tick = tick, .find_globals = true},
              &survey);
    search found = {self, .history = history};
    global instance = {.size = survey.instance_bytes, .is_in_instance = true};
    if (!find_among(&found, survey.globals, survey.global_count) &&
        !find_among(&found, survey.parts, survey.part_count) &&
        !find_among(&found, &instance, survey.part_count > 0)) {
        return false;
    }
    self->cause = history & FACTOR_FRAMES ? "presentation" : "unsaved-state";
    // What was cut short may hold variables that have nothing to do with it.
    if (trial_time_is_up(&self->bench)) {
        return true;
    }
    for (size_t i = 0; i < found.count && i < NAMED_GLOBALS; i++) {
        explain_global(&found, i);
    }
    if (found.count > NAMED_GLOBALS) {
        explain(self, "The same goes for %zu more.", found.count - NAMED_GLOBALS);
    }
    testify(self, "with only %s %s, it goes", found.count == 1 ? "that" : "those",
            is_between_ticks(&found) ? "put back before each tick"
                                     : "saved and loaded along with the state");
    return true;
}
