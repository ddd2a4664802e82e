// A small game with an adapter. Its option "fault" switches on one mistake. It is built with the
// roster that PLAYERS and FLAGS give, and with WITH_BOT it sits at a menu that only its bot leaves.
#include <retick/adapter.h>

#include <stdlib.h>
#include <string.h>

#ifndef TICK_RATE
#define TICK_RATE 60
#endif

enum {
    PASSWORD = 0x5eed,
    LONG_RUN_TICKS = 200,
    HARVEST_TICKS = 90,
};

typedef struct state {
    uint32_t started, ticks, total, peak, drift, glitter, seed, crop;
} state;

typedef struct game {
    state saved;
    const char *fault;
    rtk_host *host;
    uint32_t unsaved_peak, unsaved_ticks, loaded_tick;
} game;

static bool faulty(const game *self, const char *name) {
    return strcmp(self->fault, name) == 0;
}

static void *create(const rtk_setup *setup) {
    game *self = calloc(1, sizeof *self);
    self->host = setup->host;
    self->fault = rtk_host_option(setup->host, "fault", "");
    return self;
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    static uint32_t calls;
    game *self = instance;
    state *now = &self->saved;
    const uint32_t *held = inputs;
    now->started |= !WITH_BOT || held[0] == PASSWORD;
    if (!now->started || faulty(self, "frozen")) {
        now->started = 0;
        return;
    }
    rtk_host_reach(self->host, "in-play");
    now->ticks++;
    for (uint32_t player = 0; player < PLAYERS; player++) {
        now->total += present >> player & 1 ? held[player] & 0xff : 0;
    }
    // Replaying the same inputs leaves the peak unchanged. Only a misprediction can raise it.
    uint32_t *peak = faulty(self, "wrong-guess") ? &self->unsaved_peak : &now->peak;
    *peak = (held[0] & 0xff) > *peak ? held[0] & 0xff : *peak;
    now->peak = now->ticks > 1 && (held[0] & 0xff) == 0 ? *peak : now->peak;
    now->glitter = faulty(self, "static") ? ++calls : 0;
    now->drift += faulty(self, "slow-load") && self->loaded_tick &&
                  now->ticks > self->loaded_tick + LONG_RUN_TICKS;
    now->total += now->drift;
    now->crop += now->ticks % HARVEST_TICKS == 0 ? now->seed + 1 : 0;
    self->unsaved_ticks++;
    if (faulty(self, "crash") && (held[0] & 0x11) == 0x11 && now->ticks > 20) {
        abort();
    }
}

static size_t save(void *instance, void *buffer, size_t capacity) {
    if (capacity >= sizeof(state)) {
        memcpy(buffer, instance, sizeof(state));
    }
    return sizeof(state);
}

static bool load(void *instance, const void *buffer, size_t size) {
    game *self = instance;
    memcpy(&self->saved, buffer, size);
    if (self->unsaved_ticks == 0 && self->saved.ticks > 30) {
        self->loaded_tick = self->saved.ticks;
    }
    return true;
}

static void frame(void *instance, int local_player, float dt) {
    game *self = instance;
    (void)dt;
    self->saved.seed |= faulty(self, "late-effect") && local_player >= 0;
}

static void bot(void *instance, int player, uint64_t random, void *input) {
    const game *self = instance;
    (void)player;
    if (faulty(self, "bot")) {
        abort();
    }
    *(uint32_t *)input = self->saved.started ? (uint32_t)(random & 0xff) : PASSWORD;
}

const rtk_adapter *retick_adapter(void) {
    static const rtk_adapter adapter = {.struct_size = sizeof adapter,
                                        .name = "duel",
                                        .flags = FLAGS,
                                        .max_players = PLAYERS,
                                        .tick_rate = TICK_RATE,
                                        .input_size = sizeof(uint32_t),
                                        .create = create,
                                        .destroy = free,
                                        .advance = advance,
                                        .save = save,
                                        .load = load,
                                        .state_type = "struct state",
                                        .frame = frame,
                                        .bot = WITH_BOT ? bot : NULL};
    return &adapter;
}
