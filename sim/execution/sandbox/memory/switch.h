// Switches stacks and refills the one in use, which only assembly can do.
#ifndef RETICK_SANDBOX_MEMORY_SWITCH_H
#define RETICK_SANDBOX_MEMORY_SWITCH_H

#include <stdbool.h>
#include <stdint.h>

// How sandbox_refill_stack treats the running stack. It works down from the stack pointer until
// it has seen clean_blocks untouched blocks of STACK_BLOCK_BYTES in a row.
typedef struct stack_fill {
    uint64_t pattern;
    uintptr_t floor;
    uint64_t clean_blocks; // 0 outside a call
    bool has_avx2;
    uintptr_t ceiling; // with a stack pointer outside the floor and this, nothing is filled
} stack_fill;

enum {
    STACK_BLOCK_BYTES = 128
};

extern stack_fill switch_stack_fill;
// The top of a stack of STACK_BYTES for the harness's code, or 0 while that is in use.
extern uintptr_t switch_host_stack;
// How far this thread's copy of a game's thread-locals is from the one in the image.
extern _Thread_local __attribute__((tls_model("initial-exec"))) uintptr_t switch_tls_shift;

// Calls function(argument) on the stack below `top`, with no trace of the caller in the registers.
// While it runs, and only then, *saved_stack_pointer isn't zero.
void switch_enter(volatile uintptr_t *saved_stack_pointer, void (*function)(void *), void *argument,
                  uintptr_t top);
// Makes that switch_enter return at once.
_Noreturn void switch_leave(volatile uintptr_t *saved_stack_pointer);
// Returns a wrapper that calls the function and then refills the stack that it used. The function
// may take up to 64 bytes of arguments on the stack. From a fiber, whose stack may be too small for
// the harness's checks, it runs on the harness's stack instead.
uintptr_t switch_wrap_with_refill(uintptr_t function);
// The function that such a wrapper calls. Any other address is returned as it is.
uintptr_t switch_unwrap(uintptr_t address);
// Calls function(argument) on the harness's stack, if that is free.
void switch_call_on_host_stack(void (*function)(void *), void *argument);
// What a TLSDESC relocation calls; it has its own calling convention.
void switch_tls_descriptor(void);

#endif
