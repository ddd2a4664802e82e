// A tug of war: the smallest game with an adapter whose players must all start together.
#include <retick/adapter.h>

#include <stdlib.h>
#include <string.h>

struct Rope {
    int32_t position; // the first player pulls it below zero
};

static void *create(const rtk_setup *setup) {
    (void)setup;
    return calloc(1, sizeof(struct Rope));
}

static void advance(void *game, const void *inputs, uint64_t present) {
    const uint8_t *pulls = inputs;
    (void)present;
    ((struct Rope *)game)->position += (pulls[1] & 1) - (pulls[0] & 1);
}

static size_t save(void *game, void *buffer, size_t capacity) {
    if (capacity >= sizeof(struct Rope)) {
        memcpy(buffer, game, sizeof(struct Rope));
    }
    return sizeof(struct Rope);
}

static bool load(void *game, const void *buffer, size_t size) {
    if (size == sizeof(struct Rope)) {
        memcpy(game, buffer, size);
    }
    return size == sizeof(struct Rope);
}

const rtk_adapter *retick_adapter(void) {
    static const rtk_adapter adapter = {.struct_size = sizeof adapter,
                                        .name = "tug",
                                        .flags = RTK_FIXED_ROSTER,
                                        .min_players = 2,
                                        .input_size = 1,
                                        .create = create,
                                        .destroy = free,
                                        .advance = advance,
                                        .save = save,
                                        .load = load,
                                        .state_type = "struct Rope"};
    return &adapter;
}
