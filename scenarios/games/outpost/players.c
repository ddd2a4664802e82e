// The players: who is let in, the base and purse that each keeps, alliances and votes.
#include "types.h"

#include <string.h>

enum {
    TAX_TICKS = TICK_RATE / 2,
    LEAST_VOTES = 2
};

static uint32_t first_gold;

// The payload is a name. It comes from a stranger and is shown to all, so only letters will do.
static rtk_join_decision check_name(const rtk_join_request_info *request, rtk_join_answer *answer) {
    size_t letters =
        strspn(request->payload, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (letters == 0 || letters > MOST_NAME_BYTES || letters != request->payload_size) {
        rtk_text_set(answer->reason, "A name has 1 to %d letters.", MOST_NAME_BYTES);
        return RTK_JOIN_REFUSED;
    }
    rtk_text_set(answer->profile, "%s", request->payload);
    answer->roles = request->spectator ? ALLIES | OBSERVERS : 0;
    return RTK_JOIN_APPROVED;
}

static void found_base(rtk_tick *tick, rtk_player player, rtk_identity founder) {
    Chronicle *chronicle = rtk_write(tick, Chronicle);
    float angle = 2.4f * (float)chronicle->kills.count;
    rtk_dyn_map_add(tick, &chronicle->kills, founder);
    rtk_spawn(tick, RTK_MAKE(rtk_owner, .player = player), RTK_MAKE(Base, .founder = founder),
              RTK_MAKE(Body, .position = {4 * rtk_cos(angle), 4 * rtk_sin(angle)}),
              RTK_DEFAULT(Barracks), RTK_MAKE(Purse, .gold = first_gold));
    rtk_set_roles(tick, player, ALLIES);
}

// A player who returns already owns their base again, in whichever slot.
static void welcome(rtk_tick *tick) {
    rtk_player player = rtk_read(tick, rtk_joined)->player;
    const rtk_player_info *who = rtk_player_info_of(tick, player);
    const Base *base = rtk_get(tick, rtk_owned_by(tick, player, &bases), Base);
    rtk_require(tick, (base != NULL) == (who->joins > 1), "%s has %s base on join %u", who->profile,
                base ? "a" : "no", (unsigned)who->joins);
    if (base) {
        rtk_set_roles(tick, player, base->is_allied ? ALLIES : 0);
        rtk_reach(tick, "player-returned");
    } else {
        found_base(tick, player, who->identity);
    }
    rtk_dyn_text_set(tick, &rtk_write(tick, Chronicle)->news, "%s %s", who->profile,
                     base ? "is back" : "has founded a base");
}

static void collect_taxes(rtk_tick *tick) {
    const Base *base = rtk_read(tick, Base);
    const rtk_owner *owner = rtk_read(tick, rtk_owner);
    for (uint32_t i = 0; i < tick->count && tick->elapsed % TAX_TICKS == 0; i++) {
        const rtk_player_info *who = rtk_player_info_of(tick, owner[i].player);
        rtk_require(tick, who->identity == base[i].founder, "%s owns another's base", who->profile);
        if (who->present) {
            rtk_write(tick, Purse)[i].gold++;
        }
    }
}

bool pay(rtk_tick *tick, rtk_entity base, uint32_t price) {
    Purse *purse = rtk_edit(tick, base, Purse);
    if (!purse || purse->gold < price) {
        return false;
    }
    purse->gold -= price;
    return true;
}

static void ally(rtk_tick *tick) {
    Base *base = rtk_edit(tick, rtk_owned_by(tick, tick->sender, &bases), Base);
    if (base) {
        base->is_allied = rtk_read(tick, Ally)->is_allied;
        rtk_set_roles(tick, tick->sender, base->is_allied ? ALLIES : 0);
    }
}

static void vote(rtk_tick *tick) {
    rtk_player against = rtk_read(tick, Vote)->against;
    Base *base = rtk_edit(tick, rtk_owned_by(tick, against, &bases), Base);
    if (!base || tick->sender.number == 0 || rtk_same_player(against, tick->sender)) {
        return;
    }
    rtk_dyn_set_add(tick, &base->votes, rtk_identity_of(tick, tick->sender));
    uint32_t votes = 0;
    RTK_DYN_EACH(voter, &base->votes) {
        votes += rtk_find_player(tick, *voter)->present;
    }
    if (votes >= LEAST_VOTES) {
        rtk_dyn_clear(&base->votes);
        // This does nothing to the player on the machine that hosts.
        rtk_kick(tick, base->founder, "The others voted you out.");
        rtk_reach(tick, "voted-out");
    }
}

void declare_players(rtk_game *game) {
    first_gold = rtk_to_uint32(rtk_number_option(game, "gold", 50));
    RTK_APPROVER(game, check_name, .test_payload = "Recruit");
    RTK_ON(game, rtk_joined, welcome, RTK_ON_SERVER, RTK_USES(bases), RTK_WRITE(Chronicle));
    RTK_ON(game, Ally, ally, RTK_ON_SERVER, RTK_PREDICTED, RTK_USES(bases),
           RTK_WRITE(Base, RTK_BY_HANDLE));
    RTK_ON(game, Vote, vote, RTK_ON_SERVER, RTK_USES(bases), RTK_WRITE(Base, RTK_BY_HANDLE));
    RTK_SYSTEM(game, collect_taxes, RTK_ON_SERVER, RTK_READ(Base), RTK_READ(rtk_owner),
               RTK_WRITE(Purse));
}
