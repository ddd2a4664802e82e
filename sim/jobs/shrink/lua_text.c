// Writes values as Lua source. This is the inverse of how scripts' tables are read.
#include "shrink/lua_text.h"

#include "values/fields.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void lua_write_bytes(FILE *out, const char *text, size_t size) {
    fputc('"', out);
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (byte < ' ' || byte > '~') {
            fprintf(out, "\\x%02x", byte);
        } else {
            fprintf(out, "%s%c", byte == '"' || byte == '\\' ? "\\" : "", byte);
        }
    }
    fputc('"', out);
}

void lua_write_string(FILE *out, const char *text) {
    lua_write_bytes(out, text, strlen(text));
}

bool lua_is_name(const char *text) {
    static const char *const keywords[] = {"and",   "break", "do",       "else", "elseif", "end",
                                           "false", "for",   "function", "goto", "if",     "in",
                                           "local", "nil",   "not",      "or",   "repeat", "return",
                                           "then",  "true",  "until",    "while"};
    bool is_name = *text && !isdigit((unsigned char)*text);
    for (const char *at = text; *at; at++) {
        is_name &= isalnum((unsigned char)*at) || *at == '_';
    }
    for (size_t i = 0; i < RTK_COUNT_(keywords); i++) {
        is_name &= strcmp(keywords[i], text) != 0;
    }
    return is_name;
}

void lua_write_key(FILE *out, const char *name) {
    if (lua_is_name(name)) {
        fprintf(out, "%s = ", name);
    } else {
        fputc('[', out);
        lua_write_string(out, name);
        fputs("] = ", out);
    }
}

typedef struct writer {
    FILE *out;
    const rtk_game *game;
    entity_list *named;
} writer;

// Opens a table, or goes on to its next item.
static void next_item(const writer *w, bool *is_open) {
    fputs(*is_open ? ", " : "{ ", w->out);
    *is_open = true;
}

static void end_table(const writer *w, bool is_open) {
    fputs(is_open ? " }" : "{}", w->out);
}

// Writes the fewest digits that give the same bits. A script's number is a double, which must be
// within the field's range before it is narrowed.
static void write_real(const writer *w, const rtk_field *field, double value, bool is_float) {
    char text[32];
    bool fits = false;
    for (int digits = 6; digits <= 17 && !fits; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        double read = strtod(text, NULL);
        fits = (is_float ? (double)(float)read : read) == value &&
               (!field || field->min >= field->max || (read >= field->min && read <= field->max));
    }
    fputs(value == 0 && signbit(value) ? "-0.0" : text, w->out);
}

static void write_floats(const writer *w, const rtk_field *field, uint32_t count,
                         const uint8_t *at) {
    bool is_open = false;
    for (size_t i = 0; i < count; i++) {
        float value;
        memcpy(&value, at + i * sizeof value, sizeof value);
        if (count > 1) {
            next_item(w, &is_open);
        }
        write_real(w, field, value, true);
    }
    fputs(is_open ? " }" : "", w->out);
}

static void write_integer(const writer *w, const rtk_field *field, rtk_items items,
                          const uint8_t *at) {
    uint64_t value = load_integer(at, items);
    size_t size;
    const char *name = value_name(field, value, &size);
    if (name) {
        lua_write_bytes(w->out, name, size);
    } else if (items.kind == RTK_KIND_INT ? (int64_t)value == INT64_MIN : value > INT64_MAX) {
        fprintf(w->out, "0x%" PRIx64, value); // in decimal, Lua would take it for a float
    } else {
        fprintf(w->out, "%" PRId64, (int64_t)value);
    }
}

void lua_write_entity(FILE *out, entity_list *named, rtk_entity entity) {
    if (rtk_same_entity(entity, (rtk_entity){0})) {
        fputs("false", out);
        return;
    }
    size_t index = 0;
    while (index < named->count && !rtk_same_entity(named->items[index], entity)) {
        index++;
    }
    if (index == named->count) {
        *ARRAY_PUSH(named) = entity;
    }
    fprintf(out, "entities[%zu]", index + 1);
}

static void write_entity(const writer *w, const uint8_t *at, bool is_key) {
    rtk_entity entity;
    memcpy(&entity, at, sizeof entity);
    lua_write_entity(w->out, w->named, entity);
    fputs(is_key && !rtk_same_entity(entity, (rtk_entity){0}) ? ".id" : "", w->out);
}

static void write_struct(const writer *w, const rtk_type *type, const uint8_t *at,
                         const uint8_t *before);

// `field` is NULL for a map's key. `before` is the value that the script will overwrite, or NULL if
// the item is new.
static void write_item(const writer *w, const rtk_field *field, rtk_items items, const uint8_t *at,
                       const uint8_t *before) {
    double wide;
    switch (items.kind) {
    case RTK_KIND_BOOL: fputs(*at ? "true" : "false", w->out); break;
    case RTK_KIND_FLOAT: write_floats(w, field, 1, at); break;
    case RTK_KIND_VEC2:
    case RTK_KIND_VEC3:
    case RTK_KIND_VEC4:
    case RTK_KIND_QUAT: write_floats(w, field, kind_floats(items.kind), at); break;
    case RTK_KIND_DOUBLE:
        memcpy(&wide, at, sizeof wide);
        write_real(w, field, wide, false);
        break;
    case RTK_KIND_ENTITY: write_entity(w, at, !field); break;
    case RTK_KIND_TEXT:
        lua_write_bytes(w->out, (const char *)at, strnlen((const char *)at, items.size));
        break;
    case RTK_KIND_STRUCT:
        if (field) {
            write_struct(w, field->type, at, before);
        }
        break;
    default: write_integer(w, field, items, at);
    }
}

static void write_sequence(const writer *w, const rtk_field *field, const uint8_t *first,
                           uint32_t count, const uint8_t *before) {
    size_t size = field->values.size;
    bool is_open = false;
    bool has_gap = false;
    for (size_t i = 0; i < count; i++) {
        if (before && memcmp(first + i * size, before + i * size, size) == 0) {
            has_gap = true;
            continue;
        }
        next_item(w, &is_open);
        if (has_gap) {
            fprintf(w->out, "[%zu] = ", i + 1);
        }
        write_item(w, field, field->values, first + i * size, before ? before + i * size : NULL);
    }
    end_table(w, is_open);
}

static void write_field(const writer *w, const rtk_field *field, const uint8_t *at,
                        const uint8_t *before) {
    if (field->form == RTK_FORM_SINGLE) {
        write_item(w, field, field->values, at, before);
        return;
    }
    if (field->form == RTK_FORM_ARRAY) {
        write_sequence(w, field, at, field->capacity, field->initial == 0 ? before : NULL);
        return;
    }
    // Inputs and commands have only fixed containers, whose items lie together.
    rtk_extent extent = rtk_field_extent(field, at);
    if (field->form == RTK_FORM_LIST || field->form == RTK_FORM_SET) {
        write_sequence(w, field, rtk_field_item(field, at, 0), extent.count, NULL);
        return;
    }
    bool is_open = false;
    for (uint32_t i = 0; i < (field->form == RTK_FORM_GRID ? extent.height : extent.count); i++) {
        next_item(w, &is_open);
        if (field->form == RTK_FORM_GRID) {
            write_sequence(w, field, rtk_field_item(field, at, i * extent.width), extent.width,
                           NULL);
            continue;
        }
        fputc('[', w->out);
        write_item(w, NULL, field->keys, rtk_field_key(field, at, i), NULL);
        fputs("] = ", w->out);
        write_item(w, field, field->values, rtk_field_item(field, at, i), NULL);
    }
    end_table(w, is_open);
}

// A script can't give a number that is infinite or out of range, even if that is the default.
static bool can_restate_default(const rtk_field *field) {
    bool is_in_range =
        field->min >= field->max || (field->initial >= field->min && field->initial <= field->max);
    return is_in_range && isfinite(field->initial) &&
           (field->form == RTK_FORM_SINGLE || field->initial != 0);
}

static void write_struct(const writer *w, const rtk_type *type, const uint8_t *at,
                         const uint8_t *before) {
    const rtk_type_info *info = type_info(w->game, type);
    before = before ? before : info->defaults;
    bool is_open = false;
    for (const rtk_field *field = info->fields; field < info->fields + info->field_count; field++) {
        if (can_restate_default(field) ||
            memcmp(at + field->offset, before + field->offset, field->size) != 0) {
            next_item(w, &is_open);
            lua_write_key(w->out, field->name);
            write_field(w, field, at + field->offset, before + field->offset);
        }
    }
    end_table(w, is_open);
}

void lua_write_value(FILE *out, entity_list *named, const rtk_game *game, const rtk_type *type,
                     const void *value) {
    write_struct(&(writer){out, game, named}, type, value, NULL);
}
