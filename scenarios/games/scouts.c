// Two teams send scouts into the fog. It shows hidden entities, a send rate, events for some
// players only, and what allies, coaches and referees see.
//
//     budget=N  the bytes a second that each client may be sent
//     herd=N    so many deer wander in the middle of the map
#include <retick/retick.h>

#define HALF_WIDTH 32.0F

enum {
    MOST_PLAYERS = 4,
    MOST_SCOUTS = 6, // of each player
    FULL_HEALTH = 3,
};

// The roles.
enum {
    RED = 1 << 0,
    BLUE = 1 << 1,
    REFEREE = 1 << 2,
};

typedef struct {
    rtk_vec2 position;
} Body;
RTK_COMPONENT(Body, RTK_FIELD(position, .min = -HALF_WIDTH, .max = HALF_WIDTH,
                              .flags = RTK_POSITION, .teleport = 2, .bits = 16));

typedef struct {
    int32_t health;
    rtk_entity last_attacker;
} Scout;
RTK_COMPONENT(Scout, RTK_FIELD(health, .initial = FULL_HEALTH), RTK_FIELD(last_attacker));
RTK_TAG(Deer);

typedef struct {
    rtk_vec2 goal;
} Orders;
RTK_COMPONENT(Orders, RTK_FIELD(goal));

typedef struct {
    rtk_identity of[MOST_PLAYERS];
} Coaches;
RTK_SINGLETON(Coaches, RTK_ARRAY_FIELD(of));

typedef struct {
    rtk_entity scout;
    rtk_vec2 goal;
} March;
RTK_COMMAND(March, RTK_FIELD(scout), RTK_FIELD(goal, .min = -HALF_WIDTH, .max = HALF_WIDTH));

typedef struct {
    rtk_entity scout, target;
} Attack;
RTK_COMMAND(Attack, RTK_FIELD(scout), RTK_FIELD(target));
RTK_EMPTY_COMMAND(Recruit);

typedef struct {
    rtk_identity coach;
} Invite;
RTK_COMMAND(Invite, RTK_FIELD(coach));

typedef struct {
    rtk_entity attacker;
} Hit;
RTK_EVENT(Hit, RTK_FIELD(attacker));
RTK_EMPTY_EVENT(UnderAttack);
RTK_EMPTY_EVENT(ScoutLost);
RTK_EMPTY_EVENT(Refused);

typedef struct {
    float flash_s;
} Look;
RTK_LOCAL_FIELDS(Look, Body, RTK_FIELD(flash_s));

typedef struct {
    uint32_t alerts;
} Hud;
RTK_LOCAL_SINGLETON(Hud, RTK_FIELD(alerts));

RTK_QUERY(scouts, RTK_READ(rtk_owner), RTK_WITH(Scout));

static uint32_t herd;

// ---- The server

static uint32_t team_of(rtk_player player) {
    return player.number % 2 ? RED : BLUE;
}

static rtk_player owner_of(rtk_tick *tick, rtk_entity entity) {
    const rtk_owner *owner = rtk_get(tick, entity, rtk_owner);
    return owner ? owner->player : (rtk_player){0};
}

static void spawn_scout(rtk_tick *tick, rtk_player player) {
    rtk_vec2 home = {team_of(player) == RED ? -28 : 28, player.number > 2 ? 28 : -28};
    rtk_spawn(tick, RTK_VALUE(rtk_owner, player), RTK_VALUE(Body, home), RTK_DEFAULT(Scout),
              RTK_VALUE(Orders, home));
}

static void release_herd(rtk_tick *tick) {
    for (uint32_t i = 0; i < herd; i++) {
        rtk_spawn(tick, RTK_DEFAULT(Deer), RTK_DEFAULT(Body));
    }
}

static uint32_t count_scouts(rtk_tick *tick, rtk_player player) {
    uint32_t count = 0;
    for (rtk_rows rows = rtk_each(tick, &scouts); rtk_next_one(&rows);) {
        count += rtk_same_player(rtk_read(&rows, rtk_owner)->player, player);
    }
    return count;
}

static void welcome(rtk_tick *tick) {
    rtk_player player = rtk_read(tick, rtk_joined)->player;
    rtk_set_roles(tick, player, team_of(player));
    if (count_scouts(tick, player) == 0) {
        spawn_scout(tick, player);
    }
}

static void recruit(rtk_tick *tick) {
    if (count_scouts(tick, tick->sender) < MOST_SCOUTS) {
        spawn_scout(tick, tick->sender);
    } else {
        rtk_announce_to(tick, rtk_to_player(tick->sender), RTK_DEFAULT(Refused));
    }
}

static void march(rtk_tick *tick) {
    const March *order = rtk_read(tick, March);
    if (rtk_same_player(owner_of(tick, order->scout), tick->sender)) {
        rtk_edit(tick, order->scout, Orders)->goal = order->goal;
    }
}

// A target that the sender can't see arrives as no entity.
static void attack(rtk_tick *tick) {
    const Attack *order = rtk_read(tick, Attack);
    Scout *victim = rtk_edit(tick, order->target, Scout);
    if (!victim || !rtk_same_player(owner_of(tick, order->scout), tick->sender)) {
        rtk_announce_to(tick, rtk_to_player(tick->sender), RTK_DEFAULT(Refused));
        return;
    }
    victim->last_attacker = order->scout;
    rtk_emit(tick, order->target, RTK_VALUE(Hit, order->scout));
    rtk_emit_to(tick, rtk_to_owner(), order->target, RTK_DEFAULT(UnderAttack));
    if (--victim->health == 0) {
        uint32_t team = team_of(owner_of(tick, order->target));
        rtk_announce_to(tick, rtk_to_roles(team | REFEREE), RTK_DEFAULT(ScoutLost));
        rtk_destroy(tick, order->target);
    }
}

// Each player may let one spectator see what their team sees.
static void invite(rtk_tick *tick) {
    rtk_identity *coach = &rtk_write(tick, Coaches)->of[tick->sender.number - 1];
    if (*coach) {
        rtk_set_spectator_roles(tick, *coach, 0);
    }
    *coach = rtk_read(tick, Invite)->coach;
    if (*coach) {
        rtk_set_spectator_roles(tick, *coach, team_of(tick->sender));
    }
}

// A client has the Orders of its own scouts only, so it predicts just those.
static void walk(rtk_tick *tick) {
    Body *body = rtk_write(tick, Body);
    const Orders *orders = rtk_read(tick, Orders);
    for (uint32_t i = 0; i < tick->count; i++) {
        rtk_vec2 way = rtk_v2_sub(orders[i].goal, body[i].position);
        float distance = rtk_v2_length(way), step = 24 * tick->dt;
        body[i].position = distance <= step
                               ? orders[i].goal
                               : rtk_v2_add(body[i].position, rtk_v2_scale(way, step / distance));
    }
}

static void graze(rtk_tick *tick) {
    Body *body = rtk_write(tick, Body);
    rtk_random *random = rtk_secret_random(tick);
    for (uint32_t i = 0; i < tick->count; i++) {
        rtk_vec2 *at = &body[i].position;
        at->x = rtk_clamp(at->x + rtk_random_between(random, -0.1F, 0.1F), -4, 4);
        at->y = rtk_clamp(at->y + rtk_random_between(random, -0.1F, 0.1F), -4, 4);
    }
}

// ---- Each player's machine

static void draw_body(rtk_frame *frame) {
    Look *look = rtk_write(frame, Look);
    look->flash_s = rtk_max(0, look->flash_s - frame->dt);
    rtk_draw_circle(frame, rtk_read(frame, Body)->position, look->flash_s > 0 ? 0.8F : 0.5F,
                    0xffffffff);
}

static void flash(rtk_frame *frame) {
    rtk_write(frame, Look)->flash_s = 0.2F;
}

static void alert(rtk_frame *frame) {
    rtk_write(frame, Hud)->alerts++;
}

static void alert_to_loss(rtk_frame *frame) {
    alert(frame);
}

static void alert_to_refusal(rtk_frame *frame) {
    alert(frame);
}

void retick_game(rtk_game *game) {
    RTK_GAME(game, .name = "scouts", .max_players = MOST_PLAYERS);
    herd = rtk_to_uint32(rtk_number_option(game, "herd", 4));
    uint32_t budget = rtk_to_uint32(rtk_number_option(game, "budget", 0));
    RTK_AUDIENCE(game, Body, .audience = RTK_AUDIENCE_NEAR, .cell_size = 8, .hides_entity = true,
                 .shared_by = RED | BLUE, .send_rate = 20);
    rtk_set_audience(game, RTK_TYPE(Orders), RTK_AUDIENCE_OWNER);
    rtk_set_audience(game, RTK_TYPE(Coaches), RTK_AUDIENCE_SERVER);
    rtk_open_all_to(game, REFEREE);
    if (budget) {
        RTK_AUDIENCE(game, Scout, .priority = 4);
        rtk_set_send_budget(game, budget);
    }
    rtk_publish_event(game, RTK_TYPE(Hit));

    RTK_ON(game, rtk_started, release_herd, RTK_ON_SERVER);
    RTK_ON(game, rtk_joined, welcome, RTK_ON_SERVER, RTK_USES(scouts));
    RTK_ON(game, Recruit, recruit, RTK_ON_SERVER, RTK_USES(scouts));
    RTK_ON(game, March, march, RTK_ON_SERVER, RTK_PREDICTED, RTK_WRITE(Orders, RTK_BY_HANDLE));
    RTK_ON(game, Attack, attack, RTK_ON_SERVER, RTK_WRITE(Scout, RTK_BY_HANDLE));
    RTK_ON(game, Invite, invite, RTK_ON_SERVER, RTK_WRITE(Coaches));
    RTK_SYSTEM(game, walk, RTK_ON_SERVER, RTK_PREDICTED, RTK_WRITE(Body), RTK_READ(Orders));
    RTK_SYSTEM(game, graze, RTK_ON_SERVER, RTK_WRITE(Body), RTK_WITH(Deer));

    RTK_VIEW(game, draw_body, RTK_READ(Body), RTK_WRITE(Look));
    RTK_LOCAL_ON(game, Hit, flash, RTK_WRITE(Look));
    RTK_LOCAL_ON(game, UnderAttack, alert, RTK_WRITE(Hud));
    RTK_LOCAL_ON(game, ScoutLost, alert_to_loss, RTK_WRITE(Hud), RTK_ONCE_VERIFIED);
    RTK_LOCAL_ON(game, Refused, alert_to_refusal, RTK_WRITE(Hud));
}
