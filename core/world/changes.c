// Spawns, adds, removes, destroys and events, kept until their phase or frame ends.
#include "world/changes.h"

#include "world/dyn_codec.h"
#include "world/hash.h"
#include "world/quantize.h"
#include "world/secrets.h"
#include "world/walk.h"

typedef enum change_kind {
    SPAWN,
    DESTROY,
    ADD,
    REMOVE,
    SNAP,
    EVENT,
    ADDRESSED_EVENT
} change_kind;

typedef struct typed_value {
    const rt_type *type;
    const void *data;
} typed_value;

typedef struct spawn {
    rtk_entity scene;
    uint32_t count;
    typed_value values[];
} spawn;

typedef struct addressed_event {
    rtk_recipients recipients;
    typed_value event;
} addressed_event;

typedef struct change {
    uint16_t kind;  // a change_kind
    uint16_t depth; // how many handlers, each triggered by the last, led to it
    uint32_t cause;
    rtk_entity entity;
    typed_value value; // or, with no type, a `spawn` or an `addressed_event`
} change;

void rt_changes_init(rt_changes *changes, rt_store *store, rt_errors *errors) {
    rt_storage *storage = store->storage;
    storage->heap.errors = errors;
    *changes = (rt_changes){.store = store,
                            .errors = errors,
                            .spawned = rt_schema_find(storage->schema, RTK_TYPE(rtk_spawned)),
                            .destroyed = rt_schema_find(storage->schema, RTK_TYPE(rtk_destroyed)),
                            .orphans = rt_growing(storage->pool.memory),
                            .queue = rt_growing(storage->pool.memory),
                            .held = rt_growing(storage->pool.memory),
                            .payloads = {.memory = storage->pool.memory}};
}

void rt_changes_free(rt_changes *changes) {
    if (changes->held.size) {
        rt_release_held(&changes->store->storage->heap, &changes->held);
    }
    rt_buffer_free(&changes->held);
    rt_buffer_free(&changes->orphans);
    rt_buffer_free(&changes->queue);
    rt_arena_free(&changes->payloads);
}

const rt_type *rt_usable_component(rt_changes *changes, const rtk_type *desc) {
    const rt_storage *storage = changes->store->storage;
    const rt_type *type =
        rt_schema_expect(storage->schema, desc, RTK_ROLE_COMPONENT, changes->errors);
    if (!type || storage->space == RT_LOCAL) {
        return type;
    }
    if (!type->info.in_match) {
        rt_fail(changes->errors, RTK_MISUSE,
                "only local entities have %s. For the match to have it too, add it with "
                "rtk_add_type(game, RTK_TYPE(%s))",
                type->name, type->name);
        return NULL;
    }
    if (rt_is_restricted(type) && !changes->sees_restricted) {
        rt_fail(changes->errors, RTK_MISUSE,
                "shared code reached for %s, which not all machines have (rule audiences). Do "
                "this in a system marked RTK_ON_SERVER",
                type->name);
        return NULL;
    }
    return type;
}

static bool has_room(rt_changes *changes) {
    if (RT_COUNT(changes->queue, change) >= RTK_MAX_CHANGES_PER_PHASE ||
        changes->depth > RTK_MAX_CHANGE_DEPTH) {
        changes->overflowed = true;
        rt_fail(changes->errors, RTK_LIMIT,
                "the changes don't settle: the limits are %d in a phase, and handlers %d deep "
                "(rule deferred-changes). Look for handlers that set each other off",
                RTK_MAX_CHANGES_PER_PHASE, RTK_MAX_CHANGE_DEPTH);
    }
    return !changes->overflowed;
}

static rtk_status enqueue(rt_changes *changes, change_kind kind, rtk_entity entity,
                          typed_value value) {
    if (!has_room(changes)) {
        return RTK_LIMIT;
    }
    change *added = value.type && !value.data ? NULL : RT_PUSH(changes->queue, change);
    if (!added) {
        return RTK_NO_MEMORY;
    }
    *added = (change){(uint16_t)kind, (uint16_t)changes->depth, changes->cause, entity, value};
    return RTK_OK;
}

static rtk_status enqueue_for(rt_changes *changes, change_kind kind, rtk_entity entity,
                              typed_value value) {
    if (rt_is_out_of_reach(changes, entity) ||
        (!rt_alive(changes->store, entity) &&
         !rt_listed_in(changes->store, RT_COLUMN_RESERVED, entity))) {
        return RTK_NOT_FOUND;
    }
    return enqueue(changes, kind, entity, value);
}

static typed_value keep(rt_changes *changes, const rt_type *type, const void *data) {
    if (!data || type->size == 0 || changes->overflowed) {
        return (typed_value){type, type->info.defaults};
    }
    void *copy = rt_arena_copy(&changes->payloads, data, type->size);
    if (copy && changes->store->storage->space == RT_MATCH) {
        rt_round_value(type, copy);
    }
    if (copy && type->has_dynamic) {
        rt_freeze_value(&changes->store->storage->heap, &changes->held, type, copy);
    }
    return (typed_value){type, copy};
}

static spawn *keep_spawn(rt_changes *changes, const rtk_value *values) {
    uint32_t count = 0;
    while (values && values[count].type) {
        count++;
    }
    spawn *kept = rt_arena_alloc(&changes->payloads, sizeof *kept + count * sizeof(typed_value));
    if (!kept) {
        return NULL;
    }
    *kept = (spawn){.count = count};
    for (uint32_t i = 0; i < count; i++) {
        const rt_type *type = rt_usable_component(changes, values[i].type);
        if (!type) {
            return NULL;
        }
        for (uint32_t earlier = 0; earlier < i; earlier++) {
            if (kept->values[earlier].type == type) {
                rt_fail(changes->errors, RTK_MISUSE, "a spawn lists %s twice", type->name);
                return NULL;
            }
        }
        kept->values[i] = keep(changes, type, values[i].data);
        if (!kept->values[i].data) {
            return NULL;
        }
    }
    return kept;
}

// Sums, so that the order in which a spawn lists its components doesn't matter.
static rtk_entity reserve_for(rt_changes *changes, const spawn *kept) {
    rt_storage *storage = changes->store->storage;
    uint64_t kind = 0;
    uint64_t digest = 0;
    for (uint32_t i = 0; i < kept->count; i++) {
        const rt_type *type = kept->values[i].type;
        if (storage->space == RT_LOCAL) {
            kind += type->digest;
        } else if (!rt_is_restricted(type)) {
            kind += type->digest;
            storage->scratch.size = 0;
            rt_encode_hashed(type, kept->values[i].data, 1, &storage->scratch);
            digest += rt_hash_seeded(storage->scratch.data, storage->scratch.size, type->digest);
        }
    }
    return rt_reserve_entity(changes->store, &changes->hints, (uint32_t)kind, changes->tick,
                             (uint32_t)digest);
}

static bool is_hidden_spawn(const rt_changes *changes, const spawn *kept) {
    bool hides = rt_is_hidden(changes->store->storage->columns, kept->scene);
    for (uint32_t i = 0; changes->store->storage->columns->hidden_scenes && i < kept->count; i++) {
        hides |= kept->values[i].type->hides_entity;
    }
    return hides;
}

// In place of a digest it has its number among the tick's hidden spawns, from 1.
static rtk_entity reserve_hidden(rt_changes *changes, const spawn *kept) {
    uint64_t kind = 0;
    for (uint32_t i = 0; i < kept->count; i++) {
        kind += kept->values[i].type->digest;
    }
    return rt_reserve_hidden_entity(changes->store, &changes->hints, (uint32_t)kind, changes->tick,
                                    ++changes->hidden_spawns);
}

rtk_entity rt_defer_spawn(rt_changes *changes, const rtk_entity *scene, const rtk_value *values) {
    spawn *kept = has_room(changes) ? keep_spawn(changes, values) : NULL;
    if (!kept) {
        return (rtk_entity){0};
    }
    kept->scene = scene ? *scene : (rtk_entity){0};
    if (rt_is_out_of_reach(changes, kept->scene)) {
        kept->scene.slot = RTK_MAX_ENTITIES; // which no entity has
    }
    bool is_hidden = is_hidden_spawn(changes, kept);
    if (is_hidden && changes->is_replica) {
        return (rtk_entity){0};
    }
    rtk_entity entity = is_hidden ? reserve_hidden(changes, kept) : reserve_for(changes, kept);
    if (entity.generation) {
        enqueue(changes, SPAWN, entity, (typed_value){.data = kept});
    } else if (!changes->payloads.memory->exhausted) {
        rt_fail(changes->errors, RTK_LIMIT, "a world has room for %d entities%s",
                RTK_MAX_ENTITIES >> (changes->store->storage->columns->hidden_scenes != 0),
                changes->store->storage->columns->hidden_scenes ? ", and as many hidden ones" : "");
    }
    return entity;
}

rtk_status rt_defer_destroy(rt_changes *changes, rtk_entity entity) {
    return enqueue_for(changes, DESTROY, entity, (typed_value){0});
}

rtk_status rt_defer_snap(rt_changes *changes, rtk_entity entity) {
    return enqueue_for(changes, SNAP, entity, (typed_value){0});
}

static const rt_type *changeable_component(rt_changes *changes, const rtk_type *desc) {
    const rt_type *type = rt_usable_component(changes, desc);
    if (type && type->is_static && changes->store->storage->space == RT_MATCH) {
        rt_fail(changes->errors, RTK_MISUSE,
                "%s is static, so only a spawn can give it, and nothing can take it away",
                type->name);
        return NULL;
    }
    return type;
}

rtk_status rt_defer_add(rt_changes *changes, rtk_entity entity, rtk_value component) {
    const rt_type *type = changeable_component(changes, component.type);
    const rt_columns *columns = changes->store->storage->columns;
    if (type && type->hides_entity && columns->hidden_scenes && entity.generation &&
        !rt_is_hidden(columns, entity)) {
        return rt_fail(changes->errors, RTK_MISUSE,
                       "%s hides its entity, but everyone already knows of this one (rule "
                       "hidden-entities). List %s in the entity's spawn",
                       type->name, type->name);
    }
    return type ? enqueue_for(changes, ADD, entity, keep(changes, type, component.data))
                : RTK_MISUSE;
}

rtk_status rt_defer_remove(rt_changes *changes, rtk_entity entity, const rtk_type *component) {
    const rt_type *type = changeable_component(changes, component);
    return type ? enqueue_for(changes, REMOVE, entity, keep(changes, type, NULL)) : RTK_MISUSE;
}

static const rt_type *sendable_event(rt_changes *changes, const rtk_type *desc) {
    const rt_storage *storage = changes->store->storage;
    rtk_role role = storage->space == RT_MATCH ? RTK_ROLE_EVENT : RTK_ROLE_LOCAL_EVENT;
    const rt_type *type = rt_schema_expect(storage->schema, desc, role, changes->errors);
    if (type && type->built_in) {
        rt_fail(changes->errors, RTK_MISUSE, "only the runtime sends %s", type->name);
        return NULL;
    }
    return type;
}

static rtk_status enqueue_event(rt_changes *changes, change_kind kind, const rtk_entity *target,
                                typed_value value) {
    return target ? enqueue_for(changes, kind, *target, value)
                  : enqueue(changes, kind, (rtk_entity){0}, value);
}

rtk_status rt_defer_event(rt_changes *changes, const rtk_entity *target, rtk_value event) {
    const rt_type *type = sendable_event(changes, event.type);
    return type ? enqueue_event(changes, EVENT, target, keep(changes, type, event.data))
                : RTK_MISUSE;
}

rtk_status rt_defer_event_to(rt_changes *changes, rtk_recipients recipients,
                             const rtk_entity *target, rtk_value event) {
    const rt_type *type = sendable_event(changes, event.type);
    if (!type) {
        return RTK_MISUSE;
    }
    addressed_event addressed = {recipients, keep(changes, type, event.data)};
    const void *kept = addressed.event.data
                           ? rt_arena_copy(&changes->payloads, &addressed, sizeof addressed)
                           : NULL;
    return kept ? enqueue_event(changes, ADDRESSED_EVENT, target, (typed_value){.data = kept})
                : RTK_NO_MEMORY;
}

void rt_destroy_orphans(rt_changes *changes) {
    for (uint32_t i = 0; i < RT_COUNT(changes->orphans, rtk_entity); i++) {
        enqueue(changes, DESTROY, RT_ITEMS(changes->orphans, rtk_entity)[i], (typed_value){0});
    }
    changes->orphans.size = 0;
}

static uint64_t seed_for(const rt_changes *changes, const rt_type *type, rtk_entity entity) {
    const rt_storage *storage = changes->store->storage;
    uint64_t handle = (uint64_t)entity.generation << 32 | entity.slot;
    // A client may see the generator. From a plain hash it could work out the slot, which depends
    // on the entities that it can't see.
    if (storage->space == RT_MATCH && rt_is_hidden(storage->columns, entity)) {
        return rt_derive(rt_derive(changes->secret_seed, "tick", changes->tick), "entity", handle);
    }
    bool secret = storage->space == RT_MATCH && rt_is_restricted(type);
    uint64_t seed = rt_hash_fold(secret ? changes->secret_seed : changes->seed, changes->tick);
    return rt_hash_fold(seed, handle);
}

static void put_component(rt_changes *changes, rtk_entity entity, typed_value value) {
    const rt_type *type = value.type;
    rt_space space = changes->store->storage->space;
    void *row = rt_set_row(changes->store, type->column[space], entity.slot, value.data);
    if (row && type->has_random) {
        rt_seed_generators(type, row, seed_for(changes, type, entity));
    }
}

static void apply_spawn(rt_changes *changes, rtk_entity entity, const spawn *kept) {
    rt_activate_entity(changes->store, entity);
    for (uint32_t i = 0; i < kept->count; i++) {
        put_component(changes, entity, kept->values[i]);
    }
    if (rt_alive(changes->store, kept->scene)) {
        rt_enter_scene(changes->store, entity.slot, kept->scene.slot);
    } else if (kept->scene.generation) {
        enqueue(changes, DESTROY, entity, (typed_value){0});
    }
    changes->deliver(changes->context, changes->spawned, entity, changes->spawned->info.defaults);
}

static void apply_destroy(rt_changes *changes, rtk_entity entity) {
    const rt_type *event = changes->destroyed;
    changes->deliver(changes->context, event, entity, event->info.defaults);
    for (rtk_entity member;
         (member = rt_take_scene_member(changes->store, entity.slot)).generation != 0;) {
        if (changes->is_shared_phase && rt_is_hidden(changes->store->storage->columns, member)) {
            rt_put_bytes(&changes->orphans, &member, sizeof member);
        } else {
            enqueue(changes, DESTROY, member, (typed_value){0});
        }
    }
    rt_erase_entity(changes->store, &changes->hints, entity);
}

static void deliver_addressed(rt_changes *changes, rtk_entity target, const addressed_event *sent) {
    changes->recipients = &sent->recipients;
    changes->deliver(changes->context, sent->event.type, target, sent->event.data);
    changes->recipients = NULL;
}

static void apply(rt_changes *changes, const change *next) {
    rt_store *store = changes->store;
    const rt_type *type = next->value.type;
    if (next->kind != SPAWN && next->entity.generation && !rt_alive(store, next->entity)) {
        return;
    }
    switch ((change_kind)next->kind) {
    case SPAWN: apply_spawn(changes, next->entity, next->value.data); break;
    case DESTROY: apply_destroy(changes, next->entity); break;
    case ADD: put_component(changes, next->entity, next->value); break;
    case REMOVE: rt_erase_row(store, type->column[store->storage->space], next->entity.slot); break;
    case EVENT: changes->deliver(changes->context, type, next->entity, next->value.data); break;
    case ADDRESSED_EVENT: deliver_addressed(changes, next->entity, next->value.data); break;
    case SNAP: {
        rt_snap_row *snap = rt_put_row(store, RT_COLUMN_SNAPS, next->entity.slot);
        if (snap) {
            snap->count++;
        }
        break;
    }
    }
}

void rt_apply_changes(rt_changes *changes) {
    const rt_memory *memory = changes->payloads.memory;
    for (uint32_t i = 0; i < RT_COUNT(changes->queue, change) && !memory->exhausted; i++) {
        // A copy, as handlers make the queue grow.
        change next = RT_ITEMS(changes->queue, change)[i];
        changes->depth = next.depth + 1U;
        changes->cause = next.cause;
        if (!changes->overflowed) {
            apply(changes, &next);
        } else if (next.kind == SPAWN) {
            rt_erase_entity(changes->store, &changes->hints, next.entity);
        }
    }
    changes->queue.size = 0;
    changes->depth = changes->cause = 0;
    changes->overflowed = false;
    rt_arena_reset(&changes->payloads);
    rt_release_held(&changes->store->storage->heap, &changes->held);
}

uint32_t rt_changes_count(const rt_changes *changes) {
    return RT_COUNT(changes->queue, change);
}

uint64_t rt_changes_hash(const rt_changes *changes, uint32_t first, uint64_t hash) {
    rt_buffer *scratch = &changes->store->storage->scratch;
    for (uint32_t i = first; i < rt_changes_count(changes); i++) {
        const change *next = &RT_ITEMS(changes->queue, change)[i];
        hash = rt_hash_fold(hash, (uint64_t)next->kind << 32 | next->entity.slot);
        if (next->value.type) {
            scratch->size = 0;
            rt_encode_hashed(next->value.type, next->value.data, 1, scratch);
            hash = rt_hash_seeded(scratch->data, scratch->size, hash ^ next->value.type->digest);
        }
    }
    return hash;
}
