// Walks every unit of a file, and records the full names of its types and variables.
#include "debuginfo/entry_index.h"

#include "debuginfo/die.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_NESTING = 200
};

// A type in a function or an anonymous namespace is named by the enclosing scope.
typedef struct scope {
    const char *prefix;
    Dwarf_Die *function; // the innermost, or NULL
    int depth;
} scope;

// FNV-1a, which can skip the spaces that compilers and programmers place differently.
static uint64_t key_of(const char *name) {
    uint64_t key = 0xcbf29ce484222325u;
    for (; *name; name++) {
        key = *name == ' ' || *name == '\t' ? key : (key ^ (uint8_t)*name) * 0x100000001b3u;
    }
    return key;
}

// Takes over the text.
static size_t add_name(entry_index *self, char *text) {
    uint64_t key = key_of(text);
    size_t position = word_map_get(&self->name_by_key, key);
    if (position) {
        free(text);
        return position;
    }
    ARRAY_PUSH(&self->names)->text = text;
    word_map_set(&self->name_by_key, key, self->names.count);
    return self->names.count;
}

static const char *add_type(entry_index *self, Dwarf_Die *entry, const char *own, scope in) {
    size_t position = add_name(self, must_format("%s%s", in.prefix, own));
    named_type *name = &self->names.items[position - 1];
    bool is_alias = dwarf_tag(entry) == DW_TAG_typedef;
    Dwarf_Die *first = is_alias ? &name->alias : &name->definition, named = *entry;
    if (!first->addr && !dwarf_hasattr(entry, DW_AT_declaration)) {
        *first = *entry;
    }
    // A template's typedef, such as remove_reference<T>::type, is no name for what it is given.
    if (!is_alias || (!strchr(in.prefix, '<') && die_follow(entry, DW_AT_type, &named) &&
                      !dwarf_diename(&named) && !entry_index_name_of(self, &named))) {
        word_map_set(&self->name_by_entry, (uintptr_t)named.addr, position);
    }
    return name->text;
}

static void note_scope(entry_index *self, Dwarf_Die *entry, scope in) {
    const char *function = in.function ? dwarf_diename(in.function) : NULL;
    if (!*in.prefix && !function) {
        return;
    }
    char *text = must_format("%s%s%s", in.prefix, function ? function : "", function ? "()::" : "");
    uint64_t key = key_of(text);
    if (word_map_get(&self->scope_by_key, key)) {
        free(text);
    } else {
        *ARRAY_PUSH(&self->scopes) = text;
        word_map_set(&self->scope_by_key, key, self->scopes.count);
    }
    word_map_set(&self->scope_by_entry, (uintptr_t)entry->addr,
                 word_map_get(&self->scope_by_key, key));
}

// Only looks at the first operation, as there are far too many local variables to decode them all.
static bool may_have_fixed_address(Dwarf_Attribute *location) {
    Dwarf_Block block;
    if (dwarf_formblock(location, &block) != 0 || block.length == 0) {
        return false;
    }
    uint8_t first = block.data[0];
    return first == DW_OP_addr || first == DW_OP_addrx || first == DW_OP_GNU_addr_index ||
           first == DW_OP_const4u || first == DW_OP_const8u || first == DW_OP_constx ||
           first == DW_OP_GNU_const_index || first == DW_OP_piece;
}

static void add_variable(entry_index *self, Dwarf_Die *entry, scope in) {
    Dwarf_Attribute location;
    bool has_location = dwarf_attr(entry, DW_AT_location, &location);
    bool is_static = has_location && may_have_fixed_address(&location);
    if (is_static) {
        *ARRAY_PUSH(&self->variables) = *entry;
    }
    if ((is_static || !has_location) && dwarf_hasattr(entry, DW_AT_name)) {
        note_scope(self, entry, in);
    }
}

static void list_scope(entry_index *self, Dwarf_Die *parent, scope in);

static void list_named_scope(entry_index *self, Dwarf_Die *entry, scope in) {
    int tag = dwarf_tag(entry);
    const char *own = dwarf_diename(entry);
    if (own && tag != DW_TAG_namespace) {
        add_type(self, entry, own, in);
    }
    if (tag != DW_TAG_typedef && dwarf_haschildren(entry) > 0) {
        char *inner = own ? must_format("%s%s::", in.prefix, own) : must_copy(in.prefix);
        list_scope(self, entry, (scope){inner, in.function, in.depth});
        free(inner);
    }
}

static void list_scope(entry_index *self, Dwarf_Die *parent, scope in) {
    if (++in.depth > MAX_NESTING) {
        return;
    }
    Dwarf_Die entry;
    EACH_CHILD(entry, parent) {
        switch (dwarf_tag(&entry)) {
        case DW_TAG_structure_type:
        case DW_TAG_class_type:
        case DW_TAG_union_type:
        case DW_TAG_enumeration_type:
        case DW_TAG_typedef:
        case DW_TAG_namespace: list_named_scope(self, &entry, in); break;
        case DW_TAG_subprogram:
            list_scope(self, &entry, (scope){in.prefix, &entry, in.depth});
            break;
        case DW_TAG_lexical_block:
        case DW_TAG_inlined_subroutine: list_scope(self, &entry, in); break;
        case DW_TAG_variable: add_variable(self, &entry, in); break;
        case DW_TAG_member:
            if (dwarf_hasattr(&entry, DW_AT_declaration)) {
                note_scope(self, &entry, in);
            }
            break;
        default: break;
        }
    }
}

static void list_units(entry_index *self, Dwarf *debug) {
    for (die_unit unit = {0}; die_next_unit(debug, &unit);) {
        list_scope(self, &unit.entries, (scope){.prefix = ""});
    }
}

entry_index *entry_index_build(Dwarf *debug) {
    entry_index *self = must_allocate(1, sizeof *self);
    list_units(self, debug);
    list_units(self, dwarf_getalt(debug)); // what dwz has moved into a shared file
    return self;
}

void entry_index_free(entry_index *self) {
    if (!self) {
        return;
    }
    for (size_t i = 0; i < self->names.count; i++) {
        free(self->names.items[i].text);
    }
    for (size_t i = 0; i < self->scopes.count; i++) {
        free(self->scopes.items[i]);
    }
    free(self->names.items);
    free(self->variables.items);
    free((void *)self->scopes.items);
    free(self->name_by_key.entries);
    free(self->name_by_entry.entries);
    free(self->scope_by_key.entries);
    free(self->scope_by_entry.entries);
    free(self);
}

const named_type *entry_index_find(const entry_index *self, const char *name) {
    size_t position = word_map_get(&self->name_by_key, key_of(name));
    return position ? &self->names.items[position - 1] : NULL;
}

const char *entry_index_name_of(const entry_index *self, const Dwarf_Die *entry) {
    size_t position = word_map_get(&self->name_by_entry, (uintptr_t)entry->addr);
    return position ? self->names.items[position - 1].text : NULL;
}

const char *entry_index_scope_of(const entry_index *self, Dwarf_Die variable) {
    Dwarf_Die declared = die_declaration(variable);
    size_t position = word_map_get(&self->scope_by_entry, (uintptr_t)declared.addr);
    return position ? self->scopes.items[position - 1] : "";
}
