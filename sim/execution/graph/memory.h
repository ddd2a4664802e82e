// Reads a machine's globals, thread-locals and heap, either live or from a snapshot.
#ifndef RETICK_GRAPH_MEMORY_H
#define RETICK_GRAPH_MEMORY_H

#include "debuginfo/declarations.h"
#include "graph/shape.h"
#include "sandbox/modules.h"

typedef struct memory_span {
    uintptr_t start;
    size_t size;
    const uint8_t *bytes;
} memory_span;

// All addresses are the machine's own, in a snapshot too.
typedef struct graph_memory {
    graph_types *types;
    sandbox_map map;
    sandbox_blocks blocks;
    sandbox_environment environment;
    ARRAY_OF(memory_span) spans; // what can be read, sorted
    sandbox *hidden_box;         // to hide again; or NULL
    bool is_snapshot;
} graph_memory;

// Copies nothing, so it takes no longer for a large heap. It is valid until the game next runs.
// Use it outside the machine's calls.
graph_memory *graph_memory_open(graph_types *types, sandbox *box);
// Copies all of that memory, and outlives the sandbox.
graph_memory *graph_memory_snapshot(graph_types *types, sandbox *box);
// NULL is allowed.
void graph_memory_close(graph_memory *memory);

// The bytes at an address, or NULL unless all can be read. Takes any values. Outside live blocks
// and variables, the address sanitizer allows only sandbox_copy_memory to read them.
const uint8_t *graph_read(const graph_memory *memory, uintptr_t address, size_t size);
// A little-endian number of up to 8 bytes, or 0 if it can't be read.
uint64_t graph_read_number(const graph_memory *memory, uintptr_t address, size_t size);
// The first part of a range that can be read. Its size is 0 if there is none.
sandbox_span graph_readable_part(const graph_memory *memory, sandbox_span range);
// Whether the range can be read, and lies in one live block or in the image.
bool graph_is_live(const graph_memory *memory, uintptr_t address, size_t size);

// If a word that has no type looks like a pointer of this machine, its address. Otherwise 0. It
// sees through NaN-boxing.
uintptr_t graph_address_in(const graph_memory *memory, uint64_t word);
bool graph_is_in_image(const graph_memory *memory, uintptr_t address);
// The module whose code or data holds the address, or NULL. Sets the address in its file.
const sandbox_module *graph_module_at(const graph_memory *memory, uintptr_t address,
                                      uint64_t *in_file);

// A global, a function static or a thread-local, or else the bytes between two of them.
typedef struct graph_variable {
    sandbox_span extent; // of size 0 if the address isn't among the game's variables
    const sandbox_section *section;
    static_variable listed;
} graph_variable;

graph_variable graph_variable_at(const graph_memory *memory, uintptr_t address);
declaration graph_variable_declaration(const graph_memory *memory, const graph_variable *variable);

// These read what the address sanitizer may consider out of bounds.
__attribute__((no_sanitize("address"))) static inline uint8_t load_byte(const uint8_t *bytes) {
    return *bytes;
}

__attribute__((no_sanitize("address"))) static inline uint64_t load_word(const uint8_t *bytes) {
    typedef uint64_t any_word __attribute__((aligned(1), may_alias));
    return *(const any_word *)bytes;
}

#endif
