// Reading field tables, and giving values their defaults.
#include "world/type.h"

#include "world/bytes.h"

#include <retick/containers.h>

bool rt_read_field(const rtk_type *type, uint32_t index, rtk_field *field) {
    const rtk_field *table = type->fields ? type->fields(type) : NULL;
    if (!table) {
        return false;
    }
    // The table's stride is the size that rtk_field had when the game was compiled.
    return rt_copy_desc(field, sizeof *field, (const char *)table + index * table->struct_size);
}

uint32_t rt_float_count(rtk_kind kind) {
    switch (kind) {
    case RTK_KIND_FLOAT: return 1;
    case RTK_KIND_VEC2: return 2;
    case RTK_KIND_VEC3: return 3;
    case RTK_KIND_VEC4:
    case RTK_KIND_QUAT: return 4;
    default: return 0;
    }
}

size_t rt_text_length(const void *text, size_t size) {
    const char *end = memchr(text, 0, size - 1);
    return end ? (size_t)(end - (const char *)text) : size - 1;
}

bool rt_value_name(const char *names, uint64_t index, const char **word, size_t *size) {
    static const char separators[] = " ,\t\r\n";
    for (names += strspn(names, separators); *names; names += strspn(names, separators)) {
        size_t length = strcspn(names, separators);
        if (index-- == 0) {
            *word = names;
            *size = length;
            return true;
        }
        names += length;
    }
    return false;
}

bool rt_same_layout(const rt_type *a, const rt_type *b) {
    bool same = a && b && a->digest == b->digest && a->size == b->size;
    for (uint32_t i = 0; same && i < a->info.field_count; i++) {
        same = a->info.fields[i].offset == b->info.fields[i].offset &&
               (!a->nested[i] || rt_same_layout(a->nested[i], b->nested[i]));
    }
    return same;
}

const char *rt_role_name(rtk_role role) {
    switch (role) {
    case RTK_ROLE_STRUCT: return "a plain struct";
    case RTK_ROLE_COMPONENT: return "a component";
    case RTK_ROLE_SINGLETON: return "a singleton of the match";
    case RTK_ROLE_INPUT: return "an input";
    case RTK_ROLE_EVENT: return "an event of the match";
    case RTK_ROLE_COMMAND: return "a command";
    case RTK_ROLE_LOCAL_FIELDS: return "a set of local fields";
    case RTK_ROLE_LOCAL_SINGLETON: return "a local singleton";
    case RTK_ROLE_LOCAL_EVENT: return "a local event";
    }
    return "of no known role";
}

static void set_defaults(const rtk_type *type, uint8_t *value, const uint8_t *constructed);

bool rt_is_zero(const uint8_t *bytes, size_t size) {
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

// `constructed` is the item as C++ initializes it, or NULL.
static void set_item_default(const rtk_field *field, uint8_t *item, const uint8_t *constructed) {
    rtk_kind kind = field->values.kind;
    if (kind == RTK_KIND_STRUCT && field->type) {
        set_defaults(field->type, item, constructed);
    } else if (constructed && !rt_is_zero(constructed, field->values.size)) {
        memcpy(item, constructed, field->values.size);
    } else if (kind == RTK_KIND_QUAT) {
        memcpy(item, &(rtk_quat){0, 0, 0, 1}, sizeof(rtk_quat));
    } else if (kind == RTK_KIND_DOUBLE) {
        memcpy(item, &field->initial, sizeof(double));
    } else if (kind == RTK_KIND_BOOL) {
        rt_store_uint(item, field->initial != 0, field->values.size);
    } else if (kind == RTK_KIND_INT || kind == RTK_KIND_UINT) {
        rt_store_uint(item, (uint64_t)rtk_to_int64(field->initial), field->values.size);
    } else {
        for (uint32_t i = 0; i < rt_float_count(kind); i++) {
            memcpy(item + i * sizeof(float), &(float){(float)field->initial}, sizeof(float));
        }
    }
}

void rt_set_field_default(const rtk_field *field, uint8_t *value, const uint8_t *constructed) {
    uint8_t *at = value + field->offset;
    const uint8_t *whole = constructed ? constructed : field->constructed;
    const uint8_t *made = whole ? whole + field->offset : NULL;
    // The table's .initial beats the member's own initializer, but not an outer struct's.
    const uint8_t *own = field->constructed;
    if (made && own && field->initial != 0 && !memcmp(made, own + field->offset, field->size)) {
        made = NULL;
    }
    if (field->initial_value && field->form == RTK_FORM_SINGLE &&
        field->values.kind == RTK_KIND_TEXT) {
        // A string literal is shorter than the array.
        rtk_text_format((char *)at, field->size, "%s", (const char *)field->initial_value);
    } else if (field->initial_value) {
        memcpy(at, field->initial_value, field->size);
    } else if (made && field->form > RTK_FORM_ARRAY && rt_item_count(field, made) > 0) {
        memcpy(at, made, field->size);
    } else {
        for (uint32_t item = 0; item < rt_item_count(field, at); item++) {
            size_t offset = field->values.offset + (size_t)item * field->values.size;
            set_item_default(field, at + offset, made ? made + offset : NULL);
        }
    }
}

static void set_defaults(const rtk_type *type, uint8_t *value, const uint8_t *constructed) {
    if (type->size == 0) {
        return;
    }
    memset(value, 0, type->size);
    rtk_field field;
    for (uint32_t i = 0; rt_read_field(type, i, &field); i++) {
        rt_set_field_default(&field, value, constructed);
    }
}

void rtk_set_defaults(const rtk_type *type, void *value) {
    set_defaults(type, value, NULL);
}
