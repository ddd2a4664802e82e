// The experiments that look into a game's use of memory: what each changes, and what it finds.
#ifndef RETICK_DIAGNOSE_MEMORY_PROBE_H
#define RETICK_DIAGNOSE_MEMORY_PROBE_H

#include "graph/graph.h"
#include "sandbox/access_names.h"

enum {
    MAX_STRAYS = 8,
};

#define PROBE_ALL UINT64_MAX

typedef enum memory_probe_kind {
    PROBE_NONE,
    PROBE_STEPS, // finds the step that fails

    // Each of these gives `fill` to the first `count` items, and of the last of them only to the
    // first `bytes`. All other items hold zeros, or what they held when they were freed.
    PROBE_HEAP_UNSET,  // blocks, as they are allocated
    PROBE_HEAP_MISUSE, // blocks with their red zones, the block itself once it is freed
    PROBE_STACK_FILL,  // steps, for the whole stack
    PROBE_STACK_READS, // reads of uninitialized stack memory

    PROBE_FIND_STRAYS,   // lists the variables whose bounds an access exceeds
    PROBE_CONFIRM_STRAY, // finds whether the instruction of `stray` also stays within the bounds
    PROBE_CANCEL_STRAY,  // in the window, reads out of its bounds give 1, and writes are undone
    PROBE_CANCEL_WRITES, // its line's writes out of bounds are undone in the whole of both runs
} memory_probe_kind;

// Steps are numbered from 1, as a run takes them. So a window holds for one set of factors.
typedef struct step_window {
    uint64_t first, last;
    uint64_t changed;      // a further step of the suspect; or 0
    uint32_t tick;         // of `last`
    bool includes_control; // its run of that tick
    uint64_t max_instructions;
} step_window;

// An access outside the global or local variable from which its address was computed.
typedef struct stray_access {
    sandbox_named variable, neighbour;
    bool writes, is_local;
    bool is_certain; // otherwise an optimizer may have formed the neighbour's address in that way
    bool is_fatal;   // the memory doesn't exist
    int64_t offset;  // from the variable's start
    uint64_t instruction; // that first used its origin
    uint64_t lowest, end; // of the globals that it writes, as offsets in the image
    char place[SANDBOX_NAME_BYTES];
} stray_access;

typedef struct memory_probe {
    memory_probe_kind kind;
    step_window window;
    const stray_access *stray;
    uint64_t count, bytes;
    uint8_t fill;
    // For the heap's last filled byte: it loses the fill after so many reads, and the last of those
    // is described. 0 leaves it unwatched.
    uint64_t reads;
    bool finds_write; // its first write is described instead
} memory_probe;

// Each text is empty if it is unknown.
typedef struct memory_findings {
    bool has_run;
    step_window window; // PROBE_STEPS
    bool is_incomplete; // the stepping reached its limit

    uint64_t count, bytes; // of all the items, and of the probe's last one

    // A block whose red zone or freed contents were written, and which byte, as `count` and
    // `bytes`.
    uint64_t damaged_block, damaged_byte;
    bool is_zone_exceeded;

    char read_at[SANDBOX_NAME_BYTES], written_at[SANDBOX_NAME_BYTES];
    sandbox_named local; // the variable on the stack, or the local pointer into the block
    int64_t offset;      // of the access, from the block's start
    size_t block_bytes;
    char path[GRAPH_PATH_BYTES];   // of the byte, from a global or the instance
    char holder[GRAPH_PATH_BYTES]; // of a pointer to the block
    char allocated_in[GRAPH_SITE_BYTES], freed_in[GRAPH_SITE_BYTES];

    stray_access strays[MAX_STRAYS];
    size_t stray_count;
} memory_findings;

#endif
