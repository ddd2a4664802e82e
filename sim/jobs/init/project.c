// Creates a project's folders and files, and removes them again if any step fails.
#include "init/project.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct writing {
    const char *folder;
    file_list created; // folders and files, in order
    written_project *project;
} writing;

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
            *ARRAY_PUSH(&job->created) = folder;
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
        *ARRAY_PUSH(&job->project->kept) = must_copy(file->path);
        return NULL;
    }
    if (!out && errno == EEXIST) {
        return must_format("%s exists already, so nothing was written: name a new folder", path);
    }
    if (out) {
        *ARRAY_PUSH(&job->created) = must_copy(path);
        *ARRAY_PUSH(&job->project->written) = must_copy(file->path);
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

char *project_write(const char *folder, project_desc desc, written_project *project) {
    // Signals are delayed until the project is either complete or removed again.
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    writing job = {.folder = folder, .project = project};
    char *inside = must_format("%s/", folder);
    char *error = make_folders(&job, inside);
    *project = (written_project){.name = desc.name ? must_copy(desc.name) : name_after(folder)};
    desc.name = project->name;
    error = error ? error : write_files(&job, &desc);
    for (size_t i = job.created.count; error && i-- > 0;) {
        remove(job.created.items[i]);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    file_list_clear(&job.created);
    free(inside);
    return error;
}

void written_project_clear(written_project *project) {
    free(project->name);
    file_list_clear(&project->written);
    file_list_clear(&project->kept);
}
