// Declaring a game: its types, its match code and its local code.
//
//     void retick_game(rtk_game *game) {
//         RTK_GAME(game, .name = "pong", .max_players = 2, .input = RTK_TYPE(Controls));
//         RTK_SYSTEM(game, move, RTK_WRITE(Body), RTK_WITH(Ball));
//         RTK_VIEW(game, draw, RTK_READ(Body));
//     }
//
// The first refusal is kept, and rtk_game_build returns it, so declarations need no checks.
#ifndef RETICK_GAME_H
#define RETICK_GAME_H

#include <retick/builtins.h>

RTK_BEGIN_C

typedef struct rtk_game rtk_game;
typedef struct rtk_tick rtk_tick;
typedef struct rtk_frame rtk_frame;
typedef struct rtk_sample rtk_sample;

// A game defines this. The harness looks for it in the game's shared object.
RTK_API void retick_game(rtk_game *game);

typedef struct rtk_game_desc {
    uint32_t struct_size;
    const char *name;
    uint32_t max_players;  // 8
    uint32_t tick_rate;    // 60 a second
    const rtk_type *input; // none
    float smoothing_s;     // 0.1: the time in which a correction's offset shrinks to 1/e
    uint32_t version;      // 1: of the match code. See rtk_machine_hot_reload
    bool host_migration;   // the players continue when the host leaves
    // Names for rtk_reach, ending with NULL. The harness reports those that no run reached.
    const char *const *hoped_states;
} rtk_game_desc;

typedef enum rtk_op {
    RTK_OP_END = 0,
    RTK_OP_READ,
    RTK_OP_WRITE,
    RTK_OP_WITH,
    RTK_OP_WITHOUT,
    RTK_OP_WITH_OWNERSHIP,
    RTK_OP_WITHOUT_OWNERSHIP,
    RTK_OP_QUERY,
    RTK_OP_BEFORE,
    RTK_OP_AFTER,
    RTK_OP_FLUSH,
    RTK_OP_ON_SERVER,
    RTK_OP_ONCE_VERIFIED,
    RTK_OP_WITH_FATE,
    RTK_OP_PREDICTED,
    RTK_OP_IN_PIPELINE,
} rtk_op;

enum {
    RTK_BY_HANDLE = 1 << 0, // declares the access, but selects no entities by it
    RTK_VERIFIED = 1 << 1,  // in the confirmed world
    RTK_LOCAL = 1 << 2,     // in the local world
};

typedef struct rtk_query rtk_query;

// One part of a declaration, such as RTK_READ(Body). A list of them ends with RTK_OP_END.
typedef struct rtk_term {
    rtk_op op;
    uint32_t flags;
    const rtk_type *type;
    const rtk_query *query;
    const char *name;
} rtk_term;

struct rtk_query {
    const char *name;
    const rtk_term *terms;
};

// Match code: a system, or with `on` a handler of that event or command.
typedef struct rtk_system_desc {
    uint32_t struct_size;
    const char *name;
    void (*run)(rtk_tick *tick);
    const rtk_type *on;
    const rtk_term *terms;
    void *user;
} rtk_system_desc;

// Local code: a view, or with `on` a local handler of that event.
typedef struct rtk_view_desc {
    uint32_t struct_size;
    const char *name;
    void (*run)(rtk_frame *frame);
    const rtk_type *on;
    const rtk_term *terms;
    void *user;
} rtk_view_desc;

// Interpolates between two ticks for views, with t from 0 to 1. `out` starts as a copy of `to`.
typedef void rtk_blend_fn(void *out, const void *from, const void *to, float t);

// The descriptors are copied. Names, types, terms and queries must outlive the game.
RTK_API rtk_status rtk_describe_game(rtk_game *game, const rtk_game_desc *desc);
RTK_API rtk_status rtk_add_system(rtk_game *game, const rtk_system_desc *desc);
RTK_API rtk_status rtk_add_view(rtk_game *game, const rtk_view_desc *desc);

// Types that a declaration names are added automatically. Use this for any others.
RTK_API rtk_status rtk_add_type(rtk_game *game, const rtk_type *type);
// The same for a component that only local entities have, which keeps it out of the match's schema.
RTK_API rtk_status rtk_add_local_type(rtk_game *game, const rtk_type *type);

RTK_API rtk_status rtk_set_blend(rtk_game *game, const rtk_type *type, rtk_blend_fn *blend);
// Builds this machine's input, from its defaults, for each tick that it predicts.
RTK_API rtk_status rtk_set_sampler(rtk_game *game, void (*sampler)(rtk_sample *sample));

// An option from the host (the harness's --set), or the fallback. It is taken to decide the match,
// so a client whose value isn't the server's is turned away.
RTK_API const char *rtk_option(rtk_game *game, const char *key, const char *fallback);
// The same as a number. If the option isn't a number, the game is refused.
RTK_API double rtk_number_option(rtk_game *game, const char *key, double fallback);
// The same two for an option that may differ between machines, as match code doesn't depend on it.
RTK_API const char *rtk_local_option(rtk_game *game, const char *key, const char *fallback);
RTK_API double rtk_local_number_option(rtk_game *game, const char *key, double fallback);

typedef struct rtk_build_desc {
    uint32_t struct_size;
    void (*declare)(rtk_game *game); // such as retick_game
    rtk_allocator allocator;
    const char *(*option)(void *context, const char *key); // NULL if it isn't set
    void *context;
    // Instead of `declare`: a game with its own simulation, and the number of player slots in its
    // match (by default its max_players). The runtime compares by `hash`, else `describe`, else the
    // saved bytes. Its input is a struct Input with one array, `bytes`. A machine can serve it or
    // play it, not both.
    const struct rtk_adapter *adapter;
    uint32_t players;
    // For a host that knows the structure of an adapter's saves: see <retick/inspect.h>.
    const struct rtk_save_reader *save_reader;
    void *save_reader_context;
} rtk_build_desc;

// Runs `declare` and checks what it declared. The result never changes again, so machines and
// threads can share it. The caller destroys *game whatever the status; it is NULL if memory ran
// out.
RTK_API rtk_status rtk_game_build(const rtk_build_desc *desc, rtk_game **game);
// Why the game was refused, or "".
RTK_API const char *rtk_game_error(const rtk_game *game);
RTK_API void rtk_game_destroy(rtk_game *game);

RTK_END_C

// clang-format off
// Terms. These four take a type, and then optionally flags: RTK_READ(Health, RTK_VERIFIED).
#define RTK_READ(...) RTK_TYPE_TERM_(RTK_OP_READ, __VA_ARGS__, 0, 0)
#define RTK_WRITE(...) RTK_TYPE_TERM_(RTK_OP_WRITE, __VA_ARGS__, 0, 0)
#define RTK_WITH(...) RTK_TYPE_TERM_(RTK_OP_WITH, __VA_ARGS__, 0, 0)
#define RTK_WITHOUT(...) RTK_TYPE_TERM_(RTK_OP_WITHOUT, __VA_ARGS__, 0, 0)
// A further query, defined by RTK_QUERY, for match code or a view to iterate over.
#define RTK_USES(query) {RTK_OP_QUERY, 0, NULL, &(query), NULL}
// Order, against another system, view, or handler of the same event.
#define RTK_BEFORE(function) {RTK_OP_BEFORE, 0, NULL, NULL, #function}
#define RTK_AFTER(function) {RTK_OP_AFTER, 0, NULL, NULL, #function}
// For systems: apply the changes made so far before the next one runs.
#define RTK_FLUSH RTK_PLAIN_TERM_(RTK_OP_FLUSH)
// For match code: run in the server phase. Such a handler gets the shared phase's events as that
// phase begins, and a command that it handles is never relayed.
#define RTK_ON_SERVER RTK_PLAIN_TERM_(RTK_OP_ON_SERVER)
// With RTK_ON_SERVER: clients also run it, on the state that they can see, as a prediction.
#define RTK_PREDICTED RTK_PLAIN_TERM_(RTK_OP_PREDICTED)
// For systems and views: run only when the host calls this pipeline. See rtk_machine_run_pipeline.
#define RTK_IN_PIPELINE(name) {RTK_OP_IN_PIPELINE, 0, NULL, NULL, name}
// For views: the entities of this machine's player, or all the others.
#define RTK_WITH_OWNERSHIP RTK_PLAIN_TERM_(RTK_OP_WITH_OWNERSHIP)
#define RTK_WITHOUT_OWNERSHIP RTK_PLAIN_TERM_(RTK_OP_WITHOUT_OWNERSHIP)
// For local handlers: receive only events that the server has confirmed.
#define RTK_ONCE_VERIFIED RTK_PLAIN_TERM_(RTK_OP_ONCE_VERIFIED)
// For local handlers of match events: be called again when the event's fate is known, with
// frame->fate set.
#define RTK_WITH_FATE RTK_PLAIN_TERM_(RTK_OP_WITH_FATE)

#define RTK_QUERY(query, ...)                                                                      \
    static const rtk_term rtk_terms_##query[] = {__VA_ARGS__, RTK_END_};                           \
    RTK_MAYBE_UNUSED static const rtk_query query = {#query, rtk_terms_##query}

// Takes rtk_game_desc's fields by name.
#define RTK_GAME(object, ...) RTK_DESCRIBE_(game, rtk_describe_game, object, __VA_ARGS__)

// Each takes a function, and then its terms.
#define RTK_SYSTEM(game, ...) RTK_ADD_(system, game, NULL, __VA_ARGS__, RTK_END_)
#define RTK_ON(game, Event, ...) RTK_ADD_(system, game, RTK_TYPE(Event), __VA_ARGS__, RTK_END_)
#define RTK_VIEW(game, ...) RTK_ADD_(view, game, NULL, __VA_ARGS__, RTK_END_)
#define RTK_LOCAL_ON(game, Event, ...) RTK_ADD_(view, game, RTK_TYPE(Event), __VA_ARGS__, RTK_END_)

#define RTK_TYPE_TERM_(op, T, flags, ...) {op, flags, RTK_TYPE(T), NULL, NULL}
#define RTK_PLAIN_TERM_(op) {op, 0, NULL, NULL, NULL}
#define RTK_END_ RTK_PLAIN_TERM_(RTK_OP_END)
#define RTK_DESCRIBE_(what, ...) RTK_WITH_DESC_(rtk_##what##_desc, __VA_ARGS__)
#define RTK_WITH_DESC_(T, function, object, ...)                                                   \
    do {                                                                                           \
        RTK_QUIET_BEGIN_                                                                           \
        T rtk_desc = {.struct_size = sizeof rtk_desc, __VA_ARGS__};                                \
        RTK_QUIET_END_                                                                             \
        function(object, &rtk_desc);                                                               \
    } while (0)
#define RTK_ADD_(what, game, on, function, ...)                                                    \
    do {                                                                                           \
        static const rtk_term rtk_terms[] = {__VA_ARGS__};                                         \
        rtk_##what##_desc rtk_desc = {sizeof rtk_desc, #function, function, on, rtk_terms, NULL};  \
        rtk_add_##what(game, &rtk_desc);                                                           \
    } while (0)
// clang-format on

#endif
