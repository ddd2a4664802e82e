// Writes and reads the chunks of the replayer in core/replayer.
#include "trace/chunks.h"

#include <retick/replayer_format.h>

enum {
    MAX_VARINT_BYTES = 10,
    JOINED_GAP_BYTES = 4, // a shorter run of equal bytes costs less to repeat than to skip
};

static void put_varint(rtk_replayer_sink sink, uint64_t value) {
    uint8_t bytes[MAX_VARINT_BYTES];
    rt_buffer out = rt_fixed(bytes, sizeof bytes);
    rt_put_varint(&out, value);
    sink.append(sink.context, (rtk_bytes){bytes, out.size});
}

static void put_hash(rtk_replayer_sink sink, uint64_t hash) {
    uint8_t bytes[sizeof hash];
    rt_buffer out = rt_fixed(bytes, sizeof bytes);
    rt_put_uint(&out, hash, sizeof hash);
    sink.append(sink.context, (rtk_bytes){bytes, sizeof bytes});
}

static void put_text(rtk_replayer_sink sink, const char *text) {
    text = text ? text : "";
    sink.append(sink.context, (rtk_bytes){(const uint8_t *)text, strlen(text) + 1});
}

static void put_blob(rtk_replayer_sink sink, rtk_bytes blob) {
    put_varint(sink, blob.size);
    if (blob.size) {
        sink.append(sink.context, blob);
    }
}

static bool is_terminated(rtk_bytes texts) {
    return texts.size == 0 || texts.data[texts.size - 1] == 0;
}

static void advance(rtk_replayer_reader *reader, const rt_reader *in) {
    reader->rest = (rtk_bytes){in->at, in->left};
    reader->failed |= in->failed;
}

// ---- The configuration

void rtk_replayer_write_config(rtk_replayer_sink sink, const rtk_replayer_config *config) {
    put_blob(sink, config->settings);
    put_blob(sink, config->ignored);
    put_blob(sink, config->masks);
}

bool rtk_replayer_read_config(const rtk_trace *trace, rtk_replayer_config *config) {
    rtk_bytes chunk = rtk_trace_find_chunk(trace, RTK_REPLAYER_CONFIG_CHUNK);
    rt_reader in = rt_reading(chunk.data, chunk.size);
    config->settings = rt_get_sized(&in);
    config->ignored = rt_get_sized(&in);
    config->masks = rt_get_sized(&in);
    return !in.failed && is_terminated(config->settings) && is_terminated(config->ignored);
}

const char *rtk_replayer_setting(const rtk_replayer_config *config, const char *key) {
    for (rt_reader in = rt_reading(config->settings.data, config->settings.size); in.left;) {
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

bool rtk_replayer_ignores(const rtk_replayer_config *config, const char *field) {
    for (rt_reader in = rt_reading(config->ignored.data, config->ignored.size); in.left;) {
        if (covers(rt_get_text(&in), field)) {
            return true;
        }
    }
    return false;
}

// ---- Results

rtk_replayer_header rtk_replayer_native_header(rtk_replayer_method method, const char *state_type) {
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
    rtk_replayer_header header = {method, *(const uint8_t *)&one == 0, 0,
                                  state_type ? state_type : ""};
    for (size_t i = 0; i < RTK_COUNT_(sizes); i++) {
        header.sizes = header.sizes << 8 | sizes[i];
    }
    return header;
}

void rtk_replayer_write_header(rtk_replayer_sink sink, const rtk_replayer_header *header) {
    put_varint(sink, header->method);
    put_varint(sink, header->is_big_endian);
    put_varint(sink, header->sizes);
    put_text(sink, header->state_type);
}

rtk_replayer_header rtk_replayer_read_header(rtk_replayer_reader *reader) {
    rt_reader in = rt_reading(reader->rest.data, reader->rest.size);
    rtk_replayer_header header = {
        .method = (rtk_replayer_method)rt_get_below(&in, RTK_REPLAYER_BY_FIELDS_AND_SAVES + 1)};
    header.is_big_endian = rt_get_below(&in, 2);
    header.sizes = rt_get_varint(&in);
    header.state_type = rt_get_text(&in);
    advance(reader, &in);
    return header;
}

void rtk_replayer_write_checkpoint(rtk_replayer_sink sink,
                                   const rtk_replayer_checkpoint *checkpoint) {
    put_varint(sink, checkpoint->machine);
    put_varint(sink, checkpoint->tick);
    put_text(sink, checkpoint->code);
    put_hash(sink, checkpoint->hash);
    put_text(sink, checkpoint->world);
    put_blob(sink, checkpoint->delta);
}

rtk_replayer_checkpoint rtk_replayer_read_checkpoint(rtk_replayer_reader *reader) {
    rt_reader in = rt_reading(reader->rest.data, reader->rest.size);
    rtk_replayer_checkpoint checkpoint = {.machine = rt_get_below(&in, RTK_TRACE_MAX_MACHINES)};
    checkpoint.tick = (uint32_t)rt_get_varint(&in);
    checkpoint.code = rt_get_text(&in);
    checkpoint.hash = rt_get_uint(&in, sizeof checkpoint.hash);
    checkpoint.world = rt_get_text(&in);
    checkpoint.delta = rt_get_sized(&in);
    advance(reader, &in);
    return checkpoint;
}

// ---- Deltas
//
// A delta is the new size, followed by pairs of a number of bytes to skip and a blob to copy.

static bool is_changed(rtk_bytes before, rtk_bytes after, size_t at) {
    return after.data[at] != (at < before.size ? before.data[at] : 0);
}

void rtk_replayer_write_delta(rtk_replayer_sink sink, rtk_bytes before, rtk_bytes after) {
    if (before.size == after.size &&
        (!after.size || !memcmp(before.data, after.data, after.size))) {
        return;
    }
    put_varint(sink, after.size);
    for (size_t done = 0, at = 0; at < after.size; at++) {
        if (!is_changed(before, after, at)) {
            continue;
        }
        size_t start = at, end = at + 1;
        for (; at < after.size && at < end + JOINED_GAP_BYTES; at++) {
            end = is_changed(before, after, at) ? at + 1 : end;
        }
        put_varint(sink, start - done);
        put_blob(sink, (rtk_bytes){after.data + start, end - start});
        done = end;
        at = end - 1;
    }
}

size_t rtk_replayer_size_after(rtk_bytes delta, size_t size_before) {
    rt_reader in = rt_reading(delta.data, delta.size);
    return delta.size ? rt_get_below(&in, RTK_MAX_SAVE_BYTES + 1) : size_before;
}

bool rtk_replayer_apply_delta(rtk_bytes delta, uint8_t *save, size_t size) {
    rt_reader in = rt_reading(delta.data, delta.size);
    if (delta.size && rt_get_varint(&in) != size) {
        return false;
    }
    for (size_t at = 0; in.left && !in.failed;) {
        at += rt_get_below(&in, size - at);
        rtk_bytes run = rt_get_sized(&in);
        if (run.size == 0 || run.size > size - at) {
            return false;
        }
        memcpy(save + at, run.data, run.size);
        at += run.size;
    }
    return !in.failed;
}
