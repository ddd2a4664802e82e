// Memory that reads as one repeated byte, and costs nothing until it is written.
#ifndef RETICK_SANDBOX_MEMORY_FILL_H
#define RETICK_SANDBOX_MEMORY_FILL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Call before forking, so that workers share the patterns. On failure errno says why.
bool fill_prepare(void);
// Replaces whole pages, mapped or not.
bool fill_map(uintptr_t start, size_t size, uint8_t byte);
// Like memset, but quick for huge ranges.
void fill_memory(void *memory, size_t size, uint8_t byte);

#define FILL_BY_MAPPING_BYTES ((size_t)4 << 20)

#endif
