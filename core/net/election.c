// Elects a new host when the old one is lost. Players exchange their confirmed ticks, and each
// votes once for the player with the newest. A vote is never withdrawn, so at most one player can
// win. A split vote or a lack of voters ends the match.
#include "net/client.h"

enum {
    BALLOT_EVERY_US = 100000,
    WAIT_FOR_ALL_US = 2000000, // after this, a majority is enough to vote on
    NO_PLAYER_SLOT = 255,
};

static uint64_t voters_of(const rt_membership *membership) {
    return membership->voters[0] | membership->voters[1];
}

bool rt_can_elect(const rt_client *client) {
    return client->membership.key && voters_of(&client->membership) && client->prediction.confirmed;
}

static uint32_t own_player_slot(const rt_client *client) {
    uint32_t player_slot = client->prediction.player_slot;
    return !client->desc.spectator && voters_of(&client->membership) >> player_slot & 1
               ? player_slot
               : NO_PLAYER_SLOT;
}

bool rt_take_ballot(rt_client *client, const rtk_address *from, rtk_bytes datagram,
                    const rt_handshake *ballot) {
    rt_election *election = &client->election;
    const rt_membership *membership = &client->membership;
    uint32_t player_slot = (uint32_t)ballot->player_slot;
    if (!election->running || !rt_has_valid_checksum(datagram, membership->key) ||
        ballot->epoch != membership->epoch || player_slot >= RTK_MAX_PLAYERS ||
        !(membership->listed >> player_slot & 1) ||
        !rt_same_address(from, &membership->addresses[player_slot]) ||
        ballot->vote > RTK_MAX_PLAYERS) {
        return false;
    }
    election->responded |= UINT64_C(1) << player_slot;
    election->ticks[player_slot] = (uint32_t)ballot->tick;
    election->votes[player_slot] =
        ballot->vote ? (uint8_t)ballot->vote : election->votes[player_slot];
    election->leader = ballot->leading ? player_slot + 1 : election->leader;
    return true;
}

// Returns the player slot to vote for, from 1, or 0 if it is too early to vote.
static uint32_t choose(const rt_client *client, uint32_t own) {
    const rt_election *election = &client->election;
    uint64_t voters = voters_of(&client->membership);
    uint32_t best = own;
    for (uint64_t left = election->responded & voters; left; left &= left - 1) {
        uint32_t player_slot = rt_lowest_bit(left);
        // Following an existing vote keeps a late voter from splitting the election.
        uint32_t chosen = election->votes[player_slot];
        if (chosen && election->responded >> (chosen - 1) & 1 &&
            rtk_ticks_after(election->ticks[chosen - 1], election->ticks[own]) >= 0) {
            return chosen;
        }
        int32_t newer = rtk_ticks_after(election->ticks[player_slot], election->ticks[best]);
        best = newer > 0 || (newer == 0 && player_slot < best) ? player_slot : best;
    }
    bool has_waited = election->gathered_us >= WAIT_FOR_ALL_US;
    return has_waited || (election->responded & voters) == voters ? best + 1 : 0;
}

static void vote(rt_client *client, uint32_t own, uint64_t passed_us) {
    rt_election *election = &client->election;
    election->responded |= UINT64_C(1) << own;
    election->ticks[own] = client->prediction.confirmed->tick;
    election->gathered_us +=
        rt_is_majority(&client->membership, election->responded) ? passed_us : 0;
    if (!election->votes[own] && (election->votes[own] = (uint8_t)choose(client, own)) != 0) {
        // After voting, the confirmed tick must not change, so the client disconnects from the old
        // host.
        rt_link_close(&client->link);
        client->connection = RT_ELECTING;
        client->server_ending = RTK_NOT_ENDED;
        election->since_sent_us = BALLOT_EVERY_US;
    }
    uint64_t supporters = 0;
    for (uint64_t left = election->responded; left; left &= left - 1) {
        supporters |= election->votes[rt_lowest_bit(left)] == own + 1 ? left & (0 - left) : 0;
    }
    election->won = rt_is_majority(&client->membership, supporters);
}

static void send_ballots(rt_client *client, uint32_t own) {
    const rt_membership *membership = &client->membership;
    rt_handshake ballot = {.key = membership->key,
                           .epoch = membership->epoch,
                           .player_slot = own,
                           .tick = client->prediction.confirmed->tick,
                           .vote = own == NO_PLAYER_SLOT ? 0 : client->election.votes[own]};
    for (uint64_t left = membership->listed; left; left &= left - 1) {
        if (client->desc.spectator || rt_lowest_bit(left) != client->prediction.player_slot) {
            rt_send_handshake(&client->endpoint.transport,
                              &membership->addresses[rt_lowest_bit(left)], RT_BALLOT, &ballot);
        }
    }
}

void rt_follow(rt_client *client, const rtk_address *successor) {
    client->desc.server = *successor;
    client->epoch = client->membership.epoch + 1;
    client->membership.key = 0;
    client->election = (rt_election){0};
    client->silence_us = 0;
    rt_start_attempt(client);
}

void rt_run_election(rt_client *client, uint64_t passed_us) {
    rt_election *election = &client->election;
    if (election->leader) {
        uint32_t player_slot = election->leader - 1;
        bool is_ahead =
            rtk_ticks_after(client->prediction.confirmed->tick, election->ticks[player_slot]) > 0;
        rt_follow(client, &client->membership.addresses[player_slot]);
        if (is_ahead) {
            rt_end_connection(client, RTK_ENDED_LEFT_BEHIND);
        }
        return;
    }
    uint32_t own = own_player_slot(client);
    if (own != NO_PLAYER_SLOT) {
        vote(client, own, passed_us);
    }
    election->since_sent_us += passed_us;
    if (election->since_sent_us >= BALLOT_EVERY_US) {
        election->since_sent_us = 0;
        send_ballots(client, own);
    }
}
