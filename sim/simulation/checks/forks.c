// The part of the Liveness check that concerns forks: epochs of one match whose hosts run at once.
// A partition may cause them, but once the faults have stopped only one may be left. And a host may
// yield only to another fork, so that merging never ends the match for all.
//
// It excuses two forks if neither has a machine that was ever in the other, or in the match before
// that one forked from it. They have no address at which to find each other. Nor does a host look
// for a player who was kicked.
#include "checks/report.h"

static const checked_match *first_epoch(const checked_match *match) {
    while (match->before) {
        match = match->before;
    }
    return match;
}

static bool are_forks(const checked_match *a, const checked_match *b) {
    return a != b && first_epoch(a) == first_epoch(b);
}

void forks_note_admission(checks *all, const rtk_client_info *client) {
    bool is_kick = client->ending == RTK_ENDED_KICKED || client->ending == RTK_ENDED_BANNED;
    for (size_t i = 0; is_kick && i < all->machines.count; i++) {
        checked_machine *machine = all->machines.items[i];
        machine->was_kicked |= machine->info.identity == client->identity;
    }
}

void forks_note_successor(const checked_match *match) {
    checks *all = match->host->all;
    bool is_fork = false;
    for (size_t i = 0; i < all->matches.count; i++) {
        is_fork |= !all->matches.items[i]->over && are_forks(match, all->matches.items[i]);
    }
    all->reached[REACH_MATCH_FORKED] += is_fork;
}

// The winner may have crashed or yielded in its turn, before the loser learnt that it had won.
static void check_survivor(checked_match *loser) {
    checks *all = loser->host->all;
    loser->yielded = true;
    all->reached[REACH_FORK_MERGED]++;
    for (size_t i = 0; i < all->matches.count; i++) {
        const checked_match *other = all->matches.items[i];
        if (are_forks(loser, other) && !other->yielded &&
            (!other->over || other->ended_us > loser->began_us)) {
            return;
        }
    }
    check_fail(loser->host, violation("liveness", loser->tick, "no-fork-survived", NULL),
               "stopped hosting in favour of another fork of the match, but no other went on");
}

void forks_returned(checked_machine *machine, const rtk_machine_info *info) {
    checked_match *match = machine->joined;
    bool superseded = info->ending == RTK_ENDED_SUPERSEDED;
    if (superseded && machine->info.hosting && !info->hosting && !machine->all->only_hashes) {
        check_survivor(machine->hosted);
    }
    if (!match && (!superseded || info->state == RTK_IDLE)) {
        machine->played_in.count = 0; // it has left the match, and the hosts have forgotten it
    }
    if (match && info->state == RTK_RECONNECTING && !match->has_lost_client) {
        match->has_lost_client = true;
        match->first_loss_us = machine->all->now_us;
    }
    size_t count = machine->played_in.count;
    if (match && info->state == RTK_PLAYING && info->player.number &&
        (!count || machine->played_in.items[count - 1].match != match)) {
        *ARRAY_PUSH(&machine->played_in) = (played_epoch){match, machine->confirmed_tick};
    }
}

static bool has_address_of(const checked_match *match, const checked_machine *machine) {
    if (machine->info.hosting && epochs_successor_toward(machine->hosted, match)) {
        return true;
    }
    for (size_t i = 0; i < machine->played_in.count; i++) {
        const played_epoch *played = &machine->played_in.items[i];
        const checked_match *next = epochs_successor_toward(played->match, match);
        if (played->match == match ||
            (next && rtk_ticks_after(next->first_tick, played->since_tick) > 0)) {
            return true;
        }
    }
    return false;
}

const checked_match *forks_find_unmerged(const checked_machine *machine) {
    const checks *all = machine->all;
    const checked_match *own = machine->info.hosting ? machine->hosted : machine->joined;
    for (size_t i = 0; machine->running && own && !own->over && i < all->matches.count; i++) {
        const checked_match *other = all->matches.items[i];
        if (!other->over && are_forks(own, other) && has_address_of(other, machine) &&
            !machine->was_kicked && !own->host->was_kicked && !other->host->was_kicked) {
            return other;
        }
    }
    return NULL;
}
