// Who is in the match and with what input, and the record of a tick as changes to that.
#ifndef RETICK_NET_ROSTER_H
#define RETICK_NET_ROSTER_H

#include "match/game.h"
#include "match/simulation.h"
#include "net/wire.h"

typedef struct rt_roster {
    const rtk_game *game;
    uint64_t players;
    uint32_t version;
    uint16_t commands_taken[RTK_MAX_PLAYERS]; // a client knows those that it needs
    uint8_t *inputs;   // encoded, by player slot; the defaults for absent players
    rtk_bytes options; // the server's, if the record that was read last brought new ones
} rt_roster;

// False if memory ran out; it can still be freed.
bool rt_roster_init(rt_roster *roster, rt_memory *memory, const rtk_game *game);
void rt_roster_free(rt_roster *roster, rt_memory *memory);
void rt_roster_copy(rt_roster *to, const rt_roster *from);

static inline size_t rt_roster_bytes(const rt_roster *roster) {
    return (size_t)roster->game->info.max_players * roster->game->info.input_size;
}

static inline uint8_t *rt_roster_input(const rt_roster *roster, uint32_t player_slot) {
    return roster->inputs + (size_t)player_slot * roster->game->info.input_size;
}

static inline bool rt_roster_has(const rt_roster *roster, uint32_t player_slot) {
    return player_slot < RTK_MAX_PLAYERS && roster->players >> player_slot & 1;
}

// A tick runs its shared commands before those of the server phase, so a sender's shared command
// that follows one of those has to wait for the next tick. *past_shared starts false for each tick.
static inline bool rt_keeps_order(const rtk_match *match, rtk_bytes command, bool *past_shared) {
    bool stays = rt_stays_on_server(match, command);
    bool keeps = stays || !*past_shared;
    *past_shared |= stays;
    return keeps;
}

// A record is its check, and then one tagged entry for each thing that is new. Its tick follows
// from its position in the stream.
// This writes what all clients get, which leaves out the commands that stay on the server.
void rt_write_record(const rtk_match *match, const rt_roster *before, const rtk_record *record,
                     rt_buffer *out);
// These add to it what is for one client.
void rt_write_counts(const rt_roster *roster, uint64_t player_slots, rt_buffer *out);
void rt_write_restricted_part(rtk_bytes update, rt_buffer *out);
void rt_write_options_part(rtk_bytes options, rt_buffer *out);
uint64_t rt_changed_counts(const rt_roster *before, const rt_roster *after);
// Applies it to the roster, and points `record` into the roster, the bytes and `commands`.
bool rt_read_record(rt_reader in, rt_roster *roster, rt_buffer *commands, rtk_record *record);

// Writes the roster, except for its players, which the world that follows has, and the command
// counts of other player slots.
void rt_write_roster(const rt_roster *roster, uint64_t counted_slots, rt_buffer *out);
void rt_read_roster(rt_reader *in, rt_roster *roster);

#endif
