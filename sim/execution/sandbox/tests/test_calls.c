// Calls nest, between machines and within one.
#include "support.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

SUITE(calls);

static sandbox *other;
static long seen[4];

static void visit_other(void *self) {
    run(self, "flush_to_zero", 0);
    seen[0] = run(other, "keeps_denormals", 0);
    seen[1] = run(other, "allocate", 8);
    seen[2] = run(self, "keeps_denormals", 0);
    seen[3] = sandbox_current() == self;
}

Test(calls, a_nested_call_has_the_other_machines_environment_until_it_returns) {
    sandbox_image *image = load(FIXTURE("game"));
    sandbox *box = start(image, 0);
    other = start(image, 1);
    cr_assert_null(sandbox_call(box, visit_other, box));
    cr_assert_eq(seen[0], 1);
    cr_assert_eq(sandbox_owner_of(seen[1]).box, other);
    cr_assert_eq(seen[2], 0);
    cr_assert(seen[3]);
    cr_assert_null(sandbox_current());
}

static void reenter(void *depth) {
    volatile uint8_t *room = __builtin_alloca(*(size_t *)depth);
    room[0] = 1;
    seen[0] = run(sandbox_current(), "stack_address", 0);
    seen[1] = room[0];
}

Test(calls, a_call_into_the_running_machine_starts_at_the_same_address_from_any_depth) {
    sandbox *box = start(load(FIXTURE("game")), 1);
    sandbox_call(box, reenter, &(size_t){16});
    long shallow = seen[0];
    sandbox_call(box, reenter, &(size_t){20000});
    cr_assert_eq(seen[0], shallow);
    cr_assert_eq(sandbox_owner_of(shallow).region, SANDBOX_REGION_STACK);
    sandbox_call(box, reenter, &(size_t){200000});
    cr_assert_lt(seen[0], shallow - 100000);
    cr_assert_eq(seen[1], 1);
}

static void crash(void *box) {
    seen[0] = run_to_fault(box, "write_to", 0)->kind == SANDBOX_FAULT_SIGNAL;
}

Test(calls, a_fault_ends_the_enclosing_calls_of_its_own_machine_only) {
    sandbox_image *image = load(FIXTURE("faulty"));
    sandbox *box = start(image, 0);
    cr_assert_null(sandbox_call(box, crash, start(image, 1)));
    cr_assert_eq(seen[0], 1);
    seen[0] = 0;
    const sandbox_fault *fault = sandbox_call(box, crash, box);
    cr_assert(fault);
    cr_assert_eq(seen[0], 0);
    cr_assert_str_eq(fault->frames[2].function, "write_to");
    cr_assert_eq(sandbox_call(box, crash, box), fault);
    cr_assert_null(sandbox_current());
}

static void count(void *counter) {
    ++*(int *)counter;
}

// In strict mode the kernel ends a process at its first system call but read, write and exit.
Test(calls, entering_a_machine_makes_no_system_call) {
    sandbox *box = start(load(FIXTURE("game")), 1);
    pid_t child = fork();
    if (child == 0) {
        int calls = 0;
        if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0) {
            _exit(77);
        }
        for (int i = 0; i < 100; i++) {
            sandbox_call(box, count, &calls);
        }
        syscall(SYS_exit, calls);
    }
    int status;
    waitpid(child, &status, 0);
    cr_assert(WIFEXITED(status));
    if (WEXITSTATUS(status) == 77) {
        cr_skip_test("strict mode isn't available under another filter");
    }
    cr_assert_eq(WEXITSTATUS(status), 100);
}
