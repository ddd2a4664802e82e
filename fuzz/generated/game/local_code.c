// Generates views and local handlers, and runs them. Each adds all that it reads to a checksum, so
// a replay that shows it anything else has other frames.
#undef NDEBUG
#include "local_actions.h"

#include <assert.h>

static const void *get_in_frame(void *frame, rtk_entity entity, const rtk_type *type) {
    return rtk_frame_get(frame, entity, type);
}

static bool has_flag(const rtk_term *terms, uint32_t flag) {
    while (terms->op && !(terms->flags & flag)) {
        terms++;
    }
    return terms->op;
}

static bool has_twin(const rtk_term *terms, const rtk_term *term) {
    while (terms->op && (terms == term || terms->type != term->type || terms->op != RTK_OP_READ)) {
        terms++;
    }
    return terms->op;
}

static void use_fields(rtk_frame *frame, const rtk_type *type, rtk_random *random) {
    const Attached *seen = rtk_frame_read(frame, type);
    if (seen && !seen->resource && one_in(random, 2)) {
        Attached *fields = rtk_frame_write(frame, type);
        fields->resource = ++rtk_write(frame, LocalModel)->last_resource;
        rtk_acquired(frame, "fields", fields->resource);
    } else if (seen && seen->resource && one_in(random, 8)) {
        rtk_dyn_list_push(frame, &((Attached *)rtk_frame_write(frame, type))->uses, seen->resource);
    }
}

static void release_fields(rtk_frame *frame) {
    const Attached *fields = rtk_frame_read(frame, frame->user);
    assert(fields->resource);
    RTK_DYN_EACH(use, &fields->uses) {
        assert(*use == fields->resource);
    }
    rtk_released(frame, "fields", fields->resource);
}

// Reads the entity of the rows, or else the frame's own. In a view, all that isn't blended must be
// as in the latest tick.
static uint64_t read_terms(rtk_frame *frame, const rtk_term *terms, rtk_rows *rows, bool is_view) {
    uint64_t digest = 0;
    for (const rtk_term *term = terms; term->op; term++) {
        const rtk_type *type = term->type;
        if (term->op > RTK_OP_WRITE || !generated_type_of(type) || !type->size || type->host) {
            continue;
        }
        bool is_second = term->flags & RTK_VERIFIED && has_twin(terms, term);
        const void *value = rows ? (is_second ? rtk_rows_verified : rtk_rows_read)(rows, type)
                                 : (is_second ? rtk_frame_verified : rtk_frame_read)(frame, type);
        assert(value);
        digest = mix(digest, value_digest(type, value));
        if (is_view && is_selecting(term) && !term->flags) {
            const void *latest = rtk_frame_get(frame, rows ? *rows->entities : frame->entity, type);
            assert(value_digest_unblended(type, value) == value_digest_unblended(type, latest));
        }
    }
    return digest;
}

static uint64_t read_query(rtk_frame *frame, const generated_code *code) {
    uint64_t digest = 0;
    uint32_t count = 0;
    for (rtk_rows rows = rtk_each(frame, &code->query); rtk_next_one(&rows); count++) {
        digest = mix(digest, read_terms(frame, code->query_terms, &rows, true));
    }
    assert(has_flag(code->query_terms, RTK_VERIFIED) ||
           count ==
               count_matches(rtk_read(frame, MatchModel), code->query_terms, get_in_frame, frame));
    return digest;
}

static void run_local_code(rtk_frame *frame) {
    const generated_code *code = frame->user;
    LocalModel *model = rtk_write(frame, LocalModel);
    // The choices depend on little else, so that a failure survives shrinking.
    uint64_t seed = mix(mix(frame->number, code->number), frame->entity.slot);
    rtk_random random = rtk_random_seeded(mix(seed, frame->local_entity.slot));
    model->view_calls[code->number]++;
    uint64_t digest = mix(read_terms(frame, code->terms, NULL, !code->on), frame->fate);
    if (code->on && code->on->size) {
        digest = mix(digest, value_digest(code->on, rtk_frame_read(frame, code->on)));
    }
    if (code->query.terms && one_in(&random, 8)) {
        digest = mix(digest, read_query(frame, code));
    }
    for (const rtk_term *term = code->terms; term->op; term++) {
        if (term->type && term->type->host) {
            use_fields(frame, term->type, &random);
        }
    }
    model->checksum = mix(model->checksum, digest);
    if (one_in(&random, code->on ? 2 : 3 * code->rarity)) {
        take_local_action(frame, code, &random);
    }
}

// Runs right after a view of the presented world, and checks how often that was called.
static void audit_view(rtk_frame *frame) {
    const generated_code *code = frame->user;
    const MatchModel *model = rtk_read(frame, MatchModel);
    uint32_t expected = 0;
    for (uint32_t i = 0; i < model->entities.count; i++) {
        rtk_entity entity = model->entities.keys[i];
        const rtk_owner *owner = rtk_get(frame, entity, rtk_owner);
        bool is_own =
            owner && frame->player.number && rtk_same_player(owner->player, frame->player);
        expected +=
            matches_terms(code->terms, entity, get_in_frame, frame) &&
            !has_term(code->terms, is_own ? RTK_OP_WITHOUT_OWNERSHIP : RTK_OP_WITH_OWNERSHIP);
    }
    uint32_t *calls = &rtk_write(frame, LocalModel)->view_calls[code->number];
    assert(*calls == expected);
    *calls = 0;
}

// ---- Declarations

static void declare(rtk_game *game, generated_code *code) {
    if (!code->is_omitted) {
        rtk_add_view(game, &(rtk_view_desc){sizeof(rtk_view_desc), code->name, run_local_code,
                                            code->on, code->terms, code});
    }
}

// Each term gets `flags`, and in half of the cases `optional_flags` too.
static void add_selection(rtk_term *terms, rtk_random *random, uint32_t flags,
                          uint32_t optional_flags) {
    for (uint32_t i = 0, count = 1 + rtk_random_below(random, 3); i < count; i++) {
        const rtk_type *type = &pick_type(random, RTK_ROLE_COMPONENT, NULL)->type;
        static const rtk_op ops[] = {RTK_OP_READ, RTK_OP_READ, RTK_OP_WITH, RTK_OP_WITHOUT};
        rtk_op op = ops[rtk_random_below(random, i ? 4 : 3)];
        add_term(terms, op, type, flags | (one_in(random, 2) ? optional_flags : 0));
    }
}

// Adds the local fields of the components and singletons that the code requires.
static void add_fields(generated_code *code, rtk_random *random) {
    for (const generated_type *type = design.types; type < design.types + design.type_count;
         type++) {
        for (const rtk_term *term = code->terms; type->type.host && term->op; term++) {
            if (term->type == type->type.host && term->op != RTK_OP_WITHOUT && !one_in(random, 4)) {
                add_term(code->terms, RTK_OP_WRITE, &type->type, 0);
            }
        }
    }
}

static bool add_singleton(generated_code *code, rtk_random *random, uint32_t flags) {
    const generated_type *type = pick_type(random, RTK_ROLE_SINGLETON, NULL);
    if (type) {
        add_term(code->terms, RTK_OP_READ, &type->type, flags);
    }
    return type;
}

static void add_match_view(rtk_game *game, rtk_random *random) {
    generated_code *code = add_code(random, "view", NULL);
    uint32_t world = rtk_random_below(random, 4), verified = world == 0 ? RTK_VERIFIED : 0;
    bool selects = !one_in(random, 5);
    bool is_audited = selects && world >= 2;
    if (selects) {
        add_selection(code->terms, random, verified, world == 1 ? RTK_VERIFIED : 0);
    }
    if (selects && one_in(random, 3)) {
        add_term(code->terms, one_in(random, 2) ? RTK_OP_WITH_OWNERSHIP : RTK_OP_WITHOUT_OWNERSHIP,
                 NULL, 0);
    }
    if (!selects || one_in(random, 5)) {
        is_audited &= !add_singleton(code, random, verified);
    }
    add_fields(code, random);
    if (one_in(random, 3)) {
        add_term(code->terms, RTK_OP_READ, RTK_TYPE(MatchModel), 0);
        add_query(code);
        add_selection(code->query_terms, random, 0, one_in(random, 3) ? RTK_VERIFIED : 0);
    }
    // The audit is declared first, so only its term puts it after the view.
    generated_code *audit = add_code(random, "audit", NULL);
    add_term(audit->terms, RTK_OP_READ, RTK_TYPE(MatchModel), 0);
    if (is_audited && !code->is_omitted && !audit->is_omitted) {
        bool is_after = one_in(random, 2);
        add_term((is_after ? audit : code)->terms, is_after ? RTK_OP_AFTER : RTK_OP_BEFORE, NULL, 0)
            ->name = (is_after ? code : audit)->name;
        rtk_add_view(game, &(rtk_view_desc){sizeof(rtk_view_desc), audit->name, audit_view, NULL,
                                            audit->terms, code});
    }
    declare(game, code);
}

static void add_match_handler(rtk_game *game, rtk_random *random, const rtk_type *on) {
    generated_code *code = add_code(random, "local_handler", on);
    bool is_lifecycle = on == RTK_TYPE(rtk_shown) || on == RTK_TYPE(rtk_hidden);
    if (!one_in(random, 4)) {
        add_selection(code->terms, random, 0, 0);
    }
    if (one_in(random, 4)) {
        add_singleton(code, random, 0);
    }
    add_fields(code, random);
    if (one_in(random, 3)) {
        add_term(code->terms, RTK_OP_ONCE_VERIFIED, NULL, 0);
    } else if (!is_lifecycle && one_in(random, 2)) {
        add_term(code->terms, RTK_OP_WITH_FATE, NULL, 0);
    }
    declare(game, code);
}

static void add_local_world_code(rtk_game *game, rtk_random *random, const rtk_type *on) {
    generated_code *code = add_code(random, on ? "local_world_handler" : "local_world_view", on);
    add_selection(code->terms, random, RTK_LOCAL, 0);
    declare(game, code);
}

void generate_local_code(rtk_game *game, rtk_random *random) {
    for (uint32_t left = 2 + rtk_random_below(random, 4); left > 0; left--) {
        add_match_view(game, random);
    }
    for (uint32_t left = 3 + rtk_random_below(random, 8); left > 0; left--) {
        const rtk_type *const events[] = {RTK_TYPE(rtk_shown), RTK_TYPE(rtk_hidden),
                                          RTK_TYPE(rtk_spawned), RTK_TYPE(rtk_destroyed),
                                          &pick_type(random, RTK_ROLE_EVENT, NULL)->type};
        uint32_t choice = rtk_random_below(random, 7);
        add_match_handler(game, random, events[choice < 4 ? choice : 4]);
    }
    add_local_world_code(game, random, NULL);
    add_local_world_code(game, random, &pick_type(random, RTK_ROLE_LOCAL_EVENT, NULL)->type);
    add_local_world_code(game, random, RTK_TYPE(rtk_destroyed));
    for (generated_type *type = design.types; type < design.types + design.type_count; type++) {
        if (type->type.host) {
            generated_code *code = add_code(random, "release", RTK_TYPE(rtk_forgotten));
            add_term(code->terms, RTK_OP_READ, &type->type, 0);
            rtk_add_view(game, &(rtk_view_desc){sizeof(rtk_view_desc), code->name, release_fields,
                                                code->on, code->terms, &type->type});
        }
    }
}
