// The game of the fog-200 benchmarks: one player, who sees all of 200 enemies that only the server
// moves. Each walks on every tick, and every few seconds turns smoothly toward a new heading.
// With the option declared=0, its fields are plain floats and it declares only its audiences.
#include <retick/retick.h>

#define HALF_WIDTH 128.0F
#define HALF_TURN 3.14159265F
#define TURN_RADIANS_PER_S 6.0F

enum {
    ENEMIES = 200
};

typedef struct {
    rtk_vec2 position;
    float facing;
} Body, PlainBody;
RTK_COMPONENT(Body,
              RTK_FIELD(position, .min = -HALF_WIDTH, .max = HALF_WIDTH, .flags = RTK_POSITION,
                        .bits = 16),
              RTK_FIELD(facing, .min = -HALF_TURN, .max = HALF_TURN, .flags = RTK_ROTATION,
                        .bits = 10));
RTK_COMPONENT(PlainBody, RTK_FIELD(position, .flags = RTK_POSITION),
              RTK_FIELD(facing, .flags = RTK_ROTATION));

typedef struct {
    uint32_t kind;
    int32_t health;
} Unit;
RTK_COMPONENT(Unit, RTK_FIELD(kind), RTK_FIELD(health));

// Only the server has this. Its position is exact, so rounding makes the steps of Body uneven.
typedef struct {
    rtk_vec2 position;
    float facing, wanted_facing, speed;
    uint32_t ticks_left;
} Route;
RTK_COMPONENT(Route, RTK_FIELD(position), RTK_FIELD(facing), RTK_FIELD(wanted_facing),
              RTK_FIELD(speed), RTK_FIELD(ticks_left));

typedef struct {
    rtk_vec2 position;
} Tower;
RTK_COMPONENT(Tower, RTK_FIELD(position, .flags = RTK_POSITION));

static float between(rtk_random *random, float low, float high) {
    return low + (high - low) * (float)rtk_random_below(random, 1 << 20) / (1 << 20);
}

static void populate(rtk_tick *tick) {
    rtk_random *random = rtk_secret_random(tick);
    for (uint32_t i = 0; i < ENEMIES; i++) {
        Route route = {.speed = between(random, 2, 6)};
        route.position.x = between(random, -100, 100);
        route.position.y = between(random, -100, 100);
        route.facing = route.wanted_facing = between(random, -HALF_TURN, HALF_TURN);
        route.ticks_left = rtk_random_below(random, 240);
        rtk_spawn(tick, (rtk_value){tick->user, NULL}, RTK_VALUE(Unit, i % 5, 1000),
                  RTK_COPY(Route, &route));
    }
}

static void add_tower(rtk_tick *tick) {
    rtk_spawn(tick, RTK_VALUE(rtk_owner, rtk_read(tick, rtk_joined)->player), RTK_DEFAULT(Tower));
}

// A new heading every 2 to 6 seconds, which leads inward near the edge.
static void steer(Route *route, rtk_random *random, float dt) {
    if (route->ticks_left-- == 0) {
        route->ticks_left = 120 + rtk_random_below(random, 240);
        route->wanted_facing = rtk_v2_length(route->position) > 85
                                   ? rtk_atan2(-route->position.y, -route->position.x)
                                   : between(random, -HALF_TURN, HALF_TURN);
    }
    float most = TURN_RADIANS_PER_S * dt;
    float turn = rtk_angle_between(route->facing, route->wanted_facing);
    route->facing = rtk_abs(turn) <= most
                        ? route->wanted_facing
                        : rtk_angle_between(0, route->facing + rtk_clamp(turn, -most, most));
}

static void walk(rtk_tick *tick) {
    rtk_random *random = rtk_secret_random(tick);
    Body *bodies = rtk_tick_write(tick, tick->user);
    Route *routes = rtk_write(tick, Route);
    Unit *units = rtk_write(tick, Unit);
    for (uint32_t i = 0; i < tick->count; i++) {
        Route *route = &routes[i];
        steer(route, random, tick->dt);
        route->position.x += rtk_cos(route->facing) * route->speed * tick->dt;
        route->position.y += rtk_sin(route->facing) * route->speed * tick->dt;
        bodies[i] = (Body){route->position, route->facing};
        units[i].health -= rtk_random_below(random, 600) == 0 ? 7 : 0;
    }
}

// clang-format off
#define WALK_TERMS(T) {RTK_WRITE(T), RTK_WRITE(Route), RTK_WRITE(Unit), RTK_ON_SERVER, {0}}
// clang-format on

void retick_game(rtk_game *game) {
    static const rtk_term walk_terms[2][5] = {WALK_TERMS(PlainBody), WALK_TERMS(Body)};
    static const rtk_term on_server[] = {RTK_ON_SERVER, {0}};
    bool is_declared = rtk_number_option(game, "declared", 1) != 0;
    const rtk_type *body = is_declared ? RTK_TYPE(Body) : RTK_TYPE(PlainBody);
    RTK_GAME(game, .name = "fog", .max_players = 1);
    rtk_audience_desc near = {.struct_size = sizeof near,
                              .type = body,
                              .audience = RTK_AUDIENCE_NEAR,
                              .cell_size = 2 * HALF_WIDTH,
                              .position = body,
                              .viewer = RTK_TYPE(Tower),
                              .hides_entity = is_declared,
                              .send_rate =
                                  is_declared ? (uint32_t)rtk_number_option(game, "rate", 20) : 0};
    rtk_describe_audience(game, &near);
    near.type = RTK_TYPE(Unit);
    rtk_describe_audience(game, &near);
    rtk_set_audience(game, RTK_TYPE(Route), RTK_AUDIENCE_SERVER);
    RTK_ON(game, rtk_joined, add_tower);
    rtk_add_system(game, &(rtk_system_desc){sizeof(rtk_system_desc), "populate", populate,
                                            RTK_TYPE(rtk_started), on_server, (void *)body});
    rtk_add_system(game, &(rtk_system_desc){sizeof(rtk_system_desc), "walk", walk, NULL,
                                            walk_terms[is_declared], (void *)body});
}
