// Native functions that copy out a machine's counters and link statistics.
#include "base/digest.h"
#include "script/native/native.h"
#include "script/values.h"
#include "values/players.h"

// ---- Counters

#define INFO_NUMBERS(X)                                                                            \
    X(confirmed_tick)                                                                              \
    X(epoch)                                                                                       \
    X(version)                                                                                     \
    X(predicted_tick)                                                                              \
    X(window_ticks)                                                                                \
    X(pending_commands)                                                                            \
    X(round_trip_us)                                                                               \
    X(ticks_run)                                                                                   \
    X(rollbacks)                                                                                   \
    X(ticks_undone)                                                                                \
    X(deepest_rollback)                                                                            \
    X(window_waits)                                                                                \
    X(clock_jumps)                                                                                 \
    X(desyncs)                                                                                     \
    X(worlds_received)                                                                             \
    X(merges)                                                                                      \
    X(reconnects)                                                                                  \
    X(late_inputs)                                                                                 \
    X(datagrams_sent)                                                                              \
    X(bytes_sent)                                                                                  \
    X(datagrams_received)                                                                          \
    X(datagrams_dropped)                                                                           \
    X(input_delay_ticks)

static const char *ending_name(rtk_ending end) {
    switch (end) {
    case RTK_ENDED_WRONG_KEY: // the simulated network never causes these five
    case RTK_ENDED_WRONG_PASSWORD:
    case RTK_ENDED_BAD_TICKET:
    case RTK_ENDED_TICKET_EXPIRED:
    case RTK_ENDED_ADDRESS_LIMIT:
    case RTK_NOT_ENDED: break;
    case RTK_ENDED_LEFT: return "left";
    case RTK_ENDED_CLOSED: return "closed";
    case RTK_ENDED_TIMEOUT: return "timeout";
    case RTK_ENDED_FULL: return "full";
    case RTK_ENDED_OTHER_PROTOCOL: return "other-protocol";
    case RTK_ENDED_OTHER_SCHEMA: return "other-schema";
    case RTK_ENDED_BAD_DATA: return "bad-data";
    case RTK_ENDED_NO_MEMORY: return "no-memory";
    case RTK_ENDED_OTHER_VERSION: return "other-version";
    case RTK_ENDED_REFUSED: return "refused";
    case RTK_ENDED_KICKED: return "kicked";
    case RTK_ENDED_BANNED: return "banned";
    case RTK_ENDED_OTHER_OPTIONS: return "other-options";
    case RTK_ENDED_LEFT_BEHIND: return "left-behind";
    case RTK_ENDED_SUPERSEDED: return "superseded";
    }
    return NULL;
}

static const char *pause_name(rtk_pause_cause cause) {
    switch (cause) {
    case RTK_NOT_PAUSED: break;
    case RTK_PAUSED_BY_HOST: return "host";
    case RTK_PAUSED_BY_MATCH: return "match";
    case RTK_PAUSED_BY_PLAYER: return "player";
    case RTK_PAUSED_FOR_PLAYERS: return "waiting";
    }
    return NULL;
}

// info(node) returns a record, or nil if the machine isn't running.
static int native_info(lua_State *L) {
    const cluster_machine *machine = machine_at(L, 1);
    if (!machine->runtime) {
        return 0;
    }
    const rtk_machine_info *info = rtk_machine_get_info(machine->runtime);
    lua_createtable(L, 0, 24);
    set_text(L, "state", rtk_state_name(info->state));
    set_text(L, "ending", ending_name(info->ending));
    set_boolean(L, "hosting", info->hosting);
    set_text(L, "reason", info->reason);
    set_integer(L, "identity", (lua_Integer)info->identity);
    set_text(L, "paused", pause_name(info->pause.cause));
    set_integer(L, "paused_by", info->pause.player.number);
    set_integer(L, "player", info->player.number);
    set_integer(L, "frames", (lua_Integer)machine->frames);
#define X(name) set_integer(L, #name, (lua_Integer)info->name);
    INFO_NUMBERS(X)
#undef X
    make_record(L, "info");
    return 1;
}

// waiting_joins(node) returns a list of records.
static int native_waiting_joins(lua_State *L) {
    rtk_machine *runtime = machine_at(L, 1)->runtime;
    const rtk_join_request_info *request;
    lua_newtable(L);
    for (uint32_t i = 0; runtime && (request = rtk_machine_waiting_join(runtime, i)); i++) {
        lua_newtable(L);
        set_integer(L, "identity", (lua_Integer)request->identity);
        set_boolean(L, "spectator", request->spectator);
        set_boolean(L, "returning", request->returning);
        lua_pushlstring(L, request->payload, request->payload_size);
        lua_setfield(L, -2, "payload");
        make_record(L, "request");
        append(L);
    }
    return 1;
}

// can_send_command(node) returns whether a bot may send a command from that machine now.
static int native_can_send_command(lua_State *L) {
    rtk_machine *runtime = machine_at(L, 1)->runtime;
    lua_pushboolean(L, runtime && player_can_send_command(rtk_machine_get_info(runtime)));
    return 1;
}

// frames(node) returns how many it has run, or nil if it runs none.
static int native_frames(lua_State *L) {
    const cluster_machine *machine = machine_at(L, 1);
    if (!machine->runtime || machine->headless) {
        return 0;
    }
    lua_pushinteger(L, (lua_Integer)machine->frames);
    return 1;
}

// host() returns the node that hosts the server's match now, or nil.
static int native_host(lua_State *L) {
    const cluster_machine *host = cluster_host(context_of(L)->sim);
    if (host) {
        lua_pushinteger(L, host->node);
    }
    return host != NULL;
}

// frame_rate(node)
static int native_frame_rate(lua_State *L) {
    lua_pushinteger(L, machine_at(L, 1)->frame_rate);
    return 1;
}

#define LINK_NUMBERS(X)                                                                            \
    X(sent)                                                                                        \
    X(delivered)                                                                                   \
    X(lost) X(in_flight) X(duplicated) X(corrupted) X(reordered) X(sent_bytes) X(delivered_bytes)

static void add_stats(rtk_netsim_stats *sum, const rtk_netsim_stats *stats) {
#define X(name) sum->name += stats ? stats->name : 0;
    LINK_NUMBERS(X)
#undef X
}

// link_stats(node, outgoing, incoming) returns a record.
static int native_link_stats(lua_State *L) {
    const cluster *sim = context_of(L)->sim;
    const rtk_netsim *net = cluster_network(sim);
    uint32_t node = machine_at(L, 1)->node;
    rtk_netsim_stats sum = {0};
    for (uint32_t peer = 0; cluster_machine_at(sim, peer); peer++) {
        add_stats(&sum, lua_toboolean(L, 2) ? rtk_netsim_get_stats(net, node, peer) : NULL);
        add_stats(&sum, lua_toboolean(L, 3) ? rtk_netsim_get_stats(net, peer, node) : NULL);
    }
    lua_newtable(L);
#define X(name) set_integer(L, #name, (lua_Integer)sum.name);
    LINK_NUMBERS(X)
#undef X
    make_record(L, "stats");
    return 1;
}

// link_digest(node, outgoing, incoming)
static int native_link_digest(lua_State *L) {
    const cluster_machine *machine = machine_at(L, 1);
    uint64_t digest = digest_number(lua_toboolean(L, 2) ? machine->sent_digest : 0,
                                    lua_toboolean(L, 3) ? machine->incoming_digest : 0);
    lua_pushinteger(L, (lua_Integer)digest);
    return 1;
}

const luaL_Reg native_machines_functions[] = {
    {"info", native_info},
    {"waiting_joins", native_waiting_joins},
    {"can_send_command", native_can_send_command},
    {"frames", native_frames},
    {"host", native_host},
    {"frame_rate", native_frame_rate},
    {"link_stats", native_link_stats},
    {"link_digest", native_link_digest},
    {NULL, NULL},
};
