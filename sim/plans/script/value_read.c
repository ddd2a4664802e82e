// Turns a game's values into Lua tables.
#include "script/values.h"

#include "script/tables.h"
#include "values/fields.h"

#include <string.h>

enum {
    MOST_EMPTY_ROWS = 1 << 16 // a grid with no cells can have any height
};

void push_vector(lua_State *L, const void *floats, uint32_t count) {
    static const char *const axes[] = {"x", "y", "z", "w"};
    float values[4];
    memcpy(values, floats, count * sizeof(float));
    lua_createtable(L, 0, (int)count);
    for (uint32_t i = 0; i < count && i < 4; i++) {
        set_number(L, axes[i], values[i]);
    }
    make_record(L, "vector");
}

void push_entity(lua_State *L, rtk_entity entity, bool local, int entity_maker) {
    if (rtk_same_entity(entity, (rtk_entity){0})) {
        lua_pushboolean(L, false);
        return;
    }
    lua_pushvalue(L, entity_maker);
    lua_pushstring(L, format_entity_id(entity, local).text);
    lua_call(L, 1, 1);
}

// A local entity is laid out as the start of a match entity, and a reference starts with one.
static rtk_entity load_entity(const uint8_t *at, rtk_items items) {
    rtk_entity entity = {0};
    memcpy(&entity, at, items.size < sizeof entity ? items.size : sizeof entity);
    return entity;
}

static void push_integer(lua_State *L, const rtk_field *field, rtk_items items, const uint8_t *at) {
    uint64_t value = load_integer(at, items);
    size_t size = 0;
    const char *name = value_name(field, value, &size);
    if (name) {
        lua_pushlstring(L, name, size);
    } else {
        lua_pushinteger(L, (lua_Integer)value);
    }
}

static void push_real(lua_State *L, rtk_kind kind, const uint8_t *at) {
    float narrow = 0;
    double wide = 0;
    if (kind == RTK_KIND_FLOAT) {
        memcpy(&narrow, at, sizeof narrow);
        wide = narrow;
    } else {
        memcpy(&wide, at, sizeof wide);
    }
    lua_pushnumber(L, wide);
}

// `field` is NULL for a map's key, to which the field's options don't apply.
static void push_item(lua_State *L, const rtk_field *field, rtk_items items, const uint8_t *at,
                      int entity_maker) {
    switch (items.kind) {
    case RTK_KIND_BOOL: lua_pushboolean(L, *at != 0); break;
    case RTK_KIND_INT:
    case RTK_KIND_UINT: push_integer(L, field, items, at); break;
    case RTK_KIND_PLAYER:
    case RTK_KIND_RANDOM: push_integer(L, NULL, items, at); break;
    case RTK_KIND_FLOAT:
    case RTK_KIND_DOUBLE: push_real(L, items.kind, at); break;
    case RTK_KIND_VEC2:
    case RTK_KIND_VEC3:
    case RTK_KIND_VEC4:
    case RTK_KIND_QUAT: push_vector(L, at, kind_floats(items.kind)); break;
    case RTK_KIND_ENTITY:
    case RTK_KIND_REF:
    case RTK_KIND_LOCAL_ENTITY:
        push_entity(L, load_entity(at, items), items.kind == RTK_KIND_LOCAL_ENTITY, entity_maker);
        break;
    case RTK_KIND_TEXT:
    case RTK_KIND_DYN_TEXT: {
        rtk_bytes text = rtk_item_text(items, at);
        lua_pushlstring(L, (const char *)text.data, text.size);
        break;
    }
    default: lua_pushlstring(L, (const char *)at, items.size); break;
    }
}

static void push_element(lua_State *L, const rtk_field *field, const uint8_t *container,
                         uint32_t index, int entity_maker) {
    const uint8_t *at = rtk_field_item(field, container, index);
    if (field->values.kind == RTK_KIND_STRUCT) {
        push_value(L, field->type, at, entity_maker);
    } else {
        push_item(L, field, field->values, at, entity_maker);
    }
}

static void push_sequence(lua_State *L, const rtk_field *field, const uint8_t *container,
                          uint32_t first, uint32_t count, int entity_maker) {
    lua_createtable(L, (int)count, 0);
    for (uint32_t i = 0; i < count; i++) {
        push_element(L, field, container, first + i, entity_maker);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
}

static void push_map(lua_State *L, const rtk_field *field, const uint8_t *map, int entity_maker) {
    rtk_items keys = field->keys;
    lua_newtable(L);
    for (uint32_t i = 0; i < rtk_field_extent(field, map).count; i++) {
        const uint8_t *key = rtk_field_key(field, map, i);
        if (keys.kind == RTK_KIND_ENTITY || keys.kind == RTK_KIND_LOCAL_ENTITY) {
            bool is_local = keys.kind == RTK_KIND_LOCAL_ENTITY;
            lua_pushstring(L, format_entity_id(load_entity(key, keys), is_local).text);
        } else {
            push_item(L, NULL, keys, key, entity_maker);
        }
        push_element(L, field, map, i, entity_maker);
        lua_rawset(L, -3);
    }
}

static void push_grid(lua_State *L, const rtk_field *field, const uint8_t *grid, int entity_maker) {
    rtk_extent extent = rtk_field_extent(field, grid);
    uint32_t width = extent.width, height = extent.height;
    uint32_t rows = width || height < MOST_EMPTY_ROWS ? height : MOST_EMPTY_ROWS;
    lua_createtable(L, (int)rows, 2);
    set_integer(L, "width", width);
    set_integer(L, "height", height);
    for (uint32_t y = 0; y < rows; y++) {
        push_sequence(L, field, grid, y * width, width, entity_maker);
        lua_rawseti(L, -2, (lua_Integer)y + 1);
    }
    make_record(L, "grid");
}

static void push_field(lua_State *L, const rtk_field *field, const uint8_t *at, int entity_maker) {
    switch (field->form) {
    case RTK_FORM_SINGLE: push_element(L, field, at, 0, entity_maker); break;
    case RTK_FORM_ARRAY:
    case RTK_FORM_LIST:
    case RTK_FORM_SET:
        push_sequence(L, field, at, 0, rtk_field_extent(field, at).count, entity_maker);
        break;
    case RTK_FORM_MAP: push_map(L, field, at, entity_maker); break;
    case RTK_FORM_GRID: push_grid(L, field, at, entity_maker); break;
    }
}

void push_value(lua_State *L, const rtk_type *type, const void *value, int entity_maker) {
    const rtk_type_info *info = type_info(game_of(L), type);
    luaL_checkstack(L, 10, NULL);
    lua_newtable(L);
    for (uint32_t i = 0; info && value && i < info->field_count; i++) {
        const rtk_field *field = &info->fields[i];
        push_field(L, field, (const uint8_t *)value + field->offset, entity_maker);
        lua_setfield(L, -2, field->name);
    }
    make_record(L, type->name);
}
