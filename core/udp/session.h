// The keys that a handshake gives, and the records that they protect. A record is a 32-bit counter,
// which is the cipher's nonce, and then a Noise transport message.
#ifndef RETICK_UDP_SESSION_H
#define RETICK_UDP_SESSION_H

#include "udp/noise.h"

enum {
    RT_COUNTER_BYTES = 4,
    RT_RECORD_OVERHEAD_BYTES = RT_COUNTER_BYTES + RT_TAG_BYTES,
    RT_REPLAY_WINDOW = 1024,
    RT_RECENT_TAGS = 64,
};

// The counters between these two are for the machine's datagrams.
#define RT_CREDENTIALS_COUNTER UINT32_C(0)
#define RT_GOODBYE_COUNTER UINT32_MAX

typedef struct rt_session {
    bool is_open;
    uint8_t send_key[RT_KEY_BYTES], receive_key[RT_KEY_BYTES];
    uint32_t sent, newest_received;
    uint64_t received[RT_REPLAY_WINDOW / 64]; // a ring of bits, by counter
    uint32_t recent_tags[RT_RECENT_TAGS];     // a ring of the ends of the records that were sent
    rtk_address local;                        // where the peer reached us, if it opened the session
} rt_session;

// For the two fixed counters. The caller never uses one of them for two different plaintexts.
void rt_seal_once(const rt_session *session, uint32_t counter, rtk_bytes plaintext, rt_buffer *out);
bool rt_open_once(const rt_session *session, uint32_t counter, rt_reader record, uint8_t *plaintext,
                  size_t size);

// False once the counters have run out.
bool rt_seal(rt_session *session, rtk_bytes plaintext, rt_buffer *out);
// False, and nothing changes, for a record that is altered, repeated or older than the window. The
// record has at least RT_RECORD_OVERHEAD_BYTES, and the plaintext is that much shorter.
bool rt_open(rt_session *session, rt_reader record, uint8_t *plaintext);

// The last four bytes of a record, which only those who saw it can know.
uint32_t rt_tag_of(rtk_bytes record);
bool rt_sent_recently(const rt_session *session, uint32_t tag);

#endif
