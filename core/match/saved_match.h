// The stored form of a whole match. docs/saved-matches.md describes its bytes.
#ifndef RETICK_MATCH_SAVED_MATCH_H
#define RETICK_MATCH_SAVED_MATCH_H

#include "match/game.h"
#include "match/simulation.h"

#include <retick/saved_match.h>

// What a saved match has besides its world.
typedef struct rt_saved_session {
    uint32_t version;
    uint64_t host_token; // 0 unless the runtime made it up, as a given one may open other matches
    bool is_paused;      // by match code
    rtk_pause_desc pause;
    const uint8_t *inputs;   // of the latest tick, by player slot; NULL for the defaults
    const rt_buffer *barred; // written in place of the world's list, which lags; or NULL
} rt_saved_session;

// It points into the bytes that were read.
typedef struct rt_saved_match {
    rt_saved_session session;
    rtk_bytes options, world;
    uint32_t tick;
    uint64_t players, hash;
} rt_saved_match;

rtk_status rt_write_saved_match(const rtk_world *world, const rt_saved_session *session,
                                void (*write)(void *context, rtk_bytes bytes), void *context);
// Checks all that can be checked without running the game's code.
rtk_status rt_read_saved_match(const rtk_game *game, rtk_allocator allocator, rtk_bytes bytes,
                               rt_saved_match *saved, rt_errors *errors);
// Checks the rest, once a match has been made from the saved world.
rtk_status rt_check_restored_match(const rtk_match *match, const rt_saved_match *saved,
                                   rt_errors *errors);

#endif
