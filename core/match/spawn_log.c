// Keeps the log of recent spawns in step with the match's ticks, rollbacks and changes of host.
#include "match/spawn_log.h"

enum {
    KEPT_SECONDS = 60,
    MAX_SPAWNS = 1 << 16,
    MAX_UNDONE = 1 << 13,
};

static uint32_t later_of(uint32_t a, uint32_t b) {
    return rtk_ticks_after(a, b) > 0 ? a : b;
}

static uint32_t earlier_of(uint32_t a, uint32_t b) {
    return rtk_ticks_after(a, b) > 0 ? b : a;
}

void rt_spawn_log_free(rt_spawn_log *log) {
    rt_buffer_free(&log->spawns);
    rt_buffer_free(&log->undone);
}

uint32_t rt_first_spawn_after(const rt_spawn_log *log, uint32_t tick) {
    const rt_spawn *spawns = RT_ITEMS(log->spawns, rt_spawn);
    uint32_t low = 0;
    for (uint32_t high = RT_COUNT(log->spawns, rt_spawn); low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (rtk_ticks_after(spawns[middle].entity.born, tick) > 0) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

// Drops the oldest rollbacks, whole, until half the room is free.
static void make_room_for_undone(rt_spawn_log *log) {
    const rt_spawn *undone = RT_ITEMS(log->undone, rt_spawn);
    uint32_t count = RT_COUNT(log->undone, rt_spawn);
    if (count <= MAX_UNDONE) {
        return;
    }
    uint32_t first = count - MAX_UNDONE / 2;
    while (first < count && (rt_is_spawn(&undone[first]) || undone[first].command)) {
        first++;
    }
    rt_buffer_cut(&log->undone, 0, first * sizeof *undone);
}

void rt_rewind_spawn_log(rt_spawn_log *log, uint32_t tick) {
    if (!log->has_tick || rtk_ticks_after(tick, log->tick) > 0) {
        log->spawns.size = 0;
        log->shared_since = log->server_since = log->own_since = tick;
    }
    size_t kept_bytes = rt_first_spawn_after(log, tick) * sizeof(rt_spawn);
    if (kept_bytes < log->spawns.size) {
        make_room_for_undone(log);
        rt_put_bytes(&log->undone, &(rt_spawn){.entity.born = tick}, sizeof(rt_spawn));
        rt_put_bytes(&log->undone, log->spawns.data + kept_bytes, log->spawns.size - kept_bytes);
        log->spawns.size = kept_bytes;
    }
    log->has_tick = true;
    log->tick = log->settled_tick = tick;
    log->shared_since = earlier_of(log->shared_since, tick);
    log->server_since = earlier_of(log->server_since, tick);
    log->own_since = earlier_of(log->own_since, tick);
}

static void set_incomplete_until(rt_spawn_log *log, uint32_t tick) {
    log->shared_since = later_of(log->shared_since, tick);
    log->server_since = later_of(log->server_since, tick);
    log->own_since = later_of(log->own_since, tick);
}

static void forget_until(rt_spawn_log *log, uint32_t tick) {
    rt_buffer_cut(&log->spawns, 0, rt_first_spawn_after(log, tick) * sizeof(rt_spawn));
    set_incomplete_until(log, tick);
}

void rt_begin_logged_tick(rtk_match *match, uint32_t tick) {
    rt_spawn_log *log = match->spawns;
    if (!log->has_tick || log->tick != tick - 1) {
        rt_rewind_spawn_log(log, tick - 1);
    }
    log->tick = tick;
    log->is_full = false;
    log->settled_tick =
        match->notifier.predicted ? later_of(log->settled_tick, tick - RTK_MAX_WINDOW_TICKS) : tick;
    // Only now and then, as it moves all that stays.
    if (tick % 256 == 0) {
        forget_until(log, tick - KEPT_SECONDS * match->game->info.tick_rate - RTK_MAX_WINDOW_TICKS);
    }
}

// The log holds each tick whole or not at all.
void rt_log_spawn(rt_spawn_log *log, const rt_spawn *spawn) {
    if (RT_COUNT(log->spawns, rt_spawn) == MAX_SPAWNS) {
        uint32_t middle = RT_ITEMS(log->spawns, rt_spawn)[MAX_SPAWNS / 2].entity.born;
        log->is_full = middle == log->tick;
        forget_until(log, middle);
    }
    if (!log->is_full) {
        rt_put_bytes(&log->spawns, spawn, sizeof *spawn);
    }
}

void rt_log_command(rt_spawn_log *log, uint32_t id, bool in_server_phase) {
    uint32_t late_ticks = (log->tick - (id >> RT_ID_NUMBER_BITS)) % (1U << RT_ID_TICK_BITS);
    if (late_ticks > 0) {
        rt_log_spawn(log, &(rt_spawn){.entity.born = log->tick,
                                      .command = id,
                                      .state = late_ticks,
                                      .player = (uint8_t)(id >> RT_ID_PLAYER_SHIFT),
                                      .in_server_phase = in_server_phase});
    }
}

void rt_inherit_spawn_log(rtk_match *match, const rtk_world *confirmed) {
    rt_spawn_log *log = match->spawns;
    const rt_spawn_log *known = confirmed->match->spawns;
    if (log && known && confirmed->match->replica) {
        rt_put_bytes(&log->spawns, known->spawns.data,
                     rt_first_spawn_after(known, confirmed->tick) * sizeof(rt_spawn));
        log->shared_since = earlier_of(known->shared_since, confirmed->tick);
    }
}
