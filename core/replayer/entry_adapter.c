// Linked with a game that has an adapter.
#include "replayer.h"

void replayer_find_game(rtk_build_desc *desc) {
    desc->adapter = retick_adapter();
}
