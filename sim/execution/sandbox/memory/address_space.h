// Where machines lie in memory: at fixed addresses that neither the kernel nor a sanitizer picks.
#ifndef RETICK_SANDBOX_MEMORY_ADDRESS_SPACE_H
#define RETICK_SANDBOX_MEMORY_ADDRESS_SPACE_H

#include <stddef.h>
#include <stdint.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)
#define PAGE_BYTES (4 * KIB)

#define FIRST_SLOT ((uintptr_t)0x200000000000)
#define SLOT_BYTES (32 * GIB)

// Offsets in a slot. The gaps stay unmapped.
#define IMAGE_AT (16 * MIB)
#define IMAGE_LIMIT_BYTES (2 * GIB)
#define PLUGIN_TLS_BYTES (2 * MIB) // part of the image, if the game can open plugins
#define STACK_GUARD_AT (3 * GIB)
// For calls into the game that are nested in a fiber. They lie at the far end of the guard.
#define SPARE_STACKS_AT STACK_GUARD_AT
#define SPARE_STACKS 8
#define STACK_AT (STACK_GUARD_AT + 512 * MIB)
#define STACK_BYTES (8 * MIB)
#define THREAD_TABLE_AT (STACK_AT + 12 * MIB)
#define THREAD_STACKS_AT (STACK_AT + 16 * MIB)
#define THREAD_STACKS_END (5 * GIB)
#define HEAP_PROFILE_AT (5 * GIB)
// The low half of an early block's address is then a number that games seldom hold, as an integer
// or as a float. That helps to tell pointers from the rest of a save.
#define HEAP_SKEW (2 * GIB + 384 * MIB)
#define GAME_HEAP_AT (4 * GIB + HEAP_SKEW)
#define HOST_HEAP_AT (12 * GIB + HEAP_SKEW)
#define HEAP_REGION_BYTES (8 * GIB)
#define MAPPINGS_AT (20 * GIB + HEAP_SKEW)
#define BREAK_AT (30 * GIB + 512 * MIB) // for sbrk

// Each slot has one of these, for mappings that don't fit in it.
#define FIRST_ANNEX ((uintptr_t)0x280000000000)
#define ANNEX_BYTES (128 * GIB)

static inline uintptr_t align_down(uintptr_t value, size_t alignment) {
    return value & ~(alignment - 1);
}

static inline uintptr_t align_up(uintptr_t value, size_t alignment) {
    return align_down(value + alignment - 1, alignment);
}

static inline void *as_pointer(uintptr_t address) {
    return (void *)address; // NOLINT(performance-no-int-to-ptr): the sandbox chooses addresses
}

// The address sanitizer would stop memcpy at the red zones between a game's variables.
static inline void copy_unchecked(void *to, const void *from, size_t size) {
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

// SplitMix64.
static inline uint64_t next_random(uint64_t *state) {
    uint64_t bits = (*state += 0x9e3779b97f4a7c15u);
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebu;
    return bits ^ (bits >> 31);
}

#endif
