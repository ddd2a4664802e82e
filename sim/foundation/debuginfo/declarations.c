// Names variables as the source does, and searches for structs, classes and local variables.
#include "debuginfo/declarations.h"

#include "debuginfo/demangle.h"
#include "debuginfo/die.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NAME_BYTES = 512
};

// ---- Variables

// Rust's thread_local! hides the value in a variable of its own, inside the one that is named.
static void cut_rust_internals(char *name) {
    static const char *const marks[] = {"::{constant", "::{{constant", "::__getit", "::{unnamed}",
                                        "::{closure#0}::__RUST_STD"};
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++) {
        char *mark = strstr(name, marks[i]);
        if (mark) {
            *mark = '\0';
        }
    }
}

// Compilers add such endings as ".0" and ".lto_priv.1" to the symbols of statics.
static declaration declaration_of_symbol(debug_module *module, const char *symbol) {
    char plain[NAME_BYTES], name[NAME_BYTES];
    snprintf(plain, sizeof plain, "%.*s", (int)strcspn(symbol + (*symbol == '.'), "."), symbol);
    demangle(strstr(symbol, "..") ? symbol : plain, name, sizeof name);
    cut_rust_internals(name);
    const char *kept = debug_module_keep_text(module, name);
    return (declaration){.name = kept, .full_name = kept};
}

// Sets `member` to the path of a piece. Returns the type of what the variable's memory holds.
static const data_type *stored_type(static_variable variable, const data_type *declared,
                                    char member[FIELD_PATH_BYTES + 1]) {
    field_location field;
    if (variable.is_piece && !data_type_is_scalar(declared) &&
        layout_field_at(declared, variable.piece_offset, &field)) {
        snprintf(member, FIELD_PATH_BYTES + 1, "%s%s", *field.path == '[' ? "" : ".", field.path);
        declared = field.type;
    }
    bool fits =
        declared->size == variable.size || (declared->size < variable.size && !variable.is_piece);
    return fits && !variable.is_encoded ? declared : NULL;
}

declaration declaration_of_variable(debug_module *module, static_variable variable,
                                    type_reader *reader) {
    Dwarf_Die *entry = &variable.entry, type;
    if (!entry->addr) {
        return variable.symbol ? declaration_of_symbol(module, variable.symbol) : (declaration){0};
    }
    declaration found = {.file = die_file(entry, DW_AT_decl_file),
                         .line = (int)die_number(entry, DW_AT_decl_line)};
    char member[FIELD_PATH_BYTES + 1] = "", name[NAME_BYTES];
    if (die_follow(entry, DW_AT_type, &type)) {
        found.type = stored_type(variable, type_reader_read(reader, type), member);
    }
    const char *scope = entry_index_scope_of(debug_module_entries(module), *entry);
    snprintf(name, sizeof name, "%s%s%s", scope, dwarf_diename(entry), member);
    cut_rust_internals(name);
    found.full_name = debug_module_keep_text(module, name);
    bool is_whole = die_is_rust(entry) || strlen(name) <= strlen(scope);
    found.name = found.full_name + (is_whole ? 0 : strlen(scope));
    return found;
}

// ---- Structs

typedef struct struct_search {
    size_t size;
    size_t count;
    Dwarf_Die entry;
} struct_search;

// Rust gives its types no file, so those of its standard library are left out by their namespace.
static bool is_games_struct(Dwarf_Die *entry, bool is_in_namespace) {
    const char *file = die_file(entry, DW_AT_decl_file);
    if (!file) {
        return die_is_rust(entry) && is_in_namespace;
    }
    return !strstr(file, "/usr/include/") && !strstr(file, "/include/c++/") &&
           !strstr(file, "/retick/adapter.h");
}

static bool is_standard_namespace(const char *name) {
    return name &&
           (strcmp(name, "std") == 0 || strcmp(name, "core") == 0 || strcmp(name, "alloc") == 0);
}

// Each unit that includes a struct has a copy of it.
static bool is_same_struct(Dwarf_Die *left, Dwarf_Die *right) {
    const char *left_name = dwarf_diename(left), *right_name = dwarf_diename(right);
    return die_number(left, DW_AT_decl_line) == die_number(right, DW_AT_decl_line) &&
           strcmp(left_name ? left_name : "", right_name ? right_name : "") == 0;
}

static void find_structs(struct_search *search, Dwarf_Die *scope) {
    Dwarf_Die entry;
    EACH_CHILD(entry, scope) {
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_namespace &&
            !(is_standard_namespace(dwarf_diename(&entry)) && die_is_rust(&entry))) {
            find_structs(search, &entry);
        } else if ((tag == DW_TAG_structure_type || tag == DW_TAG_class_type) &&
                   die_number(&entry, DW_AT_byte_size) == search->size &&
                   is_games_struct(&entry, dwarf_tag(scope) == DW_TAG_namespace)) {
            if (search->count == 0 || !is_same_struct(&entry, &search->entry)) {
                search->count = search->count ? 2 : 1;
            }
            search->entry = entry;
        }
    }
}

// Rust links the debug information of its standard library, and of the crates that this uses.
static bool is_rusts_own(Dwarf_Die *unit) {
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    return folder && (strncmp(folder, "/rustc/", 7) == 0 || strncmp(folder, "/rust/", 6) == 0 ||
                      strncmp(folder, "/usr/src/rustc-", 15) == 0);
}

size_t declaration_of_struct(debug_module *module, size_t size, type_reader *reader,
                             const data_type **type) {
    struct_search search = {.size = size};
    for (die_unit unit = {0}; die_next_unit(debug_module_dwarf(module), &unit);) {
        if (!is_rusts_own(&unit.top)) {
            find_structs(&search, &unit.entries);
        }
    }
    if (search.count == 1) {
        *type = type_reader_read(reader, search.entry);
    }
    return search.count;
}

// ---- Functions

// gcc puts the code of a local class inside the entry of a function that lies elsewhere.
static bool find_function(Dwarf_Die *scope, uint64_t address, Dwarf_Die *found) {
    Dwarf_Die entry;
    EACH_CHILD(entry, scope) {
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_subprogram && dwarf_haspc(&entry, address) > 0) {
            *found = entry;
            return true;
        }
        bool is_local =
            dwarf_tag(scope) != DW_TAG_namespace && dwarf_tag(scope) != DW_TAG_compile_unit;
        if ((tag == DW_TAG_namespace || tag == DW_TAG_subprogram || is_local) &&
            find_function(&entry, address, found)) {
            return true;
        }
    }
    return false;
}

bool declaration_find_function(debug_module *module, uint64_t address, Dwarf_Die *found) {
    die_unit unit;
    return die_unit_at(debug_module_dwarf(module), address, &unit) &&
           find_function(&unit.entries, address, found);
}

// An entry's children lie between it and its next sibling.
static bool find_parent(Dwarf_Die *entry, Dwarf_Die *parent) {
    Dwarf_Die child;
    dwarf_diecu(entry, parent, NULL, NULL);
    while (dwarf_child(parent, &child) == 0) {
        for (Dwarf_Die next; dwarf_siblingof(&child, &next) == 0 && next.addr <= entry->addr;) {
            child = next;
        }
        if (child.addr == entry->addr) {
            return true;
        }
        *parent = child;
    }
    return false;
}

const data_type *declaration_of_class_at(debug_module *module, uint64_t address,
                                         type_reader *reader) {
    Dwarf_Die function, parent;
    if (!declaration_find_function(module, address, &function)) {
        return NULL;
    }
    function = die_declaration(function);
    int tag = find_parent(&function, &parent) ? dwarf_tag(&parent) : 0;
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type
               ? type_reader_read(reader, parent)
               : NULL;
}

static void add_type_of(Dwarf_Die *entry, type_reader *reader, type_list *types) {
    Dwarf_Die type;
    if (die_follow(entry, DW_AT_type, &type)) {
        *ARRAY_PUSH(types) = type_reader_read(reader, type);
    }
}

static void add_local_types(Dwarf_Die *scope, uint64_t address, type_reader *reader,
                            type_list *types) {
    add_type_of(scope, reader, types);
    Dwarf_Die entry, origin;
    // An inlined copy may lack the variables that the optimizer has removed.
    if (die_follow(scope, DW_AT_abstract_origin, &origin)) {
        EACH_CHILD(entry, &origin) {
            if (dwarf_tag(&entry) == DW_TAG_variable) {
                add_type_of(&entry, reader, types);
            }
        }
    }
    EACH_CHILD(entry, scope) {
        if (dwarf_tag(&entry) == DW_TAG_variable) {
            add_type_of(&entry, reader, types);
        } else if (dwarf_haspc(&entry, address) > 0) {
            add_local_types(&entry, address, reader, types);
        }
    }
}

void declaration_list_local_types(debug_module *module, uint64_t address, type_reader *reader,
                                  type_list *types) {
    Dwarf_Die function;
    if (declaration_find_function(module, address, &function)) {
        add_local_types(&function, address, reader, types);
    }
}
