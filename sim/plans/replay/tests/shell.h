// A terminal in which "retick" is the real program, with the tests' games at hand.
#ifndef RETICK_REPLAY_TESTS_SHELL_H
#define RETICK_REPLAY_TESTS_SHELL_H

#include "cli/tests/terminal.h"

#include <criterion/criterion.h>

static inline void open_shell(void) {
    terminal_open();
    setenv("BUILT", TEST_FOLDER, 1);
    expect_output("ln -s \"$BUILT\"/*.so \"$BUILT\"/own-netcode .", 0, "");
}

#endif
