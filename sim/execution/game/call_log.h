// Records every call into each copy of a lockstep game, so that a copy can be played again alone.
//
// An age is a number of ticks since `create`.
#ifndef RETICK_GAME_CALL_LOG_H
#define RETICK_GAME_CALL_LOG_H

#include "base/byte_buffer.h"
#include "base/string_list.h"
#include "model/options.h"
#include "sandbox/sandbox.h"

typedef enum call_kind {
    CALL_CREATE,
    CALL_ADVANCE,
    CALL_FRAME,
    CALL_HASH,
    CALL_DESCRIBE,
    CALL_DESTROY,
} call_kind;

typedef struct logged_call {
    call_kind kind;
    float dt;
    uint64_t now_us;
    uint64_t number;     // the seed, the players present, the local player, or the checksum
    uint64_t state_hash; // after `create` or `advance`
    bool is_replay;      // as rtk_host_is_replay told it
    const struct adapter_players *players; // as of this call; or NULL
} logged_call;

// The calls from one `create` up to the next.
typedef struct logged_instance {
    const struct logged_copy *copy;
    size_t number; // among the instances of its copy
    uint64_t seed;
    size_t last_age;
    ARRAY_OF(logged_call) calls;
    byte_buffer inputs; // of each tick in turn
} logged_instance;

typedef struct logged_copy {
    sandbox_environment environment;
    size_t input_bytes; // of one tick
    ARRAY_OF(logged_instance *) instances;
    ARRAY_OF(struct adapter_players *) players; // each that its calls refer to
    uint64_t present;                           // on its latest tick
} logged_copy;

// All zero is empty.
typedef struct call_log {
    sandbox_image *image;
    // What the copies were opened with. A scenario adds its own settings and ignored fields.
    run_options options;
    ARRAY_OF(game_setting) settings;
    string_list ignored, setting_texts;
    ARRAY_OF(logged_copy *) copies;
    ARRAY_OF(logged_instance *) instances; // in the order of their creation
} call_log;

// Borrows the image. The log owns the result.
logged_copy *call_log_add_copy(call_log *log, sandbox_image *image, const run_options *options,
                               const sandbox_environment *environment, size_t input_bytes);
// `inputs` are for CALL_ADVANCE. A copy's first call must be CALL_CREATE.
void call_log_add(call_log *log, logged_copy *copy, logged_call call, const void *inputs);
void call_log_clear(call_log *log);

// Two instances that had the same seed and inputs, and the first age at which their states differ.
typedef struct logged_difference {
    const logged_instance *sides[2]; // NULL if there is none. The first is usually the server's
    size_t age;
} logged_difference;

// The difference with the lowest age.
logged_difference call_log_first_difference(const call_log *log);
// The last age up to which two instances have had the same inputs.
size_t call_log_last_shared_age(const logged_instance *left, const logged_instance *right);

// Whether some instance ran a tick, and no tick changed the state of any.
bool call_log_never_changed(const call_log *log);
// Whether `hash` or `describe` gave two different results for one instance.
bool call_log_has_changing_checksum(const call_log *log);
bool call_log_has_call(const call_log *log, call_kind kind);
// Whether any player's input was ever other than zero.
bool call_log_has_input(const call_log *log);

#endif
