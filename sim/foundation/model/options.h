// The options that one run is given.
#ifndef RETICK_MODEL_OPTIONS_H
#define RETICK_MODEL_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// One --set KEY=VALUE.
typedef struct game_setting {
    const char *key;
    const char *value;
} game_setting;

// All text is borrowed for the length of the run.
typedef struct run_options {
    uint64_t seed;                // at most INT64_MAX, so that Lua, JSON and SQLite hold it exactly
    const char *game;             // replaces the scenario's own game; or NULL
    const game_setting *settings; // no key twice; they win over the scenario's own
    size_t setting_count;
    uint64_t timeout_us;   // for one call into the game
    const char *pcap_path; // or NULL
    const char *out_dir;   // exists
    // A run that has a name saves a trace in out_dir/traces if it fails or, with `record`, always.
    const char *name;
    const char *scenario_file; // the script that has the scenario of that name; or NULL
    bool record;

    // Except for the ignored fields, the rest applies only to adapter games.
    uint32_t players;           // player slots; 0 for as many as the game allows
    const char *const *ignored; // what comparisons leave out: see game/mask.h
    size_t ignored_count;
    struct save_recorder *recorder; // see savediff/save_recorder.h
    // While the recorder records: which callbacks change each byte. See game/save_tracker.h.
    struct byte_buffer *save_changers;
    // Receives the plan of the recorded attempt, which continues past a difference in the saves to
    // where it affects play. The trace of a later attempt holds this plan instead of its own.
    struct plan *recorded_plan;
    // For a lockstep game: receives the calls into each copy (see game/call_log.h), and makes each
    // keep the fields of one tick.
    struct call_log *call_log;
    bool keeps_fields;
    uint32_t kept_tick;
} run_options;

#endif
