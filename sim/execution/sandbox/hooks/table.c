// Looks hooks up by name, and loads images with them.
#include "sandbox/hooks/hooks.h"

#include <search.h>
#include <string.h>

static int compare_names(const void *first, const void *second) {
    return strcmp(((const hook *)first)->name, ((const hook *)second)->name);
}

static void index_table(void **index, const hook *table) {
    for (; table->name; table++) {
        must_have(tsearch(table, index, compare_names));
    }
}

static void index_hooks(void **index) {
    const hook *const tables[] = {
        clock_hooks,       identity_hooks,  dlfcn_hooks,         malloc_hooks,
        stdio_hooks,       process_hooks,   random_hooks,        sanitizer_hooks,
        signal_hooks,      stack_hooks,     syscall_hooks,       pthread_hooks,
        mutex_hooks,       condition_hooks, descriptor_hooks,    processor_hooks,
        fiber_hooks,       mmap_hooks,      own_allocator_hooks, plugin_hooks,
        channel_hooks,     child_hooks,     collation_hooks,     folder_hooks,
        fts_hooks,         ftw_hooks,       locale_hooks,        own_descriptor_hooks,
        path_change_hooks, path_hooks,      stream_hooks,        temporary_hooks,
        time_zone_hooks,   variable_hooks,
    };
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        index_table(index, tables[i]);
    }
}

static uintptr_t find_hook(const char *name) {
    // libFuzzer rewards deep stacks, and would take each machine's address for a new depth.
    static _Thread_local uintptr_t lowest_stack;
    if (strcmp(name, "__sancov_lowest_stack") == 0) {
        return (uintptr_t)&lowest_stack;
    }
    static void *index;
    static const hook *indexed_tracing;
    if (!index) {
        index_hooks(&index);
    }
    if (indexed_tracing != tracing_hooks()) {
        index_table(&index, indexed_tracing = tracing_hooks());
    }
    const hook *const *found = tfind(&(hook){.name = name}, &index, compare_names);
    return found ? (uintptr_t)(*found)->function : 0;
}

static void do_nothing(void) {}

// A game with coverage calls libFuzzer's callbacks, which this program may not have.
static uintptr_t find_fallback(const char *name) {
    return strncmp(name, "__sanitizer_cov_", 16) == 0 ? (uintptr_t)do_nothing : 0;
}

sandbox_image *sandbox_image_load(const char *path, char **error) {
    return image_load(path, (import_overrides){find_hook, find_fallback}, error);
}
