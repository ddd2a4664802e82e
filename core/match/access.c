// Turning a declaration's terms into bindings and selections, and finding them again as it runs.
#include "match/game.h"

#include <string.h>

static bool is_named(const rtk_game *game, const rtk_term *terms, const rt_type *type) {
    for (; terms->op; terms++) {
        if (terms->op <= RTK_OP_WITH && !(terms->flags & RTK_BY_HANDLE) &&
            rt_schema_find(&game->schema, terms->type) == type) {
            return true;
        }
    }
    return false;
}

static void select_by(const rtk_game *game, rt_access *access, const rtk_term *terms,
                      const rtk_term *term, const rt_type *type) {
    if (type->host) {
        // Local fields go with their component, in whichever world the other terms take it from.
        if (is_named(game, terms, type->host)) {
            return;
        }
        type = type->host;
    }
    if (type->role != RTK_ROLE_COMPONENT || term->flags & RTK_BY_HANDLE) {
        return;
    }
    bool required = term->op != RTK_OP_WITHOUT;
    if (term->flags & RTK_LOCAL) {
        rt_selection_add(&access->local, type->column[RT_LOCAL], required);
    } else {
        rt_selection_add(term->flags & RTK_VERIFIED ? &access->verified : &access->match,
                         type->column[RT_MATCH], required);
    }
}

static rtk_status add_typed_term(rtk_game *game, rt_code *code, rt_access *access,
                                 const rtk_term *terms, const rtk_term *term) {
    const rt_type *type = rt_schema_find(&game->schema, term->type);
    bool local = term->flags & RTK_LOCAL || type->role == RTK_ROLE_LOCAL_SINGLETON;
    if (rt_is_restricted(type) && !code->declaration.local && !code->on_server &&
        type != game->builtins.self) {
        return rt_fail(&game->errors, RTK_REFUSED,
                       "refused by rule audiences: shared code runs on machines that don't have "
                       "%s. Use it in code marked RTK_ON_SERVER",
                       type->name);
    }
    if (!local && type->is_static && term->op == RTK_OP_WRITE) {
        return rt_fail(&game->errors, RTK_REFUSED,
                       "refused by rule owner-field-refusals: %s is static, so it never changes "
                       "after its spawn. Use RTK_READ, or drop rtk_set_static",
                       type->name);
    }
    if (type == game->builtins.self && !code->declaration.local) {
        return rt_fail(&game->errors, RTK_REFUSED,
                       "refused by rule match-cannot-see-local: Self says which player this "
                       "machine is. Use rtk_controlled_by and rtk_roles_of");
    }
    code->needs_match |= !local;
    code->marked_local |= (term->flags & RTK_LOCAL) != 0;
    select_by(game, access, terms, term, type);
    if (term->op <= RTK_OP_WRITE) {
        access->bindings[access->binding_count++] =
            (rt_binding){.desc = term->type,
                         .type = type,
                         .write = term->op == RTK_OP_WRITE,
                         .verified = term->flags & RTK_VERIFIED,
                         .local = local,
                         .by_handle = term->flags & RTK_BY_HANDLE};
    }
    return RTK_OK;
}

static uint32_t count_terms(const rtk_term *terms, rtk_op op) {
    uint32_t count = 0;
    for (; terms->op; terms++) {
        count += terms->op == op;
    }
    return count;
}

static rtk_status compile(rtk_game *game, rt_code *code, rt_access *access, const rtk_term *terms) {
    uint32_t bindings = count_terms(terms, RTK_OP_READ) + count_terms(terms, RTK_OP_WRITE);
    access->bindings = rt_arena_alloc(&game->schema.arena, bindings * sizeof(rt_binding));
    rtk_status status = access->bindings ? RTK_OK : RTK_NO_MEMORY;
    for (const rtk_term *term = terms; term->op && status == RTK_OK; term++) {
        if (term->op <= RTK_OP_WITHOUT) {
            status = add_typed_term(game, code, access, terms, term);
        } else if (term->op == RTK_OP_QUERY) {
            rt_access *query = &code->queries[code->query_count++];
            *query = (rt_access){.query = term->query};
            status = compile(game, code, query, term->query->terms);
        } else if (term->op == RTK_OP_WITH_OWNERSHIP || term->op == RTK_OP_WITHOUT_OWNERSHIP) {
            access->ownership = term->op == RTK_OP_WITH_OWNERSHIP ? RT_OWN : RT_NOT_OWN;
            code->needs_match = true;
        }
    }
    access->match.skips_hidden =
        game->info.hides_entities && !code->declaration.local && !code->on_server;
    if (access->ownership != RT_ANY_OWNER && !rt_selects_entities(access)) {
        rt_selection_add(&access->match, RT_COLUMN_ENTITIES, true);
    }
    return status;
}

static rt_access *access_at(rt_code *code, uint32_t index) {
    return index == 0 ? &code->access : &code->queries[index - 1];
}

static void spread_write_access(rt_code *code, const rt_type *type) {
    for (uint32_t i = 0; i <= code->query_count; i++) {
        rt_access *access = access_at(code, i);
        for (uint32_t b = 0; b < access->binding_count; b++) {
            access->bindings[b].writable_here |= access->bindings[b].type == type;
        }
    }
}

rtk_status rt_compile_access(rtk_game *game, rt_code *code) {
    const rtk_term *terms = code->declaration.terms;

    code->flush = count_terms(terms, RTK_OP_FLUSH);
    code->once_verified = count_terms(terms, RTK_OP_ONCE_VERIFIED);
    code->with_fate = count_terms(terms, RTK_OP_WITH_FATE);
    code->queries =
        rt_arena_alloc(&game->schema.arena, count_terms(terms, RTK_OP_QUERY) * sizeof(rt_access));
    rtk_status status = code->queries ? compile(game, code, &code->access, terms) : RTK_NO_MEMORY;
    for (uint32_t i = 0; status == RTK_OK && i <= code->query_count; i++) {
        const rt_access *access = access_at(code, i);
        for (uint32_t b = 0; b < access->binding_count; b++) {
            if (access->bindings[b].write) {
                const rt_type *type = access->bindings[b].type;
                spread_write_access(code, type);
                rt_schema_at(&game->schema, type->index)->info.predicted |= code->predicted;
            }
        }
    }
    return status;
}

const rt_binding *rt_find_binding(const rtk_game *game, const rt_access *access,
                                  const rtk_type *desc, bool verified) {
    const rt_binding *end = access->bindings + access->binding_count;
    for (const rt_binding *binding = access->bindings; binding < end; binding++) {
        if (binding->desc == desc && binding->verified == verified && !binding->by_handle) {
            return binding;
        }
    }
    const rt_type *type = rt_schema_find(&game->schema, desc);
    const rt_binding *found = NULL;
    for (const rt_binding *binding = access->bindings; binding < end; binding++) {
        if (binding->type == type && (!found || found->by_handle ||
                                      (binding->verified == verified && !binding->by_handle))) {
            found = binding;
        }
    }
    return found;
}

bool rt_may_write(const rt_code *code, const rt_type *type) {
    for (uint32_t i = 0; i <= code->query_count; i++) {
        const rt_access *access = i == 0 ? &code->access : &code->queries[i - 1];
        for (uint32_t b = 0; b < access->binding_count; b++) {
            if (access->bindings[b].type == type) {
                return access->bindings[b].writable_here;
            }
        }
    }
    return false;
}

const rt_access *rt_find_query(const rt_code *code, const rtk_query *query, rt_errors *errors) {
    // A query in a header has a copy in each source file.
    for (int by_name = 0; query && by_name < 2; by_name++) {
        for (uint32_t i = 0; code && i < code->query_count; i++) {
            const rtk_query *declared = code->queries[i].query;
            if (by_name ? strcmp(declared->name, query->name) == 0 : declared == query) {
                return &code->queries[i];
            }
        }
    }
    const char *name = query ? query->name : "query";
    rt_fail(errors, RTK_MISUSE, "it doesn't declare the query %s. Add RTK_USES(%s) to its terms",
            name, name);
    return NULL;
}

bool rt_has_singletons_for(const rt_code *code, const rt_store *world) {
    for (uint32_t i = 0; i < code->access.binding_count; i++) {
        const rt_type *type = code->access.bindings[i].type;
        type = type->host ? type->host : type;
        if (type->role == RTK_ROLE_SINGLETON && !rt_row(world, type->column[RT_MATCH], 0)) {
            return false;
        }
    }
    return world->root != NULL;
}
