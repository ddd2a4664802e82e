// A game whose drawing is predictable: a ball that is as far along as the match is old.
// Its options `caption` and `confetti` add a text and a number of shapes.
#include <retick/retick.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct {
    bool fire;
} Trigger;
RTK_INPUT(Trigger, RTK_FIELD(fire));

typedef struct {
    uint32_t age;
} Ball;
RTK_COMPONENT(Ball, RTK_FIELD(age));

typedef struct {
    uint32_t age;
} Spark;
RTK_COMPONENT(Spark, RTK_FIELD(age));

typedef struct {
    bool lit;
} Glow;
RTK_LOCAL_FIELDS(Glow, Spark, RTK_FIELD(lit));

static const char *caption;
static long confetti;

static void start(rtk_tick *tick) {
    rtk_spawn(tick, RTK_DEFAULT(Ball));
}

static void roll(rtk_tick *tick) {
    if (++rtk_write(tick, Ball)->age == 50) {
        rtk_spawn(tick, RTK_DEFAULT(Spark));
    }
}

static void burn(rtk_tick *tick) {
    if (++rtk_write(tick, Spark)->age == 10) {
        rtk_destroy(tick, tick->entities[0]);
    }
}

static void light(rtk_frame *frame) {
    rtk_write(frame, Glow)->lit = true;
}

static void notice(rtk_frame *frame) {
    (void)frame;
}

static void put_out(rtk_frame *frame) {
    (void)frame;
}

static void draw(rtk_frame *frame) {
    static const rtk_vec3 corners[] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}};
    static const uint32_t indices[] = {0, 1, 2};
    const rtk_quat half_turn = {0, 0, 1, 0};
    float age = (float)rtk_read(frame, Ball)->age;
    rtk_look_at(frame, rtk_v2(0, 0), 720);
    rtk_draw_circle(frame, rtk_v2(age, 60), 20, 0xff0000ff);
    rtk_draw_rect(frame, rtk_v2(0, 0), rtk_v2(40, 10), 0x00ff00ff);
    rtk_draw_line(frame, rtk_v2(0, 0), rtk_v2(5, 7), 2, 0x0000ffff);
    rtk_draw_mesh(frame, &(rtk_mesh){corners, indices, 3, 3}, rtk_v3(100, 0, 0), half_turn, 10,
                  0xffff00ff);
    for (long i = 0; i < confetti; i++) {
        rtk_draw_circle(frame, rtk_v2((float)i, age / 7), 1, 0xffffffff);
    }
    rtk_draw_on_screen(frame);
    rtk_draw_text(frame, rtk_v2(10, 20), 30, 0xffffffff, "%s", caption);
}

void retick_game(rtk_game *game) {
    // Ends its own process in a way that no sandbox can catch.
    if (access("poison", F_OK) == 0) {
        __asm__ volatile("syscall" : : "a"(SYS_exit_group), "D"(1));
    }
    caption = rtk_option(game, "caption", "");
    confetti = strtol(rtk_option(game, "confetti", "0"), NULL, 10);
    RTK_GAME(game, .name = "billboard", .max_players = 16, .input = RTK_TYPE(Trigger));
    RTK_ON(game, rtk_started, start);
    RTK_SYSTEM(game, roll, RTK_WRITE(Ball));
    RTK_SYSTEM(game, burn, RTK_WRITE(Spark));
    RTK_LOCAL_ON(game, rtk_shown, light, RTK_WITH(Spark), RTK_WRITE(Glow));
    RTK_LOCAL_ON(game, rtk_hidden, notice, RTK_WITH(Spark));
    RTK_LOCAL_ON(game, rtk_forgotten, put_out, RTK_READ(Glow));
    RTK_VIEW(game, draw, RTK_READ(Ball));
}
