// Who may be in a match: approving or refusing those who ask to join, and kicking and banning.
#ifndef RETICK_ADMISSION_H
#define RETICK_ADMISSION_H

#include <retick/identity.h>
#include <retick/session.h>

RTK_BEGIN_C

typedef struct rtk_machine rtk_machine;

enum {
    RTK_MAX_PAYLOAD_BYTES = 1024,
    RTK_MAX_REASON_BYTES = 127, // a longer reason is cut
    RTK_MAX_WAITING_JOINS = 64, // further clients wait for one of these to be answered
    RTK_MAX_BANS = 1024,
};

// ---- Approval

// The runtime owns this. It is valid only during the approver's call.
typedef struct rtk_join_request_info {
    uint64_t number;       // for rtk_machine_answer_join
    rtk_identity identity; // what its token gives
    rtk_address address;   // the client has shown that it receives what is sent there
    bool spectator;
    bool returning; // the match remembers this identity
    bool own;       // the host's own player, who is let in even if it is refused
    // Untrusted bytes from rtk_join_desc, with a zero after them.
    const char *payload;
    size_t payload_size;
    // The user data of a signed ticket that the transport has verified. NULL if there is none.
    const void *ticket;
    size_t ticket_size;
    const rtk_world *world; // the server's
    void *user;
} rtk_join_request_info;

// Zero means the default.
typedef struct rtk_join_answer {
    uint32_t struct_size;
    char reason[RTK_MAX_REASON_BYTES + 1]; // for a client that is refused
    // Public bytes, such as a name, for rtk_player_info. With no size they are text.
    char profile[RTK_MAX_PROFILE_BYTES + 1];
    uint32_t profile_size;
    // Replaces the token's, such as with the id of an account that a ticket proves. A connection
    // that already has this identity is closed.
    rtk_identity identity;
    uint32_t roles; // from the tick on which it joins, for a player or a spectator
} rtk_join_answer;

typedef enum rtk_join_decision {
    RTK_JOIN_REFUSED = 0,
    RTK_JOIN_APPROVED,
    RTK_JOIN_DEFERRED, // the host program will call rtk_machine_answer_join
} rtk_join_decision;

// Runs on the machine that hosts, once for each request, and must not call into that machine. It
// is never rolled back or replayed. A client that reconnects to its reserved slot isn't asked
// about.
typedef rtk_join_decision rtk_approver_fn(const rtk_join_request_info *request,
                                          rtk_join_answer *answer);

typedef struct rtk_approver_desc {
    uint32_t struct_size;
    rtk_approver_fn *approve;
    void *user;
    const char *test_payload; // text that it approves, which the harness's clients send by default
} rtk_approver_desc;

// Declares the game's own approver, which every host of the game then has.
RTK_API rtk_status rtk_set_approver(rtk_game *game, const rtk_approver_desc *desc);
// Takes a function, and then rtk_approver_desc's further fields by name.
#define RTK_APPROVER(game, ...)                                                                    \
    RTK_DESCRIBE_(approver, rtk_set_approver, game, .approve = __VA_ARGS__)

// Sets the host program's approver, for every match that this machine hosts or takes over. It runs
// unless the game's has refused, and gets that one's answer to change. If the game's has deferred,
// so may this one, or it can decide in its place. NULL removes it.
RTK_API void rtk_machine_set_approver(rtk_machine *machine, rtk_approver_fn *approve, void *user);
// The deferred requests, oldest first. NULL past the last. Valid until the next call that changes
// the machine.
RTK_API const rtk_join_request_info *rtk_machine_waiting_join(rtk_machine *machine, uint32_t index);
// Decides a deferred request. A NULL answer keeps what the approvers wrote. RTK_NOT_FOUND if the
// client has given up, or this machine no longer hosts that match.
RTK_API rtk_status rtk_machine_answer_join(rtk_machine *machine, uint64_t request, bool approved,
                                           const rtk_join_answer *answer);

// ---- Kicks and bans
//
// A kicked client ends its match and doesn't reconnect. It may ask to join again, like a stranger,
// unless its identity is banned. The host's own player can't be kicked. `reason` may be NULL.

// For code marked RTK_ON_SERVER. The player leaves on the next tick. Where a client predicts the
// code, they do nothing.
RTK_API rtk_status rtk_kick(rtk_tick *tick, rtk_identity identity, const char *reason);
RTK_API rtk_status rtk_ban(rtk_tick *tick, rtk_identity identity, const char *reason);

// For a machine that hosts. RTK_NOT_FOUND: the match doesn't know whom to kick, or has no such ban.
// RTK_LIMIT: there are RTK_MAX_BANS already, so the client was only disconnected.
RTK_API rtk_status rtk_machine_kick(rtk_machine *machine, rtk_identity identity,
                                    const char *reason);
RTK_API rtk_status rtk_machine_ban(rtk_machine *machine, rtk_identity identity, const char *reason);
RTK_API rtk_status rtk_machine_unban(rtk_machine *machine, rtk_identity identity);

// A client as its server sees it. The runtime owns this.
typedef struct rtk_client_info {
    rtk_identity identity;
    rtk_player player; // nobody for a spectator
    bool spectator;
    rtk_address address;
    // In RTK_NOTE_ADMISSION: why it was refused or kicked, or RTK_NOT_ENDED if it was let in.
    rtk_ending ending;
    const char *reason;
} rtk_client_info;

// The clients that are connected to this machine's server, players first. NULL past the last. Valid
// until the next call on this machine.
RTK_API const rtk_client_info *rtk_machine_client(rtk_machine *machine, uint32_t index);

// What explains frame->ending, such as the server's reason for a refusal or a kick, or "". It is
// valid UTF-8 without control characters.
RTK_API const char *rtk_ending_reason(rtk_frame *frame);

RTK_END_C

#endif
