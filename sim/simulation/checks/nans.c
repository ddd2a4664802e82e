// Warns of the first NaN that enters a server's match, with its field, tick and system.
//
// Searching a whole world is too slow for every tick. Arithmetic that makes a NaN raises the
// processor's "invalid" flag, so only then is the world searched at once. A NaN that is merely
// assigned raises none: a search every few ticks finds it, and the worlds in between give its tick.
#include "checks/internal.h"

#include <fenv.h>
#include <retick/adapter.h>
#include <stdlib.h>
#include <xmmintrin.h>

enum {
    SEARCH_EVERY_TICKS = 32
};

typedef struct nans {
    bool warned;
    bool was_invalid; // the game's value of the flag, which is restored after each call
    char *suspect;    // the first code of this tick to raise the flag
    char *system;     // the first after which the live world had a NaN
    const rtk_world *unsearched[SEARCH_EVERY_TICKS];
    size_t unsearched_count;
} nans;

static bool keep_nan(void *context, const rtk_difference *field) {
    *(char **)context = is_entity(field->entity)
                            ? must_format("%s of %s", field->field, entity_name(field->entity).text)
                            : must_copy(field->field);
    return false;
}

// The first field that is a NaN, for the caller to free, or NULL.
static char *find_nan(const rtk_world *world) {
    char *field = NULL;
    rtk_world_each_nan(world, keep_nan, &field);
    return field;
}

void nans_call(checked_machine *machine, const rtk_note *note) {
    nans *self = machine->nans;
    if (!self || self->warned) {
        return;
    }
    unsigned status = _mm_getcsr();
    if (note->kind == RTK_NOTE_CALL_BEGIN) {
        self->was_invalid = status & FE_INVALID;
        _mm_setcsr(status & ~(unsigned)FE_INVALID);
        return;
    }
    if (status & FE_INVALID) {
        self->suspect = self->suspect ? self->suspect : must_copy(note->code->name);
        // Reading an adapter's live world would call into the game, which would change the run.
        if (!self->system && !rtk_game_get_info(machine->copy->game)->adapter) {
            char *field = find_nan(note->world);
            self->system = field ? must_copy(note->code->name) : NULL;
            free(field);
        }
    }
    _mm_setcsr(status | (self->was_invalid ? FE_INVALID : 0));
}

static void warn(const checked_machine *machine, const rtk_world *world, const char *field,
                 const char *system) {
    outcome_warn(machine->all->desc.warnings, "a NaN entered the match at tick %u: %s, %s%s",
                 rtk_world_tick(world), field, system ? "computed in " : "assigned or copied",
                 system ? system : "");
    machine->nans->warned = true;
}

static void search(const checked_machine *machine) {
    nans *self = machine->nans;
    size_t count = self->unsearched_count;
    bool is_readable = count > 0 && !sandbox_last_fault(machine->copy->box);
    char *latest = is_readable ? find_nan(self->unsearched[count - 1]) : NULL;
    for (size_t i = 0; i < count; i++) {
        char *field = latest && !self->warned ? find_nan(self->unsearched[i]) : NULL;
        if (field) {
            const char *system = self->system ? self->system : self->suspect;
            warn(machine, self->unsearched[i], field, i + 1 == count ? system : NULL);
        }
        free(field);
        keep_world(machine, &self->unsearched[i], NULL);
    }
    free(latest);
    self->unsearched_count = 0;
}

void nans_note(checked_machine *machine, const rtk_note *note) {
    if (note->kind == RTK_NOTE_WORLD) {
        const rtk_adapter *adapter = rtk_game_get_info(machine->copy->game)->adapter;
        machine->nans = !adapter || adapter->describe ? must_allocate(1, sizeof(nans)) : NULL;
    }
    nans *self = machine->nans;
    if (!self || self->warned ||
        (note->kind != RTK_NOTE_WORLD && note->kind != RTK_NOTE_CONFIRMED)) {
        return;
    }
    keep_world(machine, &self->unsearched[self->unsearched_count++], note->world);
    if (self->suspect || self->unsearched_count == SEARCH_EVERY_TICKS) {
        search(machine);
    }
    free(self->suspect);
    free(self->system);
    self->suspect = self->system = NULL;
}

void nans_end(checked_machine *machine) {
    if (machine->nans) {
        search(machine);
        free(machine->nans->suspect);
        free(machine->nans->system);
        free(machine->nans);
        machine->nans = NULL;
    }
}
