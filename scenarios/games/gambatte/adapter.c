// An adapter for a libretro core, here the Game Boy emulator Gambatte. Both players share its one
// pad. Built with UNSAVED_AUTOFIRE, the adapter has a fault for Retick to find.
#include "rom.h"

#include <libretro.h>
#include <retick/adapter.h>
#include <string.h>

enum {
    PLAYERS = 2
};

// What the adapter adds to the core's state. It is saved in front of that.
typedef struct frontend {
    uint32_t autofire_ticks;
} frontend;

static frontend state;
static uint8_t pad; // set anew for each tick, in the order of `buttons`

static const unsigned buttons[] = {
    RETRO_DEVICE_ID_JOYPAD_RIGHT,  RETRO_DEVICE_ID_JOYPAD_LEFT,  RETRO_DEVICE_ID_JOYPAD_UP,
    RETRO_DEVICE_ID_JOYPAD_DOWN,   RETRO_DEVICE_ID_JOYPAD_A,     RETRO_DEVICE_ID_JOYPAD_B,
    RETRO_DEVICE_ID_JOYPAD_SELECT, RETRO_DEVICE_ID_JOYPAD_START,
};
enum {
    BUTTON_A = 1 << 4
};

// ---- What the core asks of its frontend

static bool answer_core(unsigned request, void *data) {
    if (request == RETRO_ENVIRONMENT_GET_CAN_DUPE) {
        *(bool *)data = true;
    }
    return request == RETRO_ENVIRONMENT_GET_CAN_DUPE ||
           request == RETRO_ENVIRONMENT_SET_PIXEL_FORMAT;
}

static void drop_picture(const void *pixels, unsigned width, unsigned height, size_t pitch) {
    (void)pixels, (void)width, (void)height, (void)pitch;
}

static size_t drop_sound(const int16_t *samples, size_t frames) {
    (void)samples;
    return frames;
}

static void poll_nothing(void) {}

static int16_t read_pad(unsigned port, unsigned device, unsigned index, unsigned button) {
    (void)index;
    for (unsigned bit = 0; bit < sizeof buttons / sizeof *buttons; bit++) {
        if (port == 0 && device == RETRO_DEVICE_JOYPAD && buttons[bit] == button) {
            return (int16_t)(pad >> bit & 1);
        }
    }
    return 0;
}

// ---- The adapter

static void *create(const rtk_setup *setup) {
    static uint8_t rom[ROM_BYTES];
    (void)setup;
    rom_generate(rom);
    state = (frontend){0};
    retro_set_environment(answer_core);
    retro_set_video_refresh(drop_picture);
    retro_set_audio_sample_batch(drop_sound);
    retro_set_input_poll(poll_nothing);
    retro_set_input_state(read_pad);
    retro_init();
    const struct retro_game_info cartridge = {.path = "trail.gb", .data = rom, .size = sizeof rom};
    return retro_load_game(&cartridge) ? &state : NULL;
}

static void destroy(void *game) {
    (void)game;
    retro_unload_game();
    retro_deinit();
}

// A held A is let go on every other tick.
static bool autofire_releases(frontend *self) {
#ifdef UNSAVED_AUTOFIRE
    static uint32_t autofire_ticks;
    (void)self;
    return ++autofire_ticks % 2;
#else
    return ++self->autofire_ticks % 2;
#endif
}

static void advance(void *game, const void *inputs, uint64_t present) {
    const uint8_t *held = inputs;
    (void)present;
    pad = held[0] | held[1];
    if (pad & BUTTON_A && autofire_releases(game)) {
        pad ^= BUTTON_A;
    }
    retro_run();
}

static size_t save(void *game, void *buffer, size_t capacity) {
    size_t core_bytes = retro_serialize_size();
    if (capacity >= sizeof(frontend) + core_bytes) {
        memcpy(buffer, game, sizeof(frontend));
        retro_serialize((frontend *)buffer + 1, core_bytes);
    }
    return sizeof(frontend) + core_bytes;
}

static bool load(void *game, const void *buffer, size_t size) {
    memcpy(game, buffer, sizeof(frontend));
    return retro_unserialize((const frontend *)buffer + 1, size - sizeof(frontend));
}

// This gives differences a name. The rest of the save is compared too.
static void describe(void *game, rtk_visitor *visitor) {
    (void)game;
    rtk_visit_bytes(visitor, "ram", retro_get_memory_data(RETRO_MEMORY_SYSTEM_RAM),
                    retro_get_memory_size(RETRO_MEMORY_SYSTEM_RAM));
}

const rtk_adapter *retick_adapter(void) {
    static const rtk_adapter adapter = {
        .struct_size = sizeof adapter,
        .name = "gambatte",
        .max_players = PLAYERS,
        .input_size = sizeof pad,
        .create = create,
        .destroy = destroy,
        .advance = advance,
        .save = save,
        .load = load,
        .describe = describe,
    };
    return &adapter;
}
