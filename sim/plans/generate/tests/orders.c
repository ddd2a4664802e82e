// A small game on the ECS, whose input and commands have a field of every kind and form. Its option
// "fault" switches on one mistake.
#include <retick/retick.h>

#include <stdlib.h>
#include <string.h>

enum {
    MOST_TOKENS = 6
};

typedef struct {
    rtk_vec2 aim;
    float end;
    bool fire;
    uint8_t stance;
} Controls;
RTK_INPUT(Controls, RTK_FIELD(aim, .min = -0.3, .max = 0.7), RTK_FIELD(end, .initial = 0.5),
          RTK_FIELD(fire), RTK_FIELD(stance, .names = "low high"));

typedef struct {
    int64_t wide;
    uint64_t wider;
    double exact;
} Numbers;
RTK_STRUCT(Numbers, RTK_FIELD(wide, .initial = 7), RTK_FIELD(wider), RTK_FIELD(exact));

typedef struct {
    char note[8];
    rtk_player to;
    rtk_quat turn;
    Numbers pair[2];
    RTK_LIST(Numbers, 3) list;
    RTK_SET(int16_t, 3) set;
    RTK_MAP(rtk_entity, float, 3) map;
    RTK_GRID(uint8_t, 4) grid;
} Parcel;
RTK_COMMAND(Parcel, RTK_FIELD(note), RTK_FIELD(to), RTK_FIELD(turn),
            RTK_ARRAY_FIELD(pair, .type = RTK_TYPE(Numbers)),
            RTK_LIST_FIELD(list, .type = RTK_TYPE(Numbers)), RTK_SET_FIELD(set), RTK_MAP_FIELD(map),
            RTK_GRID_FIELD(grid));

typedef struct {
    rtk_entity target;
} Take;
RTK_COMMAND(Take, RTK_FIELD(target));
RTK_EMPTY_COMMAND(Make);
RTK_TAG(Token);

typedef struct {
    uint32_t ticks, shots, glitter;
} Tally;
RTK_SINGLETON(Tally, RTK_FIELD(ticks), RTK_FIELD(shots), RTK_FIELD(glitter));

RTK_QUERY(tokens, RTK_WITH(Token));

static const char *fault;

static bool faulty(const char *name) {
    return strstr(fault, name);
}

static void make(rtk_tick *tick) {
    uint32_t count = 0;
    for (rtk_rows rows = rtk_each(tick, &tokens); rtk_next(&rows);) {
        count += rows.count;
    }
    if (count < MOST_TOKENS) {
        rtk_spawn(tick, RTK_DEFAULT(Token));
    }
}

static void take(rtk_tick *tick) {
    rtk_entity target = rtk_read(tick, Take)->target;
    if (rtk_alive(tick, target)) {
        rtk_reach(tick, "live-target");
        rtk_destroy(tick, target);
    } else if (!rtk_same_entity(target, (rtk_entity){0})) {
        rtk_reach(tick, "stale-target");
    }
}

static void unpack(rtk_tick *tick) {
    const Parcel *parcel = rtk_read(tick, Parcel);
    rtk_require(tick, !faulty("note") || !*parcel->note, "nobody asked for note %d", *parcel->note);
}

static void count(rtk_tick *tick) {
    static uint32_t unsaved_shots;
    Tally *tally = rtk_write(tick, Tally);
    bool fires = rtk_input(tick, (rtk_player){1}, Controls)->fire;
    tally->ticks++;
    unsaved_shots += fires;
    tally->shots = faulty("static") ? unsaved_shots : tally->shots + fires;
    tally->glitter = faulty("rand") ? (uint32_t)rand() : 0; // NOLINT(cert-msc30-c,cert-msc50-cpp)
}

void retick_game(rtk_game *game) {
    fault = rtk_option(game, "fault", "");
    rtk_option(game, "odd \"key\"", "");
    RTK_GAME(game, .name = "orders", .max_players = 3, .input = RTK_TYPE(Controls));
    RTK_ON(game, Make, make, RTK_USES(tokens));
    RTK_ON(game, Take, take);
    RTK_ON(game, Parcel, unpack);
    RTK_SYSTEM(game, count, RTK_WRITE(Tally));
}
