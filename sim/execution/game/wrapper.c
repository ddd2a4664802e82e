// Implements the adapter that the runtime sees. Each callback of the game runs in a call of its
// own, with buffers whose addresses and contents are the same whatever the netcode did before.
#include "game/adapter_internal.h"
#include "game/save_buffer.h"
#include "sandbox/schedule.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    GUARD_BYTES = 256 // past the end of a save, checked for overruns
};

// Where all machines' saves are written and loaded from. It is zero whenever it is handed out.
static struct {
    uint8_t *bytes;
    size_t used;
} save_buffer;

// The caller overwrites the first `filled` bytes.
static uint8_t *clean_save_buffer(size_t size, size_t filled) {
    if (!save_buffer.bytes) {
        void *wanted = (void *)SAVE_BUFFER_ADDRESS; // NOLINT(performance-no-int-to-ptr)
        void *mapped =
            mmap(wanted, (size_t)RTK_MAX_SAVE_BYTES + GUARD_BYTES, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        save_buffer.bytes = must_have(mapped == MAP_FAILED ? NULL : mapped);
    }
    if (save_buffer.used > filled) {
        memset(save_buffer.bytes + filled, 0, save_buffer.used - filled);
    }
    save_buffer.used = size;
    return save_buffer.bytes;
}

// A phase's observer may save the game from within `advance`, so the outer call is put back.
static callback call_game(adapter_copy *copy, void (*run)(void *), callback call) {
    callback outer = copy->arguments->call;
    call.game = &copy->arguments->game;
    call.instance = copy->instance;
    copy->arguments->call = call;
    bool faulted = sandbox_call_game(copy->box, run, &copy->arguments->call) != NULL;
    call = faulted ? (callback){0} : copy->arguments->call;
    copy->arguments->call = outer;
    return call;
}

// A replay makes other saves, hashes and loads than its run did, so they must use up none of the
// schedule's decisions.
static callback call_game_plainly(adapter_copy *copy, void (*run)(void *), callback call) {
    bool was_held = sandbox_hold_schedule(copy->box, true);
    call = call_game(copy, run, call);
    sandbox_hold_schedule(copy->box, was_held);
    return call;
}

static size_t save_to_buffer(adapter_copy *copy);

static void track_save(adapter_copy *copy, rtk_bytes save, const void *kept_at) {
    if (copy->tracker) {
        save_portable(copy, save, &copy->tracked);
        tracker_note_save(copy->tracker, copy->tracked, kept_at);
    }
}

// A tracker must see what the calls since the last save have changed.
static void before_call(adapter_copy *copy, tracked_call next) {
    if (copy->tracker && tracker_needs_save(copy->tracker, next)) {
        size_t size = save_to_buffer(copy);
        track_save(copy, (rtk_bytes){save_buffer.bytes, size}, NULL);
    }
}

static void after_call(adapter_copy *copy, tracked_call made) {
    if (copy->tracker) {
        tracker_note_call(copy->tracker, made, copy->tracked);
    }
}

static void run_create(void *argument) {
    callback *call = argument;
    call->instance = call->game->create(call->buffer);
    call->size = sandbox_block_bytes(sandbox_current(), call->instance);
}

static void *wrapped_create(const rtk_setup *setup) {
    adapter_copy *copy = running_adapter();
    copy->host = setup->host;
    copy->arguments->setup = (rtk_setup){sizeof *setup, setup->seed, setup->players, &shared_host};
    callback call = call_game(copy, run_create, (callback){.buffer = &copy->arguments->setup});
    copy->instance = call.instance;
    pointers_note_instance(copy, call.size);
    copy->is_alive = call.instance != NULL;
    after_call(copy, TRACKED_CREATE);
    lockstep_note_call(copy, (logged_call){CALL_CREATE, .number = setup->seed});
    return call.instance ? copy : NULL;
}

static void run_destroy(void *argument) {
    callback *call = argument;
    call->game->destroy(call->instance);
}

static void wrapped_destroy(void *game) {
    adapter_copy *copy = game;
    if (copy->arguments->game.destroy) {
        call_game(copy, run_destroy, (callback){0});
    }
    lockstep_note_call(copy, (logged_call){.kind = CALL_DESTROY});
    copy->is_alive = false;
}

static void run_advance(void *argument) {
    callback *call = argument;
    call->game->advance(call->instance, call->buffer, call->bits);
}

static void wrapped_advance(void *game, const void *inputs, uint64_t present) {
    adapter_copy *copy = game;
    before_call(copy, TRACKED_ADVANCE);
    size_t size = copy->wrapper.input_size;
    memset(copy->arguments->inputs, 0, size * copy->wrapper.max_players);
    for (size_t player = 0; size && player < copy->wrapper.max_players; player++) {
        if (present >> player & 1) {
            memcpy(copy->arguments->inputs + player * size, (const uint8_t *)inputs + player * size,
                   size);
        }
    }
    call_game(copy, run_advance, (callback){.buffer = copy->arguments->inputs, .bits = present});
    after_call(copy, TRACKED_ADVANCE);
    lockstep_note_call(copy, (logged_call){CALL_ADVANCE, .number = present});
}

void adapter_advance(adapter_copy *copy, const void *inputs, uint64_t present) {
    wrapped_advance(copy, inputs, present);
}

static void run_save(void *argument) {
    callback *call = argument;
    call->size = call->game->save(call->instance, call->buffer, call->size);
}

// Returns the size that the game asks for.
static size_t try_save(adapter_copy *copy, size_t capacity) {
    uint8_t *bytes = clean_save_buffer(capacity + GUARD_BYTES, 0);
    size_t size =
        call_game_plainly(copy, run_save, (callback){.buffer = bytes, .size = capacity}).size;
    if (size > RTK_MAX_SAVE_BYTES) {
        sandbox_fail(copy->box, "save-too-large", "`save` asks for %zu bytes, and the limit is %d",
                     size, RTK_MAX_SAVE_BYTES);
        return 0;
    }
    save_buffer.used = (size > capacity ? size : capacity) + GUARD_BYTES;
    for (size_t at = capacity; at < save_buffer.used; at++) {
        if (bytes[at]) {
            sandbox_fail(copy->box, "save-overran",
                         "`save` wrote to byte %zu of a buffer of %zu bytes, and returned %zu. It "
                         "must return the size that it needs, and write only if that fits",
                         at, capacity, size);
            return 0;
        }
    }
    return size;
}

// Returns the size, or 0 if the game has faulted.
static size_t save_to_buffer(adapter_copy *copy) {
    size_t size = try_save(copy, copy->save_capacity);
    if (size > copy->save_capacity) {
        copy->save_capacity = size;
        size = try_save(copy, size);
    }
    if (size > copy->save_capacity) {
        sandbox_fail(copy->box, "save-size-changed",
                     "`save` asked for %zu bytes, got them, and then asked for %zu",
                     copy->save_capacity, size);
    } else if (size == 0) {
        sandbox_fail(copy->box, "save-empty",
                     "`save` returned 0. It must return the size that it needs, also "
                     "when the buffer is too small");
    }
    if (sandbox_last_fault(copy->box)) {
        return 0;
    }
    copy->has_short_save |= copy->layout && size < copy->layout->root->size;
    return size;
}

// A `save` may have side effects, so a caller that needs a larger buffer doesn't make the game save
// twice.
static size_t wrapped_save(void *game, void *buffer, size_t capacity) {
    adapter_copy *copy = game;
    rtk_bytes save = bytes_of(copy->undelivered);
    if (!save.size) {
        save.size = save_to_buffer(copy);
        save.data = save_buffer.bytes;
    }
    if (save.size > capacity && !copy->undelivered.size) {
        byte_buffer_set(&copy->undelivered, save);
    } else if (save.size && save.size <= capacity) {
        memcpy(buffer, save.data, save.size);
        track_save(copy, save, buffer);
        free(copy->undelivered.data);
        copy->undelivered = (byte_buffer){0};
    }
    return save.size;
}

void adapter_save(adapter_copy *copy, byte_buffer *out) {
    size_t capacity;
    do {
        capacity = out->size;
        byte_buffer_resize(out, wrapped_save(copy, out->data, capacity));
    } while (out->size > capacity);
}

static void run_load(void *argument) {
    callback *call = argument;
    call->bits = call->game->load(call->instance, call->buffer, call->size);
}

static bool wrapped_load(void *game, const void *buffer, size_t size) {
    adapter_copy *copy = game;
    before_call(copy, TRACKED_LOAD);
    if (!(copy->wrapper.flags & RTK_LOCAL_SAVES)) {
        pointers_hide_foreign(copy, (rtk_bytes){buffer, size});
    }
    uint8_t *bytes = memcpy(clean_save_buffer(size, size), buffer, size);
    bool loaded = call_game_plainly(copy, run_load, (callback){.buffer = bytes, .size = size}).bits;
    clean_save_buffer(0, 0);
    if (copy->tracker) {
        save_portable(copy, (rtk_bytes){buffer, size}, &copy->tracked);
    }
    after_call(copy, TRACKED_LOAD);
    if (!loaded) {
        sandbox_fail(copy->box,
                     copy->wrapper.flags & RTK_LOCAL_SAVES ? "load-refused" : "load-refused-shared",
                     "`load` refused the %zu bytes that `save` wrote%s", size,
                     copy->wrapper.flags & RTK_LOCAL_SAVES
                         ? ""
                         : ". If it takes only its own instance's saves, set RTK_LOCAL_SAVES");
    }
    return loaded;
}

void adapter_load(adapter_copy *copy, rtk_bytes save) {
    wrapped_load(copy, save.data, save.size);
}

static void run_hash(void *argument) {
    callback *call = argument;
    call->bits = call->game->hash(call->instance);
}

static uint64_t wrapped_hash(void *game) {
    uint64_t hash = call_game_plainly(game, run_hash, (callback){0}).bits;
    lockstep_note_call(game, (logged_call){CALL_HASH, .number = hash});
    return hash;
}

static void run_describe(void *argument) {
    callback *call = argument;
    call->game->describe(call->instance, &shared_visitor);
}

static void wrapped_describe(void *game, rtk_visitor *visitor) {
    adapter_copy *copy = game;
    copy->visitor = visitor;
    copy->path_lengths.count = copy->ignored_depth = 0;
    copy->described = 0;
    call_game_plainly(copy, run_describe, (callback){0});
    lockstep_note_call(copy, (logged_call){CALL_DESCRIBE, .number = copy->described});
}

static void run_frame(void *argument) {
    callback *call = argument;
    call->game->frame(call->instance, call->player, call->dt);
}

static void wrapped_frame(void *game, int local_player, float dt) {
    adapter_copy *copy = game;
    before_call(copy, TRACKED_FRAME);
    call_game(copy, run_frame, (callback){.player = local_player, .dt = dt});
    after_call(copy, TRACKED_FRAME);
    lockstep_note_call(copy, (logged_call){CALL_FRAME, dt, .number = (uint64_t)local_player});
}

static void run_bot(void *argument) {
    callback *call = argument;
    call->game->bot(call->instance, call->player, call->bits, call->buffer);
}

static void wrapped_bot(void *game, int player, uint64_t random, void *input) {
    adapter_copy *copy = game;
    uint8_t *made = memset(copy->arguments->bot_input, 0, sizeof copy->arguments->bot_input);
    call_game_plainly(copy, run_bot, (callback){.buffer = made, .bits = random, .player = player});
    if (copy->wrapper.input_size) {
        memcpy(input, made, copy->wrapper.input_size);
    }
}

bool adapter_bot(adapter_copy *copy, int player, uint64_t random, void *input) {
    if (!copy->wrapper.bot || !copy->is_alive) {
        return false;
    }
    wrapped_bot(copy, player, random, input);
    return !sandbox_last_fault(copy->box);
}

static bool has_entry(const run_options *options, const char *entry) {
    for (size_t i = 0; i < options->ignored_count; i++) {
        if (strcmp(options->ignored[i], entry) == 0) {
            return true;
        }
    }
    return false;
}

// A lockstep game's automatic entries apply to its memory alone.
static bool ignores_hashed_field(const adapter_copy *copy) {
    for (size_t i = 0; i < copy->options->ignored_count; i++) {
        const char *entry = copy->options->ignored[i];
        if (copy->arguments->game.save || !mask_entry_is_automatic(entry) ||
            mask_bypassed_callback(&entry, 1)) {
            return true;
        }
    }
    return false;
}

// A missing callback stays missing, for the runtime to refuse. No field can be taken out of the
// game's own hash, so that isn't used once any is ignored.
void wrapper_fill(adapter_copy *copy) {
    const rtk_adapter *game = &copy->arguments->game;
    bool uses_saves = has_entry(copy->options, MASK_SAVES_FOR_HASH) ||
                      has_entry(copy->options, MASK_SAVES_FOR_DESCRIBE);
    uint32_t least = game->min_players > 2 ? game->min_players : 2;
    copy->wrapper = (rtk_adapter){
        .struct_size = sizeof copy->wrapper,
        .name = copy->name,
        .flags = game->flags,
        .min_players = game->min_players,
        .max_players = game->max_players ? game->max_players : least,
        .input_size = game->input_size,
        .tick_rate = game->tick_rate,
        .create = game->create ? wrapped_create : NULL,
        .destroy = wrapped_destroy,
        .advance = game->advance ? wrapped_advance : NULL,
        .save = game->save ? wrapped_save : NULL,
        .load = game->load ? wrapped_load : NULL,
        .hash = game->hash && !ignores_hashed_field(copy) ? wrapped_hash : NULL,
        .describe = game->describe && !uses_saves ? wrapped_describe : NULL,
        .frame = game->frame ? wrapped_frame : NULL,
        .bot = game->bot ? wrapped_bot : NULL,
        .hoped_states = game->hoped_states,
    };
}
