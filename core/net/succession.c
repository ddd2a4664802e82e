// The server's part in host migration: keeping its clients' book, and taking a match over.
#include "net/peer.h"

static bool all_have_the_book(const rt_server *server) {
    for (uint32_t i = 0; i < server->peer_end; i++) {
        const rt_peer *peer = server->peers[i];
        if (rt_is_connected(peer) &&
            (peer->wants_book || peer->link.out.acknowledged < peer->book_ends_at)) {
            return false;
        }
    }
    return true;
}

// True if that changed anything.
static bool revise_book(rt_server *server) {
    rt_book *book = &server->book;
    rtk_address own = rt_own_address();
    uint64_t players = 0;
    bool changed = false;
    for (uint32_t place = 0; place < server->endpoint.game->info.max_players; place++) {
        const rt_peer *peer = server->peers[place];
        if (!peer || !rt_roster_has(&server->settled, place) ||
            rt_same_address(&peer->link.peer, &own)) {
            continue;
        }
        players |= UINT64_C(1) << place;
        changed |= book->tickets[place] != peer->ticket ||
                   !rt_same_address(&book->addresses[place], &peer->link.peer);
        book->tickets[place] = peer->ticket;
        book->addresses[place] = peer->link.peer;
    }
    if ((book->voters[0] != book->voters[1] || book->voters[1] != players) &&
        all_have_the_book(server)) {
        book->voters[0] = book->voters[1];
        book->voters[1] = players;
        changed = true;
    }
    uint64_t listed = players | book->voters[0] | book->voters[1];
    changed |= listed != book->listed;
    book->listed = listed;
    return changed;
}

void rt_keep_book(rt_server *server) {
    bool changed = revise_book(server);
    server->message.size = 0;
    for (uint32_t i = 0; i < server->peer_end; i++) {
        rt_peer *peer = server->peers[i];
        if (rt_is_connected(peer) && (changed || peer->wants_book)) {
            if (server->message.size == 0) {
                rt_write_book(&server->book, &server->message);
            }
            peer->book_ends_at =
                rt_outbound_write(&peer->link.out, RT_BOOK, rt_bytes_of(&server->message));
            peer->wants_book = false;
        }
    }
}

void rt_inherit_players(rt_server *server, const rt_inheritance *from) {
    const rt_book *book = from->book;
    rt_roster_copy(&server->settled, from->roster);
    server->settled.players = server->world->players;
    rt_roster_copy(&server->next, &server->settled);
    server->wanted_version = server->settled.version;
    uint64_t expected = server->settled.players & book->listed;
    for (uint64_t left = expected; left; left &= left - 1) {
        uint32_t place = rt_lowest_bit(left);
        rt_peer *peer = rt_peer_create(server, place, book->tickets[place],
                                       rt_roster_input(from->roster, place));
        if (peer) {
            peer->state = RT_PEER_EXPECTED;
            peer->commands_taken = from->roster->commands_taken[place];
            peer->link.peer = place == from->place ? rt_own_address() : book->addresses[place];
        }
    }
    server->book.voters[0] = server->book.voters[1] = expected & ~(UINT64_C(1) << from->place);
    server->proclamation = (rt_handshake){.key = book->key,
                                          .epoch = book->epoch,
                                          .place = from->place,
                                          .tick = server->world->tick,
                                          .vote = from->place + 1,
                                          .leading = 1};
}

bool rt_answer_ballot(const rt_server *server, const rtk_address *from, rtk_bytes datagram,
                      const rt_handshake *ballot) {
    const rt_handshake *answer = &server->proclamation;
    if (!answer->leading || ballot->leading || ballot->epoch != answer->epoch ||
        !rt_is_sealed(datagram, answer->key)) {
        return false;
    }
    rt_send_handshake(&server->endpoint.transport, from, RT_BALLOT, answer);
    return true;
}
