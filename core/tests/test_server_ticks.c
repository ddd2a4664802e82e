// Which inputs and commands a server runs on which tick, and what it sends to whom.
#include "rig/scripted_client.h"

TestSuite(server_ticks, .fini = close_rig);

static void say_warning(const rtk_note *note) {
    if (note->kind == RTK_NOTE_WARNING) {
        say("[%u: %s]", note->player.number, note->text);
    }
}

static void say_input(const rtk_note *note) {
    say_warning(note);
    if (note->kind == RTK_NOTE_CONFIRMED) {
        say("%d", note->record->inputs[0]);
    }
}

// Says each command's sender and number, and a dot at the end of each tick.
static void say_commands(const rtk_note *note) {
    say_warning(note);
    for (uint32_t i = 0; note->kind == RTK_NOTE_CONFIRMED && i < note->record->command_count; i++) {
        rtk_command command = note->record->commands[i];
        if (!rt_is_entry(command)) {
            say("%u:%d", command.player.number, command.encoded.data[1]);
        }
    }
    if (note->kind == RTK_NOTE_CONFIRMED) {
        say(".");
    }
}

static void start(void (*watcher)(const rtk_note *note)) {
    watch = NULL;
    host_dedicated(small_game((rtk_game_desc){0}), (rtk_hosting_desc){.first_tick = 1000});
    enter(ann, 1);
    watch = watcher;
}

static void skip_ticks(uint32_t ticks) {
    elapse_ticks(ticks);
    take_said();
}

// ---- Inputs

Test(server_ticks, each_input_runs_on_its_tick_and_a_missing_one_repeats_the_last) {
    start(say_input);
    cr_expect_eq(machine_info()->late_inputs, 0, "none is due before the player has joined");
    send_inputs(ann, 3, BYTES(2, 5, 1, 4));
    send_inputs(ann, 6, BYTES(1, 6));
    send_inputs(ann, 2, BYTES(2, 9));
    elapse_ticks(7);
    expect_said("4 5 5 5 5 6 6");
    cr_expect_eq(machine_info()->late_inputs, 3);
    // Each has run once, though the ticks' buffer has come round.
    skip_ticks(249);
    elapse_ticks(2);
    expect_said("6 6");
}

Test(server_ticks, a_late_input_is_repeated_if_it_is_the_newest) {
    start(say_input);
    send_inputs(ann, -3, BYTES(1, 9));
    elapse_ticks(1);
    expect_said("0");
    send_inputs(ann, 1, BYTES(1, 1));
    elapse_ticks(3);
    send_inputs(ann, -2, BYTES(1, 9));
    elapse_ticks(1);
    expect_said("1 1 1 1");
    send_inputs(ann, -1, BYTES(1, 2, 1, 9));
    elapse_ticks(1);
    send_inputs(ann, 0, BYTES(1, 3));
    send_inputs(ann, 0, BYTES(1, 9));
    elapse_ticks(1);
    expect_said("2 3");
}

Test(server_ticks, inputs_are_taken_for_255_ticks_ahead_and_256_in_a_datagram) {
    start(say_input);
    send_inputs(ann, 256, BYTES(1, 9, 1, 8));
    skip_ticks(253);
    elapse_ticks(3);
    expect_said("0 8 8");
    for (uint8_t length = 1; length <= 2; length++) {
        start(say_input);
        send_inputs(ann, 256, BYTES(255, 2, length, 1));
        elapse_ticks(2);
        expect_said(length == 1 ? "1 2" : "0 2");
    }
}

Test(server_ticks, an_invalid_input_is_dropped_with_a_warning_and_with_the_older_ones) {
    start(say_input);
    send_inputs(ann, 4, BYTES(1, 3, 2, 10, 1, 1));
    const char *warning = take_said();
    expect_words(warning, WORDS("[1: player 1's input was dropped: ", "Stick.move"));
    cr_expect_null(strchr(warning + 1, '['));
    send_inputs(ann, 4, BYTES(1, 10));
    send_inputs(ann, 1, BYTES(1));
    spectate(bob, 2);
    send_inputs(bob, 1, BYTES(1, 10));
    elapse_ticks(3);
    expect_said("0 0 0 3");
}

// ---- Commands

static void shout(Peer *peer, int32_t ticks_ahead, uint8_t number) {
    send_command(peer, server_tick() + (uint32_t)ticks_ahead, encoded(RTK_VALUE(Shout, number)));
}

Test(server_ticks, commands_once_wait_for_their_tick_unless_no_client_could_be_that_far_ahead) {
    start(say_commands);
    shout(ann, -5, 1);
    shout(ann, 1, 2);
    shout(ann, 2, 3);
    shout(ann, 0, 4);
    elapse_ticks(2);
    expect_said("1:1 1:2 . 1:3 1:4 .");
    shout(ann, RTK_MAX_WINDOW_TICKS + 3, 5);
    shout(ann, RTK_MAX_WINDOW_TICKS + 2, 6);
    elapse_ticks(1);
    expect_said("1:5 .");
}

Test(server_ticks, commands_once_wait_until_their_sender_is_in_the_match) {
    start(NULL);
    connect_as(bob, (rt_handshake){.token = 2});
    watch = say_commands;
    send_message(bob, RT_READY, NO_BYTES);
    shout(bob, 0, 1);
    elapse_ticks(2);
    expect_said(". 2:1 .");
}

Test(server_ticks, commands_once_run_in_order_and_16_to_a_tick) {
    start(say_commands);
    for (unsigned i = 0; i <= RTK_MAX_COMMANDS_PER_TICK; i++) {
        shout(ann, 0, (uint8_t)i);
    }
    elapse_ticks(2);
    expect_words(take_said(), WORDS("1:0 1:1 1:2", "1:15 . 1:16 ."));

    const rtk_value commands[] = {RTK_VALUE(Shout, 1), RTK_VALUE(Whisper, 2), RTK_VALUE(Whisper, 3),
                                  RTK_VALUE(Shout, 4), RTK_VALUE(Whisper, 5)};
    for (size_t i = 0; i < COUNT(commands); i++) {
        send_command(ann, 0, encoded(commands[i]));
        cr_expect_eq(rtk_machine_send_as_server(machine, commands[i]), RTK_OK);
    }
    elapse_ticks(3);
    expect_said("0:1 0:2 0:3 1:1 1:2 1:3 . 0:4 0:5 1:4 1:5 . .");
}

Test(server_ticks, a_command_that_may_not_run_is_dropped_with_a_warning) {
    static uint8_t large[RTK_MAX_COMMAND_BYTES + 1];
    start(NULL);
    spectate(bob, 2);
    watch = say_commands;
    large[0] = encoded(RTK_DEFAULT(Shout)).data[0];
    send_command(ann, 0, (rtk_bytes){large, RTK_MAX_COMMAND_BYTES});
    elapse_ticks(1);
    expect_said("[1: player 1's command was dropped: the bytes are no Shout] .");
    flush(ann);
    send_command(ann, 0, (rtk_bytes){large, sizeof large});
    elapse_ticks(1);
    send_message(ann, RT_COMMAND, BYTES(0, 0, 0));
    elapse_ticks(1);
    expect_said("[1: player 1's command was dropped: it is too large, or from a spectator] . "
                "[1: player 1's command was dropped: it is too large, or from a spectator] .");
    shout(bob, 9, 1);
    elapse_ticks(1);
    expect_said("[4: player 4's command was dropped: it is too large, or from a spectator] .");
    cr_expect_eq(connect_as(ann, (rt_handshake){.token = 1}).commands_taken, 3);
}

Test(server_ticks, the_servers_own_commands_are_checked_and_1024_may_wait) {
    start(NULL);
    cr_expect_eq(rtk_machine_send_as_server(machine, RTK_VALUE(Shout, 100)), RTK_BAD_DATA);
    expect_words(rtk_machine_error(machine), WORDS("Shout.number"));
    for (int round = 0; round < 2; round++) {
        int sent = 0;
        while (sent < 2000 && rtk_machine_send_as_server(machine, RTK_DEFAULT(Nod)) == RTK_OK) {
            sent++;
        }
        cr_expect_eq(sent, RTK_MAX_PENDING_COMMANDS);
        cr_expect_eq(rtk_machine_send_as_server(machine, RTK_DEFAULT(Nod)), RTK_LIMIT);
        expect_words(rtk_machine_error(machine), WORDS("1024"));
        elapse_ticks(1);
    }
}

// ---- What is sent

// The command counts of three players, as far as the messages that wait for this peer tell them.
static const char *take_counts(Peer *peer) {
    rt_roster roster;
    rt_buffer commands = rt_growing(&peer_memory);
    rt_roster_init(&roster, &peer_memory, machine_game);
    for (rt_message message; take_message(peer, &message);) {
        if (message.kind == RT_WORLD) {
            rt_read_roster(&message.body, &roster);
        } else if (message.kind == RT_RECORD) {
            cr_expect(rt_read_record(message.body, &roster, &commands, &(rtk_record){0}));
        }
    }
    say("%d %d %d", roster.commands_taken[0], roster.commands_taken[1], roster.commands_taken[2]);
    rt_roster_free(&roster, &peer_memory);
    rt_buffer_free(&commands);
    return take_said();
}

Test(server_ticks, a_client_is_told_others_command_counts_only_if_it_may_have_to_take_over) {
    for (int migrates = 0; migrates < 2; migrates++) {
        host_dedicated(small_game((rtk_game_desc){.host_migration = migrates}),
                       (rtk_hosting_desc){.first_command = 10});
        enter(ann, 1);
        enter(bob, 2);
        spectate(cat, 3);
        expect_text(take_counts(bob), migrates ? "10 10 0" : "0 10 0");
        expect_text(take_counts(cat), migrates ? "10 10 0" : "0 0 0");
        shout(ann, 0, 1);
        elapse_ticks(1);
        expect_text(take_counts(bob), migrates ? "11 0 0" : "0 0 0");
        expect_text(take_counts(ann), migrates ? "11 10 0" : "11 0 0");
    }
    // A match that hasn't started has run no tick that could have counted them.
    host_dedicated(adapter_game((rtk_adapter){.min_players = 3}),
                   (rtk_hosting_desc){.first_command = 10});
    connect_as(ann, (rt_handshake){.token = 1});
    expect_text(take_counts(ann), "10 0 0");
}

Test(server_ticks, desync_repair_sends_a_world_once_the_last_has_arrived_and_no_records_meanwhile) {
    start(NULL);
    expect_text(take_messages(ann), "world record record");
    ann->deaf = true;
    send_message(ann, RT_REPAIR, NO_BYTES);
    elapse_ticks(2);
    send_message(ann, RT_REPAIR, NO_BYTES);
    elapse_ticks(2);
    ann->deaf = false;
    elapse_ticks(4);
    expect_text(take_messages(ann), "world record");
    flush(ann);
    elapse_ticks(2);
    expect_text(take_messages(ann), "world record");
    // It is enough that the world's last byte has arrived.
    send_message(ann, RT_REPAIR, NO_BYTES);
    elapse_ticks(1);
    send_message(ann, RT_REPAIR, NO_BYTES);
    elapse_ticks(1);
    expect_text(take_messages(ann), "world world");
}

Test(server_ticks, late_join_sends_the_same_world_to_all_who_join_on_one_tick) {
    start(NULL);
    ask_to_join(bob, (rt_handshake){.token = 2, .spectator = true});
    ask_to_join(cat, (rt_handshake){.token = 3, .spectator = true});
    elapse_ticks(1);
    cr_expect_eq(bob->link.in.received, cat->link.in.received);
    expect_text(take_messages(cat), "welcome world");
}

Test(server_ticks, clock_sync_is_told_when_the_newest_datagram_arrived_and_how_many_have) {
    host_dedicated(small_game((rtk_game_desc){0}), (rtk_hosting_desc){.first_tick = 3});
    connect_as(ann, (rt_handshake){.token = 1});
    cr_expect_eq(ann->extra_size, 0);
    uint32_t data_count = ann->data_count;
    flush(ann);
    elapse(TICK_US / 4);
    time_us += TICK_US / 4;
    flush(ann);
    time_us += TICK_US / 4;
    repeat_latest(ann);
    elapse(TICK_US / 4 - 1);
    cr_expect_eq(ann->data_count, data_count, "it sends only after a tick");
    elapse(1);
    cr_expect_eq(ann->data_count, data_count + 1);
    cr_expect(same_bytes((rtk_bytes){ann->extra, ann->extra_size}, BYTES(32, 1, 0, 2)));
    cr_expect_eq(machine_info()->ticks_run, 2);
}

typedef struct {
    int32_t litres;
} Fuel;
RTK_COMPONENT(Fuel, RTK_FIELD(litres, .group = "tank"));

static rtk_entity car;

static void give_car(rtk_tick *tick) {
    car = rtk_spawn(tick, RTK_VALUE(Fuel, 100));
    rtk_give_control(tick, (rtk_player){1}, car);
}

static void burn_fuel(rtk_tick *tick) {
    rtk_edit(tick, car, Fuel)->litres--;
}

static void declare_cars(rtk_game *game) {
    RTK_GAME(game, .tick_rate = TICK_RATE);
    rtk_set_audience(game, RTK_TYPE(Fuel), RTK_AUDIENCE_CONTROLLER);
    RTK_SYSTEM(game, run_server_hooks, RTK_ON_SERVER, RTK_WRITE(Fuel, RTK_BY_HANDLE));
}

// Returns whether the tick's record has a block of owner state.
static bool sends_block_after(tick_fn *change) {
    take_messages(ann);
    clear_hooks();
    if (change) {
        hook_on_server_at(server_tick() + 1, change);
    }
    elapse_ticks(1);
    rt_message message = {0};
    cr_assert(take_message(ann, &message));
    return message.body.left > 4; // the hash
}

Test(server_ticks, self_skips_union_from_half_a_second_after_a_block_should_have_been_answered) {
    host_dedicated(build_game(declare_cars), (rtk_hosting_desc){0});
    enter(ann, 1);
    sends_block_after(give_car);
    elapse_ticks(3);
    // Records without a block are owed no answer, however long ago they were sent.
    flush(ann);
    elapse_ticks(TICK_RATE);
    for (int round = 0; round < 2; round++) {
        for (int tick = 0; tick <= TICK_RATE / 2 + 1; tick++) {
            cr_expect_eq(sends_block_after(burn_fuel), tick <= TICK_RATE / 2, "tick %d", tick);
        }
        flush(ann);
        cr_expect(sends_block_after(NULL) && !sends_block_after(NULL));
        flush(ann);
    }
}

Test(server_ticks, a_server_that_runs_out_of_memory_sends_nothing_that_is_incomplete) {
    const rtk_game *game = small_game((rtk_game_desc){0});
    uint64_t whole = 0;
    for (size_t failing = 0;; failing++) {
        host_dedicated(game, (rtk_hosting_desc){0});
        ask_to_join(ann, (rt_handshake){.token = 1});
        heap.fail_at = heap.allocations + failing;
        rtk_status status = rtk_machine_update(machine, time_us + 2 * TICK_US);
        heap.fail_at = 0;
        if (failing && status == RTK_OK) {
            break;
        }
        whole = failing ? whole : ann->link.in.received;
        cr_expect(ann->data_count == 0 || ann->link.in.received == whole, "%zu", failing);
    }
}

// ---- Versions of the match code

Test(server_ticks, hot_reload_waits_for_all_who_are_connected_but_no_longer_than_the_timeout) {
    const rtk_game *second = small_game((rtk_game_desc){.version = 2});
    const rtk_game *third = small_game((rtk_game_desc){.version = 3});
    host_dedicated(small_game((rtk_game_desc){0}), (rtk_hosting_desc){.timeout_us = 20 * TICK_US});
    enter(ann, 1);
    enter(bob, 2);
    spectate(cat, 3);
    send_close(bob, RTK_ENDED_LEFT);
    cr_expect_eq(rtk_machine_hot_reload(machine, second), RTK_OK);
    send_message(ann, RT_HAS_VERSION, BYTES(2, 0, 0, 0));
    send_message(ann, RT_READY, NO_BYTES);
    elapse_ticks(3);
    cr_expect_eq(machine_info()->version, 1);
    send_message(cat, RT_HAS_VERSION, BYTES(2, 0, 0, 0));
    elapse_ticks(2);
    cr_expect_eq(machine_info()->version, 2);

    rtk_machine_hot_reload(machine, third);
    for (int tick = 1; tick <= 20; tick++) {
        flush(ann);
        elapse_ticks(1);
        cr_expect_eq(machine_info()->version, tick < 20 ? 2 : 3, "tick %d", tick);
    }
}

// ---- The membership list

static rt_membership list;

// Runs a tick, and returns the voters and the listed players of each list that this peer gets.
static const char *next_lists(Peer *peer) {
    elapse_ticks(1);
    for (rt_message message; take_message(peer, &message);) {
        if (message.kind == RT_MEMBERSHIP) {
            cr_assert(rt_read_membership(message.body, 3, &list));
            say("%d,%d/%d", (int)list.voters[0], (int)list.voters[1], (int)list.listed);
        }
    }
    return take_said();
}

static const char *next_lists_once_acknowledged(Peer *peer) {
    flush(ann);
    flush(bob);
    return next_lists(peer);
}

Test(server_ticks, host_migration_changes_one_set_of_voters_at_a_time_once_all_have_the_last) {
    host_dedicated(small_game((rtk_game_desc){.host_migration = true}), (rtk_hosting_desc){0});
    enter(ann, 1);
    expect_text(next_lists(ann), "0,0/0 0,1/1");
    cr_expect_neq(list.key, 0);
    expect_text(next_lists(ann), "");
    enter(bob, 2);
    expect_text(next_lists(ann), "0,1/3");
    expect_text(next_lists(bob), "0,1/1 0,1/3");
    flush(ann);
    expect_text(next_lists(ann), "");
    expect_text(next_lists_once_acknowledged(ann), "1,3/3");
    expect_text(next_lists_once_acknowledged(ann), "3,3/3");
    expect_text(next_lists_once_acknowledged(ann), "");
    cr_expect(rt_same_address(&list.addresses[1], &bob->address) && list.members[1].ticket);

    // A player who moves is listed at its new address. The list waits for a newcomer too.
    bob->address.bytes[1] = 9;
    ask_to_join(bob, (rt_handshake){.token = 2});
    expect_text(next_lists(ann), "3,3/3");
    cr_expect(rt_same_address(&list.addresses[1], &bob->address));
    flush(ann);
    send_close(bob, RTK_ENDED_LEFT);
    ask_to_join(cat, (rt_handshake){.token = 3, .spectator = true});
    expect_text(next_lists(ann), "");
    flush(cat);
    expect_text(next_lists(ann), "3,1/3");
    flush(cat);
    expect_text(next_lists_once_acknowledged(ann), "1,1/1");
}

Test(server_ticks, host_migration_lists_a_slots_new_holder_and_never_the_host) {
    start_machine(small_game((rtk_game_desc){.host_migration = true}), true);
    rtk_machine_host(machine, NULL);
    elapse_ticks(5);
    enter(ann, 1);
    expect_text(next_lists(ann), "0,0/0 0,2/2");
    cr_expect_eq(server_players(), 3);
    // The spectator acknowledges nothing, so the voters stay, and only the ticket changes.
    spectate(cat, 3);
    uint64_t ticket = list.members[1].ticket;
    send_close(ann, RTK_ENDED_LEFT);
    next_lists(cat);
    enter(ann, 2);
    expect_text(next_lists(cat), "0,2/2");
    cr_expect_neq(list.members[1].ticket, ticket);
}
