// A small Game Boy program, so that the example needs no cartridge.
#ifndef GAMBATTE_ROM_H
#define GAMBATTE_ROM_H

#include <stdint.h>

enum {
    ROM_BYTES = 32 * 1024
};

// The program moves a point with the pad. Button A adds the timer's value to a score. Work RAM
// holds x, y and the score in its first three bytes, and a trail of positions from byte 256 on.
void rom_generate(uint8_t rom[ROM_BYTES]);

#endif
