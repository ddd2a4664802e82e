// Views and their queries: which entities they go through, in which of the three worlds.
#include "local/call.h"
#include "match/rows.h"

// The world whose entities and order a selection follows, and its own part of the selection.
static const rt_store *leading_world(const rt_local *local, const rt_access *access,
                                     const rt_selection **selection) {
    if (access->local.count) {
        *selection = &access->local;
        return &local->ecs->live.store;
    }
    *selection = access->match.count ? &access->match : &access->verified;
    return rt_store_of(access->match.count ? local->shown.presented : local->shown.confirmed);
}

static void keep_by_ownership(const rt_local *local, const rt_store *world, rt_ownership wanted,
                              uint32_t page, rt_mask *selected) {
    uint16_t column = local->game->builtins.owner->column[RT_MATCH];
    rtk_player player = local->frame.player;
    rt_mask rows = *selected;
    for (uint32_t row; rt_mask_take(&rows, &row);) {
        const rtk_owner *owner = rt_row(world, column, page * RT_PAGE_ROWS + row);
        bool is_ours = owner && player.number && rtk_same_player(owner->player, player);
        if (is_ours != (wanted == RT_OWN)) {
            rt_mask_clear(selected, row);
        }
    }
}

static bool select_rows(void *context, const rt_access *access, uint32_t *page, rt_mask *selected) {
    const rt_local *local = rt_local_of(context);
    const rt_selection *selection;
    const rt_store *world = leading_world(local, access, &selection);
    for (; rt_select_from_page(world, selection, page, selected); ++*page) {
        if (access->match.count && access->verified.count) {
            const rt_store *confirmed = rt_store_of(local->shown.confirmed);
            rt_mask verified;
            rt_select_in_page(confirmed, &access->verified, *page, &verified);
            rt_mask_keep(selected, &verified);
            rt_keep_same_entities(world, confirmed, *page, selected);
        }
        if (access->ownership != RT_ANY_OWNER) {
            keep_by_ownership(local, world, access->ownership, *page, selected);
        }
        if (rt_mask_any(selected)) {
            return true;
        }
    }
    return false;
}

static const rtk_entity *entities_of_rows(void *context, const rt_access *access, uint32_t page) {
    const rt_selection *selection;
    return rt_entities_in(leading_world(rt_local_of(context), access, &selection), page);
}

static void *column_of_rows(void *context, const rt_access *query, const rtk_type *desc,
                            rt_rows_access access, uint32_t slot, uint32_t count) {
    rt_local *local = rt_local_of(context);
    bool verified = access == RT_ROWS_VERIFIED;
    const rt_binding *binding = rt_find_binding(local->game, query, desc, verified);
    if (access == RT_ROWS_WRITE || (desc && desc->role == RTK_ROLE_LOCAL_FIELDS)) {
        rt_fail(rt_local_errors(local), RTK_MISUSE,
                "a view's query gives read-only rows without local fields (rule view-queries). "
                "Take those in a view that runs for the entities");
        return NULL;
    }
    if (!binding || (verified && !binding->verified)) {
        rt_fail(rt_local_errors(local), RTK_MISUSE,
                "it didn't declare this access. Add RTK_READ(%s%s) to its query %s",
                desc ? desc->name : "T", verified ? ", RTK_VERIFIED" : "", query->query->name);
        return NULL;
    }
    if (binding->local) {
        return rt_local_rows(local, binding->type, slot, count);
    }
    rt_blender *blender = binding->verified ? &local->verified : &local->predicted;
    const void *rows = rt_blended_row(blender, binding->type->column[RT_MATCH], slot);
    return (void *)rt_read_only(local, binding->type, rows, count, blender->to, slot);
}

rtk_rows rtk_frame_each(rtk_frame *frame, const rtk_query *query) {
    static const rtk_rows_source source = {select_rows, entities_of_rows, column_of_rows};
    const rt_code *code = ((rt_local_call *)frame)->code;
    return rt_rows_of(&source, frame,
                      rt_find_query(code, query, rt_local_errors(rt_local_of(frame))));
}

static void run_view(rt_local *local, const rt_code *view) {
    rt_local_call call = rt_local_call_of(local, view, RT_BLENDED);
    if (!rt_selects_entities(&view->access)) {
        rt_run_local(&call);
        return;
    }
    rt_mask rows;
    for (uint32_t page = 0; select_rows(&call, &view->access, &page, &rows); page++) {
        const rtk_entity *entities = entities_of_rows(&call, &view->access, page);
        for (uint32_t row; rt_mask_take(&rows, &row);) {
            if (view->access.local.count) {
                call.frame.local_entity =
                    (rtk_local_entity){entities[row].slot, entities[row].generation};
            } else {
                call.frame.entity = entities[row];
            }
            call.on_screen = false;
            rt_run_local(&call);
        }
    }
}

void rt_run_views(rt_local *local, uint32_t pipeline) {
    rt_code_list views = rt_code_for(local->game, RT_LOCAL, NULL);
    const rt_store *presented = rt_store_of(local->shown.presented);
    for (uint32_t i = 0; i < views.count; i++) {
        if (views.items[i]->pipeline == pipeline &&
            (!views.items[i]->needs_match || rt_has_singletons_for(views.items[i], presented))) {
            run_view(local, views.items[i]);
        }
    }
}
