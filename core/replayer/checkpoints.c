// Records the state after each call into the game, so that a single run shows which call diverged.
#include "match/ecs.h"
#include "replayer.h"
#include "world/hash.h"

#include <math.h>

enum {
    CODE_NAME_BYTES = 96,
    // Beyond these limits a checkpoint has only its hash, and fields are named at the end of the
    // tick.
    MAX_PENDING_WORLDS = 1024,
    MAX_WRITTEN_BYTES = 64 << 20,
};

typedef struct pending_checkpoint {
    char code[CODE_NAME_BYTES];
    uint64_t state_hash, changes_hash;
    const rtk_world *world;
} pending_checkpoint;

typedef struct field_hash {
    const rtk_replayer_config *config;
    uint64_t hash;
} field_hash;

static bool hash_field(void *context, const rtk_difference *field) {
    field_hash *sum = context;
    const rtk_scalar *value = &field->left;
    if (!rtk_replayer_ignores(sum->config, field->field)) {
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
    if (!replayer_writes_worlds(self->method) ||
        (!self->config.ignored.size && !self->adapter.hash)) {
        return rtk_world_hash(world);
    }
    field_hash sum = {&self->config, self->adapter.hash ? rtk_world_hash(world) : 0};
    rtk_world_each_field(world, hash_field, &sum);
    return sum.hash;
}

static pending_checkpoint *add_pending(replayer *self, const char *code, const rtk_world *world) {
    pending_checkpoint *checkpoint = world ? RT_PUSH(self->pending, pending_checkpoint) : NULL;
    if (!checkpoint) {
        replayer_fail(RTK_REPLAYER_CANT_RUN, "out of memory");
    }
    *checkpoint =
        (pending_checkpoint){.state_hash = hash_of(self, world), self->changes_hash, world};
    snprintf(checkpoint->code, sizeof checkpoint->code, "%s", code);
    return checkpoint;
}

// A deferred change takes effect later, so it is attributed to the code that requested it.
static void hash_deferred_changes(replayer *self, const rtk_note *note) {
    const rt_changes *changes = &((const rt_ecs *)note->world->match)->changes;
    if (note->kind == RTK_NOTE_CALL_END && self->config.ignored.size == 0) {
        self->changes_hash = rt_changes_hash(changes, self->queued, self->changes_hash);
    }
    self->queued = rt_changes_count(changes);
}

static void observe(void *context, const rtk_note *note) {
    replayer *self = context;
    if (!self->adapter.advance) {
        hash_deferred_changes(self, note);
    }
    if (note->kind == RTK_NOTE_CALL_END) {
        const char *name = note->code->name;
        pending_checkpoint *checkpoint =
            add_pending(self, name && *name ? name : "?", rtk_world_retain(note->world));
        if (RT_COUNT(self->pending, pending_checkpoint) > MAX_PENDING_WORLDS &&
            !self->adapter.advance) {
            rtk_world_release(checkpoint->world);
            checkpoint->world = NULL;
        }
    }
}

rtk_observer replayer_observer(replayer *self) {
    return (rtk_observer){observe, self,
                          RTK_NOTE_BIT(RTK_NOTE_CALL_BEGIN) | RTK_NOTE_BIT(RTK_NOTE_CALL_END)};
}

uint64_t replayer_end_tick(replayer *self) {
    uint32_t count = RT_COUNT(self->pending, pending_checkpoint);
    // An adapter's tick ends with its last phase, whose save need not be made again.
    const rtk_world *world =
        self->adapter.advance && count
            ? rtk_world_retain(RT_ITEMS(self->pending, pending_checkpoint)[count - 1].world)
            : rtk_match_snapshot(self->match);
    self->changes_hash = 0;
    return add_pending(self, "", world)->state_hash;
}

void replayer_write_checkpoints(replayer *self, const rtk_step *step, const char *machine) {
    const pending_checkpoint *first = RT_ITEMS(self->pending, pending_checkpoint);
    char name[RTK_TRACE_MAX_NAME_BYTES + 1] = "";
    for (uint32_t i = 0; i < RT_COUNT(self->pending, pending_checkpoint); i++) {
        const pending_checkpoint *pending = first + i;
        bool is_end = !*pending->code;
        self->delta.size = 0;
        if (self->method != RTK_REPLAYER_BY_FIELDS) {
            rtk_bytes save = rtk_world_adapter_bytes(pending->world);
            rtk_replayer_write_delta(replayer_sink(&self->delta), replayer_bytes_of(&self->save),
                                     save);
            self->save.size = 0;
            rt_put_bytes(&self->save, save.data, save.size);
        }
        if (machine && is_end) {
            snprintf(name, sizeof name, "%s", machine);
            rtk_trace_write_world(self->writer, name, pending->world);
        } else if (!machine || !pending->world || self->written_bytes > MAX_WRITTEN_BYTES) {
            name[0] = '\0';
        } else if (i == 0 || pending->state_hash != pending[-1].state_hash) {
            snprintf(name, sizeof name, "moment %u.%u", (unsigned)step->machine, (unsigned)i);
            rtk_trace_write_world(self->writer, name, pending->world);
        }
        rtk_replayer_write_checkpoint(
            replayer_sink(&self->checkpoints),
            &(rtk_replayer_checkpoint){step->machine, step->tick, pending->code,
                                       rt_hash_fold(pending->state_hash, pending->changes_hash),
                                       name, replayer_bytes_of(&self->delta)});
    }
}

void replayer_drop_checkpoints(replayer *self) {
    for (uint32_t i = 0; i < RT_COUNT(self->pending, pending_checkpoint); i++) {
        rtk_world_release(RT_ITEMS(self->pending, pending_checkpoint)[i].world);
    }
    self->pending.size = 0;
}
