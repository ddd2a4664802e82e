// The public functions that make keys and tickets, and read and write keys as text.
#include "udp/ticket.h"

#include <retick/containers.h>

#include <sodium.h>

#define FAIL(status, ...) (rtk_text_format(problem, RTK_PROBLEM_BYTES, __VA_ARGS__), (status))

rtk_udp_secret_key rtk_udp_generate_key(void) {
    rtk_udp_secret_key key;
    // This makes the generator safe for threads. It can fail only to take a lock.
    RTK_MAYBE_UNUSED int status = sodium_init();
    randombytes_buf(key.bytes, sizeof key.bytes);
    return key;
}

rtk_udp_public_key rtk_udp_server_key(const rtk_udp_secret_key *key) {
    rtk_udp_public_key public;
    crypto_scalarmult_curve25519_base(public.bytes, key->bytes);
    return public;
}

rtk_udp_public_key rtk_udp_issuer_key(const rtk_udp_secret_key *key) {
    rtk_udp_public_key public;
    uint8_t expanded[crypto_sign_ed25519_SECRETKEYBYTES];
    crypto_sign_ed25519_seed_keypair(public.bytes, expanded, key->bytes);
    sodium_memzero(expanded, sizeof expanded);
    return public;
}

const char *rtk_udp_format_key(const uint8_t key[RTK_UDP_KEY_BYTES],
                               char text[RTK_UDP_KEY_TEXT_BYTES]) {
    return sodium_bin2hex(text, RTK_UDP_KEY_TEXT_BYTES, key, RTK_UDP_KEY_BYTES);
}

// The message leaves the text out, as it may be a secret.
rtk_status rtk_udp_parse_key(const char *text, uint8_t key[RTK_UDP_KEY_BYTES],
                             char problem[RTK_PROBLEM_BYTES]) {
    size_t size = 0;
    text = text ? text : "";
    if (sodium_hex2bin(key, RTK_UDP_KEY_BYTES, text, strlen(text), " \t\r\n", &size, NULL) != 0 ||
        size != RTK_UDP_KEY_BYTES) {
        sodium_memzero(key, RTK_UDP_KEY_BYTES);
        return FAIL(RTK_BAD_DATA, "a key is %d hexadecimal digits", 2 * RTK_UDP_KEY_BYTES);
    }
    return RTK_OK;
}

void rtk_udp_wipe(void *secret, size_t size) {
    sodium_memzero(secret, size);
}

rtk_status rtk_udp_issue_ticket(const rtk_udp_ticket_desc *desc, char ticket[RTK_UDP_TICKET_BYTES],
                                char problem[RTK_PROBLEM_BYTES]) {
    rtk_udp_ticket_desc ours;
    ticket[0] = '\0';
    if (!rt_copy_desc(&ours, sizeof ours, desc) || !ours.issuer || !ours.server_key ||
        !ours.expires_s || (ours.user_data.size && !ours.user_data.data)) {
        return FAIL(RTK_MISUSE, "an rtk_udp_ticket_desc needs its struct_size, `issuer`, "
                                "`server_key` and `expires_s`, and any user data needs its bytes");
    }
    if (ours.user_data.size > RTK_UDP_MAX_USER_DATA_BYTES) {
        return FAIL(RTK_LIMIT, "a ticket holds at most %d bytes of user data",
                    RTK_UDP_MAX_USER_DATA_BYTES);
    }
    rtk_udp_secret_key holder = rtk_udp_generate_key();
    rt_write_ticket(&ours, &holder, ticket);
    sodium_memzero(&holder, sizeof holder);
    return RTK_OK;
}
