// Draws the match: its fighters, shots and pickups, and what the player needs to know of them.
#include "types.h"

static const char *item_name(uint8_t item) {
    return item == ITEM_MEDKIT ? "medkit" : "shield";
}

static void follow_own_fighter(rtk_frame *frame) {
    rtk_look_at(frame, rtk_read(frame, Body)->position, 24);
}

// The query's rows are blended as the fighters' own views get them, so shadows stay attached.
static void draw_shadows(rtk_frame *frame) {
    rtk_vec2 lamp = rtk_read(frame, Body)->position;
    for (rtk_rows rows = rtk_each(frame, &fighters); rtk_next(&rows);) {
        const Body *body = rtk_read(&rows, Body);
        for (uint32_t i = 0; i < rows.count; i++) {
            rtk_vec2 away = rtk_v2_scale(rtk_v2_sub(body[i].position, lamp), 0.2f);
            rtk_draw_line(frame, body[i].position, rtk_v2_add(body[i].position, away),
                          2 * FIGHTER_RADIUS, 0x00000060);
        }
    }
}

static void draw_pickup(rtk_frame *frame) {
    rtk_color color = rtk_read(frame, Pickup)->item == ITEM_MEDKIT ? 0x40e060ff : 0x40c0ffff;
    rtk_draw_rect(frame, rtk_read(frame, Body)->position, rtk_v2(0.6f, 0.6f), color);
}

static void draw_fighter(rtk_frame *frame, rtk_color color) {
    const Body *body = rtk_read(frame, Body);
    rtk_vec2 muzzle = rtk_v2_add(body->position, toward(body->heading, 1.2f));
    rtk_draw_circle(frame, body->position, FIGHTER_RADIUS, color);
    rtk_draw_line(frame, body->position, muzzle, 0.2f, color);
    if (rtk_read(frame, Fighter)->shield_ticks > 0) {
        rtk_draw_circle(frame, body->position, 1.4f, 0x40c0ff60);
    }
}

static void draw_own_fighter(rtk_frame *frame) {
    draw_fighter(frame, 0x4080ffff);
}

static void draw_enemy(rtk_frame *frame) {
    draw_fighter(frame, 0xff6040ff);
}

static void draw_shot(rtk_frame *frame) {
    float radius = rtk_read(frame, Shot)->kind == WEAPON_ROCKET ? 0.3f : 0.1f;
    rtk_draw_circle(frame, rtk_read(frame, Body)->position, radius, 0xffe080ff);
}

static void draw_bar(rtk_frame *frame, const Fighter *fighter, rtk_color color) {
    rtk_vec2 above = rtk_v2_add(rtk_read(frame, Body)->position, rtk_v2(0, 1.2f));
    rtk_draw_rect(frame, above, rtk_v2(2 * (float)fighter->health / FULL_HEALTH, 0.2f), color);
}

// Damage that is only predicted shows pale, until the server confirms it or takes it back.
static void draw_health(rtk_frame *frame) {
    draw_bar(frame, rtk_verified(frame, Fighter), 0xffffff80);
    draw_bar(frame, rtk_read(frame, Fighter), 0x40e060ff);
}

static void draw_inventory(rtk_frame *frame) {
    const Inventory *inventory = rtk_read(frame, Inventory);
    rtk_draw_on_screen(frame);
    for (uint32_t i = 0; i < inventory->items.count; i++) {
        rtk_draw_text(frame, rtk_v2(1100, 600 + 24 * (float)i), 20, 0xffffffff, "%u: %s", i + 1,
                      item_name(inventory->items.items[i]));
    }
}

static void draw_score(rtk_frame *frame) {
    uint32_t player = rtk_verified(frame, rtk_owner)->player.number;
    const Seat *seat = rtk_verified(frame, Seat);
    rtk_draw_on_screen(frame);
    rtk_draw_text(frame, rtk_v2(20, 10 * (float)player), 10, 0xffffffff, "Player %u  %u/%u", player,
                  seat->kills, seat->deaths);
}

void declare_views(rtk_game *game) {
    RTK_VIEW(game, follow_own_fighter, RTK_READ(Body), RTK_WITH(Fighter), RTK_WITH_OWNERSHIP);
    RTK_VIEW(game, draw_shadows, RTK_READ(Body), RTK_WITH(Lamp), RTK_USES(fighters));
    RTK_VIEW(game, draw_pickup, RTK_READ(Body), RTK_READ(Pickup));
    RTK_VIEW(game, draw_enemy, RTK_READ(Body), RTK_READ(Fighter), RTK_WITHOUT_OWNERSHIP);
    RTK_VIEW(game, draw_own_fighter, RTK_READ(Body), RTK_READ(Fighter), RTK_WITH_OWNERSHIP);
    RTK_VIEW(game, draw_shot, RTK_READ(Body), RTK_READ(Shot));
    RTK_VIEW(game, draw_health, RTK_READ(Body), RTK_READ(Fighter), RTK_READ(Fighter, RTK_VERIFIED));
    RTK_VIEW(game, draw_inventory, RTK_READ(Inventory), RTK_WITH_OWNERSHIP);
    RTK_VIEW(game, draw_score, RTK_READ(Seat, RTK_VERIFIED), RTK_READ(rtk_owner, RTK_VERIFIED));
}
