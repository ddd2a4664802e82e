// Wraps an adapter's callbacks, so that an experiment can see which of them changes a variable.
// `save`, `hash` and `describe` should change nothing, so it can also undo their change, or make
// one extra call.
#include "diagnose/runner.h"

#include <retick/adapter.h>
#include <stdlib.h>
#include <string.h>

// Only one run exists at a time.
static runner *current;
static rtk_adapter original;
static bool is_in_extra_snapshot;
static size_t saved_bytes;

typedef struct callback_call {
    char outer_code[NAME_TEXT_BYTES];
    char *value; // of the variable whose change is undone
} callback_call;

static callback_call begin(const char *name) {
    callback_call call = {.value = NULL};
    variables_observe(current);
    memcpy(call.outer_code, current->code, sizeof call.outer_code);
    FORMAT_INTO(current->code, "%s", name);
    return call;
}

// Returns false if the call must be skipped.
static bool enter(callback_call *call, read_callback which) {
    const experiment *setup = current->setup;
    if (is_in_extra_snapshot && !(setup->extra_calls & which)) {
        return false;
    }
    *call = begin(read_callback_name(which));
    call->value = setup->undone ? variables_read(current, setup->undone) : NULL;
    return true;
}

static void leave(const callback_call *call) {
    variables_observe(current);
    memcpy(current->code, call->outer_code, sizeof current->code);
    variables_write(current, current->setup->undone, call->value);
    free(call->value);
}

static void *watched_create(const rtk_setup *setup) {
    callback_call call = begin("create");
    void *game = original.create(setup);
    leave(&call);
    return game;
}

static size_t watched_save(void *game, void *buffer, size_t capacity) {
    callback_call call;
    if (!enter(&call, CALLBACK_SAVE)) {
        return saved_bytes; // any other size would make the runtime call the next save twice
    }
    saved_bytes = original.save(game, buffer, capacity);
    leave(&call);
    return saved_bytes;
}

static uint64_t watched_hash(void *game) {
    callback_call call;
    if (!enter(&call, CALLBACK_HASH)) {
        return 0;
    }
    uint64_t hash = original.hash(game);
    leave(&call);
    return hash;
}

static void watched_describe(void *game, rtk_visitor *visitor) {
    callback_call call;
    if (enter(&call, CALLBACK_DESCRIBE)) {
        original.describe(game, visitor);
        leave(&call);
    }
}

static void take_extra_snapshot(void) {
    if (!current->is_own || current->step->kind != RTK_STEP_TICK || !current->live_world) {
        return;
    }
    if (current->control && current->setup->extra_calls) {
        is_in_extra_snapshot = true;
        rtk_world_release(rtk_world_retain(current->live_world));
        is_in_extra_snapshot = false;
    }
    tick_hook hook = current->after_extra_calls;
    if (hook.call) {
        hook.call(hook.context);
    }
}

// An extra snapshot before the tick matters only if its change outlasts the tick.
static void advance_with_snapshot(void *game, const void *inputs, uint64_t present) {
    if (!current->common->snapshots_after_tick) {
        take_extra_snapshot();
    }
    original.advance(game, inputs, present);
    if (current->common->snapshots_after_tick) {
        take_extra_snapshot();
    }
}

void callbacks_open(runner *run, rtk_adapter *adapter) {
    const experiment *setup = run->setup;
    current = run;
    original = *adapter;
    is_in_extra_snapshot = false;
    if (setup->watched || setup->undone || setup->extra_calls || run->wraps_callbacks) {
        adapter->create = watched_create;
        adapter->save = adapter->save ? watched_save : NULL;
        adapter->hash = adapter->hash ? watched_hash : NULL;
        adapter->describe = adapter->describe ? watched_describe : NULL;
    }
    if (setup->extra_calls || run->wraps_callbacks) {
        adapter->advance = advance_with_snapshot;
    }
}
