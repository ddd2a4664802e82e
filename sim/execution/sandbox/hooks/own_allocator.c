// Lets a game that has its own malloc exchange memory with the C library.
//
// In a real program the C library would call that malloc too. Here it is shared by all machines, so
// the hooks for strdup and the like call the game's. What the C library still allocates itself, as
// in open_memstream, is kept from reaching the game's free.
#include "sandbox/hooks/hooks.h"
#include "sandbox/machine/mapping.h"

#include <malloc.h>
#include <string.h>

#define OWN_FUNCTION(box, name, type) ((type)machine_function_at(box, (box)->image->allocator.name))

typedef void *malloc_function(size_t);
typedef void *realloc_function(void *, size_t);
typedef void free_function(void *);
typedef size_t size_function(void *);

static bool is_from_c_library(const sandbox *box, const void *memory) {
    return memory && !sandbox_is_machine_address((uintptr_t)memory) &&
           !mappings_may_hold(box, (uintptr_t)memory);
}

void *own_malloc(size_t size) {
    return OWN_FUNCTION(calling_box(), malloc, malloc_function *)(size);
}

void *own_realloc(void *memory, size_t size) {
    const sandbox *box = calling_box();
    if (!is_from_c_library(box, memory)) {
        return OWN_FUNCTION(box, realloc, realloc_function *)(memory, size);
    }
    size_t old_size = malloc_usable_size(memory);
    void *moved = own_malloc(size);
    if (moved) {
        memcpy(moved, memory, old_size < size ? old_size : size);
        free(memory);
    }
    return moved;
}

static void own_free(void *memory) {
    const sandbox *box = calling_box();
    (is_from_c_library(box, memory) ? free : OWN_FUNCTION(box, free, free_function *))(memory);
}

static size_t own_usable_size(void *memory) {
    const sandbox *box = calling_box();
    return is_from_c_library(box, memory) ? malloc_usable_size(memory)
                                          : OWN_FUNCTION(box, usable_size, size_function *)(memory);
}

const hook own_allocator_hooks[] = {
    HOOK(OWN_ALLOCATOR_HOOK "realloc", own_realloc),
    HOOK(OWN_ALLOCATOR_HOOK "free", own_free),
    HOOK(OWN_ALLOCATOR_HOOK "malloc_usable_size", own_usable_size),
    {0},
};
