// Taking and checking a game's declarations of audiences, summaries, owned writes and pipelines.
#include "match/authority.h"

#include "world/bytes.h"

RTK_DEFINE_TYPE(rt_seat, "rtk_seat", RTK_ROLE_STRUCT, NULL, RTK_FIELD(controls), RTK_FIELD(next),
                RTK_FIELD(roles), RTK_FIELD(grants), RTK_FIELD(next_grants));
RTK_DEFINE_TYPE(rt_seats_row, "rtk_seats", RTK_ROLE_SINGLETON, NULL, RTK_FIELD(random),
                RTK_FIELD(secret_seed), RTK_ARRAY_FIELD(seats, .type = RTK_TYPE(rt_seat)));

static const rt_type *add_restricted_builtin(rtk_game *game, const rtk_type *desc, bool internal) {
    rt_type *type = rt_schema_add_to_match(&game->schema, desc);
    if (type) {
        type->built_in = true;
        type->info.internal = internal;
        type->info.audience = RTK_AUDIENCE_SERVER;
    }
    return type;
}

void rt_add_authority_builtins(rtk_game *game) {
    rt_type *seat = rt_schema_add(&game->schema, RTK_TYPE(rt_seat));
    if (seat) {
        seat->info.internal = true;
    }
    game->builtins.seats = add_restricted_builtin(game, RTK_TYPE(rt_seats_row), true);
    game->builtins.self = add_restricted_builtin(game, RTK_TYPE(rtk_self), false);
    rt_type *control = rt_schema_add(&game->schema, RTK_TYPE(rtk_control));
    if (control) {
        control->built_in = true;
    }
    game->builtins.control = control;
}

// A type of the game's own, with one of these two roles. Else NULL, and the game has failed.
static rt_type *own_type(rtk_game *game, const rtk_type *desc, rtk_role role, rtk_role other_role,
                         const char *call) {
    rt_type *type = game->built ? NULL : rt_schema_add_to_match(&game->schema, desc);
    if (type && (type->built_in || (type->role != role && type->role != other_role))) {
        rt_fail(&game->errors, RTK_REFUSED,
                "%s is refused by rule audiences: %s is %s%s. Give it %s of your own", call,
                type->name, rt_role_name(type->role), type->built_in ? " of the runtime's" : "",
                rt_role_name(role));
        return NULL;
    }
    return type;
}

static rt_type *own_component(rtk_game *game, const rtk_type *desc, const char *call) {
    return own_type(game, desc, RTK_ROLE_COMPONENT, RTK_ROLE_COMPONENT, call);
}

// The first plain field with this flag or, without a flag, this name.
static rt_locator locate(const rt_type *type, uint32_t flag, const char *name) {
    for (uint32_t i = 0; type && i < type->info.field_count; i++) {
        const rtk_field *field = &type->info.fields[i];
        if (field->form == RTK_FORM_SINGLE &&
            (flag ? field->flags & flag : name && strcmp(field->name, name) == 0)) {
            return (rt_locator){type, field};
        }
    }
    return (rt_locator){type, NULL};
}

static const char *locate_positions(rtk_game *game, rt_restriction *restriction) {
    rtk_audience_desc *desc = &restriction->desc;
    desc->position = desc->position ? desc->position : desc->type;
    desc->viewer = desc->viewer ? desc->viewer : desc->position;
    const char *call = "a spatial audience's position";
    restriction->position = locate(own_component(game, desc->position, call), RTK_POSITION, NULL);
    restriction->viewer = locate(own_component(game, desc->viewer, call), RTK_POSITION, NULL);
    if (!restriction->position.field || !restriction->viewer.field) {
        return "a spatial audience needs a position. Mark a field RTK_POSITION, or name a "
               "component that has one as .position or .viewer";
    }
    return desc->cell_size > 0 ? NULL : "a spatial audience needs a grid. Give it a .cell_size";
}

// What is wrong with it, or NULL.
static const char *resolve(rtk_game *game, const rt_type *type, rt_restriction *restriction) {
    const rtk_audience_desc *desc = &restriction->desc;
    if ((unsigned)desc->audience > RTK_AUDIENCE_CONTROLLER) {
        return "there is no such audience. Use one of rtk_audience";
    }
    if (type->role == RTK_ROLE_SINGLETON && desc->audience > RTK_AUDIENCE_SERVER &&
        desc->audience != RTK_AUDIENCE_ROLE) {
        return "a singleton has no owner, position or controller. Make it a component";
    }
    if (desc->audience == RTK_AUDIENCE_ROLE && desc->roles == 0) {
        restriction->roles = locate(type, RTK_ROLES, NULL);
        return restriction->roles.field
                   ? NULL
                   : "it names no role. Give it .roles, or mark an integer field RTK_ROLES";
    }
    return desc->audience == RTK_AUDIENCE_NEAR ? locate_positions(game, restriction) : NULL;
}

rtk_status rtk_describe_audience(rtk_game *game, const rtk_audience_desc *desc) {
    rt_restriction wanted = {0};
    rt_type *type = rt_read_desc(game, &wanted.desc, sizeof wanted.desc, desc)
                        ? own_type(game, wanted.desc.type, RTK_ROLE_COMPONENT, RTK_ROLE_SINGLETON,
                                   "an audience")
                        : NULL;
    if (!type) {
        return rt_outcome(game, false);
    }
    const char *wrong = resolve(game, type, &wanted);
    wrong = wrong ? wrong : rt_take_sending(type, &wanted.desc);
    if (wrong) {
        return rt_fail(&game->errors, RTK_REFUSED, "%s is refused by rule audiences: %s",
                       type->name, wrong);
    }
    wanted.desc.struct_size = sizeof wanted.desc;
    type->restriction = wanted.desc.audience == RTK_AUDIENCE_ALL
                            ? NULL
                            : rt_arena_copy(&game->schema.arena, &wanted, sizeof wanted);
    type->info.restriction = type->restriction ? &type->restriction->desc : NULL;
    type->info.audience = wanted.desc.audience;
    return rt_outcome(game, !game->memory.exhausted);
}

rtk_status rtk_set_audience(rtk_game *game, const rtk_type *type, rtk_audience audience) {
    rtk_audience_desc desc = {.struct_size = sizeof desc, .type = type, .audience = audience};
    return rtk_describe_audience(game, &desc);
}

rtk_status rtk_publish_event(rtk_game *game, const rtk_type *event) {
    rt_type *type = own_type(game, event, RTK_ROLE_EVENT, RTK_ROLE_EVENT, "rtk_publish_event");
    if (type) {
        type->info.published = true;
    }
    return rt_outcome(game, type != NULL);
}

rtk_status rtk_set_static(rtk_game *game, const rtk_type *component) {
    rt_type *type = own_component(game, component, "rtk_set_static");
    if (type) {
        type->is_static = true;
    }
    return rt_outcome(game, type != NULL);
}

rtk_status rtk_allow_owner_writes(rtk_game *game, const rtk_type *component) {
    rt_type *type = own_component(game, component, "rtk_allow_owner_writes");
    if (type && !type->owner_write) {
        rt_declare_owner_write(game, type);
    }
    return rt_outcome(game, type && type->owner_write);
}

static bool is_number(rt_locator locator) {
    rtk_kind kind = locator.field ? locator.field->values.kind : RTK_KIND_NONE;
    return kind >= RTK_KIND_INT && kind <= RTK_KIND_DOUBLE;
}

rtk_status rtk_add_summary(rtk_game *game, const rtk_summary_desc *desc) {
    rtk_summary_desc ours;
    bool described = rt_read_desc(game, &ours, sizeof ours, desc);
    const rt_type *from = described ? own_component(game, ours.from, "a summary") : NULL;
    const rt_type *to = from ? own_component(game, ours.to, "a summary") : NULL;
    if (!to) {
        return rt_outcome(game, false);
    }
    rt_summary summary = {locate(from, 0, ours.value), locate(from, 0, ours.maximum),
                          locate(to, 0, ours.field)};
    if (!is_number(summary.value) || (ours.maximum && !is_number(summary.maximum)) ||
        !is_number(summary.result)) {
        return rt_fail(
            &game->errors, RTK_REFUSED,
            "the summary of %s in %s is refused by rule public-summary: a field is missing or "
            "isn't a number. Name integers or floats as .value, .maximum and .field",
            from->name, to->name);
    }
    rt_put_bytes(&game->summaries, &summary, sizeof summary);
    return rt_outcome(game, !game->summaries.failed);
}

// The name's index in a table of at most 64, or 64 if that is full.
static uint32_t intern(const char **names, uint32_t *count, const char *name) {
    uint32_t index = 0;
    while (index < *count && strcmp(names[index], name) != 0) {
        index++;
    }
    if (index == *count && index < 64) {
        names[(*count)++] = name;
    }
    return index;
}

void rt_number_groups(rtk_game *game) {
    const rt_columns *columns = &game->schema.columns[RT_MATCH];
    for (uint32_t column = columns->public_count; column < columns->count; column++) {
        const rt_type *type = columns->types[column];
        if (type->info.audience != RTK_AUDIENCE_CONTROLLER) {
            continue;
        }
        uint32_t count = type->info.field_count ? type->info.field_count : 1;
        uint8_t *groups = type->restriction->groups = rt_arena_alloc(&game->schema.arena, count);
        for (uint32_t i = 0; groups && i < count; i++) {
            const char *name = type->size ? type->info.fields[i].group : NULL;
            uint32_t group = intern(game->groups, &game->group_count, name ? name : type->name);
            if (group == RTK_MAX_GROUPS) {
                rt_fail(&game->errors, RTK_LIMIT,
                        "a game has up to %d groups of controller-only "
                        "fields",
                        RTK_MAX_GROUPS);
                return;
            }
            groups[i] = (uint8_t)group;
            type->restriction->all_groups |= UINT64_C(1) << group;
        }
    }
}

static void check_type(rtk_game *game, const rt_type *type) {
    bool for_controller = type->info.audience == RTK_AUDIENCE_CONTROLLER;
    for (uint32_t i = 0; i < type->info.field_count; i++) {
        if (type->info.fields[i].group && !for_controller) {
            rt_fail(&game->errors, RTK_REFUSED,
                    "%s.%s is refused by rule owner-field-refusals: its .group makes it "
                    "controller-only, but %s is public or has another audience. Move it to a "
                    "component with RTK_AUDIENCE_CONTROLLER",
                    type->name, type->info.fields[i].name, type->name);
        }
    }
    if (for_controller && type->is_static) {
        rt_fail(&game->errors, RTK_REFUSED,
                "%s is refused by rule owner-field-refusals: it is static, and controller-only "
                "fields are sent as they change. Drop rtk_set_static",
                type->name);
    }
    if (game->info.host_migration && type->restriction) {
        rt_fail(&game->errors, RTK_REFUSED,
                "%s is refused by rule host-migration: a new host would lack its restricted rows. "
                "Make it public, or drop .host_migration",
                type->name);
    }
}

static void check_summary(rtk_game *game, const rt_summary *summary) {
    const rt_type *from = summary->value.type;
    const rt_type *to = summary->result.type;
    if (!rt_is_restricted(from) || to->is_static || from == to) {
        rt_fail(&game->errors, RTK_REFUSED,
                "the summary of %s in %s is refused by rule public-summary: a summary needs a "
                "restricted component as its source, and a different, non-static one as its "
                "target. Give %s an audience",
                from->name, to->name, from->name);
    }
}

static void take_markers(rtk_game *game, rt_code *code) {
    for (const rtk_term *term = code->declaration.terms; term->op; term++) {
        code->on_server |= term->op == RTK_OP_ON_SERVER;
        code->predicted |= term->op == RTK_OP_PREDICTED;
        if (term->op == RTK_OP_IN_PIPELINE) {
            code->pipeline = intern(game->pipelines, &game->pipeline_count, term->name) + 1;
        }
    }
    if (code->pipeline > RTK_MAX_PIPELINES) {
        rt_fail(&game->errors, RTK_LIMIT, "a game has up to %d pipelines", RTK_MAX_PIPELINES);
    }
    game->info.has_server_phase |= code->on_server;
    if (code->on_server && code->on && code->on->role == RTK_ROLE_COMMAND) {
        rt_schema_at(&game->schema, code->on->index)->info.server_handled = true;
    }
}

static void check_handler(rtk_game *game, const rt_code *code) {
    if (code->on && code->on->info.server_handled && !code->on_server) {
        rt_fail(&game->errors, RTK_REFUSED,
                "%s: refused by rule no-leak: the server phase handles %s, so no other machine "
                "gets it. Mark this handler RTK_ON_SERVER too",
                code->declaration.name, code->on->name);
    }
}

void rt_finish_authority(rtk_game *game) {
    rt_finish_sending(game);
    for (uint32_t i = 0; i < rt_schema_count(&game->schema); i++) {
        check_type(game, rt_schema_at(&game->schema, i));
        game->info.has_server_phase |= rt_schema_at(&game->schema, i)->restriction != NULL;
    }
    for (uint32_t i = 0; i < RT_COUNT(game->summaries, rt_summary); i++) {
        check_summary(game, &RT_ITEMS(game->summaries, rt_summary)[i]);
    }
    bool has_piped_systems = false;
    uint32_t declared = RT_COUNT(game->codes, rt_code *);
    for (uint32_t i = 0; i < declared; i++) {
        rt_code *code = RT_ITEMS(game->codes, rt_code *)[i];
        take_markers(game, code);
        has_piped_systems |= code->pipeline && !code->declaration.local;
    }
    rt_declare_builtin_commands(game, has_piped_systems);
    for (uint32_t i = 0; i < RT_COUNT(game->codes, rt_code *); i++) {
        rt_code *code = RT_ITEMS(game->codes, rt_code *)[i];
        if (i >= declared) {
            take_markers(game, code);
        }
        check_handler(game, code);
    }
}

uint32_t rt_find_pipeline(const rtk_game *game, const char *name) {
    for (uint32_t i = 0; name && i < game->pipeline_count; i++) {
        if (strcmp(game->pipelines[i], name) == 0) {
            return i + 1;
        }
    }
    return 0;
}
