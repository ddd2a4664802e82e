// The shared object of the editable game. Its declarations are in the test program, so that each
// test can add its own.
#include "editable.h"

void retick_game(rtk_game *game) {
    editable_declare(game, time);
}
