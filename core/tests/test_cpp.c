// Plays the game in cpp_game.cpp.
#include "rig/network.h"

TestSuite(cpp, .fini = close_rig);

Test(cpp, a_game_in_cpp_is_declared_and_played_with_the_same_macros) {
    const rtk_shape *shape = rtk_machine_shape(play_alone(retick_game)->machine, 0);
    cr_assert_not_null(shape);
    cr_expect_str_eq(shape->text, "No. 1 1 2 7 1 30 4");
}
