// Declaring scenarios, helpers, and files as people save them.
#include "fixture.h"

#include <sys/stat.h>

static scenario_list listed;
static char *error;

static void tidy(void) {
    scenario_list_clear(&listed);
    free(error);
    leave_folder();
}

TestSuite(files, .init = enter_folder, .fini = tidy);

static bool list(const char *path, const char *text) {
    scenario_list_clear(&listed);
    free(error);
    error = NULL;
    write_file(path, text);
    return script_list(path, &listed, &error);
}

static void expect_error(const char *text, const char *message) {
    cr_expect(!list("a.lua", text), "%s", text);
    EXPECT_HAS(error, message);
}

Test(files, scenarios_are_listed_in_order_without_their_game) {
    cr_assert(list("a.lua",
                   "scenario('one', function() error('ran') end)\n"
                   "for n = 2, 3 do\n"
                   "  scenario('n' .. n, { game = 'absent', tags = { 'x', 'y' } }, print)\n"
                   "end\n"),
              "%s", error);
    cr_assert_eq(listed.count, 3);
    cr_expect(!listed.items[0].game && listed.items[0].tags.count == 0);
    const scenario_info *last = &listed.items[2];
    cr_expect_str_eq(last->name, "n3");
    cr_expect_str_eq(last->game, "absent");
    cr_expect_str_eq(last->tags.items[1], "y");
    cr_expect_eq(last->line, 3);
}

Test(files, bad_declarations_name_their_line_and_cause) {
    expect_error("scenario('a', print)\n\nscenario('a', print)",
                 "a.lua:3: line 1 already declares a scenario called \"a\"");
    expect_error("scenario('a', { gmae = 'x' }, print)",
                 "a.lua:1: unknown scenario option \"gmae\"; did you mean \"game\"?");
    expect_error("scenario('a', { server = { frist_tick = 1 } }, print)", "\"first_tick\"?");
    expect_error("scenario('a', { server = { timeout = '3 sek' } }, print)",
                 "timeout is \"3 sek\"");
    expect_error("scenario('a', { tags = 'x' }, print)", "tags must be a table, not \"x\"");
    expect_error("scenario('a', { settings = { a = {} } }, print)", "the setting a must be");
    expect_error("scenario('a', {})", "last argument must be a function, not nil");
    expect_error("scenario('', print)", "one line of text");
    expect_error("scenario('caf\xe9', print)", "must be UTF-8");
    expect_error("\nscenaro('a', print)",
                 "a.lua:2: unknown global \"scenaro\"; did you mean \"sce");
    expect_error("expect.equal(1, 1)", "can only be called in a scenario's function");
    expect_error("local a\nlocal b = a.c", "a.lua:2: attempt to index a nil value");
    expect_error("\n\nif then", "a.lua:3: unexpected symbol near 'then'");
    expect_error("\x1bLuaT", "a.lua:1: attempt to load a binary chunk");
}

Test(files, a_long_path_is_given_whole) {
    const char *path = "a-name-that-is-much-longer-than-the-sixty-bytes-that-lua-itself-keeps.lua";
    cr_assert(!list(path, "\nif then"));
    cr_expect(strncmp(error, path, strlen(path)) == 0, "%s", error);
    EXPECT_HAS(error, "keeps.lua:2: unexpected symbol");
    cr_assert(!list(path, "\nerror('stop')"));
    cr_expect_str_eq(error + strlen(path), ":2: stop");
}

Test(files, a_missing_file_or_scenario_or_game_is_bad_input) {
    cr_expect(!script_list("absent.lua", &listed, &error));
    EXPECT_HAS(error, "absent.lua:1: cannot open absent.lua");
    write_file("a.lua", "\nscenario('a', { game = './absent.so' }, print)");
    const report *ran = run_named("a.lua", "b", (run_options){0});
    EXPECT_HAS(ran->error, "there is no scenario \"b\"");
    ran = run_named("a.lua", "a", (run_options){0});
    EXPECT_HAS(ran->error, "a.lua:2: can't open the game");
}

Test(files, bom_crlf_and_accents_change_nothing) {
    cr_assert(list("é.lua", "\xef\xbb\xbf-- où\r\n"
                            "scenario('déjà vu', { game = 'probe' }, function(sim)\r\n"
                            "  expect.equal([[a\r\nb]], 'a\\nb')\r\n"
                            "  expect.equal(sim:join('zoë').name, 'zoé')\r\n"
                            "end)\r\n"),
              "%s", error);
    cr_expect_str_eq(listed.items[0].name, "déjà vu");
    const report *ran = run_named("é.lua", "déjà vu", (run_options){0});
    cr_assert(ran->first, "%s", ran->error);
    cr_expect_str_eq(ran->first->message, "expected \"zoé\", but got \"zoë\"");
    cr_expect_eq(ran->first->line, 5);
}

Test(files, helpers_load_once_from_beside_the_file) {
    mkdir("suite", 0700);
    write_file("_above.lua", "\xef\xbb\xbfloads = (rawget(_G, 'loads') or 0) + 1");
    write_file("suite/_help.lua", "require '../_above'\n"
                                  "return function(name)\n"
                                  "  scenario(name, { game = 'probe' }, function()\n"
                                  "    expect.equal(loads, 0)\n"
                                  "  end)\n"
                                  "end");
    cr_assert(list("suite/a.lua", "require '../_above.lua'\n\nrequire '_help' ('made')"), "%s",
              error);
    cr_expect_eq(listed.items[0].line, 3);
    const finding *found = run_named("suite/a.lua", "made", (run_options){0})->first;
    cr_assert(found);
    cr_expect_str_eq(found->message, "expected 0, but got 1");
    cr_expect_str_eq(found->file, "suite/_help.lua");
    cr_expect_eq(found->line, 4);
}

Test(files, helpers_are_not_scenarios) {
    cr_expect(list("_help.lua", "scenario('a', print)") && listed.count == 0);
    cr_expect(list("api.d.lua", "error()") && listed.count == 0);
    write_file("_loop.lua", "\nrequire '_loop'");
    write_file("_broken.lua", "\n\nend");
    expect_error("require '_loop'", "_loop.lua:2: the helper \"_loop\" requires itself");
    expect_error("require '_broken'", "_broken.lua:3: ");
    expect_error("\nrequire '_absent'", "a.lua:2: cannot open _absent.lua");
    expect_error("require 'plain'", "must start with \"_\"");
}

Test(files, the_command_line_wins_over_a_scenarios_settings) {
    write_file("a.lua",
               "scenario('a', { game = 'probe', settings = { bonus = 3 } }, function(sim)\n"
               "  sim:join('a') sim:wait_until_playing()\n"
               "  expect.equal(sim:world().Store.bonus, 3)\n"
               "end)");
    cr_expect_eq(expect_file_passes("a.lua"), 1);
    const game_setting setting = {"bonus", "5"};
    const report *ran =
        run_named("a.lua", "a", (run_options){.settings = &setting, .setting_count = 1});
    cr_assert(ran->first);
    cr_expect_str_eq(ran->first->message, "expected 3, but got 5");
}
