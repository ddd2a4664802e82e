// What bounds the engine's memory and its time: tables of a fixed size, and rate limits.
#include "udp/address.h"
#include "udp/state.h"

#include <sodium.h>

enum {
    PER_ADDRESS = 32, // above most parties behind one router, and half of the largest match
    PER_LOOPBACK = RTK_MAX_PLAYERS + RTK_MAX_SPECTATORS,
    // An address may make twice its limit of handshakes at once, and its limit in this time.
    ADDRESS_PERIOD_US = 8000000,
    WRONG_PASSWORD_US = 1000000,
    HANDSHAKE_US = 5000, // of all addresses together
    HANDSHAKE_BURST = 256,
};

void *rt_table_find(const rt_table *table, const rtk_address *address) {
    for (uint32_t i = 0; i < table->count; i++) {
        if (rt_same_address(table->items[i], address)) {
            return table->items[i];
        }
    }
    return NULL;
}

void *rt_table_add(rt_engine *engine, rt_table *table, const rtk_address *address) {
    rtk_address *item =
        table->count < RTK_UDP_MAX_PEERS ? rt_alloc(&engine->memory, table->item_bytes) : NULL;
    if (item) {
        *item = *address;
        table->items[table->count++] = item;
    }
    return item;
}

void rt_table_remove(rt_engine *engine, rt_table *table, void *item) {
    uint32_t index = 0;
    while (table->items[index] != item) {
        index++;
    }
    table->items[index] = table->items[--table->count];
    sodium_memzero(item, table->item_bytes);
    rt_free(&engine->memory, item, table->item_bytes);
}

uint32_t rt_address_limit(const rt_engine *engine, const rtk_address *address) {
    return engine->max_per_address   ? engine->max_per_address
           : rt_is_loopback(address) ? PER_LOOPBACK
                                     : PER_ADDRESS;
}

// Addresses share buckets by a keyed hash, so they take no memory and can't choose to collide.
static uint64_t *bucket_of(rt_engine *engine, const rtk_address *address) {
    rtk_address network = rt_network_of(address);
    uint8_t hash[crypto_shorthash_BYTES];
    crypto_shorthash(hash, network.bytes, sizeof network.bytes, engine->bucket_key);
    return &engine->bucket_busy_until_us[(hash[0] | hash[1] << 8) % RT_RATE_BUCKETS];
}

static uint64_t charged(const rt_engine *engine, uint64_t busy_until_us, uint64_t cost_us) {
    return (busy_until_us > engine->now_us ? busy_until_us : engine->now_us) + cost_us;
}

bool rt_may_compute(rt_engine *engine, const rtk_address *address) {
    uint32_t limit = rt_address_limit(engine, address);
    uint64_t *bucket = bucket_of(engine, address);
    uint64_t own_us =
        charged(engine, *bucket, ADDRESS_PERIOD_US / (limit > PER_ADDRESS ? limit : PER_ADDRESS));
    uint64_t all_us = charged(engine, engine->busy_until_us, HANDSHAKE_US);
    if (own_us > engine->now_us + 2 * ADDRESS_PERIOD_US ||
        all_us > engine->now_us + HANDSHAKE_BURST * HANDSHAKE_US) {
        return false;
    }
    *bucket = own_us;
    engine->busy_until_us = all_us;
    return true;
}

void rt_count_wrong_password(rt_engine *engine, const rtk_address *address) {
    uint64_t *bucket = bucket_of(engine, address);
    *bucket = charged(engine, *bucket, WRONG_PASSWORD_US);
}
