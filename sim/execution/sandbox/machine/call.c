// Enters and leaves a machine, with no system call on the way.
#include "sandbox/machine/fault.h"
#include "sandbox/machine/float_mode.h"
#include "sandbox/machine/mapping.h"
#include "sandbox/machine/stacks.h"
#include "sandbox/machine/watchdog.h"
#include "sandbox/memory/sanitizer.h"
#include "sandbox/memory/switch.h"

#include <stdarg.h>
#include <stdio.h>

#define MAX_CLEAN_GAP_BYTES (64 * KIB)

static void (*call_watcher)(bool is_in_game);

// A frame that is only partly written leaves a clean gap, which the refill has to see past.
static stack_fill stack_fill_of(const sandbox *box) {
    size_t gap = 2 * KIB + box->image->largest_frame_bytes;
    gap = gap < MAX_CLEAN_GAP_BYTES ? gap : MAX_CLEAN_GAP_BYTES;
    return (stack_fill){.pattern = box->environment.stack_fill * 0x0101010101010101u,
                        .floor = box->stack.low,
                        .ceiling = box->stack.ceiling,
                        .clean_blocks = gap / STACK_BLOCK_BYTES,
                        .has_avx2 = __builtin_cpu_supports("avx2")};
}

// The harness's own work on a machine stays in the harness's locale.
static void use_locale_of(const call *running) {
    bool is_games = running && (running->is_callback || !running->box->has_callbacks);
    machine_use_locale(is_games ? machine_locale_in_use(running->box) : NULL);
}

static void run(call *self, void (*function)(void *), void *argument) {
    sandbox *box = self->box, *caller = running_box;
    sandbox_float_mode host_mode = float_mode_read();
    if (caller) {
        caller->float_mode = host_mode;
        caller->stack_in_use = (uintptr_t)__builtin_frame_address(0);
    }
    call_stack enclosing = box->stack;
    box->stack = stacks_choose(box);
    uintptr_t host_stack = switch_host_stack; // a fault may leave it taken
    stack_fill outer_fill = switch_stack_fill;
    switch_stack_fill = stack_fill_of(box);
    box->depth++;
    running_box = box;
    running_call = self;
    use_locale_of(self);
    watchdog_watch(box);
    stack_bounds outer_stack =
        switch_sanitizer_stack((stack_bounds){as_pointer(box->stack.low), STACK_BYTES});
    float_mode_write(box->float_mode);

    switch_enter(&self->saved_stack_pointer, function, argument, box->stack.start);

    box->float_mode = float_mode_read();
    if (box->has_faulted) {
        __asm__ volatile("fninit");
        switch_tls_shift = 0; // the fault may have ended the call from another thread
        switch_host_stack = host_stack;
    }
    float_mode_write(caller ? caller->float_mode : host_mode);
    switch_sanitizer_stack(outer_stack);
    running_call = self->outer;
    use_locale_of(self->outer);
    running_box = caller;
    box->depth--;
    box->stack = enclosing;
    switch_stack_fill = outer_fill;
}

// Reading debug information takes a while, and no machine's timeout should pay for that.
static void finish_fault(sandbox *box) {
    if (box->depth == 0) {
        stacks_unpoison(box);
    }
    call *outer = running_call;
    running_call = NULL;
    fault_describe(box);
    running_call = outer;
    if (outer) {
        watchdog_watch(outer->box);
    }
}

// Calls made from the game's own code aren't reported, or an endless loop would look like progress.
static void run_watched(call *self, void (*function)(void *), void *argument) {
    sandbox *box = self->box;
    call *outer = self->outer;
    if (box->depth == 0) {
        box->profile.was_refused_in_call = false;
    }
    bool is_watched = call_watcher && (!outer || call_is_harness_work(outer));
    if (is_watched) {
        call_watcher(!call_is_harness_work(self));
    }
    run(self, function, argument);
    if (is_watched) {
        call_watcher(false);
    }
}

static const sandbox_fault *make_call(sandbox *box, void (*function)(void *), void *argument,
                                      bool is_callback) {
    machine_expose(box, true);
    call self = {.box = box, .outer = running_call, .is_callback = is_callback};
    if (!box->has_faulted) {
        run_watched(&self, function, argument);
    }
    if (box->has_faulted && box != running_box) {
        finish_fault(box);
    }
    machine_expose(box, false);
    if (self.outer && self.outer->box->has_faulted) {
        switch_leave(&self.outer->saved_stack_pointer);
    }
    return sandbox_last_fault(box);
}

const sandbox_fault *sandbox_call(sandbox *box, void (*function)(void *), void *argument) {
    return make_call(box, function, argument, false);
}

const sandbox_fault *sandbox_call_game(sandbox *box, void (*function)(void *), void *argument) {
    box->has_callbacks = true;
    return make_call(box, function, argument, true);
}

static void raise_broken_contract(void *message) {
    fault_raise(SANDBOX_FAULT_CONTRACT, 0, "%s", (const char *)message);
}

void sandbox_fail(sandbox *box, const char *subkind, const char *format, ...) {
    char message[sizeof box->fault->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    box->fault_context.subkind = box->has_faulted ? box->fault_context.subkind : subkind;
    sandbox_call(box, raise_broken_contract, message);
}

const sandbox_fault *sandbox_last_fault(const sandbox *box) {
    return box->fault_context.is_described ? box->fault : NULL;
}

void sandbox_watch_calls(void (*watcher)(bool is_in_game)) {
    call_watcher = watcher;
}

void sandbox_set_timeout(sandbox *box, uint64_t timeout_us) {
    box->timeout_ns = timeout_us * 1000;
}
