// Stores the plan of a transplant, and groups its bytes into parts. Only this folder includes it.
#ifndef RETICK_GRAPH_PARTS_H
#define RETICK_GRAPH_PARTS_H

#include "graph/compare.h"
#include "graph/transplant.h"

// Bytes of the donor, and where they belong in the recipient.
typedef struct byte_run {
    uintptr_t from, to;
    size_t size;
    uint32_t part;
    uint8_t bits; // of its one byte, for a bit-field; otherwise 0
} byte_run;

struct graph_transplant {
    const graph *donor, *recipient;
    graph_comparison *comparison;
    uintptr_t *partners; // for each of the donor's blocks, the start of the recipient's; or 0
    ARRAY_OF(graph_part) parts;
    ARRAY_OF(byte_run) runs;
    word_map by_container; // from its address to its part's index, plus 1
};

// Adds the part that holds the first byte of `rest`, which differs and runs to the end of a block
// or a section. Returns how many bytes of `rest` that covers. With `is_word`, the first eight bytes
// hold an address on either side.
size_t parts_add(graph_transplant *self, byte_run rest, bool is_word);
// The same, but only if the byte lies in a number.
size_t parts_add_number(graph_transplant *self, byte_run rest);
// Call it when all are added.
void parts_sort(graph_transplant *self);

#endif
