// A fight behind a title screen, with all state in globals. The fault: fighters sway by a timer
// that keeps its last value from the title screen, which an instance that loads the fight never
// saw.
#include "zoo.h"

static struct Match {
    int32_t fighting, ticks;
    struct {
        int32_t x, sway;
    } fighters[PLAYERS];
} match;
PLAIN_SAVES(struct Match)

static int32_t blink_timer;

static void *create(const rtk_setup *setup) {
    memset(&match, 0, sizeof match);
    return &match;
}

static void destroy(void *game) {}

static void advance(void *game, const void *inputs, uint64_t present) {
    match.ticks++;
    if (!match.fighting) {
        blink_timer = match.ticks;
        for (int p = 0; p < PLAYERS; p++) {
            match.fighting |= ((const uint8_t *)inputs)[p] == START;
        }
        return;
    }
    for (int p = 0; p < PLAYERS; p++) {
        match.fighters[p].x = wrap(match.fighters[p].x + steering(inputs, p), 384);
        match.fighters[p].sway = (match.ticks + (FAULTY ? blink_timer : 0)) % 64;
    }
}

static void bot(void *game, int player, uint64_t random, void *input) {
    *(uint8_t *)input = match.fighting ? (uint8_t)(random & (LEFT | RIGHT)) : START;
}

ADAPTER(0, .state_type = "struct Match", .bot = bot)
