// Statuses, the allocator, ids and limits, which all the other headers use.
#ifndef RETICK_BASE_H
#define RETICK_BASE_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__) && !defined(_WIN32)
#define RTK_API __attribute__((visibility("default")))
#else
#define RTK_API
#endif

#if defined(__GNUC__)
#define RTK_PRINTF(string, first) __attribute__((format(printf, string, first)))
#define RTK_MAYBE_UNUSED __attribute__((unused))
#else
#define RTK_PRINTF(string, first)
#define RTK_MAYBE_UNUSED
#endif

#ifdef __cplusplus
#define RTK_BEGIN_C extern "C" {
#define RTK_END_C }
#else
#define RTK_BEGIN_C
#define RTK_END_C
#endif

#define RTK_VERSION_MAJOR 1
#define RTK_VERSION_MINOR 0
#define RTK_VERSION_PATCH 0

RTK_BEGIN_C

// The version of the linked runtime, such as "1.0.0". The macros give that of the headers.
RTK_API const char *rtk_version(void);

enum {
    RTK_MAX_PLAYERS = 64,
    RTK_MAX_SPECTATORS = 64,
    RTK_MAX_TICK_RATE = 1000,
    RTK_MAX_ENTITIES = 1 << 24,
    RTK_MAX_TYPES = 4096,
    RTK_MAX_TYPE_BYTES = 1 << 24,
    RTK_MAX_SAVE_BYTES = 1 << 29, // of an adapter
    RTK_MAX_NESTING = 16,         // structs within structs
    RTK_MAX_TERMS = 32,           // in one declaration or query
    RTK_MAX_INPUT_BYTES = 256,    // encoded
    RTK_MAX_COMMAND_BYTES = 8192, // encoded
    RTK_MAX_PENDING_COMMANDS = 1024,
    RTK_MAX_COMMANDS_PER_TICK = 16,      // for each player; the rest wait for the next tick
    RTK_MAX_CHANGES_PER_PHASE = 1 << 22, // spawns, adds, removes, destroys and events
    RTK_MAX_CHANGE_DEPTH = 4096,         // handlers triggered by handlers
    RTK_MAX_OPTIONS = 1024,              // that decide a match
    RTK_MAX_TASKS = 1 << 20,
    RTK_MAX_WINDOW_TICKS = 240,
    RTK_MAX_DATAGRAM_BYTES = 1200,
};

typedef enum rtk_status {
    RTK_OK = 0,
    RTK_NOT_FOUND, // the entity is gone, or lacks the component; this is often no error
    RTK_REFUSED,   // a declaration breaks one of the runtime's rules
    RTK_MISUSE,    // a call that the API forbids
    RTK_BAD_DATA,  // bytes or values that aren't valid for their type
    RTK_LIMIT,     // past one of the stated limits
    RTK_NO_MEMORY, // the object that returned this can only be destroyed
} rtk_status;

RTK_API const char *rtk_status_name(rtk_status status);

// All zero means malloc and free. Blocks must be aligned to 16 bytes; NULL means out of memory.
typedef struct rtk_allocator {
    void *(*allocate)(void *context, size_t size);
    void (*release)(void *context, void *block, size_t size);
    void *context;
} rtk_allocator;

// An entity of the match, by identity: its handle (slot and generation) and its origin (the tick
// and a digest of the values that it was spawned with). A rollback can give a handle to another
// entity, but never an identity. All zero is no entity.
typedef struct rtk_entity {
    uint32_t slot, generation;
    uint32_t born, digest;
} rtk_entity;

// An entity of this machine's own world. All zero is no entity.
typedef struct rtk_local_entity {
    uint32_t slot, generation;
} rtk_local_entity;

// A reference that local code keeps, to find a match entity in later frames: see rtk_ref_to. All
// zero is none.
typedef struct rtk_ref {
    rtk_entity entity;
    uint64_t serial;
} rtk_ref;

// A player slot, numbered from 1. Zero is nobody.
typedef struct rtk_player {
    uint32_t number;
} rtk_player;

static inline bool rtk_same_entity(rtk_entity a, rtk_entity b) {
    return a.slot == b.slot && a.generation == b.generation && a.born == b.born &&
           a.digest == b.digest;
}

static inline bool rtk_same_player(rtk_player a, rtk_player b) {
    return a.number == b.number;
}

// How far tick a is after tick b. Ticks wrap, so compare them with this and never with < or >.
static inline int32_t rtk_ticks_after(uint32_t a, uint32_t b) {
    uint32_t ahead = a - b;
    return ahead <= INT32_MAX ? (int32_t)ahead : -(int32_t)(~ahead) - 1;
}

typedef struct rtk_layout_ {
    char narrow;
    void *wide;
} rtk_layout_;
static_assert(sizeof(rtk_layout_) == 2 * sizeof(void *) && sizeof(rtk_status) == sizeof(int),
              "Retick's headers need the platform's usual ABI: include them outside #pragma pack, "
              "and without -fpack-struct or -fshort-enums");

RTK_END_C

#endif
