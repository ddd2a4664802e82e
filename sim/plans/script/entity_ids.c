// Formats and parses entity ids, and fails a scenario that relies on a stale one.
#include "script/entity_ids.h"

#include "values/fields.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

entity_id format_entity_id(rtk_entity entity, bool local) {
    entity_id id;
    if (local) {
        snprintf(id.text, sizeof id.text, "%" PRIu32 ".%" PRIu32 "@local", entity.slot,
                 entity.generation);
    } else {
        snprintf(id.text, sizeof id.text, ENTITY_ID_FORMAT, entity.slot, entity.generation,
                 entity.born, entity.digest);
    }
    return id;
}

bool parse_entity_id(const char *id, rtk_entity *entity) {
    int end = 0;
    return sscanf(id, ENTITY_ID_FORMAT "%n", &entity->slot, &entity->generation, &entity->born,
                  &entity->digest, &end) == 4 &&
           id[end] == '\0';
}

// ---- Literal ids

void literal_ids_scan(literal_ids *ids, const char *source) {
    for (const char *at = source; (at = strpbrk(at, "\"'["));) {
        char id[64];
        size_t size = strspn(++at, "0123456789abcdefABCDEF.@#");
        rtk_entity entity;
        if (isdigit((unsigned char)*at) && size < sizeof id) {
            memcpy(id, at, size);
            id[size] = '\0';
            if (parse_entity_id(id, &entity)) {
                ARRAY_PUSH(ids)->entity = entity;
            }
        }
    }
}

void literal_ids_note_use(literal_ids *ids, rtk_entity entity) {
    for (size_t i = 0; i < ids->count; i++) {
        literal_id *id = &ids->items[i];
        id->used |= rtk_same_entity(id->entity, entity);
    }
}

void literal_ids_update(literal_ids *ids, const cluster *sim) {
    for (size_t i = 0; i < ids->count; i++) {
        literal_id *id = &ids->items[i];
        id->existed = id->existed || cluster_find_entity(sim, id->entity).world;
    }
}

void literal_ids_check(const literal_ids *ids, const cluster *sim, outcome *result) {
    for (size_t i = 0; i < ids->count && !cluster_failed(sim); i++) {
        const literal_id *id = &ids->items[i];
        if (!id->used || id->existed) {
            continue;
        }
        entity_id missing = format_entity_id(id->entity, false);
        char *message =
            must_format("the scenario refers to the entity \"%s\", which never existed in this run",
                        missing.text);
        outcome_add_finding(
            result,
            &(finding){
                .kind = FINDING_EXPECTATION,
                .check = "reach",
                .code = "entity-never-existed",
                .subject = missing.text,
                .message = message,
                .detail =
                    "An entity's id depends on the tick and the values that it is spawned with.\n"
                    "Find the entity with expect.entity, or use sim:unknown_entity() for one that "
                    "shouldn't exist."});
        free(message);
    }
}
