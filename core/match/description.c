// What an adapter's `describe` says, as bytes that are the same on every platform, and comparing
// two.
#include "match/adapter.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

typedef enum entry_kind {
    ENTER,
    LEAVE,
    INTEGER,
    REAL
} entry_kind;

enum {
    DEEPEST_PATH = 64,
    PATH_BYTES = 256
};

// An ENTER with this bit instead of an index is followed by that many bytes, and needs no LEAVE.
#define BYTES_MARK (UINT64_C(1) << 62)

typedef struct recorder {
    rtk_visitor visitor;
    rt_buffer *out;
} recorder;

static void record(rtk_visitor *visitor, entry_kind kind, const char *name, uint64_t value) {
    rt_buffer *out = ((recorder *)visitor)->out;
    size_t length = name ? strlen(name) : 0;
    rt_put_varint(out, length * 4 + kind);
    rt_put_bytes(out, name, length);
    rt_put_uint(out, value, kind == LEAVE ? 0 : 8);
}

static void record_enter(rtk_visitor *visitor, const char *name, int index) {
    record(visitor, ENTER, name, (uint64_t)(index < 0 ? -1 : index));
}

static void record_leave(rtk_visitor *visitor) {
    record(visitor, LEAVE, NULL, 0);
}

static void record_integer(rtk_visitor *visitor, const char *name, int64_t value) {
    record(visitor, INTEGER, name, (uint64_t)value);
}

static void record_real(rtk_visitor *visitor, const char *name, double value) {
    record(visitor, REAL, name,
           isnan(value) ? UINT64_C(0x7ff8000000000000) : rt_load_uint(&value, sizeof value));
}

static void record_bytes(rtk_visitor *visitor, const char *name, const void *bytes, size_t size) {
    record(visitor, ENTER, name, BYTES_MARK | size);
    rt_put_bytes(((recorder *)visitor)->out, bytes, size);
}

void rt_record_description(const rtk_adapter *adapter, void *instance, rt_buffer *out) {
    recorder self = {{sizeof(rtk_visitor), record_enter, record_leave, record_integer, record_real,
                      record_bytes},
                     out};
    adapter->describe(instance, &self.visitor);
}

typedef struct cursor {
    rt_reader in;
    size_t bytes_read, bytes_left; // of the block of bytes that it is in
    size_t block_length;           // of that block's path
    uint32_t depth;
    size_t lengths[DEEPEST_PATH + 1]; // of the path, at each depth
    char path[PATH_BYTES];
    rtk_scalar value;
} cursor;

static cursor cursor_over(rt_described world, bool is_bytes) {
    rtk_bytes bytes = is_bytes ? world.saved : world.description;
    return (cursor){.in = rt_reading(bytes.data, bytes.size),
                    .bytes_left = is_bytes ? bytes.size : 0,
                    .block_length = strlen("bytes"),
                    .path = "bytes"};
}

// Puts a name after the path of the present depth, and returns the new length.
static size_t extend_path(cursor *self, const uint8_t *name, size_t length, int64_t index) {
    size_t used = self->lengths[self->depth < DEEPEST_PATH ? self->depth : DEEPEST_PATH];
    snprintf(self->path + used, PATH_BYTES - used, "%s%.*s", used && length ? "." : "",
             (int)(length < PATH_BYTES ? length : PATH_BYTES), length ? (const char *)name : "");
    used += strlen(self->path + used);
    if (index >= 0) {
        snprintf(self->path + used, PATH_BYTES - used, "[%lld]", (long long)index);
    }
    return used + strlen(self->path + used);
}

static bool next_field(cursor *self) {
    while (self->in.left) {
        if (self->bytes_left) {
            snprintf(self->path + self->block_length, PATH_BYTES - self->block_length, "[%zu]",
                     self->bytes_read++);
            self->bytes_left--;
            self->value = (rtk_scalar){RTK_KIND_UINT, .bits = rt_get_uint(&self->in, 1)};
            return true;
        }
        uint64_t head = rt_get_varint(&self->in);
        entry_kind kind = (entry_kind)(head % 4);
        const uint8_t *name = rt_get_bytes(&self->in, head / 4);
        uint64_t value = rt_get_uint(&self->in, kind == LEAVE ? 0 : 8);
        if (kind == LEAVE) {
            self->depth -= self->depth > 0;
            continue;
        }
        bool is_block = kind == ENTER && value >> 62 == 1;
        size_t length = extend_path(self, name, (size_t)(head / 4),
                                    kind == ENTER && !is_block ? (int64_t)value : -1);
        if (is_block) {
            self->bytes_read = 0;
            self->bytes_left = (size_t)(value - BYTES_MARK);
            self->block_length = length;
            continue;
        }
        if (kind != ENTER) {
            self->value =
                (rtk_scalar){kind == REAL ? RTK_KIND_DOUBLE : RTK_KIND_INT, .bits = value};
            rt_store_uint(&self->value.real, kind == REAL ? value : 0, sizeof(double));
            return true;
        }
        if (++self->depth <= DEEPEST_PATH) {
            self->lengths[self->depth] = length;
        }
    }
    return false;
}

static bool fits_float(rtk_scalar value) {
    return value.kind != RTK_KIND_DOUBLE || !isfinite(value.real) ||
           (value.real >= -FLT_MAX && value.real <= FLT_MAX &&
            (double)(float)value.real == value.real);
}

// A float reaches the visitor as a double. If the value fits a float, the float's bits are more
// useful.
static rtk_scalar as_float(rtk_scalar value) {
    if (value.kind == RTK_KIND_DOUBLE) {
        value.kind = RTK_KIND_FLOAT;
        value.bits = rt_load_uint(&(float){(float)value.real}, sizeof(float));
    }
    return value;
}

static bool report(const char *path, rtk_scalar left, rtk_scalar right, rt_difference_fn *each,
                   void *context) {
    bool floats = fits_float(left) && fits_float(right);
    rtk_difference difference = {
        .field = path, floats ? as_float(left) : left, floats ? as_float(right) : right};
    return each && each(context, &difference);
}

void rt_each_described_field(rt_described world, rt_difference_fn *each, void *context) {
    cursor fields = cursor_over(world, world.description.size == 0);
    while (next_field(&fields) &&
           report(fields.path, fields.value, (rtk_scalar){0}, each, context)) {
    }
}

static void skip_equal_bytes(cursor *a, cursor *b) {
    size_t most = a->bytes_left < b->bytes_left ? a->bytes_left : b->bytes_left, equal = 0;
    while (equal < most && a->in.at[equal] == b->in.at[equal]) {
        equal++;
    }
    rt_get_bytes(&a->in, equal);
    rt_get_bytes(&b->in, equal);
    a->bytes_left -= equal;
    b->bytes_left -= equal;
    a->bytes_read += equal;
    b->bytes_read += equal;
}

static bool comes_later(cursor ahead, const char *path) {
    while (next_field(&ahead)) {
        if (strcmp(ahead.path, path) == 0) {
            return true;
        }
    }
    return false;
}

bool rt_diff_described(rt_described left, rt_described right, rt_difference_fn *each,
                       void *context) {
    bool is_bytes = left.description.size == 0 || right.description.size == 0;
    cursor a = cursor_over(left, is_bytes);
    cursor b = cursor_over(right, is_bytes);
    for (bool found = false;;) {
        skip_equal_bytes(&a, &b);
        bool has_left = next_field(&a);
        bool has_right = next_field(&b);
        if (!has_left && !has_right) {
            return found;
        }
        if (!has_left || !has_right || strcmp(a.path, b.path) != 0) {
            // From a field that only one side has, the two no longer line up.
            bool only_left = has_left && !(has_right && comes_later(b, a.path));
            report(only_left ? a.path : b.path, only_left ? a.value : (rtk_scalar){0},
                   only_left ? (rtk_scalar){0} : b.value, each, context);
            return true;
        }
        if (a.value.kind != b.value.kind || a.value.bits != b.value.bits) {
            found = true;
            if (!report(a.path, a.value, b.value, each, context)) {
                return true;
            }
        }
    }
}
