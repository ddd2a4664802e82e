// Finds out on whose behalf an instruction runs, and where in the game's source that is.
#include "sandbox/machine/access_report.h"

#include "debuginfo/symbols.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

#define HANDLER_STACK_BYTES (8 * MIB)

enum {
    MAX_FRAMES = 2 * SANDBOX_FRAMES,
    SIGNAL_COST_NS = 100 * 1000, // well above what one takes
};

static struct {
    const sandbox *box;
    const greg_t *registers;
    bool is_unwound, passes_through_harness;
    stack_frame frames[MAX_FRAMES];
    size_t frame_count;
    sandbox_backtrace backtrace;
} current;

static struct {
    sandbox_span span;
    uint8_t contents[64 * KIB];
} cancelled;

void access_report_prepare(void) {
    stack_t present;
    if (sigaltstack(NULL, &present) != 0 || present.ss_size >= HANDLER_STACK_BYTES ||
        present.ss_flags & SS_ONSTACK) {
        return;
    }
    void *stack = mmap(NULL, HANDLER_STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stack != MAP_FAILED) {
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = HANDLER_STACK_BYTES}, NULL);
    }
}

void access_report_begin(const sandbox *box, const ucontext_t *context) {
    current.box = box;
    current.registers = context->uc_mcontext.gregs;
    current.is_unwound = false;
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGSYS);
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
}

void access_report_refund_time(void) {
    call *running = running_call;
    if (running) {
        running->spent_ns -=
            running->spent_ns < SIGNAL_COST_NS ? running->spent_ns : SIGNAL_COST_NS;
    }
}

const sandbox *access_report_box(void) {
    return current.box;
}

const greg_t *access_report_registers(void) {
    return current.registers;
}

// ---- Cancelling an access

static bool holds(uintptr_t start, size_t size, sandbox_span part) {
    return part.start - start <= size && part.size <= size - (part.start - start);
}

// The sections of a library's variables lie side by side, with padding between them.
bool sandbox_is_variable_memory(const sandbox *box, sandbox_span memory) {
    for (size_t i = 0; i < box->image->globals.count; i++) {
        const global_range *range = &box->image->globals.items[i];
        uintptr_t start = box->base + range->offset;
        if (holds(start, align_up(start + range->size, PAGE_BYTES) - start, memory)) {
            return true;
        }
    }
    return holds(box->slot_start + STACK_AT, STACK_BYTES, memory);
}

void sandbox_cancel_access(sandbox_span bytes) {
    static const uint8_t one[] = {1, 0};
    if (cancelled.span.size || bytes.size > sizeof cancelled.contents ||
        !sandbox_is_variable_memory(current.box, bytes)) {
        return;
    }
    cancelled.span = bytes;
    copy_unchecked(cancelled.contents, as_pointer(bytes.start), bytes.size);
    for (size_t i = 0; i < bytes.size; i++) {
        copy_unchecked(as_pointer(bytes.start + i), &one[i > 0], 1);
    }
}

void access_report_end(void) {
    copy_unchecked(as_pointer(cancelled.span.start), cancelled.contents, cancelled.span.size);
    cancelled.span.size = 0;
}

// ---- Backtraces

static void unwind(void) {
    stack_frame *frames = current.frames;
    size_t count = current.frame_count =
        frames_unwind(current.box, current.registers, frames, MAX_FRAMES);
    sandbox_backtrace *found = &current.backtrace;
    found->count = 0;
    current.passes_through_harness = false;
    for (size_t i = 0; i < count && found->count < SANDBOX_FRAMES; i++) {
        if (machine_is_image_address(frames[i].address)) {
            found->offsets[found->count++] = (uint32_t)(frames[i].address - current.box->base);
        } else if (found->count == 0) {
            current.passes_through_harness |= frames_is_harness_code(frames[i].address);
        }
    }
    current.is_unwound = true;
}

const sandbox_backtrace *sandbox_access_backtrace(void) {
    if (!current.is_unwound) {
        unwind();
    }
    return &current.backtrace;
}

const stack_frame *access_report_frames(size_t *count) {
    sandbox_access_backtrace();
    *count = current.frame_count;
    return current.frames;
}

bool access_report_is_for_game(bool includes_hooks) {
    return machine_is_image_address((uintptr_t)current.registers[REG_RIP]) ||
           (sandbox_access_backtrace()->count &&
            (includes_hooks || !current.passes_through_harness));
}

// ---- Places

size_t sandbox_backtrace_frames(const sandbox *box, const sandbox_backtrace *backtrace,
                                source_frame *frames, size_t capacity) {
    size_t count = 0;
    for (size_t i = 0; i < backtrace->count && count < capacity; i++) {
        const module *in = image_module_at(box->image, backtrace->offsets[i]);
        if (in && !in->is_runtime) {
            count += symbols_frames_at(in->debug, backtrace->offsets[i] - in->offset,
                                       frames + count, capacity - count);
        }
    }
    return count;
}

// With _FORTIFY_SOURCE, even memcpy is an inlined function of a system header.
bool access_report_is_library_frame(const source_frame *frame) {
    static const char *const folders[] = {"/usr/include/", "/lib/gcc/", "/lib/clang/",
                                          "/include/retick/"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        if (strstr(frame->file, folders[i])) {
            return true;
        }
    }
    return frame_is_standard_library(frame);
}

// A place in a library that has no lines, such as a VM, says little without the game's call.
static void add_calling_line(const source_frame *frames, size_t count, char *text,
                             size_t capacity) {
    for (size_t i = 0, used = strlen(text); i < count; i++) {
        if (*frames[i].file && !access_report_is_library_frame(&frames[i])) {
            snprintf(text + used, capacity - used, ", called from %s:%d", basename(frames[i].file),
                     frames[i].line);
            return;
        }
    }
}

void sandbox_format_place(const sandbox *box, const sandbox_backtrace *backtrace, char *text,
                          size_t capacity) {
    source_frame *frames = must_allocate(MAX_FRAMES, sizeof *frames);
    size_t count = sandbox_backtrace_frames(box, backtrace, frames, MAX_FRAMES), own = 0;
    while (own + 1 < count && access_report_is_library_frame(&frames[own])) {
        own++;
    }
    size_t named = own;
    while (named + 1 < count && !*frames[named].function &&
           strcmp(frames[named + 1].module, frames[own].module) == 0) {
        named++;
    }
    if (count == 0) {
        snprintf(text, capacity, "%s", "");
    } else if (*frames[own].file) {
        snprintf(text, capacity, "%s:%d", basename(frames[own].file), frames[own].line);
    } else {
        snprintf(text, capacity, "%s+0x%" PRIx64 "%s%s", frames[own].module, frames[own].offset,
                 *frames[named].function ? " in " : "", frames[named].function);
        add_calling_line(frames + own, count - own, text, capacity);
    }
    free(frames);
}
