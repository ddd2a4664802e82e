// The state of a sandbox, for the files that implement it.
#ifndef RETICK_SANDBOX_MACHINE_MACHINE_H
#define RETICK_SANDBOX_MACHINE_MACHINE_H

#include "sandbox/loader/image.h"
#include "sandbox/machine/free_ranges.h"
#include "sandbox/memory/address_space.h"
#include "sandbox/memory/heap.h"

#include <link.h>
#include <locale.h>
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

// The game's registers and stack when it faulted.
typedef struct fault_context {
    gregset_t registers;
    uintptr_t stack_low, stack_high;
    int signal_code;
    bool is_described, lists_threads;
    const char *subkind, *assertion; // for the fault, if the code that raises it knows them
} fault_context;

typedef struct heap_profile {
    uint64_t total_bytes, next_sample_at; // counted over all allocations
    uint64_t random;
    bool was_refused, was_refused_in_call, is_exhausted;
    size_t refused_bytes, live_bytes; // at that refusal
} heap_profile;

typedef struct asan_globals {
    void *entries;
    size_t count;
} asan_globals;

// The stack of a running call.
typedef struct call_stack {
    unsigned number;    // 0 for the main stack, and from 1 on for the spare ones
    uintptr_t low, top; // of that stack
    uintptr_t start;    // of the call's own frames
    uintptr_t ceiling;  // a fiber's stack may lie above this
} call_stack;

// The memory that the game has mapped itself.
typedef struct machine_mappings {
    uintptr_t start;
    free_ranges free; // it has no items until the first mapping
    size_t break_bytes;
    bool has_any_outside; // of the machine's own addresses
} machine_mappings;

typedef struct exit_handler {
    void (*function)(void *);
    void *argument, *owner;
} exit_handler;

typedef struct machine_plugins {
    uint64_t init_count;
    bool is_closing, has_error;
    char error[512];
    ARRAY_OF(exit_handler) exit_handlers;
} machine_plugins;

// The signals that one thread has been sent by others, and those that it holds back.
typedef struct thread_signals {
    uint64_t pending, blocked;
} thread_signals;

struct sandbox {
    // NULL: the slot is free. Its modules and globals are the one list of what the machine has
    // loaded. When the game first opens a plugin, this becomes a private copy of the image, which
    // changes with each dlopen and dlclose. So keep no pointer to a module from call to call.
    sandbox_image *image;
    sandbox_environment environment;
    uintptr_t slot_start, base, stack_top;
    uintptr_t stack_in_use;     // roughly its stack pointer when it last made a nested call
    call_stack stack;           // of its innermost call
    unsigned spare_stack_count; // that are mapped
    uint64_t timeout_ns;
    sandbox_float_mode float_mode;
    unsigned depth; // how many of its calls are running
    bool is_hidden;
    bool has_callbacks; // sandbox_call_game has been used
    bool has_threads;   // the game has started one
    atomic_bool has_faulted;

    heap game_heap, host_heap;
    heap_profile profile;
    machine_mappings mappings;
    machine_plugins plugins;
    machine_clock clock;
    machine_random random;
    machine_output output;
    sandbox_usage usage[SANDBOX_SOURCE_COUNT];
    sandbox_usage_watcher *usage_watcher;
    void *usage_context;
    char *next_token;
    struct machine_files *files; // these three are NULL until the game needs them
    struct machine_variables *variables;
    struct machine_locale *own_locale;
    locale_t global_locale, thread_locale; // from setlocale and uselocale, or NULL
    struct sigaction signal_actions[NSIG];
    thread_signals thread_signals[512]; // each at its thread's number less 1

    struct machine_threads *threads;
    ARRAY_OF(asan_globals) asan_tables; // registered with the address sanitizer
    ARRAY_OF(struct link_map) debugger_entries;

    fault_context fault_context;
    sandbox_fault *fault;
};

// One running sandbox_call.
typedef struct call {
    volatile uintptr_t saved_stack_pointer; // the caller's; 0 unless the machine's stack is in use
    sandbox *box;
    struct call *outer;
    bool was_sampled;
    bool was_in_game; // a sample found it in the game's code, or blocked
    bool is_callback; // from sandbox_call_game
    uint64_t spent_ns;
    uint64_t grace_ns; // spent waiting for the game's own code to run
    bool was_stepped;
} call;

// An adapter's callbacks each get a call of their own. Its other calls copy, hash and compare
// saves, which may take long through no fault of the game.
static inline bool call_is_harness_work(const call *running) {
    return running->box->has_callbacks && !running->is_callback && !running->was_in_game;
}

extern call *volatile running_call;
extern locale_t running_locale;
// The machine that this thread works for, or NULL.
extern _Thread_local __attribute__((tls_model("initial-exec"))) sandbox *running_box;

_Noreturn void machine_abort_stray_call(void);

// For hooks, which only a game's code may call.
static inline sandbox *calling_box(void) {
    if (!running_box) {
        machine_abort_stray_call();
    }
    return running_box;
}

// Gives this thread a machine's locale, or with NULL the harness's.
static inline void machine_use_locale(locale_t wanted) {
    if (wanted != running_locale) {
        running_locale = wanted;
        uselocale(wanted ? wanted : LC_GLOBAL_LOCALE);
    }
}

static inline locale_t machine_locale_in_use(const sandbox *box) {
    return box->thread_locale ? box->thread_locale : box->global_locale;
}

// For the running machine. Returns the previous one.
static inline locale_t machine_set_thread_locale(sandbox *box, locale_t wanted) {
    locale_t previous = box->thread_locale;
    box->thread_locale = wanted;
    machine_use_locale(machine_locale_in_use(box));
    return previous;
}

// The sandbox for a slot, whether or not it is in use.
sandbox *machine_in_slot(uint32_t slot);
// Whether the address lies in the code or globals of any machine.
bool machine_is_image_address(uintptr_t address);

#endif
