// Stores local fields. They are kept by identity from their first write, until their entity has
// that component in neither the presented nor the confirmed world.
#include "local/call.h"

#include "world/bytes.h"

// Each set has a block of its own, so a library may keep a pointer to it until Forgotten.
typedef struct kept_fields {
    rtk_entity entity;
    void *values;
} kept_fields;

typedef struct fields_key {
    rt_local *local;
    const rt_type *type;
    rtk_entity entity;
} fields_key;

void rt_fields_init(rt_local *local) {
    uint32_t count = rt_schema_count(&local->game->schema);
    local->fresh_fields = rt_growing(rt_local_memory(local));
    local->fields = rt_alloc(rt_local_memory(local), count * sizeof(rt_idmap));
    for (uint32_t i = 0; local->fields && i < count; i++) {
        local->fields[i] = rt_idmap_of(rt_local_memory(local), sizeof(kept_fields));
    }
}

const void *rt_written_fields(const rt_local *local, const rt_type *type, rtk_entity entity) {
    const kept_fields *kept = rt_idmap_find(&local->fields[type->index], entity);
    return kept ? kept->values : NULL;
}

static void *first_write(rt_local *local, const rt_type *type, rtk_entity entity) {
    void *values = rt_alloc_raw(rt_local_memory(local), type->size);
    kept_fields *kept = values ? rt_idmap_add(&local->fields[type->index], entity) : NULL;
    if (!kept) {
        // Memory has run out, but the running code still needs somewhere to write.
        rt_free(rt_local_memory(local), values, type->size);
        return memcpy(local->spare_value.data, type->info.defaults, type->size);
    }
    if (local->in_handlers) {
        rt_put_bytes(&local->fresh_fields, &(fields_key){local, type, entity}, sizeof(fields_key));
    }
    return kept->values = memcpy(values, type->info.defaults, type->size);
}

void *rt_local_fields(rt_local *local, const rt_type *type, rtk_entity entity, bool write) {
    void *values = (void *)rt_written_fields(local, type, entity);
    if (!values) {
        values = write ? first_write(local, type, entity) : (void *)type->info.defaults;
    }
    if (write && type->has_dynamic) {
        rt_lend(rt_local_heap(local), type, values, 0, 1);
    }
    RT_NOTE(rt_local_notifier(local), write ? RTK_NOTE_FIELDS_WRITTEN : RTK_NOTE_FIELDS_READ,
            .type = type->info.type, .entity = entity, .data = values);
    return values;
}

static bool has_host(const rtk_world *world, const rt_type *host, rtk_entity entity) {
    const rt_store *store = rt_store_of(world);
    uint16_t column = host->column[RT_MATCH];
    return host->role == RTK_ROLE_SINGLETON ? rt_row(store, column, 0) != NULL
                                            : rt_component(store, column, entity) != NULL;
}

static void forget_if_gone(void *context, rtk_entity entity) {
    rt_local *local = ((fields_key *)context)->local;
    const rt_type *type = ((fields_key *)context)->type;
    void *values = (void *)rt_written_fields(local, type, entity);
    if (!values || has_host(local->shown.presented, type->host, entity) ||
        has_host(local->shown.confirmed, type->host, entity)) {
        return;
    }
    rt_code_list handlers = rt_code_for(local->game, RT_LOCAL, local->game->builtins.forgotten);
    for (uint32_t i = 0; i < handlers.count; i++) {
        if (rt_find_binding(local->game, &handlers.items[i]->access, type->info.type, false)) {
            rt_local_call call = rt_local_call_of(local, handlers.items[i], RT_NO_MATCH);
            call.frame.entity = entity;
            call.event = values;
            rt_run_local(&call);
        }
    }
    RT_NOTE(rt_local_notifier(local), RTK_NOTE_FIELDS_RELEASED, .type = type->info.type,
            .entity = entity, .data = values);
    rt_release_value(rt_local_heap(local), type, values);
    rt_idmap_remove(&local->fields[type->index], entity);
    rt_free(rt_local_memory(local), values, type->size);
}

// Fields that survived the last frame were in one of its two worlds, so only entities that have
// left one of those need checking. Fields that were first written in this frame are checked too,
// since their entity may be long gone.
void rt_release_stale_fields(rt_local *local, const rt_presentation *before) {
    const rt_schema *schema = &local->game->schema;
    for (uint32_t i = 0; i < rt_schema_count(schema); i++) {
        if (local->fields[i].count == 0) {
            continue;
        }
        fields_key of_type = {.local = local, .type = rt_schema_at(schema, i)};
        const rt_type *host = of_type.type->host;
        if (host->role == RTK_ROLE_SINGLETON) {
            forget_if_gone(&of_type, (rtk_entity){0});
            continue;
        }
        rt_selection hosts = {0};
        rt_selection_add(&hosts, host->column[RT_MATCH], true);
        rt_each_only_in(rt_store_of(before->presented), rt_store_of(local->shown.presented), &hosts,
                        forget_if_gone, &of_type);
        rt_each_only_in(rt_store_of(before->confirmed), rt_store_of(local->shown.confirmed), &hosts,
                        forget_if_gone, &of_type);
    }
    for (uint32_t i = 0; i < RT_COUNT(local->fresh_fields, fields_key); i++) {
        fields_key *fresh = &RT_ITEMS(local->fresh_fields, fields_key)[i];
        forget_if_gone(fresh, fresh->entity);
    }
    local->fresh_fields.size = 0;
}

void rt_fields_free(rt_local *local) {
    const rt_schema *schema = &local->game->schema;
    for (uint32_t i = 0; local->fields && i < rt_schema_count(schema); i++) {
        for (uint32_t entry = 0; entry < local->fields[i].count; entry++) {
            kept_fields *kept = rt_idmap_at(&local->fields[i], entry);
            rt_release_value(rt_local_heap(local), rt_schema_at(schema, i), kept->values);
            rt_free(rt_local_memory(local), kept->values, rt_schema_at(schema, i)->size);
        }
        rt_idmap_free(&local->fields[i]);
    }
    rt_free(rt_local_memory(local), local->fields, rt_schema_count(schema) * sizeof(rt_idmap));
    rt_buffer_free(&local->fresh_fields);
}
