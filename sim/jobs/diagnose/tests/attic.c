// An adapter's game that misuses memory in the way that the option "fault" names. A comment with
// that name marks the line of each access.
#include <retick/adapter.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATE __attribute__((noinline))
// Keeps the optimizer from knowing what the memory holds.
#define HIDE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

enum {
    LATE = 40 // the tick in which the fault bites
};

struct Particle {
    int x;
    short kind;
    int spin;
};

static struct Game { uint32_t tick, score; } game;

static char fault[32], caption[32];
static struct Particle *shown, *cached;
// The compiler chooses their order, so the faults compute the index that reaches a neighbour.
static int left[4] = {1, 1, 1, 1}, prices[4] = {1, 2, 3, 4}, right[4] = {1, 1, 1, 1};

static bool has(const char *name) {
    return strcmp(fault, name) == 0;
}

SEPARATE static int index_of(const int *item, const int *array) {
    HIDE(item);
    volatile int index = (int)(((intptr_t)item - (intptr_t)array) / (intptr_t)sizeof *item);
    return index;
}

SEPARATE static uint32_t hash_bytes(const void *bytes, size_t size) {
    uint32_t hash = 0;
    for (size_t i = 0; i < size; i++) {
        hash = hash * 31 + ((const uint8_t *)bytes)[i]; // padding
    }
    return hash;
}

SEPARATE static uint32_t unset_member(void) {
    struct Particle *particle = malloc(sizeof *particle);
    particle->x = 1;
    HIDE(particle);
    uint32_t result = (uint32_t)particle->spin; // member
    HIDE(particle);
    free(particle);
    return result;
}

SEPARATE static uint32_t unset_tail(void) {
    uint32_t *grown = realloc(realloc(calloc(2, sizeof *grown), 40), 4000);
    HIDE(grown);
    uint32_t result = grown[5]; // tail
    HIDE(grown);
    free(grown);
    return result;
}

SEPARATE static uint32_t unset_local(void) {
    uint32_t bonus;
    HIDE(&bonus);
    return *(volatile uint32_t *)&bonus + 1; // local
}

SEPARATE static uint32_t unset_padding(void) {
    struct Particle key;
    key.x = key.spin = key.kind = 1;
    HIDE(&key);
    return hash_bytes(&key, sizeof key);
}

SEPARATE static uint32_t read_cached(void) {
    cached = cached ? cached : shown;
    return (uint32_t)cached->x; // cached
}

SEPARATE static uint32_t read_reused(void) {
    struct Particle *old = calloc(1, sizeof *old);
    HIDE(old);
    free(old);
    struct Particle *fresh = malloc(sizeof *fresh);
    fresh->x = left[0];
    HIDE(fresh);
    uint32_t result = (uint32_t)old->x; // reused
    HIDE(old);
    free(fresh);
    return result;
}

SEPARATE static void write_before_block(void) {
    volatile int first = -4;
    int *row = calloc(4, sizeof *row);
    row[first] = 0; // underrun
    HIDE(row);
    free(row);
}

SEPARATE static uint32_t read_price(int index) {
    return (uint32_t)prices[index]; // neighbour
}

SEPARATE static void set_price(int index, int price) {
    prices[index] = price; // overwrite
}

// This is correct, although its first address is that of the next variable.
SEPARATE static uint32_t sum_backwards(int count) {
    uint32_t sum = 0;
    for (const int *end = left + 4; count > 0; count--) {
        sum += (uint32_t)end[-count]; // backwards
    }
    return sum;
}

SEPARATE static void pad_name(volatile char *name, size_t size) {
    for (size_t i = 0; i < size; i++) {
        name[i] = 'x'; // smash
    }
}

SEPARATE static void smash_stack(size_t size) {
    char name[8];
    pad_name(name, size);
    HIDE(name);
}

static uint32_t bite(void) {
    volatile int count = 4;
    if (has("underrun")) {
        write_before_block();
    } else if (has("smash")) {
        smash_stack(16 * (size_t)count);
    }
    return has("member")      ? unset_member()
           : has("tail")      ? unset_tail()
           : has("local")     ? unset_local()
           : has("padding")   ? unset_padding()
           : has("reused")    ? read_reused()
           : has("neighbour") ? read_price(index_of(left, prices))
           : has("overwrite") ? (uint32_t)right[1]
           : has("backwards") ? sum_backwards(count)
                              : 0;
}

static void *create(const rtk_setup *setup) {
    strncpy(fault, rtk_host_option(setup->host, "fault", ""), sizeof fault - 1);
    shown = calloc(1, sizeof *shown);
    cached = NULL;
    return memset(&game, 0, sizeof game);
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    (void)instance, (void)present;
    game.score += *(const uint8_t *)inputs + read_price(1) + (has("cached") ? read_cached() : 0);
    game.score += ++game.tick == LATE ? bite() : 0;
}

static void frame(void *instance, int player, float seconds) {
    (void)instance, (void)player, (void)seconds;
    snprintf(caption, sizeof caption, "%u", game.score);
    left[0]++;
    HIDE(right);
    if (has("overwrite")) {
        set_price(0, 1);
        set_price(index_of(&right[1], prices), 9);
    }
}

static size_t save(void *instance, void *buffer, size_t capacity) {
    if (capacity >= sizeof game) {
        memcpy(buffer, instance, sizeof game);
    }
    return sizeof game;
}

static bool load(void *instance, const void *buffer, size_t size) {
    if (has("cached")) {
        struct Particle *rebuilt = calloc(1, sizeof *rebuilt);
        free(shown);
        shown = rebuilt;
    }
    return memcpy(instance, buffer, size);
}

const rtk_adapter *retick_adapter(void) {
    static const rtk_adapter adapter = {.struct_size = sizeof adapter,
                                        .name = "attic",
                                        .max_players = 2,
                                        .input_size = 1,
                                        .create = create,
                                        .advance = advance,
                                        .save = save,
                                        .load = load,
                                        .frame = frame,
                                        .state_type = "struct Game"};
    return &adapter;
}
