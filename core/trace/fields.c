// Worlds and schemas in a form that can be read without their game.
#include "trace/chunks.h"

#include <stdio.h>

enum {
    MAX_PATH_BYTES = 1023,
    NEW_ENTITY = 1 << 0,
    HOLDS_ENTITY = 1 << 1,
    HOLDS_TEXT = 1 << 2,
};

typedef struct field_writer {
    rt_buffer *out;
    rtk_entity entity;
    char path[MAX_PATH_BYTES + 1];
} field_writer;

static void put_entity(rt_buffer *out, rtk_entity entity) {
    rt_put_varint(out, entity.slot);
    rt_put_varint(out, entity.generation);
    rt_put_varint(out, entity.born);
    rt_put_varint(out, entity.digest);
}

static rtk_entity get_entity(rt_reader *in) {
    rtk_entity entity;
    entity.slot = (uint32_t)rt_get_varint(in);
    entity.generation = (uint32_t)rt_get_varint(in);
    entity.born = (uint32_t)rt_get_varint(in);
    entity.digest = (uint32_t)rt_get_varint(in);
    return entity;
}

static bool put_field(void *context, const rtk_difference *field) {
    field_writer *self = context;
    const rtk_scalar *value = &field->left;
    unsigned flags = (rtk_same_entity(field->entity, self->entity) ? 0 : NEW_ENTITY) |
                     (rtk_same_entity(value->entity, (rtk_entity){0}) ? 0 : HOLDS_ENTITY) |
                     (value->text ? HOLDS_TEXT : 0);
    size_t shared = 0;
    while (self->path[shared] && self->path[shared] == field->field[shared]) {
        shared++;
    }
    snprintf(self->path, sizeof self->path, "%s", field->field);
    self->entity = field->entity;
    rt_put_uint(self->out, flags, 1);
    if (flags & NEW_ENTITY) {
        put_entity(self->out, field->entity);
    }
    rt_put_varint(self->out, shared);
    rt_put_text(self->out, self->path + shared);
    rt_put_varint(self->out, value->kind);
    rt_put_varint(self->out, value->bits);
    if (flags & HOLDS_ENTITY) {
        put_entity(self->out, value->entity);
    }
    if (value->text) {
        rt_put_sized(self->out, value->text, value->text_size);
    }
    return !self->out->failed;
}

void rt_put_world(rt_buffer *out, const char *machine, const rtk_world *world) {
    rt_put_text(out, machine);
    rt_put_uint(out, rtk_world_tick(world), 4);
    rt_put_uint(out, rtk_world_hash(world), 8);
    rtk_world_each_field(world, put_field, &(field_writer){.out = out});
}

rtk_trace_world rt_get_world_head(rt_reader *in) {
    rtk_trace_world world = {.machine = rt_get_text(in)};
    world.tick = (uint32_t)rt_get_uint(in, 4);
    world.hash = rt_get_uint(in, 8);
    return world;
}

static rtk_scalar get_scalar(rt_reader *in, uint64_t flags) {
    rtk_scalar value = {.kind = (rtk_kind)rt_get_below(in, RTK_KIND_OPAQUE + 1)};
    value.bits = rt_get_varint(in);
    if (value.kind == RTK_KIND_FLOAT) {
        float real;
        memcpy(&real, &(uint32_t){(uint32_t)value.bits}, sizeof real);
        value.real = real;
    } else if (value.kind == RTK_KIND_DOUBLE) {
        memcpy(&value.real, &value.bits, sizeof value.real);
    }
    if (flags & HOLDS_ENTITY) {
        value.entity = get_entity(in);
    }
    if (flags & HOLDS_TEXT) {
        value.text_size = rt_get_below(in, INT32_MAX);
        value.text = (const char *)rt_get_bytes(in, value.text_size);
    } else if (value.kind == RTK_KIND_TEXT) {
        value.text = "";
    }
    return value;
}

bool rt_get_fields(rt_reader in, bool (*each)(void *context, const rtk_difference *field),
                   void *context) {
    char path[MAX_PATH_BYTES + 1] = "";
    rtk_difference field = {.field = path};
    while (in.left && !in.failed) {
        uint64_t flags = rt_get_uint(&in, 1);
        if (flags & NEW_ENTITY) {
            field.entity = get_entity(&in);
        }
        size_t shared = rt_get_below(&in, strlen(path) + 1);
        snprintf(path + shared, sizeof path - shared, "%s", rt_get_text(&in));
        field.left = get_scalar(&in, flags);
        if (!in.failed && each && !each(context, &field)) {
            break;
        }
    }
    return !in.failed;
}

static void put_words(rt_buffer *out, const char *words) {
    rt_put_bytes(out, words, strlen(words));
}

static void put_field_line(rt_buffer *out, const rtk_type *type, const rtk_field *field) {
    static const char *const kinds[] = {"none",   "bool",   "int",    "uint", "float",
                                        "double", "vec2",   "vec3",   "vec4", "quat",
                                        "entity", "player", "random", "text", "struct"};
    static const char *const forms[] = {"", "array", "list", "set", "map", "grid"};
    rtk_kind kind = field->values.kind;
    char size[48] = "";
    if (kind == RTK_KIND_INT || kind == RTK_KIND_UINT) {
        snprintf(size, sizeof size, "%u", (unsigned)field->values.size * 8);
    }
    if (rtk_is_dynamic(field)) {
        snprintf(size + strlen(size), sizeof size - strlen(size), " dynamic %s",
                 forms[field->form]);
    } else if (field->form != RTK_FORM_SINGLE) {
        snprintf(size + strlen(size), sizeof size - strlen(size), " %s of %u", forms[field->form],
                 (unsigned)field->capacity);
    }
    const char *what = field->type                 ? field->type->name
                       : kind == RTK_KIND_DYN_TEXT ? "dynamic text"
                                                   : kinds[kind <= RTK_KIND_STRUCT ? kind : 0];
    const char *words[] = {type->name, ".", field->name, " ", what, size, "\n"};
    for (size_t i = 0; i < RTK_COUNT_(words); i++) {
        put_words(out, words[i]);
    }
}

void rt_put_schema(rt_buffer *out, const rtk_game *game) {
    const rtk_type_info *info;
    for (uint32_t i = 0; game && (info = rtk_game_type(game, i)); i++) {
        if (!info->in_match || info->internal) {
            continue;
        }
        if (info->field_count == 0) {
            put_words(out, info->type->name);
            put_words(out, "\n");
        }
        for (uint32_t field = 0; field < info->field_count; field++) {
            put_field_line(out, info->type, &info->fields[field]);
        }
    }
    rt_put_uint(out, 0, 1);
}
