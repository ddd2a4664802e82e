// A plugin that makes wind. It keeps its own state, and lets the game read and set that.
#include <stdint.h>

uint32_t weather_gusts = 11;

int weather_blow(void);

int weather_blow(void) {
    weather_gusts = weather_gusts * 5 + 3;
    return (int)(weather_gusts >> 4) % 7;
}
