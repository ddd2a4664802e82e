// Two workers take blocks of stone from a queue in each tick. `--set fault=NAME` plants a race.
#include <retick/adapter.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef LOCKSTEP
#define LOCKSTEP 0
#endif

enum {
    BLOCKS = 6
};

typedef struct cart {
    int count, blocks[BLOCKS];
} cart;

static const char *fault;
static struct site { uint32_t wall, pool_size; } site;
static cart *loaded, spare, *volatile handed_over;
static atomic_int next_block;
static pthread_mutex_t crane = PTHREAD_MUTEX_INITIALIZER, ramp = PTHREAD_MUTEX_INITIALIZER;

static bool has(const char *name) {
    return strcmp(fault, name) == 0;
}

static void *work(void *is_second) {
    bool is_reversed = is_second && has("deadlock");
    for (int block; (block = next_block++) < BLOCKS;) {
        pthread_mutex_lock(is_reversed ? &ramp : &crane);
        pthread_mutex_lock(is_reversed ? &crane : &ramp);
        loaded->blocks[has("append") ? loaded->count++ : block] = block;
        pthread_mutex_unlock(&ramp);
        pthread_mutex_unlock(&crane);
    }
    handed_over = &spare;
    return NULL;
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    pthread_t workers[2];
    next_block = loaded->count = 0;
    handed_over = NULL;
    pthread_create(&workers[0], NULL, work, NULL);
    pthread_create(&workers[1], NULL, work, workers);
    site.wall += has("no-wait") ? (uint32_t)handed_over->count : *(const uint8_t *)inputs;
    pthread_join(workers[0], NULL);
    pthread_join(workers[1], NULL);
    for (int i = 0; i < BLOCKS; i++) {
        site.wall = site.wall * 31 + (uint32_t)loaded->blocks[i];
    }
    site.wall += has("processors") ? (uint32_t)sysconf(_SC_NPROCESSORS_ONLN) : 0;
}

static void *create(const rtk_setup *setup) {
    fault = rtk_host_option(setup->host, "fault", "");
    site.wall = 0;
    loaded = loaded ? loaded : calloc(1, sizeof *loaded);
    site.pool_size = LOCKSTEP ? (uint32_t)sysconf(_SC_NPROCESSORS_ONLN) : 0;
    return &site;
}

static size_t save(void *instance, void *buffer, size_t capacity) {
    memcpy(buffer, &site.wall, capacity < sizeof site.wall ? 0 : sizeof site.wall);
    return sizeof site.wall;
}

static bool load(void *instance, const void *buffer, size_t size) {
    return memcpy(&site.wall, buffer, sizeof site.wall);
}

const rtk_adapter *retick_adapter(void) {
    static const rtk_adapter adapter = {.struct_size = sizeof adapter,
                                        .name = "quarry",
                                        .input_size = 1,
                                        .create = create,
                                        .advance = advance,
                                        .save = LOCKSTEP ? NULL : save,
                                        .load = LOCKSTEP ? NULL : load};
    return &adapter;
}
