// What the zoo's adapter games share. The build defines GAME_NAME, and FAULTY as 1 or 0.
#ifndef RETICK_ZOO_H
#define RETICK_ZOO_H

#include <retick/adapter.h>

#include <stdlib.h>
#include <string.h>

enum {
    PLAYERS = 4
};

// A player's input is one byte of these.
enum {
    LEFT = 1 << 0,
    RIGHT = 1 << 1,
    FIRE = 1 << 2,
    JUMP = 1 << 3,
    START = 1 << 7,
};

static inline bool held(const void *inputs, int player, int button) {
    return (((const uint8_t *)inputs)[player] & button) != 0;
}

static inline int steering(const void *inputs, int player) {
    return (held(inputs, player, RIGHT) ? 1 : 0) - (held(inputs, player, LEFT) ? 1 : 0);
}

static inline int wrap(int value, int limit) {
    return (value % limit + limit) % limit;
}

static inline int roll(uint32_t *random, int sides) {
    *random = *random * 1664525U + 1013904223U;
    return (int)(*random >> 16) % sides;
}

static inline size_t save_bytes(const void *state, size_t size, void *buffer, size_t capacity) {
    if (size <= capacity) {
        memcpy(buffer, state, size);
    }
    return size;
}

static inline bool load_bytes(void *state, size_t size, const void *buffer, size_t given) {
    if (given == size) {
        memcpy(state, buffer, size);
    }
    return given == size;
}

static inline void visit_item(rtk_visitor *visitor, const char *list, int index, const char *name,
                              int64_t value) {
    rtk_visit_enter(visitor, list, index);
    rtk_visit_int(visitor, name, value);
    rtk_visit_leave(visitor);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
// Defines save and load for an instance that is one plain struct.
#define PLAIN_SAVES(T)                                                                             \
    static size_t save(void *game, void *buffer, size_t capacity) {                                \
        return save_bytes(game, sizeof(T), buffer, capacity);                                      \
    }                                                                                              \
    static bool load(void *game, const void *buffer, size_t size) {                                \
        return load_bytes(game, sizeof(T), buffer, size);                                          \
    }

// The same with create and destroy, for a struct that starts as zero but for its `random`.
#define PLAIN_GAME(T)                                                                              \
    PLAIN_SAVES(T)                                                                                 \
    static void *create(const rtk_setup *setup) {                                                  \
        T *game = (T *)calloc(1, sizeof(T));                                                       \
        game->random = (uint32_t)setup->seed;                                                      \
        return game;                                                                               \
    }                                                                                              \
    static void destroy(void *game) {                                                              \
        free(game);                                                                                \
    }
// NOLINTEND(bugprone-macro-parentheses)

// Exports create, destroy, advance, save and load, with these flags and optional members.
#define ADAPTER(flags_, ...)                                                                       \
    const rtk_adapter *retick_adapter(void) {                                                      \
        static const rtk_adapter adapter = {.struct_size = sizeof adapter,                         \
                                            .name = GAME_NAME,                                     \
                                            .flags = (flags_),                                     \
                                            .max_players = PLAYERS,                                \
                                            .input_size = 1,                                       \
                                            .create = create,                                      \
                                            .destroy = destroy,                                    \
                                            .advance = advance,                                    \
                                            .save = save,                                          \
                                            .load = load,                                          \
                                            __VA_ARGS__};                                          \
        return &adapter;                                                                           \
    }

#endif
