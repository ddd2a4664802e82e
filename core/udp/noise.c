// The Noise handshake, on libsodium's primitives. Section numbers are the specification's.
#include "udp/noise.h"

#include <sodium.h>

typedef enum token {
    END,
    E,
    S,
    EE,
    ES,
    SE
} token;

static const token pattern[3][5] = {{E}, {E, EE, S, ES}, {S, SE}};
static const char protocol_name[] = "Noise_XX_25519_ChaChaPoly_SHA256";
static_assert(sizeof protocol_name - 1 == RT_KEY_BYTES, "the name is the first value of h");

// ---- Crypto functions (4 and 12)

enum {
    NONCE_BYTES = crypto_aead_chacha20poly1305_ietf_NPUBBYTES
};

static void encode_nonce(uint64_t nonce, uint8_t bytes[NONCE_BYTES]) {
    rt_buffer out = rt_fixed(bytes, NONCE_BYTES);
    rt_put_uint(&out, 0, 4);
    rt_put_uint(&out, nonce, 8);
}

void rt_encrypt(const uint8_t key[RT_KEY_BYTES], uint64_t nonce, rtk_bytes ad, rtk_bytes plaintext,
                uint8_t *ciphertext) {
    uint8_t encoded[NONCE_BYTES];
    encode_nonce(nonce, encoded);
    crypto_aead_chacha20poly1305_ietf_encrypt(ciphertext, NULL, plaintext.data, plaintext.size,
                                              ad.data, ad.size, NULL, encoded, key);
}

bool rt_decrypt(const uint8_t key[RT_KEY_BYTES], uint64_t nonce, rtk_bytes ad, rtk_bytes ciphertext,
                uint8_t *plaintext) {
    uint8_t encoded[NONCE_BYTES];
    encode_nonce(nonce, encoded);
    return crypto_aead_chacha20poly1305_ietf_decrypt(plaintext, NULL, NULL, ciphertext.data,
                                                     ciphertext.size, ad.data, ad.size, encoded,
                                                     key) == 0;
}

// `first` may be the chaining key.
static void hkdf(const uint8_t *chaining_key, rtk_bytes material, uint8_t *first, uint8_t *second) {
    uint8_t temp_key[RT_KEY_BYTES], block[RT_KEY_BYTES + 1];
    crypto_auth_hmacsha256(temp_key, material.data, material.size, chaining_key);
    crypto_auth_hmacsha256(block, &(uint8_t){1}, 1, temp_key);
    block[RT_KEY_BYTES] = 2;
    crypto_auth_hmacsha256(second, block, sizeof block, temp_key);
    memcpy(first, block, RT_KEY_BYTES);
    sodium_memzero(temp_key, sizeof temp_key);
    sodium_memzero(block, sizeof block);
}

// ---- The symmetric state (5.2)

static void mix_hash(rt_noise *noise, rtk_bytes data) {
    crypto_hash_sha256_state hash;
    crypto_hash_sha256_init(&hash);
    crypto_hash_sha256_update(&hash, noise->h, sizeof noise->h);
    crypto_hash_sha256_update(&hash, data.data, data.size);
    crypto_hash_sha256_final(&hash, noise->h);
}

static bool encrypt_and_hash(rt_noise *noise, rtk_bytes plaintext, rt_buffer *out) {
    size_t size = plaintext.size + (noise->has_key ? RT_TAG_BYTES : 0);
    uint8_t *ciphertext = rt_buffer_add(out, size);
    if (!ciphertext) {
        return false;
    }
    if (noise->has_key) {
        rt_encrypt(noise->k, noise->n++, (rtk_bytes){noise->h, RT_KEY_BYTES}, plaintext,
                   ciphertext);
    } else if (size) {
        memcpy(ciphertext, plaintext.data, size);
    }
    mix_hash(noise, (rtk_bytes){ciphertext, size});
    return true;
}

static bool decrypt_and_hash(rt_noise *noise, rt_reader *in, uint8_t *plaintext, size_t size) {
    rtk_bytes ciphertext = {.size = size + (noise->has_key ? RT_TAG_BYTES : 0)};
    ciphertext.data = rt_get_bytes(in, ciphertext.size);
    if (!ciphertext.data ||
        (noise->has_key && !rt_decrypt(noise->k, noise->n++, (rtk_bytes){noise->h, RT_KEY_BYTES},
                                       ciphertext, plaintext))) {
        return false;
    }
    if (!noise->has_key && size) {
        memcpy(plaintext, ciphertext.data, size);
    }
    mix_hash(noise, ciphertext);
    return true;
}

void rt_noise_split(const rt_noise *noise, uint8_t send_key[RT_KEY_BYTES],
                    uint8_t receive_key[RT_KEY_BYTES]) {
    hkdf(noise->ck, (rtk_bytes){0}, noise->is_initiator ? send_key : receive_key,
         noise->is_initiator ? receive_key : send_key);
}

// ---- The handshake state (5.3)

void rt_noise_start(rt_noise *noise, bool is_initiator, rtk_bytes prologue,
                    const rtk_udp_secret_key *ephemeral) {
    *noise = (rt_noise){.is_initiator = is_initiator};
    noise->e.secret = *ephemeral;
    noise->e.public = rtk_udp_server_key(ephemeral);
    memcpy(noise->h, protocol_name, RT_KEY_BYTES);
    memcpy(noise->ck, protocol_name, RT_KEY_BYTES);
    mix_hash(noise, prologue);
}

// A token's first letter is the initiator's key, and its second the responder's.
static bool mix_shared_secret(rt_noise *noise, const rt_key_pair *s, token next) {
    const rt_key_pair *own = next == (noise->is_initiator ? SE : ES) ? s : &noise->e;
    const rtk_udp_public_key *remote =
        next == (noise->is_initiator ? ES : SE) ? &noise->rs : &noise->re;
    uint8_t shared[RT_KEY_BYTES];
    bool is_valid = crypto_scalarmult_curve25519(shared, own->secret.bytes, remote->bytes) == 0;
    if (is_valid) {
        hkdf(noise->ck, (rtk_bytes){shared, sizeof shared}, noise->ck, noise->k);
        noise->n = 0;
        noise->has_key = true;
    }
    sodium_memzero(shared, sizeof shared);
    return is_valid;
}

bool rt_noise_write(rt_noise *noise, const rt_key_pair *s, rtk_bytes payload, rt_buffer *out) {
    bool ok = true;
    for (const token *next = pattern[noise->messages++]; ok && *next != END; next++) {
        if (*next == E) {
            rt_put_bytes(out, noise->e.public.bytes, RT_KEY_BYTES);
            mix_hash(noise, (rtk_bytes){noise->e.public.bytes, RT_KEY_BYTES});
        } else if (*next == S) {
            ok = encrypt_and_hash(noise, (rtk_bytes){s->public.bytes, RT_KEY_BYTES}, out);
        } else {
            ok = mix_shared_secret(noise, s, *next);
        }
    }
    return ok && encrypt_and_hash(noise, payload, out);
}

static bool read_ephemeral(rt_noise *noise, rt_reader *in) {
    const uint8_t *key = rt_get_bytes(in, RT_KEY_BYTES);
    if (key) {
        memcpy(noise->re.bytes, key, RT_KEY_BYTES);
        mix_hash(noise, (rtk_bytes){key, RT_KEY_BYTES});
    }
    return key != NULL;
}

bool rt_noise_read(rt_noise *noise, const rt_key_pair *s, rt_reader *in, uint8_t *payload,
                   size_t payload_size) {
    bool ok = true;
    for (const token *next = pattern[noise->messages++]; ok && *next != END; next++) {
        ok = *next == E   ? read_ephemeral(noise, in)
             : *next == S ? decrypt_and_hash(noise, in, noise->rs.bytes, RT_KEY_BYTES)
                          : mix_shared_secret(noise, s, *next);
    }
    return ok && decrypt_and_hash(noise, in, payload, payload_size);
}
