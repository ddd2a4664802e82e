// Resends the datagrams that closed a machine's connections, as nobody acknowledges them.
#ifndef RETICK_MACHINE_CLOSE_RESENDER_H
#define RETICK_MACHINE_CLOSE_RESENDER_H

#include "net/wire.h"

typedef struct rt_close_resender {
    rt_buffer datagrams;
    uint64_t sent_at_us;
} rt_close_resender;

void rt_close_resender_add(rt_close_resender *close_resender, uint64_t now_us,
                           const rtk_address *to, rtk_bytes datagram);
void rt_close_resender_update(rt_close_resender *close_resender, uint64_t now_us,
                              const rt_transport *transport);

#endif
