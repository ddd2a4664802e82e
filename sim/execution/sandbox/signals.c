// Turns a fatal signal inside a machine into the end of its call, and passes on all others.
#include "machine.h"
#include "switch.h"

#include <signal.h>

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGSYS};
static struct sigaction earlier_actions[SIGSYS + 1];

bool signals_is_fatal(int number) {
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++) {
        if (fatal_signals[i] == number) {
            return true;
        }
    }
    return false;
}

void signals_end_call(ucontext_t *context) {
    const greg_t direction_flag = 0x400;
    greg_t *registers = context->uc_mcontext.gregs;
    registers[REG_RIP] = (greg_t)(uintptr_t)switch_leave;
    registers[REG_RDI] = (greg_t)(uintptr_t)&running_call->way_back;
    registers[REG_EFL] &= ~direction_flag;
}

static void pass_on(int number, siginfo_t *info, void *context) {
    const struct sigaction *earlier = &earlier_actions[number];
    if (earlier->sa_flags & SA_SIGINFO) {
        earlier->sa_sigaction(number, info, context);
    } else {
        sigaction(number, earlier, NULL);
        raise(number);
    }
}

static void on_fatal_signal(int number, siginfo_t *info, void *context) {
    if (loop_head_take_signal(number, context)) {
        return;
    }
    bool in_game_thread = threads_is_game_thread();
    if (!in_game_thread && !(running_box && running_call && running_call->way_back)) {
        pass_on(number, info, context);
        return;
    }
    sandbox *box = running_box;
    if (signals_offer_to_game(box, info, context)) {
        return;
    }
    sandbox_fault_kind kind = number == SIGABRT ? SANDBOX_FAULT_ABORT : SANDBOX_FAULT_SIGNAL;
    if (fault_record(box, kind, number, context)) {
        box->stop.signal_code = info->si_code;
        bool names_memory = (number == SIGSEGV || number == SIGBUS) && info->si_code > 0;
        box->fault->address = names_memory ? (uintptr_t)info->si_addr : 0;
    }
    if (in_game_thread) {
        threads_park();
    }
    signals_end_call(context);
}

void signals_install(void) {
    static char handler_stack[128 * KIB];
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && (present.ss_flags & SS_DISABLE)) {
        sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
    }
    struct sigaction action = {.sa_sigaction = on_fatal_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++) {
        struct sigaction earlier;
        sigaction(fatal_signals[i], &action, &earlier);
        if (earlier.sa_sigaction != on_fatal_signal) {
            earlier_actions[fatal_signals[i]] = earlier;
        }
    }
    watchdog_install();
}
