// Looks hooks up by name, and loads images with them.
#include "sandbox/hooks/hooks.h"

#include <string.h>

static uintptr_t find_hook(const char *name) {
    // libFuzzer rewards deep stacks, and would take each machine's address for a new depth.
    static _Thread_local uintptr_t lowest_stack;
    if (strcmp(name, "__sancov_lowest_stack") == 0) {
        return (uintptr_t)&lowest_stack;
    }
    const hook *const tables[] = {
        clock_hooks,       identity_hooks,  dlfcn_hooks,         malloc_hooks,
        stdio_hooks,       process_hooks,   random_hooks,        sanitizer_hooks,
        signal_hooks,      stack_hooks,     syscall_hooks,       pthread_hooks,
        mutex_hooks,       condition_hooks, descriptor_hooks,    processor_hooks,
        fiber_hooks,       mmap_hooks,      own_allocator_hooks, plugin_hooks,
        channel_hooks,     child_hooks,     collation_hooks,     folder_hooks,
        fts_hooks,         ftw_hooks,       locale_hooks,        own_descriptor_hooks,
        path_change_hooks, path_hooks,      stream_hooks,        temporary_hooks,
        time_zone_hooks,   variable_hooks,  tracing_hooks()};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        for (const hook *each = tables[i]; each->name; each++) {
            if (each->name[0] == name[0] && strcmp(each->name, name) == 0) {
                return (uintptr_t)each->function;
            }
        }
    }
    return 0;
}

static void do_nothing(void) {}

// A game with coverage calls libFuzzer's callbacks, which this program may not have.
static uintptr_t find_fallback(const char *name) {
    return strncmp(name, "__sanitizer_cov_", 16) == 0 ? (uintptr_t)do_nothing : 0;
}

sandbox_image *sandbox_image_load(const char *path, char **error) {
    return image_load(path, (import_overrides){find_hook, find_fallback}, error);
}
