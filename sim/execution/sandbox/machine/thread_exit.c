// Unwinds a thread that exits or is cancelled, and runs its destructors.
#include "sandbox/machine/thread_exit.h"

#include "sandbox/machine/fault.h"
#include "sandbox/machine/threads.h"

#include <limits.h>
#include <setjmp.h>
#include <string.h>

typedef struct thread_destructor {
    struct thread_destructor *next;
    void (*function)(void *);
    void *object;
} thread_destructor;

void thread_add_destructor(sandbox *box, void (*destructor)(void *), void *object) {
    game_thread *own = running_thread(box);
    thread_destructor *added =
        own == main_thread(box) ? NULL : sandbox_alloc(box, sizeof *added, 0);
    if (added) {
        *added = (thread_destructor){own->destructors, destructor, object};
        own->destructors = added;
    }
}

// Returns whether any ran, and so may have set a value again.
static bool destroy_values(const machine_threads *threads, game_thread *own) {
    bool has_run = false;
    for (uint32_t key = 0; key < threads->key_count; key++) {
        void *value = own->values[key];
        if (value && threads->keys[key].destructor) {
            own->values[key] = NULL;
            threads->keys[key].destructor(value);
            has_run = true;
        }
    }
    return has_run;
}

void thread_finish(sandbox *box, void *result) {
    game_thread *own = running_thread(box);
    own->is_exiting = true;
    own->result = result;
    while (own->destructors) {
        thread_destructor first = *own->destructors;
        sandbox_free(box, own->destructors);
        own->destructors = first.next;
        first.function(first.object);
    }
    for (int i = 0; i < PTHREAD_DESTRUCTOR_ITERATIONS && destroy_values(box->threads, own); i++) {
    }
    own->has_ended = true;
    own->is_in_use = !own->is_detached;
    threads_wake(box, own, ANY_WAITER);
    scheduler_remove(&box->threads->scheduler);
    threads_schedule(box, SCHEDULE_WAIT);
    __builtin_unreachable();
}

// In C, pthread_cleanup_push is a setjmp. Its handler ends by asking for the rest of the unwinding.
_Noreturn static void run_next_cleanup(sandbox *box) {
    game_thread *own = running_thread(box);
    __pthread_unwind_buf_t *cleanup = own->cleanup;
    if (!cleanup) {
        thread_finish(box, own->result);
    }
    own->cleanup = cleanup->__pad[0];
    sigjmp_buf target = {0};
    memcpy(target->__jmpbuf, cleanup->__cancel_jmp_buf->__cancel_jmp_buf, sizeof target->__jmpbuf);
    siglongjmp(target, 1);
}

typedef uintptr_t frame_address_function(struct _Unwind_Context *);

static _Unwind_Reason_Code visit_frame(int version, _Unwind_Action actions,
                                       _Unwind_Exception_Class class,
                                       struct _Unwind_Exception *exception,
                                       struct _Unwind_Context *context, void *argument) {
    (void)version, (void)class, (void)exception;
    sandbox *box = argument;
    uintptr_t cleanup = (uintptr_t)running_thread(box)->cleanup;
    if (actions & _UA_END_OF_STACK || (cleanup && ((frame_address_function *)sandbox_function(
                                                      box, "_Unwind_GetCFA"))(context) > cleanup)) {
        run_next_cleanup(box);
    }
    return _URC_NO_REASON;
}

static void refuse_to_be_caught(_Unwind_Reason_Code reason, struct _Unwind_Exception *exception) {
    (void)reason, (void)exception;
    fault_raise(SANDBOX_FAULT_ABORT, SIGABRT,
                "a catch (...) stopped a thread that was exiting or cancelled, and didn't rethrow");
}

void thread_exit(sandbox *box, void *result) {
    typedef _Unwind_Reason_Code unwind_function(struct _Unwind_Exception *, _Unwind_Stop_Fn,
                                                void *);
    game_thread *own = running_thread(box);
    if (own == main_thread(box)) {
        fault_raise(SANDBOX_FAULT_EXIT, 0, "the game ended the thread that calls it");
    }
    own->is_exiting = true;
    own->result = result;
    // Only the game's own copy of the unwinder can find the game's frames.
    unwind_function *unwind = (unwind_function *)sandbox_function(box, "_Unwind_ForcedUnwind");
    if (unwind) {
        own->exception = (struct _Unwind_Exception){.exception_cleanup = refuse_to_be_caught};
        unwind(&own->exception, visit_frame, box);
    }
    run_next_cleanup(box);
}

void thread_test_cancel(sandbox *box) {
    const game_thread *own = running_thread(box);
    if (own->is_cancelled && !own->ignores_cancel && !own->is_exiting) {
        thread_exit(box, PTHREAD_CANCELED); // NOLINT(performance-no-int-to-ptr)
    }
}

wait_result thread_wait_or_cancel(sandbox *box, thread_wait wait, uint64_t timeout_ns) {
    thread_test_cancel(box);
    wait.is_cancellable = true;
    wait_result result = threads_wait(box, wait, timeout_ns);
    if (result == WAIT_INTERRUPTED) {
        thread_test_cancel(box);
    }
    return result;
}
