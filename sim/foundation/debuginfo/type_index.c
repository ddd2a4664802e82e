// Searches the named types of each module in turn, and explains why a name wasn't found.
#include "debuginfo/type_index.h"

#include "base/suggest.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void type_index_add(type_index *types, debug_module *module) {
    for (size_t i = 0; i < types->modules.count; i++) {
        if (types->modules.items[i] == module) {
            return;
        }
    }
    *ARRAY_PUSH(&types->modules) = debug_module_share(module);
}

void type_index_free(type_index *types) {
    for (size_t i = 0; i < types->modules.count; i++) {
        debug_module_close(types->modules.items[i]);
    }
    free((void *)types->modules.items);
}

static const entry_index *entries_of(const type_index *types, size_t module) {
    return debug_module_entries(types->modules.items[module]);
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

static bool is_defined(const named_type *name) {
    return name->definition.addr || name->alias.addr;
}

// A typedef may have the name of another struct. Then the one that comes first is meant.
static Dwarf_Die entry_of(const named_type *name) {
    bool is_alias =
        name->alias.addr && (!name->definition.addr || name->alias.addr < name->definition.addr);
    return is_alias ? name->alias : name->definition;
}

static bool find_exactly(const type_index *types, const char *name, bool with_typedefs,
                         Dwarf_Die *found) {
    for (size_t i = 0; i < types->modules.count; i++) {
        const named_type *type = entry_index_find(entries_of(types, i), name);
        if (type && (with_typedefs ? is_defined(type) : type->definition.addr != NULL)) {
            *found = with_typedefs ? entry_of(type) : type->definition;
            return true;
        }
    }
    return false;
}

bool type_index_find_definition(const type_index *types, const char *name, Dwarf_Die *found) {
    return find_exactly(types, name, false, found);
}

const char *type_index_name_of(const type_index *types, Dwarf_Die *entry) {
    const char *name = NULL;
    for (size_t i = 0; i < types->modules.count && !name; i++) {
        name = entry_index_name_of(entries_of(types, i), entry);
    }
    return name;
}

static char *explain_unreadable(const type_index *types, const char *name) {
    for (size_t i = 0; i < types->modules.count; i++) {
        const char *path = debug_module_debug_path(types->modules.items[i]);
        const char *problem = debug_info_problem(path);
        if (problem) {
            return must_format("the type \"%s\" can't be found: %s %s", name, path, problem);
        }
    }
    if (types->modules.count == 0 || entries_of(types, 0)->names.count == 0) {
        return must_format("the game has no debug information on \"%s\": compile it with -g, and "
                           "don't strip it",
                           name);
    }
    return NULL;
}

static char *explain_missing_type(const type_index *types, const char *name) {
    char *text = explain_unreadable(types, name);
    text_list names = {0};
    for (size_t i = 0; i < types->modules.count && !text; i++) {
        const entry_index *entries = entries_of(types, i);
        if (entry_index_find(entries, name)) {
            text = must_format("the debug information only declares \"%s\": compile the file that "
                               "defines it with -g",
                               name);
        }
        for (size_t j = 0; j < entries->names.count; j++) {
            const char *whole = entries->names.items[j].text, *colon = strrchr(whole, ':');
            if (is_defined(&entries->names.items[j])) {
                bool is_plain = colon && !strchr(name, ':') && !strchr(whole, '<');
                *ARRAY_PUSH(&names) = is_plain ? colon + 1 : whole;
            }
        }
    }
    text = text ? text : suggest_name("type", name, names.items, names.count);
    free((void *)names.items);
    return text;
}

static bool ends_with_name(const char *whole, const char *name) {
    char *bare = without_spaces(must_copy(whole));
    size_t start = strlen(bare) > strlen(name) ? strlen(bare) - strlen(name) : 0;
    bool matches = start && bare[start - 1] == ':' && strcmp(bare + start, name) == 0;
    free(bare);
    return matches;
}

// Finds a type whose name was given without its namespaces.
static const named_type *find_unqualified(const type_index *types, const char *name, char **error) {
    const named_type *found = NULL;
    for (size_t i = 0; i < types->modules.count; i++) {
        const entry_index *entries = entries_of(types, i);
        for (size_t j = 0; j < entries->names.count; j++) {
            const named_type *type = &entries->names.items[j];
            if (!is_defined(type) || !ends_with_name(type->text, name)) {
                continue;
            }
            if (found && strcmp(found->text, type->text) != 0) {
                *error = must_format("the name \"%s\" is ambiguous: it could be \"%s\" or \"%s\"",
                                     name, found->text, type->text);
                return NULL;
            }
            found = found ? found : type;
        }
    }
    *error = found ? NULL : explain_missing_type(types, name);
    return found;
}

bool type_index_find(const type_index *types, const char *name, Dwarf_Die *found, char **error) {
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
    bool is_found = (has_keyword && find_exactly(types, bare, false, found)) ||
                    find_exactly(types, bare, true, found);
    const named_type *unqualified = is_found ? NULL : find_unqualified(types, bare, error);
    free(bare);
    if (unqualified) {
        *found = entry_of(unqualified);
    }
    return is_found || unqualified;
}
