// The Audience check: in each world that a client confirms or receives, it holds exactly the
// restricted rows that the server's world of that tick entitles it to, with the server's values.
// It evaluates the rules for every row itself, and shares no code with the runtime.
//
// Controller-only rows may keep their old values on a tick without a block of owner state, and
// liveness.c checks that they catch up. It doesn't look at predicted ticks, nor at a client that is
// so far behind that the server's world is no longer kept.
#include "checks/report.h"
#include "game/mismatch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A client's world, kept until the call returns, since only then is the client's player known.
typedef struct pending_world {
    const checked_machine *host;
    const rtk_world *client, *server;
    bool is_fresh; // it came whole, or with a block of owner state
} pending_world;

typedef struct audiences {
    ARRAY_OF(const rtk_type_info *) restricted;
    ARRAY_OF(pending_world) pending;
    const rtk_world *before; // the one checked last
    bool had_block, lags;
} audiences;

// The context for checking one world.
typedef struct world_check {
    checked_machine *machine;
    const pending_world *worlds;
    rtk_self seat; // all zero for a client that isn't a player
    const rtk_type_info *info;
    ARRAY_OF(rtk_entity) viewers;
} world_check;

// ---- The rules

static const rtk_field *field_marked(const world_check *self, const rtk_type *type, uint32_t flag) {
    const rtk_type_info *info = rtk_game_find_type(self->machine->copy->game, type->name);
    for (uint32_t i = 0; i < info->field_count; i++) {
        if (info->fields[i].flags & flag) {
            return &info->fields[i];
        }
    }
    return NULL;
}

static bool is_owned(const world_check *self, rtk_entity entity) {
    const rtk_owner *owner = rtk_world_get(self->worlds->server, entity, RTK_TYPE(rtk_owner));
    return owner && rtk_same_player(owner->player, self->seat.player);
}

// Finds an entity's grid cell. Returns the number of coordinates, which is 0 without a position.
static size_t cell_of(const world_check *self, rtk_entity entity, const rtk_type *type,
                      double cell[3]) {
    const uint8_t *row = rtk_world_get(self->worlds->server, entity, type);
    const rtk_field *position = field_marked(self, type, RTK_POSITION);
    size_t count = 0;
    for (; row && count < 3 && count < position->values.size / sizeof(float); count++) {
        float coordinate;
        memcpy(&coordinate, row + position->offset + count * sizeof coordinate, sizeof coordinate);
        double whole = floor((double)coordinate / self->info->restriction->cell_size);
        cell[count] = isnan(whole) ? 0 : fmin(fmax(whole, INT32_MIN), INT32_MAX);
    }
    return count;
}

static bool is_near(const world_check *self, rtk_entity entity) {
    const rtk_audience_desc *rule = self->info->restriction;
    double here[3];
    size_t count = cell_of(self, entity, rule->position, here);
    for (size_t i = 0; count && i < self->viewers.count; i++) {
        double there[3];
        size_t their_count = cell_of(self, self->viewers.items[i], rule->viewer, there);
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

static uint64_t roles_for(const world_check *self, const uint8_t *row) {
    uint64_t roles = self->info->restriction->roles;
    const rtk_field *own = roles ? NULL : field_marked(self, self->info->type, RTK_ROLES);
    if (own) {
        memcpy(&roles, row + own->offset, own->size);
    }
    return roles;
}

static bool is_entitled(const world_check *self, rtk_entity entity, const void *row) {
    if (!self->seat.player.number) {
        return false;
    }
    switch (self->info->audience) {
    case RTK_AUDIENCE_OWNER: return is_owned(self, entity);
    case RTK_AUDIENCE_ROLE: return (roles_for(self, row) & self->seat.roles) != 0;
    case RTK_AUDIENCE_NEAR: return is_near(self, entity);
    case RTK_AUDIENCE_CONTROLLER: return rtk_same_entity(entity, self->seat.entity);
    default: return false;
    }
}

static void list_viewers(world_check *self) {
    self->viewers.count = 0;
    const rtk_type *position = self->info->restriction->viewer;
    for (rtk_entity entity = {0}; rtk_world_next(self->worlds->server, position, &entity);) {
        if (is_owned(self, entity) || rtk_same_entity(entity, self->seat.entity)) {
            *ARRAY_PUSH(&self->viewers) = entity;
        }
    }
}

// ---- Comparing a client's world with them

static bool stop_at_first(void *context, const rtk_difference *difference) {
    (void)context, (void)difference;
    return false;
}

static bool is_same(const world_check *self, const rtk_type *type, const void *a, const void *b) {
    if (!a || !b) {
        return a == b;
    }
    return memcmp(a, b, type->size) == 0 ||
           !rtk_value_diff(self->machine->copy->game, type, a, b, stop_at_first, NULL);
}

static void report_row(const world_check *self, const rtk_type *type, rtk_entity entity,
                       const void *expected, const void *client) {
    uint32_t tick = rtk_world_tick(self->worlds->client);
    entity_text name = entity_name(entity);
    if (!expected || !client) {
        check_fail(self->machine,
                   violation("audience", tick, client ? "audience-exceeded" : "audience-missed",
                             SUBJECT(type->name, entity_subject(entity))),
                   "%s the restricted %s of %s, which it is%s allowed to see",
                   client ? "received" : "is missing", type->name, name.text, client ? " not" : "");
        return;
    }
    mismatch_text *text = mismatch_text_begin(self->worlds->host->name, self->machine->name);
    rtk_value_diff(self->machine->copy->game, type, expected, client, mismatch_text_add, text);
    char *field;
    char *detail = mismatch_text_end(text, &field);
    const char *host = self->worlds->host->name;
    subject_text subject =
        join_subject((const char *[]){type->name, entity_subject(entity), host, NULL});
    finding found = violation("audience", tick, "audience-values-differ", subject.text);
    found.field = field;
    found.detail = detail;
    check_fail(self->machine, found, "has different values than \"%s\" in the restricted %s of %s",
               host, type->name, name.text);
    free(field);
    free(detail);
}

static bool may_lag(const world_check *self, rtk_entity entity, const void *client) {
    const rtk_world *before = self->machine->audiences->before;
    const rtk_self *was =
        before ? rtk_world_get(before, (rtk_entity){0}, RTK_TYPE(rtk_self)) : NULL;
    return self->info->audience == RTK_AUDIENCE_CONTROLLER && !self->worlds->is_fresh && was &&
           rtk_same_entity(was->entity, entity) && rtk_same_entity(self->seat.entity, entity) &&
           is_same(self, self->info->type, rtk_world_get(before, entity, self->info->type), client);
}

static void check_row(const world_check *self, rtk_entity entity) {
    audiences *model = self->machine->audiences;
    const rtk_type *type = self->info->type;
    const void *row = rtk_world_get(self->worlds->server, entity, type);
    const void *expected = row && is_entitled(self, entity, row) ? row : NULL;
    const void *client = rtk_world_get(self->worlds->client, entity, type);
    if (is_same(self, type, expected, client)) {
        if (row && model->before && !self->worlds->is_fresh) {
            bool had = rtk_world_get(model->before, entity, type) != NULL;
            self->machine->all->reached[REACH_ROW_REVEALED] += client && !had;
            self->machine->all->reached[REACH_ROW_CONCEALED] += !client && had;
        }
    } else if (may_lag(self, entity, client)) {
        model->lags = true;
    } else {
        report_row(self, type, entity, expected, client);
    }
}

static void check_type(world_check *self) {
    const pending_world *worlds = self->worlds;
    const rtk_type *type = self->info->type;
    if (type->role == RTK_ROLE_SINGLETON) {
        check_row(self, (rtk_entity){0});
        return;
    }
    if (self->info->audience == RTK_AUDIENCE_NEAR) {
        list_viewers(self);
    }
    for (rtk_entity entity = {0}; rtk_world_next(worlds->server, type, &entity);) {
        check_row(self, entity);
    }
    for (rtk_entity entity = {0}; rtk_world_next(worlds->client, type, &entity);) {
        if (!rtk_world_get(worlds->server, entity, type)) {
            check_row(self, entity);
        }
    }
}

static void check_world(checked_machine *machine, const pending_world *worlds) {
    audiences *model = machine->audiences;
    world_check self = {machine, worlds, .info = NULL};
    uint32_t player = machine->info.player.number;
    rtk_identity holder = rtk_world_player_info(worlds->server, machine->info.player)->identity;
    if (player && rtk_world_players(worlds->server) >> (player - 1) & 1 &&
        (!holder || holder == machine->info.identity)) {
        self.seat = rtk_world_seat(worlds->server, machine->info.player);
    }
    const rtk_self *own = rtk_world_get(worlds->client, (rtk_entity){0}, RTK_TYPE(rtk_self));
    if (!is_same(&self, RTK_TYPE(rtk_self), &self.seat, own)) {
        report_row(&self, RTK_TYPE(rtk_self), (rtk_entity){0}, &self.seat, own);
    }
    model->lags = false;
    for (size_t i = 0; i < model->restricted.count; i++) {
        self.info = model->restricted.items[i];
        check_type(&self);
    }
    machine->all->reached[REACH_SELF_TRAILED] += model->lags;
    free(self.viewers.items);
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
    const rtk_world *server = match ? hashes_world_at(match, note->tick) : NULL;
    // If public state differs, the Hashes check has already reported that.
    server = server && hashes_server_had(match, note->world) ? server : NULL;
    *ARRAY_PUSH(&model->pending) = (pending_world){
        .host = server ? match->host : machine,
        .client = rtk_world_retain(note->world),
        .server = rtk_world_retain(server),
        .is_fresh = model->had_block || note->kind == RTK_NOTE_WORLD,
    };
    model->had_block = false;
}

static void flush_pending(checked_machine *machine, bool should_check) {
    audiences *model = machine->audiences;
    for (size_t i = 0; i < model->pending.count; i++) {
        pending_world *worlds = &model->pending.items[i];
        if (should_check && worlds->server) {
            check_world(machine, worlds);
        }
        keep_world(machine, &model->before, should_check ? worlds->client : NULL);
        keep_world(machine, &worlds->client, NULL);
        keep_world(worlds->host, &worlds->server, NULL);
    }
    model->pending.count = 0;
}

void audiences_returned(checked_machine *machine) {
    if (machine->audiences) {
        flush_pending(machine, true);
    }
}

void audiences_left_match(checked_machine *machine) {
    if (machine->audiences) {
        flush_pending(machine, false);
        keep_world(machine, &machine->audiences->before, NULL);
        machine->audiences->lags = machine->audiences->had_block = false;
    }
}

bool audiences_lag(const checked_machine *machine) {
    return machine->audiences && machine->audiences->lags;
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
