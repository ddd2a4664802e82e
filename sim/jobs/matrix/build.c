// Puts compilers' command lines together, and keeps each target's runtime until something changes.
#include "matrix/build.h"

#include "base/digest.h"
#include "base/files.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

// ---- Commands

static char *run_tool(const target *platform, word_list *words) {
    char *tool = must_copy(words->items[0]);
    process_end end = process_run(words, (process_desc){.environment = &platform->environment});
    char *error = end.status == 0 ? NULL
                  : *end.output   ? must_copy(end.output)
                                  : must_format("%s %s", tool, end.reason);
    process_end_clear(&end);
    free(tool);
    return error;
}

static word_list compiler(const target *platform, bool is_cxx) {
    word_list words = {0};
    words_add_all(&words, is_cxx ? &platform->cxx : &platform->cc);
    return words;
}

static void add_output(word_list *words, const char *path) {
    shell_add(words, "-o");
    shell_add(words, "%s", path);
}

// One list of flags serves C, C++ and the linker, and none of them gets what it would refuse.
static void add_user_flags(word_list *words, const word_list *flags, bool is_cxx, bool links) {
    for (size_t i = 0; i < flags->count; i++) {
        const char *flag = flags->items[i];
        bool is_for_linker = starts_with(flag, "-l") || starts_with(flag, "-L") ||
                             starts_with(flag, "-Wl,") ||
                             (*flag != '-' && has_extension(flag, " a o so lib "));
        bool is_misplaced =
            starts_with(flag, "-std=") && (links || is_cxx != (strstr(flag, "++") != NULL));
        if (is_for_linker && !links) {
            i += *flag == '-' && strlen(flag) == 2;
        } else if (!is_misplaced) {
            shell_add(words, "%s", flag);
        }
    }
}

static char *compile_game(const matrix_game *game, const target *platform, const char *program,
                          word_list *objects) {
    char *error = make_parent_folders(program);
    for (size_t i = 0; !error && i < game->sources.count; i++) {
        bool is_cxx;
        is_source(game->sources.items[i], &is_cxx);
        word_list words = compiler(platform, is_cxx);
        shell_add(&words, "-g");
        shell_add(&words, "-I%s/core/include", game->own_sources);
        if (!game->is_adapter) {
            words_add_all(&words, &platform->float_flags); // as linking retick::core would
        }
        add_user_flags(&words, &game->flags, is_cxx, false);
        words_add_all(&words, &platform->flags);
        shell_add(&words, "-c");
        shell_add(&words, "%s", game->sources.items[i]);
        shell_add(objects, "%s.%zu.o", program, i);
        add_output(&words, objects->items[objects->count - 1]);
        error = run_tool(platform, &words);
    }
    return error;
}

static char *build_game(const matrix_game *game, const target *platform, const char *program,
                        word_list *objects) {
    char *error = compile_game(game, platform, program, objects);
    if (error) {
        return error;
    }
    word_list words = compiler(platform, game->has_cxx);
    words_add_all(&words, objects);
    add_user_flags(&words, &game->flags, game->has_cxx, true);
    words_add_all(&words, &platform->flags);
    words_add_all(&words, &platform->link_flags);
    shell_add(&words, "-lm");
    add_output(&words, program);
    return run_tool(platform, &words);
}

static char *with_heading(const char *heading, const char *name, char *problem) {
    char *error = problem ? must_format("%s%s:\n%s", heading, name, problem) : NULL;
    free(problem);
    return error;
}

char *build_module(const matrix_game *game) {
    target host = {0};
    shell_add(&host.cc, "cc");
    shell_add(&host.cxx, "c++");
    shell_add(&host.flags, "-fPIC");
    shell_add(&host.link_flags, "-shared");
    word_list objects = {0};
    char *problem = build_game(game, &host, game->module, &objects);
    string_list_clear(&objects);
    target_clear(&host);
    return with_heading("the game doesn't build", "", problem);
}

// ---- The runtime

static char *version_of(const target *platform) {
    word_list words = compiler(platform, false);
    shell_add(&words, "--version");
    process_end end = process_run(&words, (process_desc){.environment = &platform->environment});
    char *line = must_have(strndup(end.output, strcspn(end.output, "\r\n")));
    if (end.status != 0) {
        free(line);
        line = NULL;
    }
    process_end_clear(&end);
    return line;
}

static word_list runtime_command(const matrix_game *game, const target *platform) {
    word_list words = compiler(platform, false);
    words_add_all(&words, &platform->flags);
    shell_add(&words, "-std=c17");
    words_add_all(&words, &platform->float_flags);
    shell_add(&words, "-I%s/core", game->own_sources);
    shell_add(&words, "-I%s/core/include", game->own_sources);
    shell_add(&words, "-I%s/xxhash", game->cache);
    return words;
}

// The folder's name has a digest of the compiler, the command and every file that is read.
static char *runtime_folder(const matrix_game *game, const target *platform) {
    word_list words = runtime_command(game, platform);
    words_add_all(&words, &platform->environment);
    char *command = shell_finish(&words);
    char *version = version_of(platform);
    uint64_t digest = digest_text(digest_text(0, command), version);
    for (size_t i = 0; i <= game->runtime.count; i++) {
        const char *path = i < game->runtime.count ? game->runtime.items[i] : XXHASH_HEADER;
        rtk_bytes file;
        free(read_whole_file(path, &file));
        digest = digest_bytes(digest_text(digest, basename(path)), file.data, file.size);
        free((void *)file.data);
    }
    free(command);
    free(version);
    return must_format("%s/runtimes/%s-%016llx", game->cache, platform->name,
                       (unsigned long long)digest);
}

static char *build_runtime(const matrix_game *game, const target *platform, word_list *objects) {
    char *folder = runtime_folder(game, platform);
    char *stamp = must_format("%s/built", folder);
    bool is_built = access(stamp, F_OK) == 0;
    char *error = is_built ? NULL : build_probe(game, platform);
    error = error ? error : make_parent_folders(stamp);
    for (size_t i = 0; !error && i < game->runtime.count; i++) {
        const char *file = game->runtime.items[i];
        if (!has_extension(file, " c ")) {
            continue;
        }
        char *object = must_format("%s/%zu-%s.o", folder, i, basename(file));
        if (!is_built) {
            word_list words = runtime_command(game, platform);
            shell_add(&words, "-c");
            shell_add(&words, "%s", file);
            add_output(&words, object);
            error = run_tool(platform, &words);
        }
        if (!matrix_is_unused_entry(game, file)) {
            shell_add(objects, "%s", object);
        }
        free(object);
    }
    error = error || is_built ? error : save_whole_file(stamp, (rtk_bytes){(uint8_t *)"\n", 1});
    free(stamp);
    free(folder);
    return error;
}

// ---- Targets

static char *path_for(const matrix_game *game, const target *platform, const char *name) {
    return must_format("%s/targets/%s/%s%s", game->folder, platform->name, name,
                       platform->suffix.count ? platform->suffix.items[0] : "");
}

char *build_program_path(const matrix_game *game, const target *platform) {
    return path_for(game, platform, "replayer");
}

static char *check_languages(const matrix_game *game, const target *platform) {
    return game->has_cxx && !platform->cxx.count
               ? must_copy("the game has C++, and the target has no cxx")
               : NULL;
}

char *build_replayer(const matrix_game *game, const target *platform) {
    word_list objects = {0};
    char *program = build_program_path(game, platform);
    char *problem = check_languages(game, platform);
    problem = problem ? problem : build_runtime(game, platform, &objects);
    problem = problem ? problem : build_game(game, platform, program, &objects);
    string_list_clear(&objects);
    free(program);
    return with_heading("the game doesn't build for ", platform->name, problem);
}

static char *try_toolchain(const matrix_game *game, const target *platform, bool is_cxx) {
    // Matches are played in parallel, and each may run this probe.
    char *name = must_format("probe-%d", getpid());
    char *program = path_for(game, platform, name);
    word_list words = compiler(platform, is_cxx);
    words_add_all(&words, &platform->flags);
    if (is_cxx) {
        shell_add(&words, "-xc++");
    }
    shell_add(&words, "%s/probe.c", game->replayer);
    words_add_all(&words, &platform->link_flags);
    shell_add(&words, "-lm");
    add_output(&words, program);
    free(make_parent_folders(program));
    char *problem = run_tool(platform, &words);
    if (!problem) {
        words_add_all(&words, &platform->run);
        shell_add(&words, "%s", program);
        problem = run_tool(platform, &words);
    }
    unlink(program);
    free(program);
    free(name);
    return problem;
}

char *build_probe(const matrix_game *game, const target *platform) {
    char *problem = check_languages(game, platform);
    problem = problem ? problem : try_toolchain(game, platform, false);
    problem = problem || !game->has_cxx ? problem : try_toolchain(game, platform, true);
    if (!problem) {
        return NULL;
    }
    word_list advice = {0};
    if (platform->packages.count) {
        shell_add(&advice, "install");
        words_add_all(&advice, &platform->packages);
        words_add_all(&advice, game->has_cxx ? &platform->cxx_packages : &(word_list){0});
    }
    if (platform->needs.count) {
        shell_add(&advice, advice.count ? "and use" : "use");
        words_add_all(&advice, &platform->needs);
    }
    char *text = words_join(&advice);
    int line_bytes = (int)strcspn(problem, "\r\n");
    char *note = *text ? must_format("%s (%.*s)", text, line_bytes, problem)
                       : must_format("%.*s", line_bytes, problem);
    string_list_clear(&advice);
    free(text);
    free(problem);
    return note;
}

char *build_describe(const matrix_game *game, const target *platform) {
    word_list words = {0};
    char *version = version_of(platform);
    if (!version) {
        return NULL;
    }
    *ARRAY_PUSH(&words) = version;
    words_add_all(&words, &platform->flags);
    words_add_all(&words, game->is_adapter ? &(word_list){0} : &platform->float_flags);
    char *text = words_join(&words);
    string_list_clear(&words);
    return text;
}
