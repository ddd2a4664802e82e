// The functions that a game gets in place of the system's, each acting for the calling machine.
#ifndef RETICK_SANDBOX_HOOKS_HOOKS_H
#define RETICK_SANDBOX_HOOKS_HOOKS_H

#include "sandbox/blocks.h"
#include "sandbox/machine/threads.h"

typedef struct hook {
    const char *name; // NULL ends a table
    sandbox_any_function function;
} hook;

#define HOOK(name, function)                                                                       \
    { name, (sandbox_any_function)(function) }

extern const hook clock_hooks[], identity_hooks[], dlfcn_hooks[], malloc_hooks[], stdio_hooks[],
    process_hooks[], random_hooks[], sanitizer_hooks[], signal_hooks[], stack_hooks[],
    syscall_hooks[], pthread_hooks[], mutex_hooks[], condition_hooks[], descriptor_hooks[],
    processor_hooks[];
extern const hook fiber_hooks[], mmap_hooks[], own_allocator_hooks[], plugin_hooks[];
extern const hook channel_hooks[], child_hooks[], collation_hooks[], folder_hooks[], fts_hooks[],
    ftw_hooks[], locale_hooks[], own_descriptor_hooks[], path_change_hooks[], path_hooks[],
    stream_hooks[], temporary_hooks[], time_zone_hooks[], variable_hooks[];
// This table is empty until there is a tracer.
const hook *tracing_hooks(void);

// Call these before a machine is destroyed.
void tracing_notify_destroy(sandbox *box);
void sanitizer_unregister_globals(sandbox *box);
void mappings_free(sandbox *box);

// For signals_install.
bool traps_handle(sandbox *box, int number, ucontext_t *context);
// If the machine has code that makes system calls by itself, those that have hooks trap from now
// on.
void syscall_trap_own(const sandbox *box);
bool syscall_handle_trap(ucontext_t *context);
// One reading of the monotonic clock.
uint64_t clock_read_ns(sandbox *box);
// False if the address can't be in any memory that the game has mapped.
static inline bool mappings_may_hold(const sandbox *box, uintptr_t address) {
    return box->mappings.has_any_outside || address - box->slot_start < SLOT_BYTES ||
           address - FIRST_ANNEX - box->environment.slot * ANNEX_BYTES < ANNEX_BYTES;
}
// For memory that the game will free. It comes from the game's own malloc if there is one.
void *malloc_for_game(size_t size, sandbox_site site);
// These call the allocator that the game has in place of the C library's.
void *own_malloc(size_t size);
void *own_realloc(void *memory, size_t size);

static inline sandbox *record_use(sandbox_source source, const char *function, const void *caller) {
    sandbox *box = calling_box();
    box->usage[source] = (sandbox_usage){box->usage[source].count + 1, function, caller};
    if (box->usage_watcher) {
        box->usage_watcher(box->usage_context, source, &box->usage[source]);
    }
    return box;
}

// Counts a use by the hook's caller, and yields the machine.
#define USE(source, function)                                                                      \
    record_use(SANDBOX_SOURCE_##source, function, __builtin_return_address(0))

#define PRINTF_LIKE(format_index, first_index)                                                     \
    __attribute__((format(printf, format_index, first_index)))

#define RETURN_WITH_ARGUMENTS(call)                                                                \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    int length = call;                                                                             \
    va_end(arguments);                                                                             \
    return length

// The C library leaves its addresses, which may differ in each process, all over the stack.
static inline int refill_stack_after(int result) {
    sandbox_refill_stack();
    return result;
}

// The hook of `syscall` shares these.
void random_fill(sandbox *box, void *buffer, size_t size);
int identity_process_id(const sandbox *box);
int hook_clock_gettime(clockid_t id, struct timespec *time);
void hook_exit(int status);
pid_t hook_gettid(void);
int hook_kill(pid_t process, int number);
int hook_signal_self(long receiver, int number);
int hook_tgkill(pid_t process, pid_t thread, int number);
bool is_file_syscall(long number);
long file_syscall(long number, long a, long b, long c, long d, long e, long f);

#endif
