// Guards take turns to patrol, and a player who knocks sends one to the back of the queue. The
// fault: the queue is a linked list, whose order a load doesn't bring back.
#include "zoo.h"

enum {
    GUARDS = 5
};

struct Guard {
    int32_t number;
    struct Guard *next;
};

struct Saved {
    int32_t patrols[GUARDS], order[GUARDS];
};

struct Castle {
    struct Saved saved;
    struct Guard *queue, *guards[GUARDS];
};

static void link_guards(struct Castle *castle) {
    castle->queue = NULL;
    for (int i = GUARDS; i-- > 0;) {
        struct Guard *guard = castle->guards[castle->saved.order[i]];
        guard->next = castle->queue;
        castle->queue = guard;
    }
}

static void *create(const rtk_setup *setup) {
    struct Castle *castle = calloc(1, sizeof *castle);
    for (int i = 0; i < GUARDS; i++) {
        castle->guards[i] = calloc(1, sizeof(struct Guard));
        castle->guards[i]->number = castle->saved.order[i] = i;
    }
    link_guards(castle);
    return castle;
}

static void destroy(void *game) {
    struct Castle *castle = game;
    for (int i = 0; i < GUARDS; i++) {
        free(castle->guards[i]);
    }
    free(castle);
}

static void send_to_back(struct Castle *castle) {
    struct Guard *first = castle->queue, *last = first;
    while (last->next) {
        last = last->next;
    }
    last->next = first;
    castle->queue = first->next;
    first->next = NULL;
}

static void advance(void *game, const void *inputs, uint64_t present) {
    struct Castle *castle = game;
    for (int p = 0; p < PLAYERS; p++) {
        if (held(inputs, p, FIRE)) {
            send_to_back(castle);
        }
    }
    castle->saved.patrols[castle->queue->number]++;
    int place = 0;
    for (const struct Guard *guard = castle->queue; guard && !FAULTY; guard = guard->next) {
        castle->saved.order[place++] = guard->number;
    }
}

static size_t save(void *game, void *buffer, size_t capacity) {
    return save_bytes(game, sizeof(struct Saved), buffer, capacity);
}

static bool load(void *game, const void *buffer, size_t size) {
    bool loaded = load_bytes(game, sizeof(struct Saved), buffer, size);
    if (!FAULTY) {
        link_guards(game);
    }
    return loaded;
}

ADAPTER(0, .state_type = "struct Saved")
