// A game on the ECS as release 1.0 had it written, with a little of each part of the API.
#include <retick/retick.h>

typedef struct {
    int8_t step;
} Pad;
RTK_INPUT(Pad, RTK_FIELD(step, .min = -1, .max = 1));

typedef struct {
    rtk_vec2 at;
    uint8_t mood;
    RTK_LIST(int32_t, 4) gifts;
    char motto[12];
} Pilgrim;
RTK_COMPONENT(Pilgrim, RTK_FIELD(at, .flags = RTK_POSITION, .teleport = 5),
              RTK_FIELD(mood, .names = "calm glad"), RTK_LIST_FIELD(gifts), RTK_FIELD(motto));

typedef struct {
    uint32_t coins;
} Purse;
RTK_COMPONENT(Purse, RTK_FIELD(coins, .initial = 10, .flags = RTK_VARINT));

typedef struct {
    int64_t total;
    float flame;
    RTK_MAP(rtk_player, uint32_t, 4) givers;
} Shrine;
RTK_SINGLETON(Shrine, RTK_FIELD(total), RTK_FIELD(flame, .min = -1, .max = 1, .bits = 12),
              RTK_MAP_FIELD(givers));

typedef struct {
    int32_t worth;
} Give, Blessed;
RTK_COMMAND(Give, RTK_FIELD(worth, .min = 1, .max = 9));
RTK_EVENT(Blessed, RTK_FIELD(worth));
RTK_EMPTY_COMMAND(Pay);

typedef struct {
    uint32_t chimes;
} Halo;
RTK_LOCAL_FIELDS(Halo, Pilgrim, RTK_FIELD(chimes));

RTK_QUERY(pilgrims, RTK_READ(Pilgrim));

static void arrive(rtk_tick *tick) {
    Pilgrim pilgrim = {.at = {rtk_random_between(rtk_match_random(tick), -3, 3), 0}};
    rtk_text_set(pilgrim.motto, "onward");
    rtk_spawn(tick, RTK_COPY(Pilgrim, &pilgrim),
              RTK_VALUE(rtk_owner, rtk_read(tick, rtk_joined)->player));
}

static void depart(rtk_tick *tick) {
    rtk_destroy(tick, rtk_owned_by(tick, rtk_read(tick, rtk_left)->player, &pilgrims));
}

static void hand_out_purse(rtk_tick *tick) {
    rtk_add(tick, *tick->entities, RTK_DEFAULT(Purse));
}

static void pay(rtk_tick *tick) {
    Purse *purse = rtk_edit(tick, rtk_owned_by(tick, tick->sender, &pilgrims), Purse);
    if (purse && purse->coins) {
        purse->coins--;
    }
}

static void give(rtk_tick *tick) {
    int32_t worth = rtk_read(tick, Give)->worth;
    Shrine *shrine = rtk_write(tick, Shrine);
    int32_t giver = rtk_map_add(&shrine->givers, tick->sender);
    if (giver >= 0) {
        shrine->givers.values[giver]++;
        rtk_emit(tick, rtk_owned_by(tick, tick->sender, &pilgrims), RTK_VALUE(Blessed, worth));
    }
}

static void bless(rtk_tick *tick) {
    Pilgrim *pilgrim = rtk_write(tick, Pilgrim);
    pilgrim->mood = 1;
    rtk_list_push(&pilgrim->gifts, rtk_read(tick, Blessed)->worth);
    rtk_reach(tick, "blessed");
}

static void walk(rtk_tick *tick) {
    static int64_t unsaved_steps;
    Pilgrim *pilgrim = rtk_write(tick, Pilgrim);
    Shrine *shrine = rtk_write(tick, Shrine);
    for (uint32_t i = 0; i < tick->count; i++) {
        int8_t step = rtk_input(tick, rtk_read(tick, rtk_owner)[i].player, Pad)->step;
        pilgrim[i].at.x = rtk_clamp(pilgrim[i].at.x + (float)step * tick->dt, -4, 4);
        unsaved_steps += step != 0;
        shrine->total = FAULTY ? unsaved_steps : shrine->total + (step != 0);
        rtk_require(tick, rtk_abs(pilgrim[i].at.x) <= 4, "a pilgrim has strayed");
    }
}

static void flicker(rtk_tick *tick) {
    rtk_write(tick, Shrine)->flame = rtk_sin((float)tick->elapsed * tick->dt);
}

static void chime(rtk_frame *frame) {
    rtk_write(frame, Halo)->chimes++;
}

static void greet(rtk_frame *frame) {
    (void)frame;
}

static void draw(rtk_frame *frame) {
    rtk_draw_circle(frame, rtk_read(frame, Pilgrim)->at, 1, 0xffffffff);
}

static void sample(rtk_sample *from) {
    rtk_write(from, Pad)->step = (int8_t)from->devices->down[RTK_KEY_RIGHT];
}

void retick_game(rtk_game *game) {
    RTK_GAME(game, .name = "relic", .max_players = 4, .input = RTK_TYPE(Pad));
    RTK_AUDIENCE(game, Purse, .audience = RTK_AUDIENCE_OWNER);
    RTK_ON(game, rtk_joined, arrive);
    RTK_ON(game, rtk_left, depart, RTK_USES(pilgrims));
    RTK_ON(game, rtk_spawned, hand_out_purse, RTK_WITH(Pilgrim), RTK_ON_SERVER);
    RTK_ON(game, Pay, pay, RTK_WRITE(Purse, RTK_BY_HANDLE), RTK_USES(pilgrims), RTK_ON_SERVER);
    RTK_ON(game, Give, give, RTK_WRITE(Shrine), RTK_USES(pilgrims));
    RTK_ON(game, Blessed, bless, RTK_WRITE(Pilgrim));
    RTK_SYSTEM(game, walk, RTK_WRITE(Pilgrim), RTK_READ(rtk_owner), RTK_WRITE(Shrine));
    RTK_SYSTEM(game, flicker, RTK_WRITE(Shrine), RTK_BEFORE(walk));
    RTK_LOCAL_ON(game, Blessed, chime, RTK_WRITE(Halo), RTK_ONCE_VERIFIED);
    RTK_LOCAL_ON(game, rtk_shown, greet, RTK_WITH(Pilgrim));
    RTK_VIEW(game, draw, RTK_READ(Pilgrim));
    rtk_set_sampler(game, sample);
}
