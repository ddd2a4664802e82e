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

// Each scalar of public state: singletons, then entity by entity, then the runtime's bookkeeping.
void rt_each_field(const rt_store *store, rt_difference_fn *each, void *context);
void rt_each_restricted_field(const rt_store *store, rt_difference_fn *each, void *context);

// Only the floats and doubles that are NaNs, column by column.
void rt_each_nan(const rt_store *store, rt_difference_fn *each, void *context);
void rt_each_value_field(const rt_type *type, const void *value, rt_difference_fn *each,
                         void *context);

#endif
