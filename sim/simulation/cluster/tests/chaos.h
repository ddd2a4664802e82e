// What the tests share with the chaos game: its input and its command.
#ifndef RETICK_CLUSTER_TESTS_CHAOS_H
#define RETICK_CLUSTER_TESTS_CHAOS_H

#include <stdint.h>

typedef enum chaos_move {
    CHAOS_REST,
    CHAOS_SPAWN,
    CHAOS_SPAWN_MARKED,
    CHAOS_DESTROY,
    CHAOS_MARK,
    CHAOS_UNMARK,
    CHAOS_ADD_BODY,
    CHAOS_REMOVE_BODY,
    CHAOS_PING, // twice over while the number of entities is odd
    CHAOS_ANNOUNCE,
    CHAOS_MOVE_COUNT
} chaos_move;

// The move is made when the input changes, and now and then while it is held, so that a
// misprediction has effects too. `target` picks one of the existing entities.
typedef struct Controls {
    uint8_t move, target, value;
} Controls;

// Makes a move once.
typedef struct Order {
    Controls what;
} Order;

#endif
