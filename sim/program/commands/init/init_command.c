// retick init: writes a new project, all of it or none, and never over a file.
#include "base/own_files.h"
#include "base/shell.h"
#include "cli/command.h"
#include "cli/json.h"
#include "commands/init/project.h"

#include <errno.h>
#include <reports/text.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static project_desc chosen;

typedef struct writing {
    const char *folder;
    ARRAY_OF(char *) made; // folders and files, in order
    json_t *written, *kept;
} writing;

static char *read_language(const char *text, void *is_cpp) {
    *(bool *)is_cpp = !strcasecmp(text, "c++") || !strcasecmp(text, "cpp");
    return *(bool *)is_cpp || !strcasecmp(text, "c") ? NULL : must_copy("c or c++");
}

static char *read_name(const char *text, void *name) {
    char *plain = project_name_from(text);
    bool is_plain = *text && strcmp(plain, text) == 0;
    free(plain);
    *(const char **)name = text;
    return is_plain ? NULL : must_copy("up to 48 of A-Z, a-z, 0-9 and _, with - between them");
}

// The folder exists by now, and may have been given as ".".
static char *name_after(const char *folder) {
    char *real = realpath(folder, NULL);
    char *name = project_name_from(real ? strrchr(real, '/') : "");
    free(real);
    if (*name) {
        return name;
    }
    free(name);
    return must_copy("game");
}

// Makes each folder whose name a slash ends.
static char *make_folders(writing *job, const char *path) {
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char *folder = must_have(strndup(path, (size_t)(slash - path)));
        if (mkdir(folder, 0777) == 0) {
            *ARRAY_PUSH(&job->made) = folder;
            continue;
        }
        const char *cause = errno == EEXIST ? "a file is in the way" : strerror(errno);
        struct stat status;
        char *error = stat(folder, &status) == 0 && S_ISDIR(status.st_mode)
                          ? NULL
                          : must_format("can't make the folder %s: %s", folder, cause);
        free(folder);
        if (error) {
            return error;
        }
    }
    return NULL;
}

static char *write_new(writing *job, const char *path, const project_file *file) {
    FILE *out = fopen(path, "wxe");
    if (!out && errno == EEXIST && file->is_optional) {
        json_array_append_new(job->kept, json_string(file->path));
        return NULL;
    }
    if (!out && errno == EEXIST) {
        return must_format("%s exists already, so nothing was written: name a new folder", path);
    }
    if (out) {
        *ARRAY_PUSH(&job->made) = must_copy(path);
        json_array_append_new(job->written, json_string(file->path));
        bool is_whole = fputs(file->text, out) >= 0;
        if (fclose(out) == 0 && is_whole) {
            return NULL;
        }
    }
    return must_format("can't write %s: %s", path, strerror(errno));
}

static char *write_files(writing *job, const project_desc *desc) {
    project_files files = project_make_files(desc);
    char *error = NULL;
    for (size_t i = 0; !error && i < files.count; i++) {
        char *path = must_format("%s/%s", job->folder, files.items[i].path);
        error = make_folders(job, path);
        error = error ? error : write_new(job, path, &files.items[i]);
        free(path);
    }
    project_files_clear(&files);
    return error;
}

// CMake looks for packages around the folders of PATH, whose links it doesn't follow.
static bool is_on_path(void) {
    char *ours = own_folder(OWN_PROGRAMS);
    char *list = must_copy(getenv("PATH"));
    bool found = false;
    for (char *rest = list, *folder; !found && (folder = strsep(&rest, ":"));) {
        char *real = folder[0] == '/' ? realpath(folder, NULL) : NULL;
        found = real && strcmp(real, ours) == 0;
        free(real);
    }
    free(list);
    free(ours);
    return found;
}

static void print_step(shell_command *words) {
    char *line = shell_finish(words);
    printf("  %s\n", line);
    free(line);
}

static void print_next_steps(const char *folder) {
    shell_command words = {0};
    puts("\nNext:");
    if (strcmp(folder, ".") != 0) {
        shell_add(&words, "cd");
        shell_add(&words, "%s%s", folder[0] == '-' ? "./" : "", folder);
        print_step(&words);
    }
    shell_add(&words, "cmake");
    shell_add_option(&words, "-B", must_copy("build"));
    if (!is_on_path()) {
        char *package = own_folder(OWN_PACKAGE);
        shell_add(&words, "-Dretick_DIR=%s", package);
        free(package);
    }
    print_step(&words);
    puts("  cmake --build build\n  ctest --test-dir build --output-on-failure");
}

static void report(const arguments *given, const writing *job, const char *name) {
    if (given->json) {
        json_print_document(json_pack("{s:o,s:s,s:O,s:O}", "folder", json_text(job->folder), "game",
                                      name, "written", job->written, "kept", job->kept));
        return;
    }
    char *heading = must_format("The game \"%s\" is in %s:", name, job->folder);
    text_write_lines(stdout, 0, heading);
    free(heading);
    for (size_t i = 0; i < json_array_size(job->written); i++) {
        printf("  wrote %s\n", json_string_value(json_array_get(job->written, i)));
    }
    for (size_t i = 0; i < json_array_size(job->kept); i++) {
        printf("  kept your %s\n", json_string_value(json_array_get(job->kept, i)));
    }
    print_next_steps(job->folder);
}

static int init(const arguments *given) {
    if (given->paths.count != 1 || !given->paths.items[0][0]) {
        return command_refuse(given, must_copy("name one folder: retick init DIR"));
    }
    // A signal waits the moment until the project is whole, or gone again.
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    writing job = {.folder = given->paths.items[0], .written = json_array(), .kept = json_array()};
    char *inside = must_format("%s/", job.folder);
    char *error = make_folders(&job, inside);
    char *name = chosen.name ? must_copy(chosen.name) : name_after(job.folder);
    project_desc desc = chosen;
    desc.name = name;
    error = error ? error : write_files(&job, &desc);
    for (size_t i = job.made.count; i-- > 0;) {
        if (error) {
            remove(job.made.items[i]);
        }
        free(job.made.items[i]);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (!error) {
        report(given, &job, name);
    }
    json_decref(job.written);
    json_decref(job.kept);
    free(job.made.items);
    free(inside);
    free(name);
    return error ? command_refuse(given, error) : EXIT_NOTHING_FOUND;
}

static const option_row options[] = {
    {.name = "--adapter",
     .read = option_read_flag,
     .variable = &chosen.has_adapter,
     .help = "for a game with its own save, load and advance (default: the ECS)"},
    {.name = "--language",
     .value = "c|c++",
     .read = read_language,
     .variable = &chosen.is_cpp,
     .help = "of the game (default c)"},
    {.name = "--name",
     .value = "NAME",
     .read = read_name,
     .variable = &chosen.name,
     .help = "of the game (default: the folder's)"},
    {0},
};

const command init_command = {
    .name = "init",
    .operands = "DIR",
    .summary = "Start a new project",
    .details =
        "Writes a small game, its scenarios, a CMake file and a CI workflow, which build and\n"
        "pass ctest as they are. It never overwrites a file.",
    .options = options,
    .run = init,
};
