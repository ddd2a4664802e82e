// Unwinds the game's stack at each allocation, quickly enough to do so in every experiment.
//
// A site is the offset of a return address in the image or, with its top bit set, the position of
// a chain of them in one list for the whole process.
#include "sandbox/machine/call_site.h"

#include "base/digest.h"
#include "sandbox/machine/machine.h"
#include "sandbox/memory/sanitizer.h"
#include "sandbox/memory/switch.h"

#include <errno.h>
#include <string.h>

#define CHAIN_BIT ((sandbox_site)1 << 31)

static bool is_tracing;
static ARRAY_OF(uint32_t) chains; // each ends with 0
static word_map site_by_digest;

typedef struct unwinding {
    const sandbox *box;
    const uintptr_t *frame;
    sandbox_site site;
} unwinding;

void sandbox_trace_allocations(bool is_on) {
    is_tracing = is_on;
}

static sandbox_site number_chain(const uint32_t *offsets, size_t count) {
    uint64_t digest = digest_bytes(0, offsets, count * sizeof *offsets);
    sandbox_site site = (sandbox_site)word_map_get(&site_by_digest, digest);
    if (!site && count && chains.count < CHAIN_BIT) {
        site = CHAIN_BIT | (sandbox_site)chains.count;
        for (size_t i = 0; i <= count; i++) {
            *ARRAY_PUSH(&chains) = i < count ? offsets[i] : 0;
        }
        word_map_set(&site_by_digest, digest, site);
    }
    return site;
}

READS_POISON static void unwind(void *argument) {
    unwinding *self = argument;
    uint32_t offsets[SANDBOX_SITE_CALLS];
    size_t count = 0;
    int kept_errno = errno;
    uintptr_t bp = self->frame[0], ip = self->frame[1], sp = (uintptr_t)(self->frame + 2);
    while (count < SANDBOX_SITE_CALLS) {
        size_t offset = ip - 1 - self->box->base;
        const module *in = image_module_at(self->box->image, offset);
        if (!in) {
            break;
        }
        offsets[count++] = (uint32_t)offset;
        frame_rule rule = debug_module_frame_rule(in->debug, offset - in->offset);
        uintptr_t callers_sp = (rule.counts_from_bp ? bp : sp) + rule.offset;
        if (!rule.offset || callers_sp <= sp || callers_sp - sp > STACK_BYTES || callers_sp % 8) {
            break;
        }
        const uintptr_t *words = as_pointer(sp = callers_sp);
        ip = words[-1];
        bp = rule.saved_bp_offset ? words[rule.saved_bp_offset / 8] : bp;
    }
    self->site = number_chain(offsets, count);
    errno = kept_errno;
}

// It runs on a stack of its own. What it leaves on the game's must not depend on what is cached.
__attribute__((noinline)) static sandbox_site trace(const sandbox *box, const uintptr_t *frame) {
    static _Alignas(16) uint8_t stack[512 * KIB];
    static volatile uintptr_t saved_stack_pointer;
    static unwinding request;
    request = (unwinding){box, frame, 0};
    switch_enter(&saved_stack_pointer, unwind, &request, (uintptr_t)(stack + sizeof stack));
    return request.site;
}

sandbox_site call_site_of(const uintptr_t *frame) {
    const sandbox *box = calling_box();
    if (is_tracing) {
        return trace(box, frame);
    }
    size_t offset = frame[1] - 1 - box->base;
    return offset < CHAIN_BIT ? (sandbox_site)offset : 0;
}

size_t sandbox_site_calls(sandbox_site site, uint32_t offsets[SANDBOX_SITE_CALLS]) {
    if (!(site & CHAIN_BIT)) {
        offsets[0] = site;
        return site != 0;
    }
    size_t count = 0;
    for (const uint32_t *each = &chains.items[site - CHAIN_BIT]; *each; each++) {
        offsets[count++] = *each;
    }
    return count;
}
