// A scene on Chipmunk2D: each player rolls a ball into a pile of boxes. With OBVIOUS_SAVE it keeps
// one space and loads by setting positions and velocities, which desyncs: a space also holds
// contacts, overlap corrections and a tree of bounds. Without, each tick has a space of its own.
#include <retick/adapter.h>

#include <chipmunk/chipmunk.h>
#include <chipmunk/chipmunk_structs.h> // so that a diagnosis can name the members of its structs
#include <string.h>

#ifndef OBVIOUS_SAVE
#define OBVIOUS_SAVE 0
#endif

enum {
    PLAYERS = 4,
    BODIES = PLAYERS + 4,
    WALLS = 3,
    // Chipmunk undoes an overlap in the step after it finds it, so a new space needs more than one.
    STEPS_PER_TICK = 2,
};

struct Scene {
    struct {
        cpVect position, velocity;
        cpFloat angle, spin;
    } bodies[BODIES];
};

struct Physics {
    cpSpace *space;
    cpBody *bodies[BODIES];
    cpShape *shapes[BODIES + WALLS];
};

struct Game {
    struct Scene scene;
    struct Physics physics;
};

static void write_bodies(struct Physics *physics, const struct Scene *scene) {
    for (int i = 0; i < BODIES; i++) {
        cpBodySetAngle(physics->bodies[i], scene->bodies[i].angle);
        cpBodySetPosition(physics->bodies[i], scene->bodies[i].position);
        cpBodySetVelocity(physics->bodies[i], scene->bodies[i].velocity);
        cpBodySetAngularVelocity(physics->bodies[i], scene->bodies[i].spin);
    }
}

static void read_bodies(const struct Physics *physics, struct Scene *scene) {
    for (int i = 0; i < BODIES; i++) {
        scene->bodies[i].angle = cpBodyGetAngle(physics->bodies[i]);
        scene->bodies[i].position = cpBodyGetPosition(physics->bodies[i]);
        scene->bodies[i].velocity = cpBodyGetVelocity(physics->bodies[i]);
        scene->bodies[i].spin = cpBodyGetAngularVelocity(physics->bodies[i]);
    }
}

static void build_physics(struct Physics *physics, const struct Scene *scene) {
    static const cpVect corners[WALLS + 1] = {{-100, 900}, {-100, -10}, {100, -10}, {100, 900}};
    cpSpace *space = physics->space = cpSpaceNew();
    cpSpaceSetGravity(space, cpv(0, -300));
    for (int i = 0; i < BODIES; i++) {
        cpFloat moment =
            i < PLAYERS ? cpMomentForCircle(1, 0, 8, cpvzero) : cpMomentForBox(1, 16, 16);
        cpBody *body = physics->bodies[i] = cpSpaceAddBody(space, cpBodyNew(1, moment));
        physics->shapes[i] =
            i < PLAYERS ? cpCircleShapeNew(body, 8, cpvzero) : cpBoxShapeNew(body, 16, 16, 0);
    }
    for (int i = 0; i < WALLS; i++) {
        physics->shapes[BODIES + i] =
            cpSegmentShapeNew(cpSpaceGetStaticBody(space), corners[i], corners[i + 1], 10);
    }
    write_bodies(physics, scene);
    for (int i = 0; i < BODIES + WALLS; i++) {
        cpShapeSetFriction(cpSpaceAddShape(space, physics->shapes[i]), 0.8);
    }
}

static void free_physics(struct Physics *physics) {
    cpSpaceFree(physics->space);
    for (int i = 0; i < BODIES + WALLS; i++) {
        cpShapeFree(physics->shapes[i]);
    }
    for (int i = 0; i < BODIES; i++) {
        cpBodyFree(physics->bodies[i]);
    }
}

static void *create(const rtk_setup *setup) {
    (void)setup;
    struct Game *game = calloc(1, sizeof *game);
    if (!game) {
        return NULL;
    }
    for (int i = 0; i < BODIES; i++) {
        game->scene.bodies[i].position =
            i < PLAYERS ? cpv(50 * i - 75, 8) : cpv(0, 8 + 17 * (i - PLAYERS));
    }
    build_physics(&game->physics, &game->scene);
    return game;
}

static void destroy(void *instance) {
    struct Game *game = instance;
    free_physics(&game->physics);
    free(game);
}

// The two low bits of a player's byte push left and right.
static void advance(void *instance, const void *inputs, uint64_t present) {
    (void)present;
    struct Game *game = instance;
    const uint8_t *pads = inputs;
    if (!OBVIOUS_SAVE) {
        free_physics(&game->physics);
        build_physics(&game->physics, &game->scene);
    }
    for (int p = 0; p < PLAYERS; p++) {
        int push = (pads[p] >> 1 & 1) - (pads[p] & 1);
        cpBodySetForce(game->physics.bodies[p], cpv(800 * push, 0));
    }
    for (int step = 0; step < STEPS_PER_TICK; step++) {
        cpSpaceStep(game->physics.space, 1.0 / 60 / STEPS_PER_TICK);
    }
    read_bodies(&game->physics, &game->scene);
}

static size_t save(void *instance, void *buffer, size_t capacity) {
    const struct Game *game = instance;
    if (sizeof game->scene <= capacity) {
        memcpy(buffer, &game->scene, sizeof game->scene);
    }
    return sizeof game->scene;
}

static bool load(void *instance, const void *buffer, size_t size) {
    struct Game *game = instance;
    if (size != sizeof game->scene) {
        return false;
    }
    memcpy(&game->scene, buffer, size);
    write_bodies(&game->physics, &game->scene);
    return true;
}

const rtk_adapter *retick_adapter(void) {
    static const rtk_adapter adapter = {.struct_size = sizeof adapter,
                                        .name = "chipmunk",
                                        .max_players = PLAYERS,
                                        .input_size = 1,
                                        .create = create,
                                        .destroy = destroy,
                                        .advance = advance,
                                        .save = save,
                                        .load = load,
                                        .state_type = "struct Scene"};
    return &adapter;
}
