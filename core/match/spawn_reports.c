// The bytes in which a server tells a player what caused that player's own spawns, where the
// player's machine can't work that out: in the server phase, and in ticks that it missed.
//
//     report: a marker (8), size, player (1), the ticks that it covers, spawns
//     spawn: flags (1), entity, source if it has one, command (4), kind (4), state (4), player (1)
#include "match/spawn_log.h"

enum {
    IN_SERVER_PHASE = 1 << 0,
    HAS_SOURCE = 1 << 1,
    MAX_WORLD_SPAWNS = 256,
    MAX_TICK_SPAWNS = 1 << 12,
    MAX_COVERED_TICKS = 1 << 20,
};

// Nothing else that a report can precede starts with this.
static uint64_t marker_of(const rtk_match *match) {
    return match->game->info.schema ^ UINT64_C(0x736e776170732121);
}

static void write_entity(rtk_entity entity, rt_buffer *out) {
    rt_put_varint(out, entity.slot);
    rt_put_varint(out, entity.generation);
    rt_put_uint(out, entity.born, 4);
    rt_put_uint(out, entity.digest, 4);
}

static rtk_entity read_entity(rt_reader *in) {
    rtk_entity entity;
    entity.slot = rt_get_below(in, UINT64_C(1) << 32);
    entity.generation = rt_get_below(in, UINT64_C(1) << 32);
    entity.born = (uint32_t)rt_get_uint(in, 4);
    entity.digest = (uint32_t)rt_get_uint(in, 4);
    return entity;
}

void rt_write_spawn(const rt_spawn *spawn, rt_buffer *out) {
    bool has_source = spawn->source.generation != 0;
    rt_put_uint(out, (spawn->in_server_phase ? IN_SERVER_PHASE : 0) | (has_source ? HAS_SOURCE : 0),
                1);
    write_entity(spawn->entity, out);
    if (has_source) {
        write_entity(spawn->source, out);
    }
    rt_put_uint(out, spawn->command, 4);
    rt_put_uint(out, spawn->kind, 4);
    rt_put_uint(out, spawn->state, 4);
    rt_put_uint(out, spawn->player, 1);
}

rt_spawn rt_read_spawn(rt_reader *in) {
    uint32_t flags = rt_get_below(in, 2 * HAS_SOURCE);
    rt_spawn spawn = {read_entity(in), .in_server_phase = flags & IN_SERVER_PHASE};
    if (flags & HAS_SOURCE) {
        spawn.source = read_entity(in);
    }
    spawn.command = (uint32_t)rt_get_uint(in, 4);
    spawn.kind = (uint32_t)rt_get_uint(in, 4);
    spawn.state = (uint32_t)rt_get_uint(in, 4);
    spawn.player = (uint8_t)rt_get_below(in, RTK_MAX_PLAYERS + 1);
    in->failed |= !rt_is_spawn(&spawn) && !spawn.command;
    return spawn;
}

// ---- The server

static bool is_reported(const rt_spawn *spawn, rtk_player player, bool only_server_phase) {
    return player.number && spawn->player == player.number &&
           (spawn->in_server_phase || !only_server_phase);
}

static void write_report(const rtk_match *match, rtk_player player, uint32_t since,
                         bool only_server_phase, rt_buffer *out) {
    const rt_spawn_log *log = match->spawns;
    rt_buffer body = rt_growing(out->memory);
    rt_put_uint(&body, player.number, 1);
    rt_put_varint(&body, log->tick - since);
    for (uint32_t i = rt_first_spawn_after(log, since); i < RT_COUNT(log->spawns, rt_spawn); i++) {
        const rt_spawn *spawn = &RT_ITEMS(log->spawns, rt_spawn)[i];
        if (is_reported(spawn, player, only_server_phase)) {
            rt_write_spawn(spawn, &body);
        }
    }
    rt_put_uint(out, marker_of(match), 8);
    rt_put_sized(out, body.data, body.size);
    rt_buffer_free(&body);
}

void rt_write_tick_report(const rtk_match *match, rtk_player player, rt_buffer *out) {
    const rt_spawn_log *log = match->spawns;
    uint32_t count = 0;
    for (uint32_t i = log ? RT_COUNT(log->spawns, rt_spawn) : 0; i-- > 0;) {
        const rt_spawn *spawn = &RT_ITEMS(log->spawns, rt_spawn)[i];
        if (spawn->entity.born != log->tick || !spawn->in_server_phase) {
            break;
        }
        count += is_reported(spawn, player, true);
    }
    // A report that covers no ticks says that some are missing.
    if (count > 0) {
        write_report(match, player, log->tick - (count <= MAX_TICK_SPAWNS), true, out);
    }
}

void rt_write_world_report(const rtk_match *match, rtk_player player, bool has_played,
                           rt_buffer *out) {
    const rt_spawn_log *log = match->spawns;
    if (!log || !player.number) {
        return;
    }
    uint32_t since = !has_played                          ? log->tick
                     : match->game->info.has_server_phase ? log->server_since
                                                          : log->shared_since;
    for (uint32_t i = RT_COUNT(log->spawns, rt_spawn), count = 0; i-- > 0;) {
        const rt_spawn *spawn = &RT_ITEMS(log->spawns, rt_spawn)[i];
        if (rtk_ticks_after(spawn->entity.born, since) <= 0) {
            break;
        }
        count += is_reported(spawn, player, false);
        since = count > MAX_WORLD_SPAWNS ? spawn->entity.born : since;
    }
    write_report(match, player, since, false, out);
}

// ---- A client

rtk_bytes rt_split_report(const rtk_match *match, rtk_bytes *bytes) {
    rt_reader in = rt_reading(bytes->data, bytes->size);
    if (!match->spawns || rt_get_uint(&in, 8) != marker_of(match)) {
        return (rtk_bytes){0};
    }
    rtk_bytes report = rt_get_sized(&in);
    if (in.failed) {
        return (rtk_bytes){0};
    }
    *bytes = (rtk_bytes){in.at, in.left};
    return report;
}

// They must lie in the ticks that the report covers, in order.
static bool take_spawns(rt_spawn_log *log, rt_reader in, uint32_t covered_ticks) {
    for (uint32_t oldest_age = covered_ticks; in.left && !in.failed;) {
        rt_spawn spawn = rt_read_spawn(&in);
        uint32_t age = log->tick - spawn.entity.born;
        in.failed |= age >= oldest_age;
        oldest_age = age + 1;
        if (!in.failed) {
            rt_log_spawn(log, &spawn);
        }
    }
    return !in.failed;
}

bool rt_take_tick_report(rt_spawn_log *log, rtk_bytes report) {
    rt_reader in = rt_reading(report.data, report.size);
    rt_get_below(&in, RTK_MAX_PLAYERS + 1);
    uint32_t covered_ticks = rt_get_below(&in, 2);
    log->own_since = covered_ticks ? log->own_since : log->tick;
    return take_spawns(log, in, covered_ticks);
}

bool rt_take_world_report(rt_spawn_log *log, rtk_bytes report, uint32_t tick) {
    rt_reader in = rt_reading(report.data, report.size);
    uint32_t player = rt_get_below(&in, RTK_MAX_PLAYERS + 1);
    uint32_t covered_ticks = rt_get_below(&in, MAX_COVERED_TICKS);
    if (log->has_tick) {
        rt_rewind_spawn_log(log, log->settled_tick);
    }
    log->has_tick = log->is_full = false;
    rt_rewind_spawn_log(log, tick);
    log->own_player = (uint8_t)player;
    log->own_since = tick - covered_ticks;
    return take_spawns(log, in, covered_ticks);
}
