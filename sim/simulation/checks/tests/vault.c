// A game for tests, with a row for each audience, all of which keep changing. Its options:
// secrets = 0 leaves those out and allows host migration, version = N makes pawns N times as fast,
// sounds = 0 leaves out some local code, stirs = 0 keeps the secrets still, and bats = 1 adds
// more hidden entities than the budget can keep up to date.
#include <retick/authority.h>
#include <retick/retick.h>

typedef struct {
    int8_t step;
    bool rings;
} Pad;
RTK_INPUT(Pad, RTK_FIELD(step, .min = -1, .max = 1), RTK_FIELD(rings));

typedef struct {
    rtk_vec2 position;
} Pawn;
RTK_COMPONENT(Pawn, RTK_FIELD(position, .flags = RTK_POSITION));

typedef struct {
    uint32_t value;
} Plan, Purse, Scent, Aim, Orders, Tally, Drawn, Rang, Add, Stash, Voice;
RTK_COMPONENT(Plan, RTK_FIELD(value));
RTK_COMPONENT(Purse, RTK_FIELD(value));
RTK_COMPONENT(Scent, RTK_FIELD(value));
RTK_COMPONENT(Aim, RTK_FIELD(value));
RTK_SINGLETON(Orders, RTK_FIELD(value));
RTK_SINGLETON(Tally, RTK_FIELD(value));
RTK_SINGLETON(Drawn, RTK_FIELD(value));
RTK_EVENT(Rang, RTK_FIELD(value));
RTK_COMMAND(Add, RTK_FIELD(value, .min = 1, .max = 9));
RTK_COMMAND(Stash, RTK_FIELD(value, .min = 1, .max = 9));
RTK_LOCAL_FIELDS(Voice, Scent, RTK_FIELD(value));
RTK_EMPTY_EVENT(Alarm);
RTK_EMPTY_EVENT(Whisper);

typedef struct {
    uint8_t teams;
} Badge;
RTK_COMPONENT(Badge, RTK_FIELD(teams, .flags = RTK_ROLES));

typedef struct {
    uint32_t pulse, goal;
} Vitals;
RTK_COMPONENT(Vitals, RTK_FIELD(pulse, .group = "body"), RTK_FIELD(goal, .group = "mind"));

typedef struct {
    uint8_t teams;
    uint32_t value;
} Bat;
RTK_COMPONENT(Bat, RTK_FIELD(teams, .flags = RTK_ROLES), RTK_FIELD(value));

RTK_QUERY(pawns, RTK_READ(Pawn), RTK_READ(rtk_owner));

static float speed;

// ---- Shared code

static void seat(rtk_tick *tick) {
    rtk_player player = rtk_read(tick, rtk_joined)->player;
    rtk_spawn(tick, RTK_VALUE(Pawn, {(float)player.number * 3, 0}), RTK_VALUE(rtk_owner, player));
}

static void unseat(rtk_tick *tick) {
    rtk_destroy(tick, rtk_owned_by(tick, rtk_read(tick, rtk_left)->player, &pawns));
}

static void walk(rtk_tick *tick) {
    for (uint32_t i = 0; i < tick->count; i++) {
        const Pad *pad = rtk_input(tick, rtk_read(tick, rtk_owner)[i].player, Pad);
        rtk_write(tick, Pawn)[i].position.x += (float)pad->step * speed;
        if (pad->rings && tick->number % 4 == 0) {
            rtk_emit(tick, tick->entities[i], RTK_VALUE(Rang, tick->number));
        }
    }
}

static void add(rtk_tick *tick) {
    rtk_write(tick, Tally)->value += rtk_read(tick, Add)->value;
}

static void reset(rtk_tick *tick) {
    rtk_write(tick, Tally)->value = 0;
}

// ---- Server code

static void equip(rtk_tick *tick) {
    rtk_entity pawn = tick->entities[0];
    rtk_add(tick, pawn, RTK_DEFAULT(Plan));
    rtk_add(tick, pawn, RTK_DEFAULT(Purse));
    rtk_add(tick, pawn, RTK_DEFAULT(Scent));
    rtk_add(tick, pawn, RTK_DEFAULT(Aim));
    rtk_add(tick, pawn, RTK_DEFAULT(Vitals));
    rtk_add(tick, pawn, RTK_VALUE(Badge, 2));
    rtk_give_control(tick, rtk_read(tick, rtk_owner)->player, pawn);
}

static void stir(rtk_tick *tick) {
    rtk_random *random = rtk_secret_random(tick);
    for (uint32_t i = 0; i < tick->count; i++) {
        rtk_write(tick, Plan)[i].value = rtk_random_below(random, 1000);
        if (tick->number % 8 == 0) {
            rtk_write(tick, Scent)[i].value = rtk_random_below(random, 1000);
            rtk_write(tick, Vitals)[i].pulse = rtk_random_below(random, 1000);
            rtk_emit(tick, tick->entities[i], RTK_DEFAULT(Whisper));
        }
        if (tick->number % 32 == 0) {
            rtk_write(tick, Badge)[i].teams ^= 6;
            rtk_write(tick, Vitals)[i].goal++;
            rtk_write(tick, Orders)->value = rtk_random_below(random, 1000);
            rtk_emit(tick, tick->entities[i], RTK_DEFAULT(Alarm));
        }
    }
}

// A public result of the secret seed.
static void draw(rtk_tick *tick) {
    rtk_write(tick, Drawn)->value = rtk_random_below(rtk_secret_random(tick), 1000000);
}

static void stash(rtk_tick *tick) {
    Purse *purse = rtk_edit(tick, rtk_controlled_by(tick, tick->sender), Purse);
    if (purse) {
        purse->value += rtk_read(tick, Stash)->value;
        rtk_announce(tick, RTK_DEFAULT(Whisper));
    }
}

static void release_bats(rtk_tick *tick) {
    for (int i = 0; i < 8; i++) {
        rtk_spawn(tick, RTK_VALUE(Bat, .teams = 2));
    }
}

static void flutter(rtk_tick *tick) {
    for (uint32_t i = 0; i < tick->count; i++) {
        rtk_write(tick, Bat)[i].value = (uint32_t)rtk_random_bits(rtk_secret_random(tick));
    }
    rtk_emit_to(tick, rtk_to_player((rtk_player){1}), tick->entities[0], RTK_DEFAULT(Whisper));
}

// ---- Local code, which needs only to be called

static void handle(rtk_frame *frame) {
    (void)frame;
}

static void speak(rtk_frame *frame) {
    rtk_write(frame, Voice)->value++;
}

#define HANDLER(game, Event, name, ...)                                                            \
    do {                                                                                           \
        static const rtk_term terms[] = {__VA_ARGS__, RTK_END_};                                   \
        rtk_add_view(game, &(rtk_view_desc){sizeof(rtk_view_desc), name, handle, RTK_TYPE(Event),  \
                                            terms, NULL});                                         \
    } while (0)

static void declare_secrets(rtk_game *game) {
    rtk_set_audience(game, RTK_TYPE(Plan), RTK_AUDIENCE_SERVER);
    rtk_set_audience(game, RTK_TYPE(Purse), RTK_AUDIENCE_OWNER);
    rtk_set_audience(game, RTK_TYPE(Aim), RTK_AUDIENCE_OWNER);
    rtk_set_audience(game, RTK_TYPE(Badge), RTK_AUDIENCE_ROLE);
    RTK_AUDIENCE(game, Orders, .audience = RTK_AUDIENCE_ROLE, .roles = 1);
    RTK_AUDIENCE(game, Scent, .audience = RTK_AUDIENCE_NEAR, .cell_size = 4,
                 .position = RTK_TYPE(Pawn));
    rtk_set_audience(game, RTK_TYPE(Vitals), RTK_AUDIENCE_CONTROLLER);
    rtk_allow_owner_writes(game, RTK_TYPE(Aim));
    rtk_publish_event(game, RTK_TYPE(Alarm));
    rtk_add_type(game, RTK_TYPE(Whisper));
    RTK_ON(game, rtk_spawned, equip, RTK_ON_SERVER, RTK_WITH(Pawn), RTK_READ(rtk_owner));
    RTK_ON(game, Stash, stash, RTK_ON_SERVER, RTK_PREDICTED, RTK_WRITE(Purse, RTK_BY_HANDLE));
    if (rtk_number_option(game, "stirs", 1) != 0) {
        RTK_SYSTEM(game, stir, RTK_ON_SERVER, RTK_WRITE(Plan), RTK_WRITE(Scent), RTK_WRITE(Vitals),
                   RTK_WRITE(Badge), RTK_WRITE(Orders));
    }
    if (rtk_number_option(game, "bats", 0) != 0) {
        RTK_AUDIENCE(game, Bat, .audience = RTK_AUDIENCE_ROLE, .hides_entity = true);
        rtk_set_send_budget(game, RTK_MIN_SEND_BUDGET);
        RTK_ON(game, rtk_started, release_bats, RTK_ON_SERVER);
        RTK_SYSTEM(game, flutter, RTK_ON_SERVER, RTK_WRITE(Bat));
    }
    RTK_SYSTEM(game, draw, RTK_ON_SERVER, RTK_IN_PIPELINE("draw"), RTK_WRITE(Drawn));

    RTK_LOCAL_ON(game, rtk_shown, speak, RTK_WRITE(Voice));
    RTK_LOCAL_ON(game, rtk_control, handle);
    HANDLER(game, rtk_hidden, "scent_lost", RTK_WITH(Scent));
    HANDLER(game, rtk_shown, "no_badge", RTK_WITH(Pawn), RTK_WITHOUT(Badge));
    HANDLER(game, rtk_shown, "ordered", RTK_WITH(Pawn), RTK_READ(Orders));
    HANDLER(game, Rang, "rang_nearby", RTK_READ(Scent), RTK_WITH_FATE);
    HANDLER(game, Alarm, "alarm", RTK_READ(Pawn));
    HANDLER(game, Alarm, "alarm_with_orders", RTK_READ(Orders), RTK_ONCE_VERIFIED);
}

void retick_game(rtk_game *game) {
    bool has_secrets = rtk_number_option(game, "secrets", 1) != 0;
    uint32_t version = (uint32_t)rtk_number_option(game, "version", VERSION);
    speed = 0.25F * (float)version;
    RTK_GAME(game, .name = "vault", .input = RTK_TYPE(Pad), .version = version,
             .host_migration = !has_secrets);
    rtk_add_type(game, RTK_TYPE(Rang));
    RTK_ON(game, rtk_joined, seat);
    RTK_ON(game, rtk_left, unseat, RTK_USES(pawns));
    RTK_ON(game, Add, add, RTK_WRITE(Tally));
    RTK_SYSTEM(game, walk, RTK_WRITE(Pawn), RTK_READ(rtk_owner));
    RTK_SYSTEM(game, reset, RTK_IN_PIPELINE("reset"), RTK_WRITE(Tally));
    if (rtk_local_number_option(game, "sounds", 1) != 0) {
        HANDLER(game, Rang, "rang", RTK_WITH_FATE);
        HANDLER(game, Rang, "rang_for_sure", RTK_ONCE_VERIFIED);
    }
    HANDLER(game, rtk_shown, "pawn_shown", RTK_WITH(Pawn));
    HANDLER(game, rtk_hidden, "pawn_hidden", RTK_WITH(Pawn));
    if (has_secrets) {
        declare_secrets(game);
    }
}
