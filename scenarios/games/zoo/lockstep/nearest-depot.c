// Carts unload at the emptiest depot. The fault: a tie goes to the depot with the lower address.
#include "lockstep.h"

enum {
    DEPOTS = 4
};

struct Depot {
    int32_t crates;
};

struct Yard {
    struct Depot *depots[DEPOTS];
};

static void *create(const rtk_setup *setup) {
    struct Yard *yard = calloc(1, sizeof *yard);
    for (int i = 0; i < DEPOTS; i++) {
        yard->depots[i] = calloc(1, sizeof(struct Depot));
    }
    return yard;
}

static void destroy(void *game) {
    for (int i = 0; i < DEPOTS; i++) {
        free(((struct Yard *)game)->depots[i]);
    }
    free(game);
}

static struct Depot *emptiest(const struct Yard *yard) {
    struct Depot *best = yard->depots[0];
    for (int i = 1; i < DEPOTS; i++) {
        struct Depot *each = yard->depots[i];
        bool wins_tie = FAULTY && (uintptr_t)each < (uintptr_t)best;
        if (each->crates < best->crates || (each->crates == best->crates && wins_tie)) {
            best = each;
        }
    }
    return best;
}

static void advance(void *game, const void *inputs, uint64_t present) {
    for (int p = 0; p < PLAYERS; p++) {
        emptiest(game)->crates += held(inputs, p, FIRE) ? 1 + p : 0;
    }
}

LOCKSTEP_ADAPTER()
