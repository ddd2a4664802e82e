// Schemas and stores with no game around them, and field tables that are made at run time.
// Everything here lasts until the test ends.
#ifndef RETICK_TESTS_BARE_WORLD_H
#define RETICK_TESTS_BARE_WORLD_H

#include "rig/kinds.h"
#include "world/store.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TYPES(...) ((const rtk_type *const[]){__VA_ARGS__, NULL})
#define FIELDS(...) ((const rtk_field[]){__VA_ARGS__, {0}})

// A component with one member.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a declaration
#define ONE_FIELD(T, member, ...)                                                                  \
    typedef struct {                                                                               \
        member;                                                                                    \
    } T;                                                                                           \
    RTK_COMPONENT(T, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

typedef struct Bare {
    rt_memory memory;
    rt_errors errors;
    rt_schema schema;
    rt_storage storage; // once it is sealed
    rt_buffer bytes;    // for the test's own use
} Bare;

static inline void *zeroes(size_t size) {
    void *block = calloc(1, size);
    if (!block) {
        abort();
    }
    on_close(free, block);
    return block;
}

static inline void fail_next_allocation(void) {
    heap.fail_at = heap.allocations + 1;
}

static inline void close_bare(void *object) {
    Bare *bare = object;
    rt_buffer_free(&bare->bytes);
    rt_storage_free(&bare->storage);
    rt_schema_free(&bare->schema);
}

// Its schema has only the runtime's bookkeeping.
static inline Bare *open_bare(void) {
    Bare *bare = zeroes(sizeof *bare);
    bare->memory.allocator = counted_allocator();
    bare->bytes = rt_growing(&bare->memory);
    rt_schema_init(&bare->schema, &bare->memory, &bare->errors);
    on_close(close_bare, bare);
    return bare;
}

static inline rt_type *add_to_match(Bare *bare, const rtk_type *desc) {
    rt_type *type = rt_schema_add_to_match(&bare->schema, desc);
    cr_assert_not_null(type, "%s", bare->errors.message);
    return type;
}

static inline void seal(Bare *bare, rt_space space) {
    cr_assert_eq(rt_schema_seal(&bare->schema), RTK_OK);
    rt_storage_init(&bare->storage, &bare->memory, &bare->schema, space);
}

// A sealed schema of a match. The second list of types is restricted to the server, and may be
// NULL.
static inline Bare *bare_match(const rtk_type *const *shared, const rtk_type *const *restricted) {
    Bare *bare = open_bare();
    for (; *shared; shared++) {
        add_to_match(bare, *shared);
    }
    for (; restricted && *restricted; restricted++) {
        add_to_match(bare, *restricted)->info.audience = RTK_AUDIENCE_SERVER;
    }
    seal(bare, RT_MATCH);
    return bare;
}

// The type as the runtime keeps it, in a schema of its own.
static inline const rt_type *analysed(const rtk_type *desc) {
    Bare *bare = open_bare();
    const rt_type *type = rt_schema_add(&bare->schema, desc);
    cr_assert_not_null(type, "%s", bare->errors.message);
    return type;
}

// Checks the error, and clears it.
static inline void expect_error(Bare *bare, rtk_status status, const char *const *words) {
    cr_expect_eq(bare->errors.status, status, "%s: \"%s\"", words[0], bare->errors.message);
    expect_words(bare->errors.message, words);
    rt_errors_clear(&bare->errors);
}

static inline void release_store(void *store) {
    rt_store_release(store);
}

static inline rt_store *share_store(const rt_store *original) {
    rt_store *store = zeroes(sizeof *store);
    *store = rt_store_share(original);
    on_close(release_store, store);
    return store;
}

static inline rt_store *empty_store(Bare *bare) {
    return share_store(&(rt_store){.storage = &bare->storage});
}

static inline uint16_t column_in(const rt_store *store, const rtk_type *desc) {
    return rt_schema_find(store->storage->schema, desc)->column[store->storage->space];
}

#define COLUMN(store, T) column_in(store, RTK_TYPE(T))
// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define PUT(store, T, slot) ((T *)rt_put_row(store, COLUMN(store, T), slot))
#define ROW(store, T, slot) ((const T *)rt_row(store, COLUMN(store, T), slot))
// NOLINTEND(bugprone-macro-parentheses)

static inline void put_entity(rt_store *store, rtk_entity entity) {
    *(rtk_entity *)rt_put_row(store, RT_COLUMN_ENTITIES, entity.slot) = entity;
}

// The bytes that pairs of hexadecimal digits stand for. Spaces between pairs are ignored.
static inline rtk_bytes from_hex(const char *text) {
    uint8_t *bytes = zeroes(strlen(text) + 1);
    size_t size = 0;
    for (; *(text += strspn(text, " ")); text += 2) {
        bytes[size++] = (uint8_t)strtoul((char[]){text[0], text[1], 0}, NULL, 16);
    }
    return (rtk_bytes){bytes, size};
}

// Checks what the buffer holds, and empties it.
static inline void expect_hex(rt_buffer *buffer, const char *expected) {
    char text[512] = "";
    for (size_t i = 0; i < buffer->size && 2 * i + 2 < sizeof text; i++) {
        snprintf(text + 2 * i, 3, "%02x", buffer->data[i]);
    }
    cr_expect(same_bytes((rtk_bytes){buffer->data, buffer->size}, from_hex(expected)),
              "%s, and not %s", text, expected);
    buffer->size = 0;
}

// ---- Tables that the macros can't or won't write

typedef struct MadeType {
    rtk_type type;
    rtk_field fields[4];
    char name[16];
} MadeType;

static inline const rtk_field *made_fields(const rtk_type *type) {
    return ((const MadeType *)type)->fields;
}

// A component, with copies of the name and of up to three fields.
static inline rtk_type *make_type(const char *name, uint32_t size, uint32_t alignment,
                                  const rtk_field *fields) {
    MadeType *made = zeroes(sizeof *made);
    snprintf(made->name, sizeof made->name, "%s", name);
    made->type = (rtk_type){.struct_size = sizeof(rtk_type),
                            .name = made->name,
                            .role = RTK_ROLE_COMPONENT,
                            .size = size,
                            .alignment = alignment,
                            .fields = made_fields};
    for (size_t i = 0; i + 1 < COUNT(made->fields) && fields[i].struct_size; i++) {
        made->fields[i] = fields[i];
    }
    return &made->type;
}

static inline rtk_field single(const char *name, rtk_kind kind, uint32_t offset, uint32_t size) {
    return (rtk_field){.struct_size = sizeof(rtk_field),
                       .name = name,
                       .offset = offset,
                       .size = size,
                       .capacity = 1,
                       .values = {kind, 0, size}};
}

static inline rtk_field nesting(const char *name, const rtk_type *type, uint32_t offset) {
    rtk_field field = single(name, RTK_KIND_STRUCT, offset, type->size);
    field.type = type;
    return field;
}

#endif
