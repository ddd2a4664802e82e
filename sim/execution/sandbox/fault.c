// Records why a machine stopped, and puts it into words.
#include "hooks.h"
#include "switch.h"

#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>

bool fault_record(sandbox *box, sandbox_fault_kind kind, int code, const ucontext_t *context) {
    threads_begin_fault();
    if (atomic_exchange(&box->has_faulted, true)) {
        return false;
    }
    memset(box->fault, 0, sizeof *box->fault);
    box->fault->kind = kind;
    box->fault->code = code;
    memcpy(box->stop.registers, context->uc_mcontext.gregs, sizeof box->stop.registers);
    box->stop.stack_low = box->slot_start + STACK_AT;
    box->stop.stack_high = box->stop.stack_low + STACK_BYTES;
    if (threads_is_game_thread()) {
        threads_stack_bounds(&box->stop.stack_low, &box->stop.stack_high);
    }
    return true;
}

void fault_raise(sandbox_fault_kind kind, int code, const char *format, ...) {
    sandbox *box = calling_box();
    ucontext_t context = {0};
    getcontext(&context);
    if (fault_record(box, kind, code, &context)) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(box->fault->message, sizeof box->fault->message, format, arguments);
        va_end(arguments);
    }
    if (threads_is_game_thread()) {
        threads_park();
    }
    switch_leave(&running_call->way_back);
}

static void raise_broken_contract(void *message) {
    fault_raise(SANDBOX_FAULT_CONTRACT, 0, "%s", (const char *)message);
}

void sandbox_fail(sandbox *box, const char *sort, const char *format, ...) {
    char message[sizeof box->fault->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    box->stop.sort = box->has_faulted ? box->stop.sort : sort;
    sandbox_call(box, raise_broken_contract, message);
}

#define SAY(fault, ...) snprintf((fault)->message, sizeof(fault)->message, __VA_ARGS__)

static void describe_bad_access(const sandbox *box, sandbox_fault *fault) {
    enum {
        ERROR_WRITE = 2,
        ERROR_FETCH = 16
    };
    greg_t error = box->stop.registers[REG_ERR];
    const char *verb = error & ERROR_FETCH ? "called" : error & ERROR_WRITE ? "wrote to" : "read";
    sandbox_owner owner = sandbox_owner_of(fault->address);
    uintptr_t stack_pointer = (uintptr_t)box->stop.registers[REG_RSP];
    char place[256];
    sandbox_describe_address(fault->address, place, sizeof place);
    if (box->stop.signal_code == SI_KERNEL) {
        SAY(fault, "segmentation fault: used a wild or misaligned pointer, perhaps one never set");
    } else if (owner.region != SANDBOX_REGION_NONE && owner.box != box) {
        fault->kind = SANDBOX_FAULT_FOREIGN_POINTER;
        SAY(fault, "%s another machine's memory: %s", verb, place);
    } else if (fault->address < box->stop.stack_low &&
               box->stop.stack_low - fault->address < STACK_AT - STACK_GUARD_AT &&
               stack_pointer < box->stop.stack_low + PAGE_BYTES) {
        fault->kind = SANDBOX_FAULT_STACK_OVERFLOW;
        SAY(fault, "stack overflow");
    } else if (fault->address < 64 * KIB) {
        fault->subkind = error & ERROR_FETCH   ? "null-call"
                         : error & ERROR_WRITE ? "null-write"
                                               : "null-read";
        SAY(fault, "segmentation fault: %s a null pointer (address %s)", verb, place);
    } else {
        SAY(fault, "segmentation fault: %s %s", verb, place);
    }
}

static void describe_signal(const sandbox *box, sandbox_fault *fault) {
    if (fault->code == SIGSEGV && box->stop.signal_code > 0) {
        describe_bad_access(box, fault);
    } else if (fault->code == SIGFPE && box->stop.signal_code == FPE_INTDIV) {
        SAY(fault, "integer division by zero, or of the lowest integer by -1");
    } else {
        SAY(fault, "signal SIG%s: %s", sigabbrev_np(fault->code), sigdescr_np(fault->code));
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
        SAY(fault, "the game called abort");
        return;
    }
    static const char label[] = "\n  what():  ";
    const char *what = strstr(details, label);
    what = what ? what + strlen(label) : "";
    fault->kind = SANDBOX_FAULT_EXCEPTION;
    snprintf(fault->subject, sizeof fault->subject, "%.*s %.*s", (int)strcspn(details, "\n"),
             details, (int)strcspn(what, "\n"), what);
    SAY(fault, "uncaught exception %.*s%s%.*s", (int)strcspn(details, "\n"), details,
        *what ? ": " : "", (int)strcspn(what, "\n"), what);
}

// A game may try for a huge block and do without, so such a refusal must fit the fault.
static bool follows_refusal(const sandbox *box, const sandbox_fault *fault) {
    bool fits = strstr(fault->message, "null pointer") || strstr(fault->message, "bad_alloc");
    return box->profile.was_refused_in_call && (box->profile.is_exhausted || fits);
}

void fault_describe(sandbox *box) {
    if (box->stop.is_described) {
        return;
    }
    threads_await_faults(box);
    sandbox_fault *fault = box->fault;
    fault->subkind = box->stop.sort;
    if (box->stop.assertion) {
        snprintf(fault->subject, sizeof fault->subject, "%s", box->stop.assertion);
    }
    if (fault->kind == SANDBOX_FAULT_HANG) {
        SAY(fault, "a call into the game ran for more than %g s", (double)box->timeout_ns / 1e9);
    } else if (!fault->message[0] && fault->kind == SANDBOX_FAULT_SIGNAL) {
        describe_signal(box, fault);
    } else if (!fault->message[0]) {
        describe_abort(box, fault);
    }
    backtrace_collect(box);
    if (follows_refusal(box, fault)) {
        sandbox_describe_refusal(box, fault->refusal, sizeof fault->refusal);
    }
    box->stop.is_described = true;
}

char *sandbox_format_backtrace(const sandbox_fault *fault) {
    char *text = NULL;
    size_t size;
    FILE *stream = sandbox_checked(open_memstream(&text, &size));
    for (size_t i = 0; i < fault->frame_count; i++) {
        const source_frame *frame = &fault->frames[i];
        fprintf(stream, "  at %s ", frame->function[0] ? frame->function : "?");
        if (frame->file[0]) {
            fprintf(stream, "(%s:%d)\n", frame->file, frame->line);
        } else {
            fprintf(stream, "(%s+0x%" PRIx64 ")\n", frame->module, frame->offset);
        }
    }
    if (*fault->refusal) {
        fprintf(stream, "%s\n", fault->refusal);
    }
    fclose(stream);
    return text;
}
