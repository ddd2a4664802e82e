// Follows a match from host to host. To the checks each epoch is a match of its own, which starts
// from a world of the one before. That one may well go on, if its host was only cut off.
//
// An epoch's players have at most one successor, and nobody follows it who had confirmed a tick
// that it lacks. Those whom a host has dropped can't tell that from its loss, so they may have one
// of their own. Whether a lost host gets a successor at all isn't checked: the vote may rightly
// fail.
#include "checks/codes.h"
#include "checks/internal.h"

#include <string.h>

// The successor of `earlier` that `match` is or comes from, or NULL.
static const checked_match *line_from(const checked_match *earlier, const checked_match *match) {
    while (match && match->before != earlier) {
        match = match->before;
    }
    return match;
}

// Whether the one's host had been dropped in a tick that the other's had confirmed.
static bool was_dropped(const checked_match *one, const checked_match *other) {
    const checked_match *before = one->before;
    uint32_t place = one->host_player.number - 1;
    return place < RTK_MAX_PLAYERS && before->left_players >> place & 1 &&
           rtk_ticks_after(other->first_tick, before->left_ticks[place]) >= 0;
}

static const checked_match *find_rival(const checked_match *match) {
    const checks *all = match->host->all;
    for (size_t i = 0; i < all->matches.count; i++) {
        const checked_match *other = all->matches.items[i];
        if (other != match && other->before == match->before && !was_dropped(other, match) &&
            !was_dropped(match, other)) {
            return other;
        }
    }
    return NULL;
}

static void take_over(checked_machine *host, const rtk_note *note) {
    checked_match *match = host->hosted;
    finding found = broken_at("liveness", note->tick);
    if (!host->joined || host->joined->epoch + 1 != note->epoch) {
        check_fail(host, with_code(found, "epoch-skipped", NULL),
                   "began epoch %u without having been in the one before", note->epoch);
        return;
    }
    match->epoch = note->epoch;
    match->before = host->joined;
    match->host_player = host->info.player;
    const checked_match *rival = find_rival(match);
    if (rival) {
        check_fail(host,
                   with_code(found, "two-successors",
                             SUBJECT(match->before->host->name, rival->host->name)),
                   "took over from \"%s\", as \"%s\" had done already", match->before->host->name,
                   rival->host->name);
    }
    host->all->reached[REACH_HOST_MIGRATED]++;
    hashes_check_world(host, match->before, note->world);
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

// No note names a client's server. It is the machine itself if that hosts; otherwise the likeliest
// match is one that had this very world, and then one on the machine that it talks to. One that is
// in a match already stays in it, or in a later epoch of it.
static checked_match *find_match(const checked_machine *machine, const rtk_world *world) {
    checked_match *own = machine->joined;
    if (machine->hosted && !machine->hosted->over) {
        return machine->hosted;
    }
    if (own && own->epoch >= machine->info.epoch && hashes_had(own, world)) {
        return own;
    }
    checked_match *best = own;
    int best_score = own ? 1 : 0;
    for (size_t i = 0; i < machine->all->matches.count; i++) {
        checked_match *match = machine->all->matches.items[i];
        int score = 2 * hashes_had(match, world) + (match->host == machine->talks_to);
        if (score >= best_score && (!own || line_from(own, match))) {
            best = match;
            best_score = score;
        }
    }
    return best;
}

void epochs_place_client(checked_machine *machine, const rtk_world *world) {
    checked_match *now = find_match(machine, world);
    const checked_match *successor = machine->joined ? line_from(machine->joined, now) : NULL;
    if (successor) {
        if (rtk_ticks_after(machine->confirmed_tick, successor->first_tick) > 0) {
            check_fail(machine,
                       with_code(broken_at("liveness", rtk_world_tick(world)),
                                 "confirmed-ticks-lost", successor->host->name),
                       "had confirmed tick %u, yet followed \"%s\", which went on from tick %u",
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
        if (!each->over && (each == match || line_from(match, each))) {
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
