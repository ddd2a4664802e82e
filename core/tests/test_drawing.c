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

static float field_of_view;

static void look_in_perspective(rtk_frame *frame) {
    say("%g", rtk_frame_screen(frame)->camera.position.x);
    if (field_of_view) {
        rtk_set_perspective_camera(frame, rtk_v3(4, 5, 6), HALF_TURN, field_of_view);
    }
}

Test(drawing, camera_of_the_last_frame_stays_readable_until_a_frame_sets_none) {
    Node *node = launch(declare_blank_game);
    const rtk_screen *screen = rtk_machine_screen(node->machine);
    field_of_view = RTK_PI / 2;
    in_frame(node, look_in_perspective);
    say("%.3f/%.3f", screen->camera.height, screen->field_of_view);
    field_of_view = 0;
    in_frame(node, look_in_perspective);
    say("%g/%g", screen->camera.height, screen->field_of_view);
    in_frame(node, look_in_perspective);
    expect_said("0 2.000/1.571 4 0/0 0");
    field_of_view = 75;
    cr_expect_eq(try_in_frame(node, look_in_perspective), RTK_MISUSE);
    expect_words(rtk_machine_error(node->machine), WORDS("in radians", "75"));
}

static void clear_and_draw_ellipse(rtk_frame *frame) {
    rtk_draw_clear(frame, 7);
    rtk_draw_ellipse(frame, rtk_v2(1, 2), rtk_v2(3, 4), 8);
}

Test(drawing, draw_list_has_clears_and_ellipses) {
    Node *node = launch(declare_blank_game);
    in_frame(node, clear_and_draw_ellipse);
    const rtk_shape *clear = rtk_machine_shape(node->machine, 0);
    const rtk_shape *ellipse = rtk_machine_shape(node->machine, 1);
    cr_expect(clear->kind == RTK_SHAPE_CLEAR && clear->color == 7);
    cr_expect(ellipse->kind == RTK_SHAPE_ELLIPSE && !ellipse->on_screen &&
              ellipse->position.y == 2 && ellipse->extent.x == 3 && ellipse->color == 8);
}

static rtk_color colors[] = {1, 2, 3};
static rtk_model_desc model = {sizeof model, {VERTICES, INDICES, 3, 3}, .colors = colors};

static void draw_model(rtk_frame *frame) {
    rtk_draw_model(frame, &model);
}

Test(drawing, meshes_are_copied_with_all_their_parts_and_their_transform) {
    Node *node = launch(declare_blank_game);
    in_frame(node, draw_model);
    colors[2] = 9;
    const rtk_shape *shape = rtk_machine_shape(node->machine, 0);
    cr_expect(shape->color == 0xffffffff && shape->size == 1 && shape->model->colors[2] == 3);
    cr_expect(!shape->model->uvs && !shape->model->texture.pixels && !shape->model->id);

    model.texture = (rtk_image){colors, 1, 3};
    cr_expect_eq(try_in_frame(node, draw_model), RTK_MISUSE);
    model.uvs = (const rtk_vec2[]){{0, 0}, {0, 0}, {5, 6}};
    model.normals = VERTICES;
    model.material = 77;
    model.transform = rtk_mat4_transform(rtk_v3(1, 2, 3), HALF_TURN, rtk_v3(4, 5, 6));
    in_frame(node, draw_model);
    shape = rtk_machine_shape(node->machine, 0);
    const rtk_model_info *drawn = shape->model;
    say("%g %g %g %g", shape->position.z, shape->rotation.z, shape->size,
        drawn->transform.columns[1].y);
    say("%g %g %u %u %d", drawn->uvs[2].y, drawn->normals[2].y, drawn->texture.pixels[2],
        drawn->texture.height, (int)drawn->material);
    expect_said("3 1 4 -5 6 1 9 3 77");
    model.texture.width = RTK_MAX_MESH_ITEMS;
    cr_expect_eq(try_in_frame(node, draw_model), RTK_LIMIT);

    mesh = &model.mesh;
    in_frame(node, draw_mesh);
    cr_expect_eq(rtk_machine_shape(node->machine, 0)->model->transform.columns[0].x, -1);
}

Test(drawing, meshes_with_a_key_are_copied_once_and_freed_after_a_frame_without_them) {
    Node *node = launch(declare_blank_game);
    model.key = 1;
    in_frame(node, draw_model);
    uint64_t id = rtk_machine_shape(node->machine, 0)->model->id;
    size_t allocations = heap.allocations;
    in_frame(node, draw_model);
    in_frame(node, draw_model);
    cr_expect(id && heap.allocations == allocations);

    model.key = 2;
    in_frame(node, draw_model);
    cr_expect_eq(rtk_machine_shape(node->machine, 0)->model->id, id, "the contents are equal");
    model.key = 3;
    colors[0] = 9;
    in_frame(node, draw_model);
    cr_expect_neq(rtk_machine_shape(node->machine, 0)->model->id, id);
    run_frame(node);
    size_t bytes = heap.bytes;
    run_frame(node);
    cr_expect_lt(heap.bytes, bytes);
}

Test(drawing, meshes_that_change_under_one_key_are_misuse) {
    Node *node = launch(declare_blank_game);
    model.key = 1;
    model.mesh.indices = INDICES + 1;
    cr_expect_eq(try_in_frame(node, draw_model), RTK_MISUSE);
    model.mesh.indices = INDICES;
    in_frame(node, draw_model);
    colors[2] = 9;
    cr_expect_eq(try_in_frame(node, draw_model), RTK_MISUSE);
    expect_words(rtk_machine_error(node->machine), WORDS("the key 1", "a new one"));
}

typedef struct {
    RTK_DYN_LIST(uint32_t) first, second;
} Lists;
RTK_LOCAL_SINGLETON(Lists, RTK_DYN_LIST_FIELD(first), RTK_DYN_LIST_FIELD(second));

static void say_if_key_is_new(rtk_frame *frame) {
    static uint64_t last;
    Lists *lists = rtk_write(frame, Lists);
    uint64_t key = rtk_mesh_key(frame, &lists->first, &lists->second);
    say("%d", key != last);
    last = key;
    if (frame->number == 2) {
        rtk_dyn_list_push(frame, &lists->first, 1);
    } else if (frame->number == 4) {
        rtk_dyn_list_push(frame, &lists->second, 1);
    }
}

static void declare_lists(rtk_game *game) {
    declare_blank_game(game);
    RTK_VIEW(game, say_if_key_is_new, RTK_WRITE(Lists));
}

Test(drawing, meshes_from_dynamic_containers_keep_their_key_until_one_of_those_changes) {
    Node *node = launch(declare_lists);
    for (int i = 0; i < 6; i++) {
        run_frame(node);
    }
    expect_said("1 0 1 0 1 0");
}
