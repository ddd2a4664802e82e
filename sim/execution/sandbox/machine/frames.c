// Finds the module at each return address, and follows its rule to the next frame.
#include "sandbox/machine/frames.h"

#include "sandbox/memory/sanitizer.h"

typedef struct host_code {
    sandbox_span span;
    uintptr_t bias;
    debug_module *debug;
    bool is_harness;
} host_code;

// It lasts as long as the process, as the libraries that a game can call do.
static ARRAY_OF(host_code) host;

static const host_code *known_code_at(uintptr_t address) {
    for (size_t i = 0; i < host.count; i++) {
        if (address - host.items[i].span.start < host.items[i].span.size) {
            return &host.items[i];
        }
    }
    return NULL;
}

static int add_if_holds(struct dl_phdr_info *info, size_t size, void *address) {
    (void)size;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &info->dlpi_phdr[i];
        sandbox_span span = {info->dlpi_addr + segment->p_vaddr, segment->p_memsz};
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            (uintptr_t)address - span.start < span.size) {
            bool is_harness = !*info->dlpi_name;
            debug_module *debug =
                debug_module_open(is_harness ? "/proc/self/exe" : info->dlpi_name, -1);
            *ARRAY_PUSH(&host) = (host_code){span, info->dlpi_addr, debug, is_harness};
            return 1;
        }
    }
    return 0;
}

static const host_code *host_code_at(uintptr_t address) {
    const host_code *found = known_code_at(address);
    return found || !dl_iterate_phdr(add_if_holds, as_pointer(address)) ? found
                                                                        : known_code_at(address);
}

bool frames_is_code(const sandbox *box, uintptr_t address) {
    const module *in = image_module_at(box->image, address - box->base);
    return in ? module_holds(in, address - box->base - in->offset, 1, PF_X)
              : host_code_at(address) != NULL;
}

bool frames_is_harness_code(uintptr_t address) {
    const host_code *found = host_code_at(address);
    return found && found->is_harness;
}

static frame_rule rule_at(const sandbox *box, uintptr_t address) {
    const module *in = image_module_at(box->image, address - box->base);
    if (in) {
        return debug_module_frame_rule(in->debug, address - box->base - in->offset);
    }
    const host_code *code = host_code_at(address);
    return code ? debug_module_frame_rule(code->debug, address - code->bias) : (frame_rule){0};
}

READS_POISON size_t frames_unwind(const sandbox *box, const greg_t *registers, stack_frame *frames,
                                  size_t capacity) {
    stack_frame at = {(uintptr_t)registers[REG_RIP], (uintptr_t)registers[REG_RSP],
                      (uintptr_t)registers[REG_RBP], 0};
    for (size_t count = 0;;) {
        frame_rule rule = rule_at(box, at.address);
        uintptr_t end = (rule.counts_from_bp ? at.bp : at.sp) + rule.offset;
        at.end = rule.offset && end > at.sp && end - at.sp <= STACK_BYTES && end % 8 == 0 ? end : 0;
        frames[count++] = at;
        if (!at.end || count == capacity) {
            return count;
        }
        const uintptr_t *words = as_pointer(end);
        uintptr_t bp = rule.saved_bp_offset ? words[rule.saved_bp_offset / 8] : at.bp;
        at = (stack_frame){words[-1] - 1, end, bp, 0};
    }
}
