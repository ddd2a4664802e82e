// Text, lists, sets, maps and grids as fields. Each stores its items inline, up to a capacity, so
// it is copied by assignment and owns nothing. Only the items in use are hashed and sent.
// <retick/dynamic.h> has the dynamic forms, which have no capacity.
//
//     typedef struct { char title[32]; RTK_LIST(int32_t, 8) items; } Bag;
//     RTK_COMPONENT(Bag, RTK_FIELD(title), RTK_LIST_FIELD(items));
//
// The macros take a pointer to the container, and evaluate it more than once.
#ifndef RETICK_CONTAINERS_H
#define RETICK_CONTAINERS_H

#include <retick/types.h>

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#ifdef __cplusplus
// The same layout as in C. It is a range of the items in use, for loops and algorithms.
#define RTK_LIST(T, capacity) rtk_list_of_<T, capacity>
template <class T, size_t capacity> struct rtk_list_of_ {
    uint32_t count;
    T items[capacity];
    T *begin() { return items; }
    T *end() { return items + (count < capacity ? count : capacity); }
    const T *begin() const { return items; }
    const T *end() const { return items + (count < capacity ? count : capacity); }
};
#else
#define RTK_LIST(T, capacity) struct { uint32_t count; T items[capacity]; }
#endif
#define RTK_GRID(T, capacity) struct { uint32_t width, height; T cells[capacity]; }

// Keys are integers, players, entities, local entities or text, and are kept in rising order.
#define RTK_SET(K, capacity) struct { uint32_t count; K keys[capacity]; }
#define RTK_MAP(K, V, capacity) struct { uint32_t count; K keys[capacity]; V values[capacity]; }
// NOLINTEND(bugprone-macro-parentheses)

// Formats into a char array. False if the text was cut, which happens between characters.
#define rtk_text_set(array, ...) rtk_text_format(array, sizeof(array), __VA_ARGS__)

// These two return false, and change nothing, if the list is full or the index past its end.
#define rtk_list_push(list, ...) rtk_list_insert(list, (list)->count, __VA_ARGS__)
#define rtk_list_insert(list, index, ...)                                                          \
    rtk_list_insert_(&(list)->count, RTK_SPAN_((list)->items), index,                              \
                     (list)->count < RTK_COUNT_((list)->items) &&                                  \
                         ((list)->items[(list)->count] = __VA_ARGS__, true))
// Keeps the order of the rest. False if there is no such item.
#define rtk_list_remove(list, index)                                                               \
    rtk_list_remove_(&(list)->count, RTK_SPAN_((list)->items), index)
// All orders are equally likely. Unlike std::shuffle, it gives the same order on all platforms.
#define rtk_list_shuffle(list, random)                                                             \
    rtk_list_shuffle_((list)->count, RTK_SPAN_((list)->items), random)

// Adding returns false if there is no room or the key doesn't fit; removing, if it wasn't there.
#define rtk_set_has(set, key) (rtk_map_find(set, key) >= 0)
#define rtk_set_add(set, key) rtk_is_index_(rtk_keys_add_(&(set)->count, RTK_KEYS_(set), NULL, 0, RTK_KEY_(key)))
#define rtk_set_remove(set, key) rtk_keys_remove_(&(set)->count, RTK_KEYS_(set), NULL, 0, RTK_KEY_(key))

// The index of a key, and so of its value, or -1. Adding keeps the value that is there, or zeroes it.
#define rtk_map_find(map, key) rtk_keys_find_((map)->count, RTK_KEYS_(map), RTK_KEY_(key))
#define rtk_map_add(map, key)                                                                      \
    rtk_keys_add_(&(map)->count, RTK_KEYS_(map), (map)->values, sizeof (map)->values[0], RTK_KEY_(key))
#define rtk_map_remove(map, key)                                                                   \
    rtk_keys_remove_(&(map)->count, RTK_KEYS_(map), (map)->values, sizeof (map)->values[0], RTK_KEY_(key))

// Keeps the cells that both sizes have and zeroes the others. False if that many don't fit.
#define rtk_grid_resize(grid, new_width, new_height)                                               \
    rtk_grid_resize_(&(grid)->width, &(grid)->height, RTK_SPAN_((grid)->cells), new_width, new_height)
// A pointer to a cell, or NULL outside the grid.
#define rtk_grid_at(grid, x, y)                                                                    \
    ((uint32_t)(x) < (grid)->width && (uint32_t)(y) < (grid)->height &&                            \
             (uint64_t)(grid)->width * (grid)->height <= RTK_COUNT_((grid)->cells)                 \
         ? &(grid)->cells[(uint32_t)(y) * (grid)->width + (uint32_t)(x)] : NULL)

// The rest implements the macros above.
#define RTK_SPAN_(array) (array), RTK_COUNT_(array), sizeof (array)[0]
#define RTK_KEYS_(map) RTK_SPAN_((map)->keys), RTK_KIND_OF((map)->keys[0])
// clang-format on

RTK_BEGIN_C

typedef struct rtk_key_ {
    rtk_kind kind;
    uint64_t high, low;
    const char *text;
} rtk_key_;

RTK_API rtk_key_ rtk_int_key_(int64_t key);
RTK_API rtk_key_ rtk_uint_key_(uint64_t key);
RTK_API rtk_key_ rtk_player_key_(rtk_player key);
RTK_API rtk_key_ rtk_entity_key_(rtk_entity key);
RTK_API rtk_key_ rtk_local_entity_key_(rtk_local_entity key);
RTK_API rtk_key_ rtk_text_key_(const char *key);

RTK_API bool rtk_text_format(char *text, size_t size, const char *format, ...) RTK_PRINTF(3, 4);
RTK_API bool rtk_list_insert_(uint32_t *count, void *items, uint32_t capacity, size_t size,
                              uint32_t index, bool placed_at_end);
RTK_API bool rtk_list_remove_(uint32_t *count, void *items, uint32_t capacity, size_t size,
                              uint32_t index);
RTK_API int32_t rtk_keys_find_(uint32_t count, const void *keys, uint32_t capacity, size_t size,
                               rtk_kind kind, rtk_key_ key);
RTK_API int32_t rtk_keys_add_(uint32_t *count, void *keys, uint32_t capacity, size_t size,
                              rtk_kind kind, void *values, size_t value_size, rtk_key_ key);
RTK_API bool rtk_keys_remove_(uint32_t *count, void *keys, uint32_t capacity, size_t size,
                              rtk_kind kind, void *values, size_t value_size, rtk_key_ key);
RTK_API bool rtk_grid_resize_(uint32_t *width, uint32_t *height, void *cells, uint32_t capacity,
                              size_t size, uint32_t new_width, uint32_t new_height);

static inline void rtk_list_shuffle_(uint32_t count, void *items, uint32_t capacity, size_t size,
                                     rtk_random *random) {
    for (uint32_t left = count < capacity ? count : capacity; left > 1; left--) {
        unsigned char *last = (unsigned char *)items + (left - 1) * size;
        unsigned char *chosen = (unsigned char *)items + rtk_random_below(random, left) * size;
        for (size_t i = 0; i < size; i++) {
            unsigned char byte = last[i];
            last[i] = chosen[i];
            chosen[i] = byte;
        }
    }
}

// A function, since compilers warn of a comparison whose result isn't used.
static inline bool rtk_is_index_(int32_t index) {
    return index >= 0;
}

RTK_END_C

// clang-format off
#ifdef __cplusplus
inline rtk_key_ RTK_KEY_(rtk_player key) { return rtk_player_key_(key); }
inline rtk_key_ RTK_KEY_(rtk_entity key) { return rtk_entity_key_(key); }
inline rtk_key_ RTK_KEY_(rtk_local_entity key) { return rtk_local_entity_key_(key); }
inline rtk_key_ RTK_KEY_(const char *key) { return rtk_text_key_(key); }
template <class T, class = typename std::enable_if<!std::is_pointer<T>::value>::type>
rtk_key_ RTK_KEY_(T key) {
    return std::is_unsigned<T>::value ? rtk_uint_key_(static_cast<uint64_t>(key))
                                      : rtk_int_key_(static_cast<int64_t>(key));
}
#else
#define RTK_KEY_(key)                                                                              \
    _Generic((key), rtk_player: rtk_player_key_, rtk_entity: rtk_entity_key_,                      \
             rtk_local_entity: rtk_local_entity_key_, char *: rtk_text_key_,                       \
             const char *: rtk_text_key_, unsigned long: rtk_uint_key_,                            \
             unsigned long long: rtk_uint_key_, default: rtk_int_key_)(key)
#endif
// clang-format on

#endif
