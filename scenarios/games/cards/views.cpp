// What a player sees of the cards, and the keys that play them.
#include "types.hpp"

namespace cards {
namespace {

constexpr rtk_color black = 0x202020ff, red = 0xd02020ff;

void draw_card(rtk_frame *frame, rtk_vec2 corner, Card card) {
    bool is_red = card.suit == Suit::diamonds || card.suit == Suit::hearts;
    rtk_draw_text(frame, corner, 1, is_red ? red : black, "%u%c", card.rank,
                  "CDHS"[static_cast<int>(card.suit)]);
}

void show_table(rtk_frame *frame) {
    draw_card(frame, {0, 0}, rtk_read(frame, Table)->top);
}

// No other hand is on this machine.
void show_hand(rtk_frame *frame) {
    rtk_vec2 corner{-6, -4};
    for (Card card : rtk_read(frame, Hand)->cards) {
        draw_card(frame, corner, card);
        corner += {1.5f, 0};
    }
}

void read_keys(rtk_frame *frame) {
    const bool *pressed = frame->devices->pressed;
    for (uint8_t place = 0; place < 9; place++) {
        if (pressed['1' + place]) {
            rtk_send(frame, RTK_VALUE(Play, place));
        }
    }
    if (pressed[uint8_t{' '}]) {
        rtk_send(frame, RTK_DEFAULT(Draw));
    }
    if (pressed[uint8_t{'k'}]) {
        rtk_send(frame, RTK_DEFAULT(Knock));
    }
}

} // namespace

void declare_views(rtk_game *game) {
    RTK_VIEW(game, show_table, RTK_READ(Table));
    RTK_VIEW(game, show_hand, RTK_READ(Hand));
    RTK_VIEW(game, read_keys);
}

} // namespace cards
