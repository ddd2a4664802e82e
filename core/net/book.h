// What a host tells its clients so that they can go on without it: where the players are, and who
// has a vote. A successor needs a majority of both sets of voters. The host moves from (a, b) to
// (b, c) only when all its clients have (a, b), so any two of them share a set.
#ifndef RETICK_NET_BOOK_H
#define RETICK_NET_BOOK_H

#include "net/wire.h"

typedef struct rt_book {
    uint64_t key; // seals ballots; 0 if there is no book
    uint32_t epoch;
    uint64_t voters[2];
    uint64_t listed; // the places that have an address and a ticket; not the host's own
    rtk_address addresses[RTK_MAX_PLAYERS];
    uint64_t tickets[RTK_MAX_PLAYERS];
} rt_book;

void rt_write_book(const rt_book *book, rt_buffer *out);
bool rt_read_book(rt_reader in, uint32_t max_players, rt_book *book);

bool rt_is_majority(const rt_book *book, uint64_t places);

#endif
