// Repeating the datagrams that closed a machine's connections.
#include "machine/farewell.h"

// If all are lost, the peer finds out by its timeout.
enum {
    REPEATS = 12,
    BETWEEN_REPEATS_US = 40000
};

typedef struct goodbye {
    rtk_address to;
    uint8_t repeats_left, size;
    uint8_t bytes[14];
} goodbye;

void rt_farewell_keep(rt_farewell *farewell, uint64_t now_us, const rtk_address *to,
                      rtk_bytes datagram) {
    goodbye kept = {*to, REPEATS, (uint8_t)datagram.size, {0}};
    if (datagram.size <= sizeof kept.bytes) {
        memcpy(kept.bytes, datagram.data, datagram.size);
        rt_put_bytes(&farewell->datagrams, &kept, sizeof kept);
        farewell->sent_at_us = now_us;
    }
}

void rt_farewell_repeat(rt_farewell *farewell, uint64_t now_us, const rt_transport *transport) {
    if (now_us - farewell->sent_at_us < BETWEEN_REPEATS_US) {
        return;
    }
    farewell->sent_at_us = now_us;
    goodbye *goodbyes = RT_ITEMS(farewell->datagrams, goodbye);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < RT_COUNT(farewell->datagrams, goodbye); i++) {
        goodbye next = goodbyes[i];
        transport->send(transport->context, &next.to, (rtk_bytes){next.bytes, next.size});
        if (--next.repeats_left) {
            goodbyes[kept++] = next;
        }
    }
    farewell->datagrams.size = kept * sizeof(goodbye);
}
