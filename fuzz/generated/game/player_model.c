// Follows who has each player slot and what absent players own, and approves and kicks players.
#include "models.h"

#include <string.h>

#define PAYLOAD "ticket"

// Some games defer, and then the harness approves.
static rtk_join_decision approve(const rtk_join_request_info *request, rtk_join_answer *answer) {
    rtk_text_set(answer->profile, "%u", (unsigned)(request->identity % 1000));
    return strcmp(request->payload, PAYLOAD) != 0 ? RTK_JOIN_REFUSED
           : design.seed % 4 == 1                 ? RTK_JOIN_DEFERRED
                                                  : RTK_JOIN_APPROVED;
}

static bool has_approver(void) {
    return design.seed % 2;
}

static bool has_changed_hands(rtk_tick *tick, const MatchModel *model, uint32_t number) {
    rtk_identity holder = number ? model->holders[number - 1] : 0;
    return holder && holder != rtk_identity_of(tick, (rtk_player){number});
}

// This runs before any other code of a tick on which a player joins.
static void follow_slots(rtk_tick *tick) {
    MatchModel *model = rtk_write(tick, MatchModel);
    bool any_changed = false;
    for (uint32_t number = 1; number <= design.max_players; number++) {
        any_changed |= has_changed_hands(tick, model, number);
    }
    for (uint32_t i = 0; i < model->entities.count; i++) {
        Expected *each = &model->entities.values[i];
        if (has_changed_hands(tick, model, each->owner.number)) {
            each->absent_owner = model->holders[each->owner.number - 1];
            each->owner.number = 0;
        } else if (any_changed && each->owner.number) {
            each->absent_owner = 0;
        }
        const rtk_player_info *absent = rtk_find_player(tick, each->absent_owner);
        if (absent->present) {
            each->owner = each->owner.number ? each->owner : absent->player;
            each->absent_owner = 0;
        }
    }
    for (uint32_t number = 1; number <= design.max_players; number++) {
        model->holders[number - 1] = rtk_identity_of(tick, (rtk_player){number});
    }
}

static void check_players(rtk_tick *tick) {
    const MatchModel *model = rtk_read(tick, MatchModel);
    const rtk_player_info *who;
    for (uint32_t i = 0; (who = rtk_known_player(tick, i)); i++) {
        uint32_t number = who->player.number;
        rtk_require(tick, who->present == (number && tick->players >> (number - 1) & 1),
                    "a player's presence isn't that of its slot");
        char profile[8] = "";
        if (has_approver()) {
            rtk_text_set(profile, "%u", (unsigned)(who->identity % 1000));
        }
        rtk_require(tick, strcmp(who->profile, profile) == 0, "a profile isn't the approver's");
        uint32_t owned = 0;
        for (rtk_entity entity = {0}; rtk_next_owned(tick, who->identity, &entity);) {
            owned++;
        }
        for (uint32_t at = 0; at < model->entities.count; at++) {
            const Expected *each = &model->entities.values[at];
            owned -= each->owner.number ? each->owner.number == number
                                        : each->absent_owner == who->identity;
        }
        rtk_require(tick, owned == 0, "rtk_next_owned doesn't give what a player owns");
    }
}

// The last of several players is kicked once in a match.
static void kick_one(rtk_tick *tick) {
    if (tick->elapsed == 100 + design.seed % 100 && tick->players & (tick->players - 1)) {
        rtk_player last = {64 - (uint32_t)__builtin_clzll(tick->players)};
        rtk_kick(tick, rtk_identity_of(tick, last), "a generated reason");
    }
}

void declare_player_model(rtk_game *game) {
    if (has_approver()) {
        RTK_APPROVER(game, approve, .test_payload = PAYLOAD);
    }
    RTK_ON(game, rtk_left, follow_slots, RTK_WRITE(MatchModel));
    RTK_ON(game, rtk_joined, follow_slots, RTK_WRITE(MatchModel));
    RTK_SYSTEM(game, check_players, RTK_READ(MatchModel), RTK_AFTER(check_model));
    if (design.has_server_phase && design.seed % 5 == 0) {
        RTK_SYSTEM(game, kick_one, RTK_ON_SERVER);
    }
}
