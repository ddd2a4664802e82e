// Lists the named types of each file in turn, with their namespaces, as far as a search needs.
#include "debuginfo/type_index.h"

#include "base/memory.h"
#include "base/suggest.h"
#include "debuginfo/debug_module.h"
#include "debuginfo/die.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct named_type {
    char *name; // with its namespaces and classes, and without spaces
    Dwarf_Die entry;
} named_type;

struct type_index {
    const char *const *files;
    ARRAY_OF(debug_module *) modules; // one for each file that has been listed
    ARRAY_OF(named_type) all;
    bool game_has_no_types;
    char *unreadable; // says which file's debug information can't be read, and why; or NULL
};

type_index *type_index_open(const char *const *files) {
    type_index *types = must_allocate(1, sizeof *types);
    types->files = files;
    return types;
}

void type_index_close(type_index *types) {
    for (size_t i = 0; i < types->all.count; i++) {
        free(types->all.items[i].name);
    }
    for (size_t i = 0; i < types->modules.count; i++) {
        debug_module_close(types->modules.items[i]);
    }
    free(types->unreadable);
    free(types->all.items);
    free(types->modules.items);
    free(types);
}

static char *without_spaces(char *text) {
    char *end = text;
    for (const char *at = text; *at; at++) {
        if (!isspace((unsigned char)*at)) {
            *end++ = *at;
        }
    }
    *end = '\0';
    return text;
}

static void list_scope(type_index *types, Dwarf_Die *scope, const char *prefix) {
    Dwarf_Die entry;
    EACH_CHILD(entry, scope) {
        int tag = dwarf_tag(&entry);
        bool is_record =
            tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
        if (!is_record && tag != DW_TAG_typedef && tag != DW_TAG_namespace &&
            tag != DW_TAG_subprogram) {
            continue;
        }
        // A type in a function or an anonymous namespace is named by the enclosing scope.
        const char *own = tag == DW_TAG_subprogram ? NULL : dwarf_diename(&entry);
        char *inner = own ? without_spaces(must_format("%s%s::", prefix, own)) : must_copy(prefix);
        if (own && tag != DW_TAG_namespace) {
            *ARRAY_PUSH(&types->all) =
                (named_type){must_have(strndup(inner, strlen(inner) - 2)), entry};
        }
        list_scope(types, &entry, inner);
        free(inner);
    }
}

static void note_unreadable(type_index *types, Dwfl_Module *file, const char *path) {
    const char *separate = NULL;
    dwfl_module_info(file, NULL, NULL, NULL, NULL, NULL, NULL, &separate);
    path = separate ? separate : path;
    const char *problem = types->unreadable ? NULL : debug_info_problem(path);
    if (problem) {
        types->unreadable = must_format("%s %s", path, problem);
    }
}

static bool list_next_file(type_index *types) {
    const char *path = types->files[types->modules.count];
    if (!path) {
        return false;
    }
    debug_module *module = debug_module_open(path, -1);
    *ARRAY_PUSH(&types->modules) = module;
    Dwfl_Module *file = debug_module_load(module);
    Dwarf_Addr bias;
    Dwarf *debug = file ? dwfl_module_getdwarf(file, &bias) : NULL;
    Dwarf_Die top, split;
    uint8_t kind;
    for (Dwarf_CU *unit = NULL;
         debug && dwarf_get_units(debug, unit, &unit, NULL, &kind, &top, &split) == 0;) {
        list_scope(types, kind == DW_UT_skeleton && split.addr ? &split : &top, "");
    }
    note_unreadable(types, file, path);
    types->game_has_no_types |= types->all.count == 0 && types->modules.count == 1;
    return true;
}

static bool is_definition(named_type *type) {
    return !dwarf_hasattr(&type->entry, DW_AT_declaration);
}

static named_type *find_exactly(type_index *types, const char *name, bool with_typedefs) {
    size_t next = 0;
    do {
        for (; next < types->all.count; next++) {
            named_type *type = &types->all.items[next];
            if (strcmp(type->name, name) == 0 && is_definition(type) &&
                (with_typedefs || dwarf_tag(&type->entry) != DW_TAG_typedef)) {
                return type;
            }
        }
    } while (list_next_file(types));
    return NULL;
}

static char *explain_missing_type(const type_index *types, const char *name) {
    if (types->unreadable) {
        return must_format("the type \"%s\" can't be found: %s", name, types->unreadable);
    }
    if (types->game_has_no_types) {
        return must_format("the game has no debug information on \"%s\": compile it with -g, and "
                           "don't strip it",
                           name);
    }
    const char **names = must_allocate(types->all.count + 1, sizeof *names);
    size_t count = 0;
    bool is_declared = false;
    for (size_t i = 0; i < types->all.count; i++) {
        is_declared |= strcmp(types->all.items[i].name, name) == 0;
        if (is_definition(&types->all.items[i])) {
            const char *whole = types->all.items[i].name, *colon = strrchr(whole, ':');
            bool is_plain = colon && !strchr(name, ':') && !strchr(whole, '<');
            names[count++] = is_plain ? colon + 1 : whole;
        }
    }
    char *text = is_declared ? must_format("the debug information only declares \"%s\": compile "
                                           "the file that defines it with -g",
                                           name)
                             : suggest_name("type", name, names, count);
    free((void *)names);
    return text;
}

// Finds a type whose name was given without its namespaces.
static named_type *find_unqualified(type_index *types, const char *name, char **error) {
    named_type *found = NULL;
    for (size_t i = 0; i < types->all.count; i++) {
        named_type *type = &types->all.items[i];
        const char *ending = type->name + strlen(type->name);
        ending = strlen(type->name) > strlen(name) ? ending - strlen(name) : NULL;
        if (!ending || ending[-1] != ':' || strcmp(ending, name) != 0 || !is_definition(type)) {
            continue;
        }
        if (found && strcmp(found->name, type->name) != 0) {
            *error = must_format("the name \"%s\" is ambiguous: it could be \"%s\" or \"%s\"", name,
                                 found->name, type->name);
            return NULL;
        }
        found = found ? found : type;
    }
    *error = found ? NULL : explain_missing_type(types, name);
    return found;
}

bool type_index_find(type_index *types, const char *name, Dwarf_Die *found, char **error) {
    static const char *const keywords[] = {"struct", "class", "union"};
    name += strspn(name, " \t");
    bool has_keyword = false;
    for (size_t i = 0; i < sizeof keywords / sizeof *keywords && !has_keyword; i++) {
        size_t length = strlen(keywords[i]);
        has_keyword =
            strncmp(name, keywords[i], length) == 0 && isspace((unsigned char)name[length]);
        name += has_keyword ? length : 0;
    }
    char *bare = without_spaces(must_copy(name + strspn(name, " \t:")));
    named_type *type = has_keyword ? find_exactly(types, bare, false) : NULL;
    type = type ? type : find_exactly(types, bare, true);
    type = type ? type : find_unqualified(types, bare, error);
    free(bare);
    if (type) {
        *found = type->entry;
    }
    return type != NULL;
}

bool type_index_define(type_index *types, Dwarf_Die *declared) {
    for (size_t i = 0; i < types->all.count; i++) {
        if (types->all.items[i].entry.addr == declared->addr) {
            const named_type *type = find_exactly(types, types->all.items[i].name, false);
            *declared = type ? type->entry : *declared;
            return type != NULL;
        }
    }
    return false;
}
