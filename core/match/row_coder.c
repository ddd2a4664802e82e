// Codes the changes to the rows that a client holds. Each function serves to write and to read.
//
// For each column come its changed pages, and for each row of those whether it changed. A changed
// row has, for each number, its distance from where its last step would have taken it. Text,
// containers and long arrays have a patch of their encoding. The arithmetic coder learns what is
// usual, so a number that stays the same, or moves steadily, costs a small part of a bit.
//
// Predictions use only integers, so that they are the same on all machines.
#include "match/held_rows.h"

#include "world/byte_patch.h"
#include "world/dyn_codec.h"
#include "world/items.h"
#include "world/quantize.h"

enum {
    LONGEST_ARRAY = 16, // whose items are coded one by one
    SMALL_MISS = 2,
    SMALL_CHANGE_BYTES = 128,
    SMALL_CHANGE_SHARE = 16, // of the whole field
    IDLE_GAPS = 4,           // a row that went this many of its gaps without a change has stopped
};

typedef struct row_coder {
    rt_coder coder;
    rt_held_rows *held;
    const rt_store *earlier;
    uint32_t tick;

    rt_held_column *column;
    rt_row_history *history;
    uint32_t gap, next_word; // of the current row
} row_coder;

static bool is_patched(const rtk_field *field) {
    return field->form > RTK_FORM_ARRAY || field->capacity > LONGEST_ARRAY ||
           field->values.kind == RTK_KIND_TEXT || field->values.kind == RTK_KIND_DYN_TEXT;
}

static uint32_t word_bytes(const rtk_field *field) {
    rtk_kind kind = field->values.kind;
    return rt_float_count(kind) || kind == RTK_KIND_ENTITY ? 4 : field->values.size;
}

uint32_t rt_count_words(const rt_type *type) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < type->info.field_count && count < RT_PREDICTED_WORDS; i++) {
        const rtk_field *field = &type->info.fields[i];
        count += is_patched(field) ? 1
                 : type->nested[i] ? field->capacity * rt_count_words(type->nested[i])
                                   : field->capacity * field->values.size / word_bytes(field);
    }
    return count < RT_PREDICTED_WORDS ? count : RT_PREDICTED_WORDS;
}

// ---- Numbers

static uint64_t mask_of(const rtk_field *field) {
    return UINT64_MAX >> (64 - (field->bits ? field->bits : 8 * word_bytes(field)));
}

static bool is_plain_real(const rtk_field *field) {
    return !field->bits &&
           (rt_float_count(field->values.kind) || field->values.kind == RTK_KIND_DOUBLE);
}

// Turns a float's bits into an integer that rises with the float, or back.
static uint64_t in_order(const rtk_field *field, uint64_t word) {
    uint64_t magnitude = mask_of(field) >> 1;
    return is_plain_real(field) && word > magnitude ? word ^ magnitude : word;
}

static uint64_t load_word(const rtk_field *field, const uint8_t *at) {
    if (field->bits) {
        return rt_quantize(field, *(const float *)(const void *)at);
    }
    uint64_t word = rt_load_uint(at, word_bytes(field));
    return in_order(field, rt_canonical_word(field->values.kind, word));
}

static void store_word(const rtk_field *field, uint8_t *at, uint64_t word) {
    if (field->bits) {
        memcpy(at, &(float){rt_dequantize(field, (uint32_t)word)}, sizeof(float));
    } else {
        word = rt_canonical_word(field->values.kind, in_order(field, word));
        rt_store_uint(at, word, word_bytes(field));
    }
}

// The short way from one word to another, extended by its sign.
static uint64_t distance_between(uint64_t from, uint64_t to, uint64_t mask) {
    uint64_t distance = (to - from) & mask;
    return distance > mask >> 1 ? distance | ~mask : distance;
}

static bool is_within(uint64_t distance, uint64_t most) {
    return distance + most <= 2 * most;
}

static uint64_t expected_step(const row_coder *self, const rt_word_history *history) {
    uint32_t last_gap = self->history->gap;
    if (!last_gap || self->gap / IDLE_GAPS > last_gap) {
        return 0;
    }
    return (uint64_t)((int64_t)history->step * self->gap / last_gap);
}

// The odds of the next number. Those past the column's count share the last.
static rt_word_odds *next_odds(row_coder *self) {
    uint32_t index = self->next_word;
    self->next_word += index < self->column->word_count;
    return &self->column->odds->words[index];
}

static void code_word(row_coder *self, const rtk_field *field, const uint8_t *from, uint8_t *to) {
    rt_word_history none = {0};
    rt_word_history *history =
        self->next_word < self->column->word_count ? &self->history->words[self->next_word] : &none;
    rt_word_odds *odds = next_odds(self);
    uint64_t mask = mask_of(field);
    uint64_t was = load_word(field, from);
    uint64_t is = self->coder.out ? load_word(field, to) : 0;
    uint64_t predicted = (was + expected_step(self, history)) & mask;
    if (predicted != was && rt_code_bit(&self->coder, &odds->stays[history->miss], is == was)) {
        is = was;
    } else {
        uint64_t miss = distance_between(predicted, is, mask);
        is = (predicted + rt_code_near(&self->coder, &odds->miss[history->miss], 0, miss)) & mask;
    }
    uint64_t step = distance_between(was, is, mask);
    history->step = is_within(step, INT32_MAX) ? rtk_ticks_after((uint32_t)step, 0) : 0;
    history->miss = (uint8_t)((is != predicted) +
                              !is_within(distance_between(predicted, is, mask), SMALL_MISS));
    if (!self->coder.out) {
        store_word(field, to, is);
    }
}

// ---- Fields and rows

static rtk_bytes encode_into(rt_buffer *out, const rt_type *type, uint32_t index,
                             const uint8_t *value) {
    out->size = 0;
    rt_encode_field(type, index, value, out);
    return (rtk_bytes){out->data, out->size};
}

// Leaves the patch's bytes in `held->patch`. A long run of zeroes can take fewer bytes than it has,
// so a reader doesn't compare the size with what is left. It grows the patch as the bytes come.
static void code_patch_bytes(row_coder *self) {
    rt_coder *coder = &self->coder;
    rt_buffer *patch = &self->held->patch;
    uint32_t size = rt_code_below(coder, &self->column->odds->patch_size, UINT32_MAX, patch->size);
    for (size_t i = 0; i < size && !coder->failed; i++) {
        coder->failed = !rt_buffer_reach(patch, i + 1);
        if (!coder->failed) {
            patch->data[i] = (uint8_t)rt_code_raw(coder, 8, patch->data[i]);
        }
    }
}

// It stops at that size, so it takes no longer for a larger field.
static bool encodes_within(size_t size, rt_buffer *room, const rt_type *type, uint32_t index,
                           const uint8_t *value) {
    room->size = 0;
    rt_buffer out = rt_fixed(rt_buffer_add(room, size), size);
    rt_encode_field(type, index, value, &out);
    return !out.failed;
}

// Leaves it in `held->patch`. Returns whether that patches the field's encoding, as opposed to
// being a change to its dynamic containers. Those are found faster, but can't move items.
static bool find_patch(rt_held_rows *held, const rt_type *type, uint32_t index, const uint8_t *from,
                       const uint8_t *to) {
    rt_buffer *patch = &held->patch;
    if (rt_holds_dynamic(&type->info.fields[index], type->nested[index])) {
        rt_encode_field_change(type, index, from, to, patch);
        if (patch->size <= SMALL_CHANGE_BYTES ||
            !encodes_within(SMALL_CHANGE_SHARE * patch->size, &held->to, type, index, to)) {
            return false;
        }
    }
    size_t change_size = patch->size;
    rtk_bytes was = encode_into(&held->from, type, index, from);
    rt_write_byte_patch(was, encode_into(&held->to, type, index, to), &held->index, patch);
    if (change_size && patch->size >= 2 * change_size) {
        patch->size = change_size;
        return false;
    }
    rt_buffer_cut(patch, 0, change_size);
    return true;
}

static bool apply_patch(rt_held_rows *held, bool is_of_bytes, const rt_type *type, uint32_t index,
                        uint8_t *value) {
    rt_reader in = rt_reading(held->patch.data, held->patch.size);
    if (is_of_bytes) {
        held->to.size = 0;
        if (!rt_apply_byte_patch(encode_into(&held->from, type, index, value), in, &held->to)) {
            return false;
        }
        in = rt_reading(held->to.data, held->to.size);
    }
    rt_decode_field_change(&held->rows.storage->heap, type, index, &in, value);
    return rt_read_whole(&in);
}

static void code_patched_field(row_coder *self, const rt_type *type, uint32_t index,
                               const uint8_t *from, uint8_t *to) {
    rt_held_rows *held = self->held;
    const rtk_field *field = &type->info.fields[index];
    rt_coder *coder = &self->coder;
    rt_word_odds *odds = next_odds(self);
    bool is_same = !coder->out ||
                   memcmp(from + field->offset, to + field->offset, field->size) == 0 ||
                   rt_same_field(type, index, from, to, &held->from);
    if (rt_code_bit(coder, &odds->stays[0], is_same)) {
        return;
    }
    held->patch.size = 0;
    bool is_of_bytes =
        rt_code_bit(coder, &odds->stays[1], coder->out && find_patch(held, type, index, from, to));
    code_patch_bytes(self);
    if (!coder->out && !coder->failed) {
        coder->failed = !apply_patch(held, is_of_bytes, type, index, to);
    }
}

// A reader changes `to`, which starts equal to `from`.
static void code_value(row_coder *self, const rt_type *type, const uint8_t *from, uint8_t *to) {
    for (uint32_t i = 0; i < type->info.field_count && !self->coder.failed; i++) {
        const rtk_field *field = &type->info.fields[i];
        if (is_patched(field)) {
            code_patched_field(self, type, i, from, to);
            continue;
        }
        uint32_t stride = type->nested[i] ? field->values.size : word_bytes(field);
        uint32_t end = field->offset + field->capacity * field->values.size;
        for (uint32_t at = field->offset; at < end; at += stride) {
            if (type->nested[i]) {
                code_value(self, type->nested[i], from + at, to + at);
            } else {
                code_word(self, field, from + at, to + at);
            }
        }
    }
}

static void code_row(row_coder *self, uint32_t column, uint32_t slot) {
    rt_store *rows = &self->held->rows;
    const rt_type *type = rows->storage->columns->types[column];
    rt_row_history *history = self->history = rt_history_of(self->held, column, slot);
    if (!history) {
        self->coder.failed = true;
        return;
    }
    const uint8_t *from = rt_row(self->earlier, column, slot);
    self->gap = self->tick - history->tick;
    self->next_word = 0;
    uint32_t lateness = (uint32_t)(self->gap >= history->gap) + (self->gap > history->gap);
    if (!rt_code_bit(&self->coder, &self->column->odds->row_changes[lateness],
                     self->coder.out &&
                         memcmp(from, rt_row(rows, column, slot), type->size) != 0)) {
        return;
    }
    uint8_t *to =
        self->coder.out ? (void *)rt_row(rows, column, slot) : rt_edit_row(rows, column, slot);
    self->coder.failed |= rows->storage->pool.memory->exhausted;
    code_value(self, type, from, to);
    history->tick = self->tick;
    history->gap = self->gap;
}

static void code_column(row_coder *self, uint32_t column) {
    rt_held_column *state = self->column = &self->held->columns[column];
    rt_changed_pages changed = {0};
    for (uint32_t next = 0; !self->coder.failed;) {
        bool has_page = self->coder.out &&
                        rt_next_changed_in(self->earlier, &self->held->rows, column, &changed);
        if (!rt_code_bit(&self->coder, &state->has_page[next > 0], has_page)) {
            return;
        }
        size_t size = sizeof(rt_column_odds) + (state->word_count + 1) * sizeof(rt_word_odds);
        state->odds = state->odds ? state->odds : rt_alloc(self->held->from.memory, size);
        if (!state->odds) {
            self->coder.failed = true;
            return;
        }
        uint32_t page = next + rt_code_below(&self->coder, &state->odds->page, RT_MAX_PAGES - next,
                                             changed.page - next);
        rt_mask rows = *rt_present(rt_page_at(self->earlier, column, page));
        self->coder.failed |= !rt_mask_any(&rows);
        for (uint32_t row; !self->coder.failed && rt_mask_take(&rows, &row);) {
            code_row(self, column, page * RT_PAGE_ROWS + row);
        }
        next = page + 1;
    }
}

static void code_columns(row_coder *self) {
    const rt_columns *columns = self->held->rows.storage->columns;
    for (uint32_t column = 0; column < columns->count; column++) {
        if (rt_is_coded(columns, column)) {
            code_column(self, column);
        }
    }
}

void rt_write_changes(rt_held_rows *held, const rt_store *earlier, uint32_t tick, rt_buffer *out) {
    if (earlier->root != held->rows.root) {
        row_coder self = {rt_coder_writing(out), held, earlier, .tick = tick};
        code_columns(&self);
        rt_coder_finish_brief(&self.coder);
    }
}

bool rt_read_changes(rt_held_rows *held, const rt_store *earlier, uint32_t tick, rt_reader in) {
    if (!in.left) {
        return true;
    }
    row_coder self = {rt_coder_reading_brief(in), held, earlier, .tick = tick};
    code_columns(&self);
    return !self.coder.failed && !self.coder.in.left;
}
