// The fields in which a trace's machines differ, and their values on the way there.
#include "report/fields.h"

#include "base/json.h"
#include "game/mask.h"
#include "replay/replay.h"
#include "replay/stored_worlds.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_DIFFERENCES = 40,
    FOLLOWED_FIELDS = 3,
    FOLLOWED_MACHINES = 5,
    FOLLOWED_TICKS = 600,
    SURVEYED_FIELDS = 2000,
    MAX_VALUE_BYTES = 80,
};

static json_t *short_value(rtk_scalar value) {
    char text[MAX_VALUE_BYTES];
    rtk_scalar_format(value, text, sizeof text);
    return json_text(text);
}

// ---- Where they diverge

typedef struct listing {
    json_t *rows;
    size_t count;
    mask ignored;
} listing;

static bool list_difference(void *context, const rtk_difference *difference) {
    listing *list = context;
    if (!mask_covers(&list->ignored, difference->field) && list->count++ < MAX_DIFFERENCES) {
        json_t *row = json_field(difference);
        json_object_set_new(
            row, "values",
            json_pack("[oo]", short_value(difference->left), short_value(difference->right)));
        json_array_append_new(list->rows, row);
    }
    return true;
}

json_t *fields_differing(timeline *self) {
    const rtk_trace *trace = self->run->trace;
    listing list = {.rows = json_array()};
    for (size_t i = 0; i < self->run->options.ignored_count; i++) {
        free(mask_add_described(&list.ignored, self->run->options.ignored[i]));
    }
    json_t *machines = json_array();
    // A run stores the world that went wrong, and then the one that it should have been.
    if (rtk_trace_get_info(trace)->world_count == 2 &&
        rtk_trace_get_world(trace, 0)->tick == rtk_trace_get_world(trace, 1)->tick) {
        stored_worlds_diff(trace, 1, trace, 0, list_difference, &list);
        json_array_append_new(machines, json_text(rtk_trace_get_world(trace, 1)->machine));
        json_array_append_new(machines, json_text(rtk_trace_get_world(trace, 0)->machine));
    }
    mask_clear(&list.ignored);
    return json_pack("{s:o,s:o,s:I}", "machines", machines, "rows", list.rows, "count",
                     (json_int_t)list.count);
}

// ---- Which to follow in a run that has no difference

typedef struct candidate {
    json_t *name;
    uint64_t bits, changes;
} candidate;

typedef struct survey {
    candidate fields[SURVEYED_FIELDS];
    size_t at;
} survey;

static bool count_change(void *context, const rtk_difference *field) {
    survey *seen = context;
    candidate *own = &seen->fields[seen->at++];
    own->changes += own->name && own->bits != field->left.bits;
    own->name = own->name ? own->name : json_field(field);
    own->bits = field->left.bits;
    return seen->at < SURVEYED_FIELDS;
}

static bool is_within(uint32_t last_tick, const rtk_step *step) {
    return step->side && step->kind <= RTK_STEP_TICK && last_tick - step->tick < FOLLOWED_TICKS;
}

static void choose_most_changing(const replay_desc *desc, uint32_t last_tick, json_t *names) {
    survey *seen = must_allocate(1, sizeof *seen);
    char *error = NULL;
    replay *play = replay_open(desc, &error);
    for (const rtk_step *next; play && (next = replay_peek(play));) {
        bool counts = is_within(last_tick, next) && !replay_is_undone(play, next);
        if (replay_step(play) && counts && replay_latest_world(play)) {
            seen->at = 0;
            rtk_world_each_field(replay_latest_world(play), count_change, seen);
        }
    }
    for (int i = 0; i < FOLLOWED_FIELDS; i++) {
        candidate *best = seen->fields;
        for (candidate *own = best; own < seen->fields + SURVEYED_FIELDS; own++) {
            best = own->changes > best->changes ? own : best;
        }
        if (best->changes) {
            json_array_append(names, best->name);
            best->changes = 0;
        }
    }
    for (size_t i = 0; i < SURVEYED_FIELDS; i++) {
        json_decref(seen->fields[i].name);
    }
    replay_close(play);
    free(error);
    free(seen);
}

// ---- Following them

// One side of one machine. Its values are by field, and then by how long before the last tick.
typedef struct track {
    const json_t *names;
    json_t *values[FOLLOWED_FIELDS][FOLLOWED_TICKS];
    uint32_t age, settled_tick;
    bool is_used, has_left;
} track;

static bool keep_value(void *context, const rtk_difference *field) {
    track *own = context;
    for (size_t i = 0; i < json_array_size(own->names); i++) {
        const json_t *name = json_array_get(own->names, i);
        const json_t *slot = json_object_get(name, "entity");
        if ((slot ? field->entity.generation && field->entity.slot == json_integer_value(slot)
                  : !field->entity.generation) &&
            !own->values[i][own->age] &&
            strcmp(field->field, json_string_value(json_object_get(name, "field"))) == 0) {
            own->values[i][own->age] = short_value(field->left);
        }
    }
    return true;
}

static void forget(track *own, uint32_t first_age, uint32_t end_age) {
    for (size_t field = 0; field < FOLLOWED_FIELDS; field++) {
        for (uint32_t age = first_age; age < end_age && age < FOLLOWED_TICKS; age++) {
            json_decref(own->values[field][age]);
            own->values[field][age] = NULL;
        }
    }
}

static void follow_step(replay *play, track sides[2], uint32_t last_tick) {
    rtk_step step = *replay_peek(play);
    bool stands = !replay_is_undone(play, &step) || step.tick == last_tick;
    if (!replay_step(play) || !step.side) {
        sides[0].has_left |= step.kind == RTK_STEP_LEAVE;
        sides[1].has_left |= step.kind == RTK_STEP_LEAVE;
        return;
    }
    track *own = &sides[step.side == RTK_SIDE_CLIENT];
    if (own->has_left) {
        forget(own, 0, FOLLOWED_TICKS); // the next match may count the same ticks
        own->has_left = false;
    }
    if (step.kind != RTK_STEP_TICK && step.kind != RTK_STEP_RESTORE) {
        own->settled_tick = step.tick;
    }
    if (stands && is_within(last_tick, &step) && replay_latest_world(play)) {
        own->age = last_tick - step.tick;
        own->is_used = true;
        forget(own, own->age, own->age + 1);
        rtk_world_each_field(replay_latest_world(play), keep_value, own);
    }
}

// For each field, the values from the oldest on. A 0 repeats the one before, and null is none.
static json_t *pack_track(const track *own) {
    json_t *fields = json_array();
    for (size_t field = 0; field < json_array_size(own->names); field++) {
        json_t *values = json_array();
        const json_t *before = NULL;
        for (size_t age = FOLLOWED_TICKS; age-- > 0; before = own->values[field][age]) {
            json_t *value = own->values[field][age];
            bool repeats = value == before || json_equal(value, before);
            json_array_append_new(values, repeats ? json_integer(0)
                                          : value ? json_incref(value)
                                                  : json_null());
        }
        json_array_append_new(fields, values);
    }
    return fields;
}

static void follow(const replay_desc *desc, const char *name, json_t *followed) {
    uint32_t last_tick = (uint32_t)json_integer_value(json_object_get(followed, "last_tick"));
    const char *failed = desc->run->metadata.found.machine;
    track *sides = must_allocate(2, sizeof *sides);
    sides[0].names = sides[1].names = json_object_get(followed, "names");
    char *error = NULL;
    replay *play = replay_open(desc, &error);
    while (play && replay_peek(play)) {
        follow_step(play, sides, last_tick);
    }
    bool has_failed = failed && strcmp(failed, name) == 0;
    for (int i = 0; i < 2; i++) {
        int32_t predicted_ticks = rtk_ticks_after(last_tick, sides[i].settled_tick);
        if (i == 1 && predicted_ticks > 0 && !has_failed) {
            forget(&sides[i], 0, (uint32_t)predicted_ticks);
        }
        if (sides[i].is_used && (i == 0 || !sides[0].is_used || has_failed)) {
            bool is_second = i == 1 && sides[0].is_used;
            json_array_append_new(json_object_get(followed, "tracks"),
                                  json_pack("{s:o,s:b,s:o}", "machine", json_text(name), "playing",
                                            is_second, "values", pack_track(&sides[i])));
        }
        forget(&sides[i], 0, FOLLOWED_TICKS);
    }
    replay_close(play);
    free(error);
    free(sides);
}

static void follow_machines(timeline *self, replay_desc desc, const json_t *differing,
                            json_t *followed) {
    const saved_run *run = self->run;
    const lane *failed = timeline_lane(self, run->metadata.found.machine);
    const char *expected =
        json_string_value(json_array_get(json_object_get(differing, "machines"), 0));
    for (size_t i = 0; i < self->lane_count; i++) {
        const lane *shown = &self->lanes[i];
        desc.machine = (uint32_t)saved_run_find_machine(run, shown->name);
        if (shown == failed && expected && saved_run_find_machine(run, expected) < 0) {
            desc.is_reference = true;
            follow(&desc, expected, followed);
            desc.is_reference = false;
        }
        if (i < FOLLOWED_MACHINES || shown == failed) {
            follow(&desc, shown->name, followed);
        }
    }
    if (self->lane_count > FOLLOWED_MACHINES + (failed >= self->lanes + FOLLOWED_MACHINES)) {
        timeline_note(self, "Fields are followed on the first %d machines, and on one that failed",
                      FOLLOWED_MACHINES);
    }
}

json_t *fields_over_time(timeline *self, sandbox_image *image, const json_t *differing) {
    const finding *found = &self->run->metadata.found;
    uint32_t last_tick = found->has_tick ? (uint32_t)found->tick : self->last_tick;
    replay_desc desc = {.run = self->run, .image = image};
    json_t *names = json_array();
    const json_t *rows = json_object_get(differing, "rows");
    for (size_t i = 0; i < FOLLOWED_FIELDS && i < json_array_size(rows); i++) {
        json_array_append(names, json_array_get(rows, i));
    }
    if (!json_array_size(names) && !self->has_drawings && self->lane_count) {
        choose_most_changing(&desc, last_tick, names);
    }
    if (!json_array_size(names)) {
        json_decref(names);
        return NULL;
    }
    json_t *followed =
        json_pack("{s:o,s:I,s:[]}", "names", names, "last_tick", (json_int_t)last_tick, "tracks");
    follow_machines(self, desc, differing, followed);
    return followed;
}
