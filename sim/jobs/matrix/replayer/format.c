// Writes and reads the replayer's chunks. docs/comparing-platforms.md has their form.
#include "format.h"

enum {
    JOINED_GAP_BYTES = 4 // equal bytes that cost less to repeat than to skip
};

static void put_blob(rt_buffer *out, rtk_bytes blob) {
    rt_put_varint(out, blob.size);
    rt_put_bytes(out, blob.data, blob.size);
}

static rtk_bytes get_blob(rt_reader *in) {
    uint64_t size = rt_get_varint(in);
    const uint8_t *data = rt_get_bytes(in, size);
    return (rtk_bytes){data, data ? (size_t)size : 0};
}

static bool is_closed(rtk_bytes texts) {
    return texts.size == 0 || texts.data[texts.size - 1] == 0;
}

void replayer_put_terms(rt_buffer *out, const replayer_terms *terms) {
    put_blob(out, terms->settings);
    put_blob(out, terms->ignored);
    put_blob(out, terms->left_out);
}

bool replayer_get_terms(const rtk_trace *trace, replayer_terms *terms) {
    rtk_bytes chunk = rtk_trace_find_chunk(trace, REPLAYER_TERMS_CHUNK);
    rt_reader in = rt_reading(chunk.data, chunk.size);
    terms->settings = get_blob(&in);
    terms->ignored = get_blob(&in);
    terms->left_out = get_blob(&in);
    return !in.failed && is_closed(terms->settings) && is_closed(terms->ignored);
}

const char *replayer_setting(const replayer_terms *terms, const char *key) {
    for (rt_reader in = rt_reading(terms->settings.data, terms->settings.size); in.left;) {
        bool is_wanted = strcmp(rt_get_text(&in), key) == 0;
        const char *value = rt_get_text(&in);
        if (is_wanted) {
            return value;
        }
    }
    return NULL;
}

// "ships.x", "ships[].x" and "ships[*].x" all cover "ships[2].x", and so does "ships".
static bool covers(const char *pattern, const char *field) {
    while (*(pattern += strspn(pattern, " \t"))) {
        size_t any_index = !strncmp(pattern, "[]", 2) ? 2 : !strncmp(pattern, "[*]", 3) ? 3 : 0;
        if (*field == '[' && (any_index || *pattern != '[') && strchr(field, ']')) {
            field = strchr(field, ']') + 1;
            pattern += any_index;
        } else if (*pattern++ != *field++) {
            return false;
        }
    }
    return *field == '\0' || *field == '.' || *field == '[';
}

bool replayer_ignores(const replayer_terms *terms, const char *field) {
    for (rt_reader in = rt_reading(terms->ignored.data, terms->ignored.size); in.left;) {
        if (covers(rt_get_text(&in), field)) {
            return true;
        }
    }
    return false;
}

replayer_head replayer_own_head(replayer_way way, const char *state_type) {
    struct aligned {
        char first;
        int64_t second;
    };
    struct packed {
        bool first : 1;
        unsigned second : 5;
    };
    enum small {
        ONLY
    };
    const size_t sizes[] = {sizeof(void *),     sizeof(long),           sizeof(wchar_t),
                            sizeof(enum small), sizeof(struct aligned), sizeof(struct packed)};
    const uint16_t one = 1;
    replayer_head head = {way, *(const uint8_t *)&one == 0, 0, state_type ? state_type : ""};
    for (size_t i = 0; i < RTK_COUNT_(sizes); i++) {
        head.sizes = head.sizes << 8 | sizes[i];
    }
    return head;
}

void replayer_put_head(rt_buffer *out, const replayer_head *head) {
    rt_put_varint(out, head->way);
    rt_put_varint(out, head->is_big_endian);
    rt_put_varint(out, head->sizes);
    rt_put_text(out, head->state_type);
}

replayer_head replayer_get_head(rt_reader *in) {
    replayer_head head = {.way = (replayer_way)rt_get_below(in, REPLAYER_BY_FIELDS_AND_SAVES + 1)};
    head.is_big_endian = rt_get_below(in, 2);
    head.sizes = rt_get_varint(in);
    head.state_type = rt_get_text(in);
    return head;
}

void replayer_put_moment(rt_buffer *out, const replayer_moment *moment) {
    rt_put_varint(out, moment->machine);
    rt_put_varint(out, moment->tick);
    rt_put_text(out, moment->code);
    rt_put_uint(out, moment->hash, 8);
    rt_put_text(out, moment->world);
    put_blob(out, moment->delta);
}

replayer_moment replayer_get_moment(rt_reader *in) {
    replayer_moment moment = {.machine = rt_get_below(in, RTK_TRACE_MAX_MACHINES)};
    moment.tick = (uint32_t)rt_get_varint(in);
    moment.code = rt_get_text(in);
    moment.hash = rt_get_uint(in, 8);
    moment.world = rt_get_text(in);
    moment.delta = get_blob(in);
    return moment;
}

static bool resize(rt_buffer *save, size_t size) {
    save->size = size < save->size ? size : save->size;
    return size == 0 || rt_buffer_reach(save, size);
}

void replayer_put_delta(rt_buffer *out, rt_buffer *save, rtk_bytes next) {
    if (save->size == next.size && (!next.size || !memcmp(save->data, next.data, next.size))) {
        return;
    }
    if (!resize(save, next.size)) {
        return;
    }
    rt_put_varint(out, next.size);
    for (size_t done = 0, at = 0; at < next.size; at++) {
        if (save->data[at] == next.data[at]) {
            continue;
        }
        size_t start = at, end = at + 1;
        for (; at < next.size && at < end + JOINED_GAP_BYTES; at++) {
            end = save->data[at] == next.data[at] ? end : at + 1;
        }
        rt_put_varint(out, start - done);
        put_blob(out, (rtk_bytes){next.data + start, end - start});
        memcpy(save->data + start, next.data + start, end - start);
        done = end;
        at = end - 1;
    }
}

bool replayer_apply_delta(rt_buffer *save, rtk_bytes delta) {
    rt_reader in = rt_reading(delta.data, delta.size);
    if (delta.size && !resize(save, rt_get_below(&in, RTK_MAX_SAVE_BYTES + 1))) {
        return false;
    }
    for (size_t at = 0; in.left && !in.failed;) {
        at += rt_get_below(&in, save->size - at);
        rtk_bytes run = get_blob(&in);
        if (run.size == 0 || run.size > save->size - at) {
            return false;
        }
        memcpy(save->data + at, run.data, run.size);
        at += run.size;
    }
    return !in.failed;
}
