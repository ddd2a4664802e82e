// Linked with a game on the ECS.
#include "replayer.h"

void replayer_find_game(rtk_build_desc *desc) {
    desc->declare = retick_game;
}
