// Tells a debugger where machines' modules lie, by posing as another namespace of the loader.
#include "sandbox/machine/debugger.h"

#include "sandbox/machine/mapping.h"

#include <stdlib.h>
#include <string.h>

static struct r_debug_extended machines;

static struct r_debug_extended *loader_record(void) {
    for (const Elf64_Dyn *entry = _DYNAMIC; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_DEBUG) {
            return as_pointer(entry->d_un.d_ptr);
        }
    }
    return NULL;
}

// A debugger keeps a breakpoint in this function of the loader, and reads the lists there.
static void notify(void) {
    struct r_debug_extended *loader = loader_record();
    if (!loader) {
        return;
    }
    if (machines.base.r_version == 0) {
        machines.base.r_version = loader->base.r_version = 2;
        machines.base.r_brk = loader->base.r_brk;
        machines.base.r_ldbase = loader->base.r_ldbase;
        machines.r_next = loader->r_next;
        loader->r_next = &machines;
    }
    void (*breakpoint)(void);
    memcpy(&breakpoint, &loader->base.r_brk, sizeof breakpoint);
    breakpoint();
}

static void remove_entries(sandbox *box) {
    if (box->debugger_entries.count == 0) {
        return;
    }
    struct link_map *after = box->debugger_entries.items[0].l_next;
    struct link_map *before = box->debugger_entries.items[box->debugger_entries.count - 1].l_prev;
    *(before ? &before->l_next : &machines.base.r_map) = after;
    if (after) {
        after->l_prev = before;
    }
    box->debugger_entries.count = 0;
}

void debugger_register(sandbox *box) {
    remove_entries(box);
    for (size_t i = 0; i < box->image->module_count; i++) {
        *ARRAY_PUSH(&box->debugger_entries) = machine_describe_module(box, &box->image->modules[i]);
    }
    for (size_t i = 0; i < box->debugger_entries.count; i++) {
        struct link_map *entry = &box->debugger_entries.items[i];
        entry->l_next = machines.base.r_map;
        if (entry->l_next) {
            entry->l_next->l_prev = entry;
        }
        machines.base.r_map = entry;
    }
    notify();
}

void debugger_unregister(sandbox *box) {
    remove_entries(box);
    free(box->debugger_entries.items);
    notify();
}
