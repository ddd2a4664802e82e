// The rows that each player holds, compared with a naive reading of the audiences' definitions.
#include "rig/replicas.h"
#include "world/hash.h"

#include <math.h>

TestSuite(visibility, .fini = close_rig);

typedef struct {
    float at;
} Rail, Ear;
typedef struct {
    rtk_vec2 at;
} Tile;
typedef struct {
    rtk_vec3 at;
} Place, Eye, Voice;
typedef struct {
    rtk_vec4 at;
} Comet;
RTK_COMPONENT(Rail, RTK_FIELD(at, .flags = RTK_POSITION));
RTK_COMPONENT(Ear, RTK_FIELD(at, .flags = RTK_POSITION));
RTK_COMPONENT(Tile, RTK_FIELD(at, .flags = RTK_POSITION));
RTK_COMPONENT(Place, RTK_FIELD(at, .flags = RTK_POSITION));
RTK_COMPONENT(Eye, RTK_FIELD(at, .flags = RTK_POSITION));
RTK_COMPONENT(Voice, RTK_FIELD(at, .flags = RTK_POSITION));
RTK_COMPONENT(Comet, RTK_FIELD(at, .flags = RTK_POSITION));

typedef struct {
    uint32_t bits;
} Vault, Purse, Orders, Flag, Scent, Briefing;
RTK_COMPONENT(Vault, RTK_FIELD(bits));
RTK_COMPONENT(Purse, RTK_FIELD(bits));
RTK_COMPONENT(Orders, RTK_FIELD(bits));
RTK_COMPONENT(Flag, RTK_FIELD(bits, .flags = RTK_ROLES));
RTK_COMPONENT(Scent, RTK_FIELD(bits));
RTK_SINGLETON(Briefing, RTK_FIELD(bits));

typedef struct {
    uint32_t first, second;
} Gear, Vitals;
RTK_COMPONENT(Gear, RTK_FIELD(first, .group = "body"), RTK_FIELD(second));
RTK_COMPONENT(Vitals, RTK_FIELD(first, .flags = RTK_VARINT), RTK_FIELD(second, .group = "body"));
RTK_TAG(Badge);

enum {
    CELL = 10,
    PLAYERS = 2,
    ENTITIES = 8
};

#define NEAR(T, from, to)                                                                          \
    { sizeof(rtk_audience_desc), RTK_TYPE(T), RTK_AUDIENCE_NEAR, 0, CELL, from, .viewer = (to) }
#define FOR(T, audience, mask)                                                                     \
    { sizeof(rtk_audience_desc), RTK_TYPE(T), RTK_AUDIENCE_##audience, .roles = (mask) }

static const rtk_audience_desc AUDIENCES[] = {
    NEAR(Rail, RTK_TYPE(Rail), RTK_TYPE(Eye)),
    NEAR(Tile, RTK_TYPE(Tile), RTK_TYPE(Eye)),
    NEAR(Scent, RTK_TYPE(Place), RTK_TYPE(Eye)),
    NEAR(Voice, RTK_TYPE(Voice), RTK_TYPE(Ear)),
    NEAR(Comet, RTK_TYPE(Comet), RTK_TYPE(Comet)),
    FOR(Place, ALL, 0),
    FOR(Eye, ALL, 0),
    FOR(Ear, ALL, 0),
    FOR(Vault, SERVER, 0),
    FOR(Purse, OWNER, 0),
    FOR(Orders, ROLE, 2),
    FOR(Flag, ROLE, 0),
    FOR(Gear, CONTROLLER, 0),
    FOR(Vitals, CONTROLLER, 0),
    FOR(Badge, CONTROLLER, 0),
};

static void declare(rtk_game *game) {
    RTK_GAME(game, .name = "visibility", .max_players = PLAYERS);
    for (size_t i = 0; i < COUNT(AUDIENCES); i++) {
        rtk_describe_audience(game, &AUDIENCES[i]);
    }
    RTK_AUDIENCE(game, Briefing, .audience = RTK_AUDIENCE_ROLE, .roles = 1);
    rtk_add_type(game, RTK_TYPE(Red));
    rtk_add_type(game, RTK_TYPE(Blue));
    RTK_SYSTEM(game, run_server_hooks, RTK_ON_SERVER, RTK_WRITE(Briefing));
}

// ---- The model

static rtk_entity entities[ENTITIES];

static bool owns(const rtk_world *world, rtk_self seat, rtk_entity entity) {
    const rtk_owner *owner = get(world, entity, rtk_owner);
    return owner && owner->player.number == seat.player.number;
}

static bool is_near(const rtk_world *world, const rtk_audience_desc *desc, rtk_entity viewer,
                    rtk_entity entity) {
    const float *from = rtk_world_get(world, viewer, desc->viewer);
    const float *to = rtk_world_get(world, entity, desc->position);
    bool near = from && to;
    for (uint32_t i = 0; i < 3 && 4 * i < desc->viewer->size && 4 * i < desc->position->size; i++) {
        near = near && fabsf(floorf(from[i] / CELL) - floorf(to[i] / CELL)) <= 1;
    }
    return near;
}

static bool may_see(const rtk_world *world, rtk_self seat, const rtk_audience_desc *desc,
                    rtk_entity entity) {
    bool near = false;
    switch (desc->audience) {
    case RTK_AUDIENCE_OWNER: return owns(world, seat, entity);
    case RTK_AUDIENCE_CONTROLLER: return rtk_same_entity(seat.entity, entity);
    case RTK_AUDIENCE_ROLE:
        return seat.roles & (desc->roles ? desc->roles : get(world, entity, Flag)->bits);
    case RTK_AUDIENCE_NEAR:
        for (const rtk_entity *viewer = entities; viewer < entities + ENTITIES; viewer++) {
            near |= (owns(world, seat, *viewer) || rtk_same_entity(seat.entity, *viewer)) &&
                    is_near(world, desc, *viewer, entity);
        }
        return near;
    default: return false;
    }
}

static uint64_t expect_row(const rtk_world *replica, rtk_entity entity, const rtk_type *type,
                           const void *expected) {
    const void *held = rtk_world_get(replica, entity, type);
    if (!held != !expected || (held && memcmp(held, expected, type->size) != 0)) {
        cr_assert_fail("tick %u: the %s of slot %u", replica->tick, type->name, entity.slot);
    }
    return held ? rt_hash_seeded(held, type->size, rt_hash(&entity, sizeof entity)) : 0;
}

// Returns a digest of all that the player holds.
static uint64_t expect_entitled_rows(const Follower *follower) {
    const rtk_world *world = live_world(follower->server), *replica = live_world(follower->replica);
    rtk_self seat = rtk_world_seat(world, follower->request.player);
    uint64_t digest = expect_row(replica, NO_ENTITY, RTK_TYPE(rtk_self), &seat);
    digest += expect_row(replica, NO_ENTITY, RTK_TYPE(Briefing),
                         seat.roles & 1 ? get(world, NO_ENTITY, Briefing) : NULL);
    for (const rtk_audience_desc *desc = AUDIENCES; desc < AUDIENCES + COUNT(AUDIENCES); desc++) {
        for (size_t i = 0; desc->audience != RTK_AUDIENCE_ALL && i < ENTITIES; i++) {
            const void *row = rtk_world_get(world, entities[i], desc->type);
            bool visible = row && seat.player.number && may_see(world, seat, desc, entities[i]);
            digest = rt_hash_fold(
                digest, expect_row(replica, entities[i], desc->type, visible ? row : NULL));
        }
    }
    return digest;
}

// ---- Random play

static rtk_random dice;
static uint32_t control_tick; // when the latest grant takes effect

static uint32_t roll(uint32_t sides) {
    return rtk_random_below(&dice, sides);
}

static void add_random_value(rtk_tick *tick, rtk_entity entity, const rtk_type *type) {
    bool is_position = type->size && type->fields(type)->flags & RTK_POSITION;
    float position[4];
    uint32_t numbers[4];
    for (size_t i = 0; i < 4; i++) {
        position[i] = ((float)roll(8) - 4) * CELL / 2;
        numbers[i] = roll(4);
    }
    rtk_add(tick, entity, (rtk_value){type, is_position ? (void *)position : (void *)numbers});
}

// Entities that are spawned with different components lie in different pages.
static void respawn(rtk_tick *tick, rtk_entity *entity) {
    const rtk_value tags[] = {RTK_DEFAULT(Red), RTK_DEFAULT(Blue), {0}};
    rtk_destroy(tick, *entity);
    *entity = rtk_spawn_values(tick, NULL, tags + roll(COUNT(tags)));
    for (size_t i = 0; i < COUNT(AUDIENCES); i++) {
        if (roll(4)) {
            add_random_value(tick, *entity, AUDIENCES[i].type);
        }
    }
}

static void change_one_thing(rtk_tick *tick) {
    rtk_entity *entity = &entities[roll(ENTITIES)];
    const rtk_type *type = AUDIENCES[roll(COUNT(AUDIENCES))].type;
    rtk_player player = {roll(PLAYERS + 1)};
    switch (rtk_alive(tick, *entity) ? roll(16) : 0) {
    case 0: respawn(tick, entity); break;
    case 1: rtk_add(tick, *entity, RTK_VALUE(rtk_owner, player)); break;
    case 2: rtk_remove(tick, *entity, rtk_owner); break;
    case 3: rtk_set_roles(tick, player, roll(4)); break;
    case 4: rtk_write(tick, Briefing)->bits = roll(4); break;
    case 5:
    case 6: rtk_remove_type(tick, *entity, type); break;
    case 7:
        rtk_give_control(tick, player, roll(8) ? *entity : NO_ENTITY);
        control_tick = tick->number + 1;
        break;
    default: add_random_value(tick, *entity, type); break;
    }
}

Test(visibility, view_converges_on_each_tick_and_nothing_is_sent_while_a_view_stays_the_same) {
    dice = rtk_random_seeded(1);
    rtk_match *server = start_match(declare);
    Follower *followers[PLAYERS] = {add_follower(server, 0), add_follower(server, 0)};
    uint64_t digests[PLAYERS] = {0}, players = 3;
    for (int ticks = 0; ticks < 4000; ticks++) {
        rtk_record record = plan_tick(server, NULL, change_one_thing);
        bool is_granted = record.tick == control_tick;
        record.players = players = roll(50) ? players : roll(3) + 1;
        step_with(server, &record);
        for (uint32_t i = 0; i < PLAYERS; i++) {
            followers[i]->request.player.number = players >> i & 1 ? i + 1 : 0;
            follow(followers[i], record);
            uint64_t digest = expect_entitled_rows(followers[i]);
            cr_assert(digest != digests[i] || is_granted || followers[i]->update.size == 0,
                      "tick %u", record.tick);
            digests[i] = digest;
            if (roll(8) == 0) {
                send_whole_world(followers[i]);
                expect_entitled_rows(followers[i]);
                digests[i] = 0;
            }
        }
    }
}

// ---- Single cases

static rtk_vec3 viewer_at, row_at;

static void spawn_viewer_and_row(rtk_tick *tick) {
    rtk_destroy(tick, entities[0]);
    rtk_destroy(tick, entities[1]);
    entities[0] = rtk_spawn(tick, RTK_VALUE(rtk_owner, {1}), RTK_VALUE(Eye, viewer_at));
    entities[1] =
        rtk_spawn(tick, RTK_VALUE(Place, row_at), RTK_DEFAULT(Scent), RTK_DEFAULT(Orders));
}

static rtk_vec3 along(int axis, float distance) {
    return rtk_v3(axis == 0 ? distance : 0, axis == 1 ? distance : 0, axis == 2 ? distance : 0);
}

Test(visibility, audiences_a_viewer_at_one_far_end_of_the_grid_does_not_see_the_opposite_end) {
    const float ends[] = {INFINITY, -INFINITY, 1e30f, -1e30f};
    rtk_match *server = start_match(declare);
    Follower *follower = add_follower(server, 1);
    for (int axis = 0; axis < 3; axis++) {
        for (size_t i = 0; i < COUNT(ends) * COUNT(ends); i++) {
            float from = ends[i / COUNT(ends)], to = ends[i % COUNT(ends)];
            viewer_at = along(axis, from);
            row_at = along(axis, to);
            follow(follower, serve_tick(server, NULL, spawn_viewer_and_row));
            cr_expect_eq(has(live_world(follower->replica), entities[1], Scent),
                         (from > 0) == (to > 0), "from %g to %g on axis %d", from, to, axis);
        }
    }
}

static rt_buffer order_pages(const Follower *follower) {
    return follower->viewer->columns[column_in(follower->server, RTK_TYPE(Orders))].pages;
}

static void give_second_role(rtk_tick *tick) {
    rtk_set_roles(tick, (rtk_player){1}, 2);
}

static void give_third_role_too(rtk_tick *tick) {
    rtk_set_roles(tick, (rtk_player){1}, 6);
}

Test(visibility, only_changed_pages_are_examined_until_the_player_changes) {
    rtk_match *server = start_match(declare);
    serve_tick(server, NULL, spawn_viewer_and_row);
    Follower *follower = add_follower(server, 1);
    cr_expect_eq(order_pages(follower).size, 0, "unseen pages cost no memory");
    follow(follower, serve_tick(server, NULL, give_second_role));
    rt_page_view *page =
        RT_ITEMS(order_pages(follower), rt_page_view) + entities[1].slot / RT_PAGE_ROWS;
    cr_expect(rt_mask_any(&page->held));
    page->held = (rt_mask){{0}};
    follow(follower, serve_tick(server, NULL, NULL));
    cr_expect_not(rt_mask_any(&page->held));
    follow(follower, serve_tick(server, NULL, give_third_role_too));
    cr_expect(rt_mask_any(&page->held));
}
