// The details of the draw list: each shape's fields, texts of any length, meshes and the camera.
#include "rig/network.h"

#include <string.h>
#include <wchar.h>

TestSuite(drawing, .fini = close_rig);

static const rtk_quat HALF_TURN = {0, 0, 1, 0};
static const rtk_vec3 VERTICES[] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}};
static const uint32_t INDICES[] = {0, 1, 2, 3};

static uint32_t draw_each_kind(rtk_frame *frame, void *state) {
    (void)state;
    rtk_draw_circle(frame, rtk_v2(1, 2), 3, 0);
    rtk_draw_rect(frame, rtk_v2(1, 2), rtk_v2(3, 4), 0);
    rtk_draw_line(frame, rtk_v2(1, 2), rtk_v2(3, 4), 5, 0);
    rtk_draw_text(frame, rtk_v2(1, 2), 3, 0, "text");
    rtk_draw_mesh(frame, &(rtk_mesh){VERTICES, INDICES, 3, 3}, rtk_v3(1, 2, 3), HALF_TURN, 4, 0);
    return 0;
}

static void start_drawing(rtk_frame *frame) {
    rtk_start_task(frame, 1, draw_each_kind, NULL, 0);
}

Test(drawing, draw_list_gives_each_kind_its_own_fields_and_leaves_the_rest_blank) {
    static const char *const expected[] = {
        "1,2,0 0,0 3 0,1 - 0",    "1,2,0 3,4 0 0,1 - 0", "1,2,0 3,4 5 0,1 - 0",
        "1,2,0 0,0 3 0,1 text 0", "1,2,3 0,0 4 1,0 - 3",
    };
    Node *node = launch(declare_blank_game);
    in_frame(node, start_drawing);
    run_frame(node);
    for (uint32_t i = 0; i < COUNT(expected); i++) {
        const rtk_shape *shape = rtk_machine_shape(node->machine, i);
        say("%g,%g,%g %g,%g %g %g,%g %s %u", shape->position.x, shape->position.y,
            shape->position.z, shape->extent.x, shape->extent.y, shape->size, shape->rotation.z,
            shape->rotation.w, shape->text ? shape->text : "-", shape->mesh.index_count);
        expect_said(expected[i]);
        cr_expect_str_eq(shape->view, "task");
    }
}

static char letters[131];

static void draw_each_length(rtk_frame *frame) {
    for (int length = 0; length < (int)sizeof letters; length++) {
        rtk_draw_text(frame, rtk_v2(0, 0), 1, 0, "%.*s", length, letters);
    }
    rtk_draw_text(frame, rtk_v2(0, 0), 1, 0, "%ls", (const wchar_t[]){0xD800, 0});
}

Test(drawing, draw_list_keeps_a_text_of_any_length_and_none_that_cannot_be_formatted) {
    memset(letters, 'x', sizeof letters - 1);
    Node *node = launch(declare_blank_game);
    in_frame(node, draw_each_length);
    for (uint32_t length = 0; length < sizeof letters; length++) {
        const rtk_shape *shape = rtk_machine_shape(node->machine, length);
        cr_assert(shape && strlen(shape->text) == length, "length %u", length);
    }
    cr_expect_null(rtk_machine_shape(node->machine, sizeof letters));

    size_t allocations = heap.allocations;
    for (int i = 0; i < 10; i++) {
        in_frame(node, draw_each_length);
    }
    cr_expect_eq(heap.allocations, allocations, "each frame reuses the memory of the last");
}

static const rtk_mesh *mesh;

static void draw_mesh(rtk_frame *frame) {
    rtk_draw_mesh(frame, mesh, rtk_v3(0, 0, 0), HALF_TURN, 1, 0);
}

Test(drawing, draw_list_takes_only_meshes_of_whole_triangles) {
    const struct {
        const rtk_mesh *mesh;
        bool is_whole;
    } cases[] = {
        {&(rtk_mesh){VERTICES, INDICES, 3, 3}, true},
        {&(rtk_mesh){VERTICES, NULL, 3, 0}, true},
        {&(rtk_mesh){NULL, NULL, 0, 0}, true},
        {NULL, false},
        {&(rtk_mesh){VERTICES, INDICES, 3, 2}, false},
        {&(rtk_mesh){VERTICES, INDICES + 1, 3, 3}, false},
        {&(rtk_mesh){NULL, INDICES, 3, 3}, false},
        {&(rtk_mesh){VERTICES, NULL, 3, 3}, false},
    };
    Node *node = launch(declare_blank_game);
    for (size_t i = 0; i < COUNT(cases); i++) {
        mesh = cases[i].mesh;
        bool is_whole = cases[i].is_whole;
        cr_expect_eq(try_in_frame(node, draw_mesh), is_whole ? RTK_OK : RTK_MISUSE, "case %zu", i);
        cr_expect_eq(rtk_machine_shape(node->machine, 0) != NULL, is_whole, "case %zu", i);
    }
    expect_words(rtk_machine_error(node->machine), WORDS("three indices for each triangle"));
}

static void look_down(rtk_frame *frame) {
    rtk_look_at(frame, rtk_v2(1, 2), 3);
}

static void look_around(rtk_frame *frame) {
    rtk_set_camera(frame, rtk_v3(4, 5, 6), HALF_TURN, 7);
}

static void look_nowhere(rtk_frame *frame) {
    (void)frame;
}

Test(drawing, the_camera_is_the_one_that_the_latest_frame_set) {
    frame_fn *const looks[] = {look_down, look_around, look_nowhere};
    Node *node = launch(declare_blank_game);
    for (size_t i = 0; i < COUNT(looks); i++) {
        in_frame(node, looks[i]);
        const rtk_camera *camera = rtk_machine_camera(node->machine);
        say("%g,%g,%g/%g,%g/%g", camera->position.x, camera->position.y, camera->position.z,
            camera->rotation.z, camera->rotation.w, camera->height);
    }
    expect_said("1,2,0/0,1/3 4,5,6/1,0/7 0,0,0/0,1/0");
}
