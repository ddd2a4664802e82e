// Who sees a hidden entity, and keeping the server's handle for it out of what every machine has.
#include "match/viewer.h"
#include "world/bytes.h"

#include <stdio.h>

bool rtk_game_hides(const rtk_game *game, rtk_entity entity) {
    return rt_is_hidden(&game->schema.columns[RT_MATCH], entity);
}

rtk_entity rt_seen_with(const rt_store *world, rtk_entity entity) {
    const rt_columns *columns = world->storage->columns;
    for (uint32_t depth = 0; rt_is_hidden(columns, entity) && depth <= RTK_MAX_HIDDEN_SCENE_DEPTH;
         depth++) {
        for (uint32_t column = columns->public_count; column < columns->count; column++) {
            if (columns->types[column]->hides_entity && rt_row(world, column, entity.slot)) {
                return entity;
            }
        }
        entity = rt_scene_of(world, entity.slot);
    }
    return (rtk_entity){0};
}

static bool sees_scene(const rt_viewer *viewer, rtk_entity scene) {
    const rt_columns *columns = viewer->ecs->storage.columns;
    bool sees = rtk_same_entity(scene, viewer->seat.entity);
    for (uint32_t column = columns->public_count; !sees && column < columns->count; column++) {
        const rt_type *type = columns->types[column];
        sees = type->hides_entity && rt_row(viewer->after, column, scene.slot) &&
               rt_is_in_sight(
                   &viewer->columns[column].sight, type,
                   rt_exposure_of(viewer->ecs->match.game, type, viewer->after, scene.slot));
    }
    return sees;
}

rt_mask rt_visible_entities(const rt_viewer *viewer, uint32_t page) {
    const rt_columns *columns = viewer->ecs->storage.columns;
    rt_mask visible = {{0}};
    rt_mask members = *rt_present(rt_page_at(viewer->after, columns->hidden_scenes, page));
    for (uint32_t column = columns->public_count; column < columns->count; column++) {
        if (columns->types[column]->hides_entity) {
            rt_mask rows = rt_rows_in_sight(&viewer->columns[column].sight, viewer->ecs->match.game,
                                            columns->types[column], viewer->after, page);
            rt_mask_merge(&visible, &rows);
            rt_mask_drop(&members, rt_present(rt_page_at(viewer->after, column, page)));
        }
    }
    for (uint32_t row; rt_mask_take(&members, &row);) {
        rtk_entity scene =
            rt_seen_with(viewer->after, (rtk_entity){.slot = page * RT_PAGE_ROWS + row});
        if (scene.generation && sees_scene(viewer, scene)) {
            rt_mask_set(&visible, row);
        }
    }
    rtk_entity controlled = viewer->seat.entity;
    if (controlled.generation && controlled.slot / RT_PAGE_ROWS == page) {
        rt_mask_set(&visible, controlled.slot % RT_PAGE_ROWS);
    }
    rt_mask_keep(&visible, rt_present(rt_page_at(viewer->after, RT_COLUMN_ENTITIES, page)));
    return visible;
}

// Links are followed only if they agree both ways, since a damaged save may have a circle of them.
void rt_list_member_pages(const rt_store *world, uint32_t scene, rt_buffer *pages) {
    const rt_columns *columns = world->storage->columns;
    const rt_scene_row *row = rt_row(world, columns->hidden_scenes, scene);
    uint32_t last_page = UINT32_MAX;
    for (uint32_t previous = 0, link = row ? row->first_member : 0;
         link && (row = rt_row(world, columns->hidden_scenes, link - 1)) &&
         row->previous == previous;
         previous = link, link = row->next) {
        uint32_t page = (link - 1) / RT_PAGE_ROWS;
        if (page != last_page && rt_is_hidden_page(columns, page)) {
            rt_put_bytes(pages, &page, sizeof page);
        }
        last_page = page;
    }
}

bool rt_may_be_relayed(const rtk_game *game, const rt_type *type, const void *value,
                       char *problem) {
    char path[RT_PATH_BYTES];
    if (type->info.server_handled ||
        !rt_names_hidden(&game->schema.columns[RT_MATCH], type, value, path)) {
        return true;
    }
    snprintf(problem, RTK_PROBLEM_BYTES,
             "%.90s names a hidden entity, but every machine receives it (rule hidden-entities). "
             "Name it in a command whose handlers are marked RTK_ON_SERVER",
             path);
    return false;
}

static void check_page(rt_ecs *ecs, const rt_store *before, uint32_t column, uint32_t page) {
    rt_store *store = &ecs->live.store;
    const rt_columns *columns = ecs->storage.columns;
    const rt_type *type = columns->types[column];
    rt_mask rows = *rt_present(rt_page_at(store, column, page));
    for (uint32_t row; rt_mask_take(&rows, &row);) {
        uint32_t slot = page * RT_PAGE_ROWS + row;
        char path[RT_PATH_BYTES];
        const void *was = rt_row(before, column, slot);
        const void *is = rt_row(store, column, slot);
        if ((!was || memcmp(was, is, type->size) != 0) &&
            rt_names_hidden(columns, type, is, path)) {
            rt_fail(&ecs->match.errors, RTK_MISUSE,
                    "%s was given a hidden entity, but every machine has it, so it was cleared "
                    "(rule hidden-entities). Give %s an audience",
                    path, type->name);
            rt_set_row(store, column, slot, rt_translated(ecs, type, is, NULL, NULL));
        }
    }
}

void rt_clear_public_handles(rt_ecs *ecs, const rt_store *before) {
    const rt_columns *columns = ecs->storage.columns;
    for (uint32_t column = RT_FIRST_GAME_COLUMN;
         columns->hidden_scenes && column < columns->public_count; column++) {
        rt_changed_pages changed = rt_public_pages(&ecs->live.store);
        while (columns->types[column]->has_entity &&
               rt_next_changed_in(before, &ecs->live.store, column, &changed)) {
            check_page(ecs, before, column, changed.page);
        }
    }
}
