// Finds the files that come with Retick, relative to the running program.
#include "base/own_files.h"

#include "base/layout.h"
#include "base/memory.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

// A relative path starts from the program's folder.
static const struct {
    const char *built, *installed;
} folders[] = {
    [OWN_PROGRAMS] = {".", "."},
    [OWN_GAMES] = {"games", INSTALLED_GAMES},
    [OWN_HEADERS] = {SOURCE_TREE "/core/include", INSTALLED_HEADERS},
    [OWN_SOURCES] = {SOURCE_TREE, INSTALLED_DATA "/source"},
    [OWN_ANNOTATIONS] = {SOURCE_TREE "/sim/plans/script", INSTALLED_DATA "/lua"},
    [OWN_PACKAGE] = {BUILD_TREE, INSTALLED_PACKAGE},
};

// Without symbolic links or "..", if it exists.
static char *from_program(const char *path) {
    if (path[0] == '/') {
        return must_copy(path);
    }
    char *program = realpath("/proc/self/exe", NULL);
    if (!program) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the text's address.
        program = must_copy((const char *)getauxval(AT_EXECFN));
    }
    char *joined = must_format("%s/%s", dirname(program), path);
    char *real = realpath(joined, NULL);
    free(program);
    if (!real) {
        return joined;
    }
    free(joined);
    return real;
}

bool own_files_are_installed(void) {
    char *here = from_program(".");
    char *programs = from_program(INSTALLED_PROGRAMS);
    char *data = from_program(INSTALLED_DATA);
    bool installed = strcmp(here, programs) == 0 && access(data, F_OK) == 0;
    free(here);
    free(programs);
    free(data);
    return installed;
}

char *own_folder(own_files files) {
    return from_program(own_files_are_installed() ? folders[files].installed
                                                  : folders[files].built);
}
