// Writes a jump over the first bytes of a function, and takes it out while the function runs.
#include "sandbox/detours.h"

#include "debuginfo/symbols.h"
#include "sandbox/machine/mapping.h"

#include <string.h>
#include <sys/mman.h>

enum {
    MAX_DETOURS = 4,
    JUMP_BYTES = 12,
};

typedef uintptr_t any_call(void *, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

typedef struct detour {
    any_call *function;
    sandbox_call_observer *observer;
    uint8_t original[JUMP_BYTES], jump[JUMP_BYTES];
} detour;

static detour detours[MAX_DETOURS];
static size_t detour_count;

typedef struct function_visit {
    const sandbox *box;
    size_t module_offset;
    void (*visit)(void *context, const char *name, sandbox_any_function function);
    void *context;
} function_visit;

static void visit_function(void *context, const char *name, uint64_t address) {
    const function_visit *self = context;
    self->visit(self->context, name, machine_function_at(self->box, self->module_offset + address));
}

void sandbox_each_function(const sandbox *box,
                           void (*visit)(void *context, const char *name,
                                         sandbox_any_function function),
                           void *context) {
    for (size_t i = 0; i < box->image->module_count; i++) {
        const module *each = &box->image->modules[i];
        if (!each->is_runtime) {
            symbols_each_function(each->debug, visit_function,
                                  &(function_visit){box, each->offset, visit, context});
        }
    }
}

static void put_code(const detour *self, const uint8_t *code) {
    copy_unchecked(as_pointer((uintptr_t)self->function), code, JUMP_BYTES);
}

#define DEFINE_ENTRY(index)                                                                        \
    static uintptr_t enter_##index(void *first, uintptr_t b, uintptr_t c, uintptr_t d,             \
                                   uintptr_t e, uintptr_t f) {                                     \
        const detour *self = &detours[index];                                                      \
        put_code(self, self->original);                                                            \
        self->observer(first);                                                                     \
        uintptr_t result = self->function(first, b, c, d, e, f);                                   \
        put_code(self, self->jump);                                                                \
        return result;                                                                             \
    }

DEFINE_ENTRY(0)
DEFINE_ENTRY(1)
DEFINE_ENTRY(2)
DEFINE_ENTRY(3)

bool sandbox_observe_calls(sandbox_any_function function, sandbox_call_observer *observer) {
    static any_call *const entries[MAX_DETOURS] = {enter_0, enter_1, enter_2, enter_3};
    uintptr_t start = (uintptr_t)function, page = align_down(start, PAGE_BYTES);
    if (detour_count == MAX_DETOURS || mprotect(as_pointer(page), start + JUMP_BYTES - page,
                                                PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
        return false;
    }
    detour *self = &detours[detour_count];
    // The jump loads the entry's address into rax, which holds no argument.
    *self =
        (detour){(any_call *)function, observer, .jump = {0x48, 0xb8, [10] = 0xff, [11] = 0xe0}};
    memcpy(self->jump + 2, &entries[detour_count++], sizeof *entries);
    copy_unchecked(self->original, as_pointer(start), JUMP_BYTES);
    put_code(self, self->jump);
    return true;
}

void sandbox_resume_observing(void) {
    for (size_t i = 0; i < detour_count; i++) {
        put_code(&detours[i], detours[i].jump);
    }
}

void sandbox_stop_observing(void) {
    while (detour_count > 0) {
        detour_count--;
        put_code(&detours[detour_count], detours[detour_count].original);
    }
}
