// Matches and worlds of any simulation: their lifetime, and the checks and notes around each call.
#include "match/game.h"
#include "match/simulation.h"
#include "match/spawn_log.h"
#include "world/bytes.h"

static void note_error(void *context, const char *message) {
    rtk_match *match = context;
    RT_NOTE(&match->notifier, RTK_NOTE_ERROR, .text = message, .code = match->running);
}

static rtk_status status_of(const rtk_match *match) {
    return match->memory.exhausted ? RTK_NO_MEMORY : match->errors.status;
}

rtk_match *rt_match_allocate(const rt_simulation *simulation, const rtk_game *game,
                             rtk_allocator allocator, rt_notifier notifier) {
    rt_memory memory = {.allocator = allocator};
    rtk_match *match = rt_alloc(&memory, simulation->match_size);
    if (match) {
        *match = (rtk_match){.simulation = simulation,
                             .game = game,
                             .references = 1,
                             .memory = memory,
                             .errors = {.notify = note_error, .context = match},
                             .notifier = notifier,
                             .versions = rt_growing(&match->memory),
                             .kicks = rt_growing(&match->memory),
                             .grants = rt_growing(&match->memory),
                             .options = rt_growing(&match->memory),
                             .patch = rt_growing(&match->memory)};
    }
    return match;
}

rtk_status rtk_match_create(const rtk_match_desc *desc, rtk_match **out) {
    *out = NULL;
    rtk_match_desc ours;
    if (!rt_copy_desc(&ours, sizeof ours, desc) || !rt_is_usable(ours.game)) {
        return RTK_MISUSE;
    }
    rtk_side side = ours.replica ? RTK_SIDE_CLIENT : RTK_SIDE_SERVER;
    rtk_match *match = rt_match_allocate(ours.game->simulation, ours.game, ours.allocator,
                                         rt_notifier_for(ours.observer, side));
    if (!match) {
        return RTK_NO_MEMORY;
    }
    match->replica = ours.replica;
    match->has_world = !ours.replica && !ours.inherited.size;
    rt_put_bytes(&match->versions, &ours.game, sizeof ours.game);
    match->notifier.tick = ours.first_tick;
    match->simulation->start(match, &ours);
    const rtk_world *inherited = NULL;
    if (ours.inherited.size && !match->memory.exhausted &&
        rtk_match_load(match, ours.inherited, &inherited) == RTK_OK) {
        rtk_match_restore(match, inherited);
    }
    rtk_world_release(inherited);
    if (match->memory.exhausted || (!match->has_world && !match->replica)) {
        rtk_status status = status_of(match);
        rtk_match_destroy(match);
        return status;
    }
    *out = match;
    return RTK_OK;
}

static void release_match(rtk_match *match) {
    if (--match->references == 0) {
        rt_identities_release(rt_live_world(match)->identities);
        match->simulation->free_match(match);
        rt_buffer_free(&match->patch);
        rt_buffer_free(&match->kicks);
        rt_buffer_free(&match->grants);
        rt_buffer_free(&match->options);
        rt_buffer_free(&match->versions);
        rt_free(&match->memory, match, match->simulation->match_size);
    }
}

void rtk_match_destroy(rtk_match *match) {
    if (match) {
        match->simulation->stop(match);
        match->notifier.observer.kinds = 0;
        release_match(match);
    }
}

const rtk_game *rt_game_of_version(const rtk_match *match, uint32_t version) {
    const rtk_game *const *games = RT_ITEMS(match->versions, const rtk_game *);
    for (uint32_t i = 0; i < RT_COUNT(match->versions, const rtk_game *); i++) {
        if (version == 0 || games[i]->info.version == version) {
            return games[i];
        }
    }
    return NULL;
}

bool rt_is_rebuild_of(const rtk_game *game, const rtk_game *rebuilt) {
    bool same = rt_is_usable(rebuilt) && rebuilt->info.schema == game->info.schema &&
                !game->info.adapter && !rebuilt->info.adapter;
    for (uint32_t i = 0; same && i < rt_schema_count(&game->schema); i++) {
        const rt_type *type = rt_schema_at(&game->schema, i);
        same = !type->info.in_match ||
               rt_same_layout(type, rt_schema_find_name(&rebuilt->schema, type->name));
    }
    return same;
}

rtk_status rtk_match_add_version(rtk_match *match, const rtk_game *game) {
    rt_errors_clear(&match->errors);
    if (!rt_is_rebuild_of(match->game, game)) {
        return rt_fail(&match->errors, RTK_REFUSED,
                       "another version must be a game on the ECS with the same schema and structs "
                       "(rule hot-reload)");
    }
    if (!rt_game_of_version(match, game->info.version)) {
        rt_put_bytes(&match->versions, &game, sizeof game);
    }
    return status_of(match);
}

static bool read_record(rtk_match *match, rtk_record *ours, const rtk_record *record) {
    uint32_t tick = match->simulation->live(match)->tick;
    uint32_t max_players = match->game->info.max_players;
    if (!record || !rt_copy_desc(ours, sizeof *ours, record)) {
        rt_fail(&match->errors, RTK_MISUSE, "the record is missing, or has no struct_size");
    } else if (!match->has_world) {
        rt_fail(&match->errors, RTK_MISUSE, "a replica needs a world first: load and restore one");
    } else if (ours->tick != tick + 1) {
        rt_fail(&match->errors, RTK_MISUSE, "the record is for tick %u, but the match is at %u",
                (unsigned)ours->tick, (unsigned)tick);
    } else if (!rt_game_of_version(match, ours->version)) {
        rt_fail(&match->errors, RTK_MISUSE,
                "the record is for version %u of the match code, which this match wasn't given",
                (unsigned)ours->version);
    } else if (max_players < 64 && ours->players >> max_players) {
        rt_fail(&match->errors, RTK_BAD_DATA, "the record has more than the game's %u players",
                (unsigned)max_players);
    }
    ours->struct_size = sizeof *ours;
    return status_of(match) == RTK_OK;
}

static void step_simulation(rtk_match *match, rtk_record *record) {
    rtk_bytes report = rt_split_report(match, &record->restricted);
    if (match->spawns) {
        rt_begin_logged_tick(match, record->tick);
    }
    match->simulation->step(match, record);
    if (report.size && match->replica && !rt_take_tick_report(match->spawns, report)) {
        rt_fail(&match->errors, RTK_BAD_DATA, "the record's list of spawns is damaged");
    }
}

rtk_status rtk_match_step(rtk_match *match, const rtk_record *record) {
    rt_errors_clear(&match->errors);
    rtk_record ours = {0};
    if (!read_record(match, &ours, record)) {
        return status_of(match);
    }
    match->notifier.tick = ours.tick;
    match->patch.size = match->kicks.size = match->grants.size = 0;
    match->speculated = match->wants_pause = false;
    if (match->game != rt_game_of_version(match, ours.version)) {
        match->game = rt_game_of_version(match, ours.version);
        match->simulation->game_changed(match);
    }
    RT_NOTE(&match->notifier, RTK_NOTE_TICK_BEGIN, .record = &ours);
    rtk_record for_game = rt_apply_identities(match, &ours);
    if (!match->memory.exhausted) {
        step_simulation(match, &for_game);
    }
    if (!match->memory.exhausted) {
        RT_NOTE(&match->notifier, RTK_NOTE_TICK_END, .record = &ours,
                .world = match->simulation->live(match));
    }
    return status_of(match);
}

rtk_bytes rtk_match_patch(const rtk_match *match) {
    return (rtk_bytes){match->patch.data, match->patch.size};
}

const char *rtk_match_error(const rtk_match *match) {
    return match->memory.exhausted ? "out of memory" : match->errors.message;
}

static const rtk_world *adopt(rtk_match *match, rtk_world *world) {
    match->references += world != NULL;
    return world;
}

const rtk_world *rtk_match_snapshot(rtk_match *match) {
    rtk_world *world = match->memory.exhausted ? NULL : match->simulation->snapshot(match);
    if (world) {
        world->identities = rt_identities_retain(rt_live_world(match)->identities);
    }
    return adopt(match, world);
}

rtk_status rtk_match_restore(rtk_match *match, const rtk_world *world) {
    rt_errors_clear(&match->errors);
    if (!world || world->match != match) {
        return rt_fail(&match->errors, RTK_MISUSE,
                       "only a world of this match can be restored. Save the other and load it");
    }
    match->has_world = true;
    match->notifier.tick = world->tick;
    rt_identities *identities = rt_identities_retain(world->identities);
    rt_identities_release(rt_live_world(match)->identities);
    rt_live_world(match)->identities = identities;
    if (match->spawns) {
        rt_rewind_spawn_log(match->spawns, world->tick);
    }
    match->simulation->restore(match, world);
    return status_of(match);
}

rtk_status rtk_match_load(rtk_match *match, rtk_bytes saved, const rtk_world **world) {
    rt_errors_clear(&match->errors);
    rtk_bytes report = rt_split_report(match, &saved);
    *world = adopt(match, rt_load_world(match, saved));
    if (*world && report.size && match->replica &&
        !rt_take_world_report(match->spawns, report, (*world)->tick)) {
        rt_fail(&match->errors, RTK_BAD_DATA, "the saved world is damaged or cut off");
        rtk_world_release(*world);
        *world = NULL;
    }
    return status_of(match);
}

const rtk_world *rtk_world_retain(const rtk_world *world) {
    if (world && world->references == 0) {
        return rtk_match_snapshot(world->match);
    }
    if (world) {
        ((rtk_world *)world)->references++;
    }
    return world;
}

void rtk_world_release(const rtk_world *world) {
    rtk_world *owned = (rtk_world *)world;
    if (owned && owned->references && --owned->references == 0) {
        rtk_match *match = owned->match;
        rt_identities_release(owned->identities);
        match->simulation->free_world(owned);
        release_match(match);
    }
}

const rtk_game *rtk_world_game(const rtk_world *world) {
    return world->match->game;
}

uint32_t rtk_world_tick(const rtk_world *world) {
    return world->tick;
}

uint64_t rtk_world_players(const rtk_world *world) {
    return world->players;
}

uint64_t rtk_world_hash(const rtk_world *world) {
    return world->match->simulation->hash(world);
}

static rtk_status save(const rtk_world *world, bool with_restricted,
                       void (*write)(void *context, rtk_bytes bytes), void *context) {
    rt_buffer saved = rt_growing(&world->match->memory);
    rt_save_world(world, with_restricted, &saved);
    bool whole = !saved.failed;
    if (whole) {
        write(context, (rtk_bytes){saved.data, saved.size});
    }
    rt_buffer_free(&saved);
    return whole ? RTK_OK : RTK_NO_MEMORY;
}

rtk_status rtk_world_save(const rtk_world *world, void (*write)(void *context, rtk_bytes bytes),
                          void *context) {
    return save(world, false, write, context);
}

rtk_status rtk_world_save_all(const rtk_world *world, void (*write)(void *context, rtk_bytes bytes),
                              void *context) {
    return save(world, true, write, context);
}

bool rtk_world_diff(const rtk_world *left, const rtk_world *right,
                    bool (*each)(void *context, const rtk_difference *difference), void *context) {
    if (left->match->game->info.schema != right->match->game->info.schema) {
        return true;
    }
    return left->match->simulation->diff(left, right, each, context);
}

void rtk_world_each_field(const rtk_world *world,
                          bool (*each)(void *context, const rtk_difference *field), void *context) {
    world->match->simulation->each_field(world, each, context);
}
