// Keys, tokens and seeds that are derived from a secret without revealing it.
#include "world/secrets.h"

#include "world/bytes.h"

static uint64_t rotate(uint64_t word, unsigned bits) {
    return word << bits | word >> (64 - bits);
}

static void mix(uint64_t state[4], int rounds) {
    for (int half = 0; half < 2 * rounds; half++) {
        uint64_t *first = &state[half % 2 ? 2 : 0];
        uint64_t *second = &state[half % 2 ? 0 : 2];
        *first += state[1];
        *second += state[3];
        state[1] = rotate(state[1], half % 2 ? 17 : 13) ^ *first;
        state[3] = rotate(state[3], half % 2 ? 21 : 16) ^ *second;
        *first = rotate(*first, 32);
    }
}

uint64_t rt_keyed_hash(uint64_t key_low, uint64_t key_high, rtk_bytes message) {
    uint64_t state[4] = {
        key_low ^ UINT64_C(0x736f6d6570736575), key_high ^ UINT64_C(0x646f72616e646f6d),
        key_low ^ UINT64_C(0x6c7967656e657261), key_high ^ UINT64_C(0x7465646279746573)};
    rt_reader in = rt_reading(message.data, message.size);
    for (bool last = false; !last;) {
        last = in.left < 8;
        uint64_t word = rt_get_uint(&in, last ? in.left : 8);
        word |= last ? (uint64_t)message.size << 56 : 0;
        state[3] ^= word;
        mix(state, 2);
        state[0] ^= word;
    }
    state[2] ^= 0xff;
    mix(state, 4);
    return state[0] ^ state[1] ^ state[2] ^ state[3];
}

uint64_t rt_derive(uint64_t secret, const char *purpose, uint64_t number) {
    uint64_t derived =
        rt_keyed_hash(secret, number, (rtk_bytes){(const uint8_t *)purpose, strlen(purpose)});
    return derived ? derived : 1;
}
