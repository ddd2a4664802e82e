// Works out what causes a spawn as match code makes it, and logs that.
#include "match/ecs.h"
#include "world/hash.h"
#include "world/walk.h"

enum {
    MAX_DIGESTED_FIELDS = 64
};

// Of the fields that a correction is unlikely to change unless something else has happened.
// Restricted ones are left out, because a client may lack them, and may be told the digest.
typedef struct state_digest {
    uint64_t value;
    uint32_t fields_left;
    bool only_labels; // text, bools and named values
} state_digest;

static bool digest_leaf(rt_walk *walk, const rt_leaf *leaf) {
    state_digest *digest = walk->context;
    rtk_kind kind = leaf->kind;
    bool is_label = kind == RTK_KIND_TEXT || kind == RTK_KIND_BOOL || leaf->field->names;
    bool is_number = kind == RTK_KIND_INT || kind == RTK_KIND_UINT || kind == RTK_KIND_PLAYER;
    if (kind == RTK_KIND_TEXT) {
        digest->value =
            rt_hash_seeded(leaf->left, rt_text_length(leaf->left, leaf->size), digest->value);
    } else if (is_label || (is_number && !digest->only_labels)) {
        digest->value = rt_hash_fold(digest->value, rt_load_uint(leaf->left, leaf->size));
    }
    return --digest->fields_left > 0;
}

static void digest_value(state_digest *digest, const rt_type *type, const void *value) {
    if (value && type->size && !rt_is_restricted(type)) {
        rt_walk walk;
        walk.leaf = digest_leaf;
        walk.container = NULL;
        walk.dynamic = RT_NO_ITEMS;
        walk.context = digest;
        digest->fields_left = MAX_DIGESTED_FIELDS;
        rt_walk_values(&walk, type, value, value);
    }
}

static uint32_t digest_state(const rt_call *call, rtk_entity source, const rtk_value *values) {
    const rt_store *store = &call->ecs->live.store;
    const rt_code *code = call->code;
    state_digest digest = {0};
    for (uint32_t i = 0; i < code->access.binding_count; i++) {
        const rt_binding *binding = &code->access.bindings[i];
        bool is_of_source = code->task ? binding->type == code->task->state : !binding->by_handle;
        if (is_of_source && binding->type->role == RTK_ROLE_COMPONENT) {
            digest_value(&digest, binding->type,
                         rt_component(store, binding->type->column[RT_MATCH], source));
        }
    }
    if (code->task && !rt_is_restricted(code->task->state)) {
        digest.value = rt_hash_fold(digest.value, call->resume.point);
    }
    if (code->on && !code->on_server) {
        digest_value(&digest, code->on, call->event);
    }
    digest.only_labels = true;
    for (; values && values->type; values++) {
        const rt_type *type = rt_schema_find(store->storage->schema, values->type);
        digest_value(&digest, type, values->data ? values->data : type->info.defaults);
    }
    return (uint32_t)digest.value | 1;
}

static rtk_player owner_among(const rtk_game *game, const rtk_value *values) {
    for (; values && values->type; values++) {
        if (values->data && values->type->size == sizeof(rtk_owner) &&
            rt_schema_find(&game->schema, values->type) == game->builtins.owner) {
            return ((const rtk_owner *)values->data)->player;
        }
    }
    return (rtk_player){0};
}

// A system doesn't say for which entity of its batch it spawns. That is known if there is just one,
// or just one with the same owner.
static rtk_entity source_of(const rt_call *call, rtk_player owner) {
    const rtk_tick *tick = &call->tick;
    if (call->task.generation || tick->count == 1) {
        return call->task.generation ? call->task : tick->entities[0];
    }
    uint16_t column = call->ecs->match.game->builtins.owner->column[RT_MATCH];
    rtk_entity source = {0};
    for (uint32_t i = 0; owner.number && i < tick->count; i++) {
        const rtk_owner *its = rt_row(&call->ecs->live.store, column, tick->entities[i].slot);
        if (its && rtk_same_player(its->player, owner)) {
            if (source.generation) {
                return (rtk_entity){0};
            }
            source = tick->entities[i];
        }
    }
    return source;
}

static uint32_t digest_kind(const rt_call *call, const rtk_value *values, rtk_player owner) {
    const rt_schema *schema = &call->ecs->match.game->schema;
    uint64_t components = 0;
    for (; values && values->type; values++) {
        const rt_type *type = rt_schema_find(schema, values->type);
        components += rt_is_restricted(type) ? 0 : type->digest;
    }
    return (uint32_t)rt_hash_text(components + owner.number, call->code->declaration.name);
}

static void log_spawn(rt_call *call, rtk_entity entity, const rtk_value *values) {
    rt_ecs *ecs = call->ecs;
    const rt_code *code = call->code;
    rtk_player owner = owner_among(ecs->match.game, values);
    uint32_t command = ecs->changes.cause;
    uint32_t player = command ? command >> RT_ID_PLAYER_SHIFT : owner.number;
    rt_spawn spawn = {entity,
                      source_of(call, owner),
                      command,
                      digest_kind(call, values, owner),
                      .state = command != 0,
                      .player = (uint8_t)(player <= RTK_MAX_PLAYERS ? player : 0),
                      .in_server_phase = ecs->phase != RT_SHARED_PHASE};
    if (rtk_game_hides(ecs->match.game, spawn.source)) {
        spawn.source = (rtk_entity){0}; // clients are told of spawns, and have other handles
    }
    // A system with a query may just as well spawn for a row of that.
    if (!command && spawn.source.generation && (code->on || code->task || !code->query_count)) {
        spawn.state = digest_state(call, spawn.source, values);
    }
    rt_log_spawn(ecs->match.spawns, &spawn);
    RT_NOTE(&ecs->match.notifier, RTK_NOTE_SPAWN, .entity = entity, .code = &code->declaration,
            .number = spawn.kind);
}

rtk_entity rt_spawn_from(rt_call *call, const rtk_entity *scene, const rtk_value *values,
                         uint32_t task_states) {
    rt_ecs *ecs = call->ecs;
    for (const rtk_value *value = values; ecs->match.game->tasks && value && value->type; value++) {
        if (value >= values + task_states &&
            rt_refuse_task_state(ecs->match.game, *value, &ecs->match.errors)) {
            return (rtk_entity){0};
        }
    }
    rtk_entity entity = rt_defer_spawn(&ecs->changes, scene, values);
    bool is_predictable =
        ecs->phase == RT_SHARED_PHASE || (ecs->phase != RT_SETTING_UP && call->code->predicted);
    if (ecs->match.spawns && entity.generation && is_predictable &&
        !rtk_game_hides(ecs->match.game, entity)) {
        log_spawn(call, entity, values);
    }
    return entity;
}
