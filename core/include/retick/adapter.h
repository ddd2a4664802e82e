// The interface for a game that has its own simulation. The game defines retick_adapter, builds
// with
//
//     cc -g -shared -fPIC -I core/include game.c -o game.so
//
// or as C++, and needs no Retick library and no other Retick header.
#ifndef RETICK_ADAPTER_H
#define RETICK_ADAPTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Use it through the rtk_host_ functions below. It lasts as long as the instance.
typedef struct rtk_host {
    uint32_t struct_size;
    const char *(*option)(struct rtk_host *host, const char *key);
    void (*phase)(struct rtk_host *host, const char *name);
    void (*violate)(struct rtk_host *host, const char *invariant);
    void (*reach)(struct rtk_host *host, const char *state);
    void (*log)(struct rtk_host *host, const char *text);
    bool (*is_replay)(struct rtk_host *host);
    void (*pause)(struct rtk_host *host, uint64_t timeout_us);
    const char *(*option_or)(struct rtk_host *host, const char *key, const char *fallback,
                             bool is_local);
    uint64_t (*identity)(struct rtk_host *host, int player);
    size_t (*profile)(struct rtk_host *host, int player, void *buffer, size_t capacity);
} rtk_host;

// Use it through the rtk_visit_ functions below, and only during `describe`.
typedef struct rtk_visitor {
    uint32_t struct_size;
    void (*enter)(struct rtk_visitor *visitor, const char *name, int index);
    void (*leave)(struct rtk_visitor *visitor);
    void (*integer)(struct rtk_visitor *visitor, const char *name, int64_t value);
    void (*real)(struct rtk_visitor *visitor, const char *name, double value);
    void (*bytes)(struct rtk_visitor *visitor, const char *name, const void *bytes, size_t size);
} rtk_visitor;

typedef struct rtk_setup {
    uint32_t struct_size;
    uint64_t seed;    // the same on all machines
    uint32_t players; // player slots in this match
    rtk_host *host;
} rtk_setup;

enum {
    RTK_FIXED_ROSTER = 1 << 0,      // all players start together, and none joins later
    RTK_LOCAL_SAVES = 1 << 1,       // a save is only loaded by the instance that made it
    RTK_PLAYERS_MAY_PAUSE = 1 << 2, // any player may pause the match, and any may resume it
};

// Zero or NULL means the default.
typedef struct rtk_adapter {
    uint32_t struct_size; // sizeof(rtk_adapter)
    const char *name;
    uint32_t flags;
    uint32_t min_players, max_players; // 1, and 2 or min_players; up to 64
    uint32_t input_size;               // bytes for each player; up to 256
    uint32_t tick_rate;                // 60

    // At most one instance exists for each copy of the game's globals. Returns NULL if the game
    // can't start.
    void *(*create)(const rtk_setup *setup);
    void (*destroy)(void *game);
    // `inputs` is an aligned array of max_players inputs, which are zero for absent players. Bit p
    // of `present` is set while player p is in the match.
    void (*advance)(void *game, const void *inputs, uint64_t present);
    // Returns the size needed, and writes only if that fits. A lockstep game leaves both `save` and
    // `load` NULL. Its machines wait for each tick's inputs and never roll back, and one that joins
    // runs the match from its start.
    size_t (*save)(void *game, void *buffer, size_t capacity);
    bool (*load)(void *game, const void *buffer, size_t size);

    // The rest is optional. Machines must agree on `hash` or, if there is none, on `describe`. The
    // harness compares their saves too or, in a lockstep game, all that the instance points to.
    uint64_t (*hash)(void *game);
    void (*describe)(void *game, rtk_visitor *visitor);
    // The C type of the saved bytes, such as "struct Game": its fields, padding and pointers come
    // from debug info. In a lockstep game, the type that the pointer from `create` points to.
    const char *state_type;
    // Presentation. local_player is -1 for a spectator or a server.
    void (*frame)(void *game, int local_player, float dt);
    // Generates a plausible input, for example to get past menus. Without it, bots send random
    // bytes.
    void (*bot)(void *game, int player, uint64_t random, void *input);
    // Names for rtk_host_reach, ending with NULL. The harness reports those that no run reached.
    const char *const *hoped_states;
} rtk_adapter;

#if defined(__GNUC__) && !defined(_WIN32)
__attribute__((visibility("default")))
#endif
const rtk_adapter *
retick_adapter(void);

// Paths read like ships[2].x. An index of -1 prints none. Names are copied.
static inline void rtk_visit_enter(rtk_visitor *visitor, const char *name, int index) {
    visitor->enter(visitor, name, index);
}

static inline void rtk_visit_leave(rtk_visitor *visitor) {
    visitor->leave(visitor);
}

static inline void rtk_visit_int(rtk_visitor *visitor, const char *name, int64_t value) {
    visitor->integer(visitor, name, value);
}

static inline void rtk_visit_float(rtk_visitor *visitor, const char *name, double value) {
    visitor->real(visitor, name, value);
}

// A block of memory, such as an emulator's RAM. Its bytes are named like ram[120], and are copied.
static inline void rtk_visit_bytes(rtk_visitor *visitor, const char *name, const void *bytes,
                                   size_t size) {
    visitor->bytes(visitor, name, bytes, size);
}

// An option from the harness's --set, or the fallback. It is taken to decide the match, so a client
// whose value isn't the server's is turned away. Call it from one thread at a time.
static inline const char *rtk_host_option(rtk_host *host, const char *key, const char *fallback) {
    // A host that the game made for itself may have only `option`.
    if (host->struct_size > offsetof(rtk_host, option_or) && host->option_or) {
        return host->option_or(host, key, fallback, false);
    }
    const char *value = host->option(host, key);
    return value ? value : fallback;
}

// The same for an option that may differ between machines, as `advance` doesn't depend on it.
static inline const char *rtk_host_local_option(rtk_host *host, const char *key,
                                                const char *fallback) {
    return host->option_or(host, key, fallback, true);
}

// Who a player is, from player 0 on. A slot is reused but an identity never is, so keep it in the
// game's state to tell a returning player from a new one. It is 0 unless the player is present.
static inline uint64_t rtk_host_identity(rtk_host *host, int player) {
    return host->identity(host, player);
}

// Copies as much as fits of the public bytes, such as a name, that the host's approver gave a
// player who is present. Returns their whole size.
static inline size_t rtk_host_profile(rtk_host *host, int player, void *buffer, size_t capacity) {
    return host->profile(host, player, buffer, capacity);
}

// Call this within `advance` to name the phase that follows, which a diagnosis can report as the
// system. During a diagnosis, this function calls any `save`, `hash` and `describe`.
static inline void rtk_host_phase(rtk_host *host, const char *name) {
    host->phase(host, name);
}

// The first checks an invariant. The second marks a state that tests should reach.
static inline void rtk_host_require(rtk_host *host, bool holds, const char *invariant) {
    if (!holds) {
        host->violate(host, invariant);
    }
}

static inline void rtk_host_reach(rtk_host *host, const char *state) {
    host->reach(host, state);
}

// Logs a line that is shown with the run's findings.
static inline void rtk_host_log(rtk_host *host, const char *text) {
    host->log(host, text);
}

// Call this within `advance` to pause the match after this tick. Any player may resume it, and it
// resumes by itself after the timeout, unless that is 0. Only the server acts on the call.
static inline void rtk_host_pause(rtk_host *host, uint64_t timeout_us) {
    if (host->struct_size > offsetof(rtk_host, pause) && host->pause) {
        host->pause(host, timeout_us);
    }
}

// Whether this machine has run the current tick before, or is catching up. Use it to mute sounds.
// It differs between machines, so the simulation must not depend on it.
static inline bool rtk_host_is_replay(rtk_host *host) {
    return host->is_replay(host);
}

#ifdef __cplusplus
}
#endif

#endif
