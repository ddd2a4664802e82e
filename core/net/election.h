// A client's state while it has no host: its search for one, and its part in electing one.
#ifndef RETICK_NET_ELECTION_H
#define RETICK_NET_ELECTION_H

#include "net/probe.h"

// A voter that has been silent for this long no longer counts, and neither does a vote for it.
enum {
    RT_VOTER_LOST_US = 3000000
};

typedef struct rt_election {
    bool running, won;
    bool is_contested; // there has been a candidate
    uint8_t vote;      // in the present term
    uint32_t retries;
    uint64_t waited_us;   // in this term, with a majority or as a candidate
    uint64_t minority_us; // since it could last reach a majority
    uint64_t since_sent_us;
    uint32_t rounds_sent;
    uint64_t responded;
    rt_ballot ballots[RTK_MAX_PLAYERS];
    uint32_t silence_us[RTK_MAX_PLAYERS];
} rt_election;

// What outlasts one election.
typedef struct rt_search {
    uint64_t epoch_id;       // of the host that the client is with, or is trying to reach
    uint64_t world_epoch_id; // of the host that its confirmed world came from
    uint32_t term;           // never starts again, so that a late ballot can't count twice
    uint64_t hold_us;        // for which it only tries that host
    bool host_closed;
    bool rejoining; // its fork was superseded, and it has no player slot in the other one yet
    rt_election election;
} rt_search;

#endif
