// A match with no network, which takes a record for each tick and produces worlds. The netcode,
// reference runs, replays and benchmarks all use a simulation only through this interface.
#ifndef RETICK_MATCH_H
#define RETICK_MATCH_H

#include <retick/access.h>
#include <retick/observe.h>

RTK_BEGIN_C

typedef struct rtk_match rtk_match;

typedef struct rtk_bytes {
    const uint8_t *data;
    size_t size;
} rtk_bytes;

typedef struct rtk_command {
    rtk_player player; // nobody: the server's own
    rtk_bytes encoded;
} rtk_command;

// Everything that determines the result of a tick.
struct rtk_record {
    uint32_t struct_size;
    uint32_t tick;         // the one after the match's current tick
    uint64_t players;      // bit n - 1 is set while player n is in the match
    const uint8_t *inputs; // max_players encoded inputs in a row; NULL means the defaults
    const rtk_command *commands;
    uint32_t command_count;
    rtk_bytes patch;      // what the server phase changed in public state
    uint32_t check;       // once settled: the low half of the hash of the world that it led to
    rtk_bytes restricted; // for a replica: what changed in the rows that its player may see
    uint32_t version;     // of the match code to run; 0 means the game that the match was made with
};

typedef struct rtk_match_desc {
    uint32_t struct_size;
    const rtk_game *game;
    rtk_allocator allocator;
    rtk_observer observer;
    uint64_t seed;
    uint32_t first_tick;
    // A client's copy of the match. It is empty until a world is restored, and it applies each
    // record's patch instead of running the server phase.
    bool replica;
    uint64_t secret_seed; // for restricted generators
    // For a server that takes a match over: it continues from this saved world, and Started isn't
    // run.
    rtk_bytes inherited;
} rtk_match_desc;

// Sets the match up, which runs Started; an error there is reported to the observer, and kept for
// rtk_match_error.
// The game must outlive the match and its worlds.
RTK_API rtk_status rtk_match_create(const rtk_match_desc *desc, rtk_match **match);
RTK_API void rtk_match_destroy(rtk_match *match);

// Lets records name this game's version. It must have the match's schema, and outlive its worlds.
RTK_API rtk_status rtk_match_add_version(rtk_match *match, const rtk_game *game);

// Runs one tick. If its code misuses the API or exceeds a limit, the error is returned and reported
// to the observer. The tick still completes, identically on every machine, and the match can
// continue.
RTK_API rtk_status rtk_match_step(rtk_match *match, const rtk_record *record);
// What the latest step's server phase changed. Valid until the next step.
RTK_API rtk_bytes rtk_match_patch(const rtk_match *match);
// The latest step's first error, or "".
RTK_API const char *rtk_match_error(const rtk_match *match);

// A world is the match at the end of a tick, and never changes. It shares unchanged memory with
// other snapshots. The caller releases it; NULL if memory ran out.
RTK_API const rtk_world *rtk_match_snapshot(rtk_match *match);
// Takes a world of this same match. A lockstep game can restore only a world that was just loaded,
// by running its inputs.
RTK_API rtk_status rtk_match_restore(rtk_match *match, const rtk_world *world);
// Makes a world from bytes that any machine with this schema saved. The caller releases it.
RTK_API rtk_status rtk_match_load(rtk_match *match, rtk_bytes saved, const rtk_world **world);

// Returns a world that the caller keeps and later releases. For a live world, that is a snapshot.
// Worlds may outlive their match and machine, but not its allocator. Both accept NULL.
RTK_API const rtk_world *rtk_world_retain(const rtk_world *world);
RTK_API void rtk_world_release(const rtk_world *world);

RTK_API uint32_t rtk_world_tick(const rtk_world *world);
// The hash of public state, which is the same on every platform.
RTK_API uint64_t rtk_world_hash(const rtk_world *world);
// Serializes public state, in one piece or several.
RTK_API rtk_status rtk_world_save(const rtk_world *world,
                                  void (*write)(void *context, rtk_bytes bytes), void *context);

// The same with the restricted rows that this world has: all of them, in a server's.
RTK_API rtk_status rtk_world_save_all(const rtk_world *world,
                                      void (*write)(void *context, rtk_bytes bytes), void *context);

// Checks a value as the server would, and encodes it. An input takes the game's input_size. A
// command takes up to RTK_MAX_COMMAND_BYTES, and sets *size. `problem` says what is wrong with it.
enum {
    RTK_PROBLEM_BYTES = 256
};
RTK_API rtk_status rtk_encode_input(const rtk_game *game, const void *input, uint8_t *encoded,
                                    char problem[RTK_PROBLEM_BYTES]);
RTK_API rtk_status rtk_encode_command(const rtk_game *game, rtk_value command, uint8_t *encoded,
                                      size_t *size, char problem[RTK_PROBLEM_BYTES]);

RTK_END_C

#endif
