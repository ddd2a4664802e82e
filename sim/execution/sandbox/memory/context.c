// Saves and restores the registers of a game's threads, in x86-64 assembly.
#include "sandbox/memory/context.h"

#include "sandbox/memory/assembly.h"

#include <stdbool.h>
#include <unwind.h>

FUNCTION(context_switch, "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
                         "pushq $0; stmxcsr (%rsp); fnstcw 4(%rsp)\n"
                         "mov %rsp, (%rdi); mov %rsi, %rsp\n"
                         "ldmxcsr (%rsp); fldcw 4(%rsp); pop %rax\n"
                         "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
                         "ret\n");

__attribute__((used)) uintptr_t context_resumes_at;
__attribute__((used)) void (*context_diversion)(diverted_frame *);
__attribute__((used)) bool context_has_xsave;
void context_diverted(void);

// It leaves the 128 bytes below the stack pointer alone, where a function may keep variables. The
// mask of xsave covers the x87, SSE, AVX and AVX-512 registers. The trap flag isn't restored:
// it can only be that of a watch on this stack.
LOCAL_FUNCTION(context_diverted,
               ".cfi_signal_frame\n"
               "lea -128(%rsp), %rsp; pushq context_resumes_at(%rip)\n"
               "pushfq; andq $~0x100, (%rsp); push %rbp; mov %rsp, %rbp\n"
               ".cfi_def_cfa rbp, 152; .cfi_offset rip, -136; .cfi_offset rbp, -152\n"
               ".irp r, rcx, r11, r9, r8, r10, rdx, rsi, rdi, rax\n"
               "push %\\r\n"
               ".endr\n"
               "cld; mov %rsp, %rdi; sub $2752, %rsp; and $-64, %rsp\n"
               "cmpb $0, context_has_xsave(%rip); je 1f\n"
               ".irp n, 512, 520, 528, 536, 544, 552, 560, 568\n"
               "movq $0, \\n(%rsp)\n"
               ".endr\n"
               "mov $0xe7, %eax; xor %edx, %edx; xsave64 (%rsp); emms\n"
               "call *context_diversion(%rip)\n"
               "mov $0xe7, %eax; xor %edx, %edx; xrstor64 (%rsp); jmp 2f\n"
               "1: fxsave64 (%rsp); emms\n"
               "call *context_diversion(%rip)\n"
               "fxrstor64 (%rsp)\n"
               "2: lea -72(%rbp), %rsp\n"
               ".irp r, rax, rdi, rsi, rdx, r10, r8, r9, r11, rcx, rbp\n"
               "pop %\\r\n"
               ".endr\n"
               "popfq; ret $128\n");

void context_divert(ucontext_t *interrupted, void (*function)(diverted_frame *)) {
    greg_t *registers = interrupted->uc_mcontext.gregs;
    context_resumes_at = (uintptr_t)registers[REG_RIP];
    context_diversion = function;
    context_has_xsave = __builtin_cpu_supports("avx");
    registers[REG_RIP] = (greg_t)(uintptr_t)context_diverted;
}

__attribute__((used)) void (*context_on_unwind)(void);

__attribute__((used)) static _Unwind_Reason_Code context_personality(int version,
                                                                     _Unwind_Action actions) {
    (void)version;
    if (actions & _UA_CLEANUP_PHASE) {
        context_on_unwind();
    }
    return _URC_CONTINUE_UNWIND;
}

// 0x1b says that the personality routine's address is stored as a 32-bit distance.
FUNCTION(context_call_guarded, ".cfi_personality 0x1b, context_personality\n"
                               "mov %rsi, context_on_unwind(%rip)\n"
                               "pushq $0; .cfi_def_cfa_offset 16\n"
                               "call *%rdi\n"
                               "pop %rax; .cfi_def_cfa_offset 8\n"
                               "ret\n");
