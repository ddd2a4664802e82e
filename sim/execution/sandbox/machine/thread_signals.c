// Runs a thread's signal handlers on its own stack, at points that repeat.
#include "sandbox/machine/thread_signals.h"

#include <errno.h>

// A collector expects to find the thread's registers on the stack.
static void run_handler(game_thread *own, struct sigaction action, int number) {
    ucontext_t context = {0};
    getcontext(&context);
    int saved_errno = errno;
    uint64_t blocked = own->blocked_signals;
    own->blocked_signals |=
        signal_bits(&action.sa_mask) | (action.sa_flags & SA_NODEFER ? 0 : signal_bit(number));
    if (action.sa_flags & SA_SIGINFO) {
        action.sa_sigaction(number, &(siginfo_t){.si_signo = number, .si_code = SI_TKILL},
                            &context);
    } else {
        action.sa_handler(number);
    }
    own->blocked_signals = blocked;
    errno = saved_errno;
}

bool thread_signals_deliver(sandbox *box) {
    game_thread *own = running_thread(box);
    bool has_any = false;
    for (uint64_t due; (due = own->pending_signals & ~own->blocked_signals);) {
        int number = __builtin_ctzll(due) + 1;
        own->pending_signals &= ~signal_bit(number);
        struct sigaction action = box->signal_actions[number];
        if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) {
            run_handler(own, action, number);
            has_any = true;
        }
    }
    return has_any;
}
