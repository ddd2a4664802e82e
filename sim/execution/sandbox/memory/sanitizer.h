// The address sanitizer's interface, which does nothing in a build without it.
#ifndef RETICK_SANDBOX_MEMORY_SANITIZER_H
#define RETICK_SANDBOX_MEMORY_SANITIZER_H

#include <stddef.h>

#if defined(__SANITIZE_ADDRESS__)
#define HAS_ASAN 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define HAS_ASAN 1
#endif
#endif

#ifdef HAS_ASAN
#include <sanitizer/asan_interface.h>
#define POISON(address, size) __asan_poison_memory_region(address, size)
#define UNPOISON(address, size) __asan_unpoison_memory_region(address, size)
#else
#define HAS_ASAN 0
#define POISON(address, size) ((void)(address), (void)(size))
#define UNPOISON(address, size) ((void)(address), (void)(size))
#endif

#define READS_POISON __attribute__((no_sanitize("address")))

typedef struct stack_bounds {
    const void *bottom;
    size_t size;
} stack_bounds;

// Tells the address sanitizer which stack is in use, and returns the one before.
static inline stack_bounds switch_sanitizer_stack(stack_bounds next) {
    stack_bounds previous = next;
#if HAS_ASAN
    void *fake_stack;
    __sanitizer_start_switch_fiber(&fake_stack, next.bottom, next.size);
    __sanitizer_finish_switch_fiber(fake_stack, &previous.bottom, &previous.size);
#endif
    return previous;
}

#endif
