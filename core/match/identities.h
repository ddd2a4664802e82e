// The table of a match's identities, which every world of either simulation refers to.
//
// A table never changes once a snapshot shares it. Only the server's entries in a record, and the
// players that the record says have joined or left, lead to a new one. The table isn't hashed, so
// that a world's hash doesn't depend on anyone's token. What it does to owners is hashed.
#ifndef RETICK_MATCH_IDENTITIES_H
#define RETICK_MATCH_IDENTITIES_H

#include "world/bytes.h"

#include <retick/admission.h>
#include <retick/match.h>

// An entity that gets its owner back when this identity returns.
typedef struct rt_detached {
    rtk_identity identity;
    rtk_entity entity;
} rt_detached;

typedef enum rt_standing {
    RT_NOT_BARRED,
    RT_KICKED, // it may ask to join, but not reconnect
    RT_BANNED,
} rt_standing;

typedef struct rt_barred {
    rtk_identity identity;
    rt_standing standing;
} rt_barred;

typedef struct rt_identities {
    uint32_t references;
    uint64_t salt;       // what makes a token's identity differ between matches
    bool needs_approval; // its host had an approver
    rt_buffer known;     // rtk_player_info: one for each player slot, and then the absent ones
    rt_buffer detached;  // rt_detached, by identity and then by slot
    rt_buffer barred;    // rt_barred, oldest first
} rt_identities;

// What server code asked for in a tick.
typedef struct rt_kick {
    rt_barred who;
    char reason[RTK_MAX_REASON_BYTES + 1];
} rt_kick;

// Copies text, which may be NULL, so that it fits and is safe to print: valid UTF-8, with a
// question mark for each control character and each invalid byte.
void rt_set_reason(char reason[RTK_MAX_REASON_BYTES + 1], const char *text);

// NULL is an empty table, here and below.
rt_identities *rt_identities_create(rt_memory *memory);
rt_identities *rt_identities_retain(rt_identities *table);
void rt_identities_release(rt_identities *table);

// These two take a list of rt_barred. A full one drops its oldest kick. False if it has only bans.
rt_standing rt_standing_in(const rt_buffer *barred, rtk_identity identity);
bool rt_set_standing(rt_buffer *barred, rtk_identity identity, rt_standing standing);

// The first of an identity's detached entities whose slot is this or a later one, or else the end.
uint32_t rt_find_detached(const rt_identities *table, rtk_identity identity, uint32_t slot);

// Brings the live world's table up to the record's tick, before that runs. Returns the record
// without the entries, for the simulation.
rtk_record rt_apply_identities(rtk_match *match, const rtk_record *record);

// ---- identity_codec.c

// Entries are the first of a record's commands. They are the server's, with a number that no game's
// command has.
typedef enum rt_entry_kind {
    RT_ENTRY_SETTINGS, // number: the salt. option: needs_approval
    RT_ENTRY_ARRIVAL,  // number: the identity. option: its player, or 0 for a spectator. profile
    RT_ENTRY_STANDING, // number: the identity. option: its rt_standing
} rt_entry_kind;

typedef struct rt_entry {
    rt_entry_kind kind;
    uint64_t number;
    uint32_t option;
    rtk_bytes profile;
} rt_entry;

// Writes its size as a varint, and then the command.
void rt_write_entry(const rt_entry *entry, rt_buffer *out);
bool rt_is_entry(rtk_command command);
bool rt_read_entry(rtk_bytes command, uint32_t max_players, rt_entry *entry);

// These two leave out `present`.
void rt_write_player_info(const rtk_player_info *info, rt_buffer *out);
void rt_read_player_info(rt_reader *in, uint32_t max_players, rtk_player_info *info);

// A saved world starts with its table, if it has one, and the simulation's own save follows.
void rt_save_world(const rtk_world *world, bool with_restricted, rt_buffer *out);
// The same, with this list of rt_barred in place of the table's, unless it is NULL.
void rt_save_world_with_bans(const rtk_world *world, bool with_restricted, const rt_buffer *barred,
                             rt_buffer *out);
// Returns a world with one reference, or NULL with an error.
rtk_world *rt_load_world(rtk_match *match, rtk_bytes saved);

#endif
