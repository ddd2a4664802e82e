// The files of a new project, made from the templates that are built into the program.
#ifndef RETICK_INIT_TEMPLATES_H
#define RETICK_INIT_TEMPLATES_H

#include "base/memory.h"

#include <stdbool.h>

typedef struct project_desc {
    const char *name; // as project_name_from makes them
    const char *retick_version;
    bool has_adapter, is_cpp;
} project_desc;

typedef struct project_file {
    char *path; // within the project
    char *text;
    bool is_optional; // the project builds and passes with any other file in its place
} project_file;

typedef ARRAY_OF(project_file) project_files;

// `text` as a name that CMake, C, Lua and shells all take unquoted, or "" if nothing of it is left.
// The caller frees it.
char *project_name_from(const char *text);

project_files project_make_files(const project_desc *desc);
void project_files_clear(project_files *files);

#endif
