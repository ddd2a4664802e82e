// Reads DWARF's debugging information entries (DIEs). Only this folder includes it.
#ifndef RETICK_DEBUGINFO_DIE_H
#define RETICK_DEBUGINFO_DIE_H

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

// Sets the variable `child` to each child of `parent` in turn.
#define EACH_CHILD(child, parent)                                                                  \
    for (int at_end = dwarf_child(parent, &(child)); !at_end;                                      \
         at_end = dwarf_siblingof(&(child), &(child)))

static inline bool die_has_number(Dwarf_Die *entry, unsigned name, Dwarf_Word *value) {
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), value) == 0;
}

// Returns 0 if the entry lacks the attribute.
static inline Dwarf_Word die_number(Dwarf_Die *entry, unsigned name) {
    Dwarf_Word value = 0;
    return die_has_number(entry, name, &value) ? value : 0;
}

// Finds the entry that an attribute refers to.
static inline bool die_follow(Dwarf_Die *entry, unsigned name, Dwarf_Die *target) {
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(entry, name, &attribute), target) != NULL;
}

// Follows a concrete instance or a definition back to the entry that declares it.
static inline Dwarf_Die die_declaration(Dwarf_Die entry) {
    Dwarf_Attribute link;
    for (int i = 0; i < 8 && (dwarf_attr(&entry, DW_AT_abstract_origin, &link) ||
                              dwarf_attr(&entry, DW_AT_specification, &link));
         i++) {
        dwarf_formref_die(&link, &entry);
    }
    return entry;
}

static inline bool die_is_rust(Dwarf_Die *entry) {
    Dwarf_Die unit;
    return dwarf_srclang(dwarf_diecu(entry, &unit, NULL, NULL)) == DW_LANG_Rust;
}

// The source file that an attribute names, or NULL. dwarf_decl_file won't do, because it takes
// file 0 to mean none although DWARF 5 uses it. With -flto, the attribute lies in another unit than
// the entry, and counts that unit's files.
static inline const char *die_file(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Die unit;
    Dwarf_Files *files;
    size_t count;
    if (!dwarf_attr_integrate(entry, name, &attribute) ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, &count) != 0) {
        return NULL;
    }
    return dwarf_filesrc(files, die_number(entry, name), NULL, NULL);
}

// All zero comes before the first unit.
typedef struct die_unit {
    Dwarf_CU *unit;
    Dwarf_Die top;     // has the addresses and the lines
    Dwarf_Die entries; // has the children; with -gsplit-dwarf, it lies in another file
} die_unit;

// `debug` may be NULL.
static inline bool die_next_unit(Dwarf *debug, die_unit *at) {
    uint8_t kind;
    if (dwarf_get_units(debug, at->unit, &at->unit, NULL, &kind, &at->top, &at->entries) != 0) {
        return false;
    }
    if (kind != DW_UT_skeleton || !at->entries.addr) {
        at->entries = at->top;
    }
    return true;
}

// Asks each unit, because clang writes no index of addresses by default.
static inline bool die_unit_at(Dwarf *debug, Dwarf_Addr address, die_unit *found) {
    for (*found = (die_unit){0}; die_next_unit(debug, found);) {
        if (dwarf_haspc(&found->top, address) > 0) {
            return true;
        }
    }
    return false;
}

#endif
