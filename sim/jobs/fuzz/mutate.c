// The edits that turn one list of moves into the next.
#include "fuzz/mutate.h"

#include "fuzz/sample_move.h"

#include <string.h>

enum {
    MOST_STACKED_EDITS = 4,
    MOST_REPEATS = 8,
    OVERHEAD_TICKS = 50, // what starting and ending a machine costs
    LEAST_COSTED_MACHINES = 3,
};

typedef struct mutator {
    const input_grammar *grammar;
    move_list *list;
    const move_list *donor;
    rtk_random *random;
} mutator;

typedef struct move_range {
    size_t start, count;
} move_range;

// A list mostly reaches its new coverage near its end, so positions there are preferred.
static size_t sample_position(rtk_random *random, size_t count) {
    size_t back = rtk_random_below(random, (uint32_t)count);
    return count - 1 - (one_in(random, 2) ? back : back % 2);
}

static move_range sample_range(rtk_random *random, size_t count) {
    size_t start = rtk_random_below(random, (uint32_t)count);
    uint32_t most = one_in(random, 2) ? 1 : (uint32_t)(count - start);
    return (move_range){start, random_between(random, 1, most)};
}

static void insert(move_list *list, size_t at, move added) {
    if (list->count < MOST_MOVES) {
        memmove(&list->moves[at + 1], &list->moves[at], (list->count++ - at) * sizeof(move));
        list->moves[at] = added;
    }
}

void trim_moves(move_list *list, rtk_random *random) {
    if (list->count == 0) {
        return;
    }
    move_range cut = sample_range(random, list->count);
    uint32_t choice = random_between(random, 0, 5);
    if (choice == 0) {
        for (size_t i = cut.start; i < cut.start + cut.count; i++) {
            list->moves[i].wait_ticks = (uint8_t)((list->moves[i].wait_ticks + 1) / 2);
        }
        return;
    }
    cut.count = choice < 3 ? list->count - cut.start : cut.count;
    list->count -= cut.count;
    memmove(&list->moves[cut.start], &list->moves[cut.start + cut.count],
            (list->count - cut.start) * sizeof(move));
}

// Starting a run costs as much as many moves, so several are added at once. The machine that made
// the previous move is the likeliest to be in the middle of something.
static void add_moves(const mutator *self) {
    static const uint32_t most_added[] = {1, 1, 2, 4, 4, 8, 8, 16};
    move_list *list = self->list;
    size_t at =
        one_in(self->random, 2) ? list->count : sample_position(self->random, list->count + 1);
    uint32_t most = PICK(self->random, most_added);
    bool keeps_machine = at > 0 && one_in(self->random, 2);
    for (uint32_t left = random_between(self->random, 1, most); left > 0 && at < MOST_MOVES;
         left--) {
        move added = sample_move(self->grammar, self->random);
        added.machine = keeps_machine ? list->moves[at - 1].machine : added.machine;
        insert(list, at++, added);
    }
}

// Some states take seconds of play by everyone, with no new coverage on the way.
static void add_long_play(const mutator *self) {
    uint32_t most_wait = 4U << random_between(self->random, 0, 3);
    for (uint32_t left = random_between(self->random, 16, 64); left > 0; left--) {
        move added = sample_move(self->grammar, self->random);
        added.wait_ticks = (uint8_t)random_between(self->random, 0, most_wait);
        insert(self->list, self->list->count, added);
    }
}

// Adds copies of a move that differ from it in a field or two.
static void add_variations(const mutator *self) {
    move_list *list = self->list;
    size_t at = sample_position(self->random, list->count);
    move model = list->moves[at];
    for (uint32_t left = random_between(self->random, 1, 4); left > 0 && at + 1 < MOST_MOVES;
         left--) {
        resample_move_detail(self->grammar, &model, self->random);
        insert(list, ++at, model);
    }
}

static void change_field(const mutator *self) {
    resample_move_detail(self->grammar,
                         &self->list->moves[sample_position(self->random, self->list->count)],
                         self->random);
}

static void change_wait(const mutator *self) {
    move *step = &self->list->moves[sample_position(self->random, self->list->count)];
    step->wait_ticks = sample_wait(self->random);
}

static void change_machine(const mutator *self) {
    move_range part = sample_range(self->random, self->list->count);
    for (size_t i = part.start; i < part.start + part.count; i++) {
        self->list->moves[i].machine++;
    }
}

static void repeat(const mutator *self) {
    move_list *list = self->list;
    move_range part = sample_range(self->random, list->count);
    uint32_t times = one_in(self->random, 2) ? 1 : random_between(self->random, 1, MOST_REPEATS);
    uint8_t machine_offset = one_in(self->random, 3);
    size_t end = part.start + part.count;
    for (size_t i = 0; i < times * part.count && end + i < MOST_MOVES; i++) {
        move again = list->moves[part.start + i];
        again.machine = (uint8_t)(again.machine + machine_offset);
        insert(list, end + i, again);
    }
}

// Makes two machines do the same thing at once, so that each mispredicts the other.
static void race(const mutator *self) {
    size_t at = sample_position(self->random, self->list->count);
    move rival = self->list->moves[at];
    rival.machine++;
    rival.wait_ticks = (uint8_t)random_between(self->random, 0, 2);
    if (one_in(self->random, 2)) {
        resample_move_detail(self->grammar, &rival, self->random);
    }
    insert(self->list, at, rival);
}

static void swap(const mutator *self) {
    move *moves = self->list->moves;
    size_t first = sample_position(self->random, self->list->count);
    size_t second = sample_position(self->random, self->list->count);
    move held = moves[first];
    moves[first] = moves[second];
    moves[second] = held;
}

static void splice(const mutator *self) {
    if (self->donor->count == 0) {
        return;
    }
    move_range part = one_in(self->random, 2) ? (move_range){0, self->donor->count}
                                              : sample_range(self->random, self->donor->count);
    size_t at = sample_position(self->random, self->list->count + 1);
    for (size_t i = 0; i < part.count && at + i < MOST_MOVES; i++) {
        insert(self->list, at + i, self->donor->moves[part.start + i]);
    }
}

static void trim(const mutator *self) {
    trim_moves(self->list, self->random);
}

static void change_opening(const mutator *self) {
    move_list *list = self->list;
    uint8_t any = (uint8_t)rtk_random_bits(self->random);
    switch (random_between(self->random, 0, 5)) {
    case 0: list->seed = (uint32_t)rtk_random_below(self->random, INT32_MAX); break;
    case 1: list->players = one_in(self->random, 2) ? any % 2 : any; break;
    case 2: list->latecomers = any; break;
    case 3: list->delay = any; break;
    default: list->flags ^= (uint8_t)(1U << any % OPENING_FLAG_COUNT); break;
    }
}

void mutate_moves(const input_grammar *grammar, move_list *list, const move_list *donor,
                  rtk_random *random) {
    static const struct {
        void (*apply)(const mutator *self);
        uint32_t weight;
    } edits[] = {
        {add_moves, 30},      {add_long_play, 2}, {change_opening, 8}, {splice, 6},
        {add_variations, 12}, {change_field, 16}, {change_wait, 5},    {change_machine, 3},
        {repeat, 6},          {race, 4},          {swap, 2},           {trim, 8},
    };
    const uint32_t need_no_move = 4; // the first edits also work on an empty list
    const mutator self = {grammar, list, donor, random};
    for (int done = 0; done == 0 || (done < MOST_STACKED_EDITS && one_in(random, 3)); done++) {
        size_t chosen = 0;
        for (uint32_t i = 0, total = 0; i < (list->count ? RTK_COUNT_(edits) : need_no_move); i++) {
            total += edits[i].weight;
            chosen = rtk_random_below(random, total) < edits[i].weight ? i : chosen;
        }
        edits[chosen].apply(&self);
    }
}

// One player would be cheaper than two, but would never mispredict, so a minimum of machines is
// charged. A shorter delay mustn't count as cheaper either, so frames count only if there are far
// more than usual, as after a host migration.
uint64_t cost_of_moves(const move_list *list, const run_figures *figures) {
    uint64_t ticks = OVERHEAD_TICKS;
    for (size_t i = 0; i < list->count; i++) {
        ticks += list->moves[i].wait_ticks + 1U;
    }
    uint64_t machines = figures->machines;
    uint64_t cost = ticks * (machines > LEAST_COSTED_MACHINES ? machines : LEAST_COSTED_MACHINES);
    return figures->frames > 2 * cost ? figures->frames : cost;
}
