// Whatever ends a game's call comes back as a fault that says what happened and where.
#include "support.h"

#include "sandbox/memory/sanitizer.h"

#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

SUITE(faults);

static bool passes_through(const sandbox_fault *fault, const char *function) {
    for (size_t i = 0; i < fault->frame_count; i++) {
        if (strstr(fault->frames[i].function, function)) {
            return true;
        }
    }
    return false;
}

Test(faults, each_failure_has_its_kind_message_and_function) {
    static const struct {
        const char *entry;
        long argument;
        sandbox_fault_kind kind;
        const char *message;
    } cases[] = {
        {"write_to", 8, SANDBOX_FAULT_SIGNAL, "wrote to a null pointer (address 0x8)"},
        {"write_to", 0x4141414141414141, SANDBOX_FAULT_SIGNAL, "wild"},
        {"call_pointer", 0, SANDBOX_FAULT_SIGNAL, "called a null pointer"},
        {"crash_in_library", 0, SANDBOX_FAULT_SIGNAL, "read a null pointer"},
        {"divide", 0, SANDBOX_FAULT_SIGNAL, "division by zero"},
        {"recurse", 0, SANDBOX_FAULT_STACK_OVERFLOW, "stack overflow"},
        {"leave", 3, SANDBOX_FAULT_EXIT, "exit(3)"},
        {"give_up", 0, SANDBOX_FAULT_ABORT, "called abort"},
        {"insist", 0, SANDBOX_FAULT_ASSERT, "assertion failed: lives > 0"},
        {"terminate_self", 0, SANDBOX_FAULT_SIGNAL, "signal 15"},
        {"smash_stack", 16, SANDBOX_FAULT_ABORT, "overran a buffer"},
        {"free_twice", 0, SANDBOX_FAULT_HEAP, "already freed"},
        {"overrun_block", 16 + 4, SANDBOX_FAULT_HEAP, "buffer overflow"},
        {"spin", 0, SANDBOX_FAULT_HANG, "more than 0.05 s"},
        {"block", 0, SANDBOX_FAULT_HANG, "more than 0.05 s"},
        {"deadlock", 0, SANDBOX_FAULT_HANG, "deadlock"},
    };
    sandbox_image *image = load(FIXTURE("faulty"));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        sandbox *box = start(image, 0);
        sandbox_set_timeout(box, cases[i].kind == SANDBOX_FAULT_HANG ? 50000 : 0);
        const sandbox_fault *fault = run_to_fault(box, cases[i].entry, cases[i].argument);
        assert_contains(fault->message, cases[i].message);
        cr_assert_eq(fault->kind, cases[i].kind, "%s", cases[i].entry);
        cr_assert(passes_through(fault, cases[i].entry), "%s", cases[i].entry);
        sandbox_destroy(box);
    }
}

Test(faults, a_backtrace_has_lines_and_inlined_calls) {
    const char *builds[] = {FIXTURE("faulty"), FIXTURE("optimized")};
    for (uint32_t i = 0; i < 2; i++) {
        sandbox *box = start(load(builds[i]), i);
        const sandbox_fault *fault = run_to_fault(box, "write_to", 0);
        cr_assert_eq(fault->code, SIGSEGV);
        cr_assert_eq(fault->frame_count, 3);
        cr_assert_eq(fault->frames[0].line, constant(box, "damage_line"));
        cr_assert_eq(fault->frames[1].line, constant(box, "hit_line"));
        char *text = sandbox_format_backtrace(fault);
        assert_contains(text, "  at damage (");
        assert_contains(text, "  at hit (");
        assert_contains(fault->frames[1].file, "faulty.c");
        free(text);
    }
}

Test(faults, an_uncaught_exception_gives_its_text_and_where_it_was_thrown) {
    const char *builds[] = {FIXTURE("modern"), FIXTURE("bundled")};
    for (uint32_t i = 0; i < 2; i++) {
        const sandbox_fault *fault = run_to_fault(start(load(builds[i]), i), "throw_out", 0);
        cr_assert_eq(fault->kind, SANDBOX_FAULT_EXCEPTION);
        cr_assert_str_eq(fault->message,
                         "uncaught exception 'std::runtime_error': no price for cake");
        cr_assert(passes_through(fault, "arena::price_of"));
    }
}

Test(faults, a_crash_in_a_games_thread_ends_the_call_that_waits_for_it) {
    sandbox_image *image = load(FIXTURE("faulty"));
    for (uint32_t slot = 0; slot < 40; slot++) {
        const sandbox_fault *fault = run_to_fault(start(image, slot), "work_in_threads", 8);
        assert_contains(fault->message, "null pointer");
        cr_assert(passes_through(fault, "work"));
    }
}

Test(faults, a_constructor_that_hangs_is_the_machines_fault) {
    sandbox_image *image = load(FIXTURE("doomed"));
    sandbox_image_set_timeout(image, 20000);
    const sandbox_fault *fault = sandbox_last_fault(start(image, 0));
    cr_assert(fault && fault->kind == SANDBOX_FAULT_HANG);
    cr_assert_str_eq(fault->frames[0].function, "load_assets");
}

Test(faults, the_timeout_is_for_each_call_and_holds_in_a_forked_worker) {
    sandbox *box = start(load(FIXTURE("faulty")), 0);
    sandbox_set_timeout(box, 20000);
    for (clock_t end = clock() + CLOCKS_PER_SEC / 8; clock() < end;) {
        run(box, "divide", 1);
    }
    pid_t child = fork();
    if (child == 0) {
        alarm(30); // or a broken timeout would leave this child spinning for ever
        sandbox_call(box, (void (*)(void *))sandbox_function(box, "spin"), NULL);
        _exit(sandbox_last_fault(box)->frames[0].line - constant(box, "spin_line"));
    }
    int status;
    waitpid(child, &status, 0);
    cr_assert(WIFEXITED(status) && WEXITSTATUS(status) <= 1, "it spins on one of two lines");
}

Test(faults, a_hidden_machines_memory_faults_for_others_and_works_for_itself) {
    sandbox_image *image = load(FIXTURE("game"));
    sandbox *owner = start(image, 0);
    const long places[] = {run(owner, "allocate", 8), run(owner, "stack_address", 0),
                           (long)sandbox_symbol(owner, "ships") + 16};
    const char *names[] = {"heap of machine 0", "stack of machine 0", "ships+16"};
    uint64_t hash = hash_globals(owner);
    for (uint32_t i = 0; i < 3; i++) {
        sandbox *intruder = start(image, 1 + i);
        sandbox_set_hidden(owner, false);
        run(intruder, "read_at", places[i]);
        sandbox_set_hidden(owner, true);
        cr_assert_eq(hash_globals(owner), hash);
        run(owner, "read_at", places[i]);
        const sandbox_fault *fault = run_to_fault(intruder, "read_at", places[i]);
        cr_assert_eq(fault->kind, SANDBOX_FAULT_FOREIGN_POINTER);
        cr_assert_eq(fault->address, (uintptr_t)places[i]);
        assert_contains(fault->message, names[i]);
    }
    cr_assert_eq(run_to_fault(start(image, 4), "release", places[0])->kind,
                 SANDBOX_FAULT_FOREIGN_POINTER);
    sandbox *late = start(image, 5);
    sandbox_destroy(owner);
    cr_assert_eq(run_to_fault(late, "read_at", places[0])->kind, SANDBOX_FAULT_FOREIGN_POINTER);
}

#if HAS_ASAN
Test(faults, a_sanitized_games_use_after_free_is_a_fault) {
    sandbox *box = start(load(FIXTURE("tuned")), 1);
    long block = run(box, "allocate", 8);
    run(box, "read_at", block);
    run(box, "release", block);
    const sandbox_fault *fault = run_to_fault(box, "read_at", block);
    assert_contains(fault->message, "address sanitizer: read freed");
    cr_assert(passes_through(fault, "read_at"));
}
#endif

Test(faults, a_signal_outside_any_call_still_ends_the_process, .signal = SIGABRT) {
    start(load(FIXTURE("game")), 0);
    raise(SIGABRT);
}
