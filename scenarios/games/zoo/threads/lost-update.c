// Two threads each reap half of a field. The fault: they add their yields to one sum without a
// lock.
#include "zoo.h"

#include <pthread.h>

enum {
    REAPERS = 2,
    ROWS = 100,
};

struct Game {
    uint32_t random;
    int32_t granary;
};
PLAIN_GAME(struct Game)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int harvest;

static void *reap(void *argument) {
    uint32_t random = *(const uint32_t *)argument;
    int yield = 0;
    for (int row = 0; row < ROWS; row++) {
        yield += roll(&random, 5);
    }
    if (FAULTY) {
        harvest += yield;
    } else {
        pthread_mutex_lock(&lock);
        harvest += yield;
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    pthread_t reapers[REAPERS];
    uint32_t seeds[REAPERS];
    harvest = 0;
    for (int i = 0; i < REAPERS; i++) {
        seeds[i] = (uint32_t)(roll(&game->random, 1000) + steering(inputs, i));
        pthread_create(&reapers[i], NULL, reap, &seeds[i]);
    }
    for (int i = 0; i < REAPERS; i++) {
        pthread_join(reapers[i], NULL);
    }
    game->granary += harvest;
}

ADAPTER(0, .state_type = "struct Game")
