// Finds the local variables and parameters of a running x86-64 function, and where they lie.
#ifndef RETICK_DEBUGINFO_LOCALS_H
#define RETICK_DEBUGINFO_LOCALS_H

#include "debuginfo/declarations.h"

// DWARF's numbers.
enum {
    FRAME_REGISTER_BP = 6,
    FRAME_REGISTER_SP = 7,
    FRAME_REGISTER_COUNT = 16,
};

typedef struct frame_state {
    uint64_t address; // of its instruction, as in the module's file
    uint64_t end;     // its caller's stack pointer
    uint64_t registers[FRAME_REGISTER_COUNT];
    uint16_t known_registers; // a bit for each
} frame_state;

// A variable, or one piece of a variable that the optimizer has split.
typedef struct local_variable {
    declaration declared; // it has a name and a type
    const char *function; // the innermost one, which may be inlined
    size_t offset, size;  // of the piece
    bool is_in_memory;
    bool is_in_frame; // otherwise that memory may be another object, which has the same value
    uint64_t place;   // its address if it is in memory, and otherwise its value
} local_variable;

typedef ARRAY_OF(local_variable) local_list;

// Lists those that are in scope and whose place is known, from the innermost scope outwards.
// free(list.items) releases it.
local_list locals_list(debug_module *module, const frame_state *frame, type_reader *reader);

#endif
