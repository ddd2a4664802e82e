// All the types of one game, and the columns that its worlds have.
#ifndef RETICK_WORLD_SCHEMA_H
#define RETICK_WORLD_SCHEMA_H

#include "world/type.h"

// The runtime's bookkeeping is rows in columns like any other state, so it is snapshotted, hashed,
// sent and compared by the same code. These come first in every world.
enum {
    RT_COLUMN_ENTITIES, // rtk_entity, for each live one
    RT_COLUMN_RESERVED, // rtk_entity, between a spawn and the end of its phase
    RT_COLUMN_VACANT,   // rt_vacant_row
    RT_COLUMN_PAGES,    // rt_page_row, indexed by page and not by slot
    RT_COLUMN_SCENES,   // rt_scene_row
    RT_COLUMN_SNAPS,    // rt_snap_row
    RT_COLUMN_MATCH,    // rt_match_row, a singleton
    RT_FIRST_GAME_COLUMN,
};

typedef struct rt_vacant_row {
    uint32_t generation; // of the slot's last holder
} rt_vacant_row;

typedef struct rt_page_row {
    uint32_t kind;    // a digest of the components that its entities were spawned with
    uint16_t touched; // slots that have ever been used
    uint16_t taken;   // slots that are live, reserved or retired
} rt_page_row;

// Links are a slot plus one.
typedef struct rt_scene_row {
    uint32_t scene, previous, next; // as a member
    uint32_t first_member;          // as a scene
} rt_scene_row;

typedef struct rt_snap_row {
    uint32_t count;
} rt_snap_row;

typedef struct rt_match_row {
    uint64_t seed, elapsed, players;
    rtk_random random;
    uint64_t tick;
} rt_match_row;

typedef struct rt_columns {
    const rt_type **types;
    uint32_t count, public_count; // the restricted ones come last
    // In a match that hides entities, the server's column of rt_scene_row for the links that have
    // a hidden entity at either end. Otherwise 0.
    uint32_t hidden_scenes;
} rt_columns;

typedef struct rt_schema {
    rt_arena arena;
    rt_errors *errors;
    rt_buffer types; // rt_type *

    // Set by rt_schema_seal.
    rt_columns columns[RT_SPACE_COUNT];
    const rt_type **commands, **events;
    uint32_t command_count, event_count;
    uint64_t digest;
    const rt_type **by_address, **by_name;
    uint32_t table_size;
} rt_schema;

void rt_schema_init(rt_schema *schema, rt_memory *memory, rt_errors *errors);
void rt_schema_free(rt_schema *schema);

// Adds a type and those it depends on, or finds it. NULL if it was refused or memory ran out.
rt_type *rt_schema_add(rt_schema *schema, const rtk_type *desc);
// The same for a type that the match has.
rt_type *rt_schema_add_to_match(rt_schema *schema, const rtk_type *desc);
// Lets the match have hidden entities.
void rt_schema_allow_hidden(rt_schema *schema);
// Numbers the columns by name, so that neither local code nor the order of declarations moves them.
rtk_status rt_schema_seal(rt_schema *schema);

static inline uint32_t rt_schema_count(const rt_schema *schema) {
    return RT_COUNT(schema->types, rt_type *);
}

static inline rt_type *rt_schema_at(const rt_schema *schema, uint32_t index) {
    return RT_ITEMS(schema->types, rt_type *)[index];
}

// Once sealed. NULL if the game has no such type.
const rt_type *rt_schema_find(const rt_schema *schema, const rtk_type *desc);
const rt_type *rt_schema_find_name(const rt_schema *schema, const char *name);
// The same for a type that running code has named, with an error unless it has this role.
const rt_type *rt_schema_expect(const rt_schema *schema, const rtk_type *desc, rtk_role role,
                                rt_errors *errors);

#endif
