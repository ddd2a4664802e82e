// The Lifecycle check: a brute-force model of the rules, which shares no code with the runtime. In
// each frame it lists the entities that meet each Shown and Hidden handler's terms, and expects one
// call for each change since the previous frame. It also keeps its own copy of all local fields. It
// checks their values, that they are forgotten exactly when their component is in neither world,
// and that a frame's steps run in order.
//
// It takes the frame's two worlds as given. It doesn't check the components that handlers and views
// read, which entities views are called for, or local entities.
#include "checks/report.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef ARRAY_OF(rtk_entity) entity_list; // in rising order

// The entities that have one component in one of the two worlds, or all of them if that is NULL. A
// singleton has one entry while it exists, which for Self is the entity that the player controls.
typedef struct query {
    const rtk_type *component;
    bool verified;
    entity_list entities;
} query;

// What the model knows of one Shown, Hidden or Control handler.
typedef struct handler_state {
    entity_list matching;
    entity_list expected; // its calls in this frame
    bool *called;         // for each of those
} handler_state;

typedef struct field_set {
    const rtk_type *type;
    rtk_entity entity;
    const void *open; // the runtime's, while code that may change them is running
    ARRAY_OF(const handler *) forgotten_by;
    _Alignas(max_align_t) unsigned char value[];
} field_set;

typedef struct lifecycle {
    const rtk_world *presented, *confirmed;
    ARRAY_OF(query) queries;
    entity_list scratch;
    handler_state *handler_states; // one for each declaration
    void *fields;                  // a search tree of the sets that were written
    ARRAY_OF(field_set *) open;
    bool changed;    // some query's result has changed since the previous frame
    bool needs_scan; // some set of fields may have lost its component in the presented world
    uint32_t tick;
    const handler *latest; // in this frame
    handler_kind step;
} lifecycle;

#define FAIL(machine, fault, subject, ...)                                                         \
    check_fail(machine, failure(machine, fault, subject), __VA_ARGS__)

static finding failure(const checked_machine *machine, const char *code, const char *subject) {
    finding found = violation("lifecycle", machine->lifecycle->tick, code, subject);
    found.has_tick = machine->lifecycle->presented != NULL;
    return found;
}

static const char *event_name(const handler *code) {
    return code->code->on ? code->code->on->name : "a view";
}

// Ids are made of this, so unlike event_name it must not be reworded.
static const char *event_subject(const handler *code) {
    return code->code->on ? code->code->on->name : "a view";
}

// ---- Queries

static int compare_entities(const void *a, const void *b) {
    return entity_compare(*(const rtk_entity *)a, *(const rtk_entity *)b);
}

static const rtk_entity *find_in(const entity_list *list, rtk_entity entity) {
    return list->count ? bsearch(&entity, list->items, list->count, sizeof entity, compare_entities)
                       : NULL;
}

static query *query_for(lifecycle *model, const rtk_type *component, bool verified) {
    for (size_t i = 0; i < model->queries.count; i++) {
        query *known = &model->queries.items[i];
        if (known->component == component && known->verified == verified) {
            return known;
        }
    }
    query *added = ARRAY_PUSH(&model->queries);
    *added = (query){.component = component, .verified = verified};
    return added;
}

// Returns whether it changed.
static bool refresh_query(lifecycle *model, query *selection, const rtk_world *world) {
    entity_list now = model->scratch;
    now.count = 0;
    bool is_single = selection->component && selection->component->role == RTK_ROLE_SINGLETON;
    const void *single =
        is_single && world ? rtk_world_get(world, (rtk_entity){0}, selection->component) : NULL;
    if (single) {
        bool is_self = same_type(selection->component, RTK_TYPE(rtk_self));
        *ARRAY_PUSH(&now) = is_self ? ((const rtk_self *)single)->entity : (rtk_entity){0};
    }
    for (rtk_entity entity = {0};
         !is_single && world && rtk_world_next(world, selection->component, &entity);) {
        *ARRAY_PUSH(&now) = entity;
    }
    model->scratch = selection->entities;
    selection->entities = now;
    return now.count != model->scratch.count ||
           (now.count &&
            memcmp(now.items, model->scratch.items, now.count * sizeof *now.items) != 0);
}

// ---- Shown and Hidden

static bool follows_entities(const handler *code) {
    return code->kind == HANDLER_SHOWN || code->kind == HANDLER_HIDDEN ||
           code->kind == HANDLER_CONTROL;
}

// Returns a query whose result includes all of the handler's entities.
static const query *candidates(lifecycle *model, const handler *code) {
    if (code->kind == HANDLER_CONTROL) {
        return query_for(model, RTK_TYPE(rtk_self), true);
    }
    for (size_t i = 0; i < code->needs.count; i++) {
        if (!code->needs.items[i].absent) {
            return query_for(model, code->needs.items[i].component, code->needs.items[i].verified);
        }
    }
    return query_for(model, NULL, code->verified);
}

static bool meets(lifecycle *model, const handler *code, rtk_entity entity) {
    for (size_t i = 0; i < code->needs.count; i++) {
        const handler_need *need = &code->needs.items[i];
        bool has = find_in(&query_for(model, need->component, need->verified)->entities, entity);
        if (has == need->absent) {
            return false;
        }
        // Lacking a component in a world means being in that world.
        if (need->absent && !find_in(&query_for(model, NULL, need->verified)->entities, entity)) {
            return false;
        }
    }
    return true;
}

static bool has_singletons(lifecycle *model, const handler *code) {
    bool has_all = true;
    for (size_t i = 0; i < code->singletons.count; i++) {
        has_all &= query_for(model, code->singletons.items[i], code->verified)->entities.count > 0;
    }
    return has_all;
}

static entity_list matching_entities(lifecycle *model, const handler *code) {
    entity_list now = {0};
    if (code->kind != HANDLER_CONTROL && !has_singletons(model, code)) {
        return now;
    }
    if (code->needs.count || code->kind == HANDLER_CONTROL) {
        const entity_list *all = &candidates(model, code)->entities;
        for (size_t i = 0; i < all->count; i++) {
            if (meets(model, code, all->items[i])) {
                *ARRAY_PUSH(&now) = all->items[i];
            }
        }
    } else if (model->presented) {
        *ARRAY_PUSH(&now) = (rtk_entity){0}; // the match itself
    }
    return now;
}

static void compute_expected_calls(lifecycle *model, const handler *code, handler_state *state) {
    entity_list now = matching_entities(model, code);
    const entity_list *in = code->kind == HANDLER_HIDDEN ? &state->matching : &now;
    const entity_list *not_in = code->kind == HANDLER_HIDDEN ? &now : &state->matching;
    for (size_t i = 0; i < in->count; i++) {
        if (!find_in(not_in, in->items[i])) {
            *ARRAY_PUSH(&state->expected) = in->items[i];
        }
    }
    free(state->called);
    state->called = must_allocate(state->expected.count, sizeof(bool));
    free(state->matching.items);
    state->matching = now;
}

static void check_call_is_expected(checked_machine *machine, const handler *code,
                                   rtk_entity entity) {
    handler_state *state = &machine->lifecycle->handler_states[code->code->index];
    const rtk_entity *expected = find_in(&state->expected, entity);
    if (expected && !state->called[expected - state->expected.items]) {
        state->called[expected - state->expected.items] = true;
        return;
    }
    FAIL(machine, expected ? "handler-repeated" : "handler-not-due",
         SUBJECT(event_subject(code), entity_subject(entity), code->code->name),
         "received %s for %s in handler %s %s", event_name(code), entity_name(entity).text,
         code->code->name,
         expected ? "twice in one frame" : "although nothing changed that would cause it");
}

static void check_no_call_missing(checked_machine *machine, const handler *code) {
    handler_state *state = &machine->lifecycle->handler_states[code->code->index];
    for (size_t i = 0; i < state->expected.count; i++) {
        if (!state->called[i]) {
            FAIL(machine, "handler-missed",
                 SUBJECT(event_subject(code), entity_subject(state->expected.items[i]),
                         code->code->name),
                 "never received %s for %s in handler %s", event_name(code),
                 entity_name(state->expected.items[i]).text, code->code->name);
            break;
        }
    }
    state->expected.count = 0;
}

// ---- Local fields

static int compare_sets(const void *a, const void *b) {
    const field_set *left = a;
    const field_set *right = b;
    int order = entity_compare(left->entity, right->entity);
    return order || left->type == right->type ? order : strcmp(left->type->name, right->type->name);
}

static field_set *find_set(lifecycle *model, const rtk_type *type, rtk_entity entity) {
    field_set **found =
        tfind(&(field_set){.type = type, .entity = entity}, &model->fields, compare_sets);
    return found ? *found : NULL;
}

static void free_set(void *set) {
    free(((field_set *)set)->forgotten_by.items);
    free(set);
}

static bool is_in(const rtk_world *world, const field_set *set) {
    return world && rtk_world_get(world, set->entity, set->type->host);
}

static bool describe_difference(void *context, const rtk_difference *difference) {
    char values[2][100];
    rtk_scalar_format(difference->left, values[0], sizeof values[0]);
    rtk_scalar_format(difference->right, values[1], sizeof values[1]);
    *(char **)context = must_format("%s is %s, not %s", difference->field, values[1], values[0]);
    return false;
}

static void check_value(checked_machine *machine, const rtk_note *note, const field_set *set) {
    const rtk_game *game = machine->game;
    const void *expected = set ? set->value : rtk_game_find_type(game, note->type->name)->defaults;
    if ((set && set->open) || memcmp(expected, note->data, note->type->size) == 0) {
        return;
    }
    char *detail = NULL;
    rtk_value_diff(game, note->type, expected, note->data, describe_difference, &detail);
    subject_text subject =
        join_subject((const char *[]){note->type->name, entity_subject(note->entity), NULL});
    finding found =
        failure(machine, set ? "local-fields-changed" : "local-fields-not-default", subject.text);
    found.detail = detail;
    check_fail(machine, found, "has wrong values in the local fields %s of %s: %s",
               note->type->name, entity_name(note->entity).text,
               set ? "they changed since they were last written"
                   : "they were never written, but aren't the defaults");
    free(detail);
}

static void note_access(checked_machine *machine, const rtk_note *note) {
    lifecycle *model = machine->lifecycle;
    field_set *set = find_set(model, note->type, note->entity);
    check_value(machine, note, set);
    if (note->kind == RTK_NOTE_FIELDS_READ) {
        return;
    }
    if (!set) {
        set = must_allocate(1, sizeof *set + note->type->size);
        set->type = note->type;
        set->entity = note->entity;
        must_have(tsearch(set, &model->fields, compare_sets));
        model->needs_scan = model->needs_scan || !is_in(model->presented, set);
    }
    if (!set->open) {
        *ARRAY_PUSH(&model->open) = set;
    }
    set->open = note->data;
}

static void copy_written_fields(lifecycle *model) {
    while (model->open.count) {
        field_set *set = model->open.items[--model->open.count];
        memcpy(set->value, set->open, set->type->size);
        set->open = NULL;
    }
}

// Returns the set, or NULL. It reports a finding unless the set may be forgotten now.
static field_set *forgettable(checked_machine *machine, const rtk_type *type, rtk_entity entity) {
    lifecycle *model = machine->lifecycle;
    field_set *set = find_set(model, type, entity);
    const char *code = NULL, *reason = NULL;
    if (!set) {
        code = "forgot-unwritten";
        reason = "they were never written, or were already released";
    } else if (is_in(model->presented, set)) {
        code = "forgot-presented";
        reason = "their component is still in the world on screen";
    } else if (is_in(model->confirmed, set)) {
        code = "forgot-confirmed";
        reason = "their component is still in the confirmed world";
    }
    if (code) {
        FAIL(machine, code, SUBJECT(type->name, entity_subject(entity)),
             "released the local fields %s of %s, although %s", type->name,
             entity_name(entity).text, reason);
    }
    return set;
}

static size_t times_forgotten_by(const field_set *set, const handler *code) {
    size_t times = 0;
    for (size_t i = 0; i < set->forgotten_by.count; i++) {
        times += set->forgotten_by.items[i] == code;
    }
    return times;
}

static void note_release(checked_machine *machine, const rtk_note *note) {
    lifecycle *model = machine->lifecycle;
    copy_written_fields(model);
    field_set *set = forgettable(machine, note->type, note->entity);
    if (!set) {
        return;
    }
    check_value(machine, note, set);
    for (size_t i = 0; i < machine->handlers.count; i++) {
        const handler *code = &machine->handlers.items[i];
        if (code->kind == HANDLER_FORGOTTEN && same_type(code->fields, set->type) &&
            times_forgotten_by(set, code) != 1) {
            FAIL(machine, "forgotten-not-once",
                 SUBJECT(entity_subject(set->entity), code->code->name),
                 "received Forgotten for %s in handler %s %zu times instead of once",
                 entity_name(set->entity).text, code->code->name, times_forgotten_by(set, code));
        }
    }
    machine->all->reached[REACH_FIELDS_FORGOTTEN]++;
    tdelete(set, &model->fields, compare_sets);
    free_set(set);
}

static void check_set_may_stay(const void *node, VISIT visit, void *context) {
    checked_machine *machine = context;
    lifecycle *model = machine->lifecycle;
    const field_set *set = *(field_set *const *)node;
    if ((visit != postorder && visit != leaf) || is_in(model->presented, set)) {
        return;
    }
    model->needs_scan = true;
    if (!is_in(model->confirmed, set)) {
        FAIL(machine, "not-forgotten", SUBJECT(set->type->name, entity_subject(set->entity)),
             "never released the local fields %s of %s, although their component is gone",
             set->type->name, entity_name(set->entity).text);
    }
}

// ---- Frames

static void begin_frame(checked_machine *machine, const rtk_note *note) {
    lifecycle *model = machine->lifecycle;
    model->changed = !note->world != !model->presented;
    for (size_t i = 0; i < model->queries.count; i++) {
        query *selection = &model->queries.items[i];
        const rtk_world *world = selection->verified ? note->confirmed : note->world;
        if (world != (selection->verified ? model->confirmed : model->presented)) {
            model->changed |= refresh_query(model, selection, world);
        }
    }
    keep_world(machine, &model->presented, note->world);
    keep_world(machine, &model->confirmed, note->confirmed);
    model->tick = note->tick;
    model->step = HANDLER_NONE;
    for (size_t i = 0; model->changed && i < machine->handlers.count; i++) {
        if (follows_entities(&machine->handlers.items[i])) {
            compute_expected_calls(model, &machine->handlers.items[i], &model->handler_states[i]);
        }
    }
}

static void note_call(checked_machine *machine, const rtk_note *note) {
    lifecycle *model = machine->lifecycle;
    const handler *code = &machine->handlers.items[note->code->index];
    handler_kind step = code->kind == HANDLER_EVENT ? handler_kind_of_call(note)
                        : code->kind == HANDLER_GAP ? HANDLER_EVENT
                                                    : code->kind;
    if (step < model->step) {
        FAIL(machine, "handler-out-of-order",
             SUBJECT(code->code->name, event_subject(code), model->latest->code->name,
                     event_subject(model->latest)),
             "ran %s (%s) after %s (%s), but within a frame it must run before", code->code->name,
             event_name(code), model->latest->code->name, event_name(model->latest));
    }
    model->step = step;
    model->latest = code;
    if (code->kind == HANDLER_CONTROL) {
        check_call_is_expected(machine, code, ((const rtk_control *)note->data)->entity);
    } else if (follows_entities(code)) {
        check_call_is_expected(machine, code, note->entity);
    } else if (code->kind == HANDLER_FORGOTTEN) {
        field_set *set = forgettable(machine, code->fields, note->entity);
        if (set) {
            *ARRAY_PUSH(&set->forgotten_by) = code;
        }
    }
}

static void end_frame(checked_machine *machine) {
    lifecycle *model = machine->lifecycle;
    for (size_t i = 0; model->changed && i < machine->handlers.count; i++) {
        check_no_call_missing(machine, &machine->handlers.items[i]);
    }
    if (model->changed || model->needs_scan) {
        model->needs_scan = false;
        twalk_r(model->fields, check_set_may_stay, machine);
    }
}

void lifecycle_note(checked_machine *machine, const rtk_note *note) {
    switch (note->kind) {
    case RTK_NOTE_FRAME_BEGIN: begin_frame(machine, note); break;
    case RTK_NOTE_FRAME_END: end_frame(machine); break;
    case RTK_NOTE_CALL_BEGIN:
    case RTK_NOTE_VIEW_BEGIN: note_call(machine, note); break;
    case RTK_NOTE_CALL_END:
    case RTK_NOTE_VIEW_END: copy_written_fields(machine->lifecycle); break;
    case RTK_NOTE_FIELDS_READ:
    case RTK_NOTE_FIELDS_WRITTEN: note_access(machine, note); break;
    case RTK_NOTE_FIELDS_RELEASED: note_release(machine, note); break;
    default: break;
    }
}

// To the model, the end of the program is a frame with no worlds, in which nothing may be left.
void lifecycle_ended(checked_machine *machine) {
    begin_frame(machine, &(rtk_note){0});
    end_frame(machine);
}

// Creates every query in advance, because one that was added during a frame would be empty.
lifecycle *lifecycle_create(const checked_machine *machine) {
    lifecycle *model = must_allocate(1, sizeof *model);
    model->handler_states = must_allocate(machine->handlers.count, sizeof *model->handler_states);
    for (size_t i = 0; i < machine->handlers.count; i++) {
        const handler *code = &machine->handlers.items[i];
        for (size_t n = 0; follows_entities(code) && n < code->needs.count; n++) {
            const handler_need *need = &code->needs.items[n];
            query_for(model, need->component, need->verified);
            if (need->absent) {
                query_for(model, NULL, need->verified);
            }
        }
        if (code->kind == HANDLER_CONTROL) {
            candidates(model, code);
        } else if (follows_entities(code)) {
            has_singletons(model, code);
        }
    }
    const rtk_game *game = machine->game;
    const rtk_type_info *info;
    for (uint32_t i = 0; (info = rtk_game_type(game, i)); i++) {
        const rtk_type *host = info->type->host;
        const rtk_type_info *of_host = host ? rtk_game_find_type(game, host->name) : NULL;
        if (of_host &&
            (host->role == RTK_ROLE_COMPONENT || of_host->audience != RTK_AUDIENCE_ALL)) {
            query_for(model, of_host->type, false);
        }
    }
    return model;
}

void lifecycle_free(checked_machine *machine) {
    lifecycle *model = machine->lifecycle;
    if (!model) {
        return;
    }
    keep_world(machine, &model->presented, NULL);
    keep_world(machine, &model->confirmed, NULL);
    for (size_t i = 0; i < model->queries.count; i++) {
        free(model->queries.items[i].entities.items);
    }
    for (size_t i = 0; i < machine->handlers.count; i++) {
        free(model->handler_states[i].matching.items);
        free(model->handler_states[i].expected.items);
        free(model->handler_states[i].called);
    }
    tdestroy(model->fields, free_set);
    free(model->queries.items);
    free(model->scratch.items);
    free(model->handler_states);
    free(model->open.items);
    free(model);
    machine->lifecycle = NULL;
}
