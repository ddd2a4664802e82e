// Wizards lock on to targets, with all state in globals. The fault: the save holds pointers to the
// targets, and a load in another process takes them as they are.
#include "zoo.h"

struct Wizard {
    int32_t burns;
    struct Wizard *target;
};

static struct Duel {
    struct Wizard *first; // where the wizards were when this was saved
    struct Wizard wizards[PLAYERS];
} duel;

static void *create(const rtk_setup *setup) {
    memset(&duel, 0, sizeof duel);
    duel.first = duel.wizards;
    for (int p = 0; p < PLAYERS; p++) {
        duel.wizards[p].target = &duel.wizards[(p + 1) % PLAYERS];
    }
    return &duel;
}

static void destroy(void *game) {}

static void advance(void *game, const void *inputs, uint64_t present) {
    for (int p = 0; p < PLAYERS; p++) {
        if (steering(inputs, p) != 0) {
            duel.wizards[p].target = &duel.wizards[wrap(p + steering(inputs, p), PLAYERS)];
        }
        duel.wizards[p].target->burns += held(inputs, p, FIRE);
    }
}

static size_t save(void *game, void *buffer, size_t capacity) {
    return save_bytes(&duel, sizeof duel, buffer, capacity);
}

static bool load(void *game, const void *buffer, size_t size) {
    bool loaded = load_bytes(&duel, sizeof duel, buffer, size);
    for (int p = 0; !FAULTY && p < PLAYERS; p++) {
        duel.wizards[p].target = duel.wizards + (duel.wizards[p].target - duel.first);
    }
    duel.first = duel.wizards;
    return loaded;
}

ADAPTER(0, .state_type = "struct Duel")
