// Turns Lua tables into a game's values, and says which field is wrong when one is.
#include "script/values.h"

#include "script/modules.h"
#include "script/tables.h"
#include "values/fields.h"

#include <float.h>
#include <math.h>
#include <retick/dynamic.h>
#include <string.h>

// Each function here takes the Lua value on top of the stack, and may leave more above it.
typedef struct writer {
    lua_State *L;
    // A pattern is only validated. It may contain functions, and values that are out of range.
    bool pattern;
} writer;

static void write_struct(const writer *w, const rtk_type *type, uint8_t *at, const char *path);

_Noreturn static void refuse_value(lua_State *L, const char *path, const char *wanted) {
    modules_push(L, "show");
    lua_pushvalue(L, -2);
    lua_call(L, 1, 1);
    refuse(L, "%s takes %s, not %s", path, wanted, lua_tostring(L, -1));
}

// Entities and machines are tables too, but aren't made of fields.
static void require_table(lua_State *L, const char *path, const char *wanted) {
    int top = lua_gettop(L);
    if (!lua_istable(L, top) || luaL_getmetafield(L, top, "__object") != LUA_TNIL) {
        lua_settop(L, top);
        refuse_value(L, path, wanted);
    }
}

static bool is_predicate(const writer *w) {
    return w->pattern && lua_isfunction(w->L, -1);
}

static void check_range(const writer *w, const rtk_field *field, double value, const char *path) {
    if (!w->pattern && field && field->min < field->max &&
        (value < field->min || value > field->max)) {
        refuse(w->L, "%s is %.14g, outside its range of %.14g to %.14g", path, value, field->min,
               field->max);
    }
}

static lua_Integer find_named_value(lua_State *L, const rtk_field *field, const char *path) {
    const char *wanted = lua_tostring(L, -1);
    lua_newtable(L);
    size_t size = 0;
    const char *name = NULL;
    for (uint64_t value = 0; (name = value_name(field, value, &size)); value++) {
        if (strlen(wanted) == size && memcmp(wanted, name, size) == 0) {
            return (lua_Integer)value;
        }
        lua_pushlstring(L, name, size);
        append(L);
    }
    const char *what = lua_pushfstring(L, "%s value", path);
    refuse_unknown(L, what, wanted, -2);
}

static void write_integer(const writer *w, const rtk_field *field, rtk_items items, uint8_t *at,
                          const char *path) {
    lua_State *L = w->L;
    bool named = field && field->names;
    if (named && lua_type(L, -1) == LUA_TSTRING) {
        store_integer(at, items.size, (uint64_t)find_named_value(L, field, path));
        return;
    }
    int whole = 0;
    lua_Integer value = lua_type(L, -1) == LUA_TNUMBER ? lua_tointegerx(L, -1, &whole) : 0;
    if (!whole) {
        refuse_value(L, path, named ? "a name or a whole number" : "a whole number");
    }
    size_t size = 0;
    const char *name = value_name(field, (uint64_t)value, &size);
    if (w->pattern && name) {
        refuse(L, "%s is compared by name: write \"%.*s\" for %lld", path, (int)size, name, value);
    }
    store_integer(at, items.size, (uint64_t)value);
    bool is_signed = items.kind == RTK_KIND_INT;
    if (load_integer(at, items) != (uint64_t)value) {
        refuse(L, "%s is %lld, which doesn't fit its %u %s bits", path, value, items.size * 8,
               is_signed ? "signed" : "unsigned");
    }
    check_range(w, field, is_signed ? (double)value : (double)(uint64_t)value, path);
}

static void write_real(const writer *w, const rtk_field *field, rtk_kind kind, uint8_t *at,
                       const char *path) {
    if (lua_type(w->L, -1) != LUA_TNUMBER) {
        refuse_value(w->L, path, "a number");
    }
    double wide = lua_tonumber(w->L, -1);
    if (w->pattern) {
        return;
    }
    if (!(fabs(wide) <= (kind == RTK_KIND_FLOAT ? FLT_MAX : DBL_MAX))) {
        refuse_value(w->L, path, "a finite number");
    }
    check_range(w, field, wide, path);
    if (kind == RTK_KIND_FLOAT) {
        float narrow = (float)wide;
        memcpy(at, &narrow, sizeof narrow);
    } else {
        memcpy(at, &wide, sizeof wide);
    }
}

static void write_vector(const writer *w, const rtk_field *field, uint32_t count, uint8_t *at,
                         const char *path) {
    static const char axes[] = "xyzw";
    lua_State *L = w->L;
    require_table(L, path, "a vector such as { x = 1, y = 0 }");
    int table = lua_gettop(L);
    push_sorted_keys(L, table);
    for (lua_Integer i = 1; lua_rawgeti(L, table + 1, i) != LUA_TNIL; i++) {
        lua_Integer axis = lua_isinteger(L, -1) ? lua_tointeger(L, -1) - 1 : -1;
        if (lua_type(L, -1) == LUA_TSTRING && lua_rawlen(L, -1) == 1) {
            axis = (lua_Integer)strcspn(axes, lua_tostring(L, -1));
        }
        if (axis < 0 || axis >= count) {
            refuse(L, "%s has no axis \"%s\"; it has %.*s", path, luaL_tolstring(L, -1, NULL),
                   (int)count * 3 - 2, "x, y, z, w");
        }
        const char *axis_path = lua_pushfstring(L, "%s.%c", path, axes[axis]);
        lua_pushvalue(L, -2);
        lua_rawget(L, table);
        if (!is_predicate(w)) {
            write_real(w, field, RTK_KIND_FLOAT, at + (size_t)axis * sizeof(float), axis_path);
        }
        lua_settop(L, table + 1);
    }
}

static void write_entity(lua_State *L, uint8_t *at, const char *path) {
    int top = lua_gettop(L);
    rtk_entity entity = {0};
    if (lua_toboolean(L, top)) {
        luaL_callmeta(L, top, "__id");
        if (lua_type(L, -1) != LUA_TSTRING || !parse_entity_id(lua_tostring(L, -1), &entity)) {
            lua_settop(L, top);
            refuse_value(L, path, "a match entity or false");
        }
        literal_ids_note_use(&context_of(L)->monitor.ids, entity);
    }
    memcpy(at, &entity, sizeof entity);
}

// Without `at`, any length will do.
static void write_text(lua_State *L, uint32_t capacity, uint8_t *at, const char *path) {
    size_t size = 0;
    const char *text = lua_type(L, -1) == LUA_TSTRING ? lua_tolstring(L, -1, &size) : NULL;
    if (!text || strlen(text) != size) {
        refuse_value(L, path, "text");
    }
    if (!at) {
        return;
    }
    if (size >= capacity) {
        refuse(L, "%s holds at most %u bytes of text, not %zu", path, capacity - 1, size);
    }
    memset(at, 0, capacity);
    memcpy(at, text, size + 1);
}

// `field` is NULL for a map's key, to which the field's options don't apply.
static void write_item(const writer *w, const rtk_field *field, rtk_items items, uint8_t *at,
                       const char *path) {
    lua_State *L = w->L;
    if (is_predicate(w)) {
        return;
    }
    switch (items.kind) {
    case RTK_KIND_BOOL:
        if (!lua_isboolean(L, -1)) {
            refuse_value(L, path, "true or false");
        }
        *at = (uint8_t)lua_toboolean(L, -1);
        break;
    case RTK_KIND_INT:
    case RTK_KIND_UINT: write_integer(w, field, items, at, path); break;
    case RTK_KIND_PLAYER:
    case RTK_KIND_RANDOM:
        luaL_callmeta(L, -1, "__player");
        write_integer(w, NULL, items, at, path);
        break;
    case RTK_KIND_FLOAT:
    case RTK_KIND_DOUBLE: write_real(w, field, items.kind, at, path); break;
    case RTK_KIND_VEC2:
    case RTK_KIND_VEC3:
    case RTK_KIND_VEC4:
    case RTK_KIND_QUAT: write_vector(w, field, kind_floats(items.kind), at, path); break;
    case RTK_KIND_ENTITY:
        if (!w->pattern) {
            write_entity(L, at, path);
        }
        break;
    case RTK_KIND_TEXT: write_text(L, items.size, at, path); break;
    case RTK_KIND_DYN_TEXT: write_text(L, 0, NULL, path); break;
    case RTK_KIND_STRUCT:
        if (field) {
            write_struct(w, field->type, at, path);
        }
        break;
    default: break; // only local state has the rest, and scripts only read that
    }
}

static uint8_t *element(const rtk_field *field, uint8_t *container, size_t index) {
    return container + field->values.offset + index * field->values.size;
}

static void reset_element(lua_State *L, const rtk_field *field, uint8_t *at) {
    if (field->values.kind == RTK_KIND_STRUCT) {
        memcpy(at, type_info(game_of(L), field->type)->defaults, field->values.size);
    } else {
        memset(at, 0, field->values.size);
    }
}

// Returns the highest index. An array may have gaps, which keep their defaults; so may a pattern.
static uint32_t write_sequence(const writer *w, const rtk_field *field, uint8_t *first,
                               uint32_t capacity, const char *path) {
    lua_State *L = w->L;
    require_table(L, path, "a list");
    int table = lua_gettop(L);
    push_sorted_keys(L, table);
    lua_Integer index = 0;
    for (lua_Integer i = 1; lua_rawgeti(L, table + 1, i) != LUA_TNIL; i++) {
        index = lua_isinteger(L, -1) ? lua_tointeger(L, -1) : 0;
        if (index < 1 || (index != i && field->form != RTK_FORM_ARRAY && !w->pattern)) {
            lua_settop(L, table);
            refuse_value(L, path, "a list, numbered from 1");
        }
        if (index > capacity) {
            refuse(L, "%s holds at most %u items", path, capacity);
        }
        uint8_t *at = first + (w->pattern ? 0 : (size_t)(index - 1) * field->values.size);
        if (field->form != RTK_FORM_ARRAY) {
            reset_element(L, field, at);
        }
        const char *item = lua_pushfstring(L, "%s[%I]", path, index);
        lua_rawgeti(L, table, index);
        write_item(w, field, field->values, at, item);
        lua_settop(L, table + 1);
    }
    return (uint32_t)index;
}

static void write_set(const writer *w, const rtk_field *field, uint8_t *set, const char *path) {
    size_t room = w->pattern ? 1 : field->capacity;
    uint8_t *given = lua_newuserdatauv(w->L, room * field->values.size, 0);
    lua_pushvalue(w->L, -2);
    uint32_t count = write_sequence(w, field, given, field->capacity, path);
    memset(set, 0, field->size);
    for (size_t i = 0; i < count && !w->pattern; i++) {
        add_key(field, set, given + i * field->values.size);
    }
}

static void write_map(const writer *w, const rtk_field *field, uint8_t *map, const char *path) {
    lua_State *L = w->L;
    require_table(L, path, "a table");
    int table = lua_gettop(L);
    push_sorted_keys(L, table);
    uint8_t *key = lua_newuserdatauv(L, field->keys.size, 0);
    const char *key_path = lua_pushfstring(L, "a key of %s", path);
    int top = lua_gettop(L);
    memset(map, 0, field->size);
    for (lua_Integer i = 1; lua_rawgeti(L, table + 1, i) != LUA_TNIL; i++) {
        write_item(w, NULL, field->keys, key, key_path);
        int32_t index = w->pattern ? 0 : add_key(field, map, key);
        if (index < 0) {
            refuse(L, "%s holds at most %u items", path, field->capacity);
        }
        const char *item = lua_pushfstring(L, "%s[%s]", path, luaL_tolstring(L, top + 1, NULL));
        lua_pushvalue(L, top + 1);
        lua_rawget(L, table);
        reset_element(L, field, element(field, map, (size_t)index));
        write_item(w, field, field->values, element(field, map, (size_t)index), item);
        lua_settop(L, top);
    }
}

// A grid's size comes from its rows. Any `width` and `height`, as in a grid that was read, are
// ignored.
static void write_grid(const writer *w, const rtk_field *field, uint8_t *grid, const char *path) {
    lua_State *L = w->L;
    require_table(L, path, "a list of rows");
    int table = lua_gettop(L);
    uint32_t size[2] = {0, 0};
    memset(grid, 0, field->size);
    for (; lua_rawgeti(L, table, (lua_Integer)size[1] + 1) != LUA_TNIL; size[1]++) {
        uint32_t used = w->pattern ? 0 : size[0] * size[1];
        if (lua_istable(L, -1) && lua_rawlen(L, -1) > field->capacity - used) {
            refuse(L, "%s holds at most %u cells", path, field->capacity);
        }
        const char *row = lua_pushfstring(L, "%s[%d]", path, (int)size[1] + 1);
        lua_pushvalue(L, -2);
        uint32_t width = is_predicate(w) ? 0
                                         : write_sequence(w, field, element(field, grid, used),
                                                          field->capacity - used, row);
        if (size[1] > 0 && width != size[0] && !w->pattern) {
            refuse(L, "%s has %u cells, but the rows above it have %u", row, width, size[0]);
        }
        size[0] = width;
        lua_settop(L, table);
    }
    memcpy(grid, size, sizeof size);
}

static void write_field(const writer *w, const rtk_field *field, uint8_t *at, const char *path) {
    if (is_predicate(w)) {
        return;
    }
    // Only a pattern can have a dynamic container, and it puts all its items in one place.
    rtk_field roomy = *field;
    if (rtk_is_dynamic(field)) {
        roomy.capacity = RTK_MAX_DYN_ITEMS;
        roomy.size += field->values.size;
        field = &roomy;
        at = lua_newuserdatauv(w->L, roomy.size, 0);
        lua_pushvalue(w->L, -2);
    }
    switch (field->form) {
    case RTK_FORM_SINGLE: write_item(w, field, field->values, at, path); break;
    case RTK_FORM_ARRAY: write_sequence(w, field, at, field->capacity, path); break;
    case RTK_FORM_LIST:
        store_integer(at, sizeof(uint32_t),
                      write_sequence(w, field, element(field, at, 0), field->capacity, path));
        break;
    case RTK_FORM_SET: write_set(w, field, at, path); break;
    case RTK_FORM_MAP: write_map(w, field, at, path); break;
    case RTK_FORM_GRID: write_grid(w, field, at, path); break;
    }
}

static const rtk_field *find_field(lua_State *L, const rtk_type_info *info, const char *name,
                                   const char *path) {
    for (uint32_t i = 0; i < info->field_count; i++) {
        if (strcmp(info->fields[i].name, name) == 0) {
            return &info->fields[i];
        }
    }
    const char *what = lua_pushfstring(L, "%s field", path);
    lua_newtable(L);
    for (uint32_t i = 0; i < info->field_count; i++) {
        lua_pushstring(L, info->fields[i].name);
        append(L);
    }
    refuse_unknown(L, what, name, -1);
}

static void write_struct(const writer *w, const rtk_type *type, uint8_t *at, const char *path) {
    lua_State *L = w->L;
    const rtk_type_info *info = type_info(game_of(L), type);
    luaL_checkstack(L, 32, NULL);
    require_table(L, path, "a table of fields by name");
    int table = lua_gettop(L);
    push_sorted_keys(L, table);
    for (lua_Integer i = 1; lua_rawgeti(L, table + 1, i) != LUA_TNIL; i++) {
        if (lua_type(L, -1) != LUA_TSTRING) {
            lua_settop(L, table);
            refuse_value(L, path, "a table of fields by name");
        }
        const rtk_field *field = find_field(L, info, lua_tostring(L, -1), path);
        const char *field_path = lua_pushfstring(L, "%s.%s", path, field->name);
        lua_getfield(L, table, field->name);
        write_field(w, field, at + field->offset, field_path);
        lua_settop(L, table + 1);
    }
}

void write_value(lua_State *L, int index, const rtk_type *type, void *value) {
    int top = lua_gettop(L);
    lua_pushvalue(L, index);
    write_struct(&(writer){L, false}, type, value, type->name);
    lua_settop(L, top);
}

void check_pattern(lua_State *L, int index, const rtk_type *type) {
    int top = lua_gettop(L);
    index = lua_absindex(L, index);
    uint8_t *scratch = lua_newuserdatauv(L, type->size, 0);
    lua_pushvalue(L, index);
    const writer w = {L, true};
    if (!is_predicate(&w)) {
        write_struct(&w, type, scratch, type->name);
    }
    lua_settop(L, top);
}
