// Ends a call that outlasts its timeout, by sampling it from a timer that runs while calls do.
// The same samples, taken more often, find a game's threads that spin.
#include "sandbox/machine/watchdog.h"

#include "sandbox/machine/fault.h"
#include "sandbox/machine/loop_head.h"
#include "sandbox/machine/preemption.h"
#include "sandbox/machine/stacks.h"
#include "sandbox/machine/thread_table.h"

#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    TICK_NS = 20 * 1000 * 1000,
    QUICK_TICK_NS = 1000 * 1000,
    MAX_GRACE_NS = 25 * TICK_NS,
};

#define TIMER_SIGNAL (SIGRTMIN + 3)

volatile bool watchdog_is_armed, watchdog_is_quick;
static bool has_timer;
static timer_t timer;
static uint64_t sampled_cpu_ns;

static void set_timer(long period_ns) {
    struct itimerspec setting = {.it_interval.tv_nsec = period_ns, .it_value.tv_nsec = period_ns};
    watchdog_is_armed = period_ns != 0;
    watchdog_is_quick = period_ns == QUICK_TICK_NS;
    timer_settime(timer, 0, &setting, NULL);
}

static uint64_t tick_ns(void) {
    return watchdog_is_quick ? QUICK_TICK_NS : TICK_NS;
}

// A system call that a signal interrupted is either restarted or fails with EINTR.
static bool was_blocked(const greg_t *registers) {
    uintptr_t next = (uintptr_t)registers[REG_RIP], returns_to = (uintptr_t)registers[REG_RCX];
    return (returns_to == next && registers[REG_RAX] == -EINTR) ||
           (returns_to == next + 2 && memcmp(as_pointer(next), "\x0f\x05", 2) == 0);
}

static bool is_in_image(const greg_t *registers) {
    return machine_is_image_address((uintptr_t)registers[REG_RIP]);
}

// Time spent waiting for a processor isn't charged, so a busy computer raises no false alarm.
// Returns the processor time since the last sample.
static uint64_t charge(call *running, const greg_t *registers) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    uint64_t cpu_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    uint64_t used_ns = cpu_ns - sampled_cpu_ns < TICK_NS ? cpu_ns - sampled_cpu_ns : TICK_NS;
    sampled_cpu_ns = cpu_ns;
    running->was_in_game |= was_blocked(registers) || is_in_image(registers);
    if (running->was_sampled && !call_is_harness_work(running)) {
        running->spent_ns += was_blocked(registers) ? tick_ns() : used_ns;
    }
    running->was_sampled = true;
    return used_ns;
}

// Host code may be halfway through malloc, so wait a little for the game's own code to run. Threads
// that keep switching get one more sample, in which the scheduler ends the call and lists them.
static bool can_end_here(call *running, const greg_t *registers) {
    bool is_first = running->grace_ns == 0;
    running->grace_ns += tick_ns();
    if (is_first && running->box->has_threads) {
        set_timer(TICK_NS);
        return false;
    }
    return !watchdog_is_armed || is_in_image(registers) || was_blocked(registers) ||
           running->grace_ns > MAX_GRACE_NS;
}

static void sample(call *running, ucontext_t *context) {
    const greg_t *registers = context->uc_mcontext.gregs;
    uint64_t used_ns = charge(running, registers);
    if (is_in_image(registers) &&
        stacks_has_run_away(running->box, (uintptr_t)registers[REG_RSP])) {
        fault_record(running->box, SANDBOX_FAULT_STACK_OVERFLOW, 0, context);
        fault_end_call(context);
        return;
    }
    if (!running->box->has_faulted && !call_is_overdue(running)) {
        if (running->box->has_threads) {
            preemption_sample(running->box, used_ns, context);
        }
        return;
    }
    bool can_step = !running->box->has_faulted && !was_blocked(registers);
    if (can_end_here(running, registers) && !(can_step && loop_head_seek(running, context))) {
        fault_record(running->box, SANDBOX_FAULT_HANG, 0, context);
        fault_end_call(context);
    }
}

static void on_tick(int number, siginfo_t *info, void *context) {
    (void)number;
    (void)info;
    int saved_errno = errno;
    call *running = running_call;
    if (!running && has_timer) {
        set_timer(0);
    } else if (running && running->saved_stack_pointer) {
        sample(running, context);
    }
    errno = saved_errno;
}

// A child inherits no timers.
static void forget_timer(void) {
    has_timer = watchdog_is_armed = watchdog_is_quick = false;
}

void watchdog_install(void) {
    static bool watches_forks;
    if (!watches_forks) {
        watches_forks = pthread_atfork(NULL, NULL, forget_timer) == 0;
    }
    struct sigaction action = {.sa_sigaction = on_tick,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigaction(TIMER_SIGNAL, &action, NULL);
}

void watchdog_arm(const sandbox *box) {
    if (!has_timer) {
        struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TIMER_SIGNAL};
        event._sigev_un._tid = gettid();
        has_timer = timer_create(CLOCK_MONOTONIC, &event, &timer) == 0;
    }
    if (has_timer) {
        set_timer(box->has_threads ? QUICK_TICK_NS : TICK_NS);
    }
}
