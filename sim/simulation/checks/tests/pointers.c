// A game that writes through a pointer that it may not write through, as the option "fault" says.
// It does so from the tick that the option "from" gives.
#include <retick/retick.h>

#include <stdlib.h>
#include <string.h>

typedef struct {
    bool pour;
} Controls;
RTK_INPUT(Controls, RTK_FIELD(pour));

typedef struct {
    int32_t litres;
} Tank;
RTK_COMPONENT(Tank, RTK_FIELD(litres));

typedef struct {
    int32_t number;
} Label;
RTK_COMPONENT(Label, RTK_FIELD(number));

typedef struct {
    rtk_entity tank;
    int32_t days;
} Farm;
RTK_SINGLETON(Farm, RTK_FIELD(tank), RTK_FIELD(days));

typedef struct {
    int32_t litres;
} Rain;
RTK_EVENT(Rain, RTK_FIELD(litres));

typedef struct {
    int32_t depths[8192];
} Soil;
RTK_SINGLETON(Soil, RTK_ARRAY_FIELD(depths));

typedef struct {
    RTK_DYN_LIST(Rain) items;
} Almanac;
RTK_SINGLETON(Almanac, RTK_DYN_LIST_FIELD(items, .type = RTK_TYPE(Rain)));

RTK_QUERY(tanks, RTK_READ(Tank));

static const char *fault;
static uint32_t from_tick;
static Tank *kept_tank;
static Label *kept_label;
static rtk_random *kept_random;

static bool has_fault(const char *name, uint32_t tick) {
    return strcmp(fault, name) == 0 && tick >= from_tick;
}

// Enough tanks to fill whole pages, which systems reach by a shorter way.
static void build(rtk_tick *tick) {
    for (int i = strcmp(fault, "last-page") == 0 ? 768 : 2; i > 0; i--) {
        rtk_write(tick, Farm)->tank = rtk_spawn(tick, RTK_DEFAULT(Tank), RTK_DEFAULT(Label));
    }
}

static void fill(rtk_tick *tick) {
    Tank *tank = rtk_edit(tick, rtk_write(tick, Farm)->tank, Tank);
    rtk_write(tick, Farm)->days += 1 + rtk_input(tick, (rtk_player){1}, Controls)->pour;
    tank->litres++;
    // Where code may write, it doesn't matter which function gave it the pointer.
    ((Tank *)rtk_get(tick, rtk_read(tick, Farm)->tank, Tank))->litres++;
    if (has_fault("first-tick", (uint32_t)tick->elapsed)) {
        kept_tank->litres++;
    }
    kept_tank = kept_tank && strcmp(fault, "first-tick") == 0 ? kept_tank : tank;
    kept_random = rtk_match_random(tick);
    rtk_emit(tick, rtk_read(tick, Farm)->tank, RTK_VALUE(Rain, 1));
}

static void inspect(rtk_tick *tick) {
    uint32_t now = (uint32_t)tick->elapsed;
    const Farm *farm = rtk_read(tick, Farm);
    const Controls *controls = rtk_input(tick, (rtk_player){1}, Controls);
    if (has_fault("get", now) || (has_fault("mispredicted", now) && controls->pour)) {
        ((Tank *)rtk_get(tick, farm->tank, Tank))->litres++;
    } else if (has_fault("read", now) ||
               (has_fault("last-page", now) && tick->entities[0].slot == 512)) {
        ((Tank *)rtk_read(tick, Tank))[tick->count - 1].litres++;
    } else if (has_fault("singleton", now)) {
        ((Farm *)farm)->days++;
    } else if (has_fault("input", now)) {
        ((Controls *)controls)->pour ^= true;
    } else if (has_fault("same-tick", now)) {
        kept_tank->litres++;
    } else if (has_fault("random", now)) {
        rtk_random_bits(kept_random);
    }
}

// Soil is too large to be checked around every call.
static void dig(rtk_tick *tick) {
    static Soil *kept;
    Soil *soil = rtk_write(tick, Soil);
    (kept && has_fault("large", (uint32_t)tick->elapsed) ? kept : soil)->depths[8191]++;
    kept = soil;
}

static void keep_records(rtk_tick *tick) {
    static Rain *kept;
    Almanac *almanac = rtk_write(tick, Almanac);
    uint32_t now = (uint32_t)tick->elapsed;
    rtk_dyn_list_resize(tick, &almanac->items, 2000);
    if (has_fault("item", now)) {
        ((Rain *)rtk_dyn_list_at(&almanac->items, 5))->litres++;
    } else if (has_fault("item-kept", now) && kept) {
        kept->litres = 1;
    } else if (has_fault("item-rand", now)) {
        rtk_dyn_list_edit(tick, &almanac->items, 1734)->litres = rand();
    } else {
        kept = (Rain *)rtk_dyn_list_at(&almanac->items, 5);
    }
}

static void soak(rtk_tick *tick) {
    ((Rain *)rtk_read(tick, Rain))->litres += has_fault("event", (uint32_t)tick->elapsed);
}

static void show(rtk_frame *frame) {
    ((Tank *)rtk_read(frame, Tank))->litres += has_fault("view", frame->tick);
    ((Tank *)rtk_get(frame, frame->entity, Tank))->litres += has_fault("view-get", frame->tick);
}

static void survey(rtk_frame *frame) {
    for (rtk_rows row = rtk_each(frame, &tanks); rtk_next_one(&row);) {
        ((Tank *)rtk_read(&row, Tank))->litres += has_fault("view-query", frame->tick);
    }
    if (kept_label && has_fault("view-kept", frame->tick)) {
        kept_label->number++;
    }
}

static void greet(rtk_frame *frame) {
    kept_label = (Label *)rtk_read(frame, Label);
    kept_label->number += has_fault("shown", frame->tick);
}

static void splash(rtk_frame *frame) {
    ((Rain *)rtk_read(frame, Rain))->litres += has_fault("local-event", frame->tick);
}

void retick_game(rtk_game *game) {
    fault = rtk_option(game, "fault", "");
    from_tick = (uint32_t)strtoul(rtk_option(game, "from", "0"), NULL, 10);
    RTK_GAME(game, .name = "pointers", .max_players = 2, .input = RTK_TYPE(Controls));
    RTK_ON(game, rtk_started, build, RTK_WRITE(Farm));
    RTK_SYSTEM(game, fill, RTK_WRITE(Farm), RTK_WRITE(Tank, RTK_BY_HANDLE));
    RTK_SYSTEM(game, inspect, RTK_READ(Farm), RTK_READ(Tank));
    if (strcmp(fault, "large") == 0) {
        RTK_SYSTEM(game, dig, RTK_WRITE(Soil));
    }
    if (strncmp(fault, "item", 4) == 0) {
        RTK_SYSTEM(game, keep_records, RTK_WRITE(Almanac));
    }
    RTK_ON(game, Rain, soak);
    RTK_VIEW(game, show, RTK_READ(Tank));
    RTK_VIEW(game, survey, RTK_USES(tanks));
    RTK_LOCAL_ON(game, rtk_shown, greet, RTK_READ(Label));
    RTK_LOCAL_ON(game, Rain, splash);
}
