// A game with an adapter, as release 1.0 had it written.
#include <retick/adapter.h>

#include <stdlib.h>
#include <string.h>

typedef struct beads {
    int64_t rods[2], total;
} beads;

typedef struct abacus {
    beads state;
    rtk_host *host;
} abacus;

static void *create(const rtk_setup *setup) {
    abacus *game = calloc(1, sizeof *game);
    if (game) {
        game->host = setup->host;
    }
    return game;
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    static int64_t unsaved_total;
    abacus *game = instance;
    rtk_host_phase(game->host, "slide");
    for (int rod = 0; rod < 2; rod++) {
        int64_t moved = present >> rod & 1 ? ((const uint8_t *)inputs)[rod] : 0;
        game->state.rods[rod] += moved;
        unsaved_total += moved;
    }
    rtk_host_phase(game->host, "count");
    game->state.total = FAULTY ? unsaved_total : game->state.rods[0] + game->state.rods[1];
    rtk_host_require(game->host, game->state.total >= 0, "the total is never negative");
}

static size_t save(void *instance, void *buffer, size_t capacity) {
    if (capacity >= sizeof(beads)) {
        memcpy(buffer, &((abacus *)instance)->state, sizeof(beads));
    }
    return sizeof(beads);
}

static bool load(void *instance, const void *buffer, size_t size) {
    return size == sizeof(beads) && memcpy(&((abacus *)instance)->state, buffer, size);
}

static void describe(void *instance, rtk_visitor *visitor) {
    const beads *state = &((abacus *)instance)->state;
    for (int rod = 0; rod < 2; rod++) {
        rtk_visit_enter(visitor, "rods", rod);
        rtk_visit_int(visitor, "beads", state->rods[rod]);
        rtk_visit_leave(visitor);
    }
    rtk_visit_int(visitor, "total", state->total);
}

const rtk_adapter *retick_adapter(void) {
    static const rtk_adapter adapter = {
        sizeof adapter, "abacus", 0, 1, 2, 1, 60, create, free, advance, save, load, NULL, describe,
    };
    return &adapter;
}
