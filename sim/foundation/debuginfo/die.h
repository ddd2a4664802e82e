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

// The source file that an attribute names, or NULL. dwarf_decl_file won't do, because it takes
// file 0 to mean none although DWARF 5 uses it.
static inline const char *die_file(Dwarf_Die *unit, Dwarf_Die *entry, unsigned name) {
    Dwarf_Files *files;
    size_t count;
    if (!dwarf_hasattr_integrate(entry, name) || dwarf_getsrcfiles(unit, &files, &count) != 0) {
        return NULL;
    }
    return dwarf_filesrc(files, die_number(entry, name), NULL, NULL);
}

#endif
