// Resends the datagrams that closed a machine's connections.
#include "machine/close_resender.h"

#include "net/probe.h"

// If all are lost, the peer finds out by its timeout.
enum {
    REPEATS = 12,
    BETWEEN_REPEATS_US = 40000
};

typedef struct close_datagram {
    rtk_address to;
    uint8_t repeats_left, size;
    uint8_t bytes[RT_PROBE_BYTES]; // a redirect is the largest
} close_datagram;

void rt_close_resender_add(rt_close_resender *close_resender, uint64_t now_us,
                           const rtk_address *to, rtk_bytes datagram) {
    close_datagram kept = {*to, REPEATS, (uint8_t)datagram.size, {0}};
    if (datagram.size <= sizeof kept.bytes) {
        memcpy(kept.bytes, datagram.data, datagram.size);
        rt_put_bytes(&close_resender->datagrams, &kept, sizeof kept);
        close_resender->sent_at_us = now_us;
    }
}

void rt_close_resender_update(rt_close_resender *close_resender, uint64_t now_us,
                              const rt_transport *transport) {
    if (now_us - close_resender->sent_at_us < BETWEEN_REPEATS_US) {
        return;
    }
    close_resender->sent_at_us = now_us;
    close_datagram *pending = RT_ITEMS(close_resender->datagrams, close_datagram);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < RT_COUNT(close_resender->datagrams, close_datagram); i++) {
        close_datagram next = pending[i];
        transport->send(transport->context, &next.to, (rtk_bytes){next.bytes, next.size});
        if (--next.repeats_left) {
            pending[kept++] = next;
        }
    }
    close_resender->datagrams.size = kept * sizeof(close_datagram);
}
