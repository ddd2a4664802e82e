// Reads and writes whole files, and creates folders.
#include "base/files.h"

#include "base/memory.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_FILE_BYTES ((size_t)1 << 30)

char *read_whole_file(const char *path, rtk_bytes *bytes) {
    FILE *file = fopen(path, "rbe");
    char *data = NULL;
    size_t size = 0;
    struct stat status;
    bool may_fit =
        file && fstat(fileno(file), &status) == 0 && (size_t)status.st_size < MAX_FILE_BYTES;
    for (size_t room = 1 << 16; may_fit && !feof(file) && !ferror(file) && room <= MAX_FILE_BYTES;
         room *= 2) {
        data = must_have(realloc(data, room + 1));
        size += fread(data + size, 1, room - size, file);
        data[size] = '\0';
    }
    char *problem = !file || ferror(file) ? must_format("can't read %s: %s", path, strerror(errno))
                    : !feof(file)         ? must_format("%s: it is past the limit of 1 GiB", path)
                                          : NULL;
    if (file) {
        fclose(file);
    }
    *bytes = (rtk_bytes){(uint8_t *)data, size};
    return problem;
}

bool write_to_stream(void *file, rtk_bytes bytes) {
    return fwrite(bytes.data, 1, bytes.size, file) == bytes.size;
}

// Jobs in containers can share a folder and a process id, so a name that is taken is skipped.
char *write_partial_file(const char *path, rtk_bytes bytes) {
    for (unsigned attempt = 0;; attempt++) {
        char *partial = must_format("%s.%d.%u.part", path, getpid(), attempt);
        FILE *file = fopen(partial, "wbxe");
        bool is_written = file && write_to_stream(file, bytes);
        if (file && fclose(file) == 0 && is_written) {
            return partial;
        }
        int cause = errno;
        if (file) {
            unlink(partial);
        }
        free(partial);
        errno = cause;
        if (file || cause != EEXIST) {
            return NULL;
        }
    }
}

char *finish_partial_file(const char *path, char *partial, bool is_saved) {
    char *problem = is_saved ? NULL : must_format("can't write %s: %s", path, strerror(errno));
    if (partial && !is_saved) {
        unlink(partial);
    }
    free(partial);
    return problem;
}

char *save_whole_file(const char *path, rtk_bytes bytes) {
    char *partial = write_partial_file(path, bytes);
    return finish_partial_file(path, partial, partial && rename(partial, path) == 0);
}

char *path_beside(const char *file, const char *path) {
    char *copy = must_copy(file);
    char *joined = must_format("%s/%s", dirname(copy), path);
    free(copy);
    return joined;
}

char *make_parent_folders(const char *file) {
    char *path = must_copy(file);
    char *error = NULL;
    for (char *slash = path; !error && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        struct stat status;
        int cause = mkdir(path, 0777) == 0 ? 0 : errno;
        if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode)) {
            error = must_format("can't make the folder %s: %s", path,
                                cause == EEXIST ? "a file is in the way" : strerror(cause));
        }
        *slash = '/';
    }
    free(path);
    return error;
}
