// What a transport that authenticates its peers can tell a machine, and ask of it. rtk_udp_pump
// calls all of these, so only the author of another transport needs them.
#ifndef RETICK_TRANSPORT_H
#define RETICK_TRANSPORT_H

#include <retick/machine.h>

RTK_BEGIN_C

enum {
    RTK_MATCH_SECRET_BYTES = 32
};

// The next update ends the machine's attempt to join `server`, for this reason. It does nothing
// once that server has answered, or to a machine that has played and is reconnecting.
RTK_API void rtk_machine_fail_join(rtk_machine *machine, const rtk_address *server,
                                   rtk_ending ending);

// Another peer may have taken this address. A host sends none of the match there until the client
// that it knows has shown that it is still there, or a new one has joined.
RTK_API void rtk_machine_peer_replaced(rtk_machine *machine, const rtk_address *address);
// A peer has a new address, and a host continues that client's connection there. If `to` is NULL
// the transport has dropped the peer, and a host treats the client as timed out.
RTK_API void rtk_machine_peer_moved(rtk_machine *machine, const rtk_address *from,
                                    const rtk_address *to);

// In a game with host migration, returns a secret that the host gives to every client that it
// admits, and that its successors keep. Peers can use it to recognize each other once the host is
// gone. A host that has none yet takes `fresh`, which must be random. The result is NULL if there
// is no secret, and is valid until the next call on this machine.
RTK_API const uint8_t *rtk_machine_match_secret(rtk_machine *machine,
                                                const uint8_t fresh[RTK_MATCH_SECRET_BYTES]);

// Returns the user data of the verified ticket of the peer at an address, or NULL data if it has
// none. The machine passes that to its approvers, and keeps no copy.
typedef rtk_bytes rtk_ticket_fn(void *context, const rtk_address *address);
RTK_API void rtk_machine_set_ticket_source(rtk_machine *machine, rtk_ticket_fn *ticket_of,
                                           void *context);

RTK_END_C

#endif
