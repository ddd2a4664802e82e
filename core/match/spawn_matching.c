// Describes a predicted spawn by its cause, and finds the spawn with that cause in another
// timeline.
#include "match/spawn_log.h"
#include "world/hash.h"

enum {
    TOLERANCES_PER_SECOND = 10, // how far other players' actions may move a spawn
    // What one list may read, so that a peer's work for the server follows from its bytes.
    READ_ENTRIES = 1 << 20,
    READ_ENTRIES_PER_SPAWN = 1 << 12,
    MOST_PAID_SPAWNS = 1 << 10,
};

static bool have_same_kind(const rt_spawn *a, const rt_spawn *b) {
    return a->kind == b->kind && a->command == b->command && a->player == b->player &&
           rt_is_spawn(a) && rt_is_spawn(b);
}

static bool have_same_cause(const rt_spawn *a, const rt_spawn *b) {
    return have_same_kind(a, b) && a->state && a->state == b->state &&
           rtk_same_entity(a->source, b->source);
}

static bool have_other_sources(const rt_spawn *a, const rt_spawn *b) {
    return a->source.generation && b->source.generation && !rtk_same_entity(a->source, b->source);
}

static bool have_same_values(const rt_spawn *a, const rt_spawn *b) {
    return have_same_kind(a, b) && a->entity.digest == b->entity.digest &&
           !have_other_sources(a, b);
}

static uint32_t digest_cause(const rt_spawn *spawn) {
    uint64_t digest = rt_hash_fold(spawn->command, spawn->kind);
    digest = rt_hash_fold(digest, (uint64_t)spawn->source.slot << 32 | spawn->source.born);
    return (uint32_t)digest | 1;
}

// The entries after `base`.
typedef struct timeline {
    const rt_spawn *first, *end;
    uint32_t base;
} timeline;

static timeline current_after(const rt_spawn_log *log, uint32_t base) {
    const rt_spawn *spawns = RT_ITEMS(log->spawns, rt_spawn);
    return spawns ? (timeline){spawns + rt_first_spawn_after(log, base),
                               spawns + RT_COUNT(log->spawns, rt_spawn), base}
                  : (timeline){.base = base};
}

static const rt_spawn *find_identity(timeline in, rtk_entity entity) {
    for (const rt_spawn *spawn = in.first;
         spawn != in.end && rtk_ticks_after(spawn->entity.born, entity.born) <= 0; spawn++) {
        if (rt_is_spawn(spawn) && rtk_same_entity(spawn->entity, entity)) {
            return spawn;
        }
    }
    return NULL;
}

uint32_t rt_cause_of(const rt_spawn_log *log, rtk_entity entity) {
    const rt_spawn *spawn = find_identity(current_after(log, entity.born - 1), entity);
    return spawn ? digest_cause(spawn) : 0;
}

// ---- Describing

static rt_predicted_spawn describe(timeline in, const rt_spawn *spawn) {
    rt_predicted_spawn predicted = {*spawn, in.base, .found = spawn->entity};
    for (const rt_spawn *other = in.first;
         other != in.end && rtk_ticks_after(other->entity.born, spawn->entity.born) <= 0; other++) {
        bool is_sibling = have_same_cause(other, spawn);
        bool is_in_tick = other->entity.born == spawn->entity.born;
        predicted.rank += is_sibling && other < spawn;
        predicted.rank_in_tick += is_sibling && is_in_tick && other < spawn;
        predicted.count_in_tick += is_sibling && is_in_tick;
        predicted.twin_rank += other < spawn && have_same_values(other, spawn);
    }
    return predicted;
}

static const rt_predicted_spawn *find_listed(const rt_buffer *list, uint32_t count,
                                             rtk_entity entity) {
    for (uint32_t i = 0; entity.generation && i < count; i++) {
        const rt_predicted_spawn *listed = &RT_ITEMS(*list, rt_predicted_spawn)[i];
        if (rtk_same_entity(listed->spawn.entity, entity)) {
            return listed;
        }
    }
    return NULL;
}

static void add_with_sources(timeline in, const rt_spawn *spawn, uint32_t depth, rt_buffer *list) {
    if (!spawn || depth > RT_MAX_SOURCES || spawn->entity.born - in.base > RT_MAX_PREDICTED_TICKS ||
        find_listed(list, RT_COUNT(*list, rt_predicted_spawn), spawn->entity)) {
        return;
    }
    if (spawn->source.generation) {
        add_with_sources(in, find_identity(in, spawn->source), depth + 1, list);
    }
    rt_predicted_spawn predicted = describe(in, spawn);
    rt_put_bytes(list, &predicted, sizeof predicted);
}

static bool begins_rollback(const rt_spawn *entry) {
    return !rt_is_spawn(entry) && !entry->command;
}

static void add_undone(const rt_spawn_log *log, rtk_entity entity, uint32_t cause,
                       rt_buffer *list) {
    const rt_spawn *undone = RT_ITEMS(log->undone, rt_spawn);
    const rt_spawn *found = NULL;
    uint32_t end = RT_COUNT(log->undone, rt_spawn);
    for (uint32_t i = end; i-- > 0;) {
        if (begins_rollback(&undone[i]) && found) {
            add_with_sources((timeline){&undone[i + 1], undone + end, undone[i].entity.born}, found,
                             0, list);
            return;
        }
        end = begins_rollback(&undone[i]) ? i : end;
        if (rtk_same_entity(undone[i].entity, entity) &&
            (!cause || digest_cause(&undone[i]) == cause)) {
            found = &undone[i];
        }
    }
}

void rt_list_predicted(const rt_spawn_log *log, uint32_t confirmed_tick, rtk_entity entity,
                       uint32_t cause, rt_buffer *list) {
    if (!entity.generation) {
        return;
    }
    const rt_spawn *spawn = find_identity(current_after(log, entity.born - 1), entity);
    if (!spawn || (cause && digest_cause(spawn) != cause)) {
        add_undone(log, entity, cause, list);
    } else if (rtk_ticks_after(entity.born, confirmed_tick) > 0) {
        add_with_sources(current_after(log, confirmed_tick), spawn, 0, list);
    }
}

// ---- Finding

typedef struct finder {
    const rtk_match *match;
    rtk_player player;
    bool has_command_in_tick;
    uint32_t entries_left;
} finder;

typedef enum outcome {
    FOUND,
    NOT_YET,
    NEVER
} outcome;

typedef struct candidates {
    const rt_spawn *by_cause, *by_identity, *by_values;
    int32_t delay_ticks; // the most by which the player's late commands can have delayed the spawn
} candidates;

// A command's spawns are all in one tick. Others are told apart by counting them.
static bool can_count(const finder *self, const rt_predicted_spawn *wanted) {
    const rt_spawn_log *log = self->match->spawns;
    const rt_spawn *spawn = &wanted->spawn;
    bool is_source_newer =
        spawn->source.generation && rtk_ticks_after(spawn->source.born, wanted->base) > 0;
    uint32_t from = is_source_newer ? spawn->source.born - 1 : wanted->base;
    bool is_own = spawn->player && spawn->player == log->own_player;
    return spawn->command || (is_own && rtk_ticks_after(from, log->own_since) >= 0) ||
           (spawn->in_server_phase
                ? !self->match->replica && rtk_ticks_after(from, log->server_since) >= 0
                : rtk_ticks_after(from, log->shared_since) >= 0);
}

// A command was predicted for the tick that it was meant for, or else for the first after `base`.
static int32_t delay_from(const rt_spawn *command, const rt_predicted_spawn *wanted) {
    uint32_t meant_for = command->entity.born - command->state;
    uint32_t predicted =
        rtk_ticks_after(meant_for, wanted->base) > 0 ? meant_for : wanted->base + 1;
    return rtk_ticks_after(predicted, wanted->spawn.entity.born) <= 0
               ? rtk_ticks_after(command->entity.born, predicted)
               : 0;
}

static candidates gather(const finder *self, timeline in, const rt_predicted_spawn *wanted) {
    candidates found = {0};
    uint32_t rank = 0, twin_rank = 0;
    for (const rt_spawn *entry = in.first; entry != in.end; entry++) {
        if (!rt_is_spawn(entry)) {
            int32_t delay = entry->player == self->player.number ? delay_from(entry, wanted) : 0;
            found.delay_ticks = delay > found.delay_ticks ? delay : found.delay_ticks;
            continue;
        }
        if (have_same_cause(entry, &wanted->spawn) && rank++ == wanted->rank) {
            found.by_cause = entry;
        }
        if (have_same_values(entry, &wanted->spawn) && twin_rank++ == wanted->twin_rank) {
            found.by_values = entry;
        }
        if (rtk_same_entity(entry->entity, wanted->spawn.entity)) {
            found.by_identity = entry;
        }
    }
    return found;
}

// If its cause spawned more or fewer than was predicted, their order says nothing.
static bool has_same_siblings(const finder *self, const rt_spawn *spawn,
                              const rt_predicted_spawn *wanted) {
    rt_predicted_spawn real =
        describe(current_after(self->match->spawns, spawn->entity.born - 1), spawn);
    return real.rank_in_tick == wanted->rank_in_tick && real.count_in_tick == wanted->count_in_tick;
}

static int32_t tolerance_ticks(const finder *self) {
    return (int32_t)(self->match->game->info.tick_rate / TOLERANCES_PER_SECOND) + 1;
}

static bool is_in_time(const finder *self, uint32_t tick, const rt_predicted_spawn *wanted,
                       int32_t delay_ticks) {
    int64_t shift = rtk_ticks_after(tick, wanted->spawn.entity.born);
    return shift >= -tolerance_ticks(self) && shift <= (int64_t)delay_ticks + tolerance_ticks(self);
}

static outcome choose(const finder *self, candidates found, rt_predicted_spawn *wanted) {
    const rt_spawn *spawn = &wanted->spawn;
    const rt_spawn *holder = found.by_identity;
    bool is_another =
        holder && (holder->command != spawn->command || have_other_sources(holder, spawn));
    const rt_spawn *choices[] = {
        found.by_cause && has_same_siblings(self, found.by_cause, wanted) ? found.by_cause : NULL,
        is_another ? NULL : holder, found.by_values};
    for (size_t i = 0; i < RTK_COUNT_(choices); i++) {
        if (choices[i] && (spawn->command ||
                           is_in_time(self, choices[i]->entity.born, wanted, found.delay_ticks))) {
            wanted->found = choices[i]->entity;
            return FOUND;
        }
    }
    wanted->found.digest ^= is_another ? UINT32_MAX : 0;
    uint32_t next_tick = self->match->spawns->tick + 1;
    bool may_come = !spawn->command && is_in_time(self, next_tick, wanted, found.delay_ticks);
    return may_come || self->has_command_in_tick ? NOT_YET : NEVER;
}

static outcome find(finder *self, rt_predicted_spawn *wanted) {
    timeline in = current_after(self->match->spawns, wanted->base);
    uint32_t length = in.first ? (uint32_t)(in.end - in.first) : 0;
    if (!can_count(self, wanted) || length > self->entries_left) {
        return FOUND; // by its identity, if at all
    }
    self->entries_left -= length;
    return choose(self, gather(self, in, wanted), wanted);
}

bool rt_find_spawns(const rtk_match *match, rtk_player player, bool has_command_in_tick,
                    rt_buffer *list) {
    uint32_t count = RT_COUNT(*list, rt_predicted_spawn);
    uint32_t paid = count < MOST_PAID_SPAWNS ? count : MOST_PAID_SPAWNS;
    finder self = {match, player, has_command_in_tick,
                   READ_ENTRIES + paid * READ_ENTRIES_PER_SPAWN};
    bool are_settled = true;
    for (uint32_t i = 0; i < count; i++) {
        rt_predicted_spawn *wanted = &RT_ITEMS(*list, rt_predicted_spawn)[i];
        const rt_predicted_spawn *source = find_listed(list, i, wanted->spawn.source);
        wanted->spawn.source = source ? source->found : wanted->spawn.source;
        wanted->found = wanted->spawn.entity;
        are_settled &= find(&self, wanted) != NOT_YET;
    }
    return are_settled;
}
