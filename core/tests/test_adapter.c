// A game with its own save, load and advance, on the runtime's server and clients.
#include "rig/network.h"

#include <retick/adapter.h>

#include <stdlib.h>
#include <string.h>

TestSuite(adapter, .fini = close_rig);

typedef struct {
    uint64_t seed;
    int64_t sums[3];
    int64_t ticks;
} State;

typedef struct {
    State state;
    rtk_host *host;
} Instance;

static rtk_adapter adapter;
static int alive, loads, replays, last_player;
static uint64_t first_roster;

static void *create(const rtk_setup *setup) {
    Instance *game = calloc(1, sizeof *game);
    *game = (Instance){.state.seed = setup->seed, .host = setup->host};
    alive++;
    return game;
}

static void destroy(void *game) {
    alive--;
    free(game);
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    Instance *game = instance;
    first_roster = game->state.ticks++ == 0 && !first_roster ? present : first_roster;
    rtk_host_phase(game->host, "sum");
    for (int player = 0; player < 3; player++) {
        game->state.sums[player] += ((const int16_t *)inputs)[player];
    }
    replays += rtk_host_is_replay(game->host);
}

static size_t save_state(void *game, void *buffer, size_t capacity) {
    if (capacity >= sizeof(State)) {
        memcpy(buffer, game, sizeof(State));
    }
    return sizeof(State);
}

static bool load_state(void *game, const void *buffer, size_t size) {
    loads++;
    return size == sizeof(State) && memcpy(game, buffer, size);
}

static void describe(void *game, rtk_visitor *visitor) {
    for (int i = 0; i < 3; i++) {
        rtk_visit_enter(visitor, "players", i);
        rtk_visit_float(visitor, "sum", (double)((State *)game)->sums[i] / 4);
        rtk_visit_leave(visitor);
    }
}

static void frame(void *game, int local_player, float dt) {
    (void)game, (void)dt;
    last_player = local_player;
}

static void destroy_game(void *game) {
    rtk_game_destroy(game);
}

static rtk_game *build(uint32_t flags, uint32_t players) {
    adapter = (rtk_adapter){sizeof adapter,
                            "sums",
                            flags,
                            1,
                            3,
                            2,
                            TICK_RATE,
                            create,
                            destroy,
                            advance,
                            save_state,
                            load_state,
                            .describe = adapter.describe,
                            .frame = frame};
    rtk_build_desc desc = {sizeof desc, .allocator = counted_allocator(), .adapter = &adapter,
                           .players = players};
    rtk_game *game;
    cr_assert_eq(rtk_game_build(&desc, &game), RTK_OK);
    on_close(destroy_game, game);
    return game;
}

static const State *state_on(Node *node) {
    return (const void *)rtk_world_adapter_bytes(world_on(node, RTK_WORLD_CONFIRMED)).data;
}

static const rtk_game *serve_adapter(uint32_t flags, uint32_t players) {
    const rtk_game *game = build(flags, players);
    host = add_node(game);
    cr_expect_eq(rtk_machine_host(host->machine, NULL), RTK_MISUSE);
    rtk_machine_host(host->machine,
                     &(rtk_hosting_desc){sizeof(rtk_hosting_desc), .seed = 77, .dedicated = true});
    return game;
}

static void press(Node *node) {
    rtk_machine_set_input(node->machine, &(int16_t){300});
    run_ticks(10);
    rtk_machine_set_input(node->machine, NULL);
    settle();
}

static void play_with_a_late_joiner(uint32_t flags) {
    const rtk_game *game = serve_adapter(flags, 0);
    join(client = add_node(game), (rtk_join_desc){0});
    press(client);
    Node *late = add_node(game);
    late->framed = true;
    join(late, (rtk_join_desc){0});
    press(late);
    rtk_machine_fetch_world(late->machine);
    press(client);
    cr_expect(state_on(late)->seed == 77 && state_on(late)->sums[0] == 6000 &&
              state_on(late)->sums[1] == 3000);
    cr_expect(alive == 3 && replays > 0 && last_player == 1);
    reset_network();
    cr_expect_eq(alive, 0);
}

Test(adapter, a_joiner_loads_the_servers_save) {
    play_with_a_late_joiner(0);
}

Test(adapter, with_local_saves_a_joiner_replays_the_inputs) {
    play_with_a_late_joiner(RTK_LOCAL_SAVES);
}

Test(adapter, a_fixed_roster_starts_together_and_takes_nobody_later) {
    const rtk_game *game = serve_adapter(RTK_FIXED_ROSTER, 2);
    client = add_node(game);
    rtk_machine_join(client->machine, NULL);
    run_ticks(3 * TICK_RATE);
    cr_expect_eq(info(host)->confirmed_tick, 0);
    join(add_node(game), (rtk_join_desc){0});
    cr_expect_eq(first_roster, 3);
    rtk_machine_leave(client->machine);
    settle();
    rtk_machine_join(client->machine, NULL);
    settle();
    cr_expect_eq(info(client)->ending, RTK_ENDED_FULL);
}

// No record has been sent by then, so only the joiner's world can tell it the count.
Test(adapter, late_join_while_the_match_waits_gets_the_current_count_of_commands) {
    const rtk_game *game = build(RTK_FIXED_ROSTER, 2);
    host = add_node(game);
    rtk_hosting_desc hosting = {sizeof hosting, .dedicated = true, .first_command = 500};
    cr_assert_eq(rtk_machine_host(host->machine, &hosting), RTK_OK);
    client = add_node(game);
    rtk_machine_join(client->machine, NULL);
    settle();
    cr_assert_eq(info(client)->state, RTK_LOADING, "%s", rtk_ending_text(info(client)->ending));
    cr_expect(info(client)->worlds_received == 1 && info(host)->confirmed_tick == 0);
    join(add_node(game), (rtk_join_desc){0});
    cr_expect_eq(info(client)->state, RTK_PLAYING);
}

static bool say_difference(void *context, const rtk_difference *difference) {
    (void)context;
    char value[40];
    rtk_scalar_format(difference->right, value, sizeof value);
    say("%s=%s", difference->field, value);
    return true;
}

static void say_phase(void *context, const rtk_note *note) {
    (void)context;
    say("%s", note->code->name);
}

static void diff_one_input(void) {
    const rtk_game *game = build(0, 0);
    const rtk_world *worlds[2];
    for (uint8_t i = 0; i < 2; i++) {
        rtk_match *match = create_match((rtk_match_desc){
            .game = game,
            .observer = {i ? say_phase : NULL, NULL, RTK_NOTE_BIT(RTK_NOTE_CALL_END)}});
        const int16_t inputs[3] = {0, i, 5};
        step_with(match,
                  &(rtk_record){sizeof(rtk_record), 1, 3, .inputs = (const uint8_t *)inputs});
        worlds[i] = world_of(match);
    }
    cr_expect(rtk_world_diff(worlds[0], worlds[1], say_difference, NULL));
}

Test(adapter, worlds_differ_by_described_field_or_else_by_byte) {
    diff_one_input();
    expect_said("advance sum bytes[16]=1");
    adapter.describe = describe;
    diff_one_input();
    expect_said("advance sum players[1].sum=0.25");
}

Test(adapter, damaged_saves_never_reach_the_games_load) {
    rtk_match *match = create_match((rtk_match_desc){.game = build(0, 0)});
    rtk_bytes saved = save(world_of(match));
    for (size_t i = 0; i < saved.size; i++) {
        const rtk_world *world;
        ((uint8_t *)saved.data)[i] ^= 1;
        cr_expect_eq(rtk_match_load(match, saved, &world), RTK_BAD_DATA);
        ((uint8_t *)saved.data)[i] ^= 1;
        cr_expect_eq(rtk_match_load(match, (rtk_bytes){saved.data, i}, &world), RTK_BAD_DATA);
    }
    load_into(match, saved);
    cr_expect_eq(loads, 1);
}

// ---- Declaring one

static void expect_declared(rtk_adapter declared, uint32_t players, rtk_status status,
                            const char *words) {
    rtk_build_desc desc = {sizeof desc, .adapter = &declared, .players = players};
    rtk_game *game;
    cr_expect_eq(rtk_game_build(&desc, &game), status, "%s", words);
    const rtk_game_info *about = rtk_game_get_info(game);
    const rtk_adapter *kept = about->adapter;
    cr_assert_eq(kept != NULL, status == RTK_OK);
    if (kept) {
        say("%s %uHz input:%u allows:%u-%u waits:%u slots:%u%s%s", kept->name, kept->tick_rate,
            about->input_size, kept->min_players, kept->max_players, about->min_players,
            about->max_players, about->fixed_roster ? " fixed" : "",
            about->hoped_states ? " hopes" : "");
        expect_said(words);
        cr_expect(strcmp(about->name, kept->name) == 0 && about->tick_rate == kept->tick_rate);
        cr_expect_eq(about->input != NULL, about->input_size != 0);
    } else {
        expect_words(rtk_game_error(game), WORDS(words));
    }
    rtk_game_destroy(game);
}

#define ADAPTER(...)                                                                               \
    ((rtk_adapter){sizeof(rtk_adapter), .create = create, .advance = advance, .save = save_state,  \
                   .load = load_state, __VA_ARGS__})

Test(adapter, what_it_leaves_out_gets_a_default) {
    expect_declared(ADAPTER(), 0, RTK_OK, "game 60Hz input:0 allows:1-2 waits:1 slots:2");
    expect_declared(ADAPTER(.min_players = 3), 0, RTK_OK,
                    "game 60Hz input:0 allows:3-3 waits:3 slots:3");
    expect_declared(ADAPTER(.name = "duel", .tick_rate = 30, .hoped_states = WORDS("goal")), 1,
                    RTK_OK, "duel 30Hz input:0 allows:1-2 waits:1 slots:1 hopes");
    expect_declared(ADAPTER(.flags = RTK_FIXED_ROSTER, .max_players = 4), 3, RTK_OK,
                    "game 60Hz input:0 allows:1-4 waits:3 slots:3 fixed");
    expect_declared(ADAPTER(.max_players = 64, .input_size = 256), 0, RTK_OK,
                    "game 60Hz input:256 allows:1-64 waits:1 slots:64");
}

Test(adapter, is_refused_without_its_four_callbacks_or_past_a_limit) {
    rtk_adapter lacking[] = {ADAPTER(), ADAPTER(), ADAPTER(), ADAPTER(), ADAPTER()};
    lacking[0].create = NULL;
    lacking[1].advance = NULL;
    lacking[2].save = NULL;
    lacking[3].load = NULL;
    lacking[4].struct_size = 0;
    const char *missing[] = {"no `create`", "no `advance`", "no `save`", "no `load`"};
    for (size_t i = 0; i < COUNT(missing); i++) {
        expect_declared(lacking[i], 0, RTK_REFUSED, missing[i]);
    }
    expect_declared(lacking[4], 0, RTK_MISUSE, "the adapter needs .struct_size");
    expect_declared(ADAPTER(.input_size = 257), 0, RTK_LIMIT, "is 257, and the limit is 256");
    expect_declared(ADAPTER(.max_players = 65), 2, RTK_LIMIT, "1 to 65, and the limit is 64");
    expect_declared(ADAPTER(.min_players = 2), 1, RTK_LIMIT, "a match of 1 players was asked for");
    expect_declared(ADAPTER(), 3, RTK_LIMIT, "but the adapter allows 1 to 2");
}
