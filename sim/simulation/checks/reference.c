// The Reference check: the server's worlds equal those of a plain match, in a sandbox of its own,
// that is given the same seed and records, and never sends, restores or shows anything.
//
// It trusts the records: the Ledger check and scenarios verify that they hold what players did.
// It compares public state alone, and takes the first world of a later epoch or of a saved match as
// given. It stops following a match at the first difference.
//
// The hashes of dynamic containers are cached, so from time to time it also saves and loads a world
// that has some, which builds and hashes them afresh.
#include "checks/report.h"
#include "game/slots.h"
#include "sandbox/schedule.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    RELOAD_EVERY_TICKS = 32,
    RELOADED_BYTES_PER_TICK = 4096, // so that a large world is loaded less often
};

typedef struct reference {
    game_copy *copy;
    ARRAY_OF(game_copy *) versions; // copies of the other builds whose match code has run
    size_t first_build;             // which of the host's the match began with
    rtk_match *match;
    const rtk_world *world;
    size_t ticks_to_reload;
    // For the call in progress.
    const rtk_note *note;
    const rtk_game *new_version;
    rtk_bytes inherited;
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
            .secret_seed = run->note->secret_seed,
            .inherited = run->inherited,
        };
        rtk_match_create(&desc, &run->match);
    } else {
        if (run->new_version) {
            rtk_match_add_version(run->match, run->new_version);
        }
        sandbox_begin_tick(run->copy->box, run->note->tick);
        // If this fails, either the server has reported the same failure or the worlds will differ.
        rtk_match_step(run->match, run->note->record);
    }
    run->world = run->match ? rtk_match_snapshot(run->match) : NULL;
}

static game_copy *open_copy(const checked_machine *host, const game_source *source) {
    checks *all = host->all;
    if (!all->spare_used && source == all->desc.spare->source) {
        all->spare_used = true;
        return all->desc.spare;
    }
    uint32_t index = 0;
    while (all->reference_slots >> index & 1) {
        index++; // the last bit is never set, and its slot is the spare's, so opening fails
    }
    // A trace stores one environment for all reference runs, so only their addresses may differ.
    sandbox_environment environment = *sandbox_get_environment(all->desc.spare->box);
    environment.slot = SLOT_FIRST_REFERENCE + index;
    char *error = NULL;
    game_copy *copy = game_copy_open_as(source, &environment, &error);
    if (copy) {
        all->reference_slots |= UINT64_C(1) << index;
    } else {
        check_fail(
            host,
            (finding){.kind = FINDING_INVARIANT, .check = name, .code = "reference-not-started"},
            "hosts a match whose reference run (a second simulation, for comparison) couldn't "
            "start: %s",
            error);
        free(error);
    }
    return copy;
}

static void close_copy(checks *all, game_copy *copy) {
    if (copy != all->desc.spare) {
        uint32_t index = sandbox_get_environment(copy->box)->slot - SLOT_FIRST_REFERENCE;
        all->reference_slots &= ~(UINT64_C(1) << index);
        game_copy_close(copy);
    }
}

static bool has_version(const game_copy *copy, uint32_t version) {
    return copy->game && rtk_game_get_info(copy->game)->version == version;
}

// A match keeps the first build that it is given of each version: the one that it began with, then
// older ones from the newest back, then those that came later. NULL if it has this version already.
static const rtk_game *open_version(const checked_machine *host, reference *run, uint32_t version) {
    bool is_known = !version || has_version(run->copy, version);
    for (size_t i = 0; i < run->versions.count; i++) {
        is_known = is_known || has_version(run->versions.items[i], version);
    }
    for (size_t i = 0; !is_known && i < host->builds.count; i++) {
        const game_copy *build =
            host->builds.items[i <= run->first_build ? run->first_build - i : i];
        game_copy *copy = has_version(build, version) ? open_copy(host, build->source) : NULL;
        if (copy) {
            *ARRAY_PUSH(&run->versions) = copy;
            return copy->game;
        }
    }
    return NULL;
}

static bool step_and_compare(const checked_machine *host, reference *run, const rtk_note *note) {
    const checks *all = host->all;
    run->note = note;
    sandbox_set_time(run->copy->box, all->now_us);
    if (sandbox_call(run->copy->box, advance, run)) {
        finding found = violation(name, note->tick, NULL, NULL);
        found.machine = name;
        game_copy_report_fault(run->copy, found, all->desc.report, all->desc.context);
        return false;
    }
    if (!run->world) {
        check_fail(host, violation(name, note->tick, "reference-out-of-memory", NULL),
                   "hosts a match whose reference run (a second simulation, for comparison) ran "
                   "out of memory");
        return false;
    }
    hashes_publish_confirmed(host->hosted, run->copy, run->world);
    mismatch worlds = {.check = name,
                       .expected_name = name,
                       .expected = run->world,
                       .expected_hash = rtk_world_hash(run->world),
                       .actual = note->world};
    return worlds.expected_hash == rtk_world_hash(note->world) || !report_desync(host, &worlds);
}

static void write_bytes(void *out, rtk_bytes bytes) {
    fwrite(bytes.data, 1, bytes.size, out);
}

static bool has_dynamic_fields(const rtk_game *game) {
    const rtk_type_info *info;
    for (uint32_t i = 0; (info = rtk_game_type(game, i)); i++) {
        for (const rtk_field *field = info->fields; field < info->fields + info->field_count;
             field++) {
            if (rtk_is_dynamic(field) || field->values.kind == RTK_KIND_DYN_TEXT) {
                return true;
            }
        }
    }
    return false;
}

typedef struct reload {
    reference *run;
    rtk_status status;
} reload;

static void load_again(void *context, rtk_bytes saved) {
    reload *call = context;
    const rtk_world *world;
    call->status = rtk_match_load(call->run->match, saved, &world);
    call->run->ticks_to_reload += saved.size / RELOADED_BYTES_PER_TICK;
    rtk_world_release(world);
}

static void save_and_load(void *context) {
    rtk_world_save(((reload *)context)->run->world, load_again, context);
}

static bool check_cached_hashes(const checked_machine *host, reference *run) {
    if (run->ticks_to_reload-- > 0) {
        return true;
    }
    run->ticks_to_reload = RELOAD_EVERY_TICKS;
    reload call = {run, RTK_OK};
    if (has_dynamic_fields(run->copy->game)) {
        sandbox_call(run->copy->box, save_and_load, &call);
    }
    if (call.status == RTK_BAD_DATA) {
        check_fail(host, violation(name, run->note->tick, "changed-after-hashing", NULL),
                   "hosts a match whose state changed after it was hashed, so a player who joins "
                   "couldn't load it (rule dynamic-content). Look for a write to a dynamic "
                   "container through a pointer that is read-only, or kept from an earlier call");
    }
    return call.status != RTK_BAD_DATA;
}

static bool start_and_compare(const checked_machine *host, reference *run, const rtk_note *note) {
    char *saved;
    size_t size;
    FILE *out = must_have(open_memstream(&saved, &size));
    if (note->epoch > 0) {
        rtk_world_save(note->world, write_bytes, out);
    }
    fclose(out);
    const rtk_bytes *saved_match = note->data;
    run->inherited = saved_match ? *saved_match : (rtk_bytes){size ? (uint8_t *)saved : NULL, size};
    bool agreed = step_and_compare(host, run, note);
    free(saved);
    return agreed;
}

void reference_note(checked_machine *machine, const rtk_note *note) {
    checked_match *match = machine->hosted;
    bool agreed = true;
    if (note->kind == RTK_NOTE_WORLD) {
        size_t latest = machine->builds.count - 1;
        game_copy *copy = open_copy(machine, machine->builds.items[latest]->source);
        if (copy) {
            match->reference = must_allocate(1, sizeof *match->reference);
            *match->reference = (reference){.copy = copy, .first_build = latest};
            agreed = start_and_compare(machine, match->reference, note);
        }
    } else if (note->kind == RTK_NOTE_CONFIRMED && match->reference) {
        reference *run = match->reference;
        run->new_version = open_version(machine, run, note->record->version);
        agreed = step_and_compare(machine, run, note) && check_cached_hashes(machine, run);
    }
    if (!agreed) {
        reference_free(match);
    }
}

// The match and its world are freed with their sandbox.
void reference_free(checked_match *match) {
    reference *run = match->reference;
    if (!run) {
        return;
    }
    close_copy(match->host->all, run->copy);
    for (size_t i = 0; i < run->versions.count; i++) {
        close_copy(match->host->all, run->versions.items[i]);
    }
    free(run->versions.items);
    free(run);
    match->reference = NULL;
}
