// Each machine has its own time, random numbers, identity, stack, output and floating-point mode.
#include "support.h"

#include <fenv.h>

SUITE(environment);

Test(environment, clocks_show_virtual_time_plus_the_offset) {
    sandbox *box = start(load(FIXTURE("game")), 1), *cxx = start(load(FIXTURE("modern")), 2);
    long offset_ns = (long)environment_of(1).clock_offset_us * 1000;
    sandbox_set_time(box, 5000);
    cr_assert_eq(run(box, "monotonic_ns", 0), offset_ns + 5000000);
    cr_assert_eq(run(box, "monotonic_ns", 0), offset_ns + 5001000);
    long seconds = run(box, "wall_seconds", 0);
    run(box, "nap", 3600);
    sandbox_set_time(box, 6000);
    cr_assert_eq(run(box, "wall_seconds", 0), seconds + 3600);
    sandbox_set_time(box, 0);
    cr_assert_eq(run(box, "monotonic_ns", 0), offset_ns);
    cr_assert_eq(run(cxx, "steady_ns", 0), (long)environment_of(2).clock_offset_us * 1000);
}

static const char *const probes[] = {
    "roll",        "roll48",   "entropy",       "device_entropy", "monotonic_ns", "process_id",
    "user_number", "allocate", "stack_address", "look_up_glob",   "unset_local"};

// Bit i is set if probes[i] differs from what it is on machine 1.
static unsigned differences(sandbox_image *image, sandbox_environment environment) {
    long seen[2][sizeof probes / sizeof *probes];
    unsigned differing = 0;
    for (int side = 0; side < 2; side++) {
        sandbox *box = start_with(image, side ? environment : environment_of(1));
        for (size_t i = 0; i < sizeof probes / sizeof *probes; i++) {
            seen[side][i] = run(box, probes[i], 8);
            differing |= (unsigned)(seen[side][i] != seen[0][i]) << i;
        }
        sandbox_destroy(box);
    }
    return differing;
}

Test(environment, each_field_changes_one_thing) {
    sandbox_image *image = load(FIXTURE("game"));
    sandbox_environment environment;
#define VARYING(field)                                                                             \
    (environment = environment_of(1), environment.field = environment_of(0).field, environment)
    cr_assert_eq(differences(image, environment_of(1)), 0);
    cr_assert_eq(differences(image, environment_of(0)), 0x7ff);
    cr_assert_eq(differences(image, VARYING(random_seed)), 0x00f);
    cr_assert_eq(differences(image, VARYING(clock_offset_us)), 0x010);
    cr_assert_eq(differences(image, VARYING(identity)), 0x020);
    cr_assert_eq(differences(image, VARYING(settings_seed)), 0x040);
    cr_assert_eq(differences(image, VARYING(heap_order)), 0x080);
    cr_assert_eq(differences(image, VARYING(address_seed)), 0x380);
    cr_assert_eq(differences(image, VARYING(stack_fill)), 0x400);
}

Test(environment, a_seeded_rand_gives_the_systems_numbers_and_reseeding_starts_over) {
    sandbox *box = start(load(FIXTURE("game")), 1);
    long first = run(box, "roll", 0);
    cr_assert_eq(run(box, "roll_seeded", 1), 1804289383);
    sandbox_reseed(box, environment_of(1).random_seed);
    cr_assert_eq(run(box, "roll", 0), first);
}

Test(environment, uses_of_clock_and_randomness_are_counted_with_their_caller) {
    sandbox *box = start(load(FIXTURE("game")), 0), *cxx = start(load(FIXTURE("modern")), 1);
    run(box, "entropy", 0);
    run(box, "roll", 0);
    sandbox_usage usage = sandbox_get_usage(box, SANDBOX_SOURCE_RANDOM);
    cr_assert_eq(usage.count, 2);
    cr_assert_str_eq(usage.function, "rand");
    source_frame place;
    cr_assert(sandbox_locate(usage.caller, &place));
    cr_assert_str_eq(place.function, "roll");
    cr_assert_eq(sandbox_get_usage(box, SANDBOX_SOURCE_CLOCK).count, 0);
    for (int source = 0; source < SANDBOX_SOURCE_COUNT; source++) {
        cr_assert_eq(sandbox_get_usage(cxx, source).count, 0);
    }
    run(cxx, "device_roll", 0);
    cr_assert_str_eq(sandbox_get_usage(cxx, SANDBOX_SOURCE_RANDOM).function, "std::random_device");
}

Test(environment, an_unset_local_holds_the_fill_even_after_an_earlier_call_wrote_there) {
    sandbox *box = start(load(FIXTURE("game")), 1);
    for (long index = 0; index < 20000; index += 4999) {
        run(box, "unset_local", 20000 + index);
        cr_assert_eq(run(box, "unset_local", index), environment_of(1).stack_fill, "at %ld", index);
    }
}

Test(environment, output_is_captured_in_order) {
    sandbox *box = start(load(FIXTURE("game")), 0), *tuned = start(load(FIXTURE("tuned")), 1);
    sandbox *cxx = start(load(FIXTURE("modern")), 2);
    run(box, "chatter", 1);
    run(tuned, "chatter", 2);
    run(cxx, "stream", 3);
    cr_assert_str_eq(sandbox_output(box, NULL), "printf 1\nputs\ncfw rite\nstderr 1\none\ntwo\n");
    cr_assert_str_eq(sandbox_output(tuned, NULL), "printf 2\nputs\ncfw rite\nstderr 2\none\ntwo\n");
    cr_assert_str_eq(sandbox_output(cxx, NULL), "cout 3\ncerr\nunsynced\n");
}

Test(environment, only_the_end_of_a_flood_is_kept) {
    sandbox *box = start(load(FIXTURE("game")), 0);
    run(box, "flood", 10000);
    uint64_t dropped;
    const char *text = sandbox_output(box, &dropped);
    cr_assert_eq(strlen(text), SANDBOX_OUTPUT_BYTES);
    cr_assert_eq(dropped, 80000 - SANDBOX_OUTPUT_BYTES);
    cr_assert_eq(strtol(text, NULL, 10), (long)dropped / 8);
    cr_assert_str_eq(text + SANDBOX_OUTPUT_BYTES - 8, "0009999\n");
}

Test(environment, a_changed_float_mode_stays_with_its_machine) {
    sandbox_image *image = load(FIXTURE("game"));
    sandbox *a = start(image, 0), *b = start(image, 1);
    run(a, "flush_to_zero", 0);
    cr_assert_eq(run(a, "keeps_denormals", 0), 0);
    cr_assert_eq(run(b, "keeps_denormals", 0), 1);
    cr_assert_str_eq(sandbox_float_mode_change(a), "flush-to-zero is on");
    cr_assert_null(sandbox_float_mode_change(b));
    run(b, "round_upward", 0);
    cr_assert_eq(fegetround(), FE_TONEAREST);
    cr_assert_str_eq(sandbox_float_mode_change(b), "rounding is upward");
    sandbox_set_float_mode(a, environment_of(0).float_mode);
    cr_assert_eq(run(a, "keeps_denormals", 0), 1);
}

Test(environment, a_games_threads_share_its_heap_and_end_with_it) {
    sandbox *box = start(load(FIXTURE("faulty")), 1);
    cr_assert_eq(run(box, "work_in_threads", 0), 8 + 8 + 7);
    cr_assert_eq(heap_bytes(box), 0);
    cr_assert_eq(run(box, "leave_thread_running", 0), 0);
    sandbox_destroy(box);
}
