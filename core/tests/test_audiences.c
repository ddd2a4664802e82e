// Who gets which restricted rows, and that outsiders learn nothing about them.
#include "rig/network.h"

TestSuite(audiences, .fini = close_rig);

typedef struct {
    int32_t code;
} Vault, Purse, Orders, Briefing;
RTK_COMPONENT(Vault, RTK_FIELD(code));
RTK_COMPONENT(Purse, RTK_FIELD(code));
RTK_COMPONENT(Orders, RTK_FIELD(code));
RTK_SINGLETON(Briefing, RTK_FIELD(code));

typedef struct {
    uint8_t teams;
} Flag;
RTK_COMPONENT(Flag, RTK_FIELD(teams, .flags = RTK_ROLES));

typedef struct {
    rtk_vec2 at;
} Spot, Eye;
RTK_COMPONENT(Spot, RTK_FIELD(at, .flags = RTK_POSITION));
RTK_COMPONENT(Eye, RTK_FIELD(at, .flags = RTK_POSITION));

typedef struct {
    int32_t code;
} Whisper;
RTK_COMMAND(Whisper, RTK_FIELD(code));

enum {
    RED_TEAM = 1,
    BLUE_TEAM = 2
};
static rtk_entity thing, eye;
static int32_t secret;
static rtk_vec2 place;

static void on_whisper(rtk_tick *tick) {
    rtk_write(tick, Briefing)->code = rtk_read(tick, Whisper)->code;
}

static void shown(rtk_frame *frame) {
    say("shown%u", frame->player.number);
}

static void hidden(rtk_frame *frame) {
    say("hidden%u", frame->player.number);
}

static void spawned(rtk_frame *frame) {
    say("spawned%u", frame->player.number);
}

static void declare(rtk_game *game) {
    RTK_GAME(game, .name = "secrets", .max_players = 4, .tick_rate = TICK_RATE);
    rtk_set_audience(game, RTK_TYPE(Vault), RTK_AUDIENCE_SERVER);
    rtk_set_audience(game, RTK_TYPE(Purse), RTK_AUDIENCE_OWNER);
    RTK_AUDIENCE(game, Orders, .audience = RTK_AUDIENCE_ROLE, .roles = RED_TEAM);
    RTK_AUDIENCE(game, Briefing, .audience = RTK_AUDIENCE_ROLE, .roles = RED_TEAM);
    RTK_AUDIENCE(game, Flag, .audience = RTK_AUDIENCE_ROLE);
    RTK_AUDIENCE(game, Spot, .audience = RTK_AUDIENCE_NEAR, .cell_size = 10,
                 .viewer = RTK_TYPE(Eye));
    rtk_add_type(game, RTK_TYPE(Mark));
    RTK_SYSTEM(game, run_hooks);
    RTK_SYSTEM(game, run_server_hooks, RTK_ON_SERVER, RTK_WRITE(Spot, RTK_BY_HANDLE),
               RTK_WRITE(Eye, RTK_BY_HANDLE), RTK_WRITE(rtk_owner, RTK_BY_HANDLE));
    RTK_ON(game, Whisper, on_whisper, RTK_ON_SERVER, RTK_WRITE(Briefing));
    RTK_LOCAL_ON(game, rtk_shown, shown, RTK_WITH(Spot));
    RTK_LOCAL_ON(game, rtk_hidden, hidden, RTK_WITH(Spot));
    RTK_LOCAL_ON(game, rtk_spawned, spawned, RTK_WITH(Mark));
}

static Node *one, *two;

static void on_server(tick_fn *function) {
    run_on_server_only(function);
    settle();
}

static void set_scene(rtk_tick *tick) {
    eye = rtk_spawn(tick, RTK_VALUE(rtk_owner, {1}), RTK_VALUE(Eye, {-5, 5}));
    thing = rtk_spawn(tick, MARK(1), RTK_VALUE(rtk_owner, {1}), RTK_VALUE(Vault, secret),
                      RTK_VALUE(Purse, secret), RTK_VALUE(Orders, secret),
                      RTK_VALUE(Flag, BLUE_TEAM), RTK_VALUE(Spot, {50, 5}));
}

static void start(void) {
    serve(declare, (rtk_hosting_desc){.secret_seed = 1 + (uint64_t)secret});
    one = add_player(declare);
    two = add_player(declare);
    on_server(set_scene);
}

#define holds(node, T) has(world_on(node, RTK_WORLD_CONFIRMED), thing, T)

static void hand_over(rtk_tick *tick) {
    rtk_edit(tick, thing, rtk_owner)->player.number = 2;
}

Test(audiences, an_owners_rows_follow_the_owner_and_the_servers_go_nowhere) {
    secret = 7;
    start();
    cr_expect(has(world_on(host, RTK_WORLD_SERVER), thing, Vault));
    cr_expect(!holds(one, Vault) && !holds(two, Vault));
    cr_expect(holds(one, Purse) && !holds(two, Purse));
    on_server(hand_over);
    cr_expect(!holds(one, Purse));
    cr_expect_eq(get(world_on(two, RTK_WORLD_CONFIRMED), thing, Purse)->code, 7);
}

Test(audiences, roles_open_a_types_rows_a_singleton_or_single_rows) {
    start();
    cr_expect(!holds(one, Orders) && !holds(one, Flag));
    rtk_machine_set_roles(host->machine, (rtk_player){1}, RED_TEAM);
    rtk_machine_set_roles(host->machine, (rtk_player){2}, BLUE_TEAM);
    settle();
    cr_expect(holds(one, Orders) && !holds(one, Flag));
    cr_expect(!holds(two, Orders) && holds(two, Flag));
    cr_expect(has(world_on(one, RTK_WORLD_CONFIRMED), NO_ENTITY, Briefing));
    cr_expect(!has(world_on(two, RTK_WORLD_CONFIRMED), NO_ENTITY, Briefing));
    rtk_machine_set_roles(host->machine, (rtk_player){1}, 0);
    settle();
    cr_expect(!holds(one, Orders) && !has(world_on(one, RTK_WORLD_CONFIRMED), NO_ENTITY, Briefing));
}

Test(audiences, the_next_holder_of_a_player_slot_inherits_no_roles) {
    start();
    rtk_machine_set_roles(host->machine, (rtk_player){2}, RED_TEAM);
    settle();
    rtk_machine_leave(two->machine);
    Node *next = add_player(declare);
    cr_expect_eq(info(next)->player.number, 2);
    cr_expect(!holds(next, Orders));
}

static void move_thing(rtk_tick *tick) {
    rtk_edit(tick, thing, Spot)->at = place;
}

static void move_eye(rtk_tick *tick) {
    rtk_edit(tick, eye, Eye)->at = place;
}

static void move(tick_fn *function, float x, float y) {
    place = rtk_v2(x, y);
    on_server(function);
}

Test(audiences, queries_see_own_view_and_coming_near_is_shown_and_not_spawned) {
    start();
    expect_said("spawned1 spawned2");
    move(move_thing, 10, 5);
    expect_said("");
    move(move_thing, 9.9f, 19.9f);
    expect_said("shown1");
    cr_expect(!holds(two, Spot));
    move(move_eye, -10.1f, 5);
    expect_said("hidden1");
    move(move_eye, 19.9f, 29.9f);
    expect_said("shown1");
    cr_expect_eq(get(world_on(one, RTK_WORLD_CONFIRMED), thing, Spot)->at.y, 19.9f);
}

static void destroy_thing(rtk_tick *tick) {
    rtk_destroy(tick, thing);
}

static rtk_entity heir;

static void replace_thing(rtk_tick *tick) {
    heir = rtk_spawn(tick, MARK(1), RTK_VALUE(rtk_owner, {1}), RTK_VALUE(Purse, secret));
}

Test(audiences, an_equal_row_of_a_slots_next_holder_is_sent_again) {
    start();
    uint32_t tick = info(two)->predicted_tick + 5;
    hook_at(tick, destroy_thing);
    hook_on_server_at(tick, replace_thing);
    run_ticks(40);
    cr_expect_eq(heir.slot, thing.slot);
    cr_expect(has(world_on(one, RTK_WORLD_CONFIRMED), heir, Purse));
}

Test(audiences, view_converges_on_a_client_that_gets_a_whole_world) {
    start();
    rtk_machine_fetch_world(one->machine);
    rtk_machine_fetch_world(two->machine);
    settle();
    cr_expect_eq(info(one)->worlds_received, 2);
    cr_expect(holds(one, Purse) && !holds(one, Vault) && !holds(two, Purse));
    on_server(hand_over);
    cr_expect(!holds(one, Purse) && holds(two, Purse));
}

static uint64_t outsiders_digest;

static void tap(Node *node, const rtk_address *from, rtk_bytes datagram) {
    (void)node, (void)from;
    for (size_t i = 0; i < datagram.size; i++) {
        outsiders_digest = outsiders_digest * 1000003 + datagram.data[i] + 1;
    }
}

static void shuffle_secrets(rtk_tick *tick) {
    if (secret % 2) {
        rtk_remove(tick, thing, Purse);
        rtk_add(tick, eye,
                RTK_VALUE(Vault, (int32_t)rtk_random_below(rtk_secret_random(tick), 99)));
    }
}

static uint64_t what_player_two_gets(int32_t with_secret, tick_fn *function) {
    reset_network();
    secret = with_secret;
    outsiders_digest = 0;
    serve(declare, (rtk_hosting_desc){.secret_seed = 1 + (uint64_t)secret});
    one = add_player(declare);
    two = launch(declare);
    two->tap = tap;
    join(two, (rtk_join_desc){0});
    on_server(set_scene);
    for (int32_t i = 0; i < secret; i++) {
        rtk_machine_send(one->machine, RTK_VALUE(Whisper, secret));
    }
    on_server(function);
    rtk_machine_fetch_world(two->machine);
    settle();
    cr_expect_eq(get(world_on(host, RTK_WORLD_SERVER), NO_ENTITY, Briefing)->code, secret);
    return outsiders_digest;
}

Test(audiences, no_leak_of_secrets_their_coming_and_going_or_private_commands) {
    uint64_t plain = what_player_two_gets(2, shuffle_secrets);
    cr_expect_eq(what_player_two_gets(5, shuffle_secrets), plain);
    cr_expect_neq(what_player_two_gets(2, hand_over), plain);
}

static void near_without_position(rtk_game *game) {
    RTK_AUDIENCE(game, Vault, .audience = RTK_AUDIENCE_NEAR, .cell_size = 10);
}

static void role_without_roles(rtk_game *game) {
    rtk_set_audience(game, RTK_TYPE(Vault), RTK_AUDIENCE_ROLE);
}

static void owned_singleton(rtk_game *game) {
    rtk_set_audience(game, RTK_TYPE(Briefing), RTK_AUDIENCE_OWNER);
}

static void command_on_both_sides(rtk_game *game) {
    RTK_ON(game, Whisper, on_whisper, RTK_ON_SERVER);
    RTK_ON(game, Whisper, run_hooks);
}

Test(audiences, audiences_that_make_no_sense_are_refused) {
    expect_refused(near_without_position, "Vault", "audiences", "RTK_POSITION");
    expect_refused(role_without_roles, "Vault", "audiences", "RTK_ROLES");
    expect_refused(owned_singleton, "Briefing", "audiences", "component");
    expect_refused(command_on_both_sides, "run_hooks", "no-leak", "RTK_ON_SERVER");
}
