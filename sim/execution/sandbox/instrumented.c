// Serves games that are built with coverage counters or the address sanitizer.
#include "hooks.h"
#include "sanitizer.h"

#include <dlfcn.h>
#include <string.h>

static void do_nothing(void) {}

sandbox_any_function find_tracing_stub(const char *name) {
    return strncmp(name, "__sanitizer_cov_", 16) == 0 ? do_nothing : NULL;
}

// libFuzzer rewards deep stacks, and would take each machine's address for a new depth.
void *find_thread_local_hook(const char *name) {
    static _Thread_local uintptr_t lowest_stack;
    return strcmp(name, "__sancov_lowest_stack") == 0 ? &lowest_stack : NULL;
}

static const Elf64_Shdr *counters_of(const module *in) {
    for (Elf_Scn *each = NULL; (each = elf_nextscn(in->elf, each));) {
        const Elf64_Shdr *section = elf64_getshdr(each);
        if (section && strcmp(module_section_name(in, section), "__sancov_cntrs") == 0 &&
            module_holds(in, section->sh_addr, section->sh_size, PF_W)) {
            return section;
        }
    }
    return NULL;
}

size_t sandbox_coverage_size(const sandbox_image *image) {
    size_t size = 0;
    for (size_t i = 0; i < image->module_count; i++) {
        const Elf64_Shdr *section = counters_of(&image->modules[i]);
        size += section ? section->sh_size : 0;
    }
    return size;
}

typedef uint64_t __attribute__((may_alias, aligned(1))) any_word;

READS_POISON void sandbox_take_coverage(sandbox *box, uint8_t *counters, size_t count) {
    size_t index = 0;
    machine_peek(box, true);
    for (size_t i = 0; count > 0 && i < box->image->module_count; i++) {
        const module *in = &box->image->modules[i];
        const Elf64_Shdr *section = counters_of(in);
        for (size_t at = 0; section && at < section->sh_size; at++, index++) {
            uint8_t *own = as_pointer(box->base + in->offset + section->sh_addr + at);
            if (section->sh_size - at >= sizeof(any_word) && *(const any_word *)own == 0) {
                at += sizeof(any_word) - 1;
                index += sizeof(any_word) - 1;
            } else if (*own) {
                unsigned sum = counters[index % count] + *own;
                counters[index % count] = (uint8_t)(sum < UINT8_MAX ? sum : UINT8_MAX);
                *own = 0;
            }
        }
    }
    machine_peek(box, false);
}

static void tell_sanitizer(const char *name, guarded_table table) {
    void (*function)(void *, size_t);
    void *address = dlsym(RTLD_DEFAULT, name);
    memcpy(&function, &address, sizeof address);
    if (function) {
        function(table.entries, table.count);
    }
}

// No destructor runs to take these back, so they are noted for instrumented_forget.
static void hook_register_globals(void *entries, size_t count) {
    sandbox *box = calling_box();
    box->guarded_tables = sandbox_checked(
        reallocarray(box->guarded_tables, box->guarded_table_count + 1, sizeof(guarded_table)));
    box->guarded_tables[box->guarded_table_count++] = (guarded_table){entries, count};
    tell_sanitizer("__asan_register_globals", (guarded_table){entries, count});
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
    char place[256];
    sandbox_describe_address(address, place, sizeof place);
    fault_raise(SANDBOX_FAULT_HEAP, 0, "address sanitizer: %s freed or out-of-bounds memory (%s)",
                verb, place);
}

static void hook_report_load(uintptr_t address) {
    report_bad_access(address, "read");
}

static void hook_report_store(uintptr_t address) {
    report_bad_access(address, "wrote to");
}

void instrumented_forget(sandbox *box) {
    tracing_farewell(box);
    for (size_t i = 0; i < box->guarded_table_count; i++) {
        tell_sanitizer("__asan_unregister_globals", box->guarded_tables[i]);
    }
    free(box->guarded_tables);
}

const hook instrumented_hooks[] = {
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
    // The check of initialization order would remember globals past their machine's end.
    HOOK("__asan_before_dynamic_init", do_nothing),
    HOOK("__asan_after_dynamic_init", do_nothing),
    {0},
};
