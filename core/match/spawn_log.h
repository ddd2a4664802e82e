// What caused each recent spawn, so that one which a client predicted can be found again when it
// has another tick, handle or values, and thus another identity.
//
// The log is no part of the world. It follows from the records and the worlds that a match is
// given, so a trace rebuilds it. Only a game whose commands or input can name an entity has one.
#ifndef RETICK_MATCH_SPAWN_LOG_H
#define RETICK_MATCH_SPAWN_LOG_H

#include "match/game.h"
#include "match/simulation.h"
#include "world/bytes.h"

// A command's id is its sender's player slot, the low bits of the tick that it was meant for, and
// the low bits of its number. All but the player slot follow the command's bytes, as its tag.
enum {
    RT_ID_NUMBER_BITS = 10,
    RT_ID_TICK_BITS = 15,
    RT_ID_PLAYER_SHIFT = RT_ID_NUMBER_BITS + RT_ID_TICK_BITS,
    RT_TAG_BYTES = 4,
};
static_assert(RTK_MAX_PENDING_COMMANDS <= 1 << RT_ID_NUMBER_BITS, "waiting commands differ in id");

// An entry with no entity stands for a command that ran late, in the tick `entity.born`.
typedef struct rt_spawn {
    rtk_entity entity;
    rtk_entity source; // the task, the event's target or the system's entity, if that is known
    uint32_t command;  // the id of the one that led to it within its tick, or 0
    uint32_t kind;     // a digest of the code's name, the components and the owner
    // A digest of the source's state, or 0 if its cause alone doesn't identify the spawn. For a
    // late command, how many ticks late it was.
    uint32_t state;
    uint8_t player; // the command's sender, or else the owner
    bool in_server_phase;
} rt_spawn;

typedef struct rt_spawn_log {
    rt_buffer spawns; // rt_spawn, in order, up to `tick`
    // rt_spawn: those that rollbacks undid. Each rollback's follow an entry with no entity and no
    // command, whose tick is the one that was restored.
    rt_buffer undone;
    bool has_tick, is_full;
    uint32_t tick;
    uint32_t settled_tick; // no later than the confirmed one

    // It has all the spawns after these ticks: of the shared phase, of the server phase, and of
    // own_player in both. A client only learns of its own player's in the server phase.
    uint32_t shared_since, server_since, own_since;
    uint8_t own_player;
} rt_spawn_log;

// A spawn as one machine predicted it, with its place among the similar ones after the tick `base`,
// up to which all machines agree.
typedef struct rt_predicted_spawn {
    rt_spawn spawn;
    uint32_t base;
    uint32_t rank, rank_in_tick, count_in_tick; // among those with the same cause
    uint32_t twin_rank;                         // among those with the same values
    rtk_entity found;                           // set by rt_find_spawns
} rt_predicted_spawn;

enum {
    RT_MAX_PREDICTED_TICKS = 2 * RTK_MAX_WINDOW_TICKS, // from `base` to the spawn
    RT_MAX_SOURCES = 8, // in a chain of predicted spawns, each the source of the next
};

static inline bool rt_is_spawn(const rt_spawn *entry) {
    return entry->entity.generation != 0;
}

// ---- spawn_log.c

void rt_spawn_log_free(rt_spawn_log *log);
// For a restored world. Later spawns count as undone.
void rt_rewind_spawn_log(rt_spawn_log *log, uint32_t tick);
void rt_begin_logged_tick(rtk_match *match, uint32_t tick);
void rt_log_spawn(rt_spawn_log *log, const rt_spawn *spawn);
void rt_log_command(rt_spawn_log *log, uint32_t id, bool in_server_phase);
// For a server that takes over from the confirmed world of its own machine's client.
void rt_inherit_spawn_log(rtk_match *match, const rtk_world *confirmed);
// The index of the first entry after that tick.
uint32_t rt_first_spawn_after(const rt_spawn_log *log, uint32_t tick);

// ---- spawn_reports.c: what a server tells a player of that player's own spawns. A report goes in
// front of a record's restricted bytes, or of a whole world.

// Those of the latest tick's server phase. It writes nothing if there are none.
void rt_write_tick_report(const rtk_match *match, rtk_player player, rt_buffer *out);
// Without `has_played` it lists none.
void rt_write_world_report(const rtk_match *match, rtk_player player, bool has_played,
                           rt_buffer *out);
// Takes the report off the front of *bytes, and returns it. It is empty if there is none.
rtk_bytes rt_split_report(const rtk_match *match, rtk_bytes *bytes);
// Each returns false if the report is damaged.
bool rt_take_tick_report(rt_spawn_log *log, rtk_bytes report);
bool rt_take_world_report(rt_spawn_log *log, rtk_bytes report, uint32_t tick);

void rt_write_spawn(const rt_spawn *spawn, rt_buffer *out);
rt_spawn rt_read_spawn(rt_reader *in);

// ---- spawn_matching.c

// A digest of the cause of a spawn in the log, or 0 if it isn't there.
uint32_t rt_cause_of(const rt_spawn_log *log, rtk_entity entity);

// Adds the entity to a list of rt_predicted_spawn, after its predicted sources, if it is predicted
// now or was before a rollback. A `cause` other than 0 picks among those with one identity.
void rt_list_predicted(const rt_spawn_log *log, uint32_t confirmed_tick, rtk_entity entity,
                       uint32_t cause, rt_buffer *list);
// Sets each one's `found` to what it has become, or else to an entity that doesn't exist. Returns
// false if one may yet come in time for this player. `has_command_in_tick` says that an earlier
// command of that player is about to run, in the tick after the log's.
bool rt_find_spawns(const rtk_match *match, rtk_player player, bool has_command_in_tick,
                    rt_buffer *list);

#endif
