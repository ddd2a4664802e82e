// Reads declarations into the plain form that the checks' models work from.
#include "checks/handlers.h"

#include <stdlib.h>
#include <string.h>

bool same_type(const rtk_type *a, const rtk_type *b) {
    return a == b || (a && b && strcmp(a->name, b->name) == 0);
}

static handler_kind kind_of(const rtk_declaration *code) {
    if (!code->local) {
        return HANDLER_NONE;
    }
    if (!code->on) {
        return HANDLER_VIEW;
    }
    if (code->on->role != RTK_ROLE_LOCAL_EVENT) {
        return HANDLER_EVENT;
    }
    return same_type(code->on, RTK_TYPE(rtk_shown))       ? HANDLER_SHOWN
           : same_type(code->on, RTK_TYPE(rtk_hidden))    ? HANDLER_HIDDEN
           : same_type(code->on, RTK_TYPE(rtk_forgotten)) ? HANDLER_FORGOTTEN
           : same_type(code->on, RTK_TYPE(rtk_control))   ? HANDLER_CONTROL
           : same_type(code->on, RTK_TYPE(rtk_gap))       ? HANDLER_GAP
                                                          : HANDLER_LOCAL;
}

handler_kind handler_kind_of_call(const rtk_note *note) {
    handler_kind kind = kind_of(note->code);
    bool for_local_entity = note->local || note->local_entity.slot || note->local_entity.generation;
    return kind == HANDLER_EVENT && for_local_entity ? HANDLER_LOCAL : kind;
}

static bool has_term(const rtk_declaration *code, rtk_op op) {
    for (const rtk_term *term = code->terms; term && term->op != RTK_OP_END; term++) {
        if (term->op == op) {
            return true;
        }
    }
    return false;
}

static bool selects(const rtk_term *term) {
    if (!term->type || (term->flags & RTK_BY_HANDLE)) {
        return false;
    }
    const rtk_type *type = term->type->host ? term->type->host : term->type;
    return type->role == RTK_ROLE_COMPONENT;
}

bool handler_is_verified(const rtk_declaration *code) {
    bool any = false;
    bool all = true;
    for (const rtk_term *term = code->terms; term && term->op != RTK_OP_END; term++) {
        if (selects(term)) {
            any = true;
            all = all && (term->flags & RTK_VERIFIED);
        }
    }
    return has_term(code, RTK_OP_ONCE_VERIFIED) || (any && all);
}

const rtk_type *handler_fields(const rtk_declaration *code) {
    for (const rtk_term *term = code->terms; term && term->op != RTK_OP_END; term++) {
        if (term->type && term->type->role == RTK_ROLE_LOCAL_FIELDS) {
            return term->type;
        }
    }
    return NULL;
}

static void read_term(handler *summary, const rtk_game *game, const rtk_term *term) {
    if (term->type && (term->flags & RTK_LOCAL) && summary->kind == HANDLER_EVENT &&
        selects(term)) {
        summary->kind = HANDLER_LOCAL;
    }
    const rtk_type *named = term->type && term->type->host ? term->type->host : term->type;
    const rtk_type_info *info = named ? rtk_game_find_type(game, named->name) : NULL;
    if (info && named->role == RTK_ROLE_SINGLETON && info->audience != RTK_AUDIENCE_ALL &&
        (term->op == RTK_OP_READ || term->op == RTK_OP_WRITE)) {
        *ARRAY_PUSH(&summary->singletons) = info->type;
    }
    if (info && selects(term)) {
        *ARRAY_PUSH(&summary->needs) = (handler_need){
            .component = info->type,
            .absent = term->op == RTK_OP_WITHOUT,
            .verified = summary->verified || (term->flags & RTK_VERIFIED),
        };
    }
}

handler_list handlers_read(const rtk_game *game) {
    handler_list handlers = {0};
    const rtk_declaration *code;
    for (uint32_t i = 0; (code = rtk_game_declaration(game, i)); i++) {
        handler *summary = ARRAY_PUSH(&handlers);
        summary->code = code;
        summary->kind = kind_of(code);
        summary->verified = handler_is_verified(code);
        summary->fields = handler_fields(code);
        summary->with_fate = has_term(code, RTK_OP_WITH_FATE);
        for (const rtk_term *term = code->terms; term && term->op != RTK_OP_END; term++) {
            read_term(summary, game, term);
        }
    }
    return handlers;
}

void handlers_free(handler_list *handlers) {
    for (size_t i = 0; i < handlers->count; i++) {
        free(handlers->items[i].needs.items);
        free(handlers->items[i].singletons.items);
    }
    free(handlers->items);
    *handlers = (handler_list){0};
}
