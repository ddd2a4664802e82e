// The Orders check: a command runs with the entities that its sender meant.
//
// An entity whose spawn the sender had only predicted may be replaced, but only by one that the
// same code spawned with the same components and owner. If a command's handler spawned it, and the
// server spawned as many for that command, it must be replaced by the right one of those. For other
// spawns the check doesn't know which is right. A hidden entity must become the server's own, or no
// entity.
#include "base/digest.h"
#include "checks/report.h"
#include "values/value_digest.h"

#include <stdlib.h>
#include <string.h>

enum {
    KEPT_SPAWNS = 4096,
    KEPT_ORDERS = 2 * RTK_MAX_PENDING_COMMANDS,
    // Within these, an order is far from the runtime's limits.
    MOST_JUDGED_TARGETS = 64,
    LONGEST_JUDGED_S = 30,
};

typedef struct seen_spawn {
    rtk_entity entity;
    uint64_t kind;
    uint64_t command_id; // of the command whose own handler spawned it, or 0
    bool is_undone;
} seen_spawn;

typedef struct spawn_history {
    ARRAY_OF(seen_spawn) spawns;
    size_t by_this_command; // how many of the latest are from the command that is being handled
    bool has_forgotten;
    uint32_t forgotten_until; // the latest tick of a spawn that was dropped
} spawn_history;

typedef struct target {
    seen_spawn spawn;      // only `entity` unless the sender ran that spawn
    bool may_be_replaced;  // it isn't known to be confirmed
    bool is_hidden;        // `spawn` then has the server's handle
    bool may_be_any_kind;  // the sender's history no longer reaches back to it
    size_t rank, siblings; // among its command's spawns of that kind, if those are predicted now
} target;

typedef struct sent_order {
    uint64_t id, digest;
    uint32_t confirmed_tick;
    ARRAY_OF(target) targets;
} sent_order;

typedef struct orders {
    spawn_history client, server;
    ARRAY_OF(sent_order) sent;
} orders;

typedef ARRAY_OF(rtk_entity) entity_list;

// ---- The values of commands

typedef struct command_parts {
    uint64_t digest; // of all but its entities
    entity_list entities;
} command_parts;

// Replacing the keys of a map can change the order of its values.
static bool take_field(void *context, const rtk_difference *field) {
    command_parts *parts = context;
    const rtk_scalar *value = &field->left;
    if (value->kind == RTK_KIND_ENTITY) {
        if (is_entity(value->entity)) {
            *ARRAY_PUSH(&parts->entities) = value->entity;
        }
        return true;
    }
    const char *in_map = strstr(field->field, ".values[");
    size_t length = in_map ? (size_t)(in_map - field->field) : strlen(field->field);
    uint64_t digest = digest_number(digest_bytes(0, field->field, length), value->bits);
    parts->digest += digest_bytes(digest, value->text, value->text_size);
    return true;
}

static rtk_entity clear_entity(const void *context, rtk_entity entity) {
    (void)context, (void)entity;
    return (rtk_entity){0};
}

static command_parts split_command(const checked_machine *machine, const rtk_note *note) {
    command_parts parts = {.digest = digest_text(0, note->type->name)};
    rtk_value_each_field(machine->game, note->type, note->data, take_field, &parts);
    // A set or a map loses the hidden entities that its sender no longer sees.
    if (rtk_game_get_info(machine->game)->hides_entities) {
        parts.digest = digest_mapped_value(digest_text(0, note->type->name), note->type, note->data,
                                           &(entity_map){clear_entity, NULL});
    }
    return parts;
}

uint64_t orders_digest_without_entities(const checked_machine *machine, const rtk_note *note) {
    command_parts parts = split_command(machine, note);
    free(parts.entities.items);
    return parts.digest;
}

static bool has_entity(const entity_list *list, rtk_entity entity) {
    for (size_t i = 0; i < list->count; i++) {
        if (rtk_same_entity(list->items[i], entity)) {
            return true;
        }
    }
    return false;
}

// ---- Spawns

static void add_spawn(spawn_history *history, const rtk_note *note) {
    seen_spawn *spawns = history->spawns.items;
    if (history->spawns.count == KEPT_SPAWNS) {
        for (size_t i = 0; i < KEPT_SPAWNS / 2; i++) {
            uint32_t born = spawns[i].entity.born;
            if (!history->has_forgotten || rtk_ticks_after(born, history->forgotten_until) > 0) {
                history->forgotten_until = born;
            }
            history->has_forgotten = true;
        }
        history->spawns.count = KEPT_SPAWNS / 2;
        memcpy(spawns, spawns + KEPT_SPAWNS / 2, KEPT_SPAWNS / 2 * sizeof *spawns);
    }
    *ARRAY_PUSH(&history->spawns) = (seen_spawn){note->entity, note->number, 0, false};
    history->by_this_command += note->code->on && note->code->on->role == RTK_ROLE_COMMAND;
}

static void credit_command(spawn_history *history, uint64_t id) {
    for (size_t i = history->spawns.count; history->by_this_command > 0 && i-- > 0;) {
        history->spawns.items[i].command_id = id;
        history->by_this_command--;
    }
    history->by_this_command = 0;
}

static bool is_forgotten(const spawn_history *history, uint32_t tick) {
    return history->has_forgotten && rtk_ticks_after(tick, history->forgotten_until) <= 0;
}

static void undo_spawns(spawn_history *history, const rtk_note *note) {
    for (size_t i = history->spawns.count; i-- > 0;) {
        seen_spawn *spawn = &history->spawns.items[i];
        if (note->kind == RTK_NOTE_ROLLBACK && !spawn->is_undone &&
            rtk_ticks_after(spawn->entity.born, note->tick) <= 0) {
            return;
        }
        spawn->is_undone = true;
    }
}

static const seen_spawn *find_spawn(const spawn_history *history, rtk_entity entity) {
    for (size_t i = history->spawns.count; i-- > 0;) {
        if (rtk_same_entity(history->spawns.items[i].entity, entity)) {
            return &history->spawns.items[i];
        }
    }
    return NULL;
}

static bool are_alike(const seen_spawn *a, const seen_spawn *b) {
    return a->kind == b->kind && a->command_id == b->command_id;
}

// ---- Sending

static target describe_target(const checked_machine *sender, rtk_entity entity) {
    if (rtk_game_hides(sender->game, entity)) {
        return (target){.spawn.entity = client_logs_entity(sender->joined, sender, entity),
                        .is_hidden = true};
    }
    const spawn_history *history = &sender->orders->client;
    const seen_spawn *spawn = find_spawn(history, entity);
    bool is_predicted = rtk_ticks_after(entity.born, sender->confirmed_tick) > 0;
    target named = {.spawn = spawn ? *spawn : (seen_spawn){.entity = entity}};
    named.may_be_any_kind = is_forgotten(history, entity.born);
    named.may_be_replaced = named.may_be_any_kind || (spawn && (is_predicted || spawn->is_undone));
    if (!spawn || !spawn->command_id || spawn->is_undone || !is_predicted ||
        named.may_be_any_kind) {
        return named;
    }
    for (size_t i = 0; i < history->spawns.count; i++) {
        const seen_spawn *other = &history->spawns.items[i];
        bool is_sibling = are_alike(other, spawn) && !other->is_undone;
        named.siblings += is_sibling;
        named.rank += is_sibling && other < spawn;
    }
    return named;
}

static void forget_orders(orders *self, size_t count) {
    for (size_t i = 0; i < count; i++) {
        free(self->sent.items[i].targets.items);
    }
    self->sent.count -= count;
    if (self->sent.count) {
        memmove(self->sent.items, self->sent.items + count, self->sent.count * sizeof(sent_order));
    }
}

static void note_sent(checked_machine *sender, const rtk_note *note) {
    command_parts parts = split_command(sender, note);
    if (parts.entities.count) {
        orders *self = sender->orders;
        forget_orders(self, self->sent.count == KEPT_ORDERS ? KEPT_ORDERS / 2 : 0);
        sent_order order = {note->command_id, parts.digest, sender->confirmed_tick, {0}};
        for (size_t i = 0; i < parts.entities.count; i++) {
            *ARRAY_PUSH(&order.targets) = describe_target(sender, parts.entities.items[i]);
        }
        *ARRAY_PUSH(&self->sent) = order;
    }
    free(parts.entities.items);
}

// ---- Running

// NULL unless just one machine can have sent it.
static const sent_order *find_sent(const checked_machine *server, uint64_t id, uint64_t digest) {
    const sent_order *found = NULL;
    for (size_t m = 0; m < server->all->machines.count; m++) {
        const checked_machine *sender = server->all->machines.items[m];
        for (size_t i = 0; sender->joined == server->hosted && i < sender->orders->sent.count;
             i++) {
            const sent_order *order = &sender->orders->sent.items[i];
            if (order->id == id && order->digest == digest) {
                if (found) {
                    return NULL;
                }
                found = order;
            }
        }
    }
    return found;
}

// The server's spawn that the target must have become, or NULL if that isn't known.
static const seen_spawn *find_meant(const checked_machine *server, const sent_order *order,
                                    const target *named, uint32_t tick) {
    const spawn_history *history = &server->orders->server;
    int32_t age_ticks = rtk_ticks_after(tick, order->confirmed_tick);
    if (!named->siblings || order->targets.count > MOST_JUDGED_TARGETS ||
        is_forgotten(history, order->confirmed_tick + 1) ||
        age_ticks > (int32_t)(LONGEST_JUDGED_S * rtk_game_get_info(server->game)->tick_rate)) {
        return NULL;
    }
    const seen_spawn *meant = NULL;
    size_t count = 0;
    for (size_t i = 0; i < history->spawns.count; i++) {
        const seen_spawn *spawn = &history->spawns.items[i];
        if (are_alike(spawn, &named->spawn) &&
            rtk_ticks_after(spawn->entity.born, order->confirmed_tick) > 0 &&
            count++ == named->rank) {
            meant = spawn;
        }
    }
    return count == named->siblings ? meant : NULL;
}

static void check_target(const checked_machine *server, const rtk_note *note,
                         const sent_order *order, const target *named, const entity_list *run) {
    const seen_spawn *meant = find_meant(server, order, named, note->tick);
    bool is_lost = meant ? !has_entity(run, meant->entity) || meant->entity.born == note->tick
                         : !named->may_be_replaced && !has_entity(run, named->spawn.entity);
    if (is_lost && !named->is_hidden) {
        check_fail(server, violation("orders", note->tick, "order-lost", note->type->name),
                   "ran command %s from player %u so that it can't reach %s, which the player "
                   "meant",
                   note->type->name, note->player.number,
                   entity_name(meant ? meant->entity : named->spawn.entity).text);
    }
}

static void check_named(const checked_machine *server, const rtk_note *note,
                        const sent_order *order, rtk_entity entity) {
    const seen_spawn *spawn = find_spawn(&server->orders->server, entity);
    bool is_possible = false;
    for (size_t i = 0; i < order->targets.count; i++) {
        const target *named = &order->targets.items[i];
        if (rtk_same_entity(named->spawn.entity, entity)) {
            return;
        }
        // An entity that the server doesn't know is from before its time, or doesn't exist.
        is_possible |= named->may_be_any_kind ||
                       (named->may_be_replaced && (!spawn || are_alike(spawn, &named->spawn)));
    }
    server->all->reached[REACH_ORDER_REDIRECTED]++;
    if (!is_possible) {
        check_fail(server, violation("orders", note->tick, "order-misdirected", note->type->name),
                   "ran command %s from player %u with %s, which the player didn't mean",
                   note->type->name, note->player.number, entity_name(entity).text);
    }
}

static void note_run(const checked_machine *server, const rtk_note *note) {
    command_parts parts = split_command(server, note);
    const sent_order *order =
        parts.entities.count ? find_sent(server, note->command_id, parts.digest) : NULL;
    for (size_t i = 0; order && i < parts.entities.count; i++) {
        check_named(server, note, order, parts.entities.items[i]);
    }
    for (size_t i = 0; order && i < order->targets.count; i++) {
        check_target(server, note, order, &order->targets.items[i], &parts.entities);
    }
    free(parts.entities.items);
}

static void clear_history(spawn_history *history) {
    free(history->spawns.items);
    *history = (spawn_history){0};
}

void orders_note(checked_machine *machine, const rtk_note *note) {
    bool is_server = note->side == RTK_SIDE_SERVER;
    spawn_history *history = is_server ? &machine->orders->server : &machine->orders->client;
    if (note->kind == RTK_NOTE_SPAWN) {
        add_spawn(history, note);
    } else if (note->kind == RTK_NOTE_COMMAND_SENT && note->command_id) {
        note_sent(machine, note);
    } else if (note->kind == RTK_NOTE_COMMAND_RUN) {
        credit_command(history, note->command_id);
        if (is_server && note->command_id) {
            note_run(machine, note);
        }
    } else if (note->kind == RTK_NOTE_WORLD && is_server) {
        clear_history(history);
    } else if (note->kind == RTK_NOTE_WORLD || note->kind == RTK_NOTE_ROLLBACK) {
        undo_spawns(history, note);
    } else if (note->kind == RTK_NOTE_STATE && note->number == RTK_IDLE) {
        clear_history(&machine->orders->client);
        forget_orders(machine->orders, machine->orders->sent.count);
    }
}

orders *orders_create(void) {
    return must_allocate(1, sizeof(orders));
}

void orders_free(checked_machine *machine) {
    orders *self = machine->orders;
    clear_history(&self->client);
    clear_history(&self->server);
    forget_orders(self, self->sent.count);
    free(self->sent.items);
    free(self);
}
