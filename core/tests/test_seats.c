// Giving control and roles, and asking for them, on the server and in a client's prediction.
#include "rig/network.h"
#include "rig/replicas.h"

TestSuite(seats, .fini = close_rig);

typedef Settings Video;
RTK_LOCAL_SINGLETON(Video, RTK_FIELD(volume));

static const rtk_player ONE = {1}, TWO = {2}, LAST = {RTK_MAX_PLAYERS};
static const rtk_player ABSENT[] = {{0}, {3}, {RTK_MAX_PLAYERS + 1}};
static const uint64_t PRESENT = 3 | UINT64_C(1) << (RTK_MAX_PLAYERS - 1);
static rtk_match *server;
static rtk_entity drone;

static void declare(rtk_game *game) {
    RTK_GAME(game, .name = "seats", .max_players = RTK_MAX_PLAYERS);
    rtk_add_type(game, RTK_TYPE(Mark));
    // With these, a local world has a row in the column where a match has its seats.
    rtk_add_type(game, RTK_TYPE(Settings));
    rtk_add_type(game, RTK_TYPE(Video));
    RTK_SYSTEM(game, run_hooks);
    RTK_SYSTEM(game, run_server_hooks, RTK_ON_SERVER, RTK_PREDICTED);
}

static void serve_players(uint64_t players, tick_fn *on_server) {
    rtk_record record = plan_tick(server, NULL, on_server);
    record.players = players;
    step_with(server, &record);
}

static void seat_everyone(rtk_tick *tick) {
    drone = rtk_spawn(tick, MARK(1));
    const rtk_player players[] = {ONE, TWO, LAST};
    for (size_t i = 0; i < COUNT(players); i++) {
        cr_expect_eq(rtk_give_control(tick, players[i], drone), RTK_OK);
        cr_expect_eq(rtk_set_roles(tick, players[i], players[i].number), RTK_OK);
    }
}

static void start(void) {
    server = start_match(declare);
    serve_players(PRESENT, seat_everyone);
    serve_players(PRESENT, NULL);
}

static bool has_seat(rtk_player player, rtk_entity entity, uint32_t roles) {
    rtk_self seat = rtk_world_seat(live_world(server), player);
    return rtk_same_entity(seat.entity, entity) && seat.roles == roles &&
           rtk_same_player(seat.player, player);
}

static const rt_seats_row *seats_in(const rtk_world *world) {
    return rtk_world_get(world, NO_ENTITY, server->game->builtins.seats->info.type);
}

static void name_what_is_missing(rtk_tick *tick) {
    for (size_t i = 0; i < COUNT(ABSENT); i++) {
        cr_expect_eq(rtk_give_control(tick, ABSENT[i], drone), RTK_NOT_FOUND);
        cr_expect_eq(rtk_set_roles(tick, ABSENT[i], 7), RTK_NOT_FOUND);
        cr_expect_eq(rtk_controlled_by(tick, ABSENT[i]).generation, 0);
        cr_expect_eq(rtk_roles_of(tick, ABSENT[i]), 0);
    }
    cr_expect_eq(rtk_give_control(tick, ONE, (rtk_entity){.generation = 9}), RTK_NOT_FOUND);
}

Test(seats, an_absent_player_or_a_missing_entity_is_not_found_and_changes_no_seat) {
    start();
    const rtk_world *before = world_of(server);
    serve_players(PRESENT, NULL);
    cr_expect_eq(seats_in(live_world(server)), seats_in(before), "an idle tick copies no seats");
    serve_players(PRESENT, name_what_is_missing);
    cr_expect(has_seat(ONE, drone, 1) && has_seat(LAST, drone, RTK_MAX_PLAYERS));
    cr_expect_eq(rtk_world_seat(before, ABSENT[2]).player.number, 0);
}

Test(seats, only_a_servers_world_has_seats) {
    start();
    cr_expect_eq(rtk_world_seat(world_on(launch(declare), RTK_WORLD_LOCAL), ONE).player.number, 0);
    cr_expect_eq(rtk_world_seat(NULL, ONE).player.number, 0);
    cr_expect_eq(rtk_world_seat(world_of(create_replica(server)), ONE).player.number, 0);
}

static void release_one(rtk_tick *tick) {
    cr_expect_eq(rtk_give_control(tick, ONE, NO_ENTITY), RTK_OK);
}

static void destroy_drone(rtk_tick *tick) {
    rtk_destroy(tick, drone);
}

static void give_and_destroy_another(rtk_tick *tick) {
    rtk_entity other = rtk_spawn(tick, MARK(2));
    rtk_give_control(tick, ONE, other);
    rtk_destroy(tick, other);
}

Test(seats, control_ends_when_it_is_taken_away_or_its_entity_or_player_goes) {
    start();
    serve_players(PRESENT, release_one);
    cr_expect(has_seat(ONE, drone, 1));
    serve_players(PRESENT, NULL);
    cr_expect(has_seat(ONE, NO_ENTITY, 1) && has_seat(TWO, drone, 2));
    serve_players(3, NULL);
    cr_expect(has_seat(LAST, NO_ENTITY, 0));
    serve_players(3, destroy_drone);
    cr_expect(has_seat(TWO, NO_ENTITY, 2));
    serve_players(3, give_and_destroy_another);
    cr_expect_eq(seats_in(live_world(server))->seats[0].next.generation, 0);

    serve_players(0, NULL);
    static const rt_seat vacant[RTK_MAX_PLAYERS];
    cr_expect_arr_eq(seats_in(live_world(server))->seats, vacant, sizeof vacant);
}

static void say_seats(rtk_tick *tick) {
    for (rtk_player player = ONE; player.number <= 2; player.number++) {
        say("%s/%u", rtk_same_entity(rtk_controlled_by(tick, player), drone) ? "drone" : "none",
            rtk_roles_of(tick, player));
    }
}

static void change_and_say_seats(rtk_tick *tick) {
    release_one(tick);
    cr_expect_eq(rtk_set_roles(tick, ONE, 5), RTK_OK);
    say_seats(tick);
}

Test(seats, a_prediction_knows_only_its_own_players_seat_and_changes_none) {
    start();
    Follower *follower = add_follower(server, 1);
    rtk_match *outsider = create_replica(server);
    rtk_record record = plan_tick(server, NULL, change_and_say_seats);
    record.players = PRESENT;
    step_with(server, &record);
    expect_said("drone/5 drone/2");
    predict_tick(follower->replica, record);
    expect_said("drone/1 none/0");
    predict_tick(outsider, record);
    expect_said("none/0 none/0");

    // A server that is given a client's world doesn't take that client's word for its seat.
    load_into(server, update_of(follower));
    serve_players(PRESENT, say_seats);
    expect_said("none/0 none/0");
}

static size_t attempt;
static uint64_t roll;

static void roll_secretly(rtk_tick *tick) {
    roll = rtk_random_bits(rtk_secret_random(tick));
}

static void call_from_shared_code(rtk_tick *tick) {
    switch (attempt) {
    case 0:
        cr_expect_eq(rtk_give_control(tick, ONE, (rtk_entity){.generation = 9}), RTK_MISUSE);
        break;
    case 1: cr_expect_eq(rtk_set_roles(tick, ONE, 7), RTK_MISUSE); break;
    case 2: cr_expect_eq(rtk_controlled_by(tick, ONE).generation, 0); break;
    case 3: cr_expect_eq(rtk_roles_of(tick, ONE), 0); break;
    default: roll_secretly(tick); break;
    }
}

static uint64_t first_roll_of(uint64_t seed) {
    rtk_random random = rtk_random_seeded(seed);
    return rtk_random_bits(&random);
}

Test(seats, audiences_keep_seats_and_the_secret_generator_from_shared_code) {
    const char *functions[] = {"rtk_give_control", "rtk_set_roles", "rtk_controlled_by",
                               "rtk_roles_of", "rtk_secret_random"};
    start();
    for (attempt = 0; attempt < COUNT(functions); attempt++) {
        cr_expect_eq(try_in_tick(server, call_from_shared_code), RTK_MISUSE);
        expect_words(rtk_match_error(server),
                     WORDS("run_hooks: ", functions[attempt], "audiences", "RTK_ON_SERVER"));
        cr_expect(has_seat(ONE, drone, 1));
    }
    cr_expect_eq(roll, first_roll_of(live_world(server)->tick));
}

Test(seats, no_leak_as_the_secret_generator_follows_the_secret_seed_and_a_prediction_the_tick) {
    uint64_t rolls[3];
    for (size_t i = 0; i < COUNT(rolls); i++) {
        server = create_match((rtk_match_desc){.game = build_game(declare), .secret_seed = i / 2});
        serve_players(1, roll_secretly);
        rolls[i] = roll;
    }
    cr_expect(rolls[0] == rolls[1] && rolls[1] != rolls[2]);
    serve_players(1, roll_secretly);
    cr_expect_neq(roll, rolls[2]);
    predict_tick(create_replica(server), plan_tick(server, NULL, roll_secretly));
    cr_expect_eq(roll, first_roll_of(3));
}
