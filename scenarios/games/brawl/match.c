// The rules: players hover over platforms, draw cards and strike each other.
#include "types.h"

RTK_QUERY(fighters, RTK_WITH(Health), RTK_READ(rtk_owner));

static void build_stage(rtk_tick *tick) {
    rtk_spawn(tick, RTK_VALUE(Platform, {0, -3.5f}, {18, 1}));
    rtk_spawn(tick, RTK_VALUE(Platform, {-6, -0.25f}, {3, 0.5f}));
    rtk_spawn(tick, RTK_VALUE(Platform, {-6, 4.25f}, {3, 0.5f}));
}

// The follower is in the fighter's scene, so it goes when the fighter does.
static void spawn_fighter(rtk_tick *tick, rtk_player player) {
    rtk_entity fighter =
        rtk_spawn(tick, RTK_VALUE(rtk_owner, player), RTK_DEFAULT(Health), RTK_DEFAULT(Hand),
                  RTK_VALUE(Body, {4 * (float)player.number - 10, 1}));
    rtk_spawn_in(tick, &fighter, RTK_VALUE(Follower, fighter));
}

static void add_fighter(rtk_tick *tick) {
    spawn_fighter(tick, rtk_read(tick, rtk_joined)->player);
}

static void remove_fighter(rtk_tick *tick) {
    rtk_destroy(tick, rtk_owned_by(tick, rtk_read(tick, rtk_left)->player, &fighters));
}

static void move(rtk_tick *tick) {
    Body *body = rtk_write(tick, Body);
    const rtk_owner *owner = rtk_read(tick, rtk_owner);
    for (uint32_t i = 0; i < tick->count; i++) {
        float speed = 6 * (float)rtk_input(tick, owner[i].player, Controls)->move;
        body[i].position.x = rtk_clamp(body[i].position.x + speed * tick->dt, -8, 8);
    }
}

static void draw_card(rtk_tick *tick) {
    Hand *hand = rtk_edit(tick, rtk_owned_by(tick, tick->sender, &fighters), Hand);
    if (hand && hand->cards.count < MOST_CARDS) {
        int32_t card = 1 + (int32_t)rtk_random_below(rtk_match_random(tick), 9);
        rtk_dyn_list_push(tick, &hand->cards, card);
    }
}

static void strike(rtk_tick *tick) {
    rtk_entity target = rtk_read(tick, Strike)->target;
    const Hand *hand = rtk_get(tick, rtk_owned_by(tick, tick->sender, &fighters), Hand);
    Health *health = rtk_edit(tick, target, Health);
    if (!hand || !health || health->points == 0) {
        return;
    }
    int32_t damage = 50;
    RTK_DYN_EACH(card, &hand->cards) {
        damage += *card;
    }
    health->points -= damage < health->points ? damage : health->points;
    rtk_emit(tick, target, RTK_DEFAULT(Struck));
    if (health->points == 0) {
        rtk_add(tick, target, RTK_DEFAULT(Dead));
        rtk_write(tick, Duel)->round++;
    }
}

static void respawn(rtk_tick *tick) {
    Dead *dead = rtk_write(tick, Dead);
    const rtk_owner *owner = rtk_read(tick, rtk_owner);
    for (uint32_t i = 0; i < tick->count; i++) {
        if (--dead[i].ticks_left == 0) {
            rtk_destroy(tick, tick->entities[i]);
            spawn_fighter(tick, owner[i].player);
        }
    }
}

void retick_game(rtk_game *game) {
    RTK_GAME(game, .name = "brawl", .max_players = 4, .input = RTK_TYPE(Controls));
    RTK_ON(game, rtk_started, build_stage);
    RTK_ON(game, rtk_joined, add_fighter);
    RTK_ON(game, rtk_left, remove_fighter, RTK_USES(fighters));
    RTK_ON(game, DrawCard, draw_card, RTK_USES(fighters), RTK_WRITE(Hand, RTK_BY_HANDLE));
    RTK_ON(game, Strike, strike, RTK_USES(fighters), RTK_WRITE(Health, RTK_BY_HANDLE),
           RTK_WRITE(Duel));
    RTK_SYSTEM(game, move, RTK_WRITE(Body), RTK_READ(rtk_owner), RTK_WITHOUT(Dead));
    RTK_SYSTEM(game, respawn, RTK_WRITE(Dead), RTK_READ(rtk_owner));
    declare_views(game);
}
