// Records why a machine stopped, and leaves its call.
#include "sandbox/machine/fault.h"

#include "sandbox/machine/thread_table.h"
#include "sandbox/memory/switch.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool fault_record(sandbox *box, sandbox_fault_kind kind, int code, const ucontext_t *context) {
    if (atomic_exchange(&box->has_faulted, true)) {
        return false;
    }
    memset(box->fault, 0, sizeof *box->fault);
    box->fault->kind = kind;
    box->fault->code = code;
    memcpy(box->fault_context.registers, context->uc_mcontext.gregs,
           sizeof box->fault_context.registers);
    threads_stack_bounds(box, &box->fault_context.stack_low, &box->fault_context.stack_high);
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
    switch_leave(&running_call->saved_stack_pointer);
}

void fault_end_call(ucontext_t *context) {
    const greg_t direction_flag = 0x400;
    greg_t *registers = context->uc_mcontext.gregs;
    registers[REG_RIP] = (greg_t)(uintptr_t)switch_leave;
    registers[REG_RDI] = (greg_t)(uintptr_t)&running_call->saved_stack_pointer;
    registers[REG_EFL] &= ~direction_flag;
}
