// Elects a new host, as Raft elects a leader. A candidate needs a majority in its term. Each player
// votes once in a term, for a candidate that has its confirmed tick. A term that elects nobody is
// followed by another after a random time.
//
// A winner can't be deposed without losing ticks, so two things differ from Raft. A player stands
// only if it can reach a majority. And a vote holds, whatever the term, until its candidate has
// given up or gone silent. So two players win only if a voter lost contact with one for seconds.
#include "net/client.h"

#include "world/secrets.h"

enum {
    WAIT_FOR_ALL_US = 2000000, // after this, a majority is enough to begin with
    TERM_US = 1000000,         // at least; it doubles with each retry, for slow links
    MOST_DOUBLINGS = 2,
};

static uint64_t voters_of(const rt_membership *membership) {
    return membership->voters[0] | membership->voters[1];
}

bool rt_can_elect(const rt_client *client) {
    return client->membership.key && voters_of(&client->membership) && client->prediction.confirmed;
}

rt_ballot rt_own_ballot(const rt_client *client) {
    uint32_t player_slot = client->prediction.player_slot;
    if (!rt_can_elect(client) || client->desc.spectator ||
        !(voters_of(&client->membership) >> player_slot & 1)) {
        return (rt_ballot){.player_slot = RT_NO_PLAYER_SLOT};
    }
    return (rt_ballot){client->search.term, client->prediction.confirmed->tick,
                       (uint8_t)player_slot, client->search.election.vote};
}

bool rt_take_ballot(rt_client *client, const rtk_address *from, const rt_probe *probe) {
    rt_election *election = &client->search.election;
    const rt_membership *membership = &client->membership;
    rt_ballot ballot = probe->ballot;
    uint32_t player_slot = ballot.player_slot;
    if (probe->epoch_id != membership->epoch_id || player_slot >= RTK_MAX_PLAYERS ||
        !((voters_of(membership) & membership->listed) >> player_slot & 1) ||
        player_slot == rt_own_ballot(client).player_slot ||
        !rt_same_address(from, &membership->addresses[player_slot])) {
        return false;
    }
    rt_ballot *known = &election->ballots[player_slot];
    int32_t newer =
        election->responded >> player_slot & 1 ? rtk_ticks_after(ballot.term, known->term) : 1;
    if (newer > 0 || (newer == 0 && !known->vote)) {
        *known = ballot;
    }
    election->responded |= UINT64_C(1) << player_slot;
    election->silence_us[player_slot] = 0;
    return true;
}

// Returns the voters that it can still reach.
static uint64_t drop_silent_voters(rt_election *election, uint64_t passed_us) {
    for (uint64_t left = election->responded; left; left &= left - 1) {
        uint32_t player_slot = rt_lowest_bit(left);
        election->silence_us[player_slot] += (uint32_t)passed_us;
        if (election->silence_us[player_slot] >= RT_VOTER_LOST_US) {
            election->responded &= ~(UINT64_C(1) << player_slot);
        }
    }
    return election->responded;
}

static void cast(rt_client *client, uint32_t term, uint8_t vote) {
    rt_search *search = &client->search;
    search->term = term;
    search->election.vote = vote;
    search->election.waited_us = 0;
    search->election.rounds_sent = 0;
    if (vote) {
        // The confirmed tick must not change now, so the client disconnects from the old host.
        rt_link_close(&client->link);
        client->connection = RT_ELECTING;
        client->server_ending = RTK_NOT_ENDED;
        search->election.is_contested = true;
    } else if (client->connection == RT_ELECTING && !search->host_closed) {
        rt_start_attempt(client);
    }
}

static bool is_better(const rt_ballot *a, const rt_ballot *b) {
    int32_t newer = rtk_ticks_after(a->tick, b->tick);
    return newer > 0 || (newer == 0 && a->player_slot < b->player_slot);
}

// False while its vote for another player holds.
static bool reach_newest_term(rt_client *client, uint32_t own_slot) {
    const rt_election *election = &client->search.election;
    uint32_t term = client->search.term;
    uint32_t chosen = election->vote - 1U;
    if (election->vote && chosen != own_slot) {
        if (election->responded >> chosen & 1 && election->ballots[chosen].term == term) {
            return false;
        }
        term++;
    }
    for (uint64_t left = election->responded; left; left &= left - 1) {
        uint32_t theirs = election->ballots[rt_lowest_bit(left)].term;
        term = rtk_ticks_after(theirs, term) > 0 ? theirs : term;
    }
    if (term != client->search.term) {
        cast(client, term, 0);
    }
    return true;
}

static void vote_for_best_candidate(rt_client *client, const rt_ballot *own) {
    rt_election *election = &client->search.election;
    const rt_ballot *best = NULL;
    for (uint64_t left = election->responded; left; left &= left - 1) {
        const rt_ballot *theirs = &election->ballots[rt_lowest_bit(left)];
        if (theirs->term == own->term && theirs->vote == theirs->player_slot + 1) {
            election->is_contested = true;
            bool has_own_tick = rtk_ticks_after(theirs->tick, own->tick) >= 0;
            best = has_own_tick && (!best || is_better(theirs, best)) ? theirs : best;
        }
    }
    if (best) {
        cast(client, own->term, best->vote);
    }
}

// The player with the newest tick goes first, since all the others can follow it.
static uint64_t time_to_stand_us(const rt_client *client, const rt_ballot *own,
                                 uint64_t reachable) {
    const rt_election *election = &client->search.election;
    bool is_best = true;
    for (uint64_t left = election->responded; left; left &= left - 1) {
        is_best &= !is_better(&election->ballots[rt_lowest_bit(left)], own);
    }
    if (is_best && !election->is_contested) {
        return reachable == voters_of(&client->membership) ? 0 : WAIT_FOR_ALL_US;
    }
    uint64_t term_us = (uint64_t)TERM_US << election->retries;
    return (election->is_contested ? 0 : WAIT_FOR_ALL_US) + (is_best ? 1 : 2) * term_us +
           rt_derive(client->endpoint.entropy, "term", own->term) % term_us;
}

static bool has_won(const rt_client *client, const rt_ballot *own) {
    const rt_election *election = &client->search.election;
    uint64_t supporters = UINT64_C(1) << own->player_slot;
    for (uint64_t left = election->responded; left; left &= left - 1) {
        const rt_ballot *theirs = &election->ballots[rt_lowest_bit(left)];
        supporters |=
            theirs->term == own->term && theirs->vote == own->vote ? left & (0 - left) : 0;
    }
    return own->vote == own->player_slot + 1 && rt_is_majority(&client->membership, supporters);
}

void rt_run_election(rt_client *client, uint64_t passed_us) {
    rt_election *election = &client->search.election;
    rt_ballot own = rt_own_ballot(client);
    bool votes = own.player_slot != RT_NO_PLAYER_SLOT;
    uint64_t reachable =
        drop_silent_voters(election, passed_us) | (votes ? UINT64_C(1) << own.player_slot : 0);
    bool has_majority = rt_is_majority(&client->membership, reachable);
    election->minority_us = has_majority ? 0 : election->minority_us + passed_us;
    election->won = votes && has_won(client, &own);
    if (!votes || election->won || !reach_newest_term(client, own.player_slot)) {
        return;
    }
    own = rt_own_ballot(client);
    if (!own.vote) {
        vote_for_best_candidate(client, &own);
    }
    // Between a welcome and its world, the world that the client has is older than its list.
    bool may_stand = has_majority && !client->resuming && !election->vote;
    if (!may_stand && !own.vote) {
        return;
    }
    election->waited_us += passed_us;
    if (election->waited_us >= time_to_stand_us(client, &own, reachable)) {
        election->retries += election->is_contested && election->retries < MOST_DOUBLINGS;
        cast(client, own.term + 1, has_majority ? own.player_slot + 1 : 0);
        own = rt_own_ballot(client);
        election->won = has_won(client, &own);
    }
}
