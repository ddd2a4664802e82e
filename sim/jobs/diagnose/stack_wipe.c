// Steps through a game one instruction at a time, and refills the stack whenever a function
// returns.
//
// The sandbox fills the stack only before each callback. So an uninitialized variable in a nested
// call may hold what an earlier function left there, such as an address, instead of the fill byte.
#include "diagnose/runner.h"

#include <signal.h>
#include <ucontext.h>

enum {
    TRAP_FLAG = 0x100,
    RED_ZONE_BYTES = 128,
    RETURN_OPCODE = 0xc3,
    // Each instruction costs a signal, so the stack isn't refilled after this many.
    MOST_INSTRUCTIONS = 150 * 1000,
};

static struct {
    const sandbox *box;
    volatile bool is_on;
    bool was_in_game, was_return;
    uintptr_t lowest; // of the stack pointer, since the last wipe
    unsigned instructions;
} wiper;

static bool lies_in(uintptr_t address, sandbox_region region) {
    sandbox_owner owner = sandbox_owner_of(address);
    return owner.box == wiper.box && owner.region == region;
}

// Not memset, which the address sanitizer would check.
static void fill(uintptr_t from, size_t size, uint8_t byte) {
    __asm__ volatile("rep stosb" : "+D"(from), "+c"(size) : "a"(byte) : "memory");
}

static void on_step(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    uintptr_t next = (uintptr_t)registers[REG_RIP], top = (uintptr_t)registers[REG_RSP];
    bool runs_on = wiper.is_on && wiper.instructions++ < MOST_INSTRUCTIONS;
    registers[REG_EFL] = runs_on ? registers[REG_EFL] | TRAP_FLAG : registers[REG_EFL] & ~TRAP_FLAG;
    if (!runs_on || !lies_in(top, SANDBOX_REGION_STACK)) {
        return;
    }
    bool is_in_game = lies_in(next, SANDBOX_REGION_IMAGE);
    wiper.lowest = !wiper.lowest || top < wiper.lowest ? top : wiper.lowest;
    if (is_in_game && (wiper.was_return || !wiper.was_in_game)) {
        uintptr_t from = wiper.lowest - RED_ZONE_BYTES;
        fill(from, top - from, sandbox_get_environment(wiper.box)->stack_fill);
        wiper.lowest = top;
    }
    wiper.was_in_game = is_in_game;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is the instruction that runs next
    wiper.was_return = is_in_game && *(const uint8_t *)next == RETURN_OPCODE;
}

void stack_wipe_switch(const sandbox *box, bool on) {
    wiper.is_on = on;
    if (!on) {
        return;
    }
    wiper.box = box;
    wiper.was_in_game = wiper.was_return = false;
    wiper.lowest = wiper.instructions = 0;
    struct sigaction stepping = {.sa_sigaction = on_step, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigfillset(&stepping.sa_mask);
    sigaction(SIGTRAP, &stepping, NULL);
    __asm__ volatile("int3" : : : "memory");
}
