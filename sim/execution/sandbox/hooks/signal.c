// Keeps each machine's signal handlers to itself, and calls them where a run stays repeatable.
#include "sandbox/hooks/hooks.h"
#include "sandbox/machine/fault.h"
#include "sandbox/machine/signals.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

// These come from real timers and pipes, at moments that wouldn't repeat.
static bool is_asynchronous(int number) {
    return number == SIGALRM || number == SIGVTALRM || number == SIGPROF || number == SIGPIPE ||
           number == SIGIO;
}

static int hook_sigaction(int number, const struct sigaction *action, struct sigaction *earlier) {
    if (number <= 0 || number >= NSIG || (action && (number == SIGKILL || number == SIGSTOP))) {
        errno = EINVAL;
        return -1;
    }
    struct sigaction *kept = &calling_box()->signal_actions[number], before = *kept;
    if (action) {
        *kept = *action;
    }
    if (earlier) {
        *earlier = before;
    }
    // A game that handles or ignores one of these must not be killed by it.
    if (kept->sa_handler != SIG_DFL && is_asynchronous(number)) {
        signal(number, SIG_IGN);
    }
    return 0;
}

static sighandler_t hook_signal(int number, sighandler_t handler) {
    struct sigaction action = {.sa_handler = handler};
    return hook_sigaction(number, &action, &action) == 0 ? action.sa_handler : SIG_ERR;
}

static int hook_sigprocmask(int how, const sigset_t *signals, sigset_t *earlier) {
    (void)how, (void)signals;
    return earlier ? sigemptyset(earlier) : 0;
}

static int hook_raise(int number) {
    if (number < 0 || number >= NSIG) {
        errno = EINVAL;
        return -1;
    }
    const struct sigaction *action = &calling_box()->signal_actions[number];
    if (action->sa_handler != SIG_DFL && !signals_is_fatal(number)) {
        signals_call_handler(action, &(siginfo_t){.si_signo = number}, NULL);
        return 0;
    }
    if (number == 0 || number == SIGCHLD || number == SIGCONT || number == SIGURG ||
        number == SIGWINCH) {
        return 0;
    }
    fault_raise(number == SIGABRT ? SANDBOX_FAULT_ABORT : SANDBOX_FAULT_SIGNAL, number,
                "the game raised signal %d (%s)", number, strsignal(number));
}

// A signal that reached the real process would look like one from outside, not like the game's
// fault.
int hook_kill(pid_t process, int number) {
    bool includes_self =
        process <= 0 || process == identity_process_id(calling_box()) || process == getpid();
    return includes_self ? hook_raise(number) : kill(process, number);
}

int hook_signal_self(long receiver, int number) {
    (void)receiver;
    return hook_raise(number);
}

int hook_tgkill(pid_t process, pid_t thread, int number) {
    (void)thread;
    return hook_kill(process, number);
}

const hook signal_hooks[] = {
    HOOK("sigaction", hook_sigaction),
    HOOK("signal", hook_signal),
    HOOK("__sysv_signal", hook_signal),
    HOOK("sigprocmask", hook_sigprocmask),
    HOOK("pthread_sigmask", hook_sigprocmask),
    HOOK("raise", hook_raise),
    HOOK("kill", hook_kill),
    HOOK("sigqueue", hook_kill),
    HOOK("killpg", hook_signal_self),
    HOOK("pthread_kill", hook_signal_self),
    HOOK("tgkill", hook_tgkill),
    {0},
};
