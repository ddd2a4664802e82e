// Follows a match from host to host. To the checks each epoch is a match of its own, which starts
// from a world of the one before. That one may well go on, if its host was only cut off.
//
// An epoch has at most one successor, and nobody follows it who had confirmed a tick that it lacks.
// Whether a lost host gets a successor at all isn't checked, as the vote may rightly fail.
#include "checks/internal.h"

#include <string.h>

void epochs_begin(checked_machine *host, const rtk_note *note) {
    checked_match *before = host->joined;
    finding found = broken_at("liveness", note->tick);
    host->hosted->epoch = note->epoch;
    if (note->epoch == 0) {
        return;
    }
    if (!before || before->epoch + 1 != note->epoch) {
        check_fail(host, found, "began epoch %u without having been in the one before",
                   note->epoch);
    } else if (before->successor) {
        check_fail(host, found, "took over from \"%s\", as \"%s\" had done already",
                   before->host->name, before->successor->host->name);
    } else {
        before->successor = host->hosted;
        host->all->reached[REACH_HOST_MIGRATED]++;
        hashes_check_world(host, before, note->world);
    }
}

// No note names a client's server. It is the machine itself if that hosts; otherwise the likeliest
// match is one that had this very world, and then one on the machine that it talks to.
static checked_match *find_match(const checked_machine *machine, const rtk_world *world) {
    if (machine->hosted && !machine->hosted->over) {
        return machine->hosted;
    }
    checked_match *best = NULL;
    int best_score = 0;
    for (size_t i = 0; i < machine->all->matches.count; i++) {
        checked_match *match = machine->all->matches.items[i];
        int score = 2 * hashes_had(match, world) + (match->host == machine->talks_to);
        if (score >= best_score) {
            best = match;
            best_score = score;
        }
    }
    return best;
}

// What it says of its epoch is from before this call, which may have brought a later one.
static checked_match *present_epoch(const checked_machine *machine, const rtk_world *world) {
    checked_match *present = machine->joined;
    for (checked_match *later = present->successor; later; later = later->successor) {
        if (later->epoch <= machine->info.epoch ||
            (!hashes_had(present, world) && hashes_had(later, world))) {
            present = later;
        }
    }
    return present;
}

void epochs_place_client(checked_machine *machine, const rtk_world *world) {
    checked_match *before = machine->joined;
    checked_match *now = before ? present_epoch(machine, world) : find_match(machine, world);
    if (before && now != before) {
        uint32_t last_kept = before->successor->first_tick;
        if (rtk_ticks_after(machine->confirmed_tick, last_kept) > 0) {
            check_fail(machine, broken_at("liveness", rtk_world_tick(world)),
                       "had confirmed tick %u, yet followed \"%s\", which went on from tick %u",
                       machine->confirmed_tick, before->successor->host->name, last_kept);
        }
        commands_migrate(machine, now, last_kept);
    }
    machine->joined = now;
}

bool epochs_have_moved_on(const checked_match *match) {
    while (match->successor && match->over) {
        match = match->successor;
        if (!match->over) {
            return true;
        }
    }
    return false;
}

const char *checks_latest_host(const checks *all, const char *first_host) {
    const checked_match *match = NULL;
    for (size_t i = 0; i < all->matches.count; i++) {
        const checked_match *each = all->matches.items[i];
        match = each->epoch == 0 && strcmp(each->host->name, first_host) == 0 ? each : match;
    }
    const char *name = NULL;
    for (; match; match = match->successor) {
        name = match->over ? name : match->host->name;
    }
    return name;
}
