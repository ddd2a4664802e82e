// Gives access to an adapter game's saves in their canonical form, in which healthy machines agree.
#ifndef RETICK_GAME_SAVES_H
#define RETICK_GAME_SAVES_H

#include "base/byte_buffer.h"
#include "game/adapter.h"

// The canonical form has zeros for padding and ignored bytes, and a token for each pointer.
void save_canonical(const adapter_copy *copy, uint32_t tick, rtk_bytes save, byte_buffer *out);
// Changes one of this copy's own saves so that the bits in `flips` are flipped in its canonical
// form. Only flips below `end_offset` count.
void save_flip_bits(const adapter_copy *copy, uint32_t tick, byte_buffer *save, byte_buffer flips,
                    size_t end_offset);

// These two need a copy that tracks its saves: see run_options.save_changers.

// Gets the canonical save from which a tick computed this world. False if no tick computed it.
bool save_before_tick(const adapter_copy *copy, const rtk_world *world, byte_buffer *out);
// Whether the last load that should have changed this byte left it as it was.
bool save_byte_was_not_loaded(const adapter_copy *copy, size_t offset);

#endif
