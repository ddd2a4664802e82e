// Copies fields with their paths and texts, and matches two lists through a table of paths.
#include "game/field_list.h"

#include "base/digest.h"
#include "base/word_map.h"

#include <stdlib.h>
#include <string.h>

rtk_scalar field_scalar(const data_type *type, uint64_t bits) {
    float narrow;
    double wide;
    memcpy(&narrow, &bits, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    if (type->kind == TYPE_FLOAT) {
        return type->size == sizeof narrow ? (rtk_scalar){RTK_KIND_FLOAT, bits, .real = narrow}
                                           : (rtk_scalar){RTK_KIND_DOUBLE, bits, .real = wide};
    }
    rtk_scalar value = {type->kind == TYPE_SIGNED ? RTK_KIND_INT : RTK_KIND_UINT, .bits = bits};
    value.kind = type->kind == TYPE_BOOL && bits <= 1 ? RTK_KIND_BOOL : value.kind;
    for (size_t i = 0; i < type->constants.count && !value.text; i++) {
        if (type->constants.items[i].value == bits) {
            value.text = type->constants.items[i].name;
            value.text_size = strlen(value.text);
        }
    }
    return value;
}

bool field_list_add(void *context, const rtk_difference *field) {
    field_list *list = context;
    rtk_difference *kept = ARRAY_PUSH(list);
    *kept = (rtk_difference){.field = must_copy(field->field), .left = field->left};
    if (field->left.text) {
        size_t size = field->left.text_size;
        kept->left.text = memcpy(must_allocate(size + 1, 1), field->left.text, size);
    }
    return true;
}

void field_list_clear(field_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        free((void *)list->items[i].field);
        free((void *)list->items[i].left.text);
    }
    free(list->items);
    *list = (field_list){0};
}

void field_list_each(const field_list *list, field_visitor *each, void *context) {
    for (size_t i = 0; i < list->count && each(context, &list->items[i]); i++) {
    }
}

typedef struct comparison {
    const field_list *lists[2];
    word_map by_path[2]; // to the index, from 1
    field_visitor *each;
    void *context;
    bool has_found, is_ended;
} comparison;

static const rtk_difference *counterpart(const comparison *self, int side, const char *path) {
    size_t number = word_map_get(&self->by_path[side], digest_text(0, path));
    return number ? &self->lists[side]->items[number - 1] : NULL;
}

static void report(comparison *self, const char *path, rtk_scalar left, rtk_scalar right) {
    self->has_found = true;
    self->is_ended = !self->each(self->context, &(rtk_difference){.field = path, left, right});
}

static bool are_equal(rtk_scalar a, rtk_scalar b) {
    return a.kind == b.kind && a.bits == b.bits && a.text_size == b.text_size &&
           (!a.text_size || memcmp(a.text, b.text, a.text_size) == 0);
}

// A list that is full may lack a field only because it was cut off.
static void report_unmatched(comparison *self, int side) {
    const field_list *own = self->lists[side];
    bool is_other_whole = self->lists[!side]->count < LIVE_STATE_MOST_FIELDS;
    for (size_t i = 0; is_other_whole && !self->is_ended && i < own->count; i++) {
        rtk_scalar values[2] = {0};
        values[side] = own->items[i].left;
        if (!counterpart(self, !side, own->items[i].field)) {
            report(self, own->items[i].field, values[0], values[1]);
        }
    }
}

bool field_list_diff(const field_list *left, const field_list *right, field_visitor *each,
                     void *context) {
    comparison self = {{left, right}, .each = each, .context = context};
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < self.lists[side]->count; i++) {
            word_map_set(&self.by_path[side], digest_text(0, self.lists[side]->items[i].field),
                         i + 1);
        }
    }
    for (size_t i = 0; !self.is_ended && i < left->count; i++) {
        const rtk_difference *ours = &left->items[i], *theirs = counterpart(&self, 1, ours->field);
        // Several items may have one path, and then only the last of each side is compared.
        if (theirs && ours == counterpart(&self, 0, ours->field) &&
            !are_equal(ours->left, theirs->left)) {
            report(&self, ours->field, ours->left, theirs->left);
        }
    }
    report_unmatched(&self, 0);
    report_unmatched(&self, 1);
    free(self.by_path[0].entries);
    free(self.by_path[1].entries);
    return self.has_found;
}
