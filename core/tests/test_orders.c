// Commands that name an entity whose spawn the sender has only predicted.
#include "rig/network.h"

#include "match/orders.h"

TestSuite(orders, .fini = close_rig);

enum {
    TRAINING_TICKS = 10
};

typedef enum {
    AT_ONCE,
    BY_EVENT,
    BY_TASK,
    BY_BARRACKS,
    BY_SERVER_BARRACKS,
    WAYS
} Way;

typedef struct {
    int32_t tag, orders;
    uint32_t born; // so that its values differ when its tick does
} Unit;
RTK_COMPONENT(Unit, RTK_FIELD(tag), RTK_FIELD(orders), RTK_FIELD(born));

typedef struct {
    int32_t way, tag, count;
} Train, Recruit, Trained, Training;
RTK_COMMAND(Train, RTK_FIELD(way), RTK_FIELD(tag), RTK_FIELD(count));
RTK_COMMAND(Recruit, RTK_FIELD(way), RTK_FIELD(tag), RTK_FIELD(count));
RTK_EVENT(Trained, RTK_FIELD(way), RTK_FIELD(tag), RTK_FIELD(count));
RTK_COMPONENT(Training, RTK_FIELD(way), RTK_FIELD(tag), RTK_FIELD(count));

typedef struct {
    int32_t tag, ticks_left;
} Barracks, Camp;
RTK_COMPONENT(Barracks, RTK_FIELD(tag), RTK_FIELD(ticks_left));
RTK_COMPONENT(Camp, RTK_FIELD(tag), RTK_FIELD(ticks_left));

typedef struct {
    int32_t tag;
} Deny;
RTK_COMMAND(Deny, RTK_FIELD(tag));

typedef struct {
    rtk_entity unit;
} Move;
RTK_COMMAND(Move, RTK_FIELD(unit));

typedef struct {
    RTK_LIST(Move, 2) moves;
    RTK_SET(rtk_entity, 2) group;
    RTK_MAP(rtk_entity, int32_t, 2) orders;
} Plan;
RTK_COMMAND(Plan, RTK_LIST_FIELD(moves, .type = RTK_TYPE(Move)), RTK_SET_FIELD(group),
            RTK_MAP_FIELD(orders));

enum {
    ARMY = RTK_MAX_COMMAND_BYTES / sizeof(rtk_entity) - 1,
    RANKS = 3
};

typedef struct {
    RTK_SET(rtk_entity, ARMY) units;
} Charge;
RTK_COMMAND(Charge, RTK_SET_FIELD(units));
RTK_EMPTY_COMMAND(Muster);

static bool has_plain_units;

static void spawn_units(rtk_tick *tick, rtk_player owner, int32_t first_tag, int32_t count) {
    for (int32_t tag = first_tag; tag < first_tag + count; tag++) {
        if (tag != rtk_read(tick, Score)->points) {
            rtk_spawn(tick, RTK_VALUE(rtk_owner, owner),
                      RTK_MAKE(Unit, .tag = tag, .born = has_plain_units ? 0 : tick->number));
        }
    }
}

static void train(rtk_tick *tick) {
    const Train *order = rtk_read(tick, Train);
    rtk_value owner = RTK_VALUE(rtk_owner, tick->sender);
    switch (order->way) {
    case AT_ONCE: spawn_units(tick, tick->sender, order->tag, order->count); break;
    case BY_EVENT: rtk_emit(tick, rtk_spawn(tick, owner), RTK_COPY(Trained, order)); break;
    case BY_TASK: rtk_spawn_task(tick, TRAINING_TICKS, RTK_COPY(Training, order), owner); break;
    case BY_BARRACKS:
        rtk_spawn(tick, owner, RTK_VALUE(Barracks, order->tag, TRAINING_TICKS));
        break;
    default: rtk_spawn(tick, owner, RTK_VALUE(Camp, order->tag, TRAINING_TICKS));
    }
}

static void recruit(rtk_tick *tick) {
    spawn_units(tick, tick->sender, rtk_read(tick, Recruit)->tag, 1);
}

static void on_trained(rtk_tick *tick) {
    spawn_units(tick, rtk_read(tick, rtk_owner)->player, rtk_read(tick, Trained)->tag, 1);
}

static uint32_t finish_training(rtk_tick *tick, void *state) {
    rtk_player owner = rtk_get(tick, rtk_this_task(tick), rtk_owner)->player;
    spawn_units(tick, owner, ((Training *)state)->tag, 1);
    return 0;
}

static void count_down(rtk_tick *tick, Barracks *barracks) {
    for (uint32_t i = 0; i < tick->count; i++) {
        if (--barracks[i].ticks_left == 0) {
            spawn_units(tick, rtk_read(tick, rtk_owner)[i].player, barracks[i].tag, 1);
            rtk_destroy(tick, tick->entities[i]);
        }
    }
}

static void run_barracks(rtk_tick *tick) {
    count_down(tick, rtk_write(tick, Barracks));
}

static void run_camps(rtk_tick *tick) {
    count_down(tick, rtk_write(tick, Camp));
}

static void deny(rtk_tick *tick) {
    rtk_write(tick, Score)->points = rtk_read(tick, Deny)->tag;
}

static void give_orders(rtk_tick *tick, rtk_entity entity, int32_t orders) {
    Unit *unit = rtk_edit(tick, entity, Unit);
    if (unit) {
        unit->orders += orders;
    }
}

static void move(rtk_tick *tick) {
    give_orders(tick, rtk_read(tick, Move)->unit, 1);
}

static void follow_plan(rtk_tick *tick) {
    const Plan *plan = rtk_read(tick, Plan);
    for (uint32_t i = 0; i < 2; i++) {
        give_orders(tick, plan->moves.items[i].unit, 1 + (int32_t)i);
        give_orders(tick, plan->group.keys[i], 10);
        give_orders(tick, plan->orders.keys[i], plan->orders.values[i]);
    }
}

static void declare(rtk_game *game) {
    declare_blank_game(game);
    RTK_ON(game, Train, train, RTK_READ(Score));
    RTK_ON(game, Recruit, recruit, RTK_READ(Score), RTK_ON_SERVER, RTK_PREDICTED);
    RTK_ON(game, Trained, on_trained, RTK_READ(rtk_owner), RTK_READ(Score));
    RTK_TASK(game, Training, finish_training, RTK_READ(Score));
    RTK_SYSTEM(game, run_barracks, RTK_WRITE(Barracks), RTK_READ(rtk_owner), RTK_READ(Score));
    RTK_SYSTEM(game, run_camps, RTK_WRITE(Camp), RTK_READ(rtk_owner), RTK_READ(Score),
               RTK_ON_SERVER, RTK_PREDICTED);
    RTK_ON(game, Deny, deny, RTK_WRITE(Score));
    RTK_ON(game, Move, move, RTK_WRITE(Unit, RTK_BY_HANDLE));
    RTK_ON(game, Plan, follow_plan, RTK_WRITE(Unit, RTK_BY_HANDLE));
    rtk_allow_owner_writes(game, RTK_TYPE(Unit));
}

static rtk_entity unit_in(const rtk_world *world, int32_t tag) {
    rtk_entity entity = NO_ENTITY;
    while (rtk_world_next(world, RTK_TYPE(Unit), &entity)) {
        if (get(world, entity, Unit)->tag == tag) {
            return entity;
        }
    }
    return NO_ENTITY;
}

// -1 if there is no such unit.
static int32_t orders_of(Node *node, rtk_which_world which, int32_t tag) {
    const rtk_world *world = world_on(node, which);
    const Unit *unit = get(world, unit_in(world, tag), Unit);
    return unit ? unit->orders : -1;
}

static int32_t real_orders_of(int32_t tag) {
    return orders_of(host, RTK_WORLD_SERVER, tag);
}

static void send(Node *node, rtk_value command) {
    cr_assert_eq(rtk_machine_send(node->machine, command), RTK_OK);
}

static rtk_entity wait_for_predicted(int32_t tag) {
    for (int steps = 0; orders_of(client, RTK_WORLD_PREDICTED, tag) < 0; steps++) {
        cr_assert_lt(steps, 400, "unit %d is never predicted", tag);
        run_step();
    }
    return unit_in(world_on(client, RTK_WORLD_PREDICTED), tag);
}

// The server gets the client's commands late, and only after the host's own unit took their handle.
static void begin_delay(void) {
    send(host, RTK_VALUE(Train, AT_ONCE, 99, 1));
    host->holding = true;
}

static void end_delay(void) {
    host->holding = false;
    run_ticks(4 * TRAINING_TICKS);
    settle();
}

// With no records arriving either, the client's prediction isn't corrected meanwhile.
static void hold_both_ways(void) {
    begin_delay();
    client->holding = true;
}

static void release_both_ways(void) {
    client->holding = false;
    end_delay();
}

Test(orders, predicted_orders_reach_a_unit_however_it_was_spawned) {
    play_together(declare);
    for (int32_t way = 0; way <= WAYS; way++) {
        int32_t tag = way + 1;
        hold_both_ways();
        send(client, way < WAYS ? RTK_VALUE(Train, way, tag, 1) : RTK_VALUE(Recruit, 0, tag, 1));
        rtk_entity predicted = wait_for_predicted(tag);
        send(client, RTK_VALUE(Move, predicted));
        run_ticks(8);
        release_both_ways();
        cr_expect_not(rtk_same_entity(predicted, unit_in(world_on(host, RTK_WORLD_SERVER), tag)));
        cr_expect_eq(real_orders_of(tag), 1, "way %d: %d", way, real_orders_of(tag));
    }
}

static void muster(rtk_tick *tick) {
    for (int32_t tag = 1; tag <= ARMY; tag++) {
        rtk_emit(tick, rtk_spawn(tick, RTK_VALUE(rtk_owner, tick->sender)),
                 RTK_VALUE(Hit, tag * RANKS));
    }
}

// Each unit comes from a chain of predicted entities, so the order is longer than a stream's
// window.
static void pass_down(rtk_tick *tick) {
    int32_t amount = rtk_read(tick, Hit)->amount;
    rtk_owner owner = *rtk_read(tick, rtk_owner);
    if (amount % RANKS == RANKS - 1) {
        spawn_units(tick, owner.player, amount / RANKS, 1);
    } else {
        rtk_emit(tick, rtk_spawn(tick, RTK_COPY(rtk_owner, &owner)), RTK_VALUE(Hit, amount + 1));
    }
}

static void charge(rtk_tick *tick) {
    const Charge *order = rtk_read(tick, Charge);
    for (uint32_t i = 0; i < order->units.count; i++) {
        give_orders(tick, order->units.keys[i], 1);
    }
}

static void declare_with_army(rtk_game *game) {
    declare(game);
    RTK_ON(game, Muster, muster);
    RTK_ON(game, Hit, pass_down, RTK_READ(rtk_owner), RTK_READ(Score));
    RTK_ON(game, Charge, charge, RTK_WRITE(Unit, RTK_BY_HANDLE));
}

Test(orders, predicted_orders_reach_as_many_units_as_a_command_can_hold) {
    play_together(declare_with_army);
    client->holding = host->holding = true;
    send(client, RTK_DEFAULT(Muster));
    wait_for_predicted(ARMY);
    static Charge order;
    const rtk_world *world = world_on(client, RTK_WORLD_PREDICTED);
    for (rtk_entity unit = NO_ENTITY; rtk_world_next(world, RTK_TYPE(Unit), &unit);) {
        rtk_set_add(&order.units, unit);
    }
    send(client, RTK_COPY(Charge, &order));
    run_ticks(8);
    release_both_ways();
    int32_t reached = 0;
    world = world_on(host, RTK_WORLD_SERVER);
    for (rtk_entity unit = NO_ENTITY; rtk_world_next(world, RTK_TYPE(Unit), &unit);) {
        cr_assert_not(rtk_set_has(&order.units, unit));
        reached += get(world, unit, Unit)->orders;
    }
    cr_expect_eq(reached, ARMY);
}

Test(orders, predicted_orders_find_nothing_if_the_spawn_never_happened) {
    play_together(declare);
    for (int32_t way = 0; way <= WAYS; way++) {
        int32_t tag = 10 * way + 1;
        hold_both_ways();
        send(host, RTK_VALUE(Deny, tag));
        for (int32_t each = tag; each <= tag + 1; each++) {
            send(client,
                 way < WAYS ? RTK_VALUE(Train, way, each, 1) : RTK_VALUE(Recruit, 0, each, 1));
            run_ticks(1);
        }
        send(client, RTK_VALUE(Move, wait_for_predicted(tag)));
        run_ticks(8);
        release_both_ways();
        cr_expect(real_orders_of(tag) == -1 && real_orders_of(tag + 1) == 0, "way %d", way);
        cr_expect_eq(info(client)->pending_commands, 0);
    }
}

Test(orders, predicted_orders_tell_apart_the_units_of_two_barracks_by_their_values) {
    has_plain_units = true;
    play_together(declare);
    hold_both_ways();
    send(client, RTK_VALUE(Train, BY_BARRACKS, 1, 1));
    send(client, RTK_VALUE(Train, BY_BARRACKS, 2, 1));
    send(client, RTK_VALUE(Move, wait_for_predicted(2)));
    run_ticks(8);
    release_both_ways();
    cr_expect(real_orders_of(1) == 0 && real_orders_of(2) == 1);
}

Test(orders, predicted_orders_tell_apart_the_units_of_one_command) {
    play_together(declare);
    hold_both_ways();
    send(client, RTK_VALUE(Train, AT_ONCE, 1, 3));
    send(client, RTK_VALUE(Move, wait_for_predicted(2)));
    run_ticks(8);
    release_both_ways();
    cr_expect(real_orders_of(1) == 0 && real_orders_of(2) == 1 && real_orders_of(3) == 0);

    // With one unit fewer than predicted, their order says nothing.
    hold_both_ways();
    send(host, RTK_VALUE(Deny, 11));
    send(client, RTK_VALUE(Train, AT_ONCE, 11, 3));
    send(client, RTK_VALUE(Move, wait_for_predicted(11)));
    run_ticks(8);
    release_both_ways();
    cr_expect(real_orders_of(12) == 0 && real_orders_of(13) == 0);
}

Test(orders, predicted_orders_miss_another_players_unit_with_the_same_identity) {
    rtk_match *match = start_match(declare);
    rtk_entity entity = {1, 1, rtk_world_tick(world_of(match)) + 1, 7};
    step(match);
    rt_log_spawn(match->spawns, &(rt_spawn){entity, .command = 1, .state = 1, .player = 1});
    rt_predicted_spawn predicted = {{entity, .command = 2, .state = 1, .player = 2},
                                    .base = entity.born - 1};
    rt_buffer list = {.data = (uint8_t *)&predicted, .size = sizeof predicted};
    cr_assert(rt_find_spawns(match, (rtk_player){2}, false, &list));
    cr_expect_not(rtk_same_entity(predicted.found, entity));
}

static rtk_entity selected;
static rtk_ref selection;

static void write_selected(rtk_frame *frame) {
    cr_expect_eq(rtk_write_owned(frame, selected, RTK_MAKE(Unit, .tag = 3, .orders = 7)), RTK_OK);
}

Test(orders, predicted_orders_reach_units_in_containers_and_owned_writes) {
    play_together(declare);
    send(client, RTK_VALUE(Train, AT_ONCE, 50, 1));
    settle();
    hold_both_ways();
    send(client, RTK_VALUE(Train, AT_ONCE, 1, 1));
    send(client, RTK_VALUE(Train, AT_ONCE, 3, 1));
    rtk_entity fresh = wait_for_predicted(1);
    rtk_entity old = unit_in(world_on(client, RTK_WORLD_PREDICTED), 50);
    Plan plan = {.moves = {2, {{fresh}, {old}}}};
    rtk_set_add(&plan.group, fresh);
    rtk_set_add(&plan.group, old);
    plan.orders.count = 2;
    plan.orders.keys[0] = fresh;
    plan.orders.values[0] = 100;
    // No entity has this identity. It sorts after the predicted one, and before the real one.
    plan.orders.keys[1] = (rtk_entity){fresh.slot, fresh.generation + 1, 0, 0};
    plan.orders.values[1] = 1000;
    send(client, RTK_COPY(Plan, &plan));
    selected = wait_for_predicted(3);
    run_frame(client);
    in_frame(client, write_selected);
    run_ticks(8);
    release_both_ways();
    cr_expect_eq(real_orders_of(1), 111, "%d", real_orders_of(1));
    cr_expect(real_orders_of(50) == 12 && real_orders_of(99) == 0 && real_orders_of(3) == 7);
}

static void select_unit(rtk_frame *frame) {
    selection = rtk_ref_to(frame, selected);
}

static void read_selection(rtk_frame *frame) {
    selected = rtk_ref_entity(frame, selection);
}

static bool is_selected(int32_t tag) {
    in_frame(client, read_selection);
    return rtk_same_entity(selected, unit_in(world_on(client, RTK_WORLD_PRESENTED), tag));
}

Test(orders, predicted_orders_and_local_refs_follow_each_correction) {
    play_together(declare);
    for (int32_t way = 0; way <= WAYS; way++) {
        int32_t tag = way + 1;
        hold_both_ways();
        send(client, way < WAYS ? RTK_VALUE(Train, way, tag, 1) : RTK_VALUE(Recruit, 0, tag, 1));
        rtk_entity first = selected = wait_for_predicted(tag);
        in_frame(client, select_unit);
        send(client, RTK_VALUE(Move, first));
        run_ticks(2 * TRAINING_TICKS);
        // The client runs far enough ahead that the unit stays, however late its command is.
        host->holding = false;
        run_ticks(2 * TRAINING_TICKS);
        client->holding = false;
        for (int ticks = 0; ticks < 2 * TRAINING_TICKS; ticks++) {
            run_ticks(1);
            cr_assert_eq(orders_of(client, RTK_WORLD_PREDICTED, tag), 1, "way %d", way);
            cr_assert(is_selected(tag), "way %d", way);
        }
        cr_expect_not(rtk_same_entity(selected, first));
        send(client, RTK_VALUE(Move, first)); // by the identity that was undone
        settle();
        cr_expect_eq(real_orders_of(tag), 2, "way %d", way);
    }
}

Test(orders, predicted_orders_are_predicted_while_their_spawn_is_predicted_later_and_later) {
    play_together(declare);
    begin_delay();
    send(client, RTK_VALUE(Train, AT_ONCE, 1, 1));
    rtk_entity first = selected = wait_for_predicted(1);
    in_frame(client, select_unit);
    send(client, RTK_VALUE(Move, first));
    run_ticks(2);
    for (int ticks = 0; ticks < 30; ticks++) {
        run_ticks(1);
        cr_assert(orders_of(client, RTK_WORLD_PREDICTED, 1) == 1 && is_selected(1));
    }
    cr_expect_not(rtk_same_entity(selected, first));
}

Test(orders, predicted_orders_and_local_refs_survive_a_reconnect) {
    serve(declare, (rtk_hosting_desc){.timeout_us = 40 * TICK_US});
    client = add_player(declare);
    run_ticks(10);
    host->holding = client->dropping = true;
    send(client, RTK_VALUE(Train, BY_TASK, 1, 1));
    rtk_entity first = selected = wait_for_predicted(1);
    in_frame(client, select_unit);
    run_ticks(2);
    // The server gets the first command, late, and the order only on the next connection.
    host->holding = false;
    run_step();
    host->dropping = true;
    send(client, RTK_VALUE(Move, first));
    while (info(client)->state != RTK_RECONNECTING) {
        run_ticks(1);
    }
    host->dropping = client->dropping = false;
    run_ticks(40);
    settle();
    cr_expect(info(client)->reconnects == 1 && real_orders_of(1) == 1);
    cr_expect(is_selected(1) && !rtk_same_entity(selected, first));
}

static rt_order_state resolve(rtk_match *match, const uint8_t *description, size_t size) {
    uint8_t command[1] = {0};
    return rt_resolve_order(match, &(rt_order){{1}, {description, size}, command, 1, false});
}

Test(orders, predicted_orders_with_a_damaged_description_are_dropped_and_none_waits_long) {
    rtk_match *match = start_match(declare);
    step(match);
    uint8_t bytes[64];
    rt_buffer out = rt_fixed(bytes, sizeof bytes);
    rt_write_spawn(&(rt_spawn){.entity = {1, 1, rtk_world_tick(world_of(match)), 7}}, &out);
    rt_put_bytes(&out, (uint8_t[]){1, 0, 0, 0, 0}, 5);
    for (size_t size = 1; size < out.size; size++) {
        cr_expect_eq(resolve(match, bytes, size), RT_ORDER_DAMAGED, "%zu bytes", size);
    }
    int waited = 0;
    for (; resolve(match, bytes, out.size) == RT_ORDER_WAITS && waited < 100; waited++) {
        step(match);
    }
    cr_expect_eq(waited, TICK_RATE / 10 + 1);
}
