// A game whose option `fault` chooses one of several faults, which look alike in pairs.
#undef NDEBUG
#include <assert.h>
#include <retick/retick.h>
#include <stdlib.h>
#include <string.h>

#ifdef MOVED
#line 200 // as after an edit further up
#endif

typedef struct {
    uint32_t age, flour, luck, turns;
} Mill;
RTK_SINGLETON(Mill, RTK_FIELD(age), RTK_FIELD(flour), RTK_FIELD(luck), RTK_FIELD(turns));

typedef struct {
    uint32_t push;
} Lever;
RTK_INPUT(Lever, RTK_FIELD(push));

static char fault[32];
static volatile uint32_t *volatile nowhere;
static volatile uint32_t sacks;

static bool has(const char *name) {
    return strcmp(fault, name) == 0;
}

__attribute__((noinline)) static uint32_t weigh(void) {
    return *nowhere + 1;
}

__attribute__((noinline)) static uint32_t sift(void) {
    return *nowhere + 2;
}

__attribute__((noinline)) static uint32_t pack(void) {
    return weigh() + 3;
}

__attribute__((noinline)) static void count_sacks(void) {
    for (int i = 0; i < 200; i++) {
        sacks++;
    }
}

__attribute__((noinline)) static void wait_for_wind(void) {
    while (!nowhere) {
        count_sacks();
    }
}

__attribute__((noinline)) static void wait_for_water(void) {
    while (!nowhere) {
        count_sacks();
        sacks = 0;
    }
}

static uint32_t make_flour(rtk_tick *tick, const Mill *mill) {
    rtk_require(tick, !has("dust"), "%u sacks of dust", mill->luck);
    rtk_require(tick, !has("chaff"), "%u sacks of chaff", mill->luck);
    assert(!has("wet"));
    assert(!has("damp"));
    if (has("wind")) {
        wait_for_wind();
    }
    if (has("water")) {
        wait_for_water();
    }
    if (has("random") || (has("rare") && mill->luck % 4 == 0)) {
        return (uint32_t)rand(); // NOLINT(cert-msc30-c, cert-msc50-cpp)
    }
    return has("weigh") ? weigh() : has("sift") ? sift() : has("pack") ? pack() : 0;
}

static void grind(rtk_tick *tick) {
    Mill *mill = rtk_write(tick, Mill);
    mill->turns += rtk_input(tick, (rtk_player){1}, Lever)->push;
    if (++mill->age == 1) {
        mill->luck = rtk_random_below(rtk_match_random(tick), 1000);
    }
    if (has("unsaved") && mill->age >= 10) {
        mill->flour = sacks++;
    } else if (mill->age == 10) {
        mill->flour = make_flour(tick, mill);
    }
}

void retick_game(rtk_game *game) {
    strncpy(fault, rtk_option(game, "fault", ""), sizeof fault - 1);
    RTK_GAME(game, .name = "mill", .max_players = 2, .input = RTK_TYPE(Lever));
    RTK_SYSTEM(game, grind, RTK_WRITE(Mill));
}
