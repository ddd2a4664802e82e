// A ticket, as its holder shows it to a peer. It names the holder's public key, so it is of no use
// to anyone who lacks the secret one.
#ifndef RETICK_UDP_TICKET_H
#define RETICK_UDP_TICKET_H

#include "udp/noise.h"

// These bytes travel as they are. Numbers are little-endian.
typedef struct rt_ticket {
    uint8_t magic[4]; // "RTK1"
    rtk_udp_public_key issuer, server, holder;
    uint8_t expires_s[8];
    uint8_t user_data_size[2];
    uint8_t user_data[RTK_UDP_MAX_USER_DATA_BYTES]; // padded with zeroes
    uint8_t signature[64];                          // Ed25519, of all that comes before
} rt_ticket;

static_assert(sizeof(rt_ticket) == 430, "a ticket has no padding");

// Makes the text of a ticket for the holder of this key. The descriptor is valid.
void rt_write_ticket(const rtk_udp_ticket_desc *desc, const rtk_udp_secret_key *holder,
                     char text[RTK_UDP_TICKET_BYTES]);
// Checks its form, but not its signature.
bool rt_read_ticket(const char *text, rt_ticket *ticket, rtk_udp_secret_key *holder);

bool rt_is_ticket(const rt_ticket *ticket);
bool rt_is_signed_by(const rt_ticket *ticket, const rtk_udp_public_key *issuer);
uint64_t rt_ticket_expires_s(const rt_ticket *ticket);
rtk_bytes rt_ticket_user_data(const rt_ticket *ticket);

static inline bool rt_same_key(const rtk_udp_public_key *a, const rtk_udp_public_key *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

#endif
