// Names a trace by its contents if its usual name is taken.
#include "cluster/trace_file.h"

#include "base/digest.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool hash_file(const char *path, uint64_t *hash) {
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return false;
    }
    *hash = 0;
    uint8_t block[1 << 14];
    for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;) {
        *hash = digest_bytes(*hash, block, size);
    }
    bool is_read = !ferror(file);
    fclose(file);
    return is_read;
}

// This must be atomic, because another job may want the name at the same moment. Network file
// systems lack RENAME_NOREPLACE, and some others lack hard links.
static bool move_if_free(const char *from, const char *to) {
    return renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0 ||
           (errno != EEXIST && link(from, to) == 0 && unlink(from) == 0);
}

char *trace_file_move(const char *from, const char *wanted) {
    if (move_if_free(from, wanted)) {
        return must_copy(wanted);
    }
    uint64_t ours, theirs;
    if (!hash_file(from, &ours)) {
        return NULL;
    }
    const char *ending = strrchr(wanted, '-');
    char *path =
        hash_file(wanted, &theirs) && theirs == ours
            ? must_copy(wanted)
            : must_format("%.*s-%016" PRIx64 "%s", (int)(ending - wanted), wanted, ours, ending);
    if (rename(from, path) != 0) {
        free(path);
        return NULL;
    }
    return path;
}
