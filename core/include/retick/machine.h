// One instance of the game program: its local state and, during a match, a client, a server or
// both. It does no I/O and reads no clock. A host's loop passes in datagrams, updates, runs a frame
// and draws.
#ifndef RETICK_MACHINE_H
#define RETICK_MACHINE_H

#include <retick/admission.h>
#include <retick/frame.h>
#include <retick/match.h>
#include <retick/pacing.h>
#include <retick/widgets.h>

RTK_BEGIN_C

typedef struct rtk_machine rtk_machine;

typedef struct rtk_machine_desc {
    uint32_t struct_size;
    const rtk_game *game;
    rtk_allocator allocator;
    rtk_observer observer;
    // For tokens and keys: secret, and different on each machine and at each start. A machine that
    // has `send` is refused if this is 0.
    uint64_t entropy;
    uint64_t now_us; // times may start anywhere, and may wrap
    // The datagram is valid only during the call. NULL for a machine that only plays alone.
    void (*send)(void *context, const rtk_address *to, rtk_bytes datagram);
    void *context;
    rtk_address default_server;
    bool headless; // it has no local state and runs no frames, like a dedicated server
} rtk_machine_desc;

// Runs the Launched handlers. The game must outlive the machine.
RTK_API rtk_status rtk_machine_create(const rtk_machine_desc *desc, rtk_machine **machine);
// Leaves its match, which emits Hidden and Forgotten, and destroys its local entities.
RTK_API void rtk_machine_destroy(rtk_machine *machine);
// The message of the latest call that failed, or "". For NULL, what rtk_machine_create needs.
RTK_API const char *rtk_machine_error(const rtk_machine *machine);

// Each first leaves the match that the machine is in. NULL means all the defaults.
RTK_API rtk_status rtk_machine_host(rtk_machine *machine, const rtk_hosting_desc *desc);
RTK_API rtk_status rtk_machine_join(rtk_machine *machine, const rtk_join_desc *desc);
// Later updates repeat the disconnect message for a moment, in case it is lost.
RTK_API void rtk_machine_leave(rtk_machine *machine);

// Accepts untrusted bytes. Anything that isn't a valid datagram for this machine is ignored.
RTK_API void rtk_machine_receive(rtk_machine *machine, uint64_t now_us, const rtk_address *from,
                                 rtk_bytes datagram);
// Runs the ticks that are due, rolling back if need be, and sends. Fails only if memory ran out.
RTK_API rtk_status rtk_machine_update(rtk_machine *machine, uint64_t now_us);
// Runs local code. Returns its first error, if it made any.
RTK_API rtk_status rtk_machine_frame(rtk_machine *machine, uint64_t now_us);

// Sets the input for later ticks, overriding the game's sampler. NULL goes back to the sampler.
RTK_API rtk_status rtk_machine_set_input(rtk_machine *machine, const void *input);
RTK_API rtk_status rtk_machine_send(rtk_machine *machine, rtk_value command);

// For tests, on a client that has a world. Predicts `ticks` further ticks in which `player` holds
// `input`, then rolls back to the confirmed world and predicts again. Player 0 is everyone, and
// NULL the default input. Prediction stops RTK_MAX_WINDOW_TICKS beyond the confirmed tick. This and
// the next are misuse in a lockstep game.
RTK_API rtk_status rtk_machine_roll_back(rtk_machine *machine, uint32_t ticks, rtk_player player,
                                         const void *input);
// Makes a spectator a sync test, until it leaves. It stops predicting. For each tick that the
// server settles, it runs that tick and `ticks` - 1 more, loads the world from before them, and
// runs the tick again. 0 ends the test.
RTK_API rtk_status rtk_machine_sync_test(rtk_machine *machine, uint32_t ticks);
// A client that has a world asks for the server's again, as after a desync, unless one is already
// in transit.
RTK_API rtk_status rtk_machine_fetch_world(rtk_machine *machine);

// For a machine that hosts, taking effect in its next tick. The command's sender is nobody.
RTK_API rtk_status rtk_machine_send_as_server(rtk_machine *machine, rtk_value command);
RTK_API rtk_status rtk_machine_give_control(rtk_machine *machine, rtk_player player,
                                            rtk_entity entity);
RTK_API rtk_status rtk_machine_set_roles(rtk_machine *machine, rtk_player player, uint32_t roles);
RTK_API rtk_status rtk_machine_set_spectator_roles(rtk_machine *machine, rtk_identity spectator,
                                                   uint32_t roles);

// Runs the code that is marked RTK_IN_PIPELINE(name), in order: its systems in the server's next
// tick, and its views at once, on what the last frame saw. It is misuse, and nothing runs, if it
// has systems and this machine doesn't host, or has views and this machine is headless.
RTK_API rtk_status rtk_machine_run_pipeline(rtk_machine *machine, const char *name);

// Swaps in a rebuilt game with the same schema. Both must outlive the machine. The local code
// changes at once: the old code receives Hidden and Forgotten, its tasks end, and local state whose
// type is unchanged carries over. Match code changes only with the game's `version`, on a tick that
// the server picks once it and all its clients have that version, or its timeout has passed.
RTK_API rtk_status rtk_machine_hot_reload(rtk_machine *machine, const rtk_game *game);

// Pass on events in their order. A pointer's button goes down or up where the pointer then is.
RTK_API rtk_status rtk_machine_set_key(rtk_machine *machine, uint32_t key, bool down);
RTK_API rtk_status rtk_machine_set_axis(rtk_machine *machine, uint32_t axis, float value);
RTK_API rtk_status rtk_machine_set_pointer(rtk_machine *machine, rtk_vec2 position);
RTK_API rtk_status rtk_machine_type_text(rtk_machine *machine, const char *utf8);
// In the pointer's units, from the next frame on. A side that isn't from 1 to RTK_MAX_SCREEN_SIDE,
// as for a minimized window, gives RTK_BAD_DATA and changes nothing.
RTK_API rtk_status rtk_machine_set_screen_size(rtk_machine *machine, rtk_vec2 size);

// What the latest frame drew, in order. NULL past the last shape.
RTK_API const rtk_shape *rtk_machine_shape(const rtk_machine *machine, uint32_t index);
RTK_API const rtk_camera *rtk_machine_camera(const rtk_machine *machine);
// The same camera, with its field of view and the size that the frame had.
RTK_API const rtk_screen *rtk_machine_screen(const rtk_machine *machine);
// For tests and screen readers. Widgets are among the shapes, so a host can draw them without this.
RTK_API const rtk_widget *rtk_machine_widget(const rtk_machine *machine, uint32_t index);

// The runtime fills this in. On a machine that hosts and plays, ticks are its client's.
typedef struct rtk_machine_info {
    rtk_state state;
    rtk_ending ending;
    bool hosting;
    rtk_player player;
    uint64_t token;
    uint32_t confirmed_tick, predicted_tick;
    uint32_t window_ticks;
    uint32_t pending_commands;
    uint64_t round_trip_us;

    // Counted since the machine was made.
    uint64_t ticks_run; // replays included
    uint64_t rollbacks, ticks_undone, deepest_rollback;
    uint64_t window_waits; // updates that found the prediction window full
    uint64_t clock_jumps;  // times that the client's clock was set, and not stretched
    uint64_t desyncs, worlds_received, reconnects;
    uint64_t late_inputs; // ticks that the server ran without some player's input
    uint64_t datagrams_sent, bytes_sent, datagrams_received, datagrams_dropped;

    rtk_address server; // the latest that it joined, or that took over from a lost host
    uint32_t epoch;     // how many hosts the match has had before this one
    uint32_t version;   // of the match code that the confirmed tick ran

    rtk_pause_state pause; // on a machine that hosts, the server's
    uint32_t input_delay_ticks;
    uint32_t queued_inputs;          // ticks after the predicted one whose input has been sampled
    uint32_t prediction_limit_ticks; // the window, or the input delay's cap if that is lower

    rtk_identity identity; // in its latest match, once the server has let it in
    const char *reason;    // more about `ending`, as rtk_ending_reason has it
    uint64_t merges;       // times that its fork of a match was superseded by another
} rtk_machine_info;

// Valid until the next call on this machine.
RTK_API const rtk_machine_info *rtk_machine_get_info(rtk_machine *machine);

typedef enum rtk_which_world {
    RTK_WORLD_SERVER = 1,
    RTK_WORLD_CONFIRMED, // on a dedicated server, the server's
    RTK_WORLD_PREDICTED,
    RTK_WORLD_PRESENTED, // the predicted world as the latest frame saw it
    RTK_WORLD_LOCAL,     // local entities and singletons; live
} rtk_which_world;

// NULL if the machine has no such world now. Valid until the next call that changes the machine.
RTK_API const rtk_world *rtk_machine_world(const rtk_machine *machine, rtk_which_world which);
// A component or singleton as the last frame's views saw it, blended, for a host that draws by
// itself. RTK_NOT_FOUND if it wasn't there, and misuse on a dedicated server.
RTK_API rtk_status rtk_machine_presented(rtk_machine *machine, rtk_entity entity,
                                         const rtk_type *type, const void **value);
// An entity's local fields or, with no entity, a singleton's. NULL if they were never written.
RTK_API const void *rtk_machine_local_fields(const rtk_machine *machine, rtk_entity entity,
                                             const rtk_type *type);

RTK_END_C

#endif
