// Reads field tables, and the raw numbers and keys that they describe.
#include "values/fields.h"

#include <retick/containers.h>
#include <string.h>

const rtk_type_info *type_info(const rtk_game *game, const rtk_type *type) {
    return rtk_game_find_type(game, type->name);
}

bool is_game_component(const rtk_type_info *info) {
    return info->type->role == RTK_ROLE_COMPONENT && info->in_match && !info->internal;
}

bool can_name_entity(const rtk_game *game, const rtk_type_info *info) {
    for (const rtk_field *field = info->fields; field < info->fields + info->field_count; field++) {
        if (field->values.kind == RTK_KIND_ENTITY || field->keys.kind == RTK_KIND_ENTITY ||
            (field->values.kind == RTK_KIND_STRUCT &&
             can_name_entity(game, type_info(game, field->type)))) {
            return true;
        }
    }
    return false;
}

uint32_t kind_floats(rtk_kind kind) {
    switch (kind) {
    case RTK_KIND_VEC2: return 2;
    case RTK_KIND_VEC3: return 3;
    case RTK_KIND_VEC4:
    case RTK_KIND_QUAT: return 4;
    default: return 0;
    }
}

const char *value_name(const rtk_field *field, uint64_t value, size_t *size) {
    static const char separators[] = " ";
    const char *name = field && field->names ? field->names : "";
    for (uint64_t i = 0;; i++) {
        name += strspn(name, separators);
        *size = strcspn(name, separators);
        if (*size == 0) {
            return NULL;
        }
        if (i == value) {
            return name;
        }
        name += *size;
    }
}

uint64_t value_name_count(const rtk_field *field) {
    uint64_t count = 0;
    for (size_t size = 0; value_name(field, count, &size);) {
        count++;
    }
    return count;
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "an integer's low bytes come first");

uint64_t load_integer(const void *at, rtk_items items) {
    uint64_t value = 0;
    memcpy(&value, at, items.size);
    uint64_t sign = items.kind == RTK_KIND_INT ? UINT64_C(1) << (items.size * 8 - 1) : 0;
    return (value ^ sign) - sign;
}

void store_integer(void *at, uint32_t size, uint64_t value) {
    memcpy(at, &value, size);
}

static rtk_key_ load_key(const uint8_t *key, rtk_items keys) {
    switch (keys.kind) {
    case RTK_KIND_TEXT: return rtk_text_key_((const char *)key);
    case RTK_KIND_INT: return rtk_int_key_((int64_t)load_integer(key, keys));
    case RTK_KIND_PLAYER: return rtk_player_key_((rtk_player){(uint32_t)load_integer(key, keys)});
    case RTK_KIND_ENTITY: {
        rtk_entity entity;
        memcpy(&entity, key, sizeof entity);
        return rtk_entity_key_(entity);
    }
    default: return rtk_uint_key_(load_integer(key, keys));
    }
}

int32_t add_key(const rtk_field *field, uint8_t *container, const uint8_t *key) {
    bool is_map = field->form == RTK_FORM_MAP;
    rtk_items keys = is_map ? field->keys : field->values;
    return rtk_keys_add_((uint32_t *)container, container + keys.offset, field->capacity, keys.size,
                         keys.kind, is_map ? container + field->values.offset : NULL,
                         is_map ? field->values.size : 0, load_key(key, keys));
}
