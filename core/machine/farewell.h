// Repeating the datagrams that closed a machine's connections, as nobody acknowledges them.
#ifndef RETICK_MACHINE_FAREWELL_H
#define RETICK_MACHINE_FAREWELL_H

#include "net/wire.h"

typedef struct rt_farewell {
    rt_buffer datagrams;
    uint64_t sent_at_us;
} rt_farewell;

void rt_farewell_keep(rt_farewell *farewell, uint64_t now_us, const rtk_address *to,
                      rtk_bytes datagram);
void rt_farewell_repeat(rt_farewell *farewell, uint64_t now_us, const rt_transport *transport);

#endif
