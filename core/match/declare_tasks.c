// Takes and checks a game's declarations of tasks. Each becomes a system and a timer component.
#include "match/tasks.h"

#include <stdio.h>
#include <string.h>

#define TIMER_PREFIX "TaskOf"

RTK_DEFINE_TYPE(rt_task_timer, TIMER_PREFIX, RTK_ROLE_COMPONENT, NULL, RTK_FIELD(due),
                RTK_FIELD(resume_point));

typedef struct declared_task {
    rt_task_kind kind;
    rtk_type timer;
    // The last of these that is used lets a declaration with too many terms be refused.
    rtk_term terms[RTK_MAX_TERMS + 2];
    char timer_name[];
} declared_task;

static const rt_task_kind *kind_with_state(const rtk_game *game, const rt_type *state) {
    const rt_task_kind *kind = game->tasks;
    while (kind && kind->state != state) {
        kind = kind->next;
    }
    return kind;
}

static const rt_type *check_state(rtk_game *game, const rtk_task_desc *desc) {
    const rt_type *state = rt_schema_add_to_match(&game->schema, desc->state);
    if (state && (state->role != RTK_ROLE_COMPONENT || state->built_in)) {
        rt_fail(&game->errors, RTK_REFUSED,
                "refused by rule match-tasks: its state %s is %s%s. Define a state of its own "
                "with RTK_COMPONENT",
                state->name, rt_role_name(state->role), state->built_in ? " of the runtime's" : "");
        return NULL;
    }
    const rt_task_kind *other = state ? kind_with_state(game, state) : NULL;
    if (other) {
        rt_fail(&game->errors, RTK_REFUSED,
                "refused by rule match-tasks: %s is the state of %s already, and the state says "
                "which task to run. Give each task a state of its own",
                state->name, other->code->declaration.name);
        return NULL;
    }
    return state;
}

// The state is a component of the task's entity, whereas the other terms are about its scene.
static void copy_terms(const rtk_task_desc *desc, rtk_term *terms) {
    uint32_t count = 0;
    terms[count++] = (rtk_term){RTK_OP_WRITE, RTK_BY_HANDLE, desc->state, NULL, NULL};
    for (const rtk_term *term = desc->terms; term && term->op && count <= RTK_MAX_TERMS; term++) {
        if (term->op > RTK_OP_WRITE || !term->type ||
            strcmp(term->type->name, desc->state->name) != 0) {
            terms[count++] = *term;
        }
    }
}

static bool declare(rtk_game *game, const rtk_task_desc *desc, const rt_type *state) {
    size_t name_size = sizeof TIMER_PREFIX + strlen(state->name);
    declared_task *task = rt_arena_alloc(&game->schema.arena, sizeof *task + name_size);
    if (!task) {
        return false;
    }
    *task = (declared_task){.timer = *RTK_TYPE(rt_task_timer)};
    snprintf(task->timer_name, name_size, TIMER_PREFIX "%s", state->name);
    task->timer.name = task->timer_name;
    copy_terms(desc, task->terms);
    const rt_type *timer = rt_schema_add_to_match(&game->schema, &task->timer);
    rtk_system_desc system = {sizeof system, desc->name,  rt_resume_task,
                              NULL,          task->terms, desc->user};
    if (!timer || rtk_add_system(game, &system) != RTK_OK) {
        return false;
    }
    rt_code *code = RT_ITEMS(game->codes, rt_code *)[RT_COUNT(game->codes, rt_code *) - 1];
    code->declaration.function = (void (*)(void))desc->run;
    task->kind = (rt_task_kind){game->tasks, code, desc->run, state, timer};
    game->tasks = code->task = &task->kind;
    return true;
}

rtk_status rtk_add_task(rtk_game *game, const rtk_task_desc *desc) {
    rtk_task_desc ours;
    if (!rt_read_desc(game, &ours, sizeof ours, desc)) {
        return rt_outcome(game, false);
    }
    if (!ours.name || !ours.run) {
        return rt_fail(&game->errors, RTK_MISUSE, "a declaration needs a name and a function");
    }
    game->errors.subject = ours.name;
    const rt_type *state = check_state(game, &ours);
    return rt_outcome(game, state && declare(game, &ours, state));
}

void rt_finish_tasks(rtk_game *game) {
    for (const rt_task_kind *kind = game->tasks; kind; kind = kind->next) {
        // Other audiences depend on fields that a timer doesn't have.
        bool is_owned = kind->state->info.audience == RTK_AUDIENCE_OWNER;
        if (rt_is_restricted(kind->state)) {
            rtk_set_audience(game, kind->timer->info.type,
                             is_owned ? RTK_AUDIENCE_OWNER : RTK_AUDIENCE_SERVER);
        }
    }
}
