// An adapter game whose state is one number, which the input 1 turns into a NaN. It has `describe`
// if DESCRIBES is 1. With the option "forgets", its `load` restores nothing.
#include <retick/adapter.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool forgets;

static void *create(const rtk_setup *setup) {
    forgets = rtk_host_option(setup->host, "forgets", NULL) != NULL;
    return calloc(1, sizeof(double));
}

static void advance(void *game, const void *inputs, uint64_t present) {
    (void)present;
    double *level = game;
    *level = *(const uint8_t *)inputs == 1 ? (double)NAN : *level + 1;
}

static size_t save(void *game, void *buffer, size_t capacity) {
    if (capacity >= sizeof(double)) {
        memcpy(buffer, game, sizeof(double));
    }
    return sizeof(double);
}

static bool load(void *game, const void *buffer, size_t size) {
    memcpy(game, buffer, forgets ? 0 : size);
    return true;
}

static void describe(void *game, rtk_visitor *visitor) {
    rtk_visit_float(visitor, "level", *(double *)game);
}

const rtk_adapter *retick_adapter(void) {
    static rtk_adapter adapter = {.struct_size = sizeof adapter,
                                  .input_size = 1,
                                  .create = create,
                                  .destroy = free,
                                  .advance = advance,
                                  .save = save,
                                  .load = load};
    adapter.describe = DESCRIBES ? describe : NULL;
    return &adapter;
}
