// Dynamic containers: lists, sets, maps, grids and text that grow, with no declared capacity.
//
//     typedef struct { rtk_dyn_text title; RTK_DYN_LIST(int32_t) items; } Bag;
//     RTK_COMPONENT(Bag, RTK_FIELD(title), RTK_DYN_LIST_FIELD(items));
//
//     rtk_dyn_list_push(tick, &bag->items, 7);
//     RTK_DYN_EACH(item, &bag->items) { sum += *item; }
//
// They are values. All zero is empty, assignment makes an independent copy in constant time, and
// nothing is ever freed by hand. One in a variable is valid until the runtime's call returns. To
// keep it longer, store it in a field.
//
// The macros take a pointer to the container, and evaluate each argument once. Those that change it
// first take the tick, the frame or its rtk_heap. They return false or NULL if an index is out of
// range, a limit is passed or memory ran out.
//
// A pointer to an item is valid until the container or a copy of it is next changed. One from an
// `edit` stays valid through further edits and sets, but not once the container has been copied.
//
// Other threads of a call may use `at`, `has`, rtk_dyn_map_get and the loops on a container that
// the call hasn't changed. All else is for the call's own thread.
#ifndef RETICK_DYNAMIC_H
#define RETICK_DYNAMIC_H

#include <retick/containers.h>
#include <retick/game.h>

enum {
    RTK_MAX_DYN_ITEMS = 1 << 28, // in one container
    RTK_MAX_DYN_ITEM_BYTES = 1 << 16,
    RTK_MAX_DYN_KEY_BYTES = 256,
    // A copy that is made between two changes in one call can be used after this many more.
    RTK_MAX_DYN_COPY_AGE = 1 << 20,
};

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and members
// Each has a `count`, and a grid a `width` and a `height`. Lowering a count drops the last items.
// Keys are as in RTK_SET, and are kept in rising order. Text is the type rtk_dyn_text.
#ifdef __cplusplus
#define RTK_DYN_LIST(T) rtk_dyn_list_of_<T>
#define RTK_DYN_SET(K) rtk_dyn_set_of_<K>
#define RTK_DYN_MAP(K, V) rtk_dyn_map_of_<K, V>
#define RTK_DYN_GRID(T) rtk_dyn_grid_of_<T>
#else
#define RTK_DYN_LIST(T) RTK_DYN_OF_(count, unused_, LIST, T, T, *item_, *each_)
#define RTK_DYN_SET(K) RTK_DYN_OF_(count, unused_, SET, K, K, *member_, *each_)
#define RTK_DYN_MAP(K, V) RTK_DYN_OF_(count, unused_, MAP, K, V, *value_; K *key_)
#define RTK_DYN_GRID(T) RTK_DYN_OF_(width, height, GRID, T, T, *cell_, *each_)
#endif

// For field tables. Each takes a member's name, and then any of rtk_field's options.
#define RTK_DYN_LIST_FIELD(...) RTK_DYN_HELD_(RTK_FORM_LIST, item_, __VA_ARGS__, )
#define RTK_DYN_SET_FIELD(...) RTK_DYN_HELD_(RTK_FORM_SET, member_, __VA_ARGS__, )
#define RTK_DYN_GRID_FIELD(...) RTK_DYN_HELD_(RTK_FORM_GRID, cell_, __VA_ARGS__, )
#define RTK_DYN_MAP_FIELD(...) RTK_DYN_KEYED_(__VA_ARGS__, )

// ---- Any container

// For a function that changes containers for both match code and local code.
#define rtk_heap_of(from) RTK_HEAP_OF_(from)
#define rtk_dyn_clear(container) ((void)sizeof (container)->contents_, rtk_dyn_clear_(container))
// Assignment between containers that were declared separately, which C takes for different types.
#define rtk_dyn_assign(to, from) RTK_DYN_ASSIGN_(to, from)
// A number that is never the same for different contents on this machine, and is kept from frame to
// frame while they don't change. It is 0 for an empty container. Use it as the key of a cache.
#define rtk_dyn_revision(frame, container)                                                         \
    ((void)sizeof (container)->contents_, rtk_dyn_revision_(rtk_frame_heap(frame), container))

// Loops over a list, a set or a grid as it is when the loop starts. `item` is a pointer to const.
#define RTK_DYN_EACH(item, container)                                                              \
    RTK_DYN_LOOP_(item##_cursor_, container, each_)                                                \
    for (const RTK_DYN_T_(container, each_) *item;                                                 \
         (item = RTK_DYN_READ_(container, each_, rtk_dyn_next_(&item##_cursor_))) != NULL;)
// The same for a map.
#define RTK_DYN_EACH_PAIR(key, value, map)                                                         \
    RTK_DYN_LOOP_(key##_cursor_, map, value_)                                                      \
    for (const RTK_DYN_T_(map, key_) *key; key##_cursor_.size; key##_cursor_.size = 0)             \
    for (const RTK_DYN_T_(map, value_) *value;                                                     \
         (value = RTK_DYN_READ_(map, value_, rtk_dyn_next_(&key##_cursor_))) != NULL &&            \
         (key = RTK_DYN_READ_(map, key_, key##_cursor_.taken), (void)key, true);)

// ---- Lists

// A pointer to an item: to read it, or to change it.
#define rtk_dyn_list_at(list, index) RTK_DYN_AT_(list, item_, index)
#define rtk_dyn_list_edit(from, list, index)                                                       \
    ((RTK_DYN_T_(list, item_) *)rtk_dyn_edit_(RTK_DYN_LIST_(from, list), index))
// All the items as one array, to read. That takes a copy after each change, and no time otherwise.
#define rtk_dyn_list_items(list) RTK_DYN_ALL_(list, item_)

#define rtk_dyn_list_set(from, list, index, ...)                                                   \
    rtk_dyn_set_(RTK_DYN_LIST_(from, list), index, RTK_DYN_VALUE_(list, __VA_ARGS__))
#define rtk_dyn_list_push(from, list, ...)                                                         \
    rtk_dyn_push_(RTK_DYN_LIST_(from, list), RTK_DYN_VALUE_(list, __VA_ARGS__))
// Pushes `count` items from an array.
#define rtk_dyn_list_append(from, list, items, count)                                              \
    rtk_dyn_append_(RTK_DYN_LIST_(from, list), 1 ? (items) : RTK_DYN_READ_(list, item_, NULL), count)
// These two move all the later items.
#define rtk_dyn_list_insert(from, list, index, ...)                                                \
    rtk_dyn_insert_(RTK_DYN_LIST_(from, list), index, RTK_DYN_VALUE_(list, __VA_ARGS__))
#define rtk_dyn_list_remove(from, list, index) rtk_dyn_remove_(RTK_DYN_LIST_(from, list), index)
// New items are zero.
#define rtk_dyn_list_resize(from, list, count) rtk_dyn_resize_(RTK_DYN_LIST_(from, list), count)
// Gives the order that rtk_list_shuffle would.
#define rtk_dyn_list_shuffle(from, list, random) rtk_dyn_shuffle_(RTK_DYN_LIST_(from, list), random)
// `compare` is as for qsort. Equal items keep their order, so all platforms agree.
#define rtk_dyn_list_sort(from, list, compare) rtk_dyn_sort_(RTK_DYN_LIST_(from, list), compare)

// ---- Sets and maps

// Adding returns false if the key doesn't fit its type; removing, if it wasn't there.
#define rtk_dyn_set_has(set, key)                                                                  \
    rtk_dyn_is_found_(rtk_dyn_get_(set, sizeof *(set)->member_, RTK_KEY_(key)))
#define rtk_dyn_set_add(from, set, key)                                                            \
    rtk_dyn_is_found_(rtk_dyn_add_(RTK_DYN_SET_(from, set), RTK_KEY_(key)))
#define rtk_dyn_set_remove(from, set, key) rtk_dyn_erase_(RTK_DYN_SET_(from, set), RTK_KEY_(key))
#define rtk_dyn_set_at(set, index) RTK_DYN_AT_(set, member_, index)

// A pointer to a key's value, to read, or NULL.
#define rtk_dyn_map_get(map, key)                                                                  \
    RTK_DYN_READ_(map, value_, rtk_dyn_get_(map, sizeof *(map)->value_, RTK_KEY_(key)))
// A pointer to its value, to change. If the key is there this is an edit; if not, the value is zero.
#define rtk_dyn_map_add(from, map, key)                                                            \
    ((RTK_DYN_T_(map, value_) *)rtk_dyn_add_(RTK_DYN_MAP_(from, map), RTK_KEY_(key)))
#define rtk_dyn_map_remove(from, map, key) rtk_dyn_erase_(RTK_DYN_MAP_(from, map), RTK_KEY_(key))
// Pointers to a key and to its value, by their place in the order of the keys.
#define rtk_dyn_map_key_at(map, index) RTK_DYN_READ_(map, key_, rtk_dyn_key_at_(map, sizeof *(map)->value_, index))
#define rtk_dyn_map_value_at(map, index) RTK_DYN_AT_(map, value_, index)

// ---- Grids

// Keeps the cells that both sizes have and zeroes the others.
#define rtk_dyn_grid_resize(from, grid, width, height)                                             \
    rtk_dyn_grid_resize_(RTK_DYN_GRID_(from, grid), width, height)
// A pointer to a cell, to read it or to change it, or NULL outside the grid.
#define rtk_dyn_grid_at(grid, x, y)                                                                \
    RTK_DYN_READ_(grid, cell_, rtk_dyn_cell_(grid, sizeof *(grid)->cell_, (uint32_t)(x), (uint32_t)(y)))
#define rtk_dyn_grid_edit(from, grid, x, y)                                                        \
    ((RTK_DYN_T_(grid, cell_) *)rtk_dyn_edit_cell_(RTK_DYN_GRID_(from, grid), (uint32_t)(x), (uint32_t)(y)))
// All the cells, row by row, as rtk_dyn_list_items gives a list's.
#define rtk_dyn_grid_cells(grid) RTK_DYN_ALL_(grid, cell_)

// ---- Text, which rtk_dyn_text_get reads. Both of these format as printf does.

#define rtk_dyn_text_set(from, text, ...) rtk_dyn_format_(rtk_heap_of(from), text, false, __VA_ARGS__)
#define rtk_dyn_text_append(from, text, ...) rtk_dyn_format_(rtk_heap_of(from), text, true, __VA_ARGS__)

// The rest implements the macros above. A layout packs the form, the key's kind and both sizes.
#define RTK_DYN_LAYOUT_(form, key_kind, key_size, size)                                            \
    ((uint64_t)(form) << 61 | (uint64_t)(key_kind) << 56 | (uint64_t)(key_size) << 32 | (uint64_t)(size))
#define RTK_DYN_LIST_(from, list)                                                                  \
    rtk_heap_of(from), list, RTK_DYN_LAYOUT_(RTK_FORM_LIST, 0, 0, sizeof *(list)->item_)
#define RTK_DYN_GRID_(from, grid)                                                                  \
    rtk_heap_of(from), grid, RTK_DYN_LAYOUT_(RTK_FORM_GRID, 0, 0, sizeof *(grid)->cell_)
#define RTK_DYN_SET_(from, set)                                                                    \
    rtk_heap_of(from), set, RTK_DYN_LAYOUT_(RTK_FORM_SET, RTK_KIND_OF(*(set)->member_),            \
                                            sizeof *(set)->member_, sizeof *(set)->member_)
#define RTK_DYN_MAP_(from, map)                                                                    \
    rtk_heap_of(from), map, RTK_DYN_LAYOUT_(RTK_FORM_MAP, RTK_KIND_OF(*(map)->key_),               \
                                            sizeof *(map)->key_, sizeof *(map)->value_)
#define RTK_DYN_READ_(container, part, pointer) ((const RTK_DYN_T_(container, part) *)(pointer))
#define RTK_DYN_AT_(container, part, index)                                                        \
    RTK_DYN_READ_(container, part, rtk_dyn_at_(container, sizeof *(container)->part, index))
#define RTK_DYN_ALL_(container, part)                                                              \
    RTK_DYN_READ_(container, part, rtk_dyn_items_(container, sizeof *(container)->part))
#define RTK_DYN_LOOP_(cursor, container, part)                                                     \
    for (rtk_dyn_cursor_ cursor = rtk_dyn_begin_(container, sizeof *(container)->part); cursor.size; cursor.size = 0)
#define RTK_DYN_ITEMS_(pointer) {RTK_KIND_OF(*RTK_MEMBER_(pointer)), 0, sizeof *RTK_MEMBER_(pointer)}
#define RTK_DYN_HELD_(form_, part, m, ...)                                                         \
    {RTK_PLACE_(m, form_, 0), .values = RTK_DYN_ITEMS_(m.part), __VA_ARGS__}
#define RTK_DYN_KEYED_(m, ...)                                                                     \
    {RTK_PLACE_(m, RTK_FORM_MAP, 0), .values = RTK_DYN_ITEMS_(m.value_),                           \
     .keys = RTK_DYN_ITEMS_(m.key_), __VA_ARGS__}

#ifdef __cplusplus
#define RTK_DYN_T_(container, part) typename std::remove_pointer<decltype((container)->part)>::type
#define RTK_DYN_VALUE_(list, ...) rtk_dyn_address_<RTK_DYN_T_(list, item_)>(__VA_ARGS__)
#define RTK_DYN_ASSIGN_(to, from) ((void)(*(to) = *(from)))
#define RTK_HEAP_OF_(from) rtk_heap_for_(from)
#else
// The members beside contents_ only carry types.
#define RTK_DYN_OF_(first, second, form, K, T, ...)                                                \
    struct { uint32_t first, second;                                                               \
             union { rtk_contents_ contents_; char (*(*same_)(K *, T *))[RTK_FORM_##form]; T __VA_ARGS__; }; }
#define RTK_DYN_T_(container, part) __typeof__(*(container)->part)
// The assignment never runs. It rejects a value that would only initialize an item's first member.
#define RTK_DYN_VALUE_(list, ...)                                                                  \
    (0 ? (void)(*(list)->item_ = __VA_ARGS__) : (void)0, (RTK_DYN_T_(list, item_)[1]){__VA_ARGS__})
#define RTK_DYN_ASSIGN_(to, from) (0 ? (void)((to)->same_ = (from)->same_) : rtk_dyn_assign_(to, from))
#define RTK_HEAP_OF_(from)                                                                         \
    _Generic((from), rtk_tick *: rtk_tick_heap, rtk_frame *: rtk_frame_heap, rtk_heap *: rtk_same_heap_)(from)
#endif
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

RTK_BEGIN_C

// Where the running code's containers get their memory. It is valid until the call returns.
typedef struct rtk_heap rtk_heap;
RTK_API rtk_heap *rtk_tick_heap(rtk_tick *tick);
RTK_API rtk_heap *rtk_frame_heap(rtk_frame *frame);

// With a terminating zero, and never NULL.
RTK_API const char *rtk_dyn_text_get(const rtk_dyn_text *text);

// What all dynamic containers look like. In a grid, `count` is the width.
typedef struct rtk_handle_ {
    uint32_t count, height;
    rtk_contents_ contents;
} rtk_handle_;

// Items that lie together, for as long as *live_version is `version`.
typedef struct rtk_dyn_run_ {
    const char *entry;
    const uint32_t *live_version;
    uint32_t version, end, stride, item_offset;
} rtk_dyn_run_;

typedef struct rtk_dyn_cursor_ {
    rtk_handle_ handle;
    rtk_dyn_run_ run;
    const void *taken; // the latest entry, which starts with its key
    uint32_t size, index;
} rtk_dyn_cursor_;

RTK_API void rtk_dyn_clear_(void *container);
RTK_API void rtk_dyn_assign_(void *to, const void *from);
RTK_API uint32_t rtk_dyn_revision_(rtk_heap *heap, const void *container);
RTK_API rtk_handle_ rtk_dyn_handle_(const void *container);
RTK_API rtk_dyn_run_ rtk_dyn_run_at_(rtk_handle_ handle, size_t size, uint32_t index);
RTK_API const void *rtk_dyn_at_(const void *container, size_t size, uint32_t index);
RTK_API const void *rtk_dyn_key_at_(const void *map, size_t size, uint32_t index);
RTK_API const void *rtk_dyn_cell_(const void *grid, size_t size, uint32_t x, uint32_t y);
RTK_API const void *rtk_dyn_items_(const void *container, size_t size);
RTK_API const void *rtk_dyn_get_(const void *map, size_t size, rtk_key_ key);

RTK_API void *rtk_dyn_edit_(rtk_heap *heap, void *list, uint64_t layout, uint32_t index);
RTK_API bool rtk_dyn_set_(rtk_heap *heap, void *list, uint64_t layout, uint32_t index,
                          const void *item);
RTK_API bool rtk_dyn_push_(rtk_heap *heap, void *list, uint64_t layout, const void *item);
RTK_API bool rtk_dyn_append_(rtk_heap *heap, void *list, uint64_t layout, const void *items,
                             uint32_t count);
RTK_API bool rtk_dyn_insert_(rtk_heap *heap, void *list, uint64_t layout, uint32_t index,
                             const void *item);
RTK_API bool rtk_dyn_remove_(rtk_heap *heap, void *list, uint64_t layout, uint32_t index);
RTK_API bool rtk_dyn_resize_(rtk_heap *heap, void *list, uint64_t layout, uint32_t count);
RTK_API bool rtk_dyn_shuffle_(rtk_heap *heap, void *list, uint64_t layout, rtk_random *random);
RTK_API bool rtk_dyn_sort_(rtk_heap *heap, void *list, uint64_t layout,
                           int (*compare)(const void *, const void *));
RTK_API void *rtk_dyn_add_(rtk_heap *heap, void *map, uint64_t layout, rtk_key_ key);
RTK_API bool rtk_dyn_erase_(rtk_heap *heap, void *map, uint64_t layout, rtk_key_ key);
RTK_API void *rtk_dyn_edit_cell_(rtk_heap *heap, void *grid, uint64_t layout, uint32_t x,
                                 uint32_t y);
RTK_API bool rtk_dyn_grid_resize_(rtk_heap *heap, void *grid, uint64_t layout, uint32_t width,
                                  uint32_t height);
RTK_API bool rtk_dyn_format_(rtk_heap *heap, rtk_dyn_text *text, bool appends, const char *format,
                             ...) RTK_PRINTF(4, 5);

static inline rtk_heap *rtk_same_heap_(rtk_heap *heap) {
    return heap;
}

static inline bool rtk_dyn_is_found_(const void *item) {
    return item != NULL;
}

static inline rtk_dyn_cursor_ rtk_dyn_begin_(const void *container, size_t size) {
    rtk_dyn_cursor_ cursor = {
        rtk_dyn_handle_(container), {NULL, NULL, 0, 0, 0, 0}, NULL, (uint32_t)size, 0};
    return cursor;
}

static inline const void *rtk_dyn_next_(rtk_dyn_cursor_ *cursor) {
    if (cursor->index == cursor->run.end || *cursor->run.live_version != cursor->run.version) {
        cursor->run = rtk_dyn_run_at_(cursor->handle, cursor->size, cursor->index);
        if (cursor->index == cursor->run.end) {
            return NULL;
        }
    }
    const char *entry = cursor->run.entry;
    cursor->taken = entry;
    cursor->run.entry += cursor->run.stride;
    cursor->index++;
    return entry + cursor->run.item_offset;
}

RTK_END_C

// clang-format off
#ifdef __cplusplus
#include <iterator>
inline rtk_heap *rtk_heap_for_(rtk_tick *tick) { return rtk_tick_heap(tick); }
inline rtk_heap *rtk_heap_for_(rtk_frame *frame) { return rtk_frame_heap(frame); }
inline rtk_heap *rtk_heap_for_(rtk_heap *heap) { return heap; }
template <class T> const void *rtk_dyn_address_(const T &value) { return &value; }

// A map's items, for `for (auto [key, value] : map)`.
template <class K, class V> struct rtk_dyn_pair { const K &key; const V &value; };
template <class T> struct rtk_dyn_access_ {
    typedef T item;
    typedef const T &reference;
    static reference at(const void *, const void *value) { return *static_cast<const T *>(value); }
};
template <class K, class V> struct rtk_dyn_access_<rtk_dyn_pair<K, V>> {
    typedef V item;
    typedef rtk_dyn_pair<K, V> reference;
    static reference at(const void *key, const void *value) {
        return {*static_cast<const K *>(key), *static_cast<const V *>(value)};
    }
};
template <class T> struct rtk_dyn_iterator_ {
    typedef std::forward_iterator_tag iterator_category;
    typedef T value_type;
    typedef ptrdiff_t difference_type;
    typedef const T *pointer;
    typedef typename rtk_dyn_access_<T>::reference reference;
    rtk_dyn_cursor_ cursor_;
    const void *item_;
    static rtk_dyn_iterator_ over_(const void *container) {
        return ++rtk_dyn_iterator_{rtk_dyn_begin_(container, sizeof(typename rtk_dyn_access_<T>::item)), nullptr};
    }
    reference operator*() const { return rtk_dyn_access_<T>::at(cursor_.taken, item_); }
    pointer operator->() const { return &**this; }
    rtk_dyn_iterator_ &operator++() { item_ = rtk_dyn_next_(&cursor_); return *this; }
    rtk_dyn_iterator_ operator++(int) { rtk_dyn_iterator_ before = *this; ++*this; return before; }
    bool operator==(const rtk_dyn_iterator_ &other) const {
        return item_ && other.item_ ? cursor_.index == other.cursor_.index : item_ == other.item_;
    }
    bool operator!=(const rtk_dyn_iterator_ &other) const { return !(*this == other); }
};

// The same layout as in C. Each is a range of its items, to read.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are members
#define RTK_DYN_OF_(first, second, ...)                                                            \
    uint32_t first, second;                                                                        \
    rtk_contents_ contents_;                                                                       \
    rtk_dyn_iterator_<__VA_ARGS__> begin() const { return rtk_dyn_iterator_<__VA_ARGS__>::over_(this); } \
    rtk_dyn_iterator_<__VA_ARGS__> end() const { return {}; }                                      \
    static_assert(std::is_trivially_copyable<T>::value, "items are copied as bytes")
// NOLINTEND(bugprone-macro-parentheses)
template <class T> struct rtk_dyn_list_of_ {
    RTK_DYN_OF_(count, unused_, T);
    static T *item_, *each_;
    const T &operator[](uint32_t index) const { return *static_cast<const T *>(rtk_dyn_at_(this, sizeof(T), index)); }
};
template <class T> struct rtk_dyn_set_of_ { RTK_DYN_OF_(count, unused_, T); static T *member_, *each_; };
template <class T> struct rtk_dyn_grid_of_ { RTK_DYN_OF_(width, height, T); static T *cell_, *each_; };
template <class K, class T> struct rtk_dyn_map_of_ {
    RTK_DYN_OF_(count, unused_, rtk_dyn_pair<K, T>);
    static K *key_;
    static T *value_;
};
#endif
// clang-format on

#endif
