// The games that targets run, and the way past the checks on their saved worlds.
#ifndef RETICK_FUZZ_GAMES_H
#define RETICK_FUZZ_GAMES_H

#include "rig/testbed.h"
#include "support/target.h"

// Version 1 or 2, built once and kept.
const rtk_game *full_game(Flavour flavour, uint32_t version);
// A testbed that has no machines yet. There is only one, as it is large.
Testbed *open_testbed(Flavour flavour);
rtk_match *open_replica(const rtk_game *game);

// Gives a saved world the schema and the hash that its loader wants, in place.
void fix_world_hash(const rtk_game *game, uint8_t *saved, size_t size);
// Formats a field, as a report would. For rtk_world_each_field and the like.
bool format_field(void *context, const rtk_difference *field);

// Records a whole match on the testbed. `annotate`, unless NULL, adds chunks at the end.
rt_buffer record_match(Flavour flavour, void (*annotate)(rtk_trace_writer *writer));
// A writer that appends to the buffer.
rtk_trace_writer *open_writer(const rtk_game *game, rt_buffer *file);
// Plays the first few machines, if the trace fits the game. Reaches "a played check".
void play_trace(const rtk_trace *trace, Flavour flavour);

#endif
