// The processor's clock and random numbers are a machine's own, however the C++ library is linked.
#include "support.h"

SUITE(instructions);

Test(instructions, rdtsc_gives_virtual_time_and_counts_as_a_clock) {
    sandbox *box = start(load(FIXTURE("hardware")), 1);
    long first = run(box, "cycles", 0);
    sandbox_usage use = sandbox_get_usage(box, SANDBOX_SOURCE_CLOCK);
    source_frame frame;
    cr_assert_str_eq(use.function, "rdtsc");
    cr_assert(sandbox_locate(use.caller, &frame));
    cr_assert_eq(frame.line, constant(box, "cycles_line"), "%s:%d", frame.file, frame.line);
    sandbox_set_time(box, 1000);
    cr_assert_eq(run(box, "cycles_in_order", 0) - first, 3 * 1000 * 1000);
}

Test(instructions, rdrand_and_rdseed_follow_the_seed) {
    sandbox *box = start(load(FIXTURE("hardware")), 1);
    long first = run(box, "roll", 0);
    cr_assert_neq(run(box, "roll", 0), first);
    cr_assert_eq(sandbox_get_usage(box, SANDBOX_SOURCE_RANDOM).count, 6);
    sandbox_reseed(box, environment_of(1).random_seed);
    cr_assert_eq(run(box, "roll", 0), first);
}

Test(instructions, the_same_bytes_in_a_constant_are_left_alone) {
    sandbox_image *image = load(FIXTURE("hardware"));
    cr_assert_eq(run(start(image, 0), "lookalike", 0), 0x11f0c70f22310f33);
    cr_assert_null(sandbox_image_warning(image, 0));
}

Test(instructions, one_that_cannot_be_told_from_data_is_warned_of) {
    assert_contains(sandbox_image_warning(load(FIXTURE("unmarked")), 0), "may use rdtsc");
}

Test(instructions, a_hidden_static_cxx_library_hides_no_caller_and_adds_no_frames) {
    sandbox *box = start(load(FIXTURE("bundled")), 1);
    source_frame frame;
    run(box, "steady_ns", 0);
    cr_assert(sandbox_locate(sandbox_get_usage(box, SANDBOX_SOURCE_CLOCK).caller, &frame));
    cr_assert_str_eq(frame.function, "steady_ns");
    run(box, "device_roll", 0);
    cr_assert_str_eq(sandbox_get_usage(box, SANDBOX_SOURCE_RANDOM).function, "std::random_device");
    const sandbox_fault *fault = run_to_fault(box, "throw_out", 0);
    cr_assert_eq(fault->kind, SANDBOX_FAULT_EXCEPTION);
    assert_contains(fault->frames[0].function, "price_of");
}
