// Keeps a lockstep game's hash up to date, logs its calls, and lists its worlds for the runtime.
#include "game/lockstep.h"

#include "game/adapter_internal.h"
#include "game/field_list.h"
#include "sandbox/blocks.h"
#include "sandbox/clock.h"

#include <stdlib.h>
#include <string.h>

enum {
    READING_STACK_BYTES = 64 << 10
};

// What a world holds in place of a save.
typedef struct state_token {
    uint64_t hash;
    uint64_t version; // counts the copy's ticks and instances
    uint64_t slot;
} state_token;

struct lockstep {
    state_rules rules;
    char *type_name;
    live_state *state;
    bool skips_hashing;
    state_token now;
    logged_copy *log;
    field_list kept; // of the tick that the options ask for
    uint64_t kept_version;
};

char *lockstep_open(adapter_copy *copy, const char *type_name) {
    copy->lockstep = must_allocate(1, sizeof *copy->lockstep);
    copy->lockstep->type_name = *type_name ? must_copy(type_name) : NULL;
    copy->lockstep->now.slot = sandbox_get_environment(copy->box)->slot;
    // A block's type is inferred from the code that allocated it.
    sandbox_trace_allocations(true);
    return *type_name ? live_state_check_type(copy->box, type_name) : NULL;
}

void lockstep_close(lockstep *self) {
    if (self) {
        live_state_destroy(self->state);
        state_rules_clear(&self->rules);
        field_list_clear(&self->kept);
        free(self->type_name);
        free(self);
    }
}

state_rules *lockstep_rules(lockstep *self) {
    return &self->rules;
}

void lockstep_skip_hashing(adapter_copy *copy) {
    if (copy && copy->lockstep) {
        copy->lockstep->skips_hashing = true;
    }
}

live_state *lockstep_state(const adapter_copy *copy) {
    return copy && copy->lockstep && !sandbox_last_fault(copy->box) ? copy->lockstep->state : NULL;
}

// ---- Calls

// The state is read on the machine's stack, which is refilled only down to the first clean gap.
// Large frames leave such gaps, and the game's unset variables must not hold what lies below them.
__attribute__((noinline)) static void close_stack_gaps(const adapter_copy *copy) {
    if (sandbox_current() == copy->box) {
        uint8_t used[READING_STACK_BYTES];
        memset(used, ~sandbox_get_environment(copy->box)->stack_fill, sizeof used);
        __asm__ volatile("" : : "r"(used) : "memory");
    }
}

// Identities change only on a tick that changes who is present.
static const adapter_players *logged_players(const adapter_copy *copy, logged_copy *log,
                                             const logged_call *call) {
    uint64_t present = call->kind == CALL_ADVANCE  ? call->number
                       : call->kind == CALL_CREATE ? 0
                                                   : log->present;
    if (present && present != log->present) {
        *ARRAY_PUSH(&log->players) = adapter_get_players(copy);
    }
    log->present = present;
    return present ? log->players.items[log->players.count - 1] : NULL;
}

static void log_call(adapter_copy *copy, logged_call call) {
    lockstep *self = copy->lockstep;
    call_log *log = copy->options->call_log;
    if (!log || self->skips_hashing) {
        return;
    }
    if (!self->log) {
        self->log =
            call_log_add_copy(log, copy->image, copy->options, sandbox_get_environment(copy->box),
                              (size_t)copy->wrapper.max_players * copy->wrapper.input_size);
    }
    call.now_us = sandbox_get_time(copy->box);
    call.state_hash = self->now.hash;
    call.is_replay = copy->is_replay;
    call.players = logged_players(copy, self->log, &call);
    call_log_add(log, self->log, call, copy->arguments->inputs);
}

void lockstep_note_call(adapter_copy *copy, logged_call call) {
    lockstep *self = copy->lockstep;
    if (!self || !copy->is_alive || sandbox_last_fault(copy->box)) {
        return;
    }
    if (call.kind == CALL_CREATE || call.kind == CALL_DESTROY) {
        live_state_destroy(self->state);
        self->state = NULL;
    }
    if (call.kind == CALL_CREATE) {
        self->state = live_state_create(
            &(live_state_desc){copy->box, &self->rules, copy->instance, self->type_name});
    }
    if (call.kind == CALL_CREATE || call.kind == CALL_ADVANCE) {
        self->now.version++;
        self->now.hash = self->skips_hashing ? 0 : live_state_update(self->state);
        close_stack_gaps(copy);
    }
    copy->is_replay = copy->host ? copy->host->is_replay(copy->host) : copy->is_replay;
    log_call(copy, call);
}

// ---- Worlds

static rtk_bytes capture(void *context) {
    const adapter_copy *copy = context;
    return (rtk_bytes){(const uint8_t *)&copy->lockstep->now, sizeof(state_token)};
}

// A world that was loaded holds inputs, and has no token until it is restored.
static state_token token_in(rtk_bytes captured) {
    state_token token = {.slot = SANDBOX_SLOTS};
    if (captured.size == sizeof token) {
        memcpy(&token, captured.data, sizeof token);
    }
    return token;
}

static uint64_t hash_world(void *context, uint32_t tick, rtk_bytes captured) {
    const adapter_copy *copy = context;
    lockstep *self = copy->lockstep;
    const run_options *options = copy->options;
    if (options->keeps_fields && options->kept_tick == tick && !self->skips_hashing &&
        lockstep_state(copy)) {
        field_list_clear(&self->kept);
        live_state_each_field(self->state, false, field_list_add, &self->kept);
        self->kept_version = self->now.version;
        close_stack_gaps(copy);
    }
    return token_in(captured).hash;
}

// The copy that made a world, if it still has that state or has kept its fields.
static const adapter_copy *source_of(state_token token) {
    const adapter_copy *copy =
        token.slot < SANDBOX_SLOTS ? adapter_in_slot((uint32_t)token.slot) : NULL;
    bool is_known = lockstep_state(copy) && (token.version == copy->lockstep->now.version ||
                                             token.version == copy->lockstep->kept_version);
    return is_known ? copy : NULL;
}

static void each_field(state_token token, bool with_ignored, field_visitor *each, void *context) {
    const lockstep *self = source_of(token)->lockstep;
    if (token.version == self->now.version) {
        live_state_each_field(self->state, with_ignored, each, context);
    } else {
        field_list_each(&self->kept, each, context);
    }
}

static bool list_worlds(void *context, uint32_t tick, const rtk_bytes *worlds, size_t count,
                        field_visitor *each, void *each_context) {
    (void)tick;
    const adapter_copy *copy = context;
    const state_token tokens[] = {token_in(worlds[0]), token_in(worlds[count - 1])};
    if (!source_of(tokens[0]) || !source_of(tokens[1])) {
        return false;
    }
    if (count == 1) {
        each_field(tokens[0], copy->lists_masked, each, each_context);
        close_stack_gaps(copy);
        return true;
    }
    field_list sides[2] = {0};
    for (int i = 0; i < 2; i++) {
        each_field(tokens[i], false, field_list_add, &sides[i]);
    }
    bool has_listed = field_list_diff(&sides[0], &sides[1], each, each_context);
    field_list_clear(&sides[0]);
    field_list_clear(&sides[1]);
    return has_listed;
}

const rtk_save_reader lockstep_reader = {sizeof lockstep_reader, hash_world, list_worlds, NULL,
                                         capture};
