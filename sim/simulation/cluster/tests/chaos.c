// A game in which players spawn, destroy, change and ping entities at will, while local code
// has a handler of every kind. Its option "fault" switches on one mistake.
#include "chaos.h"

#include <retick/retick.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PLAYERS = 4,
    MOST_THINGS = 10,
    REPEAT_TICKS = 7,
    FAULT_TICK = 40,
};

RTK_INPUT(Controls, RTK_FIELD(move), RTK_FIELD(target), RTK_FIELD(value));

typedef Controls Move;
RTK_STRUCT(Move, RTK_FIELD(move), RTK_FIELD(target), RTK_FIELD(value));
RTK_COMMAND(Order, RTK_FIELD(what, .type = RTK_TYPE(Move)));

typedef struct {
    rtk_vec2 position;
    uint32_t value;
} Body;
RTK_COMPONENT(Body, RTK_FIELD(position, .flags = RTK_POSITION), RTK_FIELD(value));
RTK_TAG(Thing);
RTK_TAG(Mark);

typedef struct {
    Move held[PLAYERS];
    uint32_t count;
} Table;
RTK_SINGLETON(Table, RTK_ARRAY_FIELD(held, .type = RTK_TYPE(Move)), RTK_FIELD(count));

typedef struct {
    uint32_t value;
} Ping, Echo;
RTK_EVENT(Ping, RTK_FIELD(value));
RTK_LOCAL_EVENT(Echo, RTK_FIELD(value));

typedef struct {
    uint32_t sprite, touches;
} Look, Tint, Notes;
RTK_LOCAL_FIELDS(Look, Body, RTK_FIELD(sprite), RTK_FIELD(touches, .initial = 5));
RTK_LOCAL_FIELDS(Tint, Mark, RTK_FIELD(sprite), RTK_FIELD(touches));
RTK_LOCAL_FIELDS(Notes, Table, RTK_FIELD(sprite), RTK_FIELD(touches));

typedef struct {
    uint32_t issued;
} Sprites;
RTK_LOCAL_SINGLETON(Sprites, RTK_FIELD(issued));

RTK_QUERY(things, RTK_WITH(Thing));

static const char *fault;

static bool faulty(const char *name) {
    return strcmp(fault, name) == 0;
}

// ---- The match

static void do_move(rtk_tick *tick, Move what) {
    rtk_entity all[MOST_THINGS] = {{0}};
    uint32_t count = 0;
    for (rtk_rows rows = rtk_each(tick, &things); rtk_next(&rows);) {
        for (uint32_t i = 0; i < rows.count && count < MOST_THINGS; i++) {
            all[count++] = rows.entities[i];
        }
    }
    rtk_value body = RTK_VALUE(Body, .position = {10, 0}, .value = what.value);
    rtk_value ping = RTK_VALUE(Ping, what.value);
    if (what.move == CHAOS_SPAWN && count < MOST_THINGS) {
        rtk_spawn(tick, RTK_DEFAULT(Thing), body);
    } else if (what.move == CHAOS_SPAWN_MARKED && count < MOST_THINGS) {
        rtk_spawn(tick, RTK_DEFAULT(Thing), body, RTK_DEFAULT(Mark));
    } else if (what.move == CHAOS_ANNOUNCE) {
        rtk_announce(tick, ping);
    }
    if (count == 0) {
        return;
    }
    rtk_entity target = all[what.target % count];
    switch (what.move) {
    case CHAOS_DESTROY: rtk_destroy(tick, target); break;
    case CHAOS_MARK: rtk_add(tick, target, RTK_DEFAULT(Mark)); break;
    case CHAOS_UNMARK: rtk_remove(tick, target, Mark); break;
    case CHAOS_ADD_BODY: rtk_add(tick, target, body); break;
    case CHAOS_REMOVE_BODY: rtk_remove(tick, target, Body); break;
    case CHAOS_PING:
        for (uint32_t i = 0; i <= count % 2; i++) {
            rtk_emit(tick, target, ping);
        }
        break;
    default: break;
    }
}

static void set_up(rtk_tick *tick) {
    rtk_spawn(tick, RTK_DEFAULT(Thing), RTK_VALUE(Body, .position = {10, 0}));
    rtk_spawn(tick, RTK_DEFAULT(Thing), RTK_VALUE(Body, .position = {20, 0}), RTK_DEFAULT(Mark));
}

static void obey_inputs(rtk_tick *tick) {
    Table *table = rtk_write(tick, Table);
    table->count++;
    for (uint32_t i = 0; i < PLAYERS; i++) {
        const Controls *input = rtk_input(tick, (rtk_player){i + 1}, Controls);
        if (memcmp(input, &table->held[i], sizeof *input) != 0 ||
            (input->move && tick->elapsed % REPEAT_TICKS == i)) {
            do_move(tick, *input);
        }
        table->held[i] = *input;
    }
}

static void obey_order(rtk_tick *tick) {
    rtk_reach(tick, "ordered");
    do_move(tick, rtk_read(tick, Order)->what);
}

static void drift(rtk_tick *tick) {
    Body *body = rtk_write(tick, Body);
    for (uint32_t i = 0; i < tick->count; i++) {
        body[i].position.y += 0.25f;
    }
}

static void sweep(rtk_tick *tick) {
    if (tick->elapsed % 11 == 0) {
        rtk_random *random = rtk_match_random(tick);
        uint8_t move = (uint8_t)rtk_random_below(random, CHAOS_MOVE_COUNT);
        do_move(tick, (Move){move, (uint8_t)rtk_random_below(random, MOST_THINGS), 0});
    }
}

static void misbehave(rtk_tick *tick) {
    static uint32_t calls;
    calls++;
    Table *table = rtk_write(tick, Table);
    if (faulty("static")) {
        table->count = calls;
    } else if (faulty("static-event")) {
        rtk_announce(tick, RTK_VALUE(Ping, calls));
    } else if (faulty("rand")) {
        table->count = (uint32_t)rand();
    }
    if (tick->elapsed != FAULT_TICK) {
        return;
    }
    if (faulty("abort")) {
        puts("giving up");
        abort();
    }
    for (volatile bool spin = faulty("hang"); spin;) {
    }
    rtk_require(tick, !faulty("require"), "the count is %u", table->count);
    if (faulty("misuse")) {
        (void)rtk_read(tick, Body);
    }
}

// ---- Local code

static void overhear(rtk_frame *frame) {
    (void)frame;
}

static void dress(rtk_frame *frame) {
    Look *look = rtk_write(frame, Look);
    if (!look->sprite) {
        look->sprite = ++rtk_write(frame, Sprites)->issued;
        rtk_acquired(frame, "sprite", look->sprite);
    }
}

static void undress(rtk_frame *frame) {
    uint32_t sprite = rtk_read(frame, Look)->sprite;
    int times = !sprite || faulty("leak") ? 0 : faulty("double-release") ? 2 : 1;
    for (int i = 0; i < times; i++) {
        rtk_released(frame, "sprite", sprite);
    }
}

static void touch(rtk_frame *frame) {
    rtk_write(frame, Look)->touches++;
}

static void take_notes(rtk_frame *frame) {
    rtk_write(frame, Notes)->touches++;
    if (frame->number % 8 == 0) {
        rtk_local_announce(frame, RTK_VALUE(Echo, rtk_read(frame, Notes)->touches));
    }
}

static void tint(rtk_frame *frame) {
    if ((frame->number + frame->entity.slot) % 5 == 0) {
        rtk_write(frame, Tint)->touches++;
    }
}

static void draw(rtk_frame *frame) {
    rtk_draw_circle(frame, rtk_read(frame, Body)->position, (float)rtk_read(frame, Look)->touches,
                    0);
}

static void menu(rtk_frame *frame) {
    if (frame->devices->pressed['j']) {
        rtk_join_match(frame, NULL);
    } else if (frame->devices->pressed['h']) {
        rtk_host_match(frame, NULL);
    } else if (strcmp(frame->devices->typed, "quit") == 0) {
        rtk_leave_match(frame);
    }
}

// The same function serves many declarations, each under a name of its own.
#define LISTEN(name, Event, ...)                                                                   \
    do {                                                                                           \
        static const rtk_term terms[] = {__VA_ARGS__, RTK_END_};                                   \
        rtk_add_view(game, &(rtk_view_desc){sizeof(rtk_view_desc), name, overhear,                 \
                                            RTK_TYPE(Event), terms, NULL});                        \
    } while (0)

static void declare_local_code(rtk_game *game) {
    RTK_LOCAL_ON(game, rtk_shown, dress, RTK_WRITE(Look));
    RTK_LOCAL_ON(game, rtk_forgotten, undress, RTK_READ(Look));
    RTK_LOCAL_ON(game, rtk_destroyed, touch, RTK_WRITE(Look));
    LISTEN("body_hidden", rtk_hidden, RTK_READ(Body));
    LISTEN("unmarked_shown", rtk_shown, RTK_WITH(Body), RTK_WITHOUT(Mark));
    LISTEN("unmarked_hidden", rtk_hidden, RTK_WITH(Body), RTK_WITHOUT(Mark));
    LISTEN("mark_verified", rtk_shown, RTK_WITH(Mark), RTK_ONCE_VERIFIED);
    LISTEN("mark_verified_gone", rtk_hidden, RTK_WITH(Mark), RTK_ONCE_VERIFIED);
    LISTEN("match_shown", rtk_shown, RTK_READ(Table));
    LISTEN("match_hidden", rtk_hidden, RTK_READ(Table));
    LISTEN("tint_forgotten", rtk_forgotten, RTK_READ(Tint));
    LISTEN("notes_forgotten", rtk_forgotten, RTK_READ(Notes));
    LISTEN("any_ping", Ping, RTK_END_);
    LISTEN("marked_ping", Ping, RTK_WITH(Mark), RTK_WITH_FATE);
    LISTEN("verified_ping", Ping, RTK_ONCE_VERIFIED);
    LISTEN("spawn_fate", rtk_spawned, RTK_READ(Body), RTK_WITH_FATE);
    LISTEN("verified_death", rtk_destroyed, RTK_WITH(Thing), RTK_ONCE_VERIFIED);
    LISTEN("gap", rtk_gap, RTK_END_);
    LISTEN("echo", Echo, RTK_END_);
    RTK_VIEW(game, tint, RTK_WRITE(Tint));
    RTK_VIEW(game, draw, RTK_READ(Body), RTK_READ(Look));
    RTK_VIEW(game, take_notes, RTK_WRITE(Notes));
    RTK_VIEW(game, menu);
    rtk_add_type(game, RTK_TYPE(Sprites));
}

void retick_game(rtk_game *game) {
    fault = rtk_option(game, "fault", "");
    RTK_GAME(game, .name = "chaos", .max_players = PLAYERS, .input = RTK_TYPE(Controls));
    RTK_ON(game, rtk_started, set_up);
    RTK_ON(game, Order, obey_order, RTK_USES(things));
    RTK_SYSTEM(game, obey_inputs, RTK_WRITE(Table), RTK_USES(things));
    RTK_SYSTEM(game, drift, RTK_WRITE(Body));
    rtk_add_type(game, RTK_TYPE(Mark));
    rtk_add_type(game, RTK_TYPE(Ping));
    if (*fault) {
        RTK_SYSTEM(game, misbehave, RTK_WRITE(Table));
    }
    if (rtk_number_option(game, "server_code", 0) != 0) {
        RTK_SYSTEM(game, sweep, RTK_USES(things), RTK_ON_SERVER);
    }
    if (rtk_local_number_option(game, "local_code", 1) != 0) {
        declare_local_code(game);
    }
    if (faulty("refused")) {
        RTK_SYSTEM(game, drift, RTK_WRITE(Look));
    } else if (faulty("abort-at-once")) {
        abort();
    }
}
