// Names and orders entities.
#include "values/entity.h"

#include <stdio.h>

bool is_entity(rtk_entity entity) {
    return !rtk_same_entity(entity, (rtk_entity){0});
}

entity_text entity_name(rtk_entity entity) {
    entity_text name = {"the match"};
    if (is_entity(entity)) {
        snprintf(name.text, sizeof name.text, "entity %u (spawned at tick %u)", entity.slot,
                 entity.born);
    }
    return name;
}

int entity_compare(rtk_entity a, rtk_entity b) {
    uint64_t left = (uint64_t)a.slot << 32 | a.generation;
    uint64_t right = (uint64_t)b.slot << 32 | b.generation;
    if (left == right) {
        left = (uint64_t)a.born << 32 | a.digest;
        right = (uint64_t)b.born << 32 | b.digest;
    }
    return (left > right) - (left < right);
}
