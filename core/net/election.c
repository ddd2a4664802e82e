// Choosing a successor to a lost host. Players tell each other their confirmed tick, and each votes
// once for the newest. A vote is never taken back, so at most one can win; a split vote ends the
// match, as does a lack of voters.
#include "net/client.h"

enum {
    BALLOT_EVERY_US = 100000,
    WAIT_FOR_ALL_US = 2000000, // after this, a majority is enough to vote on
    NO_PLACE = 255,
};

static uint64_t voters_of(const rt_book *book) {
    return book->voters[0] | book->voters[1];
}

bool rt_can_elect(const rt_client *client) {
    return client->book.key && voters_of(&client->book) && client->prediction.confirmed;
}

static uint32_t own_place(const rt_client *client) {
    uint32_t place = client->prediction.place;
    return !client->desc.spectator && voters_of(&client->book) >> place & 1 ? place : NO_PLACE;
}

bool rt_take_ballot(rt_client *client, const rtk_address *from, rtk_bytes datagram,
                    const rt_handshake *ballot) {
    rt_election *election = &client->election;
    const rt_book *book = &client->book;
    uint32_t place = (uint32_t)ballot->place;
    if (!election->running || !rt_is_sealed(datagram, book->key) || ballot->epoch != book->epoch ||
        place >= RTK_MAX_PLAYERS || !(book->listed >> place & 1) ||
        !rt_same_address(from, &book->addresses[place]) || ballot->vote > RTK_MAX_PLAYERS) {
        return false;
    }
    election->heard |= UINT64_C(1) << place;
    election->ticks[place] = (uint32_t)ballot->tick;
    election->votes[place] = ballot->vote ? (uint8_t)ballot->vote : election->votes[place];
    election->leader = ballot->leading ? place + 1 : election->leader;
    return true;
}

// A place from 1, or 0 while it is too early to say.
static uint32_t choose(const rt_client *client, uint32_t own) {
    const rt_election *election = &client->election;
    uint64_t voters = voters_of(&client->book);
    uint32_t best = own;
    for (uint64_t left = election->heard & voters; left; left &= left - 1) {
        uint32_t place = rt_lowest_bit(left);
        // Going along with a vote that was cast already keeps a late voice from splitting it.
        uint32_t chosen = election->votes[place];
        if (chosen && election->heard >> (chosen - 1) & 1 &&
            rtk_ticks_after(election->ticks[chosen - 1], election->ticks[own]) >= 0) {
            return chosen;
        }
        int32_t newer = rtk_ticks_after(election->ticks[place], election->ticks[best]);
        best = newer > 0 || (newer == 0 && place < best) ? place : best;
    }
    bool has_waited = election->gathered_us >= WAIT_FOR_ALL_US;
    return has_waited || (election->heard & voters) == voters ? best + 1 : 0;
}

static void vote(rt_client *client, uint32_t own, uint64_t passed_us) {
    rt_election *election = &client->election;
    election->heard |= UINT64_C(1) << own;
    election->ticks[own] = client->prediction.confirmed->tick;
    election->gathered_us += rt_is_majority(&client->book, election->heard) ? passed_us : 0;
    if (!election->votes[own] && (election->votes[own] = (uint8_t)choose(client, own)) != 0) {
        // From here on its confirmed tick must stand, so the old host is given up.
        rt_link_close(&client->link);
        client->connection = RT_ELECTING;
        client->told_ending = RTK_NOT_ENDED;
        election->since_sent_us = BALLOT_EVERY_US;
    }
    uint64_t supporters = 0;
    for (uint64_t left = election->heard; left; left &= left - 1) {
        supporters |= election->votes[rt_lowest_bit(left)] == own + 1 ? left & (0 - left) : 0;
    }
    election->won = rt_is_majority(&client->book, supporters);
}

static void send_ballots(rt_client *client, uint32_t own) {
    const rt_book *book = &client->book;
    rt_handshake ballot = {.key = book->key,
                           .epoch = book->epoch,
                           .place = own,
                           .tick = client->prediction.confirmed->tick,
                           .vote = own == NO_PLACE ? 0 : client->election.votes[own]};
    for (uint64_t left = book->listed; left; left &= left - 1) {
        if (client->desc.spectator || rt_lowest_bit(left) != client->prediction.place) {
            rt_send_handshake(&client->endpoint.transport, &book->addresses[rt_lowest_bit(left)],
                              RT_BALLOT, &ballot);
        }
    }
}

void rt_follow(rt_client *client, const rtk_address *successor) {
    client->desc.server = *successor;
    client->epoch = client->book.epoch + 1;
    client->book.key = 0;
    client->election = (rt_election){0};
    client->silence_us = 0;
    rt_start_attempt(client);
}

void rt_run_election(rt_client *client, uint64_t passed_us) {
    rt_election *election = &client->election;
    if (election->leader) {
        uint32_t place = election->leader - 1;
        bool is_ahead =
            rtk_ticks_after(client->prediction.confirmed->tick, election->ticks[place]) > 0;
        rt_follow(client, &client->book.addresses[place]);
        if (is_ahead) {
            rt_end_connection(client, RTK_ENDED_LEFT_BEHIND);
        }
        return;
    }
    uint32_t own = own_place(client);
    if (own != NO_PLACE) {
        vote(client, own, passed_us);
    }
    election->since_sent_us += passed_us;
    if (election->since_sent_us >= BALLOT_EVERY_US) {
        election->since_sent_us = 0;
        send_ballots(client, own);
    }
}
