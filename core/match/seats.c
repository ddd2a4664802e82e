// Control, roles and the secret generator: the functions that server code calls, and what a
// successor needs of them.
#include "match/authority.h"
#include "match/ecs.h"
#include "world/delta.h"
#include "world/walk.h"

static const rt_seats_row *seats_in(const rt_store *store, const rtk_game *game) {
    return rt_row(store, game->builtins.seats->column[RT_MATCH], 0);
}

rtk_self rt_seat_in(const rt_store *store, const rtk_game *game, rtk_player player) {
    const rt_seats_row *row = seats_in(store, game);
    uint32_t player_slot = player.number - 1;
    return row && player_slot < RTK_MAX_PLAYERS
               ? (rtk_self){row->seats[player_slot].controls, row->seats[player_slot].roles, player}
               : (rtk_self){0};
}

rtk_self rtk_world_seat(const rtk_world *world, rtk_player player) {
    const rt_store *store = rt_store_of(world);
    return store->storage && store->storage->space == RT_MATCH && !world->match->replica
               ? rt_seat_in(store, world->match->game, player)
               : (rtk_self){0};
}

uint64_t rt_secret_seed_of(const rt_ecs *ecs) {
    const rt_seats_row *row = seats_in(&ecs->live.store, ecs->match.game);
    return row ? row->secret_seed : 0;
}

static bool is_server_code(rtk_tick *tick, const char *function) {
    rt_ecs *ecs = ((rt_call *)tick)->ecs;
    if (!ecs->changes.sees_restricted) {
        rt_fail(&ecs->match.errors, RTK_MISUSE,
                "shared code called %s, which only the server can answer (rule audiences). Mark "
                "it RTK_ON_SERVER",
                function);
    }
    return ecs->changes.sees_restricted;
}

// NULL on a client.
static rt_seats_row *own_seats(rt_ecs *ecs) {
    uint32_t column = ecs->match.game->builtins.seats->column[RT_MATCH];
    return ecs->match.replica ? NULL : rt_edit_row(&ecs->live.store, column, 0);
}

static rtk_status find_seat(rtk_tick *tick, rtk_player player, const char *function,
                            rt_seat **seat) {
    uint32_t player_slot = player.number - 1;
    *seat = NULL;
    if (!is_server_code(tick, function)) {
        return RTK_MISUSE;
    }
    if (player_slot >= RTK_MAX_PLAYERS || !(tick->players >> player_slot & 1)) {
        return RTK_NOT_FOUND;
    }
    rt_seats_row *row = own_seats(((rt_call *)tick)->ecs);
    *seat = row ? &row->seats[player_slot] : NULL;
    return RTK_OK;
}

rtk_status rtk_give_control(rtk_tick *tick, rtk_player player, rtk_entity entity) {
    const rt_store *store = &((rt_call *)tick)->ecs->live.store;
    rt_seat *seat;
    rtk_status status = find_seat(tick, player, "rtk_give_control", &seat);
    if (status == RTK_OK && entity.generation && !rt_alive(store, entity) &&
        !rt_listed_in(store, RT_COLUMN_RESERVED, entity)) {
        return RTK_NOT_FOUND;
    }
    if (seat) {
        seat->next = entity.generation ? entity : (rtk_entity){0};
        seat->next_grants += entity.generation != 0;
    }
    return status;
}

rtk_status rtk_set_roles(rtk_tick *tick, rtk_player player, uint32_t roles) {
    rt_seat *seat;
    rtk_status status = find_seat(tick, player, "rtk_set_roles", &seat);
    if (seat) {
        seat->roles = roles;
    }
    return status;
}

rtk_status rtk_set_spectator_roles(rtk_tick *tick, rtk_identity spectator, uint32_t roles) {
    rtk_match *match = &((rt_call *)tick)->ecs->match;
    if (!is_server_code(tick, "rtk_set_spectator_roles")) {
        return RTK_MISUSE;
    }
    if (spectator && !match->replica) {
        rt_put_bytes(&match->grants, &(rt_grant){spectator, roles}, sizeof(rt_grant));
    }
    return !spectator ? RTK_NOT_FOUND : match->grants.failed ? RTK_NO_MEMORY : RTK_OK;
}

static rtk_self known_seat(rtk_tick *tick, rtk_player player, const char *function) {
    const rt_ecs *ecs = ((rt_call *)tick)->ecs;
    const rtk_game *game = ecs->match.game;
    if (!is_server_code(tick, function)) {
        return (rtk_self){0};
    }
    const rtk_self *own = rt_row(&ecs->live.store, game->builtins.self->column[RT_MATCH], 0);
    if (ecs->match.replica) {
        return own && rtk_same_player(own->player, player) ? *own : (rtk_self){0};
    }
    return rt_seat_in(&ecs->live.store, game, player);
}

rtk_entity rtk_controlled_by(rtk_tick *tick, rtk_player player) {
    return known_seat(tick, player, "rtk_controlled_by").entity;
}

uint32_t rtk_roles_of(rtk_tick *tick, rtk_player player) {
    return known_seat(tick, player, "rtk_roles_of").roles;
}

rtk_random *rtk_secret_random(rtk_tick *tick) {
    rt_ecs *ecs = ((rt_call *)tick)->ecs;
    rt_seats_row *row = is_server_code(tick, "rtk_secret_random") ? own_seats(ecs) : NULL;
    if (row) {
        return &row->random;
    }
    // This is a client's prediction, or a mistake in shared code, whose result must at least be the
    // same everywhere.
    ecs->stand_in_random = rtk_random_seeded(tick->number);
    return &ecs->stand_in_random;
}

static bool same_seat(const rt_seat *a, const rt_seat *b) {
    return rtk_same_entity(a->controls, b->controls) && rtk_same_entity(a->next, b->next) &&
           a->roles == b->roles && a->grants == b->grants && a->next_grants == b->next_grants;
}

void rt_update_seats(rt_ecs *ecs, bool phase_begins) {
    const rt_store *store = &ecs->live.store;
    for (uint32_t player_slot = 0; player_slot < ecs->match.game->info.max_players; player_slot++) {
        const rt_seats_row *row = seats_in(store, ecs->match.game);
        if (!row) {
            return;
        }
        rt_seat seat =
            ecs->live.world.players >> player_slot & 1 ? row->seats[player_slot] : (rt_seat){0};
        if (phase_begins) {
            seat.controls = seat.next;
            seat.grants = seat.next_grants;
        }
        seat.controls = rt_alive(store, seat.controls) ? seat.controls : (rtk_entity){0};
        seat.next = rt_alive(store, seat.next) ? seat.next : (rtk_entity){0};
        if (!same_seat(&seat, &row->seats[player_slot])) {
            own_seats(ecs)->seats[player_slot] = seat;
        }
    }
}

// ---- Host migration

bool rt_shares_seats(const rtk_game *game) {
    return game->info.host_migration && game->info.has_server_phase;
}

// A world with nothing but these seats, and so without the secret generator and its seed.
static rt_store seats_alone(const rt_store *store, const rtk_game *game, const rt_seats_row *row) {
    rt_store alone = {.storage = store->storage};
    rt_seats_row *copy = row ? rt_put_row(&alone, game->builtins.seats->column[RT_MATCH], 0) : NULL;
    if (copy) {
        memset(copy, 0, sizeof *copy);
        memcpy(copy->seats, row->seats, sizeof row->seats);
    }
    return alone;
}

void rt_write_seats(const rt_store *from, const rt_store *to, const rtk_game *game,
                    rt_buffer *out) {
    const rt_seats_row *was = from ? seats_in(from, game) : NULL, *is = seats_in(to, game);
    if (was == is || (was && is && memcmp(was->seats, is->seats, sizeof is->seats) == 0)) {
        return;
    }
    rt_store before = seats_alone(to, game, was), after = seats_alone(to, game, is);
    rt_write_delta(&before, &after, to->storage->columns->count, out);
    rt_store_release(&before);
    rt_store_release(&after);
}

void rt_seed_inherited_seats(rt_ecs *ecs) {
    const rt_seats_row *inherited = seats_in(&ecs->live.store, ecs->match.game);
    rt_seats_row *row = inherited && !inherited->random.state ? own_seats(ecs) : NULL;
    if (row) {
        rt_seed_generators(ecs->match.game->builtins.seats, row, ecs->secret_seed);
        row->secret_seed = ecs->secret_seed;
    }
}
