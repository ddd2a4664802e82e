// Generates systems and handlers, and runs them: each reads and writes all that it declared, checks
// its selection and its query against the model, and now and then makes a deferred change.
#include "match_actions.h"

static const void *get_in_tick(void *tick, rtk_entity entity, const rtk_type *type) {
    return rtk_tick_get(tick, entity, type);
}

static bool has_selection(const rtk_term *terms) {
    while (terms->op && (!is_selecting(terms) || terms->op == RTK_OP_WITHOUT)) {
        terms++;
    }
    return terms->op;
}

static void absorb(const match_call *call, uint64_t digest) {
    Checksum *checksum = rtk_write(call->tick, Checksum);
    checksum->value = (uint32_t)mix(checksum->value, digest);
}

static void change(const match_call *call, const rtk_type *type, void *value) {
    if (value && generated_type_of(type) && one_in(call->values.random, call->code->rarity)) {
        rtk_require(call->tick, value_change(type, value, &call->values),
                    "a container didn't behave as documented");
    }
}

// Uses one entity of a batch, which comes from the rows or else from the call itself.
static void use_row(const match_call *call, const rtk_term *terms, rtk_rows *rows, uint32_t index) {
    rtk_tick *tick = call->tick;
    rtk_entity entity = (rows ? rows->entities : tick->entities)[index];
    // The server's handlers of Destroyed get an entity of the shared phase after it has gone.
    bool is_gone = !rows && call->code->is_on_server && call->code->on == RTK_TYPE(rtk_destroyed) &&
                   !rtk_alive(tick, entity);
    rtk_require(tick,
                is_gone || !has_selection(terms) || matches_terms(terms, entity, get_in_tick, tick),
                "a selected entity doesn't match the terms");
    for (; terms->op; terms++) {
        const rtk_type *type = terms->type;
        if (!is_selecting(terms) || terms->op > RTK_OP_WRITE || !type->size) {
            continue;
        }
        size_t offset = (size_t)index * type->size;
        const uint8_t *column = rows ? rtk_rows_read(rows, type) : rtk_tick_read(tick, type);
        uint64_t digest = value_digest(type, column + offset);
        rtk_require(tick, is_gone || digest == value_digest(type, rtk_tick_get(tick, entity, type)),
                    "a row differs from what rtk_get gives");
        absorb(call, digest);
        if (terms->op == RTK_OP_WRITE) {
            uint8_t *written = rows ? rtk_rows_write(rows, type) : rtk_tick_write(tick, type);
            change(call, type, written + offset);
        }
    }
}

static void use_query(const match_call *call) {
    const generated_code *code = call->code;
    bool (*next)(rtk_rows *) = one_in(call->values.random, 2) ? rtk_next : rtk_next_one;
    rtk_player player = {1 + rtk_random_below(call->values.random, design.max_players)};
    rtk_entity last = {0}, first_owned = {0};
    uint32_t count = 0;
    for (rtk_rows rows = rtk_each(call->tick, &code->query); next(&rows);) {
        for (uint32_t i = 0; i < rows.count; i++) {
            rtk_require(call->tick, count++ == 0 || rows.entities[i].slot > last.slot,
                        "a query isn't in slot order");
            last = rows.entities[i];
            const rtk_owner *owner = rtk_get(call->tick, last, rtk_owner);
            if (!first_owned.generation && owner && rtk_same_player(owner->player, player)) {
                first_owned = last;
            }
            use_row(call, code->query_terms, &rows, i);
        }
    }
    rtk_require(call->tick,
                count == count_matches(call->model, code->query_terms, get_in_tick, call->tick),
                "a query misses an entity that matches its terms");
    rtk_require(call->tick,
                rtk_same_entity(first_owned, rtk_owned_by(call->tick, player, &code->query)),
                "rtk_owned_by isn't the first owned entity of its query");
}

static void use_other_terms(const match_call *call) {
    for (const rtk_term *term = call->code->terms; term->op; term++) {
        const rtk_type *type = term->type;
        if (!generated_type_of(type) || is_selecting(term)) {
            continue;
        }
        if (term->flags & RTK_BY_HANDLE) {
            change(call, type, rtk_tick_edit(call->tick, pick_entity(call, (rtk_entity){0}), type));
            continue;
        }
        absorb(call, value_digest(type, rtk_tick_read(call->tick, type)));
        if (term->op == RTK_OP_WRITE) {
            change(call, type, rtk_tick_write(call->tick, type));
        }
    }
}

static uint64_t digest_sent(rtk_tick *tick, const rtk_type *type, const void *value) {
    rtk_require(tick, !value_find_invalid(type, value), "an invalid value reached the match");
    return value_digest(type, value);
}

// Code that depends on neither inputs nor the generator acts in the same way after a misprediction.
static uint64_t seed_of_call(rtk_tick *tick, const generated_code *code) {
    uint64_t seed = mix(mix(tick->elapsed, code->number), tick->count ? tick->entities->slot : 0);
    const rtk_type *on = code->on;
    if (on && on->size) {
        const void *event = rtk_tick_read(tick, on);
        seed = mix(seed, on->role == RTK_ROLE_COMMAND ? digest_sent(tick, on, event)
                                                      : value_digest(on, event));
    }
    if (code->depends_on_input) {
        rtk_player player = {1 + code->number % design.max_players};
        seed =
            mix(seed, digest_sent(tick, design.input, rtk_tick_input(tick, player, design.input)));
    }
    if (code->depends_on_match_random) {
        seed = mix(seed, rtk_random_bits(code->is_on_server ? rtk_secret_random(tick)
                                                            : rtk_match_random(tick)));
    }
    return mix(seed, tick->sender.number);
}

static void run_match_code(rtk_tick *tick) {
    const generated_code *code = tick->user;
    if (tick->count && is_ghost(tick, tick->entities[0])) {
        return;
    }
    MatchModel *model = rtk_write(tick, MatchModel);
    rtk_random random = rtk_random_seeded(seed_of_call(tick, code));
    const match_call call = {tick, code, model, &(Expected){0},
                             .values = {&random, model->entities.keys,
                                        .entity_count = model->entities.count,
                                        .heap = rtk_heap_of(tick)}};
    absorb(&call, rtk_random_bits(&random));
    use_other_terms(&call);
    if (code->query.terms && one_in(&random, 3)) {
        use_query(&call);
    }
    for (uint32_t i = 0; i < tick->count; i++) {
        use_row(&call, code->terms, NULL, i);
        if (one_in(&random, code->on ? 2 : 3 * code->rarity)) {
            take_match_action(&call, tick->entities[i]);
        }
    }
    if (tick->count == 0 && one_in(&random, code->on ? 1 : code->rarity)) {
        take_match_action(&call, (rtk_entity){0});
    }
    if (code->on == RTK_TYPE(rtk_joined) || code->on == RTK_TYPE(rtk_started) ||
        (!code->on && model->entities.count < design.max_entities / 3)) {
        bool has_player = code->on == RTK_TYPE(rtk_joined);
        spawn_thing(&call, (rtk_entity){0},
                    has_player ? rtk_read(tick, rtk_joined)->player : (rtk_player){0});
    }
}

// ---- Declarations

static void add_random_term(generated_code *code, rtk_term *terms, rtk_random *random,
                            rtk_role role, rtk_op op, uint32_t flags) {
    const generated_type *type = pick_type(random, role, code->is_on_server ? NULL : is_public);
    bool is_writable = type && !type->is_static && type->type.size &&
                       !(code->is_on_server && code->on == RTK_TYPE(rtk_destroyed) && !flags);
    if (type && (is_writable || !flags)) {
        add_term(terms, op == RTK_OP_WRITE && !is_writable ? RTK_OP_READ : op, &type->type, flags);
    }
}

static void add_selection(generated_code *code, rtk_term *terms, rtk_random *random) {
    for (uint32_t left = rtk_random_below(random, 4); left > 0; left--) {
        rtk_op op = one_in(random, 2) ? RTK_OP_WRITE : (rtk_op)(1 + rtk_random_below(random, 4));
        add_random_term(code, terms, random, RTK_ROLE_COMPONENT, op, 0);
    }
    if (one_in(random, 5)) {
        add_term(terms, one_in(random, 2) ? RTK_OP_READ : RTK_OP_WITHOUT, RTK_TYPE(rtk_owner), 0);
    }
    if (!has_selection(terms)) {
        add_term(terms, RTK_OP_WITH, RTK_TYPE(Thing), 0);
    }
}

static void add_match_code(rtk_game *game, rtk_random *random, const rtk_type *on,
                           bool may_select) {
    generated_code *code = add_code(random, on ? "handler" : "system", on);
    const generated_type *handled = generated_type_of(on);
    code->is_on_server = on && on->role == RTK_ROLE_COMMAND
                             ? handled->is_for_server
                             : design.has_server_phase && one_in(random, 2);
    add_term(code->terms, RTK_OP_WRITE, RTK_TYPE(MatchModel), 0);
    add_term(code->terms, RTK_OP_WRITE, RTK_TYPE(Checksum), 0);
    if (may_select && !one_in(random, 4)) {
        add_selection(code, code->terms, random);
    }
    if (one_in(random, 2)) {
        add_random_term(code, code->terms, random, RTK_ROLE_SINGLETON,
                        one_in(random, 3) ? RTK_OP_READ : RTK_OP_WRITE, 0);
    }
    if (one_in(random, 3)) {
        add_random_term(code, code->terms, random, RTK_ROLE_COMPONENT, RTK_OP_WRITE, RTK_BY_HANDLE);
    }
    if (one_in(random, 3)) {
        add_query(code);
        add_selection(code, code->query_terms, random);
    }
    if (!on && one_in(random, 4)) {
        add_term(code->terms, RTK_OP_FLUSH, NULL, 0);
    }
    if (code->is_on_server) {
        add_term(code->terms, RTK_OP_ON_SERVER, NULL, 0);
    }
    if (code->is_on_server && one_in(random, 4)) {
        add_term(code->terms, RTK_OP_PREDICTED, NULL, 0);
    }
    if (!code->is_omitted) {
        rtk_add_system(game, &(rtk_system_desc){sizeof(rtk_system_desc), code->name, run_match_code,
                                                on, code->terms, code});
    }
}

void generate_match_code(rtk_game *game, rtk_random *random) {
    add_match_code(game, random, NULL, false);
    for (uint32_t left = 2 + rtk_random_below(random, 6); left > 0; left--) {
        add_match_code(game, random, NULL, true);
    }
    add_match_code(game, random, RTK_TYPE(rtk_joined), false);
    const rtk_type *const built_in[] = {RTK_TYPE(rtk_started), RTK_TYPE(rtk_left),
                                        RTK_TYPE(rtk_spawned), RTK_TYPE(rtk_destroyed)};
    for (uint32_t i = 0; i < 4; i++) {
        for (uint32_t left = rtk_random_below(random, 3); left > 0; left--) {
            add_match_code(game, random, built_in[i], i >= 2);
        }
    }
    for (const generated_type *type = design.types; type < design.types + design.type_count;
         type++) {
        bool is_event = type->type.role == RTK_ROLE_EVENT;
        if (is_event || type->type.role == RTK_ROLE_COMMAND) {
            for (uint32_t left = !is_event + rtk_random_below(random, 2); left > 0; left--) {
                add_match_code(game, random, &type->type, is_event);
            }
        }
    }
}
