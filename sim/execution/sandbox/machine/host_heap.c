// Allocates memory in a machine's slot for host code, such as the runtime.
#include "sandbox/machine/fault.h"

#include <stdio.h>
#include <stdlib.h>

void *sandbox_alloc(sandbox *box, size_t size, size_t alignment) {
    if (alignment & (alignment - 1)) {
        return NULL;
    }
    return heap_allocate(&box->host_heap, size, alignment, box->environment.heap_fill, 0);
}

void *sandbox_add_block(sandbox *box, size_t size, size_t alignment) {
    return heap_allocate(&box->game_heap, size, alignment, box->environment.heap_fill, 0);
}

void sandbox_free(sandbox *box, void *memory) {
    if (heap_check(&box->host_heap, memory) == HEAP_LIVE) {
        heap_free(&box->host_heap, memory, box->environment.heap_fill, 0);
    } else if (memory && running_box) {
        fault_raise(SANDBOX_FAULT_HEAP, 0,
                    "memory that Retick's runtime allocated was overrun or freed twice");
    } else if (memory) {
        fputs("retick: internal error: sandbox_free was given a block that isn't allocated\n",
              stderr);
        abort();
    }
}

void sandbox_lift_alloc_limit(sandbox *box) {
    box->host_heap.limit_bytes = box->host_heap.end - box->host_heap.start;
}
