// Gathering a game's types, numbering its columns, and finding a type by its descriptor.
#include "world/schema.h"

#include "world/codec.h"
#include "world/hash.h"
#include "world/quantize.h"

#include <stdlib.h>

#define BOOKKEEPING(T, name, ...) RTK_DEFINE_TYPE(T, name, RTK_ROLE_COMPONENT, NULL, __VA_ARGS__)
#define IDENTITY RTK_FIELD(slot), RTK_FIELD(generation), RTK_FIELD(born), RTK_FIELD(digest)

typedef rtk_entity reserved_row;
typedef rt_scene_row hidden_scene_row;
BOOKKEEPING(rtk_entity, "rtk_entities", IDENTITY);
BOOKKEEPING(reserved_row, "rtk_reserved", IDENTITY);
BOOKKEEPING(rt_vacant_row, "rtk_vacant", RTK_FIELD(generation));
BOOKKEEPING(rt_page_row, "rtk_pages", RTK_FIELD(kind), RTK_FIELD(touched), RTK_FIELD(taken));
BOOKKEEPING(rt_scene_row, "rtk_scenes", RTK_FIELD(scene), RTK_FIELD(previous), RTK_FIELD(next),
            RTK_FIELD(first_member));
BOOKKEEPING(hidden_scene_row, "rtk_hidden_scenes", RTK_FIELD(scene), RTK_FIELD(previous),
            RTK_FIELD(next), RTK_FIELD(first_member));
BOOKKEEPING(rt_snap_row, "rtk_snaps", RTK_FIELD(count));
BOOKKEEPING(rt_match_row, "rtk_match", RTK_FIELD(seed), RTK_FIELD(elapsed), RTK_FIELD(players),
            RTK_FIELD(random), RTK_FIELD(tick));

void rt_schema_init(rt_schema *schema, rt_memory *memory, rt_errors *errors) {
    static const rtk_type *const bookkeeping[RT_FIRST_GAME_COLUMN] = {
        RTK_TYPE(rtk_entity),  RTK_TYPE(reserved_row), RTK_TYPE(rt_vacant_row),
        RTK_TYPE(rt_page_row), RTK_TYPE(rt_scene_row), RTK_TYPE(rt_snap_row),
        RTK_TYPE(rt_match_row)};
    *schema = (rt_schema){.arena = {.memory = memory}, errors, rt_growing(memory)};
    for (uint32_t i = 0; i < RT_FIRST_GAME_COLUMN; i++) {
        rt_type *type = rt_schema_add_to_match(schema, bookkeeping[i]);
        if (type) {
            type->info.internal = true;
        }
    }
}

void rt_schema_free(rt_schema *schema) {
    rt_buffer_free(&schema->types);
    rt_arena_free(&schema->arena);
}

// Each source file that includes a game's header has its own copy of the descriptors.
static bool is_copy_of(const rt_type *type, const rtk_type *desc) {
    rtk_field field;
    uint32_t i = 0;
    for (; rt_read_field(desc, i, &field); i++) {
        if (i == type->info.field_count || field.offset != type->info.fields[i].offset ||
            field.values.kind != type->info.fields[i].values.kind ||
            strcmp(field.name, type->info.fields[i].name) != 0) {
            return false;
        }
    }
    return i == type->info.field_count && desc->role == type->role && desc->size == type->size;
}

static rt_type *add_nested(rt_schema *schema, const rtk_type *desc, uint32_t depth);

static bool read_fields(rt_schema *schema, rt_type *type, uint32_t depth) {
    rtk_field field;
    uint32_t count = 0;
    while (rt_read_field(type->info.type, count, &field)) {
        count++;
    }
    rtk_field *fields = rt_arena_alloc(&schema->arena, count * sizeof *fields);
    type->nested = rt_arena_alloc(&schema->arena, count * sizeof *type->nested);
    if (!fields || !type->nested) {
        return false;
    }
    type->info.fields = fields;
    type->info.field_count = count;
    for (uint32_t i = 0; i < count; i++) {
        rt_read_field(type->info.type, i, &fields[i]);
        bool nests = fields[i].values.kind == RTK_KIND_STRUCT && fields[i].type;
        type->nested[i] = nests ? add_nested(schema, fields[i].type, depth + 1) : NULL;
        if (nests && !type->nested[i]) {
            return false;
        }
    }
    return true;
}

static bool attach_to_host(rt_schema *schema, rt_type *type) {
    const rtk_type *host = type->info.type->host;
    if (!host || (host->role != RTK_ROLE_COMPONENT && host->role != RTK_ROLE_SINGLETON)) {
        rt_fail(schema->errors, RTK_REFUSED,
                "%s puts local fields on %s, which is %s (rule local-field-placement). Put them on "
                "a component or a singleton of the match; what is local already takes plain fields",
                type->name, host ? host->name : "nothing", rt_role_name(host ? host->role : 0));
        return false;
    }
    type->host = rt_schema_add_to_match(schema, host);
    return type->host != NULL;
}

static bool within_limits(rt_schema *schema, const rtk_type *desc, uint32_t depth) {
    if (depth > RTK_MAX_NESTING || desc->size > RTK_MAX_TYPE_BYTES || desc->alignment > 16 ||
        rt_schema_count(schema) >= RTK_MAX_TYPES) {
        rt_fail(schema->errors, RTK_LIMIT,
                "%s is past a limit: a game has up to %d types, each of up to %d bytes, aligned to "
                "at most 16 and nested at most %d deep",
                desc->name, RTK_MAX_TYPES, RTK_MAX_TYPE_BYTES, RTK_MAX_NESTING);
        return false;
    }
    return true;
}

static rt_type *add_new(rt_schema *schema, const rtk_type *desc, uint32_t depth) {
    if (!within_limits(schema, desc, depth)) {
        return NULL;
    }
    rt_type *type = rt_arena_alloc(&schema->arena, sizeof *type);
    void *defaults = rt_arena_alloc(&schema->arena, desc->size);
    if (!type || !defaults) {
        return NULL;
    }
    *type = (rt_type){.info = {.type = desc, .defaults = defaults},
                      .name = desc->name,
                      .role = desc->role,
                      .size = desc->size,
                      .column = {RT_NO_COLUMN, RT_NO_COLUMN}};
    if (!read_fields(schema, type, depth) || rt_type_analyse(type, schema->errors) != RTK_OK ||
        (type->role == RTK_ROLE_LOCAL_FIELDS && !attach_to_host(schema, type)) ||
        !within_limits(schema, desc, type->depth)) {
        return NULL;
    }
    rtk_set_defaults(desc, defaults);
    rt_round_value(type, defaults);
    type->index = rt_schema_count(schema);
    rt_type **added = RT_PUSH(schema->types, rt_type *);
    return added ? (*added = type) : NULL;
}

static rt_type *add_nested(rt_schema *schema, const rtk_type *desc, uint32_t depth) {
    if (!desc || desc->struct_size == 0 || !desc->name || desc->alignment == 0) {
        rt_fail(schema->errors, RTK_MISUSE, "a type is missing. Pass RTK_TYPE(T)");
        return NULL;
    }
    for (uint32_t i = 0; i < rt_schema_count(schema); i++) {
        rt_type *known = rt_schema_at(schema, i);
        if (strcmp(known->name, desc->name) != 0) {
            continue;
        }
        if (known->info.type == desc || is_copy_of(known, desc)) {
            return known;
        }
        rt_fail(schema->errors, RTK_REFUSED,
                "two different types are named %s, and types are identified by name (rule "
                "field-types). Rename yours; the names in <retick/builtins.h> are taken",
                desc->name);
        return NULL;
    }
    return add_new(schema, desc, depth);
}

rt_type *rt_schema_add(rt_schema *schema, const rtk_type *desc) {
    return add_nested(schema, desc, 0);
}

rt_type *rt_schema_add_to_match(rt_schema *schema, const rtk_type *desc) {
    rt_type *type = rt_schema_add(schema, desc);
    if (!type || type->role == RTK_ROLE_STRUCT || type->role >= RTK_ROLE_LOCAL_FIELDS) {
        return type;
    }
    if (type->local_only_field) {
        rt_fail(
            schema->errors, RTK_REFUSED,
            "%s.%s holds a value that is local to one machine, but %s is part of the match (rule "
            "match-cannot-see-local). Move the field into RTK_LOCAL_FIELDS, or use the type "
            "with RTK_LOCAL alone",
            type->name, type->local_only_field, type->name);
        return NULL;
    }
    type->info.in_match = true;
    return type;
}

void rt_schema_allow_hidden(rt_schema *schema) {
    rt_type *type = rt_schema_add_to_match(schema, RTK_TYPE(hidden_scene_row));
    if (type) {
        type->info.internal = true;
        type->info.audience = RTK_AUDIENCE_SERVER;
    }
}

static int compare_for_numbering(const void *left, const void *right) {
    const rt_type *a = *(const rt_type *const *)left;
    const rt_type *b = *(const rt_type *const *)right;
    if (a->index < RT_FIRST_GAME_COLUMN || b->index < RT_FIRST_GAME_COLUMN) {
        return (a->index > b->index) - (a->index < b->index);
    }
    int by_audience = (int)rt_is_restricted(a) - (int)rt_is_restricted(b);
    return by_audience ? by_audience : strcmp(a->name, b->name);
}

static void add_column(rt_schema *schema, rt_space space, rt_type *type) {
    rt_columns *columns = &schema->columns[space];
    type->column[space] = (uint16_t)columns->count;
    if (space == RT_MATCH && type->info.type == RTK_TYPE(hidden_scene_row)) {
        columns->hidden_scenes = columns->count;
    }
    columns->types[columns->count++] = type;
    columns->public_count += space == RT_LOCAL || !rt_is_restricted(type);
}

static void number_type(rt_schema *schema, rt_type *type, rt_buffer *scratch) {
    if (type->role == RTK_ROLE_COMPONENT || type->role == RTK_ROLE_LOCAL_SINGLETON) {
        add_column(schema, RT_LOCAL, type);
    }
    if (!type->info.in_match) {
        return;
    }
    if (type->role == RTK_ROLE_COMPONENT || type->role == RTK_ROLE_SINGLETON) {
        add_column(schema, RT_MATCH, type);
    } else if (type->role == RTK_ROLE_COMMAND) {
        type->command_index = schema->command_count;
        schema->commands[schema->command_count++] = type;
    } else if (type->role == RTK_ROLE_EVENT) {
        type->event_index = schema->event_count;
        schema->events[schema->event_count++] = type;
    }
    scratch->size = 0;
    rt_put_uint(scratch, type->digest, 8);
    rt_put_uint(scratch, type->info.audience | (uint64_t)type->hides_entity << 7, 1);
    rt_encode(type, type->info.defaults, 1, scratch);
    schema->digest = rt_hash_fold(schema->digest, rt_hash(scratch->data, scratch->size));
}

static uint32_t address_hash(const rtk_type *desc) {
    return (uint32_t)((uint64_t)(uintptr_t)desc * UINT64_C(0x9e3779b97f4a7c15) >> 40);
}

static uint32_t name_hash(const char *name) {
    return (uint32_t)rt_hash(name, strlen(name));
}

static void put_in_table(const rt_type **table, uint32_t size, uint32_t hash, const rt_type *type) {
    while (table[hash & (size - 1)]) {
        hash++;
    }
    table[hash & (size - 1)] = type;
}

static const rt_type **new_table(rt_schema *schema, uint32_t count) {
    void *table = rt_arena_alloc(&schema->arena, count * sizeof(rt_type *));
    return table ? memset(table, 0, count * sizeof(rt_type *)) : NULL;
}

// This waits until all types are in, as they may come in any order.
static rtk_status check_hosts(const rt_schema *schema) {
    for (uint32_t i = 0; i < rt_schema_count(schema); i++) {
        const rt_type *type = rt_schema_at(schema, i);
        if (type->host && type->host->declared_local) {
            return rt_fail(schema->errors, RTK_REFUSED,
                           "%s puts local fields on %s, which only local entities have (rule "
                           "local-field-placement). Make them plain fields of %s",
                           type->name, type->host->name, type->host->name);
        }
    }
    return RTK_OK;
}

rtk_status rt_schema_seal(rt_schema *schema) {
    if (check_hosts(schema) != RTK_OK) {
        return RTK_REFUSED;
    }
    rt_memory *memory = schema->arena.memory;
    uint32_t count = rt_schema_count(schema);
    uint32_t table_size = 64;
    while (table_size < 4 * count) {
        table_size *= 2;
    }
    rt_type **sorted = rt_arena_copy(&schema->arena, schema->types.data, schema->types.size);
    schema->columns[RT_MATCH].types = new_table(schema, count);
    schema->columns[RT_LOCAL].types = new_table(schema, count);
    schema->commands = new_table(schema, count);
    schema->events = new_table(schema, count);
    schema->by_address = new_table(schema, table_size);
    schema->by_name = new_table(schema, table_size);
    if (memory->exhausted) {
        return RTK_NO_MEMORY;
    }
    schema->table_size = table_size;
    qsort(sorted, count, sizeof *sorted, compare_for_numbering);
    rt_buffer scratch = rt_growing(memory);
    for (uint32_t i = 0; i < count; i++) {
        number_type(schema, sorted[i], &scratch);
        put_in_table(schema->by_address, table_size, address_hash(sorted[i]->info.type), sorted[i]);
        put_in_table(schema->by_name, table_size, name_hash(sorted[i]->name), sorted[i]);
    }
    rt_buffer_free(&scratch);
    return memory->exhausted ? RTK_NO_MEMORY : RTK_OK;
}

const rt_type *rt_schema_find_name(const rt_schema *schema, const char *name) {
    for (uint32_t hash = name_hash(name); schema->table_size; hash++) {
        const rt_type *type = schema->by_name[hash & (schema->table_size - 1)];
        if (!type || strcmp(type->name, name) == 0) {
            return type;
        }
    }
    return NULL;
}

const rt_type *rt_schema_find(const rt_schema *schema, const rtk_type *desc) {
    if (!desc || !schema->table_size) {
        return NULL;
    }
    const rt_type *type;
    for (uint32_t hash = address_hash(desc);
         (type = schema->by_address[hash & (schema->table_size - 1)]); hash++) {
        if (type->info.type == desc) {
            return type;
        }
    }
    type = rt_schema_find_name(schema, desc->name);
    return type && type->role == desc->role && type->size == desc->size ? type : NULL;
}

const rt_type *rt_schema_expect(const rt_schema *schema, const rtk_type *desc, rtk_role role,
                                rt_errors *errors) {
    if (!desc) {
        rt_fail(errors, RTK_MISUSE, "a type is missing. Pass RTK_TYPE(T)");
        return NULL;
    }
    if (desc->role != role) {
        rt_fail(errors, RTK_MISUSE, "%s is %s, but this call takes %s", desc->name,
                rt_role_name(desc->role), rt_role_name(role));
        return NULL;
    }
    const rt_type *type = rt_schema_find(schema, desc);
    if (!type) {
        rt_fail(errors, RTK_MISUSE,
                "no declaration names %s. Add it with rtk_add_type(game, RTK_TYPE(%s)), or with "
                "rtk_add_local_type if only local entities have it",
                desc->name, desc->name);
    }
    return type;
}
