// A game's threads work as the standards say under any schedule, and a seed's schedule repeats.
#include "sandbox/schedule.h"
#include "support.h"

#include <stdio.h>

SUITE(threads);

enum {
    TICKS = 40
};

static sandbox *start_threaded(uint32_t index) {
    return start(load(FIXTURE("threaded")), index);
}

static long run_tick(sandbox *box, uint32_t tick, const char *entry, long argument) {
    sandbox_begin_tick(box, tick);
    return run(box, entry, argument);
}

static void expect_under_many_schedules(const char *entry, long argument) {
    sandbox *box = start_threaded(1);
    for (uint32_t tick = 0; tick < TICKS; tick++) {
        long line = run_tick(box, tick, entry, argument);
        cr_assert_eq(line, 0, "%s fails at line %ld in tick %u", entry, line, tick);
    }
}

Test(threads, locks_exclude_and_barriers_gather) {
    expect_under_many_schedules("locks", 0);
}

Test(threads, a_wait_times_out_in_virtual_time_and_only_if_no_thread_can_end_it) {
    expect_under_many_schedules("timed_waits", 0);
}

Test(threads, each_has_its_own_thread_locals_keys_errno_and_rounding) {
    expect_under_many_schedules("own_state", 0);
}

Test(threads, a_cancelled_thread_runs_its_cleanup_handler) {
    expect_under_many_schedules("cancellation", 0);
}

Test(threads, a_pipe_and_an_eventfd_connect_two_threads) {
    expect_under_many_schedules("pipes", 0);
}

Test(threads, a_futex_call_in_assembly_lets_others_run) {
    expect_under_many_schedules("futex_in_assembly", 0);
}

Test(threads, a_loop_that_counts_while_it_spins_lets_others_run) {
    expect_under_many_schedules("spinning", 1);
}

Test(threads, exits_and_exceptions_unwind_through_the_hooks) {
    sandbox *box = start(load(FIXTURE("unwinding")), 1);
    cr_assert_eq(run(box, "exit_thread", 0), 2);
    cr_assert_eq(run(box, "retry_once", 0), 2);
}

static uint64_t decisions_around_spins(void) {
    sandbox *box = start_threaded(1);
    for (uint32_t tick = 0; tick < TICKS; tick++) {
        cr_assert_eq(run_tick(box, tick, "spinning", 0), 0);
    }
    decision_tally tally = sandbox_get_schedule(box).decisions;
    sandbox_destroy(box);
    return tally.count ^ tally.groups.bits[0] ^ tally.groups.bits[1];
}

Test(threads, a_pure_spin_lets_others_run_and_repeats) {
    cr_assert_eq(decisions_around_spins(), decisions_around_spins());
}

Test(threads, the_order_follows_from_the_seed_and_the_tick_alone) {
    sandbox *box = start_threaded(1), *other = start_threaded(2);
    long orders[TICKS];
    bool is_seen[322] = {0};
    unsigned kinds = 0, differences = 0;
    for (uint32_t tick = 0; tick < TICKS; tick++) {
        orders[tick] = run_tick(box, tick, "order", 0);
        differences += orders[tick] != run_tick(other, tick, "order", 0);
        kinds += !is_seen[orders[tick]];
        is_seen[orders[tick]] = true;
    }
    cr_assert_eq(kinds, 6);
    cr_assert_gt(differences, TICKS / 4);
    for (uint32_t tick = TICKS; tick-- > 0;) {
        cr_assert_eq(run_tick(box, tick, "order", 0), orders[tick]);
    }
}

Test(threads, a_filter_that_keeps_no_decision_gives_the_plain_order) {
    sandbox *box = start_threaded(1);
    sandbox_filter_schedule(box, &(decision_filter){0});
    for (uint32_t tick = 0; tick < TICKS; tick++) {
        cr_assert_eq(run_tick(box, tick, "order", 0), 123);
    }
}

Test(threads, an_update_in_one_instruction_behind_a_long_loop_is_lost_at_ticks_that_repeat) {
    sandbox *box = start_threaded(1);
    uint32_t tick = 0;
    while (tick < 2000 && run_tick(box, tick, "lost_updates", 0) == 0) {
        tick++;
    }
    cr_assert_lt(tick, 2000);
    cr_assert_gt(run_tick(box, tick, "lost_updates", 0), 0);
}

Test(threads, a_sleeping_thread_runs_between_ticks) {
    sandbox *box = start_threaded(1);
    run(box, "background", 1);
    for (uint32_t tick = 0; tick < TICKS; tick++) {
        sandbox_begin_tick(box, tick);
    }
    long beats = run(box, "background", 0);
    cr_assert(beats > 5 * TICKS && beats < 17 * TICKS, "%ld beats", beats);
}

Test(threads, a_deadlock_needs_no_timeout_and_says_who_waits_for_what) {
    sandbox *box = start_threaded(1);
    const sandbox_fault *fault = run_to_fault(box, "deadlock", 0);
    cr_assert_eq(fault->kind, SANDBOX_FAULT_HANG);
    cr_assert_str_eq(fault->frames[0].function, "deadlock");
    assert_contains(fault->threads,
                    "the main thread waits for the mutex other_mutex, which thread 2 holds");
    assert_contains(fault->threads, "thread 2 (lock_in_other_order) waits for the mutex mutex");
    char line[32];
    snprintf(line, sizeof line, "threaded.c:%d", constant(box, "other_order_line"));
    assert_contains(fault->threads, line);
}

Test(threads, machines_differ_in_their_processors_and_have_several) {
    sandbox_image *image = load(FIXTURE("threaded"));
    long least = 100, most = 0;
    for (uint32_t index = 0; index < 8; index++) {
        long count = run(start(image, index), "processors", 0);
        least = count < least ? count : least;
        most = count > most ? count : most;
    }
    cr_assert(least > 1 && most > least);
}

Test(threads, too_many_are_refused) {
    assert_contains(run_to_fault(start_threaded(0), "leak_threads", 0)->message, "can have 512");
}
