// Copies chosen parts of one machine's memory, the donor's, into another's, the recipient's.
//
// The parts cover all that differs in the variables and in the blocks that they reach, including
// links, capacity and padding. With all of them copied, the recipient has the donor's graph. Each
// copied pointer is translated, and a block that the recipient lacks is allocated and copied too.
#ifndef RETICK_GRAPH_TRANSPLANT_H
#define RETICK_GRAPH_TRANSPLANT_H

#include "graph/graph.h"

typedef struct graph_transplant graph_transplant;

// A number, a pointer, four untyped bytes, or a container with its links and with the elements that
// the recipient lacks. The members of the elements that both have are parts of their own.
typedef struct graph_part {
    graph_place place;      // in the donor
    uintptr_t bytes[2];     // the first that are copied, in the donor and in the recipient
    uint64_t family;        // equal for the same member of different objects or elements
    uint32_t size;          // of those bytes
    uint32_t shared_depth;  // how many nodes its path has in common with the previous part's
    bool changes_structure; // it copies pointers
} graph_part;

// Borrows the graphs, which must share their graph_types, and come from machines with the same
// addresses. Its time and memory are linear in their size, apart from sorting.
graph_transplant *graph_transplant_plan(const graph *donor, const graph *recipient);
// NULL is allowed.
void graph_transplant_free(graph_transplant *self);

// The parts are in the order of a depth-first walk, so those of one structure lie together.
size_t graph_transplant_count(const graph_transplant *self);
const graph_part *graph_transplant_part(const graph_transplant *self, size_t index);

// `box` must be in the state that the recipient's graph shows. `chosen` has a flag for each part.
// Nothing is freed, and a subset may leave the game inconsistent. False if its heap is full.
bool graph_transplant_apply(const graph_transplant *self, const bool *chosen, sandbox *box);

#endif
