// Looking into worlds without knowing their game.
#include "rig/network.h"
#include "rig/toy_adapter.h"

#include <math.h>

TestSuite(inspection, .fini = close_rig);

typedef struct {
    float speed;
} Gauge, Dust, Secret;
RTK_COMPONENT(Gauge, RTK_FIELD(speed));
RTK_COMPONENT(Dust, RTK_FIELD(speed));
RTK_COMPONENT(Secret, RTK_FIELD(speed));
RTK_TAG(Stranger);

static void declare(rtk_game *game) {
    declare_blank_game(game);
    rtk_add_type(game, RTK_TYPE(Gauge));
    rtk_add_local_type(game, RTK_TYPE(Dust));
    rtk_set_audience(game, RTK_TYPE(Secret), RTK_AUDIENCE_SERVER);
}

static rtk_entity spawned[600];

static void spawn_pages(rtk_tick *tick) {
    for (int i = 0; i < (int)COUNT(spawned); i++) {
        spawned[i] = rtk_spawn(tick, MARK(i));
    }
}

static void thin_out(rtk_tick *tick) {
    for (size_t i = 0; i < COUNT(spawned); i++) {
        if (i == 0 || i == 200 || i == 260 || i == 599) {
            rtk_add(tick, spawned[i], RTK_DEFAULT(Red));
        } else if (i == 7 || i == 300) {
            rtk_destroy(tick, spawned[i]);
        }
    }
}

static void say_mark(void *world, rtk_entity entity) {
    say("%d", get(world, entity, Mark)->id);
}

Test(inspection, entities_come_in_slot_order_across_pages) {
    rtk_match *match = start_match(declare);
    in_tick(match, spawn_pages);
    const rtk_world *before = world_of(match);
    in_tick(match, thin_out);
    const rtk_world *after = world_of(match);
    for (rtk_entity entity = {0}; rtk_world_next(after, RTK_TYPE(Red), &entity);) {
        say_mark((void *)after, entity);
        cr_assert(rtk_same_entity(rtk_world_at(after, entity.slot), entity));
    }
    expect_said("0 200 260 599");
    cr_expect(count_with(before, NULL) == 600 && count_with(after, NULL) == 598);
    cr_expect(rtk_same_entity(rtk_world_at(after, spawned[7].slot), NO_ENTITY));
    rtk_world_each_only_in(before, after, say_mark, (void *)before);
    rtk_world_each_only_in(after, before, say_mark, (void *)after);
    expect_said("7 300");
}

Test(inspection, a_world_has_nothing_of_a_type_that_it_does_not_store_that_way) {
    rtk_match *match = start_match(declare);
    in_tick(match, spawn_pages);
    const rtk_world *world = world_of(match);
    const rtk_type *types[] = {RTK_TYPE(Score), RTK_TYPE(Dust), RTK_TYPE(Hit), RTK_TYPE(Stranger)};
    for (size_t i = 0; i < COUNT(types); i++) {
        cr_expect_eq(count_with(world, types[i]), 0, "%s", types[i]->name);
        cr_expect_null(rtk_world_get(world, spawned[0], types[i]), "%s", types[i]->name);
    }
    cr_expect(has(world, NO_ENTITY, Score) && !has(world, NO_ENTITY, Mark));
    cr_expect(!rtk_world_adapter_bytes(world).data && !rtk_world_adapter_instance(world));
    cr_expect_null(rtk_game_find_type(rtk_world_game(world), "Stranger"));
}

Test(inspection, a_games_types_are_listed_once_each_and_found_by_name) {
    const rtk_game *game = build_game(declare);
    const rtk_type_info *type, *last = NULL;
    for (uint32_t index = 0; (type = rtk_game_type(game, index)); index++) {
        cr_assert(type != last && rtk_game_find_type(game, type->type->name) == type);
        last = type;
    }
    cr_expect_not_null(last);
}

static void spawn_dust(rtk_frame *frame) {
    rtk_local_spawn(frame, RTK_VALUE(Dust, 2));
}

Test(inspection, the_local_world_has_local_entities_and_local_singletons) {
    Node *node = launch(declare);
    in_frame(node, spawn_dust);
    const rtk_world *world = world_on(node, RTK_WORLD_LOCAL);
    rtk_entity entity = {0};
    cr_assert(rtk_world_next(world, RTK_TYPE(Dust), &entity));
    cr_expect_eq(get(world, entity, Dust)->speed, 2);
    cr_expect(get(world, NO_ENTITY, Settings)->volume == 5 && !has(world, NO_ENTITY, Score));
}

// It stops at the field that the context names.
static bool say_field(void *context, const rtk_difference *field) {
    say("%s", field->field);
    return !context || strcmp(field->field, context) != 0;
}

static void spawn_oddities(rtk_tick *tick) {
    rtk_spawn(tick, RTK_VALUE(Gauge, NAN), RTK_VALUE(Secret, 3));
    rtk_spawn(tick, RTK_VALUE(Gauge, 1));
}

Test(inspection, nans_and_restricted_fields_are_listed_apart) {
    rtk_match *match = start_match(declare);
    hook_on_server_at(1, spawn_oddities);
    step(match);
    rtk_world_each_nan(world_of(match), say_field, NULL);
    expect_said("Gauge.speed");
    rtk_world_each_restricted_field(world_of(match), say_field, NULL);
    expect_said("Secret.speed");
}

static void describe_nans(void *instance, rtk_visitor *visitor) {
    (void)instance;
    rtk_visit_int(visitor, "count", -1);
    rtk_visit_float(visitor, "half", 0.5);
    rtk_visit_float(visitor, "first", NAN);
    rtk_visit_float(visitor, "tenth", 0.1);
    rtk_visit_float(visitor, "second", NAN);
}

// A save reader may leave anything in the members that a value's kind doesn't use.
static bool list_nans(void *context, uint32_t tick, const rtk_bytes *saves, size_t count,
                      bool (*each)(void *, const rtk_difference *), void *each_context) {
    (void)context, (void)tick, (void)saves, (void)count;
    each(each_context, &(rtk_difference){.field = "whole", {RTK_KIND_INT, .real = NAN}});
    return each(each_context, &(rtk_difference){.field = "wide", {RTK_KIND_DOUBLE, .real = NAN}});
}

Test(inspection, an_adapters_world_has_nans_but_no_entities_or_restricted_fields) {
    rtk_match *match = start_toy((rtk_match_desc){.game = TOY_GAME(.describe = describe_nans)});
    const rtk_world *world = world_of(match);
    rtk_world_each_nan(world, say_field, NULL);
    rtk_world_each_nan(world, say_field, "first");
    rtk_world_each_restricted_field(world, say_field, NULL);
    expect_said("first second first");
    cr_expect(count_with(world, NULL) == 0 && count_with(world, RTK_TYPE(rtk_owner)) == 0);
    cr_expect_not(has(world, NO_ENTITY, rtk_self));

    static const rtk_save_reader reader = {sizeof reader, .list = list_nans};
    const rtk_game *game =
        build_toy((rtk_adapter){.hash = toy_hash}, (rtk_build_desc){.save_reader = &reader});
    rtk_world_each_nan(world_of(start_toy((rtk_match_desc){.game = game})), say_field, NULL);
    expect_said("wide");
}
