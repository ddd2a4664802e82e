// What a game declared about its server phase, its audiences and its owner state.
#ifndef RETICK_MATCH_AUTHORITY_H
#define RETICK_MATCH_AUTHORITY_H

#include "match/game.h"

// A singleton that only the server has, unless rt_shares_seats.
typedef struct rt_seat {
    rtk_entity controls, next;
    uint32_t roles;
    uint32_t grants, next_grants; // how often control was given, so that giving it again shows
} rt_seat;

typedef struct rt_seats_row {
    rtk_random random;
    uint64_t secret_seed;
    rt_seat seats[RTK_MAX_PLAYERS];
} rt_seats_row;

// The commands by which a host acts on its match, so that records hold that too.
typedef struct rt_control_command {
    rtk_player player;
    rtk_entity entity;
} rt_control_command;

typedef struct rt_roles_command {
    rtk_player player;
    uint32_t roles;
} rt_roles_command;

typedef struct rt_pipeline_command {
    char name[RTK_MAX_PIPELINE_NAME_BYTES + 1];
} rt_pipeline_command;

// Where a number or a position lies in a component.
typedef struct rt_locator {
    const rt_type *type;
    const rtk_field *field;
} rt_locator;

typedef struct rt_restriction {
    rtk_audience_desc desc;
    rt_locator roles, position, viewer;
    uint8_t *groups; // controller-only: each field's, or a tag's own
    uint64_t all_groups;
} rt_restriction;

typedef struct rt_summary {
    rt_locator value, maximum, result;
} rt_summary;

// declare_authority.c
void rt_add_authority_builtins(rtk_game *game);
// Once all is declared, and before the schema is sealed.
void rt_finish_authority(rtk_game *game);
// After it is sealed, so that all machines number them alike.
void rt_number_groups(rtk_game *game);
// Its number from 1, or 0 if no code is in a pipeline of that name.
uint32_t rt_find_pipeline(const rtk_game *game, const char *name);

// declare_sending.c. The first returns what is wrong with the descriptor, or NULL.
const char *rt_take_sending(rt_type *type, const rtk_audience_desc *desc);
void rt_finish_sending(rtk_game *game);

// seats.c. Zeroes for nobody, and in a world that has no seats.
rtk_self rt_seat_in(const rt_store *store, const rtk_game *game, rtk_player player);
// Any player may become the host, so patches and public saves have the seats, outside the hash.
bool rt_shares_seats(const rtk_game *game);
// Writes their delta, without the secrets. `from` may be NULL.
void rt_write_seats(const rt_store *from, const rt_store *to, const rtk_game *game, rt_buffer *out);

// builtin_commands.c: the runtime's own commands, and their handlers.
void rt_declare_builtin_commands(rtk_game *game, bool has_pipelines);
void rt_declare_owner_write(rtk_game *game, rt_type *component);

#endif
