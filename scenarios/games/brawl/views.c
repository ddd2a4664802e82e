// What a view can read besides its own entity: other entities, ownership, and the confirmed world.
#include "types.h"

typedef struct {
    float flash; // from 1 at a hit down to 0
} Glow;
RTK_LOCAL_FIELDS(Glow, Body, RTK_FIELD(flash));

typedef struct {
    uint32_t count;
} Fallen;
RTK_LOCAL_SINGLETON(Fallen, RTK_FIELD(count));

static void read_keys(rtk_sample *sample) {
    const bool *down = sample->devices->down;
    rtk_write(sample, Controls)->move = (int8_t)(down[RTK_KEY_RIGHT] - down[RTK_KEY_LEFT]);
}

static void draw_sky(rtk_frame *frame) {
    rtk_draw_clear(frame, 0x30405cff);
    rtk_look_at(frame, rtk_v2(0, 0), 14);
}

static void draw_platform(rtk_frame *frame) {
    const Platform *platform = rtk_read(frame, Platform);
    rtk_draw_rect(frame, platform->center, platform->size, 0x8a9a70ff);
}

// ---- Other entities

RTK_QUERY(platforms, RTK_READ(Platform));

// It falls on the highest platform below the fighter.
static void draw_shadow(rtk_frame *frame) {
    rtk_vec2 position = rtk_read(frame, Body)->position;
    float ground = -100;
    for (rtk_rows row = rtk_each(frame, &platforms); rtk_next_one(&row);) {
        const Platform *platform = rtk_read(&row, Platform);
        float top = platform->center.y + platform->size.y / 2;
        if (rtk_abs(position.x - platform->center.x) < platform->size.x / 2 && top <= position.y) {
            ground = rtk_max(ground, top);
        }
    }
    rtk_draw_ellipse(frame, rtk_v2(position.x, ground), rtk_v2(0.5f, 0.1f), 0x00000080);
}

// rtk_get gives the leader as of the latest tick, or NULL if it is gone.
static void draw_follower(rtk_frame *frame) {
    const Body *leader = rtk_get(frame, rtk_read(frame, Follower)->leader, Body);
    if (leader) {
        rtk_draw_circle(frame, rtk_v2_add(leader->position, rtk_v2(-0.8f, 0.3f)), 0.15f,
                        0x90e0ffff);
    }
}

// ---- Predicted and confirmed

static void start_flash(rtk_frame *frame) {
    rtk_write(frame, Glow)->flash = 1;
}

// It moves as predicted, but is drawn as alive until the server has confirmed its death.
static void draw_fighter(rtk_frame *frame) {
    Glow *glow = rtk_write(frame, Glow);
    bool is_mine = rtk_same_player(rtk_read(frame, rtk_owner)->player, frame->player);
    rtk_draw_circle(frame, rtk_read(frame, Body)->position, 0.5f,
                    rtk_color_lerp(is_mine ? 0xffd840ff : 0xd0d0d0ff, 0xff3030ff, glow->flash));
    glow->flash = rtk_max(glow->flash - 4 * frame->dt, 0);
}

static void draw_corpse(rtk_frame *frame) {
    rtk_draw_ellipse(frame, rtk_read(frame, Body)->position, rtk_v2(0.6f, 0.2f), 0x606060ff);
}

static void draw_bar(rtk_frame *frame, const Health *health, rtk_color color) {
    rtk_vec2 above = rtk_v2_add(rtk_read(frame, Body)->position, rtk_v2(0, 0.9f));
    rtk_draw_rect(frame, above, rtk_v2((float)health->points / FULL_HEALTH, 0.15f), color);
}

// Grey shows the damage that the server hasn't confirmed yet.
static void draw_health(rtk_frame *frame) {
    draw_bar(frame, rtk_verified(frame, Health), 0x909090ff);
    draw_bar(frame, rtk_read(frame, Health), 0xe04040ff);
}

// A card is shown only once it is certain, because a misprediction may have drawn another.
static void show_cards(rtk_frame *frame) {
    rtk_vec2 corner = rtk_v2(160, 52);
    rtk_draw_on_screen(frame);
    RTK_DYN_EACH(card, &rtk_read(frame, Hand)->cards) {
        rtk_draw_text(frame, corner, 24, 0xffd840ff, "+%d", *card);
        corner.x += 40;
    }
}

static void count_fallen(rtk_frame *frame) {
    rtk_write(frame, Fallen)->count++;
}

static void show_round(rtk_frame *frame) {
    rtk_draw_on_screen(frame);
    rtk_draw_text(frame, rtk_v2(16, 16), 24, 0xffffffff, "Round %u, %u fallen",
                  rtk_read(frame, Duel)->round, rtk_read(frame, Fallen)->count);
}

// ---- Widgets

static void offer_card(rtk_frame *frame) {
    uint32_t held = rtk_read(frame, Hand)->cards.count;
    char label[32];
    rtk_text_set(label, "Draw (%u left)", MOST_CARDS - held);
    rtk_widget_desc button = {.struct_size = sizeof button,
                              .area = {16, 52, 128, 32},
                              .label = label,
                              .name = "Draw",
                              .disabled = held == MOST_CARDS};
    if (rtk_add_widget(frame, &button)) {
        rtk_send(frame, RTK_DEFAULT(DrawCard));
    }
}

// Each opponent has a button of its own, though all have the same label.
static void offer_strike(rtk_frame *frame) {
    rtk_vec2 position = rtk_read(frame, Body)->position, at;
    if (rtk_world_to_screen(rtk_frame_screen(frame), rtk_v3(position.x, position.y + 2, 0), &at) &&
        rtk_button(frame, rtk_rect_at(at.x - 40, at.y, 80, 28), "Strike")) {
        rtk_send(frame, RTK_VALUE(Strike, frame->entity));
    }
}

void declare_views(rtk_game *game) {
    rtk_set_sampler(game, read_keys);
    RTK_LOCAL_ON(game, Struck, start_flash, RTK_WITH(Body), RTK_WRITE(Glow));
    RTK_LOCAL_ON(game, rtk_destroyed, count_fallen, RTK_ONCE_VERIFIED, RTK_WITH(Dead),
                 RTK_WRITE(Fallen));
    RTK_VIEW(game, draw_sky);
    RTK_VIEW(game, draw_platform, RTK_READ(Platform));
    RTK_VIEW(game, draw_shadow, RTK_READ(Body), RTK_USES(platforms));
    RTK_VIEW(game, draw_follower, RTK_READ(Follower));
    RTK_VIEW(game, draw_fighter, RTK_READ(Body), RTK_READ(rtk_owner), RTK_WRITE(Glow),
             RTK_WITHOUT(Dead, RTK_VERIFIED));
    RTK_VIEW(game, draw_corpse, RTK_READ(Body), RTK_WITH(Dead, RTK_VERIFIED));
    RTK_VIEW(game, draw_health, RTK_READ(Body), RTK_READ(Health), RTK_READ(Health, RTK_VERIFIED));
    RTK_VIEW(game, show_cards, RTK_READ(Hand, RTK_VERIFIED), RTK_WITH_OWNERSHIP);
    RTK_VIEW(game, show_round, RTK_READ(Duel, RTK_VERIFIED));
    RTK_VIEW(game, offer_card, RTK_READ(Hand), RTK_WITH_OWNERSHIP);
    RTK_VIEW(game, offer_strike, RTK_READ(Body), RTK_WITHOUT(Dead), RTK_WITHOUT_OWNERSHIP);
}
