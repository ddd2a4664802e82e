// Smiths work blades on anvils. Four steps in the right order make a masterwork.
// The fault: masterworks are numbered by a global, which a rollback doesn't restore.
#include <retick/retick.h>

enum {
    COLD,
    HEATED,
    FOLDED,
    QUENCHED,
};

enum {
    WATER,
    BRINE,
    OIL,
    SAND,
    SNOW,
};

typedef struct {
    uint8_t stage;
    uint16_t degrees;
    uint32_t edge, coins, serial;
} Blade;
RTK_COMPONENT(Blade, RTK_FIELD(stage, .names = "cold heated folded quenched"), RTK_FIELD(degrees),
              RTK_FIELD(edge), RTK_FIELD(coins), RTK_FIELD(serial));

typedef struct {
    uint32_t days, masterworks;
} Guild;
RTK_SINGLETON(Guild, RTK_FIELD(days), RTK_FIELD(masterworks));

typedef struct {
    uint16_t degrees;
} Heat;
RTK_COMMAND(Heat, RTK_FIELD(degrees, .min = 0, .max = 1600));

typedef struct {
    uint8_t times;
} Fold;
RTK_COMMAND(Fold, RTK_FIELD(times, .min = 1, .max = 20));

typedef struct {
    uint8_t bath;
} Quench;
RTK_COMMAND(Quench, RTK_FIELD(bath, .names = "water brine oil sand snow"));

typedef struct {
    uint8_t angle;
} Grind;
RTK_COMMAND(Grind, RTK_FIELD(angle, .min = 5, .max = 45));

RTK_QUERY(blades, RTK_WRITE(Blade), RTK_READ(rtk_owner));

static void hire(rtk_tick *tick) {
    rtk_spawn(tick, RTK_VALUE(rtk_owner, rtk_read(tick, rtk_joined)->player), RTK_DEFAULT(Blade));
}

static void dismiss(rtk_tick *tick) {
    rtk_destroy(tick, rtk_owned_by(tick, rtk_read(tick, rtk_left)->player, &blades));
}

static Blade *senders_blade(rtk_tick *tick) {
    return rtk_edit(tick, rtk_owned_by(tick, tick->sender, &blades), Blade);
}

// A wrong step leaves scrap, which still fetches a coin.
static void spoil(Blade *blade) {
    blade->coins += blade->stage;
    blade->stage = COLD;
}

static void heat(rtk_tick *tick) {
    Blade *blade = senders_blade(tick);
    if (!blade) {
        return;
    }
    spoil(blade);
    blade->degrees = rtk_read(tick, Heat)->degrees;
    if (blade->degrees >= 1150 && blade->degrees <= 1200) {
        blade->stage = HEATED;
    }
}

static void fold(rtk_tick *tick) {
    Blade *blade = senders_blade(tick);
    if (blade && blade->stage == HEATED && rtk_read(tick, Fold)->times == 13) {
        blade->stage = FOLDED;
    } else if (blade) {
        spoil(blade);
    }
}

static void quench(rtk_tick *tick) {
    Blade *blade = senders_blade(tick);
    if (blade && blade->stage == FOLDED && rtk_read(tick, Quench)->bath == OIL) {
        blade->stage = QUENCHED;
    } else if (blade) {
        spoil(blade);
    }
}

static void grind(rtk_tick *tick) {
    static uint32_t last_serial;
    Blade *blade = senders_blade(tick);
    if (!blade) {
        return;
    }
    blade->edge = rtk_read(tick, Grind)->angle;
    if (blade->stage == QUENCHED && blade->edge == 17) {
        Guild *guild = rtk_write(tick, Guild);
        guild->masterworks++;
        blade->serial = FAULTY ? ++last_serial : guild->masterworks;
        blade->coins += 100;
        rtk_reach(tick, "masterwork");
    }
    spoil(blade);
}

static void pass_time(rtk_tick *tick) {
    rtk_write(tick, Guild)->days = (uint32_t)(tick->elapsed / 60);
}

void retick_game(rtk_game *game) {
    static const char *const hoped_states[] = {"masterwork", NULL};
    RTK_GAME(game, .name = "forge", .max_players = 4, .hoped_states = hoped_states);
    RTK_ON(game, rtk_joined, hire);
    RTK_ON(game, rtk_left, dismiss, RTK_USES(blades));
    RTK_ON(game, Heat, heat, RTK_USES(blades));
    RTK_ON(game, Fold, fold, RTK_USES(blades));
    RTK_ON(game, Quench, quench, RTK_USES(blades));
    RTK_ON(game, Grind, grind, RTK_USES(blades), RTK_WRITE(Guild));
    RTK_SYSTEM(game, pass_time, RTK_WRITE(Guild));
}
