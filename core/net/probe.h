// The datagrams of host migration, which need no connection: a probe asks a machine who hosts its
// match, and a standing or a referral answers it. All have the same size, so that no answer is
// larger than its question.
//
//     kind (1)   time of asking (8)   referred (1)   cookie (8)   epoch id (8)   body (24)   tag
//     (8)
//
// The tag is SipHash with the match's key, which keeps out strangers. Former players know that key
// too, so a machine believes only answers to its own probes. An answer returns the probe's cookie,
// which is valid for one address and for a few seconds.
#ifndef RETICK_NET_PROBE_H
#define RETICK_NET_PROBE_H

#include "net/membership.h"

enum {
    RT_PROBE_BYTES = 58,
    RT_NO_PLAYER_SLOT = 255,
};

typedef enum rt_probe_kind {
    RT_PROBE = RT_MIGRATION, // ballot
    RT_STANDING,             // standing: from a host
    RT_REFERRAL,             // host: from a client
    RT_REDIRECT, // host: a close from a host that has yielded to that one, with the connection's
                 // key
} rt_probe_kind;

// A voter's part in an election.
typedef struct rt_ballot {
    uint32_t term, tick;
    uint8_t player_slot; // RT_NO_PLAYER_SLOT if the sender isn't voting
    uint8_t vote;        // a player slot from 1, or 0. A candidate votes for itself
} rt_ballot;

// What a host says of its epoch. Two forks may have the same number, but never the same id.
typedef struct rt_host_standing {
    uint64_t epoch_id, parent_id;
    uint32_t epoch, first_tick, tick;
    uint8_t weight; // the players that it can reach, and one more for a dedicated server
    bool conceding; // it is about to yield
} rt_host_standing;

typedef struct rt_probe {
    rt_probe_kind kind;
    uint64_t asked_us, cookie;
    bool referred; // the address that was asked came from a referral
    uint64_t epoch_id;
    rt_ballot ballot;
    rt_host_standing standing;
    rtk_address host;
} rt_probe;

void rt_send_probe(const rt_transport *transport, const rtk_address *to, uint64_t key,
                   const rt_probe *probe);
// False unless it is well formed and has that key's tag. No datagram has the key 0.
bool rt_read_probe(rtk_bytes datagram, uint64_t key, rt_probe *probe);

// A machine as it asks. A new secret makes it ignore the answers to all its earlier probes.
typedef struct rt_prober {
    const rt_transport *transport;
    const rt_membership *membership;
    uint64_t secret, now_us;
} rt_prober;

// `ballot` may be NULL. A barred contact is never asked.
void rt_ask(const rt_prober *prober, const rtk_address *to, const rt_ballot *ballot);
bool rt_is_answer(const rt_prober *prober, const rtk_address *from, const rt_probe *answer);
// Asks the host that a referral names, unless it is the asker's own or is a second referral.
void rt_ask_referred(const rt_prober *prober, const rt_probe *referral);

#endif
