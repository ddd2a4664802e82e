// Names and orders entities.
#ifndef RETICK_VALUES_ENTITY_H
#define RETICK_VALUES_ENTITY_H

#include <retick/types.h>

// Such as "entity 14 (spawned at tick 180)", or "the match" for no entity.
typedef struct entity_text {
    char text[64];
} entity_text;
entity_text entity_name(rtk_entity entity);
int entity_compare(rtk_entity a, rtk_entity b);
bool is_entity(rtk_entity entity);

#endif
