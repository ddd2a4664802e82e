// A lockstep game with a large heap, of which each tick changes little. Its options:
//
//     provinces  how many blocks of 256 bytes it has; 1,048,576 make 256 MiB
//     changes    how many of them a tick writes, apart from those that the players pick
//     fault      "rand": at tick 30, one province far into the list gets a number from `rand`
//                "frame": frames after tick 30 add to that province's grain, which ticks then read
//
// With FAULTY_SAVES it is a rollback game instead, whose saves leave out the provinces.
#include <retick/adapter.h>

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#ifndef FAULTY_SAVES
#define FAULTY_SAVES 0
#endif

enum {
    PLAYERS = 2,
    FAULTY_TICK = 30,
};

struct Province {
    struct Province *neighbour;
    uint32_t owner, grain;
    uint32_t harvests[60];
};

struct Realm {
    uint32_t tick, random, count, changes;
    bool calls_rand, frames_write;
    struct Province **provinces;
};

static uint32_t number_option(const rtk_setup *setup, const char *key, const char *fallback) {
    return (uint32_t)strtoul(rtk_host_option(setup->host, key, fallback), NULL, 10);
}

static void *create(const rtk_setup *setup) {
    struct Realm *realm = calloc(1, sizeof *realm);
    realm->random = (uint32_t)setup->seed;
    realm->count = number_option(setup, "provinces", "1024");
    realm->changes = number_option(setup, "changes", "4");
    realm->calls_rand = strcmp(rtk_host_option(setup->host, "fault", ""), "rand") == 0;
    realm->frames_write = strcmp(rtk_host_option(setup->host, "fault", ""), "frame") == 0;
    realm->provinces = calloc(realm->count, sizeof(struct Province *));
    for (uint32_t i = 0; i < realm->count; i++) {
        realm->provinces[i] = calloc(1, sizeof(struct Province));
        realm->provinces[i]->neighbour = realm->provinces[i / 2];
    }
    return realm;
}

static void destroy(void *game) {
    struct Realm *realm = game;
    for (uint32_t i = 0; i < realm->count; i++) {
        free(realm->provinces[i]);
    }
    free((void *)realm->provinces);
    free(realm);
}

static struct Province *pick(struct Realm *realm, uint32_t stirred) {
    realm->random = (realm->random + stirred) * 1664525U + 1013904223U;
    return realm->provinces[(realm->random >> 8) % realm->count];
}

static struct Province *far_province(const struct Realm *realm) {
    return realm->provinces[realm->count - realm->count / 4 - 1];
}

static void advance(void *game, const void *inputs, uint64_t present) {
    struct Realm *realm = game;
    realm->tick++;
    for (uint32_t player = 0; player < PLAYERS; player++) {
        if (present >> player & 1) {
            pick(realm, ((const uint8_t *)inputs)[player])->owner = player + 1;
        }
    }
    for (uint32_t i = 0; i < realm->changes; i++) {
        struct Province *province =
            pick(realm, realm->frames_write ? far_province(realm)->grain : 0);
        province->grain += 1 + province->neighbour->owner;
        province->harvests[realm->tick % 60] = province->grain;
    }
    if (FAULTY_SAVES && realm->tick >= FAULTY_TICK) {
        realm->random += far_province(realm)->harvests[0]++;
    }
    if (realm->calls_rand && realm->tick == FAULTY_TICK) {
        // NOLINTNEXTLINE(cert-msc30-c,cert-msc50-cpp): this is the fault
        far_province(realm)->grain = (uint32_t)rand();
    }
}

static void frame(void *game, int local_player, float dt) {
    (void)local_player, (void)dt;
    const struct Realm *realm = game;
    if (realm->frames_write && realm->tick >= FAULTY_TICK) {
        far_province(realm)->grain++;
    }
}

static size_t save(void *game, void *buffer, size_t capacity) {
    size_t size = offsetof(struct Realm, count);
    memcpy(buffer, game, size <= capacity ? size : 0);
    return size;
}

static bool load(void *game, const void *buffer, size_t size) {
    memcpy(game, buffer, size);
    return true;
}

const rtk_adapter *retick_adapter(void) {
    static const rtk_adapter adapter = {.struct_size = sizeof adapter,
                                        .name = "realm",
                                        .max_players = PLAYERS,
                                        .input_size = 1,
                                        .create = create,
                                        .destroy = destroy,
                                        .advance = advance,
                                        .save = FAULTY_SAVES ? save : NULL,
                                        .load = FAULTY_SAVES ? load : NULL,
                                        .frame = frame};
    return &adapter;
}
