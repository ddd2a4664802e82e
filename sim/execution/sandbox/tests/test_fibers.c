// A game may run on stacks of its own, and may scan the one that it is given.
#include "support.h"

SUITE(fibers);

// The loader treats it as a function of the runtime. It needs more stack than a fiber has.
__attribute__((visibility("default"))) long rtk_test_sum(long a, long b, long c, long d, long e,
                                                         long f, long g, long h) {
    volatile char bytes[64 * KIB];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = 0;
    }
    return a + b + c + d + e + f + g + h + bytes[0];
}

typedef struct callback {
    long (*function)(long);
    long result;
} callback;

static void make_callback(void *argument) {
    callback *self = argument;
    self->result = self->function(0);
}

__attribute__((visibility("default"))) long host_call_back(long (*function)(long)) {
    callback wanted = {function, 0};
    sandbox_call(sandbox_current(), make_callback, &wanted);
    return wanted.result;
}

static sandbox *start_game(uint32_t index) {
    return start(load(FIXTURE("fibers")), index);
}

Test(fibers, calls_to_the_host_and_back_harm_no_memory_wherever_the_stack_lies) {
    sandbox *box = start_game(1);
    for (long kind = 0; kind < 4; kind++) {
        cr_assert_eq(run(box, "call_from_fiber", kind), (long)strlen("8028") + 1);
    }
}

Test(fibers, arguments_are_not_read_past_the_top_of_a_stack) {
    cr_assert_eq(run(start_game(1), "call_at_top_of_stack", 0), 36);
}

Test(fibers, one_lasts_from_call_to_call) {
    sandbox *box = start_game(1);
    run(box, "start_counting", 0);
    cr_assert_eq(run(box, "resume", 0), 1);
    cr_assert_eq(run(box, "resume", 0), 2);
}

Test(fibers, a_fortified_longjmp_can_leave_one) {
    cr_assert_eq(run(start_game(1), "jump_from_fiber", 0), 3);
}

Test(fibers, a_crash_has_exactly_the_frames_of_its_fiber) {
    const sandbox_fault *fault = run_to_fault(start_game(1), "crash_in_fiber", 0);
    cr_assert_eq(fault->frame_count, 2);
    cr_assert_str_eq(fault->frames[0].function, "read_null");
    cr_assert_str_eq(fault->frames[1].function, "crash");
}

Test(fibers, running_into_a_guard_page_is_a_stack_overflow) {
    const sandbox_fault *fault = run_to_fault(start_game(1), "overflow_fiber", 0);
    cr_assert_eq(fault->kind, SANDBOX_FAULT_STACK_OVERFLOW);
    cr_assert_eq(fault->frame_count, SANDBOX_FRAMES);
    cr_assert_str_eq(fault->frames[SANDBOX_FRAMES - 1].function, "recurse");
}

Test(fibers, a_collector_finds_the_stack_and_only_its_own_variables) {
    cr_assert_gt(run(start_game(1), "find_roots", 0), 0);
}

Test(fibers, the_boehm_collector_keeps_what_is_reachable_at_addresses_that_repeat) {
    sandbox_image *image = load(FIXTURE("collected"));
    sandbox *box = start(image, 1);
    cr_assert_eq(run(box, "churn", 0), 2 * 5050);
    long address = run(box, "allocate", 0);
    cr_assert_eq(sandbox_owner_of(address).box, box);
    sandbox_destroy(box);
    run(start(image, 2), "churn", 0);
    box = start(image, 1);
    run(box, "churn", 0);
    cr_assert_eq(run(box, "allocate", 0), address);
}

Test(fibers, the_boehm_collector_stops_other_threads_and_scans_their_stacks) {
    sandbox_image *image = load(FIXTURE("collected"));
    for (uint32_t i = 0; i < 4; i++) {
        cr_assert_eq(run(start(image, i), "churn_in_threads", 0), 2 * 5050);
    }
}
