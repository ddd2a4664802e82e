// Soldiers: the barracks that train them, and the orders that move them. Clients predict all of it.
#include "types.h"

enum {
    TRAINING_TICKS = TICK_RATE / 2,
    MOST_WAYPOINTS = 100 // a list has no capacity, but a player mustn't be able to fill the memory
};

static const float soldier_speed = 4;

RTK_TAG(Training);

// It is spawned in a base, whose components it reads, and lasts until the queue is empty.
static uint32_t train(rtk_tick *tick, void *state) {
    (void)state;
    Barracks *barracks = rtk_write(tick, Barracks);
    rtk_vec2 gate = rtk_v2_add(rtk_read(tick, Body)->position, rtk_v2(0, -1));
    RTK_TASK_BEGIN(tick);
    while (barracks->queued > 0) {
        RTK_WAIT(drilling, TRAINING_TICKS);
        barracks->queued--;
        barracks->soldiers++;
        rtk_spawn(tick, RTK_COPY(rtk_owner, rtk_read(tick, rtk_owner)),
                  RTK_MAKE(Body, .position = gate), RTK_MAKE(Soldier, .base = tick->entities[0]));
        rtk_reach(tick, "soldier-trained");
    }
    RTK_TASK_END;
}

// The purse is restricted, so this is server code. The sender has that purse, and can predict it.
static void queue_soldier(rtk_tick *tick) {
    rtk_entity base = rtk_owned_by(tick, tick->sender, &bases);
    Barracks *barracks = rtk_edit(tick, base, Barracks);
    if (!barracks || barracks->soldiers + barracks->queued == MOST_SOLDIERS ||
        !pay(tick, base, SOLDIER_PRICE)) {
        return;
    }
    barracks->queued++;
    if (!rtk_task_running(tick, barracks->training)) {
        barracks->training = rtk_spawn_task_in(tick, &base, 0, RTK_DEFAULT(Training));
    }
}

static void bury(rtk_tick *tick) {
    Barracks *barracks = rtk_edit(tick, rtk_read(tick, Soldier)->base, Barracks);
    rtk_require(tick, barracks->soldiers > 0, "a soldier fell whom no barracks had counted");
    barracks->soldiers--;
    rtk_reach(tick, "soldier-fell");
}

// A soldier that the sender had only predicted needs no special care here.
static void march(rtk_tick *tick) {
    const March *order = rtk_read(tick, March);
    for (uint32_t i = 0; i < order->soldiers.count; i++) {
        const rtk_owner *owner = rtk_get(tick, order->soldiers.keys[i], rtk_owner);
        Soldier *soldier = rtk_edit(tick, order->soldiers.keys[i], Soldier);
        if (!soldier || !owner || !rtk_same_player(owner->player, tick->sender)) {
            continue;
        }
        if (!order->appends) {
            rtk_dyn_clear(&soldier->waypoints);
        }
        if (soldier->waypoints.count < MOST_WAYPOINTS) {
            rtk_dyn_list_push(tick, &soldier->waypoints, order->goal);
        }
        if (soldier->waypoints.count > 1) {
            rtk_reach(tick, "waypoint-appended");
        }
    }
}

static void walk(rtk_tick *tick) {
    const Terrain *terrain = rtk_read(tick, Terrain);
    Soldier *soldier = rtk_write(tick, Soldier);
    Body *body = rtk_write(tick, Body);
    for (uint32_t i = 0; i < tick->count; i++) {
        if (soldier[i].waypoints.count == 0) {
            continue;
        }
        rtk_vec2 from = body[i].position, goal = *rtk_dyn_list_at(&soldier[i].waypoints, 0);
        float depth = *rtk_dyn_grid_at(&terrain->depths, cell_of(from.x), cell_of(from.y));
        body[i].position = step_toward(from, goal, soldier_speed * tick->dt / (1 + depth));
        if (rtk_v2_distance(body[i].position, goal) == 0) {
            rtk_dyn_list_remove(tick, &soldier[i].waypoints, 0);
            rtk_reach(tick, "waypoint-reached");
        }
    }
}

static void lay_out_terrain(rtk_tick *tick) {
    Terrain *terrain = rtk_write(tick, Terrain);
    uint32_t side = cell_of(HALF_WIDTH) + 1;
    rtk_dyn_grid_resize(tick, &terrain->depths, side, side);
    for (uint32_t marsh = 0; marsh < 2 * side; marsh++) {
        uint32_t x = rtk_random_below(rtk_match_random(tick), side);
        uint32_t y = rtk_random_below(rtk_match_random(tick), side);
        *rtk_dyn_grid_edit(tick, &terrain->depths, x, y) = 1;
    }
}

void declare_soldiers(rtk_game *game) {
    RTK_ON(game, rtk_started, lay_out_terrain, RTK_WRITE(Terrain));
    RTK_ON(game, Train, queue_soldier, RTK_ON_SERVER, RTK_PREDICTED, RTK_USES(bases),
           RTK_WRITE(Barracks, RTK_BY_HANDLE), RTK_WRITE(Purse, RTK_BY_HANDLE));
    RTK_TASK(game, Training, train, RTK_WRITE(Barracks), RTK_READ(Body), RTK_READ(rtk_owner));
    RTK_ON(game, March, march, RTK_WRITE(Soldier, RTK_BY_HANDLE),
           RTK_READ(rtk_owner, RTK_BY_HANDLE));
    RTK_SYSTEM(game, walk, RTK_WRITE(Soldier), RTK_WRITE(Body), RTK_READ(Terrain));
    RTK_ON(game, rtk_destroyed, bury, RTK_ON_SERVER, RTK_READ(Soldier),
           RTK_WRITE(Barracks, RTK_BY_HANDLE));
}
