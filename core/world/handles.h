// Finding and replacing the handles of entities within a value.
#ifndef RETICK_WORLD_HANDLES_H
#define RETICK_WORLD_HANDLES_H

#include "world/store.h"
#include "world/walk.h"

// Whether a value holds the handle of a hidden entity. If so, `path` says where.
bool rt_names_hidden(const rt_columns *columns, const rt_type *type, const void *value,
                     char path[RT_PATH_BYTES]);

// Gives another handle for that of a hidden entity, or no entity. No two get the same handle.
typedef rtk_entity rt_translate_fn(const void *context, rtk_entity hidden);

// Room for one translated value. All zero but the buffers' memory is an empty one.
typedef struct rt_translated_value {
    rt_buffer value, held;
} rt_translated_value;

// The value with other handles for hidden entities or, without `translate`, with none. Sets and
// maps stay in order, and lose the keys that are cleared. It is valid until `room` is used again.
const void *rt_translate_handles(rt_storage *storage, rt_translated_value *room,
                                 const rt_type *type, const void *value, rt_translate_fn *translate,
                                 const void *context);
void rt_translated_value_free(rt_storage *storage, rt_translated_value *room);

#endif
