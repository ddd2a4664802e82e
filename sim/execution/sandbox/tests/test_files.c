// Each machine has its own files, folders and settings, and never changes the real ones.
#include "support.h"

#include "base/digest.h"
#include "base/memory.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static char *home;
static uint64_t tree_digest;

static int digest_file(const char *path, const struct stat *status, int kind, struct FTW *at) {
    (void)kind, (void)at;
    char bytes[8] = "";
    int file = open(path, O_RDONLY | O_NONBLOCK);
    uint64_t digest = digest_number(digest_text(0, path), (uint64_t)read(file, bytes, 7));
    close(file);
    digest = digest_number(digest_text(digest, bytes), status->st_mode);
    tree_digest += digest_bytes(digest, &status->st_ctim, sizeof status->st_ctim);
    return 0;
}

static uint64_t digest_home(void) {
    tree_digest = 0;
    nftw(home, digest_file, 8, FTW_PHYS);
    return tree_digest;
}

static void make_home(void) {
    static const char *const files[] = {"save.txt", "old.txt", "levels/c", "levels/a", "levels/b"};
    char path[] = P_tmpdir "/retick-home-XXXXXX";
    cr_assert(mkdtemp(path) && chdir(path) == 0 && mkdir("levels", 0777) == 0);
    home = getcwd(NULL, 0);
    setenv("HOME", home, 1);
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        FILE *file = fopen(files[i], "w");
        cr_assert(file && fputs("real", file) >= 0 && fclose(file) == 0);
    }
}

static int remove_file(const char *path, const struct stat *status, int kind, struct FTW *at) {
    (void)status, (void)kind, (void)at;
    return remove(path);
}

static void remove_home(void) {
    clean_up();
    nftw(home, remove_file, 8, FTW_DEPTH | FTW_PHYS);
    free(home);
}

TestSuite(files, .init = make_home, .fini = remove_home, .timeout = 60);

static void check(sandbox *box, const char *entry, long argument) {
    long line = run(box, entry, argument);
    cr_assert_eq(line, 0, "%s failed at line %ld", entry, line);
}

static const char *const changes[] = {"change_contents", "change_names", "change_status",
                                      "use_database", "walk_folders"};

Test(files, a_machines_changes_reach_neither_the_disk_nor_other_machines) {
    uint64_t before = digest_home();
    sandbox_image *image = load(FIXTURE("writer"));
    for (uint32_t i = 0; i < sizeof changes / sizeof *changes; i++) {
        check(start(image, i), changes[i], 0);
        check(start(image, 8 + i), changes[i], 0);
    }
    check(start(image, 16), "sees_real_files", 0);
    cr_assert_eq(run(start(load(FIXTURE("streams")), 17), "rearrange", 0), 5 * 4 + 2);
    cr_assert_eq(digest_home(), before);
}

Test(files, the_system_gives_the_same_results_as_a_machine_gets) {
    void *library = dlopen(FIXTURE("writer"), RTLD_NOW);
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++) {
        uint64_t before = digest_home();
        long line = ((long (*)(long))dlsym(library, changes[i]))(0);
        cr_assert_eq(line, 0, "%s failed at line %ld", changes[i], line);
        cr_assert_neq(digest_home(), before);
        remove_home();
        make_home();
    }
}

Test(files, programs_that_a_game_starts_can_read_files_but_not_change_them) {
    uint64_t before = digest_home();
    check(start(load(FIXTURE("writer")), 1), "start_programs", 0);
    cr_assert_eq(digest_home(), before);
    cr_assert_eq(mkdir("made", 0777), 0, "the harness keeps its own rights");
}

Test(files, a_listing_depends_only_on_the_names_and_the_seed) {
    sandbox_image *image = load(FIXTURE("writer"));
    cr_assert_str_eq(run_for_pointer(start(image, 0), "list_levels", 0), ". .. a b c ");
    cr_assert_str_eq(run_for_pointer(start(image, 1), "list_levels", 0), "c b a .. . ");
    cr_assert_str_eq(run_for_pointer(start(image, 2), "list_levels", 0), ".. b a . c ");
}

Test(files, a_private_file_has_virtual_times_and_a_repeatable_inode) {
    sandbox_environment environment = environment_of(1);
    environment.clock_offset_us = 0;
    sandbox *box = start_with(load(FIXTURE("writer")), environment);
    sandbox_set_time(box, 2000005);
    cr_assert_str_eq(run_for_pointer(box, "describe_new_file", 0), "1 1700000002.5000");
}

Test(files, a_machine_cant_use_the_descriptors_of_others) {
    sandbox_image *image = load(FIXTURE("writer"));
    int theirs = (int)run(start(image, 0), "open_save", O_RDWR), ours = open("old.txt", O_RDWR);
    sandbox *box = start(image, 1);
    check(box, "misuse_descriptor", theirs);
    check(box, "misuse_descriptor", ours);
    cr_assert(lseek(theirs, 0, SEEK_CUR) == 0 && lseek(ours, 0, SEEK_CUR) == 0);
}

static int count_descriptors(void) {
    int count = 0;
    for (int file = 0; file < 256; file++) {
        count += fcntl(file, F_GETFD) >= 0;
    }
    return count;
}

Test(files, destroying_a_machine_closes_its_descriptors) {
    sandbox *box = start(load(FIXTURE("writer")), 0);
    int before = count_descriptors();
    check(box, "leave_things_open", 0);
    cr_assert_gt(count_descriptors(), before);
    sandbox_destroy(box);
    cr_assert_eq(count_descriptors(), before);
}

Test(files, writes_beyond_the_limit_fail_as_on_a_full_disk) {
    check(start(load(FIXTURE("writer")), 0), "fill_disk", GIB);
}

Test(files, a_fork_of_the_harness_has_its_own_contents_offsets_and_mappings) {
    sandbox *box = start(load(FIXTURE("writer")), 0);
    cr_assert_eq(run(box, "count_in_files", 0), 2);
    pid_t child = fork();
    if (child == 0) {
        _exit((int)run(box, "count_in_files", 0));
    }
    int status;
    cr_assert(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 4);
    cr_assert_eq(run(box, "count_in_files", 0), 4);
}

Test(files, devices_give_whole_random_reads_and_capture_output) {
    sandbox *box = start(load(FIXTURE("writer")), 0);
    check(box, "read_random_device", 300 * KIB);
    check(box, "print_by_name", 0);
    cr_assert_str_eq(sandbox_output(box, NULL), "ab");
}

Test(files, each_machine_has_its_own_path_to_the_real_home_folder) {
    sandbox_image *image = load(FIXTURE("writer"));
    sandbox_environment plain = environment_of(2);
    plain.settings_seed = 0;
    sandbox *boxes[] = {start(image, 0), start(image, 1), start_with(image, plain)};
    const char *homes[3];
    for (size_t i = 0; i < 3; i++) {
        check(boxes[i], "use_home", 0);
        homes[i] = run_for_pointer(boxes[i], "variable", (long)"HOME");
    }
    cr_assert_str_neq(homes[0], homes[1]);
    cr_assert_str_eq(homes[2], home);
}

Test(files, changes_of_settings_stay_with_their_machine) {
    sandbox_image *image = load(FIXTURE("writer"));
    sandbox *changed = start(image, 0), *other = start(image, 8);
    check(changed, "change_settings", 0);
    cr_assert_str_eq(run_for_pointer(changed, "describe_locale", 0), "1,00 aB 19h");
    cr_assert_str_eq(run_for_pointer(other, "describe_locale", 0), "1.50 Ba 0h");
    check(other, "sees_real_files", 0);
    cr_assert(!run(other, "variable", (long)"LEVEL") && !getenv("LEVEL"));
    run(changed, "describe_locale", 0);
    cr_assert_eq(strtod("1.5", NULL), 1.5);
}

Test(files, locales_differ_only_for_a_game_that_asks_for_the_users) {
    setenv("LC_ALL", "C", 1);
    sandbox_image *image = load(FIXTURE("writer")), *cxx = load(FIXTURE("streams"));
    static const char *const expected[][2] = {{"1.50 Ba 0h", "1234.5"},
                                              {"1,00 aB 1h", "1.234,5"},
                                              {"1.50 aB 16h", "1,234.5"},
                                              {"1,00 aB 0h", "1.234,5"}};
    for (uint32_t i = 0; i < 4; i++) {
        sandbox *box = start(image, i), *cxx_box = start(cxx, 8 + i);
        assert_contains((char *)run_for_pointer(box, "describe_locale", 0), "1.50 Ba");
        cr_assert_str_eq(run_for_pointer(cxx_box, "format_number", 0), "1234.5");
        cr_assert_str_eq(run_for_pointer(box, "describe_locale", 1), expected[i][0]);
        cr_assert_str_eq(run_for_pointer(cxx_box, "format_number", 1), expected[i][1]);
    }
}
