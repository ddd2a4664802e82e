// An adapter's game with many faults, of which the option "fault" switches one on. Whichever it is,
// the game also keeps a profile, a sound queue and sparks that never reach the simulation.
#include <retick/adapter.h>

#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define OPAQUE __attribute__((noinline))

enum {
    SHIPS = 2,
    LATE = 40, // the tick from which faults bite
};

typedef struct ship {
    float x, speed;
} ship;

typedef struct state {
    int tick, score;
    ship ships[SHIPS];
} state;

typedef struct game {
    state now;
    int cooldown; // not saved
    int *table, *other_table, *deep;
} game;

static rtk_host *host;
static char fault[32];
static volatile long profile_ns, sounds, sparks;

static int streak;
static _Thread_local int combo;
static int charge, discharge;
static volatile struct {
    int limit;
    struct {
        int age, warmth;
    } contacts[3];
} solver;
static long created_ns;
static float frame_length;
static int viewer, games_played;

static bool has(const char *name) {
    return strcmp(fault, name) == 0;
}

static long now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void *create(const rtk_setup *setup) {
    host = setup->host;
    strncpy(fault, rtk_host_option(host, "fault", ""), sizeof fault - 1);
    game *self = calloc(1, sizeof *self);
    self->table = malloc(4 * sizeof(int));
    self->other_table = malloc(4 * sizeof(int));
    self->deep = calloc(1, sizeof(int));
    if (has("seeded-rand") || has("seeded-by-time")) {
        srand(has("seeded-rand") ? 7 : (unsigned)time(NULL));
    }
    games_played++;
    created_ns = now_ns();
    return self;
}

static void destroy(void *instance) {
    game *self = instance;
    free(self->deep);
    free(self->table);
    free(self->other_table);
    free(self);
}

OPAQUE static void leave_address(const game *self) {
    uintptr_t litter[32];
    for (int i = 0; i < 32; i++) {
        litter[i] = (uintptr_t)self;
    }
    __asm__ volatile("" : : "r"(litter) : "memory");
}

// Called through a pointer, so that no optimizer sees what it is given.
static int read_third(int *numbers) {
    return numbers[2] % 1000;
}

static int (*volatile third_of)(int *numbers) = read_third;

OPAQUE static int read_unset(void) {
    int unset[16];
    return third_of(unset);
}

// Far below what earlier calls have used.
OPAQUE static int read_deep_unset(void) {
    int unset[512];
    return third_of(unset);
}

static int hidden_state(game *self, int push) {
    if (has("static") || has("static-and-frames")) {
        return streak += push;
    }
    if (has("thread-local")) {
        return combo += push;
    }
    if (has("pair")) {
        charge += push;
        discharge += 1000;
        return charge + discharge;
    }
    if (has("member")) {
        solver.limit = 5;
        return solver.contacts[1].warmth += push;
    }
    if (has("heap-state")) {
        return *self->deep += push;
    }
    return has("instance") ? self->cooldown += push : 0;
}

static int machine_trait(game *self) {
    if (has("leftover")) {
        leave_address(self);
        return read_unset();
    }
    if (has("stopwatch")) {
        return (int)((now_ns() - created_ns) / 1000000);
    }
    if (has("kernel-entropy")) {
        unsigned bits = 0;
        FILE *source = fopen("/proc/sys/kernel/random/uuid", "r");
        if (!source || fscanf(source, "%x", &bits) != 1) {
            abort();
        }
        fclose(source);
        return (int)(bits % 1000003);
    }
    if (has("cycles")) {
        return (int)(__builtin_ia32_rdtsc() % 1000003);
    }
    if (has("rand") || has("seeded-rand") || has("seeded-by-time")) {
        return rand() % 1000;
    }
    return has("heap-fill")    ? self->table[1] % 1000
           : has("stack-fill") ? read_deep_unset()
           : has("order")      ? self->table < self->other_table
           : has("pointer")    ? (int)((uintptr_t)&streak >> 12) % 1000
           : has("clock")      ? (int)(time(NULL) % 1000)
           : has("pid")        ? getpid() % 1000
                               : 0;
}

static int presented(void) {
    return has("frame-length") || has("frame-clock") ? (int)(frame_length * 1e5f)
           : has("viewer")                           ? viewer
           : has("is-replay")                        ? rtk_host_is_replay(host)
           : has("past")                             ? games_played
                                                     : 0;
}

static void break_down(game *self) {
    volatile int *volatile nowhere = NULL;
    static int last_tick;
    bool went_back = last_tick >= self->now.tick;
    last_tick = self->now.tick;
    if (has("crash") || (has("crash-on-rollback") && went_back) ||
        (has("crash-on-fill") && self->table[0])) {
        *nowhere = 1;
    }
    if (has("crash-on-any-fill")) {
        **(volatile int *volatile *)self->table = 1;
    }
    for (bool spins = has("hang-on-rollback") && went_back; spins;) {
        sounds++;
    }
    rtk_host_require(host, !has("require-on-fill") || self->table[0] == 0, "the table is clear");
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    game *self = instance;
    state *now = &self->now;
    const uint8_t *buttons = inputs;
    long began_ns = now_ns();
    now->tick++;
    rtk_host_phase(host, "Steer");
    for (int i = 0; i < SHIPS; i++) {
        now->ships[i].speed = present >> i & 1 ? (float)(buttons[i] % 7) / 7 : 0;
    }
    rtk_host_phase(host, "Score");
    int bonus = hidden_state(self, 1 + buttons[0] % 3);
    if (now->tick >= LATE) {
        now->score = (now->score + bonus + machine_trait(self) + presented()) % 1000003;
        break_down(self);
    }
    rtk_host_phase(host, "Move");
    for (int i = 0; i < SHIPS; i++) {
        now->ships[i].x = now->ships[i].x * 0.9f + now->ships[i].speed / 3;
    }
    if (now->tick == LATE && has("nan")) {
        now->ships[1].x = sqrtf(-1 - now->ships[1].speed);
    } else if (now->tick == LATE && has("assigned-nan")) {
        now->ships[1].x = NAN;
    }
    sounds += !rtk_host_is_replay(host);
    profile_ns += now_ns() - began_ns;
}

static size_t save(void *instance, void *buffer, size_t capacity) {
    if (capacity >= sizeof(state)) {
        memcpy(buffer, &((game *)instance)->now, sizeof(state));
    }
    return sizeof(state);
}

static bool load(void *instance, const void *buffer, size_t size) {
    game *self = instance;
    float x = self->now.ships[0].x;
    if (has("crash-in-load")) {
        abort();
    }
    memcpy(&self->now, buffer, size);
    self->now.ships[0].x = has("not-loaded") ? x : self->now.ships[0].x;
    return true;
}

static void describe(void *instance, rtk_visitor *visitor) {
    const state *now = &((game *)instance)->now;
    rtk_visit_int(visitor, "tick", now->tick);
    for (int i = 0; i < SHIPS; i++) {
        rtk_visit_enter(visitor, "ships", i);
        rtk_visit_float(visitor, "x", now->ships[i].x);
        rtk_visit_float(visitor, "speed", now->ships[i].speed);
        rtk_visit_leave(visitor);
    }
    rtk_visit_int(visitor, "score", now->score);
}

static void frame(void *instance, int local_player, float dt) {
    game *self = instance;
    sparks += rand() % 3;
    frame_length = has("frame-clock") ? (float)(now_ns() % 1000003) / 1e6f : dt;
    viewer = local_player + 1;
    streak += has("static-and-frames");
    if (has("frame-write")) {
        self->now.score |= 1;
    }
    if (has("rounding")) {
        fesetround(FE_UPWARD);
    }
}

const rtk_adapter *retick_adapter(void) {
    static const rtk_adapter adapter = {.struct_size = sizeof adapter,
                                        .name = "orbit",
                                        .max_players = SHIPS,
                                        .input_size = 1,
                                        .create = create,
                                        .destroy = destroy,
                                        .advance = advance,
                                        .save = save,
                                        .load = load,
                                        .describe = describe,
                                        .frame = frame};
    return &adapter;
}
