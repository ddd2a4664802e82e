// Keeps the state after each piece of the game's code, so that one run can tell which went astray.
#include "match/ecs.h"
#include "replayer.h"
#include "world/hash.h"

#include <math.h>

enum {
    CODE_NAME_BYTES = 96,
    // Past these, a moment has only its hash, and fields are named at the end of the tick.
    MOST_KEPT_WORLDS = 1024,
    MOST_WRITTEN_BYTES = 64 << 20,
};

typedef struct kept_moment {
    char code[CODE_NAME_BYTES];
    uint64_t state_hash, asked;
    const rtk_world *world;
} kept_moment;

typedef struct field_hash {
    const replayer_terms *terms;
    uint64_t hash;
} field_hash;

static bool hash_field(void *context, const rtk_difference *field) {
    field_hash *sum = context;
    const rtk_scalar *value = &field->left;
    if (!replayer_ignores(sum->terms, field->field)) {
        const uint64_t numbers[] = {field->entity.slot, isnan(value->real) ? 1 : value->bits,
                                    value->entity.slot, value->entity.generation};
        sum->hash = rt_hash_text(sum->hash, field->field);
        for (size_t i = 0; i < RTK_COUNT_(numbers); i++) {
            sum->hash = rt_hash_fold(sum->hash, numbers[i]);
        }
        if (value->text_size) {
            sum->hash = rt_hash_seeded(value->text, value->text_size, sum->hash);
        }
    }
    return true;
}

// A game's own hash may leave out some of what it describes.
static uint64_t hash_of(const replayer *self, const rtk_world *world) {
    if (!replayer_writes_worlds(self->way) || (!self->terms.ignored.size && !self->adapter.hash)) {
        return rtk_world_hash(world);
    }
    field_hash sum = {&self->terms, self->adapter.hash ? rtk_world_hash(world) : 0};
    rtk_world_each_field(world, hash_field, &sum);
    return sum.hash;
}

static kept_moment *keep(replayer *self, const char *code, const rtk_world *world) {
    kept_moment *moment = world ? RT_PUSH(self->kept, kept_moment) : NULL;
    if (!moment) {
        replayer_fail(REPLAYER_CANT_RUN, "out of memory");
    }
    *moment = (kept_moment){.state_hash = hash_of(self, world), self->asked, world};
    snprintf(moment->code, sizeof moment->code, "%s", code);
    return moment;
}

// A change that is deferred shows only later, so what code asks for counts as written by it.
static void note_changes(replayer *self, const rtk_note *note) {
    const rt_changes *changes = &((const rt_ecs *)note->world->match)->changes;
    if (note->kind == RTK_NOTE_CALL_END && self->terms.ignored.size == 0) {
        self->asked = rt_changes_hash(changes, self->queued, self->asked);
    }
    self->queued = rt_changes_count(changes);
}

static void observe(void *context, const rtk_note *note) {
    replayer *self = context;
    if (!self->adapter.advance) {
        note_changes(self, note);
    }
    if (note->kind == RTK_NOTE_CALL_END) {
        const char *name = note->code->name;
        kept_moment *moment = keep(self, name && *name ? name : "?", rtk_world_retain(note->world));
        if (RT_COUNT(self->kept, kept_moment) > MOST_KEPT_WORLDS && !self->adapter.advance) {
            rtk_world_release(moment->world);
            moment->world = NULL;
        }
    }
}

rtk_observer replayer_observer(replayer *self) {
    return (rtk_observer){observe, self,
                          RTK_NOTE_BIT(RTK_NOTE_CALL_BEGIN) | RTK_NOTE_BIT(RTK_NOTE_CALL_END)};
}

uint64_t replayer_end_tick(replayer *self) {
    uint32_t count = RT_COUNT(self->kept, kept_moment);
    // An adapter's tick ends with its last phase, whose save need not be made again.
    const rtk_world *world =
        self->adapter.advance && count
            ? rtk_world_retain(RT_ITEMS(self->kept, kept_moment)[count - 1].world)
            : rtk_match_snapshot(self->match);
    self->asked = 0;
    return keep(self, "", world)->state_hash;
}

void replayer_write_moments(replayer *self, const rtk_step *step, const char *machine) {
    const kept_moment *first = RT_ITEMS(self->kept, kept_moment);
    char name[RTK_TRACE_MAX_NAME_BYTES + 1] = "";
    for (uint32_t i = 0; i < RT_COUNT(self->kept, kept_moment); i++) {
        const kept_moment *kept = first + i;
        bool is_end = !*kept->code;
        self->delta.size = 0;
        if (self->way != REPLAYER_BY_FIELDS) {
            replayer_put_delta(&self->delta, &self->save, rtk_world_adapter_bytes(kept->world));
        }
        if (machine && is_end) {
            snprintf(name, sizeof name, "%s", machine);
            rtk_trace_write_world(self->writer, name, kept->world);
        } else if (!machine || !kept->world || self->written_bytes > MOST_WRITTEN_BYTES) {
            name[0] = '\0';
        } else if (i == 0 || kept->state_hash != kept[-1].state_hash) {
            snprintf(name, sizeof name, "moment %u.%u", (unsigned)step->machine, (unsigned)i);
            rtk_trace_write_world(self->writer, name, kept->world);
        }
        replayer_put_moment(&self->seen,
                            &(replayer_moment){step->machine, step->tick, kept->code,
                                               rt_hash_fold(kept->state_hash, kept->asked), name,
                                               replayer_bytes_of(&self->delta)});
    }
}

void replayer_drop_moments(replayer *self) {
    for (uint32_t i = 0; i < RT_COUNT(self->kept, kept_moment); i++) {
        rtk_world_release(RT_ITEMS(self->kept, kept_moment)[i].world);
    }
    self->kept.size = 0;
}
