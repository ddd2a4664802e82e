// Keys, passwords and tickets for <retick/udp.h>. docs/shipping.md says what each protects against.
#ifndef RETICK_UDP_SECURITY_H
#define RETICK_UDP_SECURITY_H

#include <retick/machine.h>

RTK_BEGIN_C

enum {
    RTK_UDP_KEY_BYTES = 32,
    RTK_UDP_KEY_TEXT_BYTES = 65, // 64 hexadecimal digits and a zero
    RTK_UDP_TICKET_BYTES = 640,  // holds any ticket as text
    RTK_UDP_MAX_USER_DATA_BYTES = 256,
    RTK_UDP_MAX_PASSWORD_BYTES = 256,
    RTK_UDP_MAX_PEERS = 512,
};

// ---- Keys

typedef struct rtk_udp_secret_key {
    uint8_t bytes[RTK_UDP_KEY_BYTES];
} rtk_udp_secret_key;

typedef struct rtk_udp_public_key {
    uint8_t bytes[RTK_UDP_KEY_BYTES];
} rtk_udp_public_key;

// Makes a key for a server or for an issuer of tickets, from the system's random numbers.
RTK_API rtk_udp_secret_key rtk_udp_generate_key(void);
// What clients pin, for a server that has this key (X25519).
RTK_API rtk_udp_public_key rtk_udp_server_key(const rtk_udp_secret_key *key);
// What servers check tickets with, for an issuer that has this key (Ed25519).
RTK_API rtk_udp_public_key rtk_udp_issuer_key(const rtk_udp_secret_key *key);

// These two take the `bytes` of either kind of key. Returns `text`.
RTK_API const char *rtk_udp_format_key(const uint8_t key[RTK_UDP_KEY_BYTES],
                                       char text[RTK_UDP_KEY_TEXT_BYTES]);
// Ignores white space around the digits. RTK_BAD_DATA, with the reason, for anything else.
RTK_API rtk_status rtk_udp_parse_key(const char *text, uint8_t key[RTK_UDP_KEY_BYTES],
                                     char problem[RTK_PROBLEM_BYTES]);
// Overwrites your own copy of a secret with zeroes, in a way that the compiler can't remove.
RTK_API void rtk_udp_wipe(void *secret, size_t size);

// ---- Tickets

typedef struct rtk_udp_ticket_desc {
    uint32_t struct_size;
    const rtk_udp_secret_key *issuer;
    const rtk_udp_public_key *server_key; // of the one server that it is for
    uint64_t expires_s;                   // since 1970, as from time()
    rtk_bytes user_data; // for the host, such as an account's id. The player can read it too
} rtk_udp_ticket_desc;

// For the game's backend. The ticket is one line of text that holds a secret key, so pass it to its
// player over a secure connection. Fails with RTK_MISUSE or RTK_LIMIT, and the reason.
RTK_API rtk_status rtk_udp_issue_ticket(const rtk_udp_ticket_desc *desc,
                                        char ticket[RTK_UDP_TICKET_BYTES],
                                        char problem[RTK_PROBLEM_BYTES]);

// ---- A socket's settings

// Zero means the default. The socket copies what it needs. A client that has a password or a ticket
// requires the same of its own peers, so the match stays protected if that client becomes its host.
typedef struct rtk_udp_security {
    uint32_t struct_size;
    // How many peers may share an IPv4 address or an IPv6 /64: 32, or 128 on loopback.
    uint32_t max_per_address;
    const rtk_udp_secret_key *key;        // this socket's own; by default a new one
    const rtk_udp_public_key *server_key; // a client joins only this server; by default any
    const char *password;                 // both sides need the same one. "" is none
    // A host admits only the holders of tickets that this issuer made for the host's key.
    const rtk_udp_public_key *ticket_issuer;
    // A client's. It supplies `key`, and the default for `server_key`.
    const char *ticket;
} rtk_udp_security;

// What a peer has proved. The runtime owns this.
typedef struct rtk_udp_peer_info {
    rtk_udp_public_key key;
    bool has_ticket;
    uint64_t expires_s;  // its ticket's
    rtk_bytes user_data; // its ticket's
    uint32_t at_address; // how many peers share its IPv4 address or IPv6 /64, itself included
} rtk_udp_peer_info;

RTK_END_C

#endif
