// Turns a fatal signal inside a machine into the end of its call, and passes on all others.
#include "sandbox/machine/signals.h"

#include "sandbox/machine/fault.h"
#include "sandbox/machine/futex.h"
#include "sandbox/machine/loop_head.h"
#include "sandbox/machine/preemption.h"
#include "sandbox/machine/watch_signals.h"
#include "sandbox/memory/switch.h"

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGSYS};
static struct sigaction earlier_actions[SIGSYS + 1];
static signals_trap_handler *handle_trap;

bool signals_is_fatal(int number) {
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++) {
        if (fatal_signals[i] == number) {
            return true;
        }
    }
    return false;
}

static bool is_function(const struct sigaction *action) {
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

void signals_call_handler(const struct sigaction *action, siginfo_t *info, void *context) {
    if (!is_function(action)) {
        return;
    }
    if (action->sa_flags & SA_SIGINFO) {
        action->sa_sigaction(info->si_signo, info, context);
    } else {
        action->sa_handler(info->si_signo);
    }
}

// Emulators and snapshot trackers protect their own pages, and carry on from the fault. Any other
// fault is a crash, and a game's crash handler would only destroy the evidence.
static bool offer_to_game(sandbox *box, siginfo_t *info, ucontext_t *context) {
    if (info->si_signo != SIGSEGV || info->si_code != SEGV_ACCERR ||
        !is_function(&box->signal_actions[SIGSEGV])) {
        return false;
    }
    sandbox_owner owner = sandbox_owner_of((uintptr_t)info->si_addr);
    if (owner.box != box || owner.region != SANDBOX_REGION_HEAP) {
        return false;
    }
    // The handler may never return, and it runs on a stack that must not be refilled.
    pthread_sigmask(SIG_SETMASK, &context->uc_sigmask, NULL);
    stack_fill fill = switch_stack_fill;
    switch_stack_fill.clean_blocks = 0;
    signals_call_handler(&box->signal_actions[SIGSEGV], info, context);
    switch_stack_fill = fill;
    return true;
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
    if (futex_handle_signal(info, context)) {
        return;
    }
    if (number == SIGSYS && info->si_code > 0 && running_box &&
        handle_trap(running_box, number, context)) {
        return;
    }
    if (watch_handle_signal(info, context) || stepper_handle_signal(info, context)) {
        return;
    }
    if (number == SIGILL && running_box && handle_trap(running_box, number, context)) {
        preemption_after_trap(running_box, context);
        return;
    }
    if (preemption_handle_signal(info, context) || loop_head_handle_signal(number, context)) {
        return;
    }
    if (!(running_box && running_call && running_call->saved_stack_pointer)) {
        pass_on(number, info, context);
        return;
    }
    sandbox *box = running_box;
    if (offer_to_game(box, info, context)) {
        return;
    }
    sandbox_fault_kind kind = number == SIGABRT ? SANDBOX_FAULT_ABORT : SANDBOX_FAULT_SIGNAL;
    if (fault_record(box, kind, number, context)) {
        box->fault_context.signal_code = info->si_code;
        bool names_memory = (number == SIGSEGV || number == SIGBUS) && info->si_code > 0;
        box->fault->address = names_memory ? (uintptr_t)info->si_addr : 0;
    }
    fault_end_call(context);
}

void signals_install(signals_trap_handler *trap_handler) {
    handle_trap = trap_handler;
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
}
