// Validates declarations. The C compiler can't keep match code and local code apart, so
// registration does. Each refusal names its rule and what to write instead.
#include "match/game.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

typedef enum code_kind {
    SYSTEM,
    MATCH_HANDLER,
    VIEW,
    MATCH_EVENT_LISTENER, // a local handler of an event of the match
    SHOWN_OR_HIDDEN,
    FORGOTTEN,
    LOCAL_EVENT_HANDLER,
} code_kind;

typedef struct review {
    rtk_game *game;
    const rt_code *code;
    code_kind kind;
    const rtk_query *query; // whose terms these are, if not the declaration's own
    bool selects_match, selects_local;
    uint32_t local_fields;
} review;

RTK_PRINTF(3, 4) static bool refuse(const review *self, const char *rule, const char *format, ...) {
    char why[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    rt_fail(&self->game->errors, RTK_REFUSED, "%s%s%srefused by rule %s: %s",
            self->query ? "its query " : "", self->query ? self->query->name : "",
            self->query ? " is " : "", rule, why);
    return false;
}

static bool is_match_code(const review *self) {
    return self->kind <= MATCH_HANDLER;
}

static bool has_term(const rt_code *code, rtk_op op) {
    const rtk_term *term = code->declaration.terms;
    while (term->op && term->op != op) {
        term++;
    }
    return term->op == op;
}

static code_kind kind_of(const rtk_game *game, const rt_code *code) {
    const rt_builtins *builtins = &game->builtins;
    if (!code->declaration.local) {
        return code->on ? MATCH_HANDLER : SYSTEM;
    }
    if (!code->on) {
        return VIEW;
    }
    if (code->on == builtins->shown || code->on == builtins->hidden) {
        return SHOWN_OR_HIDDEN;
    }
    if (code->on == builtins->forgotten) {
        return FORGOTTEN;
    }
    bool of_either_world = code->on == builtins->spawned || code->on == builtins->destroyed;
    for (const rtk_term *term = code->declaration.terms; of_either_world && term->op; term++) {
        if (term->flags & RTK_LOCAL) {
            return LOCAL_EVENT_HANDLER;
        }
    }
    return code->on->role == RTK_ROLE_EVENT ? MATCH_EVENT_LISTENER : LOCAL_EVENT_HANDLER;
}

static bool check_event(const review *self) {
    const rt_type *on = self->code->on;
    if (!on) {
        return true;
    }
    if (is_match_code(self) && on->role == RTK_ROLE_LOCAL_EVENT) {
        return refuse(
            self, "match-cannot-see-local",
            "%s is a local event, which happens on only one machine. Handle it with RTK_LOCAL_ON",
            on->name);
    }
    if (!is_match_code(self) && on->role == RTK_ROLE_COMMAND) {
        return refuse(self, "local-cannot-change-match",
                      "the command %s is for the match to handle. Use RTK_ON, and emit an event "
                      "from there",
                      on->name);
    }
    if (!is_match_code(self) && on == self->game->builtins.started) {
        return refuse(self, "spawned-is-genuine",
                      "Started is over before any machine joins. Handle rtk_shown instead");
    }
    if (on->role != RTK_ROLE_EVENT && on->role != RTK_ROLE_COMMAND &&
        on->role != RTK_ROLE_LOCAL_EVENT) {
        return refuse(self, "field-types", "%s is %s. Handle an event or a command instead",
                      on->name, rt_role_name(on->role));
    }
    return true;
}

static bool is_local_state(const rtk_term *term, const rt_type *type) {
    return term->flags & RTK_LOCAL || type->role == RTK_ROLE_LOCAL_SINGLETON;
}

static bool check_match_term(const review *self, const rtk_term *term, const rt_type *type) {
    if (is_local_state(term, type) || type->role == RTK_ROLE_LOCAL_FIELDS) {
        return refuse(self, "match-cannot-see-local",
                      "%s is local state here, which differs between machines. Use it from a view "
                      "or a local handler, and reach the match by input or a command",
                      type->name);
    }
    if (term->flags & RTK_VERIFIED) {
        return refuse(self, "verified-is-local",
                      "the match has no confirmed %s of its own. Drop RTK_VERIFIED, or read it in "
                      "a view",
                      type->name);
    }
    if (self->code->on == self->game->builtins.destroyed &&
        has_term(self->code, RTK_OP_ON_SERVER) && term->op == RTK_OP_WRITE &&
        type->role == RTK_ROLE_COMPONENT && !self->query && !(term->flags & RTK_BY_HANDLE)) {
        return refuse(
            self, "audiences",
            "the entity may be gone when the server phase handles the event, so its %s can "
            "only be read. Use RTK_READ, or RTK_BY_HANDLE for another's",
            type->name);
    }
    if (self->kind == MATCH_HANDLER && self->code->on->role == RTK_ROLE_COMMAND && !self->query &&
        type->role == RTK_ROLE_COMPONENT && !(term->flags & RTK_BY_HANDLE)) {
        return refuse(self, "query-filters",
                      "a command has no target to select %s on, so this would never run. Add "
                      "RTK_BY_HANDLE, or use a query",
                      type->name);
    }
    return true;
}

static bool check_verified(const review *self, const rtk_term *term, const rt_type *type) {
    if (term->flags & RTK_BY_HANDLE) {
        return refuse(self, "verified-is-local",
                      "a read by handle gives the latest tick. Take the verified %s through the "
                      "view's own terms or a query",
                      type->name);
    }
    if (is_local_state(term, type)) {
        return refuse(self, "verified-read",
                      "the server never confirms the local %s. Drop "
                      "RTK_VERIFIED",
                      type->name);
    }
    return self->kind == VIEW ||
           refuse(self, "verified-events",
                  "a handler gets %s as its event left it. Mark the handler RTK_ONCE_VERIFIED "
                  "instead",
                  type->name);
}

static bool check_local_term(const review *self, const rtk_term *term, const rt_type *type) {
    bool is_fields = type->role == RTK_ROLE_LOCAL_FIELDS;
    bool of_match = !is_local_state(term, type);
    if (term->flags & RTK_VERIFIED && !check_verified(self, term, type)) {
        return false;
    }
    if (self->query && (term->op == RTK_OP_WRITE || is_fields)) {
        return refuse(self, "view-queries",
                      "its rows are read-only and have no local fields. Take %s in a view that "
                      "runs for those entities",
                      type->name);
    }
    if (term->op == RTK_OP_WRITE && of_match && !is_fields) {
        return refuse(self, "local-cannot-change-match",
                      "local code can't write %s. Write its RTK_LOCAL_FIELDS, send a command or, "
                      "for a local entity's, add RTK_LOCAL",
                      type->name);
    }
    if (is_fields && (term->op > RTK_OP_WRITE || term->flags & RTK_BY_HANDLE)) {
        return refuse(self, "local-fields-lazy",
                      "every %s has its %s, and only its own code reaches them. Use a plain "
                      "RTK_READ or RTK_WRITE, and filter on %s",
                      type->host->name, type->name, type->host->name);
    }
    if (self->kind == LOCAL_EVENT_HANDLER && of_match) {
        return refuse(self, "local-deferred",
                      "a handler of a local event takes only local state, and %s is the match's. "
                      "Add RTK_LOCAL, or put what it needs in the event",
                      type->name);
    }
    if (self->kind == FORGOTTEN && !is_fields && type->role != RTK_ROLE_LOCAL_SINGLETON) {
        return refuse(self, "forgotten-once",
                      "Forgotten has its local fields and local singletons, and no %s. Copy what "
                      "it needs into the local fields while the entity is there",
                      type->name);
    }
    if (self->kind != VIEW && self->kind != LOCAL_EVENT_HANDLER && term->flags & RTK_LOCAL) {
        return refuse(self, "view-runs-when-present",
                      "this event's target is in the match, so it has no local %s. Reach local "
                      "entities with rtk_local_get",
                      type->name);
    }
    return true;
}

static bool check_typed_term(review *self, const rtk_term *term) {
    rt_schema *schema = &self->game->schema;
    const rt_type *type = term->flags & RTK_LOCAL ? rt_schema_add(schema, term->type)
                                                  : rt_schema_add_to_match(schema, term->type);
    if (!type) {
        return false;
    }
    bool is_component = type->role == RTK_ROLE_COMPONENT;
    bool is_singleton = type->role == RTK_ROLE_SINGLETON || type->role == RTK_ROLE_LOCAL_SINGLETON;
    if (!is_component && !is_singleton && !type->host) {
        return refuse(self, "query-filters",
                      "%s is %s, and terms take components, singletons and local fields. Leave it "
                      "out: rtk_input and a handler's own event need no term",
                      type->name, rt_role_name(type->role));
    }
    if (!(is_match_code(self) ? check_match_term : check_local_term)(self, term, type)) {
        return false;
    }
    if (is_singleton && (self->query || term->op > RTK_OP_WRITE)) {
        return refuse(self, "query-filters",
                      "the singleton %s selects no entities. Put RTK_READ or RTK_WRITE of it in "
                      "the declaration's own terms",
                      type->name);
    }
    if (!is_component && type->role != RTK_ROLE_LOCAL_SINGLETON && term->flags & RTK_LOCAL) {
        return refuse(self, "local-world",
                      "RTK_LOCAL only applies to components. Drop RTK_LOCAL "
                      "from %s",
                      type->name);
    }
    if (term->flags & RTK_BY_HANDLE && (self->query || term->op > RTK_OP_WRITE)) {
        return refuse(self, "query-filters",
                      "RTK_BY_HANDLE selects nothing. Put it on RTK_READ or RTK_WRITE of %s in "
                      "the declaration's own terms",
                      type->name);
    }
    self->local_fields += type->host != NULL;
    bool selects = (type->host ? type->host : type)->role == RTK_ROLE_COMPONENT &&
                   !(term->flags & RTK_BY_HANDLE);
    self->selects_local |= selects && term->flags & RTK_LOCAL;
    self->selects_match |= selects && !(term->flags & RTK_LOCAL);
    return true;
}

static bool check_terms(review *self, const rtk_term *terms);

static bool check_query(const review *self, const rtk_query *query) {
    if (self->query || !query || !query->name || !query->terms) {
        return refuse(self, "query-filters",
                      "RTK_USES takes a query made by RTK_QUERY, and "
                      "belongs in the declaration's own terms");
    }
    if (self->kind > VIEW) {
        return refuse(self, "view-queries",
                      "only systems, match handlers and views take queries. Use %s in a view",
                      query->name);
    }
    review inner = {self->game, self->code, self->kind, .query = query};
    return check_terms(&inner, query->terms);
}

static bool check_marker(const review *self, const rtk_term *term) {
    bool own_term = !self->query;
    switch (term->op) {
    case RTK_OP_BEFORE:
    case RTK_OP_AFTER:
        return (own_term && term->name) || refuse(self, "system-order",
                                                  "put RTK_BEFORE and RTK_AFTER, with a function's "
                                                  "name, in the declaration's own terms");
    case RTK_OP_FLUSH:
        return (own_term && self->kind == SYSTEM) ||
               refuse(self, "flush-between-systems", "only a system can flush. Drop RTK_FLUSH");
    case RTK_OP_ON_SERVER:
        return (own_term && is_match_code(self)) ||
               refuse(self, "system-sides",
                      "local code runs on a client, and RTK_ON_SERVER is for match code. Use "
                      "RTK_SYSTEM or RTK_ON");
    case RTK_OP_PREDICTED:
        return (own_term && has_term(self->code, RTK_OP_ON_SERVER)) ||
               refuse(self, "predicted-server-system",
                      "RTK_PREDICTED is only for server code. Add RTK_ON_SERVER, or drop "
                      "RTK_PREDICTED");
    case RTK_OP_IN_PIPELINE:
        return (own_term && !self->code->on && term->name &&
                strlen(term->name) <= RTK_MAX_PIPELINE_NAME_BYTES) ||
               refuse(self, "system-sides",
                      "a pipeline has systems and views, and a name of up to %d bytes. Drop "
                      "RTK_IN_PIPELINE, or shorten the name",
                      RTK_MAX_PIPELINE_NAME_BYTES);
    case RTK_OP_ONCE_VERIFIED:
        return self->kind == MATCH_EVENT_LISTENER || self->kind == SHOWN_OR_HIDDEN ||
               refuse(self, is_match_code(self) ? "verified-is-local" : "verified-events",
                      "RTK_ONCE_VERIFIED is for local handlers of match events, Shown and Hidden. "
                      "Use RTK_LOCAL_ON or, in a view, RTK_VERIFIED on a term");
    case RTK_OP_WITH_FATE:
        return self->kind == MATCH_EVENT_LISTENER ||
               refuse(self, "effect-retracted",
                      "only an event of the match has a fate, and only "
                      "for RTK_LOCAL_ON. Drop RTK_WITH_FATE");
    default: return refuse(self, "query-filters", "a term is unknown. Use the RTK_ term macros");
    }
}

static bool check_term(review *self, const rtk_term *term) {
    if (term->op <= RTK_OP_WITHOUT) {
        return check_typed_term(self, term);
    }
    if (term->op == RTK_OP_WITH_OWNERSHIP || term->op == RTK_OP_WITHOUT_OWNERSHIP) {
        self->selects_match = true;
        return self->kind == VIEW ||
               refuse(self, "ownership-filter",
                      "only a view can select by this machine's player. Take RTK_READ(rtk_owner) "
                      "and compare its player");
    }
    return term->op == RTK_OP_QUERY ? check_query(self, term->query) : check_marker(self, term);
}

static bool check_terms(review *self, const rtk_term *terms) {
    bool verified = false;
    bool fate = false;
    for (uint32_t i = 0; terms[i].op != RTK_OP_END; i++) {
        if (i == RTK_MAX_TERMS) {
            return refuse(self, "query-filters", "it has more than %d terms. Split it in two",
                          RTK_MAX_TERMS);
        }
        if (!check_term(self, &terms[i])) {
            return false;
        }
        verified |= terms[i].op == RTK_OP_ONCE_VERIFIED;
        fate |= terms[i].op == RTK_OP_WITH_FATE;
    }
    if (self->selects_match && self->selects_local) {
        return refuse(self, self->query ? "view-queries" : "view-runs-when-present",
                      "no entity has both local and match components. Select by one kind, and go "
                      "through the other with a query of its own");
    }
    if (verified && fate) {
        return refuse(self, "effect-retracted",
                      "an event that the server has confirmed can't be retracted, so it has no "
                      "fate to report. Drop either "
                      "RTK_ONCE_VERIFIED or RTK_WITH_FATE");
    }
    if (self->kind == FORGOTTEN && self->local_fields != 1) {
        return refuse(self, "forgotten-once",
                      "Forgotten is about one set of local fields. Name "
                      "just one, with RTK_READ or RTK_WRITE");
    }
    return true;
}

rtk_status rt_check_declaration(rtk_game *game, const rt_code *code) {
    review self = {game, code, kind_of(game, code), .query = NULL};
    return check_event(&self) && check_terms(&self, code->declaration.terms) ? RTK_OK : RTK_REFUSED;
}
