// A host program's calls on a machine: what each needs, reports and counts.
#include "rig/scripted_client.h"
#include "rig/scripted_server.h"

TestSuite(machine_calls, .fini = close_rig);

#define expect_failure(call, status, ...)                                                          \
    do {                                                                                           \
        cr_expect_eq(call, status);                                                                \
        expect_words(rtk_machine_error(machine), WORDS(__VA_ARGS__));                              \
    } while (0)

typedef struct {
    float angle;
} Turn;
RTK_COMMAND(Turn, RTK_FIELD(angle, .initial = 1, .min = 0, .max = 3, .bits = 2));

static rtk_devices sampled, framed;

static void sample(rtk_sample *sample) {
    sampled = *sample->devices;
}

static void draw(rtk_frame *frame) {
    framed = *frame->devices;
}

static void spawn_lamp(rtk_tick *tick) {
    rtk_spawn(tick, MARK(1), HEALTH(9));
}

static void turn(rtk_tick *tick) {
    rtk_write(tick, Score)->points += rtk_read(tick, Turn)->angle == 2;
}

static void add_ten(rtk_tick *tick) {
    rtk_write(tick, Score)->points += 10;
}

static void chime(rtk_frame *frame) {
    (void)frame;
    say("chime");
}

static void quit(rtk_frame *frame) {
    rtk_leave_match(frame);
}

static void declare(rtk_game *game) {
    declare_blank_game(game);
    rtk_set_sampler(game, sample);
    RTK_VIEW(game, draw);
    RTK_ON(game, rtk_started, spawn_lamp);
    RTK_ON(game, Turn, turn, RTK_WRITE(Score));
    RTK_SYSTEM(game, add_ten, RTK_WRITE(Score), RTK_ON_SERVER, RTK_IN_PIPELINE("score"));
    RTK_VIEW(game, quit, RTK_IN_PIPELINE("quit"));
    RTK_SYSTEM(game, ignore_command, RTK_ON_SERVER, RTK_IN_PIPELINE("both"));
    RTK_VIEW(game, chime, RTK_IN_PIPELINE("both"));
}

static void play_alone(bool headless) {
    start_machine(build_game(declare), headless);
    cr_assert_eq(rtk_machine_host(machine, NULL), RTK_OK);
    elapse_ticks(10);
    cr_assert_eq(machine_info()->state, RTK_PLAYING);
}

static int32_t score(void) {
    elapse_ticks(5);
    return get(rtk_machine_world(machine, RTK_WORLD_SERVER), NO_ENTITY, Score)->points;
}

static void *fail_to_create(const rtk_setup *setup) {
    (void)setup;
    return NULL;
}

Test(machine_calls, a_bad_descriptor_is_refused_and_the_match_goes_on) {
    play_alone(false);
    rtk_machine *other = machine;
    cr_expect_eq(rtk_machine_create(&(rtk_machine_desc){.game = machine_game}, &other), RTK_MISUSE);
    cr_expect_null(other);
    cr_expect_eq(rtk_machine_create(NULL, &other), RTK_MISUSE);
    rtk_machine_destroy(NULL);

    expect_failure(rtk_machine_host(machine, &(rtk_hosting_desc){0}), RTK_MISUSE,
                   "rtk_hosting_desc", "struct_size");
    expect_failure(rtk_machine_join(machine, &(rtk_join_desc){0}), RTK_MISUSE, "rtk_join_desc",
                   "struct_size");
    rtk_join_desc wide = {sizeof wide, .window_ticks = RTK_MAX_WINDOW_TICKS + 1};
    expect_failure(rtk_machine_join(machine, &wide), RTK_LIMIT, "240");
    elapse(0);
    cr_expect(machine_info()->hosting && !*rtk_machine_error(machine));
    wide.window_ticks--;
    cr_expect_eq(rtk_machine_join(machine, &wide), RTK_OK);
    cr_expect(!machine_info()->hosting && machine_info()->window_ticks == RTK_MAX_WINDOW_TICKS);

    start_machine(adapter_game((rtk_adapter){.create = fail_to_create}), true);
    expect_failure(rtk_machine_host(machine, NULL), RTK_MISUSE, "dedicated");
    rtk_hosting_desc dedicated = {sizeof dedicated, .dedicated = true};
    cr_expect_neq(rtk_machine_host(machine, &dedicated), RTK_OK);
    expect_words(rtk_machine_error(machine), WORDS("can't start"));
    elapse(0);
    cr_expect(has_ended(RTK_NOT_ENDED));
}

static void start_without_send(void) {
    start_machine(build_game(declare), true);
    rtk_machine_destroy(machine);
    rtk_machine_desc desc = {sizeof desc, machine_game, counted_allocator(), .now_us = time_us};
    cr_assert_eq(rtk_machine_create(&desc, &machine), RTK_OK);
}

Test(machine_calls, a_machine_that_cannot_send_plays_alone_and_answers_nobody) {
    start_without_send();
    expect_failure(rtk_machine_join(machine, NULL), RTK_MISUSE, "`send`");
    rtk_machine_host(machine, NULL);
    send_handshake(ann, RT_HELLO, (rt_handshake){0});
    elapse_ticks(10);
    cr_expect(machine_info()->state == RTK_PLAYING && machine_info()->datagrams_sent == 0);
}

Test(machine_calls, datagrams_are_counted_unless_they_stay_within_the_machine) {
    play_alone(false);
    const rtk_machine_info *info = machine_info();
    cr_expect(!info->datagrams_sent && !info->bytes_sent && !info->datagrams_received);
    challenged(ann, (rt_handshake){0});
    cr_expect(info->datagrams_sent == 1 && info->bytes_sent == 37 && info->datagrams_received == 1);

    rtk_bytes hello = {ann->sent, ann->sent_size};
    rtk_address own = rt_own_address();
    rtk_machine_receive(machine, time_us, NULL, hello);
    rtk_machine_receive(machine, time_us, &own, hello);
    rtk_machine_receive(machine, time_us, &ann->address, (rtk_bytes){NULL, hello.size});
    cr_expect(info->datagrams_received == 4 && info->datagrams_dropped == 3);
    cr_expect(!deliver(ann, BYTES(RT_JOIN, 0, 0, 0)));
    for (size_t size = RTK_MAX_DATAGRAM_BYTES; size <= RTK_MAX_DATAGRAM_BYTES + 1; size++) {
        uint8_t storage[RTK_MAX_DATAGRAM_BYTES + 1];
        rt_buffer padded = rt_fixed(storage, sizeof storage);
        rt_buffer_reach(&padded, size - RT_CHECKSUM_BYTES);
        rt_append_checksum(&padded, 0);
        cr_expect_eq(deliver(ann, rt_bytes_of(&padded)), size == RTK_MAX_DATAGRAM_BYTES);
    }

    rtk_machine_leave(machine);
    cr_expect(!deliver(ann, hello) && !send_handshake(ann, RT_CHALLENGE, (rt_handshake){0}) &&
              !send_probe(ann, 1, (rt_probe){.kind = RT_PROBE}));
}

// Which of the server's, confirmed, predicted, presented and local worlds the machine has.
static const char *worlds(void) {
    static char letters[6];
    for (int i = 0; i < 5; i++) {
        bool exists = rtk_machine_world(machine, (rtk_which_world)(i + 1)) != NULL;
        letters[i] = (exists ? "SCPPL" : "-----")[i];
    }
    return letters;
}

Test(machine_calls, a_machine_has_the_worlds_and_the_figures_of_the_parts_that_it_runs) {
    play_alone(false);
    expect_text(worlds(), "SCP-L");
    rtk_machine_frame(machine, time_us);
    expect_text(worlds(), "SCPPL");
    cr_expect(machine_info()->token && ticks_predicted() > 0);
    cr_expect_null(rtk_machine_world(machine, (rtk_which_world)0));
    // The figures of a match that has ended are its last.
    time_us += TICK_US;
    rtk_machine_update(machine, time_us);
    uint32_t tick = rtk_world_tick(rtk_machine_world(machine, RTK_WORLD_CONFIRMED));
    rtk_machine_leave(machine);
    cr_expect(has_ended(RTK_ENDED_LEFT) && machine_info()->confirmed_tick == tick);

    start_machine(machine_game, true);
    rtk_machine_leave(machine);
    cr_expect(has_ended(RTK_NOT_ENDED));
    expect_text(worlds(), "-----");
    rtk_machine_join(machine, NULL);
    expect_text(worlds(), "-----");
    expect_failure(rtk_machine_fetch_world(machine), RTK_MISUSE, "has a world", "fetch");
    rtk_machine_host(machine, &(rtk_hosting_desc){sizeof(rtk_hosting_desc), .dedicated = true});
    cr_expect_eq(machine_info()->state, RTK_PLAYING);
    elapse_ticks(3);
    expect_text(worlds(), "SC---");
    const rtk_machine_info *info = machine_info();
    cr_expect(info->confirmed_tick == 3 && info->predicted_tick == 3 && info->version == 1 &&
              info->hosting && !info->token && !info->player.number);
    expect_failure(rtk_machine_roll_back(machine, 1, (rtk_player){0}, NULL), RTK_MISUSE,
                   "has a world", "roll back");
    expect_failure(rtk_machine_sync_test(machine, 1), RTK_MISUSE, "spectator");
    expect_failure(rtk_machine_send(machine, RTK_DEFAULT(Turn)), RTK_MISUSE, "only a player");
}

static rtk_note starting, first_world;

static void keep_start(const rtk_note *note) {
    if (note->kind == RTK_NOTE_STARTING) {
        starting = *note;
    } else if (note->kind == RTK_NOTE_WORLD) {
        first_world = *note;
    }
}

Test(machine_calls, a_server_notes_the_seeds_and_the_tick_that_it_starts_from) {
    watch = keep_start;
    for (uint64_t secret_seed = 0; secret_seed < 2; secret_seed++) {
        host_dedicated(small_game((rtk_game_desc){0}),
                       (rtk_hosting_desc){.seed = 5, .first_tick = 7, .secret_seed = secret_seed});
        cr_expect(starting.number == 5 && starting.tick == 7 && !starting.world && !starting.epoch);
        cr_expect(secret_seed ? starting.secret_seed == 1 : starting.secret_seed > 1);
        cr_expect(first_world.number == 5 && first_world.tick == 7 &&
                  first_world.side == RTK_SIDE_SERVER &&
                  first_world.secret_seed == starting.secret_seed &&
                  first_world.world == rtk_machine_world(machine, RTK_WORLD_SERVER));
    }
}

Test(machine_calls, a_headless_machine_plays_but_has_no_frames_or_devices) {
    play_alone(true);
    const void *value = machine;
    expect_failure(rtk_machine_frame(machine, time_us), RTK_MISUSE, "headless");
    expect_failure(rtk_machine_set_key(machine, 'a', true), RTK_MISUSE, "headless");
    expect_failure(rtk_machine_set_axis(machine, 0, 1), RTK_MISUSE, "headless");
    expect_failure(rtk_machine_set_pointer(machine, rtk_v2(1, 1)), RTK_MISUSE, "headless");
    expect_failure(rtk_machine_type_text(machine, "a"), RTK_MISUSE, "headless");
    expect_failure(rtk_machine_presented(machine, NO_ENTITY, RTK_TYPE(Score), &value), RTK_MISUSE,
                   "headless");
    cr_expect(!value && !rtk_machine_camera(machine) && !rtk_machine_shape(machine, 0) &&
              !rtk_machine_local_fields(machine, NO_ENTITY, RTK_TYPE(Glow)));
    cr_expect_eq(rtk_machine_set_input(machine, &(Controls){0}), RTK_OK);
    cr_expect_eq(rtk_machine_set_input(machine, NULL), RTK_OK);
}

Test(machine_calls, devices_reach_frames_and_samples_up_to_the_last_key_and_axis) {
    play_alone(false);
    expect_failure(rtk_machine_set_key(machine, RTK_KEY_COUNT, true), RTK_MISUSE, "up to 255");
    expect_failure(rtk_machine_set_axis(machine, RTK_AXIS_COUNT, 1), RTK_MISUSE, "up to 7");
    expect_failure(rtk_machine_type_text(machine, NULL), RTK_BAD_DATA, "UTF-8");
    cr_expect(!rtk_machine_set_key(machine, RTK_KEY_COUNT - 1, true) &&
              !rtk_machine_set_axis(machine, RTK_AXIS_COUNT - 1, 0.5f) &&
              !rtk_machine_set_pointer(machine, rtk_v2(1, 2)) &&
              !rtk_machine_type_text(machine, "a"));
    // Going back to the sampler loses nothing if it never stopped.
    rtk_machine_set_input(machine, NULL);
    elapse_ticks(1);
    rtk_machine_frame(machine, time_us);
    const rtk_devices *both[] = {&sampled, &framed};
    for (size_t i = 0; i < COUNT(both); i++) {
        cr_expect(both[i]->pressed[RTK_KEY_COUNT - 1] && both[i]->pointer.y == 2 &&
                  both[i]->axes[RTK_AXIS_COUNT - 1] == 0.5f && both[i]->typed[0] == 'a');
    }

    // What was typed while the host set the input is stale by the time that the sampler runs.
    rtk_machine_set_input(machine, &(Controls){0});
    rtk_machine_type_text(machine, "b");
    rtk_machine_set_input(machine, NULL);
    elapse_ticks(1);
    cr_expect_str_empty(sampled.typed);
}

Test(machine_calls, input_sample_is_for_players_and_is_the_default_without_a_sampler) {
    start_joining(build_game(declare), (rtk_join_desc){.spectator = true});
    rtk_machine_set_key(machine, 'a', true);
    admit((Welcome){.player_slot = 4}, 2);
    cr_expect(!sampled.down['a']);
    stop_server(NULL);

    start_machine(small_game((rtk_game_desc){0}), false);
    rtk_machine_host(machine, NULL);
    rtk_machine_set_input(machine, &(Stick){1});
    elapse_ticks(300); // so that no part of its buffer of inputs has the default
    rtk_machine_set_input(machine, NULL);
    int32_t points = score();
    cr_expect(points > 280 && score() == points);
}

static void host_match(rtk_frame *frame) {
    rtk_host_match(frame, NULL);
}

Test(machine_calls, a_match_that_a_frame_starts_begins_at_that_frames_time) {
    start_machine(build_game(declare), false);
    time_us += 10 * TICK_US;
    frame_hook = host_match;
    rtk_machine_frame(machine, time_us);
    elapse_ticks(1);
    cr_expect_eq(server_tick(), 1);
}

Test(machine_calls, presented_values_are_those_of_the_last_frame) {
    play_alone(false);
    const void *value;
    rtk_entity lamp = marked(rtk_machine_world(machine, RTK_WORLD_SERVER), 1);
    cr_expect_eq(rtk_machine_presented(machine, lamp, RTK_TYPE(Health), &value), RTK_NOT_FOUND);
    rtk_machine_frame(machine, time_us);
    cr_assert_eq(rtk_machine_presented(machine, lamp, RTK_TYPE(Health), &value), RTK_OK);
    cr_expect_eq(((const Health *)value)->points, 9);
    cr_expect_eq(rtk_machine_presented(machine, NO_ENTITY, RTK_TYPE(Score), &value), RTK_OK);
    lamp.generation++;
    cr_expect_eq(rtk_machine_presented(machine, lamp, RTK_TYPE(Health), &value), RTK_NOT_FOUND);
    expect_failure(rtk_machine_presented(machine, lamp, RTK_TYPE(Hit), &value), RTK_MISUSE, "Hit");
    cr_expect_eq(rtk_machine_presented(machine, lamp, NULL, &value), RTK_MISUSE);
    cr_expect(!value && !rtk_machine_local_fields(machine, lamp, RTK_TYPE(Stick)));
    cr_expect(rtk_machine_camera(machine) && !rtk_machine_shape(machine, 0));
}

static void say_sent(const rtk_note *note) {
    if (note->kind == RTK_NOTE_COMMAND_SENT) {
        cr_expect(note->type == RTK_TYPE(Turn) && note->player.number == 1);
        say("%d:%g", (int)note->number, ((const Turn *)note->data)->angle);
    } else if (note->kind == RTK_NOTE_PIPELINE) {
        say("pipeline:%s", note->text);
    } else if (note->kind == RTK_NOTE_RELOADING) {
        say("reloading%d", (int)note->number);
    }
}

Test(machine_calls, a_sent_command_is_noted_with_the_rounded_values_that_it_will_run_with) {
    play_alone(false);
    watch = say_sent;
    Turn command = {1.8f};
    cr_expect_eq(rtk_machine_send(machine, RTK_COPY(Turn, &command)), RTK_OK);
    cr_expect_eq(rtk_machine_send(machine, RTK_VALUE(Turn, 4)), RTK_BAD_DATA);
    cr_expect_eq(rtk_machine_send(machine, RTK_DEFAULT(Turn)), RTK_OK);
    expect_said("1:2 2:1");
    cr_expect(command.angle == 1.8f && score() == 1);

    watch = NULL;
    while (rtk_machine_send(machine, RTK_DEFAULT(Turn)) == RTK_OK) {
        cr_assert_leq(machine_info()->pending_commands, RTK_MAX_PENDING_COMMANDS);
    }
    watch = say_sent;
    expect_failure(rtk_machine_send(machine, RTK_DEFAULT(Turn)), RTK_LIMIT, "1024");
    cr_expect_eq(machine_info()->pending_commands, RTK_MAX_PENDING_COMMANDS);
    expect_said("");
}

Test(machine_calls, system_sides_keep_the_runtimes_own_commands_for_a_server_that_has_them) {
    play_alone(false);
    const rtk_type_info *type;
    uint32_t refused = 0;
    for (uint32_t i = 0; (type = rtk_game_type(machine_game, i)) != NULL; i++) {
        if (type->internal && type->type->role == RTK_ROLE_COMMAND) {
            expect_failure(rtk_machine_send(machine, (rtk_value){type->type, NULL}), RTK_MISUSE,
                           type->type->name, "for the server");
            refused++;
        }
    }
    cr_expect_gt(refused, 0);
    host_dedicated(adapter_game((rtk_adapter){0}), (rtk_hosting_desc){0});
    expect_failure(rtk_machine_set_roles(machine, (rtk_player){1}, 1), RTK_MISUSE, "no audiences");
    rtk_machine_leave(machine);
    expect_failure(rtk_machine_send_as_server(machine, RTK_DEFAULT(Turn)), RTK_MISUSE, "hosts");
}

Test(machine_calls, system_sides_run_a_pipeline_only_on_a_machine_that_has_all_its_sides) {
    play_alone(true);
    watch = say_sent;
    expect_failure(rtk_machine_run_pipeline(machine, "both"), RTK_MISUSE,
                   "both has the view chime, and this machine is headless");
    expect_failure(rtk_machine_run_pipeline(machine, "other"), RTK_MISUSE, "(\"other\")");
    expect_failure(rtk_machine_run_pipeline(machine, NULL), RTK_MISUSE, "(\"\")");
    cr_expect_eq(rtk_machine_run_pipeline(machine, "score"), RTK_OK);
    cr_expect_eq(score(), 10);
    rtk_machine_leave(machine);
    expect_failure(rtk_machine_run_pipeline(machine, "score"), RTK_MISUSE,
                   "score has the system add_ten, and this machine doesn't host");
    expect_failure(rtk_machine_run_pipeline(machine, "quit"), RTK_MISUSE, "the view quit");
    expect_said("");

    play_alone(false);
    rtk_machine_frame(machine, time_us);
    cr_expect_eq(rtk_machine_run_pipeline(machine, "both"), RTK_OK);
    expect_said("pipeline:both chime");
    for (int i = 0; i < RTK_MAX_PENDING_COMMANDS; i++) {
        rtk_machine_send_as_server(machine, RTK_DEFAULT(Turn));
    }
    expect_failure(rtk_machine_run_pipeline(machine, "both"), RTK_LIMIT, "1024");
    cr_expect_eq(rtk_machine_run_pipeline(machine, "quit"), RTK_OK);
    expect_said("pipeline:quit");
    cr_expect(has_ended(RTK_ENDED_LEFT));
}

Test(machine_calls, hot_reload_outside_a_match_gives_the_next_match_its_version) {
    const rtk_game *rebuilt = small_game((rtk_game_desc){.version = 2});
    start_machine(small_game((rtk_game_desc){0}), true);
    watch = say_sent;
    cr_expect_eq(rtk_machine_hot_reload(machine, rebuilt), RTK_OK);
    expect_said("reloading2");
    rtk_machine_host(machine, NULL);
    elapse_ticks(10);
    cr_expect_eq(machine_info()->version, 2);
}

static void join_default(rtk_frame *frame) {
    rtk_join_match(frame, NULL);
}

static void err_and_join(rtk_frame *frame) {
    join_default(frame);
    rtk_send(frame, RTK_VALUE(Turn, 4));
}

Test(machine_calls, a_frame_reports_its_own_error_or_else_that_of_its_request_and_only_once) {
    start_without_send();
    frame_hook = join_default;
    expect_failure(rtk_machine_frame(machine, time_us), RTK_MISUSE, "`send`");
    frame_hook = err_and_join;
    expect_failure(rtk_machine_frame(machine, time_us), RTK_BAD_DATA, "Turn.angle");
    cr_expect_eq(rtk_machine_frame(machine, time_us), RTK_OK);
}

// ---- Running out of memory

static const rtk_game *rebuilt;

static rtk_status host_again(void) {
    return rtk_machine_host(machine, NULL);
}

static rtk_status join_another(void) {
    return rtk_machine_join(machine, NULL);
}

static rtk_status update(void) {
    time_us += 2 * TICK_US;
    return rtk_machine_update(machine, time_us);
}

static rtk_status reload(void) {
    return rtk_machine_hot_reload(machine, rebuilt);
}

static rtk_status send_as_player(void) {
    return rtk_machine_send(machine, RTK_DEFAULT(Nod));
}

static rtk_status send_as_server(void) {
    return rtk_machine_send_as_server(machine, RTK_DEFAULT(Nod));
}

static rtk_status roll_back(void) {
    return rtk_machine_roll_back(machine, 20, (rtk_player){0}, NULL);
}

static rtk_status run_frame(void) {
    return rtk_machine_frame(machine, time_us);
}

Test(machine_calls, a_call_that_runs_out_of_memory_says_so_and_the_match_ends) {
    const struct {
        rtk_status (*call)(void);
        bool ends_at_once;
    } cases[] = {{host_again, true}, {join_another, true},    {update, true},
                 {reload, true},     {send_as_player, false}, {send_as_server, false},
                 {roll_back, false}, {run_frame, false}};
    rebuilt = small_game((rtk_game_desc){.version = 2});
    const rtk_game *game = small_game((rtk_game_desc){0});
    for (size_t i = 0; i < COUNT(cases); i++) {
        for (size_t failing = 1;; failing++) {
            start_machine(game, false);
            host_again();
            elapse_ticks(8);
            heap.fail_at = heap.allocations + failing;
            rtk_status status = cases[i].call();
            bool failed = heap.allocations >= heap.fail_at;
            heap.fail_at = 0;
            if (!failed) {
                cr_expect_eq(status, RTK_OK, "case %zu", i);
                break;
            }
            bool reported = status == RTK_NO_MEMORY &&
                            strcmp(rtk_machine_error(machine), "out of memory") == 0 &&
                            (!cases[i].ends_at_once || machine_info()->state == RTK_IDLE);
            // What a reload asks of the match's own memory is only checked by the next update.
            cr_assert(reported || (cases[i].call == reload && status == RTK_OK),
                      "case %zu, allocation %zu", i, failing);
            cr_assert(update() == RTK_NO_MEMORY && machine_info()->state == RTK_IDLE,
                      "case %zu, allocation %zu", i, failing);
        }
    }
}

Test(machine_calls, a_client_that_runs_out_of_memory_tells_its_server_and_takes_no_more) {
    for (size_t failing = 1;; failing++) {
        start_joining(small_game((rtk_game_desc){0}), (rtk_join_desc){0});
        challenge();
        write_welcome((Welcome){0});
        write_world();
        write_record((rtk_record){0});
        flush(server);
        heap.fail_at = heap.allocations + failing;
        rtk_status status = update();
        bool failed = heap.allocations >= heap.fail_at;
        heap.fail_at = 0;
        if (!failed) {
            break;
        }
        cr_assert(status == RTK_NO_MEMORY && has_ended(RTK_ENDED_NO_MEMORY), "%zu", failing);
        expect_text(take_handshakes(server), "close");
        cr_expect_neq(server->fields.ending, RTK_ENDED_BAD_DATA, "allocation %zu", failing);
    }

    host_dedicated(machine_game, (rtk_hosting_desc){0});
    heap.fail_at = heap.allocations + 1;
    cr_expect_eq(send_as_server(), RTK_NO_MEMORY);
    cr_expect(!send_handshake(ann, RT_HELLO, (rt_handshake){0}));
}
