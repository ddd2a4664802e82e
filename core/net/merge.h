// How a host finds the other forks of its match, and agrees with their hosts which one goes on.
#ifndef RETICK_NET_MERGE_H
#define RETICK_NET_MERGE_H

#include "net/probe.h"
#include "net/server.h"

// The best of the other hosts that have answered lately.
typedef struct rt_rival {
    bool is_known;
    rtk_address address;
    rt_host_standing standing;
    uint64_t silence_us, since_asked_us;
    uint64_t unyielding_us; // for how long it has shown no sign of yielding
} rt_rival;

typedef struct rt_merge {
    rt_host_standing own;
    rt_rival rival;
    bool has_yielded; // to the rival
    uint64_t secrets; // how many it has used for its cookies
    uint64_t since_probed_us;
    uint64_t quiet_us; // since it last lost a contact, or was probed from another epoch
    uint64_t players;  // at the latest update of the membership list
    bool contacts_changed;
} rt_merge;

struct rt_peer;

void rt_update_merge(rt_server *server, uint64_t passed_us);
bool rt_host_take_probe(rt_server *server, uint64_t now_us, const rtk_address *from,
                        rtk_bytes datagram);

// Call it as a peer is disconnected. A player that went silent may go on in another fork, so it
// becomes a contact. One that left is forgotten.
void rt_lose_peer(rt_server *server, const struct rt_peer *peer);
// Call it before an identity's peers are expelled. From now on nothing that it says is believed.
void rt_bar_contacts(rt_server *server, rtk_identity identity);

#endif
