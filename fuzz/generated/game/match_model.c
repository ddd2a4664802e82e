// Checks at the start of each tick that the last one's changes and events all took effect.
#include "models.h"
#include "values.h"

Expected *find_expected(MatchModel *model, rtk_entity entity) {
    int32_t index = rtk_map_find(&model->entities, entity);
    return index < 0 ? NULL : &model->entities.values[index];
}

// Components come early in the list of types.
uint32_t bit_of(const generated_type *type) {
    return UINT32_C(1) << (type - design.types);
}

bool matches_terms(const rtk_term *terms, rtk_entity entity, component_reader *get, void *context) {
    for (; terms->op; terms++) {
        if (is_selecting(terms) &&
            (get(context, entity, terms->type) != NULL) == (terms->op == RTK_OP_WITHOUT)) {
            return false;
        }
    }
    return get(context, entity, RTK_TYPE(Thing)) != NULL;
}

uint32_t count_matches(const MatchModel *model, const rtk_term *terms, component_reader *get,
                       void *context) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < model->entities.count; i++) {
        count += matches_terms(terms, model->entities.keys[i], get, context);
    }
    return count;
}

static void count_spawn(rtk_tick *tick) {
    Expected *expected = find_expected(rtk_write(tick, MatchModel), *tick->entities);
    rtk_require(tick, expected && !expected->was_spawned, "Spawned came twice, or without a spawn");
    if (expected) {
        expected->was_spawned = true;
    }
}

static void count_destroy(rtk_tick *tick) {
    Expected *expected = find_expected(rtk_write(tick, MatchModel), *tick->entities);
    rtk_require(tick, expected && expected->was_spawned && !expected->was_destroyed,
                "Destroyed came twice, or before Spawned");
    if (expected) {
        expected->was_destroyed = true;
    }
}

static void count_event(rtk_tick *tick) {
    MatchModel *model = rtk_write(tick, MatchModel);
    Expected *target = tick->count ? find_expected(model, *tick->entities) : NULL;
    --*(target ? &target->events_due : &model->announcements_due);
}

// The model forgets a dead scene at the start of the next tick.
static bool should_be_alive(MatchModel *model, const Expected *expected) {
    while (expected && !expected->is_doomed && expected->scene.generation) {
        expected = find_expected(model, expected->scene);
    }
    return expected && !expected->is_doomed;
}

static void check_components(rtk_tick *tick, rtk_entity entity, const Expected *expected,
                             bool restricted) {
    for (const generated_type *type = design.types; type < design.types + design.type_count;
         type++) {
        if (type->type.role == RTK_ROLE_COMPONENT && is_public(type) != restricted) {
            rtk_require(tick,
                        !rtk_tick_get(tick, entity, &type->type) ==
                            !(expected->components & bit_of(type)),
                        "an entity's components aren't those that it was given");
        }
    }
}

static void check_entity(rtk_tick *tick, MatchModel *model, rtk_entity entity) {
    const Expected *expected = find_expected(model, entity);
    bool is_alive = rtk_alive(tick, entity);
    rtk_require(tick, is_alive == should_be_alive(model, expected),
                "an entity's life doesn't agree with the destroys of it and of its scenes");
    rtk_require(tick, expected->was_spawned && expected->was_destroyed != is_alive,
                "an entity's life doesn't agree with its Spawned and Destroyed events");
    // The end of a scene joins the queue later than the destroy that caused it.
    rtk_require(tick, expected->events_due == 0 || (!is_alive && expected->scene.generation),
                "an entity's events weren't each handled once");
    if (is_alive) {
        const rtk_owner *owner = rtk_get(tick, entity, rtk_owner);
        rtk_require(tick, (owner ? owner->player.number : 0) == expected->owner.number,
                    "an entity's owner isn't the last that it was given");
        check_components(tick, entity, expected, false);
    }
}

static void check_model(rtk_tick *tick) {
    MatchModel *model = rtk_write(tick, MatchModel);
    rtk_require(tick, model->announcements_due == 0, "announcements weren't each handled once");
    for (uint32_t i = 0; i < model->entities.count; i++) {
        check_entity(tick, model, model->entities.keys[i]);
    }
    for (uint32_t i = model->entities.count; i-- > 0;) {
        if (!rtk_alive(tick, model->entities.keys[i])) {
            rtk_map_remove(&model->entities, model->entities.keys[i]);
        }
    }
}

static void check_restricted_components(rtk_tick *tick) {
    const MatchModel *model = rtk_read(tick, MatchModel);
    for (uint32_t i = 0; i < model->entities.count; i++) {
        if (rtk_alive(tick, model->entities.keys[i])) {
            check_components(tick, model->entities.keys[i], &model->entities.values[i], true);
        }
    }
}

// The harness fails a game on which its players' inputs have no lasting effect.
static void absorb_inputs(rtk_tick *tick) {
    Checksum *checksum = rtk_write(tick, Checksum);
    for (rtk_player player = {1}; player.number <= design.max_players; player.number++) {
        const void *input = rtk_tick_input(tick, player, design.input);
        rtk_require(tick, !value_find_invalid(design.input, input), "an input is invalid");
        checksum->value = (uint32_t)mix(checksum->value, value_digest(design.input, input));
    }
}

// With RTK_FLUSH, this applies the changes of the handlers that ran as the phase began.
static void flush(rtk_tick *tick) {
    (void)tick;
}

static void flush_on_server(rtk_tick *tick) {
    (void)tick;
}

void declare_match_model(rtk_game *game) {
    static const rtk_term model_terms[] = {RTK_WRITE(MatchModel), {0}};
    RTK_ON(game, rtk_spawned, count_spawn, RTK_WITH(Thing), RTK_WRITE(MatchModel));
    RTK_ON(game, rtk_destroyed, count_destroy, RTK_WITH(Thing), RTK_WRITE(MatchModel));
    for (uint32_t i = 0; i < design.type_count; i++) {
        if (design.types[i].type.role == RTK_ROLE_EVENT) {
            rtk_add_system(game,
                           &(rtk_system_desc){sizeof(rtk_system_desc), "count_event", count_event,
                                              &design.types[i].type, model_terms, NULL});
        }
    }
    RTK_SYSTEM(game, absorb_inputs, RTK_WRITE(Checksum));
    RTK_SYSTEM(game, check_model, RTK_WRITE(MatchModel));
    RTK_SYSTEM(game, flush, RTK_FLUSH, RTK_BEFORE(check_model));
    if (design.has_server_phase) {
        RTK_SYSTEM(game, check_restricted_components, RTK_READ(MatchModel), RTK_ON_SERVER,
                   RTK_AFTER(flush_on_server));
        RTK_SYSTEM(game, flush_on_server, RTK_FLUSH, RTK_ON_SERVER);
    }
}
