// Seals and opens records, and refuses those that are replayed.
#include "udp/session.h"

void rt_seal_once(const rt_session *session, uint32_t counter, rtk_bytes plaintext,
                  rt_buffer *out) {
    rt_put_uint(out, counter, RT_COUNTER_BYTES);
    uint8_t *ciphertext = rt_buffer_add(out, plaintext.size + RT_TAG_BYTES);
    if (ciphertext) {
        rt_encrypt(session->send_key, counter, (rtk_bytes){0}, plaintext, ciphertext);
    }
}

bool rt_open_once(const rt_session *session, uint32_t counter, rt_reader record, uint8_t *plaintext,
                  size_t size) {
    return session->is_open && record.left == size + RT_RECORD_OVERHEAD_BYTES &&
           rt_get_uint(&record, RT_COUNTER_BYTES) == counter &&
           rt_decrypt(session->receive_key, counter, (rtk_bytes){0},
                      (rtk_bytes){record.at, record.left}, plaintext);
}

bool rt_seal(rt_session *session, rtk_bytes plaintext, rt_buffer *out) {
    if (session->sent + 1 == RT_GOODBYE_COUNTER) {
        return false;
    }
    uint32_t index = session->sent++ % RT_RECENT_TAGS;
    rt_seal_once(session, session->sent, plaintext, out);
    session->recent_tags[index] = rt_tag_of((rtk_bytes){out->data, out->size});
    return true;
}

static uint64_t *word_of(rt_session *session, uint32_t counter) {
    return &session->received[counter % RT_REPLAY_WINDOW / 64];
}

static uint64_t bit_of(uint32_t counter) {
    return UINT64_C(1) << counter % 64;
}

static bool is_fresh(rt_session *session, uint32_t counter) {
    return counter > session->newest_received ||
           (session->newest_received - counter < RT_REPLAY_WINDOW &&
            !(*word_of(session, counter) & bit_of(counter)));
}

static void remember(rt_session *session, uint32_t counter) {
    if (counter > session->newest_received) {
        uint32_t skipped = counter - session->newest_received;
        for (uint32_t i = 1; i < skipped && i < RT_REPLAY_WINDOW; i++) {
            *word_of(session, counter - i) &= ~bit_of(counter - i);
        }
        session->newest_received = counter;
    }
    *word_of(session, counter) |= bit_of(counter);
}

bool rt_open(rt_session *session, rt_reader record, uint8_t *plaintext) {
    rt_reader header = record;
    uint32_t counter = (uint32_t)rt_get_uint(&header, RT_COUNTER_BYTES);
    if (counter == RT_CREDENTIALS_COUNTER || counter == RT_GOODBYE_COUNTER ||
        !is_fresh(session, counter) ||
        !rt_open_once(session, counter, record, plaintext,
                      record.left - RT_RECORD_OVERHEAD_BYTES)) {
        return false;
    }
    remember(session, counter);
    return true;
}

uint32_t rt_tag_of(rtk_bytes record) {
    rt_reader end = rt_reading(record.data + record.size - 4, 4);
    return (uint32_t)rt_get_uint(&end, 4);
}

bool rt_sent_recently(const rt_session *session, uint32_t tag) {
    for (uint32_t i = 0; i < RT_RECENT_TAGS && i < session->sent; i++) {
        if (session->recent_tags[i] == tag) {
            return true;
        }
    }
    return false;
}
