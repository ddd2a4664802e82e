// The Audience check: in each world that a client confirms or receives, it holds exactly the
// restricted rows that the server's world of that tick entitles it to, with the server's values.
// It asks the rules of every row afresh, and shares nothing with the runtime.
//
// Controller-only rows may stay as they were on a tick without a block of owner state; that they
// catch up is for liveness.c. It doesn't look at predicted ticks, nor at a client that is so far
// behind that the server's world is no longer kept.
#include "checks/codes.h"
#include "checks/internal.h"
#include "game/mismatch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A client's world, until the call is over and says whose it is.
typedef struct pending_view {
    const checked_machine *host;
    const rtk_world *held, *truth;
    bool is_fresh; // it came whole, or with a block of owner state
} pending_view;

typedef struct audiences {
    ARRAY_OF(const rtk_type_info *) restricted;
    ARRAY_OF(pending_view) pending;
    const rtk_world *before; // the one checked last
    bool had_block, trails;
} audiences;

// One world under examination.
typedef struct view {
    checked_machine *machine;
    const pending_view *worlds;
    rtk_self seat; // all zero for one who isn't in the match
    const rtk_type_info *info;
    ARRAY_OF(rtk_entity) viewers;
} view;

// ---- The rules

static const rtk_field *field_marked(const view *seen, const rtk_type *type, uint32_t flag) {
    const rtk_type_info *info = rtk_game_find_type(seen->machine->copy->game, type->name);
    for (uint32_t i = 0; i < info->field_count; i++) {
        if (info->fields[i].flags & flag) {
            return &info->fields[i];
        }
    }
    return NULL;
}

static bool is_owned(const view *seen, rtk_entity entity) {
    const rtk_owner *owner = rtk_world_get(seen->worlds->truth, entity, RTK_TYPE(rtk_owner));
    return owner && rtk_same_player(owner->player, seen->seat.player);
}

// Returns how many coordinates it has; none without a place.
static size_t cell_of(const view *seen, rtk_entity entity, const rtk_type *type, double cell[3]) {
    const uint8_t *row = rtk_world_get(seen->worlds->truth, entity, type);
    const rtk_field *place = field_marked(seen, type, RTK_POSITION);
    size_t count = 0;
    for (; row && count < 3 && count < place->values.size / sizeof(float); count++) {
        float coordinate;
        memcpy(&coordinate, row + place->offset + count * sizeof coordinate, sizeof coordinate);
        double whole = floor((double)coordinate / seen->info->restriction->cell_size);
        cell[count] = isnan(whole) ? 0 : fmin(fmax(whole, INT32_MIN), INT32_MAX);
    }
    return count;
}

static bool is_near(const view *seen, rtk_entity entity) {
    const rtk_audience_desc *rule = seen->info->restriction;
    double here[3];
    size_t count = cell_of(seen, entity, rule->position, here);
    for (size_t i = 0; count && i < seen->viewers.count; i++) {
        double there[3];
        size_t their_count = cell_of(seen, seen->viewers.items[i], rule->viewer, there);
        bool touches = their_count > 0;
        for (size_t axis = 0; axis < count && axis < their_count; axis++) {
            touches = touches && fabs(here[axis] - there[axis]) <= 1;
        }
        if (touches) {
            return true;
        }
    }
    return false;
}

static uint64_t roles_for(const view *seen, const uint8_t *row) {
    uint64_t roles = seen->info->restriction->roles;
    const rtk_field *own = roles ? NULL : field_marked(seen, seen->info->type, RTK_ROLES);
    if (own) {
        memcpy(&roles, row + own->offset, own->size);
    }
    return roles;
}

static bool is_entitled(const view *seen, rtk_entity entity, const void *row) {
    if (!seen->seat.player.number) {
        return false;
    }
    switch (seen->info->audience) {
    case RTK_AUDIENCE_OWNER: return is_owned(seen, entity);
    case RTK_AUDIENCE_ROLE: return (roles_for(seen, row) & seen->seat.roles) != 0;
    case RTK_AUDIENCE_NEAR: return is_near(seen, entity);
    case RTK_AUDIENCE_CONTROLLER: return rtk_same_entity(entity, seen->seat.entity);
    default: return false;
    }
}

static void list_viewers(view *seen) {
    seen->viewers.count = 0;
    const rtk_type *place = seen->info->restriction->viewer;
    for (rtk_entity entity = {0}; rtk_world_next(seen->worlds->truth, place, &entity);) {
        if (is_owned(seen, entity) || rtk_same_entity(entity, seen->seat.entity)) {
            *ARRAY_PUSH(&seen->viewers) = entity;
        }
    }
}

// ---- Holding a client to them

static bool stop_at_once(void *context, const rtk_difference *difference) {
    (void)context, (void)difference;
    return false;
}

static bool is_same(const view *seen, const rtk_type *type, const void *a, const void *b) {
    if (!a || !b) {
        return a == b;
    }
    return memcmp(a, b, type->size) == 0 ||
           !rtk_value_diff(seen->machine->copy->game, type, a, b, stop_at_once, NULL);
}

static void fail(const view *seen, const rtk_type *type, rtk_entity entity, const void *due,
                 const void *held) {
    finding found = broken_at("audience", rtk_world_tick(seen->worlds->held));
    entity_text whose = entity_name(entity);
    if (!due || !held) {
        check_fail(seen->machine,
                   with_code(found, held ? "audience-exceeded" : "audience-missed",
                             SUBJECT(type->name, entity_subject(entity))),
                   "%s the %s of %s, though it is%s in its audience", held ? "holds" : "lacks",
                   type->name, whose.text, held ? "n't" : "");
        return;
    }
    mismatch_text *words = mismatch_text_begin(seen->worlds->host->name, seen->machine->name);
    rtk_value_diff(seen->machine->copy->game, type, due, held, mismatch_text_add, words);
    char *field;
    char *detail = mismatch_text_end(words, &field);
    found.field = field;
    found.detail = detail;
    check_fail(seen->machine,
               with_code(found, "audience-values-differ",
                         SUBJECT(type->name, entity_subject(entity), seen->worlds->host->name)),
               "holds the %s of %s with other values than \"%s\"", type->name, whose.text,
               seen->worlds->host->name);
    free(field);
    free(detail);
}

static bool may_trail(const view *seen, rtk_entity entity, const void *held) {
    const rtk_world *before = seen->machine->audiences->before;
    const rtk_self *was =
        before ? rtk_world_get(before, (rtk_entity){0}, RTK_TYPE(rtk_self)) : NULL;
    return seen->info->audience == RTK_AUDIENCE_CONTROLLER && !seen->worlds->is_fresh && was &&
           rtk_same_entity(was->entity, entity) && rtk_same_entity(seen->seat.entity, entity) &&
           is_same(seen, seen->info->type, rtk_world_get(before, entity, seen->info->type), held);
}

static void check_row(const view *seen, rtk_entity entity) {
    audiences *model = seen->machine->audiences;
    const rtk_type *type = seen->info->type;
    const void *row = rtk_world_get(seen->worlds->truth, entity, type);
    const void *due = row && is_entitled(seen, entity, row) ? row : NULL;
    const void *held = rtk_world_get(seen->worlds->held, entity, type);
    if (is_same(seen, type, due, held)) {
        if (row && model->before && !seen->worlds->is_fresh) {
            bool had = rtk_world_get(model->before, entity, type) != NULL;
            seen->machine->all->reached[REACH_ROW_REVEALED] += held && !had;
            seen->machine->all->reached[REACH_ROW_CONCEALED] += !held && had;
        }
    } else if (may_trail(seen, entity, held)) {
        model->trails = true;
    } else {
        fail(seen, type, entity, due, held);
    }
}

static void check_type(view *seen) {
    const pending_view *worlds = seen->worlds;
    const rtk_type *type = seen->info->type;
    if (type->role == RTK_ROLE_SINGLETON) {
        check_row(seen, (rtk_entity){0});
        return;
    }
    if (seen->info->audience == RTK_AUDIENCE_NEAR) {
        list_viewers(seen);
    }
    for (rtk_entity entity = {0}; rtk_world_next(worlds->truth, type, &entity);) {
        check_row(seen, entity);
    }
    for (rtk_entity entity = {0}; rtk_world_next(worlds->held, type, &entity);) {
        if (!rtk_world_get(worlds->truth, entity, type)) {
            check_row(seen, entity);
        }
    }
}

static void check_view(checked_machine *machine, const pending_view *worlds) {
    audiences *model = machine->audiences;
    view seen = {machine, worlds, .info = NULL};
    uint32_t player = machine->info.player.number;
    if (player && rtk_world_players(worlds->truth) >> (player - 1) & 1) {
        seen.seat = rtk_world_seat(worlds->truth, machine->info.player);
    }
    const rtk_self *own = rtk_world_get(worlds->held, (rtk_entity){0}, RTK_TYPE(rtk_self));
    if (!is_same(&seen, RTK_TYPE(rtk_self), &seen.seat, own)) {
        fail(&seen, RTK_TYPE(rtk_self), (rtk_entity){0}, &seen.seat, own);
    }
    model->trails = false;
    for (size_t i = 0; i < model->restricted.count; i++) {
        seen.info = model->restricted.items[i];
        check_type(&seen);
    }
    machine->all->reached[REACH_SELF_TRAILED] += model->trails;
    free(seen.viewers.items);
}

// ---- Notes

void audiences_note(checked_machine *machine, const rtk_note *note) {
    audiences *model = machine->audiences;
    if (!model) {
        return;
    }
    model->had_block |= note->kind == RTK_NOTE_SELF;
    if (note->kind != RTK_NOTE_WORLD && note->kind != RTK_NOTE_CONFIRMED) {
        return;
    }
    const checked_match *match = machine->joined;
    const rtk_world *truth = match ? hashes_world_at(match, note->tick) : NULL;
    // Where public state differs, the Hashes check has spoken.
    truth = truth && hashes_had(match, note->world) ? truth : NULL;
    *ARRAY_PUSH(&model->pending) = (pending_view){
        .host = truth ? match->host : machine,
        .held = rtk_world_retain(note->world),
        .truth = rtk_world_retain(truth),
        .is_fresh = model->had_block || note->kind == RTK_NOTE_WORLD,
    };
    model->had_block = false;
}

static void go_through_pending(checked_machine *machine, bool checks_them) {
    audiences *model = machine->audiences;
    for (size_t i = 0; i < model->pending.count; i++) {
        pending_view *worlds = &model->pending.items[i];
        if (checks_them && worlds->truth) {
            check_view(machine, worlds);
        }
        keep_world(machine, &model->before, checks_them ? worlds->held : NULL);
        keep_world(machine, &worlds->held, NULL);
        keep_world(worlds->host, &worlds->truth, NULL);
    }
    model->pending.count = 0;
}

void audiences_returned(checked_machine *machine) {
    if (machine->audiences) {
        go_through_pending(machine, true);
    }
}

void audiences_left_match(checked_machine *machine) {
    if (machine->audiences) {
        go_through_pending(machine, false);
        keep_world(machine, &machine->audiences->before, NULL);
        machine->audiences->trails = machine->audiences->had_block = false;
    }
}

bool audiences_trail(const checked_machine *machine) {
    return machine->audiences && machine->audiences->trails;
}

audiences *audiences_create(const rtk_game *game) {
    if (!rtk_game_get_info(game)->has_server_phase) {
        return NULL;
    }
    audiences *model = must_allocate(1, sizeof *model);
    const rtk_type_info *info;
    for (uint32_t i = 0; (info = rtk_game_type(game, i)); i++) {
        if (info->audience != RTK_AUDIENCE_ALL && !same_type(info->type, RTK_TYPE(rtk_self))) {
            *ARRAY_PUSH(&model->restricted) = info;
        }
    }
    return model;
}

void audiences_free(checked_machine *machine) {
    if (machine->audiences) {
        audiences_left_match(machine);
        free(machine->audiences->restricted.items);
        free(machine->audiences->pending.items);
        free(machine->audiences);
        machine->audiences = NULL;
    }
}
