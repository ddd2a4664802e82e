// Suspends and resumes a game's threads, all on the one thread of the system.
#ifndef RETICK_SANDBOX_MEMORY_CONTEXT_H
#define RETICK_SANDBOX_MEMORY_CONTEXT_H

#include <stdint.h>
#include <ucontext.h>

// What a suspended thread has at the top of its stack.
typedef struct suspended_frame {
    uint32_t mxcsr;
    uint16_t x87;
    uintptr_t r15, r14, r13, r12, rbx, rbp, rip;
} suspended_frame;

// The registers that a system call uses, of code that was diverted.
typedef struct diverted_frame {
    long rax, rdi, rsi, rdx, r10, r8, r9;
} diverted_frame;

// Suspends the caller into *saved, and resumes `next`.
void context_switch(suspended_frame **saved, suspended_frame *next);
// For a signal handler: once it has returned, the interrupted code calls the function on its own
// stack, and then carries on with all its registers as they were, or as the frame then has them.
void context_divert(ucontext_t *interrupted, void (*function)(diverted_frame *));
// Calls function(), and on_unwind() if an exception passes. That works with any copy of the
// unwinder, which a cleanup that the compiler makes does not.
void context_call_guarded(void (*function)(void), void (*on_unwind)(void));

#endif
