// The portable maths and random numbers: their accuracy, special values and exact bits.
#include "rig/rig.h"

#include <math.h>
#include <string.h>

static uint32_t bits_of(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static float any_float(rtk_random *random) {
    uint32_t bits = (uint32_t)rtk_random_bits(random);
    float x;
    memcpy(&x, &bits, sizeof x);
    return isfinite(x) ? x : 1;
}

static bool within_an_ulp(float actual, double truth) {
    float nearest = fabsf((float)truth);
    if (isinf(nearest)) {
        return actual == (float)truth;
    }
    return fabs(actual - truth) < (double)nextafterf(nearest, INFINITY) - nearest;
}

static void check_sine_and_cosine(float x) {
    cr_assert(within_an_ulp(rtk_sin(x), sin((double)x)), "sin %a", x);
    cr_assert(within_an_ulp(rtk_cos(x), cos((double)x)), "cos %a", x);
}

Test(math, sine_and_cosine_are_within_an_ulp) {
    rtk_random random = rtk_random_seeded(1);
    for (int i = 0; i < 20000; i++) {
        check_sine_and_cosine(rtk_random_between(&random, -7, 7));
        check_sine_and_cosine(rtk_random_between(&random, -1e6f, 1e6f));
        check_sine_and_cosine(fmodf(any_float(&random), 1e6f));
    }
}

Test(math, sine_and_cosine_are_within_an_ulp_next_to_their_zeroes) {
    for (int quarter = 1; quarter < 636000; quarter += quarter < 50000 ? 1 : 17) {
        check_sine_and_cosine((float)(quarter * acos(0)));
    }
}

Test(math, huge_angles_stay_on_the_unit_circle) {
    rtk_random random = rtk_random_seeded(2);
    for (int i = 0; i < 5000; i++) {
        float x = any_float(&random);
        cr_assert_float_eq(hypotf(rtk_sin(x), rtk_cos(x)), 1, 1e-6, "%a", x);
    }
}

Test(math, arctangent_and_exponential_are_within_an_ulp) {
    rtk_random random = rtk_random_seeded(3);
    for (int i = 0; i < 40000; i++) {
        float y = i % 2 ? any_float(&random) : rtk_random_between(&random, -110, 95);
        float x = i % 2 ? any_float(&random) : rtk_random_between(&random, -110, 95);
        cr_assert(within_an_ulp(rtk_atan2(y, x), atan2((double)y, x)), "atan2 %a %a", y, x);
        cr_assert(within_an_ulp(rtk_exp(x), exp((double)x)), "exp %a", x);
    }
}

Test(math, special_values_are_those_of_the_standard) {
    const float specials[] = {0, -0.0f, 1, -1, INFINITY, -INFINITY};
    for (size_t i = 0; i < COUNT(specials); i++) {
        for (size_t j = 0; j < COUNT(specials); j++) {
            float expected = (float)atan2((double)specials[i], specials[j]);
            cr_expect_eq(bits_of(rtk_atan2(specials[i], specials[j])), bits_of(expected));
        }
    }
    cr_expect_eq(bits_of(rtk_sin(-0.0f)), bits_of(-0.0f));
    cr_expect_eq(bits_of(rtk_sqrt(-0.0f)), bits_of(-0.0f));
    cr_expect_eq(rtk_cos(0), 1);
    cr_expect_eq(rtk_exp(0), 1);
    cr_expect_eq(rtk_exp(-INFINITY), 0);
    cr_expect_eq(rtk_exp(INFINITY), INFINITY);
    cr_expect(isfinite(rtk_exp(0x1.62e42ep+6f)));
    cr_expect_eq(rtk_exp(0x1.62e430p+6f), INFINITY);
}

Test(math, every_nan_has_the_same_bits) {
    const float results[] = {
        rtk_sin(INFINITY), rtk_cos(-NAN), rtk_atan2(-NAN, 1), rtk_atan2(1, NAN),
        rtk_exp(-NAN),     rtk_sqrt(-1),  rtk_sqrt(-NAN),     rtk_angle_between(INFINITY, 0)};
    for (size_t i = 0; i < COUNT(results); i++) {
        cr_expect_eq(bits_of(results[i]), 0x7FC00000, "result %zu", i);
    }
}

Test(math, a_nan_of_any_sign_or_payload_gives_that_same_nan) {
    float odd;
    memcpy(&odd, &(uint32_t){0xFFC01234}, sizeof odd);
    const float results[] = {rtk_sin(odd), rtk_atan2(odd, 1), rtk_atan2(1, odd), rtk_exp(odd),
                             rtk_angle_between(odd, 0)};
    for (size_t i = 0; i < COUNT(results); i++) {
        cr_expect_eq(bits_of(results[i]), 0x7FC00000, "result %zu", i);
    }
}

Test(math, conversions_truncate_and_saturate) {
    cr_expect(rtk_to_int32(-2.9) == -2 && rtk_to_uint32(2.9) == 2 && rtk_to_int64(-2.9) == -2);
    cr_expect(rtk_to_int32(NAN) == 0 && rtk_to_uint32(NAN) == 0 && rtk_to_int64(NAN) == 0);
    cr_expect(rtk_to_int32(3e9) == INT32_MAX && rtk_to_int32(-3e9) == INT32_MIN);
    cr_expect(rtk_to_uint32(3e9) == 3000000000 && rtk_to_uint32(5e9) == UINT32_MAX);
    cr_expect_eq(rtk_to_uint32(-1), 0);
    cr_expect(rtk_to_int64(0x1p63) == INT64_MAX && rtk_to_int64(-INFINITY) == INT64_MIN);
    cr_expect_eq(rtk_to_int64(0x1p63 - 1024), INT64_MAX - 1023);
}

static bool close_to(rtk_vec3 a, rtk_vec3 b) {
    return rtk_v3_length(rtk_v3_sub(a, b)) < 1e-6f;
}

Test(math, vectors_measure_and_normalize_at_any_scale) {
    cr_expect_eq(rtk_v2_dot(rtk_v2(1, 2), rtk_v2(3, 4)), 11);
    cr_expect_eq(rtk_v3_dot(rtk_v3(1, 2, 3), rtk_v3(4, 5, 6)), 32);
    cr_expect_eq(rtk_v2_distance(rtk_v2(1, 1), rtk_v2(4, 5)), 5);
    cr_expect_eq(rtk_v2_length(rtk_v2(0x3p100f, 0x4p100f)), 0x5p100f);
    cr_expect_eq(rtk_v3_length(rtk_v3(2, 3, 6)), 7);
    cr_expect_eq(rtk_v2_normalize(rtk_v2(0, 1e-40f)).y, 1);
    cr_expect_eq(rtk_v2_length(rtk_v2_normalize(rtk_v2(0, 0))), 0);
    cr_expect_eq(rtk_v3_length(rtk_v3_normalize(rtk_v3(0, 0, 0))), 0);
    cr_expect(close_to(rtk_v3_normalize(rtk_v3(0, 3, -4)), rtk_v3(0, 0.6f, -0.8f)));
    cr_expect(close_to(rtk_v3_cross(rtk_v3(1, 2, 3), rtk_v3(4, 5, 6)), rtk_v3(-3, 6, -3)));
}

Test(math, rotations_compose_in_order_and_blend_the_short_way) {
    rtk_vec3 x = rtk_v3(1, 0, 0);
    rtk_vec3 z = rtk_v3(0, 0, 1);
    rtk_quat yaw = rtk_quat_around(z, RTK_PI / 2);
    rtk_quat roll = rtk_quat_around(x, RTK_PI / 2);
    cr_expect(close_to(rtk_quat_rotate(yaw, x), rtk_v3(0, 1, 0)));
    cr_expect(close_to(rtk_quat_rotate(rtk_quat_multiply(roll, yaw), x), z));

    rtk_quat between = rtk_quat_blend(rtk_quat_around(z, 3), rtk_quat_around(z, -3), 0.5f);
    cr_expect(close_to(rtk_quat_rotate(between, x), rtk_v3(-1, 0, 0)));
    cr_expect_float_eq(rtk_angle_between(3, -3), 2 * RTK_PI - 6, 1e-6);
    cr_expect_float_eq(rtk_angle_between(-3, 3), 6 - 2 * RTK_PI, 1e-6);
    cr_expect_float_eq(rtk_angle_between(0, 100), 100 - 32 * RTK_PI, 1e-5);
    cr_expect_eq(bits_of(rtk_angle_between(1, 1)), 0);

    // Both ways are as short between rotations that are half a turn apart.
    const rtk_quat none = {0, 0, 0, 1}, half = {1, 0, 0, 0}, zero = {0, 0, 0, 0};
    cr_expect_gt(rtk_quat_blend(none, half, 0.5f).x, 0);
    cr_expect_eq(rtk_quat_blend(zero, half, 0).x, 1);
}

// Saved matches and traces replay only while these bits stay as they are.
Test(math, results_keep_their_bits) {
    rtk_random random = rtk_random_seeded(4);
    uint64_t digest = 0;
    for (int i = 0; i < 10000; i++) {
        float a = rtk_random_between(&random, -50, 50);
        float b = any_float(&random);
        rtk_vec3 v = rtk_v3_normalize(rtk_v3(a, 1, 20));
        rtk_quat q = rtk_quat_around(v, a);
        rtk_quat r = rtk_quat_blend(q, rtk_quat_multiply(q, q), 0.25f);
        const float results[] = {rtk_sin(a),
                                 rtk_cos(b),
                                 rtk_atan2(a, 3),
                                 rtk_exp(a),
                                 rtk_sqrt(b),
                                 rtk_angle_between(a, b),
                                 rtk_quat_rotate(r, rtk_v3(1, 2, 3)).y};
        for (size_t j = 0; j < COUNT(results); j++) {
            digest = digest * 1000003 + bits_of(results[j]);
        }
        digest += rtk_random_below(&random, 3000000000);
    }
    cr_expect_eq(digest, 0xC2C060A0629D16DA, "%#llx", (unsigned long long)digest);
}

Test(random, a_state_of_zero_gives_splitmix64s_published_sequence) {
    rtk_random random = {0};
    cr_expect_eq(rtk_random_bits(&random), 0xE220A8397B1DCDAF);
    cr_expect_eq(rtk_random_bits(&random), 0x6E789E6AA1B965F4);
}

Test(random, seeding_never_gives_zero) {
    const uint64_t seed_that_mixes_to_zero = 0 - UINT64_C(0x9E3779B97F4A7C15);
    cr_expect_neq(rtk_random_seeded(0).state, 0);
    cr_expect_neq(rtk_random_seeded(seed_that_mixes_to_zero).state, 0);
}

Test(random, numbers_below_a_limit_are_unbiased) {
    // At this limit a remainder would favour the lowest third, and scaling the multiples of three.
    const uint32_t limit = UINT32_C(3) << 30;
    rtk_random random = rtk_random_seeded(5);
    int low = 0;
    int multiples = 0;
    for (int i = 0; i < 30000; i++) {
        uint32_t number = rtk_random_below(&random, limit);
        cr_assert_lt(number, limit);
        low += number < limit / 3;
        multiples += number % 3 == 0;
    }
    cr_expect_float_eq(low, 10000, 400);
    cr_expect_float_eq(multiples, 10000, 400);
    cr_expect_eq(rtk_random_below(&random, 0), 0);
}

Test(random, a_limit_that_is_a_power_of_two_takes_the_top_bits_of_one_number) {
    rtk_random random = rtk_random_seeded(7), twin = random;
    for (uint32_t i = 0; i < 310; i++) {
        uint32_t bits = 1 + i % 31;
        cr_assert_eq(rtk_random_below(&random, 1u << bits), rtk_random_bits(&twin) >> (64 - bits));
    }
    cr_expect(rtk_random_below(&random, 0) == 0 && random.state == twin.state);
}

Test(random, a_range_leaves_out_its_high_end) {
    rtk_random random = rtk_random_seeded(6);
    for (int i = 0; i < 100; i++) {
        cr_assert_eq(rtk_random_between(&random, 1, nextafterf(1, 2)), 1);
        cr_assert(isfinite(rtk_random_between(&random, -3e38f, 3e38f)));
    }
}
