// Gives each of a game's threads its thread-locals and signal stack, and tracks its state.
#include "sandbox/machine/threads.h"

#include "sandbox/machine/mapping.h"
#include "sandbox/memory/sanitizer.h"
#include "sandbox/memory/switch.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#define HANDLER_STACK_BYTES (64 * KIB)

typedef enum thread_state {
    THREAD_STARTING,
    THREAD_RUNNING,
    THREAD_FAULTING, // it may be writing its machine's fault, and then parks
    THREAD_STOPPED
} thread_state;

typedef struct game_thread {
    struct game_thread *next;
    sandbox *box;
    pthread_t id, creator;
    pid_t process; // a forked child has none of its parent's threads
    void *(*function)(void *);
    void *argument;
    sigset_t signal_mask; // its creator's
    char *thread_locals;
    uintptr_t stack_low, stack_high;
    _Atomic thread_state state;
} game_thread;

static _Thread_local game_thread *this_thread;

bool threads_is_game_thread(void) {
    return this_thread != NULL;
}

void threads_stack_bounds(const sandbox *box, uintptr_t *low, uintptr_t *high) {
    *low = this_thread ? this_thread->stack_low : box->slot_start + STACK_AT;
    *high = this_thread ? this_thread->stack_high : *low + STACK_BYTES;
}

void threads_begin_fault(void) {
    if (this_thread) {
        this_thread->state = THREAD_FAULTING;
    }
}

void threads_await_faults(const sandbox *box) {
    for (game_thread *each = box->threads; each && each->process == getpid(); each = each->next) {
        while (each->state == THREAD_FAULTING) {
            sched_yield();
        }
    }
}

static void block_signals(sigset_t *before) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, before);
}

void threads_park(void) {
    block_signals(NULL);
    pthread_kill(this_thread->creator, INTERRUPT_SIGNAL);
    this_thread->state = THREAD_STOPPED;
    for (;;) {
        pause();
    }
}

static void find_stack(game_thread *self) {
    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
    }
    self->stack_low = (uintptr_t)low;
    self->stack_high = self->stack_low + size;
}

static void finish_thread(void *argument) {
    game_thread *self = argument;
    block_signals(NULL);
    if (!HAS_ASAN) {
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    }
    free(self->thread_locals);
    self->thread_locals = NULL;
    this_thread = NULL;
    self->state = THREAD_STOPPED;
}

static pthread_key_t finishing_key;

static void create_finishing_key(void) {
    pthread_key_create(&finishing_key, finish_thread);
}

static void *run_thread(void *argument) {
    game_thread *self = argument;
    const sandbox_image *image = self->box->image;
    size_t size = image->span - image->libc_globals_offset;
    self->thread_locals = must_allocate(1, HANDLER_STACK_BYTES + image->alignment + size);
    if (!HAS_ASAN) { // the sanitizer gives each thread a signal stack itself
        sigaltstack(&(stack_t){.ss_sp = self->thread_locals, .ss_size = HANDLER_STACK_BYTES}, NULL);
    }
    uintptr_t copy = (uintptr_t)self->thread_locals + HANDLER_STACK_BYTES;
    switch_tls_shift =
        align_up(copy - (self->box->base + image->libc_globals_offset), image->alignment);
    machine_init_thread_locals(self->box, switch_tls_shift);
    find_stack(self);
    pthread_setspecific(finishing_key, self);
    self->id = pthread_self();
    running_box = self->box;
    this_thread = self;
    self->state = THREAD_RUNNING;
    pthread_sigmask(SIG_SETMASK, &self->signal_mask, NULL);
    return self->function(self->argument);
}

int threads_create(pthread_t *id, const pthread_attr_t *attributes, void *(*function)(void *),
                   void *argument) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_finishing_key);
    sandbox *box = calling_box();
    machine_lock(box);
    // A caller that was stopped halfway would leave a thread that is listed, and never starts.
    sigset_t mask;
    block_signals(&mask);
    game_thread *thread = must_have(malloc(sizeof *thread));
    *thread = (game_thread){.box = box,
                            .creator = this_thread ? this_thread->creator : pthread_self(),
                            .process = getpid(),
                            .function = function,
                            .argument = argument,
                            .signal_mask = mask};
    thread->next = box->threads;
    box->threads = thread;
    machine_unlock(box);
    int status = pthread_create(id, attributes, run_thread, thread);
    if (status != 0) {
        thread->state = THREAD_STOPPED;
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return status;
}

bool sandbox_has_threads(const sandbox *box) {
    return box->threads != NULL;
}

void threads_stop_all(sandbox *box) {
    // A thread that is still running may add others at the list's head.
    for (game_thread *head = NULL; head != box->threads;) {
        head = box->threads;
        for (game_thread *each = head; each && each->process == getpid(); each = each->next) {
            while (each->state == THREAD_STARTING) {
                sched_yield();
            }
            if (each->state == THREAD_RUNNING) {
                pthread_kill(each->id, INTERRUPT_SIGNAL);
            }
            while (each->state != THREAD_STOPPED) {
                sched_yield();
            }
        }
    }
    while (box->threads) {
        game_thread *first = box->threads;
        box->threads = first->next;
        if (!first->thread_locals) { // a parked thread still uses its record
            free(first);
        }
    }
}
