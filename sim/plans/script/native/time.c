// Native functions that read and advance virtual time.
#include "script/native/native.h"

// parse_duration(text) returns microseconds, or nil and the reason.
static int native_parse_duration(lua_State *L) {
    uint64_t duration_us = 0;
    rtk_netsim_error error;
    if (!rtk_netsim_parse_duration(luaL_checkstring(L, 1), &duration_us, &error)) {
        lua_pushnil(L);
        lua_pushstring(L, error.message);
        return 2;
    }
    lua_pushinteger(L, (lua_Integer)duration_us);
    return 1;
}

// now_us()
static int native_now_us(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)cluster_now_us(context_of(L)->sim));
    return 1;
}

static bool move_time(lua_State *L, bool (*move)(cluster *sim, uint64_t time_us)) {
    uint64_t time_us = (uint64_t)luaL_checkinteger(L, 1);
    bool done = move(enter_cluster(L), time_us);
    leave_cluster(L);
    return done;
}

// step(until_us) and run_until(until_us)
static int native_step(lua_State *L) {
    move_time(L, cluster_step);
    return 0;
}

static int native_run_until(lua_State *L) {
    move_time(L, cluster_run_until);
    return 0;
}

// wait_until_playing(limit_us) and settle(limit_us) return nil, or what they are still waiting for.
static int push_missing(lua_State *L, bool done) {
    lua_pushstring(L, done ? NULL : cluster_waiting_for(context_of(L)->sim));
    return 1;
}

static int native_wait_until_playing(lua_State *L) {
    return push_missing(L, move_time(L, cluster_wait_until_playing));
}

static int native_settle(lua_State *L) {
    return push_missing(L, move_time(L, cluster_settle));
}

const luaL_Reg native_time_functions[] = {
    {"parse_duration", native_parse_duration},
    {"now_us", native_now_us},
    {"step", native_step},
    {"run_until", native_run_until},
    {"wait_until_playing", native_wait_until_playing},
    {"settle", native_settle},
    {NULL, NULL},
};
