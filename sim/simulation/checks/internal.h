// The state that the checks share, and each check's entry points.
#ifndef RETICK_CHECKS_INTERNAL_H
#define RETICK_CHECKS_INTERNAL_H

#include "checks/checks.h"
#include "checks/handlers.h"
#include "values/entity.h"

#define REACH_STATES(X)                                                                            \
    X(TICK_PLAYED, "tick-played")                                                                  \
    X(COMMAND_RUN, "command-run")                                                                  \
    X(ROLLBACK, "rollback")                                                                        \
    X(HANDLE_REUSED, "handle-reused")                                                              \
    X(SAME_SPAWN_REPLAYED, "same-spawn-replayed")                                                  \
    X(SPAWN_UNDONE, "spawn-undone")                                                                \
    X(ORDER_REDIRECTED, "order-redirected")                                                        \
    X(DESTROY_UNDONE, "destroy-undone")                                                            \
    X(FIELDS_FORGOTTEN, "fields-forgotten")                                                        \
    X(EVENT_REPLAYED, "event-replayed")                                                            \
    X(EVENT_RETRACTED, "event-retracted")                                                          \
    X(EVENT_HEARD_LATE, "event-heard-late")                                                        \
    X(EVENT_UNKNOWN, "event-unknown")                                                              \
    X(WINDOW_FULL, "window-full")                                                                  \
    X(LATE_INPUT, "late-input")                                                                    \
    X(CLOCK_JUMP, "clock-jump")                                                                    \
    X(LATE_JOIN, "late-join")                                                                      \
    X(GAP, "gap")                                                                                  \
    X(REPAIR, "repair")                                                                            \
    X(RECONNECT, "reconnect")                                                                      \
    X(CONTROL_CHANGED, "control-changed")                                                          \
    X(ROLES_CHANGED, "roles-changed")                                                              \
    X(ROW_REVEALED, "row-revealed")                                                                \
    X(ROW_CONCEALED, "row-concealed")                                                              \
    X(ROW_WAITED, "row-waited")                                                                    \
    X(OVER_BUDGET, "over-send-budget")                                                             \
    X(ENTITY_SEEN, "hidden-entity-seen")                                                           \
    X(PRIVATE_EVENT, "private-event-received")                                                     \
    X(SPECTATOR_ROLES, "spectator-roles-changed")                                                  \
    X(SELF_TRAILED, "self-trailed")                                                                \
    X(SLOT_CHANGED_HANDS, "slot-changed-hands")                                                    \
    X(ENTITIES_RETURNED, "entities-returned")                                                      \
    X(JOIN_REFUSED, "join-refused")                                                                \
    X(KICKED, "kicked")                                                                            \
    X(HOST_MIGRATED, "host-migrated")                                                              \
    X(MATCH_FORKED, "match-forked")                                                                \
    X(FORK_MERGED, "fork-merged")                                                                  \
    X(LEFT_BEHIND, "left-behind")                                                                  \
    X(COMMAND_CARRIED_OVER, "command-carried-over")                                                \
    X(HOT_RELOAD, "hot-reload")                                                                    \
    X(VERSION_CHANGED, "version-changed")                                                          \
    X(TICK_WRAPPED, "tick-wrapped")                                                                \
    X(CLOCK_WRAPPED, "clock-wrapped")                                                              \
    X(COMMAND_NUMBER_WRAPPED, "command-number-wrapped")                                            \
    X(PAUSED, "match-paused")                                                                      \
    X(RESUMED, "match-resumed")                                                                    \
    X(INPUT_DELAY_CHANGED, "input-delay-changed")                                                  \
    X(HOSTED_FROM_SAVE, "hosted-from-save")                                                        \
    X(PACKET_LOST, "packet-lost")                                                                  \
    X(PACKET_DUPLICATED, "packet-duplicated")                                                      \
    X(PACKET_REORDERED, "packet-reordered")                                                        \
    X(PACKET_CORRUPTED, "packet-corrupted")

typedef enum reach_state {
#define X(id, name) REACH_##id,
    REACH_STATES(X)
#undef X
    REACH_STATE_COUNT
} reach_state;

typedef struct checked_pause {
    rtk_pause_state state;
    bool has_begun;    // any, so that the next two are set
    uint32_t tick;     // of the latest
    uint64_t since_us; // when the match last stopped after really having played
} checked_pause;

// A client's, in its present match.
typedef struct checked_pacing {
    rtk_pause_cause cause; // of the pause that it knows of
    bool has_sampled, has_desynced;
    uint32_t sampled_tick;
} checked_pacing;

// What could cost a client its connection, anywhere in the cluster.
typedef struct checked_disruptions {
    uint64_t over_at_us; // for the latest, or 0
    uint64_t period_start_us;
    uint64_t earlier_in_flight, recent_in_flight; // packets from before that, and since
} checked_disruptions;

// One epoch of a match, according to its server's notes.
typedef struct checked_match {
    checked_machine *host;
    bool over;
    uint32_t first_tick, tick;
    uint64_t age_ticks, players;
    uint32_t epoch, version;
    const struct checked_match *before; // the epoch that it took over from, or NULL
    rtk_player host_player;             // the host's player in that epoch
    uint64_t began_us, ended_us;
    bool yielded;         // to another fork
    bool has_lost_client; // one has begun to reconnect, the first at first_loss_us
    uint64_t first_loss_us;
    uint64_t left_players;
    uint32_t left_ticks[RTK_MAX_PLAYERS]; // when each of those first left
    rtk_self seats[RTK_MAX_PLAYERS];
    uint16_t first_command;
    uint32_t commands_run[RTK_MAX_PLAYERS]; // since each player last joined
    uint64_t wrapped_players;               // whose commands' numbers have wrapped
    bool has_settle_tick;                   // whether settle_tick is set
    uint32_t settle_tick; // all machines must present it before the match counts as settled
    checked_pause pause;
    struct history *history;
    struct reference *reference;
    struct server_events *events;
    struct identities *identities;
    struct client_log *clients;
    struct private_events *private_events;
} checked_match;

typedef struct played_epoch {
    const checked_match *match;
    uint32_t since_tick;
} played_epoch;

struct checked_machine {
    checks *all;
    const char *name;
    game_copy *copy;              // the one that it started with, in whose sandbox it runs
    ARRAY_OF(game_copy *) builds; // that one, and then each that a hot reload swapped in
    game_copy *next_build;        // during a hot reload, until the local code has changed
    const rtk_game *game;         // the latest build's, like the handlers
    handler_list handlers;
    uint64_t clock_us;
    bool headless, running, crashed;
    rtk_machine_info info;           // as the latest call left it
    checked_machine *last_recipient; // where its latest datagram went

    // Each check sees a note before these take it into account.
    checked_match *hosted; // the latest
    checked_match *joined; // from its first world until it is out of the match
    uint32_t confirmed_tick;
    checked_pacing pacing;
    ARRAY_OF(played_epoch) played_in; // since it last chose to join or host
    bool was_kicked;                  // or banned, by any host
    bool has_looped;
    uint64_t looped_us, connecting_us; // the latest time of each

    struct audiences *audiences;
    struct lifecycle *lifecycle;
    struct commands *commands;
    struct orders *orders;
    struct events *events;
    void *resources;
    struct liveness *liveness;
    struct reach_history *reach_history;
    struct nans *nans;
    struct widget_model *widgets;
};

struct checks {
    checks_desc desc;
    uint64_t now_us;
    ARRAY_OF(checked_machine *) machines;
    ARRAY_OF(checked_match *) matches;
    handler_list first_handlers; // of the run's own build
    bool spare_used, only_hashes;
    bool plan_has_paused;     // and nothing has resumed since
    uint64_t reference_slots; // a bit for each that is taken
    uint64_t converging_since_us;
    checked_disruptions disruptions;
    char lagging[256];
    uint64_t reached[REACH_STATE_COUNT];
    ARRAY_OF(reach_count) game_states;
};

// Retains `world`, which may be NULL, in *kept, and releases the one that was there. Both belong to
// `owner`.
static inline void keep_world(const checked_machine *owner, const rtk_world **kept,
                              const rtk_world *world) {
    const rtk_world *before = *kept;
    *kept = rtk_world_retain(world);
    // After a fault the runtime's memory can't be trusted, and it is freed with the sandbox anyway.
    if (before && !sandbox_last_fault(owner->copy->box)) {
        rtk_world_release(before);
    }
}

// ---- hashes.c

void hashes_note(checked_machine *machine, const rtk_note *note);
void hashes_check_world(checked_machine *machine, const checked_match *match,
                        const rtk_world *world);
// Passes a client's or a reference run's world to checks_desc.on_confirmed.
void hashes_publish_confirmed(const checked_match *match, const game_copy *copy,
                              const rtk_world *world);
bool hashes_server_had(const checked_match *match, const rtk_world *world);
// The server's world of that tick, or NULL if it isn't kept.
const rtk_world *hashes_world_at(const checked_match *match, uint32_t tick);
void hashes_free(checked_match *match);

// ---- widgets.c

// The caller frees it.
struct widget_model *widgets_create(void);
void widgets_note(checked_machine *machine, const rtk_note *note);
bool widgets_have_waiting_clicks(const checked_machine *machine);

// ---- epochs.c

// The server's notes, before the match takes them into account.
void epochs_note(checked_machine *host, const rtk_note *note);
// Works out which match and epoch a client's whole world is from, and sets `joined`.
void epochs_assign_client(checked_machine *machine, const rtk_world *world, uint32_t epoch);
// Returns the newest epoch that isn't over, among this one and its successors, or NULL.
const checked_match *epochs_latest(const checked_match *match);
// The successor of `earlier` that `match` is or comes from, or NULL.
const checked_match *epochs_successor_toward(const checked_match *earlier,
                                             const checked_match *match);

// ---- drops.c

void drops_network_event(checks *all, const rtk_netsim_event *event);
void drops_returned(checked_machine *machine, const rtk_machine_info *info, bool looped);

// ---- forks.c

void forks_note_admission(checks *all, const rtk_client_info *client);
void forks_note_successor(const checked_match *match);
// Before the machine takes `info` into account.
void forks_returned(checked_machine *machine, const rtk_machine_info *info);
// Another running fork of this machine's match whose host has the machine's address, or NULL.
const checked_match *forks_find_unmerged(const checked_machine *machine);

// ---- audience.c

void audiences_note(checked_machine *machine, const rtk_note *note);
void audiences_returned(checked_machine *machine);
void audiences_left_match(checked_machine *machine);
// Whether its controller-only rows were behind the server's at its confirmed tick.
bool audiences_lag(const checked_machine *machine);
// NULL for a game with no server phase.
struct audiences *audiences_create(const rtk_game *game);
void audiences_free(checked_machine *machine);

// ---- audience_events.c

// The server's notes.
void private_events_note(checked_machine *host, const rtk_note *note);
void private_events_free(checked_match *match);

// ---- client_log.c

void client_logs_note(checked_machine *host, const rtk_note *note);
// The hidden entity for which a client was given this handle, or no entity.
rtk_entity client_logs_entity(const checked_match *match, const checked_machine *client,
                              rtk_entity handle);
// A spectator's.
uint32_t client_logs_roles(const checked_match *match, const checked_machine *client,
                           uint32_t tick);
bool client_logs_over_budget(const checked_match *match, const checked_machine *client,
                             uint32_t tick);
void client_logs_free(checked_match *match);

// ---- identity.c

// The server's notes, before the match takes them into account, and its calls of match code.
void identities_note_on_server(checked_machine *host, const rtk_note *note);
void identities_call(checked_machine *host, const rtk_note *note);
void identities_note_on_client(const checked_machine *machine, const rtk_note *note);
void identities_returned(const checked_machine *machine);
void identities_free(checked_match *match);

// ---- reference.c

void reference_note(checked_machine *machine, const rtk_note *note);
void reference_free(checked_match *match);

// ---- nans.c

void nans_call(checked_machine *machine, const rtk_note *note);
void nans_note(checked_machine *machine, const rtk_note *note);
void nans_end(checked_machine *machine);

// ---- lifecycle.c

void lifecycle_note(checked_machine *machine, const rtk_note *note);
void lifecycle_ended(checked_machine *machine);
struct lifecycle *lifecycle_create(const checked_machine *machine);
void lifecycle_free(checked_machine *machine);

// ---- ledger_commands.c

void commands_note(checked_machine *machine, const rtk_note *note);
void commands_returned(checked_machine *machine);
// Call this when the machine moves to a later epoch, which lacks the ticks after `last_kept`.
void commands_migrate(checked_machine *machine, const checked_match *to, uint32_t last_kept);
void commands_abandon(checked_machine *machine);
uint64_t commands_sent(const checked_machine *machine);
// The type of the oldest command, among the first `sent`, that must still run; or NULL.
const rtk_type *commands_waiting(const checked_machine *machine, uint64_t sent);
struct commands *commands_create(void);
void commands_free(checked_machine *machine);

// ---- orders.c

// Takes every note, before the other checks do.
void orders_note(checked_machine *machine, const rtk_note *note);
// Of a command whose entities the runtime may replace.
uint64_t orders_digest_without_entities(const checked_machine *machine, const rtk_note *note);
struct orders *orders_create(void);
void orders_free(checked_machine *machine);

// ---- ledger_events.c

void events_note(checked_machine *machine, const rtk_note *note);
void events_left_match(checked_machine *machine);
// Call this when a hot reload has replaced the machine's local code.
void events_reloaded(checked_machine *machine);
struct events *events_create(void);
void events_free(checked_machine *machine);

// ---- ledger_server_events.c

void server_events_note(checked_machine *machine, const rtk_note *note);
// Returns a hash of an event. It is 0 if the event is restricted or private, or if no local handler
// of the run's own build handles its type.
uint64_t event_signature(const checked_machine *machine, const rtk_note *note);
void server_events_compare(checked_machine *machine, uint32_t tick, const uint64_t *signatures,
                           size_t count);
void server_events_free(checked_match *match);

// ---- ledger_resources.c

void resources_note(checked_machine *machine, const rtk_note *note);
void resources_ended(checked_machine *machine);
void resources_free(checked_machine *machine);

// ---- liveness.c

void liveness_note(checked_machine *machine, const rtk_note *note);
void liveness_datagram(checked_machine *machine, size_t size_bytes);
void liveness_returned(checked_machine *machine, bool looped);
struct liveness *liveness_create(void);

// ---- pacing.c

void pacing_note(checked_machine *machine, const rtk_note *note);
// Before the machine takes the info into account.
void pacing_returned(checked_machine *machine, const rtk_machine_info *info);

// ---- reach.c

void reach_note(checked_machine *machine, const rtk_note *note);
// Before the match takes the server's settled tick into account.
void reach_settled(checked_match *match, const rtk_note *note);
void reach_network_event(checks *all, const rtk_netsim_event *event);
void reach_returned(checked_machine *machine, const rtk_machine_info *info);
void reach_finish(checks *all);
struct reach_history *reach_create(void);
void reach_free(checked_machine *machine);

#endif
