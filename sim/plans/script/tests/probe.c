// A game for the script engine's tests: it stores what it is sent, in every kind of field.
#include <retick/retick.h>

#include <stdlib.h>

typedef struct {
    rtk_vec2 move;
    uint8_t fire;
    int8_t lean;
} Controls;
RTK_INPUT(Controls, RTK_FIELD(move, .min = -1, .max = 1),
          RTK_FIELD(fire, .names = "none bullet rocket"),
          RTK_FIELD(lean, .initial = 2, .min = -3, .max = 3));

typedef struct {
    int16_t level;
    char tag[4];
} Gear;
RTK_STRUCT(Gear, RTK_FIELD(level, .initial = 7), RTK_FIELD(tag));

typedef char Word[8];

typedef struct {
    uint64_t big;
    double wide;
    float narrow;
    int8_t small;
    bool flag;
    char text[10];
    rtk_vec3 place;
    rtk_quat turn;
    rtk_entity target;
    rtk_player who;
    Gear gear;
    uint16_t trio[3];
    RTK_LIST(Gear, 3) spares;
    RTK_SET(int32_t, 4) seen;
    RTK_MAP(Word, uint8_t, 3) moods;
    RTK_MAP(rtk_entity, int32_t, 2) grudges;
    RTK_GRID(int8_t, 6) board;
} Sample;
RTK_STRUCT(Sample, RTK_FIELD(big), RTK_FIELD(wide), RTK_FIELD(narrow), RTK_FIELD(small),
           RTK_FIELD(flag), RTK_FIELD(text), RTK_FIELD(place), RTK_FIELD(turn), RTK_FIELD(target),
           RTK_FIELD(who), RTK_FIELD(gear, .type = RTK_TYPE(Gear)), RTK_ARRAY_FIELD(trio),
           RTK_LIST_FIELD(spares, .type = RTK_TYPE(Gear)), RTK_SET_FIELD(seen),
           RTK_MAP_FIELD(moods, .names = "calm cross"), RTK_MAP_FIELD(grudges),
           RTK_GRID_FIELD(board));

typedef struct {
    Sample sample;
} Put;
RTK_COMMAND(Put, RTK_FIELD(sample, .type = RTK_TYPE(Sample)));

typedef struct {
    Sample sample;
    uint32_t puts, ticks, bonus;
} Store;
RTK_SINGLETON(Store, RTK_FIELD(sample, .type = RTK_TYPE(Sample)), RTK_FIELD(puts), RTK_FIELD(ticks),
              RTK_FIELD(bonus));

typedef struct {
    rtk_vec2 move;
    uint8_t fire;
    int8_t lean;
} Pawn;
RTK_COMPONENT(Pawn, RTK_FIELD(move), RTK_FIELD(fire, .names = "none bullet rocket"),
              RTK_FIELD(lean));

RTK_TAG(Rare);

typedef struct {
    uint32_t frames;
} Glow;
RTK_LOCAL_FIELDS(Glow, Pawn, RTK_FIELD(frames));

typedef struct {
    uint32_t count;
} Stored;
RTK_EVENT(Stored, RTK_FIELD(count));

RTK_EMPTY_COMMAND(Crash);

typedef struct {
    rtk_vec2 pointer;
    float stick;
    uint32_t last_pressed;
    bool shift;
    char typed[32];
} Desk;
RTK_LOCAL_SINGLETON(Desk, RTK_FIELD(pointer), RTK_FIELD(stick), RTK_FIELD(last_pressed),
                    RTK_FIELD(shift), RTK_FIELD(typed));

RTK_QUERY(pawns, RTK_WITH(Pawn), RTK_READ(rtk_owner));

static uint32_t bonus;

static void add_pawn(rtk_tick *tick) {
    rtk_spawn(tick, RTK_DEFAULT(Pawn), RTK_VALUE(rtk_owner, rtk_read(tick, rtk_joined)->player));
}

static void remove_pawn(rtk_tick *tick) {
    for (rtk_rows rows = rtk_each(tick, &pawns); rtk_next(&rows);) {
        for (uint32_t i = 0; i < rows.count; i++) {
            rtk_player owner = rtk_read(&rows, rtk_owner)[i].player;
            if (rtk_same_player(owner, rtk_read(tick, rtk_left)->player)) {
                rtk_destroy(tick, rows.entities[i]);
            }
        }
    }
}

static void put(rtk_tick *tick) {
    Store *store = rtk_write(tick, Store);
    store->sample = rtk_read(tick, Put)->sample;
    store->puts++;
    rtk_announce(tick, RTK_VALUE(Stored, store->puts));
    rtk_reach(tick, "stored");
}

static void crash(rtk_tick *tick) {
    (void)tick;
    abort();
}

static void count_ticks(rtk_tick *tick) {
    rtk_write(tick, Store)->ticks++;
    rtk_write(tick, Store)->bonus = bonus;
}

static void hold_inputs(rtk_tick *tick) {
    for (uint32_t i = 0; i < tick->count; i++) {
        rtk_player owner = rtk_read(tick, rtk_owner)[i].player;
        const Controls *held = rtk_input(tick, owner, Controls);
        rtk_write(tick, Pawn)[i] = (Pawn){held->move, held->fire, held->lean};
    }
}

static void hear(rtk_frame *frame) {
    (void)frame;
}

static void greet(rtk_frame *frame) {
    hear(frame);
}

static void part(rtk_frame *frame) {
    hear(frame);
}

static void forget(rtk_frame *frame) {
    hear(frame);
}

static void draw_pawn(rtk_frame *frame) {
    rtk_write(frame, Glow)->frames++;
    rtk_draw_circle(frame, rtk_v2(1, 2), 0.5f, 0xff0000ff);
    rtk_look_at(frame, rtk_v2(3, 4), 20);
}

static void watch_desk(rtk_frame *frame) {
    Desk *desk = rtk_write(frame, Desk);
    const rtk_devices *devices = frame->devices;
    desk->pointer = devices->pointer;
    desk->stick = devices->axes[1];
    desk->shift = devices->down[RTK_KEY_SHIFT];
    for (uint32_t key = 0; key < RTK_KEY_COUNT; key++) {
        desk->last_pressed = devices->pressed[key] ? key : desk->last_pressed;
    }
    if (devices->typed[0]) {
        rtk_text_set(desk->typed, "%s", devices->typed);
    }
    if (desk->typed[0] == '!') {
        rtk_button(frame, rtk_rect_at(0, 0, 9, 9), "Hidden");
        rtk_panel(frame, rtk_rect_at(0, 0, 9, 9));
        rtk_button(frame, rtk_rect_at(10, 0, 9, 9), "Sell");
        rtk_button(frame, rtk_rect_at(20, 0, 9, 9), "Sell");
        rtk_slider(frame, rtk_rect_at(30, 0, 9, 9), "Volume", &desk->stick, 0, 1);
        rtk_add_widget(frame, &(rtk_widget_desc){sizeof(rtk_widget_desc), .area = {40, 0, 9, 9},
                                                 .label = "Build", .disabled = true});
    }
    rtk_draw_on_screen(frame);
    rtk_draw_text(frame, rtk_v2(0, 0), 1, 0xffffffff, "hello");
}

void retick_game(rtk_game *game) {
    RTK_GAME(game, .name = "probe", .max_players = 4, .input = RTK_TYPE(Controls));
    bonus = (uint32_t)rtk_number_option(game, "bonus", 0);
    rtk_add_type(game, RTK_TYPE(Rare));
    RTK_ON(game, rtk_joined, add_pawn);
    RTK_ON(game, rtk_left, remove_pawn, RTK_USES(pawns));
    RTK_ON(game, Put, put, RTK_WRITE(Store));
    RTK_ON(game, Crash, crash);
    RTK_SYSTEM(game, count_ticks, RTK_WRITE(Store));
    RTK_SYSTEM(game, hold_inputs, RTK_WRITE(Pawn), RTK_READ(rtk_owner));
    RTK_LOCAL_ON(game, Stored, hear);
    RTK_LOCAL_ON(game, rtk_shown, greet, RTK_WITH(Pawn));
    RTK_LOCAL_ON(game, rtk_hidden, part, RTK_WITH(Pawn));
    RTK_LOCAL_ON(game, rtk_forgotten, forget, RTK_READ(Glow));
    RTK_VIEW(game, draw_pawn, RTK_WRITE(Glow));
    RTK_VIEW(game, watch_desk, RTK_WRITE(Desk));
}
