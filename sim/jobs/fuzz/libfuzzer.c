// Makes a shared library of clang's libFuzzer archive, and runs its loop.
#include "fuzz/libfuzzer.h"

#include "base/memory.h"
#include "base/shell.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define INSTALL_ADVICE                                                                             \
    "On Debian or Ubuntu: apt-get install clang libclang-rt-dev\n"                                 \
    "On Fedora: dnf install clang compiler-rt\n"                                                   \
    "If clang has another name, give that in RETICK_CLANG. `retick check` needs no clang."

typedef int test_function(const uint8_t *bytes, size_t size);

static int (*run_driver)(int *argc, char ***argv, test_function *test);
static void (*add_counters)(uint8_t *start, uint8_t *end);
static const libfuzzer_desc *search;
static jmp_buf exit_point;

// Empties `words`. *output gets what the command printed, for the caller to free.
static bool run_program(shell_command *arguments, char **output) {
    char *line = shell_finish(arguments);
    char *merged = must_format("exec 2>&1; %s", line);
    FILE *program = popen(merged, "re");
    size_t capacity = 0;
    *output = NULL;
    ssize_t size = program ? getdelim(output, &capacity, '\0', program) : 0;
    char *printed = must_format("%.*s", size > 0 ? (int)size - 1 : 0, size > 0 ? *output : "");
    free(*output);
    *output = printed;
    free(merged);
    free(line);
    return program && pclose(program) == 0;
}

// Returns NULL, or what is missing.
static char *find_archive(const char *clang, char **path) {
    // Newer layouts name the processor in the folder, and not in the file.
    static const char *const names[] = {"libclang_rt.fuzzer_no_main-x86_64.a",
                                        "libclang_rt.fuzzer_no_main.a"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        shell_command arguments = {0};
        shell_add(&arguments, "%s", clang);
        shell_add(&arguments, "-print-file-name=%s", names[i]);
        free(*path);
        if (!run_program(&arguments, path)) {
            return must_format("fuzzing needs clang, and \"%s\" can't be run.\n" INSTALL_ADVICE,
                               clang);
        }
        if (**path == '/' && access(*path, R_OK) == 0) {
            return NULL;
        }
    }
    return must_format("fuzzing needs libFuzzer, and \"%s\" has no %s.\n" INSTALL_ADVICE, clang,
                       names[0]);
}

static char *link_library(const char *clang, const char *archive, const char *path) {
    shell_command arguments = {0};
    const char *const parts[] = {clang,
                                 "-shared",
                                 "-Wl,-Bsymbolic,--whole-archive",
                                 archive,
                                 "-Wl,--no-whole-archive",
                                 "-lstdc++",
                                 "-lm",
                                 "-o",
                                 path};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        shell_add(&arguments, "%s", parts[i]);
    }
    char *output;
    char *problem = run_program(&arguments, &output)
                        ? NULL
                        : must_format("can't link libFuzzer:\n%s\n" INSTALL_ADVICE, output);
    free(output);
    return problem;
}

// The library is local, so that a game's comparisons go to the sandbox's tracer and not to it.
static char *open_library(const char *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *driver = library ? dlsym(library, "LLVMFuzzerRunDriver") : NULL;
    void *counters = driver ? dlsym(library, "__sanitizer_cov_8bit_counters_init") : NULL;
    memcpy(&run_driver, &driver, sizeof driver);
    memcpy(&add_counters, &counters, sizeof counters);
    return counters ? NULL
                    : must_format("can't load libFuzzer, which must be that of clang 12 or "
                                  "later: %s",
                                  dlerror());
}

char *libfuzzer_load(const char *folder) {
    const char *named = getenv("RETICK_CLANG");
    const char *clang = named && *named ? named : "clang";
    char *archive = NULL;
    char *path = must_format("%s%s/libfuzzer-%d.so", *folder == '/' ? "" : "./", folder, getpid());
    char *problem = find_archive(clang, &archive);
    problem = problem ? problem : link_library(clang, archive, path);
    problem = problem ? problem : open_library(path);
    unlink(path);
    free(path);
    free(archive);
    return problem;
}

// libFuzzer finds this by its name.
__attribute__((visibility("default"))) size_t
LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed) {
    return search->mutate(bytes, size, capacity, seed);
}

// The driver never returns, and would report an exit as a crash.
static int test(const uint8_t *bytes, size_t size) {
    if (!search->test(bytes, size)) {
        longjmp(exit_point, 1);
    }
    return 0;
}

void libfuzzer_search(const libfuzzer_desc *desc) {
    // libFuzzer's handlers are off: the sandbox catches crashes and hangs, and the parent the rest.
    static const char *const fixed[] = {
        "retick",          "-verbosity=0",    "-timeout=0",     "-report_slow_units=1000000",
        "-rss_limit_mb=0", "-detect_leaks=0", "-handle_segv=0", "-handle_bus=0",
        "-handle_abrt=0",  "-handle_ill=0",   "-handle_fpe=0",  "-handle_int=0",
        "-handle_term=0",  "-handle_xfsz=0",  "-handle_usr1=0", "-handle_usr2=0",
        "-len_control=0",  "-mutate_depth=1", "-print_funcs=0", "-purge_allocator_interval=-1"};
    static shell_command arguments;
    for (size_t i = 0; i < sizeof fixed / sizeof *fixed; i++) {
        shell_add(&arguments, "%s", fixed[i]);
    }
    shell_add(&arguments, "-seed=%u", desc->seed % INT32_MAX + 1); // 0 would be the time of day
    shell_add(&arguments, "-max_len=%zu", desc->most_bytes);
    shell_add(&arguments, "-reload=%d", desc->shares_corpus);
    shell_add(&arguments, "%s%s", *desc->corpus == '-' ? "./" : "", desc->corpus);
    search = desc;
    add_counters(desc->counters, desc->counters + desc->counter_count);
    if (!setjmp(exit_point)) {
        int count = (int)arguments.count;
        char **argv = arguments.items;
        run_driver(&count, &argv, test);
    }
}
