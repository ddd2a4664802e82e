// How to find the caller of x86-64 code, in a form that is quick to apply.
#ifndef RETICK_DEBUGINFO_FRAME_RULE_H
#define RETICK_DEBUGINFO_FRAME_RULE_H

#include <elfutils/libdwfl.h>
#include <stdbool.h>

// The caller's stack pointer is %rsp or %rbp plus an offset. The return address lies just below.
typedef struct frame_rule {
    uint32_t offset;         // 0 if there is no caller, or no rule of this form
    int16_t saved_bp_offset; // of the caller's %rbp, from its stack pointer; 0 if it is unchanged
    bool counts_from_bp;
    bool is_read; // makes every rule differ from zero
} frame_rule;

frame_rule frame_rule_read(Dwfl_Module *file, uint64_t address);

#endif
