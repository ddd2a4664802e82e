// Reads the rule for one address from a file's call frame information.
#include "debuginfo/frame_rule.h"

#include <dwarf.h>
#include <stdlib.h>

enum {
    REGISTER_BP = 6,
    REGISTER_SP = 7,
    REGISTER_RETURN_ADDRESS = 16,
};

// Returns 0 unless the register is saved at an offset from the caller's stack pointer.
static int16_t saved_at(Dwarf_Frame *frame, int number) {
    Dwarf_Op room[3], *steps;
    size_t count;
    bool is_saved = dwarf_frame_register(frame, number, room, &steps, &count) == 0 && count == 2 &&
                    steps[0].atom == DW_OP_call_frame_cfa && steps[1].atom == DW_OP_plus_uconst;
    return (int16_t)(is_saved ? (int64_t)steps[1].number : 0);
}

frame_rule frame_rule_read(Dwfl_Module *file, uint64_t address) {
    frame_rule rule = {.is_read = true};
    Dwarf_Addr bias;
    Dwarf_Frame *frame;
    if (dwarf_cfi_addrframe(dwfl_module_eh_cfi(file, &bias), address, &frame) != 0) {
        return rule;
    }
    Dwarf_Op *steps;
    size_t count;
    if (dwarf_frame_cfa(frame, &steps, &count) == 0 && count == 1 && steps->atom == DW_OP_bregx &&
        (steps->number == REGISTER_BP || steps->number == REGISTER_SP) &&
        saved_at(frame, REGISTER_RETURN_ADDRESS) == -8) {
        rule.offset = (uint32_t)steps->number2;
        rule.counts_from_bp = steps->number == REGISTER_BP;
        rule.saved_bp_offset = saved_at(frame, REGISTER_BP);
    }
    free(frame);
    return rule;
}
