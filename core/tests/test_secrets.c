// Restricted state on the server itself, where no comparison with a client can see a fault.
#include "rig/blank_game.h"

TestSuite(secrets, .fini = close_rig);

typedef struct {
    rtk_random dice;
} Luck;
RTK_COMPONENT(Luck, RTK_FIELD(dice));

static rtk_entity latest;

static void declare(rtk_game *game) {
    declare_blank_match(game);
    rtk_set_audience(game, RTK_TYPE(Luck), RTK_AUDIENCE_SERVER);
}

static void spawn_lucky(rtk_tick *tick) {
    latest = rtk_spawn(tick, MARK(1), RTK_DEFAULT(Luck));
}

static void spawn_plain(rtk_tick *tick) {
    latest = rtk_spawn(tick, MARK(2));
}

static void destroy_latest(rtk_tick *tick) {
    rtk_destroy(tick, latest);
}

static rtk_match *match_with_a_secret(uint64_t secret_seed) {
    rtk_match *match = create_match(
        (rtk_match_desc){.game = build_game(declare), .seed = 1, .secret_seed = secret_seed});
    hook_on_server_at(1, spawn_lucky);
    step(match);
    clear_hooks();
    cr_assert(has(world_of(match), latest, Luck));
    return match;
}

Test(secrets, audiences_any_destroy_removes_restricted_rows_before_the_slot_is_reused) {
    rtk_match *match = match_with_a_secret(5);
    uint32_t slot = latest.slot;
    in_tick(match, destroy_latest);
    in_tick(match, spawn_plain);
    cr_assert_eq(latest.slot, slot);
    cr_expect_not(has(world_of(match), latest, Luck));
}

static uint64_t first_roll(uint64_t secret_seed) {
    const rtk_world *world = world_of(match_with_a_secret(secret_seed));
    rtk_random dice = get(world, latest, Luck)->dice;
    return rtk_random_bits(&dice);
}

Test(secrets, no_leak_as_a_restricted_generator_follows_the_secret_seed) {
    cr_expect_eq(first_roll(5), first_roll(5));
    cr_expect_neq(first_roll(5), first_roll(6));
}
