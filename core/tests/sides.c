// Compiles as it stands, and must not once MISTAKE brings in a call from the other side, or a
// wrong type.
#include <retick/retick.h>

typedef struct {
    int32_t points;
} Health;
RTK_COMPONENT(Health, RTK_FIELD(points));

typedef struct {
    RTK_DYN_LIST(Health) healths;
    RTK_DYN_LIST(int32_t) numbers, others;
    RTK_DYN_SET(int32_t) keys;
} Lists;

#ifndef MISTAKE
#define MISTAKE 0
#endif

void match_code(rtk_tick *tick) {
    rtk_spawn(tick, RTK_DEFAULT(Health));
#if MISTAKE == 1
    rtk_local_spawn(tick, RTK_DEFAULT(Health));
#elif MISTAKE == 2
    rtk_draw_circle(tick, rtk_v2(0, 0), 1, 0);
#elif MISTAKE == 3
    (void)rtk_verified(tick, Health);
#endif
}

void local_code(rtk_frame *frame) {
    rtk_local_spawn(frame, RTK_DEFAULT(Health));
#if MISTAKE == 4
    rtk_spawn(frame, RTK_DEFAULT(Health));
#elif MISTAKE == 5
    rtk_edit(frame, frame->entity, Health)->points = 0;
#elif MISTAKE == 6
    rtk_local_destroy(frame, frame->entity);
#endif
}

void change_lists(rtk_tick *tick, Lists *lists) {
    rtk_dyn_list_push(tick, &lists->healths, (Health){1});
    rtk_dyn_assign(&lists->numbers, &lists->others);
#if MISTAKE == 9
    rtk_dyn_list_push(tick, &lists->healths, 1);
#elif MISTAKE == 10
    rtk_dyn_assign(&lists->numbers, &lists->keys);
#elif MISTAKE == 11
    rtk_dyn_list_push(tick, &lists->keys, 1);
#elif MISTAKE == 12
    rtk_dyn_list_at(&lists->healths, 0)->points = 0;
#endif
}

void retick_game(rtk_game *game) {
    RTK_SYSTEM(game, match_code);
    RTK_VIEW(game, local_code);
#if MISTAKE == 7
    RTK_SYSTEM(game, local_code);
#elif MISTAKE == 8
    RTK_VIEW(game, match_code);
#endif
}
