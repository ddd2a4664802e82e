// Crazy eights: play a card of the top one's suit or rank, or an eight, or draw. A queen reverses.
#include "types.hpp"

#include <utility>

namespace cards {
namespace {

RTK_QUERY(seats, RTK_WRITE(Seat), RTK_READ(rtk_owner));
RTK_QUERY(hands, RTK_WRITE(Hand), RTK_WRITE(Seat), RTK_READ(rtk_owner));

bool is_present(const rtk_tick *tick, rtk_player player) {
    return player.number != 0 && (tick->players >> (player.number - 1) & 1) != 0;
}

// ---- Every machine runs these.

void take_seat(rtk_tick *tick) {
    rtk_spawn(tick, RTK_VALUE(rtk_owner, rtk_read(tick, rtk_joined)->player), RTK_DEFAULT(Seat));
}

void count_down(rtk_tick *tick) {
    Table &table = *rtk_write(tick, Table);
    table.ticks_left -= table.ticks_left > 0;
}

void knock(rtk_tick *tick) {
    Table &table = *rtk_write(tick, Table);
    Seat *seat = rtk_edit(tick, rtk_owned_by(tick, tick->sender, &seats), Seat);
    if (seat && tick->sender != table.turn && ++seat->knocks % 2 == 0) {
        table.ticks_left /= 2;
    }
}

// ---- The rest touches hidden cards, so only the server does.

void pass_turn(rtk_tick *tick, Table &table) {
    for (uint32_t tries = 0; tries < max_players; tries++) {
        uint32_t step = table.is_reversed ? max_players - 1 : 1;
        table.turn.number = (table.turn.number + max_players - 1 + step) % max_players + 1;
        if (is_present(tick, table.turn)) {
            break;
        }
    }
    table.ticks_left = turn_ticks;
}

void draw_cards(rtk_tick *tick, Hand &hand, uint32_t count) {
    Piles &piles = *rtk_write(tick, Piles);
    for (uint32_t i = 0; i < count; i++) {
        if (piles.stock.count == 0) {
            std::swap(piles.stock, piles.discards);
            rtk_list_shuffle(&piles.stock, rtk_secret_random(tick));
        }
        if (piles.stock.count > 0) {
            rtk_list_push(&hand.cards, piles.stock.items[--piles.stock.count]);
        }
    }
}

void give_up(rtk_tick *tick, Hand &hand) {
    for (Card card : hand.cards) {
        rtk_list_push(&rtk_write(tick, Piles)->discards, card);
    }
    hand = {};
}

// A leaver's entity lasts to the end of the phase, and any card put in its hand would go with it.
Hand *hand_of(rtk_tick *tick, rtk_player player) {
    rtk_entity seat = rtk_owned_by(tick, player, &hands);
    return is_present(tick, player) ? rtk_edit(tick, seat, Hand) : nullptr;
}

void unpack(rtk_tick *tick) {
    for (uint8_t i = 0; i < deck_size; i++) {
        Card card{static_cast<Suit>(i / 13), static_cast<uint8_t>(i % 13 + 1)};
        if (card != rtk_read(tick, Table)->top) {
            rtk_list_push(&rtk_write(tick, Piles)->discards, card);
        }
    }
}

void deal_in(rtk_tick *tick) {
    Hand hand{};
    draw_cards(tick, hand, hand_size);
    rtk_add(tick, tick->entities[0], RTK_COPY(Hand, &hand));
}

void leave_seat(rtk_tick *tick) {
    rtk_entity seat = rtk_owned_by(tick, rtk_read(tick, rtk_left)->player, &hands);
    if (Hand *hand = rtk_edit(tick, seat, Hand)) {
        give_up(tick, *hand);
    }
    rtk_destroy(tick, seat);
}

void win_round(rtk_tick *tick, Table &table) {
    table.wins[table.turn.number - 1]++;
    rtk_reach(tick, "round-won");
    for (uint32_t number = 1; number <= max_players; number++) {
        if (Hand *hand = hand_of(tick, {number})) {
            give_up(tick, *hand);
            draw_cards(tick, *hand, hand_size);
        }
    }
}

void play(rtk_tick *tick) {
    Table &table = *rtk_write(tick, Table);
    Hand *hand = hand_of(tick, tick->sender);
    if (tick->sender != table.turn || !hand || hand->cards.count == 0) {
        return;
    }
    uint32_t place = rtk_read(tick, Play)->place % hand->cards.count;
    Card card = hand->cards.items[place];
    if (!fits(card, table.top)) {
        rtk_reach(tick, "card-refused");
        return;
    }
    rtk_reach(tick, "card-played");
    rtk_list_remove(&hand->cards, place);
    rtk_list_push(&rtk_write(tick, Piles)->discards, table.top);
    table.top = card;
    table.is_reversed ^= card.rank == reversing_rank;
    if (hand->cards.count == 0) {
        win_round(tick, table);
    }
    pass_turn(tick, table);
}

void draw_and_pass(rtk_tick *tick, Table &table) {
    if (Hand *hand = hand_of(tick, table.turn)) {
        draw_cards(tick, *hand, 1);
    }
    pass_turn(tick, table);
}

void draw(rtk_tick *tick) {
    Table &table = *rtk_write(tick, Table);
    if (tick->sender == table.turn) {
        draw_and_pass(tick, table);
    }
}

void end_slow_turn(rtk_tick *tick) {
    Table &table = *rtk_write(tick, Table);
    if (tick->players != 0 && (table.ticks_left == 0 || !is_present(tick, table.turn))) {
        draw_and_pass(tick, table);
    }
}

void count_cards(rtk_tick *tick) {
    const Piles &piles = *rtk_read(tick, Piles);
    uint32_t total = 1 + piles.stock.count + piles.discards.count;
    for (rtk_rows row = rtk_each(tick, &hands); rtk_next_one(&row);) {
        total += rtk_write(&row, Seat)->cards = rtk_read(&row, Hand)->cards.count;
    }
    rtk_require(tick, total == deck_size, "there are %u cards in the game", total);
}

} // namespace

void declare_rules(rtk_game *game) {
    rtk_set_audience(game, RTK_TYPE(Hand), RTK_AUDIENCE_OWNER);
    rtk_set_audience(game, RTK_TYPE(Piles), RTK_AUDIENCE_SERVER);
    RTK_ON(game, rtk_joined, take_seat);
    RTK_ON(game, Knock, knock, RTK_WRITE(Table), RTK_USES(seats));
    RTK_SYSTEM(game, count_down, RTK_WRITE(Table));

    RTK_ON(game, rtk_started, unpack, RTK_ON_SERVER, RTK_READ(Table), RTK_WRITE(Piles));
    RTK_ON(game, rtk_spawned, deal_in, RTK_ON_SERVER, RTK_WITH(Seat), RTK_WRITE(Piles));
    RTK_ON(game, rtk_left, leave_seat, RTK_ON_SERVER, RTK_WRITE(Piles), RTK_USES(hands));
    RTK_ON(game, Play, play, RTK_ON_SERVER, RTK_WRITE(Table), RTK_WRITE(Piles), RTK_USES(hands));
    RTK_ON(game, Draw, draw, RTK_ON_SERVER, RTK_WRITE(Table), RTK_WRITE(Piles), RTK_USES(hands));
    RTK_SYSTEM(game, end_slow_turn, RTK_ON_SERVER, RTK_FLUSH, RTK_WRITE(Table), RTK_WRITE(Piles),
               RTK_USES(hands));
    RTK_SYSTEM(game, count_cards, RTK_ON_SERVER, RTK_READ(Piles), RTK_USES(hands));
}

} // namespace cards

void retick_game(rtk_game *game) {
    RTK_GAME(game, .name = "cards", .max_players = cards::max_players, .tick_rate = 30);
    cards::declare_rules(game);
    cards::declare_views(game);
}
