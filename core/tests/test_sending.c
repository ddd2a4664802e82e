// What restricted rows cost on the wire, when they are sent, and how views follow them.
#include "rig/kinds.h"
#include "rig/network.h"
#include "rig/replicas.h"
#include "world/byte_patch.h"

#include <math.h>

TestSuite(sending, .fini = close_rig);

typedef struct {
    rtk_vec2 at;
} Walker, Runner, Exact;
RTK_COMPONENT(Walker, RTK_FIELD(at, .flags = RTK_POSITION, .teleport = 0.5f));
RTK_COMPONENT(Runner, RTK_FIELD(at, .min = -100, .max = 100, .bits = 20));
RTK_COMPONENT(Exact, RTK_FIELD(at));

typedef struct {
    RTK_LIST(uint32_t, 20000) entries;
    RTK_DYN_LIST(uint32_t) lines;
    RTK_DYN_MAP(uint32_t, uint32_t) index;
} Journal;
RTK_COMPONENT(Journal, RTK_LIST_FIELD(entries), RTK_DYN_LIST_FIELD(lines),
              RTK_DYN_MAP_FIELD(index));

static rtk_random dice;
static rtk_entity units[100];
static uint32_t unit_count, send_rate, budget;
static bool is_erratic;

static uint32_t roll(uint32_t sides) {
    return rtk_random_below(&dice, sides);
}

static void walk(rtk_tick *tick) {
    rtk_vec2 *at = rtk_tick_write(tick, tick->user);
    for (uint32_t i = 0; i < tick->count; i++) {
        at[i].x += is_erratic ? rtk_random_between(&dice, -0.4f, 0.4f) : 0.25f;
        at[i].y += 0.001f * (float)(tick->entities[i].slot % 7 + 1);
    }
}

static float seen_x;

static void watch(rtk_frame *frame) {
    seen_x = rtk_read(frame, Walker)->at.x;
}

static void declare(rtk_game *game) {
    static const rtk_term terms[2][3] = {{RTK_WRITE(Walker), RTK_ON_SERVER},
                                         {RTK_WRITE(Runner), RTK_ON_SERVER}};
    RTK_GAME(game, .name = "sending", .max_players = 2, .tick_rate = TICK_RATE);
    RTK_AUDIENCE(game, Walker, .audience = RTK_AUDIENCE_OWNER, .send_rate = send_rate);
    RTK_AUDIENCE(game, Runner, .audience = RTK_AUDIENCE_OWNER, .priority = budget ? 4 : 0);
    RTK_AUDIENCE(game, Exact, .audience = RTK_AUDIENCE_OWNER, .send_rate = 1);
    const rtk_type *const others[] = {RTK_TYPE(Plain), RTK_TYPE(Bag), RTK_TYPE(Journal)};
    for (size_t i = 0; i < COUNT(others); i++) {
        rtk_set_audience(game, others[i], RTK_AUDIENCE_OWNER);
    }
    if (budget) {
        rtk_set_send_budget(game, budget);
    }
    for (int i = 0; i < 2; i++) {
        rtk_add_system(game, &(rtk_system_desc){sizeof(rtk_system_desc), i ? "run" : "walk", walk,
                                                NULL, terms[i], (void *)terms[i]->type});
    }
    RTK_SYSTEM(game, run_server_hooks, RTK_ON_SERVER, RTK_WRITE(Walker, RTK_BY_HANDLE),
               RTK_WRITE(Plain, RTK_BY_HANDLE), RTK_WRITE(Journal, RTK_BY_HANDLE));
    RTK_SYSTEM(game, run_hooks, RTK_ON_SERVER, RTK_PREDICTED, RTK_WRITE(Exact, RTK_BY_HANDLE));
    RTK_VIEW(game, watch, RTK_READ(Walker));
}

static void spawn_units(rtk_tick *tick) {
    for (uint32_t i = 0; i < unit_count; i++) {
        units[i] = rtk_spawn(tick, RTK_VALUE(rtk_owner, {1}), RTK_VALUE(Walker, {-80, 16}),
                             RTK_VALUE(Runner, {-80, 16}), RTK_DEFAULT(Exact), RTK_DEFAULT(Plain));
    }
}

static rtk_match *server;
static Follower *follower;

static void run_tick(tick_fn *on_server) {
    follow(follower, serve_tick(server, NULL, on_server));
}

static void start(uint32_t count) {
    dice = rtk_random_seeded(1);
    unit_count = count;
    server = start_match(declare);
    follower = add_follower(server, 1);
    run_tick(spawn_units);
}

static bool is_current(rtk_entity entity, const rtk_type *type) {
    const void *held = rtk_world_get(live_world(follower->replica), entity, type);
    const void *real = rtk_world_get(live_world(server), entity, type);
    return held && real ? !rtk_value_diff(server->game, type, held, real, NULL, NULL)
                        : held == real;
}

// ---- Coding

// Any bits will do for these numbers, and make NaNs, infinities and the largest steps.
static void scramble(rtk_tick *tick) {
    rtk_entity unit = units[roll(unit_count)];
    Plain *plain = rtk_edit(tick, unit, Plain);
    for (uint32_t left = roll(6); left > 0; left--) {
        size_t first = offsetof(Plain, i64);
        ((uint8_t *)plain)[first + roll((uint32_t)(sizeof *plain - first))] =
            (uint8_t)(roll(2) ? 255 : roll(256));
    }
    plain->flag = roll(2);
    plain->i64 = (int64_t)((uint64_t)plain->i64 + 1000);
    Bag bag;
    fill_bag(&bag, (uint8_t)roll(256));
    bag.list.count = roll(bag.list.count + 1);
    bag.title[roll(4)] = (char)roll(128);
    roll(5) ? rtk_add(tick, unit, RTK_COPY(Bag, &bag)) : rtk_remove(tick, unit, Bag);
}

Test(sending, restricted_deltas_carry_every_kind_of_field_exactly) {
    is_erratic = true;
    start(3);
    const rtk_type *const types[] = {RTK_TYPE(Plain), RTK_TYPE(Bag), RTK_TYPE(Runner),
                                     RTK_TYPE(Walker)};
    for (int tick = 0; tick < 1000; tick++) {
        run_tick(scramble);
        for (size_t i = 0; i < unit_count * COUNT(types); i++) {
            cr_assert(is_current(units[i % unit_count], types[i / unit_count]), "tick %d", tick);
        }
        if (roll(100) == 0) {
            send_whole_world(follower);
        }
    }
}

Test(sending, restricted_deltas_of_steady_movement_take_under_a_bit_a_row) {
    start(COUNT(units));
    for (int tick = 0; tick < 10; tick++) {
        run_tick(NULL);
    }
    cr_expect_lt(follower->wire.size * 8, 2 * unit_count);
    cr_expect(is_current(units[9], RTK_TYPE(Walker)) && is_current(units[9], RTK_TYPE(Runner)));
}

static void begin_journal(rtk_tick *tick) {
    static Journal journal;
    while (journal.entries.count < 16383) {
        rtk_list_push(&journal.entries, roll(UINT32_MAX));
        rtk_dyn_list_push(tick, &journal.lines, roll(UINT32_MAX));
        *rtk_dyn_map_add(tick, &journal.index, journal.entries.count) = 1;
    }
    rtk_add(tick, units[0], RTK_COPY(Journal, &journal));
}

static void edit_journal(rtk_tick *tick) {
    Journal *journal = rtk_edit(tick, units[0], Journal);
    rtk_list_remove(&journal->entries, 0);
    journal->entries.items[roll(16000)]++;
    rtk_list_push(&journal->entries, 1);
    rtk_list_push(&journal->entries, 2);
    tick->number % 2 ? rtk_dyn_list_remove(tick, &journal->lines, 0)
                     : rtk_dyn_list_push(tick, &journal->lines, 3);
    *rtk_dyn_map_add(tick, &journal->index, roll(20000)) = 2;
}

Test(sending, restricted_deltas_of_a_large_container_have_only_what_changed) {
    start(1);
    run_tick(begin_journal);
    for (int tick = 0; tick < 3; tick++) {
        run_tick(edit_journal);
        cr_expect_lt(follower->wire.size, 120);
        cr_expect(is_current(units[0], RTK_TYPE(Journal)));
    }
}

Test(sending, restricted_deltas_that_are_damaged_fail_or_give_rows_that_are_safe) {
    start(3);
    uint32_t failures = 0;
    for (int attempt = 0; attempt < 300; attempt++) {
        const rtk_world *before = world_of(follower->replica);
        run_tick(scramble);
        rt_buffer *wire = &follower->wire;
        wire->data[roll((uint32_t)wire->size)] ^= (uint8_t)(1 << roll(8));
        rt_expect_updates(before);
        follower->update.size = 0;
        failures += !rt_decode_update(follower->replica, before->tick + 1,
                                      (rtk_bytes){wire->data, wire->size}, &follower->update);
        send_whole_world(follower);
    }
    cr_expect_gt(failures, 50);

    uint8_t storage[32];
    rt_buffer out = rt_fixed(storage, sizeof storage);
    rtk_bytes from = {(const uint8_t *)"abcd", 4};
    cr_expect(rt_apply_byte_patch(from, rt_reading("\1x\3\1", 4), &out));
    cr_expect(out.size == 4 && memcmp(storage, "xbcd", 4) == 0);
    cr_expect_not(rt_apply_byte_patch(from, rt_reading("\0\3\2", 3), &out), "past the end");
    cr_expect_not(rt_apply_byte_patch(from, rt_reading("\0\3\0\0\3\0", 6), &out), "copied twice");
}

// ---- Send rates

static void give_away(rtk_tick *tick) {
    rtk_add(tick, units[0], RTK_VALUE(rtk_owner, {2}));
}

static void jump(rtk_tick *tick) {
    rtk_edit(tick, units[0], Walker)->at.x += 1;
    rtk_snap(tick, units[0]);
}

static void move_exact(rtk_tick *tick) {
    rtk_add(tick, units[0], RTK_VALUE(Exact, {1, 1}));
}

Test(sending, send_rate_delays_changes_but_not_jumps_own_predictions_or_losses) {
    send_rate = 10;
    start(1);
    for (int tick = 1; tick <= 11; tick++) {
        run_tick(NULL);
        cr_expect_eq(is_current(units[0], RTK_TYPE(Walker)), tick % 5 == 0, "tick %d", tick);
    }
    run_tick(jump);
    cr_expect(is_current(units[0], RTK_TYPE(Walker)));
    run_tick(move_exact);
    cr_expect(is_current(units[0], RTK_TYPE(Exact)));
    run_tick(give_away);
    cr_expect_not(has(live_world(follower->replica), units[0], Walker));
}

static void start_on_network(uint32_t count) {
    unit_count = count;
    serve(declare, (rtk_hosting_desc){0});
    client = add_player(declare);
    run_on_server_only(spawn_units);
    run_ticks(TICK_RATE + 25);
}

Test(sending, send_rate_leaves_steady_movement_steady_in_views_and_a_jump_sudden) {
    send_rate = 5;
    start_on_network(1);
    float per_frame = 0.25f * STEP_US / TICK_US;
    for (int frame = 0; frame < 100; frame++) {
        float before = seen_x;
        run_step();
        cr_assert_float_eq(seen_x - before, per_frame, per_frame / 20, "frame %d", frame);
    }
    run_on_server_only(jump);
    float longest = 0;
    for (int frame = 0; frame < 100; frame++) {
        float before = seen_x;
        run_step();
        longest = fmaxf(longest, seen_x - before);
    }
    cr_expect_gt(longest, 1);
}

static void rate_for_public(rtk_game *game) {
    RTK_AUDIENCE(game, Walker, .send_rate = 10);
}

static void rate_for_owner_state(rtk_game *game) {
    RTK_AUDIENCE(game, Walker, .audience = RTK_AUDIENCE_CONTROLLER, .priority = 2);
}

Test(sending, send_rate_is_refused_where_it_could_have_no_effect) {
    expect_refused(rate_for_public, "Walker", "send-rate", ".audience");
    expect_refused(rate_for_owner_state, "Walker", "owner state", ".priority");
}

// ---- Budgets

Test(sending, send_budget_bounds_the_datagrams_with_their_repeats) {
    is_erratic = true;
    budget = 10000;
    start_on_network(COUNT(units));
    run_ticks(4 * TICK_RATE);
    uint64_t before = info(host)->bytes_sent;
    run_ticks(2 * TICK_RATE);
    uint64_t per_s = (info(host)->bytes_sent - before) / 2;
    uint64_t public_per_s = 45 * TICK_RATE;
    cr_expect(per_s > budget * 3 / 4 && per_s < budget + public_per_s, "%d", (int)per_s);
}

// Each tick, a row comes or goes that is larger than the allowance, and can't wait.
static void churn(rtk_tick *tick) {
    tick->number % 2 ? rtk_add(tick, units[0], RTK_DEFAULT(Plain))
                     : rtk_remove(tick, units[0], Plain);
}

Test(sending, send_budget_goes_by_priority_and_starves_nothing) {
    is_erratic = true;
    budget = RTK_MIN_SEND_BUDGET;
    start(20);
    follower->request.allowance = 40 * RT_BYTE_PARTS;
    uint32_t updates[2][COUNT(units)] = {{0}};
    for (int tick = 0; tick < 600; tick++) {
        run_tick(churn);
        for (uint32_t i = 0; i < unit_count; i++) {
            updates[0][i] += is_current(units[i], RTK_TYPE(Walker));
            updates[1][i] += is_current(units[i], RTK_TYPE(Runner));
        }
    }
    for (uint32_t i = 0; i < unit_count; i++) {
        cr_expect(updates[0][i] >= 5 && updates[1][i] >= 3 * updates[0][i] &&
                      updates[1][i] <= 5 * updates[0][i],
                  "%u and %u", updates[0][i], updates[1][i]);
    }
}
