// The bytes that turn one world's public state into another's. A whole world is the delta from an
// empty one, and the server phase's patch is the delta across that phase.
#ifndef RETICK_WORLD_DELTA_H
#define RETICK_WORLD_DELTA_H

#include "world/bytes.h"
#include "world/store.h"

// Writes nothing if they are equal.
void rt_write_delta(const rt_store *from, const rt_store *to, rt_buffer *out);
// False if the bytes are no delta; the world is then partly changed, but safe to use.
bool rt_apply_delta(rt_store *store, rt_reader in);

#endif
