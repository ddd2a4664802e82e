// Mixes a game's values into a digest, in a way that no compiler or address affects.
#ifndef RETICK_VALUES_VALUE_DIGEST_H
#define RETICK_VALUES_VALUE_DIGEST_H

#include "base/digest.h"

#include <retick/types.h>

uint64_t digest_entity(uint64_t digest, rtk_entity entity);
// Leaves out padding, unused items, opaque fields and the bits inside a NaN.
uint64_t digest_value(uint64_t digest, const rtk_type *type, const void *value);

typedef struct entity_map {
    rtk_entity (*map)(const void *context, rtk_entity entity);
    const void *context;
} entity_map;

// The same with each entity replaced. Keys that become no entity are left out with their values,
// and the order of the other entity keys doesn't count.
uint64_t digest_mapped_value(uint64_t digest, const rtk_type *type, const void *value,
                             const entity_map *entities);

#endif
