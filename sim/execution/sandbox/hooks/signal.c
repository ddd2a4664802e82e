// Keeps each machine's signal handlers to itself, and calls them where a run stays repeatable.
#include "sandbox/hooks/threading.h"
#include "sandbox/machine/fault.h"
#include "sandbox/machine/signals.h"
#include "sandbox/machine/thread_signals.h"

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

// The mask holds back only the signals that other threads send.
static int hook_sigprocmask(int how, const sigset_t *signals, sigset_t *earlier) {
    sandbox *box = calling_box();
    uint64_t *blocked = &signals_of(box, running_thread(box))->blocked, before = *blocked;
    if (signals) {
        *blocked = how == SIG_BLOCK     ? before | signal_bits(signals)
                   : how == SIG_UNBLOCK ? before & ~signal_bits(signals)
                                        : signal_bits(signals);
    }
    if (earlier) {
        *earlier = (sigset_t){{before}};
    }
    thread_signals_deliver(box);
    return 0;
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

// ---- Signals between threads

static int hook_pthread_kill(pthread_t id, int number) {
    sandbox *box = SYNCHRONIZING_BOX();
    game_thread *target = thread_with_id(box, id);
    if (!target || number < 0 || number >= NSIG) {
        return target ? EINVAL : ESRCH;
    }
    if (number == 0 || target == running_thread(box) || signals_is_fatal(number) ||
        (box->signal_actions[number].sa_handler == SIG_DFL &&
         !(signals_of(box, target)->blocked & signal_bit(number)))) {
        return hook_raise(number);
    }
    signals_of(box, target)->pending |= signal_bit(number);
    scheduler_interrupt(&box->threads->scheduler, &target->scheduled);
    threads_point(box, SCHEDULE_HANDOVER);
    return 0;
}

// Returns the signals among the wanted ones that are pending. No signal ever comes from outside.
static uint64_t await_signals(sandbox *box, uint64_t wanted) {
    game_thread *own = running_thread(box);
    uint64_t blocked = signals_of(box, own)->blocked;
    signals_of(box, own)->blocked |= wanted;
    while (!(signals_of(box, own)->pending & wanted)) {
        thread_wait_or_cancel(box, (thread_wait){.what = "a signal"}, WAIT_FOREVER);
    }
    signals_of(box, own)->blocked = blocked;
    return signals_of(box, own)->pending & wanted;
}

static int hook_sigsuspend(const sigset_t *mask) {
    sandbox *box = SYNCHRONIZING_BOX();
    if (!box->has_threads) {
        return pause();
    }
    uint64_t *blocked = &signals_of(box, running_thread(box))->blocked, before = *blocked;
    *blocked = signal_bits(mask);
    do {
        await_signals(box, ~*blocked);
    } while (!thread_signals_deliver(box));
    *blocked = before;
    errno = EINTR;
    return -1;
}

static int hook_pause(void) {
    sandbox *box = calling_box();
    return hook_sigsuspend(&(sigset_t){{signals_of(box, running_thread(box))->blocked}});
}

static int hook_sigwait(const sigset_t *signals, int *number) {
    sandbox *box = SYNCHRONIZING_BOX();
    if (!box->has_threads) {
        return sigwait(signals, number);
    }
    *number = __builtin_ctzll(await_signals(box, signal_bits(signals))) + 1;
    signals_of(box, running_thread(box))->pending &= ~signal_bit(*number);
    return 0;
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
    HOOK("pthread_kill", hook_pthread_kill),
    HOOK("sigsuspend", hook_sigsuspend),
    HOOK("pause", hook_pause),
    HOOK("sigwait", hook_sigwait),
    HOOK("tgkill", hook_tgkill),
    {0},
};
