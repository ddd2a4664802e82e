// Who is in the match and with what input, and the record of a tick as changes to that.
#ifndef RETICK_NET_ROSTER_H
#define RETICK_NET_ROSTER_H

#include "match/game.h"
#include "match/simulation.h"
#include "net/wire.h"

typedef struct rt_roster {
    const rtk_game *game;
    uint64_t players;
    uint8_t *inputs; // encoded, for each place; the defaults for the absent
} rt_roster;

// False if memory ran out; it can be freed all the same.
bool rt_roster_init(rt_roster *roster, rt_memory *memory, const rtk_game *game);
void rt_roster_free(rt_roster *roster, rt_memory *memory);
void rt_roster_copy(rt_roster *to, const rt_roster *from);

static inline size_t rt_roster_bytes(const rt_roster *roster) {
    return (size_t)roster->game->info.max_players * roster->game->info.input_size;
}

static inline uint8_t *rt_roster_input(const rt_roster *roster, uint32_t place) {
    return roster->inputs + (size_t)place * roster->game->info.input_size;
}

static inline bool rt_roster_has(const rt_roster *roster, uint32_t place) {
    return place < RTK_MAX_PLAYERS && roster->players >> place & 1;
}

// A record is its check, and then one tagged entry for each thing that is new. Its tick follows
// from its place in the stream.
void rt_write_record(const rt_roster *before, const rtk_record *record, rt_buffer *out);
// Applies it to the roster, and points `record` into the roster, the bytes and `commands`.
bool rt_read_record(rt_reader in, rt_roster *roster, rt_buffer *commands, rtk_record *record);

#endif
