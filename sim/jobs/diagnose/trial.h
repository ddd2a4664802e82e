// One experiment: a plain run of the match, the control, and then the suspect, with some of what
// sets it apart left as it was and all the rest made equal.
#ifndef RETICK_DIAGNOSE_TRIAL_H
#define RETICK_DIAGNOSE_TRIAL_H

#include "diagnose/script.h"

enum {
    TRIAL_NAME_BYTES = 160,
    TRIAL_TEXT_BYTES = 2048,
    TRIAL_SITES = 16,
    TRIAL_VARIABLES = 64,
    TRIAL_FIELDS = 64,
};

// What a diagnosis has used. Its time is that which its trials spent computing or blocked.
typedef struct trial_budget {
    uint64_t silence_limit_us; // for one trial, between heartbeats
    uint64_t spent_us;
    unsigned count;
    bool is_enforced;  // only on the search for a cause, so that it never decides a tick or field
    bool is_exhausted; // a trial was left out for it
    bool was_killed;   // the system refused or killed a trial's process
} trial_budget;

// What all of a diagnosis's trials have in common.
typedef struct trial_bench {
    const saved_run *run;
    sandbox_image *image;
    finding_kind symptom;
    script control, suspect;
    sandbox_environment control_environment, suspect_environment;
    const char *control_name, *suspect_name;
    const char *field; // the finding's, or NULL
    trial_budget *budget;
    uint64_t hang_timeout_us;  // shorter than the run's, for the step that hung; or 0
    bool keeps_pace;           // two plain runs have their ticks at the same times
    bool snapshots_after_tick; // a trial's extra calls come after each tick, and not before it
} trial_bench;

// A place in the game's code that reads a clock, a random number or the machine's identity.
typedef struct call_site {
    sandbox_source source;
    uint64_t offset; // in the image
    char function[TRIAL_NAME_BYTES], place[TRIAL_NAME_BYTES], code[TRIAL_NAME_BYTES];
} call_site;

// A variable or, as that is where most games keep their state, a part of an adapter's instance.
typedef struct global {
    size_t offset, size;     // in a snapshot, or in the instance
    size_t first_difference; // from its start
    bool is_thread_local, is_in_instance;
    char name[TRIAL_NAME_BYTES], place[TRIAL_NAME_BYTES];
} global;

typedef struct field_keys {
    uint64_t items[TRIAL_FIELDS];
    size_t count;
} field_keys;

typedef enum frame_change {
    FRAMES_AS_RECORDED,
    FRAMES_SHORTER,
    FRAMES_OTHER_PLAYER,
} frame_change;

typedef enum reseeding {
    RESEED_NEVER,
    RESEED_ALIKE, // before each tick, from its number
    RESEED_APART,
} reseeding;

// The callbacks of an adapter that must leave the match as it is.
typedef enum observer {
    OBSERVER_SAVE = 1 << 0,
    OBSERVER_HASH = 1 << 1,
    OBSERVER_DESCRIBE = 1 << 2,
    OBSERVERS_ALL = 2 * OBSERVER_DESCRIBE - 1,
} observer;

const char *observer_name(observer one);

// Zero leaves a thing alone.
typedef struct trial {
    unsigned live;                          // the factors that stay as they were
    const sandbox_environment *environment; // in place of the suspect's own
    uint32_t tick;                          // for whatever below works on one tick

    frame_change frames;
    reseeding reseed;
    bool hide_replays;                    // rtk_host_is_replay says no
    bool copy_float_mode;                 // the suspect's ticks get the control's
    const sandbox_float_mode *float_mode; // or this one
    bool wipe_stack;                      // after each return, in the tick
    const call_site *varied;              // of its source, only this call gives other values
    const global *carried;                // saved and loaded along with each world
    size_t carried_count;
    bool carry_each_tick; // and put back before each tick
    unsigned extra_calls; // the observers that the suspect calls once more at each tick
    const global *undone; // put back after each of those calls or, with none, after every observer
    size_t undone_count;
    bool has_larger_heap;
    bool has_full_timeout; // also for the step that hung

    // What to find out.
    bool find_refusal; // by either run's heap
    bool find_sites;
    bool find_globals;      // that differ before the tick
    bool find_earlier;      // whether fields differed before the hashes did
    bool find_writer;       // in the tick
    const field_keys *only; // the fields that count for those two
    const global *watched;  // who changes it, and which member its first byte is in
} trial;

typedef enum trial_verdict {
    TRIAL_BROKEN, // something else went wrong, or time ran out: it proves nothing
    TRIAL_CLEAN,
    TRIAL_SHOWS, // the symptom
} trial_verdict;

typedef struct float_change {
    char words[TRIAL_NAME_BYTES], code[TRIAL_NAME_BYTES];
} float_change;

// A child process fills it in, so it points to nothing.
typedef struct trial_result {
    trial_verdict verdict;
    uint32_t tick;         // the first that differs, or that of the fault
    uint64_t suspect_hash; // of all its worlds
    bool has_tick, is_adapter, has_own_hash;
    bool used_foreign_pointer, loaded_pointers;
    char fault[TRIAL_NAME_BYTES], fault_code[TRIAL_NAME_BYTES];
    uint64_t last_step_us; // of processor time, on the suspect
    char refusal[SANDBOX_REFUSAL_BYTES];

    bool float_modes_differ;
    sandbox_float_mode suspect_mode;
    float_change float_changes[2]; // the latest of the control and of the suspect

    call_site sites[TRIAL_SITES];
    size_t site_count;
    global globals[TRIAL_VARIABLES];
    size_t global_count;
    global flags[TRIAL_VARIABLES]; // that went from 0 to 1 during the match
    size_t flag_count;
    global parts[TRIAL_VARIABLES]; // of the instance
    size_t part_count, instance_bytes;
    char changers[TRIAL_NAME_BYTES], member[TRIAL_NAME_BYTES], struct_place[TRIAL_NAME_BYTES];
    size_t changer_count;
    char observers[TRIAL_NAME_BYTES]; // those of save, hash and describe that change it
    size_t observer_count;

    field_keys fields;
    bool differed_before; // the tick was run
    char system[TRIAL_NAME_BYTES], field[TRIAL_NAME_BYTES], values[TRIAL_TEXT_BYTES];
} trial_result;

#define FORMAT_INTO(array, ...) format_into(array, sizeof(array), __VA_ARGS__)
// Cuts off what doesn't fit.
__attribute__((format(printf, 3, 4))) void format_into(char *text, size_t size, const char *format,
                                                       ...);

// Runs it in a child process. `result` may be NULL.
trial_verdict trial_run(const trial_bench *bench, trial setup, trial_result *result);
// Whether some trial was left out or killed, so that no conclusion may rest on what wasn't seen.
bool trial_was_cut_short(const trial_bench *bench);
// The limit for one call into the game: the run's own, if it had one.
uint64_t trial_timeout_us(const saved_run *run);
trial_budget trial_budget_for(const saved_run *run);

// Calls work(context, result) in a child process, on zeroed memory that is then copied to `result`,
// and charges the budget. False if the child died or stalled.
bool run_in_subprocess(void (*work)(const void *context, void *result), const void *context,
                       void *result, size_t result_size, trial_budget *budget);

#endif
