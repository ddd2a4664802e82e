// Handles the faults on protected pages. For a watched page, it reports the access, opens the page,
// lets the one instruction run, and closes the page again.
#include "sandbox/watch.h"

#include "sandbox/machine/access_report.h"
#include "sandbox/machine/watch_signals.h"
#include "sandbox/memory/protection.h"
#include "sandbox/memory/system_calls.h"

#include <errno.h>
#include <string.h>

enum {
    MAX_OPENED = 64,
    MAX_RUNS = 4096, // each takes two of the mappings that the kernel allows a process
    ERROR_WRITE = 2,
    ERROR_FETCH = 16,
};

typedef struct watched_range {
    uintptr_t start, end;
    size_t index;
} watched_range;

static struct {
    const sandbox *box; // NULL unless one is watched
    sandbox_watch_desc desc;
    ARRAY_OF(watched_range) ranges; // in the order of their addresses
    size_t largest_gap;             // between ranges that are protected as one run
    uint64_t faults;
    bool is_exhausted;

    bool is_handling; // so a further fault is the handler's own
    bool is_stepping, was_traced;
    sandbox_span opened[MAX_OPENED];
    size_t opened_count;
} watch;

// ---- Pages that were written

static void take_from(sandbox_span span, bool can_protect,
                      void (*visit)(void *context, sandbox_span pages), void *context) {
    uintptr_t first = align_down(span.start, PAGE_BYTES);
    if (can_protect && sandbox_is_machine_address(span.start) && system_calls_intercept()) {
        protection_take_written(span, visit, context);
    } else if (span.size) {
        visit(context, (sandbox_span){first, align_up(span.start + span.size, PAGE_BYTES) - first});
    }
}

void sandbox_take_written_pages(sandbox *box, void (*visit)(void *context, sandbox_span pages),
                                void *context) {
    const heap *game_heap = &box->game_heap;
    take_from((sandbox_span){game_heap->low, game_heap->high - game_heap->low}, true, visit,
              context);
    for (size_t i = 0; i < game_heap->table.mapping_count; i++) {
        const sandbox_block *mapping = &game_heap->table.mappings[i];
        take_from((sandbox_span){mapping->start, mapping->size}, true, visit, context);
    }
    for (size_t i = 0; i < box->image->globals.count; i++) {
        const global_range *range = &box->image->globals.items[i];
        bool is_in_plugin = range->offset >= box->image->span; // which dlclose may unmap
        take_from((sandbox_span){box->base + range->offset, range->size}, !is_in_plugin, visit,
                  context);
    }
}

// ---- Starting and ending a watch

static void add_range(sandbox_span span) {
    if (span.size) {
        watched_range range = {span.start, span.start + span.size, watch.ranges.count};
        *ARRAY_PUSH(&watch.ranges) = range;
    }
}

static int compare_ranges(const void *first, const void *second) {
    const watched_range *a = first, *b = second;
    return (a->start > b->start) - (a->start < b->start);
}

static void choose_ranges(const sandbox *box, const sandbox_watch_desc *desc) {
    for (size_t i = 0; i < desc->range_count; i++) {
        const sandbox_span *span = &desc->ranges[i];
        *ARRAY_PUSH(&watch.ranges) = (watched_range){span->start, span->start + span->size, i};
    }
    if (desc->range_count == 0) {
        add_range((sandbox_span){box->game_heap.start, box->game_heap.end - box->game_heap.start});
        for (size_t i = 0; i < box->game_heap.table.mapping_count; i++) {
            const sandbox_block *mapping = &box->game_heap.table.mappings[i];
            add_range((sandbox_span){mapping->start, mapping->size});
        }
        for (size_t i = 0; i < box->image->globals.count; i++) {
            const global_range *range = &box->image->globals.items[i];
            add_range((sandbox_span){box->base + range->offset, range->size});
        }
    }
    qsort(watch.ranges.items, watch.ranges.count, sizeof(watched_range), compare_ranges);
}

// Returns how many runs there are. With no flags, it only counts them.
static size_t change_runs(unsigned set, unsigned cleared) {
    const watched_range *ranges = watch.ranges.items;
    size_t count = 0;
    for (size_t first = 0, last = 0; first < watch.ranges.count; first = ++last, count++) {
        // The pages between two variables may hold code.
        size_t gap = machine_is_image_address(ranges[first].start) ? 0 : watch.largest_gap;
        while (last + 1 < watch.ranges.count && align_down(ranges[last + 1].start, PAGE_BYTES) <=
                                                    align_up(ranges[last].end, PAGE_BYTES) + gap) {
            last++;
        }
        if (set || cleared) {
            sandbox_span run = {ranges[first].start, ranges[last].end - ranges[first].start};
            protection_change(run, set, cleared);
        }
    }
    return count;
}

bool sandbox_watch(sandbox *box, const sandbox_watch_desc *desc) {
    sandbox_unwatch();
    if (!system_calls_intercept() || !system_calls_skip_signal_masks()) {
        return false;
    }
    access_report_prepare();
    watch.box = box;
    watch.desc = *desc;
    watch.faults = watch.largest_gap = 0;
    choose_ranges(box, desc);
    while (watch.largest_gap < 16 * MIB && change_runs(0, 0) > MAX_RUNS) {
        watch.largest_gap = 2 * watch.largest_gap + PAGE_BYTES;
    }
    change_runs(desc->only_writes ? PAGE_WRITES_WATCHED : PAGE_WATCHED, 0);
    return true;
}

static void close_pages(void) {
    bool was_handling = watch.is_handling;
    watch.is_handling = true;
    while (watch.opened_count > 0) {
        protection_change(watch.opened[--watch.opened_count], 0, PAGE_OPEN);
    }
    watch.is_handling = was_handling;
}

bool sandbox_unwatch(void) {
    bool is_complete = !watch.is_exhausted;
    watch.box = NULL;
    watch.is_exhausted = false;
    change_runs(0, PAGE_WATCHED);
    close_pages();
    free(watch.ranges.items);
    memset(&watch.ranges, 0, sizeof watch.ranges);
    return is_complete;
}

void watch_forget(const sandbox *box) {
    if (watch.box == box) {
        sandbox_unwatch();
    }
    protection_forget(box->slot_start);
}

uintptr_t sandbox_global_address(const sandbox *box, size_t offset) {
    return box->base + offset;
}

// ---- Faults

// Past the limit, the last entry grows to cover the rest.
static void open_pages(sandbox_span span) {
    if (watch.opened_count < MAX_OPENED) {
        watch.opened[watch.opened_count++] = span;
    } else {
        sandbox_span *last = &watch.opened[MAX_OPENED - 1];
        uintptr_t start = span.start < last->start ? span.start : last->start;
        uintptr_t end = span.start + span.size, last_end = last->start + last->size;
        *last = (sandbox_span){start, (end > last_end ? end : last_end) - start};
    }
    protection_change(span, PAGE_OPEN, 0);
}

static size_t first_range_past(uintptr_t address) {
    size_t low = 0, high = watch.ranges.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (watch.ranges.items[middle].end <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// The watcher may end the watch, which leaves no ranges.
static void report(memory_operand used, bool is_atomic, const ucontext_t *context) {
    uintptr_t at = (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
    if (running_box != watch.box || (watch.desc.only_writes && !used.writes)) {
        return;
    }
    for (size_t i = first_range_past(used.address);
         i < watch.ranges.count && watch.ranges.items[i].start < used.address + used.size &&
         access_report_is_for_game(watch.desc.includes_hooks);
         i++) {
        sandbox_access access = {used.address, used.size,
                                 used.reads,   used.writes,
                                 is_atomic,    machine_is_image_address(at),
                                 at,           watch.ranges.items[i].index};
        watch.desc.watcher(watch.desc.context, &access);
    }
}

// A host function's own frame is of no interest, and the function may be malloc, which a watcher
// must not interrupt.
static bool is_host_frame(const instruction *next, memory_operand used, const greg_t *registers) {
    bool is_near = used.address + PAGE_BYTES - (uintptr_t)registers[REG_RSP] < 2 * PAGE_BYTES;
    bool is_push_or_pop = used.is_implied && next->opcode / 16 != 0xa;
    return !machine_is_image_address((uintptr_t)registers[REG_RIP]) && is_near &&
           (is_push_or_pop || next->base == REGISTER_RSP || next->base == REGISTER_RBP);
}

// Returns true if the instruction has run too.
static bool report_instruction(uintptr_t address, ucontext_t *context) {
    greg_t *registers = context->uc_mcontext.gregs;
    instruction next = instruction_decode(as_pointer((uintptr_t)registers[REG_RIP]));
    memory_operand operands[INSTRUCTION_MAX_OPERANDS];
    size_t count = instruction_operands(&next, registers, operands);
    bool is_decoded = false;
    access_report_begin(watch.box, context);
    for (size_t i = 0; i < count; i++) {
        is_decoded |= address - operands[i].address < operands[i].size;
        if (operands[i].size && !is_host_frame(&next, operands[i], registers)) {
            report(operands[i], next.is_locked, context);
        }
    }
    if (!is_decoded) {
        bool writes = registers[REG_ERR] & ERROR_WRITE;
        report((memory_operand){address, 1, !writes, .writes = writes}, false, context);
    }
    return instruction_emulate_repeat(&next, registers);
}

static void begin_step(uintptr_t address, ucontext_t *context) {
    greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];
    watch.is_handling = true;
    bool has_run = report_instruction(address, context);
    watch.is_handling = false;
    if (watch.box && ++watch.faults == watch.desc.max_faults) {
        sandbox_unwatch();
        watch.is_exhausted = true;
    }
    if (has_run || !watch.box) {
        access_report_end();
        close_pages();
    } else {
        open_pages((sandbox_span){address, 1});
        watch.is_stepping = true;
        watch.was_traced = *flags & TRAP_FLAG_BIT;
        *flags |= TRAP_FLAG_BIT;
    }
}

static bool handle_fault(uintptr_t address, ucontext_t *context) {
    greg_t error = context->uc_mcontext.gregs[REG_ERR];
    unsigned flags = protection_flags(address);
    bool is_first_write = flags & PAGE_CLEAN && error & ERROR_WRITE;
    bool is_watched =
        flags & (error & ERROR_WRITE ? PAGE_WATCHED : PAGE_READS_WATCHED) && !(flags & PAGE_OPEN);
    if (error & ERROR_FETCH || flags & PAGE_LEFT_ALONE || (!is_first_write && !is_watched)) {
        return false;
    }
    if (is_first_write) {
        protection_mark_written(address);
    }
    if (is_watched && (watch.is_handling || watch.is_stepping || !watch.box)) {
        open_pages((sandbox_span){address, 1});
    } else if (is_watched) {
        begin_step(address, context);
    }
    access_report_refund_time();
    return true;
}

// If something else is single-stepping the game, it needs this trap too.
static bool end_step(ucontext_t *context) {
    watch.is_stepping = false;
    access_report_end();
    close_pages();
    if (!watch.was_traced) {
        context->uc_mcontext.gregs[REG_EFL] &= ~(greg_t)TRAP_FLAG_BIT;
    }
    return !watch.was_traced;
}

static void prepare_for_kernel(memory_operand piece) {
    sandbox_span span = {piece.address, piece.size};
    const sandbox *owner = sandbox_owner_of(piece.address).box;
    if (owner && owner == watch.box) {
        open_pages(span);
    }
    if (owner && piece.writes) {
        protection_change(span, 0, PAGE_CLEAN);
    }
}

// The call may block, so the timeout must be able to interrupt it.
static void handle_system_call(const siginfo_t *info, ucontext_t *context) {
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, &context->uc_sigmask, &mask);
    memory_operand data = system_calls_make(info, context, prepare_for_kernel);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    if (!watch.box || watch.is_handling) {
        return;
    }
    if (data.size) {
        watch.is_handling = true;
        access_report_begin(watch.box, context);
        report(data, false, context);
        access_report_end();
        watch.is_handling = false;
    }
    close_pages();
}

bool watch_handle_signal(siginfo_t *info, ucontext_t *context) {
    int saved_errno = errno;
    bool is_handled = system_calls_raised(info);
    if (is_handled) {
        handle_system_call(info, context);
    } else if (info->si_signo == SIGSEGV && info->si_code == SEGV_ACCERR) {
        is_handled = handle_fault((uintptr_t)info->si_addr, context);
    } else if (info->si_signo == SIGTRAP && watch.is_stepping) {
        is_handled = end_step(context);
    }
    // A string instruction that the handler ran for the game may have crashed it.
    watch.is_handling &= is_handled;
    errno = saved_errno;
    return is_handled;
}
