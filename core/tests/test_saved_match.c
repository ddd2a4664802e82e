// Saving a match, and hosting from the bytes on another machine.
#include "rig/network.h"
#include "rig/toy_adapter.h"
#include "world/hash.h"

TestSuite(saved_match, .fini = close_rig);

enum {
    ANN = 11, // tokens
    BOB = 22,
    WAIT_US = 3000000
};

typedef struct {
    int32_t coins;
    rtk_random luck;
} Purse;
RTK_COMPONENT(Purse, RTK_FIELD(coins), RTK_FIELD(luck));

typedef struct {
    int32_t joins, leaves, coins, steps;
} Totals;
RTK_SINGLETON(Totals, RTK_FIELD(joins), RTK_FIELD(leaves), RTK_FIELD(coins), RTK_FIELD(steps));
RTK_QUERY(purses, RTK_WITH(Purse), RTK_WITH(rtk_owner));

static const char *game_name = "purses";
static bool has_other_schema, pauses_on_leave;

static void give_purse(rtk_tick *tick) {
    rtk_player player = rtk_read(tick, rtk_joined)->player;
    rtk_write(tick, Totals)->joins++;
    if (!rtk_alive(tick, rtk_owned_by(tick, player, &purses))) {
        rtk_spawn(tick, RTK_VALUE(rtk_owner, player), RTK_DEFAULT(Purse));
    }
}

static void note_leave(rtk_tick *tick) {
    rtk_write(tick, Totals)->leaves++;
    if (pauses_on_leave) {
        rtk_pause(tick, &(rtk_pause_desc){sizeof(rtk_pause_desc), .until_join = true});
    }
}

// The public totals depend on a restricted row, on both kinds of secret generator, and on inputs.
static void earn(rtk_tick *tick) {
    Purse *purse = rtk_write(tick, Purse);
    const rtk_owner *owner = rtk_read(tick, rtk_owner);
    for (uint32_t i = 0; i < tick->count; i++) {
        purse[i].coins += (int32_t)(rtk_random_below(&purse[i].luck, 9) +
                                    rtk_random_below(rtk_secret_random(tick), 9));
        rtk_write(tick, Totals)->coins += purse[i].coins % 7;
        rtk_write(tick, Totals)->steps += rtk_input(tick, owner[i].player, Controls)->move;
    }
}

static void declare(rtk_game *game) {
    declare_blank_game(game);
    RTK_GAME(game, .name = game_name, .input = RTK_TYPE(Controls),
             .max_players = has_other_schema ? 4 : 3);
    rtk_option(game, "map", "flat");
    rtk_set_audience(game, RTK_TYPE(Purse), RTK_AUDIENCE_OWNER);
    RTK_ON(game, rtk_joined, give_purse, RTK_ON_SERVER, RTK_USES(purses), RTK_WRITE(Totals));
    RTK_ON(game, rtk_left, note_leave, RTK_WRITE(Totals));
    RTK_SYSTEM(game, earn, RTK_ON_SERVER, RTK_WRITE(Purse), RTK_READ(rtk_owner), RTK_WRITE(Totals));
}

static struct {
    uint8_t data[4096];
    size_t size;
} file;

static void write_file(void *context, rtk_bytes bytes) {
    (void)context;
    cr_assert_leq(bytes.size, sizeof file.data);
    file.size = bytes.size;
    memcpy(file.data, bytes.data, bytes.size);
}

static uint32_t save_match(Node *node) {
    cr_assert_eq(rtk_machine_save_match(node->machine, write_file, NULL), RTK_OK);
    return rtk_world_tick(world_on(node, RTK_WORLD_SERVER));
}

static rtk_status try_hosting(Node *node, rtk_hosting_desc desc) {
    desc.struct_size = sizeof desc;
    desc.saved = file.data;
    desc.saved_size = file.size;
    desc.return_timeout_us = WAIT_US;
    return rtk_machine_host(node->machine, &desc);
}

static void host_from_file(const rtk_game *game, rtk_hosting_desc desc) {
    host = add_node(game);
    cr_assert_eq(try_hosting(host, desc), RTK_OK, "%s", rtk_machine_error(host->machine));
}

static Node *start_joining(const rtk_game *game, uint64_t token) {
    Node *node = add_node(game);
    rtk_join_desc desc = {sizeof desc, host->address, .token = token};
    cr_assert_eq(rtk_machine_set_input(node->machine, &(Controls){.move = 1}), RTK_OK);
    cr_assert_eq(rtk_machine_join(node->machine, &desc), RTK_OK);
    return node;
}

static const Totals *totals(void) {
    return get(world_on(host, RTK_WORLD_SERVER), NO_ENTITY, Totals);
}

static void digest_bytes(void *digest, rtk_bytes bytes) {
    *(uint64_t *)digest = rt_hash(bytes.data, bytes.size);
}

// Of all that the server has, restricted rows and identities included.
static uint64_t digest_at(uint32_t tick) {
    for (int i = 0; i < 2000 && rtk_world_tick(world_on(host, RTK_WORLD_SERVER)) != tick; i++) {
        run_step();
    }
    uint64_t digest = 0;
    cr_assert_eq(rtk_world_tick(world_on(host, RTK_WORLD_SERVER)), tick);
    rtk_world_save_all(world_on(host, RTK_WORLD_SERVER), digest_bytes, &digest);
    return digest;
}

// Ann and Bob play on a dedicated server, which then saves.
static uint32_t play_and_save(const rtk_game *game) {
    host = add_node(game);
    rtk_hosting_desc desc = {sizeof desc, .dedicated = true, .first_tick = UINT32_MAX - 90,
                             .timeout_us = 1000000};
    cr_assert_eq(rtk_machine_host(host->machine, &desc), RTK_OK);
    start_joining(game, ANN);
    run_ticks(5);
    client = start_joining(game, BOB);
    run_ticks(70);
    return save_match(host);
}

static void expect_same_continuation(const rtk_game *game) {
    uint32_t tick = play_and_save(game);
    uint64_t expected = digest_at(tick + 40);
    reset_network();
    add_node(game); // so that the new host has other entropy
    host_from_file(game, (rtk_hosting_desc){.dedicated = true, .timeout_us = 1000000});
    Node *bob = start_joining(game, BOB);
    run_ticks(2 * TICK_RATE);
    cr_expect_eq(info(host)->confirmed_tick, tick);
    cr_expect_eq(info(bob)->pause.cause, RTK_PAUSED_FOR_PLAYERS);
    Node *ann = start_joining(game, ANN);
    cr_expect_eq(digest_at(tick + 40), expected);
    cr_expect_eq(info(ann)->player.number, 1);
    cr_expect_eq(info(bob)->player.number, 2);
    cr_expect_gt(rtk_ticks_after(info(ann)->confirmed_tick, tick), 30);
}

Test(saved_match, saved_match_continues_as_if_it_had_never_stopped) {
    expect_same_continuation(build_game(declare));
}

static void *create_sum(const rtk_setup *setup) {
    uint64_t *sum = malloc(sizeof *sum);
    *sum = setup->seed;
    return sum;
}

static void advance_sum(void *sum, const void *inputs, uint64_t present) {
    *(uint64_t *)sum = *(uint64_t *)sum * 31 + ((const uint8_t *)inputs)[1] + present;
}

static uint64_t hash_sum(void *sum) {
    return *(uint64_t *)sum;
}

static size_t save_sum(void *sum, void *buffer, size_t capacity) {
    if (capacity >= sizeof(uint64_t)) {
        memcpy(buffer, sum, sizeof(uint64_t));
    }
    return sizeof(uint64_t);
}

static bool load_sum(void *sum, const void *buffer, size_t size) {
    memcpy(sum, buffer, size);
    return !quirks.refuses_loads;
}

static const rtk_game *build_sum(uint32_t flags, bool is_lockstep) {
    rtk_adapter adapter = {sizeof adapter,
                           .name = "sum",
                           .max_players = 2,
                           .input_size = sizeof(Controls),
                           .flags = flags,
                           .create = create_sum,
                           .destroy = free,
                           .advance = advance_sum,
                           .hash = hash_sum,
                           .save = is_lockstep ? NULL : save_sum,
                           .load = is_lockstep ? NULL : load_sum};
    rtk_game *game;
    cr_assert_eq(
        rtk_game_build(&(rtk_build_desc){sizeof(rtk_build_desc), .adapter = &adapter}, &game),
        RTK_OK);
    on_close(destroy_toy_game, game);
    return game;
}

Test(saved_match, saved_match_continues_in_an_adapter_game_with_a_fixed_roster) {
    expect_same_continuation(build_sum(RTK_FIXED_ROSTER, false));
}

Test(saved_match, saved_match_continues_in_a_lockstep_game) {
    expect_same_continuation(build_sum(0, true));
}

Test(saved_match, saved_match_keeps_a_pause_that_match_code_began) {
    const rtk_game *game = build_game(declare);
    pauses_on_leave = true;
    play_and_save(game);
    rtk_machine_leave(client->machine);
    run_ticks(10);
    uint32_t tick = save_match(host);
    host_from_file(game, (rtk_hosting_desc){.dedicated = true});
    save_match(host);
    host_from_file(game, (rtk_hosting_desc){.dedicated = true});
    start_joining(game, ANN);
    run_ticks(40);
    cr_expect_eq(info(host)->pause.cause, RTK_PAUSED_BY_MATCH);
    cr_expect_eq(info(host)->confirmed_tick, tick);
    start_joining(game, BOB);
    run_ticks(40);
    cr_expect_eq(info(host)->pause.cause, RTK_NOT_PAUSED);
}

Test(saved_match, saved_match_keeps_a_ban_that_no_tick_has_recorded) {
    const rtk_game *game = build_game(declare);
    play_and_save(game);
    cr_assert_eq(rtk_machine_ban(host->machine, info(client)->identity, NULL), RTK_OK);
    save_match(host);
    reset_network();
    host_from_file(game, (rtk_hosting_desc){.dedicated = true});
    start_joining(game, ANN);
    Node *bob = start_joining(game, BOB);
    run_ticks(40);
    cr_expect_eq(info(bob)->ending, RTK_ENDED_BANNED);
    cr_expect_eq(rtk_world_players(world_on(host, RTK_WORLD_SERVER)), 1, "Bob isn't waited for");
}

static int32_t coins_of(Node *node) {
    const rtk_world *world = world_on(node, RTK_WORLD_CONFIRMED);
    rtk_entity entity = {0};
    cr_assert_eq(count_with(world, RTK_TYPE(Purse)), 1);
    rtk_world_next(world, RTK_TYPE(Purse), &entity);
    return get(world, entity, Purse)->coins;
}

Test(saved_match, saved_players_who_are_late_leave_and_return_and_a_stranger_gets_nothing) {
    const rtk_game *game = build_game(declare);
    play_and_save(game);
    run_ticks(200);
    int32_t coins = coins_of(client);
    uint32_t tick = save_match(host);
    reset_network();
    host_from_file(game, (rtk_hosting_desc){.dedicated = true});
    Node *stranger = start_joining(game, 33);
    Node *turned_away = start_joining(game, 44);
    run_ticks(WAIT_US / TICK_US - 2);
    cr_expect_eq(info(turned_away)->ending, RTK_ENDED_FULL);
    cr_expect_eq(info(host)->confirmed_tick, tick);
    run_ticks(20);
    cr_expect_eq(totals()->leaves, 2);
    cr_expect_eq(info(stranger)->player.number, 3);
    cr_expect_lt(coins_of(stranger), coins);
    Node *bob = start_joining(game, BOB);
    run_ticks(40);
    cr_expect_eq(info(bob)->player.number, 2);
    cr_expect_gt(coins_of(bob), coins);
    cr_expect_eq(totals()->joins, 4);
}

Test(saved_match, saved_players_are_awaited_for_as_long_as_the_host_pauses) {
    const rtk_game *game = build_game(declare);
    play_and_save(game);
    reset_network();
    host_from_file(game, (rtk_hosting_desc){.dedicated = true});
    rtk_machine_pause(host->machine, NULL);
    run_ticks(2 * WAIT_US / TICK_US);
    start_joining(game, BOB);
    run_ticks(40);
    rtk_machine_resume(host->machine);
    run_ticks(2);
    cr_expect_eq(rtk_world_players(world_on(host, RTK_WORLD_SERVER)), 2);
    cr_expect_eq(totals()->leaves, 1);
    cr_expect_eq(totals()->joins, 2);
}

static void declare_migrating(rtk_game *game) {
    declare_blank_game(game);
    RTK_GAME(game, .input = RTK_TYPE(Controls), .host_migration = true);
}

Test(saved_match, saved_players_who_are_missing_have_no_vote_for_a_new_host) {
    const rtk_game *game = build_game(declare_migrating);
    uint32_t tick = play_and_save(game);
    reset_network();
    host_from_file(game, (rtk_hosting_desc){.dedicated = true});
    Node *bob = start_joining(game, BOB);
    run_ticks(60);
    rtk_machine_leave(host->machine);
    run_ticks(60);
    cr_expect(info(bob)->hosting);
    cr_expect_gt(rtk_ticks_after(info(bob)->confirmed_tick, tick), 0);
}

static void save_in_frame(rtk_frame *frame) {
    say("%s", rtk_status_name(rtk_save_match(frame, write_file, NULL)));
}

static void load_in_frame(rtk_frame *frame) {
    rtk_saved_match_info about = {.struct_size = sizeof about};
    rtk_hosting_desc desc = {sizeof desc, .saved = file.data, .saved_size = file.size};
    rtk_check_saved_match(frame, (rtk_bytes){file.data, file.size}, &about);
    say("%s/%d", rtk_status_name(rtk_host_match(frame, &desc)), (int)about.players);
    memset(file.data, 0, sizeof file.data);
}

Test(saved_match, saved_players_include_the_hosts_own_when_local_code_saves_and_loads) {
    host = play_alone(declare);
    run_ticks(30);
    rtk_identity identity = info(host)->identity;
    take_said();
    in_frame(host, save_in_frame);
    rtk_machine_leave(host->machine);
    host = launch(declare);
    in_frame(host, save_in_frame);
    in_frame(host, load_in_frame);
    run_ticks(10);
    in_frame(host, load_in_frame);
    expect_said("ok refused ok/1 bad data/0");
    cr_expect_eq(info(host)->identity, identity);
    cr_expect_eq(info(host)->state, RTK_PLAYING);
    cr_expect_eq(info(host)->pause.cause, RTK_NOT_PAUSED);
    cr_expect_eq(totals()->joins, 1);
}

Test(saved_match, saved_format_leaves_out_a_token_that_the_program_chose) {
    const uint64_t token = 0x4242424242424242;
    host = launch(declare);
    rtk_machine_host(host->machine, &(rtk_hosting_desc){sizeof(rtk_hosting_desc), .token = token});
    run_ticks(10);
    save_match(host);
    for (size_t i = 0; i + sizeof token <= file.size; i++) {
        cr_assert_neq(memcmp(file.data + i, &token, sizeof token), 0);
    }
}

static void expect_problem(const rtk_game *game, size_t size, const char *words) {
    rtk_saved_match_info about = {.struct_size = sizeof about};
    cr_assert_eq(rtk_game_check_saved_match(game, (rtk_bytes){file.data, size}, &about),
                 RTK_BAD_DATA);
    cr_assert(strstr(about.problem, words), "\"%s\" lacks \"%s\"", about.problem, words);
}

static void mend_checksum(void) {
    uint64_t checksum = rt_hash(file.data, file.size - 8);
    for (size_t i = 0; i < 8; i++) {
        file.data[file.size - 8 + i] = (uint8_t)(checksum >> 8 * i);
    }
}

static const char *choose_hills(void *context, const char *key) {
    (void)context, (void)key;
    return "hills";
}

Test(saved_match, saved_format_refuses_a_bad_file_with_the_reason_and_the_match_goes_on) {
    const rtk_game *game = build_game(declare);
    play_and_save(game);
    expect_problem(game, 0, "empty");
    expect_problem(game, file.size + 1, "longer");
    for (size_t i = 0; i < file.size; i++) {
        expect_problem(game, i, i ? "cut off" : "empty");
        file.data[i] ^= 0x10;
        expect_problem(game, file.size, i < 8 ? "not a saved match" : i < 20 ? "" : "checksum");
        file.data[i] ^= 0x10;
    }
    rtk_game *hills;
    rtk_game_build(&(rtk_build_desc){sizeof(rtk_build_desc), declare, .option = choose_hills},
                   &hills);
    expect_problem(hills, file.size, "option map");
    rtk_game_destroy(hills);
    has_other_schema = true;
    expect_problem(build_game(declare), file.size, "another schema");
    game_name = "other";
    expect_problem(build_game(declare), file.size, "another game, \"purses\"");
    file.data[file.size - 9] ^= 0xff;
    mend_checksum();
    expect_problem(game, file.size, "its world");
    file.data[8] = 2;
    mend_checksum();
    cr_expect_eq(try_hosting(host, (rtk_hosting_desc){0}), RTK_BAD_DATA);
    expect_words(rtk_machine_error(host->machine), WORDS("version 2"));
    cr_expect(info(host)->hosting);
    cr_expect_eq(rtk_machine_save_match(client->machine, write_file, NULL), RTK_REFUSED);
}

Test(saved_match, saved_format_is_refused_if_the_adapter_refuses_to_load_it) {
    const rtk_game *game = build_sum(0, false);
    play_and_save(game);
    quirks.refuses_loads = true;
    Node *node = add_node(game);
    cr_expect_eq(try_hosting(node, (rtk_hosting_desc){.dedicated = true}), RTK_BAD_DATA);
    expect_words(rtk_machine_error(node->machine), WORDS("can't load", "refused"));
    cr_expect_eq(info(node)->state, RTK_IDLE);
}

Test(saved_match, saved_match_reports_any_failed_allocation_and_leaks_nothing) {
    const rtk_game *game = build_game(declare);
    play_and_save(game);
    for (size_t failing = 1;; failing++) {
        reset_network();
        rtk_machine *machine;
        rtk_machine_desc desc = {sizeof desc, game, .allocator = counted_allocator()};
        rtk_hosting_desc hosting = {sizeof hosting, .saved = file.data, .saved_size = file.size};
        cr_assert_eq(rtk_machine_create(&desc, &machine), RTK_OK);
        heap.fail_at = heap.allocations + failing;
        rtk_status status = rtk_machine_host(machine, &hosting);
        status = status ? status : rtk_machine_save_match(machine, write_file, NULL);
        bool has_failed = heap.allocations >= heap.fail_at;
        heap.fail_at = 0;
        rtk_machine_destroy(machine);
        cr_assert_eq(status, has_failed ? RTK_NO_MEMORY : RTK_OK, "allocation %zu", failing);
        if (!has_failed) {
            break;
        }
    }
}
