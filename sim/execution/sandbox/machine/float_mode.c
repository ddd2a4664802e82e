// Reads, sets and explains the floating-point control words.
#include "sandbox/machine/float_mode.h"

#include "sandbox/machine/machine.h"

enum {
    MXCSR_STATUS = 0x003f,
    MXCSR_DENORMALS_ARE_ZERO = 0x0040,
    MXCSR_MASKS = 0x1f80,
    MXCSR_ROUNDING = 0x6000,
    MXCSR_FLUSH_TO_ZERO = 0x8000,
    X87_MASKS = 0x003f,
    X87_PRECISION = 0x0300,
    X87_ROUNDING = 0x0c00,
};

sandbox_float_mode float_mode_read(void) {
    sandbox_float_mode mode;
    __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(mode.mxcsr), "=m"(mode.x87));
    return mode;
}

void float_mode_write(sandbox_float_mode mode) {
    __asm__ volatile("ldmxcsr %0; fldcw %1" : : "m"(mode.mxcsr), "m"(mode.x87));
}

sandbox_float_mode sandbox_get_float_mode(const sandbox *box) {
    sandbox_float_mode mode = box == running_box ? float_mode_read() : box->float_mode;
    mode.mxcsr &= ~(uint32_t)MXCSR_STATUS;
    return mode;
}

void sandbox_set_float_mode(sandbox *box, sandbox_float_mode mode) {
    mode.mxcsr &= 0xffff; // a reserved bit would fault
    box->float_mode = mode;
    if (box == running_box) {
        float_mode_write(mode);
    }
}

const char *sandbox_float_mode_change(const sandbox *box) {
    static const char *const roundings[] = {"rounding is to nearest", "rounding is downward",
                                            "rounding is upward", "rounding is toward zero"};
    sandbox_float_mode mode = sandbox_get_float_mode(box);
    uint32_t sse = mode.mxcsr ^ box->environment.float_mode.mxcsr;
    uint32_t x87 = mode.x87 ^ box->environment.float_mode.x87;
    if (sse & MXCSR_FLUSH_TO_ZERO) {
        return mode.mxcsr & MXCSR_FLUSH_TO_ZERO ? "flush-to-zero is on" : "flush-to-zero is off";
    }
    if (sse & MXCSR_DENORMALS_ARE_ZERO) {
        return mode.mxcsr & MXCSR_DENORMALS_ARE_ZERO ? "denormals-are-zero is on"
                                                     : "denormals-are-zero is off";
    }
    if (sse & MXCSR_ROUNDING) {
        return roundings[(mode.mxcsr & MXCSR_ROUNDING) >> 13];
    }
    if (x87 & X87_ROUNDING) {
        return roundings[(mode.x87 & X87_ROUNDING) >> 10];
    }
    if (x87 & X87_PRECISION) {
        return "the x87 precision has changed";
    }
    return (sse & MXCSR_MASKS) || (x87 & X87_MASKS) ? "floating-point traps have changed" : NULL;
}
