// Compares two logs of accesses, address by address.
//
// A thread's nth access to an address is matched with its nth in the other run. It has changed
// places with a write if other threads have written there more often before it in one run than in
// the other. Most such changes are harmless, as with the counter of a job queue. The one that is
// chosen lies closest before a write that leaves the two runs with different memory.
#include "diagnose/conflicts.h"

#include "base/digest.h"
#include "base/memory.h"
#include "base/word_map.h"

#include <stdlib.h>

enum {
    MAIN_THREAD = 1,
    MOST_THREADS = 1024,
    MOST_DISTANCE = 64, // in one thread's accesses
};

typedef struct access_facts {
    uint64_t key; // of its address, its thread and how many such came before
    uint32_t foreign_writes;
    size_t foreign_write; // the latest, plus 1
    size_t own_previous;  // its thread's access to this address before it, plus 1
    size_t distance;      // to its thread's next write to an address that ends up different
} access_facts;

// The maps give a position plus 1.
typedef struct indexed_log {
    const access_log *log;
    access_facts *facts;
    word_map by_key, latest, own_latest; // the last: by address and thread
} indexed_log;

static uint64_t key_of(uint64_t left, uint64_t right) {
    return digest_number(left, right) | 1;
}

static uint64_t count_up(word_map *counts, uint64_t key, bool adds) {
    uint64_t count = word_map_get(counts, key);
    if (adds) {
        word_map_set(counts, key, count + 1);
    }
    return count;
}

static void index_log(indexed_log *self) {
    word_map accesses = {0}, writes = {0}, latest_write = {0};
    self->facts = must_allocate(self->log->count + 1, sizeof *self->facts);
    for (size_t i = 0; i < self->log->count; i++) {
        const logged_access *each = &self->log->items[i];
        access_facts *facts = &self->facts[i];
        uint64_t own = key_of(each->address, each->thread);
        size_t write = word_map_get(&latest_write, each->address);
        bool is_own_write = write && self->log->items[write - 1].thread == each->thread;
        facts->key = key_of(own, count_up(&accesses, own, true));
        facts->foreign_writes = (uint32_t)(count_up(&writes, each->address, each->writes) -
                                           count_up(&writes, own, each->writes));
        facts->foreign_write = is_own_write ? self->facts[write - 1].foreign_write : write;
        facts->own_previous = word_map_get(&self->own_latest, own);
        word_map_set(&self->own_latest, own, i + 1);
        word_map_set(&self->by_key, facts->key, i + 1);
        word_map_set(&self->latest, each->address, i + 1);
        if (each->writes) {
            word_map_set(&latest_write, each->address, i + 1);
        }
    }
    free(accesses.entries);
    free(writes.entries);
    free(latest_write.entries);
}

static bool ends_differently(const indexed_log *self, const indexed_log *other, size_t at) {
    const logged_access *write = &self->log->items[at];
    size_t ours = word_map_get(&self->latest, write->address);
    size_t theirs = word_map_get(&other->latest, write->address);
    // A block that only one run uses is most often a temporary that was allocated in another order.
    if (!theirs) {
        return !write->is_on_heap && self->log->items[ours - 1].after != write->before;
    }
    return self->log->items[ours - 1].after != other->log->items[theirs - 1].after;
}

static void measure_distances(indexed_log *self, const indexed_log *other) {
    size_t distances[MOST_THREADS];
    for (size_t i = 0; i < MOST_THREADS; i++) {
        distances[i] = MOST_DISTANCE;
    }
    for (size_t i = self->log->count; i-- > 0;) {
        const logged_access *each = &self->log->items[i];
        size_t *distance = &distances[each->thread % MOST_THREADS];
        bool matters = each->writes && ends_differently(self, other, i);
        *distance = matters ? 0 : *distance + (*distance < MOST_DISTANCE);
        self->facts[i].distance = *distance;
    }
}

static size_t nearer(size_t left, size_t right) {
    return left < right ? left : right;
}

static bool loses_update(const indexed_log *self, size_t at) {
    const logged_access *items = self->log->items;
    const access_facts *facts = &self->facts[at];
    size_t own = facts->own_previous;
    return items[at].is_split ||
           (!items[at].reads && own && own < facts->foreign_write && !items[own - 1].writes &&
            items[own - 1].before != items[at].before);
}

// A thread that reads until it gets what it waits for ends with the same value in both runs.
static bool only_waits(const indexed_log *self, const indexed_log *other,
                       const logged_access *read) {
    uint64_t own = key_of(read->address, read->thread);
    size_t theirs = word_map_get(&other->own_latest, own);
    const logged_access *last = &self->log->items[word_map_get(&self->own_latest, own) - 1];
    return theirs && !last->writes && !other->log->items[theirs - 1].writes &&
           last->before == other->log->items[theirs - 1].before;
}

// Whether both threads read and change the address, and one doesn't just hand the other its work.
static bool is_contested(const indexed_log *self, size_t at) {
    const logged_access *items = self->log->items;
    size_t write = self->facts[at].foreign_write - 1;
    size_t last = word_map_get(&self->own_latest, key_of(items[at].address, items[at].thread)) - 1;
    return items[write].thread != MAIN_THREAD && items[last].writes &&
           (items[write].reads || self->facts[write].own_previous);
}

// Fills in the conflict that ends at this access, and returns its distance. SIZE_MAX if none does.
static size_t examine(const indexed_log *self, const indexed_log *other, size_t at,
                      conflict *found) {
    const logged_access *later = &self->log->items[at];
    const access_facts *facts = &self->facts[at];
    if (!facts->foreign_write) {
        return SIZE_MAX;
    }
    *found = (conflict){
        .write = facts->foreign_write - 1, .later = at, .is_lost_update = loses_update(self, at)};
    if (later->is_split) {
        return facts->distance;
    }
    if (!later->writes && only_waits(self, other, later)) {
        return SIZE_MAX;
    }
    size_t distance = ends_differently(self, other, at) ? 0 : facts->distance;
    size_t match = word_map_get(&other->by_key, facts->key);
    if (!match) {
        // Another thread has this part in the other run, as with the jobs of a pool.
        return distance < MOST_DISTANCE && is_contested(self, at) ? distance + 1 : SIZE_MAX;
    }
    if (other->facts[match - 1].foreign_writes >= facts->foreign_writes ||
        other->log->items[match - 1].before == later->before) {
        return SIZE_MAX;
    }
    return nearer(distance, other->facts[match - 1].distance);
}

// Of equals, a lost update says most. With no write that matters, as before a crash, the last
// conflict is the likeliest.
static bool is_better(const conflict *found, size_t distance, const conflict *best, size_t least) {
    if (distance != least || distance == SIZE_MAX) {
        return distance < least;
    }
    return found->is_lost_update != best->is_lost_update
               ? found->is_lost_update
               : distance == MOST_DISTANCE && found->run == best->run;
}

conflict conflict_find(const access_log *const logs[2]) {
    indexed_log runs[] = {{.log = logs[0]}, {.log = logs[1]}};
    index_log(&runs[0]);
    index_log(&runs[1]);
    measure_distances(&runs[0], &runs[1]);
    measure_distances(&runs[1], &runs[0]);
    conflict best = {0};
    size_t least = SIZE_MAX;
    for (size_t run = 2; run-- > 0;) {
        for (size_t at = 0; at < logs[run]->count; at++) {
            conflict found = {0};
            size_t distance = examine(&runs[run], &runs[1 - run], at, &found);
            found.run = run;
            if (is_better(&found, distance, &best, least)) {
                least = distance;
                best = found;
                best.weight =
                    distance < MOST_DISTANCE ? CONFLICT_CHANGES_RESULT : CONFLICT_CHANGES_READ;
            }
        }
    }
    for (size_t run = 0; run < 2; run++) {
        free(runs[run].facts);
        free(runs[run].by_key.entries);
        free(runs[run].latest.entries);
        free(runs[run].own_latest.entries);
    }
    return best;
}
