// The handles that one client has for hidden entities. The server's own would tell it how many
// entities there are, and have been, that it can't see.
#include "match/viewer.h"
#include "world/dyn_codec.h"
#include "world/hash.h"

#include <stdlib.h>

typedef struct pairing {
    rtk_entity key;
    rtk_entity entity, handle; // the server's, and the client's
} pairing;

typedef struct newcomer {
    uint64_t content; // a hash of what the client is about to be sent
    uint32_t age_ticks;
    rtk_entity entity;
} newcomer;

void rt_client_handles_init(rt_client_handles *handles, rt_memory *memory) {
    *handles = (rt_client_handles){0};
    handles->by_server_slot = handles->lost = rt_idmap_of(memory, sizeof(pairing));
    handles->by_client_slot = handles->seen = handles->newcomers = handles->new_pages =
        handles->member_pages = rt_growing(memory);
}

void rt_client_handles_free(rt_client_handles *handles) {
    rt_idmap_free(&handles->by_server_slot);
    rt_idmap_free(&handles->lost);
    rt_buffer_free(&handles->by_client_slot);
    rt_buffer_free(&handles->seen);
    rt_buffer_free(&handles->newcomers);
    rt_buffer_free(&handles->new_pages);
    rt_buffer_free(&handles->member_pages);
}

const rt_mask *rt_seen_entities(const rt_client_handles *handles, uint32_t page) {
    return page < RT_COUNT(handles->seen, rt_mask) ? &RT_ITEMS(handles->seen, rt_mask)[page]
                                                   : rt_present(NULL);
}

static const pairing *pairing_at(const rt_viewer *viewer, uint32_t slot) {
    return rt_idmap_find(&viewer->handles.by_server_slot, (rtk_entity){.slot = slot});
}

static uint32_t index_of(rtk_entity handle) {
    return rt_index_of_page(handle.slot / RT_PAGE_ROWS) * RT_PAGE_ROWS + handle.slot % RT_PAGE_ROWS;
}

uint32_t rt_client_slot(const rt_viewer *viewer, uint32_t slot) {
    bool is_hidden = rt_is_hidden_page(viewer->ecs->storage.columns, slot / RT_PAGE_ROWS);
    const pairing *pair = is_hidden ? pairing_at(viewer, slot) : NULL;
    return pair ? pair->handle.slot : slot;
}

rtk_entity rt_client_handle(const void *context, rtk_entity entity) {
    const rt_viewer *viewer = context;
    if (!rt_is_hidden(viewer->ecs->storage.columns, entity)) {
        return entity;
    }
    const pairing *pair = pairing_at(viewer, entity.slot);
    return pair && rtk_same_entity(pair->entity, entity) ? pair->handle : (rtk_entity){0};
}

rtk_entity rt_recent_client_handle(const void *context, rtk_entity entity) {
    const pairing *lost = rt_idmap_find(&((const rt_viewer *)context)->handles.lost, entity);
    return lost ? lost->handle : rt_client_handle(context, entity);
}

// A handle that the client doesn't have now, such as one of the server's own, names nothing.
static rtk_entity server_handle(const void *context, rtk_entity handle) {
    const rt_buffer *pairs = &((const rt_viewer *)context)->handles.by_client_slot;
    uint32_t index = index_of(handle);
    return index < RT_COUNT(*pairs, pairing) &&
                   rtk_same_entity(RT_ITEMS(*pairs, pairing)[index].handle, handle)
               ? RT_ITEMS(*pairs, pairing)[index].entity
               : (rtk_entity){0};
}

size_t rt_resolve_command(rt_viewer *viewer, rtk_command command) {
    rt_ecs *ecs = viewer->ecs;
    const rt_type *type;
    char problem[RTK_PROBLEM_BYTES];
    const void *value = ecs->match.game->info.hides_entities
                            ? rt_decode_command(ecs, command, &type, problem)
                            : NULL;
    if (!value || !type->has_entity) {
        return command.encoded.size;
    }
    // The command may get shorter, and its tag follows it.
    uint32_t id = ecs->decoded_id;
    rt_buffer out = rt_fixed((void *)command.encoded.data, command.encoded.size);
    rt_put_varint(&out, type->command_index);
    rt_encode(type, rt_translated(ecs, type, value, server_handle, viewer), 1, &out);
    if (id) {
        rt_put_uint(&out, id % (1U << RT_ID_PLAYER_SHIFT), RT_TAG_BYTES);
    }
    return out.size;
}

// ---- Taking and giving them

static void take_handle(rt_viewer *viewer, pairing pair) {
    rt_client_handles *handles = &viewer->handles;
    uint32_t page = pair.entity.slot / RT_PAGE_ROWS;
    uint32_t row = pair.entity.slot % RT_PAGE_ROWS;
    for (uint32_t column = 0; column < viewer->ecs->storage.columns->count; column++) {
        rt_buffer *pages = &viewer->columns[column].pages;
        if (page < RT_COUNT(*pages, rt_page_view)) {
            rt_mask_clear(&RT_ITEMS(*pages, rt_page_view)[page].held, row);
            rt_mask_clear(&RT_ITEMS(*pages, rt_page_view)[page].changed, row);
        }
        rt_erase_row(&viewer->held.rows, column, pair.handle.slot);
    }
    rt_mask_clear(&RT_ITEMS(handles->seen, rt_mask)[page], row);
    rt_idmap_remove(&handles->by_server_slot, pair.key);
    uint32_t index = index_of(pair.handle);
    RT_ITEMS(handles->by_client_slot, pairing)[index] = (pairing){0};
    handles->lowest_free = index < handles->lowest_free ? index : handles->lowest_free;
    pairing *lost = rt_idmap_add(&handles->lost, pair.entity);
    if (lost) {
        lost->handle = pair.handle;
    }
}

static void hold_entity(rt_viewer *viewer, rtk_entity handle) {
    rtk_entity *row = rt_put_row(&viewer->held.rows, RT_COLUMN_ENTITIES, handle.slot);
    if (row) {
        *row = handle;
    }
}

static void give_handle(rt_viewer *viewer, rtk_entity entity) {
    rt_client_handles *handles = &viewer->handles;
    rt_buffer *pairs = &handles->by_client_slot;
    uint32_t index = handles->lowest_free;
    while (index < RT_COUNT(*pairs, pairing) &&
           RT_ITEMS(*pairs, pairing)[index].handle.generation) {
        index++;
    }
    pairing *pair = rt_buffer_reach(pairs, (index + 1) * sizeof *pair)
                        ? rt_idmap_add(&handles->by_server_slot, (rtk_entity){.slot = entity.slot})
                        : NULL;
    if (pair) {
        uint32_t page = rt_page_among(true, index / RT_PAGE_ROWS);
        pair->entity = entity;
        pair->handle = (rtk_entity){page * RT_PAGE_ROWS + index % RT_PAGE_ROWS, 1,
                                    viewer->request->after->tick, 0};
        RT_ITEMS(*pairs, pairing)[index] = *pair;
        handles->lowest_free = index + 1;
        hold_entity(viewer, pair->handle);
        RT_NOTE(&viewer->ecs->match.notifier, RTK_NOTE_HANDLE, .entity = entity,
                .data = &pair->handle, .number = viewer->request->identity,
                .player = viewer->request->slot);
    }
}

static uint64_t hash_visible_rows(rt_viewer *viewer, uint32_t slot) {
    rt_ecs *ecs = viewer->ecs;
    const rt_columns *columns = ecs->storage.columns;
    viewer->part.size = 0;
    for (uint32_t column = RT_FIRST_GAME_COLUMN; column < columns->count; column++) {
        const rt_type *type = columns->types[column];
        const void *row = rt_row(viewer->after, column, slot);
        if (row && (!rt_is_restricted(type) ||
                    (type->restriction &&
                     rt_is_in_sight(&viewer->columns[column].sight, type,
                                    rt_exposure_of(ecs->match.game, type, viewer->after, slot))))) {
            rt_put_varint(&viewer->part, column);
            rt_encode_hashed(type, rt_translated(ecs, type, row, NULL, NULL), 1, &viewer->part);
        }
    }
    return rt_hash(viewer->part.data, viewer->part.size);
}

// Examining a page again changes nothing.
static void examine_page(rt_viewer *viewer, uint32_t page) {
    rt_client_handles *handles = &viewer->handles;
    rt_mask visible = rt_visible_entities(viewer, page);
    const rtk_entity *entities = rt_entities_in(viewer->after, page);
    rt_mask doubtful = *rt_seen_entities(handles, page);
    if (entities == rt_entities_in(viewer->before, page)) {
        rt_mask_drop(&doubtful, &visible);
    }
    for (uint32_t row; rt_mask_take(&doubtful, &row);) {
        const pairing *pair = pairing_at(viewer, page * RT_PAGE_ROWS + row);
        if (pair && !(rt_mask_has(&visible, row) && rtk_same_entity(pair->entity, entities[row]))) {
            take_handle(viewer, *pair);
            rt_list_member_pages(viewer->after, page * RT_PAGE_ROWS + row, &handles->member_pages);
        }
    }
    rt_mask_drop(&visible, rt_seen_entities(handles, page));
    if (!rt_mask_any(&visible) || !rt_buffer_reach(&handles->seen, (page + 1) * sizeof visible)) {
        return;
    }
    rt_mask_merge(&RT_ITEMS(handles->seen, rt_mask)[page], &visible);
    rt_put_bytes(&handles->new_pages, &page, sizeof page);
    for (uint32_t row; rt_mask_take(&visible, &row);) {
        newcomer next = {hash_visible_rows(viewer, page * RT_PAGE_ROWS + row),
                         viewer->request->after->tick - entities[row].born, entities[row]};
        rt_put_bytes(&handles->newcomers, &next, sizeof next);
        rt_list_member_pages(viewer->after, next.entity.slot, &handles->member_pages);
    }
}

static void examine_pages(rt_viewer *viewer) {
    const rt_columns *columns = viewer->ecs->storage.columns;
    bool sight_changed = !viewer->request->before ||
                         !rtk_same_entity(viewer->seat.entity, viewer->earlier_seat.entity);
    for (uint32_t column = columns->public_count; column < columns->count; column++) {
        const rt_column_view *view = &viewer->columns[column];
        sight_changed |= columns->types[column]->hides_entity &&
                         view->sight.digest != view->earlier_sight.digest;
    }
    uint32_t seen = RT_COUNT(viewer->handles.seen, rt_mask);
    uint32_t pages = rt_page_limit(viewer->after, RT_COLUMN_ENTITIES);
    for (uint32_t i = 0, page;
         sight_changed && ((page = rt_page_among(true, i)) < pages || page < seen); i++) {
        examine_page(viewer, page);
    }
    for (uint32_t column = columns->public_count; !sight_changed && column < columns->count;
         column++) {
        if (!columns->types[column]->hides_entity) {
            continue;
        }
        uint16_t deciding[RT_DECIDING_COLUMNS];
        rt_deciding_columns(viewer->ecs->match.game, columns->types[column], deciding);
        rt_changed_pages changed = rt_hidden_pages();
        while (rt_next_changed_page(viewer->before, viewer->after, deciding, RT_DECIDING_COLUMNS,
                                    &changed)) {
            examine_page(viewer, changed.page);
        }
    }
}

// By what the client will see of them, and then as they were spawned. The order of the server's
// slots depends on the entities that the client doesn't see.
static int compare_newcomers(const void *left, const void *right) {
    const newcomer *a = left;
    const newcomer *b = right;
    if (a->content != b->content) {
        return a->content < b->content ? -1 : 1;
    }
    if (a->age_ticks != b->age_ticks) {
        return a->age_ticks > b->age_ticks ? -1 : 1;
    }
    uint64_t first = (uint64_t)a->entity.digest << 32 | a->entity.slot;
    uint64_t second = (uint64_t)b->entity.digest << 32 | b->entity.slot;
    return (first > second) - (first < second);
}

static int compare_pages(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

void rt_update_client_handles(rt_viewer *viewer) {
    rt_client_handles *handles = &viewer->handles;
    rt_idmap_clear(&handles->lost);
    handles->newcomers.size = handles->new_pages.size = handles->member_pages.size = 0;
    examine_pages(viewer);
    // It stays in view while the scene around it comes and goes, but its members don't.
    if (rt_is_hidden(viewer->ecs->storage.columns, viewer->seat.entity)) {
        rt_list_member_pages(viewer->after, viewer->seat.entity.slot, &handles->member_pages);
    }
    for (uint32_t i = 0; i < RT_COUNT(handles->member_pages, uint32_t); i++) {
        examine_page(viewer, RT_ITEMS(handles->member_pages, uint32_t)[i]);
    }
    for (uint32_t i = 0; !viewer->request->before && i < handles->by_server_slot.count; i++) {
        hold_entity(viewer, ((const pairing *)rt_idmap_at(&handles->by_server_slot, i))->handle);
    }
    uint32_t count = RT_COUNT(handles->newcomers, newcomer);
    if (count && handles->new_pages.size) {
        qsort(handles->newcomers.data, count, sizeof(newcomer), compare_newcomers);
        qsort(handles->new_pages.data, RT_COUNT(handles->new_pages, uint32_t), sizeof(uint32_t),
              compare_pages);
    }
    for (uint32_t i = 0; i < count; i++) {
        give_handle(viewer, RT_ITEMS(handles->newcomers, newcomer)[i].entity);
    }
}
