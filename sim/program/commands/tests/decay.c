// A game with an early desync, and perhaps another fault behind it.
#include <retick/retick.h>
#include <stdlib.h>

typedef struct {
    uint32_t age, early, late;
    rtk_vec4 a, b, c, d, e;
} Clock;
RTK_SINGLETON(Clock, RTK_FIELD(age), RTK_FIELD(early), RTK_FIELD(late), RTK_FIELD(a), RTK_FIELD(b),
              RTK_FIELD(c), RTK_FIELD(d), RTK_FIELD(e));

// NOLINTBEGIN(cert-msc30-c, cert-msc50-cpp)
static void advance(rtk_tick *tick) {
    Clock *clock = rtk_write(tick, Clock);
    clock->age++;
    clock->early = clock->age == 100 ? (uint32_t)rand() : clock->early;
    clock->late = LATE_DESYNC && clock->age == 140 ? (uint32_t)rand() : clock->late;
    if (MANY && clock->age == 2) {
        float noise = (float)rand();
        clock->a = clock->b = clock->c = clock->d = clock->e =
            (rtk_vec4){noise, noise, noise, noise};
    }
    if (CRASH && clock->age == 120) {
        abort();
    }
}

// NOLINTEND(cert-msc30-c, cert-msc50-cpp)

void retick_game(rtk_game *game) {
    RTK_GAME(game, .name = "decay", .max_players = 2);
    RTK_SYSTEM(game, advance, RTK_WRITE(Clock));
}
