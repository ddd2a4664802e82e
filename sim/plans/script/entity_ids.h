// Converts entity ids to and from text, and tracks the ids that a script's source spells out.
#ifndef RETICK_SCRIPT_ENTITY_IDS_H
#define RETICK_SCRIPT_ENTITY_IDS_H

#include "cluster/cluster.h"

typedef struct entity_id {
    char text[64];
} entity_id;

entity_id format_entity_id(rtk_entity entity, bool local);
// Returns false unless the text is the id of a match entity.
bool parse_entity_id(const char *id, rtk_entity *entity);

// An id that is written in a script's source. It didn't come from this run, so it may be stale.
typedef struct literal_id {
    rtk_entity entity;
    bool used, existed;
} literal_id;

typedef ARRAY_OF(literal_id) literal_ids;

// Adds the ids that appear as strings in a file's source.
void literal_ids_scan(literal_ids *ids, const char *source);
// Call this whenever the script sends an entity to the game.
void literal_ids_note_use(literal_ids *ids, rtk_entity entity);
// Notes which of the entities exist now.
void literal_ids_update(literal_ids *ids, const cluster *sim);
// Adds a finding for the first id that was used although its entity never existed.
void literal_ids_check(const literal_ids *ids, const cluster *sim, outcome *result);

#endif
