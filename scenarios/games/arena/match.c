// The arena's rules, which every machine computes identically.
#include "types.h"

enum {
    RESPAWN_TICKS = 90,
    RESTOCK_TICKS = 300,
    SHIELD_TICKS = 180
};

static const float running_speed = 6;

static const struct {
    float speed, shove;
    int32_t damage;
    uint32_t reload_ticks;
} weapons[] = {
    [WEAPON_BULLET] = {.speed = 16, .shove = 0, .damage = 20, .reload_ticks = 20},
    [WEAPON_ROCKET] = {.speed = 9, .shove = 1, .damage = 50, .reload_ticks = 60},
};

RTK_QUERY(carriers, RTK_READ(Body), RTK_WRITE(Inventory));

static rtk_vec2 inside_walls(rtk_vec2 position) {
    return rtk_v2(rtk_clamp(position.x, -ARENA_HALF_WIDTH, ARENA_HALF_WIDTH),
                  rtk_clamp(position.y, -ARENA_HALF_WIDTH, ARENA_HALF_WIDTH));
}

// A sunflower's spiral spaces any number of players evenly around the middle.
static rtk_vec2 spawn_point(rtk_player player) {
    return toward(2.4f * (float)player.number, 2.5f * rtk_sqrt((float)player.number));
}

static rtk_entity seat_of(rtk_tick *tick, rtk_player player) {
    return rtk_owned_by(tick, player, &seats);
}

static void build_arena(rtk_tick *tick) {
    for (int i = 0; i < 4; i++) {
        rtk_spawn(tick, RTK_DEFAULT(Pad),
                  RTK_VALUE(Body, .position = toward((float)i * RTK_PI / 2, 7)));
    }
    rtk_spawn(tick, RTK_DEFAULT(Lamp), RTK_DEFAULT(Body));
}

static void seat_player(rtk_tick *tick) {
    rtk_spawn(tick, RTK_DEFAULT(Seat), RTK_VALUE(rtk_owner, rtk_read(tick, rtk_joined)->player));
}

static void unseat_player(rtk_tick *tick) {
    rtk_destroy(tick, seat_of(tick, rtk_read(tick, rtk_left)->player));
}

static void respawn(rtk_tick *tick) {
    Seat *seat = rtk_write(tick, Seat);
    const rtk_owner *owner = rtk_read(tick, rtk_owner);
    for (uint32_t i = 0; i < tick->count; i++) {
        if (seat[i].respawn_ticks > 0) {
            seat[i].respawn_ticks--;
        } else if (!rtk_alive(tick, seat[i].fighter)) {
            seat[i].fighter = rtk_spawn_in(
                tick, &tick->entities[i], RTK_COPY(rtk_owner, &owner[i]), RTK_DEFAULT(Inventory),
                RTK_VALUE(Body, .position = spawn_point(owner[i].player)),
                RTK_VALUE(Fighter, .seat = tick->entities[i], .health = FULL_HEALTH));
            if (seat[i].deaths > 0) {
                rtk_reach(tick, "respawned");
            }
        }
    }
}

static void fire(rtk_tick *tick, Fighter *fighter, const Body *from, uint8_t weapon) {
    fighter->reload_ticks = weapons[weapon].reload_ticks;
    rtk_spawn(tick, RTK_COPY(Body, from),
              RTK_VALUE(Shot, .kind = weapon, .seat = fighter->seat,
                        .velocity = toward(from->heading, weapons[weapon].speed)));
}

static void control_fighters(rtk_tick *tick) {
    Body *body = rtk_write(tick, Body);
    Fighter *fighter = rtk_write(tick, Fighter);
    const rtk_owner *owner = rtk_read(tick, rtk_owner);
    for (uint32_t i = 0; i < tick->count; i++) {
        const Controls *controls = rtk_input(tick, owner[i].player, Controls);
        rtk_vec2 direction = rtk_v2_normalize(rtk_v2(controls->move_x, controls->move_y));
        rtk_vec2 step = rtk_v2_scale(direction, running_speed * tick->dt);
        body[i].position = inside_walls(rtk_v2_add(body[i].position, step));
        body[i].heading = (float)controls->aim * (RTK_PI / 128);

        if (fighter[i].shield_ticks > 0) {
            fighter[i].shield_ticks--;
        }
        if (fighter[i].reload_ticks > 0) {
            fighter[i].reload_ticks--;
        } else if (controls->fire != WEAPON_NONE) {
            fire(tick, &fighter[i], &body[i], controls->fire);
        }
        rtk_require(tick, fighter[i].health > 0, "player %u fights on with %d health",
                    owner[i].player.number, fighter[i].health);
    }
}

static bool touches_fighter(rtk_vec2 point, rtk_vec2 fighter) {
    rtk_vec2 gap = rtk_v2_sub(point, fighter);
    return gap.x * gap.x + gap.y * gap.y < FIGHTER_RADIUS * FIGHTER_RADIUS;
}

typedef struct {
    rtk_entity fighter, seat;
    rtk_vec2 position;
} Target;
typedef RTK_LIST(Target, RTK_MAX_PLAYERS) Targets;

static void find_targets(rtk_tick *tick, Targets *targets) {
    targets->count = 0;
    for (rtk_rows rows = rtk_each(tick, &fighters); rtk_next(&rows);) {
        const Body *body = rtk_read(&rows, Body);
        const Fighter *fighter = rtk_read(&rows, Fighter);
        for (uint32_t i = 0; i < rows.count; i++) {
            rtk_list_push(targets, (Target){rows.entities[i], fighter[i].seat, body[i].position});
        }
    }
}

// Hits the first enemy that the shot touches, if there is one.
static bool strike(rtk_tick *tick, const Shot *shot, rtk_vec2 position, const Targets *targets) {
    for (uint32_t i = 0; i < targets->count; i++) {
        const Target *target = &targets->items[i];
        if (touches_fighter(position, target->position) &&
            !rtk_same_entity(target->seat, shot->seat)) {
            rtk_vec2 direction = rtk_v2_normalize(shot->velocity);
            rtk_emit(tick, target->fighter,
                     RTK_VALUE(Hit, .by = shot->seat, .damage = weapons[shot->kind].damage,
                               .shove = rtk_v2_scale(direction, weapons[shot->kind].shove)));
            return true;
        }
    }
    return false;
}

static void fly_shots(rtk_tick *tick) {
    Body *body = rtk_write(tick, Body);
    const Shot *shot = rtk_read(tick, Shot);
    Targets targets;
    find_targets(tick, &targets);
    for (uint32_t i = 0; i < tick->count; i++) {
        rtk_vec2 to = rtk_v2_add(body[i].position, rtk_v2_scale(shot[i].velocity, tick->dt));
        body[i].position = to;
        if (rtk_max(rtk_abs(to.x), rtk_abs(to.y)) > ARENA_HALF_WIDTH ||
            strike(tick, &shot[i], to, &targets)) {
            rtk_destroy(tick, tick->entities[i]);
        }
    }
}

static void take_hit(rtk_tick *tick) {
    const Hit *hit = rtk_read(tick, Hit);
    Body *body = rtk_write(tick, Body);
    Fighter *fighter = rtk_write(tick, Fighter);
    body->position = inside_walls(rtk_v2_add(body->position, hit->shove));
    // A second hit in one tick finds the fighter beaten, but not yet destroyed.
    if (fighter->shield_ticks > 0 || fighter->health <= 0) {
        return;
    }
    fighter->health -= hit->damage;
    rtk_reach(tick, "hurt");
    if (fighter->health <= 0) {
        rtk_emit(tick, tick->entities[0], RTK_VALUE(Killed, .by = hit->by));
    }
}

static void die(rtk_tick *tick) {
    // A player who has left has no seat.
    Seat *killer = rtk_edit(tick, rtk_read(tick, Killed)->by, Seat);
    if (killer) {
        killer->kills++;
    }
    Seat *victim = rtk_edit(tick, rtk_read(tick, Fighter)->seat, Seat);
    if (victim) {
        victim->deaths++;
        victim->respawn_ticks = RESPAWN_TICKS;
    }
    rtk_destroy(tick, tick->entities[0]);
    rtk_reach(tick, "killed");
}

static void restock_pads(rtk_tick *tick) {
    Pad *pad = rtk_write(tick, Pad);
    for (uint32_t i = 0; i < tick->count; i++) {
        if (pad[i].restock_ticks > 0) {
            pad[i].restock_ticks--;
        } else {
            uint8_t item = (uint8_t)rtk_random_below(rtk_match_random(tick), ITEM_SHIELD + 1);
            rtk_add(tick, tick->entities[i], RTK_VALUE(Pickup, item));
            pad[i].restock_ticks = RESTOCK_TICKS;
        }
    }
}

// Gives the item to the first fighter who stands there and has room, if there is one.
static bool hand_over(rtk_tick *tick, uint8_t item, rtk_vec2 position) {
    for (rtk_rows carrier = rtk_each(tick, &carriers); rtk_next_one(&carrier);) {
        if (touches_fighter(position, rtk_read(&carrier, Body)->position)) {
            Inventory *inventory = rtk_write(&carrier, Inventory);
            if (rtk_list_push(&inventory->items, item)) {
                return true;
            }
        }
    }
    return false;
}

static void collect_pickups(rtk_tick *tick) {
    const Body *body = rtk_read(tick, Body);
    const Pickup *pickup = rtk_read(tick, Pickup);
    for (uint32_t i = 0; i < tick->count; i++) {
        if (hand_over(tick, pickup[i].item, body[i].position)) {
            rtk_remove(tick, tick->entities[i], Pickup);
            rtk_reach(tick, "picked-up");
        }
    }
}

static void use_item(rtk_tick *tick) {
    uint8_t slot = rtk_read(tick, UseItem)->slot;
    const Seat *seat = rtk_get(tick, seat_of(tick, tick->sender), Seat);
    Inventory *inventory = seat ? rtk_edit(tick, seat->fighter, Inventory) : NULL;
    if (!inventory || slot >= inventory->items.count) {
        return;
    }
    Fighter *fighter = rtk_edit(tick, seat->fighter, Fighter);
    if (inventory->items.items[slot] == ITEM_MEDKIT) {
        fighter->health = FULL_HEALTH;
    } else {
        fighter->shield_ticks = SHIELD_TICKS;
    }
    rtk_list_remove(&inventory->items, slot);
}

static void say(rtk_tick *tick) {
    Chat *chat = rtk_write(tick, Chat);
    ChatLine line = {.from = tick->sender};
    rtk_text_set(line.text, "%s", rtk_read(tick, Say)->text);
    while (!rtk_list_push(&chat->lines, line)) {
        rtk_list_remove(&chat->lines, 0);
    }
}

void declare_match(rtk_game *game) {
    rtk_add_type(game, RTK_TYPE(Lamp));
    RTK_ON(game, rtk_started, build_arena);
    RTK_ON(game, rtk_joined, seat_player);
    RTK_ON(game, rtk_left, unseat_player, RTK_USES(seats));

    RTK_SYSTEM(game, respawn, RTK_WRITE(Seat), RTK_READ(rtk_owner));
    RTK_SYSTEM(game, control_fighters, RTK_WRITE(Body), RTK_WRITE(Fighter), RTK_READ(rtk_owner));
    RTK_SYSTEM(game, fly_shots, RTK_WRITE(Body), RTK_READ(Shot), RTK_USES(fighters));
    RTK_SYSTEM(game, restock_pads, RTK_WRITE(Pad), RTK_WITHOUT(Pickup));
    RTK_SYSTEM(game, collect_pickups, RTK_READ(Body), RTK_READ(Pickup), RTK_USES(carriers));

    RTK_ON(game, Hit, take_hit, RTK_WRITE(Body), RTK_WRITE(Fighter));
    RTK_ON(game, Killed, die, RTK_READ(Fighter), RTK_WRITE(Seat, RTK_BY_HANDLE));
    RTK_ON(game, UseItem, use_item, RTK_USES(seats), RTK_READ(Seat, RTK_BY_HANDLE),
           RTK_WRITE(Fighter, RTK_BY_HANDLE), RTK_WRITE(Inventory, RTK_BY_HANDLE));
    RTK_ON(game, Say, say, RTK_WRITE(Chat));
}
