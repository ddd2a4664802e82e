// The fixed address at which every machine's `save` writes and its `load` reads.
#ifndef RETICK_GAME_SAVE_BUFFER_H
#define RETICK_GAME_SAVE_BUFFER_H

#include <stdint.h>

#define SAVE_BUFFER_ADDRESS ((uintptr_t)0x1fff00000000)

#endif
