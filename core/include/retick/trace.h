// Traces, which record the steps that a game ran so that they can be replayed anywhere. Nothing
// here does I/O. docs/trace-format.md has the format.
#ifndef RETICK_TRACE_H
#define RETICK_TRACE_H

#include <retick/inspect.h>
#include <retick/machine.h>

RTK_BEGIN_C

// Names what rtk_world_hash computes. It changes whenever that does.
#define RTK_TRACE_HASH "retick-1"

enum {
    RTK_TRACE_VERSION = 1,
    RTK_TRACE_MAX_MACHINES = 256, // counting each again when it restarts
    RTK_TRACE_MAX_NAME_BYTES = 255,
    RTK_TRACE_MAX_ROLLBACK_TICKS = 510,
};

// Each kind lists the fields of rtk_step that it uses, beside `machine` and `time_us`.
typedef enum rtk_step_kind {
    RTK_STEP_LAUNCH,   // name, headless, seed, clock_us, version: the program starts
    RTK_STEP_START,    // side, tick, seed, secret_seed, epoch, world: it sets a match up
    RTK_STEP_WORLD,    // side, tick, world, check: it is handed a whole world
    RTK_STEP_TICK,     // side, tick, record, predicted: it runs a tick, and takes a snapshot
    RTK_STEP_RESTORE,  // side, tick: it goes back to the snapshot of that tick
    RTK_STEP_SETTLE,   // side, tick, check: its latest runs of the ticks up to this one are final
    RTK_STEP_DESYNC,   // side, tick, check: it had the settled inputs, and got another hash
    RTK_STEP_FRAME,    // clock_us, blend, player, state, ending, devices, screen, pause, delay
    RTK_STEP_LEAVE,    // its match ends
    RTK_STEP_WIND_UP,  // local code is notified of that, outside a frame
    RTK_STEP_QUIT,     // the program exits normally
    RTK_STEP_RELOAD,   // version: it swaps in a rebuilt game
    RTK_STEP_PIPELINE, // name: it runs that pipeline's views, outside a frame
} rtk_step_kind;

typedef struct rtk_step {
    uint32_t struct_size;
    rtk_step_kind kind;
    uint64_t index;   // among the steps of all machines, from 0
    uint32_t machine; // from 0, in the order of launching
    uint64_t time_us; // on a clock that all the trace's machines share
    rtk_side side;
    uint32_t tick;
    bool predicted, headless;
    bool has_check;
    uint32_t check; // the low half of the hash of this machine's world
    uint64_t seed;
    const char *name; // for a frame: its rtk_ending_reason, or NULL
    const rtk_record *record;
    rtk_bytes world;   // saved, with a client's restricted rows; for START, what it inherits
    uint64_t clock_us; // on the machine's own clock
    float blend;
    rtk_player player;
    rtk_state state;
    rtk_ending ending;
    const rtk_devices *devices;
    uint64_t secret_seed;
    uint32_t epoch;
    uint32_t version; // of the match code in the machine's newest build
    rtk_screen_input screen;
    rtk_pause_state pause;
    uint32_t input_delay_ticks;
} rtk_step;

// ---- Writing

typedef struct rtk_trace_writer rtk_trace_writer;

typedef struct rtk_trace_desc {
    uint32_t struct_size;
    // Gets the file, a whole chunk at a time, to append. False ends the recording.
    bool (*write)(void *context, rtk_bytes bytes);
    void *context;
    rtk_allocator allocator;
    const char *build; // any text that distinguishes this build of the game from others
    // One of these two. A game that keeps its own netcode gives its adapter, of which only the
    // name, input_size, tick_rate and max_players (the player slots in this match) are read.
    const rtk_game *game;
    const struct rtk_adapter *adapter;
} rtk_trace_desc;

RTK_API rtk_status rtk_trace_writer_create(const rtk_trace_desc *desc, rtk_trace_writer **writer);
// Marks the trace as complete and frees the writer. The first failure of any call ends the
// recording, and is returned here and by rtk_trace_flush. A failure of `write` is RTK_LIMIT. All
// the calls accept a NULL writer, and then do nothing.
RTK_API rtk_status rtk_trace_writer_close(rtk_trace_writer *writer);
// Steps are written every few kilobytes. This writes them now, for example from a crash handler.
RTK_API rtk_status rtk_trace_flush(rtk_trace_writer *writer);
// Sets the time of the steps that follow.
RTK_API void rtk_trace_set_time(rtk_trace_writer *writer, uint64_t now_us);

// Call it just before rtk_machine_create, with the same descriptor. Returns the machine's number.
RTK_API uint32_t rtk_trace_add_machine(rtk_trace_writer *writer, const char *name,
                                       const rtk_machine_desc *desc);
// The machine's observer must pass at least the notes of these kinds to rtk_trace_note.
RTK_API uint64_t rtk_trace_note_kinds(void);
RTK_API void rtk_trace_note(rtk_trace_writer *writer, uint32_t machine, const rtk_note *note);
// Call it just before rtk_machine_destroy.
RTK_API void rtk_trace_quit(rtk_trace_writer *writer, uint32_t machine);

// For a game with its own netcode. It adds a peer where it calls its adapter's `create`, and makes
// the next calls just before `advance`, `load` and `frame`. Tick 0 is what `create` made.
RTK_API uint32_t rtk_trace_add_peer(rtk_trace_writer *writer, const char *name, uint64_t seed);
RTK_API void rtk_trace_advance(rtk_trace_writer *writer, uint32_t peer, const void *inputs,
                               uint64_t present);
RTK_API void rtk_trace_load(rtk_trace_writer *writer, uint32_t peer, uint32_t tick);
RTK_API void rtk_trace_frame(rtk_trace_writer *writer, uint32_t peer, int local_player, float dt);
// No tick up to this one will be run again. The checksum is the game's own, of that tick.
RTK_API void rtk_trace_confirm(rtk_trace_writer *writer, uint32_t peer, uint32_t tick,
                               uint64_t checksum);

// The functions above all call this one. The writer sets the step's index and time.
RTK_API void rtk_trace_write_step(rtk_trace_writer *writer, const rtk_step *step);
// Records a world field by field, so that it can be compared without the game. This is automatic at
// a machine's first desync.
RTK_API void rtk_trace_write_world(rtk_trace_writer *writer, const char *machine,
                                   const rtk_world *world);
// Adds data of the caller's own. Its kind is four characters, and starts with a lowercase letter.
RTK_API void rtk_trace_write_chunk(rtk_trace_writer *writer, const char *kind, rtk_bytes data);

// ---- Reading

typedef struct rtk_trace rtk_trace;
typedef struct rtk_trace_cursor rtk_trace_cursor;

// The runtime owns this struct and the next, which are valid for as long as the trace.
typedef struct rtk_trace_info {
    uint32_t version;
    const char *game, *build;
    const char *hash;        // what made the checks: RTK_TRACE_HASH, or "game" for a game's own
    uint64_t schema;         // 0 if the game kept its own netcode
    const char *schema_text; // a line for each field of the match's types
    uint32_t max_players, input_size, tick_rate;
    uint32_t machine_count, world_count;
    uint64_t step_count;
    bool whole;            // or else it was cut off, and holds what came before that
    bool has_server_phase; // a server's steps then hold secrets, and commands that no client got
} rtk_trace_info;

typedef struct rtk_trace_world {
    const char *machine;
    uint32_t tick;
    uint64_t hash;
} rtk_trace_world;

// Accepts untrusted bytes, which must outlive the trace, and validates all of them. Returns
// RTK_BAD_DATA, with the reason in `problem`, if they aren't a trace, are damaged, or have a newer
// version.
RTK_API rtk_status rtk_trace_open(rtk_bytes file, rtk_allocator allocator, rtk_trace **trace,
                                  char problem[RTK_PROBLEM_BYTES]);
// Destroy its cursors first. Accepts NULL.
RTK_API void rtk_trace_close(rtk_trace *trace);
RTK_API const rtk_trace_info *rtk_trace_get_info(const rtk_trace *trace);
// Whether this game can play the trace. If not, `problem` says how they differ.
RTK_API bool rtk_trace_fits(const rtk_trace *trace, const rtk_game *game,
                            char problem[RTK_PROBLEM_BYTES]);
// These two give NULL past the last.
RTK_API const char *rtk_trace_machine_name(const rtk_trace *trace, uint32_t machine);
RTK_API const rtk_trace_world *rtk_trace_get_world(const rtk_trace *trace, uint32_t index);
// As rtk_world_each_field.
RTK_API void rtk_trace_each_field(const rtk_trace *trace, uint32_t world,
                                  bool (*each)(void *context, const rtk_difference *field),
                                  void *context);
// The last chunk of this kind. Its data is NULL if there is none.
RTK_API rtk_bytes rtk_trace_find_chunk(const rtk_trace *trace, const char *kind);

// Iterates over the steps of all machines in order. NULL if memory ran out.
RTK_API rtk_trace_cursor *rtk_trace_cursor_create(const rtk_trace *trace);
RTK_API void rtk_trace_cursor_destroy(rtk_trace_cursor *cursor);
// Valid until the next call. NULL after the last, or if memory ran out.
RTK_API const rtk_step *rtk_trace_next(rtk_trace_cursor *cursor);

// ---- Playing

// Replays one machine, with its matches and its local side. Recorded steps replace the netcode.
typedef struct rtk_playback rtk_playback;

typedef struct rtk_playback_desc {
    uint32_t struct_size;
    const rtk_game *game; // one that the trace fits; it stands for the build that was launched
    rtk_allocator allocator;
    rtk_observer observer; // gets the notes that the machine's did, except the netcode's
    // Gives the game for a step RELOAD, which must outlive the playback. With no game, or no
    // callback, local code stops there, and matches continue for as long as they run a known
    // version.
    const rtk_game *(*rebuilt)(void *context, const rtk_step *reload);
    void *context;
} rtk_playback_desc;

RTK_API rtk_status rtk_playback_create(const rtk_playback_desc *desc, rtk_playback **playback);
RTK_API void rtk_playback_destroy(rtk_playback *playback);
// Errors of the game's code are reported to the observer, as on a machine. RTK_BAD_DATA: the step
// can't follow those before it, or the game can't load its world. RTK_NOT_FOUND: it runs a version
// of the match code that `rebuilt` didn't give. rtk_playback_error then says more.
RTK_API rtk_status rtk_playback_step(rtk_playback *playback, const rtk_step *step);
RTK_API const char *rtk_playback_error(const rtk_playback *playback);
// The snapshot of a tick, from just before the settled one to the newest, or NULL. Like the next,
// it is valid until the next step.
RTK_API const rtk_world *rtk_playback_world(const rtk_playback *playback, rtk_side side,
                                            uint32_t tick);
// NULL outside a match.
RTK_API rtk_match *rtk_playback_match(const rtk_playback *playback, rtk_side side);

RTK_END_C

#endif
