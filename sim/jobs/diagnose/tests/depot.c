// An adapter's game whose faults, chosen by the option "fault", lie in its use of the heap, in its
// callbacks' side effects and in slow calls. With TYPED it has a state_type, and no hash or
// describe.
#include <retick/adapter.h>

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define OPAQUE __attribute__((noinline))

// NOLINTBEGIN(clang-analyzer-*): the faults are the point

enum {
    LATE = 20, // the tick from which faults bite
    MIB = 1 << 20,
};

typedef struct stock {
    int tick, crates;
} stock;

typedef struct depot {
    stock now;
    int audits;
    int *ledger;
} depot;

static char fault[32];
static int saves, was_loaded;
static volatile struct { unsigned char shifts, checks; } rota;
static volatile unsigned short counts[3];
static void *volatile kept;

static bool has(const char *name) {
    return strcmp(fault, name) == 0;
}

static void *create(const rtk_setup *setup) {
    strncpy(fault, rtk_host_option(setup->host, "fault", ""), sizeof fault - 1);
    depot *self = calloc(1, sizeof *self);
    self->ledger = calloc(2, sizeof(int));
    saves = was_loaded = rota.shifts = rota.checks = counts[0] = counts[2] = 0;
    return self;
}

static void destroy(void *instance) {
    free(((depot *)instance)->ledger);
    free(instance);
}

OPAQUE static int *take_pallet(void) {
    int *pallet = malloc(24 * MIB);
    kept = pallet;
    return pallet;
}

// It asks for more in each tick than the leak does, and gives it back.
OPAQUE static bool sort_crates(void) {
    kept = malloc(60 * MIB);
    bool has_room = kept;
    free(kept);
    return has_room;
}

static void use_heap(stock *now) {
    if (has("leak-crash")) {
        *(volatile int *)take_pallet() = 1;
    } else if (has("leak-abort")) {
        take_pallet();
        if (!sort_crates()) {
            abort();
        }
    } else if (has("leak-desync")) {
        now->crates += take_pallet() != NULL;
    } else if (has("probe") || has("probe-and-crash")) {
        kept = malloc((size_t)2048 * MIB);
        free(kept);
        now->crates += has("probe-and-crash") ? 100 / (LATE - now->tick) : 0;
    } else if (has("huge") && now->tick == LATE) {
        kept = malloc((size_t)2048 * MIB);
        *(volatile int *)kept = 1;
    }
}

// By a system call, as the sandbox's own sleep takes no time.
static void sleep_really(long milliseconds) {
    struct timespec left = {.tv_nsec = milliseconds * 1000 * 1000};
    while (syscall(SYS_nanosleep, &left, &left) != 0) {
    }
}

static void break_down(const depot *self) {
    if (has("slow-or-hang")) {
        while (was_loaded) {
            pause();
        }
        sleep_really(280);
    } else if (has("load-damages") && self->ledger[1]) {
        abort();
    } else if (has("kills-itself")) {
        syscall(SYS_kill, syscall(SYS_getpid), SIGKILL);
    }
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    depot *self = instance;
    stock *now = &self->now;
    now->tick++;
    rota.shifts = counts[0] = (unsigned char)(now->tick % 100);
    now->crates += (present & 1 ? *(const uint8_t *)inputs : 0) + saves + self->audits +
                   *self->ledger + rota.checks + counts[2];
    use_heap(now);
    if (now->tick == LATE) {
        break_down(self);
    }
}

static size_t save(void *instance, void *buffer, size_t capacity) {
    depot *self = instance;
    if (capacity < sizeof(stock)) {
        return sizeof(stock);
    }
    self->now.crates += has("save-before");
    memcpy(buffer, &self->now, sizeof(stock));
    self->now.crates += has("save-after");
    self->now.crates &= has("save-rounds") ? ~7 : ~0;
    saves += has("save-global");
    self->audits += has("save-member");
    *self->ledger += has("save-heap");
    rota.checks += has("save-struct");
    counts[2] += has("save-array");
    return sizeof(stock);
}

static bool load(void *instance, const void *buffer, size_t size) {
    depot *self = instance;
    was_loaded = has("slow-or-hang");
    self->ledger[1] = 1;
    memcpy(&self->now, buffer, size);
    return true;
}

#ifndef TYPED
static uint64_t hash(void *instance) {
    depot *self = instance;
    self->audits += has("hash-member");
    return (uint64_t)self->now.tick << 32 | (uint32_t)self->now.crates;
}

static void describe(void *instance, rtk_visitor *visitor) {
    const stock *now = &((depot *)instance)->now;
    saves += has("describe-global");
    rtk_visit_int(visitor, "tick", now->tick);
    rtk_visit_int(visitor, "crates", now->crates);
}
#endif

const rtk_adapter *retick_adapter(void) {
    static const rtk_adapter adapter = {.struct_size = sizeof adapter,
                                        .name = "depot",
                                        .max_players = 2,
                                        .input_size = 1,
                                        .create = create,
                                        .destroy = destroy,
                                        .advance = advance,
                                        .save = save,
                                        .load = load,
#ifdef TYPED
                                        .state_type = "stock"
#else
                                        .hash = hash,
                                        .describe = describe
#endif
    };
    return &adapter;
}

// NOLINTEND(clang-analyzer-*)
