// Who owns the dynamic containers in a value. A row, a set of local fields and a frozen leaf each
// hold one reference to every head in the items that they use. The functions do nothing for a type
// without such containers.
#ifndef RETICK_WORLD_DYN_VALUES_H
#define RETICK_WORLD_DYN_VALUES_H

#include "world/dyn_heap.h"
#include "world/schema.h"

// Readies a heap for a game's containers. A game without any needs nothing.
void rt_heap_init_for(rtk_heap *heap, rt_memory *memory, const rt_schema *schema);

// For a value that the runtime copied from one of its own, and for the end of any such value.
void rt_retain_value(const rt_type *type, const void *value);
void rt_release_value(rtk_heap *heap, const rt_type *type, const void *value);

// A buffer of heads can own the references in place of the value, which may then move or go.
void rt_hold_value(rt_buffer *held, const rt_type *type, const void *value);
// The same for the runtime's copy of a value that game code passed, which this freezes.
void rt_freeze_value(rtk_heap *heap, rt_buffer *held, const rt_type *type, void *value);
// Empties the buffer.
void rt_release_held(rtk_heap *heap, rt_buffer *held);

// Call this, in an open heap, before anything may overwrite some of an array of up to RT_PAGE_ROWS
// values. They give up their references, however often they are lent.
void rt_lend(rtk_heap *heap, const rt_type *type, void *values, uint32_t first, uint32_t count);
void rt_settle_all(rtk_heap *heap);

// Freezes whatever the lent values hold by now, and makes them its owners.
static inline void rt_settle_lent(rtk_heap *self) {
    if (self->lent.count) {
        rt_settle_all(self);
    }
}

#endif
