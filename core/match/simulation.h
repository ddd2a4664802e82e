// All that the netcode knows of a game: how to step, snapshot, restore, hash, save and compare it.
#ifndef RETICK_MATCH_SIMULATION_H
#define RETICK_MATCH_SIMULATION_H

#include "match/identities.h"
#include "match/notes.h"
#include "world/diff.h"

#include <retick/pacing.h>

typedef struct rt_grant {
    rtk_identity identity; // of a spectator
    uint32_t roles;
} rt_grant;

// Each simulation's own match and world start with these.
struct rtk_match {
    const struct rt_simulation *simulation;
    const rtk_game *game;
    uint32_t references; // its creator's, and one for each of its worlds
    rt_memory memory;
    rt_errors errors;
    rt_notifier notifier;
    const rtk_declaration *running;
    rt_buffer versions; // const rtk_game *, from the one that it was made with
    bool replica, has_world;
    bool speculated;   // the latest step predicted server code
    bool has_desynced; // since it last restored a world
    bool wants_pause;  // the latest step, or Started, asked for `pause`
    rtk_pause_desc pause;
    struct rt_spawn_log *spawns; // or NULL: see match/spawn_log.h
    rt_buffer patch;
    rt_buffer kicks;   // rt_kick: what the latest step asked for
    rt_buffer grants;  // rt_grant: the same
    rt_buffer options; // that an adapter has asked for: see options.c
};

struct rtk_world {
    rtk_match *match;
    uint32_t references; // 0 for a match's live world
    uint32_t tick;
    uint64_t players;
    rt_identities *identities; // match.c keeps this for both simulations
};

#define RT_NO_ROLLBACK                                                                             \
    "a lockstep game has no `save` and `load`, so it can't roll back (rule lockstep-waits)"

typedef struct rt_viewer rt_viewer;

// What to bring one connection's restricted rows up to.
typedef struct rt_view_request {
    const rtk_world *before, *after; // without `before`: rows to add to the saved world `after`
    rtk_player player;
    uint16_t last_command;
    bool lagging;
    uint32_t spectator_roles;
    uint64_t allowance;    // of its budget for this tick, in RT_BYTE_PARTS. 0 means no limit
    rtk_identity identity; // this and the next are for notes
    rtk_player slot;
} rt_view_request;

typedef struct rt_simulation {
    size_t match_size;
    // The match comes zeroed beyond its rtk_match. Failures go to its errors or its memory.
    void (*start)(rtk_match *match, const rtk_match_desc *desc);
    void (*stop)(rtk_match *match); // called on destroy, though worlds may remain
    void (*free_match)(rtk_match *match);
    const rtk_world *(*live)(rtk_match *match);
    void (*step)(rtk_match *match, const rtk_record *record);
    void (*restore)(rtk_match *match, const rtk_world *world);
    void (*frame)(rtk_match *match, rtk_player player, float dt); // or NULL

    // These two return a world with one reference, or NULL.
    rtk_world *(*snapshot)(rtk_match *match);
    rtk_world *(*load)(rtk_match *match, rtk_bytes saved);
    void (*free_world)(rtk_world *world);
    uint64_t (*hash)(const rtk_world *world);
    void (*save)(const rtk_world *world, bool with_restricted, rt_buffer *out);
    bool (*diff)(const rtk_world *left, const rtk_world *right, rt_difference_fn *each,
                 void *context);

    void (*each_field)(const rtk_world *world, rt_difference_fn *each, void *context);

    // Whether game code may see these bytes from a player. If not, `problem` says why.
    bool (*check_input)(rtk_match *match, const uint8_t *input, char *problem);
    bool (*check_command)(rtk_match *match, rtk_command command, char *problem);

    // The rest is for a simulation that can have a server phase, or versions.
    bool (*is_server_handled)(const rtk_match *match, rtk_bytes command);
    rt_viewer *(*open_viewer)(rtk_match *match);
    void (*close_viewer)(rt_viewer *viewer);
    // Frees all but the client's handles, until it is sent a whole world again.
    void (*forget_rows)(rt_viewer *viewer);
    // Writes nothing if there is nothing to send. True if it has a block of owner state.
    bool (*write_restricted)(rt_viewer *viewer, const rt_view_request *request, rt_buffer *out);
    // Puts the server's handles in place of the client's, within the bytes of a valid command.
    // Returns their new size, which is no larger.
    size_t (*resolve_command)(rt_viewer *viewer, rtk_command command);
    // For a client. After a whole world, it passes what write_restricted wrote for each tick in
    // turn, and gets the bytes for that tick's record. False if they are damaged.
    void (*expect_updates)(const rtk_world *world);
    bool (*decode_update)(rtk_match *match, uint32_t tick, rtk_bytes wire, rt_buffer *out);
    void (*game_changed)(rtk_match *match);

    // These are for a simulation that has owners. `detach` takes a player's entities away and adds
    // them to a list of rt_detached, from which it drops those that can't be given back.
    void (*detach)(rtk_match *match, rtk_player player, rtk_identity identity, rt_buffer *detached);
    void (*attach)(rtk_match *match, rtk_entity entity, rtk_player player);
    // The player slots that any field may hold, as bits.
    uint64_t (*referenced_players)(const rtk_world *world);
} rt_simulation;

static inline rtk_world *rt_live_world(rtk_match *match) {
    return (rtk_world *)match->simulation->live(match);
}

static inline bool rt_stays_on_server(const rtk_match *match, rtk_bytes command) {
    return match->game->info.has_server_phase &&
           match->simulation->is_server_handled(match, command);
}

// The game with this version of the match code, or NULL.
const rtk_game *rt_game_of_version(const rtk_match *match, uint32_t version);
// Whether one game's worlds can be another's.
bool rt_is_rebuild_of(const rtk_game *game, const rtk_game *rebuilt);

// A match that is set up as far as its simulation's `start`. NULL if memory ran out.
rtk_match *rt_match_allocate(const rt_simulation *simulation, const rtk_game *game,
                             rtk_allocator allocator, rt_notifier notifier);

#endif
