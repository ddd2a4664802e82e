// Writes a new project to disk.
#ifndef RETICK_INIT_PROJECT_H
#define RETICK_INIT_PROJECT_H

#include "base/discover.h"
#include "init/templates.h"

// It owns its text. Paths are relative to the project's folder.
typedef struct written_project {
    char *name;
    file_list written;
    file_list kept; // optional files that already existed
} written_project;

// Writes either the whole project or nothing, and never overwrites a file. If desc.name is NULL,
// the project is named after the folder. Returns NULL, or an error for the caller to free. The
// caller clears *project in both cases.
char *project_write(const char *folder, project_desc desc, written_project *project);
void written_project_clear(written_project *project);

#endif
