// Observers, to which the runtime reports what it does as it happens. Logs, profilers and all of
// the harness's checks are built on this.
#ifndef RETICK_OBSERVE_H
#define RETICK_OBSERVE_H

#include <retick/game.h>

RTK_BEGIN_C

typedef struct rtk_world rtk_world;
typedef struct rtk_record rtk_record;
typedef struct rtk_declaration rtk_declaration;

// Each kind lists the fields of rtk_note that it sets; `tick` and `side` are always set.
typedef enum rtk_note_kind {
    RTK_NOTE_ERROR,   // text, code: the game misused the API, or exceeded a limit
    RTK_NOTE_WARNING, // text, player: something that a peer sent was dropped
    RTK_NOTE_STATE,   // number: the machine's new rtk_state

    RTK_NOTE_TICK_BEGIN, // record: what it is run with, which is a prediction if `predicted`
    RTK_NOTE_TICK_END,   // record, world: live
    RTK_NOTE_CONFIRMED,  // record, world: the server settled this tick, or a client verified it
    RTK_NOTE_ROLLBACK,   // world: restored, at `tick`. number: the ticks that this undid
    RTK_NOTE_WORLD,      // world: a client got it whole, or the server's first, with number: seed
    RTK_NOTE_DESYNC,     // record, world: this client's, which isn't the server's

    // A match event, or with `local` a local one, right after its match handlers, and so for
    // Destroyed just before the entity goes. Dropped events have none.
    RTK_NOTE_EVENT,        // type, data, entity, world: live
    RTK_NOTE_COMMAND_SENT, // type, data, number: how many this machine has sent, with this one
    RTK_NOTE_COMMAND_RUN,  // type, data, player
    // A command that was in transit when this machine lost its player slot. It ran once, or never
    // will.
    RTK_NOTE_COMMAND_LOST, // number: as when it was sent

    // Around each call of match code, each phase of an adapter's tick (the first is "advance"), and
    // each call of a local handler. In a frame: entity or local_entity;
    // for a match event also its data, its id as `number`, its `fate` and its own `tick`; for
    // Forgotten, the local fields as `data`.
    RTK_NOTE_CALL_BEGIN, // code, type: the event, if any. world: live, in a tick
    RTK_NOTE_CALL_END,
    RTK_NOTE_VIEW_BEGIN, // the same for views
    RTK_NOTE_VIEW_END,

    // A frame is about to work from these worlds, which are NULL outside a match. A match that has
    // ended is torn down in a pass of its own, with no worlds and no views: before the next frame,
    // or as the machine enters another match or is destroyed. `data` is its rtk_screen_input,
    // and `text` its rtk_ending_reason.
    RTK_NOTE_FRAME_BEGIN, // world: presented. confirmed, frame, blend, player, number: its time
    RTK_NOTE_FRAME_END,
    // Local code was given an entity's local fields, or a singleton's. `data` is valid until the
    // call's end has been noted.
    RTK_NOTE_FIELDS_READ,     // type, entity, data
    RTK_NOTE_FIELDS_WRITTEN,  // type, entity, data: before the code has changed it
    RTK_NOTE_FIELDS_RELEASED, // type, entity, data: after their Forgotten handlers

    RTK_NOTE_ACQUIRED,  // text, number
    RTK_NOTE_RELEASED,  // text, number
    RTK_NOTE_REACHED,   // text
    RTK_NOTE_INVARIANT, // text, code: an rtk_require that didn't hold
    RTK_NOTE_LOG,       // text: from an adapter's rtk_host_log

    // These are sent before the game's code runs, whereas WORLD and ROLLBACK are sent after it.
    RTK_NOTE_STARTING,  // number: the seed of the match that a server is about to set up
    RTK_NOTE_RESTORING, // world. For one that a client got whole, data and number: its bytes

    // A client applied a block of owner state, with the tick that it was for.
    RTK_NOTE_SELF, // entity, text: the groups, with spaces between. number: the last command taken
    RTK_NOTE_RELOAD, // the local code has been replaced, after the old code's teardown

    // These two are sent before the game's code runs.
    RTK_NOTE_RELOADING, // number: the version of a rebuilt game. A headless machine has this too
    RTK_NOTE_PIPELINE,  // text: the name of a pipeline whose views are about to run

    // Never sent. Asking for it makes the runtime check, at some cost in speed, that game code
    // never writes to the match through a read-only or stale pointer. The first such write of a
    // match is an ERROR, with `type`, that is never marked as predicted.
    RTK_NOTE_CHECK_WRITES,

    // A player's input for `tick` was sampled.
    RTK_NOTE_INPUT, // data: encoded

    // The server paused or resumed the match after `tick`, or a client learned of that.
    RTK_NOTE_PAUSE, // data: an rtk_pause_state, without the fields about this machine

    // A server has let a client in, refused it or kicked it.
    RTK_NOTE_ADMISSION, // data: its rtk_client_info. player

    // Match code that clients predict has asked for a spawn. Only a game whose commands or input
    // can name an entity sends it.
    RTK_NOTE_SPAWN, // entity, code. number: a digest of that code's name, the components and the
                    // owner

    // The server sends these about the client whose identity is `number`, and whose slot is
    // `player` unless it is a spectator.
    RTK_NOTE_HANDLE,          // entity: a hidden one that it now sees. data: its own rtk_entity
    RTK_NOTE_OVER_BUDGET,     // changes that are due wait for its budget
    RTK_NOTE_SPECTATOR_ROLES, // data: a uint32_t, which holds from this tick on
} rtk_note_kind;

#define RTK_NOTE_BIT(kind) (UINT64_C(1) << (kind))

// A machine that hosts and plays has all three.
typedef enum rtk_side {
    RTK_SIDE_SERVER = 1,
    RTK_SIDE_CLIENT,
    RTK_SIDE_LOCAL,
} rtk_side;

// The runtime owns a note. What it points to is valid only during the callback, so copy it, or
// retain it.
typedef struct rtk_note {
    rtk_note_kind kind;
    rtk_side side;
    uint32_t tick;
    bool predicted; // the tick being run is a client's prediction
    bool local;
    uint32_t fate; // an rtk_fate
    const rtk_record *record;
    const rtk_world *world, *confirmed;
    const rtk_declaration *code;
    const rtk_type *type;
    const void *data;
    rtk_entity entity;
    rtk_local_entity local_entity;
    rtk_player player;
    uint64_t number;
    const char *text;
    const struct rtk_frame *frame; // its number, state, ending and devices
    float blend;                   // from the tick before the presented one to that one
    bool restricted; // an event that reaches no client, or a command that is never relayed
    // With STARTING and the server's WORLD. In any epoch but 0, the match continues from a world
    // that it inherited, which STARTING has as `world`. Except in a playback, a client's WORLD has
    // its server's epoch. For a match that continues from a saved one, `data` is the rtk_bytes of
    // the saved world.
    uint64_t secret_seed;
    uint32_t epoch;
    // With COMMAND_SENT and COMMAND_RUN, in a game that sends SPAWN: the same in both, and seldom
    // the same for two commands. 0 for a server's own.
    uint64_t command_id;

    // An event that the server sends to each client separately, if at all. On the server,
    // `recipients` has those that the game named, or is NULL.
    bool is_private;
    const struct rtk_recipients *recipients;
} rtk_note;

// The callback may use <retick/inspect.h>, but must not call into what it observes.
typedef struct rtk_observer {
    void (*note)(void *context, const rtk_note *note);
    void *context;
    uint64_t kinds; // RTK_NOTE_BITs; zero means errors, warnings and desyncs
} rtk_observer;

RTK_END_C

#endif
