// Pairs up the fields of two stored worlds by name, and reports those that differ.
#include "replay/stored_worlds.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int stored_worlds_find(const rtk_trace *trace, const char *machine, uint32_t tick) {
    const rtk_trace_world *world;
    for (uint32_t i = 0; (world = rtk_trace_get_world(trace, i)); i++) {
        if (world->tick == tick && strcmp(world->machine, machine) == 0) {
            return (int)i;
        }
    }
    return -1;
}

typedef struct stored_field {
    rtk_entity entity;
    char *path;
    size_t index; // within its world; it distinguishes fields that have the same name
    rtk_scalar value;
    const struct stored_field *counterpart;
} stored_field;

typedef ARRAY_OF(stored_field) field_list;

static bool keep_field(void *context, const rtk_difference *field) {
    field_list *fields = context;
    size_t index = fields->count;
    *ARRAY_PUSH(fields) = (stored_field){field->entity, must_copy(field->field), index, field->left,
                                         .counterpart = NULL};
    return true;
}

static uint64_t owner_of(const stored_field *field) {
    return field->entity.generation ? field->entity.slot + UINT64_C(1) : 0;
}

// Entities are paired by slot and not by identity, so that a difference in a spawn value is
// reported as a difference in that field.
static int compare_names(const stored_field *a, const stored_field *b) {
    int order = (owner_of(a) > owner_of(b)) - (owner_of(a) < owner_of(b));
    return order ? order : strcmp(a->path, b->path);
}

static int compare_fields(const void *left, const void *right) {
    const stored_field *a = *(const stored_field *const *)left;
    const stored_field *b = *(const stored_field *const *)right;
    int order = compare_names(a, b);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

static stored_field **sorted(const field_list *fields) {
    stored_field **order = must_allocate(fields->count + 1, sizeof(stored_field *));
    for (size_t i = 0; i < fields->count; i++) {
        order[i] = &fields->items[i];
    }
    qsort(order, fields->count, sizeof(stored_field *), compare_fields);
    return order;
}

static void pair_up(const field_list *left, const field_list *right) {
    stored_field **lefts = sorted(left);
    stored_field **rights = sorted(right);
    for (stored_field **a = lefts, **b = rights; *a && *b;) {
        int order = compare_names(*a, *b);
        if (order == 0) {
            (*a)->counterpart = *b;
            (*b)->counterpart = *a;
        }
        a += order <= 0;
        b += order >= 0;
    }
    free(lefts);
    free(rights);
}

static bool same_value(rtk_scalar a, rtk_scalar b) {
    bool same_number = a.bits == b.bits || (isnan(a.real) && isnan(b.real));
    return a.kind == b.kind && same_number && rtk_same_entity(a.entity, b.entity) &&
           a.text_size == b.text_size && (!a.text_size || !memcmp(a.text, b.text, a.text_size));
}

void stored_worlds_diff(const rtk_trace *left, uint32_t left_world, const rtk_trace *right,
                        uint32_t right_world,
                        bool (*each)(void *context, const rtk_difference *difference),
                        void *context) {
    field_list sides[2] = {{0}};
    rtk_trace_each_field(left, left_world, keep_field, &sides[0]);
    rtk_trace_each_field(right, right_world, keep_field, &sides[1]);
    pair_up(&sides[0], &sides[1]);
    bool wanted = true;
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < sides[side].count; i++) {
            const stored_field *field = &sides[side].items[i];
            rtk_scalar other = field->counterpart ? field->counterpart->value : (rtk_scalar){0};
            if (wanted &&
                (!field->counterpart || (side == 0 && !same_value(field->value, other)))) {
                wanted = each(context, &(rtk_difference){field->entity, field->path,
                                                         side ? other : field->value,
                                                         side ? field->value : other});
            }
            free(field->path);
        }
    }
    free(sides[0].items);
    free(sides[1].items);
}
