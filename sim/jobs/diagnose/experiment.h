// An experiment plays two runs. The control is a reference run of the match. The suspect is the
// machine that failed, with some of its differences from the control kept and all the others
// removed.
#ifndef RETICK_DIAGNOSE_EXPERIMENT_H
#define RETICK_DIAGNOSE_EXPERIMENT_H

#include "diagnose/budget.h"
#include "diagnose/instrument.h"
#include "diagnose/memory_probe.h"
#include "diagnose/schedules.h"
#include "diagnose/step_list.h"
#include "diagnose/surroundings.h"

enum {
    NAME_TEXT_BYTES = 160,
    LONG_TEXT_BYTES = 2048,
    MAX_CALL_SITES = 16,
    MAX_LOCATOR_POINTERS = 8,
    MAX_FIELDS = 64,
};

// What all the experiments of a diagnosis have in common.
typedef struct experiment_context {
    const saved_run *run;
    sandbox_image *image;
    finding_kind failure_kind;
    step_list control, suspect;
    sandbox_environment control_environment, suspect_environment;
    const char *control_name, *suspect_name;
    const char *field; // the finding's, or NULL
    diagnosis_budget *budget;
    uint64_t hang_timeout_us;  // shorter than the run's, for the step that hung; or 0
    bool has_same_timing;      // two reference runs play their ticks at the same times
    bool snapshots_after_tick; // extra callback calls come after each tick, not before it
} experiment_context;

// A call in the game's code that reads a clock, a random number or the machine's identity.
typedef struct call_site {
    sandbox_source source;
    uint64_t offset; // in the image
    char function[NAME_TEXT_BYTES], location[NAME_TEXT_BYTES], code[NAME_TEXT_BYTES];
} call_site;

// Finds a variable in any run and at any time, by the pointers that lead to it.
typedef struct variable_locator {
    size_t size; // 0 if it has no such path
    bool is_in_instance;
    size_t start; // the offset in the instance or the image, of itself or of the first pointer
    size_t offsets[MAX_LOCATOR_POINTERS]; // from each pointer's target, the last pointer's first
    size_t pointer_count;
} variable_locator;

typedef struct field_keys {
    uint64_t items[MAX_FIELDS];
    size_t count;
} field_keys;

typedef enum frame_change {
    FRAMES_AS_RECORDED,
    FRAMES_SHORTER,
    FRAMES_OTHER_PLAYER,
} frame_change;

typedef enum reseeding {
    RESEED_NEVER,
    RESEED_IDENTICALLY, // before each tick, from the tick's number
    RESEED_DIFFERENTLY,
} reseeding;

// The callbacks of an adapter that must not change the match.
typedef enum read_callback {
    CALLBACK_SAVE = 1 << 0,
    CALLBACK_HASH = 1 << 1,
    CALLBACK_DESCRIBE = 1 << 2,
    CALLBACKS_ALL = 2 * CALLBACK_DESCRIBE - 1,
} read_callback;

const char *read_callback_name(read_callback one);

// A member that is zero changes nothing.
typedef struct experiment {
    unsigned factors;                       // the factors that keep their original values
    const sandbox_environment *environment; // in place of the suspect's own
    uint32_t tick;                          // for the members below that apply to one tick

    frame_change frames;
    reseeding reseed;
    bool hide_replays;                    // rtk_host_is_replay returns false
    bool copy_float_mode;                 // the suspect's ticks use the control's float mode
    const sandbox_float_mode *float_mode; // or they use this mode
    const call_site *varied;              // only this call returns different values
    unsigned extra_calls;           // the callbacks that the suspect calls once more at each tick
    const variable_locator *undone; // restored after each call of `save`, `hash` and `describe`
    surroundings_setup surroundings;
    const schedule_setup *schedule;
    memory_probe memory;
    const instrument *instrument;
    void *probe; // the instrument's own data, from shared_allocate
    bool has_larger_heap;
    bool has_full_timeout; // also for the step that hung

    // What the experiment should measure.
    bool find_refusal; // an allocation that either run's heap refused
    bool find_sites;
    bool find_earlier;               // whether fields differed before the hashes did
    bool find_writer;                // the system that first wrote a difference in the tick
    const field_keys *only;          // the fields that count for the previous two
    const variable_locator *watched; // find the code that changes this
} experiment;

typedef enum experiment_verdict {
    EXPERIMENT_INCONCLUSIVE, // something else failed, or the budget ran out
    EXPERIMENT_PASSES,
    EXPERIMENT_REPRODUCES, // the failure
} experiment_verdict;

typedef struct float_change {
    char description[NAME_TEXT_BYTES], code[NAME_TEXT_BYTES];
} float_change;

// A subprocess fills this in, so it holds no pointers.
typedef struct experiment_result {
    experiment_verdict verdict;
    uint32_t tick;         // the first that differs, or the tick of the crash
    uint64_t suspect_hash; // of all its worlds
    bool has_tick, is_adapter, is_lockstep, has_own_hash;
    bool used_foreign_pointer, loaded_pointers;
    char fault[NAME_TEXT_BYTES], fault_code[NAME_TEXT_BYTES];
    uint64_t last_step_us; // of processor time, on the suspect
    size_t heap_bytes;     // that the suspect has in the end, with find_refusal
    char refusal[SANDBOX_REFUSAL_BYTES];

    bool float_modes_differ;
    sandbox_float_mode suspect_mode;
    float_change float_changes[2]; // the latest of the control and of the suspect

    surroundings_result surroundings;
    memory_findings memory;
    call_site sites[MAX_CALL_SITES];
    size_t site_count;
    char writers[NAME_TEXT_BYTES];
    size_t writer_count;
    char callback_writers[NAME_TEXT_BYTES]; // which of save, hash and describe write it
    size_t callback_writer_count;

    schedule_result schedule;

    field_keys fields;
    bool differed_before; // the fields differed before the tick ran
    char system[NAME_TEXT_BYTES], field[NAME_TEXT_BYTES], values[LONG_TEXT_BYTES];
} experiment_result;

#define FORMAT_INTO(array, ...) format_into(array, sizeof(array), __VA_ARGS__)
// Truncates text that doesn't fit.
__attribute__((format(printf, 3, 4))) void format_into(char *text, size_t size, const char *format,
                                                       ...);

// Runs the experiment in a subprocess. `result` may be NULL.
experiment_verdict experiment_run(const experiment_context *common, experiment setup,
                                  experiment_result *result);
// Whether an experiment was skipped or killed. No conclusion may then rest on a missing result.
bool experiment_was_cut_short(const experiment_context *common);

#endif
