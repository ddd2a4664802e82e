// retick init: writes a new project, all of it or none, and never over a file.
#include "base/own_files.h"
#include "base/shell.h"
#include "cli/json_output.h"
#include "cli/version.h"
#include "commands/commands.h"
#include "init/project.h"

#include <reports/text.h>
#include <stdlib.h>
#include <string.h>

static project_desc chosen = {.retick_version = RETICK_VERSION};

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
        shell_add_path(&words, folder);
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

static void print_json(const char *folder, const written_project *project) {
    json_print_document(json_pack(
        "{s:o,s:s,s:o,s:o}", "folder", json_text(folder), "game", project->name, "written",
        json_text_array((const char *const *)project->written.items, project->written.count),
        "kept", json_text_array((const char *const *)project->kept.items, project->kept.count)));
}

static void print_text(const char *folder, const written_project *project) {
    char *heading = must_format("The game \"%s\" is in %s:", project->name, folder);
    text_write_lines(stdout, 0, heading);
    free(heading);
    for (size_t i = 0; i < project->written.count; i++) {
        printf("  wrote %s\n", project->written.items[i]);
    }
    for (size_t i = 0; i < project->kept.count; i++) {
        printf("  kept your %s\n", project->kept.items[i]);
    }
    print_next_steps(folder);
}

static int init(const arguments *given) {
    if (given->paths.count != 1 || !given->paths.items[0][0]) {
        return command_refuse(given, must_copy("name one folder: retick init DIR"));
    }
    const char *folder = given->paths.items[0];
    written_project project;
    char *error = project_write(folder, chosen, &project);
    if (!error) {
        (given->json ? print_json : print_text)(folder, &project);
    }
    written_project_clear(&project);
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
     .help = "the game's language (default c)"},
    {.name = "--name",
     .value = "NAME",
     .read = read_name,
     .variable = &chosen.name,
     .help = "the game's name (default: the folder's name)"},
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
