// A game on the ECS, with a server phase. The option "fault" switches a fault on.
#include <retick/retick.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xmmintrin.h>

enum {
    LATE = 40, // the tick from which faults bite
    FLUSH_TO_ZERO = 0x8000,
};

typedef struct {
    int8_t turn;
} Controls;
RTK_INPUT(Controls, RTK_FIELD(turn, .min = -1, .max = 1));

typedef struct {
    rtk_vec2 position;
    float heading, dust;
} Body;
RTK_COMPONENT(Body, RTK_FIELD(position), RTK_FIELD(heading), RTK_FIELD(dust));

typedef struct {
    uint32_t value;
} Coin;
RTK_COMPONENT(Coin, RTK_FIELD(value));

typedef struct {
    float distance;
} Tally;
RTK_SINGLETON(Tally, RTK_FIELD(distance));

static char fault[32];
static float last_heading, camera_x;
static unsigned views;

static bool has(const char *name) {
    return strcmp(fault, name) == 0;
}

static void AddShip(rtk_tick *tick) {
    rtk_spawn(tick, RTK_VALUE(rtk_owner, rtk_read(tick, rtk_joined)->player), RTK_DEFAULT(Body));
}

static void Steer(rtk_tick *tick) {
    Body *body = rtk_write(tick, Body);
    const rtk_owner *owner = rtk_read(tick, rtk_owner);
    for (uint32_t i = 0; i < tick->count; i++) {
        body[i].heading = (float)rtk_input(tick, owner[i].player, Controls)->turn;
        if (has("static")) {
            body[i].heading += last_heading / 2 + 0.1f;
            last_heading = body[i].heading;
        }
        body[i].heading += has("view") ? camera_x : 0;
    }
}

static void Move(rtk_tick *tick) {
    Body *body = rtk_write(tick, Body);
    volatile float tiny = 1e-30f;
    for (uint32_t i = 0; i < tick->count; i++) {
        body[i].position.x += body[i].heading * tick->dt;
        body[i].dust = tiny * 1e-10f;
        if (has("nan") && tick->elapsed == LATE) {
            body[i].position.y = sqrtf(-tiny);
        }
    }
}

static void Mint(rtk_tick *tick) {
    if (tick->elapsed == LATE) {
        rtk_spawn(tick, RTK_VALUE(Coin, has("spawn") ? (uint32_t)rand() : 1));
    }
}

static void Count(rtk_tick *tick) {
    const Body *body = rtk_read(tick, Body);
    for (uint32_t i = 0; i < tick->count; i++) {
        rtk_write(tick, Tally)->distance += rtk_abs(body[i].heading);
    }
}

static void Follow(rtk_frame *frame) {
    views++;
    camera_x = 0.25f + rtk_read(frame, Body)->dust;
    if (has("flush")) {
        _mm_setcsr(_mm_getcsr() | FLUSH_TO_ZERO);
    }
    if (has("view-crash") && views > LATE) {
        abort();
    }
}

void retick_game(rtk_game *game) {
    strncpy(fault, rtk_option(game, "fault", ""), sizeof fault - 1);
    RTK_GAME(game, .name = "drift", .max_players = 2, .input = RTK_TYPE(Controls));
    rtk_add_type(game, RTK_TYPE(Coin));
    RTK_ON(game, rtk_joined, AddShip);
    RTK_SYSTEM(game, Steer, RTK_WRITE(Body), RTK_READ(rtk_owner));
    RTK_SYSTEM(game, Mint);
    RTK_SYSTEM(game, Move, RTK_WRITE(Body));
    RTK_SYSTEM(game, Count, RTK_ON_SERVER, RTK_READ(Body), RTK_WRITE(Tally));
    RTK_VIEW(game, Follow, RTK_READ(Body));
}
