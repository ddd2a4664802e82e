// CPace, on libsodium's ristretto255 group. Section numbers are the specification's.
#include "udp/cpace.h"

#include <sodium.h>

#define DOMAIN_NAME "CPaceRistretto255"
#define TEXT(literal) ((rtk_bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

enum {
    HASH_BLOCK_BYTES = 128
};

// One argument of lv_cat (6.3). Returns how many bytes that hashed.
static size_t hash_with_length(crypto_hash_sha512_state *hash, rtk_bytes bytes) {
    uint8_t storage[10];
    rt_buffer length = rt_fixed(storage, sizeof storage);
    rt_put_varint(&length, bytes.size);
    crypto_hash_sha512_update(hash, length.data, length.size);
    crypto_hash_sha512_update(hash, bytes.data, bytes.size);
    return length.size + bytes.size;
}

// 8.1 and 8.3
void rt_cpace_start(rt_cpace *cpace, const rt_cpace_inputs *inputs) {
    static const uint8_t zeroes[HASH_BLOCK_BYTES];
    crypto_hash_sha512_state hash;
    crypto_hash_sha512_init(&hash);
    size_t used = 1 + hash_with_length(&hash, TEXT(DOMAIN_NAME));
    used += hash_with_length(&hash, inputs->password);
    hash_with_length(&hash, (rtk_bytes){zeroes, used < sizeof zeroes ? sizeof zeroes - used : 0});
    hash_with_length(&hash, inputs->channel);
    hash_with_length(&hash, inputs->session);
    uint8_t digest[crypto_hash_sha512_BYTES], generator[RT_SHARE_BYTES];
    crypto_hash_sha512_final(&hash, digest);
    crypto_core_ristretto255_from_hash(generator, digest);
    cpace->scalar[sizeof cpace->scalar - 1] &= 0x0f; // the group has 252 bits
    if (crypto_scalarmult_ristretto255(cpace->share, cpace->scalar, generator) != 0) {
        memset(cpace->share, 0, sizeof cpace->share); // which the other side refuses
    }
    sodium_memzero(digest, sizeof digest);
    sodium_memzero(generator, sizeof generator);
}

// 7.2
bool rt_cpace_finish(const rt_cpace *cpace, const rt_cpace_inputs *inputs, bool is_initiator,
                     const uint8_t other_share[RT_SHARE_BYTES], uint8_t key[RT_CPACE_KEY_BYTES]) {
    uint8_t shared[RT_SHARE_BYTES];
    // This fails for an invalid encoding, and if the result is the neutral element.
    if (crypto_scalarmult_ristretto255(shared, cpace->scalar, other_share) != 0) {
        return false;
    }
    rtk_bytes own = {cpace->share, RT_SHARE_BYTES}, other = {other_share, RT_SHARE_BYTES};
    crypto_hash_sha512_state hash;
    crypto_hash_sha512_init(&hash);
    hash_with_length(&hash, TEXT(DOMAIN_NAME "_ISK"));
    hash_with_length(&hash, inputs->session);
    hash_with_length(&hash, (rtk_bytes){shared, sizeof shared});
    hash_with_length(&hash, is_initiator ? own : other);
    hash_with_length(&hash, inputs->initiator_data);
    hash_with_length(&hash, is_initiator ? other : own);
    hash_with_length(&hash, inputs->responder_data);
    crypto_hash_sha512_final(&hash, key);
    sodium_memzero(shared, sizeof shared);
    return true;
}
