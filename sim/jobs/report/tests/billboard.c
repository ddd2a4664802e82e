// A game whose drawing is predictable: a ball that is as far along as the match is old.
// Its options `caption` and `confetti` add a text and a number of shapes, and `terrain` shows
// a scene in perspective instead, with a mesh that has so many vertices along each side.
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
static long confetti, terrain, waves;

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
    rtk_draw_mesh(frame, &(rtk_mesh){corners, indices, 3, 3}, rtk_v3(100, 0, 0), half_turn, 10,
                  0xffff00ff);
    rtk_draw_circle(frame, rtk_v2(age, 60), 20, 0xff0000ff);
    rtk_draw_rect(frame, rtk_v2(0, 0), rtk_v2(40, 10), 0x00ff00ff);
    rtk_draw_line(frame, rtk_v2(0, 0), rtk_v2(5, 7), 2, 0x0000ffff);
    for (long i = 0; i < confetti; i++) {
        rtk_draw_circle(frame, rtk_v2((float)i, age / 7), 1, 0xffffffff);
    }
    rtk_draw_on_screen(frame);
    rtk_draw_text(frame, rtk_v2(10, 20), 30, 0xffffffff, "%s", caption);
}

// It lies below the horizon, and is green. With `waves`, it changes in every frame.
static void draw_terrain(rtk_frame *frame, uint32_t side) {
    rtk_vec3 *vertices = calloc((size_t)side * side, sizeof *vertices);
    uint32_t *indices = calloc((size_t)side * side * 6, sizeof *indices), count = 0;
    for (uint32_t i = 0; i < side * side; i++) {
        uint32_t column = i % side, row = i / side;
        float x = 40 * (float)column / (float)side - 20, z = 10 - 40 * (float)row / (float)side;
        vertices[i] = rtk_v3(x, -3 + rtk_sin(x + (float)waves * (float)frame->number) / 4, z);
        const uint32_t corners[] = {i, i + 1, i + side, i + 1, i + side + 1, i + side};
        for (int corner = 0; corner < 6 && column + 1 < side && row + 1 < side; corner++) {
            indices[count++] = corners[corner];
        }
    }
    RTK_DRAW_MODEL(frame, .mesh = {vertices, indices, side * side, count}, .color = 0x00ff00ff,
                   .key = waves ? 0 : 1);
    free(vertices);
    free(indices);
}

static void draw_scene(rtk_frame *frame) {
    static const rtk_vec3 corners[] = {{-1, -1, 0}, {1, -1, 0}, {1, 1, 0}, {-1, 1, 0}};
    static const uint32_t indices[] = {0, 1, 2, 0, 2, 3};
    static const rtk_color shades[] = {0x000000ff, 0xffffffff, 0xffffffff, 0x000000ff};
    static const rtk_vec2 uvs[] = {{0, 1}, {1, 1}, {1, 0}, {0, 0}};
    static const rtk_color pixels[] = {0xffff00ff, 0x00ffffff};
    const rtk_mesh square = {corners, indices, 4, 6};
    const rtk_quat none = rtk_quat_identity();
    rtk_draw_circle(frame, rtk_v2(0, 0), 100, 0xffffffff); // the clear removes it
    rtk_draw_clear(frame, 0x102030ff);
    // The camera looks along x, so the meshes are turned to face it.
    rtk_quat turn = rtk_quat_looking(rtk_v3(1, 0, 0), rtk_v3(0, 1, 0));
    rtk_set_perspective_camera(frame, rtk_v3(-9, 0, 0), turn, RTK_PI / 2);
    rtk_draw_mesh(frame, &square, rtk_v3(-4.5F, 0, 0), turn, 0.5F, 0xff0000ff);
    rtk_draw_mesh(frame, &square, rtk_v3(0, 0, 0), turn, 2, 0x0000ffff);
    rtk_draw_mesh(frame, &square, rtk_v3(-12, 0, 0), none, 1, 0xffffffff); // behind the camera
    RTK_DRAW_MODEL(frame, .mesh = square, .colors = shades,
                   .transform = rtk_mat4_transform(rtk_v3(0, 4, -8), turn, rtk_v3(4, 1, 1)));
    RTK_DRAW_MODEL(frame, .mesh = square, .uvs = uvs, .texture = {pixels, 1, 2},
                   .transform = rtk_mat4_transform(rtk_v3(0, 4, 8), turn, rtk_v3(2, 2, 2)));
    draw_terrain(frame, (uint32_t)terrain);
    rtk_draw_text(frame, rtk_v2(0, 7), 1, 0xffffffff, "%s", caption);
    RTK_THEME(frame, .corner_radius = 6);
    rtk_button(frame, rtk_rect_at(20, 20, 200, 40), caption);
    rtk_draw_on_screen(frame);
    rtk_draw_ellipse(frame, rtk_v2(400, 40), rtk_v2(30, 10), 0xffffffff);
}

void retick_game(rtk_game *game) {
    // Ends its own process in a way that no sandbox can catch.
    if (access("poison", F_OK) == 0) {
        __asm__ volatile("syscall" : : "a"(SYS_exit_group), "D"(1));
    }
    caption = rtk_option(game, "caption", "");
    confetti = strtol(rtk_option(game, "confetti", "0"), NULL, 10);
    terrain = strtol(rtk_option(game, "terrain", "0"), NULL, 10);
    waves = strtol(rtk_option(game, "waves", "0"), NULL, 10);
    RTK_GAME(game, .name = "billboard", .max_players = 16, .input = RTK_TYPE(Trigger));
    RTK_ON(game, rtk_started, start);
    RTK_SYSTEM(game, roll, RTK_WRITE(Ball));
    RTK_SYSTEM(game, burn, RTK_WRITE(Spark));
    RTK_LOCAL_ON(game, rtk_shown, light, RTK_WITH(Spark), RTK_WRITE(Glow));
    RTK_LOCAL_ON(game, rtk_hidden, notice, RTK_WITH(Spark));
    RTK_LOCAL_ON(game, rtk_forgotten, put_out, RTK_READ(Glow));
    if (terrain) {
        RTK_VIEW(game, draw_scene, RTK_READ(Ball));
    } else {
        RTK_VIEW(game, draw, RTK_READ(Ball));
    }
}
