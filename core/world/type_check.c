// Checking a field table against its struct, and working out what follows from it.
#include "world/bytes.h"
#include "world/hash.h"
#include "world/items.h"
#include "world/keys.h"

#include <retick/dynamic.h>

static bool is_integer(rtk_kind kind) {
    return kind == RTK_KIND_INT || kind == RTK_KIND_UINT;
}

static bool fits_kind(rtk_items items, const rt_type *nested) {
    uint32_t size = items.size;
    switch (items.kind) {
    case RTK_KIND_BOOL: return size == 1;
    case RTK_KIND_INT:
    case RTK_KIND_UINT: return size == 1 || size == 2 || size == 4 || size == 8;
    case RTK_KIND_DOUBLE:
    case RTK_KIND_RANDOM:
    case RTK_KIND_LOCAL_ENTITY: return size == 8;
    case RTK_KIND_ENTITY: return size == sizeof(rtk_entity);
    case RTK_KIND_PLAYER: return size == sizeof(rtk_player);
    case RTK_KIND_REF: return size == sizeof(rtk_ref);
    case RTK_KIND_DYN_TEXT: return size == sizeof(rtk_dyn_text);
    case RTK_KIND_TEXT:
    case RTK_KIND_OPAQUE: return size > 0;
    case RTK_KIND_STRUCT: return nested && size > 0 && size == nested->size;
    default: return size > 0 && size == rt_float_count(items.kind) * sizeof(float);
    }
}

static bool lies_within(const rtk_field *field, rtk_items items) {
    static const uint32_t header_bytes[] = {[RTK_FORM_LIST] = 4, 4, 4, 8};
    if (rtk_is_dynamic(field)) {
        return (unsigned)field->form <= RTK_FORM_GRID && field->size == sizeof(rtk_handle_);
    }
    return (unsigned)field->form <= RTK_FORM_GRID && items.offset >= header_bytes[field->form] &&
           items.offset + (uint64_t)items.size * field->capacity <= field->size;
}

static rtk_status check_layout(const rt_type *type, uint32_t index, rt_errors *errors) {
    const rtk_field *field = &type->info.fields[index];
    const char *name = field->name;
    if (field->values.kind == RTK_KIND_STRUCT && !field->type) {
        return rt_fail(errors, RTK_REFUSED,
                       "%s.%s has a C type that the runtime doesn't know (rule field-types). For "
                       "a struct add .type = RTK_TYPE(...); for an array or a container use "
                       "RTK_ARRAY_FIELD or the like; for plain char use int8_t or uint8_t; for a "
                       "pointer, in local state, use RTK_OPAQUE_FIELD",
                       type->name, name);
    }
    bool keyed = field->form == RTK_FORM_MAP;
    if (!fits_kind(field->values, type->nested[index]) || !lies_within(field, field->values) ||
        (uint64_t)field->offset + field->size > type->size ||
        (keyed && !lies_within(field, field->keys))) {
        return rt_fail(errors, RTK_REFUSED,
                       "%s.%s doesn't have the size of its type (rule field-types). Check its "
                       ".type, and write its entry with RTK_FIELD or the like",
                       type->name, name);
    }
    rtk_items keys = keyed ? field->keys : field->values;
    if ((keyed || field->form == RTK_FORM_SET) &&
        !(rt_is_key_kind(keys.kind) && fits_kind(keys, NULL))) {
        return rt_fail(errors, RTK_REFUSED,
                       "%s.%s has keys that can't be put in order (rule containers). Use "
                       "integers, players, entities or text in a char array",
                       type->name, name);
    }
    return RTK_OK;
}

static rtk_status check_dynamic(const rt_type *type, uint32_t index, rt_errors *errors) {
    const rtk_field *field = &type->info.fields[index];
    if (!rt_holds_dynamic(field, type->nested[index])) {
        return RTK_OK;
    }
    if (type->role == RTK_ROLE_INPUT || type->role == RTK_ROLE_COMMAND) {
        return rt_fail(errors, RTK_REFUSED,
                       "%s.%s has no capacity, but %s takes at most %d bytes (rule "
                       "dynamic-placement). Use RTK_LIST, RTK_SET, RTK_MAP, RTK_GRID or a char "
                       "array, of which only the part in use is sent",
                       type->name, field->name, rt_role_name(type->role),
                       type->role == RTK_ROLE_INPUT ? RTK_MAX_INPUT_BYTES : RTK_MAX_COMMAND_BYTES);
    }
    if (field->initial_value || field->initial != 0) {
        return rt_fail(errors, RTK_REFUSED,
                       "%s.%s has a default, but dynamic containers and text start empty (rule "
                       "dynamic-placement). Fill it where the value is made, or in a handler of "
                       "rtk_started, rtk_spawned or rtk_shown",
                       type->name, field->name);
    }
    uint32_t key_size = field->form == RTK_FORM_SET ? field->values.size : field->keys.size;
    if (rtk_is_dynamic(field) &&
        (field->values.size > RTK_MAX_DYN_ITEM_BYTES || key_size > RTK_MAX_DYN_KEY_BYTES)) {
        return rt_fail(errors, RTK_REFUSED,
                       "%s.%s is past a limit: a dynamic container's items can have up to %d "
                       "bytes, and its keys %d. Make the large parts dynamic too",
                       type->name, field->name, RTK_MAX_DYN_ITEM_BYTES, RTK_MAX_DYN_KEY_BYTES);
    }
    return RTK_OK;
}

static rtk_status check_options(const rt_type *type, const rtk_field *field, rt_errors *errors) {
    rtk_kind kind = field->values.kind;
    const char *wrong = NULL;
    if (field->names && !is_integer(kind)) {
        wrong = ".names is for integers";
    } else if (field->flags & (RTK_VARINT | RTK_ROLES) && !is_integer(kind)) {
        wrong = "RTK_VARINT and RTK_ROLES are for integers";
    } else if (field->bits &&
               (!rt_float_count(kind) || field->bits > 24 || field->min >= field->max)) {
        wrong = ".bits is for a float or a vector with a .min and a .max, and goes up to 24";
    } else if (field->min > field->max) {
        wrong = ".min is above .max";
    } else if (field->initial != 0 && field->form > RTK_FORM_ARRAY) {
        wrong = "a container starts empty unless it has an .initial_value";
    } else if (field->flags & RTK_ROTATION && kind != RTK_KIND_QUAT && kind != RTK_KIND_FLOAT) {
        wrong = "RTK_ROTATION is for a quaternion or a float";
    } else if ((field->flags & RTK_POSITION || field->teleport != 0) &&
               (!rt_float_count(kind) || kind == RTK_KIND_QUAT || field->flags & RTK_ROTATION)) {
        wrong = "RTK_POSITION and .teleport are for a float or a vector";
    }
    if (wrong) {
        return rt_fail(errors, RTK_REFUSED,
                       "%s.%s has an option that doesn't suit it (rule field-types): %s. Change "
                       "the option or the field's type",
                       type->name, field->name, wrong);
    }
    return RTK_OK;
}

static uint32_t item_alignment(rtk_items items, const rt_type *nested) {
    switch (items.kind) {
    case RTK_KIND_STRUCT: return nested ? nested->info.type->alignment : 1;
    case RTK_KIND_TEXT: return 1;
    case RTK_KIND_REF:
    case RTK_KIND_DYN_TEXT: return 8;
    case RTK_KIND_OPAQUE: return items.size & (0 - items.size);
    case RTK_KIND_BOOL:
    case RTK_KIND_INT:
    case RTK_KIND_UINT:
    case RTK_KIND_DOUBLE:
    case RTK_KIND_RANDOM: return items.size;
    default: return 4;
    }
}

// The most that a compiler could have aligned this field to.
static uint32_t field_alignment(const rt_type *type, uint32_t index) {
    const rtk_field *field = &type->info.fields[index];
    uint32_t whole = type->info.type->alignment;
    uint32_t alignment = item_alignment(field->values, type->nested[index]);
    if (field->form == RTK_FORM_MAP && item_alignment(field->keys, NULL) > alignment) {
        alignment = item_alignment(field->keys, NULL);
    }
    if (field->form > RTK_FORM_ARRAY && alignment < 4) {
        alignment = 4;
    }
    alignment = rtk_is_dynamic(field) ? _Alignof(rtk_handle_) : alignment;
    // Only _Alignas makes a struct's alignment exceed 8, and it could be on any field.
    return whole > 8 || alignment > whole ? whole : alignment;
}

static rtk_status check_coverage(const rt_type *type, rt_errors *errors) {
    const rtk_field *fields = type->info.fields;
    uint32_t count = type->info.field_count;
    for (uint32_t before = 0; before <= count; before++) {
        uint32_t start = before < count ? fields[before].offset : type->size;
        uint32_t alignment =
            before < count ? field_alignment(type, before) : type->info.type->alignment;
        uint32_t covered = 0;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t end = fields[i].offset + fields[i].size;
            if (i != before && fields[i].offset <= start && end > start) {
                return rt_fail(errors, RTK_REFUSED,
                               "%s.%s overlaps %s (rule field-types). List each member once, and "
                               "use no unions",
                               type->name, fields[i].name, fields[before].name);
            }
            covered = end <= start && end > covered ? end : covered;
        }
        if (start - covered >= alignment) {
            return rt_fail(errors, RTK_REFUSED,
                           "the table of %s leaves out %u bytes %s%s, more than padding explains "
                           "(rule field-types). Add an RTK_FIELD for each member",
                           type->name, (unsigned)(start - covered),
                           before < count ? "before " : "at the end",
                           before < count ? fields[before].name : "");
        }
    }
    return RTK_OK;
}

static size_t item_encoded_max(rtk_items items, const rt_type *nested) {
    if (items.kind == RTK_KIND_TEXT) {
        return items.size + (items.size > 128 ? 3 : 0); // the length takes the zero's place
    }
    return nested ? nested->encoded_max : items.size;
}

static uint64_t fold_double(uint64_t hash, double value) {
    return rt_hash_fold(hash, rt_load_uint(&value, sizeof value));
}

static uint64_t fold_field(uint64_t hash, const rtk_field *field, const rt_type *nested) {
    // Signedness is left out for named values, as compilers disagree on an enum's.
    rtk_kind kind = field->names ? RTK_KIND_UINT : field->values.kind;
    // The size of a handle depends on the platform.
    uint32_t size = kind == RTK_KIND_DYN_TEXT ? 0 : field->values.size;
    hash = rt_hash_text(hash, field->name);
    hash = rt_hash_text(hash, field->names ? field->names : "");
    hash = rt_hash_fold(hash, (uint64_t)field->form << 32 | field->capacity);
    hash = rt_hash_fold(hash, nested ? nested->digest : (uint64_t)kind << 32 | size);
    hash = rt_hash_fold(hash, (uint64_t)field->keys.kind << 32 | field->keys.size);
    if (field->bits || field->group || field->flags & RTK_VARINT) {
        hash = rt_hash_fold(hash, (uint64_t)field->bits << 32 | (field->flags & RTK_VARINT));
        hash = rt_hash_text(hash, field->group ? field->group : "");
    }
    return fold_double(fold_double(hash, field->min), field->max);
}

static bool is_local_only(rtk_kind kind) {
    return kind == RTK_KIND_LOCAL_ENTITY || kind == RTK_KIND_REF || kind == RTK_KIND_OPAQUE;
}

static void account_for(rt_type *type, const rtk_field *field, const rt_type *nested) {
    rtk_kind kind = field->values.kind;
    // Flat so far means that the encoding's size is also the offset that comes next.
    type->flat &= field->form <= RTK_FORM_ARRAY && field->offset == type->encoded_max &&
                  kind != RTK_KIND_BOOL && kind != RTK_KIND_TEXT && kind != RTK_KIND_DOUBLE &&
                  !is_local_only(kind) && (!nested || nested->flat) && !field->bits &&
                  !(field->flags & RTK_VARINT);
    type->has_dynamic |= rt_holds_dynamic(field, nested);
    type->flat &= !type->has_dynamic;
    type->has_quantized |= nested ? nested->has_quantized : field->bits > 0;
    type->has_double |= nested ? nested->has_double : kind == RTK_KIND_DOUBLE;
    type->has_float |= nested ? nested->has_float : rt_float_count(kind) > 0;
    type->has_random |= nested ? nested->has_random : kind == RTK_KIND_RANDOM;
    type->has_entity |= field->keys.kind == RTK_KIND_ENTITY ||
                        (nested ? nested->has_entity : kind == RTK_KIND_ENTITY);
    if (is_local_only(kind) || is_local_only(field->keys.kind) ||
        (nested && nested->local_only_field)) {
        type->local_only_field = field->name;
    }
    if (nested && nested->depth >= type->depth) {
        type->depth = nested->depth + 1;
    }
    size_t item_max = item_encoded_max(field->values, nested) + item_encoded_max(field->keys, NULL);
    item_max += field->flags & RTK_VARINT ? 1 + field->values.size / 8 : 0;
    size_t count_max = field->capacity < 128 ? 1 : 4;
    type->encoded_max += field->capacity * item_max;
    type->encoded_max += field->form == RTK_FORM_GRID   ? 2 * count_max
                         : field->form > RTK_FORM_ARRAY ? count_max
                                                        : 0;
    type->digest = fold_field(type->digest, field, nested);
}

rtk_status rt_type_analyse(rt_type *type, rt_errors *errors) {
    type->flat = rt_is_little_endian();
    type->digest = rt_hash_text(type->role, type->name);
    for (uint32_t i = 0; i < type->info.field_count; i++) {
        const rtk_field *field = &type->info.fields[i];
        if (check_layout(type, i, errors) || check_dynamic(type, i, errors) ||
            check_options(type, field, errors)) {
            return RTK_REFUSED;
        }
        account_for(type, field, type->nested[i]);
    }
    // The search for NaNs in flat rows goes by aligned words.
    type->flat &= type->encoded_max == type->size &&
                  (!type->has_float || type->info.type->alignment >= sizeof(float));
    return check_coverage(type, errors);
}
