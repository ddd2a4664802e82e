// What the checks share: who follows which match, how to report, and each check's entry points.
#ifndef RETICK_CHECKS_INTERNAL_H
#define RETICK_CHECKS_INTERNAL_H

#include "checks/checks.h"
#include "checks/handlers.h"

#define REACH_STATES(X)                                                                            \
    X(TICK_PLAYED, "tick-played")                                                                  \
    X(COMMAND_RUN, "command-run")                                                                  \
    X(ROLLBACK, "rollback")                                                                        \
    X(HANDLE_REUSED, "handle-reused")                                                              \
    X(SAME_SPAWN_REPLAYED, "same-spawn-replayed")                                                  \
    X(SPAWN_UNDONE, "spawn-undone")                                                                \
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

// One match, as its server has noted it.
typedef struct checked_match {
    checked_machine *host;
    bool over;
    uint32_t first_tick, tick;
    uint64_t age_ticks, players;
    bool has_horizon; // the tick that all must show for it to count as settled
    uint32_t horizon;
    struct history *history;
    struct reference *reference;
    struct server_events *events;
} checked_match;

struct checked_machine {
    checks *all;
    const char *name;
    game_copy *copy;
    handler_list handlers;
    bool headless, running, crashed;
    rtk_machine_info info;     // as the latest call left it
    checked_machine *talks_to; // where its latest datagram went

    // Each check sees a note before these take it into account.
    checked_match *hosted; // the latest
    checked_match *joined; // from its first world until it is out of the match
    uint32_t confirmed_tick;

    struct lifecycle *lifecycle;
    struct commands *commands;
    struct events *events;
    void *resources;
    struct liveness *liveness;
    struct replays *replays;
    struct nans *nans;
};

struct checks {
    checks_desc desc;
    uint64_t now_us;
    ARRAY_OF(checked_machine *) machines;
    ARRAY_OF(checked_match *) matches;
    bool spare_used;
    uint64_t reference_slots; // a bit for each that is taken
    uint64_t converging_since_us;
    char lagging[256];
    uint64_t reached[REACH_STATE_COUNT];
    ARRAY_OF(reach_count) game_states;
};

// Reports `found` with a message that opens with the machine's name in quotes.
__attribute__((format(printf, 3, 4))) void check_fail(const checked_machine *machine, finding found,
                                                      const char *format, ...);
// The start of a finding of kind invariant, at a tick.
finding broken_at(const char *check, uint32_t tick);

// Such as "entity 14 (spawned at tick 180)", or "the match" for no entity.
typedef struct entity_text {
    char text[64];
} entity_text;
entity_text entity_name(rtk_entity entity);
int entity_compare(rtk_entity a, rtk_entity b);
bool is_entity(rtk_entity entity);

// Keeps `world`, or NULL, in *kept, and lets go of the one that was there. Both are `owner`'s.
void keep_world(const checked_machine *owner, const rtk_world **kept, const rtk_world *world);

// Reports that two worlds differ, with the first fields that do. `expected` may be NULL.
typedef struct mismatch {
    const char *check;
    const char *expected_name;
    const rtk_world *expected, *actual;
    uint64_t expected_hash;
} mismatch;
// False if they differ only in ignored fields, which is not reported.
bool mismatch_report(const checked_machine *machine, const mismatch *worlds);

void hashes_note(checked_machine *machine, const rtk_note *note);
void hashes_check_world(checked_machine *machine, const checked_match *match,
                        const rtk_world *world);
// `settled` is the server's note, for its own worlds.
void hashes_show_witness(const checked_match *match, const game_copy *copy, const rtk_world *world,
                         const rtk_note *settled);
bool hashes_had(const checked_match *match, const rtk_world *world);
void hashes_free(checked_match *match);

void reference_note(checked_machine *machine, const rtk_note *note);
void reference_free(checked_match *match);

void nans_call(checked_machine *machine, const rtk_note *note);
void nans_note(checked_machine *machine, const rtk_note *note);
void nans_end(checked_machine *machine);

void lifecycle_note(checked_machine *machine, const rtk_note *note);
void lifecycle_ended(checked_machine *machine);
struct lifecycle *lifecycle_create(const checked_machine *machine);
void lifecycle_free(checked_machine *machine);

void commands_note(checked_machine *machine, const rtk_note *note);
void commands_returned(checked_machine *machine);
void commands_abandon(checked_machine *machine);
uint64_t commands_sent(const checked_machine *machine);
// The type of the oldest command, among the first `sent`, that must still run; or NULL.
const rtk_type *commands_waiting(const checked_machine *machine, uint64_t sent);
struct commands *commands_create(void);
void commands_free(checked_machine *machine);

void events_note(checked_machine *machine, const rtk_note *note);
void events_left_match(checked_machine *machine);
struct events *events_create(void);
void events_free(checked_machine *machine);

void server_events_note(checked_machine *machine, const rtk_note *note);
// What tells an event from others of its tick; 0 if no local handler takes its type.
uint64_t event_signature(const checked_machine *machine, const rtk_note *note);
void server_events_compare(checked_machine *machine, uint32_t tick, const uint64_t *signatures,
                           size_t count);
void server_events_free(checked_match *match);

void resources_note(checked_machine *machine, const rtk_note *note);
void resources_ended(checked_machine *machine);
void resources_free(checked_machine *machine);

void liveness_note(checked_machine *machine, const rtk_note *note);
void liveness_datagram(checked_machine *machine, size_t size_bytes);
void liveness_returned(checked_machine *machine, bool looped);
struct liveness *liveness_create(void);

void reach_note(checked_machine *machine, const rtk_note *note);
void reach_returned(checked_machine *machine, const rtk_machine_info *info);
void reach_close(checks *all);
struct replays *replays_create(void);
void replays_free(checked_machine *machine);

#endif
