// Builders lay track, and each sees a ghost of the next piece. The fault: the ghost is placed on
// the real map, and taking it off again forgets the grass, which costs money to clear.
#include "zoo.h"

enum {
    TILES = 16
};

struct Park {
    uint32_t random;
    int32_t cursors[PLAYERS], spent;
    struct Tile {
        uint8_t track, grass;
    } tiles[TILES];
};
PLAIN_GAME(struct Park)

struct Tile drawn_tile;

static void lay_track(struct Tile *tile) {
    tile->track = 1;
    tile->grass = 0;
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Park *park = instance;
    park->tiles[roll(&park->random, TILES)] = (struct Tile){.grass = 9};
    for (int p = 0; p < PLAYERS; p++) {
        park->cursors[p] = wrap(park->cursors[p] + steering(inputs, p), TILES);
        if (held(inputs, p, FIRE)) {
            struct Tile *tile = &park->tiles[park->cursors[p]];
            park->spent += tile->track ? 0 : 20 + tile->grass;
            lay_track(tile);
        }
    }
}

static void frame(void *instance, int local_player, float dt) {
    struct Park *park = instance;
    if (local_player < 0) {
        return;
    }
    struct Tile *real = &park->tiles[park->cursors[local_player]];
    struct Tile copy = *real;
    struct Tile *ghost = FAULTY ? real : &copy;
    if (!ghost->track) {
        lay_track(ghost);
        drawn_tile = *ghost;
        ghost->track = 0;
    }
}

ADAPTER(0, .state_type = "struct Park", .frame = frame)
