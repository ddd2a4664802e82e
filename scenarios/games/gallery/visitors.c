// The players: a first-person camera, vitals that only their owner sees, and fire that the server
// runs.
#include "gallery.h"

typedef struct {
    int8_t walk, turn;
} Controls;
RTK_INPUT(Controls, RTK_FIELD(walk, .min = -1, .max = 1), RTK_FIELD(turn, .min = -1, .max = 1));

typedef struct {
    rtk_vec3 position;
    float heading;
} Visitor;
RTK_COMPONENT(Visitor, RTK_FIELD(position, .flags = RTK_POSITION),
              RTK_FIELD(heading, .flags = RTK_ROTATION));

// Only the visitor's controller gets these, and only the groups that have changed.
typedef struct {
    int32_t health, maximum;
    float goal_x;
} Vitals;
RTK_COMPONENT(Vitals, RTK_FIELD(health, .flags = RTK_VARINT, .group = "health"),
              RTK_FIELD(maximum, .flags = RTK_VARINT, .group = "health"),
              RTK_FIELD(goal_x, .group = "goal"));

// Everyone gets this much of them.
typedef struct {
    uint8_t fill;
} HealthBar;
RTK_COMPONENT(HealthBar, RTK_FIELD(fill));

// A visitor burns for as long as it has this component.
typedef struct {
    uint64_t until;
} Burning;
RTK_COMPONENT(Burning, RTK_FIELD(until));

RTK_EMPTY_COMMAND(TouchCandle);

RTK_QUERY(visitors, RTK_WITH(Visitor), RTK_READ(rtk_owner));

enum {
    FULL_HEALTH = 1000,
    BURN_TICKS = 30
};

static const rtk_vec3 up = {0, 1, 0};

// ---- On every machine

static void admit(rtk_tick *tick) {
    rtk_player player = rtk_read(tick, rtk_joined)->player;
    rtk_spawn(tick, RTK_VALUE(rtk_owner, player),
              RTK_VALUE(Visitor,
                        .position = {(float)player.number - 1, 0, 9 - 2 * (float)player.number}));
}

static void dismiss(rtk_tick *tick) {
    rtk_destroy(tick, rtk_owned_by(tick, rtk_read(tick, rtk_left)->player, &visitors));
}

static void walk(rtk_tick *tick) {
    Visitor *visitor = rtk_write(tick, Visitor);
    const rtk_owner *owner = rtk_read(tick, rtk_owner);
    for (uint32_t i = 0; i < tick->count; i++) {
        const Controls *controls = rtk_input(tick, owner[i].player, Controls);
        visitor[i].heading += 2 * (float)controls->turn * tick->dt;
        rtk_vec3 step = rtk_v3(0, 0, -4 * (float)controls->walk * tick->dt);
        step = rtk_quat_rotate(rtk_quat_around(up, visitor[i].heading), step);
        visitor[i].position = rtk_v3_add(visitor[i].position, step);
    }
}

// ---- On the server

static void equip(rtk_tick *tick) {
    float goal_x = rtk_random_between(rtk_secret_random(tick), -HALF_WIDTH, HALF_WIDTH);
    rtk_add(tick, tick->entities[0], RTK_VALUE(Vitals, FULL_HEALTH, FULL_HEALTH, goal_x));
    rtk_give_control(tick, rtk_read(tick, rtk_owner)->player, tick->entities[0]);
}

static void catch_fire(rtk_tick *tick) {
    rtk_add(tick, rtk_owned_by(tick, tick->sender, &visitors),
            RTK_VALUE(Burning, tick->elapsed + BURN_TICKS));
}

static void burn(rtk_tick *tick) {
    Vitals *vitals = rtk_write(tick, Vitals);
    const Burning *burning = rtk_read(tick, Burning);
    for (uint32_t i = 0; i < tick->count; i++) {
        if (tick->elapsed >= burning[i].until) {
            rtk_remove(tick, tick->entities[i], Burning);
        } else if (vitals[i].health >= 7) {
            vitals[i].health -= 7;
        }
    }
}

static void heal(rtk_tick *tick) {
    Vitals *vitals = rtk_write(tick, Vitals);
    for (uint32_t i = 0; i < tick->count; i++) {
        vitals[i].health += vitals[i].health < vitals[i].maximum;
    }
}

// ---- On this machine

static void read_keys(rtk_sample *sample) {
    const bool *down = sample->devices->down;
    *rtk_write(sample, Controls) =
        (Controls){(int8_t)(down['w'] - down['s']), (int8_t)(down['a'] - down['d'])};
}

static void look_through_eyes(rtk_frame *frame) {
    const Visitor *visitor = rtk_read(frame, Visitor);
    rtk_set_perspective_camera(frame, rtk_v3_add(visitor->position, rtk_v3(0, 1.6f, 0)),
                               rtk_quat_around(up, visitor->heading), 70 * RTK_PI / 180);
}

// It runs for all the other visitors, as a first-person camera doesn't see its own body.
static void draw_body(rtk_frame *frame) {
    const Visitor *visitor = rtk_read(frame, Visitor);
    bool is_burning = rtk_get(frame, frame->entity, Burning) != NULL;
    rtk_vec3 middle = rtk_v3_add(visitor->position, rtk_v3(0, 0.7f, 0));
    RTK_DRAW_MODEL(frame, .mesh = cube,
                   .transform = rtk_mat4_transform(middle, rtk_quat_around(up, visitor->heading),
                                                   rtk_v3(0.6f, 1.4f, 0.3f)),
                   .color = is_burning ? 0xff7020ff : 0x60a0e0ff);
}

static void draw_health_bar(rtk_frame *frame) {
    rtk_vec3 overhead = rtk_v3_add(rtk_read(frame, Visitor)->position, rtk_v3(0, 1.7f, 0));
    rtk_vec2 at;
    if (rtk_world_to_screen(rtk_frame_screen(frame), overhead, &at)) {
        rtk_draw_on_screen(frame);
        rtk_draw_rect(frame, at, rtk_v2((float)rtk_read(frame, HealthBar)->fill / 3, 8),
                      0x50d060ff);
    }
}

// No term says whose vitals these are, because this machine has no others.
static void show_vitals(rtk_frame *frame) {
    const Vitals *vitals = rtk_read(frame, Vitals);
    rtk_panel(frame, rtk_rect_at(8, 8, 256, 88));
    rtk_draw_on_screen(frame);
    rtk_draw_text(frame, rtk_v2(20, 18), 20, 0xffffffff, "Health %d, goal %.1f", vitals->health,
                  vitals->goal_x);
    if (rtk_button(frame, rtk_rect_at(20, 52, 232, 32), "Touch the candle")) {
        rtk_send(frame, RTK_DEFAULT(TouchCandle));
    }
}

void retick_game(rtk_game *game) {
    RTK_GAME(game, .name = "gallery", .max_players = 4, .input = RTK_TYPE(Controls));
    rtk_set_audience(game, RTK_TYPE(Vitals), RTK_AUDIENCE_CONTROLLER);
    RTK_SUMMARY(game, .from = RTK_TYPE(Vitals), .value = "health", .maximum = "maximum",
                .to = RTK_TYPE(HealthBar), .field = "fill");
    RTK_ON(game, rtk_joined, admit);
    RTK_ON(game, rtk_left, dismiss, RTK_USES(visitors));
    RTK_SYSTEM(game, walk, RTK_WRITE(Visitor), RTK_READ(rtk_owner));

    RTK_ON(game, rtk_spawned, equip, RTK_ON_SERVER, RTK_WITH(Visitor), RTK_READ(rtk_owner));
    RTK_ON(game, TouchCandle, catch_fire, RTK_ON_SERVER, RTK_USES(visitors));
    RTK_SYSTEM(game, burn, RTK_ON_SERVER, RTK_WRITE(Vitals), RTK_READ(Burning));
    RTK_SYSTEM(game, heal, RTK_ON_SERVER, RTK_WRITE(Vitals), RTK_WITHOUT(Burning));

    rtk_set_sampler(game, read_keys);
    declare_scenery(game);
    RTK_VIEW(game, look_through_eyes, RTK_READ(Visitor), RTK_WITH_OWNERSHIP);
    RTK_VIEW(game, draw_body, RTK_READ(Visitor), RTK_WITHOUT_OWNERSHIP);
    RTK_VIEW(game, draw_health_bar, RTK_READ(Visitor), RTK_READ(HealthBar), RTK_WITHOUT_OWNERSHIP);
    RTK_VIEW(game, show_vitals, RTK_READ(Vitals));
}
