// Signs tickets and checks them, and reads and writes them as text.
#include "udp/ticket.h"

#include <sodium.h>

static const char spaces[] = " \t\r\n";
static const uint8_t magic[4] = {'R', 'T', 'K', '1'};

// A ticket's text is this, in base64 for URLs with no padding.
typedef struct held_ticket {
    rtk_udp_secret_key holder;
    rt_ticket ticket;
} held_ticket;

enum {
    BASE64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING
};

static_assert(sodium_base64_ENCODED_LEN(sizeof(held_ticket), BASE64) <= RTK_UDP_TICKET_BYTES,
              "the text fits");

static uint64_t number_in(const uint8_t *bytes, size_t size) {
    rt_reader in = rt_reading(bytes, size);
    return rt_get_uint(&in, size);
}

static void store_number(uint8_t *bytes, size_t size, uint64_t number) {
    rt_buffer out = rt_fixed(bytes, size);
    rt_put_uint(&out, number, size);
}

uint64_t rt_ticket_expires_s(const rt_ticket *ticket) {
    return number_in(ticket->expires_s, sizeof ticket->expires_s);
}

rtk_bytes rt_ticket_user_data(const rt_ticket *ticket) {
    return (rtk_bytes){ticket->user_data,
                       (size_t)number_in(ticket->user_data_size, sizeof ticket->user_data_size)};
}

bool rt_is_ticket(const rt_ticket *ticket) {
    return memcmp(ticket->magic, magic, sizeof magic) == 0 &&
           rt_ticket_user_data(ticket).size <= sizeof ticket->user_data;
}

bool rt_is_signed_by(const rt_ticket *ticket, const rtk_udp_public_key *issuer) {
    return crypto_sign_ed25519_verify_detached(ticket->signature, (const uint8_t *)ticket,
                                               offsetof(rt_ticket, signature), issuer->bytes) == 0;
}

void rt_write_ticket(const rtk_udp_ticket_desc *desc, const rtk_udp_secret_key *holder,
                     char text[RTK_UDP_TICKET_BYTES]) {
    held_ticket held = {*holder,
                        {.server = *desc->server_key, .holder = rtk_udp_server_key(holder)}};
    rt_ticket *ticket = &held.ticket;
    memcpy(ticket->magic, magic, sizeof magic);
    store_number(ticket->expires_s, sizeof ticket->expires_s, desc->expires_s);
    store_number(ticket->user_data_size, sizeof ticket->user_data_size, desc->user_data.size);
    if (desc->user_data.size) {
        memcpy(ticket->user_data, desc->user_data.data, desc->user_data.size);
    }
    uint8_t expanded[crypto_sign_ed25519_SECRETKEYBYTES];
    crypto_sign_ed25519_seed_keypair(ticket->issuer.bytes, expanded, desc->issuer->bytes);
    crypto_sign_ed25519_detached(ticket->signature, NULL, (const uint8_t *)ticket,
                                 offsetof(rt_ticket, signature), expanded);
    sodium_bin2base64(text, RTK_UDP_TICKET_BYTES, (const uint8_t *)&held, sizeof held, BASE64);
    sodium_memzero(expanded, sizeof expanded);
    sodium_memzero(&held, sizeof held);
}

bool rt_read_ticket(const char *text, rt_ticket *ticket, rtk_udp_secret_key *holder) {
    held_ticket held;
    size_t size = 0;
    bool ok = sodium_base642bin((uint8_t *)&held, sizeof held, text, strlen(text), spaces, &size,
                                NULL, BASE64) == 0 &&
              size == sizeof held && rt_is_ticket(&held.ticket);
    if (ok) {
        *ticket = held.ticket;
        *holder = held.holder;
    }
    sodium_memzero(&held, sizeof held);
    return ok;
}
