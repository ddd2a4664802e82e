// Measures a dynamic list against a fixed one, in a match with no network.
#include "base/memory.h"
#include "bench/measures.h"

#include <retick/match.h>
#include <retick/retick.h>

enum {
    MOST_ITEMS = 100000
};

typedef struct {
    uint32_t total;
    RTK_DYN_LIST(uint32_t) numbers;
} Dynamic;
RTK_SINGLETON(Dynamic, RTK_FIELD(total), RTK_DYN_LIST_FIELD(numbers));

typedef struct {
    uint32_t total;
    RTK_LIST(uint32_t, MOST_ITEMS) numbers;
} Fixed;
RTK_SINGLETON(Fixed, RTK_FIELD(total), RTK_LIST_FIELD(numbers));

typedef enum list_job {
    REFILL,
    COUNT_TICKS,
    CHANGE_ONE,
    ADD_UP,
} list_job;

typedef struct list_match {
    bool is_dynamic;
    uint32_t items;
    list_job job;
    rtk_game *game;
    rtk_match *match;
    const rtk_world *snapshot;
    uint32_t tick;
} list_match;

static const list_match *running;

static void use_dynamic(rtk_tick *tick) {
    Dynamic *value = rtk_write(tick, Dynamic);
    uint32_t total = value->total + 1, items = running->items;
    if (running->job == REFILL) {
        value->numbers.count = 0;
        for (uint32_t i = 0; i < items; i++) {
            rtk_dyn_list_push(tick, &value->numbers, i);
        }
    } else if (running->job == CHANGE_ONE) {
        rtk_dyn_list_set(tick, &value->numbers, tick->number * 7919 % items, total);
    } else if (running->job == ADD_UP) {
        RTK_DYN_EACH(number, &value->numbers) {
            total += *number;
        }
    }
    value->total = total;
}

static void use_fixed(rtk_tick *tick) {
    Fixed *value = rtk_write(tick, Fixed);
    uint32_t total = value->total + 1, items = running->items;
    if (running->job == REFILL) {
        value->numbers.count = 0;
        for (uint32_t i = 0; i < items; i++) {
            rtk_list_push(&value->numbers, i);
        }
    } else if (running->job == CHANGE_ONE) {
        value->numbers.items[tick->number * 7919 % items] = total;
    } else if (running->job == ADD_UP) {
        for (uint32_t i = 0; i < value->numbers.count; i++) {
            total += value->numbers.items[i];
        }
    }
    value->total = total;
}

static void declare(rtk_game *game) {
    if (running->is_dynamic) {
        RTK_SYSTEM(game, use_dynamic, RTK_WRITE(Dynamic));
    } else {
        RTK_SYSTEM(game, use_fixed, RTK_WRITE(Fixed));
    }
}

static void run_tick(void *context) {
    list_match *self = context;
    running = self;
    if (rtk_match_step(self->match, &(rtk_record){sizeof(rtk_record), .tick = ++self->tick})) {
        bench_fail("a tick failed: %s", rtk_match_error(self->match));
    }
}

static void run_save_and_hash(void *context) {
    list_match *self = context;
    run_tick(self);
    rtk_world_release(self->snapshot);
    self->snapshot = rtk_match_snapshot(self->match);
    rtk_world_hash(self->snapshot);
}

static void open_match(list_match *self, list_job job) {
    running = self;
    if (rtk_game_build(&(rtk_build_desc){sizeof(rtk_build_desc), .declare = declare},
                       &self->game) ||
        rtk_match_create(&(rtk_match_desc){sizeof(rtk_match_desc), .game = self->game},
                         &self->match)) {
        bench_fail("the match didn't start: %s", rtk_game_error(self->game));
    }
    run_tick(self);
    self->job = job;
}

static void close_match(list_match *self) {
    rtk_world_release(self->snapshot);
    rtk_match_destroy(self->match);
    rtk_game_destroy(self->game);
    running = NULL;
}

static race_result race_lists(workload load, list_job job, list_match theirs) {
    list_match ours = {.is_dynamic = true, .items = load.entities};
    void (*step)(void *) = job == REFILL || job == ADD_UP ? run_tick : run_save_and_hash;
    open_match(&ours, job);
    open_match(&theirs, job);
    race_result rates = race_briefly(load, (contender){step, &ours}, (contender){step, &theirs});
    close_match(&ours);
    close_match(&theirs);
    return rates;
}

static figure against_fixed(workload load, list_job job) {
    race_result rates = race_lists(load, job, (list_match){.items = load.entities});
    return (figure){rates.ratio, must_format("%.1f microseconds a tick, and %.1f with a fixed list",
                                             1e6 / rates.ours, 1e6 / rates.theirs)};
}

figure measure_list_change(workload load) {
    return against_fixed(load, CHANGE_ONE);
}

figure measure_list_loop(workload load) {
    return against_fixed(load, ADD_UP);
}

figure measure_list_pushes(workload load) {
    return against_fixed(load, REFILL);
}

figure measure_unchanged_list_growth(workload load) {
    race_result rates = race_lists(load, COUNT_TICKS, (list_match){.is_dynamic = true, .items = 1});
    return (figure){1 / rates.ratio, must_format("%.2f and %.2f microseconds a tick",
                                                 1e6 / rates.theirs, 1e6 / rates.ours)};
}
