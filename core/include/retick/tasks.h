// Tasks in match code, which wait for ticks, and macros that make any task read in sequence.
//
//     static uint32_t burn(rtk_tick *tick, void *state) {
//         Burning *self = state;
//         RTK_TASK_BEGIN(tick);
//         for (; self->times > 0; self->times--) {
//             RTK_WAIT(between_burns, 30);
//             rtk_write(tick, Health)->points--;
//         }
//         RTK_TASK_END;
//     }
//
//     RTK_TASK(game, Burning, burn, RTK_WRITE(Health));                   // in retick_game
//     rtk_spawn_task_in(tick, &victim, 0, RTK_MAKE(Burning, .times = 5)); // in match code
//
// A match task is an entity of its own, and its state is a component of that entity. So it is
// hashed, sent, saved and rolled back like any other, and rtk_get, queries and views read it.
#ifndef RETICK_TASKS_H
#define RETICK_TASKS_H

#include <retick/frame.h>
#include <retick/tick.h>

// A wait that only rtk_wake_task ends.
#define RTK_UNTIL_WOKEN UINT32_MAX

RTK_BEGIN_C

// Returns how many ticks to wait before its next call, or 0 when it is done. `state` is valid until
// it returns. The tick's batch is the entity that the task was spawned in, if there is one, and the
// terms apply to that entity. While it doesn't match them, the task goes on waiting.
typedef uint32_t rtk_match_task_fn(rtk_tick *tick, void *state);

typedef struct rtk_task_desc {
    uint32_t struct_size;
    const char *name;
    rtk_match_task_fn *run;
    const rtk_type *state; // a component that no other task has. An audience makes it secret
    const rtk_term *terms; // as for a system
    void *user;
} rtk_task_desc;

// Declares a kind of task, which has its turn among the systems. It adds a component that says when
// and where each task continues: for the state Burning that is TaskOfBurning.
RTK_API rtk_status rtk_add_task(rtk_game *game, const rtk_task_desc *desc);

// Each takes the ticks to wait first, the task's state, and then any other components for the
// task's entity, which it returns. It is a deferred change, like rtk_spawn.
#define rtk_spawn_task(tick, wait_ticks, ...)                                                      \
    rtk_spawn_task_values(tick, NULL, wait_ticks, RTK_VALUES_(__VA_ARGS__))
// The same within a scene, which is any entity or task: the task ends when that is destroyed.
#define rtk_spawn_task_in(tick, scene, wait_ticks, ...)                                            \
    rtk_spawn_task_values(tick, scene, wait_ticks, RTK_VALUES_(__VA_ARGS__))

// These two return RTK_NOT_FOUND for an entity that is gone. A cancelled task is never called
// again, and its entity is destroyed. One that is woken is called at its next turn.
RTK_API rtk_status rtk_cancel_task(rtk_tick *tick, rtk_entity task);
RTK_API rtk_status rtk_wake_task(rtk_tick *tick, rtk_entity task);

// The task that is being called, or no entity.
RTK_API rtk_entity rtk_this_task(rtk_tick *tick);
// True from its spawn until it is done or cancelled. Shared code can't see a secret task's
// progress, so there it is true for as long as the entity exists.
RTK_API bool rtk_task_running(rtk_tick *tick, rtk_entity task);
// Takes a tick or a frame. The ticks until the task's next call, or RTK_UNTIL_WOKEN. It is 0 for a
// task that has ended, or that the caller can't see.
#define rtk_task_ticks_left(from, task) RTK_TICKS_LEFT_(from)(from, task)

// The macros call these.
typedef struct rtk_resume_ {
    uint64_t point; // from the name of a wait; 0 is the function's start
    bool was_lost;  // the function has no such wait
} rtk_resume_;

RTK_API rtk_entity rtk_spawn_task_values(rtk_tick *tick, const rtk_entity *scene,
                                         uint32_t wait_ticks, const rtk_value *values);
RTK_API uint32_t rtk_tick_task_ticks_left(rtk_tick *tick, rtk_entity task);
RTK_API uint32_t rtk_frame_task_ticks_left(rtk_frame *frame, rtk_entity task);
RTK_API rtk_resume_ *rtk_tick_resume_(rtk_tick *tick);
RTK_API rtk_resume_ *rtk_frame_resume_(rtk_frame *frame);
RTK_API uint64_t rtk_resume_point_(const char *name);

RTK_END_C

// clang-format off
// Takes the state's type, a function, and then its terms.
#define RTK_TASK(game, State, ...) RTK_ADD_TASK_(game, RTK_TYPE(State), __VA_ARGS__, RTK_END_)

// Put the body of a match task or a local task between RTK_TASK_BEGIN and RTK_TASK_END. A wait
// returns from the function, and the next call continues after it. So:
//  - Code before RTK_TASK_BEGIN runs in every call. Get pointers there.
//  - Variables don't outlast a wait. Keep what must in the task's state.
//  - Each wait needs a line of its own, outside any `switch`.
//
// A task remembers only the name of its wait, so that is the same in every build. The lines just
// serve to try each wait in turn.
#define RTK_TASK_BEGIN(from)                                                                       \
    rtk_resume_ *const rtk_at_ = RTK_RESUME_(from)(from);                                          \
    uint32_t rtk_line_ = rtk_at_->point ? __LINE__ : 0, rtk_count_ = 0;                            \
    rtk_search_: switch (rtk_line_++) { case 0: { (void)rtk_count_
// Takes a name that no other wait in the function has, and a number of ticks or frames.
#define RTK_WAIT(name, count)                                                                      \
    do {                                                                                           \
        rtk_count_ = (count);                                                                      \
        if (rtk_count_ == 0) { goto rtk_after_##name; }                                            \
        rtk_at_->point = rtk_resume_point_(#name);                                                 \
        return rtk_count_;                                                                         \
    case __LINE__:                                                                                 \
        if (rtk_at_->point != rtk_resume_point_(#name)) { goto rtk_search_; }                      \
    rtk_after_##name:;                                                                             \
    } while (0)
// Tests the condition now, and then once in each tick or frame.
#define RTK_WAIT_UNTIL(name, condition) do { while (!(condition)) { RTK_WAIT(name, 1); } } while (0)
#define RTK_TASK_END                                                                               \
    } break;                                                                                       \
    default: if (rtk_line_ <= __LINE__) { goto rtk_search_; } rtk_at_->was_lost = true; }          \
    return 0

#define RTK_ADD_TASK_(game, state, function, ...)                                                  \
    do {                                                                                           \
        static const rtk_term rtk_terms[] = {__VA_ARGS__};                                         \
        rtk_task_desc rtk_desc = {sizeof rtk_desc, #function, function, state, rtk_terms, NULL};   \
        rtk_add_task(game, &rtk_desc);                                                             \
    } while (0)
#ifdef __cplusplus
RTK_OVERLOAD_(task_ticks_left, tick) RTK_OVERLOAD_(task_ticks_left, frame)
constexpr auto rtk_resume_for_(rtk_tick *) { return rtk_tick_resume_; }
constexpr auto rtk_resume_for_(rtk_frame *) { return rtk_frame_resume_; }
#define RTK_TICKS_LEFT_ rtk_task_ticks_left_for_
#define RTK_RESUME_ rtk_resume_for_
#else
#define RTK_TICKS_LEFT_(from) _Generic((from), RTK_FOR_(tick, task_ticks_left), RTK_FOR_(frame, task_ticks_left))
#define RTK_RESUME_(from) _Generic((from), RTK_FOR_(tick, resume_), RTK_FOR_(frame, resume_))
#endif
// clang-format on

#endif
