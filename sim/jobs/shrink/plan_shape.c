// Counts the machines, players and actions of a plan, and removes actions from it.
#include "shrink/plan_shape.h"

bool plan_remove_if(plan *steps,
                    bool (*should_remove)(const void *context, const action *step, size_t index),
                    const void *context) {
    plan gone = {0};
    size_t kept = FIXED_ACTIONS;
    for (size_t i = FIXED_ACTIONS; i < steps->actions.count; i++) {
        action step = steps->actions.items[i];
        if (should_remove(context, &step, i)) {
            *ARRAY_PUSH(&gone.actions) = step;
        } else {
            steps->actions.items[kept++] = step;
        }
    }
    bool any = gone.actions.count > 0;
    steps->actions.count -= gone.actions.count;
    plan_clear(&gone);
    return any;
}

const action *plan_nth_machine(const plan *steps, size_t number) {
    const action *items = steps->actions.items;
    for (size_t i = 0; i < steps->actions.count; i++) {
        bool is_new = items[i].kind == ACTION_START;
        for (size_t before = 0; is_new && before < i; before++) {
            is_new = !same_text(items[before].machine, items[i].machine);
        }
        if (is_new && number-- == 0) {
            return &items[i];
        }
    }
    return NULL;
}

typedef struct match_roster {
    uint32_t players; // who have ever joined or hosted it as players
    bool has_member_at_end;
} match_roster;

static match_roster roster_of(const plan *steps, const action *host) {
    match_roster counted = {0};
    const action *machine;
    for (size_t number = 0; (machine = plan_nth_machine(steps, number)); number++) {
        bool played = false;
        bool is_there = false;
        for (size_t i = 0; i < steps->actions.count; i++) {
            const action *step = &steps->actions.items[i];
            if (step->kind > ACTION_CRASH || !same_text(step->machine, machine->machine)) {
                continue;
            }
            const char *target = step->peer ? step->peer : steps->actions.items[0].machine;
            is_there = step->kind == ACTION_JOIN
                           ? same_text(target, host->machine)
                           : step->kind == ACTION_HOST && machine == host && !host->start.headless;
            played |= is_there && !(step->kind == ACTION_JOIN && step->join.spectator);
        }
        counted.players += played;
        counted.has_member_at_end |= is_there;
    }
    return counted;
}

uint32_t plan_count_players(const plan *steps) {
    uint32_t most = 0;
    const action *host;
    for (size_t number = 0; (host = plan_nth_machine(steps, number)); number++) {
        uint32_t players = roster_of(steps, host).players;
        most = players > most ? players : most;
    }
    return most;
}

bool plan_has_players(const plan *steps, uint32_t least_players) {
    bool any = false;
    const action *host;
    for (size_t number = 0; (host = plan_nth_machine(steps, number)); number++) {
        match_roster counted = roster_of(steps, host);
        if (counted.has_member_at_end && counted.players < least_players) {
            return false;
        }
        any |= counted.players >= (least_players ? least_players : 1);
    }
    return any;
}

size_t plan_group_length(const plan *steps, size_t index) {
    const action *first = &steps->actions.items[index];
    size_t length = 1;
    static const action_kind optional_parts[] = {ACTION_LINK, ACTION_JOIN};
    for (size_t i = 0; first->kind == ACTION_START && i < RTK_COUNT_(optional_parts) &&
                       index + length < steps->actions.count;
         i++) {
        const action *next = first + length;
        bool is_plain = next->kind == ACTION_LINK ? next->ways == ACTION_BOTH_WAYS
                                                  : !next->join.rejoin && !first->start.headless;
        length += next->kind == optional_parts[i] && is_plain && next->at_us == first->at_us &&
                  same_text(next->machine, first->machine);
    }
    return length;
}

size_t plan_count_actions(const plan *steps) {
    size_t count = 0;
    for (size_t i = FIXED_ACTIONS; i < steps->actions.count; i += plan_group_length(steps, i)) {
        count++;
    }
    return count;
}
