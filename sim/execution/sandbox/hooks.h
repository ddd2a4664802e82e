// The functions that a game gets in place of the system's, each acting for the calling machine.
#ifndef RETICK_SANDBOX_HOOKS_H
#define RETICK_SANDBOX_HOOKS_H

#include "machine.h"

typedef struct hook {
    const char *name; // NULL ends a table
    sandbox_any_function function;
} hook;

#define HOOK(name, function)                                                                       \
    { name, (sandbox_any_function)(function) }

extern const hook clock_hooks[], identity_hooks[], instrumented_hooks[], loader_hooks[],
    memory_hooks[], output_hooks[], process_hooks[], random_hooks[], signal_hooks[], stack_hooks[],
    thread_hooks[];

// Each gives NULL for a name that isn't its business.
sandbox_any_function find_hook(const char *name);
void *find_thread_local_hook(const char *name);
// Stands in for libFuzzer's callbacks when this program has none.
sandbox_any_function find_tracing_stub(const char *name);
// None until there is a tracer.
const hook *tracing_hooks(void);
void tracing_farewell(sandbox *box);

_Noreturn void hooks_refuse_stray_call(void);

static inline sandbox *calling_box(void) {
    if (!running_box) {
        hooks_refuse_stray_call();
    }
    return running_box;
}

static inline sandbox *note_use(sandbox_source source, const char *function, const void *caller) {
    sandbox *box = calling_box();
    box->usage[source] = (sandbox_usage){box->usage[source].count + 1, function, caller};
    if (box->usage_watcher) {
        box->usage_watcher(box->usage_context, source, &box->usage[source]);
    }
    return box;
}

// Counts a use by the hook's caller, and gives the machine.
#define USE(source, function)                                                                      \
    note_use(SANDBOX_SOURCE_##source, function, __builtin_return_address(0))

#define PRINTS(format_index, first_index) __attribute__((format(printf, format_index, first_index)))

#define RETURN_WITH_ARGUMENTS(call)                                                                \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    int length = call;                                                                             \
    va_end(arguments);                                                                             \
    return length

// The C library leaves its addresses, which may differ in each process, all over the stack.
static inline int without_leftovers(int result) {
    if (!threads_is_game_thread()) {
        sandbox_refill_stack();
    }
    return result;
}

// For the syscall hook, which shares their work.
void random_fill(sandbox *box, void *buffer, size_t size);
int identity_process_id(const sandbox *box);

#endif
