// A plan: a seed and timed actions, which together with the game decide all that happens in a run.
#ifndef RETICK_MODEL_PLAN_H
#define RETICK_MODEL_PLAN_H

#include "model/outcome.h"

#include <retick/authority.h>
#include <retick/math.h>
#include <retick/netsim_link.h>
#include <retick/pacing.h>

// Each kind lists the fields of an action that it reads, beside `machine`.
typedef enum action_kind {
    // Starts the program, in no match: a new machine, or one that crashed or quit.
    // start. peer: its default server; NULL means the cluster's first machine
    ACTION_START,
    // host. A headless machine is a dedicated server; any other also plays. text: the name of a
    // saved match to continue; or the path of a file, whose bytes `data` then has
    ACTION_HOST,
    // join. peer: NULL means its default server. data: the payload and then a zero; NULL means the
    // game's test_payload
    ACTION_JOIN,
    ACTION_LEAVE, // the program goes on, in no match
    ACTION_QUIT,  // the program shuts down cleanly
    ACTION_CRASH, // the program ends without notifying anyone

    ACTION_INPUT,   // data: the game's input struct, held until the next. NULL: back to the sampler
    ACTION_COMMAND, // text: the type's name. data: its struct; NULL means the defaults
    ACTION_KEY,     // key
    ACTION_AXIS,    // axis
    ACTION_POINTER, // pointer
    ACTION_RESIZE,  // screen_size, which the machine keeps through restarts
    // These move the pointer to a button or slider of the latest frame. The last two also press and
    // release its main button, at once. text: the widget's name. widget
    ACTION_HOVER,
    ACTION_CLICK,
    ACTION_DRAG,
    ACTION_TYPE, // text

    // These read `ways`, and `peer`, for which NULL means all the other machines so far.
    ACTION_LINK, // link
    ACTION_PARTITION,
    ACTION_REPAIR,
    ACTION_HOLD,
    ACTION_RELEASE,
    ACTION_DROP, // drop

    ACTION_STALL,      // stall
    ACTION_FRAME_RATE, // pace
    ACTION_DRIFT,      // drift_ppm
    // Plants a desync: flips the lowest bit of a number that the machine's match code has just
    // written, on each tick until the machine notices; on a dedicated server, once.
    // text: the component or singleton to pick it from; NULL means any
    ACTION_CORRUPT,
    // The client runs ticks with a wrong input and rolls back, as in rtk_machine_roll_back.
    // roll_back. data: the game's input struct; NULL means the defaults
    ACTION_ROLL_BACK,
    ACTION_FETCH_WORLD, // the client fetches the server's whole world, and loads it over its own

    // For a machine that hosts.
    ACTION_SERVER_COMMAND, // text and data, as for a player's
    ACTION_GIVE_CONTROL,   // seat: its player and entity
    ACTION_SET_ROLES,      // seat: its player and roles

    ACTION_RUN_PIPELINE, // text: its name
    // text: the other build's shared object; NULL means the run's. data: settings that override the
    // run's, as a key, its value, the next key and so on, each ending in a zero
    ACTION_HOT_RELOAD,

    ACTION_INPUT_DELAY, // delay
    ACTION_PAUSE,       // pause. A machine that doesn't host asks its server
    ACTION_RESUME,

    // For a machine that hosts. peer: the client, whose latest identity is meant.
    ACTION_KICK, // text: the reason, or NULL
    ACTION_BAN,  // the same
    ACTION_UNBAN,
    ACTION_SET_SPECTATOR_ROLES, // seat: its roles
    // From now on its host program defers every join, and approves it in its next loop unless
    // holds_joins is set. It does that anyway for those that the game defers.
    ACTION_HOLD_JOINS,
    ACTION_ANSWER_JOIN, // answer. peer: the client. text: the profile or the reason, or NULL

    ACTION_SAVE, // text: a name for the match that it hosts, by which any machine can host it
    ACTION_KIND_COUNT
} action_kind;

typedef enum action_ways {
    ACTION_BOTH_WAYS,
    ACTION_OUTGOING, // machine -> peer
    ACTION_INCOMING,
} action_ways;

enum {
    PLAN_MAX_FRAME_RATE = 1000,
    PLAN_MAX_DRIFT_PPM = 500000,
    PLAN_MAX_NAME_BYTES = 64,
    PLAN_MAX_SYNC_TEST_TICKS = 8,
};
#define PLAN_MAX_TIME_US (UINT64_C(1000000) * 60 * 60 * 24 * 365)

// How often a machine's loop runs: it takes its datagrams, updates, and runs a frame.
typedef struct action_pace {
    uint32_t frame_rate; // per second; 0 means sampled from the seed
    bool steady;         // without this, frames differ in length by up to a quarter
} action_pace;

// Zero means the default, in every field.
typedef struct action {
    uint64_t at_us; // it applies after all that the machines do at this time
    action_kind kind;
    const char *machine, *peer;
    action_ways ways;
    const char *text;
    const void *data;
    size_t data_size;
    union {
        rtk_netsim_link link; // first, as the largest: {0} clears them all
        struct {
            bool headless;
            action_pace pace;
            bool has_drift, has_clock; // without them, both are sampled from the seed
            int32_t drift_ppm;
            uint64_t clock_us; // what its clock reads now
            bool same_draws;   // it repeats the random choices of its first start
        } start;
        struct {
            uint64_t seed; // 0 means sampled from the plan's
            uint32_t first_tick;
            uint64_t timeout_us;
            uint64_t secret_seed; // 0 means sampled too
            uint16_t first_command;
            uint64_t return_timeout_us; // only for a saved match
        } host;
        struct {
            bool spectator;
            bool rejoin; // with the token that this machine last had, even before a crash
            uint32_t window_ticks;
            uint64_t timeout_us;
            uint32_t sync_test_ticks; // for a spectator, as in rtk_machine_sync_test
        } join;
        struct {
            uint32_t code; // as in <retick/devices.h>
            bool down;
        } key;
        struct {
            uint32_t index;
            float value;
        } axis;
        rtk_vec2 pointer, screen_size;
        struct {
            uint32_t nth; // among those of that name, from 1; 0 if it must be the only one
            float value;  // to drag it to
        } widget;
        struct {
            uint32_t skip, count; // lets `skip` packets by, then loses `count`, which is not 0
        } drop;
        struct {
            uint64_t duration_us; // replaces a stall of the same sort; 0 ends it
            bool frames_only;     // updates go on
        } stall;
        struct {
            uint32_t ticks;
            uint32_t player; // whose input is wrong; 0 means everyone's
        } roll_back;
        rtk_input_delay_desc delay; // these two need no struct_size
        rtk_pause_desc pause;
        struct {
            bool approved;
            uint32_t roles;
        } answer;
        bool holds_joins;
        rtk_self seat;
        action_pace pace;
        int32_t drift_ppm; // how much faster than true time its clock runs
    };
} action;

// A finding that the run is meant to have. It doesn't end the run, however often it comes.
typedef struct expected_finding {
    finding_kind kind;
    const char *check, *machine; // NULL means any
    uint64_t from_us;            // earlier ones aren't expected
} expected_finding;

bool expected_finding_covers(const expected_finding *expected, const finding *found,
                             uint64_t now_us);

// All zero is empty. It owns its text and data.
typedef struct plan {
    uint64_t seed;
    ARRAY_OF(action) actions; // by time, and then in the order they apply
    ARRAY_OF(expected_finding) expected;
    string_list required_states;
    uint64_t end_us; // when the faults stop and the run winds down
} plan;

// These copy what they are given.
void plan_add(plan *steps, const action *step);
void plan_expect(plan *steps, const expected_finding *expected);
void plan_require(plan *steps, const char *state);
// The caller clears the copy.
plan plan_copy(const plan *steps);
// Frees what the plan holds and leaves it empty.
void plan_clear(plan *steps);

// "start", "frame-rate" and so on.
const char *action_kind_name(action_kind kind);

#endif
