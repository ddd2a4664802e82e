// An adapter that writes its calls in the journal, and has the quirks that a test gives it.
#ifndef RETICK_TESTS_TOY_ADAPTER_H
#define RETICK_TESTS_TOY_ADAPTER_H

#include "rig/rig.h"

#include <retick/adapter.h>

#include <string.h>

// Each way of comparing two toys looks at a cell of its own. A save has them all.
enum {
    HASHED_CELL,
    DESCRIBED_CELL,
    READ_CELL,
    PLAIN_CELL,
    TOY_CELLS
};

typedef struct Toy {
    uint8_t cells[TOY_CELLS];
    rtk_host *host;
} Toy;

static struct {
    bool cannot_start, refuses_loads, says_saves, describes_more;
    size_t save_bytes, growth_bytes; // the size of a save, and how much each call adds to that
    uint8_t load_adds[TOY_CELLS], save_adds[TOY_CELLS];
    void (*in_advance)(rtk_host *host);
    void (*in_load)(rtk_host *host);
} quirks = {.save_bytes = TOY_CELLS};

// The latest instance.
static Toy *toy;

static inline void *toy_create(const rtk_setup *setup) {
    static Toy toys[16];
    static size_t created;
    say("create:%d/%u", (int)setup->seed, setup->players);
    toy = &toys[created++ % COUNT(toys)];
    *toy = (Toy){.host = setup->host};
    return quirks.cannot_start ? NULL : toy;
}

static inline void toy_destroy(void *instance) {
    cr_expect_not_null(instance);
    say("destroy");
}

static inline void toy_advance(void *instance, const void *inputs, uint64_t present) {
    Toy *self = instance;
    const uint8_t *input = inputs;
    self->cells[PLAIN_CELL] += input[0];
    say("%s:%d/%d%d%d", rtk_host_is_replay(self->host) ? "replay" : "advance", (int)present,
        input[0], input[1], input[2]);
    if (quirks.in_advance) {
        quirks.in_advance(self->host);
    }
}

static inline size_t toy_save(void *instance, void *buffer, size_t capacity) {
    Toy *self = instance;
    size_t size = quirks.save_bytes += quirks.growth_bytes;
    cr_assert_not_null(buffer);
    if (quirks.says_saves) {
        say("save:%zu", capacity);
    }
    if (size <= capacity) {
        memcpy(buffer, self->cells, size < TOY_CELLS ? size : TOY_CELLS);
        for (int i = 0; i < TOY_CELLS; i++) {
            self->cells[i] += quirks.save_adds[i];
        }
    }
    return size;
}

static inline bool toy_load(void *instance, const void *buffer, size_t size) {
    Toy *self = instance;
    cr_assert_not_null(buffer);
    say("load:%zu", size);
    for (size_t i = 0; i < size && i < TOY_CELLS; i++) {
        self->cells[i] = (uint8_t)(((const uint8_t *)buffer)[i] + quirks.load_adds[i]);
    }
    if (quirks.in_load) {
        quirks.in_load(self->host);
    }
    return !quirks.refuses_loads;
}

static inline uint64_t toy_hash(void *instance) {
    return ((Toy *)instance)->cells[HASHED_CELL];
}

static inline void toy_describe(void *instance, rtk_visitor *visitor) {
    rtk_visit_int(visitor, "cell", ((Toy *)instance)->cells[DESCRIBED_CELL]);
    if (quirks.describes_more) {
        rtk_visit_int(visitor, "more", 1);
    }
}

static inline void toy_frame(void *instance, int local_player, float dt) {
    cr_expect_not_null(instance);
    say("frame:%d/%g", local_player, dt);
}

static inline void destroy_toy_game(void *game) {
    rtk_game_destroy(game);
}

// Takes the adapter's optional parts, and the host's. The match has two of three player slots.
static inline const rtk_game *build_toy(rtk_adapter adapter, rtk_build_desc desc) {
    adapter.struct_size = sizeof adapter;
    adapter.max_players = 3;
    adapter.input_size = 1;
    adapter.create = toy_create;
    adapter.advance = toy_advance;
    adapter.save = toy_save;
    adapter.load = toy_load;
    desc.struct_size = sizeof desc;
    desc.adapter = &adapter;
    desc.players = 2;
    rtk_game *game;
    cr_assert_eq(rtk_game_build(&desc, &game), RTK_OK);
    on_close(destroy_toy_game, game);
    return game;
}

#define TOY_GAME(...) build_toy((rtk_adapter){__VA_ARGS__}, (rtk_build_desc){0})

// Leaves the journal empty.
static inline rtk_match *start_toy(rtk_match_desc desc) {
    rtk_match *match = create_match(desc);
    take_said();
    return match;
}

// Runs this tick, with player 1 alone holding this input.
static inline void step_toy(rtk_match *match, uint32_t tick, uint8_t input) {
    step_with(match, &(rtk_record){sizeof(rtk_record), tick, 1, .inputs = (uint8_t[]){input, 9}});
}

#endif
