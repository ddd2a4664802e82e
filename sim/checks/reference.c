// The Reference check: the server's worlds equal those of a plain match, in a sandbox of its own,
// that is given the same seed and records, and never sends, restores or shows anything.
//
// It trusts the records: whether they hold what the players did is for the Ledger and for scripts.
// It stops following a match at the first difference.
#include "checks/internal.h"

#include <stdlib.h>

typedef struct reference {
    game_copy *copy;
    rtk_match *match;
    const rtk_note *note; // the server's, for the call in progress
    const rtk_world *world;
} reference;

static const char name[] = "reference";

static void advance(void *argument) {
    reference *run = argument;
    rtk_world_release(run->world);
    if (run->note->kind == RTK_NOTE_WORLD) {
        rtk_match_desc desc = {
            .struct_size = sizeof desc,
            .game = run->copy->game,
            .allocator = run->copy->allocator,
            .seed = run->note->number,
            .first_tick = run->note->tick,
        };
        rtk_match_create(&desc, &run->match);
    } else {
        // If the tick fails, the server's did too and has said so, or else the worlds differ.
        rtk_match_step(run->match, run->note->record);
    }
    run->world = run->match ? rtk_match_snapshot(run->match) : NULL;
}

static game_copy *open_copy(const checked_machine *host) {
    checks *all = host->all;
    if (!all->spare_used) {
        all->spare_used = true;
        return all->desc.spare;
    }
    uint32_t index = 0;
    while (all->reference_slots >> index & 1) {
        index++; // the last bit is never set, and its slot is the spare's, so opening fails
    }
    char *error = NULL;
    game_copy *copy = game_copy_open(all->desc.spare->source, CHECKS_FIRST_SLOT + index, &error);
    if (copy) {
        all->reference_slots |= UINT64_C(1) << index;
    } else {
        check_fail(host, (finding){.kind = FINDING_INVARIANT, .check = name},
                   "hosts a match that can't be given a reference run: %s", error);
        free(error);
    }
    return copy;
}

static bool agrees(const checked_machine *host, reference *run, const rtk_note *note) {
    const checks *all = host->all;
    run->note = note;
    sandbox_set_time(run->copy->box, all->now_us);
    if (sandbox_call(run->copy->box, advance, run)) {
        finding found = broken_at(name, note->tick);
        found.machine = name;
        game_copy_report_fault(run->copy, found, all->desc.report, all->desc.context);
        return false;
    }
    if (!run->world) {
        check_fail(host, broken_at(name, note->tick), "has a reference run that is out of memory");
        return false;
    }
    hashes_show_witness(host->hosted, run->copy, run->world, NULL);
    mismatch worlds = {.check = name,
                       .expected_name = name,
                       .expected = run->world,
                       .expected_hash = rtk_world_hash(run->world),
                       .actual = note->world};
    return worlds.expected_hash == rtk_world_hash(note->world) || !mismatch_report(host, &worlds);
}

void reference_note(checked_machine *machine, const rtk_note *note) {
    checked_match *match = machine->hosted;
    if (note->kind == RTK_NOTE_WORLD) {
        game_copy *copy = open_copy(machine);
        if (copy) {
            match->reference = must_allocate(1, sizeof *match->reference);
            match->reference->copy = copy;
        }
    } else if (note->kind != RTK_NOTE_CONFIRMED) {
        return;
    }
    if (match->reference && !agrees(machine, match->reference, note)) {
        reference_free(match);
    }
}

// The match and its world go with their sandbox.
void reference_free(checked_match *match) {
    checks *all = match->host->all;
    if (match->reference && match->reference->copy != all->desc.spare) {
        game_copy *copy = match->reference->copy;
        uint32_t index = sandbox_get_traits(copy->box)->slot - CHECKS_FIRST_SLOT;
        all->reference_slots &= ~(UINT64_C(1) << index);
        game_copy_close(copy);
    }
    free(match->reference);
    match->reference = NULL;
}
