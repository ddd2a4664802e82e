// Raiders, which only the server computes. Under fog, they exist only for those who see them.
#include "types.h"

enum {
    WAVE_TICKS = 2 * TICK_RATE,
    LARGEST_WAVE = 12,
    BOUNTY = 5,
    PLUNDER = 3,
};

static const float raider_speed = 3, reach = 1;

static uint32_t peace_ticks;

RTK_QUERY(targets, RTK_READ(Body), RTK_READ(rtk_owner));

static uint32_t send_raids(rtk_tick *tick, void *state) {
    Raids *self = state;
    RTK_TASK_BEGIN(tick);
    for (self->wave = 1;; self->wave++) {
        rtk_announce_to(tick, rtk_to_roles(ALLIES), RTK_MAKE(Alarm, .wave = self->wave));
        self->left = self->wave < LARGEST_WAVE ? self->wave : LARGEST_WAVE;
        for (; self->left > 0; self->left--) {
            rtk_vec2 side = rtk_random_direction(rtk_secret_random(tick));
            rtk_spawn(tick, RTK_MAKE(Raider, .position = rtk_v2_scale(side, HALF_WIDTH)),
                      RTK_DEFAULT(Vitals));
            RTK_WAIT(between_raiders, TICK_RATE / 10);
        }
        RTK_WAIT(between_waves, WAVE_TICKS);
    }
    RTK_TASK_END;
}

static void plan_raids(rtk_tick *tick) {
    rtk_spawn_task(tick, peace_ticks, RTK_DEFAULT(Raids));
}

// The nearest base or soldier of a player who is in the match, or no entity.
static rtk_entity nearest_target(rtk_tick *tick, rtk_vec2 to) {
    rtk_entity found = {0};
    float least = 4 * HALF_WIDTH;
    for (rtk_rows row = rtk_each(tick, &targets); rtk_next_one(&row);) {
        float distance = rtk_v2_distance(rtk_read(&row, Body)->position, to);
        if (distance < least &&
            rtk_player_info_of(tick, rtk_read(&row, rtk_owner)->player)->present) {
            least = distance;
            found = row.entities[0];
        }
    }
    return found;
}

// Changes a purse, and tells only its owner.
static void settle_with(rtk_tick *tick, rtk_entity base, int32_t gold) {
    rtk_edit(tick, base, Purse)->gold += (uint32_t)gold;
    rtk_emit_to(tick, rtk_to_owner(), base, RTK_MAKE(Receipt, .gold = gold));
}

static void slay(rtk_tick *tick, rtk_entity raider, rtk_entity by_base) {
    rtk_vec2 position = rtk_get(tick, raider, Raider)->position;
    rtk_emit_to(tick, rtk_to_viewers_of(RTK_TYPE(Raider)), raider,
                RTK_MAKE(Slain, .position = position));
    rtk_destroy(tick, raider);
    settle_with(tick, by_base, BOUNTY);
    rtk_identity slayer = rtk_get(tick, by_base, Base)->founder;
    ++*rtk_dyn_map_add(tick, &rtk_write(tick, Chronicle)->kills, slayer);
    rtk_reach(tick, "raider-slain");
}

static void attack(rtk_tick *tick, rtk_entity raider, Vitals *vitals, rtk_entity target) {
    Soldier *soldier = rtk_edit(tick, target, Soldier);
    if (!soldier) {
        uint32_t gold = rtk_get(tick, target, Purse)->gold;
        settle_with(tick, target, -(int32_t)(gold < PLUNDER ? gold : PLUNDER));
        rtk_destroy(tick, raider);
        rtk_reach(tick, "base-plundered");
        return;
    }
    if (--soldier->health == 0) {
        rtk_destroy(tick, target);
    }
    if (--vitals->health == 0) {
        slay(tick, raider, soldier->base);
    }
}

static void raid(rtk_tick *tick) {
    Raider *raider = rtk_write(tick, Raider);
    Vitals *vitals = rtk_write(tick, Vitals);
    for (uint32_t i = 0; i < tick->count; i++) {
        rtk_entity target = nearest_target(tick, raider[i].position);
        const Body *body = rtk_get(tick, target, Body);
        if (!body || vitals[i].health == 0) {
            continue;
        }
        if (rtk_v2_distance(raider[i].position, body->position) > reach) {
            raider[i].position =
                step_toward(raider[i].position, body->position, raider_speed * tick->dt);
        } else {
            attack(tick, tick->entities[i], &vitals[i], target);
        }
    }
}

// A raider that the sender can't see arrives as no entity.
static void shell(rtk_tick *tick) {
    rtk_entity raider = rtk_read(tick, Shell)->raider;
    rtk_entity base = rtk_owned_by(tick, tick->sender, &bases);
    Vitals *vitals = rtk_edit(tick, raider, Vitals);
    if (!vitals || vitals->health == 0 || !pay(tick, base, SHELL_PRICE)) {
        return;
    }
    rtk_vec2 at = rtk_get(tick, raider, Raider)->position;
    *rtk_dyn_grid_edit(tick, &rtk_write(tick, Terrain)->depths, cell_of(at.x), cell_of(at.y)) = 2;
    vitals->health = 0;
    slay(tick, raider, base);
    rtk_reach(tick, "raider-shelled");
}

void declare_raiders(rtk_game *game) {
    peace_ticks = rtk_to_uint32(rtk_number_option(game, "peace", 1) * TICK_RATE);
    RTK_ON(game, rtk_started, plan_raids, RTK_ON_SERVER);
    RTK_TASK(game, Raids, send_raids, RTK_ON_SERVER);
    RTK_SYSTEM(game, raid, RTK_ON_SERVER, RTK_WRITE(Raider), RTK_WRITE(Vitals), RTK_USES(targets),
               RTK_READ(Base, RTK_BY_HANDLE), RTK_WRITE(Soldier, RTK_BY_HANDLE),
               RTK_WRITE(Purse, RTK_BY_HANDLE), RTK_WRITE(Chronicle));
    RTK_ON(game, Shell, shell, RTK_ON_SERVER, RTK_USES(bases), RTK_READ(Raider, RTK_BY_HANDLE),
           RTK_WRITE(Vitals, RTK_BY_HANDLE), RTK_WRITE(Purse, RTK_BY_HANDLE), RTK_WRITE(Chronicle),
           RTK_WRITE(Terrain));
}
