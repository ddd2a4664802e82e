// Players summon units at once, or train them in a barracks, and send them marching. It shows
// tasks, and orders to units that are still only predicted.
//
//     version=N  the match code's version. From 2 on, training has a wait of another name
//     raids=on   the server raids at secret times, so the match can't outlive its host
#include <retick/retick.h>

#include <string.h>

enum {
    MOST_UNITS = 24,
    TRAINING_TICKS = 30,
    SERVICE_TICKS = 600,
};

typedef struct {
    rtk_vec2 position, goal;
    int32_t health;
    uint32_t number, orders;
} Unit;
RTK_COMPONENT(Unit, RTK_FIELD(position, .flags = RTK_POSITION), RTK_FIELD(goal),
              RTK_FIELD(health, .initial = 100), RTK_FIELD(number), RTK_FIELD(orders));

typedef struct {
    rtk_vec2 gate;
    rtk_entity training;
} Barracks;
RTK_COMPONENT(Barracks, RTK_FIELD(gate), RTK_FIELD(training));

typedef struct {
    uint32_t units, mustered, raids;
} Field;
RTK_SINGLETON(Field, RTK_FIELD(units), RTK_FIELD(mustered), RTK_FIELD(raids));

typedef struct {
    uint8_t count;
} Summon, Train;
RTK_COMMAND(Summon, RTK_FIELD(count, .initial = 1, .min = 1, .max = 3));
RTK_COMMAND(Train, RTK_FIELD(count, .initial = 1, .min = 1, .max = 3));
RTK_EMPTY_COMMAND(Cancel);

typedef struct {
    RTK_SET(rtk_entity, 4) units;
    rtk_vec2 goal;
} March;
RTK_COMMAND(March, RTK_SET_FIELD(units), RTK_FIELD(goal, .min = -8, .max = 8));

typedef struct {
    rtk_ref unit;
} Selection;
RTK_LOCAL_SINGLETON(Selection, RTK_FIELD(unit));

RTK_QUERY(all_barracks, RTK_WRITE(Barracks), RTK_READ(rtk_owner));

// ---- Units

RTK_TAG(Service);

static void muster(rtk_tick *tick, rtk_player player, rtk_vec2 gate) {
    Field *field = rtk_write(tick, Field);
    if (field->units < MOST_UNITS) {
        field->units++;
        rtk_entity unit =
            rtk_spawn(tick, RTK_MAKE(rtk_owner, .player = player),
                      RTK_MAKE(Unit, .position = gate, .goal = gate, .number = ++field->mustered));
        rtk_spawn_task_in(tick, &unit, SERVICE_TICKS, RTK_DEFAULT(Service));
    }
}

static uint32_t end_service(rtk_tick *tick, void *state) {
    (void)state;
    rtk_write(tick, Field)->units--;
    rtk_destroy(tick, tick->entities[0]);
    return 0;
}

static void summon(rtk_tick *tick) {
    for (uint8_t i = 0; i < rtk_read(tick, Summon)->count; i++) {
        muster(tick, tick->sender, rtk_v2(i, 0));
    }
}

static void march(rtk_tick *tick) {
    const March *order = rtk_read(tick, March);
    for (uint32_t i = 0; i < order->units.count; i++) {
        Unit *unit = rtk_edit(tick, order->units.keys[i], Unit);
        if (unit) {
            unit->goal = order->goal;
            unit->orders++;
        }
    }
}

static void walk(rtk_tick *tick) {
    Unit *unit = rtk_write(tick, Unit);
    for (uint32_t i = 0; i < tick->count; i++) {
        rtk_vec2 way = rtk_v2_sub(unit[i].goal, unit[i].position);
        unit[i].position = rtk_v2_add(unit[i].position, rtk_v2_scale(way, tick->dt));
    }
}

// ---- Training

typedef struct {
    uint8_t left;
} Training;
RTK_COMPONENT(Training, RTK_FIELD(left));

static uint32_t train(rtk_tick *tick, void *state) {
    Training *self = state;
    RTK_TASK_BEGIN(tick);
    for (; self->left > 0; self->left--) {
        RTK_WAIT(drilling, TRAINING_TICKS);
        RTK_WAIT_UNTIL(has_room, rtk_read(tick, Field)->units < MOST_UNITS);
        muster(tick, rtk_read(tick, rtk_owner)->player, rtk_read(tick, Barracks)->gate);
    }
    RTK_TASK_END;
}

static uint32_t train_at_once(rtk_tick *tick, void *state) {
    (void)state;
    RTK_TASK_BEGIN(tick);
    RTK_WAIT(parading, 1);
    muster(tick, rtk_read(tick, rtk_owner)->player, rtk_read(tick, Barracks)->gate);
    RTK_TASK_END;
}

static void start_training(rtk_tick *tick) {
    rtk_entity home = rtk_owned_by(tick, tick->sender, &all_barracks);
    Barracks *barracks = rtk_edit(tick, home, Barracks);
    if (barracks && !rtk_task_running(tick, barracks->training)) {
        uint8_t count = rtk_read(tick, Train)->count;
        barracks->training = rtk_spawn_task_in(tick, &home, 0, RTK_MAKE(Training, .left = count));
    }
}

static void cancel_training(rtk_tick *tick) {
    const Barracks *barracks =
        rtk_get(tick, rtk_owned_by(tick, tick->sender, &all_barracks), Barracks);
    if (barracks) {
        rtk_cancel_task(tick, barracks->training);
    }
}

static void build_barracks(rtk_tick *tick) {
    rtk_player player = rtk_read(tick, rtk_joined)->player;
    rtk_spawn(tick, RTK_MAKE(rtk_owner, .player = player),
              RTK_MAKE(Barracks, .gate = {(float)player.number, -4}));
}

static void raze_barracks(rtk_tick *tick) {
    rtk_destroy(tick, rtk_owned_by(tick, rtk_read(tick, rtk_left)->player, &all_barracks));
}

// ---- Raids

typedef struct {
    uint32_t strength;
} Raid;
RTK_COMPONENT(Raid, RTK_FIELD(strength));

static uint32_t raid(rtk_tick *tick, void *state) {
    rtk_write(tick, Field)->raids++;
    ((Raid *)state)->strength++;
    return 30 + rtk_random_below(rtk_secret_random(tick), 30);
}

static void plan_raids(rtk_tick *tick) {
    rtk_spawn_task(tick, 30, RTK_DEFAULT(Raid));
}

// ---- Local code

// Selects one of the player's units, unless one is selected.
static void select_unit(rtk_frame *frame) {
    Selection *selection = rtk_write(frame, Selection);
    if (!rtk_ref_alive(frame, selection->unit)) {
        selection->unit = rtk_ref_to(frame, frame->entity);
    }
    if (rtk_same_entity(rtk_ref_entity(frame, selection->unit), frame->entity)) {
        rtk_draw_text(frame, rtk_read(frame, Unit)->position, 0.5f, 0xffffffff, "selected");
    }
}

static void draw_unit(rtk_frame *frame) {
    rtk_draw_circle(frame, rtk_read(frame, Unit)->position, 0.3f, 0xffffffff);
}

static void draw_barracks(rtk_frame *frame) {
    const Barracks *barracks = rtk_read(frame, Barracks);
    float left = (float)rtk_task_ticks_left(frame, barracks->training) / TRAINING_TICKS;
    rtk_draw_rect(frame, barracks->gate, rtk_v2(1, 1 + left), 0x808080ff);
}

void retick_game(rtk_game *game) {
    uint32_t version = rtk_to_uint32(rtk_number_option(game, "version", 1));
    bool has_raids = strcmp(rtk_option(game, "raids", "off"), "on") == 0;
    RTK_GAME(game, .name = "muster", .max_players = 4, .version = version,
             .host_migration = !has_raids);
    RTK_ON(game, rtk_joined, build_barracks);
    RTK_ON(game, rtk_left, raze_barracks, RTK_USES(all_barracks));
    RTK_ON(game, Summon, summon, RTK_WRITE(Field));
    RTK_ON(game, Train, start_training, RTK_USES(all_barracks));
    RTK_ON(game, Cancel, cancel_training, RTK_USES(all_barracks));
    RTK_ON(game, March, march, RTK_WRITE(Unit, RTK_BY_HANDLE));
    if (version == 1) {
        RTK_TASK(game, Training, train, RTK_READ(Barracks), RTK_READ(rtk_owner), RTK_WRITE(Field));
    } else {
        RTK_TASK(game, Training, train_at_once, RTK_READ(Barracks), RTK_READ(rtk_owner),
                 RTK_WRITE(Field));
    }
    RTK_TASK(game, Service, end_service, RTK_WRITE(Field));
    RTK_SYSTEM(game, walk, RTK_WRITE(Unit));
    if (has_raids) {
        RTK_ON(game, rtk_started, plan_raids);
        RTK_TASK(game, Raid, raid, RTK_ON_SERVER, RTK_WRITE(Field));
        rtk_set_audience(game, RTK_TYPE(Raid), RTK_AUDIENCE_SERVER);
    }
    RTK_VIEW(game, draw_unit, RTK_READ(Unit));
    RTK_VIEW(game, draw_barracks, RTK_READ(Barracks));
    RTK_VIEW(game, select_unit, RTK_READ(Unit), RTK_WITH_OWNERSHIP, RTK_WRITE(Selection));
}
