// Replaces the first byte of an instruction in a machine's private copy of its code.
#include "sandbox/machine/breakpoint.h"

#include <sys/mman.h>

enum {
    HALT = 0xf4 // a debugger would take int3 for its own
};

bool breakpoint_set(sandbox *box, breakpoint *point, uintptr_t address) {
    uintptr_t page = align_down(address, PAGE_BYTES);
    uintptr_t *known = &box->threads->writable_pages[page / PAGE_BYTES % WRITABLE_CODE_PAGES];
    uintptr_t entry = page + box->image->generation % PAGE_BYTES; // a plugin may have replaced it
    if (!image_module_at(box->image, address - box->base) ||
        (*known != entry &&
         mprotect(as_pointer(page), PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)) {
        return false;
    }
    *known = entry;
    uint8_t *code = as_pointer(address);
    if (*code == HALT) {
        return false;
    }
    *point = (breakpoint){address, *code};
    *code = HALT;
    return true;
}

// Its plugin may have been closed.
void breakpoint_clear(const sandbox *box, breakpoint *point) {
    uint8_t *code = as_pointer(point->address);
    if (code && image_module_at(box->image, point->address - box->base) && *code == HALT) {
        *code = point->original;
    }
    point->address = 0;
}
