// Keeps each machine's signal handlers to itself, and calls them where a run stays repeatable.
#include "hooks.h"
#include "switch.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static bool is_function(const struct sigaction *action) {
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static void call_handler(const struct sigaction *action, siginfo_t *info, void *context) {
    if (action->sa_flags & SA_SIGINFO) {
        action->sa_sigaction(info->si_signo, info, context);
    } else {
        action->sa_handler(info->si_signo);
    }
}

// Emulators and snapshot trackers protect their own pages, and carry on from the fault. Any other
// fault is a crash, of which a game's crash handler would only destroy the evidence.
bool signals_offer_to_game(sandbox *box, siginfo_t *info, ucontext_t *context) {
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
    call_handler(&box->signal_actions[SIGSEGV], info, context);
    switch_stack_fill = fill;
    return true;
}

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
    // A game that is ready for one of these must not die of it.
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
        if (is_function(action)) {
            call_handler(action, &(siginfo_t){.si_signo = number}, NULL);
        }
        return 0;
    }
    if (number == 0 || number == SIGCHLD || number == SIGCONT || number == SIGURG ||
        number == SIGWINCH) {
        return 0;
    }
    fault_raise(number == SIGABRT ? SANDBOX_FAULT_ABORT : SANDBOX_FAULT_SIGNAL, number,
                "the game raised signal %d (%s)", number, strsignal(number));
}

// A signal that reached the process would look like one from outside, which blames nobody.
static int hook_kill(pid_t process, int number) {
    bool includes_self =
        process <= 0 || process == identity_process_id(calling_box()) || process == getpid();
    return includes_self ? hook_raise(number) : kill(process, number);
}

static int hook_signal_own(long receiver, int number) {
    (void)receiver;
    return hook_raise(number);
}

static int hook_tgkill(pid_t process, pid_t thread, int number) {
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
    HOOK("killpg", hook_signal_own),
    HOOK("pthread_kill", hook_signal_own),
    HOOK("tgkill", hook_tgkill),
    {0},
};
