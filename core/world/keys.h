// The order in which sets and maps keep their keys, which is the same on every platform.
#ifndef RETICK_WORLD_KEYS_H
#define RETICK_WORLD_KEYS_H

#include <retick/containers.h>

bool rt_is_key_kind(rtk_kind kind);

// Negative, zero or positive. Integers and players go by value, entities by their members in turn,
// and text by unsigned bytes up to its terminating zero. The keys needn't be aligned.
int rt_compare_keys(rtk_kind kind, size_t size, const void *a, const void *b);

// Whether a container with keys of this kind and size can hold the key. The next needs it to.
bool rt_key_fits(rtk_key_ key, rtk_kind kind, size_t size);
void rt_store_key(rtk_key_ key, rtk_kind kind, size_t size, void *stored);
// Text is not copied.
rtk_key_ rt_load_key(rtk_kind kind, size_t size, const void *stored);

// Looks among keys that lie `stride` apart. Sets *index to where the key is, or where it belongs.
bool rt_search_keys(const uint8_t *stored, uint32_t count, size_t stride, rtk_items keys,
                    rtk_key_ key, uint32_t *index);

#endif
