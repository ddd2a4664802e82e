// Reads the text of an initializer, which the compiler has accepted, to give the members that it
// leaves out their defaults. Where the text leaves any doubt, a member counts as written.
#include "world/type.h"

#include <retick/defaults.h>

#include <string.h>

typedef enum mention {
    OMITTED,
    PARTLY_WRITTEN,
    WRITTEN
} mention;

// The way from the whole value to one field.
typedef struct member_path {
    struct {
        const rtk_type *type;
        const char *name;
        uint32_t offset;
    } steps[RTK_MAX_NESTING + 1];
    uint32_t length;
    bool is_cpp;
    bool is_zero; // the field's bytes
} member_path;

// ---- Tokens

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_in_word(char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
           (unsigned char)c >= 0x80;
}

static const char *skip_spaces(const char *at) {
    return at + strspn(at, " ");
}

static const char *skip_token(const char *at) {
    char first = *at++;
    if (first == '"' || first == '\'') {
        while (*at && *at != first) {
            at += *at == '\\' && at[1] ? 2 : 1;
        }
        return *at ? at + 1 : at;
    }
    // A quote in a number only separates its digits.
    while (is_in_word(first) && (is_in_word(*at) || (is_digit(first) && *at == '\''))) {
        at++;
    }
    return at;
}

// The start of the list's next item, or else the list's end.
static const char *skip_item(const char *at) {
    for (uint32_t depth = 0; *at && (depth > 0 || *at != '}'); at = skip_token(at)) {
        if (depth == 0 && *at == ',') {
            return skip_spaces(at + 1);
        }
        depth += *at == '(' || *at == '[' || *at == '{';
        depth -= *at == ')' || *at == ']' || *at == '}';
    }
    return at;
}

// ---- Lists

static mention find_in_list(const char *list, const member_path *path, uint32_t step);

// `value` initializes the member that the path's first steps lead to.
static mention find_in_value(const char *value, const member_path *path, uint32_t steps_taken) {
    if (*value != '{') {
        return WRITTEN;
    }
    const char *list = skip_spaces(value + 1);
    if (*list == '0' && *skip_spaces(list + 1) == '}') {
        return WRITTEN;
    }
    return steps_taken == path->length ? PARTLY_WRITTEN : find_in_list(list, path, steps_taken);
}

// `at` is the dot that begins a designator.
static mention find_by_name(const char *at, const member_path *path, uint32_t step) {
    if (step == path->length) {
        return PARTLY_WRITTEN;
    }
    // A table's entry can itself be a path, such as "inner.x" or "pair[0]".
    const char *name = path->steps[step].name;
    at = skip_spaces(at + 1);
    while (*name && *name != '[' && *name == *at) {
        name++;
        at++;
    }
    if (is_in_word(*at) || is_in_word(*name)) {
        return OMITTED;
    }
    at = skip_spaces(at);
    if (*name || *at == '[') {
        return WRITTEN;
    }
    return *at == '.' ? find_by_name(at, path, step + 1)
                      : find_in_value(skip_spaces(at + (*at == '=')), path, step + 1);
}

// How many members come before this one. An entry that is a path may share its member with others.
static uint32_t position_of(const member_path *path, uint32_t step, bool *is_certain) {
    uint32_t position = 0;
    rtk_field field;
    for (uint32_t i = 0; rt_read_field(path->steps[step].type, i, &field); i++) {
        position += field.offset < path->steps[step].offset;
        *is_certain = *is_certain && !strpbrk(field.name, ".[");
    }
    return position;
}

static mention find_by_position(const char *list, const member_path *path, uint32_t step) {
    bool is_certain = true;
    uint32_t position = position_of(path, step, &is_certain);
    for (const char *item = list; is_certain && *item && *item != '}'; item = skip_item(item)) {
        if (*item == '.' && !is_digit(item[1])) {
            return WRITTEN;
        }
        if (position-- == 0) {
            return find_in_value(item, path, step + 1);
        }
    }
    return is_certain && (path->is_zero || path->is_cpp) ? OMITTED : WRITTEN;
}

static mention find_in_list(const char *list, const member_path *path, uint32_t step) {
    mention found = OMITTED;
    for (const char *item = list; *item && *item != '}'; item = skip_item(item)) {
        mention next = OMITTED;
        if (*item == '.' && !is_digit(item[1])) {
            next = find_by_name(item, path, step);
        } else if (item == list) {
            return find_by_position(list, path, step);
        } else if (!path->is_cpp) { // where the comma was between a template's arguments
            next = WRITTEN;
        }
        found = next > found ? next : found;
    }
    return found;
}

// ---- Values

static bool may_have_default(const rtk_field *field) {
    return field->initial != 0 || field->initial_value || field->values.kind == RTK_KIND_QUAT ||
           field->values.kind == RTK_KIND_STRUCT;
}

static void fill(const char *list, member_path *path, const rtk_type *type, uint8_t *value) {
    uint32_t step = path->length++;
    rtk_field field;
    for (uint32_t i = 0; step < RTK_COUNT_(path->steps) && rt_read_field(type, i, &field); i++) {
        if (!may_have_default(&field)) {
            continue;
        }
        path->steps[step].type = type;
        path->steps[step].name = field.name;
        path->steps[step].offset = field.offset;
        path->is_zero = rt_is_zero(value + field.offset, field.size);
        mention found = find_in_list(list, path, 0);
        if (found == OMITTED) {
            memset(value + field.offset, 0, field.size);
            rt_set_field_default(&field, value, NULL);
        } else if (found == PARTLY_WRITTEN && field.form == RTK_FORM_SINGLE && field.type) {
            fill(list, path, field.type, value + field.offset);
        }
    }
    path->length--;
}

const void *rtk_fill_omitted_(const rtk_type *type, void *value, const char *initializer,
                              bool is_cpp) {
    member_path path;
    path.length = 0;
    path.is_cpp = is_cpp;
    fill(skip_spaces(initializer), &path, type, value);
    return value;
}
