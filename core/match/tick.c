// The functions that match code calls.
#include "match/ecs.h"
#include "match/rows.h"
#include "world/bytes.h"

#include <stdarg.h>
#include <stdio.h>

static rt_ecs *ecs_of(rtk_tick *tick) {
    return ((rt_call *)tick)->ecs;
}

static const void *read_only(rt_ecs *ecs, const rt_type *type, const void *value) {
    if (rt_checks_writes(&ecs->writes)) {
        rt_check_read_only(&ecs->writes, type, value, 1);
    }
    return value;
}

static inline void check_rows(rt_ecs *ecs, uint32_t column, uint32_t slot, uint32_t count,
                              bool writable) {
    if (rt_checks_writes(&ecs->writes)) {
        rt_check_rows(&ecs->writes, column, slot, count, writable);
    }
}

// Code that can write a type gets this world's own page even to read it. Otherwise a write could
// move the page under an earlier pointer, but only on machines where a snapshot shares that page.
static void *rows_for(rt_ecs *ecs, const rt_type *type, uint32_t slot, uint32_t count,
                      bool writable) {
    rt_store *store = &ecs->live.store;
    uint16_t column = type->column[RT_MATCH];
    check_rows(ecs, column, slot, count, writable);
    void *rows = writable ? rt_edit_row(store, column, slot) : (void *)rt_row(store, column, slot);
    if (writable && type->has_dynamic) {
        rt_lend_rows(store, type, rows, slot, count);
    }
    if (rows && writable && type->has_quantized) {
        rt_put_bytes(&ecs->unrounded, &(rt_written_rows){type, slot, count},
                     sizeof(rt_written_rows));
    }
    return rows;
}

static void *undeclared(rt_call *call, const rt_access *access, const rtk_type *desc, bool write) {
    rt_errors *errors = &call->ecs->match.errors;
    const char *name = desc ? desc->name : "T";
    if (desc && desc->role >= RTK_ROLE_LOCAL_FIELDS) {
        rt_fail(errors, RTK_MISUSE,
                "%s is %s, which match code can't reach (rule match-cannot-see-local). Use it from "
                "a view or a local handler",
                name, rt_role_name(desc->role));
    } else if (desc && desc->role != RTK_ROLE_COMPONENT && desc->role != RTK_ROLE_SINGLETON) {
        rt_fail(errors, RTK_MISUSE,
                "%s is %s. Inputs are read with rtk_input, and an event only by its own handlers",
                name, rt_role_name(desc->role));
    } else {
        rt_fail(errors, RTK_MISUSE, "it didn't declare this access. Add RTK_%s(%s) to %s%s",
                write ? "WRITE" : "READ", name, access->query ? "its query " : "its terms",
                access->query ? access->query->name : "");
    }
    return NULL;
}

static void *bound_rows(rt_call *call, const rt_access *access, const rtk_type *desc, bool write,
                        uint32_t slot, uint32_t count) {
    const rt_binding *binding = rt_find_binding(call->ecs->match.game, access, desc, false);
    if (binding && call->code->task && !access->query && binding->type == call->code->task->state) {
        return rows_for(call->ecs, binding->type, call->task.slot, 1, true);
    }
    bool is_singleton = binding && binding->type->role == RTK_ROLE_SINGLETON;
    if (!binding || (binding->by_handle && !is_singleton) || (write && !binding->writable_here)) {
        return undeclared(call, access, desc, write);
    }
    if (call->gone_target && !access->query && !is_singleton) {
        const void *row = rt_row(call->gone_target, binding->type->column[RT_MATCH], slot);
        return write ? undeclared(call, access, desc, write)
                     : (void *)read_only(call->ecs, binding->type, row);
    }
    return rows_for(call->ecs, binding->type, is_singleton ? 0 : slot, is_singleton ? 1 : count,
                    binding->writable_here);
}

// The run's own rows, by the long way, which leaves a shortcut if it can.
static void *rows_by_binding(rt_call *call, const rtk_type *desc, bool write) {
    const rt_access *access = &call->code->access;
    void *rows = bound_rows(call, access, desc, write, call->first_slot, call->tick.count);
    rt_shortcuts *known = call->shortcuts;
    if (!rows || !known || known->count == RTK_COUNT_(known->items)) {
        return rows;
    }
    const rt_binding *binding = rt_find_binding(call->ecs->match.game, access, desc, false);
    const rt_type *type = binding->type;
    if (type->role == RTK_ROLE_COMPONENT && !type->has_quantized && !type->has_dynamic) {
        known->items[known->count++] =
            (struct rt_shortcut){desc, NULL, type->column[RT_MATCH], binding->writable_here};
    }
    return rows;
}

// The first page that a shortcut meets in a branch makes that branch this world's own.
static void *enter_branch(rt_call *call, struct rt_shortcut *shortcut) {
    rt_store *store = &call->ecs->live.store;
    void *rows = shortcut->writable ? rt_edit_row(store, shortcut->column, call->first_slot)
                                    : (void *)rt_row(store, shortcut->column, call->first_slot);
    if (!call->ecs->match.memory.exhausted) {
        shortcut->branch =
            (rt_node *)rt_branch_of(store, shortcut->column, call->first_slot / RT_PAGE_ROWS);
    }
    return rows;
}

static inline void *rows_by_shortcut(rt_call *call, struct rt_shortcut *shortcut) {
    check_rows(call->ecs, shortcut->column, call->first_slot, call->tick.count, shortcut->writable);
    if (!shortcut->branch) {
        return enter_branch(call, shortcut);
    }
    rt_shared **link =
        &shortcut->branch->children[call->first_slot / RT_PAGE_ROWS % RT_BRANCH_PAGES];
    return shortcut->writable ? rt_edit_page_at(&call->ecs->live.store, link, shortcut->column)
                              : ((rt_page *)*link)->rows;
}

static inline void *own_rows(rt_call *call, const rtk_type *desc, bool write) {
    for (uint32_t i = 0; call->shortcuts && i < call->shortcuts->count; i++) {
        struct rt_shortcut *shortcut = &call->shortcuts->items[i];
        if (shortcut->desc == desc && (shortcut->writable || !write)) {
            return rows_by_shortcut(call, shortcut);
        }
    }
    return rows_by_binding(call, desc, write);
}

const void *rtk_tick_read(rtk_tick *tick, const rtk_type *type) {
    rt_call *call = (rt_call *)tick;
    const rt_type *event = call->code->on;
    if (event && type && type->role == event->role &&
        rt_schema_find(&call->ecs->match.game->schema, type) == event) {
        return read_only(call->ecs, event, call->event);
    }
    return own_rows(call, type, false);
}

void *rtk_tick_write(rtk_tick *tick, const rtk_type *type) {
    return own_rows((rt_call *)tick, type, true);
}

static bool is_alive(const rt_ecs *ecs, rtk_entity entity) {
    return rt_alive(&ecs->live.store, entity) && !rt_is_out_of_reach(&ecs->changes, entity);
}

static void *by_handle(rt_call *call, rtk_entity entity, const rtk_type *desc, bool write) {
    rt_ecs *ecs = call->ecs;
    if (desc && desc->role >= RTK_ROLE_LOCAL_FIELDS) {
        return undeclared(call, &call->code->access, desc, write);
    }
    const rt_type *type = rt_usable_component(&ecs->changes, desc);
    bool writable = type && rt_may_write(call->code, type);
    if (type && write && !writable) {
        rt_fail(&ecs->match.errors, RTK_MISUSE,
                "it didn't declare this access. Add RTK_WRITE(%s, RTK_BY_HANDLE) to its terms",
                type->name);
        return NULL;
    }
    return type && is_alive(ecs, entity) ? rows_for(ecs, type, entity.slot, 1, writable) : NULL;
}

const void *rtk_tick_get(rtk_tick *tick, rtk_entity entity, const rtk_type *type) {
    return by_handle((rt_call *)tick, entity, type, false);
}

void *rtk_tick_edit(rtk_tick *tick, rtk_entity entity, const rtk_type *type) {
    return by_handle((rt_call *)tick, entity, type, true);
}

static bool select_rows(void *context, const rt_access *query, uint32_t *page, rt_mask *selected) {
    return rt_select_from_page(&ecs_of(context)->live.store, &query->match, page, selected);
}

static const rtk_entity *entities_of_rows(void *context, const rt_access *query, uint32_t page) {
    (void)query;
    return rt_entities_in(&ecs_of(context)->live.store, page);
}

static void *column_of_rows(void *context, const rt_access *query, const rtk_type *type,
                            rt_rows_access access, uint32_t slot, uint32_t count) {
    if (access == RT_ROWS_VERIFIED) {
        rt_fail(&ecs_of(context)->match.errors, RTK_MISUSE,
                "match code has no confirmed world (rule verified-is-local). Use rtk_read");
        return NULL;
    }
    return bound_rows(context, query, type, access == RT_ROWS_WRITE, slot, count);
}

rtk_rows rtk_tick_each(rtk_tick *tick, const rtk_query *query) {
    static const rtk_rows_source source = {select_rows, entities_of_rows, column_of_rows};
    rt_call *call = (rt_call *)tick;
    return rt_rows_of(&source, call, rt_find_query(call->code, query, &call->ecs->match.errors));
}

rtk_entity rtk_owned_by(rtk_tick *tick, rtk_player player, const rtk_query *query) {
    const rt_ecs *ecs = ecs_of(tick);
    uint16_t column = ecs->match.game->builtins.owner->column[RT_MATCH];
    for (rtk_rows rows = rtk_tick_each(tick, query); player.number && rtk_next(&rows);) {
        for (uint32_t i = 0; i < rows.count; i++) {
            const rtk_owner *owner = rt_row(&ecs->live.store, column, rows.entities[i].slot);
            if (owner && rtk_same_player(owner->player, player)) {
                return rows.entities[i];
            }
        }
    }
    return (rtk_entity){0};
}

const void *rtk_tick_input(rtk_tick *tick, rtk_player player, const rtk_type *type) {
    rt_ecs *ecs = ecs_of(tick);
    const rtk_game *game = ecs->match.game;
    if (!game->input || rt_schema_find(&game->schema, type) != game->input) {
        rt_fail(&ecs->match.errors, RTK_MISUSE,
                "%s is not the game's input. Give it to RTK_GAME as .input",
                type ? type->name : "that");
        return NULL;
    }
    uint32_t player_slot = player.number - 1;
    return read_only(ecs, game->input,
                     player_slot < game->info.max_players
                         ? ecs->inputs + player_slot * game->input->size
                         : game->input->info.defaults);
}

bool rtk_alive(rtk_tick *tick, rtk_entity entity) {
    return is_alive(ecs_of(tick), entity);
}

rtk_heap *rtk_tick_heap(rtk_tick *tick) {
    return &ecs_of(tick)->storage.heap;
}

rtk_random *rtk_match_random(rtk_tick *tick) {
    check_rows(ecs_of(tick), RT_COLUMN_MATCH, 0, 1, true);
    rt_match_row *row = rt_edit_row(&ecs_of(tick)->live.store, RT_COLUMN_MATCH, 0);
    return &row->random;
}

rtk_entity rtk_spawn_values(rtk_tick *tick, const rtk_entity *scene, const rtk_value *values) {
    return rt_spawn_from((rt_call *)tick, scene, values, 0);
}

rtk_status rtk_destroy(rtk_tick *tick, rtk_entity entity) {
    return rt_defer_destroy(&ecs_of(tick)->changes, entity);
}

rtk_status rtk_add(rtk_tick *tick, rtk_entity entity, rtk_value component) {
    rt_ecs *ecs = ecs_of(tick);
    return ecs->match.game->tasks &&
                   rt_refuse_task_state(ecs->match.game, component, &ecs->match.errors)
               ? RTK_MISUSE
               : rt_defer_add(&ecs->changes, entity, component);
}

rtk_status rtk_remove_type(rtk_tick *tick, rtk_entity entity, const rtk_type *type) {
    return rt_defer_remove(&ecs_of(tick)->changes, entity, type);
}

rtk_status rtk_emit(rtk_tick *tick, rtk_entity target, rtk_value event) {
    return rt_defer_event(&ecs_of(tick)->changes, &target, event);
}

rtk_status rtk_announce(rtk_tick *tick, rtk_value event) {
    return rt_defer_event(&ecs_of(tick)->changes, NULL, event);
}

static rtk_status send_to(rt_ecs *ecs, rtk_recipients recipients, const rtk_entity *target,
                          rtk_value event) {
    rt_errors *errors = &ecs->match.errors;
    if (!ecs->changes.sees_restricted) {
        return rt_fail(errors, RTK_MISUSE,
                       "shared code runs on every machine, so it can't keep an event from anyone "
                       "(rule private-events). Mark it RTK_ON_SERVER, or use %s",
                       target ? "rtk_emit" : "rtk_announce");
    }
    if (!target && (recipients.owner || recipients.viewers_of)) {
        return rt_fail(errors, RTK_MISUSE,
                       "an announcement has no target, and so no owner or viewers (rule "
                       "private-events). Use rtk_emit_to");
    }
    return recipients.viewers_of && !rt_usable_component(&ecs->changes, recipients.viewers_of)
               ? RTK_MISUSE
               : rt_defer_event_to(&ecs->changes, recipients, target, event);
}

rtk_status rtk_emit_to(rtk_tick *tick, rtk_recipients recipients, rtk_entity target,
                       rtk_value event) {
    return send_to(ecs_of(tick), recipients, &target, event);
}

rtk_status rtk_announce_to(rtk_tick *tick, rtk_recipients recipients, rtk_value event) {
    return send_to(ecs_of(tick), recipients, NULL, event);
}

rtk_status rtk_snap(rtk_tick *tick, rtk_entity entity) {
    return rt_defer_snap(&ecs_of(tick)->changes, entity);
}

rtk_status rtk_pause(rtk_tick *tick, const rtk_pause_desc *desc) {
    rtk_match *match = &ecs_of(tick)->match;
    if (!rt_copy_desc(&match->pause, sizeof match->pause, desc)) {
        return rt_fail(&match->errors, RTK_MISUSE, "the rtk_pause_desc has no struct_size");
    }
    match->wants_pause = true;
    return RTK_OK;
}

void rtk_reach(rtk_tick *tick, const char *state) {
    RT_NOTE(&ecs_of(tick)->match.notifier, RTK_NOTE_REACHED, .text = state);
}

void rtk_require(rtk_tick *tick, bool holds, const char *format, ...) {
    const rtk_match *match = &ecs_of(tick)->match;
    if (holds || !rt_wants(&match->notifier, RTK_NOTE_INVARIANT)) {
        return;
    }
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    RT_NOTE(&match->notifier, RTK_NOTE_INVARIANT, .text = text, .code = match->running);
}
