// Making a game of an adapter: its defaults, its limits, and an input type of plain bytes.
#include "match/adapter.h"

typedef struct adapter_input {
    rtk_type type;
    rtk_field fields[2];
} adapter_input;

static const rtk_field *fields_of_input(const rtk_type *self) {
    return ((const adapter_input *)self)->fields;
}

static const rtk_type *make_input(rtk_game *game, uint32_t size) {
    adapter_input *input = size ? rt_arena_alloc(&game->schema.arena, sizeof *input) : NULL;
    if (!input) {
        return NULL;
    }
    *input = (adapter_input){
        {sizeof(rtk_type), "Input", RTK_ROLE_INPUT, size, 1, fields_of_input, NULL, NULL},
        {{sizeof(rtk_field), "bytes", 0, size, RTK_FORM_ARRAY, size,
          .values = {RTK_KIND_UINT, 0, 1}}}};
    return &input->type;
}

static bool check_callbacks(rtk_game *game, const rtk_adapter *adapter) {
    if (!adapter->create || !adapter->advance) {
        rt_fail(&game->errors, RTK_REFUSED, "the adapter has no `%s`, which every game needs",
                adapter->create ? "advance" : "create");
        return false;
    }
    if (!adapter->save != !adapter->load) {
        rt_fail(&game->errors, RTK_REFUSED,
                "the adapter has no `%s`, but has `%s`. Give it both, or neither for a lockstep "
                "game (rule lockstep-adapter)",
                adapter->save ? "load" : "save", adapter->save ? "save" : "load");
        return false;
    }
    return true;
}

void rt_declare_adapter(rtk_game *game, const rtk_adapter *theirs, uint32_t players) {
    rtk_adapter *adapter = rt_arena_alloc(&game->schema.arena, sizeof *adapter);
    if (!adapter) {
        return;
    }
    if (!rt_copy_desc(adapter, sizeof *adapter, theirs)) {
        rt_fail(&game->errors, RTK_MISUSE, "the adapter needs .struct_size = sizeof(rtk_adapter)");
        return;
    }
    if (!check_callbacks(game, adapter)) {
        return;
    }
    if (adapter->input_size > RTK_MAX_INPUT_BYTES) {
        rt_fail(&game->errors, RTK_LIMIT, "the adapter's input_size is %u, and the limit is %d",
                (unsigned)adapter->input_size, RTK_MAX_INPUT_BYTES);
        return;
    }
    adapter->name = adapter->name ? adapter->name : game->info.name;
    adapter->tick_rate = adapter->tick_rate ? adapter->tick_rate : game->info.tick_rate;
    adapter->min_players = adapter->min_players ? adapter->min_players : 1;
    if (!adapter->max_players) {
        adapter->max_players = adapter->min_players > 2 ? adapter->min_players : 2;
    }
    players = players ? players : adapter->max_players;
    if (adapter->max_players > RTK_MAX_PLAYERS || players < adapter->min_players ||
        players > adapter->max_players) {
        rt_fail(&game->errors, RTK_LIMIT,
                "a match of %u players was asked for, but the adapter allows %u to %u, and the "
                "limit is %d",
                (unsigned)players, (unsigned)adapter->min_players, (unsigned)adapter->max_players,
                RTK_MAX_PLAYERS);
        return;
    }
    game->simulation = &rt_adapter_simulation;
    game->info.adapter = adapter;
    game->info.lockstep = !adapter->save;
    game->info.fixed_roster = adapter->flags & RTK_FIXED_ROSTER;
    game->info.min_players = game->info.fixed_roster ? players : adapter->min_players;
    if (adapter->flags & RTK_PLAYERS_MAY_PAUSE) {
        rtk_allow_pausing(game, NULL);
    }
    RTK_GAME(game, .name = adapter->name, .max_players = players, .tick_rate = adapter->tick_rate,
             .input = make_input(game, adapter->input_size), .hoped_states = adapter->hoped_states);
}
