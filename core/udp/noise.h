// The handshake Noise_XX_25519_ChaChaPoly_SHA256, from revision 34 of the Noise Protocol Framework:
//
//     -> e
//     <- e, ee, s, es
//     -> s, se
#ifndef RETICK_UDP_NOISE_H
#define RETICK_UDP_NOISE_H

#include "world/bytes.h"

#include <retick/udp_security.h>

enum {
    RT_KEY_BYTES = RTK_UDP_KEY_BYTES,
    RT_TAG_BYTES = 16,
    // What each message adds to its payload.
    RT_NOISE_FIRST_BYTES = RT_KEY_BYTES,
    RT_NOISE_SECOND_BYTES = 2 * RT_KEY_BYTES + 2 * RT_TAG_BYTES,
    RT_NOISE_THIRD_BYTES = RT_KEY_BYTES + 2 * RT_TAG_BYTES,
};

typedef struct rt_key_pair {
    rtk_udp_secret_key secret;
    rtk_udp_public_key public;
} rt_key_pair;

// The members have the specification's names. The caller wipes it.
typedef struct rt_noise {
    uint8_t ck[RT_KEY_BYTES], h[RT_KEY_BYTES], k[RT_KEY_BYTES];
    uint64_t n;
    rt_key_pair e;
    rtk_udp_public_key re, rs;
    bool has_key, is_initiator;
    uint32_t messages; // written and read so far
} rt_noise;

// ENCRYPT and DECRYPT. The ciphertext is RT_TAG_BYTES longer than the plaintext.
void rt_encrypt(const uint8_t key[RT_KEY_BYTES], uint64_t nonce, rtk_bytes ad, rtk_bytes plaintext,
                uint8_t *ciphertext);
bool rt_decrypt(const uint8_t key[RT_KEY_BYTES], uint64_t nonce, rtk_bytes ad, rtk_bytes ciphertext,
                uint8_t *plaintext);

void rt_noise_start(rt_noise *noise, bool is_initiator, rtk_bytes prologue,
                    const rtk_udp_secret_key *ephemeral);
// Each handles the next message. After a failure the state is of no use, so a caller that wants to
// wait for another datagram works on a copy. Writing fails if the peer's key is a weak point.
bool rt_noise_write(rt_noise *noise, const rt_key_pair *s, rtk_bytes payload, rt_buffer *out);
bool rt_noise_read(rt_noise *noise, const rt_key_pair *s, rt_reader *in, uint8_t *payload,
                   size_t payload_size);
// After the third message. `h` is then the handshake's hash.
void rt_noise_split(const rt_noise *noise, uint8_t send_key[RT_KEY_BYTES],
                    uint8_t receive_key[RT_KEY_BYTES]);

#endif
