// The Audience check: in each world that a client confirms or receives, it holds exactly the hidden
// entities and the restricted rows that the server's world of that tick entitles it to, with the
// server's values. It evaluates the rules for every row itself, and shares no code with the
// runtime.
//
// Controller-only rows may keep their old values on a tick without a block of owner state, and
// liveness.c checks that they catch up. audience_timing.c says when other rows may. It doesn't look
// at predicted ticks, nor at a client that is so far behind that the server's world is no longer
// kept.
#include "checks/audience.h"

#include "game/mismatch.h"
#include "values/fields.h"
#include "values/value_digest.h"

#include <stdlib.h>
#include <string.h>

// A client's world, kept until the call returns, since only then is the client's player known.
typedef struct pending_world {
    const checked_match *match;
    const rtk_world *client, *server, *earlier_server;
    bool is_whole, has_block; // of owner state
    heard_events events;
} pending_world;

typedef struct pairing {
    rtk_entity entity, handle; // the server's, and the client's
} pairing;

typedef struct audiences {
    ARRAY_OF(const rtk_type_info *) types; // of the rows that only some clients may have
    ARRAY_OF(pending_world) pending;
    const rtk_world *before; // the one checked last
    bool had_block, lags;
    heard_events heard;
    row_timing timing;

    // For the world that is being checked.
    ARRAY_OF(pairing) pairs;     // by the server's slot
    bool is_fresh;               // it came whole, or with a block of owner state
    bool may_wait, names_hidden; // the type that is being checked
} audiences;

static bool is_hidden(const world_check *self, rtk_entity entity) {
    return rtk_game_hides(self->machine->copy->game, entity);
}

// ---- Hidden entities

static int compare_pairs(const void *left, const void *right) {
    uint32_t a = ((const pairing *)left)->entity.slot;
    uint32_t b = ((const pairing *)right)->entity.slot;
    return (a > b) - (a < b);
}

// The client's handle for one of the server's entities, or no entity.
static rtk_entity handle_for(const void *context, rtk_entity entity) {
    const world_check *self = context;
    const audiences *model = self->machine->audiences;
    if (!is_hidden(self, entity)) {
        return entity;
    }
    const pairing *pair = model->pairs.count
                              ? bsearch(&(pairing){.entity = entity}, model->pairs.items,
                                        model->pairs.count, sizeof *pair, compare_pairs)
                              : NULL;
    return pair && rtk_same_entity(pair->entity, entity) ? pair->handle : (rtk_entity){0};
}

static rtk_entity unchanged(const void *context, rtk_entity entity) {
    (void)context;
    return entity;
}

static void report_entity(const world_check *self, const char *code, const char *what,
                          rtk_entity entity, const char *why) {
    check_fail(self->machine, violation("audience", self->tick, code, NULL), "%s the hidden %s, %s",
               what, entity_name(entity).text, why);
}

// Whether the hidden slot below this handle's is free. Those slots come in runs.
static bool skips_a_slot(const world_check *self, rtk_entity handle) {
    rtk_entity below = {.slot = handle.slot - 1};
    while (below.slot > 0 && !is_hidden(self, below)) {
        below.slot--;
    }
    return below.slot > 0 && !is_entity(rtk_world_at(self->client, below.slot));
}

static void pair_handle(world_check *self, rtk_entity handle) {
    rtk_entity entity = client_logs_entity(self->match, self->machine, handle);
    if (!is_entity(entity)) {
        report_entity(self, "handle-unknown", "has", handle,
                      "for which it was never given a handle");
    } else if (!sight_has_hidden_entity(&self->now, entity)) {
        report_entity(self, "entity-exceeded", "knows of", entity,
                      "which it is not allowed to see");
    } else if (handle.born == self->tick && !self->is_whole && skips_a_slot(self, handle)) {
        report_entity(self, "handle-tells", "has", entity, "in a slot above the lowest free one");
    } else {
        *ARRAY_PUSH(&self->machine->audiences->pairs) = (pairing){entity, handle};
        self->machine->all->reached[REACH_ENTITY_SEEN] +=
            !self->is_whole && handle.born == self->tick;
    }
}

static void check_entities(world_check *self) {
    audiences *model = self->machine->audiences;
    for (rtk_entity handle = {0}; rtk_world_next(self->client, NULL, &handle);) {
        if (is_hidden(self, handle)) {
            pair_handle(self, handle);
        }
    }
    if (model->pairs.count) {
        qsort(model->pairs.items, model->pairs.count, sizeof(pairing), compare_pairs);
    }
    for (size_t i = 1; i < model->pairs.count; i++) {
        if (compare_pairs(&model->pairs.items[i - 1], &model->pairs.items[i]) == 0) {
            report_entity(self, "handle-unknown", "has", model->pairs.items[i].entity, "twice");
        }
    }
    for (rtk_entity entity = {0}; rtk_world_next(self->now.world, NULL, &entity);) {
        if (!is_entity(handle_for(self, entity)) && sight_has_hidden_entity(&self->now, entity)) {
            report_entity(self, "entity-missed", "is missing", entity,
                          "which it is allowed to see");
        }
    }
}

// ---- Rows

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

static bool is_as_expected(const world_check *self, const rtk_type *type, const void *expected,
                           const void *client) {
    if (!expected || !client || !self->machine->audiences->names_hidden) {
        return is_same(self, type, expected, client);
    }
    return digest_mapped_value(0, type, expected, &(entity_map){handle_for, self}) ==
           digest_mapped_value(0, type, client, &(entity_map){unchanged, NULL});
}

static void report_row(const world_check *self, const rtk_type *type, rtk_entity entity,
                       const void *expected, const void *client) {
    entity_text name = entity_name(entity);
    if (!expected || !client) {
        check_fail(self->machine,
                   violation("audience", self->tick,
                             client ? "audience-exceeded" : "audience-missed",
                             SUBJECT(type->name, entity_subject(entity))),
                   "%s the restricted %s of %s, which it is%s allowed to see",
                   client ? "received" : "is missing", type->name, name.text, client ? " not" : "");
        return;
    }
    const char *host = self->match->host->name;
    mismatch_text *text = mismatch_text_begin(host, self->machine->name);
    rtk_value_diff(self->machine->copy->game, type, expected, client, mismatch_text_add, text);
    char *field;
    char *detail = mismatch_text_end(text, &field);
    subject_text subject =
        join_subject((const char *[]){type->name, entity_subject(entity), host, NULL});
    finding found = violation("audience", self->tick, "audience-values-differ", subject.text);
    found.field = field;
    found.detail = detail;
    check_fail(self->machine, found, "has different values than \"%s\" in the restricted %s of %s",
               host, type->name, name.text);
    free(field);
    free(detail);
}

static bool may_lag(const world_check *self, const held_row *row) {
    const rtk_self *was =
        self->before ? rtk_world_get(self->before, (rtk_entity){0}, RTK_TYPE(rtk_self)) : NULL;
    return row->info->audience == RTK_AUDIENCE_CONTROLLER && !self->machine->audiences->is_fresh &&
           was && rtk_same_entity(was->entity, row->handle) &&
           rtk_same_entity(self->now.seat.entity, row->entity);
}

static void check_row(world_check *self, const rtk_type_info *info, pairing pair) {
    audiences *model = self->machine->audiences;
    const rtk_type *type = info->type;
    const void *real = rtk_world_get(self->now.world, pair.entity, type);
    const void *expected = real && sight_has_row(&self->now, info, pair.entity) ? real : NULL;
    const void *client = rtk_world_get(self->client, pair.handle, type);
    const void *before = self->before ? rtk_world_get(self->before, pair.handle, type) : NULL;
    bool is_right = is_as_expected(self, type, expected, client);
    held_row row = {info, pair.entity, pair.handle, .is_new = self->is_whole || !before};
    row.has_changed =
        row.is_new || ((model->may_wait || !is_right) && !is_same(self, type, before, client));
    if (is_right && real && self->before && !model->is_fresh && info->restriction) {
        self->machine->all->reached[REACH_ROW_REVEALED] += client && !before;
        self->machine->all->reached[REACH_ROW_CONCEALED] += !client && before;
    }
    if (is_right) {
        if (client && model->may_wait) {
            timing_note_current(&model->timing, self, &row);
        }
    } else if (may_lag(self, &row) && is_same(self, type, before, client)) {
        model->lags = true;
    } else if (!expected || row.has_changed || !model->may_wait ||
               !timing_note_waiting(&model->timing, self, &row)) {
        report_row(self, type, pair.entity, expected, client);
    }
}

// With host migration every client has the runtime's table of control and roles, but not the secret
// generator and seed that lie beside it.
static void check_shared_seats(world_check *self, const rtk_type_info *info) {
    const uint8_t *real = rtk_world_get(self->now.world, (rtk_entity){0}, info->type);
    const void *client = rtk_world_get(self->client, (rtk_entity){0}, info->type);
    uint8_t *expected = must_allocate(1, info->type->size);
    for (const rtk_field *field = info->fields; field < info->fields + info->field_count; field++) {
        if (strcmp(field->name, "seats") == 0) {
            memcpy(expected + field->offset, real + field->offset, field->size);
        }
    }
    if (!is_same(self, info->type, expected, client)) {
        report_row(self, info->type, (rtk_entity){0}, expected, client);
    }
    free(expected);
}

static void check_type(world_check *self, const rtk_type_info *info) {
    audiences *model = self->machine->audiences;
    const rtk_game *game = self->machine->copy->game;
    const rtk_type *type = info->type;
    model->may_wait = timing_applies(self, info);
    model->names_hidden = rtk_game_get_info(game)->hides_entities && can_name_entity(game, info);
    if (info->internal && rtk_game_get_info(game)->host_migration) {
        check_shared_seats(self, info);
        return;
    }
    if (type->role == RTK_ROLE_SINGLETON) {
        check_row(self, info, (pairing){{0}, {0}});
        return;
    }
    for (size_t i = 0; i < model->pairs.count; i++) {
        check_row(self, info, model->pairs.items[i]);
    }
    if (info->audience == RTK_AUDIENCE_ALL) {
        return;
    }
    for (rtk_entity entity = {0}; rtk_world_next(self->now.world, type, &entity);) {
        if (!is_hidden(self, entity)) {
            check_row(self, info, (pairing){entity, entity});
        }
    }
    for (rtk_entity entity = {0}; rtk_world_next(self->client, type, &entity);) {
        if (!is_hidden(self, entity) && !rtk_world_get(self->now.world, entity, type)) {
            check_row(self, info, (pairing){entity, entity});
        }
    }
}

// All zero for a player who isn't in the match.
static sight sight_in(const checked_machine *machine, const checked_match *match,
                      const rtk_world *world) {
    sight view = {.world = world};
    rtk_player player = machine->info.player;
    if (world && !player.number) {
        view.seat.roles = client_logs_roles(match, machine, rtk_world_tick(world));
    } else if (world && rtk_world_players(world) >> (player.number - 1) & 1) {
        rtk_identity holder = rtk_world_player_info(world, player)->identity;
        view.seat =
            !holder || holder == machine->info.identity ? rtk_world_seat(world, player) : view.seat;
    }
    return view;
}

static void check_world(checked_machine *machine, const pending_world *worlds) {
    audiences *model = machine->audiences;
    world_check self = {machine,
                        worlds->match,
                        rtk_world_tick(worlds->client),
                        worlds->client,
                        model->before,
                        worlds->is_whole,
                        sight_in(machine, worlds->match, worlds->server),
                        sight_in(machine, worlds->match, worlds->earlier_server)};
    model->is_fresh = worlds->is_whole || worlds->has_block;
    model->lags = false;
    model->pairs.count = 0;
    if (rtk_game_get_info(machine->copy->game)->hides_entities) {
        check_entities(&self);
    }
    rtk_self seat = self.now.seat;
    seat.entity = handle_for(&self, seat.entity);
    const rtk_self *own = rtk_world_get(worlds->client, (rtk_entity){0}, RTK_TYPE(rtk_self));
    if (!is_same(&self, RTK_TYPE(rtk_self), &seat, own)) {
        report_row(&self, RTK_TYPE(rtk_self), (rtk_entity){0}, &seat, own);
    }
    for (size_t i = 0; i < model->types.count; i++) {
        check_type(&self, model->types.items[i]);
    }
    timing_end_world(&model->timing, &self);
    private_events_check(&self, &worlds->events);
    machine->all->reached[REACH_SELF_TRAILED] += model->lags;
    sight_clear(&self.now);
    sight_clear(&self.earlier);
}

// ---- Notes

void audiences_note(checked_machine *machine, const rtk_note *note) {
    audiences *model = machine->audiences;
    if (!model) {
        return;
    }
    model->had_block |= note->kind == RTK_NOTE_SELF;
    private_events_hear(&model->heard, machine, note);
    if (note->kind != RTK_NOTE_WORLD && note->kind != RTK_NOTE_CONFIRMED) {
        return;
    }
    const checked_match *match = machine->joined;
    const rtk_world *server = match ? hashes_world_at(match, note->tick) : NULL;
    // If public state differs, the Hashes check has already reported that.
    server = server && hashes_server_had(match, note->world) ? server : NULL;
    *ARRAY_PUSH(&model->pending) = (pending_world){
        .match = match,
        .client = rtk_world_retain(note->world),
        .server = rtk_world_retain(server),
        .earlier_server = rtk_world_retain(server ? hashes_world_at(match, note->tick - 1) : NULL),
        .is_whole = note->kind == RTK_NOTE_WORLD,
        .has_block = model->had_block,
        .events = private_events_take(&model->heard, note->tick),
    };
    model->had_block = false;
}

static void flush_pending(checked_machine *machine, bool should_check) {
    audiences *model = machine->audiences;
    for (size_t i = 0; i < model->pending.count; i++) {
        pending_world *worlds = &model->pending.items[i];
        if (should_check && worlds->server) {
            check_world(machine, worlds);
        } else {
            timing_end_world(&model->timing, NULL);
        }
        keep_world(machine, &model->before, should_check ? worlds->client : NULL);
        keep_world(machine, &worlds->client, NULL);
        if (worlds->server) {
            keep_world(worlds->match->host, &worlds->server, NULL);
            keep_world(worlds->match->host, &worlds->earlier_server, NULL);
        }
        free(worlds->events.items);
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
    const rtk_game_info *about = rtk_game_get_info(game);
    if (!about->has_server_phase) {
        return NULL;
    }
    audiences *model = must_allocate(1, sizeof *model);
    const rtk_type_info *info;
    for (uint32_t i = 0; (info = rtk_game_type(game, i)); i++) {
        bool is_of_hidden =
            about->hides_entities && info->type->role == RTK_ROLE_COMPONENT && !info->internal;
        if (info->audience != RTK_AUDIENCE_ALL ? !same_type(info->type, RTK_TYPE(rtk_self))
                                               : is_of_hidden) {
            *ARRAY_PUSH(&model->types) = info;
        }
    }
    return model;
}

void audiences_free(checked_machine *machine) {
    audiences *model = machine->audiences;
    if (model) {
        audiences_left_match(machine);
        free(model->types.items);
        free(model->pending.items);
        free(model->pairs.items);
        free(model->heard.items);
        free(model->timing.before.items);
        free(model->timing.now.items);
        free(model);
        machine->audiences = NULL;
    }
}
