// Makes a copy's logged calls again, and reads its state before frames, before ticks and after
// them.
#include "savediff/live_samples.h"

#include "base/digest.h"
#include "base/heartbeat.h"
#include "game/lockstep.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    DESCRIPTORS = 1024,
    SPARE_DESCRIPTORS = 3,
};

#define LOWEST_MAPPED_ADDRESS UINT64_C(0x550000000000)

typedef struct player {
    const live_replay *replay;
    sandbox *box;
    adapter_copy *copy;
    const logged_instance *instance;
    size_t next_call, age;
    bool has_run_frames;
    uint64_t checksums[2]; // the latest of `hash` and of `describe`
    bool was_open[DESCRIPTORS];
    int spares[SPARE_DESCRIPTORS];
    sampled_values *collected;
} player;

// ---- Playing

static bool is_healthy(const player *self) {
    return self->copy && !sandbox_last_fault(self->box);
}

static const logged_call *peek(const player *self) {
    return is_healthy(self) && self->next_call < self->instance->calls.count
               ? &self->instance->calls.items[self->next_call]
               : NULL;
}

static void make_call(player *self) {
    const logged_call *call = &self->instance->calls.items[self->next_call++];
    const uint8_t *inputs = self->instance->inputs.data;
    if (call->kind == CALL_ADVANCE) {
        inputs = inputs ? inputs + self->age * self->instance->copy->input_bytes : NULL;
        self->age++;
    }
    self->has_run_frames |= call->kind == CALL_FRAME;
    replica_clock clock = self->replay->clock;
    sandbox_set_time(self->box,
                     clock.tick_us ? clock.start_us + self->age * clock.tick_us : call->now_us);
    heartbeat();
    uint64_t result = lockstep_call(self->copy, call, inputs);
    if (call->kind == CALL_HASH || call->kind == CALL_DESCRIBE) {
        self->checksums[call->kind == CALL_DESCRIBE] = result;
    }
}

static void begin_instance(player *self, const logged_instance *instance) {
    self->instance = instance;
    self->next_call = self->age = 0;
    if (peek(self)) {
        make_call(self);
    }
}

static bool is_open(int descriptor) {
    return fcntl(descriptor, F_GETFD) != -1;
}

// It stops just after `create`.
static void open_player(player *self, const live_replay *replay) {
    *self = (player){.replay = replay};
    for (int i = 0; i < SPARE_DESCRIPTORS; i++) {
        self->spares[i] = replay->has_other_descriptors ? dup(STDERR_FILENO) : -1;
    }
    char *error = NULL;
    self->box = sandbox_create(replay->log->image, &replay->environment, &error);
    self->copy = self->box
                     ? adapter_open(replay->log->image, self->box, &replay->log->options, &error)
                     : NULL;
    free(error);
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++) {
        self->was_open[descriptor] = is_open(descriptor);
    }
    for (size_t i = 0; i < replay->instance->number; i++) {
        for (begin_instance(self, replay->instance->copy->instances.items[i]); peek(self);) {
            make_call(self);
        }
    }
    begin_instance(self, replay->instance);
}

static void close_player(const player *self) {
    adapter_close(self->copy);
    sandbox_destroy(self->box);
    for (int i = 0; i < SPARE_DESCRIPTORS && self->spares[i] >= 0; i++) {
        close(self->spares[i]);
    }
}

// It stops just after that age's tick. False if the game didn't get there.
static bool play_to(player *self, size_t age) {
    while (self->age < age && peek(self)) {
        make_call(self);
    }
    return self->age == age && is_healthy(self) && lockstep_state(self->copy);
}

// Makes calls while they are of this kind or of a later one that keeps the instance. Returns
// whether it made any.
static bool play_calls_from(player *self, call_kind lowest) {
    size_t first = self->next_call;
    while (peek(self) && peek(self)->kind >= lowest && peek(self)->kind != CALL_DESTROY) {
        make_call(self);
    }
    return self->next_call > first;
}

// ---- Digests

typedef struct digesting {
    value_groups *groups;
    int side;
    size_t count;
} digesting;

static void add_to_digest(void *context, const state_value *value) {
    digesting *self = context;
    self->count++;
    if (value->is_ignored) {
        return;
    }
    value_groups *groups = self->groups;
    size_t number = word_map_get(&groups->by_id, value->group_id);
    if (!number) {
        *ARRAY_PUSH(&groups->all) = (value_group){must_copy(value->group), .kind = value->kind};
        number = groups->all.count;
        word_map_set(&groups->by_id, value->group_id, number);
    }
    uint64_t term = digest_number(value->key, value->bits);
    groups->all.items[number - 1].digests[self->side] += term;
    groups->all.items[number - 1].counts[self->side]++;
    groups->bucket_digests[self->side][value->key % VALUE_BUCKETS] += term;
}

size_t live_digest_groups(const live_replay *replay, size_t age, int side) {
    for (size_t i = 0; i < replay->groups->all.count; i++) {
        value_group *group = &replay->groups->all.items[i];
        group->digests[side] = 0;
        group->counts[side] = group->rule == RULE_IGNORED ? group->counts[side] : 0;
    }
    memset(replay->groups->bucket_digests[side], 0, sizeof replay->groups->bucket_digests[side]);
    digesting sum = {replay->groups, side, 0};
    player self;
    open_player(&self, replay);
    if (play_to(&self, age)) {
        live_state_each_value(lockstep_state(self.copy),
                              (value_visitor){add_to_digest, .context = &sum});
    }
    close_player(&self);
    return sum.count;
}

// ---- Samples

int sampled_value_order(const void *left, const void *right) {
    const sampled_value *a = left, *b = right;
    uint64_t ours = (uint64_t)a->group << 32 | a->age, theirs = (uint64_t)b->group << 32 | b->age;
    return ours != theirs ? (ours > theirs) - (ours < theirs)
                          : (a->key > b->key) - (a->key < b->key);
}

// Items of an unordered container may share a key.
static int total_order(const void *left, const void *right) {
    const sampled_value *a = left, *b = right;
    int order = sampled_value_order(a, b);
    return order ? order : (a->bits > b->bits) - (a->bits < b->bits);
}

static void sort_values(const sampled_values *values) {
    if (values->count) {
        qsort(values->items, values->count, sizeof *values->items, total_order);
    }
}

// Without debug information, a FILE pointer or a thread's handle is just a number.
static bool is_host_address(uint64_t number) {
    extern char end; // of this program's variables, where its heap begins
    bool is_on_heap =
        number >= (uintptr_t)&end && number < (uintptr_t)sbrk(0) && number % MALLOC_ALIGNMENT == 0;
    return is_on_heap || (number >= LOWEST_MAPPED_ADDRESS && number >> 47 == 0);
}

static bool is_local(const player *self, const state_value *value) {
    if (value->kind != STATE_INTEGER || value->size < sizeof(uint32_t)) {
        return value->is_dangling;
    }
    return value->bits < DESCRIPTORS ? !self->was_open[value->bits] && is_open((int)value->bits)
                                     : is_host_address(value->bits);
}

static bool is_group_sampled(void *context, uint64_t group_id) {
    const value_groups *groups = ((const player *)context)->replay->groups;
    size_t number = word_map_get(&groups->by_id, group_id);
    return number && groups->all.items[number - 1].is_sampled;
}

static void collect_value(void *context, const state_value *value) {
    player *self = context;
    const value_groups *groups = self->replay->groups;
    size_t number = groups->is_bucket_skipped[value->key % VALUE_BUCKETS]
                        ? 0
                        : word_map_get(&groups->by_id, value->group_id);
    if (number && groups->all.items[number - 1].is_sampled) {
        *ARRAY_PUSH(self->collected) = (sampled_value){value->key,
                                                       value->bits,
                                                       value->content,
                                                       .group = (uint32_t)number - 1,
                                                       .size = value->size,
                                                       .is_length = value->kind == STATE_LENGTH,
                                                       .is_local = is_local(self, value)};
    }
}

static void collect(player *self, sampled_values *values) {
    values->count = 0;
    self->collected = values;
    if (is_healthy(self)) {
        live_state_each_value(lockstep_state(self->copy),
                              (value_visitor){collect_value, is_group_sampled, self});
    }
    sort_values(values);
}

static const sampled_value *find_value(const sampled_values *values, const sampled_value *wanted,
                                       int (*order)(const void *, const void *)) {
    return values->count ? bsearch(wanted, values->items, values->count, sizeof *wanted, order)
                         : NULL;
}

static void note_frames(value_group *groups, const sampled_values *before,
                        const sampled_values *after) {
    for (size_t i = 0; i < after->count; i++) {
        const sampled_value *now = &after->items[i];
        if (find_value(before, now, total_order)) {
            continue;
        }
        const sampled_value *old = find_value(before, now, sampled_value_order);
        value_group *group = &groups[now->group];
        bool is_shortened = group->kind == STATE_LENGTH && old && now->bits < old->bits;
        group->is_changed_by_frames = true;
        group->is_more_than_drained |= now->bits != 0 && !is_shortened;
    }
}

// Leaves `before` with the state that the age's tick began with. False if the game fails.
static bool play_tick(player *self, size_t age, sampled_values *before, sampled_values *spare) {
    before->count = 0;
    if (age > 0 && play_to(self, age - 1)) {
        collect(self, before);
        if (play_calls_from(self, CALL_FRAME)) {
            sampled_values old = *before;
            collect(self, spare);
            note_frames(self->replay->groups->all.items, &old, spare);
            *before = *spare;
            *spare = old;
        }
    }
    return play_to(self, age);
}

static void keep_age(const player *self, const sampled_values *before, const sampled_values *now,
                     sampled_values *kept) {
    for (size_t i = 0; i < now->count; i++) {
        sampled_value value = now->items[i];
        const sampled_value *old = find_value(before, &value, total_order);
        value.is_written = !old;
        value.age = (uint32_t)self->age;
        self->replay->groups->all.items[value.group].is_written_by_ticks |=
            value.is_written && self->age > 0;
        self->replay->groups->all.items[value.group].holds_state |=
            value.is_length && !self->has_run_frames && old && old->content != value.content;
        *ARRAY_PUSH(kept) = value;
    }
}

// The calls that read a tick's result come straight after it.
static void note_checksum(player *self, live_samples *samples) {
    if (play_calls_from(self, CALL_HASH)) {
        word_map_set(&samples->checksums, self->age,
                     digest_bytes(1, self->checksums, sizeof self->checksums) | 1);
    }
}

live_samples live_sample(const live_replay *replay, const age_list *ages) {
    live_samples samples = {0};
    sampled_values before = {0}, now = {0};
    player self;
    open_player(&self, replay);
    for (size_t i = 0; i < ages->count && play_tick(&self, ages->items[i], &before, &now); i++) {
        collect(&self, &now);
        keep_age(&self, &before, &now, &samples.values);
        note_checksum(&self, &samples);
    }
    samples.reads_clock = self.box && sandbox_get_usage(self.box, SANDBOX_SOURCE_CLOCK).count;
    samples.regions = self.box ? sandbox_get_regions(self.box) : samples.regions;
    close_player(&self);
    sort_values(&samples.values);
    free(before.items);
    free(now.items);
    return samples;
}
