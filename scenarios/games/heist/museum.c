// Guards and loot, which only the server computes. Players learn where they are by coming near.
#include "types.h"

#include <string.h>

enum {
    GUARDS = 3,
    PIECES_OF_LOOT = 6,
    LARGEST_MISSION = 4
};

static const float guard_speed = 3.5f, guard_sight = 4;

RTK_QUERY(thieves, RTK_READ(Body), RTK_WITH(Thief));
RTK_QUERY(guards, RTK_READ(Spot), RTK_WITH(Guard));
RTK_QUERY(carriers, RTK_READ(Body), RTK_WITH(Haul));

static rtk_vec2 secret_place(rtk_tick *tick, float south) {
    rtk_random *random = rtk_secret_random(tick);
    float x = rtk_random_between(random, -HALF_WIDTH, HALF_WIDTH);
    return rtk_v2(x, rtk_random_between(random, south, HALF_WIDTH));
}

// Out of sight of the doors.
static Spot hiding_place(rtk_tick *tick) {
    return (Spot){secret_place(tick, -2.9f)};
}

Mission draw_mission(rtk_tick *tick) {
    return (Mission){2 + rtk_random_below(rtk_secret_random(tick), LARGEST_MISSION - 1)};
}

static void hide_loot(rtk_tick *tick) {
    Spot spot = hiding_place(tick);
    rtk_spawn(tick, RTK_DEFAULT(Loot), RTK_COPY(Spot, &spot));
}

static void open_museum(rtk_tick *tick) {
    for (int i = 0; i < GUARDS; i++) {
        Spot spot = hiding_place(tick);
        rtk_spawn(tick, RTK_DEFAULT(Guard), RTK_COPY(Spot, &spot),
                  RTK_VALUE(Patrol, spot.position));
    }
    for (int i = 0; i < PIECES_OF_LOOT; i++) {
        hide_loot(tick);
    }
}

// The query's nearest entity within that range, or no entity.
static rtk_entity nearest(rtk_tick *tick, const rtk_query *query, rtk_vec2 to, float range) {
    rtk_entity found = {0};
    for (rtk_rows row = rtk_each(tick, query); rtk_next_one(&row);) {
        float distance = rtk_v2_distance(rtk_read(&row, Body)->position, to);
        if (distance < range) {
            range = distance;
            found = row.entities[0];
        }
    }
    return found;
}

static void walk_rounds(rtk_tick *tick) {
    Spot *spot = rtk_write(tick, Spot);
    Patrol *patrol = rtk_write(tick, Patrol);
    for (uint32_t i = 0; i < tick->count; i++) {
        rtk_vec2 here = spot[i].position;
        const Body *suspect = rtk_get(tick, nearest(tick, &thieves, here, guard_sight), Body);
        if (suspect) {
            patrol[i].goal = suspect->position;
        } else if (rtk_v2_distance(here, patrol[i].goal) < REACH) {
            patrol[i].goal = secret_place(tick, -HALF_WIDTH);
        }
        rtk_vec2 direction = rtk_v2_normalize(rtk_v2_sub(patrol[i].goal, here));
        spot[i].position = rtk_v2_add(here, rtk_v2_scale(direction, guard_speed * tick->dt));
    }
}

static void ignite(rtk_tick *tick) {
    const Body *body = rtk_read(tick, Body);
    for (rtk_rows guard = rtk_each(tick, &guards); rtk_next_one(&guard);) {
        for (uint32_t i = 0; i < tick->count; i++) {
            if (rtk_v2_distance(rtk_read(&guard, Spot)->position, body[i].position) < REACH) {
                rtk_add(tick, tick->entities[i], RTK_VALUE(Burning, .since = tick->elapsed));
                rtk_reach(tick, "ignited");
            }
        }
    }
}

static void lose_loot(rtk_tick *tick) {
    const Spot *spot = rtk_read(tick, Spot);
    for (uint32_t i = 0; i < tick->count; i++) {
        rtk_entity carrier = nearest(tick, &carriers, spot[i].position, REACH);
        if (rtk_alive(tick, carrier)) {
            rtk_emit(tick, carrier, RTK_DEFAULT(Stole));
            rtk_destroy(tick, tick->entities[i]);
            hide_loot(tick);
        }
    }
}

static void count_theft(rtk_tick *tick) {
    rtk_write(tick, Haul)->pieces++;
    rtk_reach(tick, "stole");
    Mission *mission = rtk_write(tick, Mission);
    if (--mission->pieces_wanted == 0) {
        *mission = draw_mission(tick);
        rtk_write(tick, Score)->missions_done++;
        rtk_reach(tick, "mission-done");
    }
}

static void place(rtk_tick *tick) {
    const Place *command = rtk_read(tick, Place);
    Spot *spot = rtk_edit(tick, command->entity, Spot);
    if (spot && tick->sender.number == 0) {
        spot->position = command->position;
    }
}

static void rearrange(rtk_tick *tick) {
    Spot *spot = rtk_write(tick, Spot);
    for (uint32_t i = 0; i < tick->count; i++) {
        spot[i] = hiding_place(tick);
    }
}

void declare_museum(rtk_game *game) {
    RTK_ON(game, rtk_started, open_museum, RTK_ON_SERVER);
    if (strcmp(rtk_option(game, "guards", "walking"), "still") != 0) {
        RTK_SYSTEM(game, walk_rounds, RTK_ON_SERVER, RTK_WRITE(Spot), RTK_WRITE(Patrol),
                   RTK_USES(thieves), RTK_READ(Body, RTK_BY_HANDLE), RTK_BEFORE(ignite));
    }
    // With the flush, a fire hurts on the tick that it starts.
    RTK_SYSTEM(game, ignite, RTK_ON_SERVER, RTK_READ(Body), RTK_WITH(Thief), RTK_WITHOUT(Burning),
               RTK_USES(guards), RTK_FLUSH, RTK_BEFORE(burn));
    RTK_SYSTEM(game, lose_loot, RTK_ON_SERVER, RTK_READ(Spot), RTK_WITH(Loot), RTK_USES(carriers));
    RTK_ON(game, Stole, count_theft, RTK_ON_SERVER, RTK_WRITE(Haul), RTK_WRITE(Mission),
           RTK_WRITE(Score));
    RTK_ON(game, Place, place, RTK_ON_SERVER, RTK_WRITE(Spot, RTK_BY_HANDLE));
    RTK_SYSTEM(game, rearrange, RTK_ON_SERVER, RTK_IN_PIPELINE("new round"), RTK_WRITE(Spot));
}
