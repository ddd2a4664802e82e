// Identities and what they own, approval, kicks, and the options that decide a match.
#include "match/identities.h"
#include "rig/network.h"

#include <string.h>

TestSuite(players, .fini = close_rig);

enum {
    TIMEOUT_US = 30 * TICK_US
};

static bool migrates;
static rtk_approver_fn *game_approver;

// Each join spawns an entity whose Mark counts the joins so far.
static void greet(rtk_tick *tick) {
    rtk_player player = rtk_read(tick, rtk_joined)->player;
    if (rtk_player_info_of(tick, player)->joins <= 1) {
        rtk_spawn(tick, MARK(++rtk_write(tick, Score)->points), RTK_VALUE(rtk_owner, player));
    }
}

static void declare(rtk_game *game) {
    RTK_GAME(game, .name = "players", .max_players = 2, .tick_rate = TICK_RATE,
             .host_migration = migrates);
    if (game_approver) {
        RTK_APPROVER(game, game_approver);
    }
    rtk_add_type(game, RTK_TYPE(Mark));
    RTK_ON(game, rtk_joined, greet, RTK_WRITE(Score));
    RTK_SYSTEM(game, run_hooks);
    RTK_SYSTEM(game, run_server_hooks, RTK_ON_SERVER);
}

static void open_match(void) {
    serve(declare, (rtk_hosting_desc){.timeout_us = TIMEOUT_US});
}

static const rtk_world *server_world(void) {
    return world_on(host, RTK_WORLD_SERVER);
}

static uint32_t owner_of(const rtk_world *world, int32_t mark) {
    const rtk_owner *owner = get(world, marked(world, mark), rtk_owner);
    return owner ? owner->player.number : 0;
}

// Long enough for any answer to come.
static rtk_ending ask(Node *node, rtk_join_desc desc) {
    desc.struct_size = sizeof desc;
    cr_assert_eq(rtk_machine_join(node->machine, &desc), RTK_OK);
    run_ticks(50);
    return info(node)->ending;
}

static Node *stranger(void) {
    return add_node(build_game(declare));
}

static void send_nothing(void *context, const rtk_address *to, rtk_bytes datagram) {
    (void)context, (void)to, (void)datagram;
}

Test(players, entropy_required_of_a_machine_that_can_send) {
    rtk_machine *machine = NULL;
    rtk_machine_desc desc = {sizeof desc, build_game(declare), .send = send_nothing};
    cr_expect_eq(rtk_machine_create(&desc, &machine), RTK_MISUSE);
    cr_expect_null(machine);
    expect_words(rtk_machine_error(machine), WORDS("entropy"));
    desc.send = NULL;
    cr_expect_eq(rtk_machine_create(&desc, &machine), RTK_OK);
    rtk_machine_destroy(machine);
}

// ---- Identities

Test(players, identity_follows_a_token_within_a_match_and_differs_in_the_next) {
    open_match();
    Node *ann = add_player(declare), *bob = add_player(declare);
    rtk_machine_info first = *info(ann);
    cr_expect(first.identity && first.identity != first.token);
    cr_expect_neq(first.identity, info(bob)->identity);
    cr_expect_eq(rtk_world_player_info(world_on(bob, RTK_WORLD_CONFIRMED), first.player)->identity,
                 first.identity);

    rtk_machine_leave(ann->machine);
    settle();
    Node *thief = stranger();
    join(thief, (rtk_join_desc){.token = first.identity});
    cr_expect_neq(info(thief)->identity, first.identity);
    rtk_machine_leave(thief->machine);
    Node *restarted = stranger();
    join(restarted, (rtk_join_desc){.token = first.token});
    cr_expect_eq(info(restarted)->identity, first.identity);
    cr_expect_eq(rtk_world_find_player(server_world(), first.identity)->joins, 2);

    rtk_hosting_desc next = {sizeof next, .dedicated = true};
    cr_assert_eq(rtk_machine_host(host->machine, &next), RTK_OK);
    join(ann, (rtk_join_desc){.token = first.token});
    cr_expect_neq(info(ann)->identity, first.identity);
}

Test(players, identity_is_kept_by_a_rejoin_unless_it_gives_a_token) {
    open_match();
    Node *ann = stranger();
    join(ann, (rtk_join_desc){.rejoin = true});
    rtk_identity first = info(ann)->identity;
    rtk_machine_leave(ann->machine);
    join(ann, (rtk_join_desc){.rejoin = true});
    cr_expect_eq(info(ann)->identity, first);
    join(ann, (rtk_join_desc){.rejoin = true, .token = 7});
    cr_expect_neq(info(ann)->identity, first);
    join(ann, (rtk_join_desc){0});
    cr_expect_neq(info(ann)->token, 7);
}

Test(players, ownership_follows_identity_when_a_slot_is_reused_at_once) {
    open_match();
    Node *ann = add_player(declare), *bob = add_player(declare), *cat = stranger();
    rtk_join_desc again = {.token = info(ann)->token};
    rtk_machine_leave(ann->machine);
    join(cat, (rtk_join_desc){0});
    const rtk_world *world = world_on(cat, RTK_WORLD_PREDICTED);
    cr_expect(info(cat)->player.number == 1 && !owner_of(world, 1) && owner_of(world, 3) == 1);

    rtk_machine_leave(bob->machine);
    join(ann, again);
    world = world_on(ann, RTK_WORLD_PREDICTED);
    cr_expect(owner_of(world, 1) == 2 && !owner_of(world, 2) && owner_of(world, 3) == 1);
}

// The rest of this section plays the server's part, which is quicker for a thousand players.

// Player 1 leaves, and this identity then joins in its place.
static rtk_status try_to_seat(rtk_match *match, rtk_identity identity) {
    const rtk_world *world = rtk_match_snapshot(match);
    rtk_record record = {sizeof record, .tick = world ? rtk_world_tick(world) + 1 : 0};
    rtk_world_release(world);
    rtk_status status = world ? rtk_match_step(match, &record) : RTK_NO_MEMORY;
    uint8_t bytes[32];
    rt_buffer entry = rt_fixed(bytes, sizeof bytes);
    rt_write_entry(&(rt_entry){RT_ENTRY_ARRIVAL, identity, .option = 1}, &entry);
    record.commands = &(rtk_command){.encoded = {bytes + 1, entry.size - 1}};
    record.command_count = 1;
    record.players = 1;
    record.tick++;
    return status == RTK_OK ? rtk_match_step(match, &record) : status;
}

static void seat(rtk_match *match, rtk_identity identity) {
    cr_assert_eq(try_to_seat(match, identity), RTK_OK, "%s", rtk_match_error(match));
}

static rtk_identity chosen;

static void destroy_what_is_owned(rtk_tick *tick) {
    for (rtk_entity entity = {0}; rtk_next_owned(tick, chosen, &entity);) {
        rtk_destroy(tick, entity);
    }
}

static void give_to_player_2(rtk_tick *tick) {
    for (rtk_entity entity = {0}; rtk_next_owned(tick, chosen, &entity);) {
        rtk_add(tick, entity, RTK_VALUE(rtk_owner, {2}));
    }
}

Test(players, ownership_follows_identity_unless_the_game_has_given_the_entity_away) {
    rtk_match *match = start_match(declare);
    seat(match, chosen = 1);
    seat(match, 2);
    in_tick(match, give_to_player_2);
    seat(match, 1);
    cr_expect_eq(owner_of(world_of(match), 1), 2);
}

Test(players, identity_past_the_limit_is_forgotten_and_its_entities_go_to_nobody) {
    rtk_match *match = start_match(declare);
    for (rtk_identity identity = 1; identity <= RTK_MAX_ABSENT_PLAYERS + 1; identity++) {
        seat(match, identity);
    }
    chosen = 7;
    in_tick(match, destroy_what_is_owned);
    seat(match, 5000);
    cr_expect(!rtk_world_find_player(world_of(match), 7)->identity);
    cr_expect(rtk_world_find_player(world_of(match), 1)->identity);
    seat(match, 5001);
    seat(match, 1);
    const rtk_world *world = world_of(match);
    cr_expect(!owner_of(world, 1) && rtk_world_find_player(world, 1)->joins == 1);
    cr_expect_null(rtk_world_known_player(world, RTK_MAX_ABSENT_PLAYERS + 1));
}

Test(players, identity_is_saved_and_restored_with_a_world_but_not_hashed) {
    rtk_match *match = start_match(declare), *other = start_match(declare);
    seat(match, 1);
    seat(other, 9);
    cr_expect_eq(hash_of(match), hash_of(other));
    const rtk_world *before = world_of(match);
    seat(match, 2);
    load_into(other, save(world_of(match)));
    seat(other, 1);
    cr_expect(owner_of(world_of(other), 1) == 1 && !owner_of(world_of(other), 2));
    cr_assert_eq(rtk_match_restore(match, before), RTK_OK);
    cr_expect(!rtk_world_find_player(world_of(match), 2)->identity);

    rtk_bytes saved = save(world_of(other));
    for (size_t i = 0; i < 70; i++) {
        const rtk_world *loaded = NULL;
        ((uint8_t *)saved.data)[i] ^= 1;
        cr_expect_neq(rtk_match_load(match, saved, &loaded), RTK_OK, "byte %zu", i);
        ((uint8_t *)saved.data)[i] ^= 1;
    }
}

Test(players, identity_changes_survive_any_failed_allocation) {
    rtk_match_desc desc = {sizeof desc, build_game(declare), .allocator = counted_allocator()};
    for (heap.fail_at = 1, heap.allocations = 1; heap.allocations >= heap.fail_at - 1;
         heap.fail_at++) {
        heap.allocations = 0;
        rtk_match *match = NULL;
        rtk_status status = rtk_match_create(&desc, &match);
        const rtk_world *world = NULL;
        for (rtk_identity i = 0; status == RTK_OK && i < 3; i++) {
            status = try_to_seat(match, 1 + i % 2);
            rtk_world_release(world);
            world = status == RTK_OK ? rtk_match_snapshot(match) : NULL;
        }
        cr_assert(status == RTK_OK || status == RTK_NO_MEMORY, "allocation %zu", heap.fail_at);
        cr_assert(!world || (owner_of(world, 1) == 1 && !owner_of(world, 2)));
        rtk_world_release(world);
        rtk_match_destroy(match);
    }
}

// ---- Approval

static rtk_join_decision take_names(const rtk_join_request_info *request, rtk_join_answer *answer) {
    say("game:%zu", request->payload_size);
    rtk_text_set(answer->profile, "%s", request->payload);
    rtk_text_set(answer->reason, "no\nname\xff");
    return *request->payload ? RTK_JOIN_APPROVED : RTK_JOIN_REFUSED;
}

static rtk_join_decision defer(const rtk_join_request_info *request, rtk_join_answer *answer) {
    (void)request;
    say("host:%s", answer->profile);
    return RTK_JOIN_DEFERRED;
}

static void expect_only_handshakes(Node *node, const rtk_address *from, rtk_bytes datagram) {
    (void)node, (void)from;
    cr_expect_lt(datagram.size, 64);
}

Test(players, join_approval_refuses_with_a_reason_that_is_safe_to_print) {
    game_approver = take_names;
    open_match();
    rtk_machine_set_approver(host->machine, defer, NULL);
    Node *ann = stranger();
    ann->tap = expect_only_handshakes;
    cr_expect_eq(ask(ann, (rtk_join_desc){.spectator = true}), RTK_ENDED_REFUSED);
    cr_expect_str_eq(info(ann)->reason, "no?name?");
    expect_said("game:0");
    cr_expect_null(rtk_machine_client(host->machine, 0));
}

Test(players, join_approval_takes_a_payload_up_to_its_limit) {
    game_approver = take_names;
    open_match();
    Node *ann = stranger();
    char payload[RTK_MAX_PAYLOAD_BYTES + 1] = "ann";
    rtk_join_desc desc = {sizeof desc, .payload = payload, .payload_size = sizeof payload};
    cr_expect_eq(rtk_machine_join(ann->machine, &desc), RTK_LIMIT);
    desc.payload_size--;
    cr_expect_eq(ask(ann, desc), RTK_NOT_ENDED);
    expect_said("game:1024");
    cr_expect_str_eq(rtk_world_player_info(server_world(), info(ann)->player)->profile, "ann");
}

// docs/players.md quotes this function.
static void answer_with_account(rtk_machine *machine, uint64_t request, uint64_t account) {
    rtk_join_answer answer = {.struct_size = sizeof answer, .identity = account};
    rtk_text_set(answer.reason, "Please log in again.");
    rtk_machine_answer_join(machine, request, account != 0, &answer);
}

static void log_in(Node *node, uint64_t account) {
    ask(node, (rtk_join_desc){0});
    answer_with_account(host->machine, rtk_machine_waiting_join(host->machine, 0)->number, account);
    run_ticks(50);
}

Test(players, join_approval_can_wait_for_the_host_program_and_ends_if_the_client_gives_up) {
    game_approver = take_names;
    open_match();
    rtk_machine_set_approver(host->machine, defer, NULL);
    Node *ann = stranger(), *bob = stranger();
    ann->tap = expect_only_handshakes;
    ask(ann, (rtk_join_desc){.payload = "ann"});
    ask(bob, (rtk_join_desc){.payload = "bob"});
    expect_said("game:3 host:ann game:3 host:bob");
    uint64_t bobs = rtk_machine_waiting_join(host->machine, 1)->number;
    rtk_machine_leave(bob->machine);
    settle();
    cr_expect_eq(rtk_machine_answer_join(host->machine, bobs, true, NULL), RTK_NOT_FOUND);

    ann->tap = NULL;
    uint64_t anns = rtk_machine_waiting_join(host->machine, 0)->number;
    cr_expect_eq(rtk_machine_answer_join(host->machine, anns, true, NULL), RTK_OK);
    run_ticks(50);
    cr_expect_str_eq(rtk_world_player_info(server_world(), info(ann)->player)->profile, "ann");
    cr_expect_null(rtk_machine_waiting_join(host->machine, 0));
}

Test(players, join_approval_tells_a_waiting_client_that_the_match_has_closed) {
    open_match();
    rtk_machine_set_approver(host->machine, defer, NULL);
    Node *ann = stranger();
    ask(ann, (rtk_join_desc){0});
    rtk_machine_leave(host->machine);
    settle();
    cr_expect_eq(info(ann)->ending, RTK_ENDED_CLOSED);
}

static rtk_join_decision give_roles(const rtk_join_request_info *request, rtk_join_answer *answer) {
    (void)request;
    answer->roles = 5;
    return RTK_JOIN_APPROVED;
}

Test(players, join_approval_gives_its_roles_again_at_a_reconnect_to_the_next_host) {
    migrates = true;
    game_approver = give_roles;
    open_match();
    Node *ann = add_player(declare), *bob = add_player(declare);
    rtk_machine_leave(host->machine);
    run_ticks(100);
    cr_assert(info(ann)->hosting);
    bob->frozen = true;
    run_ticks(50);
    bob->frozen = false;
    run_ticks(100);
    const rtk_world *world = world_on(ann, RTK_WORLD_SERVER);
    cr_expect_eq(rtk_world_player_info(world, info(bob)->player)->joins, 2);
    cr_expect_eq(rtk_world_seat(world, info(bob)->player).roles, 5);
}

Test(players, join_approval_can_give_an_account_as_the_identity) {
    open_match();
    rtk_machine_set_approver(host->machine, defer, NULL);
    Node *desktop = stranger(), *laptop = stranger();
    log_in(desktop, 0);
    cr_expect_str_eq(info(desktop)->reason, "Please log in again.");
    log_in(desktop, 42);
    log_in(laptop, 42);
    cr_expect_eq(info(desktop)->ending, RTK_ENDED_KICKED);
    cr_expect_eq(info(laptop)->identity, 42);
    cr_expect_eq(owner_of(server_world(), 1), info(laptop)->player.number);

    rtk_machine_ban(host->machine, 42, NULL);
    log_in(desktop, 42);
    cr_expect_eq(info(desktop)->ending, RTK_ENDED_BANNED);
}

Test(players, join_approval_holds_when_the_new_host_has_no_approver) {
    migrates = true;
    open_match();
    rtk_machine_set_approver(host->machine, take_names, NULL);
    Node *ann = stranger(), *bob = stranger(), *eve = stranger();
    join(ann, (rtk_join_desc){.payload = "ann"});
    join(bob, (rtk_join_desc){.payload = "bob"});
    rtk_join_desc again = {.server = ann->address, .token = info(bob)->token};
    rtk_machine_leave(bob->machine);
    run_ticks(50);
    rtk_machine_leave(host->machine);
    run_ticks(100);
    cr_assert(info(ann)->hosting);
    cr_expect_eq(ask(eve, (rtk_join_desc){.server = ann->address, .payload = "eve"}),
                 RTK_ENDED_REFUSED);
    join(bob, again);
    const rtk_world *world = world_on(ann, RTK_WORLD_SERVER);
    cr_expect_str_eq(rtk_world_player_info(world, info(bob)->player)->profile, "bob");
}

// ---- Kicks

static void kick_chosen(rtk_tick *tick) {
    rtk_kick(tick, chosen, "Idle.");
}

Test(players, kick_from_server_code_ends_the_match_without_a_reconnect_or_an_election) {
    migrates = true;
    open_match();
    Node *ann = add_player(declare);
    chosen = info(ann)->identity;
    run_on_server_only(kick_chosen);
    run_ticks(100);
    cr_expect(info(ann)->ending == RTK_ENDED_KICKED && info(ann)->state == RTK_IDLE);
    cr_expect_str_eq(info(ann)->reason, "Idle.");
    cr_expect(!info(ann)->hosting && !info(ann)->reconnects && !rtk_world_players(server_world()));
    cr_expect_eq(ask(ann, (rtk_join_desc){.token = info(ann)->token}), RTK_NOT_ENDED);
}

Test(players, kick_is_repeated_in_no_more_bytes_than_ask_for_it) {
    open_match();
    Node *ann = add_player(declare);
    ann->frozen = true;
    rtk_machine_kick(host->machine, info(ann)->identity, "This reason is rather a long one.");
    uint64_t before = info(host)->bytes_sent;
    const uint8_t forged[12] = {4};
    for (int i = 0; i < 10; i++) {
        run_ticks(6);
        rtk_machine_receive(host->machine, now_us, &ann->address, (rtk_bytes){forged, 12});
    }
    uint64_t answered = info(host)->bytes_sent - before;
    cr_expect(answered > 0 && answered <= 10 * sizeof forged);
}

Test(players, kick_is_misuse_in_shared_code_on_a_client_and_of_the_hosts_own_player) {
    cr_expect_eq(try_in_tick(start_match(declare), kick_chosen), RTK_MISUSE);
    play_together(declare);
    cr_expect_eq(rtk_machine_kick(client->machine, info(client)->identity, NULL), RTK_MISUSE);
    cr_expect_eq(rtk_machine_ban(host->machine, info(host)->identity, NULL), RTK_MISUSE);
    cr_expect_eq(rtk_machine_kick(host->machine, 5, NULL), RTK_NOT_FOUND);
    cr_expect_eq(rtk_machine_client(host->machine, 1)->identity, info(client)->identity);
}

Test(players, kick_with_a_ban_lasts_until_it_is_lifted_and_bans_are_limited) {
    open_match();
    Node *ann = stranger();
    join(ann, (rtk_join_desc){.spectator = true});
    rtk_identity identity = info(ann)->identity;
    rtk_join_desc again = {.token = info(ann)->token};
    cr_expect_eq(rtk_machine_ban(host->machine, identity, "Spam."), RTK_OK);
    for (rtk_identity other = 1; other < RTK_MAX_BANS; other++) {
        cr_assert_eq(rtk_machine_ban(host->machine, other, NULL), RTK_OK);
    }
    cr_expect_eq(rtk_machine_ban(host->machine, RTK_MAX_BANS, NULL), RTK_LIMIT);
    cr_expect_eq(ask(ann, again), RTK_ENDED_BANNED);
    cr_expect_str_eq(info(ann)->reason, "Spam.");
    cr_expect_eq(rtk_machine_unban(host->machine, identity), RTK_OK);
    cr_expect_eq(rtk_machine_unban(host->machine, identity), RTK_NOT_FOUND);
    join(ann, again);
}

// ---- Options

static void declare_with_options(rtk_game *game) {
    rtk_number_option(game, "speed", 2);
    rtk_option(game, "map", "1");
    rtk_local_option(game, "theme", "dark");
    declare(game);
}

// The context is one option, as "key=value".
static const char *look_up(void *context, const char *key) {
    const char *setting = context;
    return strncmp(setting, key, strlen(key)) == 0 ? setting + strlen(key) + 1 : NULL;
}

static void destroy_game(void *game) {
    rtk_game_destroy(game);
}

static Node *node_with(const char *setting) {
    rtk_build_desc desc = {sizeof desc, declare_with_options, .option = look_up,
                           .context = (void *)setting};
    rtk_game *game;
    cr_assert_eq(rtk_game_build(&desc, &game), RTK_OK);
    on_close(destroy_game, game);
    return add_node(game);
}

// The caller compares the text at once.
static const char *reason_with(const char *on_server, const char *on_client) {
    reset_network();
    host = node_with(on_server);
    cr_assert_eq(rtk_machine_host(host->machine, NULL), RTK_OK);
    client = node_with(on_client);
    rtk_ending ending = ask(client, (rtk_join_desc){0});
    cr_expect_eq(ending, *info(client)->reason ? RTK_ENDED_OTHER_OPTIONS : RTK_NOT_ENDED);
    cr_expect_eq(rtk_world_players(server_world()), ending ? 1 : 3);
    return info(client)->reason;
}

Test(players, match_options_that_differ_turn_a_client_away_by_name) {
    cr_expect_str_eq(reason_with("", "speed=3"),
                     "the option speed is 3 here, but has another value on the server");
    cr_expect_str_eq(reason_with("map=10", ""),
                     "the option map is not set here, but is set on the server");
    cr_expect_str_neq(reason_with("map=1.10", "map=1.1"), "");
}

Test(players, match_options_ignore_spelling_defaults_and_local_options) {
    cr_expect_str_empty(reason_with("speed=3.0", "speed=3e0"));
    cr_expect_str_empty(reason_with("speed=2", "map=1"));
    cr_expect_str_empty(reason_with("theme=light", "unused=1"));
}
