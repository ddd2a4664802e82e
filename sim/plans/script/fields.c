// Entities' ids as text.
#include "script/values.h"

#include <inttypes.h>
#include <stdio.h>

void push_entity_id(lua_State *L, rtk_entity entity, bool local) {
    char id[64];
    if (local) {
        snprintf(id, sizeof id, "%" PRIu32 ".%" PRIu32 "@local", entity.slot, entity.generation);
    } else {
        snprintf(id, sizeof id, ENTITY_ID_FORMAT, entity.slot, entity.generation, entity.born,
                 entity.digest);
    }
    lua_pushstring(L, id);
}

bool parse_entity_id(const char *id, rtk_entity *entity) {
    int end = 0;
    return sscanf(id, ENTITY_ID_FORMAT "%n", &entity->slot, &entity->generation, &entity->born,
                  &entity->digest, &end) == 4 &&
           id[end] == '\0';
}
