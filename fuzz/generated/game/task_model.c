// Makes some entities tasks, which check that each call comes on the tick that they asked for.
#include "models.h"

typedef struct {
    uint64_t due; // in ticks since the match started
    uint32_t rounds;
    bool is_between_rounds;
} Errand, ServerErrand;
#define ERRAND_FIELDS RTK_FIELD(due), RTK_FIELD(rounds, .initial = 3), RTK_FIELD(is_between_rounds)
RTK_COMPONENT(Errand, ERRAND_FIELDS);
RTK_COMPONENT(ServerErrand, ERRAND_FIELDS);

enum {
    LONGEST_WAIT_TICKS = 40
};

rtk_entity spawn_as_task(rtk_tick *tick, rtk_random *random, const rtk_entity *scene,
                         rtk_value *values) {
    uint32_t wait_ticks = 1 + rtk_random_below(random, LONGEST_WAIT_TICKS);
    rtk_value state = RTK_MAKE(Errand, .due = tick->elapsed + wait_ticks);
    bool is_on_server = design.has_server_phase && one_in(random, 2);
    values[0] = (rtk_value){is_on_server ? RTK_TYPE(ServerErrand) : state.type, state.data};
    return rtk_spawn_task_values(tick, scene, wait_ticks, values);
}

static uint32_t plan_wait(const rtk_tick *tick, Errand *self, bool is_between_rounds) {
    uint32_t wait_ticks = 1 + (uint32_t)(mix(self->due, self->rounds) % LONGEST_WAIT_TICKS);
    self->due = tick->elapsed + wait_ticks;
    self->is_between_rounds = is_between_rounds;
    return wait_ticks;
}

static uint32_t run_errand(rtk_tick *tick, void *state) {
    Errand *self = state;
    Expected *expected = find_expected(rtk_write(tick, MatchModel), rtk_this_task(tick));
    rtk_require(tick, expected && tick->elapsed == self->due, "a task was called on a wrong tick");
    rtk_require(tick,
                !expected || !tick->count || rtk_same_entity(*tick->entities, expected->scene),
                "a task wasn't given the entity that it was spawned in");
    RTK_TASK_BEGIN(tick);
    rtk_require(tick, self->rounds == 3, "a task began again, or without its defaults");
    while (self->rounds-- > 0) {
        RTK_WAIT(in_round, plan_wait(tick, self, false));
        rtk_require(tick, !self->is_between_rounds, "a task continued after a wrong wait");
        RTK_WAIT(between_rounds, plan_wait(tick, self, true));
        rtk_require(tick, self->is_between_rounds, "a task continued after a wrong wait");
    }
    if (expected) {
        expected->is_doomed = true;
    }
    RTK_TASK_END;
}

static uint32_t run_server_errand(rtk_tick *tick, void *state) {
    return run_errand(tick, state);
}

static void check_errands(rtk_tick *tick) {
    for (uint32_t i = 0; i < tick->count; i++) {
        rtk_entity task = tick->entities[i];
        uint64_t left = rtk_read(tick, Errand)[i].due - tick->elapsed;
        rtk_require(tick, rtk_task_ticks_left(tick, task) == left, "a task's wait is wrong");
        rtk_require(tick, rtk_task_running(tick, task) == (left > 0), "a task missed its tick");
    }
}

void declare_task_model(rtk_game *game) {
    RTK_TASK(game, Errand, run_errand, RTK_WRITE(MatchModel));
    RTK_SYSTEM(game, check_errands, RTK_READ(Errand));
    if (design.has_server_phase) {
        RTK_TASK(game, ServerErrand, run_server_errand, RTK_WRITE(MatchModel), RTK_ON_SERVER);
    }
}
