// The types and code of the games that use everything.
#include "rig/full_game.h"

#include "rig/dyn_model.h"

#include <retick/adapter.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int8_t move;
    bool fire;
    float aim;
} Pad;
RTK_INPUT(Pad, RTK_FIELD(move, .min = -9, .max = 9), RTK_FIELD(fire), RTK_FIELD(aim));

typedef struct {
    rtk_vec2 at;
    float heading;
    uint8_t age;
} Body;
RTK_COMPONENT(Body, RTK_FIELD(at, .flags = RTK_POSITION),
              RTK_FIELD(heading, .min = -4, .max = 4, .flags = RTK_ROTATION, .bits = 10),
              RTK_FIELD(age));

typedef struct {
    uint32_t count;
} Trail, Tally, Purse, Vault, Briefing, Scent, Banner, Bump;
RTK_LOCAL_FIELDS(Trail, Body, RTK_FIELD(count));
RTK_SINGLETON(Tally, RTK_FIELD(count, .flags = RTK_VARINT));
RTK_COMPONENT(Purse, RTK_FIELD(count));
RTK_COMPONENT(Vault, RTK_FIELD(count));
RTK_SINGLETON(Briefing, RTK_FIELD(count));
RTK_COMPONENT(Scent, RTK_FIELD(count));
RTK_COMPONENT(Banner, RTK_FIELD(count, .flags = RTK_ROLES));
RTK_EVENT(Bump, RTK_FIELD(count));

typedef struct {
    uint32_t health, maximum;
    char goal[8];
    RTK_DYN_LIST(uint8_t) cures;
} Vitals;
RTK_COMPONENT(Vitals, RTK_FIELD(health, .flags = RTK_VARINT, .group = "body"),
              RTK_FIELD(maximum, .group = "body"), RTK_FIELD(goal, .group = "mission"),
              RTK_DYN_LIST_FIELD(cures, .group = "body"));

typedef struct {
    rtk_vec2 at;
    rtk_entity chief;
    RTK_DYN_SET(rtk_entity) agents;
} Spy;
RTK_COMPONENT(Spy, RTK_FIELD(at, .flags = RTK_POSITION), RTK_FIELD(chief),
              RTK_DYN_SET_FIELD(agents));

typedef char Site[4];
typedef struct {
    RTK_DYN_MAP(Site, Crate) crates;
    RTK_DYN_SET(rtk_entity) chests;
    RTK_DYN_GRID(float) heights;
} Atlas;
RTK_SINGLETON(Atlas, RTK_DYN_MAP_FIELD(crates, .type = RTK_TYPE(Crate)), RTK_DYN_SET_FIELD(chests),
              RTK_DYN_GRID_FIELD(heights, .min = 0, .max = 9, .bits = 8));

typedef struct {
    uint8_t level;
} Bar, Stance;
RTK_COMPONENT(Bar, RTK_FIELD(level));
RTK_COMPONENT(Stance, RTK_FIELD(level, .names = "low high"));

typedef Plain Paint;
typedef Bag Pack;
typedef struct {
    rtk_entity target;
    int32_t force;
} Raze, Whisper;
RTK_COMMAND(Paint, PLAIN_FIELDS);
RTK_COMMAND(Pack, BAG_FIELDS);
RTK_COMMAND(Raze, RTK_FIELD(target), RTK_FIELD(force, .min = -5, .max = 5, .flags = RTK_VARINT));
RTK_COMMAND(Whisper, RTK_FIELD(target), RTK_FIELD(force));
RTK_EMPTY_COMMAND(Heal);

RTK_QUERY(bodies, RTK_READ(Body), RTK_READ(Body, RTK_VERIFIED));
RTK_QUERY(avatars, RTK_READ(rtk_owner));

// ---- Match code. Like real games, it doesn't check what rtk_read and rtk_write return.

static void seat_player(rtk_tick *tick) {
    rtk_player player = rtk_read(tick, rtk_joined)->player;
    rtk_entity avatar = rtk_spawn(tick, RTK_VALUE(rtk_owner, player), RTK_DEFAULT(Body),
                                  RTK_VALUE(Purse, 3), RTK_DEFAULT(Stance), RTK_DEFAULT(Scent));
    rtk_give_control(tick, player, avatar);
    rtk_set_roles(tick, player, player.number);
}

static void equip(rtk_tick *tick) {
    rtk_add(tick, *tick->entities, RTK_VALUE(Vitals, 5, 9, .goal = "hold"));
    rtk_add(tick, *tick->entities, RTK_VALUE(Banner, tick->number % 4));
}

static void unseat_player(rtk_tick *tick) {
    rtk_destroy(tick, rtk_owned_by(tick, rtk_read(tick, rtk_left)->player, &avatars));
}

static void steer(rtk_tick *tick) {
    Body *body = rtk_write(tick, Body);
    for (uint32_t i = 0; i < tick->count; i++) {
        const Pad *pad = rtk_input(tick, rtk_read(tick, rtk_owner)[i].player, Pad);
        rtk_require(tick, abs(pad->move) <= 9 && isfinite(pad->aim), "inputs are valid");
        body[i].at.x += (float)pad->move;
        body[i].heading += pad->aim;
        if (pad->fire && tick->number % 2) {
            rtk_entity shot = rtk_spawn_in(tick, &tick->entities[i], RTK_DEFAULT(Body));
            rtk_emit(tick, shot, RTK_VALUE(Bump, 1));
        }
    }
}

static void age(rtk_tick *tick) {
    for (uint32_t i = 0; i < tick->count; i++) {
        if (++rtk_write(tick, Body)[i].age > 4) {
            rtk_destroy(tick, tick->entities[i]);
        }
    }
}

static void chart(rtk_tick *tick, rtk_entity chest) {
    Atlas *atlas = rtk_write(tick, Atlas);
    Crate *crate = rtk_dyn_map_add(tick, &atlas->crates, tick->number % 24 ? "bay" : "top");
    rtk_dyn_list_push(tick, &crate->parts, (uint16_t)tick->number);
    rtk_dyn_text_append(tick, &crate->note, "x");
    atlas->chests.count -= atlas->chests.count > 2;
    rtk_dyn_set_add(tick, &atlas->chests, chest);
    if (rtk_dyn_grid_resize(tick, &atlas->heights, 9, 8)) {
        *rtk_dyn_grid_edit(tick, &atlas->heights, tick->number % 9, 7) += 1;
    }
}

static void hide_treasure(rtk_tick *tick) {
    if (tick->number % 8 == 0) {
        uint32_t secret = rtk_random_below(rtk_secret_random(tick), 4);
        rtk_entity chest =
            rtk_spawn(tick, RTK_DEFAULT(Body), RTK_VALUE(Vault, secret), RTK_DEFAULT(Scent));
        rtk_emit(tick, chest, RTK_VALUE(Bump, 2));
        rtk_announce(tick, RTK_VALUE(Bump, 3));
        rtk_snap(tick, chest);
        chart(tick, chest);
    }
}

static void send_spy(rtk_tick *tick) {
    rtk_spawn_in(tick, tick->entities, RTK_DEFAULT(Spy), RTK_DEFAULT(Stance));
}

// Each walks out of sight, and hires one agent on the way.
static void sneak(rtk_tick *tick) {
    Spy *spy = rtk_write(tick, Spy);
    for (uint32_t i = 0; i < tick->count; i++) {
        rtk_entity self = tick->entities[i];
        spy[i].at.y += 2;
        if (spy[i].at.y == 4 && !spy[i].chief.generation) {
            rtk_dyn_set_add(tick, &spy[i].agents, rtk_spawn(tick, RTK_VALUE(Spy, .chief = self)));
            rtk_emit_to(tick, rtk_to_roles(1), self, RTK_VALUE(Bump, 4));
        } else if (spy[i].at.y > 22) {
            rtk_destroy(tick, self);
        }
    }
}

static void count_bump(rtk_tick *tick) {
    rtk_write(tick, Tally)->count += rtk_read(tick, Bump)->count;
}

static void paint(rtk_tick *tick) {
    const Paint *order = rtk_read(tick, Paint);
    rtk_require(tick, isfinite(order->precise) && order->player.number <= FULL_GAME_PLAYERS,
                "numbers are valid");
    rtk_spawn(tick, RTK_DEFAULT(Body), RTK_COPY(Plain, order), RTK_DEFAULT(Red));
}

static void pack(rtk_tick *tick) {
    const Pack *order = rtk_read(tick, Pack);
    rtk_require(tick,
                order->list.count <= 4 && memchr(order->title, 0, sizeof order->title) &&
                    (order->set.count < 2 || order->set.keys[0] < order->set.keys[1]),
                "containers are valid");
    rtk_spawn(tick, RTK_DEFAULT(Body), RTK_COPY(Bag, order));
}

static void raze(rtk_tick *tick) {
    const Raze *order = rtk_read(tick, Raze);
    rtk_require(tick, order->force >= -5 && order->force <= 5, "ranges hold");
    rtk_destroy(tick,
                order->force < 0 ? rtk_owned_by(tick, tick->sender, &avatars) : order->target);
}

static void whisper(rtk_tick *tick) {
    rtk_write(tick, Briefing)->count = (uint32_t)rtk_read(tick, Whisper)->force;
}

static void heal(rtk_tick *tick) {
    Vitals *vitals = rtk_edit(tick, rtk_controlled_by(tick, tick->sender), Vitals);
    if (vitals) {
        vitals->health++;
        rtk_dyn_list_push(tick, &vitals->cures, (uint8_t)tick->number);
    }
}

static void count_heal(rtk_tick *tick) {
    rtk_write(tick, Tally)->count++;
}

static void reset_tally(rtk_tick *tick) {
    rtk_write(tick, Tally)->count = 0;
}

// ---- Local code

static uint32_t fade(rtk_frame *frame, void *state) {
    rtk_local_destroy(frame, *(rtk_local_entity *)state);
    return 0;
}

static void flash(rtk_frame *frame) {
    rtk_write(frame, Trail)->count++;
    rtk_local_entity spark = rtk_local_spawn(frame, RTK_DEFAULT(Body));
    rtk_start_task(frame, 1, fade, &spark, sizeof spark);
    rtk_ref_to(frame, frame->entity);
}

static void forget(rtk_frame *frame) {
    rtk_write(frame, Settings)->volume = rtk_read(frame, Trail)->count > 1;
}

static void follow(rtk_frame *frame) {
    rtk_ref_to(frame, rtk_read(frame, rtk_control)->entity);
}

static void draw_body(rtk_frame *frame) {
    rtk_draw_circle(frame, rtk_read(frame, Body)->at, (float)rtk_read(frame, Trail)->count, 0);
}

static void draw_bag(rtk_frame *frame) {
    rtk_draw_text(frame, rtk_v2(0, 0), 1, 0, "%s", rtk_read(frame, Bag)->title);
}

static void draw_atlas(rtk_frame *frame) {
    Atlas atlas = *rtk_read(frame, Atlas);
    rtk_dyn_map_remove(frame, &atlas.crates, "top");
    RTK_DYN_EACH_PAIR(site, crate, &atlas.crates) {
        rtk_draw_text(frame, rtk_v2(0, 0), 1, 0, "%s %s", *site, rtk_dyn_text_get(&crate->note));
    }
}

static void draw_spy(rtk_frame *frame) {
    rtk_draw_circle(frame, rtk_read(frame, Spy)->at, 1, 0);
}

static void draw_plain(rtk_frame *frame) {
    rtk_draw_circle(frame, rtk_read(frame, Plain)->v2, 1, 0);
}

static void draw_map(rtk_frame *frame) {
    for (rtk_rows rows = rtk_each(frame, &bodies); rtk_next_one(&rows);) {
        rtk_draw_line(frame, rtk_read(&rows, Body)->at, rtk_verified(&rows, Body)->at, 1, 0);
    }
}

static void declare_audiences(rtk_game *game) {
    rtk_set_audience(game, RTK_TYPE(Vault), RTK_AUDIENCE_SERVER);
    rtk_set_audience(game, RTK_TYPE(Purse), RTK_AUDIENCE_OWNER);
    rtk_set_audience(game, RTK_TYPE(Vitals), RTK_AUDIENCE_CONTROLLER);
    RTK_AUDIENCE(game, Briefing, .audience = RTK_AUDIENCE_ROLE, .roles = 3);
    RTK_AUDIENCE(game, Banner, .audience = RTK_AUDIENCE_ROLE);
    RTK_AUDIENCE(game, Scent, .audience = RTK_AUDIENCE_NEAR, .cell_size = 10,
                 .position = RTK_TYPE(Body));
    RTK_AUDIENCE(game, Spy, .audience = RTK_AUDIENCE_NEAR, .cell_size = 10,
                 .viewer = RTK_TYPE(Body), .shared_by = 1, .hides_entity = true,
                 .send_rate = TICK_RATE / 2);
    RTK_SUMMARY(game, .from = RTK_TYPE(Vitals), .value = "health", .maximum = "maximum",
                .to = RTK_TYPE(Bar), .field = "level");
}

static void declare(rtk_game *game, bool migrates) {
    RTK_GAME(game, .name = "full", .max_players = FULL_GAME_PLAYERS, .tick_rate = TICK_RATE,
             .input = RTK_TYPE(Pad), .version = (uint32_t)rtk_number_option(game, "version", 1),
             .host_migration = migrates);
    rtk_publish_event(game, RTK_TYPE(Bump));
    rtk_allow_owner_writes(game, RTK_TYPE(Stance));
    rtk_add_type(game, RTK_TYPE(Red));
    rtk_add_type(game, RTK_TYPE(Plain));
    rtk_add_type(game, RTK_TYPE(Bag));
    rtk_add_type(game, RTK_TYPE(Settings));
    RTK_ON(game, rtk_joined, seat_player, RTK_ON_SERVER);
    RTK_ON(game, rtk_left, unseat_player, RTK_USES(avatars));
    RTK_SYSTEM(game, steer, RTK_WRITE(Body), RTK_READ(rtk_owner));
    RTK_SYSTEM(game, age, RTK_WRITE(Body), RTK_WITHOUT(rtk_owner), RTK_AFTER(steer));
    RTK_SYSTEM(game, hide_treasure, RTK_WRITE(Atlas), RTK_ON_SERVER);
    RTK_SYSTEM(game, reset_tally, RTK_WRITE(Tally), RTK_ON_SERVER, RTK_IN_PIPELINE("map"));
    RTK_ON(game, Bump, count_bump, RTK_WRITE(Tally));
    RTK_ON(game, Paint, paint);
    RTK_ON(game, Pack, pack);
    RTK_ON(game, Raze, raze, RTK_USES(avatars));
    RTK_ON(game, Whisper, whisper, RTK_ON_SERVER, RTK_WRITE(Briefing));

    RTK_LOCAL_ON(game, Bump, flash, RTK_WRITE(Trail), RTK_WITH_FATE);
    RTK_LOCAL_ON(game, rtk_shown, flash, RTK_WRITE(Trail));
    RTK_LOCAL_ON(game, rtk_forgotten, forget, RTK_READ(Trail));
    RTK_LOCAL_ON(game, rtk_control, follow);
    RTK_VIEW(game, draw_body, RTK_READ(Body), RTK_READ(Trail));
    RTK_VIEW(game, draw_bag, RTK_READ(Bag));
    RTK_VIEW(game, draw_atlas, RTK_READ(Atlas));
    RTK_VIEW(game, draw_plain, RTK_READ(Plain));
    RTK_VIEW(game, draw_map, RTK_USES(bodies), RTK_IN_PIPELINE("map"));
}

static void declare_with_secrets(rtk_game *game) {
    declare(game, false);
    declare_audiences(game);
    RTK_ON(game, rtk_spawned, equip, RTK_ON_SERVER, RTK_WITH(Scent));
    RTK_ON(game, rtk_spawned, send_spy, RTK_ON_SERVER, RTK_WITH(Purse));
    RTK_SYSTEM(game, sneak, RTK_ON_SERVER, RTK_WRITE(Spy));
    RTK_VIEW(game, draw_spy, RTK_READ(Spy));
    RTK_ON(game, Heal, heal, RTK_ON_SERVER, RTK_PREDICTED, RTK_WRITE(Vitals, RTK_BY_HANDLE));
}

static void declare_with_migration(rtk_game *game) {
    declare(game, true);
    RTK_ON(game, Heal, count_heal, RTK_WRITE(Tally));
    const rtk_type *public[] = {RTK_TYPE(Vault), RTK_TYPE(Purse), RTK_TYPE(Scent)};
    for (size_t i = 0; i < COUNT(public); i++) {
        rtk_add_type(game, public[i]);
    }
}

// ---- The adapter

typedef struct {
    uint32_t sums[FULL_GAME_PLAYERS];
} Sums;

int full_game_instances;

static void *create_sums(const rtk_setup *setup) {
    (void)setup;
    full_game_instances++;
    return calloc(1, sizeof(Sums));
}

static void destroy_sums(void *game) {
    full_game_instances--;
    free(game);
}

static void advance_sums(void *game, const void *inputs, uint64_t present) {
    for (int place = 0; place < FULL_GAME_PLAYERS; place++) {
        ((Sums *)game)->sums[place] += ((const uint16_t *)inputs)[place] + (present >> place & 1);
    }
}

static size_t save_sums(void *game, void *buffer, size_t capacity) {
    if (capacity >= sizeof(Sums)) {
        memcpy(buffer, game, sizeof(Sums));
    }
    return sizeof(Sums);
}

static bool load_sums(void *game, const void *buffer, size_t size) {
    return size == sizeof(Sums) && memcpy(game, buffer, size);
}

static void describe_sums(void *game, rtk_visitor *visitor) {
    for (int place = 0; place < FULL_GAME_PLAYERS; place++) {
        rtk_visit_enter(visitor, "players", place);
        rtk_visit_int(visitor, "sum", ((Sums *)game)->sums[place]);
        rtk_visit_leave(visitor);
    }
}

// ---- All of them

static const char *give_version(void *context, const char *key) {
    (void)key;
    return context;
}

rtk_status build_full_game(Flavour flavour, uint32_t version, rtk_allocator allocator,
                           rtk_game **game) {
    static declare_fn *const declarations[] = {declare_with_secrets, declare_with_migration};
    static char version_text[12];
    rtk_text_set(version_text, "%u", version);
    rtk_adapter adapter = {.struct_size = sizeof adapter,
                           .name = "sums",
                           .flags = flavour == ADAPTED ? 0 : RTK_LOCAL_SAVES,
                           .max_players = FULL_GAME_PLAYERS,
                           .input_size = sizeof(uint16_t),
                           .tick_rate = TICK_RATE,
                           .create = create_sums,
                           .destroy = destroy_sums,
                           .advance = advance_sums,
                           .save = save_sums,
                           .load = load_sums,
                           .describe = flavour == ADAPTED ? describe_sums : NULL};
    rtk_build_desc desc = {.struct_size = sizeof desc,
                           .declare = flavour < ADAPTED ? declarations[flavour] : NULL,
                           .adapter = is_on_the_ecs(flavour) ? NULL : &adapter,
                           .allocator = allocator,
                           .option = give_version,
                           .context = version_text};
    return rtk_game_build(&desc, game);
}

const void *full_game_input(Flavour flavour, uint32_t number) {
    static Pad pad;
    static uint16_t bytes;
    pad = (Pad){(int8_t)((int)(number % 19) - 9), number % 2, (float)(number % 3) / 4};
    bytes = (uint16_t)number;
    return is_on_the_ecs(flavour) ? (const void *)&pad : &bytes;
}

rtk_value full_game_command(uint32_t number) {
    static Paint plain;
    static Pack bag;
    static const Raze target = {.force = 1};
    fill_plain(&plain, 0);
    fill_bag(&bag, 0);
    const rtk_value commands[FULL_GAME_COMMANDS] = {
        RTK_DEFAULT(Heal), RTK_COPY(Pack, &bag), RTK_COPY(Raze, &target), RTK_COPY(Paint, &plain),
        RTK_COPY(Whisper, &target)};
    return commands[number % FULL_GAME_COMMANDS];
}
