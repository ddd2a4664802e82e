// Naming the fields in which two values or two worlds differ, and writing their values as text.
#include "world/diff.h"

#include "world/codec.h"
#include "world/select.h"
#include "world/walk.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct differ {
    rt_difference_fn *each;
    void *context;
    rtk_entity entity;
    bool found, ended;
} differ;

static bool report(differ *self, const char *field, rtk_scalar left, rtk_scalar right) {
    rtk_difference difference = {self->entity, field, left, right};
    self->found = true;
    self->ended = self->ended || !self->each || !self->each(self->context, &difference);
    return !self->ended;
}

static bool same_scalar(rtk_scalar a, rtk_scalar b) {
    if (a.kind == RTK_KIND_TEXT) {
        return a.text_size == b.text_size && memcmp(a.text, b.text, a.text_size) == 0;
    }
    return (a.bits == b.bits || (isnan(a.real) && isnan(b.real))) &&
           rtk_same_entity(a.entity, b.entity);
}

static bool compare_leaf(rt_walk *walk, const rt_leaf *leaf) {
    if (memcmp(leaf->left, leaf->right, leaf->size) == 0) {
        return true;
    }
    rtk_scalar left = rt_leaf_scalar(leaf, leaf->left);
    rtk_scalar right = rt_leaf_scalar(leaf, leaf->right);
    if (same_scalar(left, right)) {
        return true;
    }
    char path[RT_PATH_BYTES];
    rt_walk_path(walk, path);
    return report(walk->context, path, left, right);
}

static void compare_values(differ *self, const rt_type *type, const void *left, const void *right) {
    if (!left || !right) {
        rtk_scalar present = {.kind = RTK_KIND_STRUCT};
        report(self, type->name, left ? present : (rtk_scalar){0},
               right ? present : (rtk_scalar){0});
    } else if (memcmp(left, right, type->size) != 0) {
        rt_walk walk = {.leaf = compare_leaf, .context = self, RT_UNSHARED_ITEMS};
        rt_walk_values(&walk, type, left, right);
    }
}

bool rt_diff_values(const rt_type *type, const void *left, const void *right,
                    rt_difference_fn *each, void *context) {
    differ self = {.each = each, .context = context};
    if (type->size) {
        compare_values(&self, type, left, right);
    }
    return self.found;
}

static rtk_scalar entity_at(const rt_store *store, uint32_t slot) {
    const rtk_entity *entity = rt_row(store, RT_COLUMN_ENTITIES, slot);
    return entity ? (rtk_scalar){.kind = RTK_KIND_ENTITY, .entity = *entity} : (rtk_scalar){0};
}

static void compare_slot(differ *self, const rt_store *left, const rt_store *right, uint32_t column,
                         uint32_t slot, bool origins) {
    const rt_type *type = left->storage->columns->types[column];
    rtk_scalar ours = entity_at(left, slot);
    rtk_scalar theirs = entity_at(right, slot);
    bool belongs_to_entity = type->role == RTK_ROLE_COMPONENT && !type->info.internal;
    self->entity = (ours.kind ? ours : theirs).entity;
    if (column == RT_COLUMN_ENTITIES) {
        bool on_both = ours.kind == theirs.kind;
        if (on_both == origins && !same_scalar(ours, theirs)) {
            report(self, "entity", ours, theirs);
        }
    } else if (!belongs_to_entity || ours.kind == theirs.kind) {
        self->entity = belongs_to_entity ? self->entity : (rtk_entity){0};
        compare_values(self, type, rt_row(left, column, slot), rt_row(right, column, slot));
    }
}

static void compare_column(differ *self, const rt_store *left, const rt_store *right,
                           uint32_t column, bool origins) {
    rt_changed_pages changed = rt_public_pages(left);
    while (!self->ended && rt_next_changed_in(left, right, column, &changed)) {
        rt_mask rows = *rt_present(rt_page_at(left, column, changed.page));
        rt_mask_merge(&rows, rt_present(rt_page_at(right, column, changed.page)));
        for (uint32_t row; !self->ended && rt_mask_take(&rows, &row);) {
            compare_slot(self, left, right, column, changed.page * RT_PAGE_ROWS + row, origins);
        }
    }
}

bool rt_diff_stores(const rt_store *left, const rt_store *right, rt_difference_fn *each,
                    void *context) {
    differ self = {.each = each, .context = context};
    compare_column(&self, left, right, RT_COLUMN_ENTITIES, false);
    uint32_t count = left->storage->columns->public_count;
    for (uint32_t column = RT_FIRST_GAME_COLUMN; column < count; column++) {
        compare_column(&self, left, right, column, false);
    }
    // Origins come after the fields, as a spawn with another value is best named by that value.
    for (uint32_t column = 0; column < RT_FIRST_GAME_COLUMN; column++) {
        compare_column(&self, left, right, column, true);
    }
    return self.found;
}

static bool list_leaf(rt_walk *walk, const rt_leaf *leaf) {
    char path[RT_PATH_BYTES];
    rt_walk_path(walk, path);
    return report(walk->context, path, rt_leaf_scalar(leaf, leaf->left), (rtk_scalar){0});
}

void rt_each_value_field(const rt_type *type, const void *value, rt_difference_fn *each,
                         void *context) {
    differ self = {.each = each, .context = context};
    rt_walk walk = {.leaf = list_leaf, .context = &self, .dynamic = RT_ALL_ITEMS};
    rt_walk_values(&walk, type, value, value);
}

static void list_row(differ *self, const rt_store *store, uint32_t column, uint32_t slot) {
    const rt_type *type = store->storage->columns->types[column];
    const void *row = self->ended ? NULL : rt_row(store, column, slot);
    if (row && type->size == 0) {
        report(self, type->name, (rtk_scalar){.kind = RTK_KIND_STRUCT}, (rtk_scalar){0});
    } else if (row) {
        rt_walk walk = {.leaf = list_leaf, .context = self, RT_ALL_ITEMS};
        rt_walk_values(&walk, type, row, row);
    }
}

static void list_game_rows(differ *self, const rt_store *store, uint32_t slot, bool components) {
    const rt_columns *columns = store->storage->columns;
    for (uint32_t column = RT_FIRST_GAME_COLUMN; column < columns->public_count; column++) {
        if ((columns->types[column]->role == RTK_ROLE_COMPONENT) == components) {
            list_row(self, store, column, slot);
        }
    }
}

void rt_each_field(const rt_store *store, rt_difference_fn *each, void *context) {
    differ self = {.each = each, .context = context};
    list_game_rows(&self, store, 0, false);
    for (uint32_t column = 0; column < RT_FIRST_GAME_COLUMN; column++) {
        rt_changed_pages pages = rt_public_pages(store);
        while (!self.ended && rt_next_changed_in(store, &(rt_store){0}, column, &pages)) {
            rt_mask rows = *rt_present(rt_page_at(store, column, pages.page));
            for (uint32_t row; !self.ended && rt_mask_take(&rows, &row);) {
                uint32_t slot = pages.page * RT_PAGE_ROWS + row;
                if (column != RT_COLUMN_ENTITIES) {
                    list_row(&self, store, column, slot);
                    continue;
                }
                self.entity = entity_at(store, slot).entity;
                report(&self, "entity", entity_at(store, slot), (rtk_scalar){0});
                list_game_rows(&self, store, slot, true);
                self.entity = (rtk_entity){0};
            }
        }
    }
}

static bool list_nan(rt_walk *walk, const rt_leaf *leaf) {
    bool is_real = leaf->kind == RTK_KIND_FLOAT || leaf->kind == RTK_KIND_DOUBLE;
    bool is_nan = is_real && isnan(rt_leaf_scalar(leaf, leaf->left).real);
    walk->nans += is_nan;
    return !is_nan || list_leaf(walk, leaf);
}

static void list_nans_in_page(differ *self, const rt_store *store, uint32_t column, uint32_t page) {
    const rt_type *type = store->storage->columns->types[column];
    rt_mask rows = *rt_present(rt_page_at(store, column, page));
    bool is_aligned = type->info.type->alignment >= sizeof(float);
    for (uint32_t first, count; rt_mask_take_run(&rows, &first, &count);) {
        uint32_t slot = page * RT_PAGE_ROWS + first;
        const uint8_t *run = rt_row(store, column, slot);
        bool is_suspect =
            !is_aligned || type->has_dynamic || rt_may_hold_nan(run, (size_t)count * type->size);
        for (uint32_t i = 0; is_suspect && i < count && !self->ended; i++, run += type->size) {
            self->entity = type->role == RTK_ROLE_COMPONENT ? entity_at(store, slot + i).entity
                                                            : (rtk_entity){0};
            rt_walk walk = {.leaf = list_nan, .context = self, RT_SUSPECT_ITEMS};
            rt_walk_values(&walk, type, run, run);
        }
    }
}

void rt_each_nan(const rt_store *store, rt_difference_fn *each, void *context) {
    differ self = {.each = each, .context = context};
    const rt_columns *columns = store->storage->columns;
    for (uint32_t column = RT_FIRST_GAME_COLUMN; column < columns->public_count; column++) {
        bool has_reals = columns->types[column]->has_float || columns->types[column]->has_double;
        for (uint32_t page = 0; has_reals && page < rt_page_limit(store, column); page++) {
            if (!rt_is_hidden_page(columns, page)) {
                list_nans_in_page(&self, store, column, page);
            }
        }
    }
}

void rt_each_restricted_field(const rt_store *store, rt_difference_fn *each, void *context) {
    differ self = {.each = each, .context = context};
    const rt_columns *columns = store->storage->columns;
    for (uint32_t column = columns->hidden_scenes ? RT_FIRST_GAME_COLUMN : columns->public_count;
         column < columns->count; column++) {
        const rt_type *type = columns->types[column];
        rt_changed_pages pages = rt_is_restricted(type) ? (rt_changed_pages){0} : rt_hidden_pages();
        while (!type->info.internal && rt_next_changed_in(store, &(rt_store){0}, column, &pages)) {
            rt_mask rows = *rt_present(rt_page_at(store, column, pages.page));
            for (uint32_t row; rt_mask_take(&rows, &row);) {
                uint32_t slot = pages.page * RT_PAGE_ROWS + row;
                bool has_entity = type->role == RTK_ROLE_COMPONENT;
                self.entity = has_entity ? entity_at(store, slot).entity : (rtk_entity){0};
                list_row(&self, store, column, slot);
            }
        }
    }
}

static int format_real(rtk_scalar scalar, char *text, size_t size) {
    if (isnan(scalar.real)) {
        return snprintf(text, size, "nan");
    }
    char digits[32];
    // From six digits, as %g would write 100 with one as 1e+02.
    for (int precision = 6; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, scalar.real);
        if (scalar.kind == RTK_KIND_FLOAT ? strtof(digits, NULL) == (float)scalar.real
                                          : strtod(digits, NULL) == scalar.real) {
            break;
        }
    }
    return snprintf(text, size, "%s", digits);
}

static int format_entity(rtk_scalar scalar, char *text, size_t size) {
    rtk_entity entity = scalar.entity;
    if (entity.generation == 0) {
        return snprintf(text, size, "no entity");
    }
    if (scalar.kind == RTK_KIND_LOCAL_ENTITY) {
        return snprintf(text, size, "local entity %" PRIu32 ".%" PRIu32, entity.slot,
                        entity.generation);
    }
    return snprintf(text, size,
                    "entity %" PRIu32 ".%" PRIu32 " (spawned at tick %" PRIu32 " as %08" PRIx32 ")",
                    entity.slot, entity.generation, entity.born, entity.digest);
}

int rtk_scalar_format(rtk_scalar scalar, char *text, size_t size) {
    if (scalar.text) {
        return snprintf(text, size, scalar.kind == RTK_KIND_TEXT ? "\"%.*s\"" : "%.*s",
                        (int)scalar.text_size, scalar.text);
    }
    switch (scalar.kind) {
    case RTK_KIND_NONE: return snprintf(text, size, "absent");
    case RTK_KIND_BOOL: return snprintf(text, size, "%s", scalar.bits ? "true" : "false");
    case RTK_KIND_INT: return snprintf(text, size, "%" PRId64, (int64_t)scalar.bits);
    case RTK_KIND_UINT: return snprintf(text, size, "%" PRIu64, scalar.bits);
    case RTK_KIND_RANDOM: return snprintf(text, size, "0x%016" PRIx64, scalar.bits);
    case RTK_KIND_PLAYER:
        return scalar.bits ? snprintf(text, size, "player %" PRIu64, scalar.bits)
                           : snprintf(text, size, "nobody");
    case RTK_KIND_FLOAT:
    case RTK_KIND_DOUBLE: return format_real(scalar, text, size);
    case RTK_KIND_ENTITY:
    case RTK_KIND_REF:
    case RTK_KIND_LOCAL_ENTITY: return format_entity(scalar, text, size);
    default: return snprintf(text, size, "present");
    }
}
