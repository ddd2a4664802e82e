// Keeps the table of machines, knows which one is running, and says which one owns an address.
#include "sandbox/machine/machine.h"

#include <stdio.h>
#include <stdlib.h>

// Static, because hooks leave these addresses on a machine's stack, and they must repeat.
static sandbox slots[SANDBOX_SLOTS];

call *volatile running_call;
locale_t running_locale;
_Thread_local sandbox *running_box;

sandbox *machine_in_slot(uint32_t slot) {
    return &slots[slot];
}

sandbox *sandbox_current(void) {
    return running_box;
}

void machine_abort_stray_call(void) {
    fputs("retick: internal error: a game's code ran outside sandbox_call\n", stderr);
    abort();
}

sandbox_usage sandbox_get_usage(const sandbox *box, sandbox_source source) {
    return box->usage[source];
}

void sandbox_watch_usage(sandbox *box, sandbox_usage_watcher *watcher, void *context) {
    box->usage_watcher = watcher;
    box->usage_context = context;
}

const sandbox_environment *sandbox_get_environment(const sandbox *box) {
    return &box->environment;
}

sandbox_regions sandbox_get_regions(const sandbox *box) {
    return (sandbox_regions){
        {box->base, box->stack_top, box->game_heap.low, box->host_heap.low, box->mappings.start}};
}

sandbox_owner sandbox_owner_of(uintptr_t address) {
    if (address - FIRST_SLOT >= SANDBOX_SLOTS * SLOT_BYTES) {
        return (sandbox_owner){.region = SANDBOX_REGION_NONE};
    }
    sandbox_owner owner = {.region = SANDBOX_REGION_HEAP,
                           .slot = (uint32_t)((address - FIRST_SLOT) / SLOT_BYTES),
                           .offset = address % SLOT_BYTES};
    owner.box = slots[owner.slot].image ? &slots[owner.slot] : NULL;
    if (owner.offset < STACK_GUARD_AT) {
        owner.region = SANDBOX_REGION_IMAGE;
        owner.offset = owner.box ? address - owner.box->base : owner.offset;
    } else if (owner.offset < GAME_HEAP_AT) {
        owner.region = SANDBOX_REGION_STACK;
    }
    return owner;
}

bool machine_is_image_address(uintptr_t address) {
    return sandbox_owner_of(address).region == SANDBOX_REGION_IMAGE;
}

bool sandbox_has_plugin_at(const sandbox *box, uint64_t offset) {
    return offset >= box->image->span && image_module_at(box->image, offset);
}

bool sandbox_is_likely_address(uintptr_t address) {
    _Static_assert(FIRST_SLOT == (uintptr_t)4 << 43, "sandbox_is_machine_address assumes this");
    _Static_assert(SANDBOX_SLOTS * SLOT_BYTES == (size_t)1 << 43, "and this");
    static const sandbox_span windows[] = {
        {IMAGE_AT, 512 * MIB},
        {STACK_AT, STACK_BYTES},
        {GAME_HEAP_AT, 256 * MIB},
        {HOST_HEAP_AT - 256 * MIB, 512 * MIB}, // a descending heap starts from its end
        {MAPPINGS_AT - 256 * MIB, 768 * MIB},
    };
    for (size_t i = 0; i < sizeof windows / sizeof *windows; i++) {
        if (address % SLOT_BYTES - windows[i].start < windows[i].size) {
            return sandbox_is_machine_address(address);
        }
    }
    sandbox_owner owner = sandbox_owner_of(address);
    return owner.box && owner.region == SANDBOX_REGION_IMAGE &&
           sandbox_has_plugin_at(owner.box, owner.offset);
}
