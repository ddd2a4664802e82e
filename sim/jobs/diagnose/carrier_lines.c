// Watches the carriers' bytes by page protection. That is slow, so it covers only the steps that
// matter: a first replay finds the step that last changed each carrier, and a second watches it.
#include "diagnose/carrier_lines.h"

#include "base/digest.h"
#include "sandbox/watch.h"

#include <string.h>

enum {
    MAX_FAULTS = 50 * 1000, // for one watch
    SAMPLED_BYTES = 256,
};

// A watcher is called before the write, so only the next call shows whether it changed anything.
typedef struct seen_write {
    carrier_write write;
    sandbox_backtrace place;
    uint64_t value_before;
} seen_write;

typedef struct tracing {
    carriers *list;
    run_pair *pair;
    size_t count;                    // of the carriers that are traced
    size_t watched[TRACED_CARRIERS]; // the carrier of each range
    sandbox_backtrace places[TRACED_CARRIERS];
    bool is_done[TRACED_CARRIERS];
    size_t failure;
    bool is_complete; // the watch didn't run out of faults, so it missed no write
    seen_write latest[TRACED_CARRIERS];
} tracing;

static tracing tracing_for(carriers *list, run_pair *pair) {
    tracing self = {list, .pair = pair};
    while (self.count < list->count && self.count < TRACED_CARRIERS &&
           !list->items[self.count].is_later) {
        self.count++;
    }
    return self;
}

static bool is_in_image(sandbox_span bytes) {
    return sandbox_owner_of(bytes.start).region == SANDBOX_REGION_IMAGE;
}

// Another block may have its address at another time.
static bool exists(const tracing *self, size_t index) {
    const carrier *each = &self->list->items[index];
    const run_pair *pair = self->pair;
    sandbox_span bytes = each->bytes[pair->kind];
    if (is_in_image(bytes)) {
        return sandbox_is_variable_memory(pair->run.box, bytes);
    }
    sandbox_blocks blocks = sandbox_get_blocks(pair->run.box);
    const sandbox_block *block = sandbox_block_at(&blocks, bytes.start);
    return block && block->is_live && block->serial == each->serials[pair->kind];
}

static void watch(tracing *self, const bool *is_wanted, bool only_writes,
                  sandbox_access_watcher *watcher) {
    sandbox_span ranges[TRACED_CARRIERS];
    size_t count = 0;
    for (size_t i = 0; i < self->count; i++) {
        if (is_wanted[i]) {
            self->watched[count] = i;
            ranges[count++] = self->list->items[i].bytes[self->pair->kind];
        }
    }
    if (count) {
        sandbox_watch(self->pair->run.box,
                      &(sandbox_watch_desc){ranges, count, only_writes, .includes_hooks = true,
                                            MAX_FAULTS, watcher, self});
    }
}

// ---- Reads

// A snapshot reads all that is saved. A value that was overwritten is no longer the carrier's.
static void note_read(void *context, const sandbox_access *access) {
    tracing *self = context;
    const runner *run = &self->pair->run;
    size_t index = self->watched[access->range], done = 0;
    if (self->is_done[index] || is_read_callback(run->code)) {
        return;
    }
    self->is_done[index] = access->reads || !self->list->items[index].is_container;
    if (access->reads) {
        self->places[index] = *sandbox_access_backtrace();
    }
    while (done < self->count && self->is_done[done]) {
        done++;
    }
    if (done == self->count) {
        sandbox_unwatch();
    }
}

static void watch_reads(void *context) {
    tracing *self = context;
    bool is_wanted[TRACED_CARRIERS];
    for (size_t i = 0; i < self->count; i++) {
        is_wanted[i] = !*self->list->items[i].read_at && exists(self, i);
        self->is_done[i] = !is_wanted[i];
    }
    watch(self, is_wanted, false, note_read);
}

typedef struct read_places {
    char items[TRACED_CARRIERS][NAME_TEXT_BYTES];
} read_places;

// Watches the failing step or, if `failure` is 0, all steps from the moment on.
static void trace_reads(const void *context, void *result) {
    tracing self = *(const tracing *)context;
    run_pair *pair = self.pair;
    if (self.failure > pair->next) {
        run_pair_play_on(pair, (tick_hook){0}, self.failure);
        watch_reads(&self);
        run_pair_take(pair);
    } else {
        run_pair_play_on(pair, (tick_hook){watch_reads, &self}, pair->ends[RUN_FAILING]);
    }
    sandbox_unwatch();
    for (size_t i = 0; i < self.count; i++) {
        sandbox_format_place(pair->run.box, &self.places[i], ((read_places *)result)->items[i],
                             NAME_TEXT_BYTES);
    }
}

// The read in the failing step says most. But the value may have passed to another variable first.
void carriers_find_reads(carriers *list, run_pair *pair, size_t failure) {
    tracing self = tracing_for(list, pair);
    bool lacks_any = self.count;
    for (int pass = failure > pair->next ? 0 : 1; lacks_any && pass < 2; pass++) {
        read_places found = {0};
        self.failure = pass == 0 ? failure : 0;
        run_pair_fork(pair, trace_reads, &self, &found, sizeof found);
        lacks_any = false;
        for (size_t i = 0; i < self.count; i++) {
            char *place = list->items[i].read_at;
            memcpy(place, found.items[i], *place ? 0 : NAME_TEXT_BYTES);
            lacks_any |= !*place;
        }
    }
}

// ---- Writes

static uint64_t digest_of(const tracing *self, size_t index) {
    sandbox_span bytes = self->list->items[index].bytes[self->pair->kind];
    uint8_t copy[SAMPLED_BYTES];
    size_t size = bytes.size < sizeof copy ? bytes.size : sizeof copy;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the machine lies in this process
    sandbox_copy_memory(copy, (const void *)bytes.start, size);
    return digest_bytes(1, copy, size);
}

static uint64_t sample(const tracing *self, size_t index) {
    return exists(self, index) ? digest_of(self, index) : 0;
}

// Positions from 1; 0 is none.
typedef struct changing_steps {
    size_t changes[TRACED_CARRIERS], load;
} changing_steps;

static changing_steps find_changing_steps(const tracing *self, size_t end) {
    run_pair *pair = self->pair;
    changing_steps found = {.load = 0};
    uint64_t values[TRACED_CARRIERS];
    for (size_t i = 0; i < self->count; i++) {
        values[i] = sample(self, i);
    }
    for (uint64_t before = 0; pair->next < end && run_pair_take(pair);
         before = pair->run.step_number) {
        const listed_step *taken = &pair->lists[pair->kind]->steps.items[pair->next - 1];
        bool loads = taken->step.kind == RTK_STEP_RESTORE || taken->step.kind == RTK_STEP_WORLD;
        found.load = loads && pair->run.step_number > before ? pair->next : found.load;
        for (size_t i = 0; i < self->count; i++) {
            uint64_t value = sample(self, i);
            found.changes[i] = value == values[i] ? found.changes[i] : pair->next;
            values[i] = value;
        }
    }
    return found;
}

// A write that changes nothing counts only if there is no other.
static void keep_latest(tracing *self, size_t index) {
    seen_write *latest = &self->latest[index];
    if (latest->place.count &&
        (!self->places[index].count || digest_of(self, index) != latest->value_before)) {
        self->list->items[index].writes[self->pair->kind] = latest->write;
        self->places[index] = latest->place;
    }
    latest->place.count = 0;
}

static void note_write(void *context, const sandbox_access *access) {
    tracing *self = context;
    const run_pair *pair = self->pair;
    size_t index = self->watched[access->range];
    carrier *written = &self->list->items[index];
    const listed_step *step = &pair->lists[pair->kind]->steps.items[pair->next - 1];
    const char *code = running_code(&pair->run);
    written->is_missed_by_load &= pair->kind == RUN_PASSING || strcmp(code, "load") != 0;
    if (!self->is_done[index]) {
        keep_latest(self, index);
        self->latest[index] = (seen_write){{.factor = step->needs,
                                            .step_number = pair->run.step_number,
                                            .is_in_tick = step->step.kind == RTK_STEP_TICK},
                                           *sandbox_access_backtrace(),
                                           digest_of(self, index)};
        FORMAT_INTO(self->latest[index].write.code, "%s", code);
    }
}

static void stop_watching(void *context) {
    tracing *self = context;
    self->is_complete &= sandbox_unwatch();
    for (size_t i = 0; i < self->count; i++) {
        keep_latest(self, i);
    }
}

// Only the latest load and the step that changed each carrier are watched.
static void watch_step(tracing *self, const changing_steps *steps) {
    run_pair *pair = self->pair;
    bool is_wanted[TRACED_CARRIERS], is_load = steps->load == pair->next + 1;
    for (size_t i = 0; i < self->count; i++) {
        carrier *each = &self->list->items[i];
        // A container that a load rebuilds may get the same header, with other links.
        bool may_rebuild = is_load && each->is_container && steps->changes[i] < steps->load;
        self->is_done[i] = steps->changes[i] != pair->next + 1 && !may_rebuild;
        self->places[i].count = 0;
        if (!self->is_done[i] && is_in_image(each->bytes[pair->kind]) && !exists(self, i)) {
            run_pair_share_plugins(pair);
        }
        is_wanted[i] = !self->is_done[i] || (is_load && exists(self, i));
        if (is_load && pair->kind == RUN_FAILING) {
            each->is_missed_by_load = is_wanted[i] && pair->unused.is_adapter;
        }
    }
    self->is_complete = true;
    watch(self, is_wanted, true, note_write);
}

static void keep_places(tracing *self) {
    const run_pair *pair = self->pair;
    for (size_t i = 0; i < self->count; i++) {
        carrier *each = &self->list->items[i];
        each->is_missed_by_load &= self->is_complete;
        if (!self->is_done[i] && self->is_complete && self->places[i].count) {
            sandbox_format_place(pair->run.box, &self->places[i], each->writes[pair->kind].place,
                                 NAME_TEXT_BYTES);
        }
    }
}

static void trace_writes(tracing self, run_kind kind, size_t moment) {
    run_pair *pair = self.pair;
    if (!run_pair_start(pair, kind)) {
        return;
    }
    size_t position = run_pair_position(pair, moment), end = 0;
    changing_steps steps = {.load = 0};
    if (!run_pair_has_extra_calls(pair)) {
        steps = find_changing_steps(&self, position);
    }
    for (size_t i = 0; i < self.count; i++) {
        steps.changes[i] = run_pair_has_extra_calls(pair) ? position + 1 : steps.changes[i];
        end = steps.changes[i] > end ? steps.changes[i] : end;
    }
    end = steps.load > end ? steps.load : end;
    for (bool is_running = end && run_pair_start(pair, kind); is_running && pair->next < end;) {
        watch_step(&self, &steps);
        if (pair->next == position) {
            pair->run.after_extra_calls = (tick_hook){stop_watching, &self};
        }
        is_running = run_pair_take(pair);
        stop_watching(&self);
        keep_places(&self);
    }
}

// Where the failing run only lacks a write, the passing run shows which.
void carriers_find_writes(carriers *list, run_pair *pair, size_t moment) {
    tracing self = tracing_for(list, pair);
    if (self.count) {
        trace_writes(self, RUN_FAILING, moment);
    }
    bool lacks_any = false;
    for (size_t i = 0; i < self.count; i++) {
        const carrier_write *write = &list->items[i].writes[RUN_FAILING];
        lacks_any |= !write->factor || !*write->place || strcmp(write->code, "load") == 0;
    }
    if (lacks_any && !run_pair_has_extra_calls(pair)) {
        trace_writes(self, RUN_PASSING, moment);
    }
}
