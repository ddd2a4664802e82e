// Public summaries of restricted numbers: how they are scaled and rounded, and when they change.
#include "rig/replicas.h"

#include <math.h>

TestSuite(summaries, .fini = close_rig);

typedef struct {
    double value, maximum;
    int64_t debt;
    uint64_t wealth;
} Source;
RTK_COMPONENT(Source, RTK_FIELD(value), RTK_FIELD(maximum), RTK_FIELD(debt), RTK_FIELD(wealth));

typedef struct {
    double exact;
    float real, coarse;
    uint8_t byte;
    int8_t tiny;
    int16_t ranged;
    int32_t other;
} Plain;
RTK_COMPONENT(Plain, RTK_FIELD(exact), RTK_FIELD(real),
              RTK_FIELD(coarse, .min = 0, .max = 3, .bits = 2), RTK_FIELD(byte), RTK_FIELD(tiny),
              RTK_FIELD(ranged, .min = -50, .max = 60), RTK_FIELD(other, .initial = 7));

typedef struct {
    uint64_t wide;
    float real;
    uint16_t word, percent;
} Share;
RTK_COMPONENT(Share, RTK_FIELD(wide), RTK_FIELD(real), RTK_FIELD(word),
              RTK_FIELD(percent, .max = 100));

typedef struct {
    double debt, wealth;
    int64_t capped;
} Money;
RTK_COMPONENT(Money, RTK_FIELD(debt), RTK_FIELD(wealth), RTK_FIELD(capped));

static rtk_entity subject;
static Source source = {2, 4, -3, UINT64_C(1) << 63};

// The first entity takes the first page.
static void spawn_subject(rtk_tick *tick) {
    rtk_spawn(tick, HEALTH(1));
    subject = rtk_spawn(tick, MARK(1), RTK_COPY(Source, &source));
}

static void summarize(rtk_game *game, const char *value, const char *maximum, const rtk_type *to,
                      const char *const *fields) {
    for (; *fields; fields++) {
        RTK_SUMMARY(game, .from = RTK_TYPE(Source), .value = value, .maximum = maximum, .to = to,
                    .field = *fields);
    }
}

static void declare(rtk_game *game) {
    declare_blank_match(game);
    rtk_set_audience(game, RTK_TYPE(Source), RTK_AUDIENCE_SERVER);
    summarize(game, "value", NULL, RTK_TYPE(Plain),
              WORDS("exact", "real", "byte", "tiny", "ranged", "coarse"));
    summarize(game, "value", "maximum", RTK_TYPE(Share), WORDS("wide", "real", "word", "percent"));
    summarize(game, "debt", NULL, RTK_TYPE(Money), WORDS("debt"));
    summarize(game, "wealth", NULL, RTK_TYPE(Money), WORDS("wealth", "capped"));
    RTK_ON(game, rtk_started, spawn_subject);
}

static void set_source(rtk_tick *tick) {
    rtk_add(tick, subject, RTK_COPY(Source, &source));
}

Test(summaries, public_summary_is_rounded_and_kept_within_its_fields_range) {
    const struct {
        double value;
        const char *expected;
    } cases[] = {
        {0, "0 0 0 0 0 0"},
        {1.25, "1.25 1.25 1 1 1 1"},
        {1.5, "1.5 1.5 2 2 2 2"},
        {-1.25, "-1.25 -1.25 0 0 -1 -1"},
        {-1.5, "-1.5 -1.5 0 0 -2 -2"},
        {1000, "1000 1000 3 255 127 60"},
        {-1000, "-1000 -1000 0 0 -127 -50"},
        {NAN, "nan nan 0 0 -127 -50"},
    };
    rtk_match *server = start_match(declare);
    for (size_t i = 0; i < COUNT(cases); i++) {
        source.value = cases[i].value;
        serve_tick(server, NULL, set_source);
        const Plain *plain = get(live_world(server), subject, Plain);
        say("%g %g %g %d %d %d", plain->exact, plain->real, plain->coarse, plain->byte, plain->tiny,
            plain->ranged);
        expect_said(cases[i].expected);
    }
}

Test(summaries, public_summary_of_a_share_fills_its_fields_range) {
    const struct {
        double value, maximum;
        const char *expected;
    } cases[] = {
        {1, 4, "4000000000000000 0.25 16384 25"},
        {2, 4, "8000000000000000 0.5 32768 50"},
        {3, 4, "c000000000000000 0.75 49151 75"},
        {5, 4, "ffffffffffffffff 1 65535 100"},
        {-1, 4, "0 0 0 0"},
        {NAN, 4, "0 0 0 0"},
        {1, 0, "0 0 0 0"},
        {-1, -4, "0 0 0 0"},
    };
    rtk_match *server = start_match(declare);
    for (size_t i = 0; i < COUNT(cases); i++) {
        source = (Source){.value = cases[i].value, .maximum = cases[i].maximum};
        serve_tick(server, NULL, set_source);
        const Share *share = get(live_world(server), subject, Share);
        say("%llx %g %d %d", (unsigned long long)share->wide, share->real, share->word,
            share->percent);
        expect_said(cases[i].expected);
    }
}

static void tamper(rtk_tick *tick) {
    rtk_add(tick, subject, RTK_VALUE(Plain, .byte = 99, .other = 8));
    rtk_remove(tick, subject, Money);
}

static void expect_summaries(const rtk_world *world, int32_t other) {
    cr_assert(has(world, subject, Plain) && has(world, subject, Money));
    cr_expect_eq(get(world, subject, Plain)->byte, 2);
    cr_expect_eq(get(world, subject, Plain)->other, other);
    cr_expect_eq(get(world, subject, Money)->debt, -3);
    cr_expect_eq(get(world, subject, Money)->wealth, 0x1p63);
    cr_expect_eq(get(world, subject, Money)->capped, INT64_MAX);
}

Test(summaries, public_summary_is_there_from_the_start_and_outlasts_other_codes_changes) {
    rtk_match *server = start_match(declare);
    const rtk_world *first = world_of(server);
    expect_summaries(first, 7);
    serve_tick(server, NULL, NULL);
    cr_expect_eq(get(world_of(server), subject, Plain), get(first, subject, Plain));
    serve_tick(server, tamper, NULL);
    expect_summaries(world_of(server), 8);
}
