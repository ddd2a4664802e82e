// The Identity check: no two tokens share an identity, a token keeps its identity, a newcomer owns
// nothing of the player whose slot it takes, a returning player gets its entities back, and kicks
// and bans hold. It follows whom the server has let in, and keeps its own list of what each owned.
//
// It looks at owners before the game's code runs in a tick, because a game may give anything to
// anyone. It takes the first world of a later epoch as given, and doesn't compare tokens in a game
// whose approver may assign identities.
#include "checks/entitlement.h"
#include "checks/report.h"

#include <stdlib.h>
#include <string.h>

typedef struct possession {
    rtk_entity entity;
    rtk_identity identity;
    rtk_player player; // that must own it as the tick's code starts
} possession;

typedef struct expulsion {
    rtk_client_info client;
    uint32_t tick; // the last that was settled before it
} expulsion;

typedef struct known_token {
    uint64_t token;
    rtk_identity identity;
    const char *machine;
} known_token;

typedef struct identities {
    rtk_identity admitted[RTK_MAX_PLAYERS]; // the latest to be given each slot
    rtk_identity holders[RTK_MAX_PLAYERS];  // the latest to play in each slot
    ARRAY_OF(possession) absent, due;
    uint32_t displaced;
    ARRAY_OF(expulsion) expelled;
    ARRAY_OF(known_token) tokens; // only in a match's first epoch
} identities;

static bool has_slot(uint64_t players, uint32_t index) {
    return players >> index & 1;
}

static void begin_epoch(checked_match *match, const rtk_world *world) {
    identities *model = match->identities = must_allocate(1, sizeof *model);
    const rtk_player_info *known;
    for (uint32_t i = 0; (known = rtk_world_known_player(world, i)); i++) {
        if (known->player.number) {
            model->holders[known->player.number - 1] = known->identity;
            continue;
        }
        model->displaced++;
        for (rtk_entity entity = {0}; rtk_world_next_owned(world, known->identity, &entity);) {
            *ARRAY_PUSH(&model->absent) = (possession){entity, .identity = known->identity};
        }
    }
    // A kick is lost with its host unless a later tick has recorded it.
    const identities *before = match->before ? match->before->identities : NULL;
    for (size_t i = 0; before && i < before->expelled.count; i++) {
        if (rtk_ticks_after(rtk_world_tick(world), before->expelled.items[i].tick) > 0) {
            *ARRAY_PUSH(&model->expelled) = before->expelled.items[i];
        }
    }
}

// ---- Ownership

static void take_away(identities *model, const rtk_world *world, uint32_t index) {
    for (rtk_entity entity = {0}; rtk_world_next(world, RTK_TYPE(rtk_owner), &entity);) {
        if (owner_of(world, entity).number == index + 1) {
            *ARRAY_PUSH(&model->absent) = (possession){entity, .identity = model->holders[index]};
            *ARRAY_PUSH(&model->due) = model->absent.items[model->absent.count - 1];
        }
    }
    model->holders[index] = 0;
    model->displaced++;
}

static bool give_back(identities *model, rtk_identity identity, rtk_player player) {
    size_t kept = 0;
    for (size_t i = 0; i < model->due.count; i++) {
        if (model->due.items[i].identity != identity) {
            model->due.items[kept++] = model->due.items[i];
        }
    }
    model->due.count = kept;
    kept = 0;
    for (size_t i = 0; i < model->absent.count; i++) {
        possession each = model->absent.items[i];
        if (each.identity != identity) {
            model->absent.items[kept++] = each;
        } else if (model->displaced <= RTK_MAX_ABSENT_PLAYERS) {
            *ARRAY_PUSH(&model->due) = (possession){each.entity, identity, player};
        }
    }
    bool had_any = kept < model->absent.count;
    model->absent.count = kept;
    return had_any;
}

static void forget_what_was_claimed(identities *model, const rtk_world *world) {
    size_t kept = 0;
    for (size_t i = 0; i < model->absent.count; i++) {
        possession each = model->absent.items[i];
        if (rtk_same_entity(rtk_world_at(world, each.entity.slot), each.entity) &&
            !rtk_world_get(world, each.entity, RTK_TYPE(rtk_owner))) {
            model->absent.items[kept++] = each;
        }
    }
    model->absent.count = kept;
}

// Works out from the world before the tick who must own what once these players have joined.
static void expect_joins(const checked_machine *host, const rtk_world *world, uint64_t joined) {
    identities *model = host->hosted->identities;
    uint64_t *reached = host->all->reached;
    forget_what_was_claimed(model, world);
    for (uint32_t index = 0; index < RTK_MAX_PLAYERS; index++) {
        rtk_identity arriving = has_slot(joined, index) ? model->admitted[index] : 0;
        if (!arriving || arriving == model->holders[index]) {
            continue;
        }
        reached[REACH_SLOT_CHANGED_HANDS] += model->holders[index] != 0;
        for (uint32_t other = 0; other < RTK_MAX_PLAYERS; other++) {
            if (model->holders[other] == arriving || (other == index && model->holders[other])) {
                take_away(model, world, other);
            }
        }
        reached[REACH_ENTITIES_RETURNED] += give_back(model, arriving, (rtk_player){index + 1});
        model->holders[index] = arriving;
    }
}

void identities_call(checked_machine *host, const rtk_note *note) {
    identities *model = host->hosted && !host->hosted->over ? host->hosted->identities : NULL;
    for (size_t i = 0; model && i < model->due.count; i++) {
        possession due = model->due.items[i];
        rtk_player owner = owner_of(note->world, due.entity);
        if (rtk_same_player(owner, due.player)) {
            continue;
        }
        if (due.player.number) {
            check_fail(host, violation("identity", note->tick, "entity-not-returned", NULL),
                       "didn't give %s back to its owner, who has returned as player %u",
                       entity_name(due.entity).text, due.player.number);
        } else {
            check_fail(host, violation("identity", note->tick, "entity-inherited", NULL),
                       "let a newcomer, player %u, own %s, which belongs to a player who has left",
                       owner.number, entity_name(due.entity).text);
        }
        break;
    }
    if (model) {
        model->due.count = 0;
    }
}

// ---- Kicks and bans

static void drop_expulsions(identities *model, rtk_identity identity) {
    size_t kept = 0;
    for (size_t i = 0; i < model->expelled.count; i++) {
        if (model->expelled.items[i].client.identity != identity) {
            model->expelled.items[kept++] = model->expelled.items[i];
        }
    }
    model->expelled.count = kept;
}

void checks_ban_lifted(checked_machine *host, rtk_identity identity) {
    drop_expulsions(host->hosted->identities, identity);
}

static bool is_reconnecting(const checks *all, rtk_identity identity) {
    for (size_t i = 0; i < all->machines.count; i++) {
        const checked_machine *each = all->machines.items[i];
        if (each->running && each->info.identity == identity &&
            each->info.state == RTK_RECONNECTING && !each->info.hosting) {
            return true;
        }
    }
    return false;
}

static void note_admission(const checked_machine *host, const rtk_note *note) {
    identities *model = host->hosted->identities;
    const rtk_client_info *client = note->data;
    if (client->ending == RTK_ENDED_REFUSED) {
        host->all->reached[REACH_JOIN_REFUSED]++;
        return;
    }
    if (client->ending) {
        host->all->reached[REACH_KICKED]++;
        *ARRAY_PUSH(&model->expelled) = (expulsion){*client, host->hosted->tick};
        return;
    }
    for (size_t i = 0; i < model->expelled.count; i++) {
        const rtk_client_info *was = &model->expelled.items[i].client;
        bool is_banned = was->ending == RTK_ENDED_BANNED;
        if (was->identity == client->identity && host->info.identity != client->identity &&
            (is_banned || (memcmp(&was->address, &client->address, sizeof was->address) == 0 &&
                           is_reconnecting(host->all, client->identity)))) {
            check_fail(host, violation("identity", note->tick, "kicked-client-admitted", NULL),
                       is_banned ? "let a banned client in" : "let a kicked client reconnect");
            break;
        }
    }
    drop_expulsions(model, client->identity);
    if (client->player.number) {
        model->admitted[client->player.number - 1] = client->identity;
    }
}

static void check_players(const checked_machine *host, const rtk_note *note) {
    const identities *model = host->hosted->identities;
    for (size_t i = 0; i < model->expelled.count; i++) {
        const expulsion *each = &model->expelled.items[i];
        if (note->tick == each->tick + 1 &&
            rtk_world_find_player(note->world, each->client.identity)->present) {
            check_fail(host, violation("identity", note->tick, "kicked-player-stayed", NULL),
                       "kept a kicked player in the match");
        }
    }
    for (uint64_t left = rtk_world_players(note->world) & ~host->hosted->players; left;
         left &= left - 1) {
        rtk_player player = {(uint32_t)__builtin_ctzll(left) + 1};
        rtk_identity expected = model->admitted[player.number - 1];
        if (expected && rtk_world_player_info(note->world, player)->identity != expected) {
            check_fail(host, violation("identity", note->tick, "identity-mistaken", NULL),
                       "has another identity for player %u than that of the client that it let in",
                       player.number);
        }
    }
}

void identities_note_on_server(checked_machine *host, const rtk_note *note) {
    checked_match *match = host->hosted;
    if (note->kind == RTK_NOTE_WORLD) {
        begin_epoch(match, note->world);
    } else if (note->kind == RTK_NOTE_ADMISSION) {
        note_admission(host, note);
    } else if (note->kind == RTK_NOTE_TICK_BEGIN && note->record &&
               note->record->players & ~match->players) {
        const rtk_world *before = hashes_world_at(match, match->tick);
        if (before) {
            expect_joins(host, before, note->record->players & ~match->players);
        }
    } else if (note->kind == RTK_NOTE_TICK_END) {
        identities_call(host, note);
    } else if (note->kind == RTK_NOTE_CONFIRMED) {
        check_players(host, note);
    }
}

// ---- Clients

static bool same_player_info(const rtk_player_info *a, const rtk_player_info *b) {
    return a && b && a->identity == b->identity && rtk_same_player(a->player, b->player) &&
           a->present == b->present && a->joins == b->joins && a->tick == b->tick &&
           a->profile_size == b->profile_size &&
           memcmp(a->profile, b->profile, sizeof a->profile) == 0;
}

// Identities aren't hashed, so the Hashes check wouldn't see them differ.
void identities_note_on_client(const checked_machine *machine, const rtk_note *note) {
    bool may_have_changed =
        note->kind == RTK_NOTE_WORLD ||
        (note->kind == RTK_NOTE_CONFIRMED && note->record && note->record->command_count);
    const checked_match *match = machine->joined;
    const rtk_world *server = may_have_changed && match && hashes_server_had(match, note->world)
                                  ? hashes_world_at(match, note->tick)
                                  : NULL;
    for (uint32_t i = 0; server; i++) {
        const rtk_player_info *theirs = rtk_world_known_player(server, i);
        const rtk_player_info *ours = rtk_world_known_player(note->world, i);
        if (!same_player_info(theirs, ours)) {
            if (theirs || ours) {
                check_fail(machine, violation("identity", note->tick, "identities-differ", NULL),
                           "disagrees with \"%s\" about who the players are", match->host->name);
            }
            return;
        }
    }
}

void identities_returned(const checked_machine *machine) {
    const rtk_machine_info *info = &machine->info;
    const checked_match *first = machine->joined;
    if (!first || !info->identity || rtk_game_get_info(machine->game)->approver) {
        return;
    }
    while (first->before) {
        first = first->before;
    }
    identities *model = first->identities;
    for (size_t i = model->tokens.count; i-- > 0;) {
        const known_token *known = &model->tokens.items[i];
        bool same_token = known->token == info->token;
        if (same_token != (known->identity == info->identity)) {
            check_fail(machine,
                       violation("identity", machine->confirmed_tick,
                                 same_token ? "identity-changed" : "identity-shared", NULL),
                       same_token ? "has another identity than \"%s\" had with the same token"
                                  : "has the identity that \"%s\" had with another token",
                       known->machine);
            break;
        }
        if (same_token) {
            return;
        }
    }
    *ARRAY_PUSH(&model->tokens) = (known_token){info->token, info->identity, machine->name};
}

void identities_free(checked_match *match) {
    identities *model = match->identities;
    if (model) {
        free(model->absent.items);
        free(model->due.items);
        free(model->expelled.items);
        free(model->tokens.items);
        free(model);
    }
}
