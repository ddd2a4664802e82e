// Builds, copies and frees plans.
#include "model/plan.h"

#include <stdlib.h>
#include <string.h>

void plan_add(plan *steps, const action *step) {
    action copy = *step;
    copy.machine = must_copy(step->machine);
    copy.peer = must_copy(step->peer);
    copy.text = must_copy(step->text);
    if (step->data) {
        copy.data = memcpy(must_allocate(1, step->data_size), step->data, step->data_size);
    }
    *ARRAY_PUSH(&steps->actions) = copy;
}

void plan_expect(plan *steps, const expected_finding *expected) {
    *ARRAY_PUSH(&steps->expected) = (expected_finding){
        .kind = expected->kind,
        .check = must_copy(expected->check),
        .machine = must_copy(expected->machine),
        .from_us = expected->from_us,
    };
}

static bool fits(const char *wanted, const char *actual) {
    return !wanted || (actual && strcmp(wanted, actual) == 0);
}

bool expected_finding_covers(const expected_finding *expected, const finding *found,
                             uint64_t now_us) {
    return expected->kind == found->kind && fits(expected->check, found->check) &&
           fits(expected->machine, found->machine) && now_us >= expected->from_us;
}

void plan_require(plan *steps, const char *state) {
    *ARRAY_PUSH(&steps->required_states) = must_copy(state);
}

plan plan_copy(const plan *steps) {
    plan copy = {.seed = steps->seed, .end_us = steps->end_us};
    for (size_t i = 0; i < steps->actions.count; i++) {
        plan_add(&copy, &steps->actions.items[i]);
    }
    for (size_t i = 0; i < steps->expected.count; i++) {
        plan_expect(&copy, &steps->expected.items[i]);
    }
    for (size_t i = 0; i < steps->required_states.count; i++) {
        plan_require(&copy, steps->required_states.items[i]);
    }
    return copy;
}

void plan_clear(plan *steps) {
    for (size_t i = 0; i < steps->actions.count; i++) {
        const action *step = &steps->actions.items[i];
        free((char *)step->machine);
        free((char *)step->peer);
        free((char *)step->text);
        free((void *)step->data);
    }
    for (size_t i = 0; i < steps->expected.count; i++) {
        free((char *)steps->expected.items[i].check);
        free((char *)steps->expected.items[i].machine);
    }
    string_list_clear(&steps->required_states);
    free(steps->actions.items);
    free(steps->expected.items);
    *steps = (plan){0};
}

const char *action_kind_name(action_kind kind) {
    static const char *const names[ACTION_KIND_COUNT] = {
        [ACTION_START] = "start",
        [ACTION_HOST] = "host",
        [ACTION_JOIN] = "join",
        [ACTION_LEAVE] = "leave",
        [ACTION_QUIT] = "quit",
        [ACTION_CRASH] = "crash",
        [ACTION_INPUT] = "input",
        [ACTION_COMMAND] = "command",
        [ACTION_KEY] = "key",
        [ACTION_AXIS] = "axis",
        [ACTION_POINTER] = "pointer",
        [ACTION_RESIZE] = "resize",
        [ACTION_HOVER] = "hover",
        [ACTION_CLICK] = "click",
        [ACTION_DRAG] = "drag",
        [ACTION_TYPE] = "type",
        [ACTION_LINK] = "link",
        [ACTION_PARTITION] = "partition",
        [ACTION_REPAIR] = "repair",
        [ACTION_HOLD] = "hold",
        [ACTION_RELEASE] = "release",
        [ACTION_DROP] = "drop",
        [ACTION_STALL] = "stall",
        [ACTION_FRAME_RATE] = "frame-rate",
        [ACTION_DRIFT] = "drift",
        [ACTION_CORRUPT] = "corrupt",
        [ACTION_ROLL_BACK] = "roll-back",
        [ACTION_FETCH_WORLD] = "fetch-world",
        [ACTION_SERVER_COMMAND] = "server-command",
        [ACTION_GIVE_CONTROL] = "give-control",
        [ACTION_SET_ROLES] = "set-roles",
        [ACTION_RUN_PIPELINE] = "run-pipeline",
        [ACTION_HOT_RELOAD] = "hot-reload",
        [ACTION_KICK] = "kick",
        [ACTION_BAN] = "ban",
        [ACTION_UNBAN] = "unban",
        [ACTION_SET_SPECTATOR_ROLES] = "set-spectator-roles",
        [ACTION_HOLD_JOINS] = "hold-joins",
        [ACTION_ANSWER_JOIN] = "answer-join",
        [ACTION_INPUT_DELAY] = "input-delay",
        [ACTION_PAUSE] = "pause",
        [ACTION_RESUME] = "resume",
        [ACTION_SAVE] = "save",
    };
    return names[kind];
}
