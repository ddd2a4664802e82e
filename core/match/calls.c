// Calling match code: a system over its runs of rows, or the handlers of an event or a command.
#include "match/ecs.h"
#include "world/bytes.h"
#include "world/quantize.h"

rt_call rt_begin_call(rt_ecs *ecs, const rt_code *code) {
    rtk_match *match = &ecs->match;
    const rt_match_row *row = rt_row(&ecs->live.store, RT_COLUMN_MATCH, 0);
    match->running = &code->declaration;
    match->errors.subject = code->declaration.name;
    // Only the server sets a match up, so Started can give entities restricted rows.
    ecs->changes.sees_restricted = code->on_server || ecs->phase == RT_SETTING_UP;
    rt_heap_open(&ecs->storage.heap);
    match->speculated |= ecs->phase == RT_PREDICTED_SERVER_PHASE;
    RT_NOTE(&match->notifier, RTK_NOTE_CALL_BEGIN, .code = match->running,
            .type = code->declaration.on, .world = &ecs->live.world);
    return (rt_call){.tick = {.dt = 1.0F / (float)match->game->info.tick_rate,
                              .number = ecs->live.world.tick,
                              .elapsed = row->elapsed,
                              .players = row->players,
                              .user = code->declaration.user},
                     .ecs = ecs,
                     .code = code};
}

static void round_what_was_written(rt_ecs *ecs) {
    for (uint32_t i = 0; i < RT_COUNT(ecs->unrounded, rt_written_rows); i++) {
        rt_written_rows written = RT_ITEMS(ecs->unrounded, rt_written_rows)[i];
        for (uint32_t slot = written.first; slot < written.first + written.count; slot++) {
            rt_round_value(written.type,
                           rt_edit_row(&ecs->live.store, written.type->column[RT_MATCH], slot));
        }
    }
    ecs->unrounded.size = 0;
}

void rt_end_call(rt_ecs *ecs) {
    rtk_match *match = &ecs->match;
    round_what_was_written(ecs);
    rt_settle_lent(&ecs->storage.heap);
    RT_NOTE(&match->notifier, RTK_NOTE_CALL_END, .code = match->running, .type = match->running->on,
            .world = &ecs->live.world);
    if (rt_checks_writes(&ecs->writes)) {
        rt_check_after_call(&ecs->writes, match->running);
    }
    rt_heap_close(&ecs->storage.heap);
    match->running = NULL;
    match->errors.subject = NULL;
}

// A client that predicts server code may lack a singleton that it needs.
bool rt_can_run(const rt_ecs *ecs, const rt_code *code) {
    return !ecs->match.memory.exhausted &&
           (ecs->phase != RT_PREDICTED_SERVER_PHASE ||
            (code->predicted && rt_has_singletons_for(code, &ecs->live.store)));
}

// Large worlds are mostly whole pages, which need no masks. Returns the page after them.
static uint32_t run_whole_pages(rt_call *call, uint32_t page) {
    const rt_store *store = &call->ecs->live.store;
    rt_shortcuts shortcuts = {.count = 0};
    call->shortcuts = &shortcuts;
    for (uint32_t left; (left = rt_whole_pages(store, &call->code->access.match, page)) > 0;) {
        const rt_node *table = rt_branch_of(store, RT_COLUMN_ENTITIES, page);
        for (; left > 0; left--) {
            const rt_page *entities = (const rt_page *)table->children[page % RT_BRANCH_PAGES];
            call->first_slot = page++ * RT_PAGE_ROWS;
            call->tick.entities = (const rtk_entity *)(const void *)entities->rows;
            call->code->run_tick(&call->tick);
        }
        for (uint32_t i = 0; i < shortcuts.count; i++) {
            shortcuts.items[i].branch = NULL;
        }
    }
    call->shortcuts = NULL;
    return page;
}

void rt_run_system(rt_ecs *ecs, const rt_code *system) {
    const rt_store *store = &ecs->live.store;
    rt_mask rows;
    uint32_t page = 0;
    bool has_rows = rt_select_from_page(store, &system->access.match, &page, &rows);
    bool selects = rt_selects_entities(&system->access);
    // Predicted server code that selects nothing is skipped, so that its tick needn't be run again.
    if (!rt_can_run(ecs, system) ||
        (ecs->phase == RT_PREDICTED_SERVER_PHASE && selects && !has_rows)) {
        return;
    }
    rt_call call = rt_begin_call(ecs, system);
    if (!selects) {
        system->run_tick(&call.tick);
    }
    while (has_rows) {
        for (uint32_t first; rt_mask_take_run(&rows, &first, &call.tick.count);) {
            call.first_slot = page * RT_PAGE_ROWS + first;
            call.tick.entities = rt_entities_in(store, page) + first;
            system->run_tick(&call.tick);
        }
        page = call.tick.count == RT_PAGE_ROWS ? run_whole_pages(&call, page + 1) : page + 1;
        has_rows = rt_select_from_page(store, &system->access.match, &page, &rows);
    }
    rt_end_call(ecs);
}

void rt_run_handlers(rt_ecs *ecs, const rt_delivery *delivery) {
    rt_code_list handlers = rt_code_for(ecs->match.game, RT_MATCH, delivery->event);
    const rt_store *world = delivery->as_it_was.root ? &delivery->as_it_was : &ecs->live.store;
    for (uint32_t i = 0; i < handlers.count; i++) {
        const rt_code *handler = handlers.items[i];
        if (!(handler->on_server ? delivery->to_server : delivery->to_shared) ||
            !rt_can_run(ecs, handler) ||
            (rt_selects_entities(&handler->access) &&
             !rt_selects(world, &handler->access.match, delivery->target))) {
            continue;
        }
        rt_call call = rt_begin_call(ecs, handler);
        call.tick.count = delivery->target.generation != 0;
        call.tick.entities = &delivery->target;
        call.tick.sender = delivery->sender;
        call.first_slot = delivery->target.slot;
        call.event = delivery->data;
        call.gone_target = delivery->as_it_was.root ? world : NULL;
        handler->run_tick(&call.tick);
        rt_end_call(ecs);
    }
}
