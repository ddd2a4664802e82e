// Decides which of the suspect's allocations take their second place in a mirrored heap.
#include "base/digest.h"
#include "base/word_map.h"
#include "diagnose/address_probe.h"
#include "sandbox/heap_mirror.h"

// An experiment has its process to itself, and plays one run at a time.
static struct {
    address_probe *probe;
    bool is_suspect;
    sandbox_heap_mirror mirror;
    uint64_t allocations;
    word_map site_numbers;
    sandbox_site last_site;
} self;

graph_roots roots_of_run(const runner *run) {
    const adapter_copy *adapter = replay_copy(run->play)->adapter;
    return (graph_roots){.instance = adapter ? adapter_instance(adapter) : NULL};
}

static bool moves_by_site(sandbox_site site) {
    address_probe *probe = self.probe;
    uint64_t number = word_map_get(&self.site_numbers, site), at = self.allocations++;
    if (!number && !self.is_suspect) {
        number = probe->site_count = (uint32_t)self.site_numbers.count + 1;
        word_map_set(&self.site_numbers, site, number);
    }
    if (!self.is_suspect || at >= MAX_MOVED_ALLOCATIONS) {
        return false;
    }
    bool moves = number && number >= probe->first_site && number <= probe->last_site;
    // Blocks that all move keep their distances, and so their collisions in many hash tables.
    moves &= probe->seed < 2 || digest_number(probe->seed, at) % 2;
    uint8_t *marks = &probe->moved[at / 8];
    *marks = (uint8_t)((at % 8 ? *marks : 0) | (unsigned)moves << at % 8);
    self.last_site = moves && number == probe->last_site ? site : self.last_site;
    return moves;
}

static bool moves_again(sandbox_site site) {
    (void)site;
    uint64_t at = self.allocations++;
    return self.is_suspect && at < MAX_MOVED_ALLOCATIONS && self.probe->moved[at / 8] >> at % 8 & 1;
}

static void mirror_with(const runner *run, bool (*moves)(sandbox_site site)) {
    self.probe = run->setup->probe;
    self.is_suspect = run->control;
    self.allocations = 0;
    self.mirror = (sandbox_heap_mirror){self.probe->seed, self.probe->keeps_layouts ? NULL : moves};
    sandbox_mirror_heaps(&self.mirror);
    sandbox_trace_allocations(true);
}

void moved_blocks_repeat(const runner *run) {
    mirror_with(run, moves_again);
}

static void open_sites(const runner *run) {
    mirror_with(run, moves_by_site);
}

static void ignore_step(const runner *run) {
    (void)run;
}

static void describe_site(const runner *run) {
    if (run->box && self.last_site && self.probe->first_site == self.probe->last_site) {
        sandbox_map map = sandbox_get_map(run->box);
        sandbox_describe_site(&map, self.last_site, self.probe->site, sizeof self.probe->site);
        sandbox_map_free(&map);
    }
}

const instrument site_instrument = {open_sites, ignore_step, ignore_step, describe_site};
