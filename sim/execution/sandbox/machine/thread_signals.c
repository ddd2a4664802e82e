// Runs a thread's signal handlers on its own stack, at points that repeat.
#include "sandbox/machine/thread_signals.h"

#include <errno.h>

// A collector expects to find the thread's registers on the stack.
static void run_handler(thread_signals *own, struct sigaction action, int number) {
    ucontext_t context = {0};
    getcontext(&context);
    int saved_errno = errno;
    uint64_t blocked = own->blocked;
    own->blocked |=
        signal_bits(&action.sa_mask) | (action.sa_flags & SA_NODEFER ? 0 : signal_bit(number));
    if (action.sa_flags & SA_SIGINFO) {
        action.sa_sigaction(number, &(siginfo_t){.si_signo = number, .si_code = SI_TKILL},
                            &context);
    } else {
        action.sa_handler(number);
    }
    own->blocked = blocked;
    errno = saved_errno;
}

bool thread_signals_deliver(sandbox *box) {
    thread_signals *own = signals_of(box, running_thread(box));
    bool has_any = false;
    for (uint64_t due; (due = own->pending & ~own->blocked);) {
        int number = __builtin_ctzll(due) + 1;
        own->pending &= ~signal_bit(number);
        struct sigaction action = box->signal_actions[number];
        if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) {
            run_handler(own, action, number);
            has_any = true;
        }
    }
    return has_any;
}
