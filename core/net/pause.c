// Encodes the server's announcement of a pause, and a player's request for one.
#include "net/pause.h"

enum {
    UNTIL_JOIN = 1 << 0,
    PLAYERS_MAY_RESUME = 1 << 1,
    WITHHOLDS_WORLD = 1 << 2,
    FLAG_COMBINATIONS = 8
};

// Over eight years at the highest tick rate, and far from overflowing a clock's position.
#define MAX_IDLE_TICKS (UINT64_C(1) << 38)

void rt_write_pause(const rt_pause *pause, rt_buffer *out) {
    const rtk_pause_state *state = &pause->state;
    rt_put_varint(out, pause->idle_ticks);
    rt_put_varint(out, state->cause);
    if (rt_is_paused(pause)) {
        rt_put_varint(out, pause->serial);
        rt_put_varint(out, state->player.number);
        rt_put_varint(out, (state->until_join ? UNTIL_JOIN : 0) |
                               (state->players_may_resume ? PLAYERS_MAY_RESUME : 0) |
                               (pause->withholds_world ? WITHHOLDS_WORLD : 0));
        rt_put_varint(out, state->timeout_us && !pause->left_us ? 1 : pause->left_us);
    }
}

bool rt_read_pause(rt_reader in, uint32_t max_players, rt_pause *pause) {
    rt_pause read = {.idle_ticks = rt_get_varint(&in)};
    read.state.cause = (rtk_pause_cause)rt_get_below(&in, RTK_PAUSED_FOR_PLAYERS + 1);
    if (rt_is_paused(&read)) {
        read.serial = rt_get_below(&in, UINT64_C(1) << 32);
        read.state.player.number = rt_get_below(&in, max_players + 1);
        uint32_t flags = rt_get_below(&in, FLAG_COMBINATIONS);
        read.state.until_join = flags & UNTIL_JOIN;
        read.state.players_may_resume = flags & PLAYERS_MAY_RESUME;
        read.withholds_world = flags & WITHHOLDS_WORLD;
        read.left_us = read.state.timeout_us = rt_get_varint(&in);
    }
    bool valid = rt_read_whole(&in) && read.idle_ticks >= pause->idle_ticks &&
                 read.idle_ticks < MAX_IDLE_TICKS &&
                 (read.state.cause != RTK_PAUSED_BY_PLAYER || read.state.player.number);
    *pause = valid ? read : *pause;
    return valid;
}

void rt_write_pause_request(rt_pause_request request, rt_buffer *out) {
    rt_put_varint(out, request.resumes);
    rt_put_varint(out, request.serial);
}

bool rt_read_pause_request(rt_reader in, rt_pause_request *request) {
    request->resumes = rt_get_below(&in, 2);
    request->serial = rt_get_below(&in, UINT64_C(1) << 32);
    return rt_read_whole(&in);
}
