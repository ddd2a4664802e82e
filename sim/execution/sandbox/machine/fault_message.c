// Works out the kind, message and backtrace of a recorded fault.
#include "sandbox/machine/backtrace.h"
#include "sandbox/machine/fault.h"
#include "sandbox/machine/stacks.h"
#include "sandbox/machine/stuck_threads.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define SET_MESSAGE(fault, ...) snprintf((fault)->message, sizeof(fault)->message, __VA_ARGS__)

static void describe_bad_access(const sandbox *box, sandbox_fault *fault) {
    enum {
        ERROR_WRITE = 2,
        ERROR_FETCH = 16
    };
    greg_t error = box->fault_context.registers[REG_ERR];
    const char *verb = error & ERROR_FETCH ? "called" : error & ERROR_WRITE ? "wrote to" : "read";
    sandbox_owner owner = sandbox_owner_of(fault->address);
    uintptr_t stack_pointer = (uintptr_t)box->fault_context.registers[REG_RSP];
    char target[256];
    sandbox_describe_address(fault->address, target, sizeof target);
    if (box->fault_context.signal_code == SI_KERNEL) {
        SET_MESSAGE(
            fault,
            "segmentation fault: used a wild or misaligned pointer, perhaps an uninitialized one");
    } else if (owner.region != SANDBOX_REGION_NONE && owner.box != box) {
        fault->kind = SANDBOX_FAULT_FOREIGN_POINTER;
        SET_MESSAGE(fault, "%s another machine's memory: %s", verb, target);
    } else if (fault->address < box->fault_context.stack_low &&
               box->fault_context.stack_low - fault->address < STACK_AT - STACK_GUARD_AT &&
               stack_pointer < box->fault_context.stack_low + PAGE_BYTES &&
               stack_pointer + (STACK_AT - STACK_GUARD_AT) > box->fault_context.stack_low) {
        fault->kind = SANDBOX_FAULT_STACK_OVERFLOW;
        SET_MESSAGE(fault, "stack overflow");
    } else if (fault->address < 64 * KIB) {
        fault->subkind = error & ERROR_FETCH   ? "null-call"
                         : error & ERROR_WRITE ? "null-write"
                                               : "null-read";
        SET_MESSAGE(fault, "segmentation fault: %s a null pointer (address %s)", verb, target);
    } else {
        SET_MESSAGE(fault, "segmentation fault: %s %s", verb, target);
    }
}

static void describe_signal(const sandbox *box, sandbox_fault *fault) {
    if (fault->code == SIGSEGV && box->fault_context.signal_code > 0) {
        describe_bad_access(box, fault);
    } else if (fault->code == SIGFPE && box->fault_context.signal_code == FPE_INTDIV) {
        SET_MESSAGE(fault, "integer division by zero, or overflow in a division by -1");
    } else {
        SET_MESSAGE(fault, "signal SIG%s: %s", sigabbrev_np(fault->code), sigdescr_np(fault->code));
    }
}

// The C++ library prints the exception's type and text, and then aborts.
static void describe_abort(sandbox *box, sandbox_fault *fault) {
    static const char *const openings[] = {"terminate called after throwing an instance of ",
                                           "terminating with uncaught exception of type ",
                                           "terminating due to uncaught exception of type "};
    const char *output = sandbox_output(box, NULL), *details = NULL;
    for (size_t i = 0; i < sizeof openings / sizeof *openings; i++) {
        for (const char *at = output; (at = strstr(at, openings[i])); at++) {
            details = at + strlen(openings[i]);
        }
    }
    if (!details) {
        SET_MESSAGE(fault, "the game called abort");
        return;
    }
    static const char label[] = "\n  what():  ";
    const char *what = strstr(details, label);
    what = what ? what + strlen(label) : "";
    fault->kind = SANDBOX_FAULT_EXCEPTION;
    snprintf(fault->subject, sizeof fault->subject, "%.*s %.*s", (int)strcspn(details, "\n"),
             details, (int)strcspn(what, "\n"), what);
    SET_MESSAGE(fault, "uncaught exception %.*s%s%.*s", (int)strcspn(details, "\n"), details,
                *what ? ": " : "", (int)strcspn(what, "\n"), what);
}

// A game may ask for a huge block and cope without it, so such a refusal is mentioned only if it
// could explain the fault.
static bool follows_refusal(const sandbox *box, const sandbox_fault *fault) {
    bool fits = strstr(fault->message, "null pointer") || strstr(fault->message, "bad_alloc");
    return box->profile.was_refused_in_call && (box->profile.is_exhausted || fits);
}

void fault_describe(sandbox *box) {
    if (box->fault_context.is_described) {
        return;
    }
    sandbox_fault *fault = box->fault;
    fault->subkind = box->fault_context.subkind;
    if (box->fault_context.assertion) {
        snprintf(fault->subject, sizeof fault->subject, "%s", box->fault_context.assertion);
    }
    if (box->fault_context.lists_threads) {
        stuck_threads_describe(box);
    }
    if (box->fault_context.lists_threads && fault->subkind) {
        SET_MESSAGE(fault, "deadlock: every thread of the game waits, so none can end a wait");
    } else if (!fault->message[0] && stacks_has_fiber_overflowed(box, fault)) {
        fault->kind = SANDBOX_FAULT_STACK_OVERFLOW;
        SET_MESSAGE(fault, "stack overflow in a fiber");
    } else if (fault->kind == SANDBOX_FAULT_HANG) {
        SET_MESSAGE(fault, "a call into the game ran for more than %g s",
                    (double)box->timeout_ns / 1e9);
    } else if (!fault->message[0] && fault->kind == SANDBOX_FAULT_SIGNAL) {
        describe_signal(box, fault);
    } else if (!fault->message[0]) {
        describe_abort(box, fault);
    }
    backtrace_collect(box);
    if (follows_refusal(box, fault)) {
        sandbox_describe_refusal(box, fault->refusal, sizeof fault->refusal);
    }
    box->fault_context.is_described = true;
}

char *sandbox_format_backtrace(const sandbox_fault *fault) {
    char *text = NULL;
    size_t size;
    FILE *stream = must_have(open_memstream(&text, &size));
    for (size_t i = 0; i < fault->frame_count; i++) {
        const source_frame *frame = &fault->frames[i];
        fprintf(stream, "  at %s ", frame->function[0] ? frame->function : "?");
        if (frame->file[0]) {
            fprintf(stream, "(%s:%d)\n", frame->file, frame->line);
        } else {
            fprintf(stream, "(%s+0x%" PRIx64 ")\n", frame->module, frame->offset);
        }
    }
    fputs(fault->threads, stream);
    if (*fault->refusal) {
        fprintf(stream, "%s\n", fault->refusal);
    }
    fclose(stream);
    return text;
}
