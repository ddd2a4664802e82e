// Generates the game's types, with every kind and form of field, and their audiences.
#include "design.h"
#include "models.h"

typedef struct kind_layout {
    rtk_kind kind;
    uint32_t size, alignment;
} kind_layout;

#define LAYOUT(kind, T)                                                                            \
    { RTK_KIND_##kind, sizeof(T), _Alignof(T) }

// The kinds that can be keys come first.
static const kind_layout kinds[] = {
    LAYOUT(INT, int8_t),        LAYOUT(INT, int16_t),       LAYOUT(INT, int32_t),
    LAYOUT(INT, int64_t),       LAYOUT(UINT, uint8_t),      LAYOUT(UINT, uint16_t),
    LAYOUT(UINT, uint32_t),     LAYOUT(UINT, uint64_t),     LAYOUT(PLAYER, rtk_player),
    LAYOUT(ENTITY, rtk_entity), LAYOUT(TEXT, char[7]),      LAYOUT(BOOL, bool),
    LAYOUT(FLOAT, float),       LAYOUT(FLOAT, float),       LAYOUT(DOUBLE, double),
    LAYOUT(VEC2, rtk_vec2),     LAYOUT(VEC3, rtk_vec3),     LAYOUT(VEC4, rtk_vec4),
    LAYOUT(QUAT, rtk_quat),     LAYOUT(RANDOM, rtk_random),
};

enum {
    KEY_KINDS = 11,
    KINDS = sizeof kinds / sizeof *kinds,
    MAX_NESTED_BYTES = 64,
};

static const char *const field_names[MAX_FIELDS] = {"a", "b", "c", "d"};

static const rtk_field *fields_of(const rtk_type *type) {
    return ((const generated_type *)type)->fields;
}

static uint32_t aligned(uint32_t offset, uint32_t alignment) {
    return (offset + alignment - 1) / alignment * alignment;
}

static uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

// Appends a field with the layout that a C compiler would give it. `key` is for maps, and a dynamic
// container has no capacity.
static rtk_field *add_field(generated_type *type, rtk_form form, uint32_t capacity,
                            kind_layout value, kind_layout key) {
    rtk_field *field = type->fields;
    while (field->struct_size) {
        field++;
    }
    uint32_t at = form == RTK_FORM_GRID ? 8 : form >= RTK_FORM_LIST ? 4 : 0;
    uint32_t alignment = larger(value.alignment, at ? 4 : 1);
    *field = (rtk_field){sizeof *field, field_names[field - type->fields], .form = form,
                         .capacity = form == RTK_FORM_SINGLE ? 1 : capacity};
    if (form == RTK_FORM_MAP) {
        field->keys = (rtk_items){key.kind, aligned(at, key.alignment), key.size};
        at = field->keys.offset + capacity * key.size;
        alignment = larger(alignment, key.alignment);
    }
    field->values = (rtk_items){value.kind, aligned(at, value.alignment), value.size};
    field->size = aligned(field->values.offset + field->capacity * value.size, alignment);
    if (rtk_is_dynamic(&(rtk_field){.form = form, .capacity = capacity})) {
        field->keys.offset = field->values.offset = 0;
        field->size = sizeof(rtk_handle_);
        alignment = _Alignof(rtk_handle_);
    }
    const rtk_field *before = field > type->fields ? field - 1 : NULL;
    field->offset = aligned(before ? before->offset + before->size : 0, alignment);
    type->type.alignment = larger(type->type.alignment, alignment);
    type->type.size = aligned(field->offset + field->size, type->type.alignment);
    type->type.fields = fields_of;
    return field;
}

static void add_options(rtk_field *field, rtk_random *random) {
    rtk_kind kind = field->values.kind;
    bool is_integer = kind == RTK_KIND_INT || kind == RTK_KIND_UINT;
    bool is_float = kind == RTK_KIND_FLOAT || (kind >= RTK_KIND_VEC2 && kind <= RTK_KIND_VEC4);
    if ((is_integer || is_float) && field->form != RTK_FORM_SET && one_in(random, 3)) {
        field->min = kind == RTK_KIND_UINT ? 0 : -(double)rtk_random_below(random, 100);
        field->max = 1 + rtk_random_below(random, 100);
        field->bits = is_float && one_in(random, 2) ? 1 + rtk_random_below(random, 24) : 0;
    }
    field->initial = (is_integer || is_float) && field->form <= RTK_FORM_ARRAY && one_in(random, 3);
    field->flags |= is_integer && one_in(random, 3) ? RTK_VARINT : 0;
    if (field->form == RTK_FORM_SINGLE && is_float) {
        static const uint32_t flags[] = {0, RTK_POSITION, RTK_NO_BLEND};
        field->flags = flags[rtk_random_below(random, 3)];
        field->teleport = field->flags == RTK_POSITION && one_in(random, 2) ? 3 : 0;
    }
    if (field->form == RTK_FORM_SINGLE && (kind == RTK_KIND_FLOAT || kind == RTK_KIND_QUAT) &&
        !field->flags && one_in(random, 2)) {
        field->flags = RTK_ROTATION;
    }
}

static bool is_small(const generated_type *type) {
    return type->type.size > 0 && type->type.size <= MAX_NESTED_BYTES;
}

static void add_random_field(generated_type *type, rtk_random *random) {
    rtk_role role = type->type.role;
    bool is_input = role == RTK_ROLE_INPUT, is_sent = is_input || role == RTK_ROLE_COMMAND;
    rtk_form form =
        one_in(random, 2) ? RTK_FORM_SINGLE : (rtk_form)rtk_random_below(random, RTK_FORM_GRID + 1);
    uint32_t capacity = 1 + rtk_random_below(random, is_input ? 2 : 6);
    kind_layout key = kinds[rtk_random_below(random, KEY_KINDS)];
    kind_layout value =
        form == RTK_FORM_SET ? key : kinds[rtk_random_below(random, KINDS - is_sent)];
    const generated_type *nested = form != RTK_FORM_SET && !is_input && one_in(random, 6)
                                       ? pick_type(random, RTK_ROLE_STRUCT, is_small)
                                       : NULL;
    if (nested && nested != &design.types[design.type_count - 1] &&
        !(is_sent && nested->has_dynamic)) {
        value = (kind_layout){RTK_KIND_STRUCT, nested->type.size, nested->type.alignment};
    }
    if (!is_sent && form != RTK_FORM_SET && !nested && one_in(random, 16)) {
        value = (kind_layout)LAYOUT(DYN_TEXT, rtk_dyn_text);
    }
    capacity = !is_sent && form > RTK_FORM_ARRAY && one_in(random, 2) ? 0 : capacity;
    rtk_field *field = add_field(type, form, capacity, value, key);
    field->type = value.kind == RTK_KIND_STRUCT ? &nested->type : NULL;
    add_options(field, random);
    type->teleports |= field->teleport > 0 || (field->type && nested->teleports);
    type->has_dynamic |= rtk_is_dynamic(field) || value.kind == RTK_KIND_DYN_TEXT ||
                         (field->type && nested->has_dynamic);
    design.teleports |= type->teleports;
}

// It is named by the number of the declaration that it is part of.
static generated_type *add_type(rtk_role role, const char *kind) {
    generated_type *type = &design.types[design.type_count];
    *type = (generated_type){.type = {sizeof(rtk_type), type->name, role, .alignment = 1}};
    rtk_text_set(type->name, "%s%u", kind, (unsigned)design.declaration_count - 1);
    design.type_count++;
    return type;
}

static generated_type *add_random_type(rtk_random *random, rtk_role role, const char *kind,
                                       uint32_t min_fields) {
    bool is_kept = begin_declaration(random);
    generated_type *type = add_type(role, kind);
    generated_type unused = *type;
    // An omitted type gets the plainest fields that its role allows.
    // One field stays free for what an audience needs.
    for (uint32_t left = min_fields + rtk_random_below(random, MAX_FIELDS - min_fields); left > 0;
         left--) {
        add_random_field(is_kept ? type : &unused, random);
    }
    if (!is_kept && min_fields) {
        add_field(type, RTK_FORM_SINGLE, 1, kinds[0], kinds[0]);
    }
    return type;
}

// ---- Audiences

// A component whose first field is a position with one, two or three axes.
static const rtk_type *add_position_type(rtk_game *game, rtk_random *random, const char *kind) {
    static const kind_layout positions[] = {LAYOUT(FLOAT, float), LAYOUT(VEC2, rtk_vec2),
                                            LAYOUT(VEC3, rtk_vec3), LAYOUT(VEC3, rtk_vec3)};
    generated_type *type = add_type(RTK_ROLE_COMPONENT, kind);
    add_field(type, RTK_FORM_SINGLE, 1, positions[rtk_random_below(random, 4)], kinds[0])->flags =
        RTK_POSITION;
    rtk_add_type(game, &type->type);
    return &type->type;
}

static void restrict_type(rtk_game *game, generated_type *type, rtk_random *random) {
    static const char *const groups[] = {NULL, "first", "second", "third"};
    bool is_singleton = type->type.role == RTK_ROLE_SINGLETON;
    type->audience = is_singleton ? (one_in(random, 4) ? RTK_AUDIENCE_SERVER : RTK_AUDIENCE_ROLE)
                                  : (rtk_audience)(1 + rtk_random_below(random, 5));
    rtk_audience_desc desc = {sizeof desc, &type->type, .audience = type->audience};
    if (type->audience == RTK_AUDIENCE_ROLE && one_in(random, 2)) {
        add_field(type, RTK_FORM_SINGLE, 1, kinds[4 + rtk_random_below(random, 3)], kinds[0])
            ->flags = RTK_ROLES;
    } else if (type->audience == RTK_AUDIENCE_ROLE) {
        desc.roles = 1 + rtk_random_below(random, 7);
    } else if (type->audience == RTK_AUDIENCE_NEAR) {
        desc.cell_size = (float)(1 + rtk_random_below(random, 6)) / 2;
        desc.position = add_position_type(game, random, "Position");
        desc.viewer = one_in(random, 2) ? add_position_type(game, random, "Viewer") : NULL;
    }
    for (rtk_field *field = type->fields;
         type->audience == RTK_AUDIENCE_CONTROLLER && field->struct_size; field++) {
        field->group = groups[rtk_random_below(random, 4)];
    }
    rtk_random own = *random; // so that the later types don't depend on these choices
    sample_sending(&desc, &own);
    rtk_describe_audience(game, &desc);
}

static void add_component(rtk_game *game, rtk_random *random) {
    generated_type *type = add_random_type(random, RTK_ROLE_COMPONENT, "Component", 0);
    if (design.has_server_phase && one_in(random, 2)) {
        restrict_type(game, type, random);
    }
    rtk_add_type(game, &type->type);
    if (type->audience != RTK_AUDIENCE_CONTROLLER && one_in(random, 8)) {
        type->is_static = true;
        rtk_set_static(game, &type->type);
    } else if (design.has_server_phase && type->type.size && !type->has_dynamic &&
               one_in(random, 5)) {
        type->is_owner_writable = true;
        rtk_allow_owner_writes(game, &type->type);
    }
}

static void add_local_fields(const rtk_type *host) {
    generated_type *type = add_type(RTK_ROLE_LOCAL_FIELDS, "Fields");
    const char *name = type->type.name;
    rtk_text_set(type->name, "FieldsOf%s", host->name);
    type->type = *RTK_TYPE(Attached);
    type->type.name = name;
    type->type.host = host;
}

void generate_types(rtk_game *game, rtk_random *random) {
    for (uint32_t left = rtk_random_below(random, 3); left > 0; left--) {
        add_random_type(random, RTK_ROLE_STRUCT, "Struct", 1);
    }
    design.input = &add_random_type(random, RTK_ROLE_INPUT, "Input", 1)->type;
    for (uint32_t left = 2 + rtk_random_below(random, 5); left > 0; left--) {
        add_component(game, random);
    }
    for (uint32_t left = rtk_random_below(random, 3); left > 0; left--) {
        generated_type *type = add_random_type(random, RTK_ROLE_SINGLETON, "Singleton", 1);
        if (design.has_server_phase && !one_in(random, 3)) {
            restrict_type(game, type, random);
        }
        rtk_add_type(game, &type->type);
    }
    for (uint32_t left = 1 + rtk_random_below(random, 3); left > 0; left--) {
        const rtk_type *event = &add_random_type(random, RTK_ROLE_EVENT, "Event", 0)->type;
        (design.has_server_phase && one_in(random, 2) ? rtk_publish_event : rtk_add_type)(game,
                                                                                          event);
    }
    for (uint32_t left = 1 + rtk_random_below(random, 3); left > 0; left--) {
        add_random_type(random, RTK_ROLE_COMMAND, "Command", 0)->is_for_server =
            design.has_server_phase && one_in(random, 2);
    }
    add_random_type(random, RTK_ROLE_LOCAL_EVENT, "LocalEvent", 0);
    for (uint32_t i = 0, count = design.type_count; i < count; i++) {
        rtk_role role = design.types[i].type.role;
        if (role == RTK_ROLE_SINGLETON || (role == RTK_ROLE_COMPONENT && one_in(random, 3))) {
            add_local_fields(&design.types[i].type);
        }
    }
}
