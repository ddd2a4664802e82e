// Gives a new thread a stack in its machine's slot, and its own thread-locals.
#include "sandbox/machine/thread_start.h"

#include "sandbox/machine/fault.h"
#include "sandbox/machine/float_mode.h"
#include "sandbox/machine/futex.h"
#include "sandbox/machine/mapping.h"
#include "sandbox/machine/thread_exit.h"
#include "sandbox/machine/thread_signals.h"
#include "sandbox/machine/threads.h"
#include "sandbox/machine/watchdog.h"
#include "sandbox/memory/fill.h"
#include "sandbox/memory/sanitizer.h"
#include "sandbox/memory/switch.h"

#include <errno.h>
#include <string.h>

#define GUARD_BYTES (64 * KIB)
#define HOOK_STACK_BYTES (128 * KIB) // some hooks need more than the functions that they replace
#define ENTRY_STACK_BYTES (8 * KIB)
// The first threads get as much stack as Linux gives them. The rest get less, so that all fit.
#define ROOMY_THREADS 64
#define SMALL_STACK_BYTES (3 * MIB / 2)

_Noreturn static void refuse(const char *reason) {
    calling_box()->fault_context.subkind = "too-many-threads";
    fault_raise(SANDBOX_FAULT_CONTRACT, 0,
                "the game can't start another thread: %s. A thread counts until it has been "
                "joined, or has ended and been detached",
                reason);
}

static void prepare_for_threads(sandbox *box) {
    libc_globals *variables = as_pointer(box->base + box->image->libc_globals_offset);
    variables->is_single_threaded = false;
    box->has_threads = true;
    futex_trap_system_calls();
    watchdog_watch(box);
}

static size_t thread_local_bytes(const sandbox *box) {
    return box->image->span - box->image->libc_globals_offset;
}

static game_thread *find_room(sandbox *box, size_t stack_bytes) {
    machine_threads *threads = box->threads;
    size_t extra_bytes = HOOK_STACK_BYTES + thread_local_bytes(box) + box->image->alignment;
    for (uint32_t i = 1; i < MAX_THREADS; i++) {
        game_thread *each = &threads->all[i];
        size_t usual_bytes = i <= ROOMY_THREADS ? STACK_BYTES : SMALL_STACK_BYTES;
        size_t size = align_up((stack_bytes ? stack_bytes : usual_bytes) + extra_bytes, PAGE_BYTES);
        if (i == threads->count) {
            uintptr_t low = threads->next_stack + GUARD_BYTES;
            if (low + size > box->slot_start + THREAD_STACKS_END ||
                !fill_map(low, size, box->environment.stack_fill)) {
                refuse("there is no room for its stack");
            }
            each->stack_low = low;
            each->stack_high = threads->next_stack = low + size;
            threads->count++;
        }
        if (!each->is_in_use && each->stack_high - each->stack_low >= size) {
            return each;
        }
    }
    refuse("a machine can have 512");
}

// They keep their distances and their alignment, at the top of the thread's stack.
static void place_thread_locals(const sandbox *box, game_thread *thread) {
    uintptr_t original = box->base + box->image->libc_globals_offset;
    size_t size = thread_local_bytes(box);
    thread->tls_shift = align_down(thread->stack_high - size - original, box->image->alignment);
    thread->stack_top = align_down(original + thread->tls_shift, 16);
    memset(as_pointer(original + thread->tls_shift), 0,
           box->image->tls_end - box->image->libc_globals_offset);
    machine_init_thread_locals(box, thread->tls_shift);
}

static void run_function(void *argument) {
    const game_thread *own = argument;
    thread_finish(calling_box(), own->function(own->argument));
}

static void enter_thread(void) {
    sandbox *box = calling_box();
    game_thread *own = running_thread(box);
    uintptr_t never_returns;
    errno = 0;
    switch_stack_fill.floor = own->stack_low;
    switch_stack_fill.ceiling = own->stack_top;
    threads_plan_preemption(box);
    switch_enter(&never_returns, run_function, own, own->stack_top - ENTRY_STACK_BYTES);
}

game_thread *thread_start(sandbox *box, size_t stack_bytes, void *(*function)(void *),
                          void *argument) {
    if (!box->has_threads) {
        prepare_for_threads(box);
    }
    game_thread *thread = find_room(box, stack_bytes);
    *thread = (game_thread){.scheduled.number = (uint32_t)(thread - box->threads->all) + 1,
                            .is_in_use = true,
                            .function = function,
                            .argument = argument,
                            .stack_low = thread->stack_low,
                            .stack_high = thread->stack_high,
                            .caller = (uintptr_t)function};
    *signals_of(box, thread) =
        (thread_signals){.blocked = signals_of(box, running_thread(box))->blocked};
    UNPOISON(as_pointer(thread->stack_low), thread->stack_high - thread->stack_low);
    place_thread_locals(box, thread);
    // A word above the frame stands for the return address that a call would have left.
    sandbox_float_mode mode = float_mode_read();
    thread->frame = as_pointer(thread->stack_top - sizeof(uintptr_t) - sizeof *thread->frame);
    *thread->frame = (suspended_frame){mode.mxcsr, mode.x87, .rip = (uintptr_t)enter_thread};
    scheduler_add(&box->threads->scheduler, &thread->scheduled);
    return thread;
}
