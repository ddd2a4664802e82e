// Serves games that are built with coverage counters or the address sanitizer.
#include "sandbox/hooks/hooks.h"
#include "sandbox/machine/fault.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static void do_nothing(void) {}

static void call_sanitizer(const char *name, asan_globals table) {
    void (*function)(void *, size_t);
    void *address = dlsym(RTLD_DEFAULT, name);
    memcpy(&function, &address, sizeof address);
    if (function) {
        function(table.entries, table.count);
    }
}

// No destructor runs to unregister these, so they are kept for sanitizer_unregister_globals.
static void hook_register_globals(void *entries, size_t count) {
    sandbox *box = calling_box();
    *ARRAY_PUSH(&box->asan_tables) = (asan_globals){entries, count};
    call_sanitizer("__asan_register_globals", (asan_globals){entries, count});
}

static void hook_register_elf_globals(uintptr_t *is_done, char *start, char *end) {
    const size_t entry_bytes = 8 * sizeof(uintptr_t);
    if (start && !*is_done) {
        *is_done = 1;
        hook_register_globals(start, (size_t)(end - start) / entry_bytes);
    }
}

// The sanitizer's own report couldn't name the game's functions, and would end the process.
static void report_bad_access(uintptr_t address, const char *verb) {
    char target[256];
    sandbox_describe_address(address, target, sizeof target);
    fault_raise(SANDBOX_FAULT_HEAP, 0, "address sanitizer: %s freed or out-of-bounds memory (%s)",
                verb, target);
}

static void hook_report_load(uintptr_t address) {
    report_bad_access(address, "read");
}

static void hook_report_store(uintptr_t address) {
    report_bad_access(address, "wrote to");
}

void sanitizer_unregister_globals(sandbox *box) {
    for (size_t i = 0; i < box->asan_tables.count; i++) {
        call_sanitizer("__asan_unregister_globals", box->asan_tables.items[i]);
    }
    free(box->asan_tables.items);
}

const hook sanitizer_hooks[] = {
    HOOK("__sanitizer_cov_8bit_counters_init", do_nothing),
    HOOK("__sanitizer_cov_pcs_init", do_nothing),
    HOOK("__asan_register_globals", hook_register_globals),
    HOOK("__asan_register_elf_globals", hook_register_elf_globals),
    HOOK("__asan_report_load1", hook_report_load),
    HOOK("__asan_report_load2", hook_report_load),
    HOOK("__asan_report_load4", hook_report_load),
    HOOK("__asan_report_load8", hook_report_load),
    HOOK("__asan_report_load16", hook_report_load),
    HOOK("__asan_report_load_n", hook_report_load),
    HOOK("__asan_report_store1", hook_report_store),
    HOOK("__asan_report_store2", hook_report_store),
    HOOK("__asan_report_store4", hook_report_store),
    HOOK("__asan_report_store8", hook_report_store),
    HOOK("__asan_report_store16", hook_report_store),
    HOOK("__asan_report_store_n", hook_report_store),
    // The check of initialization order would remember globals after their machine is destroyed.
    HOOK("__asan_before_dynamic_init", do_nothing),
    HOOK("__asan_after_dynamic_init", do_nothing),
    {0},
};
