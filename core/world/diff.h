// Naming the fields in which two values or two worlds differ.
#ifndef RETICK_WORLD_DIFF_H
#define RETICK_WORLD_DIFF_H

#include "world/store.h"

typedef bool rt_difference_fn(void *context, const rtk_difference *difference);

// Both return whether there was a difference. `each` may be NULL.
bool rt_diff_values(const rt_type *type, const void *left, const void *right,
                    rt_difference_fn *each, void *context);
bool rt_diff_stores(const rt_store *left, const rt_store *right, rt_difference_fn *each,
                    void *context);

#endif
