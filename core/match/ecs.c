// The entity-component simulation behind the interface that the netcode sees.
#include "match/ecs.h"

#include "match/authority.h"
#include "world/delta.h"
#include "world/walk.h"

#include <string.h>

const rt_store *rt_store_of(const rtk_world *world) {
    static const rt_store empty = {0};
    return world && world->match->simulation == &rt_ecs_simulation
               ? &((const rt_ecs_world *)world)->store
               : &empty;
}

void rt_ecs_init(rt_ecs *ecs, rt_space space) {
    rtk_match *match = &ecs->match;
    rt_storage_init(&ecs->storage, &match->memory, &match->game->schema, space);
    ecs->live = (rt_ecs_world){.world = {.match = match}, .store = {.storage = &ecs->storage}};
    rt_write_check_init(&ecs->writes, match, &ecs->live.store);
    rt_changes_init(&ecs->changes, &ecs->live.store, &match->errors);
    ecs->decoded = ecs->unrounded = ecs->postponed = ecs->published = rt_growing(&match->memory);
    ecs->postponed_held = rt_growing(&match->memory);
    ecs->postponed_data.memory = &match->memory;
    ecs->translated.value = ecs->translated.held = rt_growing(&match->memory);
    rt_private_events_init(&ecs->private_events, &match->memory);
    ecs->changes.is_replica = match->replica;
}

void rt_ecs_add_singletons(rt_ecs *ecs, uint64_t seed) {
    const rt_builtins *builtins = &ecs->match.game->builtins;
    const rt_columns *columns = ecs->storage.columns;
    for (uint32_t column = RT_FIRST_GAME_COLUMN; column < columns->count; column++) {
        const rt_type *type = columns->types[column];
        bool is_missing = type->role != RTK_ROLE_COMPONENT && type != builtins->self &&
                          !rt_row(&ecs->live.store, column, 0);
        void *row = is_missing ? rt_put_row(&ecs->live.store, column, 0) : NULL;
        if (row) {
            memcpy(row, type->info.defaults, type->size);
            rt_seed_generators(type, row, rt_is_restricted(type) ? ecs->secret_seed : seed);
        }
        if (row && type == builtins->seats) {
            ((rt_seats_row *)row)->secret_seed = ecs->secret_seed;
        }
    }
}

static size_t decoded_input_bytes(const rtk_game *game) {
    return game->input ? (size_t)game->input->size * game->info.max_players : 0;
}

static size_t raw_input_bytes(const rtk_game *game) {
    return (size_t)game->info.input_size * game->info.max_players;
}

static void check_after_tick(rt_ecs *ecs) {
    if (rt_checks_writes(&ecs->writes)) {
        rt_check_after_tick(&ecs->writes);
    }
}

static void start(rtk_match *match, const rtk_match_desc *desc) {
    rt_ecs *ecs = (rt_ecs *)match;
    const rtk_game *game = match->game;
    rt_ecs_init(ecs, RT_MATCH);
    ecs->spawns.spawns = ecs->spawns.undone = rt_growing(&match->memory);
    match->spawns = game->names_entities ? &ecs->spawns : NULL;
    ecs->secret_seed = desc->secret_seed;
    ecs->inputs = rt_alloc(&match->memory, decoded_input_bytes(game));
    ecs->raw_inputs = rt_alloc(&match->memory, raw_input_bytes(game));
    if (match->memory.exhausted) {
        return;
    }
    for (uint32_t i = 0; game->input && i < game->info.max_players; i++) {
        memcpy(ecs->inputs + i * game->input->size, game->input->info.defaults, game->input->size);
        memcpy(ecs->raw_inputs + i * game->info.input_size, game->default_input,
               game->info.input_size);
    }
    rt_match_row *row = match->has_world ? rt_put_row(&ecs->live.store, RT_COLUMN_MATCH, 0) : NULL;
    if (row) {
        *row = (rt_match_row){
            .seed = desc->seed, .random = rtk_random_seeded(desc->seed), .tick = desc->first_tick};
        rt_ecs_add_singletons(ecs, desc->seed);
    }
    if (row && !match->memory.exhausted) {
        rt_ecs_set_up(ecs);
        check_after_tick(ecs);
    }
}

static void stop(rtk_match *match) {
    rt_ecs *ecs = (rt_ecs *)match;
    if (rt_checks_writes(&ecs->writes)) {
        rt_check_watched_pages(&ecs->writes);
    }
}

static void free_match(rtk_match *match) {
    rt_ecs *ecs = (rt_ecs *)match;
    rt_free(&match->memory, ecs->inputs, decoded_input_bytes(match->game));
    rt_free(&match->memory, ecs->raw_inputs, raw_input_bytes(match->game));
    rt_buffer_free(&ecs->decoded);
    rt_buffer_free(&ecs->unrounded);
    rt_buffer_free(&ecs->postponed);
    rt_buffer_free(&ecs->published);
    rt_private_events_free(ecs);
    rt_translated_value_free(&ecs->storage, &ecs->translated);
    rt_held_rows_free(&ecs->received);
    rt_arena_free(&ecs->postponed_data);
    rt_buffer_free(&ecs->postponed_held);
    rt_changes_free(&ecs->changes);
    rt_spawn_log_free(&ecs->spawns);
    rt_task_queue_free(&ecs->tasks, &ecs->storage);
    rt_store_release(&ecs->live.store);
    rt_write_check_free(&ecs->writes);
    rt_storage_free(&ecs->storage);
}

static const rtk_world *live(rtk_match *match) {
    return &((rt_ecs *)match)->live.world;
}

static void step(rtk_match *match, const rtk_record *record) {
    rt_ecs *ecs = (rt_ecs *)match;
    if (rt_checks_writes(&ecs->writes)) {
        rt_check_before_tick(&ecs->writes);
    }
    rt_ecs_run_tick(ecs, record);
    check_after_tick(ecs);
}

static void restore(rtk_match *match, const rtk_world *world) {
    rt_ecs *ecs = (rt_ecs *)match;
    rt_store restored = rt_store_share(rt_store_of(world));
    rt_store_release(&ecs->live.store);
    ecs->live.store = restored;
    ecs->live.world.tick = world->tick;
    ecs->live.world.players = world->players;
    ecs->changes.hints = (rt_slot_hints){0};
    if (!match->replica) {
        rt_ecs_add_singletons(ecs, 0); // the restricted ones, which a public save lacks
        rt_seed_inherited_seats(ecs);
    }
}

static void game_changed(rtk_match *match) {
    rt_ecs *ecs = (rt_ecs *)match;
    ecs->storage.schema = &match->game->schema;
    ecs->storage.columns = &match->game->schema.columns[RT_MATCH];
    ecs->changes.spawned = match->game->builtins.spawned;
    ecs->changes.destroyed = match->game->builtins.destroyed;
}

static rtk_world *wrap(rt_ecs *ecs, rt_store store, uint32_t tick, uint64_t players) {
    rt_ecs_world *world = rt_pool_take(&ecs->storage.pool, sizeof *world);
    if (!world) {
        rt_store_release(&store);
        return NULL;
    }
    *world = (rt_ecs_world){{&ecs->match, 1, tick, players, NULL}, store};
    return &world->world;
}

static rtk_world *snapshot(rtk_match *match) {
    rt_ecs *ecs = (rt_ecs *)match;
    return wrap(ecs, rt_store_share(&ecs->live.store), ecs->live.world.tick,
                ecs->live.world.players);
}

static void free_world(rtk_world *world) {
    rt_ecs_world *ours = (rt_ecs_world *)world;
    rt_store_release(&ours->store);
    rt_pool_give(&((rt_ecs *)world->match)->storage.pool, ours, sizeof *ours);
}

static uint64_t hash(const rtk_world *world) {
    return rt_store_hash(rt_store_of(world));
}

// A saved world is its schema's hash, its own hash, and the delta from an empty world.
static void save(const rtk_world *world, bool with_restricted, rt_buffer *out) {
    const rt_store *store = rt_store_of(world);
    rt_put_uint(out, world->match->game->info.schema, 8);
    rt_put_uint(out, rt_store_hash(store), 8);
    const rt_columns *columns = store->storage->columns;
    rt_write_delta(rt_store_of(NULL), store,
                   with_restricted ? columns->count : columns->public_count, out);
    if (!with_restricted && rt_shares_seats(world->match->game)) {
        rt_write_seats(NULL, store, world->match->game, out);
    }
}

static bool has_singletons(const rt_store *store) {
    const rt_columns *columns = store->storage->columns;
    for (uint32_t column = RT_FIRST_GAME_COLUMN; column < columns->public_count; column++) {
        if (columns->types[column]->role == RTK_ROLE_SINGLETON && !rt_row(store, column, 0)) {
            return false;
        }
    }
    return rt_row(store, RT_COLUMN_MATCH, 0) != NULL;
}

static rtk_world *load(rtk_match *match, rtk_bytes saved) {
    rt_ecs *ecs = (rt_ecs *)match;
    rt_reader in = rt_reading(saved.data, saved.size);
    bool same_schema = rt_get_uint(&in, 8) == match->game->info.schema;
    uint64_t saved_hash = rt_get_uint(&in, 8);
    rt_store store = {.storage = &ecs->storage};
    if (!in.failed && !same_schema) {
        rt_fail(&match->errors, RTK_BAD_DATA, "the world was saved by a game with another schema");
    } else if (!rt_apply_delta(&store, in, 0, ecs->storage.columns->count) ||
               !has_singletons(&store) || rt_store_hash(&store) != saved_hash) {
        rt_fail(&match->errors, RTK_BAD_DATA, "the saved world is damaged or cut off");
    }
    if (match->errors.status != RTK_OK || match->memory.exhausted) {
        rt_store_release(&store);
        return NULL;
    }
    const rt_match_row *row = rt_row(&store, RT_COLUMN_MATCH, 0);
    return wrap(ecs, store, (uint32_t)row->tick, row->players);
}

static bool diff(const rtk_world *left, const rtk_world *right, rt_difference_fn *each,
                 void *context) {
    const rt_store *a = rt_store_of(left);
    const rt_store *b = rt_store_of(right);
    if (!a->storage || !b->storage || a->storage->space != b->storage->space ||
        a->storage->columns->public_count != b->storage->columns->public_count) {
        return true;
    }
    // Hashing first lets the comparison skip equal pages that the two worlds don't share.
    return rt_store_hash(a) != rt_store_hash(b) && rt_diff_stores(a, b, each, context);
}

static void each_field(const rtk_world *world, rt_difference_fn *each, void *context) {
    rt_each_field(rt_store_of(world), each, context);
}

static bool check_input(rtk_match *match, const uint8_t *input, char *problem) {
    return !match->game->input || rt_decode_input((rt_ecs *)match, input, problem);
}

static bool check_command(rtk_match *match, rtk_command command, char *problem) {
    const rt_type *type;
    return rt_decode_command((rt_ecs *)match, command, &type, problem) != NULL;
}

const rt_simulation rt_ecs_simulation = {
    .match_size = sizeof(rt_ecs),
    .start = start,
    .stop = stop,
    .free_match = free_match,
    .live = live,
    .step = step,
    .restore = restore,
    .snapshot = snapshot,
    .load = load,
    .free_world = free_world,
    .hash = hash,
    .save = save,
    .diff = diff,
    .each_field = each_field,
    .check_input = check_input,
    .check_command = check_command,
    .is_server_handled = rt_is_server_handled,
    .open_viewer = rt_open_viewer,
    .close_viewer = rt_close_viewer,
    .forget_rows = rt_forget_rows,
    .write_restricted = rt_write_restricted,
    .resolve_command = rt_resolve_command,
    .expect_updates = rt_expect_updates,
    .decode_update = rt_decode_update,
    .game_changed = game_changed,
    .detach = rt_detach,
    .attach = rt_attach,
    .referenced_players = rt_referenced_players,
};
