// The Ledger check for commands.
#include "checks/tests/driver.h"

#include <string.h>

#define REPEATED(host) "ledger/command-repeated at 11 on " host ": Move"

static void send_as(driven *sender, const rtk_type *type, uint32_t value) {
    NOTE(sender, CLIENT, COMMAND_SENT, .type = type, .data = &value,
         .number = commands_sent(sender->checked) + 1);
}

static void send_move(driven *sender, uint32_t value) {
    send_as(sender, RTK_TYPE(Move), value);
}

static void run_as(driven *host, uint32_t player, const rtk_type *type, uint32_t value) {
    NOTE(host, SERVER, COMMAND_RUN, .tick = rtk_world_tick(host->world) + 1, .type = type,
         .data = &(uint64_t){value}, .player = {player});
}

static void run_move(driven *host, uint32_t player, uint32_t value) {
    run_as(host, player, RTK_TYPE(Move), value);
}

static const char *awaited(const driven *sender) {
    const rtk_type *type = commands_waiting(sender->checked, UINT64_MAX);
    return type ? type->name : NULL;
}

DrivenTest(commands, each_runs_once_and_in_its_senders_order) {
    OPEN_MATCH();
    driven *bob = drive_player("bob", server, 2);
    send_move(ann, 1);
    send_as(ann, RTK_TYPE(Chat), 2);
    send_move(ann, 3);
    send_move(bob, 4);
    NOTE(ann, CLIENT, COMMAND_RUN, .type = RTK_TYPE(Move), .data = &(Move){1}, .player = {1});
    run_move(server, 2, 4);
    run_move(server, 1, 1);
    EXPECT_TEXT(awaited(ann), "Chat");
    run_as(server, 1, RTK_TYPE(Chat), 2);
    run_move(server, 1, 3);
    EXPECT_FOUND("");
    EXPECT_TEXT(awaited(ann), NULL);
    EXPECT_REACHED("command-run", 4);
    run_move(server, 1, 3);
    EXPECT_FOUND(REPEATED("server"));
    EXPECT_MESSAGE("\"server\" ran command Move from player 1 twice, or the player never sent it");
}

DrivenTest(commands, one_that_is_early_or_changed_or_not_its_senders_is_reported) {
    OPEN_MATCH();
    send_as(ann, RTK_TYPE(Chat), 1);
    send_move(ann, 2);
    run_move(server, 1, 2);
    EXPECT_FOUND("ledger/command-out-of-order at 11 on server: Move|ann|Chat");
    EXPECT_MESSAGE("\"server\" ran command Move out of order or with changed values: the next "
                   "command that \"ann\" sent is of type Chat");
    run_move(server, 1, 1);
    EXPECT_FOUND("ledger/command-out-of-order at 11 on server: Move|ann|Chat");
    run_as(server, 1, RTK_TYPE(Chat), 9);
    EXPECT_FOUND("ledger/command-out-of-order at 11 on server: Chat|ann|Chat");
    run_as(server, 1, RTK_TYPE(Chat), 1);
    run_move(server, 2, 2);
    EXPECT_FOUND(REPEATED("server"));
    run_move(drive_server("other"), 1, 2);
    EXPECT_FOUND(REPEATED("other"));
}

DrivenTest(commands, a_waiting_command_belongs_to_its_senders_latest_player_slot) {
    OPEN_MATCH();
    driven *bob = drive_start("bob", false);
    send_move(bob, 1);
    send_move(bob, 2);
    run_move(server, 2, 1);
    EXPECT_FOUND(REPEATED("server"));
    drive_join(bob, server, 2);
    run_move(server, 2, 1);
    bob->info.player.number = 3;
    drive_return(bob);
    bob->info.player.number = 0;
    drive_return(bob);
    run_move(server, 3, 2);
    EXPECT_FOUND("");

    driven *host = drive_start("host", false);
    drive_host(host);
    send_move(host, 5);
    run_move(host, 1, 5);
    EXPECT_FOUND("");
}

DrivenTest(commands, one_that_was_lost_may_run_once_in_any_order) {
    OPEN_MATCH();
    for (uint32_t value = 1; value <= 4; value++) {
        send_move(ann, value);
    }
    NOTE(ann, CLIENT, COMMAND_LOST, .number = 2);
    NOTE(ann, CLIENT, COMMAND_LOST, .number = 3);
    NOTE(ann, CLIENT, COMMAND_LOST, .number = 9);
    run_move(server, 1, 3);
    run_move(server, 1, 1);
    run_move(server, 1, 4);
    EXPECT_FOUND("");
    EXPECT_TEXT(awaited(ann), NULL);
    run_move(server, 1, 3);
    run_move(server, 2, 2);
    EXPECT_FOUND(REPEATED("server") "\n" REPEATED("server"));
    run_move(server, 1, 2);
    EXPECT_FOUND("");
}

DrivenTest(commands, the_last_4096_of_a_sender_that_left_or_crashed_may_still_run) {
    for (int crashes = 0; crashes <= 1; crashes++) {
        OPEN_MATCH();
        uint32_t count = crashes ? 3 : 4097;
        for (uint32_t value = 1; value <= count; value++) {
            send_move(ann, value);
            if (!crashes && value % 64 == 0) {
                commands_abandon(ann->checked);
            }
        }
        if (crashes) {
            drive_stop(ann, false);
        } else {
            drive_leave(ann);
        }
        EXPECT_TEXT(awaited(ann), NULL);
        run_move(server, 1, count);
        run_move(server, 1, 2);
        EXPECT_FOUND("");
        run_move(server, 1, 1);
        EXPECT_FOUND(crashes ? "" : REPEATED("server"));
    }
}

DrivenTest(commands, of_two_senders_with_one_player_slot_the_one_further_ahead_is_credited) {
    for (uint32_t bob_ticks = 0; bob_ticks <= 2; bob_ticks++) {
        OPEN_MATCH();
        driven *bob = drive_player("bob", server, 1);
        drive_settle_many(server, 2);
        drive_confirm(ann, "");
        for (uint32_t i = 0; i < bob_ticks; i++) {
            drive_confirm(bob, "");
        }
        send_move(ann, 1);
        send_move(bob, 1);
        run_move(server, 1, 1);
        EXPECT_TEXT(awaited(ann), bob_ticks == 2 ? "Move" : NULL);
        EXPECT_TEXT(awaited(bob), bob_ticks == 2 ? NULL : "Move");
    }
}

DrivenTest(commands, the_servers_own_run_once_in_any_order) {
    OPEN_MATCH(.game.has_secrets = true);
    checks_server_sent_command(server->checked, RTK_TYPE(Move));
    checks_server_sent_command(server->checked, RTK_TYPE(Chat));
    run_as(server, 0, RTK_TYPE(Chat), 0);
    EXPECT_TEXT(awaited(server), "Move");
    run_as(server, 0, rtk_game_find_type(server->copy->game, "rtk_set_roles")->type, 0);
    EXPECT_FOUND("");
    run_as(server, 0, RTK_TYPE(Chat), 0);
    EXPECT_FOUND("ledger/own-command-repeated at 11 on server: Chat");
    EXPECT_MESSAGE("\"server\" ran the server command Chat twice, or without having sent it");
    EXPECT_REACHED("command-run", 3);
    drive_leave(server);
    EXPECT_TEXT(awaited(server), NULL);
}

static void send_and_run(driven *sender, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        send_move(sender, 1);
        run_move(server, sender->info.player.number, 1);
    }
}

DrivenTest(commands, each_players_numbers_are_counted_as_wrapping_once) {
    OPEN_MATCH();
    driven *bob = drive_player("bob", server, 2);
    checks_set_first_command(server->checked, UINT16_MAX - 2);
    checks_set_first_command(ann->checked, 0);
    send_and_run(ann, 2);
    send_and_run(bob, 2);
    EXPECT_REACHED("command-number-wrapped", 0);
    driver.players = 1; // bob's numbers start again
    drive_settle(server, "");
    send_and_run(bob, 2);
    EXPECT_REACHED("command-number-wrapped", 0);
    send_and_run(ann, 1);
    EXPECT_REACHED("command-number-wrapped", 1);
    send_and_run(ann, 2);
    send_and_run(bob, 1);
    EXPECT_REACHED("command-number-wrapped", 2);
}

// ---- Host migration

// Ann's commands 1 to 3 run in ticks 11 to 13, and 4 is still waiting. Bob has confirmed tick 11.
static driven *open_with_unconfirmed_commands(void) {
    OPEN_MATCH(.game.migrates = true);
    driven *bob = drive_player("bob", server, 2);
    for (uint32_t value = 1; value <= 3; value++) {
        send_move(ann, value);
        run_move(server, 1, value);
        drive_settle(server, "");
    }
    send_move(ann, 4);
    drive_confirm(bob, "");
    return bob;
}

DrivenTest(commands, those_whose_ticks_were_lost_must_run_again_in_the_next_epoch) {
    driven *bob = open_with_unconfirmed_commands();
    drive_return(ann);
    drive_take_over(bob, 1);
    drive_receive(ann, bob->world, 1);
    EXPECT_REACHED("command-carried-over", 3);
    run_move(server, 1, 4); // the old host may still receive it
    for (uint32_t value = 2; value <= 4; value++) {
        EXPECT_TEXT(awaited(ann), "Move");
        run_move(bob, 1, value);
    }
    EXPECT_FOUND("");
    EXPECT_TEXT(awaited(ann), NULL);

    driven *cat = drive_player("cat", bob, 3);
    drive_take_over(cat, 2);
    drive_join(ann, cat, 1);
    EXPECT_REACHED("command-carried-over", 6);
}

DrivenTest(commands, those_that_were_given_up_or_confirmed_are_not_carried_over) {
    driven *bob = open_with_unconfirmed_commands();
    NOTE(ann, CLIENT, COMMAND_LOST, .number = 2);
    drive_take_over(bob, 1);
    drive_join(ann, bob, 1);
    EXPECT_REACHED("command-carried-over", 2);

    bob = open_with_unconfirmed_commands();
    NOTE(ann, CLIENT, COMMAND_LOST, .number = 4);
    drive_take_over(bob, 1);
    drive_join(ann, bob, 1);
    EXPECT_REACHED("command-carried-over", 0);

    bob = open_with_unconfirmed_commands();
    drive_leave(ann);
    drive_receive(ann, bob->world, 0);
    drive_take_over(bob, 1);
    drive_join(ann, bob, 1);
    EXPECT_REACHED("command-carried-over", 0);

    bob = open_with_unconfirmed_commands();
    drive_confirm(ann, "");
    drive_confirm(ann, "");
    drive_return(ann);
    drive_take_over(bob, 1);
    drive_settle(bob, "");
    drive_join(ann, bob, 1);
    EXPECT_FOUND("liveness/confirmed-ticks-lost at 12 on ann: bob");
    EXPECT_REACHED("command-carried-over", 2);
}

// ---- The Orders check

static const rtk_declaration spawning_handler = {.name = "spawn", .on = RTK_TYPE(Move)};
static const rtk_declaration spawning_system = {.name = "barracks"};

// Ann predicts a unit from her command, and orders it. The server gives her command's unit the slot
// 2, after a system's unit in slot 1.
static void run_order_with(rtk_entity unit, uint32_t tick) {
    OPEN_MATCH();
    rtk_entity predicted = {1, 1, 11, 0};
    NOTE(ann, CLIENT, SPAWN, .entity = predicted, .code = &spawning_handler, .number = 5);
    NOTE(ann, CLIENT, COMMAND_RUN, .type = RTK_TYPE(Move), .data = &(Move){0}, .command_id = 7);
    NOTE(ann, CLIENT, COMMAND_SENT, .type = RTK_TYPE(Move), .data = &(Move){0}, .number = 1,
         .command_id = 7);
    NOTE(ann, CLIENT, COMMAND_SENT, .type = RTK_TYPE(Attack), .data = &(Attack){predicted},
         .number = 2, .command_id = 8);
    NOTE(server, SERVER, SPAWN, .entity = {1, 1, 12, 0}, .code = &spawning_system, .number = 6);
    NOTE(server, SERVER, SPAWN, .entity = {2, 1, 13, 0}, .code = &spawning_handler, .number = 5);
    NOTE(server, SERVER, COMMAND_RUN, .tick = 13, .type = RTK_TYPE(Move), .data = &(Move){0},
         .player = {1}, .command_id = 7);
    NOTE(server, SERVER, COMMAND_RUN, .tick = tick, .type = RTK_TYPE(Attack),
         .data = &(Attack){unit}, .player = {1}, .command_id = 8);
}

DrivenTest(commands, predicted_orders_may_run_with_the_unit_that_their_command_spawned) {
    run_order_with((rtk_entity){2, 1, 13, 0}, 14);
    EXPECT_FOUND("");
    EXPECT_REACHED("order-redirected", 1);
}

DrivenTest(commands, predicted_orders_that_keep_the_predicted_identity_are_lost) {
    run_order_with((rtk_entity){1, 1, 11, 0}, 14);
    EXPECT_FOUND("orders/order-lost at 14 on server: Attack");
}

DrivenTest(commands, predicted_orders_that_run_before_the_spawn_is_applied_are_lost) {
    run_order_with((rtk_entity){2, 1, 13, 0}, 13);
    EXPECT_FOUND("orders/order-lost at 13 on server: Attack");
}

DrivenTest(commands, predicted_orders_that_reach_another_unit_are_misdirected) {
    run_order_with((rtk_entity){1, 1, 12, 0}, 14);
    EXPECT_TRUE(strstr(drive_findings(), "orders/order-misdirected at 14 on server: Attack"));
}
