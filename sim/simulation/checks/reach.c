// The Reach check: counts the states that a run gets to, so that it can't pass by testing nothing.
// It fails a run in which no player played a tick, and one that misses a state that was required.
//
// A game's own states count on the server and in frames, and not in a client's ticks, which may be
// predicted or rerun. What a rollback did to entities is seen by comparing the last tick that it
// undid with that tick's replay, so an entity that came and went in between isn't counted.
#include "checks/reach.h"

#include "base/suggest.h"
#include "checks/report.h"

#include <stdlib.h>
#include <string.h>

enum {
    KEPT_UNDONE = 32,
    MAX_GAME_STATES = 4096,
};

typedef struct reach_history {
    const rtk_world *newest;
    const rtk_world *undone;       // the newest before a rollback, until its tick has been replayed
    const rtk_world *restored;     // by that rollback
    rtk_entity freed[KEPT_UNDONE]; // undone spawns whose handle nothing has taken since
    size_t freed_count;
    uint32_t played_epoch;
    bool desynced;
    bool began_after_play; // others were playing when it began to join
} reach_history;

// With the prefix, which no game's state of the same name can take from it.
static const char *const built_in[REACH_STATE_COUNT] = {
#define X(id, name) REACH_BUILT_IN(name),
    REACH_STATES(X)
#undef X
};

static const char *plain_name(size_t index) {
    return built_in[index] + strlen(REACH_BUILT_IN(""));
}

static bool same_handle(rtk_entity a, rtk_entity b) {
    return a.slot == b.slot && a.generation == b.generation;
}

typedef struct comparison {
    checked_machine *machine;
    const rtk_world *replayed;
} comparison;

static void follow_undone_spawn(void *context, rtk_entity before) {
    const comparison *compared = context;
    reach_history *history = compared->machine->reach_history;
    uint64_t *reached = compared->machine->all->reached;
    rtk_entity now = rtk_world_at(compared->replayed, before.slot);
    if (rtk_same_entity(now, before)) {
        reached[REACH_SAME_SPAWN_REPLAYED]++;
        return;
    }
    reached[REACH_SPAWN_UNDONE]++;
    if (same_handle(now, before)) {
        reached[REACH_HANDLE_REUSED]++;
    } else if (history->freed_count < KEPT_UNDONE) {
        history->freed[history->freed_count++] = before;
    }
}

static void count_survivor(void *context, rtk_entity now) {
    checked_machine *machine = context;
    machine->all->reached[REACH_DESTROY_UNDONE] +=
        rtk_same_entity(now, rtk_world_at(machine->reach_history->restored, now.slot));
}

static void forget_rollback(checked_machine *machine) {
    keep_world(machine, &machine->reach_history->undone, NULL);
    keep_world(machine, &machine->reach_history->restored, NULL);
}

static void compare_with_replay(checked_machine *machine, const rtk_world *replayed) {
    const reach_history *history = machine->reach_history;
    rtk_world_each_only_in(history->undone, history->restored, follow_undone_spawn,
                           &(comparison){machine, replayed});
    rtk_world_each_only_in(replayed, history->undone, count_survivor, machine);
}

static void watch_freed_handles(checked_machine *machine, const rtk_world *world) {
    reach_history *history = machine->reach_history;
    for (size_t i = history->freed_count; i-- > 0;) {
        rtk_entity freed = history->freed[i];
        rtk_entity now = rtk_world_at(world, freed.slot);
        machine->all->reached[REACH_HANDLE_REUSED] +=
            same_handle(now, freed) && !rtk_same_entity(now, freed);
        if (is_entity(now) && now.generation >= freed.generation) {
            history->freed[i] = history->freed[--history->freed_count];
        }
    }
}

static void note_tick(checked_machine *machine, const rtk_world *world) {
    reach_history *history = machine->reach_history;
    if (history->undone && rtk_world_tick(history->undone) == rtk_world_tick(world)) {
        compare_with_replay(machine, world);
        forget_rollback(machine);
    }
    if (!history->undone) {
        watch_freed_handles(machine, world);
    }
    keep_world(machine, &history->newest, world);
}

static void note_world(checked_machine *machine, const rtk_world *world) {
    reach_history *history = machine->reach_history;
    uint64_t *reached = machine->all->reached;
    if (machine->joined) {
        reached[REACH_REPAIR] += history->desynced;
        reached[REACH_GAP] += rtk_ticks_after(rtk_world_tick(world), machine->confirmed_tick) > 0;
    }
    forget_rollback(machine);
    keep_world(machine, &history->newest, NULL);
    history->freed_count = 0;
    history->desynced = false;
}

static reach_count *find_game_state(const checks *all, const char *name) {
    for (size_t i = 0; i < all->game_states.count; i++) {
        if (strcmp(all->game_states.items[i].name, name) == 0) {
            return &all->game_states.items[i];
        }
    }
    return NULL;
}

static void count_game_state(checked_machine *machine, uint32_t tick, const char *name,
                             uint64_t count) {
    checks *all = machine->all;
    reach_count *state = find_game_state(all, name);
    if (!state && all->game_states.count == MAX_GAME_STATES) {
        // This finding has no code, so its id depends on the words of its message.
        check_fail(machine, violation("reach", tick, NULL, NULL),
                   "reached \"%s\", but a game can name at most %d states", name, MAX_GAME_STATES);
        return;
    }
    if (!state) {
        state = ARRAY_PUSH(&all->game_states);
        state->name = must_copy(name);
    }
    state->count += count;
}

static void add_hoped_states(checked_machine *machine, uint32_t tick) {
    const char *const *name = rtk_game_get_info(machine->game)->hoped_states;
    for (; name && *name; name++) {
        count_game_state(machine, tick, *name, 0);
    }
}

void reach_note(checked_machine *machine, const rtk_note *note) {
    reach_history *history = machine->reach_history;
    uint64_t *reached = machine->all->reached;
    if (note->side != RTK_SIDE_CLIENT) {
        if (note->kind == RTK_NOTE_REACHED) {
            count_game_state(machine, note->tick, note->text, 1);
        } else if (note->kind == RTK_NOTE_STARTING) {
            add_hoped_states(machine, note->tick);
            reached[REACH_HOSTED_FROM_SAVE] += note->data != NULL;
        }
        reached[REACH_TICK_PLAYED] += note->kind == RTK_NOTE_CONFIRMED && note->record->players;
    } else if (note->kind == RTK_NOTE_TICK_END) {
        note_tick(machine, note->world);
    } else if (note->kind == RTK_NOTE_ROLLBACK) {
        reached[REACH_ROLLBACK]++;
        if (!history->undone) {
            keep_world(machine, &history->undone, history->newest);
            keep_world(machine, &history->restored, note->world);
        }
    } else if (note->kind == RTK_NOTE_WORLD) {
        note_world(machine, note->world);
    } else if (note->kind == RTK_NOTE_DESYNC) {
        history->desynced = true;
    }
}

void reach_settled(checked_match *match, const rtk_note *note) {
    uint64_t *reached = match->host->all->reached;
    const rtk_game_info *game = rtk_game_get_info(match->host->game);
    reached[REACH_TICK_WRAPPED] += note->tick == 0;
    reached[REACH_VERSION_CHANGED] += match->age_ticks && match->version != note->record->version;
    match->version = note->record->version;
    for (uint32_t slot = 0; slot < game->max_players; slot++) {
        bool plays = note->record->players >> slot & 1;
        match->commands_run[slot] = plays ? match->commands_run[slot] : 0;
        if (game->has_server_phase) {
            rtk_self seat = rtk_world_seat(note->world, (rtk_player){slot + 1});
            rtk_self was = match->seats[slot];
            reached[REACH_CONTROL_CHANGED] += plays && !rtk_same_entity(seat.entity, was.entity);
            reached[REACH_ROLES_CHANGED] += plays && seat.roles != was.roles;
            match->seats[slot] = seat;
        }
    }
}

void checks_set_clock(checked_machine *machine, uint64_t clock_us) {
    machine->all->reached[REACH_CLOCK_WRAPPED] += clock_us < machine->clock_us;
    machine->clock_us = clock_us;
}

void reach_returned(checked_machine *machine, const rtk_machine_info *info) {
    const rtk_machine_info *before = &machine->info;
    uint64_t *reached = machine->all->reached;
    reached[REACH_WINDOW_FULL] += info->window_waits - before->window_waits;
    reached[REACH_LATE_INPUT] += info->late_inputs - before->late_inputs;
    reached[REACH_CLOCK_JUMP] += info->clock_jumps - before->clock_jumps;
    if (before->state == RTK_RECONNECTING && info->state == RTK_PLAYING) {
        reached[REACH_RECONNECT] += info->epoch == machine->reach_history->played_epoch;
    }
    if (info->state == RTK_PLAYING) {
        machine->reach_history->played_epoch = info->epoch;
    }
    reached[REACH_LEFT_BEHIND] +=
        info->ending == RTK_ENDED_LEFT_BEHIND && info->ending != before->ending;
    if (machine->joined && info->state == RTK_PLAYING &&
        (before->state == RTK_CONNECTING || before->state == RTK_LOADING)) {
        reached[REACH_LATE_JOIN] += machine->reach_history->began_after_play;
    }
    if (before->state == RTK_IDLE && info->state != RTK_IDLE) {
        machine->reach_history->began_after_play = reached[REACH_TICK_PLAYED] > 0 && !info->hosting;
    }
}

void reach_network_event(checks *all, const rtk_netsim_event *event) {
    all->reached[REACH_PACKET_LOST] += event->kind == RTK_NETSIM_LOST;
    if (event->kind == RTK_NETSIM_DELIVERED) {
        all->reached[REACH_PACKET_DUPLICATED] += event->packet->duplicate;
        all->reached[REACH_PACKET_REORDERED] += event->packet->reordered;
        all->reached[REACH_PACKET_CORRUPTED] += event->packet->corrupted;
    }
}

// REACH_STATE_COUNT if no built-in state has this name, with the prefix or without.
static size_t find_built_in(const char *state) {
    size_t i = 0;
    while (i < REACH_STATE_COUNT && strcmp(built_in[i], state) != 0 &&
           strcmp(plain_name(i), state) != 0) {
        i++;
    }
    return i;
}

// A built-in state is listed with its prefix only if the game has taken its name.
bool reach_is_built_in(const outcome *result, const char *state) {
    size_t index = find_built_in(state);
    for (size_t i = 0; index < REACH_STATE_COUNT && i < result->reached.count; i++) {
        if (strcmp(result->reached.items[i].name, built_in[index]) == 0) {
            return strcmp(state, built_in[index]) == 0;
        }
    }
    return index < REACH_STATE_COUNT;
}

uint64_t checks_reached(const checks *all, const char *state) {
    const reach_count *own = find_game_state(all, state);
    size_t index = find_built_in(state);
    return own ? own->count : index < REACH_STATE_COUNT ? all->reached[index] : 0;
}

const char *checks_state_name(const checks *all, size_t index) {
    if (index < REACH_STATE_COUNT) {
        return find_game_state(all, plain_name(index)) ? built_in[index] : plain_name(index);
    }
    index -= REACH_STATE_COUNT;
    return index < all->game_states.count ? all->game_states.items[index].name : NULL;
}

static void fail(const checks *all, const char *code, const char *state, const char *message,
                 const char *detail) {
    finding found = {.kind = FINDING_EXPECTATION,
                     .check = "reach",
                     .code = code,
                     .subject = state,
                     .message = message,
                     .detail = detail};
    all->desc.report(all->desc.context, &found);
}

void checks_require(checks *all, const char *state) {
    if (checks_reached(all, state)) {
        return;
    }
    size_t count = REACH_STATE_COUNT + all->game_states.count;
    const char **names = must_allocate(count, sizeof *names);
    for (size_t i = 0; i < count; i++) {
        names[i] = checks_state_name(all, i);
    }
    const char *nearest = suggest_nearest(state, names, count);
    char *message = must_format("the run never reached \"%s\"", state);
    char *hint = must_format("the closest known state is \"%s\"", nearest);
    fail(all, "state-not-reached", state, message, strcmp(nearest, state) != 0 ? hint : NULL);
    free(hint);
    free(message);
    free(names);
}

void reach_finish(checks *all) {
    if (!all->reached[REACH_TICK_PLAYED]) {
        fail(all, "no-tick-played", NULL, "no player played a tick, so the run tested nothing",
             NULL);
    }
}

reach_history *reach_create(void) {
    return must_allocate(1, sizeof(reach_history));
}

void reach_free(checked_machine *machine) {
    if (machine->reach_history) {
        keep_world(machine, &machine->reach_history->newest, NULL);
        forget_rollback(machine);
        free(machine->reach_history);
        machine->reach_history = NULL;
    }
}
