// Searches every compilation unit of a module for a variable or a struct.
#include "debuginfo/declarations.h"

#include "debuginfo/die.h"

#include <string.h>

static declaration declaration_of(Dwarf_Die *unit, Dwarf_Die *entry) {
    const char *name = dwarf_diename(entry);
    return (declaration){.name = name ? name : "",
                         .file = die_file(unit, entry, DW_AT_decl_file),
                         .line = (int)die_number(entry, DW_AT_decl_line)};
}

static Dwarf_Die *next_unit(debug_module *module, Dwarf_Die *unit) {
    Dwarf_Addr bias;
    return dwfl_module_nextcu(debug_module_load(module), unit, &bias);
}

// ---- Variables

// An optimizer may split a variable into pieces, each with an address of its own.
static bool lies_at(Dwarf_Die *entry, uint64_t address, bool is_thread_local) {
    Dwarf_Attribute attribute, indexed;
    Dwarf_Op *steps;
    size_t count;
    if (dwarf_getlocation(dwarf_attr(entry, DW_AT_location, &attribute), &steps, &count) != 0) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        uint8_t atom = steps[i].atom, next = i + 1 < count ? steps[i + 1].atom : 0;
        bool in_thread = next == DW_OP_form_tls_address || next == DW_OP_GNU_push_tls_address;
        bool is_address = atom == DW_OP_addr || atom == DW_OP_addrx;
        Dwarf_Addr value = steps[i].number;
        if (atom == DW_OP_addrx && dwarf_getlocation_attr(&attribute, &steps[i], &indexed) == 0) {
            dwarf_formaddr(&indexed, &value);
        }
        if (value == address && in_thread == is_thread_local && (in_thread || is_address) &&
            next != DW_OP_stack_value) {
            return true;
        }
    }
    return false;
}

static bool find_variable(Dwarf_Die *scope, variable_symbol symbol, Dwarf_Die *found) {
    Dwarf_Die entry;
    EACH_CHILD(entry, scope) {
        if (dwarf_tag(&entry) == DW_TAG_variable && dwarf_diename(&entry) &&
            lies_at(&entry, symbol.start, symbol.is_thread_local)) {
            *found = entry;
            return true;
        }
        if (find_variable(&entry, symbol, found)) {
            return true;
        }
    }
    return false;
}

bool declaration_of_variable(debug_module *module, variable_symbol symbol, type_reader *reader,
                             declaration *found) {
    Dwarf_Die entry, type_entry;
    for (Dwarf_Die *unit = NULL; (unit = next_unit(module, unit));) {
        if (find_variable(unit, symbol, &entry)) {
            *found = declaration_of(unit, &entry);
            if (die_follow(&entry, DW_AT_type, &type_entry)) {
                const data_type *type = type_reader_read(reader, type_entry);
                found->type = type->size == symbol.size ? type : NULL;
            }
            return true;
        }
    }
    return false;
}

// ---- Structs

typedef struct struct_search {
    size_t size;
    size_t count;
    Dwarf_Die entry;
    declaration found;
} struct_search;

static bool is_games_file(const char *file) {
    return file && !strstr(file, "/usr/include/") && !strstr(file, "/include/c++/") &&
           !strstr(file, "/retick/adapter.h");
}

static void find_structs(struct_search *search, Dwarf_Die *unit, Dwarf_Die *scope) {
    Dwarf_Die entry;
    EACH_CHILD(entry, scope) {
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_namespace) {
            find_structs(search, unit, &entry);
        } else if ((tag == DW_TAG_structure_type || tag == DW_TAG_class_type) &&
                   die_number(&entry, DW_AT_byte_size) == search->size) {
            declaration candidate = declaration_of(unit, &entry);
            if (is_games_file(candidate.file)) {
                // Each unit that includes a struct has a copy of it, with the same line.
                if (search->count == 0 || candidate.line != search->found.line) {
                    search->count = search->count ? 2 : 1;
                }
                search->entry = entry;
                search->found = candidate;
            }
        }
    }
}

size_t declaration_of_struct(debug_module *module, size_t size, type_reader *reader,
                             declaration *found) {
    struct_search search = {.size = size};
    for (Dwarf_Die *unit = NULL; (unit = next_unit(module, unit));) {
        find_structs(&search, unit, unit);
    }
    if (search.count == 1) {
        *found = search.found;
        found->type = type_reader_read(reader, search.entry);
    }
    return search.count;
}
