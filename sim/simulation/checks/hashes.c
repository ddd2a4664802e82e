// The Hashes check: each world that a client confirms or receives has all 64 bits of the hash that
// the server had at that tick, and a client that finds a desync itself is always reported.
//
// It doesn't look at predicted ticks, nor at anything that isn't public. It can name the field
// only while the client is at most KEPT_WORLDS ticks behind, and compare only within KEPT_HASHES.
#include "checks/report.h"

#include <stdlib.h>

enum {
    KEPT_WORLDS = 512,
    KEPT_HASHES = 1 << 16,
    KEPT_BYTES = 512 << 20, // of an adapter's saves
};

// Both are rings, by the match's age in ticks.
typedef struct history {
    ARRAY_OF(uint64_t) hashes;
    const rtk_world *worlds[KEPT_WORLDS];
    uint64_t oldest_world;
} history;

// How many ticks ago the server settled this one; negative if it hasn't yet.
static int64_t ticks_ago(const checked_match *match, uint32_t tick) {
    return rtk_ticks_after(match->tick, tick);
}

static const uint64_t *hash_at(const checked_match *match, uint32_t tick) {
    int64_t ago = ticks_ago(match, tick);
    if (ago < 0 || (uint64_t)ago >= match->history->hashes.count) {
        return NULL;
    }
    return &match->history->hashes.items[(match->age_ticks - (uint64_t)ago) % KEPT_HASHES];
}

bool hashes_server_had(const checked_match *match, const rtk_world *world) {
    const uint64_t *hash = hash_at(match, rtk_world_tick(world));
    return hash && *hash == rtk_world_hash(world);
}

// How many ticks back some client may still need the server's world.
static uint64_t ticks_needed(const checked_match *match) {
    const checks *all = match->host->all;
    int64_t needed = 0;
    for (size_t i = 0; i < all->machines.count; i++) {
        const checked_machine *machine = all->machines.items[i];
        int64_t ago = 0;
        if (machine->joined == match) {
            ago = ticks_ago(match, machine->confirmed_tick);
        } else if (machine->info.state != RTK_IDLE && machine->info.state != RTK_PLAYING) {
            ago = KEPT_WORLDS;
        }
        needed = machine->running && ago > needed ? ago : needed;
    }
    uint64_t most = adapter_saves_in(match->host->copy->adapter, KEPT_BYTES, KEPT_WORLDS - 1);
    return (uint64_t)needed < most ? (uint64_t)needed : most;
}

static void remember(checked_match *match, const rtk_world *world) {
    if (!match->history) {
        match->history = must_allocate(1, sizeof *match->history);
    }
    history *past = match->history;
    if (past->hashes.count < KEPT_HASHES) {
        *ARRAY_PUSH(&past->hashes) = 0;
    }
    past->hashes.items[match->age_ticks % KEPT_HASHES] = rtk_world_hash(world);
    for (uint64_t needed = ticks_needed(match); past->oldest_world + needed < match->age_ticks;) {
        keep_world(match->host, &past->worlds[past->oldest_world++ % KEPT_WORLDS], NULL);
    }
    keep_world(match->host, &past->worlds[match->age_ticks % KEPT_WORLDS], world);
}

const rtk_world *hashes_world_at(const checked_match *match, uint32_t tick) {
    uint64_t ago = (uint64_t)ticks_ago(match, tick);
    bool kept =
        hash_at(match, tick) && ago < KEPT_WORLDS && !sandbox_last_fault(match->host->copy->box);
    return kept ? match->history->worlds[(match->age_ticks - ago) % KEPT_WORLDS] : NULL;
}

static void report(const checked_machine *machine, const checked_match *match,
                   const rtk_world *world) {
    uint32_t tick = rtk_world_tick(world);
    const uint64_t *hash = hash_at(match, tick);
    mismatch worlds = {
        .check = "hashes",
        .expected_name = match->host->name,
        .expected = hashes_world_at(match, tick),
        .expected_hash = hash ? *hash : 0,
        .actual = world,
    };
    report_desync(machine, &worlds);
}

void hashes_check_world(checked_machine *machine, const checked_match *match,
                        const rtk_world *world) {
    uint32_t tick = rtk_world_tick(world);
    if (!match || ticks_ago(match, tick) < 0 ||
        (uint64_t)ticks_ago(match, tick) > match->age_ticks) {
        check_fail(machine, violation("hashes", tick, "unsettled-tick-confirmed", NULL),
                   "confirmed a tick that no server has finalized");
    } else if (hash_at(match, tick) && !hashes_server_had(match, world)) {
        report(machine, match, world);
    }
}

void hashes_publish_confirmed(const checked_match *match, const game_copy *copy,
                              const rtk_world *world) {
    const checks_desc *desc = &match->host->all->desc;
    desc->on_confirmed(
        desc->context,
        &(checked_world){(uintptr_t)match, copy, match->host->copy, world,
                         .server_world = hashes_world_at(match, rtk_world_tick(world))});
}

void hashes_note(checked_machine *machine, const rtk_note *note) {
    if (note->side == RTK_SIDE_SERVER) {
        if (note->kind == RTK_NOTE_WORLD || note->kind == RTK_NOTE_CONFIRMED) {
            remember(machine->hosted, note->world);
            const checks_desc *desc = &machine->all->desc;
            desc->on_settled(
                desc->context,
                &(checked_world){(uintptr_t)machine->hosted, machine->copy, machine->copy,
                                 note->world, .record = note->record,
                                 .was_loaded = note->kind == RTK_NOTE_WORLD && note->data});
        }
    } else if (note->kind == RTK_NOTE_CONFIRMED) {
        hashes_check_world(machine, machine->joined, note->world);
        if (machine->joined) {
            hashes_publish_confirmed(machine->joined, machine->copy, note->world);
        }
    } else if (note->kind == RTK_NOTE_DESYNC && machine->joined) {
        report(machine, machine->joined, note->world);
    }
}

void hashes_free(checked_match *match) {
    if (!match->history) {
        return;
    }
    for (size_t i = 0; i < KEPT_WORLDS; i++) {
        keep_world(match->host, &match->history->worlds[i], NULL);
    }
    free(match->history->hashes.items);
    free(match->history);
    match->history = NULL;
}
