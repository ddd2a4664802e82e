// Gives each machine its own random numbers. A generator that the game seeds acts as the system's.
#include "sandbox/hooks/hooks.h"

#include <string.h>

void sandbox_reseed(sandbox *box, uint64_t random_seed) {
    machine_random *random = &box->random;
    *random = (machine_random){.entropy = random_seed};
    initstate_r((unsigned)next_random(&random->entropy), (char *)random->rand_table,
                sizeof random->rand_table, &random->rand);
    srand48_r((long)(next_random(&random->entropy) >> 32), &random->rand48);
}

void random_fill(sandbox *box, void *buffer, size_t size) {
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t bits = next_random(&box->random.entropy);
        memcpy((char *)buffer + at, &bits, size - at < sizeof bits ? size - at : sizeof bits);
    }
}

static int32_t next_rand(sandbox *box) {
    int32_t value;
    random_r(&box->random.rand, &value);
    return value;
}

static int hook_rand(void) {
    return next_rand(USE(RANDOM, "rand"));
}

static long hook_random(void) {
    return next_rand(USE(RANDOM, "random"));
}

static void hook_srand(unsigned seed) {
    srandom_r(seed, &calling_box()->random.rand);
}

// A generator's state begins one word before the part that it points to.
static char *hook_initstate(unsigned seed, char *state, size_t size) {
    struct random_data *rand = &calling_box()->random.rand;
    char *previous = (char *)(rand->state - 1);
    return initstate_r(seed, state, size, rand) == 0 ? previous : NULL;
}

static char *hook_setstate(char *state) {
    struct random_data *rand = &calling_box()->random.rand;
    char *previous = (char *)(rand->state - 1);
    return setstate_r(state, rand) == 0 ? previous : NULL;
}

static double hook_drand48(void) {
    double value;
    drand48_r(&USE(RANDOM, "drand48")->random.rand48, &value);
    return value;
}

static long hook_lrand48(void) {
    long value;
    lrand48_r(&USE(RANDOM, "lrand48")->random.rand48, &value);
    return value;
}

static long hook_mrand48(void) {
    long value;
    mrand48_r(&USE(RANDOM, "mrand48")->random.rand48, &value);
    return value;
}

static void hook_srand48(long seed) {
    srand48_r(seed, &calling_box()->random.rand48);
}

static unsigned short *hook_seed48(unsigned short seed[3]) {
    struct drand48_data *state = &calling_box()->random.rand48;
    seed48_r(seed, state);
    return state->__old_x;
}

static void hook_lcong48(unsigned short parameters[7]) {
    lcong48_r(parameters, &calling_box()->random.rand48);
}

static ssize_t hook_getrandom(void *buffer, size_t size) {
    random_fill(USE(RANDOM, "getrandom"), buffer, size);
    return (ssize_t)size;
}

static int hook_getentropy(void *buffer, size_t size) {
    random_fill(USE(RANDOM, "getentropy"), buffer, size);
    return 0;
}

static uint32_t hook_arc4random(void) {
    return (uint32_t)next_random(&USE(RANDOM, "arc4random")->random.entropy);
}

static uint32_t hook_arc4random_uniform(uint32_t bound) {
    uint64_t bits = next_random(&USE(RANDOM, "arc4random_uniform")->random.entropy);
    return bound ? (uint32_t)(bits % bound) : 0;
}

// The C++ library's version would use the processor's random number generator.
static uint32_t hook_random_device(void) {
    return (uint32_t)next_random(&USE(RANDOM, "std::random_device")->random.entropy);
}

const hook random_hooks[] = {
    HOOK("rand", hook_rand),
    HOOK("random", hook_random),
    HOOK("srand", hook_srand),
    HOOK("srandom", hook_srand),
    HOOK("initstate", hook_initstate),
    HOOK("setstate", hook_setstate),
    HOOK("drand48", hook_drand48),
    HOOK("lrand48", hook_lrand48),
    HOOK("mrand48", hook_mrand48),
    HOOK("srand48", hook_srand48),
    HOOK("seed48", hook_seed48),
    HOOK("lcong48", hook_lcong48),
    HOOK("getrandom", hook_getrandom),
    HOOK("getentropy", hook_getentropy),
    HOOK("arc4random", hook_arc4random),
    HOOK("arc4random_buf", hook_getentropy),
    HOOK("arc4random_uniform", hook_arc4random_uniform),
    HOOK("_ZNSt13random_device9_M_getvalEv", hook_random_device),
    {0},
};
