// Reads each field as its platform stores it. Bytes that no type covers count only between
// platforms that lay structs out alike.
#include "matrix/saves.h"

#include "debuginfo/debug_file.h"
#include "matrix/chunk_buffers.h"
#include "matrix/save_pairs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// The configuration's mask as of some tick.
typedef struct mask_cursor {
    rtk_replayer_reader later;
    byte_buffer bits;
} mask_cursor;

struct save_comparer {
    save_comparer_desc desc;
    save_pair_list pairs;
    size_t typed_bytes[2];
    bool trusts_bytes; // past those
    bool has_compared;
    char *advice;
    omissions omitted;
    mask_cursor left_out[2]; // at the end of the tick, and at its start for a checkpoint within it
};

typedef struct comparison {
    save_comparer *comparer;
    const rtk_bytes *saves;
    bool (*each)(void *context, const rtk_difference *difference);
    void *context;
    bool differs, is_done;
} comparison;

static bool are_alike(const rtk_replayer_header *a, const rtk_replayer_header *b) {
    return a->is_big_endian == b->is_big_endian && a->sizes == b->sizes;
}

static void pair_fields(save_comparer *self) {
    const save_comparer_desc *desc = &self->desc;
    const char *files[] = {desc->programs[0], desc->programs[1], desc->module};
    save_pairing pairing = {.same_order =
                                desc->headers[0].is_big_endian == desc->headers[1].is_big_endian,
                            .config = desc->config,
                            .omitted = &self->omitted};
    for (size_t side = 0; side < RTK_COUNT_(files); side++) {
        char *problem = NULL;
        const layout *type =
            files[side] ? debug_file_layout(files[side], desc->headers[0].state_type, &problem)
                        : NULL;
        bool can_borrow = side == 1 && are_alike(&desc->headers[0], &desc->headers[1]);
        pairing.roots[side] = type ? type->root : can_borrow ? pairing.roots[0] : NULL;
        if (!pairing.roots[side]) {
            self->advice = problem ? must_format("%s: %s", files[side], problem)
                                   : must_copy("pass --program FILE, for the layout of its state");
        }
        free(problem);
        if (self->advice) {
            return;
        }
    }
    self->pairs = save_pairs_make(&pairing);
    self->typed_bytes[0] = pairing.roots[0]->size;
    self->typed_bytes[1] = pairing.roots[1]->size;
    self->advice = must_copy(
        "the differing bytes lie past the end of the state_type. Give the adapter `describe`");
}

save_comparer *save_comparer_create(const save_comparer_desc *desc) {
    save_comparer *self = must_allocate(1, sizeof *self);
    self->desc = *desc;
    if (*desc->headers[0].state_type) {
        pair_fields(self);
    } else {
        self->advice =
            must_copy("give the adapter a state_type, `describe` or a `hash` that works");
    }
    // The bytes to leave out are known only as this computer lays them out.
    const rtk_replayer_header own = rtk_replayer_native_header(RTK_REPLAYER_BY_SAVES, NULL);
    rtk_bytes left_out = desc->config->masks;
    self->trusts_bytes = are_alike(&desc->headers[0], &desc->headers[1]) &&
                         (!left_out.size || are_alike(&desc->headers[0], &own));
    self->left_out[0] = self->left_out[1] = (mask_cursor){.later = {.rest = left_out}};
    return self;
}

void save_comparer_destroy(save_comparer *self, outcome *warnings) {
    if (self) {
        omissions_end(&self->omitted, warnings);
        save_pairs_clear(&self->pairs);
        free(self->left_out[0].bits.data);
        free(self->left_out[1].bits.data);
        free(self->advice);
        free(self);
    }
}

static void advance_mask(mask_cursor *self, uint32_t machine, uint32_t tick) {
    for (rtk_replayer_reader in = self->later; in.rest.size; self->later = in) {
        rtk_replayer_checkpoint next = rtk_replayer_read_checkpoint(&in);
        if (next.machine > machine ||
            (next.machine == machine && rtk_ticks_after(next.tick, tick) > 0)) {
            return;
        }
        buffer_apply_delta(&self->bits, next.delta);
    }
}

void save_comparer_move_to(save_comparer *self, const rtk_replayer_checkpoint *checkpoint) {
    advance_mask(&self->left_out[0], checkpoint->machine, checkpoint->tick);
    advance_mask(&self->left_out[1], checkpoint->machine,
                 checkpoint->tick - (*checkpoint->code != '\0'));
}

static bool is_left_out(const save_comparer *self, data_member member, size_t index) {
    size_t start = member.offset + index * member.type->size;
    size_t size =
        member.bit_count ? (member.first_bit + member.bit_count + 7) / 8 : member.type->size;
    const layout_field field = {.bytes = {start, start + size}, member.first_bit, member.bit_count};
    for (const mask_cursor *each = self->left_out; each < self->left_out + 2; each++) {
        for (size_t at = start; at < start + size && at < each->bits.size; at++) {
            if (each->bits.data[at] & layout_field_bits(&field, at)) {
                return true;
            }
        }
    }
    return false;
}

bool save_comparer_has_compared(const save_comparer *self) {
    return self->has_compared;
}

const char *save_comparer_advice(const save_comparer *self) {
    return self->advice;
}

// ---- Values

typedef struct number {
    rtk_scalar value;
    uint64_t raw;
    uint32_t width;
} number;

static uint64_t ones(uint32_t width) {
    return width < 64 ? (UINT64_C(1) << width) - 1 : UINT64_MAX;
}

static uint64_t read_raw(const uint8_t *at, const data_member *member, bool is_big_endian) {
    uint64_t raw = 0;
    size_t size = member->type->size;
    for (size_t i = 0; !member->bit_count && i < size; i++) {
        raw = raw << 8 | at[is_big_endian ? i : size - 1 - i];
    }
    for (uint32_t i = 0; i < member->bit_count; i++) {
        uint32_t bit = member->first_bit + (is_big_endian ? i : member->bit_count - 1 - i);
        raw = raw << 1 | (uint64_t)(at[bit / 8] >> (is_big_endian ? 7 - bit % 8 : bit % 8) & 1);
    }
    return raw;
}

static number read_number(rtk_bytes save, data_member member, size_t index, bool is_big_endian) {
    const data_type *type = member.type;
    number read = {.width = member.bit_count ? member.bit_count : (uint32_t)type->size * 8};
    size_t offset = member.offset + index * type->size;
    if (offset + (member.first_bit + read.width + 7) / 8 > save.size) {
        return (number){0};
    }
    read.raw = read_raw(save.data + offset, &member, is_big_endian);
    read.value = (rtk_scalar){RTK_KIND_UINT, .bits = read.raw};
    if (type->kind == TYPE_FLOAT && type->size == sizeof(float)) {
        float narrow;
        memcpy(&narrow, &(uint32_t){(uint32_t)read.raw}, sizeof narrow);
        read.value = (rtk_scalar){RTK_KIND_FLOAT, read.raw, .real = narrow};
    } else if (type->kind == TYPE_FLOAT) {
        read.value.kind = RTK_KIND_DOUBLE;
        memcpy(&read.value.real, &read.raw, sizeof(double));
    } else if (type->kind == TYPE_SIGNED) {
        read.value.kind = RTK_KIND_INT;
        read.value.bits |= read.raw > ones(read.width) / 2 ? ~ones(read.width) : 0;
    } else if (type->kind == TYPE_BOOL && read.raw <= 1) {
        read.value.kind = RTK_KIND_BOOL;
    }
    return read;
}

// A plain char is its bits, whatever their sign, and (size_t)-1 is the same in any width.
static bool are_equal(number a, number b) {
    if (!a.width || !b.width) {
        return a.width == b.width;
    }
    return (isnan(a.value.real) && isnan(b.value.real)) ||
           (a.width == b.width ? a.raw == b.raw : a.value.bits == b.value.bits) ||
           (a.raw == ones(a.width) && b.raw == ones(b.width));
}

static rtk_scalar with_name(rtk_scalar value, const data_type *type) {
    for (size_t i = 0; value.kind && !value.text && i < type->constants.count; i++) {
        if (type->constants.items[i].value == value.bits) {
            value.text = type->constants.items[i].name;
            value.text_size = strlen(value.text);
        }
    }
    return value;
}

static void compare_item(comparison *self, const save_pair *pair, size_t index) {
    number sides[2];
    for (int i = 0; i < 2; i++) {
        sides[i] = read_number(self->saves[i], pair->members[i], index,
                               self->comparer->desc.headers[i].is_big_endian);
    }
    self->comparer->has_compared |= sides[0].width > 0;
    if (are_equal(sides[0], sides[1])) {
        return;
    }
    char *path = pair->count ? must_format("%s[%zu]", pair->path, index) : must_copy(pair->path);
    if (is_left_out(self->comparer, pair->members[RECORDER], index)) {
        omissions_add(&self->comparer->omitted, OMITTED_GARBAGE, path);
        free(path);
        return;
    }
    rtk_difference difference = {.field = path,
                                 .left = with_name(sides[0].value, pair->members[0].type),
                                 .right = with_name(sides[1].value, pair->members[1].type)};
    self->differs = true;
    self->is_done = !self->each || !self->each(self->context, &difference);
    free(path);
}

static bool has_equal_bytes(const comparison *self, const save_pair *pair) {
    const data_member *members = pair->members;
    const rtk_replayer_header *headers = self->comparer->desc.headers;
    size_t size = members[0].type->size * pair->count;
    return size && members[0].type->size == members[1].type->size &&
           (members[0].type->size == 1 || headers[0].is_big_endian == headers[1].is_big_endian) &&
           members[0].offset + size <= self->saves[0].size &&
           members[1].offset + size <= self->saves[1].size &&
           memcmp(self->saves[0].data + members[0].offset, self->saves[1].data + members[1].offset,
                  size) == 0;
}

static void compare_pair(comparison *self, const save_pair *pair) {
    if (has_equal_bytes(self, pair)) {
        self->comparer->has_compared = true;
        return;
    }
    for (size_t i = 0; !self->is_done && i < (pair->count ? pair->count : 1); i++) {
        compare_item(self, pair, i);
    }
}

// Returns whether untyped bytes differ in a way that may be only a matter of layout.
static bool compare_rest(comparison *self) {
    static const data_type byte = {.kind = TYPE_UNSIGNED, .size = 1};
    const size_t *starts = self->comparer->typed_bytes;
    size_t sizes[2];
    for (int i = 0; i < 2; i++) {
        sizes[i] = self->saves[i].size > starts[i] ? self->saves[i].size - starts[i] : 0;
    }
    char name[] = "bytes";
    save_pair rest = {name,
                      {{.type = &byte, starts[0]}, {.type = &byte, starts[1]}, {.type = &byte}},
                      sizes[0] > sizes[1] ? sizes[0] : sizes[1]};
    if (rest.count == 0 || has_equal_bytes(self, &rest)) {
        self->comparer->has_compared |= rest.count > 0;
        return false;
    }
    // Behind a checksum that agrees, such bytes may be padding that another compiler fills.
    bool is_checked =
        self->comparer->desc.headers[0].method != RTK_REPLAYER_BY_SAVES && !self->each;
    if (!self->comparer->trusts_bytes || starts[0] != starts[1] || is_checked) {
        return true;
    }
    rest.members[0].offset = rest.members[1].offset = 0;
    for (size_t at = starts[0]; !self->is_done && at < starts[0] + rest.count; at++) {
        compare_item(self, &rest, at);
    }
    return false;
}

save_verdict save_comparer_compare(save_comparer *comparer, const rtk_bytes saves[2],
                                   bool (*each)(void *context, const rtk_difference *difference),
                                   void *context) {
    comparison self = {comparer, saves, each, .context = context};
    for (size_t i = 0; !self.is_done && i < comparer->pairs.count; i++) {
        compare_pair(&self, &comparer->pairs.items[i]);
    }
    bool is_unclear = !self.is_done && compare_rest(&self);
    return self.differs ? SAVES_DIFFER : is_unclear ? SAVES_UNCLEAR : SAVES_EQUAL;
}
