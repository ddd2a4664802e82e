// A game with an adapter: each player adds its input to a counter.
#include "faults.h"

#include <retick/adapter.h>

typedef struct state {
    uint32_t tick, tainted, sums[4];
    const uint32_t *pointer;
} state;

static state game;
static uint32_t slot_count;
static rtk_host *host;

static void *create(const rtk_setup *setup) {
    host = setup->host;
    slot_count = setup->players;
    fault = rtk_host_option(host, "fault", "none");
    game = (state){.pointer = has("pointer") ? &calls : NULL};
    if (has("create")) {
        abort();
    }
    return &game;
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    (void)instance;
    for (uint32_t slot = 0; slot < slot_count; slot++) {
        game.sums[slot] += present >> slot & 1 ? ((const uint16_t *)inputs)[slot] : 0;
    }
    rtk_host_phase(host, "taint");
    game.tainted = taint(++game.tick) + (game.pointer ? *game.pointer == 0 : 0);
    rtk_host_require(host, !has("invariant") || game.tick < 100, "the match is short");
}

static size_t save(void *instance, void *buffer, size_t capacity) {
    if (capacity >= sizeof game) {
        memcpy(buffer, instance, sizeof game);
    }
    return sizeof game;
}

static bool load(void *instance, const void *buffer, size_t size) {
    memcpy(instance, buffer, size);
    if (has("load") && game.tick >= 100) {
        abort();
    }
    return true;
}

static void describe(void *instance, rtk_visitor *visitor) {
    (void)instance;
    rtk_visit_int(visitor, "tainted", game.tainted);
    for (uint32_t slot = 0; slot < slot_count; slot++) {
        rtk_visit_enter(visitor, "players", (int)slot);
        rtk_visit_int(visitor, "sum", game.sums[slot]);
        rtk_visit_leave(visitor);
    }
}

static void frame(void *instance, int player, float dt) {
    (void)instance, (void)player;
    frames += game.tick >= 100 ? (uint32_t)(dt * 1e6f) : 0;
}

const rtk_adapter *retick_adapter(void) {
    static const rtk_adapter adapter = {.struct_size = sizeof adapter,
                                        .name = "counters",
                                        .max_players = 4,
                                        .input_size = 2,
                                        .create = create,
                                        .advance = advance,
                                        .save = save,
                                        .load = load,
                                        .describe = describe,
                                        .frame = frame};
    return &adapter;
}
