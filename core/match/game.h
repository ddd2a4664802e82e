// A game as the runtime keeps it: its schema, and its code with what each piece may touch.
#ifndef RETICK_MATCH_GAME_H
#define RETICK_MATCH_GAME_H

#include "world/select.h"

#include <retick/admission.h>

enum {
    RT_MAX_DECLARATIONS = 4096
};

// A type that code declared to read or write.
typedef struct rt_binding {
    const rtk_type *desc; // as the term has it, which is what the code will most likely pass
    const rt_type *type;
    bool write, verified, local, by_handle;
    bool writable_here; // by any term of this code or its queries
} rt_binding;

typedef enum rt_ownership {
    RT_ANY_OWNER,
    RT_OWN,
    RT_NOT_OWN
} rt_ownership;

// What the terms of a declaration or of a query come to.
typedef struct rt_access {
    const rtk_query *query; // NULL for a declaration's own terms
    rt_binding *bindings;
    uint32_t binding_count;
    rt_selection match, verified, local; // in the predicted, the confirmed and the local world
    rt_ownership ownership;
} rt_access;

typedef struct rt_code {
    rtk_declaration declaration;
    void (*run_tick)(rtk_tick *tick);
    void (*run_frame)(rtk_frame *frame);
    const rt_type *on;
    rt_access access;
    rt_access *queries;
    uint32_t query_count;
    const struct rt_task_kind *task; // or NULL
    uint32_t pipeline;               // its number from 1, or 0 for the tick or the frame itself
    bool on_server, predicted, flush, once_verified, with_fate;
    bool needs_match;  // local code that reads the match
    bool marked_local; // a term has RTK_LOCAL, so its Spawned and Destroyed are local entities'
} rt_code;

typedef struct rt_code_list {
    rt_code **items;
    uint32_t count;
} rt_code_list;

// The runtime's own types, as this game's schema has them.
typedef struct rt_builtins {
    const rt_type *owner, *started, *joined, *left, *spawned, *destroyed;
    const rt_type *launched, *shown, *hidden, *forgotten, *gap;
    const rt_type *seats, *self, *control;
    const rt_type *control_command, *roles_command, *pipeline_command; // in games that need them
} rt_builtins;

struct rtk_game {
    const struct rt_simulation *simulation;
    rtk_game_info info;
    const uint8_t *default_input; // encoded
    float smoothing_s;
    bool built;

    rt_memory memory;
    rt_errors errors;
    rtk_build_desc host;

    rt_schema schema;
    rt_builtins builtins;
    const rt_type *input;
    const struct rt_task_kind *tasks; // the first of a list
    bool names_entities;              // a command of its own, or its input, can name an entity
    rtk_approver_desc approver;
    rt_buffer options;   // see options.c
    rt_buffer summaries; // rt_summary
    const char *groups[RTK_MAX_GROUPS], *pipelines[RTK_MAX_PIPELINES];
    uint32_t group_count, pipeline_count;
    uint32_t all_seeing_roles;
    rt_buffer codes; // rt_code *, grouped and in order once built
    // For match code and for local code: systems or views first, and then handlers by type.
    rt_code_list *lists[RT_SPACE_COUNT];
};

static inline bool rt_is_usable(const rtk_game *game) {
    return game && game->built && game->errors.status == RTK_OK;
}

// The handlers of an event or, for NULL, the systems or the views.
static inline rt_code_list rt_code_for(const rtk_game *game, rt_space space, const rt_type *event) {
    return game->lists[space][event ? event->index + 1 : 0];
}

static inline bool rt_selects_entities(const rt_access *access) {
    return access->match.count || access->verified.count || access->local.count;
}

// Whether any of its terms, or of its queries', writes the type.
bool rt_may_write(const rt_code *code, const rt_type *type);
// The binding for a type, or NULL. Of two, it prefers one that isn't by handle, and then the one
// whose `verified` is as asked.
const rt_binding *rt_find_binding(const rtk_game *game, const rt_access *access,
                                  const rtk_type *desc, bool verified);
// The query that running code asks for, or NULL with an error.
const rt_access *rt_find_query(const rt_code *code, const rtk_query *query, rt_errors *errors);

// Whether this is a match with all the singletons that the code declares.
bool rt_has_singletons_for(const rt_code *code, const rt_store *world);

// How a declaring function begins and ends. A descriptor can't be read once the game is built.
bool rt_read_desc(rtk_game *game, void *ours, size_t size, const void *theirs);
rtk_status rt_outcome(rtk_game *game, bool accepted);

// The steps of registration, in order. Each reports to game->errors.
rtk_status rt_check_declaration(rtk_game *game, const rt_code *code);
rtk_status rt_compile_access(rtk_game *game, rt_code *code);
rtk_status rt_order_code(rtk_game *game);

#endif
