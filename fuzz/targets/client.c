// Datagrams into a client, from a fake peer that serves it and from the voters that it names.
// Worlds and records get the hashes that let them in, from a replica that neither predicts nor
// rolls back. The client must agree with that replica, and may go on to host the world that it was
// given.
#include "support/fake_peer.h"

#include "machine/machine.h"
#include "net/peer.h"

enum {
    OP_HASHED_MESSAGE =
        SHARED_OP_COUNT, // kind, body: a message that is given its hash, and sent at once
    OP_WAIT,             // ticks; past 127, silent steps of a quarter of a second
    OP_FROM_PLAYER,      // player slot, and as for OP_CHECKSUMMED: from that slot's listed address
    OP_PLAY,             // which of `play`'s API calls, and a number for it
    OP_COUNT,

    MAX_STEPS = 64,
    LONG_STEP_US = 250000,
    SPECTATOR = 0x80, // in the input's first byte
    SERVER_ADDRESS = 10,
};

typedef enum api_call {
    HOLD_INPUT,
    SEND_COMMAND,
    FETCH_WORLD,
    ROLL_BACK,
    RELOAD,
    DELAY_INPUT,
    API_CALL_COUNT
} api_call;

const char *const goals[] = {
    "a world",           "a confirmed tick", "a rollback",   "a relayed command",
    "a patch",           "restricted rows",  "owner state",  "a taken command",
    "a forged datagram", "a won election",   "a new leader", "a reconnection",
    "a merge",           "a referral sent",  "a pause",      NULL};

static Testbed *testbed;
static rtk_machine *machine;
static fake_peer server, players[FULL_GAME_PLAYERS];
static uint32_t steps;

// The replica's world is the client's confirmed one.
static rtk_match *replica;
static const rtk_world *replicated;
static bool is_check_true; // of the record that the client is about to take

static void route(const rtk_address *to, rtk_bytes datagram) {
    if (rt_same_address(to, &server.address)) {
        fake_peer_receive(&server, datagram);
    }
    for (size_t i = 0; *datagram.data == RT_PROBE && machine->client && i < COUNT(players); i++) {
        if (rt_same_address(to, &machine->client->membership.addresses[i])) {
            fake_peer_receive(&players[i], datagram);
        }
    }
    reach_if(*datagram.data == RT_REFERRAL, "a referral sent");
}

static void replicate(const rtk_world *world) {
    rtk_world_release(replicated);
    replicated = world;
}

static const rtk_world *run_replica(const rtk_record *record) {
    rtk_match_restore(replica, replicated);
    rtk_match_step(replica, record);
    return rtk_match_snapshot(replica);
}

static void watch(TestMachine *member, const rtk_note *note) {
    (void)member;
    if (note->side != RTK_SIDE_CLIENT) {
        return;
    }
    if (note->kind == RTK_NOTE_RESTORING && note->data) {
        const rtk_world *world;
        REQUIRE(rtk_match_load(replica, (rtk_bytes){note->data, note->number}, &world) == RTK_OK,
                "the client took a world that doesn't load");
        replicate(world);
        reach_if(true, "a world");
    } else if (note->kind == RTK_NOTE_CONFIRMED) {
        replicate(run_replica(note->record));
        reach_if(true, "a confirmed tick");
        reach_if(note->record->command_count, "a relayed command");
        reach_if(note->record->patch.size, "a patch");
        reach_if(note->record->restricted.size > 1 && !note->record->restricted.data[0],
                 "restricted rows");
    }
    REQUIRE(note->kind != RTK_NOTE_DESYNC || !is_check_true,
            "at tick %u the client parts from a replica that ran the same records", note->tick);
    reach_if(note->kind == RTK_NOTE_PAUSE, "a pause");
    reach_if(note->kind == RTK_NOTE_ROLLBACK, "a rollback");
    reach_if(note->kind == RTK_NOTE_SELF, "owner state");
    reach_if(note->kind == RTK_NOTE_SELF && note->number, "a taken command");
}

// Returns whether the record now has the check of the world that it leads to.
static bool stamp_record(uint8_t *body, size_t size, rt_roster *roster) {
    rt_buffer commands = rt_growing(&plain_memory);
    rtk_record record;
    bool is_valid =
        replicated && rt_read_record(rt_reading(body, size), roster, &commands, &record);
    if (is_valid) {
        record.tick = rtk_world_tick(replicated) + 1;
        const rtk_world *world = run_replica(&record);
        rt_buffer check = rt_fixed(body, size);
        rt_put_uint(&check, rtk_world_hash(world), 4);
        rtk_world_release(world);
    }
    rt_buffer_free(&commands);
    return is_valid;
}

static void update(uint64_t passed_us) {
    REQUIRE(testbed_step(testbed, passed_us), "an update or a frame gave %s: %s",
            rtk_status_name(testbed->status), rtk_machine_error(machine));
}

// As a server does, it says when the client's datagrams came.
static void flush(void) {
    uint8_t storage[RT_ARRIVAL_BYTES + 1];
    rt_buffer extra = rt_fixed(storage, sizeof storage);
    uint32_t tick = rtk_machine_get_info(machine)->confirmed_tick + 2;
    rt_put_uint(&extra, (uint64_t)tick * RT_ARRIVAL_STEPS, RT_ARRIVAL_BYTES);
    rt_put_uint(&extra, (uint64_t)(server.link.newest_received - RT_BEFORE_FIRST_SEQUENCE), 1);
    fake_peer_flush(&server, replicated ? contents_of(&extra) : (rtk_bytes){0});
}

static void send_hashed(uint32_t kind, rtk_bytes given) {
    const rt_client *client = machine->client;
    uint8_t *body = exact_copy(given);
    rt_roster roster;
    rt_roster_init(&roster, &plain_memory, testbed->game);
    rt_roster_copy(&roster, &client->prediction.settled);
    if (kind == RT_WORLD) {
        rt_reader in = rt_reading(body, given.size);
        rt_read_roster(&in, &roster);
        fix_world_hash(testbed->game, body + given.size - in.left, in.left);
    }
    // With other bytes in transit, some other record may be the next.
    bool is_next = client->link.in.taken == rt_outbound_end(&server.link.out) &&
                   client->link.in.taken == client->link.in.received &&
                   !client->link.in.sack_ranges.size;
    is_check_true = kind == RT_RECORD && stamp_record(body, given.size, &roster) && is_next;
    fake_peer_write(&server, kind, (rtk_bytes){body, given.size});
    flush();
    REQUIRE(rtk_machine_update(machine, testbed->now_us) == RTK_OK, "an update failed");
    is_check_true = false;
    rt_roster_free(&roster, &plain_memory);
    free(body);
}

static void wait_steps(uint8_t length) {
    for (int i = 0; i <= length % 16 && steps < MAX_STEPS; i++, steps++) {
        update(length > 127 ? LONG_STEP_US : TICK_US);
        if (length <= 127) {
            fake_peer_challenge(&server);
            flush();
        }
    }
}

static void send_from_player(rt_reader piece) {
    uint8_t player_slot = get_byte(&piece) % COUNT(players);
    fake_peer *player = &players[player_slot];
    player->testbed = testbed;
    player->address = machine->client->membership.addresses[player_slot];
    player->probe_key = server.probe_key;
    fake_peer_run(player, OP_CHECKSUMMED, piece);
}

static void play(api_call what, uint8_t number) {
    const void *input = full_game_input(testbed->flavour, number);
    if (what == HOLD_INPUT) {
        rtk_machine_set_input(machine, input);
    } else if (what == SEND_COMMAND) {
        rtk_machine_send(machine, full_game_command(number));
    } else if (what == DELAY_INPUT) {
        rtk_input_delay_desc delay = {sizeof delay, number % 8, number / 8 % 8, number / 64 - 1};
        rtk_machine_set_input_delay(machine, &delay);
    } else if (what == FETCH_WORLD) {
        rtk_machine_fetch_world(machine);
    } else if (what == ROLL_BACK && steps++ < MAX_STEPS) {
        rtk_machine_roll_back(machine, 1 + number % 4, (rtk_player){0}, input);
    } else if (what == RELOAD && machine->desc.game == testbed->game) {
        rtk_machine_hot_reload(machine, full_game(testbed->flavour, 2));
        rtk_match_add_version(replica, full_game(testbed->flavour, 2));
    }
}

static void run_op(rt_reader piece) {
    unsigned op = get_byte(&piece) % OP_COUNT;
    server.probe_key = machine->client->membership.key;
    if (op < SHARED_OP_COUNT) {
        fake_peer_run(&server, (peer_op)op, piece);
    } else if (op == OP_FROM_PLAYER) {
        send_from_player(piece);
    } else {
        uint8_t first = get_byte(&piece);
        if (op == OP_HASHED_MESSAGE) {
            send_hashed(first % RT_MESSAGE_KINDS, rest_of(piece));
        } else if (op == OP_WAIT) {
            wait_steps(first);
        } else {
            play((api_call)(first % API_CALL_COUNT), get_byte(&piece));
        }
    }
}

void run_input(uint8_t choice, rt_reader in) {
    testbed = open_testbed((Flavour)((choice & ~SPECTATOR) % FLAVOURS));
    testbed->watch = watch;
    testbed->stray = route;
    server = (fake_peer){testbed, .address = {{SERVER_ADDRESS}}};
    memset(players, 0, sizeof players);
    replica = open_replica(testbed->game);
    machine = testbed_add(testbed, false, server.address);
    rtk_machine_join(machine, &(rtk_join_desc){sizeof(rtk_join_desc), .window_ticks = 8,
                                               .spectator = choice & SPECTATOR});
    steps = 0;
    for (rt_reader piece; machine->client && next_piece(&in, &piece);) {
        run_op(piece);
    }
    update(TICK_US);
    const rtk_machine_info *info = rtk_machine_get_info(machine);
    reach_if(info->hosting && info->state == RTK_PLAYING, "a won election");
    reach_if(!info->hosting && !rt_same_address(&info->server, &server.address), "a new leader");
    reach_if(info->merges, "a merge");
    reach_if(info->reconnects, "a reconnection");
    testbed_close(testbed);
    replicate(NULL);
    rtk_match_destroy(replica);
    fake_peer_close(&server);
}

// ---- Seeds: what a real server sends a player, who is the second of three.

static uint64_t captured_epoch_id;

static void copy_messages(rt_buffer *seed) {
    for (rt_message message; rt_inbound_peek(&server.link.in, &message);) {
        put_piece(seed, OP_HASHED_MESSAGE, BYTES((uint8_t)message.kind));
        append_to_buffer(seed, rest_of(message.body));
        rt_inbound_take(&server.link.in, &message);
    }
    put_piece(seed, OP_WAIT, BYTES(0));
}

static void send_commands(rt_buffer *seed, rtk_machine *other, uint32_t number) {
    uint8_t body[4 + RTK_MAX_COMMAND_BYTES] = {0};
    size_t size;
    char problem[RTK_PROBLEM_BYTES];
    rtk_encode_command(testbed->game, full_game_command(number), body + 4, &size, problem);
    fake_peer_write(&server, RT_COMMAND, (rtk_bytes){body, 4 + size});
    put_piece(seed, OP_PLAY, BYTES(SEND_COMMAND, (uint8_t)number));
    put_piece(seed, OP_WAIT, BYTES(0));
    rtk_machine_send(other, full_game_command(number + 1));
}

// Both players send commands from the tenth tick on, each another of the game's.
static rt_buffer capture(Flavour flavour, bool spectator, uint32_t ticks) {
    rt_buffer seed = rt_growing(&plain_memory);
    testbed = open_testbed(flavour);
    testbed->stray = route;
    server = (fake_peer){testbed, .address = {{SERVER_ADDRESS}}};
    rtk_machine_host(testbed_add(testbed, true, (rtk_address){{0}}),
                     &(rtk_hosting_desc){sizeof(rtk_hosting_desc), .dedicated = true});
    rtk_machine *other = testbed_add(testbed, true, (rtk_address){{0}});
    rtk_machine_join(other, NULL);
    for (int i = 0; i < 5; i++) {
        testbed_step(testbed, 0);
    }
    fake_peer_join(&server, 1, spectator, (rtk_bytes){0});
    fake_peer_write(&server, RT_READY, (rtk_bytes){0});
    put_piece(&seed, OP_WAIT, BYTES(1));
    for (uint32_t tick = 1; tick <= ticks; tick++) {
        rtk_machine_set_input(other, full_game_input(flavour, tick / 4));
        if (is_on_the_ecs(flavour) && !spectator && tick >= 10 && tick % 4 == 2) {
            send_commands(&seed, other, (tick - 10) / 2);
        }
        fake_peer_flush(&server, (rtk_bytes){0});
        testbed_step(testbed, TICK_US);
        copy_messages(&seed);
    }
    captured_epoch_id = testbed->members[0].machine->server->membership.epoch_id;
    testbed_close(testbed);
    fake_peer_close(&server);
    return seed;
}

static void put_from_player(rt_buffer *seed, rt_probe probe, uint8_t wait) {
    put_piece(seed, OP_FROM_PLAYER, BYTES(0));
    append_probe(seed, probe);
    put_piece(seed, OP_WAIT, BYTES(wait));
}

static rt_buffer lose_host(void) {
    rt_buffer seed = capture(WITH_MIGRATION, false, 9);
    put_handshake(&seed, RT_SERVER_CLOSE, (rt_handshake){.ending = RTK_ENDED_CLOSED});
    put_piece(&seed, OP_WAIT, BYTES(0));
    return seed;
}

static void write_migration_seeds(void) {
    rt_buffer seed = lose_host();
    put_from_player(&seed, (rt_probe){RT_PROBE, .ballot = {.tick = 1}}, 0);
    put_from_player(&seed, (rt_probe){RT_PROBE, .ballot = {1, 1, .vote = 2}}, 15);
    save_seed("election-won", WITH_MIGRATION, &seed);

    seed = lose_host();
    put_from_player(&seed, (rt_probe){RT_PROBE, .ballot = {1, 20, .vote = 1}}, 0);
    rt_host_standing winner = {.parent_id = captured_epoch_id, .epoch = 1, .first_tick = 20};
    put_from_player(&seed, (rt_probe){RT_STANDING, .epoch_id = 1, .standing = winner}, 7);
    save_seed("election-lost", WITH_MIGRATION, &seed);

    seed = lose_host();
    put_from_player(&seed, (rt_probe){RT_REFERRAL, .epoch_id = 1, .host = {{2}}}, 128 + 13);
    put_from_player(&seed, (rt_probe){RT_STANDING, .epoch_id = 1}, 0);
    save_seed("other-fork-found", WITH_MIGRATION, &seed);

    seed = capture(WITH_MIGRATION, false, 9);
    put_from_player(&seed, (rt_probe){.kind = RT_PROBE}, 0);
    put_piece(&seed, OP_CHECKSUMMED, (rtk_bytes){0});
    append_probe(&seed, (rt_probe){RT_REDIRECT, .host = {{SERVER_ADDRESS}}});
    put_piece(&seed, OP_WAIT, BYTES(3));
    save_seed("redirected", WITH_MIGRATION, &seed);
}

void write_seeds(void) {
    rt_buffer seed = capture(WITH_SECRETS, false, 22);
    save_seed("player-ecs", WITH_SECRETS, &seed);
    seed = capture(WITH_SECRETS, true, 9);
    put_piece(&seed, OP_PLAY, BYTES(RELOAD, 0));
    put_piece(&seed, OP_PLAY, BYTES(ROLL_BACK, 1));
    save_seed("spectator-ecs", WITH_SECRETS | SPECTATOR, &seed);
    seed = capture(ADAPTED, false, 8);
    put_piece(&seed, OP_PLAY, BYTES(FETCH_WORLD, 0));
    put_rough_traffic(&seed, RT_RECORD, OP_WAIT);
    save_seed("adapter-with-losses", ADAPTED, &seed);
    seed = capture(ADAPTED_WITH_LOCAL_SAVES, false, 8);
    put_handshake(&seed, RT_SERVER_CLOSE, (rt_handshake){.ending = RTK_ENDED_TIMEOUT});
    put_piece(&seed, OP_WAIT, BYTES(2));
    save_seed("local-saves-and-timeout", ADAPTED_WITH_LOCAL_SAVES, &seed);
    seed = capture(WITH_SECRETS, false, 9);
    put_piece(&seed, OP_PLAY, BYTES(DELAY_INPUT, 2));
    put_piece(&seed, OP_HASHED_MESSAGE, BYTES(RT_PAUSE, 0, RTK_PAUSED_BY_PLAYER, 1, 1, 0, 100));
    put_piece(&seed, OP_WAIT, BYTES(3));
    put_piece(&seed, OP_HASHED_MESSAGE, BYTES(RT_PAUSE, 4, RTK_NOT_PAUSED));
    put_piece(&seed, OP_WAIT, BYTES(3));
    save_seed("pause-and-delay", WITH_SECRETS, &seed);
    write_migration_seeds();
}
