// What a sandbox is made of, for the files that implement it.
#ifndef RETICK_SANDBOX_MACHINE_H
#define RETICK_SANDBOX_MACHINE_H

#include "heap.h"
#include "image.h"
#include "layout.h"

#include <link.h>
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
} machine_stop;

typedef struct guarded_table {
    void *entries;
    size_t count;
} guarded_table;

struct sandbox {
    sandbox_image *image; // NULL: the slot is free
    sandbox_traits traits;
    uintptr_t slot_start, base, stack_top;
    uintptr_t stack_in_use; // about where its stack pointer stood when it called out
    uint64_t timeout_ns;
    sandbox_float_mode float_mode;
    unsigned depth; // how many of its calls are running
    bool is_hidden;
    atomic_flag lock; // over the heap and the output, once it has threads
    atomic_bool has_faulted;

    heap game_heap, host_heap;
    uintptr_t next_mapping;
    machine_clock clock;
    machine_random random;
    machine_output output;
    sandbox_usage usage[SANDBOX_SOURCE_COUNT];
    sandbox_usage_watcher *usage_watcher;
    void *usage_context;
    char *next_token;
    char *environment[8];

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
    uint64_t spent_ns;
    unsigned reprieves;
} call;

extern call *volatile running_call;
// The machine that this thread works for, or NULL.
extern _Thread_local __attribute__((tls_model("initial-exec"))) sandbox *running_box;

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

// signals.c
void signals_install(void);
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
