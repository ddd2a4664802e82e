// Says what each of a machine's threads waits for, and where.
#include "sandbox/machine/stuck_threads.h"

#include "debuginfo/symbols.h"
#include "sandbox/machine/backtrace.h"
#include "sandbox/machine/thread_table.h"

#include <string.h>

enum {
    LISTED_THREADS = 12
};

// The thread that ran last has no frame, and its registers are those of the fault.
static void select_thread(sandbox *box, const game_thread *thread, const fault_context *recorded) {
    fault_context *context = &box->fault_context;
    const suspended_frame *frame = thread->frame;
    *context = *recorded;
    context->stack_low = thread->stack_low;
    context->stack_high = thread->stack_high;
    if (frame) {
        thread_read_registers(frame, context->registers);
    }
}

static void write_thread(FILE *out, unsigned number) {
    if (number == MAIN_THREAD) {
        fputs("the main thread", out);
    } else {
        fprintf(out, "thread %u", number);
    }
}

static void write_wait(FILE *out, const sandbox *box, const game_thread *thread) {
    const thread_wait *wait = &thread->wait;
    if (!thread->scheduled.is_waiting || !wait->what) {
        fputs(thread->scheduled.is_waiting ? " is between ticks" : " keeps running", out);
        return;
    }
    fprintf(out, " waits for %s", wait->what);
    uintptr_t object = (uintptr_t)wait->object;
    if (object - (uintptr_t)box->threads->all < sizeof box->threads->all) {
        fputc(' ', out);
        write_thread(out, ((const game_thread *)wait->object)->scheduled.number);
    } else if (is_in_own_image(box, object)) {
        char name[200];
        sandbox_describe_address(object, name, sizeof name);
        fprintf(out, " %s", name);
    }
    if (wait->holder && *wait->holder > 0 && *wait->holder <= MAX_THREADS) {
        fputs(", which ", out);
        write_thread(out, (unsigned)*wait->holder);
        fputs(" holds,", out);
    }
}

static void describe_thread(FILE *out, sandbox *box, const game_thread *thread) {
    backtrace_collect(box);
    const source_frame *innermost = NULL, *outermost = NULL;
    for (size_t i = 0; i < box->fault->frame_count; i++) {
        if (!frame_is_standard_library(&box->fault->frames[i])) {
            outermost = &box->fault->frames[i];
            innermost = innermost ? innermost : outermost;
        }
    }
    write_thread(out, thread->scheduled.number);
    const char *name = *thread->name ? thread->name : outermost ? outermost->function : "";
    if (*name && thread != main_thread(box)) {
        fprintf(out, " (%s)", name);
    }
    write_wait(out, box, thread);
    if (innermost) {
        char place[512];
        frame_format(innermost, place, sizeof place);
        fprintf(out, " in %s", place);
    }
    fputc('\n', out);
}

void stuck_threads_describe(sandbox *box) {
    const fault_context recorded = box->fault_context;
    FILE *out = must_have(fmemopen(box->fault->threads, sizeof box->fault->threads - 1, "w"));
    unsigned count = 0;
    for (uint32_t i = 0; i < box->threads->count; i++) {
        const game_thread *each = &box->threads->all[i];
        if (each->is_in_use && !each->has_ended && count++ < LISTED_THREADS) {
            select_thread(box, each, &recorded);
            describe_thread(out, box, each);
        }
    }
    if (count > LISTED_THREADS) {
        fprintf(out, "and %u more\n", count - LISTED_THREADS);
    }
    fclose(out);
    select_thread(box, main_thread(box), &recorded);
}
