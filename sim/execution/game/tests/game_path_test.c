// How a game's name or path is resolved.
#include "game/game_path.h"
#include "model/options.h"

#include <criterion/criterion.h>
#include <unistd.h>

static void expect_arena(const run_options *options, const char *game, const char *file) {
    char *error = NULL;
    char *path = game_resolve_for_run(options, game, file, &error);
    char *expected = realpath(TEST_FOLDER "/games/arena.so", NULL);
    cr_assert(path, "%s", error);
    cr_expect_str_eq(path, expected);
    free(expected);
    free(path);
}

static void expect_error(const char *game, const char *part) {
    char *error = NULL;
    cr_assert_null(game_resolve_for_run(&(run_options){0}, game, "suite/a.lua", &error));
    cr_expect(strstr(error, part), "%s", error);
    free(error);
}

Test(game_path, a_name_is_looked_up_beside_the_program) {
    cr_assert_eq(chdir("/"), 0);
    expect_arena(&(run_options){0}, "arena", "a.lua");
}

Test(game_path, a_name_is_first_looked_up_in_the_game_path) {
    char *error = NULL;
    setenv("RETICK_GAME_PATH", ":/no such folder:" TEST_FOLDER "/build/games", 1);
    char *path = game_resolve("arena", NULL, &error);
    cr_expect(path && strstr(path, "/tests/build/games/arena.so"), "%s", path ? path : error);
    free(path);
}

Test(game_path, a_build_trees_games_come_before_those_of_the_working_folder) {
    cr_assert_eq(chdir(TEST_FOLDER), 0);
    expect_arena(&(run_options){0}, "arena", "a.lua");
    expect_error("mien", "did you mean \"mine\"?");
}

Test(game_path, a_scenarios_path_starts_from_its_file) {
    expect_arena(&(run_options){0}, "games/arena.so", TEST_FOLDER "/a.lua");
    expect_arena(&(run_options){0}, "arena.so", TEST_FOLDER "/games/a.lua");
    expect_arena(&(run_options){0}, TEST_FOLDER "/games/arena.so", "elsewhere/a.lua");
}

Test(game_path, an_override_wins_and_starts_from_the_working_folder) {
    cr_assert_eq(chdir(TEST_FOLDER), 0);
    expect_arena(&(run_options){.game = "games/arena.so"}, "other", "/elsewhere/a.lua");
}

Test(game_path, errors_say_what_to_do) {
    cr_assert_eq(chdir("/"), 0);
    expect_error("arnea", "unknown game \"arnea\"; did you mean \"arena\"? (names are looked up in "
                          "$RETICK_GAME_PATH, build/games and the bundled games; or give a path, "
                          "like ./arnea.so)");
    expect_error("build/mine.so", "can't open the game suite/build/mine.so: No such file");
    expect_error(NULL, "the scenario names no game: add game = \"NAME\" to it, or pass --game");
}
