// Generates a whole game from its options:
//
//     game=N           the seed
//     variations=TEXT  a letter for each declaration; any but "a" gives another in its place
//     only=LIST        the numbers of the declarations to keep, which is how a game is shrunk
#include "models.h"

void retick_game(rtk_game *game) {
    static const uint32_t tick_rates[] = {20, 30, 60, 60, 128};
    static const uint32_t entity_limits[] = {2, 3, 3, 4, 4, 6, 6, 8, 12, MODEL_CAPACITY};
    design = (game_design){.seed = rtk_to_uint32(rtk_number_option(game, "game", 1))};
    design.variations = rtk_option(game, "variations", "");
    design.kept = rtk_option(game, "only", NULL);
    rtk_random random = rtk_random_seeded(design.seed);
    design.max_players = 2 + rtk_random_below(&random, 3);
    design.max_entities = PICK(&random, entity_limits);
    design.has_server_phase = !one_in(&random, 3);
    design.tick_rate = PICK(&random, tick_rates);
    design.smoothing_s = (float)(1 + rtk_random_below(&random, 8)) / 32;
    bool migrates = !design.has_server_phase && one_in(&random, 2);

    generate_types(game, &random);
    RTK_GAME(game, .name = "generated", .max_players = design.max_players,
             .tick_rate = design.tick_rate, .input = design.input,
             .smoothing_s = design.smoothing_s, .host_migration = migrates);
    declare_motion_model(game); // first, so that an entity never moves in the tick of its spawn
    declare_player_model(game);
    declare_match_model(game);
    generate_match_code(game, &random);
    declare_task_model(game);
    declare_local_model(game);
    declare_pacing_model(game);
    generate_local_code(game, &random);
    declare_fog_model(game);
    declare_widget_model(game);
}
