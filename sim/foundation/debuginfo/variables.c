// Merges the variables of a symbol table with those of the debug information.
#include "debuginfo/variables.h"

#include "debuginfo/die.h"

#include <stdlib.h>

static void add_symbols(variable_list *list, Dwfl_Module *file) {
    for (int i = 1, count = dwfl_module_getsymtab(file); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr adjusted;
        const char *name = dwfl_module_getsym_info(file, i, &symbol, &adjusted, NULL, NULL, NULL);
        int kind = name ? GELF_ST_TYPE(symbol.st_info) : STT_NOTYPE;
        if ((kind == STT_OBJECT || kind == STT_TLS) && symbol.st_size &&
            symbol.st_shndx != SHN_UNDEF) {
            *ARRAY_PUSH(list) = (static_variable){name, symbol.st_value, symbol.st_size,
                                                  .is_thread_local = kind == STT_TLS};
        }
    }
}

// With split DWARF or clang's DWARF 5, the operand is a position in a table of addresses.
static uint64_t operand_of(Dwarf_Attribute *location, const Dwarf_Op *step) {
    Dwarf_Attribute indexed;
    Dwarf_Addr value = step->number;
    if (dwarf_getlocation_attr(location, step, &indexed) == 0 &&
        dwarf_formaddr(&indexed, &value) != 0) {
        dwarf_formudata(&indexed, &value);
    }
    return value;
}

// Takes the operations that locate a whole variable, or one piece of it.
static void add_piece(variable_list *list, static_variable piece, Dwarf_Attribute *location,
                      const Dwarf_Op *steps, size_t count) {
    uint8_t first = count ? steps[0].atom : 0, second = count > 1 ? steps[1].atom : 0;
    bool is_address = first == DW_OP_addr || first == DW_OP_addrx || first == DW_OP_GNU_addr_index;
    piece.is_thread_local =
        second == DW_OP_form_tls_address || second == DW_OP_GNU_push_tls_address;
    piece.is_encoded = second == DW_OP_deref_size;
    if (!piece.is_thread_local && (!is_address || (count > 1 && !piece.is_encoded))) {
        return;
    }
    piece.start = operand_of(location, steps);
    piece.size = piece.is_encoded ? steps[1].number : piece.size;
    // The linker gives address 0 to what it has discarded.
    if (piece.start || piece.is_thread_local) {
        *ARRAY_PUSH(list) = piece;
    }
}

static void add_entry(variable_list *list, Dwarf_Die entry) {
    Dwarf_Attribute location;
    Dwarf_Op *steps;
    size_t count, first = 0;
    if (!dwarf_diename(&entry) ||
        dwarf_getlocation(dwarf_attr(&entry, DW_AT_location, &location), &steps, &count) != 0) {
        return;
    }
    static_variable piece = {.entry = entry};
    for (size_t i = 0; i < count; i++) {
        if (steps[i].atom == DW_OP_piece) {
            piece.is_piece = true;
            piece.size = steps[i].number;
            add_piece(list, piece, &location, steps + first, i - first);
            piece.piece_offset += piece.size;
            first = i + 1;
        }
    }
    if (!piece.is_piece) {
        Dwarf_Die type;
        if (!die_follow(&entry, DW_AT_type, &type) || dwarf_aggregate_size(&type, &piece.size)) {
            piece.size = 0;
        }
        add_piece(list, piece, &location, steps, count);
    }
}

// With -gsplit-dwarf, gcc gives a thread-local's address in the file in place of its offset.
static void correct_thread_locals(variable_list *list, Dwfl_Module *file) {
    Dwarf_Addr bias;
    Elf *elf = dwfl_module_getelf(file, &bias);
    GElf_Phdr segment = {0};
    for (int i = 0; segment.p_type != PT_TLS; i++) {
        if (!gelf_getphdr(elf, i, &segment)) {
            return;
        }
    }
    for (size_t i = 0; i < list->count; i++) {
        static_variable *each = &list->items[i];
        uint8_t kind = 0;
        if (each->is_thread_local && each->start - segment.p_vaddr < segment.p_memsz &&
            dwarf_cu_info(each->entry.cu, NULL, &kind, NULL, NULL, NULL, NULL, NULL) == 0 &&
            kind == DW_UT_split_compile) {
            each->start -= segment.p_vaddr;
        }
    }
}

static bool starts_after(const static_variable *variable, uint64_t address, bool is_thread_local) {
    return variable->is_thread_local != is_thread_local ? variable->is_thread_local
                                                        : variable->start > address;
}

// At one address, symbols come first, as they know the size best.
static int by_address(const void *left_item, const void *right_item) {
    const static_variable *left = left_item, *right = right_item;
    int order = starts_after(left, right->start, right->is_thread_local) -
                starts_after(right, left->start, left->is_thread_local);
    order = order ? order : !left->symbol - !right->symbol;
    return order ? order : (left->size < right->size) - (left->size > right->size);
}

variable_list variables_list(Dwfl_Module *file, const entry_index *index) {
    variable_list all = {0};
    for (size_t i = 0; i < index->variables.count; i++) {
        add_entry(&all, index->variables.items[i]);
    }
    correct_thread_locals(&all, file);
    add_symbols(&all, file);
    if (all.count) {
        qsort(all.items, all.count, sizeof *all.items, by_address);
    }
    size_t kept = 0;
    for (size_t i = 0; i < all.count; i++) {
        static_variable each = all.items[i], *last = kept ? &all.items[kept - 1] : NULL;
        if (!last || starts_after(&each, last->start + last->size - 1, last->is_thread_local)) {
            all.items[kept] = each;
            kept += each.size > 0;
        } else if (each.start == last->start && each.entry.addr && !last->entry.addr) {
            each.symbol = last->symbol;
            each.size = last->size;
            *last = each;
        }
    }
    all.count = kept;
    return all;
}

static_variable variables_find_whole(const variable_list *list, uint64_t address,
                                     bool is_thread_local) {
    size_t low = 0, high = list->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (starts_after(&list->items[middle], address, is_thread_local)) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    const static_variable *before = low ? &list->items[low - 1] : NULL;
    if (before && before->is_thread_local == is_thread_local &&
        address - before->start < before->size) {
        return *before;
    }
    bool has_next = low < list->count && list->items[low].is_thread_local == is_thread_local;
    uint64_t end = has_next ? list->items[low].start : UINT64_MAX;
    bool has_previous = before && before->is_thread_local == is_thread_local;
    uint64_t start = has_previous ? before->start + before->size : 0;
    return (static_variable){NULL, start, end - start, .is_thread_local = is_thread_local};
}

static_variable variables_find(const variable_list *list, uint64_t address, bool is_thread_local) {
    static_variable found = variables_find_whole(list, address, is_thread_local);
    if (!found.symbol && !found.entry.addr) {
        found.size -= address - found.start;
        found.start = address;
    }
    return found;
}
