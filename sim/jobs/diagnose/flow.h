// Follows the differences between two runs of one step, from where each begins to where it ends up.
//
// The runs are compared by value, so a difference that has no effect on a result ends there. Two
// searches of differently shaped trees, for example, leave nothing once they find the same item.
#ifndef RETICK_DIAGNOSE_FLOW_H
#define RETICK_DIAGNOSE_FLOW_H

#include "base/memory.h"
#include "sandbox/instruction_log.h"

typedef enum flow_kind {
    FLOW_UNKNOWN,
    FLOW_COMPARISON, // of two addresses
    FLOW_NUMBER,     // that is computed from an address
    FLOW_EARLIER,    // a read of memory that differed before the step
    FLOW_READ,       // of memory that the step has made different
} flow_kind;

typedef uint32_t flow_link_id; // 0 is none

// An instruction at which a difference begins, or is read from memory.
typedef struct flow_link {
    flow_kind kind;
    flow_link_id parent;    // where that difference came from
    flow_link_id root;      // the same or an earlier link of the chain, to skip the ones between
    size_t index;           // in the suspect's log
    uintptr_t addresses[2]; // of the first byte read that differs, in the control and the suspect
    uint64_t position;      // of that byte
    bool holds_address;
} flow_link;

// A byte that the step has written, and that differed at some time.
typedef struct flow_byte {
    uint64_t position;
    uintptr_t address; // in the suspect; 0 if only the control wrote it
    flow_link_id link;
    uint8_t values[2]; // at the end
} flow_byte;

// It exists only in an experiment's subprocess, so it isn't freed.
typedef struct flow {
    ARRAY_OF(flow_link) links;
    ARRAY_OF(flow_byte) bytes;
} flow;

// Takes the complete logs of the control and of the suspect.
flow flow_follow(const instruction_log logs[2]);
// The first link of a chain.
const flow_link *flow_origin(const flow *self, flow_link_id link);

#endif
