// Ends a call that outlasts its timeout, by sampling it from a timer that runs while calls do.
#include "sandbox/machine/watchdog.h"

#include "sandbox/machine/fault.h"
#include "sandbox/machine/loop_head.h"
#include "sandbox/machine/threads.h"

#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    TICK_NS = 20 * 1000 * 1000,
    MAX_GRACE_TICKS = 25
};

volatile bool watchdog_is_armed;
static bool has_timer;
static timer_t timer;
static uint64_t sampled_cpu_ns;

static void set_timer(long period_ns) {
    struct itimerspec setting = {.it_interval.tv_nsec = period_ns, .it_value.tv_nsec = period_ns};
    watchdog_is_armed = period_ns != 0;
    timer_settime(timer, 0, &setting, NULL);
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
static void charge(call *running, const greg_t *registers) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    uint64_t cpu_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    uint64_t used_ns = cpu_ns - sampled_cpu_ns;
    sampled_cpu_ns = cpu_ns;
    running->was_in_game |= was_blocked(registers) || is_in_image(registers);
    if (running->was_sampled && !call_is_harness_work(running)) {
        running->spent_ns += was_blocked(registers) || used_ns > TICK_NS ? TICK_NS : used_ns;
    }
    running->was_sampled = true;
}

// Host code may be halfway through malloc, so wait a little for the game's own code to run.
static bool should_stop(call *running, const greg_t *registers) {
    const sandbox *box = running->box;
    bool is_overdue = box->timeout_ns && running->spent_ns >= box->timeout_ns;
    if (!box->has_faulted && (!is_overdue || call_is_harness_work(running))) {
        return false;
    }
    return !watchdog_is_armed || is_in_image(registers) || was_blocked(registers) ||
           running->grace_ticks++ >= MAX_GRACE_TICKS;
}

static void on_tick(int number, siginfo_t *info, void *argument) {
    (void)number;
    (void)info;
    if (threads_is_game_thread()) {
        threads_park();
    }
    int saved_errno = errno;
    ucontext_t *context = argument;
    call *running = running_call;
    if (!running && has_timer) {
        set_timer(0);
    } else if (running && running->saved_stack_pointer) {
        charge(running, context->uc_mcontext.gregs);
        bool can_step = !running->box->has_faulted && !was_blocked(context->uc_mcontext.gregs);
        if (should_stop(running, context->uc_mcontext.gregs) &&
            !(can_step && loop_head_seek(running, context))) {
            fault_record(running->box, SANDBOX_FAULT_HANG, 0, context);
            fault_end_call(context);
        }
    }
    errno = saved_errno;
}

// A child inherits no timers.
static void forget_timer(void) {
    has_timer = watchdog_is_armed = false;
}

void watchdog_install(void) {
    static bool watches_forks;
    if (!watches_forks) {
        watches_forks = pthread_atfork(NULL, NULL, forget_timer) == 0;
    }
    struct sigaction action = {.sa_sigaction = on_tick,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigaction(INTERRUPT_SIGNAL, &action, NULL);
}

void watchdog_arm(void) {
    if (!has_timer) {
        struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = INTERRUPT_SIGNAL};
        event._sigev_un._tid = gettid();
        has_timer = timer_create(CLOCK_MONOTONIC, &event, &timer) == 0;
    }
    if (has_timer) {
        set_timer(TICK_NS);
    }
}
