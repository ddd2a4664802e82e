// The bytes that turn one world into another. A whole world is the delta from an empty one, and the
// server phase's patch is the delta across that phase. Two deltas in a row are one.
#ifndef RETICK_WORLD_DELTA_H
#define RETICK_WORLD_DELTA_H

#include "world/bytes.h"
#include "world/store.h"

// For the columns below `end_column`, and without hidden entities if those are all public. Like the
// next, it writes nothing if nothing changes.
void rt_write_delta(const rt_store *from, const rt_store *to, uint32_t end_column, rt_buffer *out);
// Sets one row to a value.
void rt_write_row_delta(const rt_store *store, uint32_t column, uint32_t slot, const void *value,
                        rt_buffer *out);

// False if the bytes aren't a valid delta of these columns, or of hidden entities in earlier ones.
// The world is then partly changed, but safe to use.
bool rt_apply_delta(rt_store *store, rt_reader in, uint32_t first_column, uint32_t end_column);

#endif
