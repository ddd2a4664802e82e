// Taking a game's declarations, and building the game from them.
#include "match/adapter.h"
#include "match/authority.h"
#include "match/ecs.h"
#include "world/codec.h"
#include "world/hash.h"
#include "world/walk.h"

static rtk_status status_of(rtk_game *game) {
    game->errors.subject = NULL;
    return game->memory.exhausted ? rt_fail(&game->errors, RTK_NO_MEMORY, "out of memory")
                                  : game->errors.status;
}

// A built game may be shared between threads, so not even an error is written to it.
rtk_status rt_outcome(rtk_game *game, bool accepted) {
    if (game->built) {
        return RTK_MISUSE;
    }
    rtk_status first_error = status_of(game);
    return accepted ? RTK_OK : first_error;
}

bool rt_read_desc(rtk_game *game, void *ours, size_t size, const void *theirs) {
    if (game->built) {
        return false;
    }
    if (!theirs || !rt_copy_desc(ours, size, theirs)) {
        rt_fail(&game->errors, RTK_MISUSE, "a descriptor is missing, or has no struct_size");
        return false;
    }
    return true;
}

rtk_status rtk_describe_game(rtk_game *game, const rtk_game_desc *desc) {
    rtk_game_desc ours;
    if (!rt_read_desc(game, &ours, sizeof ours, desc)) {
        return rt_outcome(game, false);
    }
    if (ours.max_players > RTK_MAX_PLAYERS || ours.tick_rate > RTK_MAX_TICK_RATE) {
        return rt_fail(&game->errors, RTK_LIMIT,
                       "a game has up to %d players, and up to %d ticks a second", RTK_MAX_PLAYERS,
                       RTK_MAX_TICK_RATE);
    }
    if (ours.input && ours.input->role != RTK_ROLE_INPUT) {
        return rt_fail(&game->errors, RTK_REFUSED,
                       "the game's input, %s, is %s (rule field-types). Define it with RTK_INPUT",
                       ours.input->name, rt_role_name(ours.input->role));
    }
    game->info.name = ours.name ? ours.name : game->info.name;
    game->info.max_players = ours.max_players ? ours.max_players : game->info.max_players;
    game->info.tick_rate = ours.tick_rate ? ours.tick_rate : game->info.tick_rate;
    game->smoothing_s = ours.smoothing_s > 0 ? ours.smoothing_s : game->smoothing_s;
    game->info.version = ours.version ? ours.version : game->info.version;
    game->info.host_migration = ours.host_migration;
    game->info.hoped_states = ours.hoped_states;
    game->info.input = ours.input;
    game->input = ours.input ? rt_schema_add_to_match(&game->schema, ours.input) : NULL;
    if (game->input && game->input->encoded_max > RTK_MAX_INPUT_BYTES) {
        return rt_fail(&game->errors, RTK_LIMIT,
                       "the input %s takes up to %zu bytes, and the limit is %d. Send what is "
                       "large as a command",
                       game->input->name, game->input->encoded_max, RTK_MAX_INPUT_BYTES);
    }
    return rt_outcome(game, game->input || !ours.input);
}

static rtk_status add_code(rtk_game *game, rt_code code) {
    static const rtk_term no_terms[] = {RTK_END_};
    rtk_declaration *declaration = &code.declaration;
    if (!declaration->name || (!code.run_tick && !code.run_frame)) {
        return rt_fail(&game->errors, RTK_MISUSE, "a declaration needs a name and a function");
    }
    if (RT_COUNT(game->codes, rt_code *) >= RT_MAX_DECLARATIONS) {
        return rt_fail(&game->errors, RTK_LIMIT, "a game has up to %d systems, views and handlers",
                       RT_MAX_DECLARATIONS);
    }
    game->errors.subject = declaration->name;
    declaration->terms = declaration->terms ? declaration->terms : no_terms;
    code.on = declaration->on ? rt_schema_add_to_match(&game->schema, declaration->on) : NULL;
    if ((declaration->on && !code.on) || rt_check_declaration(game, &code) != RTK_OK) {
        return rt_outcome(game, false);
    }
    rt_code *kept = rt_arena_copy(&game->schema.arena, &code, sizeof code);
    rt_code **added = kept ? RT_PUSH(game->codes, rt_code *) : NULL;
    if (added) {
        *added = kept;
    }
    return rt_outcome(game, added != NULL);
}

rtk_status rtk_add_system(rtk_game *game, const rtk_system_desc *desc) {
    rtk_system_desc ours;
    if (!rt_read_desc(game, &ours, sizeof ours, desc)) {
        return rt_outcome(game, false);
    }
    return add_code(game, (rt_code){{0, ours.name, false, ours.on, ours.terms,
                                     (void (*)(void))ours.run, ours.user},
                                    .run_tick = ours.run});
}

rtk_status rtk_add_view(rtk_game *game, const rtk_view_desc *desc) {
    rtk_view_desc ours;
    if (!rt_read_desc(game, &ours, sizeof ours, desc)) {
        return rt_outcome(game, false);
    }
    return add_code(game, (rt_code){{0, ours.name, true, ours.on, ours.terms,
                                     (void (*)(void))ours.run, ours.user},
                                    .run_frame = ours.run});
}

rtk_status rtk_add_type(rtk_game *game, const rtk_type *type) {
    return rt_outcome(game, !game->built && rt_schema_add_to_match(&game->schema, type));
}

rtk_status rtk_add_local_type(rtk_game *game, const rtk_type *type) {
    rt_type *found = game->built ? NULL : rt_schema_add(&game->schema, type);
    if (found) {
        found->declared_local = true;
    }
    return rt_outcome(game, found != NULL);
}

rtk_status rtk_set_blend(rtk_game *game, const rtk_type *type, rtk_blend_fn *blend) {
    rt_type *found = game->built ? NULL : rt_schema_add(&game->schema, type);
    if (found) {
        found->blend = blend;
    }
    return rt_outcome(game, found != NULL);
}

rtk_status rtk_allow_pausing(rtk_game *game, const rtk_pausing_desc *desc) {
    rtk_pausing_desc ours = {.struct_size = sizeof ours};
    if (game->built || (desc && !rt_read_desc(game, &ours, sizeof ours, desc))) {
        return rt_outcome(game, false);
    }
    game->info.pausing = rt_arena_copy(&game->schema.arena, &ours, sizeof ours);
    return rt_outcome(game, game->info.pausing != NULL);
}

rtk_status rtk_set_sampler(rtk_game *game, void (*sampler)(rtk_sample *sample)) {
    if (!game->built) {
        game->info.sampler = sampler;
        game->info.has_sampler = sampler != NULL;
    }
    return rt_outcome(game, true);
}

rtk_status rtk_set_approver(rtk_game *game, const rtk_approver_desc *desc) {
    bool described = rt_read_desc(game, &game->approver, sizeof game->approver, desc);
    if (described) {
        game->info.approver = game->approver.approve ? &game->approver : NULL;
    }
    return rt_outcome(game, described);
}

static const rt_type *add_builtin(rtk_game *game, const rtk_type *desc) {
    rt_type *type = rt_schema_add_to_match(&game->schema, desc);
    if (type) {
        type->built_in = true;
    }
    return type;
}

// One statement each, as C leaves the order within an initializer open.
static void add_builtins(rtk_game *game) {
    rt_builtins *builtins = &game->builtins;
    builtins->owner = add_builtin(game, RTK_TYPE(rtk_owner));
    builtins->started = add_builtin(game, RTK_TYPE(rtk_started));
    builtins->joined = add_builtin(game, RTK_TYPE(rtk_joined));
    builtins->left = add_builtin(game, RTK_TYPE(rtk_left));
    builtins->spawned = add_builtin(game, RTK_TYPE(rtk_spawned));
    builtins->destroyed = add_builtin(game, RTK_TYPE(rtk_destroyed));
    builtins->launched = add_builtin(game, RTK_TYPE(rtk_launched));
    builtins->shown = add_builtin(game, RTK_TYPE(rtk_shown));
    builtins->hidden = add_builtin(game, RTK_TYPE(rtk_hidden));
    builtins->forgotten = add_builtin(game, RTK_TYPE(rtk_forgotten));
    builtins->gap = add_builtin(game, RTK_TYPE(rtk_gap));
    rt_add_authority_builtins(game);
}

static void finish_input(rtk_game *game) {
    game->info.input_size = game->input ? (uint32_t)game->input->encoded_max : 0;
    uint8_t *encoded = rt_arena_alloc(&game->schema.arena, game->info.input_size);
    game->default_input = encoded;
    char problem[RTK_PROBLEM_BYTES];
    if (game->info.sampler && !game->input) {
        rt_fail(&game->errors, RTK_REFUSED,
                "the game has a sampler but no input (rule input-sample). Give RTK_GAME an .input");
    } else if (encoded && game->input &&
               rtk_encode_input(game, game->input->info.defaults, encoded, problem) != RTK_OK) {
        rt_fail(&game->errors, RTK_REFUSED,
                "the input's defaults are not a valid input (rule commands-once): %s. Give the "
                "field an .initial",
                problem);
    }
}

static bool names_entities(const rtk_game *game) {
    bool names = game->input && game->input->has_entity;
    for (uint32_t i = 0; i < game->schema.command_count; i++) {
        names |= game->schema.commands[i]->has_entity && !game->schema.commands[i]->info.internal;
    }
    return names;
}

static void finish(rtk_game *game) {
    if (status_of(game) == RTK_OK) {
        rt_finish_tasks(game);
        rt_finish_authority(game);
    }
    if (status_of(game) != RTK_OK || rt_schema_seal(&game->schema) != RTK_OK) {
        return;
    }
    finish_input(game);
    game->names_entities = names_entities(game);
    rt_number_groups(game);
    for (uint32_t i = 0; i < RT_COUNT(game->codes, rt_code *); i++) {
        rt_code *code = RT_ITEMS(game->codes, rt_code *)[i];
        game->errors.subject = code->declaration.name;
        if (rt_compile_access(game, code) != RTK_OK) {
            return;
        }
    }
    game->errors.subject = NULL;
    rt_order_code(game);
    uint64_t schema = rt_hash_text(game->schema.digest, game->info.name);
    game->info.schema = rt_hash_fold(
        schema, (uint64_t)game->info.host_migration << 63 | (uint64_t)game->info.lockstep << 62 |
                    (uint64_t)game->info.max_players << 32 | game->info.tick_rate);
}

rtk_status rtk_game_build(const rtk_build_desc *desc, rtk_game **out) {
    rtk_build_desc host;
    bool described = rt_copy_desc(&host, sizeof host, desc) && !host.declare != !host.adapter;
    rt_memory memory = {.allocator = host.allocator};
    rtk_game *game = *out = rt_alloc(&memory, sizeof *game);
    if (!game) {
        return RTK_NO_MEMORY;
    }
    game->simulation = &rt_ecs_simulation;
    game->info = (rtk_game_info){.name = "game", .max_players = 8, .tick_rate = 60, .version = 1};
    game->smoothing_s = 0.1F;
    game->memory = memory;
    game->host = host;
    game->codes = game->options = game->summaries = rt_growing(&game->memory);
    rt_schema_init(&game->schema, &game->memory, &game->errors);
    add_builtins(game);
    if (!described) {
        rt_fail(&game->errors, RTK_MISUSE,
                "rtk_build_desc needs struct_size, and either declare or adapter");
    } else if (status_of(game) == RTK_OK) {
        if (host.adapter) {
            rt_declare_adapter(game, host.adapter, host.players);
        } else {
            host.declare(game);
        }
        finish(game);
    }
    game->built = true;
    return status_of(game);
}

const char *rtk_game_error(const rtk_game *game) {
    return game ? game->errors.message : "out of memory";
}

void rtk_game_destroy(rtk_game *game) {
    if (game) {
        rt_buffer_free(&game->codes);
        rt_buffer_free(&game->options);
        rt_buffer_free(&game->summaries);
        rt_schema_free(&game->schema);
        rt_free(&game->memory, game, sizeof *game);
    }
}
