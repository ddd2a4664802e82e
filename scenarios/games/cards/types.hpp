// The state of a game of crazy eights, and who may see it.
#pragma once

#include <retick/retick.h>

#include <array>

namespace cards {

constexpr uint32_t max_players = 4, deck_size = 52, hand_size = 5, turn_ticks = 60;
constexpr uint8_t wild_rank = 8, reversing_rank = 12;

enum class Suit : uint8_t {
    clubs,
    diamonds,
    hearts,
    spades
};

struct Card {
    Suit suit = Suit::clubs;
    uint8_t rank = 1;
    bool operator==(const Card &) const = default;
};
RTK_STRUCT(Card, RTK_FIELD(suit, .names = "clubs diamonds hearts spades", .min = 0, .max = 3),
           RTK_FIELD(rank, .min = 1, .max = 13));

// Everyone sees the table, and how many cards each seat holds.
struct Table {
    Card top;
    rtk_player turn; // nobody, until someone joins
    uint32_t ticks_left = turn_ticks;
    bool is_reversed;
    std::array<uint32_t, max_players> wins;
};
RTK_SINGLETON(Table, RTK_FIELD(top, .type = RTK_TYPE(Card)), RTK_FIELD(turn), RTK_FIELD(ticks_left),
              RTK_FIELD(is_reversed), RTK_ARRAY_FIELD(wins));

struct Seat {
    uint32_t cards;
    uint32_t knocks;
};
RTK_COMPONENT(Seat, RTK_FIELD(cards), RTK_FIELD(knocks));

// A hand is for its owner alone, and the piles are for the server.
struct Hand {
    RTK_LIST(Card, deck_size) cards;
};
RTK_COMPONENT(Hand, RTK_LIST_FIELD(cards, .type = RTK_TYPE(Card)));

struct Piles {
    RTK_LIST(Card, deck_size) stock, discards;
};
RTK_SINGLETON(Piles, RTK_LIST_FIELD(stock, .type = RTK_TYPE(Card)),
              RTK_LIST_FIELD(discards, .type = RTK_TYPE(Card)));

// By its place in the hand, so that a bot's random command is often a legal one.
struct Play {
    uint8_t place;
};
RTK_COMMAND(Play, RTK_FIELD(place, .min = 0, .max = deck_size - 1));
RTK_EMPTY_COMMAND(Draw);
// Hurries the player whose turn it is.
RTK_EMPTY_COMMAND(Knock);

inline bool fits(Card card, Card top) {
    return card.rank == wild_rank || card.rank == top.rank || card.suit == top.suit;
}

void declare_rules(rtk_game *game);
void declare_views(rtk_game *game);

} // namespace cards
