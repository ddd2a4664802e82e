// Match tasks: the kinds that a game declared, each task's timer, and finding the tasks that are
// due.
#ifndef RETICK_MATCH_TASKS_H
#define RETICK_MATCH_TASKS_H

#include "match/game.h"

#include <retick/tasks.h>

#define RT_TASK_ENDED UINT64_MAX
#define RT_TASK_ASLEEP (UINT64_MAX - 1)

// A component of each task's entity.
typedef struct rt_task_timer {
    uint64_t due; // in ticks since the match started, or one of the two above
    uint64_t resume_point;
} rt_task_timer;

typedef struct rt_task_kind {
    const struct rt_task_kind *next; // of the game's
    const rt_code *code;
    rtk_match_task_fn *run;
    const rt_type *state, *timer;
} rt_task_kind;

// declare_tasks.c. Call it once all is declared: a secret task's timer gets an audience too.
void rt_finish_tasks(rtk_game *game);

// task_queue.c: the earliest timer in each page, so that a tick only opens pages with a task that
// is due. It follows from the world, and is no part of it.
typedef struct rt_task_queue {
    rt_buffer columns; // an rt_buffer for each
} rt_task_queue;

// Moves *page on to the first, from itself, that has a timer due by `now`.
bool rt_next_due_page(rt_task_queue *queue, const rt_store *store, uint32_t column, uint64_t now,
                      uint32_t *page);
void rt_task_queue_free(rt_task_queue *queue, rt_storage *storage);

// tasks.c. Runs one task, which the call names.
void rt_resume_task(rtk_tick *tick);
// Reports an error, and returns true, if the value is a task's state.
bool rt_refuse_task_state(const rtk_game *game, rtk_value value, rt_errors *errors);
uint32_t rt_task_ticks_left(const rtk_game *game, const rt_store *store, rtk_entity task,
                            bool sees_restricted);

#endif
