// Allocation and growable arrays for the harness, which exits with an error if memory runs out.
#ifndef RETICK_BASE_MEMORY_H
#define RETICK_BASE_MEMORY_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

// None of these fails, and the caller frees what they return with free().

// Passes on the result of an allocating call, or exits with status 2 if it is NULL.
__attribute__((returns_nonnull)) void *must_have(void *allocated);
// `count` zeroed items.
__attribute__((returns_nonnull)) void *must_allocate(size_t count, size_t item_size);
// A copy of `text`, or NULL for NULL.
char *must_copy(const char *text);
__attribute__((format(printf, 1, 2), returns_nonnull)) char *must_format(const char *format, ...);
__attribute__((format(printf, 1, 0), returns_nonnull)) char *must_vformat(const char *format,
                                                                          va_list arguments);

// A growable array. All zero is empty; free(array.items) releases it.
#define ARRAY_OF(type)                                                                             \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count, capacity;                                                                    \
    }

// It borrows the text.
typedef ARRAY_OF(const char *) text_list;

// Appends a zeroed item and yields its address, which holds until the next push:
//     *ARRAY_PUSH(&names) = name;
#define ARRAY_PUSH(array)                                                                          \
    ((array)->items = array_make_room((array)->items, (array)->count, &(array)->capacity,          \
                                      sizeof *(array)->items),                                     \
     &(array)->items[(array)->count++])

// Returns `items`, moved if need be, with a zeroed item at index `count`.
__attribute__((returns_nonnull)) void *array_make_room(void *items, size_t count, size_t *capacity,
                                                       size_t item_size);

#endif
