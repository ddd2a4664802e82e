// Records a run whose saves differ: its inputs, and only the differences between its saves.
//
// An age is a number of ticks since the start of the match.
#ifndef RETICK_SAVEDIFF_RECORDING_H
#define RETICK_SAVEDIFF_RECORDING_H

#include "debuginfo/layout.h"
#include "game/saves.h"
#include "savediff/delta_log.h"
#include "savediff/save_recorder.h"

// Past either of these, the rest of a run isn't recorded.
#define MOST_LOGGED_BYTES ((size_t)256 << 20)
#define MOST_SUSPECTS ((size_t)1 << 20)

// What a follower's log of differences holds for each byte.
enum {
    BYTE_DIFFERS = 1 << 0,
    BYTE_REWRITTEN = 1 << 1, // the server's tick has just given it a value that the follower lacks
};

typedef enum suspect_reason {
    SUSPECT_WRITTEN,    // by a tick, or by `create`, to another value than on the server
    SUSPECT_NOT_LOADED, // it began to differ as a load left it alone
    SUSPECT_UNSEEN,     // it began to differ in ticks that couldn't be compared
} suspect_reason;

// A differing byte that is a desync unless an experiment clears it.
typedef struct suspect {
    uint32_t offset;       // in the server's save
    uint8_t flip;          // the bits that differ
    uint8_t reason;        // a suspect_reason
    bool may_be_moved;     // the same two values differed elsewhere before the tick
    bool may_be_reordered; // each side has the other's value at another differing byte
    bool is_cleared;
} suspect;

// One follower's tick that has suspects.
typedef struct suspect_tick {
    size_t follower, age, order;
    size_t first, end;   // its suspects
    ptrdiff_t unmatched; // how many new differences a change of order can't explain
    bool has_start;      // the follower's log of starts has this age
    bool changed_size;   // the saves had one size before the tick, and have two after it
} suspect_tick;

// For each value, how many more times the server's differing bytes hold it than the follower's.
typedef struct value_balance {
    ptrdiff_t counts[UINT8_MAX + 1];
} value_balance;

// A machine that is compared with the server: a client, or the reference run.
typedef struct follower {
    const adapter_copy *copy; // only compared, never dereferenced
    delta_log differences;    // has no entry while the saves are equal
    delta_log starts;         // the bits that differed before each tick that has suspects
    value_balance balance;
    size_t next_age;
    bool differs, has_missed_ticks;
} follower;

typedef struct settled_tick {
    uint64_t players, now_us;
    adapter_players *identities; // shared by the ticks in a row that have the same players
} settled_tick;

typedef struct recorded_match {
    uintptr_t identity;
    uint64_t seed;
    uint32_t first_tick;
    byte_buffer first_save;          // only if the match was loaded, and not created
    sandbox_environment environment; // the server's
    ARRAY_OF(settled_tick) ticks;    // by age, like the inputs
    byte_buffer inputs;
    size_t input_bytes; // of one tick
    ARRAY_OF(follower) followers;
    ARRAY_OF(suspect_tick) suspect_ticks; // in the order of their comparison
    ARRAY_OF(suspect) suspects;
    uint64_t first_hash;
    bool has_checksum; // the game has a `hash` or `describe`, and it has changed
} recorded_match;

// All zero is empty.
typedef struct save_recording {
    ARRAY_OF(recorded_match) matches;
    const layout *layout;
    byte_buffer changers; // see game/save_tracker.h
    size_t comparison_count, logged_bytes, suspect_count;
    bool is_cut_short;
    bool is_unaligned; // some saves differed in size or went uncompared, so offsets can't mask them
    byte_buffer server, own, server_start, own_start, scratch;
} save_recording;

// recording.c
void recording_settle(save_recording *recording, const settled_world *settled);
void recording_confirm(save_recording *recording, const confirmed_world *confirmed);
void recording_clear(save_recording *recording);

// suspects.c
// The saves of one tick, as they are compared, and all of the size of the server's.
typedef struct tick_saves {
    byte_buffer server, own;
    byte_buffer server_start, own_start; // empty if they aren't known
    const adapter_copy *copy;
    const sandbox_environment *environment; // the follower's
    bool is_resized, changed_size;
} tick_saves;

// Logs how a follower's save differs, and adds its suspects to the match.
void suspects_find(save_recording *recording, recorded_match *match, follower *machine, size_t age,
                   const tick_saves *saves);

#endif
