// Reports what filled a game's heap, once an allocation has failed.
//
// Some allocations are sampled, in proportion to their size. A sample keeps the registers and the
// top of the stack, which are unwound only for a report.
#include "sandbox/machine/heap_profile.h"

#include "debuginfo/symbols.h"
#include "sandbox/machine/backtrace.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLES_IN_FULL_HEAP = 256, // on average
    MAX_SAMPLES = 1024,
    SITE_FRAMES = 16,
    SITE_BYTES = 200,
};

typedef struct heap_sample {
    const void *block;
    size_t bytes; // of the heap that it stands for
} heap_sample;

// In the machine's slot, where it costs only the pages that are used.
typedef struct sample_table {
    heap_sample samples[MAX_SAMPLES];
    stack_copy refused, stacks[MAX_SAMPLES];
} sample_table;

const size_t heap_profile_bytes = sizeof(sample_table);

static sample_table *table_of(const sandbox *box) {
    return as_pointer(box->slot_start + HEAP_PROFILE_AT);
}

static size_t period_bytes(const sandbox *box) {
    return box->game_heap.limit_bytes / SAMPLES_IN_FULL_HEAP + 1;
}

static void add_sample(sandbox *box, void *block, size_t bytes) {
    sample_table *table = table_of(box);
    for (size_t i = 0; i < MAX_SAMPLES; i++) {
        if (!table->samples[i].block) {
            table->samples[i] = (heap_sample){block, bytes};
            backtrace_copy_stack(box, &table->stacks[i]);
            heap_mark(&box->game_heap, block);
            return;
        }
    }
}

// Each period has one sampled byte, at a random offset, because a fixed offset could coincide with
// a pattern in the game's requests.
void heap_profile_allocated(sandbox *box, void *block, size_t size) {
    heap_profile *self = &box->profile;
    size_t period = period_bytes(box), bytes = 0;
    self->total_bytes += size;
    while (!self->is_exhausted && self->next_sample_at < self->total_bytes) {
        bytes += self->next_sample_at ? period : 0;
        self->next_sample_at =
            (self->next_sample_at / period + 1) * period + next_random(&self->random) % period;
    }
    if (bytes) {
        add_sample(box, block, bytes);
    }
}

void heap_profile_freeing(sandbox *box, const void *block) {
    if (box->profile.is_exhausted || !heap_is_marked(&box->game_heap, block)) {
        return;
    }
    heap_sample *samples = table_of(box)->samples;
    for (size_t i = 0; i < MAX_SAMPLES; i++) {
        if (samples[i].block == block) {
            samples[i].block = NULL;
            return;
        }
    }
}

// A request far larger than all that is in use doesn't show that the heap is full. The first
// refusal that does show it freezes the profile, because the game may free everything as it fails.
void heap_profile_refused(sandbox *box, size_t size) {
    heap_profile *self = &box->profile;
    bool is_full = size / 4 <= box->game_heap.live_bytes;
    self->was_refused_in_call |= is_full || !self->is_exhausted;
    if (!self->is_exhausted) {
        self->was_refused = true;
        self->is_exhausted = is_full;
        self->refused_bytes = size;
        self->live_bytes = box->game_heap.live_bytes;
        backtrace_copy_stack(box, &table_of(box)->refused);
    }
}

// ---- The report

typedef struct allocation_site {
    char location[SITE_BYTES], caller[SITE_BYTES];
    size_t bytes;
} allocation_site;

// The caller is named too, as many games allocate through one function of their own.
static allocation_site locate(unwinder *from, const stack_copy *stack) {
    allocation_site site = {.location = "an unknown function"};
    source_frame frames[SITE_FRAMES];
    size_t count = unwinder_walk_copy(from, stack, frames, SITE_FRAMES), named = 0;
    for (size_t i = 0; i < count && named < 2; i++) {
        if (!frame_is_standard_library(&frames[i])) {
            frame_format(&frames[i], named++ ? site.caller : site.location, SITE_BYTES);
        }
    }
    return site;
}

// Finds the site that holds the most bytes, and the caller that accounts for most of those.
static allocation_site find_largest(const allocation_site *sites, size_t count) {
    allocation_site largest = {.bytes = 0};
    size_t largest_by_caller = 0;
    for (size_t i = 0; i < count; i++) {
        size_t bytes = 0, by_caller = 0;
        for (size_t j = 0; j < count; j++) {
            if (strcmp(sites[i].location, sites[j].location) == 0) {
                bytes += sites[j].bytes;
                by_caller += strcmp(sites[i].caller, sites[j].caller) == 0 ? sites[j].bytes : 0;
            }
        }
        if (bytes > largest.bytes || (bytes == largest.bytes && by_caller > largest_by_caller)) {
            largest = sites[i];
            largest.bytes = bytes;
            largest_by_caller = by_caller;
        }
    }
    return largest;
}

static void write_largest_site(FILE *out, const sandbox *box, unwinder *from) {
    const sample_table *table = table_of(box);
    allocation_site *sites = must_allocate(MAX_SAMPLES, sizeof *sites);
    size_t count = 0, total_bytes = 0;
    for (size_t i = 0; i < MAX_SAMPLES; i++) {
        if (table->samples[i].block) {
            sites[count] = locate(from, &table->stacks[i]);
            total_bytes += sites[count++].bytes = table->samples[i].bytes;
        }
    }
    allocation_site largest = find_largest(sites, count);
    if (total_bytes) {
        fprintf(out, "\nThe largest share of that, about %zu%%, was allocated in %s%s%s.",
                (100 * largest.bytes + total_bytes / 2) / total_bytes, largest.location,
                *largest.caller ? ", called from " : "", largest.caller);
    }
    free(sites);
}

static void write_size(FILE *out, const char *before, size_t bytes) {
    size_t unit = bytes >= 10 * GIB ? GIB : bytes >= MIB ? MIB : 1;
    fprintf(out, "%s%.*f %s", before, unit == MIB && bytes % MIB && bytes < 100 * MIB,
            (double)bytes / (double)unit,
            unit == GIB   ? "GiB"
            : unit == MIB ? "MiB"
                          : "bytes");
}

bool sandbox_describe_refusal(const sandbox *box, char *text, size_t capacity) {
    const heap_profile *self = &box->profile;
    memset(text, 0, capacity);
    if (!self->was_refused) {
        return false;
    }
    unwinder *from = unwinder_open(box);
    FILE *out = must_have(fmemopen(text, capacity - 1, "w"));
    fputs(self->is_exhausted ? SANDBOX_OUT_OF_HEAP : SANDBOX_REQUEST_TOO_LARGE, out);
    write_size(out, ": a request for ", self->refused_bytes);
    fprintf(out, " in %s was refused", locate(from, &table_of(box)->refused).location);
    write_size(out, ", with ", self->live_bytes);
    write_size(out, " in use and a limit of ", box->game_heap.limit_bytes);
    fputc('.', out);
    if (self->is_exhausted) {
        write_largest_site(out, box, from);
    }
    fclose(out);
    unwinder_close(from);
    return true;
}
