// What a server has said about each of its clients: the handles that it gave for hidden entities,
// a spectator's roles, and the ticks on which the budget ran out.
//
// It fails a handle whose generation, tick or digest could tell the client anything.
#include "checks/report.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum {
    KEPT_TICKS = 1024
};

typedef struct given_handle {
    rtk_entity handle, entity;
} given_handle;

typedef struct slot_history {
    uint32_t slot;
    ARRAY_OF(given_handle) given;
} slot_history;

typedef struct role_change {
    uint32_t tick, roles;
} role_change;

typedef struct client_log {
    struct client_log *next;
    rtk_identity identity;
    rtk_player player;
    void *slots; // a search tree of slot_history
    ARRAY_OF(role_change) roles;
    uint64_t *over_budget; // a ring, with the match's age plus one at each such tick
} client_log;

static client_log *find_log(const checked_match *match, rtk_identity identity, rtk_player player) {
    client_log *log = match ? match->clients : NULL;
    while (log && (log->identity != identity || !rtk_same_player(log->player, player))) {
        log = log->next;
    }
    return log;
}

static client_log *log_for(checked_match *match, const rtk_note *note) {
    client_log *log = find_log(match, note->number, note->player);
    if (!log) {
        log = must_allocate(1, sizeof *log);
        *log = (client_log){.next = match->clients, note->number, note->player};
        match->clients = log;
    }
    return log;
}

static const client_log *log_of(const checked_match *match, const checked_machine *client) {
    return find_log(match, client->info.identity, client->info.player);
}

static int compare_slots(const void *left, const void *right) {
    uint32_t a = ((const slot_history *)left)->slot;
    uint32_t b = ((const slot_history *)right)->slot;
    return (a > b) - (a < b);
}

static void note_handle(checked_machine *host, const rtk_note *note) {
    rtk_entity handle = *(const rtk_entity *)note->data;
    uint32_t tick = host->hosted->tick;
    if (handle.generation != 1 || handle.born != tick || handle.digest) {
        check_fail(host, violation("audience", tick, "handle-tells", NULL),
                   "gave a client a handle that says something about the past of the hidden %s",
                   entity_name(note->entity).text);
    }
    client_log *log = log_for(host->hosted, note);
    slot_history **found = tfind(&(slot_history){.slot = handle.slot}, &log->slots, compare_slots);
    slot_history *history = found ? *found : must_allocate(1, sizeof *history);
    if (!found) {
        history->slot = handle.slot;
        must_have(tsearch(history, &log->slots, compare_slots));
    }
    given_handle *given = history->given.items;
    if (history->given.count > 1 && tick - given[1].handle.born > KEPT_TICKS) {
        memmove(given, given + 1, --history->given.count * sizeof *given);
    }
    *ARRAY_PUSH(&history->given) = (given_handle){handle, note->entity};
}

void client_logs_note(checked_machine *host, const rtk_note *note) {
    checked_match *match = host->hosted;
    if (note->kind == RTK_NOTE_HANDLE) {
        note_handle(host, note);
    } else if (note->kind == RTK_NOTE_SPECTATOR_ROLES) {
        client_log *log = log_for(match, note);
        *ARRAY_PUSH(&log->roles) = (role_change){match->tick + 1, *(const uint32_t *)note->data};
        host->all->reached[REACH_SPECTATOR_ROLES]++;
    } else if (note->kind == RTK_NOTE_OVER_BUDGET) {
        client_log *log = log_for(match, note);
        if (!log->over_budget) {
            log->over_budget = must_allocate(KEPT_TICKS, sizeof *log->over_budget);
        }
        log->over_budget[match->tick % KEPT_TICKS] = match->age_ticks + 1;
        host->all->reached[REACH_OVER_BUDGET]++;
    }
}

rtk_entity client_logs_entity(const checked_match *match, const checked_machine *client,
                              rtk_entity handle) {
    const client_log *log = log_of(match, client);
    slot_history *const *found =
        log ? tfind(&(slot_history){.slot = handle.slot}, &log->slots, compare_slots) : NULL;
    for (size_t i = found ? (*found)->given.count : 0; i-- > 0;) {
        if (rtk_same_entity((*found)->given.items[i].handle, handle)) {
            return (*found)->given.items[i].entity;
        }
    }
    return (rtk_entity){0};
}

uint32_t client_logs_roles(const checked_match *match, const checked_machine *client,
                           uint32_t tick) {
    const client_log *log = log_of(match, client);
    for (size_t i = log ? log->roles.count : 0; i-- > 0;) {
        if (rtk_ticks_after(log->roles.items[i].tick, tick) <= 0) {
            return log->roles.items[i].roles;
        }
    }
    return 0;
}

bool client_logs_over_budget(const checked_match *match, const checked_machine *client,
                             uint32_t tick) {
    const client_log *log = log_of(match, client);
    return log && log->over_budget &&
           log->over_budget[tick % KEPT_TICKS] == match->age_ticks + 1 - (match->tick - tick);
}

static void free_history(void *history) {
    free(((slot_history *)history)->given.items);
    free(history);
}

void client_logs_free(checked_match *match) {
    while (match->clients) {
        client_log *log = match->clients;
        match->clients = log->next;
        tdestroy(log->slots, free_history);
        free(log->roles.items);
        free(log->over_budget);
        free(log);
    }
}
