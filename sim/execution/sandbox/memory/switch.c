// Switches stacks and fills them, in x86-64 assembly.
#include "sandbox/memory/switch.h"

#include "sandbox/memory/address_space.h"
#include "sandbox/memory/assembly.h"

static _Alignas(16) char host_stack[STACK_BYTES];

__attribute__((used)) uintptr_t switch_host_stack = (uintptr_t)(host_stack + sizeof host_stack);
__attribute__((used)) stack_fill switch_stack_fill;
__attribute__((used)) _Thread_local uintptr_t switch_tls_shift;

// The stack protector's canary, at %fs:0x28, is random in each process and stays behind on the
// stack, so machines get a fixed one. Unwinding stops here: an exception can't leave a machine.
FUNCTION(switch_enter, ".cfi_undefined rip\n"
                       "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
                       "pushq %fs:0x28\n"
                       "mov %rsp, (%rdi)\n"
                       "mov %rcx, %rsp\n"
                       "push %rdi; push %rdi\n"
                       "movabs $0x5d3c9a71e4b6f200, %rax; mov %rax, %fs:0x28\n"
                       "call sandbox_refill_stack\n"
                       "mov %rdx, %rdi; mov %rsi, %r11\n"
                       // Functions push these, where an uninitialized variable may lie later.
                       "mov switch_stack_fill(%rip), %rax\n"
                       ".irp r, rbx, rcx, rdx, rsi, r8, r9, r10, r12, r13, r14, r15\n"
                       "mov %rax, %\\r\n"
                       ".endr\n"
                       ".irp n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
                       "movdqa %xmm0, %xmm\\n\n"
                       ".endr\n"
                       "xor %ebp, %ebp\n"
                       "call *%r11\n"
                       "pop %rdi\n"
                       "jmp switch_leave\n");

FUNCTION(switch_leave, ".cfi_undefined rip\n"
                       "mov (%rdi), %rax; movq $0, (%rdi); mov %rax, %rsp\n"
                       "popq %fs:0x28\n"
                       "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
                       "ret\n");

// Keeps the argument registers, and leaves the pattern in %xmm0.
FUNCTION(sandbox_refill_stack, "mov switch_stack_fill+16(%rip), %r9\n"
                               "test %r9, %r9; jz 3f\n"
                               "movq switch_stack_fill(%rip), %xmm0; punpcklqdq %xmm0, %xmm0\n"
                               "cmp switch_stack_fill+32(%rip), %rsp; jae 3f\n"
                               "cmp switch_stack_fill+8(%rip), %rsp; jb 3f\n"
                               "movq %xmm0, -8(%rsp)\n"
                               "mov %rsp, %r8; and $-16, %r8\n"
                               "cmpb $0, switch_stack_fill+24(%rip); jne 4f\n"
                               "1: sub $128, %r8\n"
                               "cmp switch_stack_fill+8(%rip), %r8; jb 3f\n"
                               "pcmpeqb %xmm1, %xmm1\n"
                               ".irp n, 0, 16, 32, 48, 64, 80, 96, 112\n"
                               "movdqa \\n(%r8), %xmm2; pcmpeqb %xmm0, %xmm2; pand %xmm2, %xmm1\n"
                               ".endr\n"
                               "pmovmskb %xmm1, %eax; cmp $0xffff, %eax; jne 2f\n"
                               "dec %r9; jnz 1b\n"
                               "3: ret\n"
                               "2:\n"
                               ".irp n, 0, 16, 32, 48, 64, 80, 96, 112\n"
                               "movdqa %xmm0, \\n(%r8)\n"
                               ".endr\n"
                               "mov switch_stack_fill+16(%rip), %r9\n"
                               "jmp 1b\n"
                               // The same with AVX2, after one more store to reach its alignment.
                               "4: vbroadcastsd %xmm0, %ymm0\n"
                               "vmovdqa %xmm0, -16(%r8); and $-32, %r8\n"
                               "5: sub $128, %r8\n"
                               "cmp switch_stack_fill+8(%rip), %r8; jb 7f\n"
                               "vpxor (%r8), %ymm0, %ymm1\n"
                               ".irp n, 32, 64, 96\n"
                               "vpxor \\n(%r8), %ymm0, %ymm2; vpor %ymm2, %ymm1, %ymm1\n"
                               ".endr\n"
                               "vptest %ymm1, %ymm1; jnz 6f\n"
                               "dec %r9; jnz 5b\n"
                               "7: vzeroupper; ret\n"
                               "6:\n"
                               ".irp n, 0, 32, 64, 96\n"
                               "vmovdqa %ymm0, \\n(%r8)\n"
                               ".endr\n"
                               "mov switch_stack_fill+16(%rip), %r9\n"
                               "jmp 5b\n");

// Calls %r11, and passes on eight words of stack arguments. Near the top of a fiber's stack some of
// those may lie in a guard page. An invalid rt_sigprocmask finds that out, by failing with EFAULT.
LOCAL_FUNCTION(switch_call_aside,
               "push %rbp\n"
               ".cfi_def_cfa_offset 16; .cfi_offset rbp, -16\n"
               "mov %rsp, %rbp\n"
               ".cfi_def_cfa_register rbp\n"
               "xor %r10d, %r10d; xchg %r10, switch_host_stack(%rip)\n"
               "test %r10, %r10; cmovnz %r10, %rsp\n"
               "push %r10; sub $72, %rsp\n"
               "push %rax; push %rcx; push %rdx; push %rsi; push %rdi; push %r11\n"
               "lea 79(%rbp), %rsi; and $-4096, %rsi\n"
               "lea 8(%rbp), %rax; cmp %rax, %rsi; jbe 1f\n"
               "mov $14, %eax; mov $-1, %edi; xor %edx, %edx; mov $8, %r10d; syscall\n"
               "1: lea 80(%rbp), %rcx; cmp $-14, %rax; cmove %rsi, %rcx\n"
               "lea 16(%rbp), %rsi; sub %rsi, %rcx; lea 48(%rsp), %rdi; rep movsb\n"
               "pop %r11; pop %rdi; pop %rsi; pop %rdx; pop %rcx; pop %rax\n"
               "call *%r11\n"
               "mov 72(%rsp), %r10; mov %rbp, %rsp\n"
               "test %r10, %r10; jz 2f\n"
               "mov %r10, switch_host_stack(%rip)\n"
               "2: pop %rbp\n"
               ".cfi_def_cfa rsp, 8; .cfi_restore rbp\n"
               "ret\n");

FUNCTION(switch_call_on_host_stack, "mov %rdi, %r11; mov %rsi, %rdi; jmp switch_call_aside\n");
FUNCTION(sandbox_call_host, "mov %rdi, %r11; mov %rsi, %rdi; jmp switch_call_and_fill\n");

// Passes on eight words of stack arguments, and keeps the result registers. It fills only the
// nearest 512 bytes, where the caller's next callee has its variables: these calls are frequent.
FUNCTION(switch_call_and_fill, "cmp switch_stack_fill+32(%rip), %rsp; jae switch_call_aside\n"
                               "cmp switch_stack_fill+8(%rip), %rsp; jb switch_call_aside\n"
                               "push %rbp\n"
                               ".cfi_def_cfa_offset 16; .cfi_offset rbp, -16\n"
                               "mov %rsp, %rbp\n"
                               ".cfi_def_cfa_register rbp\n"
                               ".irp n, 72, 64, 56, 48, 40, 32, 24, 16\n"
                               "pushq \\n(%rbp)\n"
                               ".endr\n"
                               "call *%r11\n"
                               "leave\n"
                               ".cfi_def_cfa rsp, 8; .cfi_restore rbp\n"
                               "movq switch_stack_fill(%rip), %xmm2; punpcklqdq %xmm2, %xmm2\n"
                               "movq %xmm2, -8(%rsp)\n"
                               ".set .Lbelow, 24\n"
                               ".rept 32\n"
                               "movdqu %xmm2, -.Lbelow(%rsp)\n"
                               ".set .Lbelow, .Lbelow + 16\n"
                               ".endr\n"
                               "ret\n");

#define STUB_COUNT 512
#define STUB_BYTES 16
#define TEXT_OF(number) #number
#define TEXT(number) TEXT_OF(number)

__attribute__((used)) uintptr_t switch_stub_targets[STUB_COUNT];
void switch_stubs(void);

// clang-format off
FUNCTION(switch_stubs, ".set .Lstub, 0\n"
                       ".rept " TEXT(STUB_COUNT) "\n"
                       "mov switch_stub_targets+8*.Lstub(%rip), %r11\n"
                       "jmp switch_call_and_fill\n"
                       ".balign " TEXT(STUB_BYTES) "\n"
                       ".set .Lstub, .Lstub + 1\n"
                       ".endr\n");
// clang-format on

uintptr_t switch_wrap_with_refill(uintptr_t function) {
    for (uintptr_t i = 0; i < STUB_COUNT; i++) {
        if (!switch_stub_targets[i] || switch_stub_targets[i] == function) {
            switch_stub_targets[i] = function;
            return (uintptr_t)switch_stubs + i * STUB_BYTES;
        }
    }
    return function;
}

uintptr_t switch_unwrap(uintptr_t address) {
    uintptr_t index = (address - (uintptr_t)switch_stubs) / STUB_BYTES;
    return index < STUB_COUNT ? switch_stub_targets[index] : address;
}

// Takes a descriptor in %rax and gives the variable's distance from the thread pointer.
FUNCTION(switch_tls_descriptor, "mov 8(%rax), %rax\n"
                                "add %fs:switch_tls_shift@tpoff, %rax\n"
                                "sub %fs:0, %rax\n"
                                "ret\n");
