// Taking and checking what a game declares of hidden entities, send rates, priorities and budgets.
#include "match/authority.h"

const char *rt_take_sending(rt_type *type, const rtk_audience_desc *desc) {
    if (desc->hides_entity && (type->role != RTK_ROLE_COMPONENT || !desc->audience)) {
        return "only a restricted component can hide its entity. Give it an .audience, or drop "
               ".hides_entity";
    }
    if ((desc->send_rate || desc->priority) && desc->audience == RTK_AUDIENCE_CONTROLLER) {
        return "owner state is sent as it changes. Drop .send_rate and .priority";
    }
    if (desc->priority > RTK_MAX_PRIORITY) {
        return "a priority goes up to 1000";
    }
    type->hides_entity = desc->hides_entity;
    type->send_rate = desc->send_rate;
    type->info.priority = desc->priority ? desc->priority : desc->send_rate != 0;
    return NULL;
}

rtk_status rtk_open_all_to(rtk_game *game, uint32_t roles) {
    if (!game->built) {
        game->all_seeing_roles |= roles;
    }
    return rt_outcome(game, true);
}

rtk_status rtk_set_send_budget(rtk_game *game, uint32_t bytes_per_s) {
    if (game->built) {
        return RTK_MISUSE;
    }
    if (bytes_per_s < RTK_MIN_SEND_BUDGET) {
        return rt_fail(&game->errors, RTK_LIMIT,
                       "a send budget is at least %d bytes a second, and this one is %u",
                       RTK_MIN_SEND_BUDGET, (unsigned)bytes_per_s);
    }
    game->info.send_budget = bytes_per_s;
    return rt_outcome(game, true);
}

static bool can_wait(const rtk_game *game, const rt_type *type) {
    return type->restriction ? type->info.audience != RTK_AUDIENCE_CONTROLLER
                             : game->info.hides_entities && type->role == RTK_ROLE_COMPONENT &&
                                   !type->built_in && !type->info.internal;
}

static void finish_type(rtk_game *game, rt_type *type, bool all_wait) {
    if (type->info.priority && !can_wait(game, type)) {
        rt_fail(&game->errors, RTK_REFUSED,
                "%s is refused by rule send-rate: public state is the same everywhere on every "
                "tick. Give it an .audience, or drop .send_rate and .priority",
                type->name);
    }
    if (type->restriction && type->info.audience != RTK_AUDIENCE_SERVER) {
        type->restriction->desc.open_to |= game->all_seeing_roles;
    }
    if (all_wait && !type->info.priority && can_wait(game, type)) {
        type->info.priority = 1;
    }
    uint32_t rate = game->info.tick_rate;
    type->info.send_interval_ticks = type->send_rate ? (rate - 1) / type->send_rate + 1 : 1;
    if (type->info.priority && !game->info.send_budget) {
        game->info.send_budget = RTK_DEFAULT_SEND_BUDGET;
    }
}

void rt_finish_sending(rtk_game *game) {
    rt_schema *schema = &game->schema;
    for (uint32_t i = 0; i < rt_schema_count(schema); i++) {
        game->info.hides_entities |= rt_schema_at(schema, i)->hides_entity;
    }
    if (game->info.hides_entities) {
        rt_schema_allow_hidden(schema);
    }
    bool all_wait = game->info.send_budget != 0;
    for (uint32_t i = 0; i < rt_schema_count(schema); i++) {
        finish_type(game, rt_schema_at(schema, i), all_wait);
    }
}
