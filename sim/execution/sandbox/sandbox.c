// Builds a machine in its slot from an image, and takes it down again.
#include "fill.h"
#include "machine.h"
#include "sanitizer.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Static, because hooks leave these addresses on a machine's stack, and they must repeat.
static sandbox slots[SANDBOX_SLOTS];
static size_t live_count;

static int access_of(const Elf64_Phdr *segment) {
    return (segment->p_flags & PF_R ? PROT_READ : 0) | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
           (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

// The image's range is already mapped as zeros, which serve as .bss.
static bool map_module(const sandbox *box, const module *from) {
    for (size_t i = 0; i < from->segment_count; i++) {
        const Elf64_Phdr *segment = &from->segments[i];
        if (segment->p_type != PT_LOAD || segment->p_filesz == 0) {
            continue;
        }
        uintptr_t start = box->base + from->offset + segment->p_vaddr;
        uintptr_t end = start + segment->p_filesz, lead = start % PAGE_BYTES;
        if (mmap(as_pointer(start - lead), segment->p_filesz + lead, access_of(segment),
                 MAP_PRIVATE | MAP_FIXED, from->file,
                 (off_t)(segment->p_offset - lead)) == MAP_FAILED) {
            return false;
        }
        if (segment->p_flags & PF_W) {
            memset(as_pointer(end), 0, align_up(end, PAGE_BYTES) - end);
        }
    }
    return true;
}

static bool map_machine(sandbox *box) {
    const sandbox_image *image = box->image;
    bool mapped = fill_map(box->base, image->span, 0);
    for (size_t i = 0; mapped && i < image->module_count; i++) {
        mapped = map_module(box, &image->modules[i]);
    }
    return mapped &&
           fill_map(box->slot_start + STACK_AT, STACK_BYTES, box->environment.stack_fill) &&
           fill_map(box->slot_start + HEAP_PROFILE_AT, heap_profile_bytes, 0) &&
           heap_map(&box->game_heap, box->slot_start + GAME_HEAP_AT, &box->environment) &&
           heap_map(&box->host_heap, box->slot_start + HOST_HEAP_AT, &box->environment);
}

static void store_word(const sandbox *box, const fixup *at, uint64_t word) {
    memcpy(as_pointer(box->base + at->offset), &word, sizeof word);
}

static void apply_fixups(const sandbox *box) {
    const uintptr_t addends[] = {
        [FIXUP_ABSOLUTE] = 0,
        [FIXUP_IMAGE] = box->base,
        [FIXUP_THREAD] = box->base - (uintptr_t)__builtin_thread_pointer(),
        [FIXUP_INDIRECT] = box->base,
    };
    for (size_t i = 0; i < box->image->fixup_count; i++) {
        const fixup *each = &box->image->fixups[i];
        store_word(box, each, each->value + addends[each->kind]);
    }
}

void machine_init_thread_locals(const sandbox *box, uintptr_t shift) {
    for (size_t i = 0; i < box->image->module_count; i++) {
        const module *each = &box->image->modules[i];
        const Elf64_Phdr *tls = module_segment(each, PT_TLS);
        if (tls) {
            memcpy(as_pointer(box->base + each->tls_offset + shift),
                   as_pointer(box->base + each->offset + tls->p_vaddr), tls->p_filesz);
        }
    }
}

static void protect_constants(const sandbox *box) {
    for (size_t i = 0; i < box->image->module_count; i++) {
        const module *each = &box->image->modules[i];
        const Elf64_Phdr *relro = module_segment(each, PT_GNU_RELRO);
        if (relro) {
            uintptr_t start = box->base + each->offset + relro->p_vaddr;
            uintptr_t first = align_down(start, PAGE_BYTES);
            mprotect(as_pointer(first), align_down(start + relro->p_memsz, PAGE_BYTES) - first,
                     PROT_READ);
        }
    }
}

static sandbox_any_function as_function(uintptr_t address) {
    return (sandbox_any_function)address; // NOLINT(performance-no-int-to-ptr): it is loaded code
}

static uintptr_t call_resolver(uintptr_t resolver) {
    return ((uintptr_t(*)(void))as_function(resolver))();
}

static void run_constructors(const sandbox *box, const module *of) {
    typedef void constructor(int, char **, char **);
    static char name[] = "game";
    static char *arguments[] = {name, NULL};
    uintptr_t start = box->base + of->offset;
    if (module_dynamic(of, DT_INIT)) {
        ((constructor *)as_function(start + module_dynamic(of, DT_INIT)))(1, arguments, environ);
    }
    constructor **list = as_pointer(start + module_dynamic(of, DT_INIT_ARRAY));
    for (size_t i = 0; i < module_dynamic(of, DT_INIT_ARRAYSZ) / sizeof *list; i++) {
        sandbox_refill_stack();
        list[i](1, arguments, environ);
    }
}

static void start(void *argument) {
    const sandbox *box = argument;
    const sandbox_image *image = box->image;
    for (size_t i = 0; image->has_indirect_fixups && i < image->fixup_count; i++) {
        const fixup *each = &image->fixups[i];
        if (each->kind == FIXUP_INDIRECT) {
            store_word(box, each, call_resolver(box->base + each->value));
        }
    }
    machine_init_thread_locals(box, 0);
    protect_constants(box);
    for (size_t i = 0; i < image->module_count; i++) {
        run_constructors(box, &image->modules[image->start_order[i]]);
    }
}

static bool check_environment(const sandbox_environment *environment, char **error) {
    if (environment->slot >= SANDBOX_SLOTS) {
        return sandbox_refuse(error, "a process has room for %d machines", SANDBOX_SLOTS);
    }
    if (slots[environment->slot].image) {
        return sandbox_refuse(error, "slot %u already holds a machine", environment->slot);
    }
    if (environment->heap_limit_bytes > 4 * GIB) {
        return sandbox_refuse(error, "a machine's heap can be at most 4 GiB");
    }
    return true;
}

sandbox_span sandbox_image_span(const sandbox_image *image,
                                const sandbox_environment *environment) {
    uint64_t random = environment->address_seed;
    size_t shift = align_down(next_random(&random) % (256 * MIB), image->alignment);
    return (sandbox_span){FIRST_SLOT + environment->slot * SLOT_BYTES + IMAGE_AT + shift,
                          image->span};
}

static void place(sandbox *box) {
    uint64_t random = box->environment.address_seed;
    box->slot_start = FIRST_SLOT + box->environment.slot * SLOT_BYTES;
    box->base = sandbox_image_span(box->image, &box->environment).start;
    next_random(&random); // the draw that placed the image
    box->stack_top = box->slot_start + STACK_AT + STACK_BYTES -
                     align_down(next_random(&random) % (64 * KIB), 16);
    box->next_mapping =
        box->slot_start + MAPPINGS_AT + align_down(next_random(&random) % (256 * MIB), PAGE_BYTES);
}

sandbox *sandbox_create(sandbox_image *image, const sandbox_environment *environment,
                        char **error) {
    if (!check_environment(environment, error)) {
        return NULL;
    }
    sandbox *box = &slots[environment->slot];
    *box = (sandbox){.image = image, .environment = *environment, .timeout_ns = image->timeout_ns};
    place(box);
    if (!map_machine(box)) {
        sandbox_refuse(error, "can't map the memory of machine %u: %s (is ulimit -v or -f set?)",
                       box->environment.slot, strerror(errno));
        munmap(as_pointer(box->slot_start), SLOT_BYTES);
        box->image = NULL;
        return NULL;
    }
    if (live_count++ == 0) {
        signals_install();
    }
    box->fault = sandbox_checked(malloc(sizeof *box->fault));
    apply_fixups(box);
    output_open(box);
    sandbox_reseed(box, box->environment.random_seed);
    sandbox_set_float_mode(box, box->environment.float_mode);
    debugger_announce(box);
    sandbox_call(box, start, box);
    return box;
}

void sandbox_destroy(sandbox *box) {
    if (!box) {
        return;
    }
    if (HAS_ASAN) {
        sandbox_set_hidden(box, false);
    }
    threads_stop_all(box);
    debugger_forget(box);
    instrumented_forget(box);
    output_close(box);
    heap_forget(&box->game_heap);
    heap_forget(&box->host_heap);
    munmap(as_pointer(box->slot_start), SLOT_BYTES);
    free(box->fault);
    box->image = NULL;
    live_count--;
}

const sandbox_environment *sandbox_get_environment(const sandbox *box) {
    return &box->environment;
}

void *sandbox_symbol(const sandbox *box, const char *name) {
    const export *found = image_find_export(box->image, name, NULL);
    if (!found) {
        return NULL;
    }
    int type = ELF64_ST_TYPE(found->symbol->st_info);
    uintptr_t address = box->base + found->symbol->st_value +
                        (type == STT_TLS ? found->owner->tls_offset : found->owner->offset);
    return as_pointer(type == STT_GNU_IFUNC ? call_resolver(address) : address);
}

sandbox_any_function sandbox_function(const sandbox *box, const char *name) {
    return as_function((uintptr_t)sandbox_symbol(box, name));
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

bool sandbox_is_likely_address(uintptr_t address) {
    _Static_assert(FIRST_SLOT == (uintptr_t)4 << 43 && SANDBOX_SLOTS * SLOT_BYTES == (size_t)1
                                                                                         << 43,
                   "sandbox_is_machine_address knows where the slots are");
    static const sandbox_span windows[] = {
        {IMAGE_AT, 512 * MIB},
        {STACK_AT, STACK_BYTES},
        {GAME_HEAP_AT, 256 * MIB},
        {HOST_HEAP_AT - 256 * MIB, 512 * MIB}, // a falling heap starts from its end
        {MAPPINGS_AT - 256 * MIB, 768 * MIB},
    };
    for (size_t i = 0; i < sizeof windows / sizeof *windows; i++) {
        if (address % SLOT_BYTES - windows[i].start < windows[i].size) {
            return sandbox_is_machine_address(address);
        }
    }
    return false;
}

size_t sandbox_block_bytes(const sandbox *box, const void *memory) {
    return heap_check(&box->game_heap, memory) == HEAP_LIVE ? heap_size_of(memory) : 0;
}

static void restore_image_access(const sandbox *box) {
    for (size_t i = 0; i < box->image->module_count; i++) {
        const module *each = &box->image->modules[i];
        for (size_t j = 0; j < each->segment_count; j++) {
            const Elf64_Phdr *segment = &each->segments[j];
            uintptr_t start = box->base + each->offset + segment->p_vaddr;
            if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W)) {
                mprotect(as_pointer(align_down(start, PAGE_BYTES)),
                         segment->p_memsz + start % PAGE_BYTES, access_of(segment));
            }
        }
    }
    protect_constants(box);
}

static void set_access(const sandbox *box, bool accessible) {
    int access = accessible ? PROT_READ | PROT_WRITE : PROT_NONE;
    mprotect(as_pointer(box->base), box->image->span, access);
    mprotect(as_pointer(box->slot_start + STACK_AT), STACK_BYTES, access);
    mprotect(as_pointer(box->game_heap.start), box->game_heap.end - box->game_heap.start, access);
    if (accessible) {
        restore_image_access(box);
    }
}

// A machine's threads run between its calls too, so its memory stays open.
void machine_peek(const sandbox *box, bool open) {
    if (box->is_hidden && box->depth == 0 && !box->threads) {
        set_access(box, open);
    }
}

void sandbox_set_hidden(sandbox *box, bool hidden) {
    machine_peek(box, true);
    box->is_hidden = hidden;
    machine_peek(box, false);
}

sandbox_regions sandbox_get_regions(const sandbox *box) {
    return (sandbox_regions){
        {box->base, box->stack_top, box->game_heap.low, box->host_heap.low, box->next_mapping}};
}
