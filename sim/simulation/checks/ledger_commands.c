// The Ledger check, for commands: the server runs each one that was sent exactly once, unchanged,
// in its sender's order and as that sender's.
//
// A command that was in transit when its sender lost its player slot may run once or never, and its
// order isn't checked. A command whose tick is lost with its host must run again in the next epoch.
// The server's own commands are identified only by their type. liveness.c checks that every command
// has run once the faults have stopped.
#include "base/digest.h"
#include "checks/report.h"
#include "values/value_digest.h"

#include <stdlib.h>
#include <string.h>

enum {
    KEPT_ABANDONED = 4 * RTK_MAX_PENDING_COMMANDS
};

typedef struct sent_command {
    uint64_t number, digest;
    const rtk_type *type;
    const checked_match *match; // NULL until the sender has a player slot
    rtk_player player;
    uint32_t tick; // once it has run
} sent_command;

typedef ARRAY_OF(sent_command) command_list;

typedef struct commands {
    uint64_t sent;
    command_list waiting, abandoned;
    command_list unconfirmed; // they have run, in ticks that a new host may not have
    command_list own;         // sent as the server
} commands;

// The entities of a command that has an id are left to the Orders check. Hidden ones have other
// handles on the server.
static uint64_t digest_of(const checked_machine *machine, const rtk_note *note) {
    return note->command_id || rtk_game_get_info(machine->game)->hides_entities
               ? orders_digest_without_entities(machine, note)
               : digest_value(digest_text(0, note->type->name), note->type, note->data);
}

static void remove_at(command_list *list, size_t index) {
    list->count--;
    memmove(list->items + index, list->items + index + 1,
            (list->count - index) * sizeof *list->items);
}

static void allow_once(commands *ledger, sent_command command) {
    if (ledger->abandoned.count == KEPT_ABANDONED) {
        remove_at(&ledger->abandoned, 0);
    }
    *ARRAY_PUSH(&ledger->abandoned) = command;
}

static void abandon(commands *ledger, size_t index) {
    allow_once(ledger, ledger->waiting.items[index]);
    remove_at(&ledger->waiting, index);
}

// A machine that hosts can get its player slot and run a command within one call.
static bool is_from(const checked_machine *sender, const sent_command *command,
                    const checked_machine *server, rtk_player player) {
    return command->match
               ? command->match == server->hosted && rtk_same_player(command->player, player)
               : sender == server;
}

static bool take_abandoned(const checked_machine *server, rtk_player player, uint64_t digest) {
    for (size_t m = 0; m < server->all->machines.count; m++) {
        const checked_machine *sender = server->all->machines.items[m];
        command_list *list = &sender->commands->abandoned;
        for (size_t i = 0; i < list->count; i++) {
            if (list->items[i].digest == digest &&
                is_from(sender, &list->items[i], server, player)) {
                remove_at(list, i);
                return true;
            }
        }
    }
    return false;
}

static void note_own_run(const checked_machine *server, const rtk_note *note) {
    command_list *list = &server->commands->own;
    for (size_t i = 0; i < list->count; i++) {
        if (same_type(list->items[i].type, note->type)) {
            remove_at(list, i);
            return;
        }
    }
    if (!rtk_game_find_type(server->game, note->type->name)->internal) {
        check_fail(server,
                   violation("ledger", note->tick, "own-command-repeated", note->type->name),
                   "ran the server command %s twice, or without having sent it", note->type->name);
    }
}

static void count_run(checked_match *match, rtk_player player) {
    uint64_t *reached = match->host->all->reached;
    uint64_t bit = UINT64_C(1) << (player.number - 1);
    if (match->first_command + ++match->commands_run[player.number - 1] > UINT16_MAX) {
        reached[REACH_COMMAND_NUMBER_WRAPPED] += !(match->wrapped_players & bit);
        match->wrapped_players |= bit;
    }
}

static void take_first(const checked_machine *sender, uint32_t tick) {
    commands *ledger = sender->commands;
    if (rtk_game_get_info(sender->game)->host_migration) {
        ledger->waiting.items[0].tick = tick;
        *ARRAY_PUSH(&ledger->unconfirmed) = ledger->waiting.items[0];
    }
    remove_at(&ledger->waiting, 0);
}

// A sender that was cut off may not know yet that another has its player slot. If both have sent
// the same command, it is credited to the one that is further ahead.
static bool is_further_ahead(const checked_machine *a, const checked_machine *b) {
    return rtk_ticks_after(a->confirmed_tick, b->confirmed_tick) > 0;
}

static void note_run(const checked_machine *server, const rtk_note *note) {
    server->all->reached[REACH_COMMAND_RUN]++;
    if (!note->player.number) {
        note_own_run(server, note);
        return;
    }
    count_run(server->hosted, note->player);
    uint64_t digest = digest_of(server, note);
    const checked_machine *skipped = NULL, *matched = NULL;
    for (size_t m = 0; m < server->all->machines.count; m++) {
        const checked_machine *sender = server->all->machines.items[m];
        command_list *list = &sender->commands->waiting;
        if (!list->count || !is_from(sender, &list->items[0], server, note->player)) {
            continue;
        }
        if (list->items[0].digest != digest) {
            skipped = sender;
        } else if (!matched || is_further_ahead(sender, matched)) {
            matched = sender;
        }
    }
    if (matched) {
        take_first(matched, note->tick);
        return;
    }
    if (take_abandoned(server, note->player, digest)) {
        return;
    }
    if (skipped) {
        const char *expected = skipped->commands->waiting.items[0].type->name;
        check_fail(server,
                   violation("ledger", note->tick, "command-out-of-order",
                             SUBJECT(note->type->name, skipped->name, expected)),
                   "ran command %s out of order or with changed values: the next command that "
                   "\"%s\" sent is of type %s",
                   note->type->name, skipped->name, expected);
    } else {
        check_fail(server, violation("ledger", note->tick, "command-repeated", note->type->name),
                   "ran command %s from player %u twice, or the player never sent it",
                   note->type->name, note->player.number);
    }
}

void commands_note(checked_machine *machine, const rtk_note *note) {
    commands *ledger = machine->commands;
    if (note->kind == RTK_NOTE_COMMAND_SENT) {
        ledger->sent = note->number;
        *ARRAY_PUSH(&ledger->waiting) = (sent_command){
            .number = note->number, .digest = digest_of(machine, note), .type = note->type};
        commands_returned(machine);
    } else if (note->kind == RTK_NOTE_COMMAND_LOST) {
        for (size_t i = 0; i < ledger->waiting.count; i++) {
            if (ledger->waiting.items[i].number == note->number) {
                abandon(ledger, i);
                break;
            }
        }
        while (ledger->unconfirmed.count && ledger->unconfirmed.items[0].number <= note->number) {
            remove_at(&ledger->unconfirmed, 0);
        }
    } else if (note->side == RTK_SIDE_SERVER) {
        note_run(machine, note);
    }
}

// A waiting command belongs to whichever player slot its sender has now.
void commands_returned(checked_machine *machine) {
    command_list *list = &machine->commands->waiting;
    for (size_t i = 0; machine->joined && machine->info.player.number && i < list->count; i++) {
        list->items[i].match = machine->joined;
        list->items[i].player = machine->info.player;
    }
    list = &machine->commands->unconfirmed;
    while (list->count && rtk_ticks_after(list->items[0].tick, machine->confirmed_tick) <= 0) {
        remove_at(list, 0);
    }
}

void commands_migrate(checked_machine *machine, const checked_match *to, uint32_t last_kept) {
    commands *ledger = machine->commands;
    command_list expected = {0};
    for (size_t i = 0; i < ledger->unconfirmed.count; i++) {
        if (rtk_ticks_after(ledger->unconfirmed.items[i].tick, last_kept) > 0) {
            *ARRAY_PUSH(&expected) = ledger->unconfirmed.items[i];
        }
    }
    for (size_t i = 0; i < ledger->waiting.count; i++) {
        allow_once(ledger, ledger->waiting.items[i]); // the old host may still receive it
        *ARRAY_PUSH(&expected) = ledger->waiting.items[i];
    }
    for (size_t i = 0; i < expected.count; i++) {
        expected.items[i].match = to;
    }
    machine->all->reached[REACH_COMMAND_CARRIED_OVER] += expected.count;
    free(ledger->waiting.items);
    ledger->waiting = expected;
    ledger->unconfirmed.count = 0;
}

void checks_server_sent_command(checked_machine *machine, const rtk_type *command) {
    *ARRAY_PUSH(&machine->commands->own) = (sent_command){.type = command};
}

void checks_set_first_command(checked_machine *machine, uint16_t first_command) {
    if (machine->hosted) {
        machine->hosted->first_command = first_command;
    }
}

void commands_abandon(checked_machine *machine) {
    while (machine->commands->waiting.count) {
        abandon(machine->commands, 0);
    }
    machine->commands->unconfirmed.count = machine->commands->own.count = 0;
}

uint64_t commands_sent(const checked_machine *machine) {
    return machine->commands->sent;
}

const rtk_type *commands_waiting(const checked_machine *machine, uint64_t sent) {
    const commands *ledger = machine->commands;
    const command_list *list = ledger->own.count ? &ledger->own : &ledger->waiting;
    return list->count && list->items[0].number <= sent ? list->items[0].type : NULL;
}

commands *commands_create(void) {
    return must_allocate(1, sizeof(commands));
}

void commands_free(checked_machine *machine) {
    free(machine->commands->waiting.items);
    free(machine->commands->abandoned.items);
    free(machine->commands->unconfirmed.items);
    free(machine->commands->own.items);
    free(machine->commands);
}
