// A scratch project with a suite for the fake scripts, and one for the real program.
#ifndef RETICK_COMMANDS_TESTS_PROJECT_H
#define RETICK_COMMANDS_TESTS_PROJECT_H

#include "cli/tests/terminal.h"

#include <criterion/criterion.h>

static inline void open_project(void) {
    terminal_open();
    setenv("REAL", REAL_PROGRAM, 1);
    setenv("GAMES", GAME_FOLDER, 1);
    given_file("scenarios/a.lua", "pass|joins\nfail-even|steers\n");
    given_file("decay.lua",
               "scenario('decay', { game = './decay.so' }, function(sim)\n"
               "  sim:join('a')\n  sim:wait_until_playing()\n  sim:wait('3s')\nend)\n");
}

#endif
