// Datagrams into a server, from two fake peers, while an honest client plays on it. The game must
// see only valid inputs and commands, and the honest client must notice nothing. The peers know
// the key of probes, but only one that was admitted as a player may make the server yield.
#include "match/spawn_log.h"
#include "support/fake_peer.h"

#include "machine/machine.h"
#include "net/peer.h"

enum {
    OP_JOIN = SHARED_OP_COUNT, // token, spectator, payload
    OP_WAIT,                   // ticks; past 127, steps of a quarter of a second
    OP_SWITCH,                 // to the other fake peer
    OP_RELOAD,                 // the honest machines swap in version 2
    OP_ADMIT, // the host answers a deferred join, or else kicks or bans a fake peer
    OP_PAUSE, // the host pauses, and lets players resume
    OP_COUNT,

    MAX_STEPS = 64,
    LONG_STEP_US = 250000,
    SERVER_TIMEOUT_US = 1000000,
    HONEST_TOKEN = 1000,
    DEDICATED = 0x80, // in the input's first byte
};

const char *const goals[] = {"a fake peer's input",
                             "a fake peer's command",
                             "a command for the server alone",
                             "a dropped input or command",
                             "a forged datagram",
                             "a timeout",
                             "a new version",
                             "a standing sent",
                             "a refusal",
                             "a deferred join",
                             "a kick",
                             "a slot that changed hands",
                             "a yield",
                             "a fake peer's resume",
                             "a playing honest client",
                             NULL};

static Testbed *testbed;
static fake_peer fake_peers[2];
static fake_peer *current;
static uint32_t steps;
static bool has_reloaded, has_fake_player, has_kicked;

static void route(const rtk_address *to, rtk_bytes datagram) {
    for (fake_peer *each = fake_peers; each < fake_peers + COUNT(fake_peers); each++) {
        if (rt_same_address(to, &each->address)) {
            fake_peer_receive(each, datagram);
        }
    }
    reach_if(*datagram.data == RT_STANDING, "a standing sent");
}

static void watch(TestMachine *member, const rtk_note *note) {
    REQUIRE(note->kind != RTK_NOTE_ERROR && note->kind != RTK_NOTE_INVARIANT, "%s", note->text);
    REQUIRE(note->kind != RTK_NOTE_DESYNC, "an honest client desynced at tick %u", note->tick);
    reach_if(note->kind == RTK_NOTE_WARNING, "a dropped input or command");
    if (note->kind == RTK_NOTE_ADMISSION) {
        const rtk_client_info *client = note->data;
        reach_if(client->ending == RTK_ENDED_REFUSED, "a refusal");
        reach_if(client->ending == RTK_ENDED_KICKED, "a kick");
        has_kicked |= client->ending == RTK_ENDED_KICKED || client->ending == RTK_ENDED_BANNED;
    }
    reach_if(note->kind == RTK_NOTE_COMMAND_RUN && member != testbed->members,
             "a fake peer's command");
    reach_if(note->kind == RTK_NOTE_COMMAND_RUN && note->restricted,
             "a command for the server alone");
    reach_if(note->kind == RTK_NOTE_PAUSE && !((const rtk_pause_state *)note->data)->cause,
             "a fake peer's resume");
    if (note->kind == RTK_NOTE_CONFIRMED) {
        const rtk_game *game = testbed->game;
        for (size_t player_slot = 0; player_slot < FULL_GAME_PLAYERS; player_slot++) {
            const uint8_t *input = note->record->inputs + player_slot * game->info.input_size;
            reach_if(*input != *game->default_input, "a fake peer's input");
        }
        reach_if(note->record->version == 2, "a new version");
    }
}

static void wait_steps(uint8_t length) {
    for (int i = 0; i <= length % 16 && steps < MAX_STEPS; i++, steps++) {
        REQUIRE(testbed_step(testbed, length > 127 ? LONG_STEP_US : TICK_US), "an update gave %s",
                rtk_status_name(testbed->status));
        if (length <= 127) {
            fake_peer_flush(current, (rtk_bytes){0});
        }
    }
}

// A payload starts with the decision and an account. The rest is both the profile and the reason.
static rtk_join_decision approve(const rtk_join_request_info *request, rtk_join_answer *answer) {
    REQUIRE(request->payload_size <= RTK_MAX_PAYLOAD_BYTES &&
                !request->payload[request->payload_size],
            "a payload is too long, or has no zero after it");
    const rtk_player_info *known;
    for (uint32_t i = 0; (known = rtk_world_known_player(request->world, i)); i++) {
        reach_if(known->joins && !known->player.number, "a slot that changed hands");
    }
    if (request->payload_size < 2) {
        return RTK_JOIN_APPROVED;
    }
    answer->identity = (uint8_t)request->payload[1];
    rtk_text_set(answer->profile, "%s", request->payload + 2);
    rtk_text_set(answer->reason, "%s", request->payload + 2);
    return (rtk_join_decision)((uint8_t)request->payload[0] % (RTK_JOIN_DEFERRED + 1));
}

static void admit(rtk_machine *host, bool choice) {
    const rtk_join_request_info *request = rtk_machine_waiting_join(host, 0);
    reach_if(request, "a deferred join");
    if (request) {
        rtk_machine_answer_join(host, request->number, choice, NULL);
        return;
    }
    const rtk_client_info *client;
    for (uint32_t i = 0; (client = rtk_machine_client(host, i)); i++) {
        if (rt_same_address(&client->address, &current->address)) {
            (choice ? rtk_machine_ban : rtk_machine_kick)(host, client->identity, "fuzzed");
        }
    }
}

static void set_up(uint8_t choice) {
    testbed = open_testbed((Flavour)((choice & ~DEDICATED) % FLAVOURS));
    testbed->watch = watch;
    testbed->stray = route;
    bool dedicated = choice & DEDICATED || !is_on_the_ecs(testbed->flavour);
    rtk_machine_host(testbed_add(testbed, dedicated, (rtk_address){{0}}),
                     &(rtk_hosting_desc){sizeof(rtk_hosting_desc), .dedicated = dedicated,
                                         .first_tick = UINT32_MAX - 20,
                                         .timeout_us = SERVER_TIMEOUT_US,
                                         .first_command = UINT16_MAX - 2});
    rtk_machine_set_approver(testbed->members[0].machine, approve, NULL);
    rtk_machine_join(testbed_add(testbed, true, (rtk_address){{0}}),
                     &(rtk_join_desc){sizeof(rtk_join_desc), .token = HONEST_TOKEN});
    for (size_t i = 0; i < COUNT(fake_peers); i++) {
        fake_peers[i] = (fake_peer){testbed, .address = {{(uint8_t)(10 + i)}}};
    }
    current = fake_peers;
    has_reloaded = has_fake_player = has_kicked = false;
    // The honest client gets its player slot first, in less than a tick.
    for (int i = 0; i < 5; i++) {
        testbed_step(testbed, 0);
    }
    steps = 0;
}

static void reload(void) {
    for (size_t i = 0; is_on_the_ecs(testbed->flavour) && !has_reloaded && i < 2; i++) {
        rtk_machine_hot_reload(testbed->members[i].machine, full_game(testbed->flavour, 2));
    }
    has_reloaded = true;
}

static void look_at_server(const rt_server *server) {
    current->probe_key = server->membership.key;
    for (uint32_t i = 0; i < testbed->game->info.max_players; i++) {
        has_fake_player |=
            server->peers[i] && rt_same_address(&server->peers[i]->link.peer, &current->address);
    }
}

static void run_op(rt_reader piece) {
    unsigned op = get_byte(&piece) % OP_COUNT;
    size_t received_before = current->bytes_received;
    if (op < SHARED_OP_COUNT) {
        fake_peer_run(current, (peer_op)op, piece);
    } else if (op == OP_JOIN) {
        uint8_t token = get_byte(&piece);
        bool spectator = get_byte(&piece) & 1;
        piece.left = piece.left <= RTK_MAX_PAYLOAD_BYTES ? piece.left : RTK_MAX_PAYLOAD_BYTES + 1;
        fake_peer_join(current, token, spectator, rest_of(piece));
    } else if (op == OP_ADMIT) {
        admit(testbed->members[0].machine, get_byte(&piece) & 1);
    } else if (op == OP_WAIT) {
        wait_steps(get_byte(&piece));
    } else if (op == OP_PAUSE) {
        rtk_machine_pause(testbed->members[0].machine,
                          &(rtk_pause_desc){sizeof(rtk_pause_desc), .players_may_resume = true});
    } else if (op == OP_SWITCH) {
        current = &fake_peers[current == fake_peers];
    } else {
        reload();
    }
    // Or a forged sender's address would turn the server on a third party. A kick is repeated
    // in answer to several datagrams together.
    REQUIRE((op != OP_CHECKSUMMED && op != OP_RAW) || has_kicked ||
                current->bytes_received - received_before <= piece.left + RT_CHECKSUM_BYTES,
            "an answer is larger than the datagram that asked for it");
}

static void check_honest_client(void) {
    const rtk_machine_info *honest = rtk_machine_get_info(testbed->members[1].machine);
    REQUIRE(honest->ending == RTK_NOT_ENDED && honest->reconnects == 0,
            "the honest client lost its connection: %s", rtk_ending_text(honest->ending));
    reach_if(honest->state == RTK_PLAYING, "a playing honest client");
    const rtk_world *world = rtk_machine_world(testbed->members[0].machine, RTK_WORLD_SERVER);
    reach_if(testbed->now_us > SERVER_TIMEOUT_US && fake_peers[0].link.key &&
                 rtk_world_players(world) == 1,
             "a timeout");
}

void run_input(uint8_t choice, rt_reader in) {
    set_up(choice);
    rtk_machine *host = testbed->members[0].machine;
    for (rt_reader piece; host->server && next_piece(&in, &piece);) {
        look_at_server(host->server);
        run_op(piece);
    }
    steps = 0;
    wait_steps(1);
    if (rtk_machine_get_info(host)->merges) {
        REQUIRE(has_fake_player, "the server yielded to a machine that was never a player");
        reach_if(true, "a yield");
    } else {
        check_honest_client();
    }
    testbed_close(testbed);
    fake_peer_close(&fake_peers[0]);
    fake_peer_close(&fake_peers[1]);
}

// ---- Seeds

static rt_buffer joined_seed(bool spectator) {
    rt_buffer seed = rt_growing(&plain_memory);
    put_piece(&seed, OP_JOIN, BYTES(1, spectator));
    put_piece(&seed, OP_MESSAGE, BYTES(RT_READY));
    put_piece(&seed, OP_WAIT, BYTES(2));
    return seed;
}

static void put_inputs(rt_buffer *seed, Flavour flavour) {
    const rtk_game *game = full_game(flavour, 1);
    put_piece(seed, OP_FLUSH, (rtk_bytes){0});
    rt_put_uint(seed, UINT32_MAX - 12, 2);
    for (uint32_t run = 1; run <= 2; run++) {
        uint8_t input[RTK_MAX_INPUT_BYTES];
        char problem[RTK_PROBLEM_BYTES];
        memset(input, (int)run, sizeof input);
        rtk_encode_input(game, full_game_input(flavour, run), input, problem);
        rt_put_uint(seed, 4, 1);
        rt_put_bytes(seed, input, game->info.input_size);
    }
    put_piece(seed, OP_WAIT, BYTES(5));
}

// With a description of predicted spawns, it is an order.
static void put_order(rt_buffer *seed, rtk_value command, rtk_bytes description) {
    uint8_t encoded[RTK_MAX_COMMAND_BYTES];
    size_t size;
    char problem[RTK_PROBLEM_BYTES];
    REQUIRE(rtk_encode_command(full_game(WITH_SECRETS, 1), command, encoded, &size, problem) ==
                RTK_OK,
            "%s", problem);
    put_piece(seed, OP_MESSAGE, BYTES(description.size ? RT_ORDER : RT_COMMAND));
    rt_put_uint(seed, UINT32_MAX - 16, 4);
    if (description.size) {
        rt_put_varint(seed, description.size);
        rt_put_bytes(seed, description.data, description.size);
    }
    rt_put_bytes(seed, encoded, size);
}

static void put_command(rt_buffer *seed, rtk_value command) {
    put_order(seed, command, (rtk_bytes){0});
}

static void write_order_seed(void) {
    const rtk_type *write = rtk_game_find_type(full_game(WITH_SECRETS, 1), "WriteStance")->type;
    uint8_t storage[64];
    rt_buffer description = rt_fixed(storage, sizeof storage);
    rt_write_spawn(&(rt_spawn){{1, 1, UINT32_MAX - 8, 0}, {0, 1, 0, 0}, .state = 1}, &description);
    rt_put_bytes(&description, (uint8_t[]){8, 0, 0, 1, 0}, 5);
    rt_buffer seed = joined_seed(false);
    put_order(&seed, (rtk_value){write, NULL}, rt_bytes_of(&description));
    put_piece(&seed, OP_WAIT, BYTES(15));
    save_seed("order", WITH_SECRETS, &seed);
}

static void write_command_seeds(void) {
    for (uint32_t i = 0; i <= FULL_GAME_COMMANDS; i++) {
        const rtk_type *write = rtk_game_find_type(full_game(WITH_SECRETS, 1), "WriteStance")->type;
        rtk_value command =
            i < FULL_GAME_COMMANDS ? full_game_command(i) : (rtk_value){write, NULL};
        rt_buffer seed = joined_seed(false);
        put_command(&seed, command);
        put_piece(&seed, OP_WAIT, BYTES(2));
        char name[32];
        rtk_text_set(name, "command-%s", command.type->name);
        save_seed(name, i % 2 ? DEDICATED : WITH_SECRETS, &seed);
    }
}

static void write_connection_seeds(void) {
    rt_buffer seed = joined_seed(true);
    put_command(&seed, full_game_command(0));
    put_piece(&seed, OP_MESSAGE, BYTES(RT_REPAIR));
    put_rough_traffic(&seed, RT_COMMAND, OP_WAIT);
    save_seed("spectator-with-losses", DEDICATED, &seed);

    seed = joined_seed(false);
    put_piece(&seed, OP_RELOAD, (rtk_bytes){0});
    put_piece(&seed, OP_MESSAGE, BYTES(RT_HAS_VERSION, 2, 0, 0, 0));
    put_piece(&seed, OP_WAIT, BYTES(4));
    put_piece(&seed, OP_SWITCH, (rtk_bytes){0});
    put_piece(&seed, OP_JOIN, BYTES(1, 0));
    put_handshake(&seed, RT_CLIENT_CLOSE, (rt_handshake){.ending = RTK_ENDED_LEFT});
    save_seed("reload-and-move", WITH_MIGRATION, &seed);

    seed = joined_seed(false);
    put_piece(&seed, OP_WAIT, BYTES(128 + 5));
    save_seed("timeout", ADAPTED, &seed);

    seed = joined_seed(false);
    put_piece(&seed, OP_PAUSE, (rtk_bytes){0});
    put_command(&seed, full_game_command(0));
    put_piece(&seed, OP_WAIT, BYTES(2));
    put_piece(&seed, OP_MESSAGE, BYTES(RT_PAUSE_REQUEST, 1, 1));
    put_piece(&seed, OP_WAIT, BYTES(3));
    save_seed("pause", WITH_SECRETS, &seed);

    seed = rt_growing(&plain_memory);
    uint64_t schema = full_game(ADAPTED, 1)->info.schema;
    put_handshake(&seed, RT_HELLO, (rt_handshake){RT_PROTOCOL, schema, .nonce = 7});
    put_handshake(&seed, RT_JOIN, (rt_handshake){.nonce = 7, .token = 3});
    save_seed("handshake", ADAPTED, &seed);
}

static void write_admission_seed(void) {
    rt_buffer seed = rt_growing(&plain_memory);
    put_piece(&seed, OP_JOIN, BYTES(1, 0, RTK_JOIN_REFUSED, 0, 'n', '\n'));
    put_piece(&seed, OP_JOIN, BYTES(1, 0, RTK_JOIN_DEFERRED, 0));
    put_piece(&seed, OP_ADMIT, BYTES(1));
    for (uint8_t i = 1; i <= (uint8_t)(FULL_GAME_PLAYERS + 1); i++) {
        put_piece(&seed, OP_JOIN, BYTES(i, 0, RTK_JOIN_APPROVED, i, 'a'));
        put_piece(&seed, OP_MESSAGE, BYTES(RT_READY));
        put_piece(&seed, OP_WAIT, BYTES(2));
        put_piece(&seed, OP_ADMIT, BYTES(i % 2));
    }
    save_seed("admission", DEDICATED, &seed);
}

static void write_merge_seed(void) {
    rt_buffer seed = joined_seed(false);
    put_piece(&seed, OP_WAIT, BYTES(128 + 9));
    const rt_probe probes[] = {{.kind = RT_PROBE},
                               {RT_REFERRAL, .epoch_id = 1, .host = {{11}}},
                               {RT_STANDING, .epoch_id = 1, .standing.weight = 9},
                               {RT_STANDING, .epoch_id = 1, .standing.weight = 9}};
    for (size_t i = 0; i < COUNT(probes); i++) {
        put_piece(&seed, OP_CHECKSUMMED, (rtk_bytes){0});
        append_probe(&seed, probes[i]);
        put_piece(&seed, OP_WAIT, BYTES(128));
    }
    save_seed("merge", WITH_MIGRATION, &seed);
}

void write_seeds(void) {
    static const char *const names[] = {"inputs-secrets", "inputs-migration", "inputs-adapter",
                                        "inputs-local-saves"};
    for (Flavour flavour = 0; flavour < FLAVOURS; flavour++) {
        rt_buffer seed = joined_seed(false);
        put_inputs(&seed, flavour);
        save_seed(names[flavour], flavour, &seed);
    }
    write_command_seeds();
    write_order_seed();
    write_connection_seeds();
    write_merge_seed();
    write_admission_seed();
}
