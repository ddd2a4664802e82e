// A rally on the ECS. The game that includes this says how hard a car's boost is.
#ifndef RETICK_ZOO_RALLY_H
#define RETICK_ZOO_RALLY_H

#include <retick/retick.h>

typedef struct {
    bool boost;
} Pedals;
RTK_INPUT(Pedals, RTK_FIELD(boost));

typedef struct {
    uint32_t speed, distance, boosts;
} Car;
RTK_COMPONENT(Car, RTK_FIELD(speed), RTK_FIELD(distance), RTK_FIELD(boosts));

static uint32_t boost_for(rtk_tick *tick, const Car *car);

static void add_car(rtk_tick *tick) {
    rtk_spawn(tick, RTK_VALUE(rtk_owner, rtk_read(tick, rtk_joined)->player), RTK_DEFAULT(Car));
}

static void boost(rtk_tick *tick) {
    Car *cars = rtk_write(tick, Car);
    const rtk_owner *owners = rtk_read(tick, rtk_owner);
    for (uint32_t i = 0; i < tick->count; i++) {
        if (rtk_input(tick, owners[i].player, Pedals)->boost) {
            cars[i].speed += boost_for(tick, &cars[i]);
            cars[i].boosts++;
        }
    }
}

static void coast(rtk_tick *tick) {
    Car *cars = rtk_write(tick, Car);
    for (uint32_t i = 0; i < tick->count; i++) {
        cars[i].distance += cars[i].speed / 64;
        cars[i].speed -= cars[i].speed / 16;
    }
}

static void declare_rally(rtk_game *game) {
    RTK_GAME(game, .name = GAME_NAME, .max_players = 4, .input = RTK_TYPE(Pedals));
    RTK_ON(game, rtk_joined, add_car);
    RTK_SYSTEM(game, coast, RTK_WRITE(Car));
    RTK_SYSTEM(game, boost, RTK_WRITE(Car), RTK_READ(rtk_owner), RTK_AFTER(coast));
}

#endif
