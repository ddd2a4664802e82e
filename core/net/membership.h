// The membership list, which a host sends to its clients so that they can elect a new host. It has
// the players' addresses and two sets of voters, and a winner needs a majority of both sets. The
// host moves from (a, b) to (b, c) only when all its clients have (a, b), so any two clients share
// a set.
#ifndef RETICK_NET_MEMBERSHIP_H
#define RETICK_NET_MEMBERSHIP_H

#include "net/wire.h"

#include <retick/transport.h>

typedef struct rt_match_secret {
    bool is_set;
    uint8_t bytes[RTK_MATCH_SECRET_BYTES];
} rt_match_secret;

enum {
    RT_MAX_CONTACTS = 64
};

// A player or an earlier host that went silent without leaving, and may be in another fork.
typedef struct rt_contact {
    rtk_address address;
    rtk_identity identity; // 0 for a dedicated server
    bool is_barred;        // it was kicked or banned, so it isn't probed, even if referred to
} rt_contact;

// What a new host needs in order to let a player in again without approval.
typedef struct rt_member {
    uint64_t ticket;
    rtk_identity identity;
    uint32_t roles; // the approver's
} rt_member;

typedef struct rt_membership {
    uint64_t key; // of probes, and the same in all epochs; 0 if there is no list
    uint32_t epoch;
    uint64_t voters[2];
    uint64_t listed; // the player slots with an address and a member, except the host's
    rtk_address addresses[RTK_MAX_PLAYERS];
    rt_member members[RTK_MAX_PLAYERS];
    uint64_t epoch_id;
    rt_member host; // zero for a dedicated server
    uint32_t contact_count;
    rt_contact contacts[RT_MAX_CONTACTS]; // oldest first
    rt_match_secret secret;               // the transport's; it ends the list, if there is one
} rt_membership;

void rt_write_membership(const rt_membership *membership, rt_buffer *out);
bool rt_read_membership(rt_reader in, uint32_t max_players, rt_membership *membership);

// An address is a contact at most once. If there are too many, the oldest is dropped.
void rt_add_contact(rt_membership *membership, const rt_contact *contact);
bool rt_remove_contact(rt_membership *membership, const rtk_address *address);
bool rt_is_barred_contact(const rt_membership *membership, const rtk_address *address);

bool rt_is_majority(const rt_membership *membership, uint64_t player_slots);

#endif
