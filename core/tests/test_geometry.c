// Matrices, rays, colours, and conversions between the screen and the world.
#include "rig/rig.h"

#include <math.h>

TestSuite(geometry, .fini = close_rig);

static void expect_near(rtk_vec3 actual, float x, float y, float z) {
    cr_expect(rtk_v3_distance(actual, rtk_v3(x, y, z)) < 1e-3f, "%g,%g,%g is not %g,%g,%g",
              actual.x, actual.y, actual.z, x, y, z);
}

static rtk_vec3 flat(rtk_vec2 v) {
    return rtk_v3(v.x, v.y, 0);
}

Test(geometry, a_transform_scales_then_rotates_then_moves_and_can_be_undone) {
    rtk_quat quarter = rtk_quat_around(rtk_v3(0, 0, 1), RTK_PI / 2);
    rtk_mat4 placed = rtk_mat4_transform(rtk_v3(10, 20, 30), quarter, rtk_v3(2, 3, 4));
    expect_near(rtk_mat4_point(&placed, rtk_v3(1, 1, 1)), 7, 22, 34);
    expect_near(rtk_mat4_direction(&placed, rtk_v3(1, 1, 1)), -3, 2, 4);
    rtk_mat4 step = rtk_mat4_translation(rtk_v3(1, 0, 0));
    rtk_mat4 both = rtk_mat4_multiply(&placed, &step);
    expect_near(rtk_mat4_point(&both, rtk_v3(0, 1, 1)), 7, 22, 34);
    cr_assert(rtk_mat4_invert(&both, &both));
    expect_near(rtk_mat4_point(&both, rtk_v3(7, 22, 34)), 0, 1, 1);
    rtk_mat4 flattened = rtk_mat4_transform(rtk_v3(1, 2, 3), quarter, rtk_v3(1, 1, 0));
    cr_expect_not(rtk_mat4_invert(&flattened, &both));
}

Test(geometry, looking_faces_any_direction_upright_even_along_the_up_axis) {
    const rtk_vec3 up = {0, 1, 0};
    for (int i = 0; i < 27; i++) {
        int steps[] = {i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
        rtk_vec3 forward = rtk_v3((float)steps[0], (float)steps[1], (float)steps[2]);
        rtk_quat turn = rtk_quat_looking(forward, up);
        forward = i == 13 ? rtk_v3(0, 0, -1) : rtk_v3_normalize(forward);
        expect_near(rtk_quat_rotate(turn, rtk_v3(0, 0, -1)), forward.x, forward.y, forward.z);
        cr_expect(fabsf(rtk_quat_rotate(turn, rtk_v3(1, 0, 0)).y) < 1e-5f, "%d", i);
        cr_expect(rtk_quat_rotate(turn, up).y > -1e-5f, "%d", i);
    }
}

Test(geometry, a_ray_finds_the_nearest_hit_ahead_of_it) {
    const rtk_ray ray = {{0, 0, 10}, {0, 0, -2}};
    const rtk_ray away = {{0, 0, 10}, {0, 0, 2}};
    const rtk_vec3 zero = {0, 0, 0}, low = {-1, -1, -1}, high = {1, 1, 2};
    float distance = -1;
    cr_expect(rtk_ray_hits_plane(ray, zero, rtk_v3(0, 1, 1), &distance) && distance == 5);
    cr_expect(rtk_ray_hits_sphere(ray, rtk_v3(3, 0, 0), 5, &distance) && distance == 3);
    cr_expect(rtk_ray_hits_box(ray, low, high, &distance) && distance == 4);
    expect_near(rtk_ray_at(ray, distance), 0, 0, 2);
    cr_expect(rtk_ray_hits_sphere(away, zero, 11, &distance) && distance == 0);
    cr_expect_not(rtk_ray_hits_plane(away, zero, rtk_v3(0, 0, 1), &distance));
    cr_expect_not(rtk_ray_hits_plane(ray, zero, rtk_v3(1, 0, 0), &distance));
    cr_expect_not(rtk_ray_hits_sphere(away, zero, 1, &distance));
    cr_expect_not(rtk_ray_hits_sphere(ray, rtk_v3(3, 0, 0), 2, &distance));
    cr_expect_not(rtk_ray_hits_box(away, low, high, &distance));
    cr_expect_not(rtk_ray_hits_box(ray, rtk_v3(0.5f, 0, 0), high, &distance));
}

Test(geometry, colours_clamp_round_and_mix) {
    say("%08x %08x", rtk_rgba(2, 0.5f, -1, 1), rtk_rgba(NAN, 0, 1, 0));
    say("%08x %08x", rtk_color_lerp(0xff0000ff, 0x0000ff00, 0.25f),
        rtk_color_fade(0x12345680, 0.5f));
    say("%08x", rtk_color_multiply(0xff8040ff, 0x80ff8080));
    expect_said("ff8000ff 0000ff00 bf0040bf 12345640 80802080");
    say("%08x %08x %08x", rtk_hsva(0, 1, 1, 1), rtk_hsva(1.5f, 1, 1, 1),
        rtk_hsva(-0.25f, 0.4f, 1, 0));
    expect_said("ff0000ff 00ffffff cc99ff00");
}

Test(geometry, the_small_functions_agree_with_their_definitions) {
    cr_expect(rtk_lerp(0.1f, 1e9f, 0) == 0.1f && rtk_lerp(1e9f, 0.1f, 1) == 0.1f);
    expect_near(rtk_v3_lerp(rtk_v3(0, 2, 4), rtk_v3(4, 2, 0), 0.25f), 1, 2, 3);
    expect_near(flat(rtk_v2_lerp(rtk_v2(0, 2), rtk_v2(4, 0), 1.5f)), 6, -1, 0);
    rtk_random random = rtk_random_seeded(1);
    rtk_vec2 sum = {0, 0};
    for (int i = 0; i < 1000; i++) {
        float x = rtk_random_between(&random, -9, 9);
        cr_assert(fabs(rtk_tan(x) / tan((double)x) - 1) < 0x3p-24, "%a", x);
        rtk_vec2 direction = rtk_random_direction(&random);
        cr_assert(fabsf(rtk_v2_length(direction) - 1) < 1e-6f);
        sum = rtk_v2_add(sum, direction);
    }
    cr_expect_lt(rtk_v2_length(sum), 100);
}

Test(geometry, camera_conversions_put_known_points_where_they_belong) {
    const rtk_screen none = {{800, 600}, .camera.rotation.w = 1};
    const rtk_screen above = {{800, 600}, .camera = {{10, 20, -5}, {0, 0, 0, 1}, 6}};
    const rtk_screen eye = {
        {800, 600}, {{10, 20, 3}, {0, 0, 0, 1}, 2}, .field_of_view = RTK_PI / 2};
    rtk_vec2 at;
    cr_expect(rtk_screen_to_world(&none, rtk_v2(500, 100), &at));
    expect_near(flat(at), 500, 100, 0);
    cr_expect(rtk_screen_to_world(&above, rtk_v2(500, 100), &at));
    expect_near(flat(at), 11, 22, 0);
    cr_expect(rtk_screen_to_world(&eye, rtk_v2(500, 100), &at));
    expect_near(flat(at), 11, 22, 0);
    cr_expect_not(rtk_world_to_screen(&eye, rtk_v3(10, 20, 4), &at));

    rtk_screen level = eye;
    level.camera.rotation = rtk_quat_looking(rtk_v3(0, 1, 0), rtk_v3(0, 0, 1));
    cr_expect_not(rtk_screen_to_world(&level, rtk_v2(400, 299), &at), "that is the sky");
    cr_expect(rtk_screen_to_world(&level, rtk_v2(400, 600), &at));
    expect_near(flat(at), 10, 23, 0);
}

Test(geometry, camera_rays_projections_and_the_matrix_agree) {
    rtk_screen screen = {
        {80, 60}, .camera = {{1, 2, 3}, rtk_quat_looking(rtk_v3(1, -2, 3), rtk_v3(0, 1, 0)), 2}};
    for (int i = 0; i < 2; i++) {
        screen.field_of_view = i ? RTK_PI / 2 : 0;
        rtk_ray ray = rtk_screen_to_ray(&screen, rtk_v2(60, 15));
        rtk_vec2 point;
        cr_assert(rtk_world_to_screen(&screen, rtk_ray_at(ray, 7), &point));
        expect_near(flat(point), 60, 15, 0);
        rtk_mat4 projection = rtk_screen_projection(&screen, 1, 9);
        rtk_vec3 clipped = rtk_mat4_point(&projection, rtk_ray_at(ray, 7));
        expect_near(clipped, 0.5f, 0.5f, clipped.z);
        ray = rtk_screen_to_ray(&screen, rtk_v2(40, 30));
        expect_near(rtk_mat4_point(&projection, rtk_ray_at(ray, 1)), 0, 0, -1);
        expect_near(rtk_mat4_point(&projection, rtk_ray_at(ray, 9)), 0, 0, 1);
    }
}
