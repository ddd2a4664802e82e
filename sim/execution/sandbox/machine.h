// What a sandbox is made of, for the files that implement it.
#ifndef RETICK_SANDBOX_MACHINE_H
#define RETICK_SANDBOX_MACHINE_H

#include "heap.h"
#include "image.h"
#include "layout.h"

#include <link.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <ucontext.h>

typedef struct machine_clock {
    uint64_t now_ns;
    uint64_t ahead_ns; // gained by sleeping and by reading the clock
} machine_clock;

typedef struct machine_random {
    uint64_t entropy;
    struct random_data rand;
    int32_t rand_table[32];
    struct drand48_data rand48;
} machine_random;

typedef struct machine_output {
    FILE *streams[3];
    char *text; // room for twice the bound, so that it is seldom moved
    size_t size;
    uint64_t total_bytes;
} machine_output;

// Where the game stood when it faulted.
typedef struct machine_stop {
    gregset_t registers;
    uintptr_t stack_low, stack_high;
    int signal_code;
    bool is_described;
    const char *sort, *assertion; // for the fault, if the code that raises it knows them
} machine_stop;

// Where the game stood at some moment, with enough of its stack to find the nearest callers.
typedef struct stack_copy {
    ucontext_t context;
    size_t size;
    uint8_t bytes[8 * KIB];
} stack_copy;

typedef struct heap_profile {
    uint64_t total_bytes, next_sample_at; // counted over all allocations
    uint64_t random;
    bool was_refused, was_refused_in_call, is_exhausted;
    size_t refused_bytes, live_bytes; // at that refusal
} heap_profile;

typedef struct guarded_table {
    void *entries;
    size_t count;
} guarded_table;

struct sandbox {
    sandbox_image *image; // NULL: the slot is free
    sandbox_environment environment;
    uintptr_t slot_start, base, stack_top;
    uintptr_t stack_in_use; // about where its stack pointer stood when it called out
    uint64_t timeout_ns;
    sandbox_float_mode float_mode;
    unsigned depth; // how many of its calls are running
    bool is_hidden;
    bool has_callbacks; // sandbox_call_game has been used
    atomic_flag lock;   // over the heap and the output, once it has threads
    atomic_bool has_faulted;

    heap game_heap, host_heap;
    heap_profile profile;
    uintptr_t next_mapping;
    machine_clock clock;
    machine_random random;
    machine_output output;
    sandbox_usage usage[SANDBOX_SOURCE_COUNT];
    sandbox_usage_watcher *usage_watcher;
    void *usage_context;
    char *next_token;
    char *env_variables[8];
    struct sigaction signal_actions[NSIG];

    struct game_thread *threads;
    guarded_table *guarded_tables; // the globals that the address sanitizer was told of
    size_t guarded_table_count;
    struct link_map *debugger_entries;

    machine_stop stop;
    sandbox_fault *fault;
};

// One running sandbox_call.
typedef struct call {
    volatile uintptr_t way_back;
    sandbox *box;
    struct call *outer;
    bool was_sampled;
    bool was_in_game; // a sample found it in the game's code, or blocked
    bool is_callback; // from sandbox_call_game
    uint64_t spent_ns;
    unsigned reprieves;
    bool was_stepped;
} call;

// An adapter's callbacks each get a call of their own. Its other calls copy, hash and
// compare saves, which may take long through no fault of the game.
static inline bool call_is_harness_work(const call *running) {
    return running->box->has_callbacks && !running->is_callback && !running->was_in_game;
}

extern call *volatile running_call;
// The machine that this thread works for, or NULL.
extern _Thread_local __attribute__((tls_model("initial-exec"))) sandbox *running_box;

// Not memcpy, which the address sanitizer stops at the guards between a game's variables.
static inline void copy_unchecked(void *to, const void *from, size_t size) {
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

static inline void machine_lock(sandbox *box) {
    while (box->threads && atomic_flag_test_and_set_explicit(&box->lock, memory_order_acquire)) {
        __builtin_ia32_pause();
    }
}

static inline void machine_unlock(sandbox *box) {
    atomic_flag_clear_explicit(&box->lock, memory_order_release);
}

// sandbox.c
// Opens a hidden machine's memory, or closes it again, unless one of its calls is running.
void machine_peek(const sandbox *box, bool open);
// Gives a thread's thread-locals their first values; `shift` is as in switch_tls_shift.
void machine_init_thread_locals(const sandbox *box, uintptr_t shift);

// fault.c
// Keeps the first fault of a machine, and says if this is it. Safe in a signal handler.
bool fault_record(sandbox *box, sandbox_fault_kind kind, int code, const ucontext_t *context);
// Ends the running call with a fault.
__attribute__((format(printf, 3, 4))) _Noreturn void fault_raise(sandbox_fault_kind kind, int code,
                                                                 const char *format, ...);
// Completes the message and the backtrace, while the machine's stack is as the fault left it.
void fault_describe(sandbox *box);

// backtrace.c
void backtrace_collect(sandbox *box);
// In a hook, keeps the calling thread's registers and the top of its stack.
void backtrace_copy_stack(const sandbox *box, stack_copy *copy);
typedef struct unwinder unwinder;
unwinder *unwinder_open(const sandbox *box);
// Writes the game's frames, innermost first, and returns how many.
size_t unwinder_walk_copy(unwinder *self, const stack_copy *copy, source_frame *frames,
                          size_t capacity);
void unwinder_close(unwinder *self);

// heap_profile.c
extern const size_t heap_profile_bytes; // to map at HEAP_PROFILE_AT
// Call these with the machine locked.
void heap_profile_allocated(sandbox *box, void *block, size_t size);
void heap_profile_freeing(sandbox *box, const void *block);
void heap_profile_refused(sandbox *box, size_t size);

// hooks_signals.c
// Runs the game's own handler for this fault, if that is its business.
bool signals_offer_to_game(sandbox *box, siginfo_t *info, ucontext_t *context);

// signals.c
void signals_install(void);
bool signals_is_fatal(int number);
// For the timer's handler. True if the call is being stepped to the head of its loop, and must be
// left running for now.
bool loop_head_seek(call *hanging, ucontext_t *context);
// For the handler of fatal signals. True if the signal was one of those steps.
bool loop_head_take_signal(int number, ucontext_t *context);
// Makes the running call return once the signal handler does.
void signals_end_call(ucontext_t *context);

// watchdog.c
extern volatile bool watchdog_is_armed;
void watchdog_install(void);
void watchdog_arm(void);
// Interrupts a thread, which then looks at whether its machine has faulted.
void watchdog_alert(pthread_t thread);

// threads.c
bool threads_is_game_thread(void);
void threads_stack_bounds(uintptr_t *low, uintptr_t *high);
// Stops the calling game thread for ever, and alerts the thread that runs the calls.
_Noreturn void threads_park(void);
// A machine is known to have faulted before its fault is written, so a reader waits for writers.
void threads_begin_fault(void);
void threads_await_faults(const sandbox *box);
void threads_stop_all(sandbox *box);

// hooks_output.c
void output_open(sandbox *box);
void output_close(sandbox *box);

// instrumented.c
void instrumented_forget(sandbox *box);

// debugger.c
void debugger_announce(sandbox *box);
void debugger_forget(sandbox *box);

// float_mode.c
sandbox_float_mode float_mode_read(void);
void float_mode_write(sandbox_float_mode mode);

#endif
