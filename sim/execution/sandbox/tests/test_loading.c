// Each machine gets its own copy of a game and its libraries, and a bad file gets a clear refusal.
#include "support.h"

#include <elf.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

SUITE(loading);

Test(loading, globals_and_thread_locals_are_private_however_the_game_was_built) {
    const char *builds[] = {FIXTURE("game"), FIXTURE("tuned"), FIXTURE("descriptors")};
    for (uint32_t i = 0; i < 3; i++) {
        sandbox_image *image = load(builds[i]);
        sandbox *a = start(image, 2 * i), *b = start(image, 2 * i + 1);
        const struct {
            const char *entry;
            long first;
        } counters[] = {{"bump_glob", 6},
                        {"bump_static", 1},
                        {"bump_combo", 101},
                        {"bump_depth", 41},
                        {"step_engine", 1}};
        for (size_t j = 0; j < 5; j++) {
            cr_assert_eq(run(a, counters[j].entry, 1), counters[j].first, "%s", counters[j].entry);
            cr_assert_eq(run(a, counters[j].entry, 1), counters[j].first + 1);
            cr_assert_eq(run(b, counters[j].entry, 1), counters[j].first);
        }
        cr_assert_eq(run(b, "weapon_initial", 1), 'b');
        cr_assert_eq(run(b, "ask_host", 21), 42);
        cr_assert_eq(run_for_pointer(b, "look_up_glob", 0), sandbox_symbol(b, "glob"));
        cr_assert_null(sandbox_symbol(b, "no_such_symbol"));
    }
}

Test(loading, cxx_singletons_constructors_and_exceptions_work_in_each_copy) {
    const char *builds[] = {FIXTURE("modern"), FIXTURE("bundled")};
    for (uint32_t i = 0; i < 2; i++) {
        sandbox_image *image = load(builds[i]);
        sandbox *a = start(image, 2 * i), *b = start(image, 2 * i + 1);
        cr_assert_eq(run(a, "bump_singleton", 5), 5);
        cr_assert_eq(run(b, "bump_singleton", 1), 1);
        cr_assert_eq(run(b, "price", 0), 30);
        cr_assert_eq(run(b, "catch_own", 0), (long)strlen("no price for cake"));
        cr_assert_eq(run(b, "in_thread", 0), (long)strlen("no price for cake"));
    }
}

Test(loading, a_system_library_is_copied_with_the_game) {
    sandbox_image *image = load(FIXTURE("physics"));
    assert_contains(sandbox_image_file(image, 1), "libchipmunk");
    for (uint32_t i = 0; i < 2; i++) {
        sandbox *box = start(image, i);
        long space = run(box, "make_space", 0);
        cr_assert_eq(sandbox_owner_of(space).box, box);
        cr_assert_eq(sandbox_owner_of(run(box, "library_code", 0)).box, box);
        cr_assert_eq(run(box, "drop_ball", space), -10);
    }
}

Test(loading, every_slot_can_hold_a_machine_and_a_restart_is_fresh) {
    sandbox_image *image = load(FIXTURE("tuned"));
    sandbox *boxes[SANDBOX_SLOTS];
    for (uint32_t i = 0; i < SANDBOX_SLOTS; i++) {
        boxes[i] = start(image, i);
        cr_assert_eq(run(boxes[i], "bump_combo", i), 100 + i);
    }
    sandbox_destroy(boxes[9]);
    cr_assert_eq(run(start(image, 9), "bump_combo", 0), 100);
    cr_assert_eq(run(boxes[10], "bump_combo", 0), 110);
}

static void expect_no_machine(sandbox_image *image, sandbox_environment environment,
                              const char *reason) {
    char *error = NULL;
    cr_assert_null(sandbox_create(image, &environment, &error));
    assert_contains(error, reason);
    free(error);
}

Test(loading, impossible_environments_are_refused) {
    sandbox_image *image = load(FIXTURE("game"));
    start(image, 3);
    expect_no_machine(image, environment_of(3), "slot 3 already");
    expect_no_machine(image, environment_of(SANDBOX_SLOTS), "at most 256");
    sandbox_environment greedy = environment_of(0);
    greedy.heap_limit_bytes = 5 * GIB;
    expect_no_machine(image, greedy, "4 GiB");
}

static void expect_refusal(const char *path, const char *reason) {
    char *error = NULL;
    cr_assert_null(sandbox_image_load(path, &error));
    assert_contains(error, reason);
    free(error);
}

Test(loading, all_unresolved_symbols_are_listed_at_once) {
    expect_refusal(FIXTURE("unresolved"),
                   "defines:\n  missing_draw\n  missing_score\n  missing_sound\nadd");
}

static char bytes[1 << 20];

static size_t read_game(void) {
    FILE *file = fopen(FIXTURE("game"), "rb");
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    return size;
}

static const char *as_file(const void *contents, size_t size) {
    static int file = -1;
    static char path[64];
    close(file);
    file = memfd_create("variant", 0);
    cr_assert_eq(write(file, contents, size), (ssize_t)size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    return path;
}

Test(loading, a_file_that_is_no_game_is_named_for_what_it_is) {
    expect_refusal("/no/such/game.so", "/no/such/game.so: No such file");
    expect_refusal(FIXTURES, "not a regular file");
    expect_refusal(as_file("", 0), "not a shared object");
    expect_refusal(as_file("int main;", 9), "not a shared object");
    expect_refusal(as_file("MZ\x90", 3), "Windows");
    expect_refusal(FIXTURES "/sandbox-probe", "is a program");
    size_t size = read_game();
    expect_refusal(as_file(bytes, 20), "truncated");
    expect_refusal(as_file(bytes, size / 2), "truncated");
    memcpy(memmem(bytes, size, "engine.so", 9), "absent.so", 10);
    expect_refusal(as_file(bytes, size), "needs absent.so, which wasn't found");
    bytes[offsetof(Elf64_Ehdr, e_machine)] = (char)EM_AARCH64;
    expect_refusal(as_file(bytes, size), "built for AArch64");
}

// Renames one of the game's imports, and the version that it has.
static const char *with_newer_import(const char *version) {
    size_t size = read_game();
    memcpy(memmem(bytes, size, "\0fmemopen", 10) + 1, "fmemnext", 9);
    memcpy(memmem(bytes, size, "GLIBC_2.22", 11), version, 11);
    return as_file(bytes, size);
}

Test(loading, a_game_built_on_a_newer_system_is_told_which_version_it_needs) {
    setenv("LD_LIBRARY_PATH", FIXTURES, 1);
    char wanted[200];
    snprintf(wanted, sizeof wanted,
             "needs glibc 2.99 or later, and this computer has glibc %s, which lacks:\n"
             "  fmemnext (GLIBC_2.99)\nbuild the game",
             gnu_get_libc_version());
    expect_refusal(with_newer_import("GLIBC_2.99"), wanted);
    expect_refusal(with_newer_import("OTHER_2.99"),
                   "libraries than those on this computer, which lack:\n  fmemnext (OTHER_2.99)");
}

Test(loading, a_damaged_file_is_loaded_or_refused_without_a_crash) {
    uint64_t random = 1;
    size_t refusals = 0;
    for (int round = 0; round < 300; round++) {
        size_t size = read_game();
        for (int i = 0; i < 4; i++) {
            size_t at = next_random(&random) % (round % 2 ? 6000 : 2400);
            bytes[round % 2 ? at : size - 1 - at] = (char)next_random(&random);
        }
        char *error = NULL;
        sandbox_image *image = sandbox_image_load(as_file(bytes, size), &error);
        cr_assert_eq(!image, error != NULL);
        refusals += !image;
        sandbox_image_free(image);
        free(error);
    }
    cr_assert(refusals > 0 && refusals < 300);
}

Test(loading, imports_are_known_and_threads_are_no_hazard) {
    sandbox_image *image = load(FIXTURE("faulty"));
    cr_assert_null(sandbox_image_warning(image, 0));
    cr_assert_null(sandbox_image_warning(load(FIXTURE("physics")), 0));
    cr_assert(sandbox_image_imports(image, "abort"));
    cr_assert_not(sandbox_image_imports(image, "rand"));
}

Test(loading, coverage_counters_are_gathered_and_reset) {
    cr_assert_eq(sandbox_coverage_size(load(FIXTURE("game"))), 0);
#ifdef __clang__
    sandbox_image *image = load(FIXTURE("tuned"));
    cr_assert_gt(sandbox_coverage_size(image), 30);
    sandbox *box = start(image, 0);
    uint8_t total = 0;
    sandbox_take_coverage(box, &total, 1);
    total = 0;
    uint64_t hash = hash_globals(box);
    run(box, "stack_address", 0);
    run(box, "stack_address", 0);
    cr_assert_eq(hash_globals(box), hash);
    sandbox_take_coverage(box, &total, 1);
    cr_assert_eq(total, 2);
#endif
}
