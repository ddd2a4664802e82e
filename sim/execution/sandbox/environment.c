// Generates each machine's environment from a run's seed.
#include "sandbox/memory/address_space.h"
#include "sandbox/sandbox.h"

// As floats, these bytes are large enough to matter and are never NaN. As integers they have both
// signs, and as pointers they fault. Neighbouring machines differ in the sign and in the lowest
// bit.
static uint8_t fill_byte(uint64_t rotation, uint32_t index) {
    if (index == 0) {
        return 0;
    }
    uint64_t step = (index + index / 16) % 16;
    uint64_t magnitude = 0x40 + (2 * rotation + step) % 16;
    return (uint8_t)(index % 2 ? magnitude | 0x80 : magnitude);
}

sandbox_environment sandbox_environment_from_seed(uint64_t seed, uint32_t index) {
    static const sandbox_heap_order orders[] = {SANDBOX_HEAP_ASCENDING, SANDBOX_HEAP_DESCENDING,
                                                SANDBOX_HEAP_SHUFFLED, SANDBOX_HEAP_SHUFFLED};
    const uint64_t month_us = 30ull * 24 * 3600 * 1000000;
    uint64_t common = next_random(&seed);
    uint64_t state = common + index * 0xd1342543de82ef95u;
    sandbox_environment environment = {
        .slot = index,
        .heap_order = orders[index % 4],
        .heap_fill = fill_byte(common & 7, index),
        .stack_fill = fill_byte(common >> 8 & 7, index),
        .clock_step_ns = 1000,
        .identity = (uint32_t)(common >> 44) + index,
        .float_mode = {.mxcsr = 0x1f80, .x87 = 0x037f},
        .heap_limit_bytes = GIB,
    };
    environment.address_seed = next_random(&state);
    environment.clock_offset_us = next_random(&state) % month_us;
    environment.random_seed = next_random(&state);
    environment.schedule_seed = next_random(&state);
    // Their lowest bits choose the kind of order and the region, in which neighbours must differ.
    environment.listing_seed = next_random(&state) << 3 | index % 8;
    environment.settings_seed = next_random(&state) << 3 | index % 8;
    return environment;
}
