// Networks with a record of events, and statistics, for the tests.
#ifndef NETSIM_TESTS_SUPPORT_H
#define NETSIM_TESTS_SUPPORT_H

#include <retick/netsim.h>

#include <criterion/criterion.h>
#include <math.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// Unlike cr_assert, this costs nothing while it holds, so it can go in a long loop.
#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            cr_assert_fail("%s", #condition);                                                      \
        }                                                                                          \
    } while (0)
#define REQUIRE_OK(call) REQUIRE((call) == RTK_NETSIM_OK)
#define EXPECT_NEAR(actual, expected, tolerance)                                                   \
    cr_expect(fabs((double)(actual) - (double)(expected)) <= (tolerance), "%s is %f, not %f",      \
              #actual, (double)(actual), (double)(expected))

enum {
    MS = 1000,
    SECOND = 1000 * MS,
    SAMPLES = 100000
};

rtk_netsim_link link_from(const char *text);
rtk_netsim *network_with(const char *link_text, uint64_t seed);
void set_link(rtk_netsim *net, uint32_t from, uint32_t to, const char *link_text);
void send_text(rtk_netsim *net, uint32_t from, uint32_t to, const char *text);
// Advances to a time, and checks the node's payloads, joined together.
void expect_inbox(rtk_netsim *net, uint64_t now_us, uint32_t node, const char *expected);

// For each packet sent, what became of the original; 1 means yes.
typedef struct samples {
    double lost[SAMPLES], duplicated[SAMPLES], corrupted[SAMPLES], reordered[SAMPLES];
    double delay_us[SAMPLES];
} samples;

// Sends SAMPLES packets, a second apart. The result lasts until the next call.
const samples *sample(const char *link_text);
double mean(const double values[SAMPLES]);
double deviation(const double values[SAMPLES]);
double correlation_with_previous(const double values[SAMPLES]);
double mean_burst_length(const double flags[SAMPLES]);

// A seeded number below bound.
uint64_t random_below(uint64_t *state, uint64_t bound);

#endif
