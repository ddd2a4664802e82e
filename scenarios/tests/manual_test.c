// Checks the manual's pages on writing a game against the sample games that they quote.
#include <criterion/criterion.h>

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The caller frees the text.
static char *read_text(const char *path) {
    FILE *file = fopen(path, "r");
    cr_assert_not_null(file, "can't open %s", path);
    char *text = NULL;
    size_t capacity = 0;
    cr_assert_gt(getdelim(&text, &capacity, '\0', file), 0);
    fclose(file);
    return text;
}

static bool stands_in_a_game(const char *code) {
    glob_t sources;
    cr_assert_eq(
        glob(SOURCE_FOLDER
             "/{core/tests/test_players.c,scenarios/games/"
             "{pong.c,muster.c,scouts.c,orchard.c,inn.c,quarry.c,sparkler.c,gallery/*,brawl/"
             "*,arena/*,heist/*,cards/*}}",
             GLOB_BRACE, NULL, &sources),
        0);
    bool found = false;
    for (size_t i = 0; i < sources.gl_pathc && !found; i++) {
        char *source = read_text(sources.gl_pathv[i]);
        found = strstr(source, code) != NULL;
        free(source);
    }
    globfree(&sources);
    return found;
}

// Cuts the next block that opens with this fence out of *text, and moves past it. NULL at the end.
static char *next_block(char **text, const char *fence) {
    char *start = strstr(*text, fence);
    if (!start) {
        return NULL;
    }
    start += strlen(fence);
    char *end = strstr(start, "```");
    cr_assert_not_null(end, "a block isn't closed");
    *end = '\0';
    *text = end + 1;
    return start;
}

static void expect_examples_in_games(const char *path, const char *fence) {
    char *page = read_text(path);
    char *rest = page;
    int examples = 0;
    for (char *code; (code = next_block(&rest, fence)); examples++) {
        cr_expect(stands_in_a_game(code), "no sample game has this example:\n%s", code);
    }
    cr_expect_gt(examples, 0);
    free(page);
}

Test(manual, each_c_example_stands_verbatim_in_a_sample_game) {
    expect_examples_in_games(SOURCE_FOLDER "/docs/writing-a-game.md", "```c\n");
    expect_examples_in_games(SOURCE_FOLDER "/docs/containers.md", "```c\n");
    expect_examples_in_games(SOURCE_FOLDER "/docs/drawing.md", "```c\n");
    expect_examples_in_games(SOURCE_FOLDER "/docs/players.md", "```c\n");
    expect_examples_in_games(SOURCE_FOLDER "/docs/fog-of-war.md", "```c\n");
    expect_examples_in_games(SOURCE_FOLDER "/docs/pacing.md", "```c\n");
    expect_examples_in_games(SOURCE_FOLDER "/docs/saved-matches.md", "```c\n");
    expect_examples_in_games(SOURCE_FOLDER "/docs/tasks-and-orders.md", "```c\n");
    expect_examples_in_games(SOURCE_FOLDER "/docs/c-api.md", "```cpp\n");
}

Test(manual, its_build_command_makes_a_game_that_passes_its_scenarios) {
    char *page = read_text(SOURCE_FOLDER "/docs/writing-a-game.md");
    char *rest = page;
    const char *build = next_block(&rest, "```sh\n");
    cr_assert_not_null(build);
    setenv("BUILD", build, true);
    setenv("SOURCE", SOURCE_FOLDER, true);
    setenv("RETICK", RETICK_PROGRAM, true);
    cr_expect_eq(
        system("set -e; folder=$(mktemp -d); trap 'rm -r \"$folder\"' EXIT; cd \"$folder\";"
               "ln -s \"$SOURCE/core\" \"$SOURCE/scenarios\" .; eval \"$BUILD\";"
               "\"$RETICK\" run scenarios/matches/pong.lua --game ./pong.so >/dev/null"),
        0);
    free(page);
}
