// Follows a match through host migration. The checks treat each epoch as a match of its own, which
// starts from a world of the previous one. That one may continue, if its host was only cut off.
//
// No machine may follow a successor that lacks a tick which the machine had confirmed. An epoch has
// one successor, unless voters were out of touch for seconds: with a host that had dropped
// them, or with a candidate. forks.c checks that the forks then merge. Whether a lost host gets a
// successor at all isn't checked, because a majority may be missing.
#include "checks/report.h"

#include <string.h>

// A vote holds for 3 s after its candidate goes silent, on a clock that may run 50% fast.
enum {
    SHORTEST_VOTE_US = 2000000
};

const checked_match *epochs_successor_toward(const checked_match *earlier,
                                             const checked_match *match) {
    while (match && match->before != earlier) {
        match = match->before;
    }
    return match;
}

// Whether the host of `one` had been dropped in a tick that the host of `other` had confirmed.
static bool was_dropped(const checked_match *one, const checked_match *other) {
    const checked_match *before = one->before;
    uint32_t slot = one->host_player.number - 1;
    return slot < RTK_MAX_PLAYERS && before->left_players >> slot & 1 &&
           rtk_ticks_after(other->first_tick, before->left_ticks[slot]) >= 0;
}

static const checked_match *find_other_successor(const checked_match *match) {
    const checks *all = match->host->all;
    const checked_match *before = match->before;
    if (before->has_lost_client && all->now_us - before->first_loss_us >= SHORTEST_VOTE_US) {
        return NULL;
    }
    for (size_t i = 0; i < all->matches.count; i++) {
        const checked_match *other = all->matches.items[i];
        if (other != match && other->before == match->before && !was_dropped(other, match) &&
            !was_dropped(match, other)) {
            return other;
        }
    }
    return NULL;
}

static void check_seats(const checked_machine *host, const checked_match *before,
                        const rtk_world *world) {
    uint32_t tick = rtk_world_tick(world);
    const rtk_world *old = hashes_world_at(before, tick);
    for (rtk_player player = {1}; old && player.number <= RTK_MAX_PLAYERS; player.number++) {
        rtk_self was = rtk_world_seat(old, player), is = rtk_world_seat(world, player);
        if (was.roles != is.roles || !rtk_same_entity(was.entity, is.entity)) {
            check_fail(host, violation("liveness", tick, "seat-lost", NULL),
                       "became the host without the roles or the controlled entity that player %u "
                       "had under \"%s\"",
                       player.number, before->host->name);
            return;
        }
    }
}

static void take_over(checked_machine *host, const rtk_note *note) {
    checked_match *match = host->hosted;
    if (!host->joined || host->joined->epoch + 1 != note->epoch) {
        check_fail(host, violation("liveness", note->tick, "epoch-skipped", NULL),
                   "became the host in migration %u without having played under the previous host",
                   note->epoch);
        return;
    }
    match->epoch = note->epoch;
    match->before = host->joined;
    match->host_player = host->info.player;
    const checked_match *other = find_other_successor(match);
    if (other) {
        check_fail(
            host,
            violation("liveness", note->tick, "two-successors",
                      SUBJECT(match->before->host->name, other->host->name)),
            "replaced \"%s\" as the host, but \"%s\" had already done so: the match has two hosts",
            match->before->host->name, other->host->name);
    }
    host->all->reached[REACH_HOST_MIGRATED]++;
    hashes_check_world(host, match->before, note->world);
    check_seats(host, match->before, note->world);
}

void epochs_note(checked_machine *host, const rtk_note *note) {
    checked_match *match = host->hosted;
    if (note->kind == RTK_NOTE_WORLD && note->epoch > 0) {
        take_over(host, note);
    } else if (note->kind == RTK_NOTE_CONFIRMED) {
        uint64_t left = match->players & ~note->record->players & ~match->left_players;
        match->left_players |= left;
        for (; left; left &= left - 1) {
            match->left_ticks[__builtin_ctzll(left)] = note->tick;
        }
    }
}

// No note names a client's server, so it is inferred. A host is its own server. Otherwise the best
// candidate in that epoch is a match that had this very world, and then one on the machine that the
// client last sent to. A client that is already in a match stays in it, or moves to a later epoch
// of it.
static checked_match *find_match(const checked_machine *machine, const rtk_world *world,
                                 uint32_t epoch) {
    checked_match *own = machine->joined;
    if (machine->hosted && !machine->hosted->over) {
        return machine->hosted;
    }
    checked_match *best = own;
    int best_score = own ? 1 : 0;
    for (size_t i = 0; i < machine->all->matches.count; i++) {
        checked_match *match = machine->all->matches.items[i];
        int score = 2 * hashes_server_had(match, world) + (match->host == machine->last_recipient);
        if (match->epoch == epoch && score >= best_score &&
            (!own || epochs_successor_toward(own, match))) {
            best = match;
            best_score = score;
        }
    }
    return best;
}

void epochs_assign_client(checked_machine *machine, const rtk_world *world, uint32_t epoch) {
    checked_match *now = find_match(machine, world, epoch);
    const checked_match *successor =
        machine->joined ? epochs_successor_toward(machine->joined, now) : NULL;
    if (successor) {
        if (rtk_ticks_after(machine->confirmed_tick, successor->first_tick) > 0) {
            check_fail(machine,
                       violation("liveness", rtk_world_tick(world), "confirmed-ticks-lost",
                                 successor->host->name),
                       "lost confirmed ticks in a host migration: it had confirmed tick %u, but "
                       "the new host \"%s\" resumed from tick %u",
                       machine->confirmed_tick, successor->host->name, successor->first_tick);
        }
        commands_migrate(machine, now, successor->first_tick);
    }
    machine->joined = now;
}

const checked_match *epochs_latest(const checked_match *match) {
    const checks *all = match->host->all;
    for (size_t i = all->matches.count; i-- > 0;) {
        const checked_match *each = all->matches.items[i];
        if (!each->over && (each == match || epochs_successor_toward(match, each))) {
            return each;
        }
    }
    return NULL;
}

const char *checks_latest_host(const checks *all, const char *first_host) {
    for (size_t i = all->matches.count; i-- > 0;) {
        const checked_match *first = all->matches.items[i];
        if (!first->before && strcmp(first->host->name, first_host) == 0) {
            const checked_match *latest = epochs_latest(first);
            return latest ? latest->host->name : NULL;
        }
    }
    return NULL;
}
