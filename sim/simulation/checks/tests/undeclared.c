// A game in two source files. PART=2 is the second file. OMIT names the type that is
// never added. The game also uses RTK_MAKE and a task, so that they meet both compilers.
#include <retick/retick.h>

#include <string.h>

#define NOTHING 0
#define BOMB 1
#define BANG 2
#define PREFAB 3
#define SPARK 4
#define CHIME 5
#ifndef OMIT
#define OMIT NOTHING
#endif

typedef struct {
    int32_t fuse, power;
} Bomb, Spark, Unused, Scratch, Rocket;
RTK_COMPONENT(Bomb, RTK_FIELD(fuse), RTK_FIELD(power, .initial = 3));
RTK_COMPONENT(Spark, RTK_FIELD(fuse), RTK_FIELD(power));
RTK_COMPONENT(Unused, RTK_FIELD(fuse), RTK_FIELD(power));
RTK_COMPONENT(Scratch, RTK_FIELD(fuse), RTK_FIELD(power));
RTK_COMPONENT(Rocket, RTK_FIELD(fuse), RTK_FIELD(power));
RTK_TAG(Crate);
RTK_TAG(Prefab);
RTK_TAG(Waiting);
RTK_EMPTY_EVENT(Bang);
RTK_EMPTY_LOCAL_EVENT(Chime);

void spawn_rarely(rtk_tick *tick);
void spawn_for_another_game(rtk_tick *tick);

#if PART == 2

static void explode(rtk_tick *tick) {
    rtk_announce(tick, RTK_DEFAULT(Bang));
}

static void sparkle(rtk_tick *tick) {
    rtk_spawn(tick, RTK_DEFAULT(Crate));
}

void spawn_rarely(rtk_tick *tick) {
    static void (*const effects[])(rtk_tick *) = {sparkle, explode};
    static const rtk_type *const prefabs[] = {RTK_TYPE(Crate), RTK_TYPE(Prefab)};
    if (tick->elapsed > 1000000) {
        rtk_spawn(tick, RTK_MAKE(Bomb, .fuse = 1), RTK_DEFAULT(Spark));
        effects[tick->number % 2](tick);
        const rtk_value values[] = {{prefabs[tick->number % 2], NULL}, {NULL, NULL}};
        rtk_spawn_values(tick, NULL, values);
    }
}

void spawn_for_another_game(rtk_tick *tick) {
    rtk_spawn(tick, RTK_DEFAULT(Unused));
}

#else

static bool has_rockets;

static uint32_t wait_twice(rtk_tick *tick, void *state) {
    (void)state;
    RTK_TASK_BEGIN(tick);
    RTK_WAIT(first, 2);
    RTK_WAIT_UNTIL(second, rtk_task_ticks_left(tick, rtk_this_task(tick)) == 0);
    rtk_reach(tick, "waited");
    RTK_TASK_END;
}

static void play(rtk_tick *tick) {
    Scratch scratch;
    rtk_set_defaults(RTK_TYPE(Scratch), &scratch);
    memcpy(&scratch, RTK_MAKE(Bomb, .fuse = 0).data, sizeof scratch);
    rtk_require(tick, scratch.fuse == 0 && scratch.power == 3, "RTK_MAKE ignored a default");
    if (tick->elapsed == 1) {
        rtk_spawn_task(tick, 0, RTK_DEFAULT(Waiting));
    }
    if (has_rockets) {
        rtk_spawn(tick, RTK_DEFAULT(Rocket));
    }
    spawn_rarely(tick);
}

static uint32_t chime(rtk_frame *frame, void *state) {
    (void)state;
    RTK_TASK_BEGIN(frame);
    RTK_WAIT(long_enough, 1000000);
    rtk_local_announce(frame, RTK_DEFAULT(Chime));
    RTK_TASK_END;
}

static void launch(rtk_frame *frame) {
    rtk_start_task(frame, 0, chime, NULL, 0);
}

void retick_game(rtk_game *game) {
    RTK_SYSTEM(game, play);
    RTK_TASK(game, Waiting, wait_twice);
    RTK_LOCAL_ON(game, rtk_launched, launch);
    rtk_add_type(game, RTK_TYPE(Crate));
    has_rockets = rtk_option(game, "rockets", NULL) != NULL;
    if (has_rockets) {
        rtk_add_type(game, RTK_TYPE(Rocket));
    }
#if OMIT != BOMB
    rtk_add_type(game, RTK_TYPE(Bomb));
#endif
#if OMIT != BANG
    rtk_add_type(game, RTK_TYPE(Bang));
#endif
#if OMIT != PREFAB
    rtk_add_type(game, RTK_TYPE(Prefab));
#endif
#if OMIT != CHIME
    rtk_add_type(game, RTK_TYPE(Chime));
#endif
    (OMIT == SPARK ? rtk_add_local_type : rtk_add_type)(game, RTK_TYPE(Spark));
}

#endif
