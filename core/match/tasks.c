// Spawns, runs, wakes and cancels match tasks.
#include "match/ecs.h"
#include "world/hash.h"

#include <retick/containers.h>

static rt_ecs *ecs_of(rtk_tick *tick) {
    return ((rt_call *)tick)->ecs;
}

static uint16_t timer_column(const rt_task_kind *kind) {
    return kind->timer->column[RT_MATCH];
}

static uint64_t due_after(const rtk_tick *tick, uint32_t wait_ticks) {
    return wait_ticks == RTK_UNTIL_WOKEN ? RT_TASK_ASLEEP : tick->elapsed + wait_ticks;
}

// Its spawn needn't have been applied yet.
static bool exists(const rt_store *store, rtk_entity entity) {
    return rt_alive(store, entity) || rt_listed_in(store, RT_COLUMN_RESERVED, entity);
}

static rtk_entity within_reach(rtk_tick *tick, rtk_entity task) {
    return rt_is_out_of_reach(&ecs_of(tick)->changes, task) ? (rtk_entity){0} : task;
}

// NULL unless the entity is a task whose timer this world has.
static const rt_task_kind *kind_of(const rtk_game *game, const rt_store *store, rtk_entity task) {
    const rt_task_kind *kind = exists(store, task) ? game->tasks : NULL;
    while (kind && !rt_row(store, timer_column(kind), task.slot)) {
        kind = kind->next;
    }
    return kind;
}

// ---- Spawning

static const rt_task_kind *kind_for_value(const rtk_game *game, rtk_value value) {
    const rt_task_kind *kind = game->tasks;
    const rt_type *type = kind ? rt_schema_find(&game->schema, value.type) : NULL;
    while (kind && kind->state != type) {
        kind = kind->next;
    }
    return kind;
}

bool rt_refuse_task_state(const rtk_game *game, rtk_value value, rt_errors *errors) {
    const rt_task_kind *kind = kind_for_value(game, value);
    if (kind) {
        rt_fail(errors, RTK_MISUSE,
                "%s is the state of the task %s (rule match-tasks). Make it the first value of "
                "rtk_spawn_task, or change a running task's with rtk_edit",
                kind->state->name, kind->code->declaration.name);
    }
    return kind != NULL;
}

rtk_entity rtk_spawn_task_values(rtk_tick *tick, const rtk_entity *scene, uint32_t wait_ticks,
                                 const rtk_value *values) {
    rt_ecs *ecs = ecs_of(tick);
    const rt_task_kind *kind = values ? kind_for_value(ecs->match.game, values[0]) : NULL;
    if (!kind) {
        const char *name = values && values[0].type ? values[0].type->name : "State";
        rt_fail(&ecs->match.errors, RTK_MISUSE,
                "no task has the state %s (rule match-tasks). Declare one with RTK_TASK(game, %s, "
                "function)",
                name, name);
        return (rtk_entity){0};
    }
    if (!scene && rt_selects_entities(&kind->code->access)) {
        rt_fail(&ecs->match.errors, RTK_MISUSE,
                "the terms of %s are about the entity that it is spawned in (rule match-tasks). "
                "Use rtk_spawn_task_in, or add RTK_BY_HANDLE to them",
                kind->code->declaration.name);
        return (rtk_entity){0};
    }
    rtk_entity task = rt_spawn_from((rt_call *)tick, scene, values, 1);
    if (rtk_game_hides(ecs->match.game, task) && !kind->code->on_server) {
        rt_fail(&ecs->match.errors, RTK_MISUSE,
                "this task of %s would be hidden, but every machine runs its code (rule "
                "hidden-entities). Mark it RTK_ON_SERVER",
                kind->code->declaration.name);
        rtk_destroy(tick, task);
        return (rtk_entity){0};
    }
    // The timer is there at once, so that the task can be cancelled or woken in this phase.
    rt_task_timer *timer =
        task.generation ? rt_put_row(&ecs->live.store, timer_column(kind), task.slot) : NULL;
    if (timer) {
        timer->due = due_after(tick, wait_ticks);
    }
    return task;
}

// ---- Handles

// An ended task stays so.
static void set_due(rt_ecs *ecs, rtk_entity task, uint64_t due) {
    const rt_task_kind *kind = kind_of(ecs->match.game, &ecs->live.store, task);
    rt_task_timer *timer =
        kind ? rt_edit_row(&ecs->live.store, timer_column(kind), task.slot) : NULL;
    if (timer && timer->due != RT_TASK_ENDED) {
        timer->due = due;
    }
}

rtk_status rtk_cancel_task(rtk_tick *tick, rtk_entity task) {
    set_due(ecs_of(tick), within_reach(tick, task), RT_TASK_ENDED);
    return rtk_destroy(tick, task);
}

// The result mustn't depend on the timer, which only the server may have.
rtk_status rtk_wake_task(rtk_tick *tick, rtk_entity task) {
    task = within_reach(tick, task);
    set_due(ecs_of(tick), task, tick->elapsed);
    return exists(&ecs_of(tick)->live.store, task) ? RTK_OK : RTK_NOT_FOUND;
}

static const rt_task_timer *visible_timer(const rtk_game *game, const rt_store *store,
                                          rtk_entity task, bool sees_restricted) {
    const rt_task_kind *kind = kind_of(game, store, task);
    return kind && (sees_restricted || !rt_is_restricted(kind->timer))
               ? rt_row(store, timer_column(kind), task.slot)
               : NULL;
}

bool rtk_task_running(rtk_tick *tick, rtk_entity task) {
    const rt_ecs *ecs = ecs_of(tick);
    task = within_reach(tick, task);
    const rt_task_timer *timer =
        visible_timer(ecs->match.game, &ecs->live.store, task, ecs->changes.sees_restricted);
    return timer ? timer->due != RT_TASK_ENDED : exists(&ecs->live.store, task);
}

uint32_t rt_task_ticks_left(const rtk_game *game, const rt_store *store, rtk_entity task,
                            bool sees_restricted) {
    const rt_task_timer *timer = visible_timer(game, store, task, sees_restricted);
    const rt_match_row *match = rt_row(store, RT_COLUMN_MATCH, 0);
    if (!timer || timer->due == RT_TASK_ENDED || timer->due <= match->elapsed) {
        return 0;
    }
    uint64_t left = timer->due - match->elapsed;
    return left < RTK_UNTIL_WOKEN ? (uint32_t)left : RTK_UNTIL_WOKEN;
}

uint32_t rtk_tick_task_ticks_left(rtk_tick *tick, rtk_entity task) {
    const rt_ecs *ecs = ecs_of(tick);
    return rt_task_ticks_left(ecs->match.game, &ecs->live.store, within_reach(tick, task),
                              ecs->changes.sees_restricted);
}

rtk_entity rtk_this_task(rtk_tick *tick) {
    return ((rt_call *)tick)->task;
}

// ---- Running

uint64_t rtk_resume_point_(const char *name) {
    return rt_hash_text(0, name) | 1;
}

rtk_resume_ *rtk_tick_resume_(rtk_tick *tick) {
    rt_call *call = (rt_call *)tick;
    if (!call->task.generation) {
        rt_fail(&call->ecs->match.errors, RTK_MISUSE,
                "only a task can wait (rule match-tasks). Declare it with RTK_TASK");
    }
    return &call->resume;
}

// The game is at fault only if the code that is running also made the task wait.
static void report_lost(rt_ecs *ecs, const rt_task_kind *kind) {
    rtk_match *match = &ecs->match;
    if (ecs->was_set_up && RT_COUNT(match->versions, const rtk_game *) == 1) {
        rt_fail(&match->errors, RTK_MISUSE,
                "it can't continue after its wait (rule match-tasks). Move the RTK_WAIT out of the "
                "`switch` that it is in");
    } else if (!match->replica) {
        char text[200];
        rtk_text_set(text, "a task of %s has ended, because this build no longer has its wait",
                     kind->code->declaration.name);
        RT_NOTE(&match->notifier, RTK_NOTE_WARNING, .text = text, .code = match->running);
    }
}

void rt_resume_task(rtk_tick *tick) {
    rt_call *call = (rt_call *)tick;
    rt_ecs *ecs = call->ecs;
    const rt_task_kind *kind = call->code->task;
    void *state = rtk_tick_edit(tick, call->task, kind->state->info.type);
    bool has_its_entity = tick->count || !rt_selects_entities(&call->code->access);
    uint32_t wait_ticks = state && has_its_entity ? kind->run(tick, state) : 0;
    if (call->resume.was_lost) {
        report_lost(ecs, kind);
    }
    rt_task_timer *timer = rt_edit_row(&ecs->live.store, timer_column(kind), call->task.slot);
    if (wait_ticks == 0) {
        rtk_cancel_task(tick, call->task);
    } else if (timer->due != RT_TASK_ENDED) {
        *timer = (rt_task_timer){due_after(tick, wait_ticks), call->resume.point};
    }
}

// `call` has no code until the first task runs, so that a kind with none due makes no call.
static void run_task(rt_ecs *ecs, const rt_code *code, rt_call *call, uint32_t slot,
                     uint64_t resume_point) {
    const rt_store *store = &ecs->live.store;
    const rtk_entity *task = rt_row(store, RT_COLUMN_ENTITIES, slot);
    rtk_entity scene = rt_scene_of(store, slot);
    // A client doesn't know the scenes of hidden entities.
    if (!task || (ecs->match.replica && rtk_game_hides(ecs->match.game, *task)) ||
        (scene.generation && rt_selects_entities(&code->access) &&
         !rt_selects(store, &code->access.match, scene))) {
        return;
    }
    if (!call->code) {
        *call = rt_begin_call(ecs, code);
    }
    call->task = *task;
    call->resume = (rtk_resume_){resume_point, false};
    call->tick.count = scene.generation != 0;
    call->tick.entities = &scene;
    call->first_slot = scene.slot;
    code->run_tick(&call->tick);
    call->tick.entities = NULL;
}

void rt_run_match_tasks(rt_ecs *ecs, const rt_code *code) {
    const rt_store *store = &ecs->live.store;
    uint16_t column = timer_column(code->task);
    uint64_t now = ((const rt_match_row *)rt_row(store, RT_COLUMN_MATCH, 0))->elapsed;
    rt_call call = {.code = NULL};
    for (uint32_t page = 0;
         rt_can_run(ecs, code) && rt_next_due_page(&ecs->tasks, store, column, now, &page);
         page++) {
        const rt_page *timers = rt_page_at(store, column, page);
        rt_mask rows = timers->present;
        for (uint32_t row; rt_mask_take(&rows, &row);) {
            rt_task_timer timer = ((const rt_task_timer *)(const void *)timers->rows)[row];
            if (timer.due <= now && !ecs->match.memory.exhausted) {
                run_task(ecs, code, &call, page * RT_PAGE_ROWS + row, timer.resume_point);
                timers = rt_page_at(store, column, page); // the task may have changed any timer
            }
        }
    }
    if (call.code) {
        rt_end_call(ecs);
    }
}
