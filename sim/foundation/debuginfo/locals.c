// Walks the scopes around an address, and evaluates the simple forms of DWARF's locations.
#include "debuginfo/locals.h"

#include "debuginfo/die.h"

typedef struct local_search {
    const frame_state *frame;
    uint64_t frame_base; // 0 if it is unknown
    type_reader *reader;
    local_list found;
} local_search;

static bool read_register(const frame_state *frame, unsigned number, uint64_t *value) {
    bool is_known = number < FRAME_REGISTER_COUNT && frame->known_registers >> number & 1;
    *value = is_known ? frame->registers[number] : 0;
    return is_known;
}

static bool evaluate(const local_search *self, const Dwarf_Op *steps, size_t count,
                     local_variable *piece) {
    piece->is_in_memory = count == 1;
    piece->is_in_frame = count == 1 && (steps->atom == DW_OP_fbreg ||
                                        steps->atom == DW_OP_breg0 + FRAME_REGISTER_SP ||
                                        steps->atom == DW_OP_breg0 + FRAME_REGISTER_BP);
    if (count != 1 && (count != 2 || steps[1].atom != DW_OP_stack_value)) {
        return false;
    }
    if (steps->atom == DW_OP_fbreg || steps->atom == DW_OP_call_frame_cfa) {
        uint64_t base = steps->atom == DW_OP_fbreg ? self->frame_base : self->frame->end;
        piece->place = base + steps->number;
        return base != 0;
    }
    if (read_register(self->frame, (unsigned)(steps->atom - DW_OP_breg0), &piece->place)) {
        piece->place += steps->number;
        return true;
    }
    piece->is_in_memory = false;
    return read_register(self->frame, (unsigned)(steps->atom - DW_OP_reg0), &piece->place);
}

// A variable has no location until its first assignment, but one whose address is taken keeps the
// same stack slot throughout.
static bool find_slot(Dwarf_Attribute *location, Dwarf_Op **steps, size_t *count) {
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0;
         (at = dwarf_getlocations(location, at, &base, &start, &end, steps, count)) > 0;) {
        uint8_t atom = *count == 1 ? (*steps)->atom : 0;
        if (atom == DW_OP_fbreg || atom == DW_OP_breg0 + FRAME_REGISTER_SP) {
            return true;
        }
    }
    return false;
}

static void add_variable(local_search *self, Dwarf_Die *entry, const char *function) {
    Dwarf_Attribute location;
    Dwarf_Die type;
    Dwarf_Op *steps;
    size_t count;
    const char *name = dwarf_diename(entry);
    if (!name || !dwarf_attr(entry, DW_AT_location, &location) ||
        !die_follow(entry, DW_AT_type, &type)) {
        return;
    }
    if (dwarf_getlocation_addr(&location, self->frame->address, &steps, &count, 1) != 1 &&
        (dwarf_tag(entry) != DW_TAG_variable || !find_slot(&location, &steps, &count))) {
        return;
    }
    local_variable piece = {{name, name, die_file(entry, DW_AT_decl_file),
                             (int)die_number(entry, DW_AT_decl_line),
                             type_reader_read(self->reader, type)},
                            .function = function ? function : ""};
    for (size_t first = 0, end = 0; first < count; first = ++end, piece.offset += piece.size) {
        while (end < count && steps[end].atom != DW_OP_piece) {
            end++;
        }
        piece.size = end < count ? steps[end].number : piece.declared.type->size;
        if (evaluate(self, steps + first, end - first, &piece)) {
            *ARRAY_PUSH(&self->found) = piece;
        }
    }
}

static void add_scope(local_search *self, Dwarf_Die *scope, const char *function) {
    function = dwarf_tag(scope) == DW_TAG_lexical_block ? function : dwarf_diename(scope);
    Dwarf_Die entry;
    EACH_CHILD(entry, scope) {
        if (dwarf_haspc(&entry, self->frame->address) > 0) {
            add_scope(self, &entry, function);
        }
    }
    EACH_CHILD(entry, scope) {
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) {
            add_variable(self, &entry, function);
        }
    }
}

local_list locals_list(debug_module *module, const frame_state *frame, type_reader *reader) {
    local_search self = {.frame = frame, .reader = reader};
    Dwarf_Die function;
    if (!declaration_find_function(module, frame->address, &function)) {
        return self.found;
    }
    Dwarf_Attribute base;
    Dwarf_Op *steps;
    size_t count;
    local_variable value;
    if (dwarf_getlocation_addr(dwarf_attr(&function, DW_AT_frame_base, &base), frame->address,
                               &steps, &count, 1) == 1 &&
        evaluate(&self, steps, count, &value)) {
        self.frame_base = value.place;
    }
    add_scope(&self, &function, NULL);
    return self.found;
}
