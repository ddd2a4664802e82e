// The descriptors that hosts and local code use to start or join a match, and a session's states.
#ifndef RETICK_SESSION_H
#define RETICK_SESSION_H

#include <retick/base.h>

RTK_BEGIN_C

// Another machine, in whatever form the transport likes. The runtime only compares these.
typedef struct rtk_address {
    uint8_t bytes[24];
} rtk_address;

// In both descriptors, zero means the default.
typedef struct rtk_hosting_desc {
    uint32_t struct_size;
    uint64_t seed;
    bool dedicated;         // nobody plays on this machine
    uint32_t first_tick;    // the tick of the world that Started sets up
    uint64_t timeout_us;    // 10 s: the silence after which a player leaves the match
    uint64_t secret_seed;   // from the machine's entropy: for restricted generators
    uint16_t first_command; // what players' commands are numbered after; for tests of its wrap
    // For the player on this machine, as in rtk_join_desc.
    const void *payload;
    size_t payload_size;
    uint64_t token;
    // A saved match to continue, in place of a new one: see <retick/saved_match.h>. It is copied,
    // and the seeds and first_tick are ignored. It stays paused until its players have returned.
    const void *saved;
    size_t saved_size;
    uint64_t return_timeout_us; // 30 s: the longest that it waits for them
} rtk_hosting_desc;

typedef struct rtk_join_desc {
    uint32_t struct_size;
    rtk_address server; // the machine's default_server
    bool spectator;
    uint64_t token; // from an earlier rtk_machine_info, to come back with the same identity
    // 64: how far it predicts beyond the confirmed tick. In a lockstep game it is the longest input
    // delay, and RTK_MAX_WINDOW_TICKS by default.
    uint32_t window_ticks;
    uint64_t timeout_us; // 30 s: the silence after which it gives up
    // For the server's approver alone, such as a name or a lobby's ticket. It is copied, and is up
    // to RTK_MAX_PAYLOAD_BYTES long. With no size it is text.
    const void *payload;
    size_t payload_size;
    // With no `token`, use the one that this machine last joined or hosted with, if there is one.
    // Local code never sees a token, so this is how a menu brings its player back.
    bool rejoin;
} rtk_join_desc;

typedef enum rtk_state {
    RTK_IDLE = 0,     // in no match
    RTK_CONNECTING,   // the server hasn't answered yet
    RTK_LOADING,      // waiting for the world, or for the tick on which this player joins
    RTK_PLAYING,      // or watching, or serving
    RTK_RECONNECTING, // the connection or the host was lost; the match is still shown
} rtk_state;

// Why the latest match ended for this machine.
typedef enum rtk_ending {
    RTK_NOT_ENDED = 0,
    RTK_ENDED_LEFT,
    RTK_ENDED_CLOSED, // by the server
    RTK_ENDED_TIMEOUT,
    RTK_ENDED_FULL,
    RTK_ENDED_OTHER_PROTOCOL,
    RTK_ENDED_OTHER_SCHEMA,
    RTK_ENDED_BAD_DATA, // the server sent invalid data
    RTK_ENDED_NO_MEMORY,
    RTK_ENDED_OTHER_VERSION, // the match runs code that this machine doesn't have
    RTK_ENDED_LEFT_BEHIND, // it had confirmed ticks that the new host lacks, and may join that one
    // These five come from the transport.
    RTK_ENDED_WRONG_KEY, // the server isn't the one whose key this machine was given
    RTK_ENDED_WRONG_PASSWORD,
    RTK_ENDED_BAD_TICKET,
    RTK_ENDED_TICKET_EXPIRED,
    RTK_ENDED_ADDRESS_LIMIT, // too many others are connected from this machine's IP address
    // These four come with a reason: see rtk_ending_reason.
    RTK_ENDED_REFUSED, // by the server's approver
    RTK_ENDED_KICKED,
    RTK_ENDED_BANNED,
    RTK_ENDED_OTHER_OPTIONS,
    // The match had forked, and another fork goes on. A client joins that one by itself, and has
    // this ending until it plays again. It stays if that fails, and on a dedicated server.
    RTK_ENDED_SUPERSEDED,
} rtk_ending;

typedef enum rtk_pause_cause {
    RTK_NOT_PAUSED = 0,
    RTK_PAUSED_BY_HOST,     // by the host program, or by local code on the machine that hosts
    RTK_PAUSED_BY_MATCH,    // by match code
    RTK_PAUSED_BY_PLAYER,   // in a game that lets players pause
    RTK_PAUSED_FOR_PLAYERS, // a saved match waits for its players to return
} rtk_pause_cause;

// Whether the match is paused, and what may end that. See <retick/pacing.h>.
typedef struct rtk_pause_state {
    rtk_pause_cause cause;
    rtk_player player; // who paused it, or nobody
    uint64_t
        timeout_us; // the time that it had left when this machine learned of it; 0 for no limit
    bool until_join, players_may_resume;
    bool may_pause, may_resume; // this machine, now
    bool is_requested;          // this machine has asked for either, and awaits the server
    bool delays_join;           // this machine's player is ready, and joins when the match resumes
} rtk_pause_state;

// Such as "playing", and such as "the server runs a game with another schema".
RTK_API const char *rtk_state_name(rtk_state state);
RTK_API const char *rtk_ending_text(rtk_ending ending);

RTK_END_C

#endif
