// Looking into a game's declarations and its worlds' entities.
#include "match/ecs.h"

#include <math.h>

const rtk_game_info *rtk_game_get_info(const rtk_game *game) {
    return &game->info;
}

const rtk_type_info *rtk_game_type(const rtk_game *game, uint32_t index) {
    return index < rt_schema_count(&game->schema) ? &rt_schema_at(&game->schema, index)->info
                                                  : NULL;
}

const rtk_declaration *rtk_game_declaration(const rtk_game *game, uint32_t index) {
    return index < RT_COUNT(game->codes, rt_code *)
               ? &RT_ITEMS(game->codes, rt_code *)[index]->declaration
               : NULL;
}

const rtk_type_info *rtk_game_find_type(const rtk_game *game, const char *name) {
    const rt_type *type = rt_schema_find_name(&game->schema, name);
    return type ? &type->info : NULL;
}

// NULL unless this world has a column for it.
static const rt_type *stored_type(const rt_store *store, const rtk_type *desc) {
    const rt_type *type = store->storage ? rt_schema_find(store->storage->schema, desc) : NULL;
    return type && type->column[store->storage->space] != RT_NO_COLUMN ? type : NULL;
}

bool rtk_world_next(const rtk_world *world, const rtk_type *with, rtk_entity *entity) {
    const rt_store *store = rt_store_of(world);
    const rt_type *type = stored_type(store, with);
    if (with && (!type || type->role != RTK_ROLE_COMPONENT)) {
        return false;
    }
    rt_selection selection;
    selection.count = 0;
    rt_selection_add(&selection, type ? type->column[store->storage->space] : RT_COLUMN_ENTITIES,
                     true);
    uint32_t from = entity->generation ? entity->slot + 1 : 0;
    rt_mask rows;
    for (uint32_t page = from / RT_PAGE_ROWS; rt_select_from_page(store, &selection, &page, &rows);
         page++) {
        if (page == from / RT_PAGE_ROWS) {
            rt_mask_drop_below(&rows, from % RT_PAGE_ROWS);
        }
        uint32_t row;
        if (rt_mask_take(&rows, &row)) {
            *entity = rt_entities_in(store, page)[row];
            return true;
        }
    }
    return false;
}

void rtk_world_each_only_in(const rtk_world *world, const rtk_world *other,
                            void (*each)(void *context, rtk_entity entity), void *context) {
    rt_selection everything = {0};
    rt_selection_add(&everything, RT_COLUMN_ENTITIES, true);
    rt_each_only_in(rt_store_of(world), rt_store_of(other), &everything, each, context);
}

typedef struct nan_filter {
    rt_difference_fn *each;
    void *context;
} nan_filter;

static bool pass_on_nan(void *context, const rtk_difference *field) {
    const nan_filter *filter = context;
    bool is_real = field->left.kind == RTK_KIND_FLOAT || field->left.kind == RTK_KIND_DOUBLE;
    return !is_real || !isnan(field->left.real) || filter->each(filter->context, field);
}

void rtk_world_each_nan(const rtk_world *world, rt_difference_fn *each, void *context) {
    if (rt_store_of(world)->storage) {
        rt_each_nan(rt_store_of(world), each, context);
    } else {
        rtk_world_each_field(world, pass_on_nan, &(nan_filter){each, context});
    }
}

rtk_entity rtk_world_at(const rtk_world *world, uint32_t slot) {
    const rtk_entity *entity = rt_row(rt_store_of(world), RT_COLUMN_ENTITIES, slot);
    return entity ? *entity : (rtk_entity){0};
}

const void *rtk_world_get(const rtk_world *world, rtk_entity entity, const rtk_type *desc) {
    const rt_store *store = rt_store_of(world);
    const rt_type *type = stored_type(store, desc);
    if (!type) {
        return NULL;
    }
    uint16_t column = type->column[store->storage->space];
    if (type->role == RTK_ROLE_COMPONENT) {
        return rt_component(store, column, entity);
    }
    return entity.generation ? NULL : rt_row(store, column, 0);
}

void rtk_world_each_restricted_field(const rtk_world *world,
                                     bool (*each)(void *context, const rtk_difference *field),
                                     void *context) {
    const rt_store *store = rt_store_of(world);
    if (store->storage) {
        rt_each_restricted_field(store, each, context);
    }
}

bool rtk_value_diff(const rtk_game *game, const rtk_type *desc, const void *left, const void *right,
                    bool (*each)(void *context, const rtk_difference *difference), void *context) {
    const rt_type *type = rt_schema_find(&game->schema, desc);
    return !type || rt_diff_values(type, left, right, each, context);
}

void rtk_value_each_field(const rtk_game *game, const rtk_type *desc, const void *value,
                          bool (*each)(void *context, const rtk_difference *field), void *context) {
    const rt_type *type = rt_schema_find(&game->schema, desc);
    if (type && type->size) {
        rt_each_value_field(type, value, each, context);
    }
}
